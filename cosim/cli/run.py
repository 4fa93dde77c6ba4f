"""`cosim run`."""

import contextlib
import itertools
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cosim.cli.main import FAILED, MISSED
from cosim.cli.options import Request, print_json, scenario_options
from cosim.cli.saving import JOURNAL, Saver, claim_folders
from cosim.report import painter

if TYPE_CHECKING:
    from cosim.result import Result

REAL_TIME = "--real-time"


class _WithOptionalFactor(click.Command):
    """Takes what follows ``--real-time`` for its factor only if that is a number, and no path."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        pairs = itertools.zip_longest(args, args[1:], fillvalue="")
        spelt = [f"{one}=1" if one == REAL_TIME and not _is_factor(x) else one for one, x in pairs]
        return super().parse_args(ctx, spelt)


def _is_factor(word: str) -> bool:
    return bool(re.fullmatch(r"-?[\d.,]+(e[+-]?\d+)?x?", word)) and not Path(word).exists()


@click.command("run", cls=_WithOptionalFactor)
@scenario_options
@click.option(
    "--traces/--no-traces", default=None, help="Keep traces.  [default: unless in a large sweep]"
)
@click.option(
    "--half-step", is_flag=True, help="Run again at half the step, and show how the metrics move."
)
@click.option(
    REAL_TIME,
    type=float,
    metavar="[FACTOR]",
    help="Pace each run by the wall clock; with 10, ten times as fast.",
)
@click.option(
    "--row", type=int, metavar="N", help="Run only this row of a sweep's table, counted from 0."
)
def command(
    request: Request, traces: bool | None, half_step: bool, real_time: float | None, row: int | None
) -> None:
    """Run scenario files, folders, shipped names, FMUs or SSPs. An interrupted sweep resumes."""
    request.start_workers()
    click.get_current_context().with_resource(painter.standing_by())
    scenarios = request.scenarios(row)
    folders = {one.name: request.folder(one, several=len(scenarios) > 1) for one in scenarios}
    claim_folders(scenarios, folders, traces=traces)
    journals = {one.name: folders[one.name] / JOURNAL for one in scenarios if one.swept}
    results = request.execute_all(
        scenarios, traces=traces, half_step=half_step, journals=journals, real_time=real_time
    )
    from cosim.report.files import Files

    status = 0
    with contextlib.closing(results), Saver() as saver:
        for position, result in enumerate(results):
            files = Files(result)
            if request.as_json:
                _show_json(result, position, len(scenarios))
            else:
                _show_table(result)
            sys.stdout.flush()
            folder = folders[result.scenario.name]
            if saver.save(files.write, folder, result.scenario):
                click.echo(f"Results are in {folder}", err=True)
            status = max(status, _status(result))
    sys.exit(status)


def _show_json(result: "Result", position: int, count: int) -> None:
    from cosim.report import summary, terminal

    print_json(summary.as_json(result), position, count)
    terminal.show_messages(result)


def _show_table(result: "Result") -> None:
    from cosim.report import terminal

    terminal.show(result)


def _status(result: "Result") -> int:
    if result.failed or any(run.half_step and run.half_step.error for run in result.runs):
        return FAILED
    return MISSED if result.misses else 0
