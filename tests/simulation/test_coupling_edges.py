"""What happens within a step, and no sample shows: a formula's pulses, and what own steps cost."""

import numpy as np
import pytest
from coupled import block, error_of_run, model
from running import run
from specimens import specimen

import cosim

SUM = model("u", step="y += u * size", y=0)


@pytest.mark.parametrize(
    ("formula", "area"),
    [
        ("1 if 20.2 < time < 20.4 else 0", 0.2),
        ("1 if 0.4 < time % 2 < 0.6 else 0", 4),
        ("1 if time >= 20 and time % 1 > 0.8 else 0", 4),
        ("1 if time % 0.25 < 0.05 else 0", 8),
        ("1 if time > 39 else 0", 1),
        ("1 if phase > 0.9 else 0", 4),
        ("1 if 0.1 < phase < level else 0", 20 * 0.2 + 20 * 0.4),
        ("max(time - 20, 0) % 1", 10),
        ("max(0, 1 - 10 * abs(time - 7.5))", 0.1),
        ("1 if sin(6.283185307179586 * time) > 0.5 else 0", 40 / 3),
        ("0 if time < 36 else sin(3.141592653589793 * time) ** 2", 2),
        ("0 if time < 39 else sin(sqrt(time - 39))", 2 * (np.sin(1) - np.cos(1))),
    ],
)
def test_a_plant_gets_all_that_a_formula_of_time_does_between_two_instants(formula, area):
    signals = {"u": formula, "phase": "time % 1", "shown": "level"}
    found = run(plant=SUM, signals=signals, inputs={"level": {0: 0.3, 20: 0.5}}, duration=40)
    assert found.trace["y"][-1] == pytest.approx(area, rel=1e-3)


def test_pulses_follow_a_command_in_a_simulation():
    scenario = {"plant": SUM, "signals": {"u": "1 if 0.5 < time % 1 < 0.5 + duty else 0"}}
    scenario |= {"inputs": {"duty": 0.1}, "duration": 6}
    with cosim.Simulation(scenario, writes=["duty"], in_process=True) as simulation:
        simulation.advance(2)
        simulation["duty"] = 0.3
        simulation.advance()
        assert simulation["y"] == pytest.approx(2 * 0.1 + 4 * 0.3)


@pytest.mark.parametrize(
    ("condition", "rows"),
    [("time >= 2", [0, 0, 1, 1]), ("time > 2", [0, 0, 0, 1]), ("time >= 3", [0, 0, 0, 1])],
)
def test_an_edge_at_an_instant_passes_through_in_the_row_that_shows_it(condition, rows):
    found = run(plant=specimen("gain"), signals={"u": f"1 if {condition} else 0"}, duration=3)
    assert list(found.trace["u"]) == list(found.trace["y"]) == rows


def lags(**keys):
    lag = model("u", step="y += (u - y) * -expm1(-2 * size)", y=1)
    inverse = model("u", step="y += (-3 * u - y) * -expm1(-2 * size)", y=1)
    return {"a": block(lag, "q", "p") | keys, "b": block(inverse, "p", "q") | keys}


@pytest.mark.parametrize(("is_fixed", "duration"), [(False, 20), (True, 300)])
def test_a_coupling_that_diverges_in_stairs_under_own_steps_fails(is_fixed, duration):
    scenario = {"plant": lags(step=5, fixed_step=is_fixed), "duration": duration}
    (found,) = cosim.run(scenario, in_process=True).runs
    assert "the coupling diverges" in found.error


def test_the_lag_of_an_own_step_counts_though_its_input_is_well_predicted():
    plants = {"clock": model(step="u += size", u=0)}
    plants |= {"gain": {"use": specimen("gain"), "step": 5}}
    found = run(plant=plants, duration=100, sample_period=5)
    assert found.coupling_error == pytest.approx(error_of_run(found, {"y": found.trace.time}), 0.1)
    assert "shorten the step of plant 'gain'" in found.notes[0]


@pytest.mark.parametrize("end", ["return ERROR", "level = NAN"])
def test_a_plant_does_not_fail_because_its_input_came_a_step_late(end):
    tank = model("inflow", step=f"level += (inflow - 1) * size; if (level < 0) {end}", level=9.7)
    found = run(plant=tank, signals={"inflow": "max(0, 2 - 5 * level)"}, duration=20)
    assert found.trace["level"][-1] == pytest.approx(0.2, abs=1e-3)


def test_a_plant_that_fails_on_its_true_path_still_does():
    tank = model(
        "inflow", step="level += (inflow - 1) * size; if (level < 0) return ERROR", level=9.7
    )
    scenario = {"plant": tank, "signals": {"inflow": "level / 1000"}, "duration": 20}
    (found,) = cosim.run(scenario, in_process=True).runs
    assert "failed at t = 9 s" in found.error
