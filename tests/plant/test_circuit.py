"""The physics of the reversible circuit: modes, frost and robustness."""

import numpy as np
import pytest
from plant.fluid_oracle import props_si

import cosim
from scripts.circuit_study import random_runs

HEATING = {"ambient_temperature": -7, "airflow": 300, "compressor_speed": 3500, "eev2_opening": 75}
COOLING = {"ambient_temperature": 35, "airflow": 400, "compressor_speed": 4000, "mode": 1}
FROSTING = {**HEATING, "ambient_temperature": -2, "ambient_humidity": 95, "compressor_speed": 5000}
COOLANT = {"chiller_flow": 10, "coolant_temperature": 25}


def simulate(inputs, duration=900, sample_period=30, **keys):
    scenario = {"plant": "co2_circuit", "duration": duration, "inputs": inputs, **keys}
    scenario |= {"step": sample_period, "sample_period": sample_period}
    [run] = cosim.run(scenario, in_process=True).runs
    assert run.error is None
    return run


def steady(inputs, **keys):
    return simulate(inputs, sample_period=900, **keys).frame.iloc[-1]


@pytest.mark.parametrize("seed", range(8))
def test_runs_in_any_weather_at_any_commands(seed):
    outcome = random_runs.attempt(seed)
    assert outcome.error is None
    assert outcome.mass_error < 0.005


@pytest.mark.parametrize("ambient, mode", [(-30, 0), (20, 2), (45, 1)])
def test_at_rest_it_has_the_pressure_of_its_charge(ambient, mode):
    parked = {"ambient_temperature": ambient, "mode": mode, "airflow": 0, "compressor_speed": 0}
    volumes = [f"{part}_volume" for part in ("cooler", "indoor", "outdoor", "accumulator")]
    frame = simulate({**parked, "fan_speed": 0}, record=["charge", *volumes]).frame
    density = frame.charge.iloc[0] / frame[volumes].iloc[0].sum()
    expected = props_si("P", "T", ambient + 273.15, "D", density, "CO2") / 1e6
    assert np.allclose(frame[["discharge_pressure", "suction_pressure"]], expected, rtol=0.015)
    assert np.allclose(frame.supply_temperature, ambient, atol=0.2)
    assert (frame.filter(like="_power") == 0).all(axis=None)


def test_heating_throttles_twice():
    end = steady(HEATING)
    assert end.discharge_pressure > end.intermediate_pressure + 0.3 > end.suction_pressure + 3
    assert 2.5 < end.heating_capacity / end.compressor_power < 4.5
    assert end.condensate == 0


def test_cooling_holds_its_pressure_and_gains_by_the_internal_exchanger():
    inputs = {**COOLING, "pressure_setpoint": 9.3}
    used, bypassed = steady(inputs), steady(inputs, parameters={"internal_exchanger_used": 0})
    assert used.discharge_pressure == pytest.approx(9.3, abs=0.01)
    assert used.supply_temperature < 20 and used.condensate > 1000
    assert used.cooling_capacity > 1.01 * bypassed.cooling_capacity
    assert used.discharge_temperature > bypassed.discharge_temperature + 10


def test_drying_takes_water_and_reheats_without_the_booster():
    damp = {"ambient_temperature": 15, "ambient_humidity": 95, "compressor_speed": 1500}
    end = steady({**COOLING, **damp, "mode": 2, "reheat": 1})
    assert end.evaporator_temperature < 11 and end.condensate > 1000
    assert end.supply_temperature > 20 and end.ptc_power == 0


@pytest.mark.parametrize("mode, opening", [(1, 1), (4, 0)])
def test_the_chiller_cools_the_coolant_with_or_without_the_cabin(mode, opening):
    end = steady({**COOLING, **COOLANT, "mode": mode, "chiller_opening": opening})
    assert end.chiller_heat > 1500
    assert (end.cooling_capacity > 1000) == (mode == 1)


def test_waste_heat_raises_the_suction_pressure_and_the_cop():
    alone = steady({**HEATING, **COOLANT})
    helped = steady({**HEATING, **COOLANT, "chiller_opening": 0.5, "eev2_opening": 30})
    assert alone.chiller_heat == pytest.approx(0, abs=1) and helped.chiller_heat > 1500
    assert helped.suction_pressure > alone.suction_pressure + 0.1
    cop = [end.heating_capacity / end.compressor_power for end in (alone, helped)]
    assert cop[1] > 1.02 * cop[0]


def test_the_booster_heats_only_moving_air():
    inputs = {**HEATING, "compressor_speed": 0, "booster": 0.5}
    end = steady(inputs)
    assert end.heating_capacity == pytest.approx(end.ptc_power + end.blower_power, rel=0.04)
    assert end.ptc_power == pytest.approx(2750, rel=0.01)
    assert steady({**inputs, "airflow": 0}).ptc_power == 0


