"""The physics of the heat pumps: balances, robustness and the solver's error."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plant.fluid_oracle import props_si

import cosim

FMUS = Path(__file__).parents[2] / "fmus"
PLANTS = ["co2_heat_pump", "co2_heat_pump_large"]
RUNNING = {
    "ambient_temperature": -20,
    "airflow": 300,
    "compressor_speed": 4500,
    "eev1_opening": 90,
    "eev2_opening": 70,
}
# A cold start, more air, warm recirculated air, then the blower and the compressor stop in turn.
EVENTFUL = {
    **RUNNING,
    "airflow": {0: 300, 200: 550, 400: 0, 450: 300},
    "inlet_temperature": {0: -20, 300: 30},
    "compressor_speed": {0: 4500, 200: 6000, 500: 0},
    "eev2_opening": {0: 70, 200: 100},
}


def simulate(inputs, plant="co2_heat_pump", duration=600, **keys):
    scenario = {"plant": plant, "duration": duration, "inputs": inputs, **keys}
    scenario["step"] = keys.get("sample_period", 1)
    run = cosim.run(scenario, in_process=True).runs[0]
    assert run.error is None
    return run.frame


@pytest.mark.parametrize("plant", PLANTS)
def test_mass_and_energy_are_conserved(plant):
    recorded = ["refrigerant_mass", "stored_energy", "heat_from_ambient"]
    frame = simulate(EVENTFUL, plant, sample_period=0.05, record=recorded)

    def integral(power):
        return np.cumsum(power.rolling(2).mean().fillna(0)) * 0.05

    gained = integral(frame.compressor_power + frame.heat_from_ambient - frame.heating_capacity)
    stored = frame.stored_energy - frame.stored_energy.iloc[0]
    mass_error = (frame.refrigerant_mass / frame.refrigerant_mass.iloc[0] - 1).abs().max()
    energy_error = (gained - stored).abs().max() / integral(frame.compressor_power).iloc[-1]
    print(f"largest errors: mass {mass_error:.3%}, energy {energy_error:.3%}")
    assert stored.max() > 5e5
    assert mass_error < 0.005
    assert energy_error < 0.005


def schedule(values):
    return st.lists(values, min_size=4, max_size=4).map(
        lambda steps: dict(zip((0, 300, 600, 900), steps, strict=True))
    )


def anywhere(lowest, highest, *others):
    return st.sampled_from([lowest, highest, *others]) | st.integers(lowest, highest)


@settings(max_examples=100)
@given(
    plant=st.sampled_from(PLANTS),
    sample_period=st.sampled_from([1, 10, 300]),
    inputs=st.fixed_dictionaries(
        {
            "ambient_temperature": anywhere(-30, 15),
            "inlet_temperature": schedule(anywhere(-30, 30)),
            "face_velocity": schedule(anywhere(0, 10)),
            "airflow": schedule(anywhere(0, 700)),
            "compressor_speed": schedule(anywhere(0, 7000, 2000)),
            "eev1_opening": schedule(anywhere(60, 130)),
            "eev2_opening": schedule(anywhere(40, 110)),
        }
    ),
)
def test_runs_at_any_inputs(plant, sample_period, inputs):
    frame = simulate(inputs, plant, 1200, sample_period=sample_period, record=["refrigerant_mass"])
    assert frame.supply_temperature.between(-70, 150).all()
    assert frame.discharge_pressure.between(0.05, 14).all()
    assert (frame.compressor_power >= 0).all()
    assert np.allclose(frame.refrigerant_mass, frame.refrigerant_mass.iloc[0], rtol=0.005, atol=0)


def test_a_step_of_a_day_after_a_day_of_rest():
    inputs = {**RUNNING, "compressor_speed": {"0 h": 2000, "24 h": 7000, "48 h": 0, "72 h": 4500}}
    inputs["eev2_opening"] = {"0 h": 110, "24 h": 50, "72 h": 70}
    frame = simulate(inputs, duration="96 h", sample_period="24 h")
    direct = simulate(RUNNING, duration="3 h", sample_period="10 min")
    assert frame.supply_temperature.iloc[-1] == pytest.approx(
        direct.supply_temperature.iloc[-1], abs=0.01
    )


@pytest.mark.parametrize("ambient", [-30, -10, 15])
def test_at_rest_it_stays_saturated_at_ambient(ambient):
    frame = simulate({**RUNNING, "ambient_temperature": ambient, "compressor_speed": 0})
    saturation = props_si("P", "T", ambient + 273.15, "Q", 0, "CO2") / 1e6
    assert np.allclose(frame.discharge_pressure, saturation, rtol=0.015)
    assert np.allclose(frame.supply_temperature, ambient, atol=0.2)
    assert (frame.compressor_power == 0).all()


@pytest.mark.parametrize("ambient, speed", [(-20, 5000), (0, 2200)])
def test_the_compressor_is_one_that_could_be_built(ambient, speed):
    recorded = ["accumulator.pressure", "accumulator.outlet.enthalpy", "compressor.mass_flow"]
    inputs = {**RUNNING, "ambient_temperature": ambient, "compressor_speed": speed}
    end = simulate(inputs, duration="1 h", sample_period="1 h", record=recorded).iloc[-1]
    pressure, enthalpy, flow = end[recorded]
    entropy = props_si("S", "P", pressure, "H", enthalpy, "CO2")
    ideal = props_si("H", "P", end.discharge_pressure * 1e6, "S", entropy, "CO2") - enthalpy
    efficiency = flow * ideal / end.compressor_power
    print(f"isentropic over electric power: {efficiency:.3f}")
    assert 0.70 < efficiency < 0.76


def test_the_solver_is_close_to_converged():
    def supply(tolerance):
        plant = {
            "fmu": str(FMUS / "co2_heat_pump.fmu"),
            "inputs": {name: name for name in [*EVENTFUL, "face_velocity"]},
            "outputs": {"supply_temperature": "supply_temperature"},
            "parameters": {"start_temperature": 253.15},
            **({"tolerance": tolerance} if tolerance else {}),
        }
        return simulate({**EVENTFUL, "face_velocity": 3}, {"rig": plant}).supply_temperature

    exact = supply(1e-10)
    default, loose = ((supply(tolerance) - exact).abs().max() for tolerance in (None, 1e-4))
    print(f"largest error of the supply temperature: {default:.4f} K")
    assert default < 0.01 < loose


@pytest.mark.parametrize(
    "parameters, message",
    [
        ({"displacement": 0}, "not above zero"),
        ({"compressor_efficiency": 74}, "as a fraction"),
        ({"charge": "3 kg"}, "fills the circuit"),
    ],
)
def test_impossible_parameters_are_named(parameters, message):
    scenario = {"plant": PLANTS[0], "duration": 1, "inputs": RUNNING, "parameters": parameters}
    assert message in cosim.run(scenario).runs[0].error


def test_the_large_one_heats_a_quarter_more():
    def end(plant, airflow):
        inputs = {**RUNNING, "airflow": airflow}
        return simulate(inputs, plant, "2 h", sample_period="2 h").iloc[-1]

    small, large = end(PLANTS[0], 300), end(PLANTS[1], 375)
    assert large.heating_capacity / small.heating_capacity == pytest.approx(1.25, abs=0.07)
    for signal in ("supply_temperature", "discharge_pressure", "discharge_temperature"):
        assert large[signal] == pytest.approx(small[signal], rel=0.15)


@pytest.mark.parametrize("scenario", ["cold_start_-20", "setpoint_step", "airflow_step"])
def test_shipped_scenarios_run_unchanged_on_the_large_one(scenario):
    run = cosim.run(scenario, plant=PLANTS[1], controllers=["rule"], in_process=True)["rule"]
    assert run.metrics["settling_time"] is not None
    assert run.metrics["time_beyond_limits"] == 0
    assert run.frame.compressor_speed.between(1500, 6000).all()
