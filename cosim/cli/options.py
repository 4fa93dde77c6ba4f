"""What `cosim run` and `cosim check` share: choosing scenarios, changing them, and running them."""

import functools
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cosim.errors import InputError, Problems

if TYPE_CHECKING:
    from cosim.execution.batch import Execution
    from cosim.plan import Job, Scenario
    from cosim.result import Result, Run

RESULTS = Path("results")

_OPTIONS = (
    click.argument("paths", metavar="PATH...", nargs=-1, required=True),
    click.option(
        "--plant", "plants", metavar="PLANT", multiple=True,
        help="Use this plant instead: a shipped name, a plant file or an FMU. Of several plants, "
        "it replaces the one with the same interface.",
    ),
    click.option(
        "--controller", "controllers", metavar="NAME", multiple=True,
        help="Run only this controller: a name or file.py:Class. Repeatable.",
    ),
    click.option(
        "--set", "settings", metavar="KEY=VALUE", multiple=True,
        help="Change a key, as in inputs.airflow=400m3/h. Repeatable.",
    ),
    click.option(
        "--out", type=click.Path(file_okay=False, path_type=Path), metavar="DIR",
        help="Where results go.  [default: under results/<scenario>]",
    ),
    click.option(
        "--jobs", type=click.IntRange(1, 1024), metavar="N",
        help="How many runs go at once.  [default: all cores]",
    ),
    click.option("--cluster", metavar="ADDRESS", help="Run on this dask scheduler."),
    click.option("--in-process", is_flag=True, help="Run without workers, for a debugger."),
    click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table."),
)  # fmt: skip


@dataclass(frozen=True)
class Request:
    """The shared options, as they were given."""

    paths: tuple[str, ...]
    plants: tuple[str, ...]
    controllers: tuple[str, ...]
    settings: tuple[str, ...]
    out: Path | None
    jobs: int | None
    cluster: str | None
    in_process: bool
    as_json: bool

    def start_workers(self) -> None:
        """Let the first worker start while this process imports the rest."""
        from cosim.workers.pool import start_early

        if not self.in_process:
            start_early()

    def scenarios(self, row: int | None = None) -> list["Scenario"]:
        """Load every scenario, so that all bad input is reported before anything runs."""
        from cosim.preloading import preload

        self.start_workers()
        preload(["cosim.scenario.loader", "cosim.execution.batch", "cosim.report.files"])
        from cosim.api import load
        from cosim.scenario.reading.catalog import scenario_files, told_apart

        problems, found = Problems(), []
        overrides = dict(map(_setting, self.settings))
        for path in scenario_files(self.paths):
            with problems.at(path):
                found.append(
                    load(
                        path,
                        plant=self.plants,
                        controllers=self.controllers,
                        overrides=overrides,
                        in_process=self.in_process,
                    )
                )
        problems.raise_any()
        return told_apart(found if row is None else [one.row(row) for one in found])

    def folder(self, scenario: "Scenario", *, several: bool, place: Path | None = None) -> Path:
        """Where a scenario's results go. With several, `--out` holds a folder for each."""
        from cosim.report.places import own_folder
        from cosim.report.text import file_names

        folder = self.out or RESULTS
        if several or not self.out:
            names = (*scenario.folders, scenario.own_name)
            folder /= place or Path(*(file_names([name])[name] for name in names))
        if not self.out:
            folder = own_folder(scenario, RESULTS, folder)
        if Path(str(folder).lower()).is_relative_to(RESULTS / "baselines"):
            raise InputError(f"{folder}: this is where baselines are; name another --out")
        return folder

    def execute_all(
        self,
        scenarios: Sequence["Scenario"],
        *,
        traces: bool | None = None,
        half_step: bool = False,
        real_time: float | None = None,
        journals: Mapping[str, Path] | None = None,
    ) -> Generator["Result", None, None]:
        """Each scenario's result, in their order. Later ones run meanwhile, so close this."""
        from cosim.execution.batch import execute

        return execute(scenarios, self._execution(traces, half_step, journals or {}, real_time))

    def run_each(self, jobs: Sequence["Job"], keep_traces: bool) -> Iterator[tuple[int, "Run"]]:
        """Each job's position and its run, as they finish."""
        from cosim.execution.batch import run_each

        return run_each(jobs, keep_traces, self._execution(keep_traces, False, {}, None))

    def _execution(
        self,
        traces: bool | None,
        half_step: bool,
        journals: Mapping[str, Path],
        real_time: float | None,
    ) -> "Execution":
        from cosim.execution.batch import Execution

        where = self.jobs, self.cluster, self.in_process
        shown = not self.in_process  # a bar would get in a debugger's way
        return Execution(*where, traces, half_step, shown, journals, real_time)


platform_option = click.option(
    "--platform",
    "platforms",
    metavar="NAME",
    multiple=True,
    help="Also cross-compile for this platform, such as x86_64-windows, or for all; repeatable.",
)


def print_json(text: str, position: int, count: int) -> None:
    """Print one of `count` scenarios' documents. Several make one list, so that stdout parses."""
    if count > 1:
        opening, closing = "[" if position == 0 else "", "]" if position == count - 1 else ","
        text = f"{opening}{text.rstrip()}{closing}\n"
    click.echo(text.encode(), nl=False)


def _setting(text: str) -> tuple[str, Any]:
    from cosim.scenario.reading.yaml import value_of

    key, equals, value = text.partition("=")
    if not (equals and value.strip()):
        raise InputError(f"--set {text}: there is no value; write KEY=VALUE, or KEY=null to remove")
    return key.strip(), value_of(value, f"--set {key}")


def scenario_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the shared options to a command, which gets them as its first argument, a `Request`."""

    @functools.wraps(command)
    def with_request(**given: Any) -> None:
        request = Request(**{field.name: given.pop(field.name) for field in fields(Request)})
        command(request, **given)

    for option in reversed(_OPTIONS):
        with_request = option(with_request)
    return with_request
