"""The paper's strategies on the shipped plants."""

import numpy as np
import pandas as pd
import pytest

import cosim
from scripts.paper.control import SENSORS, ranking
from scripts.paper.metrics import adjustments
from scripts.study.cases import RANGES, Condition, random_cases, scenario_of
from scripts.study.steady import least_power, reachable

PLANT = "co2_heat_pump"
STRATEGIES = ["rule", "fnn", "independent_fnn", "bfnn"]
SCENARIOS = ["cold_start_-20", "setpoint_step", "airflow_step"]


def runs_of(scenario, plant=None, **overrides):
    overrides |= {"controllers": STRATEGIES, "expect": None}
    return cosim.run(scenario, plant=plant, overrides=overrides, in_process=True).runs


def assert_safe(run):
    assert run.error is None
    assert run.metrics["peak_discharge_pressure"] <= 10
    assert run.metrics["peak_discharge_temperature"] <= 135


@pytest.mark.parametrize("sensors", [{}, SENSORS], ids=["exact", "noisy"])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_strategy_settles_safely_in_the_shipped_scenarios(scenario, sensors):
    for run in runs_of(scenario, sensors=sensors):
        assert_safe(run)
        assert run.metrics["settling_time"] is not None, run.controller
        assert not any("weights" in note for note in run.notes)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_they_run_on_the_second_heat_pump_and_say_that_the_weights_are_foreign(scenario):
    for run in runs_of(scenario, plant="co2_heat_pump_large"):
        assert_safe(run)
        assert any("another plant" in note for note in run.notes) == (run.controller != "rule")


def test_they_follow_the_cabins_outer_loop():
    for run in runs_of("cabin_cold_start_-20"):
        assert_safe(run)
        assert run.metrics["settling_time"] is not None, run.controller


@pytest.mark.parametrize("kind", ["stuck", "dropout"])
def test_they_stay_safe_through_a_failed_thermometer_and_recover(kind):
    fault = {"kind": kind, "from": "2 min", "to": "10 min"}
    for run in runs_of("cold_start_-20", sensors={"supply_temperature": {"faults": [fault]}}):
        assert_safe(run)
        assert run.metrics["settling_time"] > 600


def test_they_settle_safely_in_random_cases_that_are_within_reach():
    cases = random_cases(9, seed=3)
    runs = cosim.run(scenario_of(cases, STRATEGIES, PLANT), in_process=True).runs
    within_reach = np.repeat([reachable(PLANT, case.after) for case in cases], len(STRATEGIES))
    assert within_reach.mean() > 0.5
    for run, counts in zip(runs, within_reach, strict=True):
        assert_safe(run)
        assert run.metrics["settling_time"] is not None or not counts


def test_random_cases_are_seeded_and_step_both_ways_within_the_papers_range():
    cases = random_cases(60, seed=0)
    assert cases[:9] == random_cases(9, seed=0) != random_cases(9, seed=1)
    for name, (low, high) in RANGES.items():
        before, after = np.array(
            [(getattr(c.before, name), getattr(c.after, name)) for c in cases]
        ).T
        assert low <= min(*before, *after) < max(*before, *after) <= high
        assert set(np.sign(after - before)) == (
            {0} if name == "ambient_temperature" else {-1, 0, 1}
        )


def test_the_least_power_point_holds_in_a_run_and_beats_the_rules():
    condition = Condition(-10, 300, 40)
    point = least_power(PLANT, condition)
    actuators = {name: point[name] for name in cosim.describe_plant(PLANT).limits}
    scenario = {"plant": PLANT, "warm_up": "1 h", "duration": "10 min", "inputs": vars(condition)}
    (held,) = cosim.run(scenario | {"inputs": vars(condition) | actuators}, in_process=True).runs
    (ruled,) = cosim.run(scenario | {"controllers": ["rule"]}, in_process=True).runs
    assert held.trace["supply_temperature"][-1] == pytest.approx(40, abs=0.05)
    assert held.metrics["energy_cop"] > ruled.metrics["energy_cop"]


@pytest.mark.parametrize("condition", [Condition(-20, 550, 70), Condition(0, 300, 15)])
def test_too_much_and_too_little_heat_are_out_of_reach(condition):
    assert not reachable(PLANT, condition)


def test_adjustments_count_from_the_step_to_two_small_updates_in_a_row():
    speeds = 3000 + np.cumsum([0, 0, 0, 800, 300, 100, 200, 100, 100, 300])
    frame = pd.DataFrame(
        {
            "time": np.arange(10) * 10.0,
            "supply_setpoint": [35] * 3 + [40] * 7,
            "compressor_speed": speeds,
            "eev1_opening": 90.0,
            "eev2_opening": 70.0,
        }
    )
    assert adjustments(frame) == 4
    assert adjustments(frame.assign(eev2_opening=np.arange(10) * 3.0)) is None


def test_the_ranking_tells_a_lead_from_a_tie_and_puts_the_unsettled_last():
    costs = {"a": [1, np.nan, 1], "b": [5, 6, 7], "c": [4, 6, 7], "d": [2, 2.1, 2.2]}
    assert ranking({name: np.array(each) for name, each in costs.items()}) == "d, c ≈ b, a"
