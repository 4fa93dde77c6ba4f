"""`cosim check`."""

import contextlib
import sys
from pathlib import Path

import click

from cosim.cli.main import FAILED, MISSED
from cosim.cli.options import Request, print_json, scenario_options
from cosim.cli.run import JOURNAL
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

    folders = {one.name: request.folder(one, several=len(scenarios) > 1) for one in scenarios}
    journals = {one.name: folders[one.name] / JOURNAL for one in scenarios if one.swept}
    results = request.execute_all(scenarios, traces=traces or None, journals=journals)
    summary, status, some = summaries.Summary(), 0, bool(request.controllers)
    with contextlib.closing(results):
        for position, result in enumerate(results):
            verdict = compare(result, baselines, accept=accept, some_controllers=some)
            if request.as_json:
                print_json(summaries.as_json(verdict), position, len(scenarios))
            else:
                terminal.show(verdict)
            terminal.show_notes(verdict)
            sys.stdout.flush()
            summary.add(verdict, outputs.write(verdict, folder := folders[result.scenario.name]))
            (folder / JOURNAL).unlink(missing_ok=True)
            if not verdict.passed:
                click.echo(f"The report is {folder / 'report.html'}", err=True)
                status = max(status, FAILED if result.failed else MISSED)
    root = request.out or Path("results")
    write_text(junit or root / "check.xml", summary.as_junit())
    write_text(markdown or root / "check.md", summary.as_markdown())
    click.echo(summary.total, err=request.as_json)
    sys.exit(status)
