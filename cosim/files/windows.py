"""Files on Windows: it neither deletes nor replaces an open one unless its users agree."""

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
_READ, _WRITE, _ATTRIBUTES = 1 << 31, 1 << 30, 1 << 7
_SHARE_ALL, _CREATE, _EXISTING, _FOLDERS_TOO = 7, 2, 3, 1 << 25
_UNIX_EPOCH = 11_644_473_600 * 10**7

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_create_file = _kernel.CreateFileW
_create_file.argtypes = [ctypes.c_wchar_p, *[ctypes.c_size_t] * 6]
_create_file.restype = ctypes.c_ssize_t


def open_removable(file: str | Path, flags: int) -> int:
    """An `opener` whose file others may remove meanwhile, as on other systems."""
    access = _READ | _WRITE * bool(flags & (os.O_RDWR | os.O_WRONLY))
    how = _CREATE if flags & os.O_CREAT else _EXISTING
    return msvcrt.open_osfhandle(_handle(file, access, how), os.O_NOINHERIT)


def changed_at(path: str | Path) -> float:
    """What `st_ctime` is elsewhere. Here that tells when the file was made."""
    handle = ctypes.c_void_p(_handle(path, _ATTRIBUTES, _EXISTING, _FOLDERS_TOO))
    times = (ctypes.c_int64 * 5)()  # FILE_BASIC_INFO, in tenths of a microsecond since 1601
    _kernel.GetFileInformationByHandleEx(handle, 0, times, ctypes.sizeof(times))
    _kernel.CloseHandle(handle)
    return ((times[3] or times[2]) - _UNIX_EPOCH) / 1e7  # FAT knows only the last write


def unlink(file: str) -> None:
    """Free the name of a file that may be mapped. Its content goes when the last user lets go."""
    rename(Path(file), gone := Path(f"{file}.{uuid.uuid4().hex}"))
    os.close(os.open(gone, os.O_RDONLY | os.O_TEMPORARY))


def rename(source: Path, target: Path) -> None:
    """Give a file or a folder a name that is free."""
    _patiently(lambda: source.rename(target))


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


def _handle(file: str | Path, access: int, how: int, flags: int = 0) -> int:
    handle: int = _create_file(os.fspath(file), access, _SHARE_ALL, 0, how, flags, 0)
    if handle == -1:
        code = ctypes.get_last_error()
        raise OSError(None, ctypes.FormatError(code), os.fspath(file), code)
    return handle


def _patiently(attempt: Callable[[], Path]) -> Path:
    for pause in PAUSES:
        with suppress(PermissionError):
            return attempt()
        time.sleep(pause)
    return attempt()
