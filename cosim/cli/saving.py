"""How `cosim run` and `cosim check` get their results into folders."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, TypeVar

import click

from cosim.cli.main import explained
from cosim.errors import InputError, Problems

if TYPE_CHECKING:
    from cosim.plan import Scenario

JOURNAL = ".resume"
"""In the folder of a sweep's results, until they are written."""

T = TypeVar("T")


def claim_folders(
    scenarios: Sequence["Scenario"], folders: Mapping[str, Path], *, traces: bool | None
) -> None:
    """Refuse, before anything runs, to replace a file of the user's. `folders` is by name."""
    from cosim.execution.batch import FEW_RUNS
    from cosim.files.folder import OutputFolder
    from cosim.report.files import planned_names
    from cosim.report.places import inputs_of

    problems = Problems()
    for scenario in scenarios:
        kept = len(scenario.jobs) <= FEW_RUNS if traces is None else traces
        with problems.at(folder := folders[scenario.name]):
            out = OutputFolder(folder)
            out.inputs = inputs_of(scenario)
            out.claim(planned_names(scenario, traces=kept))
    problems.raise_any()


class Saver:
    """Saves results. A failure ends the command only on leaving, so later results are not lost."""

    def __init__(self) -> None:
        self._failures: list[Exception] = []

    def __enter__(self) -> "Saver":
        return self

    def save(self, write: Callable[[Path], T], folder: Path, scenario: "Scenario") -> T | None:
        """What `write` gives for the folder; None if the folder stays as it was."""
        from cosim.execution import journal
        from cosim.files.ownership import rescuing

        try:
            written = rescuing(write, folder)
        except (InputError, OSError) as error:
            self._failures.append(error)
            return None
        with suppress(OSError):  # Runs that stay in it do no harm.
            journal.discard(folder / JOURNAL, scenario)
        return written

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        last = self._failures.pop() if self._failures and error is None else None
        for failure in self._failures:
            click.echo(explained(failure)[0], err=True)
        if last:
            raise last
