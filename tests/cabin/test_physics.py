"""The cabin and the HVAC unit, run as FMUs: balances, directions of effect, and limits."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import cumulative_trapezoid

import cosim

ZONES = [f"{row}_{level}" for row in ("front", "rear") for level in ("head", "torso", "feet")]
SURFACES = ["windshield", "window", "roof", "door", "floor", "dashboard", "seat"]
TEMPERATURES = [f"{place}_temperature" for place in ZONES + SURFACES]
CP, LATENT_HEAT = 1006, 2.48e6
WINTER = {"ambient_temperature": -10, "vehicle_speed": 50, "airflow": 200, "supply_temperature": 45}


def simulate(plant, inputs, duration="30 min", sample_period="30 s", **keys):
    scenario = {"plant": plant, "duration": duration, "sample_period": sample_period}
    scenario |= {"step": sample_period, **keys}
    (run,) = cosim.run(scenario | {"inputs": inputs}, in_process=True).runs
    assert run.status == "ok", run.error
    return run.frame


def cabin(changes=(), **keys):
    return simulate("cabin", WINTER | dict(changes), **keys)


def integral(frame, rate):
    return cumulative_trapezoid(rate, frame.time, initial=0)


def change(series):
    return (series - series.iloc[0]).to_numpy()


def mass_flow(frame):
    return frame.airflow / 3600 * 101325 / (287.05 * (frame.inlet_temperature + 273.15))


@pytest.mark.parametrize(
    "changes",
    [
        {"occupants": 4, "recirculation": 0.9, "added_moisture": 300},
        {"solar_irradiance": 900, "supply_temperature": 10, "vent_distribution": 0.7},
        {"airflow": 0, "vehicle_speed": 0, "solar_irradiance": 500},
        {"airflow": 0, "ambient_temperature": -25, "occupants": 4},
        {"door_opening": 0.2, "vehicle_speed": 0},
    ],
    ids=["fogging", "sun", "parked", "mist", "door"],
)
def test_the_cabin_conserves_energy(changes):
    record = ["stored_heat", "envelope_loss", "sunlight", "liquid_water"]
    frame = cabin(changes, duration="10 min", sample_period="0.5 s", record=record)
    returned = frame.recirculation
    leaving = returned * frame.front_feet_temperature
    leaving += (1 - returned) * frame.rear_torso_temperature
    supplied = mass_flow(frame) * CP * (frame.supply_temperature - leaving)
    gained = integral(frame, supplied + 75 * frame.occupants + frame.sunlight - frame.envelope_loss)
    gained += LATENT_HEAT * frame.liquid_water.to_numpy()
    assert gained[-1] > 1e5
    assert change(frame.stored_heat) == pytest.approx(gained, abs=2e-4 * gained[-1])


def test_the_cabin_conserves_water_while_the_glass_fogs_and_clears():
    frame = cabin(
        {
            "occupants": 3,
            "recirculation": 0.8,
            "added_moisture": {"0 s": 500, "3 min": 0},
            "condensate": {"0 s": 0, "3 min": 150},
        },
        duration="17 min",
        sample_period="0.5 s",
        record=["stored_water", "vented_water", "waterOnGlass"],
    )
    sources = (55 * frame.occupants + frame.added_moisture - frame.condensate) / 3.6e6
    added = np.r_[0, np.cumsum(0.5 * sources.to_numpy()[:-1])]
    kept = added - integral(frame, frame.vented_water)
    assert change(frame.stored_water) == pytest.approx(kept, abs=2e-4 * added[-1])
    assert frame.waterOnGlass.max() > 5e-3
    assert 0 <= frame.waterOnGlass.iloc[-1] < frame.waterOnGlass.max() / 2


def test_an_open_door_lets_the_warm_air_out_by_buoyancy():
    stop = {"vehicle_speed": 0, "door_opening": {"0 s": 0, "20 min": 1, "21 min": 0}}
    frame = cabin(stop, record=["doorway.exchange"])
    air = frame.cabin_temperature
    assert air[1260] < air[1200] - 8 and air[1800] > air[1200] - 2
    # The textbook's flow through a doorway of 0.9 m by 1 m. The breeze adds a little.
    lift = (air[1230] + 10) / (273.15 + (air[1230] - 10) / 2)
    flow = 0.6 / 3 * 0.9 * (9.81 * lift) ** 0.5
    assert flow < frame["doorway.exchange"][1230] < 1.06 * flow
    assert frame["doorway.exchange"].loc[:1170].max() == 0


def test_water_that_cold_air_cannot_hold_turns_into_mist_until_the_heater_clears_it():
    crowded = {"ambient_temperature": -25, "occupants": 3, "airflow": {"0 s": 0, "10 min": 300}}
    frame = cabin(crowded, record=["mist.mass"])
    assert 99 < frame.cabin_humidity.max() < 101
    assert frame["mist.mass"][600] > 0.01
    assert frame["mist.mass"].iloc[-1] == pytest.approx(0, abs=1e-6)


def test_the_steady_dew_point_is_that_of_a_mixing_calculation():
    from CoolProp.HumidAirProp import HAPropsSI

    frame = cabin({"ambient_temperature": 15, "ambient_humidity": 40, "added_moisture": 545})
    fresh_air = (200 + 2 + 7.5) * 1.225  # kg/h: blower, and leakage at rest and at 50 km/h
    ratio = HAPropsSI("W", "T", 288.15, "P", 101325, "R", 0.4) + 0.6 / fresh_air
    end = frame.iloc[-1]
    state = ("T", end.cabin_temperature + 273.15, "P", 101325, "W", ratio)
    assert end.cabin_dew_point == pytest.approx(HAPropsSI("D", *state) - 273.15, abs=0.1)
    assert end.cabin_humidity == pytest.approx(100 * HAPropsSI("R", *state), abs=0.3)


@settings(max_examples=15)
@given(
    st.fixed_dictionaries(
        {
            "ambient_temperature": st.integers(-30, 10),
            "vehicle_speed": st.integers(0, 150),
            "airflow": st.integers(0, 600),
            "supply_temperature": st.integers(40, 70),
            "recirculation": st.floats(0, 1),
            "vent_distribution": st.floats(0, 1),
            "occupants": st.integers(0, 2),
        }
    )
)
def test_more_or_hotter_air_never_cools_any_part(inputs):
    before = cabin(inputs)[TEMPERATURES]
    for signal, more in (("airflow", 40), ("supply_temperature", 3)):
        after = cabin(inputs | {signal: inputs[signal] + more})[TEMPERATURES]
        assert (after - before).min().min() > -0.01


def test_an_empty_car_in_even_weather_stays_as_it_is():
    frame = cabin({"supply_temperature": -10, "occupants": 0, "ambient_humidity": 60})
    assert frame.filter(regex="temperature$").filter(regex="^(?!.*equivalent)").to_numpy() == (
        pytest.approx(-10, abs=1e-6)
    )
    assert frame.cabin_humidity.to_numpy() == pytest.approx(60)


def test_a_parked_car_cools_to_the_ambient_within_hours():
    parked = {"airflow": 0, "vehicle_speed": 0, "occupants": 0}
    frame = cabin(
        parked, duration="24 h", sample_period="10 min", parameters={"T_start": "20 degC"}
    )
    assert frame.cabin_temperature.diff().max() < 1e-3
    assert -5 < frame.cabin_temperature[3600] < 10
    assert frame[TEMPERATURES].iloc[-1].to_numpy() == pytest.approx(-10, abs=0.02)


@pytest.mark.parametrize(
    ("changes", "signal", "direction"),
    [
        ({"vehicle_speed": 130}, "cabin_temperature", -1),
        ({"vehicle_speed": 130}, "windshield_temperature", -1),
        ({"solar_irradiance": 500}, "dashboard_temperature", 1),
        ({"solar_irradiance": 500}, "front_torso_radiant_temperature", 1),
        ({"occupants": 4}, "rear_torso_temperature", 1),
        ({"occupants": 4}, "cabin_dew_point", 1),
        ({"recirculation": 0.9}, "windshield_margin", -1),
        ({"vent_distribution": 1}, "front_feet_temperature", -1),
        ({"vent_distribution": 1}, "front_torso_air_speed", 1),
        ({"clothing": 1.5}, "pmv", 1),
        ({"activity": 1.6}, "pmv", 1),
    ],
)
def test_each_input_acts_in_its_direction(changes, signal, direction):
    assert direction * (cabin(changes)[signal].iloc[-1] - cabin()[signal].iloc[-1]) > 0.25


def test_the_result_does_not_depend_on_the_sample_period():
    steps = {"airflow": {"0 s": 400, "5 min": 0}, "solar_irradiance": {"0 s": 0, "7 min": 800}}
    fine, coarse = (cabin(steps, duration="10 min", sample_period=period) for period in (1, 60))
    assert (fine[TEMPERATURES] - coarse[TEMPERATURES]).abs().max().max() < 0.01


def hvac(changes=(), **keys):
    summer = {"ambient_temperature": 32, "ambient_humidity": 60, "blower_speed": 0.5}
    summer |= {"front_feet_temperature": 24, "cabin_dew_point": 10, "supply_setpoint": 12}
    return simulate("hvac", summer | dict(changes), duration="5 min", **keys)


@pytest.mark.parametrize("changes", [{}, {"drying": 1, "supply_setpoint": 35, "recirculation": 1}])
def test_the_hvac_unit_conserves_energy(changes):
    record = ["stored_heat", "casing_loss", "refrigerant.cooling"]
    frame = hvac(changes, sample_period="0.1 s", record=record)
    into_air = mass_flow(frame) * CP * (frame.supply_temperature - frame.inlet_temperature)
    gains = frame.blower_power + frame.ptc_power + LATENT_HEAT * frame.condensate / 3.6e6
    cooling = frame["refrigerant.cooling"]
    kept = integral(frame, gains - cooling - frame.casing_loss - into_air)
    assert frame.condensate.iloc[-1] > 100
    assert change(frame.stored_heat) == pytest.approx(kept, abs=5e-4 * integral(frame, cooling)[-1])


def test_the_hvac_unit_cools_or_heats_to_its_setpoint_and_never_does_both():
    cooling = hvac({"recirculation": 1}).iloc[-1]
    assert cooling.supply_temperature == pytest.approx(12, abs=4)
    assert cooling.ptc_power == 0 < cooling.fan_power < cooling.compressor_power
    heating = hvac({"ambient_temperature": 0, "supply_setpoint": 45}).iloc[-1]
    assert heating.supply_temperature == pytest.approx(45, abs=1.5)
    assert heating.compressor_power == heating.fan_power == heating.condensate == 0
    assert heating.ptc_power > 3000


def test_driving_relieves_the_fan_and_heat_burdens_the_compressor():
    parked, driving = (hvac({"vehicle_speed": speed}).iloc[-1] for speed in (0, 130))
    assert parked.fan_power > 200 and driving.fan_power == 0
    mild, hot = (hvac({"recirculation": 1, "ambient_temperature": t}).iloc[-1] for t in (30, 45))
    assert hot.compressor_power > 1.3 * mild.compressor_power


def test_the_ptc_heater_limits_itself_in_little_air():
    frame = hvac(
        {"blower_speed": 0.07, "supply_setpoint": 90, "ambient_temperature": -20},
        record=["heater.temperature"],
    )
    assert 100 < frame["heater.temperature"].max() - 273.15 < 160


@pytest.mark.parametrize("setpoint", [5, 60])
def test_nothing_draws_power_once_the_blower_is_off(setpoint):
    frame = hvac({"supply_setpoint": setpoint, "blower_speed": {"0 s": 1, "2 min": 0}})
    assert frame.filter(like="_power").loc[120].sum() > 1000
    assert frame.filter(like="_power").loc[180:].abs().max().max() < 1e-3
