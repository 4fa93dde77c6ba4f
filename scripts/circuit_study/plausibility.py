"""Heating, frost and control: what the circuit does where no measurement validates it."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
from scipy.optimize import brentq

import cosim

Row = list[str]
HEATING = ["Inlet air, °C", "m³/h", "MPa", "Supply, °C", "Discharge, °C", "kW", "COP"]
FROST = [
    *("Ambient, °C", "rpm", "kW when clear", "Half the air lost, min", "Nine tenths, min"),
    *("Frost then, kg", "Heat lost at tenfold resistance", "At nine tenths", "Defrost, s"),
]
CONTROL = ["Controller", "Settling, min", "Energy, kWh", "Peak MPa", "Peak discharge, °C"]
FULL_LOAD = {"compressor_speed": 5000, "airflow": 450, "eev1_opening": 120, "eev2_opening": 98}
PART_LOAD = {"compressor_speed": 3000, "airflow": 300, "eev1_opening": 100, "eev2_opening": 78}
CLEAR = 0.01  # kg of frost


def _run(inputs: Mapping[str, Any], duration: int, step: int) -> pd.DataFrame:
    scenario = {"plant": "co2_circuit", "inputs": inputs, "record": ["outdoor_coil.resistance"]}
    times = {"duration": duration, "step": step, "sample_period": step}
    return cosim.run(scenario | times, in_process=True).runs[0].frame


def heating() -> Iterator[Row]:
    """Full speed at -20 °C in dry air, with both valves set for a pressure."""
    for inlet, airflow, pressure in (-20, 300, 9), (0, 300, 10), (20, 300, 10):
        air = {"ambient_temperature": -20, "ambient_humidity": 0, "inlet_temperature": inlet}
        end = _at_pressure(air | {"airflow": airflow, "compressor_speed": 7000}, pressure)
        yield [
            *(f"{inlet}", f"{airflow}", f"{end.discharge_pressure:.1f}"),
            *(f"{end.supply_temperature:.0f}", f"{end.discharge_temperature:.0f}"),
            f"{end.heating_capacity / 1000:.1f}",
            f"{end.heating_capacity / end.compressor_power:.2f}",
        ]


def _at_pressure(inputs: Mapping[str, float], pressure: float) -> pd.Series:
    def steady(opening: float) -> pd.Series:
        valves = {"eev1_opening": opening, "eev2_opening": opening - 20}
        return _run({**inputs, **valves}, 3600, 3600).iloc[-1]

    return steady(brentq(lambda x: steady(x).discharge_pressure - pressure, 60, 160, xtol=0.05))


def frost() -> Iterator[Row]:
    """At rest in air of 80% humidity, with the actuators held; then a defrost from the coolant."""
    for ambient, load in (-5, FULL_LOAD), (0, FULL_LOAD), (5, FULL_LOAD), (0, PART_LOAD):
        inputs = {"ambient_temperature": ambient, "ambient_humidity": 80, **load}
        frame = _run(inputs, 3 * 3600, 10)
        lost = 1 - frame.heating_capacity / frame.heating_capacity.max()
        half, blocked = (int(frame.index[frame.blockage > share][0]) for share in (0.5, 0.9))
        tenfold = frame.index[frame["outdoor_coil.resistance"] > 10][0]
        defrost = {"mode": {0: 0, blocked: 3}, "chiller_opening": {0: 0, blocked: 1}}
        coolant = {"chiller_flow": 10, "coolant_temperature": 10}
        melting = _run(inputs | defrost | coolant, blocked + 600, 5).frost_mass.loc[blocked:]
        yield [
            *(f"{ambient}", f"{load['compressor_speed']}"),
            f"{frame.heating_capacity.max() / 1000:.1f}",
            *(f"{half / 60:.0f}", f"{blocked / 60:.0f}", f"{frame.frost_mass[blocked]:.1f}"),
            *(f"{lost[tenfold]:.0%}", f"{lost[blocked]:.0%}"),
            f"{melting.index[melting < CLEAR][0] - blocked:.0f}",
        ]


def control() -> Iterator[Row]:
    """The rig's controllers, with the rig's weights, on the cold start at -20 °C."""
    scenario = {"extends": "cold_start_-20", "plant": "co2_circuit"}
    for run in cosim.run(scenario, in_process=True).runs:
        metrics: Mapping[str, Any] = run.metrics
        settling = metrics["settling_time"]
        yield [
            f"`{run.controller}`",
            "never" if settling is None else f"{settling / 60:.1f}",
            f"{metrics['compressor_energy']:.2f}",
            f"{metrics['peak_discharge_pressure']:.2f}",
            f"{metrics['peak_discharge_temperature']:.0f}",
        ]
