"""Checks the reversible circuit, and prints its tables: `python -m scripts.circuit_study`."""

import click

from scripts.circuit_study import drawing, plausibility, random_runs
from scripts.study.pages import DOCS, fill, markdown


@click.command(help=__doc__)
@click.option("--runs", default=500, show_default=True, help="How many random runs to make.")
@click.option("--publish", is_flag=True, help="Write the tables and the drawing into the docs.")
def main(runs: int, publish: bool) -> None:
    """Fail if a random run does."""
    outcomes = [random_runs.attempt(seed) for seed in range(runs)]
    for seed, outcome in enumerate(outcomes):
        if outcome.error:
            raise click.ClickException(f"seed {seed}: {outcome.error}")
    worst = max(outcome.mass_error for outcome in outcomes)
    rows = [[f"Refrigerant in {runs:,} random runs, none failing", f"{worst:.3%}"]]
    tables = {
        "balances": markdown(["Balance", "Largest error"], rows),
        "heating": markdown(plausibility.HEATING, plausibility.heating()),
        "frost": markdown(plausibility.FROST, plausibility.frost()),
        "control": markdown(plausibility.CONTROL, plausibility.control()),
    }
    click.echo("\n\n".join(tables.values()))
    if publish:
        fill(DOCS / "circuit.md", tables)
        drawing.draw(DOCS / "images" / "circuit.png")


if __name__ == "__main__":
    main()
