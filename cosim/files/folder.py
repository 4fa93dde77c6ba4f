"""A folder of results, which changes whole or not at all."""

import hashlib
import json
import marshal
import os
import shutil
import subprocess
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import TracebackType

from cosim.files import cache_folder, content_hash, moves, naming
from cosim.files.ownership import (
    Clash,
    Standing,
    backup_of,
    refuse_clashes,
    require_room,
    rescuing,
    standing_of,
)
from cosim.processes import start_python

RECORD = ".cosim-files.json"
DRAFT = ".cosim-draft"
_SOURCE = "/source"
"""A key in the record that can name no file."""


class OutputFolder:
    """Inside ``with``, files are drafted. On leaving, they take the place of the earlier result.

    The record lists the result's files with their hashes. All else in the folder is left alone,
    such as the user's files, baselines, and other results in folders below it. Each kind of result
    has its own `record`, so that none deletes another. `unproven` names the files that cosim 0.1.0
    wrote here without a record.
    """

    def __init__(self, path: Path, record: str = RECORD, unproven: Collection[str] = ()) -> None:
        self.path, self._record, self._unproven = path, record, unproven
        self._draft = path.absolute() / DRAFT
        self.written: dict[str, str] = {}
        self.inputs: Collection[Path] = ()
        """The resolved paths of files that the result was made from. They stay."""
        self.source: str | None = None
        """What tells the result from its namesakes; `source_of` gives it back."""
        self._adding = False

    def claim(self, names: Iterable[str]) -> None:
        """Refuse now, before the work, if one of these files could not be written."""
        require_room(self.path)
        if self.path.is_dir():
            with _locked(self.path):
                self._claim(names, _read(self.path / self._record))

    def add(self, files: Mapping[str, bytes], *, rescue: bool = True) -> None:
        """Write finished files, and keep the earlier ones of other names.

        If that is refused or fails, `rescue` keeps them elsewhere, and the error says where.
        """

        def write(path: Path) -> None:
            out = OutputFolder(path, self._record, self._unproven)
            out._adding = True
            with out:
                for name, content in files.items():
                    out.write(name, content)

        if rescue:
            rescuing(write, self.path)
        else:
            write(self.path)

    def __enter__(self) -> "OutputFolder":
        require_room(self.path)
        with ExitStack() as stack, naming(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock = stack.enter_context(_locked(self.path))
            self._clear_draft()  # of a command that was killed
            stack.callback(self._clear_draft)
            for part in ("new", "old"):
                (self._draft / part).mkdir(parents=True)
            self._leave = stack.pop_all()
        return self

    @contextmanager
    def file(self, name: str) -> Iterator[Path]:
        """Yield the path to write a file's draft to."""
        draft = self._draft / "new" / name
        with naming(self.path / name):
            draft.parent.mkdir(parents=True, exist_ok=True)
            yield draft
            self.written[name] = content_hash(draft)

    def write(self, name: str, content: str | bytes) -> None:
        """Draft a whole file."""
        with self.file(name) as draft:
            draft.write_bytes(
                content.encode(errors="replace") if isinstance(content, str) else content
            )

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        with self._leave:
            if error is None:
                with naming(self.path):
                    self._replace_result()

    def _clear_draft(self) -> None:
        for part in ("new", "old"):
            shutil.rmtree(self._draft / part, ignore_errors=True)
        with suppress(OSError):  # Something else lies in it.
            (self._draft / "plan").unlink(missing_ok=True)
            self._draft.rmdir()

    def _standing(self, name: str, digest: str | None) -> Standing:
        if self.inputs and (self.path / name).resolve() in self.inputs:
            return Standing.INPUT
        return standing_of(self.path / name, digest, unproven=name in self._unproven)

    def _claim(self, names: Iterable[str], recorded: dict[str, str]) -> dict[str, Standing]:
        # Where letter case does not count, a new name can be that of an old file.
        twins = {name.casefold(): digest for name, digest in recorded.items()}
        standings = {}
        for name in names:
            if obstacle := self._obstacle(name):
                standings[obstacle] = Standing.FOREIGN
            else:
                digest = recorded.get(name) or twins.get(name.casefold())
                standings[name] = self._standing(name, digest)
        if foreign := {name for name, one in standings.items() if one is Standing.FOREIGN}:
            if not recorded and (record := self.path / self._record).exists():
                raise Clash(
                    f"{record}: this list of cosim's files is damaged, so they cannot be told from "
                    "yours; restore it, move the folder away, or write elsewhere"
                )
            for other in {*self.path.glob(".cosim-*.json")} - {self.path / self._record}:
                standings |= dict.fromkeys(foreign & _read(other).keys(), Standing.OTHER)
        refuse_clashes((self.path / name, standing) for name, standing in standings.items())
        return standings

    def _obstacle(self, name: str) -> str | None:
        """A file or a link that stands where this file needs a folder."""
        for parent in reversed(Path(name).parents[:-1]):
            if (self.path / parent).is_symlink() or (self.path / parent).is_file():
                return str(parent)
        return None

    def _left_over(self, recorded: dict[str, str]) -> Iterator[tuple[str, Standing]]:
        for name, digest in recorded.items():
            inside = not (Path(name).anchor or ".." in Path(name).parts or self._obstacle(name))
            if inside and name not in self.written:
                yield name, self._standing(name, digest)

    def _replace_result(self) -> None:
        folder, new, old = self.path.absolute(), self._draft / "new", self._draft / "old"
        recorded = _read(self.path / self._record)
        standings = self._claim(self.written, recorded)
        earlier = {} if self._adding else dict(self._left_over(recorded))
        left_over = [name for name, standing in earlier.items() if standing is Standing.OWN]
        staying = [x for x in earlier if earlier[x] in (Standing.EDITED, Standing.INPUT)]
        record = (recorded if self._adding else {x: recorded[x] for x in staying}) | self.written
        record |= {_SOURCE: self.source} if self.source else {}
        (new / self._record).write_text(json.dumps(record, indent=1) + "\n", encoding="ascii")
        # All that is old leaves before anything new comes, and the file that was written first
        # leaves first and comes last. So even a stop halfway mixes no results, and shows.
        own = [name for name, standing in standings.items() if standing is Standing.OWN]
        leaving = [*own, *left_over, self._record]
        plan = [
            *((folder / name, backup_of(folder / name))
              for name, standing in standings.items() if standing is Standing.UNPROVEN),
            *((folder / name, old / str(number)) for number, name in enumerate(leaving)),
            *((new / name, folder / name) for name in (self._record, *reversed(self.written))),
        ]  # fmt: skip
        self._move(plan)
        for name in staying:
            note = f"{earlier[name].value}, so it stays; it belongs to an earlier result"
            print(f"{self.path / name}: {note}", file=sys.stderr)
        for parent in sorted({one for name in left_over for one in Path(name).parents[:-1]})[::-1]:
            with suppress(OSError):  # It is not empty.
                (folder / parent).rmdir()

    def _move(self, plan: Iterable[tuple[Path, Path]]) -> None:
        file = self._draft / "plan"
        file.write_bytes(marshal.dumps([(str(source), str(target)) for source, target in plan]))
        with suppress(OSError):
            mover = start_python(
                ["-I", "-S", moves.__file__, file],
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=self._lock,
            )
            try:
                mover.wait()
            finally:
                mover.wait()  # after Ctrl-C too
            if mover.returncode == 0:
                return
        moves.move_all(str(file))  # which raises the cause, if it stays


def source_of(folder: Path) -> str | None:
    """The `source` of the result in a folder."""
    return _read(folder / RECORD).get(_SOURCE)


def _read(record: Path) -> dict[str, str]:
    try:
        return {name: str(value) for name, value in json.loads(record.read_bytes()).items()}
    except (OSError, ValueError, AttributeError):
        return {}


@contextmanager
def _locked(folder: Path) -> Iterator[tuple[int, ...]]:
    """Wait until no other command writes to the folder. Yields the descriptors that hold it."""
    if sys.platform == "win32":
        from filelock import FileLock

        name = hashlib.sha256(os.fsencode(os.path.normcase(folder.resolve()))).hexdigest()
        with FileLock(cache_folder() / "locks" / name):
            yield ()
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield (descriptor,)
    finally:
        os.close(descriptor)
