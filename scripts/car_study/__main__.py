"""Prints the tables of docs/car.md: `python -m scripts.car_study [PART...]`."""

from collections.abc import Mapping
from typing import Any

import click

import cosim
from scripts.car_study import attacks, balances, figure, published, random_runs, tuning
from scripts.car_study.drives import Ranges, ranges, unconditioned
from scripts.study.pages import DOCS, fill, markdown

SCENARIOS = ["wltc_-20", "wltc_-7", "wltc_23", "wltc_35", "frost_2"]
AMBIENTS = [-20, -14, -7, 0, 5, 10, 15, 20, 23, 29, 35, 40]
TABULATED = [-20, -7, 0, 10, 23, 35, 40]
VARIANTS: dict[str, dict[str, object]] = {
    "No heat pump: `heating: booster`": {"heating": "booster"},
    "No recirculation: `recirculation: 0`": {"recirculation": 0},
    "Waste heat unused": {"heat_recovery": False, "battery_warming": False},
    "Waste heat only to the heat pump": {"battery_warming": False},
    **{f"`heating: {name}`": {"heating": name} for name in ("rule", "fnn", "bfnn", "mpc")},
    "`pi` with the rig's options": {"pi_gain": 231, "pi_reset_time": 11.7, "pi_pressure": 7.12},
}
WINTERS = [-20, -7, 5]
RANDOM_RUNS, SEARCH_RUNS = 300, 250


def _scenarios() -> str:
    def row(name: str) -> list[str]:
        metrics: Mapping[str, Any] = cosim.run(name, in_process=True).runs[0].metrics
        return [
            *(f"`{name}`", f"{metrics['consumption']:.0f}", f"{metrics['range']:.0f}"),
            f"{metrics['time_to_comfort'] / 60:.1f}",
            *(f"{metrics[key]:.0f}" for key in ("time_fogged", "time_beyond_limits")),
        ]

    header = ["Scenario", "Wh/km", "Range, km", "Comfort after, min", "Fogged, s"]
    return markdown([*header, "Beyond limits, s"], map(row, SCENARIOS))


def _range(publish: bool) -> str:
    heat_pump = {ambient: ranges(ambient, heating="pi") for ambient in AMBIENTS}
    resistive = {ambient: ranges(ambient, heating="booster") for ambient in AMBIENTS}
    off = {ambient: unconditioned(ambient) for ambient in AMBIENTS}
    if publish:
        figure.draw(DOCS / "images" / "range.png", heat_pump, resistive, off)

    def row(ambient: int) -> list[object]:
        cars = [one[ambient] for one in (off, heat_pump, resistive)]
        return [ambient, *(f"{x.long_drive:.0f} ({x.short_trips:.0f}){_misses(x)}" for x in cars)]

    header = ["°C", "No climate control", "With the heat pump", "With a resistive heater"]
    return markdown(header, map(row, TABULATED))


def _worth() -> str:
    usual = {ambient: ranges(ambient, heating="pi") for ambient in WINTERS}

    def change(ambient: int, options: Mapping[str, object]) -> str:
        found, before = ranges(ambient, **options), usual[ambient]
        long, short = found.long_drive - before.long_drive, found.short_trips - before.short_trips
        return f"{long:+z.1f} ({short:+z.1f}){_misses(found)}"

    first = ["As shipped", *(f"{x.long_drive:.1f} ({x.short_trips:.1f})" for x in usual.values())]
    rows = [[name, *(change(x, options) for x in WINTERS)] for name, options in VARIANTS.items()]
    return markdown(["", *(f"{ambient} °C" for ambient in WINTERS)], [first, *rows])


def _misses(found: Ranges) -> str:
    return "".join(f", misses `{name}`" for name in sorted(found.missed))


def _balances() -> str:
    rows = [[name, f"{error:.3%}"] for name, error in balances.errors().items()]
    for seed in range(RANDOM_RUNS):
        if error := random_runs.attempt(seed, coupling="held"):
            raise click.ClickException(f"seed {seed}: {error}")
    return markdown(
        ["Check", "Largest error"], [*rows, [f"{RANDOM_RUNS} random runs", "None fails"]]
    )


PARTS = ["scenarios", "range", "kept", "worth", "plausible", "tuning", "attacks", "balances"]


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--publish", is_flag=True, help="Write the tables and the figure into the docs.")
def main(parts: tuple[str, ...], publish: bool) -> None:
    """Fail if a run does."""
    makers = {
        "scenarios": _scenarios,
        "range": lambda: _range(publish),
        "kept": lambda: markdown(published.HEADER, published.ranges_kept()),
        "worth": _worth,
        "plausible": lambda: markdown(published.HEADER, published.heating_and_frost()),
        "tuning": lambda: markdown(tuning.HEADER, tuning.rows(SEARCH_RUNS)),
        "attacks": lambda: markdown(attacks.HEADER, attacks.rows(SEARCH_RUNS)),
        "balances": _balances,
    }
    for part in parts or PARTS:
        table = makers[part]()
        click.echo(f"{table}\n")
        if publish:
            fill(DOCS / "car.md", {part: table})


if __name__ == "__main__":
    main()
