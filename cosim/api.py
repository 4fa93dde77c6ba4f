"""`cosim.run`."""

import functools
import os
from collections.abc import Mapping, Sequence
from typing import Any

from cosim.batch.execution import Execution, execute
from cosim.isolation.runner import Runner
from cosim.plan import Scenario
from cosim.result import Result
from cosim.scenario import loader
from cosim.scenario.declaration import call_here
from cosim.scenario.loader import Name, Source


def load(
    scenario: Source,
    *,
    plant: Name | Sequence[Name] | None = None,
    controllers: Any = None,
    overrides: Mapping[str, Any] | None = None,
    in_process: bool = False,
) -> Scenario:
    """Check a scenario without running it. The arguments are those of `run`."""
    plants = [plant] if isinstance(plant, str | os.PathLike) else plant or ()
    chosen = controllers if isinstance(controllers, list | tuple) else [controllers]
    with Runner() as runner:
        return loader.load(
            scenario,
            plants=plants,
            controllers=() if controllers is None else chosen,
            settings=overrides,
            call=call_here if in_process else functools.partial(runner.call, call_here),
        )


def run(
    scenario: Source,
    *,
    plant: Name | Sequence[Name] | None = None,
    controllers: Any = None,
    overrides: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    traces: bool | None = None,
    in_process: bool = False,
) -> Result:
    """Run a scenario, and write no files.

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
        in_process: Runs in this process, for a debugger, with no protection from crashes.
    """
    loaded = load(
        scenario, plant=plant, controllers=controllers, overrides=overrides, in_process=in_process
    )
    return execute(loaded, Execution(jobs, cluster, in_process, traces))
