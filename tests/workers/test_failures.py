"""Whatever an FMU or a controller does, it costs its own run and no other."""

import json
import os
import re
import time

import pytest
from shell import cosim_here
from specimens import CRASH, Fault, specimen
from watching import watch_only_after

import cosim
from cosim.workers import pool, process

LAWS = """
import ctypes, os, sys, time
import cosim

def misbehave(how):
    print("about to", how)
    if how == "crash": ctypes.string_at(0)
    if how == "hang": time.sleep(1000)
    if how == "exit": sys.exit(4)
    if how == "vanish": os._exit(0)
    if how == "raise": 1 / 0
    if how == "debug": breakpoint()
    return float("nan")

class Law(cosim.Controller):
    writes = {"u": "1"}
    def __init__(self, how=None, when=6):
        self.how, self.when = how, when
        if when == "built": misbehave(how)
    def start(self, context):
        if self.when == "started": misbehave(self.how)
    def step(self, time):
        return (misbehave(self.how) if self.how and time == self.when else 1.0,)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "laws.py").write_text(LAWS)


def faulty(fault, **more):
    return {
        "plant": {"rig": specimen("faulty")},
        "duration": 10,
        "inputs": {"u": 1},
        "metrics": {"end": {"final": "y"}},
        "sweep": {"parameters.fault": [int(fault), 0]},
        **more,
    }


def beside_a_healthy_one(entry, **more):
    """The failed run of a controller, whose neighbour has to succeed."""
    scenario = {
        "plant": specimen("integrator"),
        "duration": 10,
        "controllers": [{"use": "laws.py:Law", "name": "bad", **entry}, "laws.py:Law"],
        "metrics": {"end": {"final": "y"}},
    }
    result = cosim.run(scenario | more, jobs=1)
    assert result["Law"].metrics == {"end": 10}
    assert result.failed == (result["bad"],)
    assert result["bad"].trace.partial
    return result["bad"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (Fault.SEGFAULT, f"crashed with {CRASH}"),
        (Fault.HANG, "hung: no progress"),
        (Fault.EXIT, "exit(0)"),
        (Fault.ERROR, "returned Error"),
        (Fault.FATAL, "returned Fatal"),
        (Fault.DISCARD, "returned Discard"),
    ],
)
def test_a_failing_fmu_is_named_with_its_time_and_log(fault, cause, monkeypatch):
    monkeypatch.setattr(process, "PATIENCE", 0.3)
    watch_only_after(f"fault {Fault.HANG:d} of the specimen", monkeypatch)
    failed, healthy = cosim.run(faulty(fault), jobs=1).runs
    assert healthy.metrics == {"end": 10}
    assert failed.status == "failed" and failed.metrics == {}
    assert failed.error.startswith("plant 'rig' failed at t = 5 s") and cause in failed.error
    assert "last inputs: u = 1" in failed.error
    assert f"fault {int(fault)} of the specimen at t=6.0" in failed.error
    assert failed.frame.attrs["partial"]
    assert list(failed.frame["y"]) == [0, 1, 2, 3, 4, 5]


def test_nan_from_an_fmu_ends_the_trace_before_it():
    failed, healthy = cosim.run(faulty(Fault.NAN), jobs=1).runs
    assert failed.error.startswith("plant 'rig' failed at t = 6 s: y is NaN")
    assert list(failed.trace["y"]) == [0, 1, 2, 3, 4, 5]
    assert healthy.metrics == {"end": 10}


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        ("crash", f"crashed with {CRASH}"),
        ("hang", "the timeout of 1 s ran out"),
        ("exit", "called exit(4)"),
        ("raise", "ZeroDivisionError: division by zero"),
        ("nan", "u is NaN"),
        ("debug", "use --in-process"),
    ],
)
def test_a_failing_controller_is_named_with_its_time_and_log(how, cause, monkeypatch):
    watch_only_after("about to hang", monkeypatch)
    run = beside_a_healthy_one({"options": {"how": how}}, timeout=1 if how == "hang" else None)
    assert run.error.startswith("controller 'bad' failed at t = 6 s") and cause in run.error
    assert f"about to {how}" in run.error
    assert list(run.trace["y"]) == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("how", "when", "cause"),
    [
        ("crash", "imported", CRASH),
        ("exit", "imported", "exit(4)"),
        ("raise", "imported", "laws.py:11"),
        ("hang", "built", "timeout of 1 s"),
        ("vanish", "built", "exit(0)"),
        ("raise", "built", "ZeroDivisionError"),
        ("raise", "started", "ZeroDivisionError"),
    ],
)
def test_a_controller_can_fail_before_its_first_step(how, when, cause, tmp_path, monkeypatch):
    watch_only_after("about to hang", monkeypatch)
    (tmp_path / "eager.py").write_text(f"from laws import *\nmisbehave({how!r})")
    entry = (
        {"use": "eager.py:Law"} if when == "imported" else {"options": {"how": how, "when": when}}
    )
    run = beside_a_healthy_one(entry, timeout=1 if how == "hang" else None)
    assert re.match("controller 'bad' failed (before|at) t = 0 s", run.error)
    assert cause in run.error and f"about to {how}" in run.error
    assert len(run.frame) == 0


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def broken(:", "mine.py:1: invalid syntax"),
        ("import neighbour", "neighbour.py:2: "),
        ("import nowhere_to_be_found", "No module named 'nowhere_to_be_found'"),
        ("from laws import Law as Lav", "did you mean 'Lav'"),
    ],
)
def test_code_that_cannot_be_loaded_is_bad_input(code, message, tmp_path):
    (tmp_path / "mine.py").write_text(code)
    (tmp_path / "neighbour.py").write_text("\nx = = 1")
    with pytest.raises(cosim.InputError, match=re.escape(message)):
        cosim.run({"plant": specimen("lag"), "duration": 1, "controllers": "mine.py:Law"})


def test_a_slow_run_that_makes_progress_is_no_hang(monkeypatch):
    class Slow(cosim.Controller):
        def step(self, now):
            print("slow" if now < 9 else "done")
            time.sleep(0.15)
            return ()

    monkeypatch.setattr(process, "PATIENCE", 1.0)
    watch_only_after("slow", monkeypatch)
    assert not cosim.run(faulty(Fault.NONE, controllers=[Slow], sweep={})).failed


def test_a_failure_amid_a_large_sweep_keeps_its_own_trace_and_no_other(monkeypatch):
    begun, start = [], pool.Worker
    monkeypatch.setattr(pool, "Worker", lambda *given: begun.append(1) or start(*given))
    sweep = {"inputs.u": list(range(1, 31)), "parameters.fault": [0, 4, 9, 0]}
    runs = cosim.run(faulty(0, sweep=sweep), jobs=1).runs
    for run in runs:
        slope, fault = run.case.values()
        assert run.metrics == ({} if fault else {"end": 10 * slope})
        if run.trace is not None:
            assert list(run.trace["y"]) == [slope * n for n in range(6)]
    assert [run for run in runs if run.trace] == [run for run in runs if run.error][:50]
    assert len(begun) <= 3  # the first, and one for a second try of each kind of failure


WEARS = """
import builtins, os, cosim
class Law(cosim.Controller):
    def start(self, context):
        builtins.wear = getattr(builtins, "wear", 0) + 1
        if builtins.wear > 7: os.abort()
    def step(self, time): return ()
