"""Runs the benchmarks, and prints their tables in Markdown."""

import sys
import tempfile
from pathlib import Path

import click

from benchmarks import environment, exchange, heat_pump, side_by_side, size
from benchmarks.coupling.race import coupling
from benchmarks.side_by_side import Arena

PARTS = {
    "steps": side_by_side.steps,
    "environment": environment.environment,
    "exchange": exchange.exchange,
    "coupling": coupling,
    "sweep": side_by_side.sweep,
    "command": heat_pump.command,
    "overhead": heat_pump.overhead,
    "workers": heat_pump.workers,
    "check": size.check,
    "size": size.commands,
    "writers": size.writers,
    "train": size.training,
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option(
    "--python", "pythons", multiple=True, type=click.Path(exists=True, path_type=Path),
    help="Another Python in which peers are installed.",
)  # fmt: skip
@click.option(
    "--earlier", type=click.Path(exists=True, path_type=Path),
    help="A Python with another version of cosim, for `steps` (in place of the peers) and `sweep`.",
)  # fmt: skip
@click.option(
    "--repeats",
    type=click.IntRange(1),
    default=5,
    show_default=True,
    help="How many rounds to take the best of.",
)
def main(
    parts: tuple[str, ...], pythons: tuple[Path, ...], earlier: Path | None, repeats: int
) -> None:
    """Time cosim beside its peers; all parts, unless some are named."""
    others = [python.absolute() for python in pythons]
    arena = Arena([Path(sys.executable), *others], repeats, earlier and earlier.absolute())
    click.echo("| Work | Tool | Time | Over the first |\n|---|---|--:|--:|")
    for part in parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            for row in PARTS[part](arena, Path(folder)):
                ratio = "" if row.ratio is None else f"{row.ratio:.2f}"
                click.echo(f"| {row.work} | {row.who} | {row.figure} | {ratio} |")


main()
