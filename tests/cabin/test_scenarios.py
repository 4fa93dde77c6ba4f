"""The shipped cabin scenarios do what their descriptions say."""

import functools
import json

import numpy as np
import pytest
from shell import cosim_here

import cosim

COUPLED = "cabin_cold_start_-20"


@functools.cache
def trial(number):
    (run,) = cosim.run(f"wind_tunnel_{number}", in_process=True).runs
    assert run.status == "ok", run.error
    return run


@pytest.mark.parametrize(
    ("number", "speed", "recirculated_minutes", "minutes_off"),
    [(1, 50, 0, 120), (2, 100, 30, 120), (3, 100, 30, 30), (4, 50, 0, 120), (5, 100, 30, 120)],
)
def test_the_trials_follow_the_papers_protocol(number, speed, recirculated_minutes, minutes_off):
    frame = trial(number).frame
    minutes = frame.time / 60
    assert minutes.iloc[-1] == 60 + minutes_off
    assert (frame.vehicle_speed == np.where(minutes < 60, speed, 0)).all()
    assert (frame.recirculation == (minutes < recirculated_minutes)).all()
    assert frame.added_moisture.any() == (number == 3)
    assert frame.airflow[minutes.between(1, 60)].min() > 100
    assert frame.airflow[minutes > 62].max() < 1e-3


@pytest.mark.parametrize("number", [1, 3, 4])
def test_the_thermostat_holds_the_setpoint_where_the_unit_is_strong_enough(number):
    before_the_stop = trial(number).frame.loc[3590]
    assert before_the_stop.cabin_temperature == pytest.approx(before_the_stop.cabin_setpoint, abs=1)


def test_moisture_fogs_the_windshield_until_the_evaporator_dries_the_air():
    run = trial(3)
    margin = run.frame.windshield_margin
    assert margin[14 * 60] < -3 and margin[29 * 60] > 0
    assert run.metrics["time_fogged"] == pytest.approx(5 * (margin < 0).sum(), abs=15)
    # The metric also sees the instants between two rows.
    assert margin.min() - 0.02 < run.metrics["least_windshield_margin"] <= margin.min()


def test_the_four_consumers_add_up_to_the_electrical_energy():
    metrics = trial(3).metrics
    parts = [metrics[f"{consumer}_energy"] for consumer in ("blower", "fan", "compressor", "ptc")]
    assert min(parts) > 0
    assert metrics["electrical_energy"] == pytest.approx(sum(parts))


def test_the_heat_pumps_heat_arrives_in_the_cabin():
    record = {"record": ["cabin.supplied_heat"]}
    end = cosim.run(COUPLED, controllers="rule", overrides=record).runs[0].frame.iloc[-1]
    assert end.inlet_temperature == pytest.approx(0.6 * -20 + 0.4 * end.front_feet_temperature)
    mass_flow = 350 / 3600 * 101325 / (287.05 * (end.inlet_temperature + 273.15))
    exhausted = 0.6 * mass_flow * 1006 * (end.rear_torso_temperature + 20)
    assert end.heating_capacity == pytest.approx(end["cabin.supplied_heat"] + exhausted, rel=0.02)
    assert end.cabin_temperature == pytest.approx(24, abs=1)


def test_every_controller_warms_the_cabin_within_the_safety_limits(tmp_path):
    finished = cosim_here("run", COUPLED, "--json", "--jobs", 1, cwd=tmp_path)
    assert finished.returncode == 0, finished.stderr
    runs = {run["controller"]: run["metrics"] for run in json.loads(finished.stdout)["runs"]}
    assert list(runs) == ["rule", "fnn", "bfnn", "pi", "mpc"]
    for metrics in runs.values():
        assert metrics["time_beyond_limits"] == 0
        assert 5 * 60 < metrics["time_to_comfort"] < 28 * 60
