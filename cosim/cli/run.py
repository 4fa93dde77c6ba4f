"""`cosim run`."""

import sys

import click

from cosim.cli.main import FAILED, MISSED
from cosim.cli.options import Request, scenario_options


@click.command("run")
@scenario_options
@click.option(
    "--traces/--no-traces", default=None, help="Keep traces.  [default: unless in a large sweep]"
)
@click.option(
    "--half-step", is_flag=True, help="Run again at half the step, and show how the metrics move."
)
def command(request: Request, traces: bool | None, half_step: bool) -> None:
    """Run scenario files, folders or shipped names."""
    scenarios = request.scenarios()
    from cosim.report import summary, terminal

    status = 0
    for scenario in scenarios:
        result = request.execute(scenario, traces=traces)
        if request.as_json:
            click.echo(summary.as_json(result), nl=False)
            terminal.show_messages(result)
        else:
            terminal.show(result)
        sys.stdout.flush()
        folder = request.folder(scenario, several=len(scenarios) > 1)
        result.write(folder)
        click.echo(f"Results are in {folder}", err=True)
        status = max(status, FAILED if result.failed else MISSED if result.misses else 0)
    sys.exit(status)
