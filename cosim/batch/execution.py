"""From a scenario to its result."""

from dataclasses import dataclass

from cosim.batch.local import core_count, run_locally
from cosim.isolation.execution import run_in_process
from cosim.plan import Scenario
from cosim.result import Result

FEW_RUNS = 50
"""Up to this many runs keep their traces without being asked to."""


@dataclass(frozen=True)
class Execution:
    """Where and how jobs run."""

    jobs: int | None = None
    """How many at once; by default, one for each core."""
    cluster: str | None = None
    in_process: bool = False
    traces: bool | None = None


def execute(scenario: Scenario, execution: Execution) -> Result:
    """Run every job of a scenario."""
    jobs = scenario.jobs
    keep = len(jobs) <= FEW_RUNS if execution.traces is None else execution.traces
    if execution.in_process:
        return Result(scenario, tuple(run_in_process(job, keep) for job in jobs))
    runs = dict(run_locally(jobs, execution.jobs or core_count(), keep))
    return Result(scenario, tuple(runs[position] for position in range(len(jobs))))
