"""The measured benchmark of docs/identify.md: python scripts/cabin_benchmark.py TRIPS.csv

The data are M. Steinstraeter, J. Buberger and D. Trifonov (TU Munich), "Battery and Heating Data in
Real Driving Cycles", IEEE DataPort 2020, doi:10.21227/6jr9-5235: 22 winter trips of a BMW i3, as
10 s means under the column names below. They are not part of cosim.

Each day is held out in turn. A model and all its settings come from the other days alone. The
default method was designed on those trips, so --others tests it on six that played no part in that.
"""

import statistics
import tempfile
from pathlib import Path
from time import process_time
from typing import Any

import click
import pandas as pd

from cosim.identify import identify
from cosim.tables import read_table

# Our names, and those in the authors' files.
STATES = {
    "t_head_driver": "Temperature Head Driver",
    "t_head_codriver": "Temperature Head Co-Driver",
    "t_footwell_driver": "Temperature Footweel Driver",
    "t_footwell_codriver": "Temperature Footweel Co-Driver",
}
INPUTS = {
    "t_defrost_lat_l": "Temperature Defrost lateral left",
    "t_defrost_lat_r": "Temperature Defrost lateral right",
    "t_defrost_c": "Temperature Defrost central",
    "t_defrost_c_l": "Temperature Defrost central left",
    "t_defrost_c_r": "Temperature Defrost central right",
    "t_feetvent_codriver": "Temperature Feetvent Co-Driver",
    "t_feetvent_driver": "Temperature Feetvent Driver",
    "t_vent_r": "Temperature Vent right #1",
    "t_vent_c_r": "Temperature Vent central right",
    "t_vent_c_l": "Temperature Vent central left",
    "t_vent_r2": "Temperature Vent right #2",
    "t_ambient": "Ambient Temperature",
    "speed_kmh": "Velocity",
}
OTHER_DAYS = {"B21": 10, "B22": 10, "B27": 12, "B28": 12, "B29": 12, "B37": 21}  # of January 2020
STEP = 10  # s


@click.command()
@click.argument("trips", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--others",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder with the authors' TripB21.csv, B22, B27, B28, B29 and B37.",
)
@click.option("--mlp", is_flag=True, help="Also try the paper's perceptron, which takes minutes.")
def main(trips: Path, others: Path | None, mlp: bool) -> None:
    """Print the free-run RMSE of the paper's models and of the default one."""
    models = ["linear", *["mlp"] * mlp, "stable"]
    starts: list[float] = []
    errors = {model: _held_out(trips, model) for model in models[:-1]}
    # Progress is reported before each fit, and the first is on all trips.
    errors["stable"] = _held_out(trips, "stable", progress=lambda _: starts.append(process_time()))
    _show("Each day held out", errors)
    if others:
        _on_other_trips(pd.read_csv(trips), others, models)
    click.echo(f"One stable fit takes {starts[1] - starts[0]:.1f} s of CPU time.")


def _held_out(file: Path, model: Any, **options: Any) -> Any:
    """The errors of the free runs."""
    options |= {"states": list(STATES), "inputs": list(INPUTS), "group": "trip", "hold_out": "day"}
    return identify(file, model=model, **options).metrics["free_run"]


def _on_other_trips(known: pd.DataFrame, folder: Path, models: list[str]) -> None:
    others = pd.concat(_means(folder, trip) for trip in OTHER_DAYS)
    both = pd.concat([known.assign(day="known"), others.assign(day="other")])
    with tempfile.TemporaryDirectory() as scratch:
        for title, frame in (("Fitted on the 22", both), ("The six alone, by day", others)):
            frame.to_csv(file := Path(scratch, "trips.csv"), index=False)
            errors = {}
            for model in models:
                scored = _held_out(file, model)["trips"]
                errors[model] = _pooled({trip: scored[trip] for trip in OTHER_DAYS})
            _show(title, errors)


def _means(folder: Path, trip: str) -> pd.DataFrame:
    table = read_table(folder / f"Trip{trip}.csv")
    columns = {ours: table.numbers(theirs) for ours, theirs in (STATES | INPUTS).items()}
    means = pd.DataFrame(columns).groupby(table.seconds() // STEP * STEP).mean().round(2)
    means = means.iloc[:-1]  # as in the 22: the last step is not whole
    return means.reset_index(names="time_s").assign(trip=trip, day=OTHER_DAYS[trip])


def _pooled(trips: dict[str, Any]) -> dict[str, Any]:
    errors = [one["rmse"] for one in trips.values()]
    scored = [one["samples"] for one in trips.values()]
    pooled = statistics.fmean([error**2 for error in errors], scored) ** 0.5
    return {"trips": trips, "median_trip_rmse": statistics.median(errors), "rmse": pooled}


def _show(title: str, by_model: dict[str, Any]) -> None:
    errors = list(by_model.values())
    rows = {
        name: [error[part][name]["rmse"] for error in errors]
        for part in ("trips", "states")
        for name in errors[0].get(part, ())
    }
    rows["median trip"] = [error["median_trip_rmse"] for error in errors]
    rows["pooled"] = [error["rmse"] for error in errors]
    table = pd.DataFrame(rows, index=list(by_model)).T
    click.echo(f"{title}, RMSE [K]\n{table.to_string(float_format='%.2f')}\n")


if __name__ == "__main__":
    main()
