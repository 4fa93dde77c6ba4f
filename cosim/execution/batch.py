"""From scenarios to their results."""

import contextlib
import functools
import math
import sys
from collections import deque
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from cosim.errors import InputError
from cosim.execution.consistency import Readings
from cosim.execution.half_step import halved, paired
from cosim.execution.progress import Progress
from cosim.execution.task import Finished, JobTask
from cosim.identity import code_in
from cosim.outcome import Run
from cosim.plan import Job, Scenario
from cosim.report.messages import error_kind
from cosim.report.ranking import most_telling
from cosim.result import Result
from cosim.simulation.job import never_run, run_in_process
from cosim.workers.code.settings import differences
from cosim.workers.lease import Lease
from cosim.workers.local import run_locally
from cosim.workers.task import Arrivals

if TYPE_CHECKING:
    from cosim.execution.journal import Journal

FEW_RUNS = 50
"""Up to this many runs keep their traces without being asked to; of more, this many failed ones."""
FEWEST_WORST, MOST_WORST = 10, 40
"""Of more runs, the worst tenth keep their traces too, within these bounds."""


@dataclass(frozen=True)
class Execution:
    """Where and how jobs run."""

    jobs: int | None = None
    """How many at once; by default, one for each core."""
    cluster: str | None = None
    in_process: bool = False
    traces: bool | None = None
    half_step: bool = False
    progress: bool = False
    journals: Mapping[str, Path] = field(default_factory=dict)
    """By a scenario's name, the file that it resumes from and adds its runs to."""
    real_time: float | None = None
    """Simulated seconds for each of the wall clock. Such runs take turns, and never resume."""

    def __post_init__(self) -> None:
        if self.jobs is not None and not (hasattr(self.jobs, "__index__") and self.jobs > 0):
            raise InputError(f"jobs cannot be {self.jobs!r}; give a whole number above 0, or None")
        if self.real_time is not None and not 0 < self.real_time < math.inf:
            raise InputError(f"the real-time factor cannot be {self.real_time}; give one above 0")
        if self.in_process and self.cluster is not None:
            raise InputError("a run cannot be both in this process and on a cluster; choose one")


def execute(scenarios: Sequence[Scenario], execution: Execution) -> Generator[Result, None, None]:
    """Each scenario's result, in their order. Later ones run meanwhile, until this is closed."""
    batches = [_Batch(number, one, execution) for number, one in enumerate(scenarios)]
    tasks = [task for batch in batches for task in batch.tasks]
    total = sum(batch.size for batch in batches)
    progress = Progress(total, total - len(tasks), shown=execution.progress)
    waiting = deque(batches)
    with contextlib.closing(arrivals_of(tasks, execution)) as arrivals:
        try:
            while waiting:
                if len(waiting[0].runs) == waiting[0].size:
                    progress.clear()
                    waiting[0].repeat_outdated()
                    yield waiting.popleft().result()
                    continue
                for task, finished in (arrived := next(arrivals)):
                    batches[task.group].add(task, finished)
                    progress.done += 1
                    progress.failed += finished.run.error is not None
                for number in {task.group for task, _ in arrived}:
                    if journal := batches[number].journal:
                        journal.add(one for one in arrived if one[0].group == number)
                progress.show()
        finally:
            progress.clear()


def run_each(
    jobs: Sequence[Job], keep_traces: bool, execution: Execution
) -> Generator[tuple[int, Run], None, None]:
    """Each job's position and its run, as they finish. None is kept here."""
    tasks = [JobTask(0, position, job, keep_traces) for position, job in enumerate(jobs)]
    progress = Progress(len(tasks), 0, shown=execution.progress)
    with contextlib.closing(arrivals_of(tasks, execution)) as arrivals:
        try:
            for arrived in arrivals:
                yield from ((task.position, finished.run) for task, finished in arrived)
                progress.done += len(arrived)
                progress.show()
        finally:
            progress.clear()


def arrivals_of(tasks: Sequence[JobTask], execution: Execution) -> Arrivals[JobTask]:
    """Run tasks where `execution` says."""
    if execution.in_process:
        return ([(task, Finished(run_in_process(task.job, task.keeps_output)))] for task in tasks)
    at_once = execution.jobs or (1 if execution.real_time else None)
    if execution.cluster is not None:
        from cosim.workers.cluster import run_on_cluster

        return run_on_cluster(tasks, execution.cluster, at_once)
    return run_locally(tasks, at_once)


def unshared_settings(jobs: Sequence[Job]) -> list[str]:
    """Notes on what this process has set in libraries, and workers will not have."""
    with Lease() as lease:
        return differences(code_in(jobs), functools.partial(lease.call, timeout=jobs[0].timeout))


