"""Small FMUs for tests and benchmarks, built on demand with the system's C compiler.

    specimen("lag", version=3, names={"y": "T"}, units={"y": "K"}, starts={"gain": 2})

catalogue.py lists the models. All of them reject calls that the standard forbids, with status Error
and a log line that starts with "illegal call".
"""

import dataclasses
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from cosim.files import replacing
from cosim.fmi.platforms import FOLDERS, PROCESSOR, SUFFIX, SYSTEM

from . import render
from .catalogue import MODELS, NOMINALS, Fault

__all__ = ["CRASH", "FOREIGN", "Fault", "compile_library", "linking", "specimen"]

HERE = Path(__file__).parent
CACHE = HERE.parents[1] / ".specimens_cache"
ZIG_FLAGS = "-fno-sanitize=undefined -s -w"
CRASH = "an access violation" if SYSTEM == "windows" else "SIGSEGV"
"""What a run says that `Fault.SEGFAULT` has crashed with."""
FOREIGN = "linux64" if SYSTEM == "windows" else "win64"
"""The folder of binaries that do not run here."""
OPTIMISATION = "-O1"
BUILD_DESCRIPTION = """<fmiBuildDescription fmiVersion="3.0">
<BuildConfiguration modelIdentifier="specimen">
<SourceFileSet><SourceFile name="fmi3.c"/></SourceFileSet>
</BuildConfiguration></fmiBuildDescription>"""


def specimen(
    model,
    version=2,
    kind="co_simulation",
    *,
    names=None,
    units=None,
    descriptions=None,
    starts=None,
    capabilities=None,
    tool="cosim specimens",
    edit=lambda xml: xml,
    files=None,
    flags=(),
    binary=True,
    sources=False,
    ports=None,
    equations=None,
):
    """The path of an FMU, which is shared between tests: copy it before changing it.

    `kind` is co_simulation, model_exchange or (after FMI 1) both. `names`, `units`, `descriptions`
    and `starts` are keyed by the catalogue's variable names. `capabilities` are attributes of the
    CoSimulation element, `edit` rewrites the XML, `files` adds members to the archive, and `flags`
    go to the compiler. `binary` may also be the name of another platform's folder. A model that
    is not in the catalogue comes as its `ports`, and its `equations` in C.
    """
    ports = [
        dataclasses.replace(port, start=(starts or {}).get(port.name, port.start) + 0)
        for port in ports or MODELS[model]
        if port.since <= version
    ]
    layout = render.Layout(ports, version)
    code = {
        f"fmi{version}.c": (HERE / "core" / f"fmi{version}.c").read_text(),
        "core.h": (HERE / "core" / "core.h").read_text(),
        "model.h": equations or (HERE / "models" / f"{model}.h").read_text(),
        "variables.h": render.header(layout, NOMINALS.get(model, 1)),
    }
    xml = render.description(
        layout,
        model=model,
        kinds=list(render.TAGS) if kind == "both" else [kind],
        tool=tool,
        names=names or {},
        units=units or {},
        descriptions=descriptions or {},
        capabilities=capabilities or {},
        sources=sources,
    )
    members = {"modelDescription.xml": edit(xml)} | (files or {})
    if binary:
        exchange = ["-DEXCHANGE"] if (version, kind) == (1, "model_exchange") else []
        library = compile_library(code, [*exchange, *flags])
        members[_binary_name(version, binary)] = library.read_bytes()
    if sources:
        members |= {f"sources/{name}": text for name, text in code.items()}
        if version == 3:
            members["sources/buildDescription.xml"] = BUILD_DESCRIPTION
    return _archive(model, members)


def compile_library(code, flags=(), name="specimen"):
    """The shared library that the C files in `code` (their texts by name) compile to."""
    path = _folder(code, flags, PROCESSOR, OPTIMISATION) / f"{name}{SUFFIX}"
    if not path.exists():
        with tempfile.TemporaryDirectory() as folder, replacing(path) as draft:
            for file, text in code.items():
                Path(folder, file).write_text(text, "utf-8")
            units = [file for file in code if file.endswith(".c")]
            options = [
                "-shared",
                "-fPIC",
                OPTIMISATION,
                "-o",
                path.name,
            ]  # which a DLL keeps inside
            run_compiler([*options, *units, *flags, "-lm"], folder)
            shutil.copy(Path(folder, path.name), draft)
    return path


def linking(library):
    """The flags with which a specimen needs a library by its name, and not by its path."""
    if SYSTEM == "windows":
        return [str(library)]
    return [f"-L{library.parent}", f"-l{library.stem.removeprefix('lib')}"]


def run_compiler(arguments, folder):
    """Windows has no `cc`, so there it is zig's."""
    zig = [sys.executable, "-m", "ziglang", "cc", *ZIG_FLAGS.split()]
    compiler = zig if SYSTEM == "windows" else [os.environ.get("CC", "cc")]
    subprocess.run([*compiler, *arguments], cwd=folder, check=True)


def _binary_name(version, folder):
    if folder is True:
        folder = FOLDERS[version < 3 and PROCESSOR == "x86_64"]
    return (
        f"binaries/{folder}/specimen{'.dll' if 'win' in folder.replace('darwin', '') else SUFFIX}"
    )


def _archive(model, members):
    path = _folder(members) / f"{model}.fmu"
    if not path.exists():
        with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
            for name, content in members.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return path


def _folder(*contents):
    return CACHE / hashlib.sha256(repr(contents).encode()).hexdigest()[:20]
