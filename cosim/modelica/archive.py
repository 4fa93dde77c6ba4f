"""The FMU's archive: the same bytes from the same sources, and nothing of the build machine."""

import re
import shutil
import uuid
import zipfile
from collections.abc import Iterable
from pathlib import Path

from cosim.files import write_archive
from cosim.modelica.runtime import DESCRIPTION, edit

SOURCE_HASH = "documentation/modelica-sources.sha256"
NOTICES = Path(__file__).with_name("runtime-notices.txt")
GUID = r"\{[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\}"


def make_reproducible(tree: Path, source_hash: str) -> None:
    """Derive the random GUID from the sources instead, and drop the time of the build."""
    for file in (tree / DESCRIPTION, *(tree / "sources").glob("*.[ch]")):
        edit(file, GUID, f"{{{uuid.UUID(source_hash[:32])}}}")
    edit(tree / DESCRIPTION, r'\s+generationDateAndTime="[^"]*"', "")


def holds_files_by_path(tree: Path) -> bool:
    """Whether the model loads resources, which OpenModelica stores under their original paths."""
    return any(path.is_dir() for path in (tree / "resources").iterdir())


def hide_paths(tree: Path, pattern: str, folders: Iterable[Path]) -> None:
    """Write "." for each of the folders, in the generated sources that match `pattern`."""
    names = sorted({folder.as_posix() for folder in folders if folder.name}, key=len, reverse=True)
    for file in (tree / "sources").glob(pattern):
        edit(file, f'({"|".join(map(re.escape, names))})(?=[/"])', ".")


def hide_library_path(tree: Path) -> None:
    """Blank the folder that conda-forge's compiler adds to every binary's search for libraries."""
    for binary in tree.glob("binaries/*/*.so"):
        added = re.compile(rb"(?<=\0\$ORIGIN):[^\0]+")
        binary.write_bytes(added.sub(lambda found: bytes(len(found[0])), binary.read_bytes()))


def pack(tree: Path, source_hash: str, fmu: Path) -> None:
    """Zip the tree, with the hash of its sources and the licence notices of its runtime."""
    (tree / "documentation" / "licenses").mkdir(parents=True, exist_ok=True)
    shutil.copyfile(NOTICES, tree / "documentation" / "licenses" / "license.txt")
    (tree / SOURCE_HASH).write_text(source_hash, encoding="ascii")
    files = (path for path in tree.rglob("*") if path.is_file())
    write_archive(fmu, {path.relative_to(tree).as_posix(): path.read_bytes() for path in files})


def built_from(fmu: Path) -> str:
    """The source hash that `pack` stored in an FMU."""
    with zipfile.ZipFile(fmu) as archive:
        return archive.read(SOURCE_HASH).decode("ascii")
