"""What users' code learns from outside its job. A run is reused only while all that stays.

An audit hook hears of files, listings, other programs and the network. The few functions that raise
no event are wrapped. A file that C code opens by itself is not seen: see `states.data_below`.
"""

import functools
import importlib.util
import os
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

from cosim.workers.code import by_name
from cosim.workers.code.states import (
    CONTENT,
    NAMES,
    STATUS,
    UNKNOWN,
    VARIABLE,
    has_changed,
    is_data,
    state_of,
)

_UNSEEN = "unseen"
"""The run asked something whose answer cannot be compared, so it is never reused."""
_FOR_C = "path"
"""A path was turned into text, as PyArrow and h5py do before their C code opens it."""
_KINDS = {
    **dict.fromkeys(("open", "sqlite3.connect", "ctypes.dlopen"), CONTENT),
    **dict.fromkeys(("os.listdir", "os.scandir"), NAMES),
    **dict.fromkeys(("subprocess.Popen", "os.system", "os.spawn", "os.posix_spawn"), _UNSEEN),
    **dict.fromkeys(("os.fork", "os.forkpty", "_winapi.CreateProcess"), _UNSEEN),
    **dict.fromkeys(("socket.connect", "socket.bind", "socket.sendto"), _UNSEEN),
}
_SILENT = (
    (os, ("stat", "lstat", "access", "readlink"), STATUS),
    (os.path, ("exists", "lexists", "isfile", "isdir"), STATUS),  # in C on Windows
    (os, ("fspath",), _FOR_C),
    (type(os.environ), ("__getitem__",), VARIABLE),
    (type(os.environ), ("__iter__",), _UNSEEN),
    (sys.modules.get("_posixsubprocess"), ("fork_exec",), _UNSEEN),  # for multiprocessing
)
_FORGETFUL = sys.stdlib_module_names - {"filecmp", "gettext", "mimetypes", "zoneinfo"}
_FORGETFUL |= {"cosim", "simpy", "cloudpickle", "numpy", "pandas", "scipy"}
"""Packages that read a file anew for each run. `PrivateImports` sees to it that linecache does."""

Globals = dict[str, Any]


class _Reading:
    """What one piece of work has asked for, by the keys of `state_of`."""

    def __init__(self) -> None:
        self.states: dict[str, str] = {}
        self.readers: dict[str, dict[int, Globals]] = {}
        self.made: set[str] = set()

    def note(self, kind: str, name: str, flags: int, readers: dict[int, Globals]) -> None:
        if flags & (os.O_TRUNC | os.O_EXCL):
            self.made.add(name)  # What it reads back from there is its own work.
        if name in self.made or flags & os.O_WRONLY or (kind == CONTENT and _is_no_file(name)):
            return
        state = UNKNOWN if kind == _UNSEEN else state_of(kind + name)
        if self.states.setdefault(kind + name, state) != state:
            self.states[kind + name] = UNKNOWN
        self.readers.setdefault(kind + name, {}).update(readers)


_reading: _Reading | None = None
_ignored: tuple[str, ...] = ()
_thread = threading.local()


def watch(*private_folders: str) -> None:
    """Begin to watch this process, for good. Files in the folders are cosim's, and do not count."""
    global _ignored
    _ignored = tuple(f"{one}{os.sep}" for one in (*private_folders, "/proc", "/sys"))
    sys.addaudithook(_hear)
    for owner, names, kind in _SILENT:
        for name in names if owner else ():
            setattr(owner, name, _heard(getattr(owner, name), kind))


@contextmanager
def noting() -> Iterator[dict[str, str]]:
    """Yield a dict, which afterwards has the state of all that was asked for inside the block.

    What has changed by the end is `UNKNOWN`. A module that stays loaded may remember what it
    learned, and one of the user's also what it was handed. That goes to `by_name.remembered`
    instead, and so counts for all later runs in this process.
    """
    global _reading
    reading = _reading = _Reading()
    by_name.in_use.clear()
    try:
        yield reading.states
    finally:
        _reading = None
        for key, readers in reading.readers.items():
            if has_changed(key, reading.states[key]):
                reading.states[key] = UNKNOWN
            may_be_kept = key in by_name.remembered or (key != _UNSEEN and by_name.stays_in_use())
            if may_be_kept or not readers or any(map(_stays_loaded, readers.values())):
                state = reading.states.pop(key)
                if by_name.remembered.setdefault(key, state) != state:
                    by_name.remembered[key] = UNKNOWN


