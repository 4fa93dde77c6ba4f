"""Runs the jobs of a study, batch after batch, on workers that stay warm."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from types import TracebackType
from typing import TYPE_CHECKING

from cosim.errors import InputError, SimulationError
from cosim.execution.batch import arrivals_of, unshared_settings
from cosim.execution.consistency import Readings
from cosim.execution.journal import Arrival, Journal
from cosim.execution.progress import Progress
from cosim.execution.task import Finished, JobTask
from cosim.outcome import Run
from cosim.plan import Job
from cosim.scenario.loader import LoadedScenario
from cosim.simulation.job import never_run
from cosim.studies.options import JOURNAL, StudyOptions
from cosim.studies.space import Space
from cosim.workers.task import Arrivals

if TYPE_CHECKING:
    from cosim.workers.cluster import Cluster


class Runner:
    """Use it in ``with``. What it gives depends neither on the workers, nor on resuming.

    A study resumes by going its whole way again, while the journal answers for the runs.
    """

    def __init__(self, kind: str, options: StudyOptions, budget: int = 0) -> None:
        self.budget = budget
        self.spent = 0
        """The runs that were asked for so far, recalled ones too. The caller keeps the budget."""
        self.notes: list[str] = []
        self._execution, self._readings = options.execution, Readings()
        self._progress = Progress(budget, 0, shown=self._execution.progress)
        self._journal: Journal | None = None
        self._cluster: Cluster | None = None
        self._resuming = False
        if options.folder and not options.in_process:
            self._journal = Journal(options.folder / JOURNAL, kind)
        if options.cluster is not None:
            from cosim.workers import cluster

            self._cluster = cluster.Cluster(options.cluster)

    def __enter__(self) -> "Runner":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._progress.clear()
        if self._cluster:
            self._cluster.close()
        if self._journal and self.spent and isinstance(error, KeyboardInterrupt):
            error.add_note("The finished runs are kept. Give the same command to resume.")
        if error is None and (changed := self._readings.unsteady()):
            raise SimulationError(
                f"{min(changed.values())} changed while the study's runs read it, so they cannot "
                "be compared; leave it alone, and start the study again"
            )

    @property
    def left(self) -> int:
        """Of the budget."""
        return self.budget - self.spent

    def evaluate(
        self,
        space: Space,
        scenarios: Sequence[LoadedScenario],
        points: Sequence[Sequence[float]],
        *,
        traces: bool | Sequence[str] = False,
    ) -> list[list[Run]]:
        """For each point, the runs of all scenarios. Where one refuses the point, its runs fail."""
        jobs = [[job for x in scenarios for job in jobs_at(space, x, point)] for point in points]
        runs = iter(self.run([job for its in jobs for job in its], traces=traces))
        return [[next(runs) for _ in its] for its in jobs]

    def run(self, jobs: Sequence[Job], *, traces: bool | Sequence[str] = False) -> list[Run]:
        """The run of each job, with no trace, all of it, or that of the signals in `traces`.

        One that failed has its trace in any case.
        """
        if jobs and not (self.spent or self._execution.in_process):
            self.notes += unshared_settings(jobs)
        tasks = [JobTask(0, position, job, bool(traces)) for position, job in enumerate(jobs)]
        for task in tasks:
            task.signals = () if isinstance(traces, bool) else tuple(traces)
        runs: dict[int, Run] = {}
        self._progress.total = max(self.budget, self.spent + len(jobs))
        for task, finished in self._finished(tasks):
            run = runs[task.position] = finished.run
            self._readings.add(self.spent, finished.dependencies)
            self.spent += 1
            self._progress.done += 1
            self._progress.failed += run.error is not None
        return [runs[position] for position in range(len(jobs))]

    def _finished(self, tasks: Sequence[JobTask]) -> Iterator[Arrival]:
        known = [(x, Finished(never_run(x.job, x.job.failure))) for x in tasks if x.job.failure]
        if self._journal:
            recalled = self._journal.recall([x for x in tasks if not x.job.failure], self._repeat)
            if recalled and self._execution.progress and not self._resuming:
                print("Resuming, with the runs that had finished.", file=sys.stderr)
            self._resuming |= bool(recalled)
            self._progress.reused += len(recalled)
            known += recalled
        yield from known
        done = {task for task, _ in known}
        if rest := [task for task in tasks if task not in done]:
            with contextlib.closing(self._arrivals(rest)) as arrivals:
                for arrived in arrivals:
                    if self._journal:
                        self._journal.add(arrived)
                    yield from arrived
                    self._progress.show()

    def _repeat(self, tasks: Sequence[JobTask]) -> list[Arrival]:
        with contextlib.closing(self._arrivals(tasks)) as arrivals:
            return [one for arrived in arrivals for one in arrived]

    def _arrivals(self, tasks: Sequence[JobTask]) -> Arrivals[JobTask]:
        if self._cluster:
            return self._cluster.run(tasks, self._execution.jobs)
        return arrivals_of(tasks, self._execution)


def jobs_at(space: Space, scenario: LoadedScenario, point: Sequence[float]) -> Sequence[Job]:
    """Those of a scenario at a point. If it refuses the point, they fail, and say why."""
    try:
        return space.bind(scenario, point).jobs
    except InputError as error:
        return [replace(job, failure=f"these values are refused: {error}") for job in scenario.jobs]
