"""Compiles an FMU's sources, with the CMake and the FMI headers that come with FMPy."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

from filelock import FileLock

from cosim.errors import InputError
from cosim.files import write_text
from cosim.fmi.archive import is_intact, mend, note_hash, note_size
from cosim.fmi.build_description import cmake_project
from cosim.fmi.description import read_outline
from cosim.fmi.model import Kind
from cosim.fmi.platforms import PLATFORM, package_folder
from cosim.shortage import raise_if_reported

SHOWN_LINES = 8


def compile_sources(path: Path, folder: Path, kind: Kind, target: Path) -> None:
    """Make the library `target` from the FMU at `path`, which is unzipped in `folder`."""
    target.parent.mkdir(parents=True, exist_ok=True)
    build = target.with_name("build")
    with FileLock(target.with_name("lock")):
        if is_intact(target):
            return
        mend(path, folder, sources=True)
        print(f"Compiling {path.name} for {PLATFORM}; this happens once.", file=sys.stderr)
        shutil.rmtree(build, ignore_errors=True)
        try:
            _cmake("-B", build, "-DCMAKE_BUILD_TYPE=Release", *_project(folder, kind, build))
            _cmake("--build", build, "--config", "Release", "--parallel", os.cpu_count() or 1)
            made = next(build.rglob(f"*{target.suffix}"))
            note_hash(made, target)
            made.replace(target)
        except subprocess.CalledProcessError as error:
            raise_if_reported(error.output, folder)
            raise InputError(_failure(path, error.output, target.with_name("log.txt"))) from None
        except (ValueError, ElementTree.ParseError) as error:
            raise InputError(
                f"{path}: has no binary for this machine, {PLATFORM}, and its sources cannot be "
                f"compiled: {error}; ask for an export with that binary"
            ) from None
        finally:
            shutil.rmtree(build, ignore_errors=True)
    note_size(folder)


def _cmake(*arguments: object) -> None:
    subprocess.run(
        [sys.executable, "-m", "cmake", *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=True,
    )


def _project(folder: Path, kind: Kind, build: Path) -> list[object]:
    """CMake's arguments: OpenModelica's own project, or else one that is written into `build`."""
    description = read_outline(folder)
    sources = folder / "sources"
    headers = package_folder("fmpy") / "c-code"
    if description.from_openmodelica and (sources / "CMakeLists.txt").exists():
        if kind == "co_simulation" and any(folder.glob("resources/*_flags.json")):
            raise ValueError("they lack the solver that OpenModelica links into Co-Simulation")
        return [
            *("-S", sources, "-DNEED_CVODE=OFF", "-DRUNTIME_DEPENDENCIES_LEVEL=none"),
            f"-DFMI_INTERFACE_HEADER_FILES_DIRECTORY={headers.as_posix()}",
        ]
    project = cmake_project(sources, description.implementations[kind], headers)
    write_text(build / "project" / "CMakeLists.txt", project)
    return ["-S", build / "project"]


def _failure(path: Path, output: str, log: Path) -> str:
    write_text(log, output)
    start = f"{path}: has no binary for this machine, {PLATFORM}, and"
    if re.search(r"CMAKE_(C_COMPILER|CXX_COMPILER|MAKE_PROGRAM)|'nmake'", output):
        return (
            f"{start} its sources need C and C++ compilers and make; install build-essential "
            "(Debian, Ubuntu) or the Build Tools for Visual Studio (Windows), or run "
            f"xcode-select --install (macOS). The full output is in {log}"
        )
    lines = output.splitlines()
    errors = [line for line in lines if "error" in line.lower()] or lines[-SHOWN_LINES:]
    return "\n  ".join(
        [
            f"{start} its sources do not compile; ask for an export with that binary. "
            f"The full output is in {log}",
            *errors[:SHOWN_LINES],
        ]
    )
