"""Runs one job after another in a worker, and replaces the worker when it is spent."""

import contextlib
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

from cosim.blocks.layout import Layout
from cosim.engine.memory import ROWS, Memory, size_of
from cosim.engine.scheduler import LONGEST_BURST
from cosim.isolation import process
from cosim.isolation.execution import Outcome, conclude
from cosim.isolation.process import Worker, WorkerLostError
from cosim.isolation.worker import run_job
from cosim.plan import Job
from cosim.result import Run

RECYCLE_RUNS, RECYCLE_SECONDS = 200, 5.0
"""FMUs leak, so a worker retires after this many runs, once its start has paid off."""
WORN_RUNS = 20
"""After this many runs, even a hang may be due to wear and is worth a second try."""


class Runner:
    """A seat for a worker. Each thread needs its own; only `abort` may come from another."""

    def __init__(self) -> None:
        self._worker: Worker | None = None
        self._environment: Mapping[str, str] = {}
        self._aborted = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._worker and self._worker.usable and not self._aborted:
            process.release(self._worker)
            self._worker = None
        self._dismiss()

    def abort(self) -> None:
        """End the run that is under way; `run` then raises `KeyboardInterrupt`."""
        self._aborted = True
        if worker := self._worker:
            worker.kill()

    def _dismiss(self) -> None:
        if self._worker:
            self._worker.close()
            self._worker = None

    def _hired(self, environment: Mapping[str, str]) -> Worker:
        worker = self._worker
        old = worker and time.monotonic() - worker.born > RECYCLE_SECONDS
        if worker and (environment != self._environment or (old and worker.runs >= RECYCLE_RUNS)):
            self._dismiss()
        if self._worker is None:
            self._worker = process.hire(process.surroundings(environment))
            self._environment = environment
            return self._hired(environment)
        if self._aborted:
            raise KeyboardInterrupt
        return self._worker

    def wait_until_ready(self, job: Job) -> None:
        """Return once a worker could begin `job` at once."""
        with contextlib.suppress(WorkerLostError):
            self._hired(job.environment).call(bool)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a function in the worker. If that kills the worker, raise `ValueError`."""
        worker = self._hired({})
        try:
            return worker.call(function, *arguments)
        except WorkerLostError as error:
            last = "".join(f" ({line})" for line in worker.take_log().strip().splitlines()[-1:])
            self._dismiss()
            raise ValueError(f"{error} while it was loaded{last}; mend the code") from None
        finally:
            if self._worker:
                worker.take_log()

    def run(self, job: Job, keep_trace: bool) -> Run:
        """Run a job. One that fails in a used worker gets a second try in a fresh one."""
        worker = self._hired(job.environment)
        run = _attempt(worker, job, keep_trace)
        if run.error is not None:
            self._dismiss()
            if worker.runs > (WORN_RUNS if worker.verdict else 1) and not self._aborted:
                self._worker = Worker(worker.inherited)
                return self.run(job, keep_trace)
        if self._aborted:
            raise KeyboardInterrupt
        return run


def _attempt(worker: Worker, job: Job, keep_trace: bool) -> Run:
    worker.runs += 1
    file = worker.folder / f"{worker.runs}.trace"
    try:
        outcome = worker.call(
            run_job, job, str(file), keep_trace, watched=file, timeout=job.timeout
        )
    except (WorkerLostError, ValueError) as error:
        outcome = Outcome(cause=str(error))
    log = worker.take_log()
    try:
        if outcome.cause is None and not keep_trace:
            return conclude(job, outcome, None, "")
        layout = Layout(job)
        return conclude(job, outcome, (layout, _read(file, layout)), log)
    finally:
        with contextlib.suppress(OSError):
            file.unlink()


def _read(path: Path, layout: Layout) -> Memory:
    """As much of a run's file as it can have filled; nothing if it died before making one."""
    width = len(layout.slots)
    buffer = bytearray(size_of(width, 0))
    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        file.readinto(buffer)
        rows = layout.memory(buffer).header[ROWS] + LONGEST_BURST
        buffer = bytearray(min(layout.size, size_of(width, rows)))
        file.seek(0)
        file.readinto(buffer)
    return layout.memory(buffer)
