"""`cosim check`."""

import contextlib
import functools
import sys
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cosim.cli.main import FAILED, MISSED, explained
from cosim.cli.options import RESULTS, Request, print_json, scenario_options
from cosim.cli.saving import JOURNAL, Saver, claim_folders
from cosim.errors import InputError, Problems

if TYPE_CHECKING:
    from cosim.check.store import Store
    from cosim.check.summaries import Summaries
    from cosim.outcome import Run
    from cosim.plan import Job, Scenario
    from cosim.result import Result

FILE = click.Path(dir_okay=False, path_type=Path)


class _Command(click.Command):
    """However it ends, no earlier verdict stays to be taken for its own."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        given = list(args)
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            lenient = {"resilient_parsing": True, "ignore_unknown_options": True}
            with contextlib.suppress(InputError, OSError):
                _retract(self.make_context(None, given, None, **lenient).params, error.message)
            raise

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (Exception, KeyboardInterrupt) as error:
            with contextlib.suppress(InputError, OSError):
                _retract(ctx.params, explained(error)[0])
            raise


def _retract(given: Mapping[str, Any], cause: str) -> None:
    from cosim.check import outputs, summaries

    root = given["out"] or RESULTS
    try:
        summaries.Files(root, given["junit"], given["markdown"]).retract(cause)
    finally:
        outputs.retract(root, given["paths"] or ())


@click.command("check", cls=_Command)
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
    request.start_workers()
    from cosim.check import store, summaries

    _retract(click.get_current_context().params, "it is still running, or was killed")
    files = summaries.Files(request.out or RESULTS, junit, markdown)
    summary = summaries.Summaries()
    status = _check(
        request, store.Store(baselines or store.FOLDER), summary, accept, traces or None
    )
    files.write(summary)
    click.echo(summary.total, err=request.as_json)
    sys.exit(status)


def _check(
    request: Request, store: "Store", summary: "Summaries", accept: bool, traces: bool | None
) -> int:
    from cosim.check import judging, outputs, summaries, terminal

    scenarios = request.scenarios()
    paths, problems = store.paths_of(scenarios), Problems()
    for scenario, path in zip(scenarios, paths, strict=True):  # Bad input stops all, and at once.
        with problems.at(path):
            judging.opened(store, scenario, path, accept=accept)
    problems.raise_any()
    folders = {
        one.name: request.folder(one, several=len(scenarios) > 1, place=store.place_of(path))
        for one, path in zip(scenarios, paths, strict=True)
    }
    claim_folders(scenarios, folders, traces=traces)
    journals = {one.name: folders[one.name] / JOURNAL for one in scenarios if one.swept}
    results = request.execute_all(scenarios, traces=traces, journals=journals)
    early = deque["Result"]()

    def run_nudged(jobs: Sequence["Job"], keep_traces: bool) -> Iterator[tuple[int, "Run"]]:
        early.extend(results)  # so that no more run at once than --jobs allows
        return request.run_each(jobs, keep_traces)

    status, some = 0, bool(request.controllers)
    with contextlib.closing(results), Saver() as saver:
        for position, path in enumerate(paths):
            result = early.popleft() if early else next(results)
            verdict = judging.judge(result, store, path, run_nudged, accept=accept, some=some)
            if request.as_json:
                print_json(summaries.as_json(verdict), position, len(scenarios))
            else:
                terminal.show(verdict)
            terminal.show_notes(verdict)
            sys.stdout.flush()
            folder = folders[result.scenario.name]
            pictures = saver.save(
                functools.partial(outputs.write, verdict), folder, result.scenario
            )
            summary.add(
                verdict, pictures or (), None if pictures is None else folder / "report.html"
            )
            if not verdict.passed:
                click.echo(f"The report is {folder / 'report.html'}", err=True)
                status = max(status, FAILED if result.failed else MISSED)
    for orphan in store.orphans(paths, _scope(request, scenarios)):
        terminal.show_orphan(orphan, on_stderr=request.as_json)
        if orphan.fails:
            summary.add_orphan(orphan.name, orphan.problem)
            status = max(status, MISSED)
    return status


def _scope(request: Request, scenarios: Sequence["Scenario"]) -> list[Path] | None:
    """The folders that were asked for; None if it was one scenario, which answers for no other."""
    folders = [Path(path) for path in request.paths if Path(path).is_dir()]
    return folders if folders or len(scenarios) > 1 else None
