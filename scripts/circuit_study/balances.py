"""The balances of circuit and cabin together, through every mode and a stop of the compressor."""

import numpy as np
import pandas as pd
from scipy.integrate import cumulative_trapezoid

import cosim

LATENT_HEAT = 2.48e6  # J/kg, as in the library's MoistAir
AIR_HEAT_CAPACITY, GAS_CONSTANT, PRESSURE = 1006.0, 287.05, 101325.0
INPUTS = {
    "ambient_temperature": 1,
    "ambient_humidity": 95,
    "vehicle_speed": {0: 0, 500: 60},
    "occupants": 4,
    "recirculation": 0.5,
    "mode": {0: 0, 300: 3, 380: 2, 500: 1, 560: 4, 620: 0},
    "airflow": {0: 400, 560: 150, 620: 400},
    "compressor_speed": {0: 5000, 380: 1500, 620: 4000, 700: 0, 760: 3000},
    "eev1_opening": 115,
    "eev2_opening": 90,
    "booster": {0: 0, 300: 0.6, 380: 0},
    "chiller_opening": {0: 0, 300: 0.7},
    "chiller_flow": 10,
    "coolant_temperature": 15,
}
RECORDED = {
    "circuit": [
        *("refrigerant_mass", "stored_energy", "heat_from_ambient"),
        *("outdoor_coil.water_from_air", "outdoor_coil.drained"),
    ],
    "cabin": [
        *("stored_heat", "envelope_loss", "liquid_water", "stored_water", "vented_water"),
        *("people.water", "people.sensible_heat", "air.leaving_temperature"),
    ],
}


def errors() -> dict[str, float]:
    """The largest error of each balance during the run, as a share of what went through it."""
    scenario = {
        "plant": {"circuit": "co2_circuit", "cabin": "cabin"},
        "inputs": INPUTS,
        "duration": 850,
        "coupling": "held",
        "step": 0.1,
        "sample_period": 0.1,
        "record": [f"{plant}.{name}" for plant, names in RECORDED.items() for name in names],
    }
    frame = cosim.run(scenario, in_process=True).runs[0].frame
    run = frame.rename(columns=lambda name: name.removeprefix("circuit.").removeprefix("cabin."))

    def error(stored: pd.Series, gain: pd.Series, supplied: pd.Series) -> float:
        gained = cumulative_trapezoid(gain, run.index, initial=0)
        total = cumulative_trapezoid(supplied, run.index)[-1]
        return float(np.abs(stored - stored.iloc[0] - gained).max() / total)

    electric = run.compressor_power + run.ptc_power + run.blower_power
    condensate = run.condensate / 3.6e6
    air = run.delivered_airflow / 3600 * PRESSURE / GAS_CONSTANT / (run.inlet_temperature + 273.15)
    leaving = run["air.leaving_temperature"] - 273.15
    into_circuit = electric + run.chiller_heat + run.heat_from_ambient + LATENT_HEAT * condensate
    into_cabin = run.occupants * run["people.sensible_heat"] - run.envelope_loss
    exhausted = air * AIR_HEAT_CAPACITY * (leaving - run.inlet_temperature)
    in_cabin = run.stored_heat - LATENT_HEAT * run.liquid_water
    settled = run["outdoor_coil.water_from_air"]
    breath = run["people.water"]
    return {
        "Refrigerant": float(np.abs(run.refrigerant_mass / run.refrigerant_mass.iloc[0] - 1).max()),
        "Energy of the circuit": error(
            run.stored_energy, into_circuit - run.heating_capacity, electric
        ),
        "Energy of circuit and cabin": error(
            run.stored_energy + in_cabin, into_circuit + into_cabin - exhausted, electric
        ),
        "Water on the outdoor coil": error(
            run.frost_mass, settled - run["outdoor_coil.drained"], settled.abs()
        ),
        "Water of the cabin and the indoor coil": error(
            run.stored_water, breath - run.vented_water - condensate, breath
        ),
    }
