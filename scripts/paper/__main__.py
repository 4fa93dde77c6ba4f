"""Regenerates the tables and pictures of docs/paper.md: `python -m scripts.paper`."""

import os
from pathlib import Path

import click

from scripts.paper import accuracy, control, figures
from scripts.paper.control import ABLATION, TABLE_4, TABLES
from scripts.study.cases import STRATEGIES
from scripts.study.pages import DOCS, fill


@click.command(help=__doc__)
@click.option("--out", type=click.Path(path_type=Path), default="results/paper", show_default=True)
@click.option("--jobs", default=os.cpu_count() or 1)
@click.option("--reuse", is_flag=True, help="Take the weights that an earlier run left in --out.")
def main(out: Path, jobs: int, reuse: bool) -> None:
    """Train five times, run every test type, and write the page."""
    folders = sorted(out.glob("seed*")) if reuse else accuracy.trained(out, jobs)
    if not folders:
        raise click.UsageError(f"{out} holds no weights; run once without --reuse")
    tables = {
        "validation": accuracy.validation_table(folders),
        "test": accuracy.accuracy_table(folders),
    }
    for name, rows in TABLES.items():
        trainings = control.run_all(rows, STRATEGIES, folders, jobs)
        tables[name] = control.table(rows, STRATEGIES, trainings)
        if name == "transients":
            tables["headroom"] = control.headroom_table(trainings[0])
            figures.draw_transients(trainings[0], DOCS / "images" / "paper_transients.png")
    trainings = control.run_all(TABLE_4, ABLATION, folders, jobs)
    tables["ablation"] = control.table(TABLE_4, ABLATION, trainings)
    figures.draw_training(folders, DOCS / "images" / "paper_training.png")
    click.echo("\n\n".join(tables.values()))
    fill(DOCS / "paper.md", tables)


if __name__ == "__main__":
    main()
