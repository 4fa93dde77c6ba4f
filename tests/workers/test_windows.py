"""Where Windows differs: files in use, mapped files, needed DLLs, processes and the console."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from shell import cosim_here
from specimens import compile_library, specimen
from watching import running, wait_for

import cosim
from cosim import files
from cosim.workers.remote import Remote

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="Windows; .ci/wine runs them")
STUCK = """
import pathlib, subprocess, sys, time, cosim
class Stuck(cosim.Controller):
    def step(self, _):
        child = subprocess.Popen([sys._base_executable, "-S", "-c", "import time; time.sleep(300)"])
        pathlib.Path(__file__).with_name(f"{child.pid}.child").touch()
        time.sleep(300)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_scenario(**more):
    scenario = {"plant": str(specimen("integrator")), "duration": 4, "inputs": {"u": 1}, **more}
    Path("s.yaml").write_text(json.dumps(scenario))


def test_a_large_trace_that_is_not_kept_makes_room_for_the_next():
    scenario = {"plant": specimen("integrator"), "duration": 300_000, "sample_period": 1}
    scenario |= {"metrics": {"end": {"final": "y"}}, "sweep": {"inputs.u": [1, 2, 3]}}
    runs = cosim.run(scenario, jobs=1, traces=False).runs
    assert [run.metrics.get("end") for run in runs] == [300_000, 600_000, 900_000]


def test_new_shared_memory_leaves_the_old_as_it_was():
    with Remote() as remote:
        make = "import cosim.workers.worker as w; w.kept = w.shared_memory(1); w.kept[0] = 7"
        remote.create(exec, make, {})
        before = remote.memory()
        remote.create(exec, make.replace("7", "8"), {})
        assert (before[0], remote.memory()[0]) == (7, 8)


def test_a_missing_library_is_named_also_behind_another(tmp_path):
    inner = compile_library({"a.c": "double inner(void) { return 9; }"}, name="inner")
    code = {"a.c": "double inner(void); double supplier_number(void) { return inner(); }"}
    outer = compile_library(code, [str(inner)], "outer")
    fmu = specimen("needy", flags=["-DNEEDS_LIBRARY", str(outer)])
    (libraries := tmp_path / "bibliothèque de l'outil").mkdir()
    scenario = {"plant": {"use": fmu, "library_path": libraries}, "duration": 1}
    assert "once it has outer.dll" in cosim_here("inspect", fmu).stdout
    for library in (outer, inner):
        assert f"needs the library {library.name}" in cosim.run(scenario).runs[0].error
        shutil.copy(library, libraries)
    assert cosim.run(scenario).runs[0].trace["from_library"][-1] == 9


def test_a_killed_command_leaves_neither_processes_nor_files(tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    Path("law.py").write_text(STUCK)
    write_scenario(controllers="law.py:Stuck")
    command = [sys.executable, "-m", "cosim", "run", "s.yaml"]
    with psutil.Popen(command, env=os.environ | {"TMPDIR": str(temporary)}) as parent:
        try:
            [mark] = wait_for(lambda: list(tmp_path.glob("*.child")))
            family = parent.children(recursive=True)
            assert int(mark.stem) in [one.pid for one in family] and any(temporary.iterdir())
        finally:
            parent.kill()
    wait_for(lambda: not running(family) and not any(temporary.iterdir()))


@pytest.mark.usefixtures("no_pictures")
def test_a_result_that_is_open_in_another_program_stays_whole(tmp_path):
    write_scenario()
    assert cosim_here("run", "s.yaml").returncode == 0
    before = {file: file.read_bytes() for file in Path("results/s").iterdir()}
    with Path("results/s/open_loop.csv").open("rb"):
        done = cosim_here("run", "s.yaml", "--set", "inputs.u=2")
    assert done.returncode == 2 and "open_loop.csv" in done.stderr and "close it" in done.stderr
    assert {file: file.read_bytes() for file in Path("results/s").iterdir()} == before
    kept = Path(done.stderr.rpartition("is kept in ")[2].strip())
    assert (kept / "open_loop.csv").read_bytes() != before[Path("results/s/open_loop.csv")]
    shutil.rmtree(kept.parent)


def test_a_file_in_use_is_no_obstacle_if_it_has_the_content_already(monkeypatch):
    monkeypatch.setattr(files.windows, "PAUSES", ())
    files.write_text(file := Path("note"), "one")
    with file.open("rb"):
        files.write_text(file, "one")
        with pytest.raises(PermissionError, match="note"):
            files.write_text(file, "two")
    assert list(Path().iterdir()) == [file] and file.read_text() == "one"


def test_the_heat_pump_finds_its_solver_on_a_disk_without_short_names(tmp_path, monkeypatch):
    scenario = {"extends": "cold_start_-20", "controllers": ["rule"]}
    usual = cosim.run(scenario, in_process=True)["rule"]
    monkeypatch.setenv("COSIM_CACHE", str(tmp_path / "Ørsted 100% 温度"))
    monkeypatch.setattr(files.windows, "short_name", lambda path: path)
    assert cosim.run(scenario, in_process=True)["rule"].metrics == usual.metrics


def test_a_path_on_another_drive_stays_whole():
    assert files.way_to(Path("D:/plants/a.yaml"), Path("C:/results")) == Path("D:/plants/a.yaml")


def test_a_console_that_is_not_utf_8_stops_nothing_and_spoils_no_json():
    write_scenario(description="CO₂ at −20 °C, 温度", plots=[])
    command = [sys.executable, "-m", "cosim", "run", "s.yaml"]
    options = {"env": os.environ | {"PYTHONIOENCODING": "cp437"}, "stdin": subprocess.DEVNULL}
    assert "CO? at ?20 °C" in subprocess.check_output(command, **options).decode("cp437")
    assert "CO₂ at −20 °C, 温度" in Path("results/s/report.html").read_text("utf-8")
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True, **options)
    assert json.loads(subprocess.check_output([*command, "--json"], **options))["runs"]
