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
    tables = {
        "validation": accuracy.validation_table(folders),
        "test": accuracy.test_table(folders),
    }
    for name, rows in TABLES.items():
        results = control.run(rows, STRATEGIES, folders[0], jobs)
        tables[name] = control.table(rows, STRATEGIES, [results])
        if name == "transients":
            figures.draw_transients(results, DOCS / "images" / "paper_transients.png")
    trainings = [control.run(TABLE_4, ABLATION, folder, jobs) for folder in folders]
    tables["ablation"] = control.table(TABLE_4, ABLATION, trainings)
    figures.draw_training(folders, DOCS / "images" / "paper_training.png")
    click.echo("\n\n".join(tables.values()))
    fill(DOCS / "paper.md", tables)


if __name__ == "__main__":
    main()
