"""Scenario regression: runs against their baselines and their `expect`."""

import functools
from pathlib import Path
from typing import Any

from cosim.api import run
from cosim.check.judging import judge
from cosim.check.store import FOLDER, Store
from cosim.check.verdict import Verdict
from cosim.execution.batch import Execution, run_each
from cosim.result import Result
from cosim.scenario.loader import LoadedScenario
from cosim.scenario.reading.request import Source

__all__ = ["Verdict", "check", "compare"]


def check(
    scenario: Source | LoadedScenario,
    baselines: str | Path = FOLDER,
    *,
    accept: bool = False,
    **options: Any,
) -> Verdict:
    """Run a scenario, and compare it with its baseline and its `expect`.

    Nothing is written, other than the baseline if `accept` is set and no run fails. The `options`
    are those of `cosim.run`.
    """
    where = {key: options[key] for key in ("jobs", "cluster", "in_process") if key in options}
    chosen = isinstance(scenario, LoadedScenario) and scenario.request.roles.chosen
    some = bool(options.get("controllers") or chosen)
    result = run(scenario, **options)
    return compare(result, baselines, accept=accept, some_controllers=some, **where)


def compare(
    result: Result,
    folder: str | Path = FOLDER,
    *,
    accept: bool = False,
    some_controllers: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    in_process: bool = False,
) -> Verdict:
    """Compare a result with its baseline in `folder`, and with its scenario's `expect`.

    With `accept` the result then becomes the baseline, unless a run failed. `some_controllers`
    says that only some were run, so that the others' baselines are neither missed nor dropped.
    The other arguments say where nudged runs are made, as for `cosim.run`.
    """
    store = Store(folder)
    [path] = store.paths_of([result.scenario])
    runner = functools.partial(run_each, execution=Execution(jobs, cluster, in_process))
    return judge(result, store, path, runner, accept=accept, some=some_controllers)
