"""Scores the shipped plants on measurements: `python -m scripts.validate trips FILE`."""

import json
from pathlib import Path

import click

import cosim
from scripts.validate import rig, trip_fits, trips

FILE = click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))


@click.group(help=__doc__)
def main() -> None:
    """Each kind of measurement has a command that scores, and one that fits."""


@main.command("rig")
@FILE
def score_rig(file: Path) -> None:
    """Score co2_circuit on steady points of an air conditioner, without fitting, as JSON."""
    click.echo(json.dumps(rig.score(rig.read_points(file)), indent=2))


@main.command("fit-rig")
@FILE
@click.option("--hold-out", type=float, help="An ambient temperature in °C to score and not fit.")
@click.option("--every", type=click.IntRange(1), default=1, help="Fit only every Nth point.")
@click.option("--out", type=click.Path(path_type=Path), help="A folder for the fit's report.")
@click.option("--jobs", type=int)
def fit_rig(
    file: Path, hold_out: float | None, every: int, out: Path | None, jobs: int | None
) -> None:
    """Fit co2_circuit with cosim calibrate, and score the values that it finds."""
    points = rig.read_points(file)
    held = rig.at_ambient(points, hold_out)
    found = rig.fit(points[~held].iloc[::every], out, jobs)
    click.echo(found.summary())
    for label, chosen in ("Not held out", ~held), ("Held out", held):
        if chosen.any():
            click.echo(f"{label}: {json.dumps(rig.score(points[chosen], found.values))}")


@main.command("trips")
@FILE
def score_trips(file: Path) -> None:
    """Score the car with its resistive heater on measured trips, without fitting, as JSON."""
    click.echo(json.dumps(trips.score(trips.read_trips(file)), indent=2))


@main.command("fit-trips")
@FILE
@click.option("--hold-out", type=click.Choice(["odd", "even"]), help="Every other day, in order.")
@click.option("--stage", "stages", multiple=True, type=click.Choice(list(trip_fits.STAGES)))
@click.option("--jobs", type=int)
def fit_trips(file: Path, hold_out: str | None, stages: tuple[str, ...], jobs: int | None) -> None:
    """Fit the car with cosim calibrate, and score the values that it finds."""
    rows = trips.read_trips(file, to_fit=True)
    is_odd = rows.day.rank(method="dense") % 2 == 1
    held = is_odd == (hold_out == "odd") if hold_out else is_odd & False
    if held.all():
        raise cosim.InputError(f"{file}: it has only one day, so none can be held out")
    values: dict[str, object] = {}
    for found in trip_fits.fit(rows[~held], list(stages or trip_fits.STAGES), jobs):
        click.echo(found.summary())
        values |= found.values
    for label, chosen in ("Not held out", ~held), ("Held out", held):
        if chosen.any():
            click.echo(f"{label}: {json.dumps(trips.score(rows[chosen], values))}")


if __name__ == "__main__":
    try:
        main()
    except cosim.InputError as error:
        click.echo(error, err=True)
        raise SystemExit(2) from None
