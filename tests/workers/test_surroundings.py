"""What a run finds around it, and what it leaves there."""

import _thread
import os
import random
import shutil
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest
from specimens import Fault, compile_library, linking, specimen
from watching import running, wait_for

import cosim


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_plant_file_supplies_environment_libraries_and_files(tmp_path):
    library = compile_library({"a.c": "double supplier_number(void) { return 7; }"}, name="libown")
    flags = ["-DNEEDS_LIBRARY", "-DNEEDS_LICENCE", *linking(library)]
    (tmp_path / "plant" / "libs").mkdir(parents=True)
    shutil.copy(library, tmp_path / "plant" / "libs")
    (tmp_path / "plant" / "number.txt").write_text("5")
    (tmp_path / "plant" / "rig.yaml").write_text(f"""
        fmu: {specimen("needy", flags=flags)}
        environment: {{SPECIMEN_LICENCE: 3}}
        library_path: libs
        files: [number.txt]
    """)
    last = cosim.run({"plant": "plant/rig.yaml", "duration": 1}).runs[0].frame.iloc[-1]
    assert list(last[["from_environment", "from_working_folder", "from_library"]]) == [3, 5, 7]
    assert "SPECIMEN_LICENCE" not in os.environ

    (run,) = cosim.run({"plant": specimen("needy", flags=flags), "duration": 1}).runs
    assert "needs the library libown" in run.error and "library_path" in run.error


def test_two_fmus_share_their_surroundings():
    def plant(name, number):
        code = {"a.c": f"double supplier_number(void) {{ return {number}; }}"}
        library = compile_library(code, name=f"lib{name}")
        fmu = specimen("needy", flags=["-DNEEDS_LIBRARY", *linking(library)])
        return {"use": fmu, "library_path": library.parent, "outputs": {name: "from_library"}}

    scenario = {"plant": {"a": plant("one", 1), "b": plant("two", 2)}, "duration": 1}
    assert list(cosim.run(scenario).runs[0].frame.iloc[-1][["one", "two"]]) == [1, 2]

    scenario["plant"]["a"]["environment"] = {"SPECIMEN_LICENCE": 1}
    scenario["plant"]["b"]["environment"] = {"SPECIMEN_LICENCE": 2}
    with pytest.raises(cosim.InputError, match="different environment variable SPECIMEN_LICENCE"):
        cosim.run(scenario)


@pytest.mark.parametrize("in_process", [False, True])
def test_each_run_has_an_empty_working_folder(in_process, tmp_path):
    class Looks(cosim.Controller):
        writes = {"u": "1"}

        def step(self, time):
            return (len(os.listdir()),)  # noqa: PTH208

    scenario = {
        "plant": specimen("faulty"),
        "parameters": {"fault": int(Fault.FILE)},
        "controllers": [Looks],
        "duration": 7,
        "sweep": {"seed": [1, 2, 3]},
    }
    for run in cosim.run(scenario, jobs=1, in_process=in_process).runs:
        assert list(run.trace["u"]) == [0] * 6 + [1, 1]
    assert list(tmp_path.iterdir()) == [] and tmp_path.samefile(".")


def test_chatter_goes_to_the_log_of_its_own_run(capfd):
    scenario = {
        "plant": specimen("faulty"),
        "inputs": {"u": 1},
        "duration": 6,
        "sweep": {"parameters.fault": [int(Fault.PRINT), 0, int(Fault.WARNING)]},
    }
    printed, silent, warned = (run.log for run in cosim.run(scenario, jobs=1).runs)
    assert (printed, silent) == ("chatter on stdout\nchatter on stderr\n", "")
    assert "fault 7 of the specimen" in warned
    assert capfd.readouterr() == ("", "")


