"""What a worker on Windows needs to log and to end as one does elsewhere."""

import contextlib
import ctypes
import os
import struct
import sys

assert sys.platform == "win32"

import _winapi  # noqa: E402 (only Windows has them)
import msvcrt  # noqa: E402

_NO_DIALOGS = 0x8003  # for a missing library, a crash and a missing file
_EXTENDED_LIMITS, _KILL_ON_CLOSE = 9, 0x2000
_THIS_PROCESS = ctypes.c_void_p(-1)
_CAUGHT = {"access violation": 0xC0000005, "stack overflow": 0xC00000FD, "": 0xC0000144}
_FILE_SIZE, _UNBUFFERED = 48, 4

_kernel = ctypes.WinDLL("kernel32")
_kernel.CreateJobObjectW.restype = ctypes.c_void_p
_old_c = ctypes.CDLL("msvcrt")
_streams = ctypes.CFUNCTYPE(ctypes.c_void_p)(("__iob_func", _old_c))


def redirect(source: int, standard: int) -> None:
    """`os.dup2` to a standard stream, also in the older C library that FMUs from MinGW use.

    That has descriptors of its own, and would go on writing to a handle that has been closed.
    """
    _old_c._close(standard)
    with contextlib.suppress(OSError):  # Both had the same handle.
        os.close(standard)
    os.dup2(source, standard)
    process, access = _winapi.GetCurrentProcess(), _winapi.DUPLICATE_SAME_ACCESS
    copy = _winapi.DuplicateHandle(process, msvcrt.get_osfhandle(source), process, 0, False, access)
    _old_c._dup2(_old_c._open_osfhandle(ctypes.c_void_p(copy), os.O_APPEND), standard)
    stream = ctypes.c_void_p(_streams() + standard * _FILE_SIZE)
    _old_c.setvbuf(stream, None, _UNBUFFERED, ctypes.c_size_t(0))


def prepare_for_the_end() -> None:
    """No dialog waits for a click after a crash, and what this process starts ends with it."""
    _kernel.SetErrorMode(_NO_DIALOGS)
    job = ctypes.c_void_p(_kernel.CreateJobObjectW(None, None))  # closed when this process ends
    limits = struct.pack("16xI124x", _KILL_ON_CLOSE)  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION
    _kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, len(limits))
    _kernel.AssignProcessToJobObject(job, _THIS_PROCESS)


def end_if_crashed(error: BaseException) -> None:
    """ctypes turns a crash in C into an `OSError`, and would go on with memory that is damaged."""
    if not isinstance(error, OSError):
        return
    status = (error.winerror or 0) % 2**32
    if str(error).startswith("exception: "):
        status = next(code for words, code in _CAUGHT.items() if words in str(error))
    if status >= 0xC0000000:
        os._exit(status - 2**32)


def peak_memory() -> int:
    """The most bytes that this process has had in memory."""
    counters = ctypes.create_string_buffer(72)  # PROCESS_MEMORY_COUNTERS
    _kernel.K32GetProcessMemoryInfo(_THIS_PROCESS, counters, len(counters))
    return int(struct.unpack_from("8xQ", counters)[0])
