"""Errors that no prediction misses: a pulse between rows, and a straight input to a curved plant."""

import numpy as np
import pytest
from coupled import error_of_run, model
from running import run

import cosim

SQUARE = model("u", step="y += size * u * u", y=0)
THRESHOLD = model("u", step="y += size * (u > 0)", y=0)
SUM = model("u", step="y += size * u", y=0)


def ramp(start, end, over):
    return {"u": {0: {"from": start, "ramp_to": end, "over": over}}}


@pytest.mark.parametrize(
    "source",
    [
        {"plant": {"sum": SUM, "timer": model(output="u = time > 420 && time < 440", u=0)}},
        {"plant": SUM, "signals": {"u": "exp(-((time - 430) / 5)**2) * 4 / 1.7724539"}},
    ],
)
def test_sparse_rows_do_not_hide_a_pulse(source):
    found = run(**source, duration=1200, sample_period=600)
    assert found.trace["y"][-1] == pytest.approx(20, rel=1e-3)


@pytest.mark.parametrize("tolerance", [1e-3, 1e-5])
@pytest.mark.parametrize("source", [{"inputs": ramp(-5, 5, 10)}, {"signals": {"u": "time - 5"}}])
def test_the_square_of_a_straight_input(source, tolerance):
    found = run(plant=SQUARE, **source, duration=10, coupling={"tolerance": tolerance})
    error = error_of_run(found, {"y": ((found.trace.time - 5) ** 3 + 125) / 3})
    assert error / 3 < found.coupling_error <= tolerance
    assert error <= tolerance


@pytest.mark.parametrize("crossing", [2.13, 3.9, 4.44, 5.07])
def test_a_ramp_passes_a_threshold_in_time(crossing):
    found = run(plant=THRESHOLD, inputs=ramp(-crossing, 10 - crossing, 10), duration=10)
    assert found.trace["y"][-1] == pytest.approx(10 - crossing, abs=0.01)


@pytest.mark.parametrize("is_live", [False, True])
def test_the_square_of_a_rough_table(tmp_path, is_live):
    values = np.random.default_rng(0).normal(size=201)
    table = np.c_[np.arange(201), values]
    np.savetxt(tmp_path / "u.csv", table, delimiter=",", header="time,u", comments="")
    inputs = {"u": {"csv": str(tmp_path / "u.csv"), "between": "linear"}}
    scenario = {"plant": SQUARE, "inputs": inputs, "duration": 200}
    if is_live:
        with cosim.Simulation(scenario, in_process=True) as simulation:
            simulation.advance()
            found = simulation.finish()
    else:
        found = run(**scenario)
    first, last = values[:-1], values[1:]
    truth = np.cumsum([0, *(first**2 + first * last + last**2) / 3])
    assert error_of_run(found, {"y": truth}) <= 1e-3
    assert 0 < found.coupling_error <= 1e-3


def test_a_plant_with_its_own_step_tells_what_a_ramp_costs():
    found = run(plant={"use": SQUARE, "step": 2}, inputs=ramp(-5, 5, 10), duration=10)
    assert found.coupling_error > 0.02
    assert "shorten the step" in found.notes[0]
