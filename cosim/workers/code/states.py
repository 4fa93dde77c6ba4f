"""The state of what users' code can depend on, as text that changes when that does."""

import hashlib
import importlib.util
import os
import stat
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from cosim.files import cache_folder, changed_at, content_hash, scratch_folder

ABSENT, UNKNOWN = "absent", ""
"""In place of a state. The second equals none."""
CONTENT, STATUS, NAMES, VARIABLE = "content:", "status:", "names:", "variable:"
"""A key is one of these, and then a path or a variable's name."""
PACKAGE = "package:"
"""Or this, and a name that can be imported."""
MOST_ENTRIES = 50_000
_NOT_DATA = frozenset(
    {"", ".py", ".pyc", ".ipynb", ".yaml", ".yml", ".json", ".toml", ".xml", ".fmu"}
    | {".txt", ".md", ".log", ".out", ".err", ".html", ".pdf", ".png", ".svg"}
)
"""Code, settings, logs and pictures: they change during work, and C code is seldom given one."""


def state_of(key: str) -> str:
    """The present state of what a key stands for."""
    kind, _, name = key.partition(":")
    try:
        return _STATES[f"{kind}:"](name)
    except OSError:
        return ABSENT


def has_changed(key: str, state: str) -> bool:
    """Whether what a key stands for is no longer in this state."""
    return state == UNKNOWN or state_of(key) != state


def combined(parts: Iterable[str]) -> str:
    """One hash for several texts."""
    return hashlib.sha256("".join(parts).encode(errors="backslashreplace")).hexdigest()


def data_below(folder: str, since: float) -> str:
    """The state of the data files below a folder. It equals no other if one is newer than `since`.

    It stands in for what C code reads, which no hook can see.
    """
    stamps = []
    for count, entry in enumerate(_entries(folder, {str(cache_folder()), str(scratch_folder())})):
        if count == MOST_ENTRIES:
            cause = f"holds over {MOST_ENTRIES:,} files, so runs of the code in it cannot resume"
            print(f"{folder}: {cause}; give that code a folder of its own", file=sys.stderr)
            return uuid.uuid4().hex
        if is_data(entry.path):
            with suppress(OSError):
                if changed_at(entry.path) > since:
                    return uuid.uuid4().hex
            stamps.append((entry.path.removeprefix(folder), state_of(STATUS + entry.path)))
    return _digest(sorted(stamps))


def _entries(folder: str, ours: set[str]) -> Iterator[os.DirEntry[str]]:
    """All below a folder, but for what is hidden, Python's environments and cosim's results."""
    with suppress(OSError):
        for entry in [one for one in os.scandir(folder) if not one.name.startswith(".")]:
            if not entry.is_dir(follow_symlinks=False):
                yield entry
            elif entry.path not in ours and not any(
                os.path.lexists(Path(entry, sign)) for sign in ("pyvenv.cfg", ".cosim-files.json")
            ):
                yield from _entries(entry.path, ours)


def is_data(path: str) -> bool:
    """Whether there is a file that C code may read."""
    with suppress(OSError):
        if os.path.splitext(path)[1].lower() not in _NOT_DATA and Path(path).is_file():  # noqa: PTH122
            with Path(path).open("rb") as file:
                return file.read(7) != b"cosim: "  # as a file of finished runs begins
    return False


def sources_of(package: str) -> dict[str, str]:
    """The state of each Python file of a package, by its key."""
    spec = importlib.util.find_spec(package)
    folders = spec and spec.submodule_search_locations
    files = sorted(file for folder in folders or () for file in _sources(folder))
    if spec and not folders and spec.has_location and spec.origin:
        files = [spec.origin]
    return {CONTENT + file: content_hash(file) for file in files}


def _sources(folder: str) -> Iterator[str]:
    for entry in os.scandir(folder) if os.access(folder, os.R_OK | os.X_OK) else ():
        if entry.is_dir(follow_symlinks=False) and entry.name != "__pycache__":
            yield from _sources(entry.path)
        elif entry.name.endswith(".py") and not entry.name.startswith("."):
            yield entry.path


def _status(path: str) -> str:
    link, status = os.path.islink(path) and os.readlink(path), os.stat(path)  # noqa: PTH114, PTH115, PTH116
    return f"{link} {stat.S_ISREG(status.st_mode) and (status.st_size, status.st_mtime_ns)}"


def _names(folder: str) -> str:
    """With the status of the data files, since a listing is often made for C code to read."""
    entries = os.scandir(folder)
    return _digest(sorted((x.name, is_data(x.path) and state_of(STATUS + x.path)) for x in entries))


def _digest(value: object) -> str:
    return combined([repr(value)])[:32]


_STATES: dict[str, Callable[[str], str]] = {
    CONTENT: content_hash,
    STATUS: _status,
    NAMES: _names,
    PACKAGE: lambda name: combined(sources_of(name).values()),
    VARIABLE: lambda name: _digest(os.environ.get(name)),  # It may be a secret.
}
