"""The car with its resistive heater beside measured trips. docs/vehicle.md has the method."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

import cosim
from scripts.validate.columns import read_column

CABIN = Path(__file__).with_name("cabin.yaml")
# That car cools its pack from about 30 °C. Only one trip shows that, so the rate is assumed.
PACK_COOLING = {
    "battery_cooling": {"formula": "battery_temperature > 30 degC", "unit": "1"},
    "chiller_heat": {"formula": "1 kW/K * max(battery_temperature - 30 degC, 0 K)", "unit": "W"},
}
UNITS = {  # of the file's columns
    "time": "s",
    "speed": "km/h",
    "elevation": "m",
    "ambient_temperature": "degC",
    "cabin_setpoint": "degC",
    "cabin_temperature": "degC",
    "battery_temperature": "degC",
    "state_of_charge": "%",
    "battery_voltage": "V",
    "battery_current": "A",
}
OPTIONAL, USUAL_CHARGE = "state_of_charge", 0.7  # it changes little but the recuperation
ONLY_FITTED = {"heater_power": "W", "air_conditioning_power": "W"}
GIVEN = {  # all that the model gets of a trip, but for three first values
    "vehicle_speed": "km/h",
    "slope": "%",
    "ambient_temperature": "degC",
    "cabin_setpoint": "degC",
}
SENSOR = "reading"
SENSOR_RANGE = (10.0, 39.84)  # °C, where the cabin's sensor clips
EMPTY, FULL = 5.0, 89.0  # % as logged, between which that car gives its 19 kWh
PARKED_EXCESS = 4.0  # K above the ambient, as in the coldest starts that the sensor can read
STRETCH = 200.0  # m, over which the slope is taken, since the elevation comes in steps


def read_trips(file: Path, *, to_fit: bool = False) -> pd.DataFrame:
    """A row in `UNITS` for each second of each trip, with what follows from them."""
    table = cosim.read_table(file)
    units, labels = (UNITS | ONLY_FITTED, ["trip", "day"]) if to_fit else (UNITS, ["trip"])
    present = [name for name in units if name != OPTIONAL or name in table]
    columns = {name: read_column(file, table, name, units[name]) for name in present}
    rows = pd.DataFrame(columns).reindex(columns=list(units))
    rows = rows.assign(**{name: table.labels(name) for name in labels}).dropna(subset="time")
    trips = []
    for name, trip in rows.groupby("trip", sort=False, dropna=False):
        place, intervals = f"{file}:{table.line(trip.index[0])}", trip.time.diff().iloc[1:]
        if (intervals <= 0).any():
            raise cosim.InputError(
                f"{place}: the times of trip {name} do not rise; give each trip its own name"
            )
        if not intervals.median() < 1.5:
            raise cosim.InputError(
                f"{place}: trip {name} has too few rows to tell its accelerations; "
                "give it one for each second"
            )
        if empty := [key for key in units if key != OPTIONAL and trip[key].isna().all()]:
            click.echo(f"{place}: trip {name} has no {', '.join(empty)}; left out", err=True)
            continue
        second = np.floor((trip.time - trip.time.iloc[0]).round(3)).astype(int)
        means = trip[list(units)].groupby(second).mean().reindex(range(second.max() + 1))
        trips.append(_derive(means.rename_axis(None)).assign(**trip[labels].iloc[0]))
    if not trips:
        raise cosim.InputError(f"{file}: no trip has all its signals; fill in the empty columns")
    return pd.concat(trips, ignore_index=True)


def _derive(trip: pd.DataFrame) -> pd.DataFrame:
    """Add the model's inputs and first values. Gaps in a scored signal stay gaps."""
    filled = trip.interpolate(limit_direction="both")
    first, speed = filled.iloc[0], filled.speed.clip(lower=0) / 3.6
    way = speed.cumsum()
    behind, ahead = (np.interp(way + x * STRETCH / 2, way, filled.elevation) for x in (-1, 1))
    clipped = ~trip.cabin_temperature.between(*SENSOR_RANGE, inclusive="neither")
    cabin = first.cabin_temperature
    if cabin <= SENSOR_RANGE[0]:  # it is colder than that, so the car has stood for long
        cabin = min(cabin, first.ambient_temperature + PARKED_EXCESS)
    charge = (trip.state_of_charge - EMPTY) / (FULL - EMPTY)
    return trip.assign(
        time=trip.index.astype(float),
        vehicle_speed=3.6 * speed,
        slope=np.clip(100 * (ahead - behind) / STRETCH, -50, 50),
        ambient_temperature=filled.ambient_temperature,
        cabin_setpoint=filled.cabin_setpoint,
        first_cabin_temperature=cabin,
        first_battery_temperature=first.battery_temperature,
        first_charge=charge.bfill().fillna(USUAL_CHARGE).clip(0, 1).iloc[0],
        charge=100 * charge,
        cabin_sensor=trip.cabin_temperature.mask(clipped),
        battery_power=-trip.battery_voltage * trip.battery_current,
    )


def predict(trip: pd.DataFrame, values: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """The whole car at the trip's times, with the shipped parameters or these `values`."""
    first = trip.iloc[0]
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "trip.csv"
        write(trip, {"time": "s", **GIVEN}, file)
        overrides = {
            "plant.drivetrain": "drivetrain",
            "plant.battery": "battery",
            **{f"signals.{name}": formula for name, formula in PACK_COOLING.items()},
            "step": 1,
            "sample_period": 1,
            "duration": float(trip.time.iloc[-1]),
            **{f"inputs.{name}": {"csv": str(file), "column": name} for name in GIVEN},
            "inputs.first_cabin_temperature": f"{first.first_cabin_temperature} degC abs",
            "controllers.dashboard.options.first_reading": float(first.first_cabin_temperature),
            "parameters.battery.start_temperature": f"{first.first_battery_temperature} degC",
            "parameters.battery.start_charge": float(first.first_charge),
            **(values or {}),
        }
        [run] = cosim.run(CABIN, overrides=overrides, in_process=True).runs
    if run.error:
        raise click.ClickException(f"trip {first.trip}: {run.error}")
    frame = run.frame.rename(columns={SENSOR: "cabin_sensor"})
    # A run's row shows the second that ends there, and a measured row the one that begins there.
    return frame.assign(battery_power=frame.battery_power.shift(-1)).set_index(trip.index)


def score(trips: pd.DataFrame, values: Mapping[str, Any] | None = None) -> dict[str, float | None]:
    """The mean relative error of a trip's energy, and two RMSEs in K over the rows of all trips."""
    model = pd.concat(predict(trip, values) for _, trip in trips.groupby("trip", sort=False))
    powers = pd.DataFrame({"model": model.battery_power, "car": trips.battery_power}).dropna()
    energies = powers.groupby(trips.trip).sum()

    def rmse(name: str) -> float | None:
        errors = (model[name] - trips[name]).dropna()
        return float(np.sqrt((errors**2).mean())) if len(errors) else None

    return {
        "energy": float((energies.model / energies.car - 1).abs().mean()),
        "cabin": rmse("cabin_sensor"),
        "battery": rmse("battery_temperature"),
        "trips": len(energies),
    }


def write(rows: pd.DataFrame, units: Mapping[str, str | None], file: Path) -> None:
    """These columns, with their units in the header."""
    header = [f"{name} [{unit}]" if unit else name for name, unit in units.items()]
    rows[list(units)].to_csv(file, header=header, index=False)
