"""Which files users' code reads, as an audit hook sees it. A run is reused only if they stay.

A file that C code opens by itself raises no event, and is not seen.
"""

import importlib.util
import os
import stat
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

from cosim.code import modules

_EVENTS = frozenset({"open", "sqlite3.connect", "ctypes.dlopen"})
_FORGETFUL = sys.stdlib_module_names | {"cosim", "simpy", "cloudpickle", "numpy", "pandas", "scipy"}
"""Packages that read a file anew for each caller."""

Globals = dict[str, Any]


class _Reading:
    """What one piece of work has opened."""

    def __init__(self) -> None:
        self.hashes: dict[str, str] = {}
        self.readers: dict[str, dict[int, Globals]] = {}
        self.made: set[str] = set()

    def note(self, path: str, flags: int, readers: dict[int, Globals]) -> None:
        if flags & (os.O_TRUNC | os.O_EXCL):
            self.made.add(path)  # What it reads back from there is its own work.
        elif not flags & os.O_WRONLY and path not in self.made and _is_file_or_absent(path):
            digest = modules.state_of(path)
            if self.hashes.setdefault(path, digest) != digest:
                self.hashes[path] = modules.UNKNOWN
            self.readers.setdefault(path, {}).update(readers)


_reading: _Reading | None = None
_ignored: tuple[str, ...] = ()
_thread = threading.local()


def watch(*private_folders: str) -> None:
    """Begin to watch this process, for good. Files in the folders are cosim's, and do not count."""
    global _ignored
    _ignored = tuple(f"{one}{os.sep}" for one in (*private_folders, "/proc", "/sys", "/dev"))
    sys.addaudithook(_hear)


@contextmanager
def noting() -> Iterator[dict[str, str]]:
    """Yield a dict, which afterwards has the hash of each file that was read inside the block.

    A module that stays loaded may remember what it read. Those files go to `modules.imported`
    instead, and so count for all later runs in this process.
    """
    global _reading
    reading = _reading = _Reading()
    try:
        yield reading.hashes
    finally:
        _reading = None
        for path, readers in reading.readers.items():
            if not readers or any(map(_stays_loaded, readers.values())):
                digest = reading.hashes.pop(path)
                if modules.imported.setdefault(path, digest) != digest:
                    modules.imported[path] = modules.UNKNOWN


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _EVENTS or _reading is None or getattr(_thread, "busy", False):
        return
    _thread.busy = True  # Taking the hash opens the file too.
    try:
        # An error here would pass for the caller's own. A descriptor is a TypeError.
        with suppress(TypeError, ValueError, OSError):
            readers = _readers(sys._getframe().f_back)
            if readers is not None and (path := _users_path(os.fsdecode(arguments[0]))):
                _reading.note(path, arguments[2] if event == "open" else os.O_RDONLY, readers)
    finally:
        _thread.busy = False


def _readers(frame: FrameType | None) -> dict[int, Globals] | None:
    """The globals of the calls that could keep what is read. None if cosim reads for itself."""
    readers, ours = {}, False
    while frame and frame.f_globals is not vars(sys.modules["__main__"]):
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        ours |= package == "cosim"
        if package not in _FORGETFUL:
            readers[id(frame.f_globals)] = frame.f_globals
        frame = frame.f_back
    return None if ours and not readers else readers


def _users_path(name: str) -> str | None:
    path = os.path.abspath(name)  # noqa: PTH100 (much faster)
    if path.startswith(_ignored) or modules.is_of_a_library(path):
        return None
    if f"__pycache__{os.sep}" in path:
        return importlib.util.source_from_cache(path)
    return path


def _is_file_or_absent(path: str) -> bool:
    try:
        return stat.S_ISREG(os.stat(path).st_mode)  # noqa: PTH116
    except FileNotFoundError:
        return True  # It matters if it appears.


def _stays_loaded(names: Globals) -> bool:
    return getattr(sys.modules.get(names.get("__name__", "")), "__dict__", None) is names
