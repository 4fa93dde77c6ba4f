"""Fits the car to trips in stages, each on what was measured at its own plants' edges."""

import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

import cosim
from scripts.validate import trips as measured

if TYPE_CHECKING:
    from cosim.studies.calibration.result import Calibration

OPTIONS = "controllers.dashboard.options"
UNITS = measured.GIVEN | {
    "trip": "",
    "time": "s",
    "battery_power": "W",
    "power_before": "W",
    "ptc_power": "W",
    "climate_power": "W",
    "battery_voltage": "V",
    "charge": "%",
    "battery_temperature": "degC",
    "cabin_sensor": "degC",
    "first_cabin_temperature": "degC",
    "first_battery_temperature": "degC",
    "first_charge": "1",
}
PACK = {
    "plant": {"battery": "battery"},
    "duration": 1,
    "coupling": "held",
    "inputs": {"ambient_temperature": 10},
    "signals": measured.PACK_COOLING,
    "record": ["battery.voltage"],
}
DRIVE = PACK | {
    "plant": {"battery": "battery", "drivetrain": "drivetrain"},
    "inputs": {"ambient_temperature": 10, "vehicle_speed": 0},
}
DRIVING = ["vehicle_speed", "slope", "ambient_temperature", "ptc_power"]
FIRST_VALUES = {
    "parameters.battery.start_temperature": "first_battery_temperature",
    "parameters.battery.start_charge": "first_charge",
}


@dataclass(frozen=True)
class Stage:
    """One call of `cosim.calibrate`."""

    scenario: Path | dict[str, Any]
    inputs: list[str]
    """Each follows the column of its name."""
    first_values: Mapping[str, str]
    match: Mapping[str, str]
    ranges: Mapping[str, tuple[float, float]]
    """In SI units. A fit starts from their middles, so that no earlier fit leaks in."""
    steps: int = 6
    """The budget, in sets of slopes."""
    rows: int = 1
    """So many rows are averaged into one."""


STAGES = {
    "cells": Stage(
        PACK,
        ["battery_power", "ambient_temperature"],
        FIRST_VALUES,
        {"battery.voltage": "battery_voltage", "state_of_charge": "charge"},
        {
            "parameters.battery.usable_charge": (1.6e5, 2.2e5),
            "parameters.battery.empty_voltage": (320, 360),
            "parameters.battery.full_voltage": (380, 405),
            "parameters.battery.resistance": (0.04, 0.14),
        },
    ),
    "pack": Stage(
        PACK,
        ["battery_power", "ambient_temperature"],
        FIRST_VALUES,
        {"battery_temperature": "battery_temperature"},
        {
            "parameters.battery.cell_capacity": (2e4, 2e5),
            "parameters.battery.housing_capacity": (2e4, 3e5),
            "parameters.battery.cell_conductance": (50, 1500),
            "parameters.battery.housing_loss": (1, 40),
        },
    ),
    "drivetrain": Stage(
        DRIVE,
        DRIVING,
        FIRST_VALUES,
        {"battery_power": "power_before"},
        {
            "parameters.drivetrain.mass": (1200, 1700),
            "parameters.drivetrain.rolling_coefficient": (0.005, 0.015),
            "parameters.drivetrain.cold_rolling": (0, 0.06),
            "parameters.drivetrain.drag_area": (0.4, 0.9),
            "parameters.drivetrain.loss_share": (0.02, 0.16),
            "parameters.drivetrain.copper_loss": (0, 6e-4),
            "parameters.drivetrain.running_loss": (0, 1200),
        },
    ),
    "cabin": Stage(
        measured.CABIN,
        ["vehicle_speed", "ambient_temperature", "cabin_setpoint", "first_cabin_temperature"],
        {f"{OPTIONS}.first_reading": "first_cabin_temperature"},
        {measured.SENSOR: "cabin_sensor", "climate_power": "climate_power"},
        {
            "inputs.summer_sun": (200, 900),
            "inputs.summer_drying": (0, 0.4),
            "inputs.soak_share": (0.3, 1.2),
            "inputs.recirculation": (0, 0.8),
            "parameters.hvac.heater.capacity": (1000, 7000),
            "parameters.hvac.refrigerant.carnot_share": (0.08, 0.24),
            f"{OPTIONS}.sensor_lag": (40, 200),
            f"{OPTIONS}.sensor_weight": (0, 1),
            f"{OPTIONS}.offset": (-3, 3),
            f"{OPTIONS}.cold_offset": (-2, 4),
            f"{OPTIONS}.restart_share": (0, 0.2),
            f"{OPTIONS}.gain": (2, 10),
            f"{OPTIONS}.mild_share": (0, 0.8),
            f"{OPTIONS}.weather_gain": (0.4, 2),
            f"{OPTIONS}.least_blower": (0.1, 0.4),
            f"{OPTIONS}.blower_gain": (0, 0.04),
            f"{OPTIONS}.cooling_blower_gain": (0, 0.08),
        },
        steps=8,
        rows=10,
    ),
}


def fit(trips: pd.DataFrame, names: list[str], jobs: int | None) -> Iterator["Calibration"]:
    """Fit these stages in turn, each with the values of those before."""
    climate = trips.heater_power + trips.air_conditioning_power
    rows = trips.assign(
        climate_power=climate,
        ptc_power=climate.fillna(0),
        # A run's row shows the step that ends there. A measured row is the mean of the second
        # that begins there, so an acceleration lies between two rows.
        battery_voltage=trips.groupby("trip").battery_voltage.shift(),
        power_before=(trips.battery_power + trips.groupby("trip").battery_power.shift()) / 2,
        battery_power=trips.battery_power.interpolate(limit_direction="both"),
    )
    values: dict[str, Any] = {}
    for stage in map(STAGES.__getitem__, names):
        columns = [
            "trip",
            "time",
            *stage.inputs,
            *stage.first_values.values(),
            *stage.match.values(),
        ]
        units = {name: UNITS[name] for name in columns}
        blocks = rows[list(units)].groupby(["trip", rows.groupby("trip").cumcount() // stage.rows])
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "trips.csv"
            means = blocks.mean().assign(time=blocks.time.first()).reset_index("trip")
            measured.write(means, units, file)
            found = cosim.calibrate(
                stage.scenario,
                to=file,
                group="trip",
                drive={**{name: name for name in stage.inputs}, **stage.first_values},
                match=stage.match,
                vary={path: f"{low}..{high}" for path, (low, high) in stage.ranges.items()},
                overrides={
                    path: value
                    for path, value in values.items()
                    if stage.scenario != measured.CABIN
                }
                | {path: (low + high) / 2 for path, (low, high) in stage.ranges.items()},
                runs=stage.steps * (len(stage.ranges) + 1) * trips.trip.nunique(),
                jobs=jobs,
            )
        values |= found.values
        yield found
