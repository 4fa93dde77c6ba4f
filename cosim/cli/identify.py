"""`cosim identify`: learn a plant from time series."""

from pathlib import Path
from typing import Any

import click

from cosim.cli.options import platform_option
from cosim.tables.settings import table_options

MOST_TRIPS = 30
MOST_NOTES = 20


@click.command("identify")
@click.argument("files", metavar="CSV...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--states", metavar="A,B", multiple=True, help="The columns to predict.")
@click.option("--inputs", metavar="C,D", multiple=True, help="The columns that drive them.")
@click.option("--group", metavar="COLUMN", help="Tells the trips in one file apart.")
@click.option(
    "--hold-out", metavar="COLUMN", help="Trips that share its value are tested together."
)
@click.option(
    "--interface",
    metavar="NAME",
    help="The interface that the plant fulfils. Its signals are the default states and inputs.",
)
@click.option(
    "--model",
    type=click.Choice(["stable", "linear", "mlp"], case_sensitive=False),
    default="stable",
    help="stable (default) is fitted on free runs; the others are fitted on one step.",
)
@click.option("--step", metavar="TIME", help="The model's step; 10 s if that suits the data.")
@click.option("--smooth", metavar="TIME", help="A rolling mean over this time, such as '50 s'.")
@click.option(
    "--split",
    type=click.Choice(["groups", "time"], case_sensitive=False),
    help="Test on whole groups (default with three or more), or on later stretches of each trip.",
)
@click.option("--candidates", default=200, help="How many perceptrons mlp tries; 200 by default.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="For mlp.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default=Path("results", "identified"),
    help="Folder for the results; results/identified by default.",
)
@platform_option
@click.option("--json", "as_json", is_flag=True, help="Print metrics.json instead of the tables.")
@table_options()
def command(
    files: tuple[Path, ...],
    out: Path,
    platforms: tuple[str, ...],
    as_json: bool,
    table_settings: dict[str, Any],
    **options: Any,
) -> None:
    """Learn a plant from time series.

    Writes plant.yaml and plant.fmu, and their errors on held-out data in metrics.json and
    report.html.

    \b
    cosim identify trips.csv --group trip --states head,feet --inputs vent,ambient
    cosim identify results/*/open_loop.csv --interface cabin
    """
    from cosim.fmi.export import cross
    from cosim.identify import identification
    from cosim.report import terminal
    from cosim.report.messages import shortened
    from cosim.report.summary import json_text
    from cosim.report.text import printable

    identification.check_folder(out)
    cross.chosen(platforms)
    messages = terminal.console(stderr=True)
    with messages.status("Reading") as status:
        progress = status.update if messages.is_terminal else messages.print
        result = identification.identify(files, progress=progress, **options, **table_settings)
    for note in shortened(result.metrics["notes"], MOST_NOTES):
        messages.print(printable(f"note: {note}"), soft_wrap=True)
    try:
        result.write(out, rescue=True, platforms=platforms)
    finally:  # the figures stand even where there is no compiler
        if as_json:
            click.echo(json_text(result.metrics).encode(), nl=False)
        else:
            _show(result.description, result.metrics)
    messages.print(
        printable(f"Wrote {out / 'plant.yaml'} and {out / 'report.html'}"), soft_wrap=True
    )


def _show(description: str, metrics: dict[str, Any]) -> None:
    from cosim.identify import report
    from cosim.report import terminal

    out = terminal.console()
    out.print(description, style="bold", soft_wrap=True)
    trips = report.trip_table(metrics)
    tables = [report.search_table(metrics), *[trips] * (len(trips.rows) <= MOST_TRIPS)]
    for table in (*tables, report.state_table(metrics)):
        if table.rows:
            out.print()
            terminal.show_grid(out, table)
    out.print("", *report.headline(metrics), sep="\n", soft_wrap=True)
