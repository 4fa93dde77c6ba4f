"""Measures `pi` and `mpc` against their targets: `python -m scripts.mpc_study`."""

from collections.abc import Callable, Sequence

import click

from scripts.mpc_study import targets
from scripts.mpc_study.robustness import robustness_table
from scripts.mpc_study.targets import CONTROLLERS, PLANT, Outcome, with_bound
from scripts.mpc_study.timing import timing_table
from scripts.study.cases import KINDS, Case, random_cases
from scripts.study.pages import DOCS, fill

SEED = 8  # of the published cases; the controllers are tuned on others
PARTS = ("paper", "random", "robustness", "timing")


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--seed", default=SEED, show_default=True)
@click.option("--bounds", default=6, show_default=True, help="For how many cases of each kind.")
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
    """Bounds go to the first cases of each kind that can miss: mpc takes over 20 s in them."""
    outcomes = _measure(cases)
    slow = [each for each in outcomes if each.least_power and each.settling > 20]
    by_kind = ([each for each in slow if each.case.kind == kind] for kind in KINDS)
    chosen = [each for group in by_kind for each in group[:bounds]]
    outcomes = [with_bound(each) if each in chosen else each for each in outcomes]
    return {
        "controllers": targets.controller_table(outcomes),
        "settling": targets.settling_table(outcomes),
        "bounds": targets.case_table(each for each in outcomes if each.bound is not None),
    }


if __name__ == "__main__":
    main()
