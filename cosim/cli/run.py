"""`cosim run`."""

import contextlib
import sys
from typing import TYPE_CHECKING

import click

from cosim.cli.main import FAILED, MISSED
from cosim.cli.options import Request, print_json, scenario_options
from cosim.cli.saving import JOURNAL, Saver, claim_folders

if TYPE_CHECKING:
    from cosim.result import Result


@click.command("run")
@scenario_options
@click.option(
    "--traces/--no-traces", default=None, help="Keep traces.  [default: unless in a large sweep]"
)
@click.option(
    "--half-step", is_flag=True, help="Run again at half the step, and show how the metrics move."
)
def command(request: Request, traces: bool | None, half_step: bool) -> None:
    """Run scenario files, folders or shipped names. An interrupted sweep resumes."""
    scenarios = request.scenarios()
    folders = {one.name: request.folder(one, several=len(scenarios) > 1) for one in scenarios}
    claim_folders(scenarios, folders, traces=traces)
    journals = {one.name: folders[one.name] / JOURNAL for one in scenarios if one.swept}
    results = request.execute_all(scenarios, traces=traces, half_step=half_step, journals=journals)
    status = 0
    with contextlib.closing(results), Saver() as saver:
        for position, result in enumerate(results):
            if request.as_json:
                _show_json(result, position, len(scenarios))
            else:
                _show_table(result, half_step=half_step)
            sys.stdout.flush()
            folder = folders[result.scenario.name]
            if saver.save(result.write, folder, result.scenario):
                click.echo(f"Results are in {folder}", err=True)
            status = max(status, _status(result))
    sys.exit(status)


def _show_json(result: "Result", position: int, count: int) -> None:
    from cosim.report import summary, terminal

    print_json(summary.as_json(result), position, count)
    terminal.show_messages(result)


def _show_table(result: "Result", *, half_step: bool) -> None:
    from cosim.report import terminal

    terminal.show(result)
    if half_step:
        from cosim.report.moves import show_moves

        show_moves(result)


def _status(result: "Result") -> int:
    if result.failed or any(run.half_step and run.half_step.error for run in result.runs):
        return FAILED
    return MISSED if result.misses else 0
