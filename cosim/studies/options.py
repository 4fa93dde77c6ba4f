"""What every study is told: its scenarios, its budget, and where it runs and writes."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

from cosim.api import load
from cosim.errors import InputError, Problems
from cosim.execution.batch import Execution
from cosim.execution.progress import is_watched
from cosim.scenario.loader import LoadedScenario
from cosim.scenario.reading.catalog import scenario_files

MOST_RUNS = 1_000_000
JOURNAL = ".resume"


@dataclass(frozen=True, kw_only=True)
class StudyOptions:
    """The keyword arguments that all studies take. Most are those of `cosim.run`."""

    runs: int | None = None
    """The budget: how many simulations the search may take."""
    seed: int = 0
    out: str | os.PathLike[str] | None = None
    """The folder for its files, from which it also resumes. Without one, nothing is written."""
    plant: Any = None
    controllers: Any = None
    overrides: Mapping[str, Any] | None = None
    jobs: int | None = None
    cluster: str | None = None
    in_process: bool = False
    progress: bool | None = None

    def __post_init__(self) -> None:
        if self.runs is not None and not _is_whole(self.runs, 1, MOST_RUNS):
            raise InputError(
                f"--runs cannot be {self.runs!r}; give a whole number from 1 to {MOST_RUNS:,}"
            )
        if not _is_whole(self.seed, 0, 2**32 - 1):
            raise InputError(f"--seed cannot be {self.seed!r}; give a whole number from 0 to 2³²-1")

    @property
    def folder(self) -> Path | None:
        """`out`, as a path."""
        return None if self.out is None else Path(self.out)

    @property
    def execution(self) -> Execution:
        """Where its jobs run."""
        shown = (is_watched() and not self.in_process) if self.progress is None else self.progress
        return Execution(self.jobs, self.cluster, self.in_process, progress=shown)

    def load(self, scenarios: Any) -> list[LoadedScenario]:
        """One scenario or a list of them, each as `cosim.load` takes it, or folders."""
        problems, found = Problems(), []
        for source in _sources(as_list(scenarios)):
            with problems.at(source):
                found.append(
                    load(
                        source,
                        plant=self.plant,
                        controllers=self.controllers,
                        overrides=self.overrides,
                        in_process=self.in_process,
                    )
                )
                found[-1].check_files()
        problems.raise_any()
        if not found:
            raise InputError("the study has no scenario; name one or more")
        return found


def as_list(given: Any) -> list[Any]:
    """An argument that may be nothing, one thing or several."""
    if given is None:
        return []
    is_one = isinstance(given, str | Mapping) or not isinstance(given, Iterable)
    return [given] if is_one else list(given)


def _sources(given: Sequence[Any]) -> list[Any]:
    is_named = [isinstance(one, str | os.PathLike) for one in given]
    if all(is_named):
        return scenario_files(given)
    pairs = zip(given, is_named, strict=True)
    return [x for one, named in pairs for x in (scenario_files([one]) if named else [one])]


def _is_whole(number: object, least: int, most: int) -> bool:
    is_integer = isinstance(number, Integral) and not isinstance(number, bool)
    return is_integer and least <= int(number) <= most  # type: ignore[call-overload]
