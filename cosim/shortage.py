"""Recognises that the machine has run out of disk or memory, so that nothing else is blamed."""

import errno
import os
import re
import shutil
import tempfile
from pathlib import Path

from cosim.errors import DISK_FULL
from cosim.files import cache_folder

_CAUSES = {
    errno.ENOSPC: "the disk is full; free some space",
    errno.EDQUOT: "your disk quota is used up; free some space",
    errno.EFBIG: "a file grew beyond the limit on its size; raise that limit (ulimit -f)",
}
OUT_OF_MEMORY = (
    "out of memory; run fewer at once (--jobs), keep fewer rows (sample_period, --no-traces), "
    "or give cosim more memory"
)
LEAST_SPACE = 2**16
"""Bytes. A disk with less is full."""

# As Python, the loader, OpenBLAS, C++ and the C library say it.
_NO_MEMORY = re.compile(
    r"MemoryError|can't start new thread|failed to map segment|cannot map zero-fill"
    r"|Memory allocation still failed|bad_alloc|[Cc]annot allocate memory|out of memory"
)


def shortage(error: BaseException | None) -> MemoryError | OSError | None:
    """The shortage that led to an exception, if one did."""
    while error is not None:
        if isinstance(error, OSError) and error.errno in DISK_FULL:
            return OSError(error.errno, error.strerror, error.filename)
        if isinstance(error, MemoryError):
            return MemoryError(str(error))
        if isinstance(error, ImportError | OSError | RuntimeError):
            if _NO_MEMORY.search(str(error)):
                return MemoryError()
            folder = os.environ.get("TMPDIR", "/tmp")
            if "No usable temporary directory" in str(error) and _is_full(Path(folder)):
                return OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), folder)
        error = error.__cause__ or error.__context__
    return None


def described(error: MemoryError | OSError) -> str:
    """A shortage with its place, its cause and a remedy."""
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY + (f" ({error})" if str(error) else "")

    place, cause = error.filename, _CAUSES[error.errno or 0]
    if place is None:
        return cause
    if Path(place).is_relative_to(cache_folder()):
        return f"{place}: in cosim's cache, {cause}, or set COSIM_CACHE to another folder"
    scratch = re.escape(str(Path(tempfile.tempdir or "", "cosim-"))) + r"(build-)?\w{8}\b"
    if tempfile.tempdir and re.match(scratch, str(place)):
        return f"{tempfile.tempdir}: in the temporary folder, {cause}, or set TMPDIR to another"
    return f"{place}: {cause}"


def require_space(folder: Path) -> None:
    """After a failure in `folder`: raise the `OSError` of a full disk, if that is the cause."""
    if _is_full(folder):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(folder))


def _is_full(folder: Path) -> bool:
    try:
        usage = shutil.disk_usage(folder)
    except OSError:
        return False
    return usage.total > 0 and usage.free < LEAST_SPACE


def raise_if_reported(output: str, folder: Path) -> None:
    """Raise the shortage that a failed program, which worked in `folder`, has told of."""
    for number in DISK_FULL:
        if os.strerror(number) in output:
            raise OSError(number, os.strerror(number), str(folder))
    if _NO_MEMORY.search(output):
        raise MemoryError
    require_space(folder)
