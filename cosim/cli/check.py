"""`cosim check`."""

import sys
from pathlib import Path

import click

from cosim.cli.main import FAILED, MISSED
from cosim.cli.options import Request, scenario_options
from cosim.errors import Problems

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("check")
@scenario_options
@click.option("--accept", is_flag=True, help="Make the results the baselines, unless a run fails.")
@click.option(
    "--baselines", type=click.Path(file_okay=False, path_type=Path), metavar="DIR",
    help="Where the baselines are.  [default: results/baselines]",
)  # fmt: skip
@click.option("--junit", type=FILE, help="JUnit XML.  [default: results/check.xml]")
@click.option(
    "--markdown", type=FILE, help="A summary for a pull request.  [default: results/check.md]"
)
@click.option("--traces", is_flag=True, help="Compare the curves of a large sweep too.")
def command(
    request: Request,
    accept: bool,
    baselines: Path | None,
    junit: Path | None,
    markdown: Path | None,
    traces: bool,
) -> None:
    """Run scenarios, and compare them with their baselines and `expect`."""
    scenarios = request.scenarios()
    from cosim.check import baseline, compare, outputs, summaries, terminal
    from cosim.files import write_text

    baselines = baselines or baseline.FOLDER
    problems = Problems()
    for scenario in scenarios:  # A damaged baseline is bad input, and found before anything runs.
        with problems.at(path := baseline.path_of(scenario, baselines)):
            baseline.read(path)
    problems.raise_any()

    summary, status = summaries.Summary(), 0
    for scenario in scenarios:
        result = request.execute(scenario, traces=traces or None)
        verdict = compare(
            result, baselines, accept=accept, some_controllers=bool(request.controllers)
        )
        if request.as_json:
            click.echo(summaries.as_json(verdict), nl=False)
        else:
            terminal.show(verdict)
        terminal.show_notes(verdict)
        sys.stdout.flush()
        folder = request.folder(scenario, several=len(scenarios) > 1)
        summary.add(verdict, outputs.write(verdict, folder))
        if not verdict.passed:
            click.echo(f"The report is {folder / 'report.html'}", err=True)
        status = max(status, FAILED if result.failed else 0 if verdict.passed else MISSED)
    write_text(junit or (request.out or Path("results")) / "check.xml", summary.as_junit())
    write_text(markdown or (request.out or Path("results")) / "check.md", summary.as_markdown())
    click.echo(summary.total, err=request.as_json)
    sys.exit(status)
