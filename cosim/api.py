"""`cosim.run`."""

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cosim.workers.pool import start_early

if TYPE_CHECKING:  # The rest is imported late, while the first worker starts.
    from cosim.plan import Scenario
    from cosim.result import Result
    from cosim.scenario.loader import Name, Source


def load(
    scenario: "Source",
    *,
    plant: "Name | Sequence[Name] | None" = None,
    controllers: Any = None,
    overrides: Mapping[str, Any] | None = None,
    in_process: bool = False,
) -> "Scenario":
    """Check a scenario without running it. The arguments are those of `run`."""
    if not in_process:
        start_early()
    from cosim.scenario import loader
    from cosim.scenario.reading.declaration import call_here
    from cosim.workers.runner import Runner

    plants = [plant] if isinstance(plant, str | os.PathLike) else plant or ()
    chosen = controllers if isinstance(controllers, list | tuple) else [controllers]
    load_with = functools.partial(
        loader.load,
        scenario,
        plants=plants,
        controllers=() if controllers is None else chosen,
        settings=overrides,
    )
    if in_process:
        return load_with(call=_call_in_process)
    with Runner() as runner:
        return load_with(call=functools.partial(runner.call, call_here))


def _call_in_process(function: Callable[..., Any], *arguments: Any, timeout: float | None) -> Any:
    from cosim.scenario.reading.declaration import call_here
    from cosim.workers.code.scripts import private_imports

    with private_imports():
        return call_here(function, *arguments)


def run(
    scenario: "Source",
    *,
    plant: "Name | Sequence[Name] | None" = None,
    controllers: Any = None,
    overrides: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    traces: bool | None = None,
    resume: str | os.PathLike[str] | None = None,
    half_step: bool = False,
    progress: bool | None = None,
    in_process: bool = False,
) -> "Result":
    """Run a scenario, and write no files unless `resume` names one.

    Bad input raises `InputError` before anything runs. A run that fails raises nothing: it has the
    status ``failed``, an `error` and a partial trace.

    Args:
        scenario: A file, a shipped name, or a dict with a scenario's keys.
        plant: Replaces the plant that has the same interface, as ``--plant`` does.
        controllers: Runs only these: names, classes, or entries as in a scenario.
        overrides: Values by path, as for ``--set``: ``{"inputs.airflow": "400 m3/h"}``.
        jobs: How many runs at once; by default, one for each core.
        cluster: The address of a dask scheduler.
        traces: Whether to keep traces; by default, unless it is a large sweep.
        resume: A file that keeps finished runs. Those that nothing has changed for are reused.
        half_step: Repeats each run at half the step: see `Run.moves` and `Run.half_step`.
        progress: Whether to show it; by default, for a sweep in a terminal or a notebook.
        in_process: Runs in this process, for a debugger, with no protection from crashes.
    """
    loaded = load(
        scenario, plant=plant, controllers=controllers, overrides=overrides, in_process=in_process
    )
    from cosim.workers.execution import Execution, execute
    from cosim.workers.progress import is_watched

    if progress is None:
        progress = bool(loaded.swept) and not in_process and is_watched()
    journals = {} if resume is None else {loaded.name: Path(resume)}
    execution = Execution(jobs, cluster, in_process, traces, half_step, progress, journals)
    [result] = execute([loaded], execution)
    return result
