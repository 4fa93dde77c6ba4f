"""What the commands of the studies share: their options, and how they end."""

import functools
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from cosim.cli.options import Request, scenario_options

if TYPE_CHECKING:
    from cosim.scenario.loader import LoadedScenario
    from cosim.studies.study import Study

_OPTIONS = (
    click.option(
        "--vary", metavar="PATH=LOW..HIGH", multiple=True,
        help="A key to vary and its range, as in inputs.airflow=300..550. Repeatable.",
    ),
    click.option("--runs", type=int, metavar="N", help="The budget: how many runs it may take."),
    click.option(
        "--seed", type=int, default=0, metavar="N", help="The search's random seed.  [default: 0]"
    ),
)  # fmt: skip


def study_command(kind: str) -> Callable[[Callable[..., "Study"]], click.Command]:
    """Make the command `kind` of a function that takes scenarios and options, and gives a study.

    It gets the loaded scenarios, `vary`, the keywords of `StudyOptions`, and its own options.
    """

    def decorate(study: Callable[..., "Study"]) -> click.Command:
        @functools.wraps(study)
        def command(request: Request, **given: Any) -> None:
            scenarios = _loaded(request)
            folder = request.folder(scenarios[0], several=False) / ("" if request.out else kind)
            where = {"jobs": request.jobs, "cluster": request.cluster, "out": folder}
            shown = not request.in_process  # a bar would get in a debugger's way
            found = study(scenarios, **given, **where, in_process=not shown, progress=shown)
            _show(found, as_json=request.as_json)
            click.echo(f"Results are in {folder}", err=True)
            sys.exit(found.status)

        for option in reversed(_OPTIONS):
            command = option(command)
        return click.command(kind)(scenario_options(command))

    return decorate


def objective_options(command: Callable[..., "Study"]) -> Callable[..., "Study"]:
    """Add ``--minimise`` and ``--maximise``, in both spellings."""
    for verb, extreme in (("maximi", "highest"), ("minimi", "lowest")):
        names, said = (f"--{verb}se", f"--{verb}ze"), f"Seek this metric's {extreme} value."
        command = click.option(*names, metavar="METRIC", multiple=True, help=said)(command)
    return command


def _loaded(request: Request) -> list["LoadedScenario"]:
    return request.scenarios()  # type: ignore[return-value]


def _show(study: "Study", *, as_json: bool) -> None:
    from cosim.report.text import printable

    click.echo(study.as_json().encode() if as_json else printable(study.summary()), nl=not as_json)
    for note in study.all_notes:
        click.echo(f"Note: {printable(note)}", err=True)
