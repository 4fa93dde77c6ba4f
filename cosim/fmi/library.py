"""Loads binaries so that no two instances share the globals of one.

Live instances get separate copies of the file. A library is unloaded with its instance, which
costs some 50 µs and gives the next run fresh globals. One that the system refuses to unload is
never used again.
"""

import _ctypes
import ctypes
import itertools
import os
import re
import shutil
import sys
import threading
import uuid
from collections import defaultdict
from contextlib import suppress
from ctypes import CDLL
from dataclasses import dataclass
from pathlib import Path

from cosim.files import LIBRARY_PATH, content_hash, replacing
from cosim.fmi.archive import note_size
from cosim.fmi.needs import needed_libraries

KEPT_COPIES = 8
"""Copies beyond these are deleted as soon as they are loaded."""
_SEARCH_PATH = 0x8
"""Windows then looks for needed libraries beside a binary and on PATH, as exporters expect."""

_lock = threading.Lock()
_loaded: set[Path] = set()
_idle: defaultdict[Path, list["Library"]] = defaultdict(list)


@dataclass(frozen=True)
class Library:
    """A loaded copy of a binary."""

    functions: CDLL
    original: Path
    file: Path

    def keep(self) -> None:
        """Leave it loaded for the next instance."""
        _idle[self.original].append(self)

    def unload(self) -> None:
        """Unload it, if the system agrees."""
        with _lock:
            if sys.platform == "win32":
                _ctypes.FreeLibrary(self.functions._handle)
                if ctypes.windll.kernel32.GetModuleHandleW(str(self.file)):
                    return
            else:
                _ctypes.dlclose(self.functions._handle)
                with suppress(OSError):
                    _ctypes.dlopen(str(self.file), os.RTLD_NOLOAD)
                    return
            _loaded.discard(self.file)


def load(binary: Path) -> Library:
    """A copy of `binary` that no instance uses. Raises `OSError` with the loader's message."""
    with _lock:
        if _idle[binary]:
            return _idle[binary].pop()
        # Copies lie beside the original, where the libraries that it needs are found.
        copies = (binary.with_stem(f"{binary.stem}.{n}") for n in range(1, KEPT_COPIES))
        kept = next((f for f in itertools.chain([binary], copies) if f not in _loaded), None)
        file = kept or binary.with_stem(uuid.uuid4().hex)
        if file != binary and not (file.exists() and content_hash(file) == content_hash(binary)):
            with replacing(file) as draft:
                shutil.copy(binary, draft)
            if kept:
                note_size(binary.parents[2])
        try:
            library = Library(_open(file), binary, file)
        finally:
            if not kept:
                with suppress(PermissionError):  # Windows: it goes with the cache entry
                    file.unlink()
        _loaded.add(file)
        return library


class MissingLibraryError(OSError):
    """The message is the name of a library that a binary needs."""


def is_installed(name: str) -> bool:
    """Whether the loader finds a library by its name."""
    try:
        CDLL(name, winmode=0)
    except OSError:
        return False
    return True


def _open(file: Path, tried: tuple[str, ...] = ()) -> CDLL:
    """Load `file`, and first those libraries that it needs and the loader does not find.

    They may lie beside it, or on a library path that was set after this process had started.
    """
    try:
        return CDLL(str(file), winmode=_SEARCH_PATH)
    except OSError as error:
        if (name := _lacking(file, error)) is None:
            raise
        folders = [str(file.parent), *os.environ.get(LIBRARY_PATH, "").split(os.pathsep)]
        places = (Path(folder, name) for folder in folders if folder)
        needed = next((place for place in places if place.is_file()), None)
        if needed is None or name in tried:
            raise MissingLibraryError(name) from error
    _open(needed, (*tried, name))
    return _open(file, (*tried, name))


def _lacking(file: Path, error: OSError) -> str | None:
    """The library that the loader did not find. Windows does not say which."""
    if sys.platform == "win32" and isinstance(error, FileNotFoundError):
        return next((x for x in needed_libraries(file.read_bytes()) if not is_installed(x)), None)
    found = re.search(r"([^\s/]+): cannot open shared object|not loaded: (\S+)", str(error))
    return (found[1] or Path(found[2]).name) if found else None
