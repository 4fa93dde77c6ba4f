"""Tunes the defaults of `pi`: `python -m scripts.mpc_study.tune_pi`."""

import inspect
from statistics import fmean

import click
import numpy as np
from cosim_controllers.networks import Array
from cosim_controllers.pi import Pi
from scipy.optimize import minimize

import cosim
from scripts.study.cases import random_cases, scenario_of
from scripts.study.steady import reachable

SEED = 11  # the study draws its cases with another
GAIN_MARGIN = 1.7  # it must do well with so much more gain too, as on a stronger heat pump
NOT_SETTLED = 1200.0  # s


def cost(run: cosim.Run) -> float:
    """The settling time, plus 30 s for each K of overshoot, less 10 s for each percent of COP."""
    metrics = {name: NOT_SETTLED if value is None else value for name, value in run.metrics.items()}
    protected = 100.0 * bool(metrics["protection_interventions"])
    efficiency = 1000.0 * float(np.log(metrics["energy_cop"]))
    return metrics["settling_time"] + 30.0 * metrics["overshoot"] + protected - efficiency


@click.command(help=__doc__)
@click.option("--plant", default="co2_heat_pump", show_default=True)
@click.option("--trials", default=60, show_default=True)
def main(plant: str, trials: int) -> None:
    """Search from the present defaults, by Nelder and Mead's method."""
    cases = [case for case in random_cases(21, SEED) if reachable(plant, case.after)]
    defaults = {name: each.default for name, each in inspect.signature(Pi).parameters.items()}

    def options(shifts: Array) -> dict[str, float]:
        steps = [0.1 if name == "pressure" else 1.0 for name in defaults]
        values = np.exp(shifts * steps) * list(defaults.values())
        return {name: float(f"{value:.3g}") for name, value in zip(defaults, values, strict=True)}

    def mean_cost(shifts: Array) -> float:
        tried = options(shifts)
        harder = tried | {"gain": GAIN_MARGIN * tried["gain"]}
        both = [{"use": "pi", "options": tried}, {"use": "pi", "name": "harder", "options": harder}]
        scenario = scenario_of(cases, both, plant)
        return fmean(map(cost, cosim.run(scenario, in_process=True, traces=False).runs))

    simplex = 0.5 * np.eye(len(defaults) + 1, len(defaults), k=-1)
    settings = {"initial_simplex": simplex, "maxfev": trials}
    found = minimize(mean_cost, simplex[0], method="Nelder-Mead", options=settings)
    click.echo(f"{options(found.x)}: {mean_cost(simplex[0]) - found.fun:.1f} s better")


if __name__ == "__main__":
    main()
