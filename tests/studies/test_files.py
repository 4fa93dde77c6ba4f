"""The commands, their files, and that these depend on nothing but the seed."""

import json
import shutil

import pytest
from shell import cosim_here
from specimens import specimen

import cosim
from cosim.studies import runner

LAW = """
import os, pathlib, cosim

class Law(cosim.Controller):
    period, reads, writes = 1, {"y": "", "load": ""}, {"u": ""}

    def __init__(self, table: pathlib.Path, gain: float = 0.1):
        self.gain, self.goal = gain, float(table.read_text())

    def step(self, time, y, load):
        if self.gain > 1.9:
            os._exit(1)
        return (self.gain * (self.goal - y) + load,)
"""
SCENARIO = """
extends: parts/base.yaml
name: <b>case</b>
expect:
  Law: {error: {max: 0.5, no_worse_than: open_loop}}
  open_loop: {error: {max: 0}}
"""
BASE = """
plant: rig
controllers: [{use: "law.py:Law", options: {table: goal.txt}}, open_loop]
duration: 6
inputs: {load: {csv: load.csv}}
metrics: {error: {mean_abs_error: y, setpoint: 1}}
requirements: {low: {never: y > 1.5}}
"""
VARY = "controllers.Law.options.gain=0.1..2"


@pytest.fixture
def case(tmp_path):
    (parts := tmp_path / "project" / "parts").mkdir(parents=True)
    shutil.copy(specimen("integrator"), parts / "model.fmu")
    files = {"law.py": LAW, "base.yaml": BASE, "goal.txt": "1", "rig.yaml": "fmu: model.fmu"}
    for name, text in (
        files | {"load.csv": "time,load\n0,0\n6,0\n", "../case.yaml": SCENARIO}
    ).items():
        (parts / name).write_text(text)
    return parts.parent / "case.yaml"


def test_best_yaml_gives_the_reported_numbers_from_anywhere(case, tmp_path, no_pictures):
    words = "case.yaml", "--controller", "Law", "--set", "duration=5", "--vary", VARY, "--runs", 8
    done = cosim_here(
        "tune", *words, "--minimize", "error", "--json", "--out", "out", cwd=case.parent
    )
    assert done.returncode == 0, done.stderr
    study = json.loads((case.parent / "out" / "study.json").read_text())
    assert json.loads(done.stdout) == study
    assert (study["format"], study["runs"]) == (1, 8)
    assert not any("best.yaml" in note for note in study["notes"])
    assert "<b>case" not in (case.parent / "out" / "report.html").read_text()
    assert len((case.parent / "out" / "trials.csv").read_text().splitlines()) == 9

    result = cosim.run(shutil.copy(case.parent / "out" / "best.yaml", tmp_path))
    assert result["Law"].metrics["error"] == study["objectives"]["error"]["after"]
    assert len(result.runs) == 1 and not result.misses


def test_the_statuses_and_a_file_of_the_users(case):
    words = (
        "falsify",
        "case.yaml",
        "--controller",
        "Law",
        "--runs",
        6,
        "--in-process",
        "--out",
        "out",
    )
    assert (
        cosim_here(
            *words, "--vary", "controllers.Law.options.gain=1..0", cwd=case.parent
        ).returncode
        == 2
    )
    assert not (case.parent / "out").exists()
    found = cosim_here(*words, "--vary", "controllers.Law.options.gain=0.5..1.8", cwd=case.parent)
    assert (found.returncode, "Violated: low" in found.stdout) == (1, True)

    (best := case.parent / "out" / "best.yaml").write_text("mine")
    again = cosim_here(*words, "--vary", "controllers.Law.options.gain=0.5..1.8", cwd=case.parent)
    assert (again.returncode, best.read_text()) == (2, "mine")


def test_neither_workers_nor_crashes_nor_an_interruption_change_the_answer(
    case, tmp_path, monkeypatch
):
    given = {"vary": VARY, "controllers": "Law", "runs": 14, "seed": 3}
    whole = cosim.falsify(case, jobs=1, **given)
    assert whole.failed_trials, "a worker has crashed"

    arrivals_of, started = runner.arrivals_of, []

    def counting(tasks, execution):
        if len(started) >= stop_at:
            raise KeyboardInterrupt
        started.extend(tasks)
        return arrivals_of(tasks, execution)

    monkeypatch.setattr(runner, "arrivals_of", counting)
    stop_at = 10
    with pytest.raises(KeyboardInterrupt):
        cosim.falsify(case, jobs=2, out=tmp_path / "out", **given)
    started.clear()
    stop_at = 100
    resumed = cosim.falsify(case, jobs=2, out=tmp_path / "out", **given)
    assert resumed.as_json() == whole.as_json()
    assert resumed.trials.equals(whole.trials)
    assert len(started) < 14
    assert not (tmp_path / "out" / ".resume").exists()
