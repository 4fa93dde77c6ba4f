"""One caller's use of the pool: a worker at a time, which is replaced when it is spent."""

import contextlib
import re
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from typing import Any, Self

from cosim.errors import SimulationError
from cosim.shortage import require_space
from cosim.workers.channel import encoded, log_lines, read_log, remove
from cosim.workers.pool import WORN_TASKS, Pool, StoppedError, is_spent, own_pool
from cosim.workers.process import Worker, WorkerLostError
from cosim.workers.task import Report, Task


class Lease:
    """Each thread needs its own; only `stop` may come from another."""

    def __init__(self, pool: Pool | None = None) -> None:
        self._pool = pool or own_pool()
        self._worker: Worker | None = None
        self._environment: Mapping[str, str] = {}
        self._stopped = False
        self._genuine: set[str] = set()
        """Causes of failure, less their numbers, that have occurred in a fresh worker."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        worker, self._worker = self._worker, None
        if worker:
            (self._pool.discard if self._stopped else self._pool.release)(worker)

    def stop(self) -> None:
        """End the task that is under way; `run` then raises `StoppedError`."""
        self._stopped = True
        if worker := self._worker:
            worker.kill()

    def is_ready(self, task: Task, patience: float) -> bool:
        """Whether a worker could begin `task`, after waiting this many seconds for it."""
        return self._worker_for(task.environment).ready.wait(patience)

    def call(self, function: Callable[..., Any], *arguments: Any, timeout: float | None) -> Any:
        """Call a function in a worker. A `SimulationError`, as after a crash, ends with the log."""
        worker = self._worker_for({})
        try:
            return worker.call(("call", function, arguments), timeout=timeout)
        except SimulationError as error:
            self._raise_if_stopped()
            require_space(worker.folder)
            lines = [str(error), *log_lines(read_log(worker.folder))]
            raise SimulationError("\n".join(lines)) from None

    def run(self, tasks: Sequence[Task]) -> Iterator[Any]:
        """Results of tasks with one environment. A failure that may be wear gets a second try."""
        done, first_failure = 0, None
        while done < len(tasks):
            worker = self._worker_for(tasks[done].environment, fresh=first_failure is not None)
            with contextlib.closing(_reports(worker, tasks[done:])) as reports:
                for report, memory in reports:
                    self._raise_if_stopped()
                    cause = report.failure
                    may_retry = first_failure is None and tasks[done].is_repeatable
                    if cause and self._may_be_wear(worker, cause) and may_retry:
                        first_failure = cause
                        continue
                    if first_failure:
                        report = report._replace(first_failure=first_failure)
                    yield tasks[done].conclude(report, memory)
                    done, first_failure = done + 1, None

    def _may_be_wear(self, worker: Worker, cause: str) -> bool:
        kind = re.sub(r"[-\d.]+", "", cause)
        if worker.tasks == 1:
            self._genuine.add(kind)
        elif not worker.usable and not worker.verdict:
            return True  # a crash, which any earlier task may have prepared
        return worker.tasks > WORN_TASKS and kind not in self._genuine

    def _worker_for(self, environment: Mapping[str, str], *, fresh: bool = False) -> Worker:
        self._raise_if_stopped()
        worker = self._worker
        if not worker or fresh or is_spent(worker) or environment != self._environment:
            if worker:
                self._worker = None
                (self._pool.discard if fresh else self._pool.release)(worker)
            worker = self._worker = self._pool.acquire(environment, fresh=fresh)
            self._environment = environment
        self._raise_if_stopped()
        return worker

    def _raise_if_stopped(self) -> None:
        if self._stopped or self._pool.closed:
            raise StoppedError


def _reports(
    worker: Worker, tasks: Sequence[Task]
) -> Generator[tuple[Report, str | None], None, None]:
    """Each task's report, up to the first failure, with the shared file if that was kept."""
    stem = f"{worker.folder}/{worker.tasks}"
    memories = [f"{stem}-{n}" if task.keeps_output else stem for n, task in enumerate(tasks)]
    message = encoded(("run", tasks, memories))
    try:
        worker.ask(message)
        for task, memory in zip(tasks, memories, strict=True):
            worker.tasks += 1
            try:
                report = worker.answer(memory, task.timeout)
            except WorkerLostError as error:
                report = Report(failure=str(error), log=read_log(worker.folder))
            if isinstance(report, Exception):
                raise report
            worker.growth = report.growth
            kept = task.keeps_output or report.failure is not None
            yield report, memory if kept else None
            if kept:
                remove(memory)
            if report.failure is not None:
                break
        with contextlib.suppress(WorkerLostError):
            worker.answer("", None)  # that of the request as a whole
    except BaseException:  # Answers that are still to come would reach the next caller.
        worker.kill()
        raise
    remove(stem)
