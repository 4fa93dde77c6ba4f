"""The shipped controllers at the ends of what the heat pump can do, and the plant when off."""

import numpy as np
import pytest

import cosim

ALL = ["rule", "fnn", "bfnn", "pi", "mpc"]


def runs(controllers, duration, plant="co2_heat_pump", **inputs):
    scenario = {"plant": plant, "controllers": controllers, "duration": duration, "inputs": inputs}
    found = cosim.run(scenario, in_process=True).runs
    assert not any(run.error for run in found)
    return found


@pytest.mark.parametrize(
    ("ambient", "airflow", "first", "higher", "capacity", "back"),
    [(-20, 400, 45, 48, 39.5, 36), (-5, 550, 52, 80, 46.5, 42)],
)
def test_a_setpoint_further_out_of_reach_gives_no_less_heat(
    ambient, airflow, first, higher, capacity, back
):
    setpoint = {0: first, 1000: higher, 1500: back}
    for run in runs(
        ALL, 1900, ambient_temperature=ambient, airflow=airflow, supply_setpoint=setpoint
    ):
        supply = run.trace["supply_temperature"]
        assert supply[1000:1500].min() > supply[999] - 0.1, run.controller
        assert supply[1499] > capacity, run.controller
        assert abs(supply[1500 + 200 :] - back).max() <= 0.5, run.controller


@pytest.mark.parametrize(
    ("ambient", "airflow", "setpoint", "capacity"), [(-20, 400, 85, 39), (0, 300, 65, 56)]
)
def test_a_cold_start_toward_a_setpoint_far_out_of_reach_ends_at_capacity(
    ambient, airflow, setpoint, capacity
):
    for run in runs(
        ALL, 1200, ambient_temperature=ambient, airflow=airflow, supply_setpoint=setpoint
    ):
        assert run.trace["supply_temperature"][-1] > capacity, run.controller


def test_none_stops_the_compressor_when_the_air_is_far_too_warm():
    setpoint = {0: 45, 300: -10}
    for run in runs(ALL, 600, ambient_temperature=10, airflow=500, supply_setpoint=setpoint):
        speed = run.trace["compressor_speed"]
        assert speed.min() >= 2000, run.controller
        assert speed[-1] == pytest.approx(2000), run.controller


@pytest.mark.parametrize("plant", ["co2_heat_pump", "co2_heat_pump_large"])
def test_the_plant_stops_and_restarts(plant):
    steady = {"ambient_temperature": 0, "airflow": 300, "eev1_opening": 100, "eev2_opening": 80}
    (on,) = runs([], 4000, plant, **steady, compressor_speed=3000)
    (run,) = runs([], 4000, plant, **steady, compressor_speed={0: 3000, 400: 0, 2400: 3000})
    trace = run.trace
    assert np.all(trace["compressor_power"][402:2400] == 0)
    assert trace["supply_temperature"][2399] == pytest.approx(0, abs=0.5)
    assert trace["discharge_pressure"][2399] == pytest.approx(3.49, abs=0.1)  # saturated at 0 °C
    for name in ("supply_temperature", "compressor_power"):
        assert trace[name][-1] == pytest.approx(on.trace[name][-1], rel=0.01)
