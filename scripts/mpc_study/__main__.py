"""Measures `pi` and `mpc` against their targets: `python -m scripts.mpc_study`."""

from collections.abc import Callable, Sequence

import click

from scripts.mpc_study import targets
from scripts.mpc_study.robustness import robustness_table
from scripts.mpc_study.targets import CONTROLLERS, PLANT, Outcome, with_bound
from scripts.mpc_study.timing import timing_table
from scripts.study.cases import Case, random_cases
from scripts.study.pages import DOCS, fill

SEED = 6  # of the published cases; the controllers are tuned on others
PARTS = ("paper", "random", "robustness", "timing")


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--seed", default=SEED, show_default=True)
@click.option("--bounds", default=20, show_default=True, help="For how many random cases.")
@click.option("--publish", is_flag=True, help="Write the tables into docs/mpc.md.")
def main(parts: Sequence[str], seed: int, bounds: int, publish: bool) -> None:
    """Run the `parts`, or all."""
    cases = random_cases(200, seed)
    makers: dict[str, Callable[[], dict[str, str]]] = {
        "paper": _paper,
        "random": lambda: _random(cases, bounds),
        "robustness": lambda: {"robustness": robustness_table(cases, seed)},
        "timing": lambda: {"timing": timing_table()},
    }
    for part in parts or PARTS:
        tables = makers[part]()
        click.echo("\n\n".join(tables.values()) + "\n")
        if publish:
            fill(DOCS / "mpc.md", tables)


def _measure(cases: Sequence[Case]) -> list[Outcome]:
    return targets.measure(cases, {name: {} for name in CONTROLLERS}, PLANT)


def _paper() -> dict[str, str]:
    outcomes = [with_bound(each) for each in _measure(targets.paper_cases())]
    return {"paper": targets.case_table(outcomes)}


def _random(cases: Sequence[Case], bounds: int) -> dict[str, str]:
    """Bounds go where they decide: to the first cases in which mpc is not twice as fast."""
    outcomes = _measure(cases)
    slower = [each for each in outcomes if each.least_power and not each.twice_as_fast]
    outcomes = [with_bound(each) if each in slower[:bounds] else each for each in outcomes]
    return {
        "controllers": targets.controller_table(outcomes),
        "settling": targets.settling_table(outcomes),
        "bounds": targets.case_table(each for each in outcomes if each.bound is not None),
    }


if __name__ == "__main__":
    main()