class _Batch:
    """The runs of one scenario as they come in. Those at half the step follow the others."""

    def __init__(self, number: int, scenario: Scenario, execution: Execution) -> None:
        self.scenario, self._execution = scenario, execution
        jobs = [*scenario.jobs, *map(halved, scenario.jobs if execution.half_step else ())]
        if execution.real_time:
            jobs = [replace(job, real_time=execution.real_time) for job in jobs]
        few = len(scenario.jobs) <= FEW_RUNS
        keep = few if execution.traces is None else execution.traces
        self.size = len(jobs)
        self.runs: dict[int, Run] = {}
        self._failed: dict[str, set[int]] = {}
        self._readings = Readings()
        self._notes = [] if execution.in_process else unshared_settings(scenario.jobs)
        self._all = [JobTask(number, position, job, keep) for position, job in enumerate(jobs)]
        for task in self._all:
            if task.job.failure is not None:
                self.add(task, Finished(never_run(task.job, task.job.failure)))
        self.journal: Journal | None = None
        path = execution.journals.get(scenario.name)
        if path and not (execution.in_process or execution.real_time):
            self._resume(path, self._all, execution)
        self.tasks = [task for task in self._all if task.position not in self.runs]

    def _resume(self, path: Path, tasks: list[JobTask], execution: Execution) -> None:
        from cosim.execution.journal import Journal, tag_of

        def repeat(some: Sequence[JobTask]) -> list[tuple[JobTask, Finished]]:
            with contextlib.closing(arrivals_of(some, execution)) as arrivals:
                return [one for arrived in arrivals for one in arrived]

        self.journal = Journal(path, tag_of(self.scenario))
        recalled = self.journal.recall(tasks, repeat)
        for task, finished in recalled:
            self.add(task, finished)
        if recalled and execution.progress:
            message = f"resuming, with {len(recalled):,} of {self.size:,} runs already finished"
            print(f"{self.scenario.name}: {message}", file=sys.stderr)

    def add(self, task: JobTask, finished: Finished) -> None:
        """Keep a run. Without traces, only the first failures of each kind keep their output."""
        self.runs[task.position] = run = finished.run
        self._readings.add(task.position, finished.dependencies)
        if run.error is not None and not task.keeps_output:
            self._failed.setdefault(error_kind(run.error), set()).add(task.position)
            if sum(map(len, self._failed.values())) > FEW_RUNS:
                kind, most = max(self._failed.items(), key=lambda x: (len(x[1]), max(x[1])))
                most.remove(last := max(most))
                if not most:
                    del self._failed[kind]
                self.runs[last] = replace(self.runs[last], trace=None, log="")

    def repeat_outdated(self) -> None:
        """Once all runs are in: repeat those that read an older version of a file than others."""
        if self._execution.real_time:  # a paced run may have acted on the world
            return
        elsewhere = self._execution.cluster is not None
        outdated = self._readings.take_outdated(self.scenario.jobs, elsewhere=elsewhere)
        if not outdated:
            return
        message = f"{min(outdated.values())} has changed; repeating {len(outdated):,} run(s)"
        print(f"{self.scenario.name}: {message}", file=sys.stderr)
        self._failed = {k: left for k, x in self._failed.items() if (left := x - {*outdated})}
        tasks = [self._all[position] for position in sorted(outdated)]
        progress = Progress(len(tasks), 0, shown=self._execution.progress)
        with contextlib.closing(arrivals_of(tasks, self._execution)) as arrivals:
            for arrived in arrivals:
                for task, finished in arrived:
                    self.add(task, finished)
                if self.journal:
                    self.journal.add(arrived)
                progress.done += len(arrived)
                progress.show()
        progress.clear()

    def result(self) -> Result:
        """Hand over the runs, once all are in."""
        runs = [self.runs.pop(position) for position in range(self.size)]
        for position, path in self._readings.unsteady().items():
            note = f"{path} changed while runs read it, so they may have seen different versions"
            runs[position] = replace(runs[position], notes=(*runs[position].notes, note))
        if self._notes:
            runs = [replace(run, notes=(*run.notes, *self._notes)) for run in runs]
        if self._execution.half_step:
            runs = list(map(paired, runs, runs[len(self.scenario.jobs) :]))
        result = Result(self.scenario, tuple(runs))
        if self._execution.traces is None and len(runs) > FEW_RUNS:
            return result if self._execution.real_time else _with_worst(result, self._execution)
        return result


def _with_worst(result: Result, execution: Execution) -> Result:
    """With the traces of its worst runs. Running those again costs less than keeping them all."""
    runs = [*result.runs]
    rows = most_telling(result)[: min(max(FEWEST_WORST, len(runs) // 10), MOST_WORST)]
    jobs = [result.scenario.jobs[row] for row in rows]
    for position, again in run_each(jobs, True, replace(execution, progress=False)) if jobs else ():
        run = runs[row := rows[position]]
        if (again.error, again.metrics) == (run.error, run.metrics):
            runs[row] = replace(run, trace=again.trace, log=again.log)
        else:
            note = "its trace is not kept, because it gave other results when it was run again"
            runs[row] = replace(run, notes=(*run.notes, note))
    return Result(result.scenario, tuple(runs))
