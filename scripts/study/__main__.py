"""Runs the paper's three strategies on seeded random cases: `python -m scripts.study`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import click
import numpy as np

import cosim
from scripts.study.cases import KINDS, STRATEGIES, Case, entries, random_cases, scenario_of
from scripts.study.pages import DOCS, fill, markdown
from scripts.study.steady import SAFETY_LIMITS, reachable


@click.command(help=__doc__)
@click.option("--cases", "count", default=300, show_default=True)
@click.option("--seed", default=2, show_default=True)
@click.option("--plant", default="co2_heat_pump", show_default=True)
@click.option("--weights", type=click.Path(exists=True, path_type=Path), help="For fnn and bfnn.")
@click.option("--jobs", type=int)
@click.option("--publish", is_flag=True, help="Write the table into docs/controllers.md.")
def main(
    count: int, seed: int, plant: str, weights: Path | None, jobs: int | None, publish: bool
) -> None:
    """Decide what the plant can reach, and then run all cases, reachable or not."""
    cases = random_cases(count, seed)
    under_trips = [reachable(plant, case.after) for case in cases]
    under_limits = [
        easy or reachable(plant, case.after, SAFETY_LIMITS)
        for case, easy in zip(cases, under_trips, strict=True)
    ]
    reach = {"9.5 MPa and 133 °C": under_trips, "10 MPa and 135 °C": under_limits}
    scenario = scenario_of(cases, entries(STRATEGIES, weights), plant)
    result = cosim.run(scenario, jobs=jobs, traces=False)
    for failed in result.failed:
        raise click.ClickException(str(failed.error))
    columns = [
        summary(cases, reach, [run for run in result.runs if run.controller == name])
        for name in STRATEGIES
    ]
    rows = ([label, *(column[label] for column in columns)] for label in columns[0])
    table = markdown([f"{count} cases", *STRATEGIES], rows)
    click.echo(table)
    if publish:
        fill(DOCS / "controllers.md", {plant: table})


def summary(
    cases: Sequence[Case], reach: Mapping[str, Sequence[bool]], runs: Sequence[cosim.Run]
) -> dict[str, str]:
    """One controller's figures. `reach` says which cases count, under each pair of ceilings."""
    values = {
        name: np.array([run.metrics[name] for run in runs], float) for name in runs[0].metrics
    }
    times = np.nan_to_num(values["settling_time"], nan=np.inf)
    figures = {}
    for ceilings, counted in reach.items():
        settled = np.isfinite(times[np.array(counted)])
        excluded = len(cases) - len(settled)
        label = f"Settled, of {len(settled)} in reach under {ceilings} ({excluded} excluded)"
        figures[label] = f"{settled.sum()} ({settled.mean():.1%})"
    in_reach = np.all(list(reach.values()), axis=0)
    for kind in KINDS:
        chosen = in_reach & [case.kind == kind for case in cases]
        figures[f"Median settling in reach, {kind} [s]"] = f"{np.median(times[chosen]):.0f}"
    return figures | {
        "Mean `energy_cop` in reach": f"{values['energy_cop'][in_reach].mean():.3f}",
        "Highest discharge pressure [MPa]": f"{values['peak_discharge_pressure'].max():.2f}",
        "Highest discharge temperature [°C]": f"{values['peak_discharge_temperature'].max():.0f}",
        "Cases in which the protection acts": f"{(values['protection_interventions'] > 0).sum()}",
    }


if __name__ == "__main__":
    main()
