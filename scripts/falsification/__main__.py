"""Seeks the worst cases of the shipped controllers: `python -m scripts.falsification`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

import cosim
from scripts.study.pages import DOCS, fill, markdown

HERE = Path(__file__).parent
CONTROLLERS = ("pi", "mpc", "rule", "fnn", "bfnn")
LIMITS = {"pressure": (10.0, "{:.2f} MPa"), "temperature": (135.0, "{:.0f} °C")}
REGIONS = {
    "the paper's range": ("-20..0 degC", "3..3.001 m/s", "300..550 m3/h", "35..45 degC"),
    "a wider range": ("-25..10 degC", "1..6 m/s", "200..600 m3/h", "30..55 degC"),
}


def ranges(scenario: str, region: str) -> dict[str, str]:
    """What is varied in one of the two scenarios."""
    ambient, face_velocity, airflow, setpoint = REGIONS[region]
    found = {"ambient_temperature": ambient}
    if region != "the paper's range":
        found["face_velocity"] = face_velocity
    if scenario == "cold_start":
        found |= {"airflow": airflow, "supply_setpoint": setpoint}
    else:
        for signal, step, span in (
            ("airflow", "2 min", airflow),
            ("supply_setpoint", "1 min", setpoint),
        ):
            found |= {f"{signal}.0 s": span, f"{signal}.{step}": span}
            found[f"{signal}.{step}.time"] = "10..300 s"
    return {f"inputs.{path}": span for path, span in found.items()}


def cell(facts: dict[str, Any]) -> str:
    """The highest pressure and temperature that were found, in bold where past the limit."""
    parts = []
    for name, (limit, form) in LIMITS.items():
        worst = facts["constraints"][name]
        text = form.format(limit - worst["margin"])
        parts.append(text if worst["met"] else f"**{text}**")
    failed = facts["failed_trials"]
    return ", ".join(parts) + (f"; **{failed} failed**" if failed else "")


@click.command(help=__doc__)
@click.argument("controllers", nargs=-1, type=click.Choice(CONTROLLERS))
@click.option("--runs", default=120, show_default=True, help="For each search.")
@click.option("--seed", default=1, show_default=True, help="The mends were made on others.")
@click.option("--jobs", type=int)
@click.option("--publish", is_flag=True, help="Write the table into docs/worst-cases.md.")
def main(controllers: Sequence[str], runs: int, seed: int, jobs: int | None, publish: bool) -> None:
    """Four searches for each controller. Their files go to results/falsification/."""
    searches = [(x, region) for region in REGIONS for x in ("cold_start", "steps")]
    rows = []
    for controller in controllers or CONTROLLERS:
        rows.append([f"`{controller}`"])
        for scenario, region in searches:
            study = cosim.falsify(
                HERE / f"{scenario}.yaml",
                vary=ranges(scenario, region),
                controllers=controller,
                runs=runs,
                seed=seed,
                jobs=jobs,
                out=Path(
                    "results", "falsification", f"{controller}-{scenario}-{region.split()[1][:5]}"
                ),
            )
            click.echo(f"{controller}, in {region}: {study.summary()}\n", err=True)
            rows[-1].append(cell(study.facts()))
    titles = [f"{x.replace('_', ' ').capitalize()}, in {region}" for x, region in searches]
    click.echo(table := markdown(["", *titles], rows))
    if publish:
        fill(DOCS / "worst-cases.md", {"worst": table})


if __name__ == "__main__":
    main()