def test_in_process_a_debugger_sees_the_controller_and_nothing_is_disturbed():
    seen = []

    class Watched(cosim.Controller):
        writes = {"u": "1"}

        def step(self, time):
            seen.append((os.getpid(), time))
            return (random.random(),)

    scenario = {"plant": specimen("lag"), "controllers": [Watched], "duration": 2}
    isolated = cosim.run(scenario).runs[0]
    before = random.getstate(), sys.path[:], sys.meta_path[:]
    here = cosim.run(scenario, in_process=True).runs[0]
    assert seen == [(os.getpid(), time) for time in range(3)]
    assert here.frame.equals(isolated.frame)
    assert (random.getstate(), sys.path, sys.meta_path) == before


STUCK = """
import ctypes, pathlib, subprocess, cosim
class Stuck(cosim.Controller):
    writes = {"u": "1"}
    def step(self, time):
        subprocess.Popen(["sleep", "1000"])
        pathlib.Path(__file__).with_name("stuck").touch()
        ctypes.PyDLL(None).sleep(1000)  # it keeps the interpreter's lock
"""


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize(
    ("way", "sent", "status"),
    [
        ("command", signal.SIGINT, 130),
        ("command", signal.SIGTERM, 130),
        ("command", 9, -9),  # SIGKILL, a name that Windows lacks
        ("script", signal.SIGINT, -signal.SIGINT),
    ],
)
def test_nothing_stays_behind_when_the_parent_is_stopped(way, sent, status, tmp_path):
    (tmp_path / "temporary").mkdir()
    (tmp_path / "law.py").write_text(STUCK)
    (tmp_path / "s.yaml").write_text(
        f"{{plant: {specimen('lag')}, duration: 5, controllers: 'law.py:Stuck'}}"
    )
    command = ["-m", "cosim", "run", "s.yaml"]
    script = ["-c", "import cosim; cosim.run('s.yaml')"]
    with psutil.Popen(
        [sys.executable, *(command if way == "command" else script)],
        env=os.environ | {"TMPDIR": str(tmp_path / "temporary")},
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as parent:
        wait_for((tmp_path / "stuck").exists)
        family = parent.children(recursive=True)
        assert len(family) >= 2 and list((tmp_path / "temporary").iterdir())
        os.killpg(parent.pid, sent)
        assert parent.wait(30) == status
        assert status != 130 or parent.stderr.read() == b"Interrupted.\n"
    wait_for(lambda: not running(family) and not list((tmp_path / "temporary").iterdir()), 20)
    assert not (tmp_path / "results").exists()


def test_ctrl_c_in_a_notebook_ends_the_workers_and_the_next_call_works(tmp_path):
    class Stuck(cosim.Controller):
        writes = {"u": "1"}

        def step(self, _):
            (tmp_path / str(os.getpid())).touch()
            time.sleep(1000)

    def interrupt():
        wait_for(lambda: len(list(tmp_path.iterdir())) == 2)
        _thread.interrupt_main(signal.SIGINT)

    scenario = {"plant": specimen("lag"), "duration": 1, "sweep": {"seed": [1, 2, 3]}}
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        cosim.run(scenario, controllers=Stuck, jobs=2)
    assert not any(psutil.pid_exists(int(mark.name)) for mark in tmp_path.iterdir())
    assert not cosim.run(scenario | {"inputs": {"u": 1}}, jobs=1).failed


def test_an_fmu_that_is_replaced_under_way_is_not_run(tmp_path):
    shutil.copy(specimen("lag"), "rig.fmu")
    other = specimen("integrator")

    class Rebuilds(cosim.Controller):
        writes = {"u": "1"}

        def step(self, time):
            shutil.copy(other, tmp_path / "rig.fmu")
            return (1,)

    scenario = {"plant": "rig.fmu", "controllers": [Rebuilds], "duration": 1}
    first, second = cosim.run(scenario | {"sweep": {"seed": [1, 2]}}, jobs=1).runs
    assert first.status == "ok"
    assert "rig.fmu changed after the scenario was loaded" in second.error
