"""Binaries of an OpenModelica export for other platforms, each with CVODE in it.

OpenModelica has CVODE only as a library for its own platform, so it is compiled from SUNDIALS's
sources. That and OpenModelica's runtime are the same for all models, and stay in the cache.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cosim.errors import InputError
from cosim.files import cache_folder, content_hash, replacing
from cosim.fmi.export.cross import (
    C_FLAGS,
    NOTICES,
    PLATFORMS,
    Platform,
    compile_c,
    compiler,
    linked,
    notices,
)
from cosim.fmi.export.modelica.runtime import INTERFACE, SOLVER
from cosim.fmi.export.modelica.target import Target

GET_SUNDIALS = (
    "unpack the sources of SUNDIALS 6, as `apt-get source sundials` does on Debian 12, "
    "and name their folder with --sundials"
)
ADAPTERS = Path(__file__).with_name("sundials")
CVODE = (
    *(f"cvode/cvode{part}.c" for part in ("", "_io", "_ls", "_nls", "_proj")),
    *(f"sundials/sundials_{part}.c" for part in ("dense", "direct", "math", "matrix", "nvector")),
    *(f"sundials/sundials_{part}solver.c" for part in ("linear", "nonlinear")),
    "sundials/sundials_iterative.c",
    "sundials/sundials_nvector_senswrapper.c",
    "nvector/serial/nvector_serial.c",
    *(f"sunmatrix/{kind}/sunmatrix_{kind}.c" for kind in ("band", "dense", "sparse")),
    "sunlinsol/dense/sunlinsol_dense.c",
    *(f"sunnonlinsol/{kind}/sunnonlinsol_{kind}.c" for kind in ("fixedpoint", "newton")),
)
# The files and definitions of the FMU's own CMakeLists.txt.
RUNTIME = ("external_solvers", "fmi-export", "gc", "math-support", "meta", "simulation", "util")
FLAGS = (
    *("-DOMC_MINIMAL_RUNTIME=1", "-DOMC_FMI_RUNTIME=1", "-DCMINPACK_NO_DLL", "-DWITH_SUNDIALS"),
    *("-DFMI2_OVERRIDE_FUNCTION_PREFIX", "-std=gnu17"),
    *("-Isources", "-Isources/fmi", "-Iadapters", "-Isundials/include"),
    "-Isundials/src/sundials",
)
RUNS_ONCE = re.compile(r".*_(init_fmu|06inz|08bnd)\.c")
"""Half of a model's code sets its start values, and is not worth the optimiser's time."""


def require_sundials(folder: Path | None) -> Path:
    """The folder, if it holds the version that the adapters are written for."""
    if folder is None:
        raise InputError(f"--platform: the solver has to be compiled too; {GET_SUNDIALS}")
    marks = ("sundials/sundials_context_impl.h", "cvode/cvode_spils.c")  # since 6.0, and until 7.0
    if not all((folder / "src" / name).is_file() for name in (*marks, *CVODE)):
        raise InputError(f"{folder}: these are not the sources of SUNDIALS 6; {GET_SUNDIALS}")
    return folder


def add_binaries(tree: Path, target: Target, work: Path) -> None:
    """Add those of the target's platforms to the FMU's folder. `work` is a new folder."""
    missing = [
        platform
        for platform in (PLATFORMS[name] for name in target.platforms)
        if not (tree / platform.member(target.identifier)).exists()
    ]
    if not missing:
        return
    sundials = require_sundials(target.sundials)
    shutil.copytree(tree / "sources", work / "sources")
    shutil.copytree(ADAPTERS, work / "adapters")
    for part in ("include", *{f"src/{name.partition('/')[0]}" for name in CVODE}):
        shutil.copytree(sundials / part, work / "sundials" / part)
    runtime = (file for name in RUNTIME for file in (work / "sources" / name).rglob("*.c"))
    own = [*_names(work, *work.glob("sources/*.c")), INTERFACE]  # which includes a model's header
    common = [name for name in _names(work, *runtime) if name != INTERFACE]
    common += [f"sundials/src/{name}" for name in CVODE]
    kept = cache_folder() / "runtimes" / _common_hash(work, target.identifier)
    (tree / NOTICES).parent.mkdir(parents=True, exist_ok=True)
    (tree / NOTICES).write_bytes(notices())
    for platform in missing:
        objects = _objects(platform, own, work, work) + _objects(platform, common, work, kept)
        binary = tree / platform.member(target.identifier)
        binary.parent.mkdir(parents=True, exist_ok=True)
        binary.write_bytes(linked(platform, target.identifier, objects, work))


def _names(work: Path, *files: Path) -> list[str]:
    return sorted(file.relative_to(work).as_posix() for file in files)


def _common_hash(work: Path, identifier: str) -> str:
    """Of the compiler, its flags, and all C that is not the model's."""
    files = (file for file in work.rglob("*.[ch]") if not file.name.startswith(identifier))
    hashes = [(name, content_hash(work / name)) for name in _names(work, *files)]
    zig = content_hash(compiler().parent / "lib" / "std" / "Target.zig")
    described = (zig, C_FLAGS, FLAGS, [one for one in hashes if one[0] != INTERFACE])
    return hashlib.sha256(repr(described).encode()).hexdigest()[:32]


def _objects(platform: Platform, sources: Sequence[str], work: Path, place: Path) -> list[Path]:
    """The object files of some sources. Those that `place` does not hold yet are compiled."""

    def compiled(source: str) -> Path:
        file = place / platform.target / f"{source}.o"
        if not file.exists():
            flags = [*FLAGS, "-O0" if RUNS_ONCE.fullmatch(source) else "-O2"]
            flags += ["-DOM_HAVE_PTHREADS"] * (platform.suffix != ".dll")
            flags += ["-include", "adapters/as_version_5.h"] * (source == SOLVER)
            with replacing(file) as draft:
                compile_c(platform, [*flags, "-c", source, "-o", draft], work)
        return file

    with ThreadPoolExecutor(parallel_jobs()) as threads:
        return list(threads.map(compiled, sources))


def parallel_jobs() -> int:
    """How many compilers run at once."""
    return int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or os.cpu_count() or 1)
