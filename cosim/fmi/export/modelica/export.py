"""The steps of a build: Modelica to C with omc, C to a binary with CMake, and all into an FMU."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from cosim.errors import InputError
from cosim.files import naming
from cosim.fmi.export.modelica import archive, cross, runtime
from cosim.fmi.export.modelica.target import PACKAGE, Target
from cosim.shortage import raise_if_reported

INSTALL = (
    "install OpenModelica with `micromamba create -n openmodelica -c conda-forge "
    f"omcompiler={runtime.VERSION}`, and run `micromamba run -n openmodelica cosim build`"
)
# Protected variables stay out of the model description, which every run has to read.
OMC_OPTIONS = "--fmiFlags=s:cvode --fmiFilter=protected"
# OpenModelica writes one function for each equation; link-time optimisation joins them again.
# No flag here changes the arithmetic, or ties the binary to this processor.
C_FLAGS = "-flto -fvisibility=hidden -fno-math-errno -ffunction-sections -fdata-sections"
LINK_FLAGS = "-flto=auto -s"
LAST_LINES = 30


def export(target: Target) -> str:
    """Write the target's FMU, for Co-Simulation and Model Exchange; return omc's warnings."""
    omc, cmake = _program("omc"), _program("cmake")
    output = archive.output_file(target.fmu)
    output.claim()
    source_hash = target.source_hash()
    with tempfile.TemporaryDirectory(prefix="cosim-build-") as name, naming(Path(name)):
        work = Path(name).resolve()
        tree, warnings = _translate(omc, target, work)
        edits = runtime.adjust(tree, target)
        archive.make_reproducible(tree, source_hash)
        private = [work, omc.parent, omc.resolve().parent]
        if not archive.holds_files_by_path(tree):
            private += [source.parent for source in target.sources]
        archive.hide_paths(tree, "*.c", private)
        _compile(cmake, tree, work, stock=target.stock)
        archive.hide_paths(tree, "*[Mm]ake*", private)
        archive.hide_library_path(tree)
        cross.add_binaries(tree, target, work / "cross")
        output.write(archive.pack(tree, source_hash, edits))
    return warnings


def _program(name: str) -> Path:
    found = shutil.which(name)
    if found is None:
        raise InputError(f"cosim build: {name} is not on PATH; {INSTALL}")
    return Path(found).absolute()


def _translate(omc: Path, target: Target, work: Path) -> tuple[Path, str]:
    """Have omc write the FMU's folder without a binary; return it, and omc's messages."""
    files = [source / PACKAGE if source.is_dir() else source for source in target.sources]
    loaded = " and ".join(f"loadFile({_quoted(file.as_posix())})" for file in files)
    script = f"""
        setCommandLineOptions("{OMC_OPTIONS}");
        if {loaded} then
          translateModelFMU({target.model}, version="2.0", fmuType="me_cs",
                            fileNamePrefix="{target.identifier}");
        end if;
        messages := getErrorString();
        writeFile("messages.txt", messages);
    """
    (work / "export.mos").write_text(script, encoding="utf-8")
    _run([omc, "export.mos"], work)
    messages = (work / "messages.txt").read_text(encoding="utf-8", errors="replace").strip()
    built = next(work.glob("*.fmutmp/sources/CMakeLists.txt"), None)
    if built is None:
        raise_if_reported(messages, work)
        raise InputError(
            f"{target.sources[-1]}: OpenModelica cannot export {target.model}; mend the model or "
            f"its name, or add what it uses with --library\n{messages}"
        )
    return built.parents[1], messages


def _compile(cmake: Path, tree: Path, work: Path, *, stock: bool) -> None:
    """Build the binary with the FMU's own CMakeLists.txt, which installs it into the tree."""
    sources = (tree / "sources").relative_to(work)
    c_flags, link_flags = ("", "-s") if stock else (C_FLAGS, LINK_FLAGS)
    options = [
        f'-DCMAKE_C_FLAGS={c_flags} "-ffile-prefix-map={tree.as_posix()}/="',
        f"-DCMAKE_SHARED_LINKER_FLAGS={link_flags}",
    ]
    _run([cmake, "-S", sources, "-B", "build", *options], work)
    jobs = str(cross.parallel_jobs())
    _run([cmake, "--build", "build", "--target", "install", "--parallel", jobs], work)


def _run(command: list[Path | str], folder: Path) -> None:
    done = subprocess.run(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if done.returncode:
        raise_if_reported(done.stdout, folder)
        last = "\n".join(done.stdout.splitlines()[-LAST_LINES:])
        raise InputError(
            f"{command[0]}: failed with status {done.returncode}; "
            f"if a compiler or a library is missing, {INSTALL}\n{last}"
        )


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
