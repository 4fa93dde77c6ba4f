"""Runs that the wall clock paces. Only lower bounds on time are safe to test."""

import json
import time

import numpy as np
import pytest
from click.testing import CliRunner
from running import controller
from specimens import specimen

import cosim
from cosim.cli.run import command

SCENARIO = {
    "plant": str(specimen("lag")),
    "duration": 20,
    "warm_up": 5000,
    "inputs": {"u": {0: 1, 2.5: 2}},
    "sensors": {"y": {"noise": 0.1}},
    "triggers": [{"when": "y > 1.9", "for": 0.3, "set": {"u": 0}}],
}


def test_pacing_changes_no_number_and_leaves_out_the_warm_up():
    (plain,) = cosim.run(SCENARIO, in_process=True).runs
    stamps = {}
    law = controller(lambda at: stamps.update({at: time.monotonic()}) or (), reads={})
    law.writes = {}
    (paced,) = cosim.run(SCENARIO | {"always": [law]}, real_time=100, in_process=True).runs
    assert (plain.overruns, paced.firings) == (None, plain.firings)
    assert paced.overruns is not None
    for signal, column in plain.trace.columns.items():
        np.testing.assert_array_equal(paced.trace[signal], column)
    assert all(stamps[at] - stamps[-1] >= at / 100 for at in range(21))
    assert stamps[0] - stamps[-5000] < 25  # of the 50 s that it would take if it were paced


def test_overruns_are_counted_with_the_worst():
    law = controller(lambda at: time.sleep(0.1 * (at == 2)) or (1,))
    scenario = {"plant": specimen("lag"), "duration": 6, "controllers": [law]}
    (found,) = cosim.run(scenario, real_time=100, in_process=True).runs
    assert 4 <= found.overruns.count <= 6
    assert found.overruns.worst >= 0.09
    assert any(f"{found.overruns.count} overruns" in note for note in found.notes)


def test_waiting_for_the_clock_does_not_count_towards_the_timeout():
    scenario = {"plant": specimen("lag"), "duration": 1, "inputs": {"u": 1}, "timeout": 1}
    (found,) = cosim.run(scenario, real_time=0.6).runs
    assert found.error is None


@pytest.mark.parametrize("factor", [0, -1, float("nan"), float("inf")])
def test_a_bad_factor_is_refused(factor):
    with pytest.raises(cosim.InputError, match="real"):
        cosim.run(SCENARIO, real_time=factor, in_process=True)


@pytest.mark.parametrize(
    ("words", "factor", "paths"),
    [
        ("--real-time a.yaml", 1, ["a.yaml"]),
        ("a.yaml --real-time", 1, ["a.yaml"]),
        ("--real-time --json a.yaml", 1, ["a.yaml"]),
        ("--real-time 10 a.yaml", 10, ["a.yaml"]),
        ("a.yaml --real-time=0.5", 0.5, ["a.yaml"]),
        ("--real-time 2024", 1, ["2024"]),
        ("a.yaml", None, ["a.yaml"]),
    ],
)
def test_the_factor_does_not_swallow_a_scenario(tmp_path, monkeypatch, words, factor, paths):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "2024").mkdir()
    given = command.make_context("run", words.split()).params
    assert (given["real_time"], list(given["paths"])) == (factor, paths)


@pytest.mark.usefixtures("no_pictures")
def test_the_command_reports_overruns(tmp_path):
    (tmp_path / "a.yaml").write_text(json.dumps(SCENARIO | {"warm_up": 0}))
    words = ["--real-time", "1e9", str(tmp_path / "a.yaml"), "--out", str(tmp_path / "out")]
    assert CliRunner().invoke(command, [*words, "--in-process"]).exit_code == 0
    (found,) = json.loads((tmp_path / "out/metrics.json").read_text())["runs"]
    assert found["overruns"]["count"] == 20