def note_file(path: str) -> None:
    """Count a file that C code is about to be given."""
    if _reading is not None:
        _reading.note(STATUS, path, os.O_RDONLY, {0: {}})


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _KINDS:
        _note(_KINDS[event], arguments, arguments[2] if event == "open" else os.O_RDONLY)


def _heard(function: Callable[..., Any], kind: str) -> Callable[..., Any]:
    @functools.wraps(function)
    def heard(*arguments: Any, **options: Any) -> Any:
        _note(kind, (*arguments[kind == VARIABLE :], *options.values()), os.O_RDONLY)
        return function(*arguments, **options)

    for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if function in able:  # as shutil asks
            able.add(heard)
    return heard


def _note(kind: str, arguments: tuple[Any, ...], flags: int) -> None:
    if _reading is None or _is_for_cosim(sys._getframe(2)) or getattr(_thread, "busy", False):
        return
    _thread.busy = True  # Taking the state asks for it too.
    try:
        # An error here would pass for the caller's own. A descriptor is a TypeError.
        with suppress(TypeError, ValueError, IndexError, OSError):
            name = "" if kind == _UNSEEN else os.fsdecode(arguments[0])
            if kind == _FOR_C and not os.path.isabs(name):  # noqa: PTH117 (a part of a path)
                return
            if kind not in (_UNSEEN, VARIABLE) and not (name := _users_path(name)):
                return
            readers = _readers(sys._getframe(2), importing_too=kind == CONTENT)
            if readers is not None and (kind != _FOR_C or is_data(name)):
                _reading.note(STATUS if kind == _FOR_C else kind, name, flags, readers)
    finally:
        _thread.busy = False


def _is_for_cosim(frame: FrameType | None) -> bool:
    """Whether no user's code is among the calls. That is the usual case, so this is quick."""
    while frame and _is_forgetful(frame.f_globals.get("__name__")):
        frame = frame.f_back
    return frame is not None and frame.f_globals is vars(sys.modules["__main__"])


@functools.lru_cache(maxsize=1024)
def _is_forgetful(module: object) -> bool:
    return str(module).partition(".")[0] in _FORGETFUL


def _readers(frame: FrameType | None, *, importing_too: bool) -> dict[int, Globals] | None:
    """The globals of the calls that could keep the answer.

    Looking for a module, and what a library looks at as it is imported, count only if asked for.
    """
    readers: dict[int, Globals] = {}
    while frame and frame.f_globals is not vars(sys.modules["__main__"]):
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if not importing_too and _is_importing(frame, package, first=not readers):
            return None
        if package not in _FORGETFUL:
            readers[id(frame.f_globals)] = frame.f_globals
        frame = frame.f_back
    return readers


def _is_importing(frame: FrameType, package: str, *, first: bool) -> bool:
    if frame.f_code.co_name == "<module>":
        return by_name.is_of_a_library(frame.f_code.co_filename)
    return first and package in ("importlib", "_frozen_importlib_external", "zipimport")


def _users_path(name: str) -> str:
    """Empty if it is not the user's."""
    path = os.path.abspath(name)  # noqa: PTH100 (much faster)
    if f"{path}{os.sep}".startswith(_ignored) or by_name.is_of_a_library(path):
        return ""
    if path.startswith("/dev/") and not path.startswith("/dev/shm/"):  # which holds plain files
        return ""
    if f"__pycache__{os.sep}" in path:
        return importlib.util.source_from_cache(path)
    return path


def _is_no_file(path: str) -> bool:
    try:
        return not stat.S_ISREG(os.stat(path).st_mode)  # noqa: PTH116
    except FileNotFoundError:
        return False  # It matters if it appears.


def _stays_loaded(names: Globals) -> bool:
    return getattr(sys.modules.get(names.get("__name__", "")), "__dict__", None) is names
