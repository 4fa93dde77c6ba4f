"""Metrics see each edge of a formula of time, wherever it lies between two instants."""

import math

import pytest
from pulses import SUM
from running import run

AREAS = {
    "1 * (2.3 s < time < 2.5 s)": 0.2,
    "1 if time > 2.3 s and time < 2.5 s else 0": 0.2,
    "1 * (time % 2 s < 0.2 s)": 1,
    "1 * ((time + 0.5 s) % 2 s < 0.2 s)": 1,
    "1 * (time % 0.5 s < 0.1 s)": 2,
    "1 * (time >= 4 s)": 6,
    "1 * (time > 4 s)": 6,
    "1 * (abs(time - 2.4 s) < 0.1 s)": 0.2,
    f"1 * (sin(time * {2 * math.pi} / 1 s) > 0.5)": 10 / 3,
    "1 * ((time - 2.3 s) * (time - 2.5 s) < 0 s * 1 s)": 0.2,
    "1 * (sin(time / 1 s) + cos(time / 1 s) > 1.41)": 4 * math.acos(1.41 / 2**0.5),
    "max(0, 1 - 10 * abs(time / 1 s - 4.4))": 0.1,
    "time % 0.4 s / 1 s": 2,
    "1 * (phase < u * 0.1 s)": 5 * 0.1 + 5 * 0.3,
    "y * (2.3 s < time < 2.5 s)": 0.2 * 2.4,
}


def scored(formula, **keys):
    return run(
        plant=SUM,
        inputs={"u": {0: 1, 5: 3}},
        signals={"phase": "time % 1 s", "p": formula},
        metrics={"area": {"integral": "p"}},
        duration=10,
        **keys,
    )


@pytest.mark.parametrize("keys", [{}, {"sample_period": 5}, {"step": 5, "sample_period": 5}])
@pytest.mark.parametrize("formula", AREAS)
def test_the_integral_is_exact(formula, keys, monkeypatch):
    monkeypatch.setattr("cosim.engine.instants.BLOCK_BYTES", 200)
    assert scored(formula, **keys).metrics["area"] == pytest.approx(AREAS[formula], rel=1e-5)


def test_a_requirement_sees_a_pulse_that_no_row_shows():
    found = scored("1 * (2.3 s < time < 2.5 s)", requirements={"off": {"never": "p > 0.5"}})
    assert not found.trace["p"].any()
    assert not found.requirements["off"].met


def test_a_band_on_a_ramp():
    ramp = {0: {"from": 0, "ramp_to": 10, "over": 10}}
    keys = {"signals": {"p": "1 * (2.3 < r < 2.5)"}, "metrics": {"area": {"integral": "p"}}}
    found = run(plant=SUM, inputs={"u": 1, "r": ramp}, duration=10, **keys)
    assert found.metrics["area"] == pytest.approx(0.2)


def test_a_plant_gets_a_pulse_at_the_peak_of_two_waves():
    found = run(
        plant=SUM, signals={"u": "1 * (sin(time / 1 s) + cos(time / 1 s) > 1.41)"}, duration=10
    )
    assert found.trace["y"][-1] == pytest.approx(4 * math.acos(1.41 / 2**0.5))


def test_too_many_edges_give_a_note(monkeypatch):
    monkeypatch.setattr("cosim.metrics.timed_edges.MOST_EDGES", 100)
    (note,) = scored("1 * (time % 0.001 s < 0.0005 s)").notes
    assert "p switches too often between two instants" in note
