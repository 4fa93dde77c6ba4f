"""`cosim.run`."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cosim.errors import InputError
from cosim.workers.pool import start_early

if TYPE_CHECKING:  # The rest is imported late, while the first worker starts.
    from cosim.result import Result
    from cosim.scenario.loader import LoadedScenario
    from cosim.scenario.reading.request import Name, ScenarioRequest, Source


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
    request = _request(scenario, in_process)
    return _loaded(scenario, _changed(request, plant, controllers, overrides))


def load_driven(
    scenario: "Source | LoadedScenario",
    *,
    plant: "Name | Sequence[Name] | None" = None,
    controller: Any = None,
    overrides: Mapping[str, Any] | None = None,
    writes: str | Sequence[str] = (),
    reads: Sequence[str] = (),
    watches: Sequence[str] = (),
    period: Any = None,
    duration: Any = None,
    as_controller: bool = False,
    protection: bool = True,
    in_process: bool = False,
) -> "LoadedScenario":
    """A scenario for a `Simulation`: one run for each case, with one `controller` or none.

    The caller drives the signals in `writes`, once in each `period` (by default, in each step).
    With `as_controller`, what it writes to inputs makes no events. With `reads`, it acts after the
    controllers that write those. Inputs that it `reads` or `watches` need no other reader.
    One that was loaded with one controller, with `writes` or without `protection`, stays so.
    """
    if isinstance(writes, set | frozenset):
        raise InputError("writes cannot be a set, since their order matters; give a list")
    writes = (
        (writes,) if isinstance(writes, str) or not isinstance(writes, Iterable) else (*writes,)
    )
    if not isinstance(period, Real | str | None):
        raise InputError(f"period cannot be {period!r:.60}; give seconds, or a time as in '10 s'")
    if isinstance(controller, list | tuple):
        raise InputError("controller: a simulation has one or none; name one, not a list")
    if not all(isinstance(name, str) for name in writes) or len(set(writes)) < len(writes):
        raise InputError(f"writes cannot be {writes!r}; list signals by name, each of them once")
    request = _request(scenario, in_process)
    roles = request.roles
    if controller is None and len(roles.chosen) > 1:
        raise InputError(
            f"controller: the scenario was loaded with {', '.join(roles.chosen)}, and a "
            "simulation has one controller; name it, or 'open_loop' for none"
        )
    if controller is None and not roles.chosen:
        controller = "open_loop"
    roles = replace(
        roles,
        writes=writes or roles.writes,
        reads=tuple(reads) or roles.reads,
        watches=tuple(watches) or roles.watches,
        period=roles.period if period is None else period,
        as_controller=as_controller or roles.as_controller,
        protection=protection and roles.protection,
    )
    request = _changed(replace(request, roles=roles), plant, controller, overrides)
    if duration is not None:
        request = request.with_values({"duration": duration})
    loaded = _loaded(scenario, request)
    loaded.check_files()
    return loaded


def _request(scenario: "Source | LoadedScenario", in_process: bool) -> "ScenarioRequest":
    if not in_process:
        start_early()
    from cosim.scenario.loader import LoadedScenario
    from cosim.scenario.reading.request import read

    call = _call_in_process if in_process else _call_in_worker
    if isinstance(scenario, LoadedScenario):
        if in_process:
            scenario.keep_code()
        return replace(scenario.request, call=call)
    if not isinstance(scenario, str | os.PathLike | Mapping):
        raise InputError(f"the scenario cannot be {scenario!r:.60}; give a name, a path or a dict")
    return read(scenario, call)


def _changed(
    request: "ScenarioRequest",
    plant: "Name | Sequence[Name] | None",
    controllers: Any,
    overrides: Mapping[str, Any] | None,
) -> "ScenarioRequest":
    plants = [plant] if isinstance(plant, str | os.PathLike) else plant or ()
    plants = list(plants) if isinstance(plants, Iterable) else [plants]
    if not all(isinstance(use, str | os.PathLike) for use in plants):
        raise InputError(f"plant cannot be {plant!r:.60}; give a name or a path, or a list of them")
    if not isinstance(overrides, Mapping | None):
        raise InputError(f"overrides cannot be {overrides!r:.60}; give a dict of values by path")
    if controllers is not None:
        chosen = controllers if isinstance(controllers, list | tuple) else [controllers]
        request = request.with_controllers(chosen)
    for use in plants:
        request = request.with_plant(use)
    return request.with_values(overrides) if overrides else request


def _loaded(scenario: "Source | LoadedScenario", request: "ScenarioRequest") -> "LoadedScenario":
    from cosim.scenario import loader

    if isinstance(scenario, loader.LoadedScenario) and request == scenario.request:
        return scenario
    return loader.load(request)


def _call_in_worker(function: Callable[..., Any], *arguments: Any, timeout: float | None) -> Any:
    from cosim.scenario.reading.declaration import call_here
    from cosim.workers.lease import Lease

    with Lease() as lease:
        return lease.call(call_here, function, *arguments, timeout=timeout)


def _call_in_process(function: Callable[..., Any], *arguments: Any, timeout: float | None) -> Any:
    from cosim.scenario.reading.declaration import call_here
    from cosim.workers.code import PrivateImports

    with PrivateImports():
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
    real_time: float | None = None,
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
        real_time: Paces each run by the wall clock, at this many times its speed.
        progress: Whether to show it; by default, for a sweep in a terminal or a notebook.
        in_process: Runs in this process, for a debugger, with no protection from crashes.
    """
    if not isinstance(real_time, Real | None):
        raise InputError(f"real_time cannot be {real_time!r}; give a number above 0, or None")
    loaded = load(
        scenario, plant=plant, controllers=controllers, overrides=overrides, in_process=in_process
    )
    from cosim.execution.batch import Execution, execute
    from cosim.execution.progress import is_watched

    if progress is None:
        progress = bool(loaded.swept) and not in_process and is_watched()
    journals = {} if resume is None else {loaded.name: Path(resume)}
    pace = None if real_time is False else real_time
    execution = Execution(jobs, cluster, in_process, traces, half_step, progress, journals, pace)
    loaded.check_files()
    [result] = execute([loaded.plan()], execution)
    return result
