"""Binaries for other platforms: in the shipped FMUs, and from `--platform`."""

import shutil
import zipfile
from pathlib import Path

import pytest
from shell import cosim_here

import cosim
from cosim.fmi.export import cross
from cosim.fmi.needs import needed_libraries
from cosim.fmi.platforms import PLATFORM, processor_of
from cosim.identify import recompile

FMUS = Path(__file__).parents[2] / "fmus"
OF_THE_SYSTEM = (
    "api-ms-win-",
    "kernel32",
    "libc.so",
    "libm.so",
    "libpthread.so",
    "libdl.so",
    "ld-linux",
)


@pytest.mark.parametrize("fmu", sorted(FMUS.glob("*.fmu")), ids=lambda fmu: fmu.name)
def test_a_shipped_fmu_needs_nothing_else_on_any_platform(fmu, tmp_path):
    with zipfile.ZipFile(fmu) as archive:
        binaries = {x.split("/")[1]: x for x in archive.namelist() if x.startswith("binaries/")}
        assert cross.NOTICES in archive.namelist(), "run scripts/rebuild_fmus.py"
        has_solver = any(name.endswith("_flags.json") for name in archive.namelist())
        for name, platform in cross.PLATFORMS.items():
            binary = Path(archive.extract(binaries[platform.folder], tmp_path))
            code = binary.read_bytes()
            assert processor_of(binary) == (None if "windows" in name else name.partition("-")[0])
            assert b"fmi2DoStep" in code and (b"CVodeInit" in code) == has_solver
            needed = needed_libraries(code)
            assert needed or not has_solver or "darwin" in name
            assert all(one.lower().startswith(OF_THE_SYSTEM) for one in needed), needed


def test_a_learned_fmu_gives_the_same_when_compiled_again(tmp_path):
    fmu = Path(shutil.copy(FMUS / "cabin_learned.fmu", tmp_path))
    before = cosim.run(fmu, overrides={"duration": 60}, in_process=True).runs[0].frame
    platform = cross.PLATFORMS[PLATFORM]
    with zipfile.ZipFile(FMUS / fmu.name) as whole, zipfile.ZipFile(fmu, "w") as part:
        for name in whole.namelist():
            if not name.startswith("binaries"):
                part.writestr(name, whole.read(name))
    recompile(fmu, [PLATFORM])
    with zipfile.ZipFile(fmu) as archive:
        assert [x for x in archive.namelist() if "binaries" in x] == [platform.member("learned")]
    assert cosim.run(fmu, overrides={"duration": 60}, in_process=True).runs[0].frame.equals(before)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("build Tank.mo --platform win64", "no 'win64'; use all, x86_64-linux,"),
        ("build Tank.mo --platform all", "name their folder with --sundials"),
        ("build Tank.mo --platform all --sundials .", "not the sources of SUNDIALS 6"),
        ("identify trips.csv --platform windows", "no 'windows'"),
    ],
)
def test_what_cannot_be_cross_compiled_is_refused_before_the_work(tmp_path, arguments, message):
    (tmp_path / "Tank.mo").write_text("model Tank end Tank;")
    done = cosim_here(*arguments.split(), cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr
