"""The one rule for all that cosim writes: only its own files, unedited, are replaced or deleted.

A file proves that it is cosim's own by its hash. A folder of results keeps the hashes in a record.
A file that travels alone, such as an FMU, carries its own hash in a seal.
"""

import enum
import hashlib
import itertools
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from cosim.errors import InputError
from cosim.files import content_hash, naming, replacing

SEAL = "cosim-sha256:" + 64 * "0"
"""A writer puts this where its format has room for a comment, and `OutputFile` fills it in."""
_SEALS = re.compile(rb"cosim-sha256:([0-9a-f]{64})")
LARGEST_READ = 2**28
"""Bytes. A larger file is not read to look for a seal."""

T = TypeVar("T")


class Clash(InputError):
    """Writing would replace something that is not cosim's to replace."""


class Standing(enum.Enum):
    """Whose a file is. A value in words says why it may not be replaced."""

    ABSENT = enum.auto()
    OWN = enum.auto()
    UNPROVEN = enum.auto()
    """It looks like a file of cosim 0.1.0, which noted no hash. It is set aside, and not lost."""
    EDITED = "this file was edited after cosim wrote it"
    INPUT = "this is an input of the scenario"
    OTHER = "this belongs to a result of another cosim command"
    TAKEN = "this exists already"
    FOREIGN = "this exists already, is not a result of cosim's"


def standing_of(path: Path, recorded: str | None = None, *, unproven: bool = False) -> Standing:
    """Whose the file is, given the hash that a record has for it."""
    if not os.path.lexists(path):
        return Standing.ABSENT
    if path.is_symlink() or not path.is_file():
        return Standing.FOREIGN
    if recorded and content_hash(path) == recorded:
        return Standing.OWN
    content = _content(path)
    for text in (content, content.replace(b"\r\n", b"\n")):  # as git checks text out on Windows
        if _digest(text) == recorded or (_SEALS.search(text) and sealed(text) == text):
            return Standing.OWN
    if recorded or _SEALS.search(content):
        return Standing.EDITED
    return Standing.UNPROVEN if unproven else Standing.FOREIGN


def refuse_clashes(standings: Iterable[tuple[Path, Standing]]) -> None:
    """Raise a `Clash` that names each file that may not be replaced."""
    if problems := [
        f"{path}: {standing.value}, and would be replaced; move it away, or write elsewhere"
        for path, standing in standings
        if isinstance(standing.value, str)
    ]:
        raise Clash(*problems)


def require_room(path: Path) -> None:
    """Refuse a folder that can neither be written to nor made."""
    nearest = next(one for one in (path, *path.absolute().parents) if os.path.lexists(one))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{nearest}: this is no folder that can be written to; write elsewhere")


def sealed(content: bytes) -> bytes:
    """The content with its last seal filled in: the hash of all of it, with zeros for the hash."""
    seals = list(_SEALS.finditer(content))
    if not seals:
        return content
    before, after = content[: seals[-1].start(1)], content[seals[-1].end(1) :]
    return before + _digest(before + 64 * b"0" + after).encode() + after


def backup_of(path: Path) -> Path:
    """A free name for an unproven file, which the user is told."""
    backup = _free(path, lambda number: f"{path.name}.{number}.bak")
    print(f"{path}: cosim cannot tell if it was edited, and keeps it as {backup}", file=sys.stderr)
    return backup


def rescuing(write: Callable[[Path], T], place: Path) -> T:
    """Write finished work to a file or a folder. If that fails, write it elsewhere, and raise.

    After a clash it goes next to what is in its way, and after a full disk to the temporary folder.
    A note on the error says where.
    """
    try:
        return write(place)
    except (InputError, OSError) as error:
        with suppress(InputError, OSError), ExitStack() as undo:
            if not isinstance(error, Clash):
                spare = Path(tempfile.mkdtemp(prefix="kept-by-cosim-"), place.resolve().name)
                undo.callback(shutil.rmtree, spare.parent)
            elif place.is_dir():
                spare = _free(place / "new", lambda number: f"new-{number}")
            else:
                spare = _free(place, lambda number: f"{place.stem}.new-{number}{place.suffix}")
            write(spare)
            undo.pop_all()
            error.add_note(f"Nothing was written to {place}. The new result is kept in {spare}")
        raise


@dataclass(frozen=True)
class OutputFile:
    """A file on its own. It can be written again if its content holds `SEAL`."""

    path: Path
    unsealed: Callable[[bytes], bool] = lambda content: False
    """Whether content without a seal looks like what cosim 0.1.0 wrote in this place."""
    once: bool = False
    """Whether it is a draft for the user to edit, which replaces no file at all."""

    def claim(self) -> None:
        """Refuse now, before the work, if `write` would refuse."""
        if not self._is_stream():
            refuse_clashes([(self.path, self._standing())])
            require_room(self._target.parent)

    def write(self, content: str | bytes) -> None:
        """Write atomically. If that is refused or fails, the error says where the content is."""
        raw = sealed(content.encode(errors="replace") if isinstance(content, str) else content)
        rescuing(lambda path: replace(self, path=path)._write(raw), self.path)

    def withdraw(self) -> None:
        """Remove the file, if it is cosim's own."""
        if self._standing() is Standing.OWN:
            self._target.unlink(missing_ok=True)
        self._set_aside()

    @property
    def _target(self) -> Path:
        return Path(os.path.realpath(self.path)) if self.path.is_symlink() else self.path

    def _is_stream(self) -> bool:
        descriptor = re.fullmatch(r"/dev/(stdout|stderr|fd/\d+)", self.path.as_posix())
        return bool(descriptor) or self.path.is_char_device() or self.path.is_fifo()

    def _standing(self) -> Standing:
        if self._is_stream() or (self.once and os.path.lexists(self.path)):
            return Standing.TAKEN
        if not self._target.is_file():
            return standing_of(self._target)
        if not self._target.stat().st_size:  # as mktemp and CI systems hand files over
            return Standing.ABSENT
        return standing_of(self._target, unproven=self.unsealed(_content(self._target)))

    def _set_aside(self) -> None:
        if self._standing() is Standing.UNPROVEN:
            self._target.rename(backup_of(self._target))

    def _write(self, content: bytes) -> None:
        self.claim()
        if self._is_stream():
            with naming(self.path), self.path.open("ab") as stream:
                stream.write(content)
            return
        with replacing(self._target) as draft:
            draft.write_bytes(content)
            self._set_aside()


def _content(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read() if path.stat().st_size <= LARGEST_READ else b""


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _free(beside: Path, name: Callable[[int], str]) -> Path:
    paths = (beside.with_name(name(number)) for number in itertools.count(1))
    return next(path for path in paths if not os.path.lexists(path))
