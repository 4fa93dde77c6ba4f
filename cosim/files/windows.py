"""Windows neither deletes nor replaces a file that is open, unless all who opened it agree."""

import ctypes
import filecmp
import os
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

assert sys.platform == "win32"
import msvcrt  # noqa: E402 (only Windows has it)

PAUSES = (0.001, 0.01, 0.03, 0.1, 0.3, 0.5, 1.0)
"""Seconds between tries. A virus scanner, or another run that reads a file, soon lets go."""
_READ, _WRITE, _SHARE_ALL, _CREATE, _EXISTING = 1 << 31, 1 << 30, 7, 2, 3

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_create_file = _kernel.CreateFileW
_create_file.argtypes = [ctypes.c_wchar_p, *[ctypes.c_size_t] * 6]
_create_file.restype = ctypes.c_ssize_t


def open_removable(file: str | Path, flags: int) -> int:
    """An `opener` whose file others may remove meanwhile, as on other systems."""
    access = _READ | _WRITE * bool(flags & (os.O_RDWR | os.O_WRONLY))
    how = _CREATE if flags & os.O_CREAT else _EXISTING
    if (handle := _create_file(os.fspath(file), access, _SHARE_ALL, 0, how, 0, 0)) == -1:
        code = ctypes.get_last_error()
        raise OSError(None, ctypes.FormatError(code), os.fspath(file), code)
    return msvcrt.open_osfhandle(handle, os.O_NOINHERIT)


def unlink(file: str) -> None:
    """Free the name of a file that may be mapped. Its content goes when the last user lets go."""
    gone = _patiently(lambda: Path(file).rename(f"{file}.{uuid.uuid4().hex}"))
    os.close(os.open(gone, os.O_RDONLY | os.O_TEMPORARY))


def replace(draft: Path, path: Path) -> None:
    """Put a draft in a file's place, unless the file is in use and has that content already."""

    def attempt() -> Path:
        try:
            return draft.replace(path)
        except PermissionError as error:
            if path.is_file() and filecmp.cmp(draft, path, shallow=False):
                return path
            raise OSError(error.errno, error.strerror, str(path), error.winerror) from None

    _patiently(attempt)


def short_name(path: Path) -> Path:
    """The same file without spaces or accents, as in C:/Users/JRGMLL~1, if its disk has that."""
    name = ctypes.create_unicode_buffer(2**15)
    return Path(name.value) if _kernel.GetShortPathNameW(str(path), name, len(name)) else path


def _patiently(attempt: Callable[[], Path]) -> Path:
    for pause in PAUSES:
        with suppress(PermissionError):
            return attempt()
        time.sleep(pause)
    return attempt()