"""


def test_a_crash_from_wear_gets_a_fresh_worker_and_says_so(tmp_path):
    (tmp_path / "wears.py").write_text(WEARS)
    scenario = faulty(0, controllers="wears.py:Law", sweep={"seed": list(range(12))})
    runs = cosim.run(scenario, jobs=1, traces=False).runs
    assert [run.metrics for run in runs] == [{"end": 10}] * 12
    assert [n for n, run in enumerate(runs) if "second try" in "".join(run.notes)] == [7]


@pytest.mark.parametrize(
    "limits", [{"RECYCLE_TASKS": 2, "RECYCLE_SECONDS": -1}, {"WORN_TASKS": 1, "RECYCLE_BYTES": -1}]
)
def test_workers_retire_before_leaks_add_up(limits, monkeypatch):
    class Who(cosim.Controller):
        def start(self, context):
            context.note(str(os.getpid()))

        def step(self, time):
            return ()

    scenario = faulty(0, controllers=[Who], sweep={"seed": [0, 1, 2]})
    assert len({run.notes for run in cosim.run(scenario, jobs=1).runs}) == 1
    for name, limit in limits.items():
        monkeypatch.setattr(pool, name, limit)
    assert len({run.notes for run in cosim.run(scenario, jobs=1).runs}) > 1


@pytest.mark.usefixtures("no_pictures")
def test_the_command_reports_a_crash_and_keeps_the_rest(tmp_path, capfd):
    (tmp_path / "eager.py").write_text("from laws import *\nmisbehave('exit')")
    (tmp_path / "rig.yaml").write_text(f"""
        plant: {specimen("faulty")}
        parameters: {{fault: {int(Fault.PRINT)}}}
        duration: 10
        controllers:
          - {{use: "laws.py:Law", name: crashes, options: {{how: crash}}}}
          - {{use: "eager.py:Law", name: exits}}
          - {{use: "laws.py:Law", name: fine}}
    """)
    done = cosim_here("run", "rig.yaml", "--json", "--jobs", 1)
    assert done.returncode == 3 and capfd.readouterr() == ("", "")
    runs = json.loads(done.stdout)["runs"]  # so no chatter is in it
    assert [run["status"] for run in runs] == ["failed", "failed", "ok"]
    assert runs[0]["partial"]
    assert f"controller 'crashes' failed at t = 6 s: it crashed with {CRASH}" in done.stderr
    assert "about to crash" in done.stderr and "Traceback" not in done.stderr.split("exits")[0]
    out = tmp_path / "results" / "rig"
    assert len((out / "crashes.partial.csv").read_text().splitlines()) == 7
    assert len((out / "fine.csv").read_text().splitlines()) == 12
    assert (out / "fine.log").read_text() == "chatter on stdout\nchatter on stderr\n" * 5
