"""pi and mpc on the real FMUs."""

import subprocess
import sys

import numpy as np
import pytest
from cosim_controllers.weights_file import SHIPPED

import cosim
from scripts.mpc_study.robustness import LARGE, NOISIER, altered
from scripts.study.cases import Condition, judged_from
from scripts.study.steady import least_power

PAPERS = ["rule", "fnn", "bfnn"]


def run(scenario, controller="mpc", **overrides):
    (only,) = cosim.run(
        {"extends": scenario, **overrides}, controllers=controller, in_process=True
    ).runs
    assert only.error is None
    return only


def assert_settles_unaided(outcome, within):
    assert outcome.metrics["settling_time"] <= within
    assert outcome.metrics["protection_interventions"] == 0
    assert outcome.metrics["time_beyond_limits"] == 0


@pytest.mark.parametrize(
    ("scenario", "share", "condition"),
    [
        ("setpoint_step", 0.5, Condition(-10, 300, 40)),
        ("airflow_step", 0.7, Condition(-10, 550, 40)),  # 3000 rpm more take 100 s at least
        ("cold_start_-20", 0.7, Condition(-20, 300, 40)),  # the plant cannot do it in half
    ],
)
def test_mpc_beats_pi_and_the_papers_strategies(scenario, share, condition):
    *others, pi, mpc = cosim.run(scenario, controllers=[*PAPERS, "pi", "mpc"], in_process=True).runs
    assert mpc.metrics["settling_time"] <= pi.metrics["settling_time"]
    assert_settles_unaided(mpc, share * min(o.metrics["settling_time"] or np.inf for o in others))
    assert mpc.metrics["overshoot"] <= 0.5
    assert mpc.metrics["energy_cop"] >= max(other.metrics["energy_cop"] for other in others)
    optimum = least_power("co2_heat_pump", condition)["compressor_power"]
    assert mpc.trace["compressor_power"][-120:].mean() == pytest.approx(optimum, rel=0.02)
    assert mpc.trace["supply_temperature"][-1] == pytest.approx(40, abs=0.02)
    assert not mpc.notes
    assert not mpc.trace["safe_moves"].any()


@pytest.mark.parametrize(
    ("scenario", "within"), [("setpoint_step", 90), ("airflow_step", 150), ("cold_start_-20", 400)]
)
def test_pi_settles(scenario, within):
    assert_settles_unaided(run(scenario, "pi"), within)


@pytest.mark.parametrize("ambient", [4, 10])
def test_pi_starts_unaided_on_a_mild_day(ambient):
    inputs = {"ambient_temperature": ambient, "airflow": 200, "face_velocity": 6}
    outcome = run("cold_start_-20", "pi", inputs=inputs, duration="2 min")
    assert outcome.metrics["peak_discharge_pressure"] < 9.5
    assert outcome.metrics["protection_interventions"] == 0


@pytest.mark.parametrize("controller", ["pi", "mpc"])
def test_a_setpoint_out_of_reach_is_safe_and_winds_nothing_up(controller):
    inputs = {"ambient_temperature": -15, "airflow": 400, "supply_setpoint": {0: 60, 900: 38}}
    outcome = run(
        "cold_start_-20", controller, inputs=inputs, duration=1400, metrics=judged_from(900)
    )
    assert 41 < outcome.trace["supply_temperature"][899] < 55
    assert_settles_unaided(outcome, 150)


@pytest.mark.parametrize("controller", ["pi", "mpc"])
@pytest.mark.parametrize("factor", [0.8, 1.2])
def test_no_offset_on_an_altered_plant(controller, factor):
    parameters = altered({"displacement": factor, "eev2_area": 2 - factor, "charge": factor})
    outcome = run("setpoint_step", controller, parameters=parameters, warm_up=600)
    assert_settles_unaided(outcome, 200)
    assert outcome.trace["supply_temperature"][-1] == pytest.approx(40, abs=0.1)


@pytest.mark.parametrize(("ambient", "airflow"), [(-15, 550), (-18, 450)])
def test_mpc_at_capacity_leaves_room_for_a_blower_that_is_turned_down(ambient, airflow):
    inputs = {
        "ambient_temperature": ambient,
        "airflow": {0: airflow, 900: 300},
        "supply_setpoint": 44,
    }
    outcome = run("cold_start_-20", inputs=inputs, duration=1100, metrics=judged_from(900))
    assert outcome.trace["discharge_pressure"][899] > 9
    assert_settles_unaided(outcome, 100)


def test_mpc_settles_with_noisy_sensors():
    assert_settles_unaided(run("cold_start_-20", sensors=NOISIER, duration=900), 300)


@pytest.mark.parametrize("sensor", ["supply_temperature", "discharge_pressure"])
def test_mpc_rides_out_a_dropout(sensor):
    sensors = {sensor: {"faults": [{"kind": "dropout", "from": 400, "to": 520}]}}
    assert_settles_unaided(run("cold_start_-20", sensors=sensors, duration=800), 300)


def test_mpc_on_the_second_heat_pump_says_so_until_it_is_retrained():
    shipped = run("cold_start_-20", plant=LARGE, duration=600)
    assert any("another plant" in note for note in shipped.notes)
    options = {"weights": str(SHIPPED.with_name(LARGE) / "mpc.safetensors")}
    retrained = run("cold_start_-20", {"use": "mpc", "options": options}, plant=LARGE, duration=600)
    assert not retrained.notes
    assert_settles_unaided(retrained, 300)
    assert retrained.metrics["overshoot"] <= 0.5


@pytest.mark.parametrize("controller", ["pi", "mpc"])
def test_they_follow_the_cabins_outer_loop(controller):
    outcome = run("cabin_cold_start_-20", controller)
    assert outcome.metrics["protection_interventions"] == 0
    error = outcome.trace["supply_temperature"] - outcome.trace["supply_setpoint"]
    assert np.abs(error[-600:]).max() < 0.5


def test_a_run_imports_no_torch():
    code = (
        "import sys, cosim;"
        "result = cosim.run('cold_start_-20', controllers='mpc', overrides={'duration': 30},"
        " in_process=True);"
        "assert not result.failed and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
