"""The balances of the whole car, through every mode and a stop of the compressor."""

import numpy as np
import pandas as pd
from scipy.integrate import cumulative_trapezoid

import cosim

LATENT_HEAT = 2.48e6  # J/kg, as in the library's MoistAir
AIR_HEAT_CAPACITY, GAS_CONSTANT, PRESSURE = 1006.0, 287.05, 101325.0
INPUTS = {
    "ambient_temperature": 1,
    "ambient_humidity": 95,
    "vehicle_speed": {0: 0, 400: 15, 420: 30, 500: 45, 520: 60, 740: 40, 760: 20},
    "occupants": 4,
    "door_opening": {0: 0, 200: 1, 240: 0},
    "recirculation": 0.5,
    "mode": {0: 0, 300: 3, 380: 2, 500: 1, 560: 4, 620: 0},
    "airflow": {0: 400, 560: 150, 620: 400},
    "compressor_speed": {0: 5000, 380: 1500, 620: 4000, 700: 0, 760: 3000},
    "eev1_opening": 115,
    "eev2_opening": 90,
    "booster": {0: 0, 300: 0.6, 380: 0},
    "chiller_opening": {0: 0, 300: 0.7},
    "battery_cooling": {0: 0, 300: 1, 620: 0},
    "heat_recovery": {0: 1, 500: 0, 620: 1},
    "battery_warming": {0: 0, 700: 1},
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
    "battery": ["stored_heat", "ambient_loss"],
    "drivetrain": ["stored_energy", "ambient_loss", "road_power", "brake_power"],
}


def errors() -> dict[str, float]:
    """The largest error of each balance during the run, as a share of what went through it."""
    scenario = {
        "plant": "car",
        "parameters": {"battery.start_temperature": "15 degC"},
        "inputs": INPUTS,
        "duration": 850,
        "coupling": "held",
        "step": 0.1,
        "sample_period": 0.1,
        "record": [f"{plant}.{name}" for plant, names in RECORDED.items() for name in names],
    }
    run = cosim.run(scenario, in_process=True).runs[0].frame
    circuit, cabin, battery, drive = (
        run.filter(like=f"{plant}.").rename(columns=lambda name: name.partition(".")[2])
        for plant in RECORDED
    )

    def error(stored: pd.Series, gain: pd.Series, supplied: pd.Series) -> float:
        gained = cumulative_trapezoid(gain, run.index, initial=0)
        total = cumulative_trapezoid(supplied, run.index)[-1]
        return float(np.abs(stored - stored.iloc[0] - gained).max() / total)

    condensate = run.condensate / 3.6e6
    air = run.delivered_airflow / 3600 * PRESSURE / GAS_CONSTANT / (run.inlet_temperature + 273.15)
    leaving = cabin["air.leaving_temperature"] - 273.15
    exhausted = air * AIR_HEAT_CAPACITY * (leaving - run.inlet_temperature)
    settled, breath = circuit["outdoor_coil.water_from_air"], cabin["people.water"]

    # What each FMU holds, and what it gains from outside the car. What passes between them is in
    # neither, so the whole car's balance shows whatever is lost on the way.
    in_cabin = cabin.stored_heat - LATENT_HEAT * cabin.liquid_water
    in_battery = run.stored_energy * 3.6e6 + battery.stored_heat
    in_car = circuit.stored_energy + in_cabin + in_battery + drive.stored_energy
    to_circuit = circuit.heat_from_ambient + LATENT_HEAT * condensate
    to_cabin = run.occupants * cabin["people.sensible_heat"] - cabin.envelope_loss - exhausted
    from_battery = battery.ambient_loss + run.auxiliary_power + run.fan_power
    from_drive = drive.ambient_loss + drive.road_power + drive.brake_power

    electric = run.compressor_power + run.ptc_power + run.blower_power
    into_circuit = to_circuit + electric + run.chiller_heat
    mass = circuit.refrigerant_mass
    return {
        "Refrigerant": float(np.abs(mass / mass.iloc[0] - 1).max()),
        "Energy of the circuit": error(
            circuit.stored_energy, into_circuit - run.heating_capacity, electric
        ),
        "Energy of circuit and cabin": error(
            circuit.stored_energy + in_cabin, into_circuit + to_cabin, electric
        ),
        "Energy of the whole car": error(
            in_car, to_circuit + to_cabin - from_battery - from_drive, run.battery_power
        ),
        "Water on the outdoor coil": error(
            run.frost_mass, settled - circuit["outdoor_coil.drained"], settled.abs()
        ),
        "Water of the cabin and the indoor coil": error(
            cabin.stored_water, breath - cabin.vented_water - condensate, breath
        ),
    }
