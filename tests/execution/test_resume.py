"""A sweep resumes, and reuses only what it would compute again."""

import base64
import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from shell import cosim_here
from specimens import Fault, specimen
from watching import wait_for

import cosim
from cosim.execution import resuming
from cosim.report.summary import as_json

FILES = {
    "law.py": """
import sys, time, cosim, helper
from dataclasses import replace
from pathlib import Path
here = Path(__file__).parent
sys.path.append(str(here / "elsewhere"))
import distant

class Law(cosim.Controller):
    reads, writes = {"w": "1"}, {"u": "1"}
    def __init__(self, weights: Path, level=1):
        self.level = level * float(weights.read_text()) * helper.FACTOR * distant.FACTOR * 1
    def start(self, context):
        with (here / "started").open("a") as file:
            print(context.seed, file=file)
        while context.seed == 3 and (here / "hold").exists():
            time.sleep(0.05)
    def step(self, time, w):
        return (self.level * w,)
""",
    "helper.py": "FACTOR = 1",
    "elsewhere/distant.py": "FACTOR = 1",
    "score.py": "def end(frame): return 1 * frame['y'].iloc[-1]",
    "weights.txt": "1",
    "w.csv": "time,w\n0,1\n",
    "plant.yaml": "{fmu: rig.fmu, parameters: {gain: 1}}",
    "s.yaml": """
plant: plant.yaml
duration: 4
inputs: {w: {csv: w.csv}}
controllers: [{use: "law.py:Law", options: {weights: weights.txt, level: 1}}]
metrics:
  end: {use: "score.py:end"}
  settled: {settling_time: u, setpoint: 1, band: 0.1}
sweep: {seed: [1, 2, 3, 4]}
""",
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "elsewhere").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    shutil.copy(specimen("integrator"), "rig.fmu")


def started():
    """The seeds of the runs that began since the last call."""
    seeds = Path("started").read_text().split() if Path("started").exists() else []
    Path("started").unlink(missing_ok=True)
    return sorted(map(int, seeds))


def resumed(**options):
    result = cosim.run("s.yaml", resume="journal", jobs=1, **options)
    return result, started()


def test_reused_runs_are_whole_and_only_new_cases_and_two_samples_run():
    first, seeds = resumed()
    assert seeds == [1, 2, 3, 4]
    again, seeds = resumed()
    assert seeds == [1, 4] and as_json(again) == as_json(first)
    for old, new in zip(first.runs, again.runs, strict=True):
        assert new.frame.equals(old.frame) and replace(new.trace, columns={}) == replace(
            old.trace, columns={}
        )
    assert resumed(overrides={"sweep.seed": [5, 4, 2, 1], "timeout": 50})[1] == [1, 4, 5]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("law.py", "FACTOR * 1", "FACTOR * 2"),
        ("helper.py", "1", "2"),
        ("elsewhere/distant.py", "1", "2.0"),
        ("score.py", "1 *", "2 *"),
        ("weights.txt", "1", "2"),
        ("w.csv", "0,1", "0,2"),
        ("plant.yaml", "1", "2"),
        ("s.yaml", "level: 1", "level: 2"),
        ("s.yaml", "duration: 4", "duration: 8"),
        ("rig.fmu", None, None),
    ],
)
def test_nothing_is_reused_after_a_change(file, old, new):
    if file == "rig.fmu":
        Path("plant.yaml").write_text("fmu: rig.fmu")
    assert list(resumed()[0].table["end"]) == [4] * 4
    if file == "rig.fmu":
        shutil.copy(specimen("integrator", starts={"gain": 2}), file)
    else:
        Path(file).write_text(FILES[file].replace(old, new))
    assert list(resumed()[0].table["end"]) == [8] * 4


def test_nothing_is_reused_from_another_version(monkeypatch):
    resumed()
    monkeypatch.setattr(resuming, "own_version", lambda: "99")
    assert resumed()[1] == [1, 2, 3, 4]


def test_a_run_without_its_trace_does_not_stand_in_for_one_with_it():
    resumed(traces=False)
    assert resumed(traces=True)[1] == [1, 2, 3, 4]


def test_an_object_among_the_options_counts_by_its_content():
    def ends(level):
        overrides = {
            "controllers.Law.options": {"weights": "weights.txt", "level": np.array(level)}
        }
        return list(resumed(overrides=overrides)[0].table["end"])

    assert (ends(1), ends(2)) == ([4] * 4, [8] * 4)


def test_a_line_that_was_cut_off_costs_only_its_run():
    first, _ = resumed()
    os.truncate("journal", Path("journal").stat().st_size - 20)
    again, seeds = resumed()
    assert seeds == [1, 3, 4] and as_json(again) == as_json(first)
    assert resumed()[1] == [1, 4]


def test_failed_runs_are_tried_again():
    Path("plant.yaml").write_text(
        f"{{fmu: {specimen('faulty')}, parameters: {{fault: {int(Fault.NAN)}, fault_time: 1}}}}"
    )
    resumed()
    assert set(resumed()[1]) == {1, 2, 3, 4}


def test_another_file_is_never_written_to():
    with pytest.raises(cosim.InputError, match="no file of finished runs"):
        cosim.run("s.yaml", resume="weights.txt")
    assert Path("weights.txt").read_text() == "1"


def test_a_journal_cannot_call_a_function():
    class Touches:
        def __reduce__(self):
            return open, ("touched", "w")

    resumed()
    header, *lines = Path("journal").read_bytes().splitlines()
    payload = base64.b64encode(pickle.dumps(Touches()))
    lines = [b" ".join([*line.split()[:-1], payload]) for line in lines]
    Path("journal").write_bytes(b"\n".join([header, *lines]))
    assert resumed()[1] == [1, 2, 3, 4] and not Path("touched").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.usefixtures("no_pictures")
def test_the_command_resumes_after_it_was_killed(tmp_path):
    arguments = ["run", "s.yaml", "--jobs", "1", "--json", "--set", "metrics.end={final: y}"]
    journal = tmp_path / "results" / "s" / ".resume"
    Path("hold").touch()
    with subprocess.Popen([sys.executable, "-m", "cosim", *arguments]) as first:
        try:
            wait_for(lambda: journal.exists() and journal.read_bytes().count(b"\n") == 3)
            wait_for(lambda: "3" in Path("started").read_text())
        finally:
            first.send_signal(signal.SIGKILL)
    assert started() == [1, 2, 3]
    Path("hold").unlink()
    for trial in ("seed=9", "duration=2"):  # a single run, and a sweep of the same cases
        assert cosim_here(*arguments, "--set", trial, "--set", "plots=[]").returncode == 0
    assert started() == [1, 2, 3, 4, 9]
    done = cosim_here(*arguments)
    assert done.returncode == 0 and "2 of 4 runs already finished" in done.stderr
    assert started() == [1, 2, 3, 4]  # the first two as samples
    assert [run["metrics"]["end"] for run in json.loads(done.stdout)["runs"]] == [4] * 4
    assert not journal.exists() and (journal.parent / "sweep.parquet").exists()
