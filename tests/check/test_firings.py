"""Triggers' firings in a check and in a result's files."""

import json

import pytest
from specimens import specimen

import cosim
from cosim.check import check


def filling(level=5, **keys):
    """y rises by 1 in a second up to `level`, and the run stops 3 s after that."""
    triggers = [
        {"name": "full", "when": f"y >= {level}", "set": {"u": 0}},
        {"name": "rested", "when": "u == 0", "for": 3, "stop": True},
    ]
    plant = str(specimen("integrator"))
    return {"plant": plant, "duration": 60, "inputs": {"u": 1}, "triggers": triggers} | keys


@pytest.mark.parametrize("gate", ["curves", "metrics"])
@pytest.mark.parametrize(
    ("level", "cause"),
    [(5, None), (9, "firing 1 of 'full' went from 5"), (99, "firings of 'full' is lost")],
)
def test_a_firing_that_moves_or_vanishes_fails(tmp_path, gate, level, cause):
    settings = {"gate": gate, "ignore": ["y", "u", "stop_time"], "ensemble": False}
    keys = {"check": settings, "metrics": {"start": {"min": "y"}}}
    assert check(filling(**keys), tmp_path, accept=True, in_process=True)
    failures = check(filling(level, **keys), tmp_path, in_process=True).failures
    assert any(cause in line for line in failures) if cause else failures == []


def test_nudged_runs_may_stop_at_other_times_or_never(tmp_path):
    on_the_edge = filling(level=57)
    assert check(on_the_edge, tmp_path, accept=True, in_process=True)
    assert check(on_the_edge, tmp_path, in_process=True)
    assert not check(on_the_edge | {"inputs": {"u": 1.1}}, tmp_path, in_process=True)


def test_another_duration_fails_although_there_are_triggers(tmp_path):
    assert check(filling(99), tmp_path, accept=True, in_process=True)
    assert "it lasts 50 s" in check(filling(99, duration=50), tmp_path, in_process=True).failures[0]


def test_the_files_tell_the_firings(tmp_path):
    cosim.run(filling(), in_process=True).write(tmp_path)
    [run] = json.loads((tmp_path / "metrics.json").read_text())["runs"]
    assert run["firings"] == [
        {"time": 5, "trigger": "full", "set": {"u": 0}, "stop": False},
        {"time": 8, "trigger": "rested", "set": {}, "stop": True},
    ]
    assert '>full</td><td class="label">u = 0<' in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("moved", [3, 27])
def test_a_firing_between_the_first_and_the_last_counts(tmp_path, moved):
    def pulses(late):
        starts = [10 * n + late * (n == moved) for n in range(1, 31)]
        steps = {0: 0} | {start + after: 1 - after for start in starts for after in (0, 1)}
        triggers = [{"name": "pulse", "when": "u > 0", "set": {"u": 1}, "repeat": True}]
        gate = {"gate": "metrics", "ensemble": False}
        keys = {"inputs": {"u": steps}, "metrics": {"start": {"min": "y"}}, "check": gate}
        return filling(duration=320, triggers=triggers, **keys)

    assert check(pulses(0), tmp_path, accept=True, in_process=True)
    [failure] = check(pulses(5), tmp_path, in_process=True).failures
    assert "'pulse'" in failure
