"""The unzip cache: keyed by content, safe under parallel runs, bounded, and self-mending."""

import functools
import os
import re
import shutil
import sys
import time
import uuid
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from cosim.errors import InputError
from cosim.files import (
    cache_folder,
    changed_at,
    content_hash,
    naming,
    rename,
    replacing,
    write_text,
)

DESCRIPTION = "modelDescription.xml"
SYSTEM_DESCRIPTION = "SystemStructure.ssd"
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
    """The folder that holds the files of an FMU or an SSP, at a plain absolute path."""
    try:
        folder, note = _entry(_root(os.environ.get("COSIM_CACHE")), content_hash(path))
    except OSError as error:
        raise InputError(
            f"{error.filename or path}: {error.strerror}; check the path and its permissions"
        ) from None
    try:
        with suppress(PermissionError):  # Windows, while another process replaces the note
            os.utime(note)
    except FileNotFoundError:
        try:
            with naming(folder.parent):
                _add(path, folder)
        except PermissionError:
            raise InputError(
                f"{folder.parent}: cosim may not write to this cache; set COSIM_CACHE elsewhere"
            ) from None
        _evict(folder.parent)
    return folder


@functools.lru_cache(maxsize=128)
def _entry(root: Path, digest: str) -> tuple[Path, Path]:
    """Its folder and its note. Making them anew would show in a sweep of short runs."""
    return root / digest[:32], root / digest[:32] / SIZE_NOTE


def mend(path: Path, folder: Path, *, sources: bool = False) -> None:
    """Unzip again each file of an entry that is missing or damaged; its sources only if asked."""
    for name, member in _files(path, folder).items():
        wanted = sources or not name.startswith("sources/")
        if wanted and _checksum(f"{folder}/{name}") != member.CRC:
            with zipfile.ZipFile(path) as archive, replacing(folder / name) as draft:
                _extract(archive, member, draft)


@functools.lru_cache(maxsize=128)
def _files(path: Path, _entry: Path) -> dict[str, zipfile.ZipInfo]:
    with zipfile.ZipFile(path) as archive:
        members = _checked_members(path, archive)
    return {name: member for name, member in members.items() if not member.is_dir()}


def _checksum(file: str) -> int | None:
    try:
        status = os.stat(file)  # noqa: PTH116 (making a Path takes longer than all the rest)
        return _crc(file, status.st_ino, status.st_size, changed_at(file, status))
    except OSError:
        return None


@functools.lru_cache(maxsize=MOST_MEMBERS)
def _crc(file: str, *_version: float) -> int:
    checksum = 0
    with Path(file).open("rb") as opened:
        while block := opened.read(MIB):
            checksum = zlib.crc32(block, checksum)
    return checksum


def note_hash(made: Path, place: Path) -> None:
    """Record the hash of a file that was made for an entry, before it moves to its place."""
    write_text(place.with_suffix(".sha256"), content_hash(made))


def is_intact(file: Path) -> bool:
    """Whether a file is as it was when `note_hash` saw it."""
    try:
        return file.with_suffix(".sha256").read_bytes() == content_hash(file).encode()
    except FileNotFoundError:
        return False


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
    if obstacle := next((one for one in (root, *root.parents) if one.is_file()), None):
        raise InputError(
            f"{obstacle}: this is a file, and cosim's cache needs a folder here; "
            "set COSIM_CACHE to a folder, or move the file away"
        )
    if re.fullmatch(r"[\w./:-]+", root.as_posix(), re.ASCII):
        return root
    if sys.platform == "win32":  # where the temporary folder has the user's name in it too
        from cosim.files.windows import short_name

        root.mkdir(parents=True, exist_ok=True)
        return short_name(root)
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
            rename(draft, folder)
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
                if not member.is_dir():
                    _extract(archive, member, target)
    except (FileExistsError, IsADirectoryError, NotADirectoryError):
        raise InputError(
            f"{path}: holds a file and a folder of one name; export it again"
        ) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        with path.open("rb") as file:
            if file.read(64).startswith(b"version https://git-lfs"):
                raise InputError(f"{path}: is a Git LFS pointer; run git lfs pull") from None
        raise InputError(
            f"{path}: is not {_kind(path)[0]}, or is damaged ({error}); copy or export it again"
        ) from None


def _kind(path: Path) -> tuple[str, str]:
    """What an archive is meant to be, and the file that it then has at its top."""
    is_system = path.suffix.lower() == ".ssp"
    return ("an SSP", SYSTEM_DESCRIPTION) if is_system else ("an FMU", DESCRIPTION)


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, target: Path) -> None:
    with archive.open(member) as source, target.open("wb") as copy:
        shutil.copyfileobj(source, copy)
    if member.external_attr >> 16 & 0o111:
        target.chmod(0o755)


def _checked_members(path: Path, archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """The members by their paths. `zipfile` never yields more than a member's stated size."""
    if (count := len(archive.infolist())) > MOST_MEMBERS:
        raise InputError(f"{path}: holds {count:,} files; the limit is {MOST_MEMBERS:,}")
    members = {}
    for member in archive.infolist():
        name = PureWindowsPath(member.filename)  # reads either slash, and knows drives
        if name.anchor or ".." in name.parts:
            raise InputError(
                f"{path}: its member {member.filename!r} would land outside its folder; "
                "do not trust this file"
            )
        if member.header_offset < 0:
            raise zipfile.BadZipFile("a part of the file is missing")
        member.filename = member.filename.replace("\\", "/")
        members[name.as_posix()] = member
    kind, description = _kind(path)
    if description not in members:
        raise InputError(
            f"{path}: has no {description} at its top level, so it is not {kind}; "
            "if you zipped it yourself, zip the folder's contents rather than the folder"
        )
    size = sum(member.file_size for member in members.values())
    limit = min(MOST_BYTES, max(MOST_DESCRIPTION_BYTES, MOST_COMPRESSION * path.stat().st_size))
    if size > limit or members[description].file_size > MOST_DESCRIPTION_BYTES:
        raise InputError(
            f"{path}: would unzip to {size // MIB:,} MiB; the limit for a file of its size is "
            f"{limit // MIB:,} MiB, and {MOST_DESCRIPTION_BYTES // MIB} MiB for its {description}; "
            "export it with its data outside"
        )
    return members


def _evict(root: Path) -> None:
    """Remove the entries that were used longest ago, and the drafts of killed processes."""
    entries = []
    for folder in root.iterdir():
        note = folder / SIZE_NOTE
        with suppress(OSError, ValueError):  # another process is removing it
            # On Windows, to read a draft's note would keep its owner from removing it.
            if not folder.name.startswith("draft-") and note.exists():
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
