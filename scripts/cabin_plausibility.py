"""The physical cabin beside a measured car: python scripts/cabin_plausibility.py TRIPS.csv

The data are M. Steinstraeter, J. Buberger and D. Trifonov (TU Munich), "Battery and Heating Data in
Real Driving Cycles", IEEE DataPort 2020, doi:10.21227/6jr9-5235: 22 winter trips of a BMW i3, as
10 s means under the column names below. They are not part of cosim. docs/cabin.md has the method.
"""

import tempfile
from pathlib import Path
from typing import Any

import click
import pandas as pd
from scipy.optimize import brentq

import cosim
from cosim.tables import read_table

ZONES = ["front_head_temperature", "front_feet_temperature"]  # where the car has sensors
OUTLET_SHARES = {"t_defrost": 0.25, "t_vent": 0.2, "t_feetvent": 0.55}  # the model's tri-level
LARGEST_AIRFLOW = 300.0  # m³/h; at first, the heater warms its coolant rather than the air
COLD_START = 5.0  # K between head and ambient, at most
WARM_AFTER = 720.0  # s
WARMED_BY = 10.0  # K at the head
WEATHER_AND_AIR = ["ambient_temperature", "vehicle_speed", "supply_temperature", "airflow"]


def read_trips(path: Path) -> pd.DataFrame:
    """The measurements, under the names of the model's signals."""
    table = read_table(path)

    def mean_of(prefix: str) -> pd.Series:
        columns = {name: table.numbers(name) for name in table.names if name.startswith(prefix)}
        return pd.DataFrame(columns).mean(axis=1).ffill()

    signals = {
        "trip": table.texts("trip"),
        "day": table.numbers("day"),
        "time": table.numbers("time_s"),
        "heat": 1000 * table.numbers("heater_can_kw"),
        "vehicle_speed": table.numbers("speed_kmh"),
        "ambient_temperature": table.numbers("t_ambient"),
        "supply_temperature": sum(share * mean_of(name) for name, share in OUTLET_SHARES.items()),
        "front_head_temperature": mean_of("t_head"),
        "front_feet_temperature": mean_of("t_footwell"),
    }
    trips = pd.DataFrame(signals).set_index("time")
    airflow = trips.heat / heat_per_airflow(trips).clip(lower=0.1)
    return trips.assign(airflow=airflow.clip(0, LARGEST_AIRFLOW))


def heat_per_airflow(conditions: Any) -> Any:
    """The watts that bring 1 m³/h of fresh air to the supply temperature."""
    density = 101325 / (287.05 * (conditions.ambient_temperature + 273.15))
    return density * 1006 / 3600 * (conditions.supply_temperature - conditions.ambient_temperature)


def simulate(inputs: dict[str, Any], duration: float, **keys: Any) -> pd.DataFrame:
    """Run the cabin alone, on fresh air, in tri-level and with one occupant."""
    scenario = {"plant": "cabin", "inputs": inputs, "duration": duration, "sample_period": 10}
    return cosim.run(scenario | keys, in_process=True).runs[0].frame


def replay(trip: pd.DataFrame) -> dict[str, float]:
    """Give the model a trip's weather, vent temperatures and heat, and compare the warm-ups."""
    model = simulate(
        trip[WEATHER_AND_AIR].to_dict(),
        float(trip.index[-1]),
        parameters={"T_start": f"{trip[ZONES].iloc[0].mean()} degC"},
    )
    error = model[ZONES] - trip[ZONES]
    head, feet = (error**2).mean() ** 0.5
    warm = trip.front_head_temperature.iloc[0] + WARMED_BY
    car_minutes, model_minutes = (
        run.index[run.front_head_temperature >= warm].min() / 60 for run in (trip, model)
    )
    return {
        "held out": trip.day.iloc[0] % 2 == 0,
        "ambient [degC]": trip.ambient_temperature.mean(),
        "car [min]": car_minutes,
        "model [min]": model_minutes,
        "head RMSE [K]": head,
        "feet RMSE [K]": feet,
        "head bias [K]": error.front_head_temperature.mean(),
    }


def fit(trips: pd.DataFrame) -> str:
    """Fit the cabin's light parts to the warm-ups of the odd days, at the head."""
    units = dict.fromkeys([*ZONES, *WEATHER_AND_AIR, "start"], "degC")
    units |= {"vehicle_speed": "km/h", "airflow": "m3/h", "time": "s"}
    odd = trips[trips.day % 2 == 1].assign(start=lambda rows: rows[ZONES].mean(axis=1))
    table = odd.reset_index()[["trip", *units]]
    inputs = dict.fromkeys(WEATHER_AND_AIR, 20)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "warm_ups.csv"
        named = table.rename(columns={name: f"{name} [{unit}]" for name, unit in units.items()})
        named.to_csv(file, index=False)
        return cosim.calibrate(
            {"plant": "cabin", "inputs": inputs, "duration": 60, "step": 10, "sample_period": 10},
            to=file,
            group="trip",
            window=f"0..{WARM_AFTER} s",
            match="front_head_temperature",
            drive={"parameters.T_start": "start"},
            vary={"parameters.air.fittings": "2000..40000"},
            overrides={"parameters.air.fittings": 3000},
            jobs=1,
        ).summary()


def heat_needed(warm: pd.Series, duration: float) -> float:
    """The heat with which the model, from a cold start, is as warm as the car after `duration`."""
    inputs = warm[["ambient_temperature", "vehicle_speed", "supply_temperature"]].to_dict()

    def too_warm(airflow: float) -> float:
        end = simulate(inputs | {"airflow": airflow}, duration).iloc[-1]
        return float((end[ZONES] - warm[ZONES]).mean())

    return float(brentq(too_warm, 10, 600, xtol=0.1) * heat_per_airflow(warm))


@click.command()
@click.argument("path", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--fit", "fits", is_flag=True, help="Fit the warm-up instead.")
def main(path: Path, fits: bool) -> None:
    """Print the warm-up of each cold start, and the heat that keeps the cabin warm."""
    trips = read_trips(path)
    cold = trips.groupby("trip").filter(
        lambda trip: (trip.front_head_temperature - trip.ambient_temperature).iloc[0] <= COLD_START
    )
    if fits:
        click.echo(fit(cold))
        return
    each = pd.DataFrame({name: replay(trip) for name, trip in cold.groupby("trip")}, dtype=float).T
    medians = {"median": each.median(), "median, held out": each[each["held out"] == 1].median()}
    warm_ups = pd.concat([each, pd.DataFrame(medians).T])
    click.echo(f"Cold starts, with the minutes until the head is {WARMED_BY:g} K warmer")
    click.echo(warm_ups.round(1).to_string())

    warm = trips[trips.index >= WARM_AFTER].drop(columns=["trip", "day", "airflow"]).mean()
    difference = warm[ZONES].mean() - warm.ambient_temperature
    click.echo(f"\nMeans once warm\n{warm.round(1).to_string()}\n")
    click.echo("Heat per kelvin between cabin and ambient")
    click.echo(f"car: {warm.heat / difference:.0f} W/K")
    for minutes in (20, 480):
        heat = heat_needed(warm, 60 * minutes)
        click.echo(f"model after {minutes} min: {heat / difference:.0f} W/K")


if __name__ == "__main__":
    main()