def test_the_blower_follows_in_seconds_and_the_compressor_stops_and_starts():
    steps = {"airflow": {0: 300, 200: 500}, "compressor_speed": {0: 3500, 400: 0, 800: 3500}}
    frame = simulate({**HEATING, **steps}, 1600, 10).frame
    assert frame.delivered_airflow[210] == pytest.approx(500, rel=0.01)
    assert frame.compressor_power[450] < 1e-3
    assert frame.discharge_pressure[790] == pytest.approx(frame.suction_pressure[790], abs=0.05)
    assert frame.heating_capacity[1600] == pytest.approx(frame.heating_capacity[390], rel=0.05)


@pytest.mark.parametrize("chiller_opening", [0, 1], ids=["from the cabin air", "from the coolant"])
def test_frost_blocks_the_coil_and_a_defrost_clears_it(chiller_opening):
    defrost = {"mode": {0: 0, 1800: 3, 2100: 0}, "chiller_opening": {0: 0, 1800: chiller_opening}}
    defrost["chiller_opening"][2100] = 0
    frame = simulate({**FROSTING, **COOLANT, **defrost}, 2400).frame
    assert frame.frost_mass.loc[:1800].is_monotonic_increasing and frame.blockage[1800] > 0.9
    assert frame.heating_capacity[1770] < 0.8 * frame.heating_capacity[300]
    assert frame.fan_power.loc[1900:2000].max() == 0 and frame.frost_mass[2100] < 1e-3
    assert frame.heating_capacity[2400] == pytest.approx(frame.heating_capacity[300], rel=0.07)


@pytest.mark.parametrize("weather", [{"ambient_humidity": 20}, {"ambient_temperature": 12}])
def test_no_frost_in_dry_air_or_above_freezing(weather):
    assert steady({**FROSTING, **weather}).frost_mass < 1e-6


@pytest.mark.parametrize("controller", ["rule", "fnn", "bfnn", "pi", "mpc"])
def test_the_heat_pumps_controllers_run_its_heating_mode(controller):
    scenario = {"extends": "cold_start_-20", "plant": "co2_circuit", "duration": "15 min"}
    run = cosim.run(scenario, controllers=[controller], in_process=True)[controller]
    assert run.metrics["settling_time"] < 720
    assert run.metrics["peak_discharge_pressure"] < 10
    assert run.metrics["time_beyond_limits"] == 0


def test_as_a_heat_pump_it_is_the_same_circuit():
    inputs = {**HEATING, "eev1_opening": 90}
    whole = steady({**inputs, "ambient_humidity": 0})
    heating = steady({**inputs, "face_velocity": whole.face_velocity}, plant="co2_circuit_heating")
    assert heating.supply_temperature == pytest.approx(whole.supply_temperature, abs=0.02)


class FlatOut(cosim.Controller):
    period = 10.0
    writes = {"compressor_speed": "rpm"}

    def step(self, time):
        return (6000,)


@pytest.mark.parametrize(
    "mode, setpoint, lowest, highest", [(0, 9, 9, 10), (1, 11, 11, 11.8), (1, 12.4, 12, 12.5)]
)
def test_the_protection_allows_more_pressure_outside_heating(mode, setpoint, lowest, highest):
    inputs = {"ambient_temperature": 40 * mode, "airflow": 400, "mode": mode}
    run = simulate({**inputs, "pressure_setpoint": setpoint}, 400, 1, controllers=[FlatOut])
    assert lowest < run.metrics["peak_discharge_pressure"] < highest
    assert (run.metrics["protection_interventions"] == 0) == (setpoint == 11)


def test_a_run_that_would_ice_the_indoor_coil_says_so():
    def notes(speed):
        inputs = {"ambient_temperature": 12, "ambient_humidity": 90, "compressor_speed": speed}
        return " ".join(simulate({**COOLING, **inputs}).notes)

    assert "would ice up" in notes(5000) and not notes(1000)


@pytest.mark.parametrize(
    "parameters, message",
    [
        ({"fin_gap": 0}, "not above zero"),
        ({"fan_rating": -300}, "is negative"),
        ({"compressor_efficiency": 62}, "as a fraction"),
        ({"charge": "3 kg"}, "fills the circuit"),
    ],
)
def test_impossible_parameters_are_named(parameters, message):
    scenario = {"plant": "co2_circuit", "duration": 1, "inputs": HEATING, "parameters": parameters}
    assert message in cosim.run(scenario).runs[0].error
