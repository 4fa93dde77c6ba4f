"""Tunes the defaults of `pi`: `python -m scripts.mpc_study.tune_pi`."""

import inspect
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import click
import numpy as np
from cosim_controllers.networks import Array
from cosim_controllers.pi import FROM_DELIVERED, Pi

import cosim
from scripts.paper.control import SENSORS
from scripts.study.cases import Case, random_cases, scenario_of
from scripts.study.steady import reachable

SEED = 100  # and those that follow, one for each generation; the studies use others
GAIN_MARGIN = 1.7  # it must do well with so much more gain too, as on a stronger heat pump
NOT_SETTLED = 900.0  # s
CANDIDATES, KEPT, CASES = 16, 4, 12  # in each generation
FIRST_SPREADS = {"pressure": 0.04, "airflow_lag": 0.8, "airflow_lead": 0.8}  # of the logarithm
FIRST_SPREAD = 0.25
NOISY = {name: SENSORS[name] for name in ("supply_temperature", "delivered_airflow")}

Options = Mapping[str, float]


class Brief(Case):
    """A case that is cut short, for more trials in the same time."""

    def settings(self) -> dict[str, Any]:
        """The keys of a scenario that make it this case."""
        settings = super().settings()
        return settings | {"warm_up": settings["warm_up"] and "10 min", "duration": "10 min"}


def cost(run: cosim.Run) -> float:
    """About the settling time in s, plus 30 for each K of overshoot, less 10 for each % of COP.

    The logarithm keeps the long cold starts from outweighing the steps.
    """
    metrics = {name: NOT_SETTLED if value is None else value for name, value in run.metrics.items()}
    settling = 100.0 * math.log(metrics["settling_time"] + 30.0)
    protected = 100.0 * bool(metrics["protection_interventions"])
    efficiency = 1000.0 * math.log(metrics["energy_cop"])
    return settling + 30.0 * metrics["overshoot"] + protected - efficiency


def mean_costs(candidates: Sequence[Options], cases: Sequence[Case], plant: str) -> Array:
    """Of each candidate: as it is with exact sensors, and at a higher gain with noisy ones."""
    means = np.zeros(len(candidates))
    for weight, factor, sensors in ((0.75, 1.0, {}), (0.25, GAIN_MARGIN, NOISY)):
        entries = [
            {"use": "pi", "name": f"pi_{number}", "options": {**one, "gain": factor * one["gain"]}}
            for number, one in enumerate(candidates)
        ]
        scenario = scenario_of(cases, entries, plant) | {"sensors": sensors}
        runs = cosim.run(scenario, traces=False).runs
        means += weight * np.reshape(list(map(cost, runs)), (len(cases), -1)).mean(axis=0)
    return means


def tuned(
    start: Options, varied: Collection[str], generations: Iterable[Sequence[Case]], plant: str
) -> Options:
    """The `varied` options improved by the cross-entropy method, on new cases each time."""

    def options(point: Array) -> Options:
        values = (float(f"{value:.3g}") for value in np.exp(point))
        return {**start, **dict(zip(varied, values, strict=True))}

    draw = np.random.default_rng(SEED)
    centre = np.log([start[name] for name in varied])
    spread = np.array([FIRST_SPREADS.get(name, FIRST_SPREAD) for name in varied])
    centres = []
    for cases in generations:
        able = [Brief(**vars(case)) for case in cases if reachable(plant, case.after)]
        points = draw.normal(centre, spread, (CANDIDATES, len(centre)))
        best = points[mean_costs(list(map(options, points)), able, plant).argsort()[:KEPT]]
        spread = np.sqrt(0.6 * spread**2 + 0.4 * best.var(axis=0, ddof=1))
        centre = best.mean(axis=0)
        centres.append(centre)
        click.echo(options(centre), err=True)
    # The optimum is flat, and each generation's cases pull the centre their way.
    return options(np.mean(centres[len(centres) // 2 :], axis=0))


@click.command(help=__doc__)
@click.option("--plant", default="co2_heat_pump", show_default=True)
@click.option("--generations", default=8, show_default=True)
def main(plant: str, generations: int) -> None:
    """From the present defaults: the loops on all kinds of case, then the airflow's feedforward."""
    parameters = inspect.signature(Pi).parameters.values()
    loops = {each.name: each.default for each in parameters if each.name not in FROM_DELIVERED}
    drawn = [random_cases(3 * CASES, SEED + number) for number in range(generations)]
    found = tuned(loops | FROM_DELIVERED, loops, (cases[:CASES] for cases in drawn), plant)
    steps = ([case for case in cases if case.kind == "airflow step"] for cases in drawn[::2])
    click.echo(tuned(found, FROM_DELIVERED, steps, plant))


if __name__ == "__main__":
    main()
