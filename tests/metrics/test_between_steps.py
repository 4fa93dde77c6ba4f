"""Metrics take the outputs of a plant with its own step as linear between those steps."""

import pytest
from running import controller, run
from specimens import specimen

import cosim
from cosim.engine import instants


def scenario(fixed=False, **more):
    """`y` equals the time."""
    return {
        "plant": {"use": specimen("integrator"), "step": 60, "fixed_step": fixed},
        "duration": 240,
        "inputs": {"u": 1},
        "signals": {"double": "2 * y", "high": "double + 1"},
        "metrics": {
            "mean": {"mean": "y"},
            "early": {"mean": "y", "to": 90},
            "formula": {"mean": "high"},
            "beyond": {"time_beyond": {"y": {"max": 100}}},
            "function": {"use": lambda frame: (frame.y - frame.time).abs().max()},
        },
    } | more


RIGHT = {"mean": 120, "early": 45, "formula": 241, "beyond": 140, "function": 0}


@pytest.mark.parametrize("block_bytes", [2**21, 500])
@pytest.mark.parametrize(
    "more",
    [
        {},
        {"sample_period": 60},
        {"sample_period": 60, "step": 60},
        {"sample_period": 7, "step": 7},
        {"sample_period": 60, "fixed": True},
        {"sample_period": 60, "inputs": {}, "controllers": [controller(lambda _: [1], 0.7)]},
    ],
)
def test_instants_between_its_steps_move_no_metric(more, block_bytes, monkeypatch):
    monkeypatch.setattr(instants, "BLOCK_BYTES", block_bytes)
    found = run(**scenario(**more))
    assert (found.metrics, found.notes) == (pytest.approx(RIGHT), ())


def test_the_rows_stay_held():
    derived = {"copy": {"use": lambda frame: frame.y}}
    trace = run(**scenario(sample_period=40, derived=derived)).trace
    assert list(trace["y"]) == list(trace["copy"]) == [0, 0, 60, 120, 120, 180, 240]


def test_a_step_that_an_event_splits_ends_there_even_at_rest():
    found = run(**scenario(inputs={"u": {0: 0, 90: 1}}))
    assert (found.metrics["early"], found.metrics["mean"]) == pytest.approx((0, 150**2 / 2 / 240))


def test_a_formula_that_a_plant_reads_counts_as_it_was_applied():
    metrics = {"given": {"integral": "u"}, "got": {"final": "y"}}
    found = run(**scenario(inputs={}, signals={"u": "y < 100"}, metrics=metrics, coupling="held"))
    assert found.metrics == pytest.approx({"given": 120, "got": 120})
    assert [note.split(":")[0] for note in found.notes] == ["given"]


def test_stepping_equals_a_run(monkeypatch):
    monkeypatch.setattr(instants, "BLOCK_BYTES", 500)
    with cosim.Simulation(scenario(sample_period=30), writes=["u"], in_process=True) as simulation:
        simulation.advance(90)
        simulation["u"] = 2
        simulation.advance(110)
        stepped = simulation.finish()
    whole = run(**scenario(sample_period=30, duration=200, inputs={"u": {0: 1, 90: 2}}))
    assert stepped.metrics == whole.metrics
    assert whole.metrics["mean"] == pytest.approx((90 * 45 + 110 * 200) / 200)


def test_an_end_within_a_fixed_step_is_noted():
    stop = {"when": "time >= 100 s", "stop": True}
    found = run(**scenario(fixed=True, triggers=[stop]))
    assert any("as held from 60 s" in note for note in found.notes)
