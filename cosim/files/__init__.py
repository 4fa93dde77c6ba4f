"""Atomic writes, content hashes, and the folders that cosim keeps for itself."""

import atexit
import functools
import hashlib
import io
import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from cosim.errors import DISK_FULL

if sys.platform == "win32":
    from cosim.files import windows

    _replace, rename = windows.replace, windows.rename
else:
    _replace, rename = os.replace, os.rename

LIBRARY_PATH = {"win32": "PATH", "darwin": "DYLD_LIBRARY_PATH"}.get(sys.platform, "LD_LIBRARY_PATH")
"""The environment variable that lists folders with shared libraries."""


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Name `path` in a failure to write it, which would name a draft, or nothing at all."""
    try:
        yield
    except OSError as error:
        if error.errno and (error.filename is None or error.errno in DISK_FULL):
            raise OSError(error.errno, os.strerror(error.errno), str(path)) from None
        raise


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path with the same suffix, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        with naming(path):
            yield draft
            _replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def zipped(members: Mapping[str, bytes], comment: str = "") -> bytes:
    """A zip file. The same members always give the same bytes."""
    import zipfile

    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.comment = comment.encode()
        for name in sorted(members):
            member = zipfile.ZipInfo(name)  # dated 1980
            member.create_system, member.external_attr = 3, 0o100644 << 16  # a plain Unix file
            archive.writestr(member, members[name], zipfile.ZIP_DEFLATED, 9)
    return content.getvalue()


def content_hash(path: Path | str) -> str:
    """The SHA-256 of a file, which is read again only when it has changed."""
    status = os.stat(path)  # noqa: PTH116 (making a Path takes longer than all the rest)
    changed = changed_at(path, status)
    return _hash(str(path), status.st_ino, status.st_size, status.st_mtime_ns, changed)


@functools.lru_cache(maxsize=1024)
def _hash(path: str, *_version: float) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def changed_at(path: Path | str, status: os.stat_result | None = None) -> float:
    """When a file was last changed, which unlike its date cannot be set back."""
    if sys.platform == "win32":
        return windows.changed_at(path)
    return (status or os.stat(path)).st_ctime  # noqa: PTH116


def way_to(path: Path, start: Path = Path()) -> Path:
    """A path as seen from a folder. From another drive of Windows, that is its whole path."""
    try:
        return Path(os.path.relpath(path, start))
    except ValueError:
        return path.absolute()


def cache_folder() -> Path:
    """Where cosim keeps what it can make again: `COSIM_CACHE`, or the user's cache folder."""
    if not (folder := os.environ.get("COSIM_CACHE")):
        import platformdirs

        folder = platformdirs.user_cache_dir("cosim")
    return Path(folder).absolute()


def scratch_folder() -> Path:
    """A private folder that goes when this process ends. A forked child has its own."""
    return _scratch_folder(os.getpid())


@functools.cache
def _scratch_folder(process: int) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="cosim-"))

    @atexit.register
    def remove() -> None:
        if os.getpid() == process:
            shutil.rmtree(folder, ignore_errors=True)

    return folder
