"""`cosim calibrate`: fit a scenario's values to measurements."""

from typing import TYPE_CHECKING, Any

import click

from cosim.cli.studying import study_command
from cosim.tables.settings import table_options

if TYPE_CHECKING:
    from cosim.studies.study import Study

_OPTIONS = (
    click.option("--to", metavar="FILE", multiple=True, help="A measurement. Repeatable."),
    click.option(
        "--match", metavar="SIGNAL=COLUMN", multiple=True,
        help="A signal to compare, and its column. Repeatable.  [default: all namesakes]",
    ),
    click.option(
        "--drive", metavar="INPUT=COLUMN", multiple=True,
        help="An input that follows a column, or a path that takes its first value. Repeatable.",
    ),
    click.option(
        "--hold-out", metavar="FILE|COLUMN=A,B", multiple=True,
        help="What is scored and not fitted; also COLUMN=LOW..HIGH. Repeatable.",
    ),
    click.option("--group", metavar="COLUMN", help="Tells the trips in one file apart."),
    click.option("--steady", is_flag=True, help="Each row is a steady point."),
    click.option("--window", metavar="FROM..TO", help="Compare only this span of time."),
    click.option(
        "--between", type=click.Choice(["hold", "linear"]),
        help="What a driving column does between two rows.  [default: hold]",
    ),
)  # fmt: skip


def _calibrate(scenarios: Any, table_settings: dict[str, Any], **given: Any) -> "Study":
    """Fit values of a scenario to measurements; with nothing to vary, compare.

    Writes best.yaml, study.json, trials.csv and report.html. Exits with 1 if the fit is not to be
    trusted.

    \b
    cosim calibrate replay.yaml --to bench.csv --match supply_temperature=T_out \\
        --vary "parameters.displacement=5 cm3..9 cm3"
    """
    from cosim.studies.calibration.study import calibrate

    return calibrate(scenarios, **given, **table_settings)


_with_options = table_options()(_calibrate)
for _option in reversed(_OPTIONS):
    _with_options = _option(_with_options)
command = study_command("calibrate")(_with_options)
