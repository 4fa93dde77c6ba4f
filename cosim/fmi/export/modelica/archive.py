"""The FMU's archive: the same bytes from the same sources, and nothing of the build machine."""

import io
import re
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from cosim.files.ownership import OutputFile
from cosim.fmi.export.modelica.runtime import Edit, edit
from cosim.fmi.export.packaging import DESCRIPTION, guid_of, packed

SOURCE_HASH = "documentation/modelica-sources.sha256"
EDIT_LIST = "documentation/runtime-edits.txt"
STOCK = "This is a stock build: OpenModelica's runtime is unchanged."
UNUSED_HEADER = "sources/util/libcsv.h"  # of a library under the LGPL; no source includes it
NOTICES = Path(__file__).with_name("runtime-notices.txt")
GUID = r"\{[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\}"


def make_reproducible(tree: Path, source_hash: str) -> None:
    """Derive the random GUID from the sources instead, and drop the time of the build."""
    for file in (tree / DESCRIPTION, *(tree / "sources").glob("*.[ch]")):
        edit(file, GUID, guid_of(source_hash))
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


def pack(tree: Path, source_hash: str, edits: Sequence[Edit]) -> bytes:
    """Zip the tree, with the hash of its sources, and the edits and notices of its runtime."""
    files = (path for path in tree.rglob("*") if path.is_file())
    members = {path.relative_to(tree).as_posix(): path.read_bytes() for path in files}
    members.pop(UNUSED_HEADER, None)
    lines = ["cosim build has changed these files of OpenModelica's export.", "", *map(str, edits)]
    members[EDIT_LIST] = ("\n".join(lines if edits else [STOCK]) + "\n").encode()
    members["documentation/licenses/license.txt"] = NOTICES.read_text(encoding="utf-8").encode()
    members[SOURCE_HASH] = source_hash.encode()
    return packed(members)


def output_file(fmu: Path) -> OutputFile:
    """Where an FMU goes."""
    return OutputFile(fmu, _is_from_first_release)


def _is_from_first_release(content: bytes) -> bool:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            names, years = archive.namelist(), {one.date_time[0] for one in archive.infolist()}
    except zipfile.BadZipFile:
        return False
    return SOURCE_HASH in names and EDIT_LIST not in names and years == {1980}


def built_from(fmu: Path) -> str:
    """The source hash that `pack` stored in an FMU."""
    with zipfile.ZipFile(fmu) as archive:
        return archive.read(SOURCE_HASH).decode("ascii")
