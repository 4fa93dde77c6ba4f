"""`cosim.run`."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard

from cosim.errors import InputError
from cosim.workers.pool import start_early

if TYPE_CHECKING:  # The rest is imported late, while the first worker starts.
    from cosim.result import Result
    from cosim.scenario.loader import LoadedScenario, Name, Source
    from cosim.scenario.request import Request


def load(
    scenario: "Source | LoadedScenario",
    *,
    plant: "Name | Sequence[Name] | None" = None,
    controllers: Any = None,
    overrides: Mapping[str, Any] | None = None,
    in_process: bool = False,
) -> "LoadedScenario":
    """Check a scenario without running it. The arguments are those of `run`.

    What it returns can be run, and takes new values through its `bind`.
    """
    if _is_loaded(scenario) and plant is None and controllers is None and not overrides:
        return scenario
    return _loaded(_request(scenario, in_process), plant, controllers, overrides)


def load_driven(
    scenario: "Source | LoadedScenario",
    *,
    plant: "Name | Sequence[Name] | None" = None,
    controller: Any = None,
    overrides: Mapping[str, Any] | None = None,
    writes: str | Sequence[str] = (),
    period: Any = None,
    protection: bool = True,
    in_process: bool = False,
) -> "LoadedScenario":
    """A scenario for a `Simulation`: one run for each case, with one `controller` or none.

    The caller drives the signals in `writes`, once in each `period` (by default, in each step).
    One that was loaded with one controller, with `writes` or without `protection`, stays so.
    """
    writes = (writes,) if isinstance(writes, str) else tuple(writes)
    if isinstance(controller, list | tuple):
        raise InputError("controller: a simulation has one or none; name one, not a list")
    if len(set(writes)) < len(writes) or not all(isinstance(name, str) for name in writes):
        raise InputError(f"writes cannot be {writes!r}; list signals by name, each of them once")
    before = _request(scenario, in_process)
    period = before.period if period is None else period
    request = replace(before, writes=writes or before.writes, period=period)
    request = replace(request, protection=protection and before.protection)
    if controller is None and len(request.chosen) > 1:
        raise InputError(
            f"controller: the scenario was loaded with {', '.join(request.chosen)}, and a "
            "simulation has one controller; name it, or 'open_loop' for none"
        )
    if controller is None and not request.chosen:
        controller = "open_loop"
    is_same = request == before
    if _is_loaded(scenario) and is_same and plant is None and controller is None and not overrides:
        return scenario
    return _loaded(request, plant, controller, overrides)


def _is_loaded(scenario: object) -> TypeGuard["LoadedScenario"]:
    return hasattr(scenario, "bind")  # its class is imported only once a worker is on its way


def _request(scenario: "Source | LoadedScenario", in_process: bool) -> "Request":
    if not in_process:
        start_early()
    from cosim.scenario import loader

    call = _call_in_process if in_process else _call_in_worker
    if isinstance(scenario, loader.LoadedScenario):
        return replace(scenario.request, call=call)
    return loader.read(scenario, call)


def _loaded(
    request: "Request",
    plant: "Name | Sequence[Name] | None",
    controllers: Any,
    overrides: Mapping[str, Any] | None,
) -> "LoadedScenario":
    from cosim.scenario import loader

    plants = [plant] if isinstance(plant, str | os.PathLike) else plant or ()
    chosen = controllers if isinstance(controllers, list | tuple) else [controllers]
    chosen = () if controllers is None else chosen
    return loader.load(request, plants=plants, controllers=chosen, settings=overrides)


def _call_in_worker(function: Callable[..., Any], *arguments: Any, timeout: float | None) -> Any:
    from cosim.scenario.reading.declaration import call_here
    from cosim.workers.runner import Runner

    with Runner() as runner:
        return runner.call(call_here, function, *arguments, timeout=timeout)


def _call_in_process(function: Callable[..., Any], *arguments: Any, timeout: float | None) -> Any:
    from cosim.scenario.reading.declaration import call_here
    from cosim.workers.code.scripts import private_imports

    with private_imports():
        return call_here(function, *arguments)


def run(
    scenario: "Source | LoadedScenario",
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
        scenario: A file, a shipped name, a dict with a scenario's keys, or what `load` returned.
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
    from cosim.plan import Scenario
    from cosim.workers.execution import Execution, execute
    from cosim.workers.progress import is_watched

    if progress is None:
        progress = bool(loaded.swept) and not in_process and is_watched()
    journals = {} if resume is None else {loaded.name: Path(resume)}
    execution = Execution(jobs, cluster, in_process, traces, half_step, progress, journals)
    # A result keeps the plan, and not all that was read on the way to it.
    plan = Scenario(**{one.name: getattr(loaded, one.name) for one in fields(Scenario)})
    [result] = execute([plan], execution)
    return result
