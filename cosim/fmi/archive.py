"""The unzip cache: keyed by content, safe under parallel runs, and bounded."""

import functools
import os
import re
import shutil
import tempfile
import time
import uuid
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from cosim.errors import InputError
from cosim.files import cache_folder, content_hash, write_text

DESCRIPTION = "modelDescription.xml"
SIZE_NOTE = ".size"

MIB = 2**20
MOST_BYTES = 4096 * MIB
MOST_DESCRIPTION_BYTES = 256 * MIB
MOST_MEMBERS = 100_000
MOST_COMPRESSION = 200
"""Of an archive that unzips to more than `MOST_DESCRIPTION_BYTES`. Real FMUs reach about 20."""

CACHE_BYTES = 2048 * MIB
IN_USE_SECONDS = 3600
"""An entry that was used this recently may be part of a run, and is never evicted."""


def unpack(path: Path) -> Path:
    """The folder that holds the FMU's files, at a plain absolute path."""
    try:
        folder = _root(os.environ.get("COSIM_CACHE")) / content_hash(path)[:32]
    except OSError as error:
        raise InputError(
            f"{error.filename or path}: {error.strerror}; check the path and its permissions"
        ) from None
    try:
        os.utime(folder / SIZE_NOTE)
    except FileNotFoundError:
        _add(path, folder)
        _evict(folder.parent)
    return folder


def note_size(folder: Path) -> None:
    """Record what an entry takes on disk. The note's time is that of the entry's last use."""
    size = 0
    for file in folder.rglob("*"):
        with suppress(FileNotFoundError):  # another process's draft
            size += file.stat().st_size
    write_text(folder / SIZE_NOTE, str(size))


@functools.cache
def _root(_setting: str | None) -> Path:
    """Many FMUs misread a resource URI with escapes, so the cache avoids paths that need any."""
    root = cache_folder() / "fmus"
    if re.fullmatch(r"[\w./:-]+", root.as_posix(), re.ASCII):
        return root
    if os.name == "nt":
        return Path(tempfile.gettempdir(), "cosim-fmus")
    root = Path(f"/tmp/cosim-fmus-{os.getuid()}")
    root.mkdir(mode=0o700, exist_ok=True)
    if root.lstat().st_uid != os.getuid():
        raise InputError(
            f"{root}: belongs to another user; set COSIM_CACHE to a folder whose path has "
            "no spaces or accents"
        )
    return root


def _add(path: Path, folder: Path) -> None:
    """Unzip beside `folder` and rename, so that nobody ever sees half an entry."""
    draft = folder.with_name(f"draft-{uuid.uuid4().hex}")
    try:
        _unzip(path, draft)
        note_size(draft)
        if folder.exists() and not (folder / SIZE_NOTE).exists():
            _remove(folder)  # a cleaner of old files has been at it
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():  # else another process was first
                raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _unzip(path: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            for name, member in _checked_members(path, archive).items():
                target = folder / name
                (target if member.is_dir() else target.parent).mkdir(parents=True, exist_ok=True)
                if member.is_dir():
                    continue
                with archive.open(member) as source, target.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
                if member.external_attr >> 16 & 0o111:
                    target.chmod(0o755)
    except (FileExistsError, IsADirectoryError, NotADirectoryError):
        raise InputError(
            f"{path}: holds a file and a folder of one name; export it again"
        ) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        with path.open("rb") as file:
            if file.read(64).startswith(b"version https://git-lfs"):
                raise InputError(f"{path}: is a Git LFS pointer; run git lfs pull") from None
        raise InputError(
            f"{path}: is not an FMU, or is damaged ({error}); copy or export it again"
        ) from None


def _checked_members(path: Path, archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """The members by their paths. `zipfile` never yields more than a member's stated size."""
    if (count := len(archive.infolist())) > MOST_MEMBERS:
        raise InputError(f"{path}: holds {count:,} files; the limit is {MOST_MEMBERS:,}")
    members = {}
    for member in archive.infolist():
        name = PureWindowsPath(member.filename)  # reads either slash, and knows drives
        if name.anchor or ".." in name.parts:
            raise InputError(
                f"{path}: its member {member.filename!r} would land outside the FMU's folder; "
                "do not trust this file"
            )
        if member.header_offset < 0:
            raise zipfile.BadZipFile("a part of the file is missing")
        member.filename = member.filename.replace("\\", "/")
        members[name.as_posix()] = member
    if DESCRIPTION not in members:
        raise InputError(
            f"{path}: has no {DESCRIPTION} at its top level, so it is not an FMU; "
            "if you zipped it yourself, zip the folder's contents rather than the folder"
        )
    size = sum(member.file_size for member in members.values())
    limit = min(MOST_BYTES, max(MOST_DESCRIPTION_BYTES, MOST_COMPRESSION * path.stat().st_size))
    if size > limit or members[DESCRIPTION].file_size > MOST_DESCRIPTION_BYTES:
        raise InputError(
            f"{path}: would unzip to {size // MIB:,} MiB; the limit for a file of its size is "
            f"{limit // MIB:,} MiB, and {MOST_DESCRIPTION_BYTES // MIB} MiB for its {DESCRIPTION}; "
            "export it with its data outside"
        )
    return members


def _evict(root: Path) -> None:
    """Remove the entries that were used longest ago, and the drafts of killed processes."""
    entries = []
    for folder in root.iterdir():
        note = folder / SIZE_NOTE
        with suppress(OSError, ValueError):  # another process is removing it
            if note.exists():
                entries.append((note.stat().st_mtime, int(note.read_text()), folder))
            elif folder.stat().st_mtime < time.time() - IN_USE_SECONDS:
                _remove(folder)
    total = 0
    for used, size, folder in sorted(entries, reverse=True):
        total += size
        if total > CACHE_BYTES and used < time.time() - IN_USE_SECONDS:
            _remove(folder)


def _remove(folder: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(folder.rename(folder.with_name(f"evicted-{uuid.uuid4().hex}")))
