"""Runs one job after another in a worker, and replaces the worker when it is spent."""

import contextlib
import re
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from cosim.engine.memory import ROWS, Memory, size_of
from cosim.engine.scheduler import LONGEST_BURST
from cosim.errors import SimulationError
from cosim.plan import Job
from cosim.simulation.failure import log_lines
from cosim.simulation.layout import Layout
from cosim.workers import worker as remote
from cosim.workers.job import Finished, Outcome, conclude
from cosim.workers.pool import Crew, StoppedError, own_crew
from cosim.workers.process import Surroundings, Worker, WorkerLostError, take_log

RECYCLE_RUNS, RECYCLE_SECONDS = 200, 10.0
"""FMUs leak, so a worker retires after this many runs, once its start has paid off."""
RECYCLE_BYTES = 2**28
"""It also retires when it is worn and has grown by this much."""
WORN_RUNS = 20
"""After this many runs, even a hang or an error may be due to wear."""


class Runner:
    """A seat for a worker. Each thread needs its own; only `stop` may come from another."""

    def __init__(self, crew: Crew | None = None) -> None:
        self._crew = crew or own_crew()
        self._worker: Worker | None = None
        self._environment: Mapping[str, str] = {}
        self._stopped = False
        self._genuine: set[str] = set()
        """Causes of failure, less their numbers, that have occurred in a fresh worker."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._worker and self._worker.usable and not self._stopped:
            self._crew.release(self._worker)
            self._worker = None
        self._dismiss()

    def stop(self) -> None:
        """End the run that is under way; `run` then raises `StoppedError`."""
        self._stopped = True
        if worker := self._worker:
            worker.kill()

    def is_ready(self, job: Job, patience: float) -> bool:
        """Whether a worker could begin `job`, after waiting this many seconds for it."""
        return self._hired(job.environment).ready.wait(patience)

    def call(self, function: Callable[..., Any], *arguments: Any, timeout: float | None) -> Any:
        """Call a function in the worker. A refusal is a `ValueError`, a crash `SimulationError`."""
        worker = self._hired({})
        try:
            with self._engaged():
                worker.ask(remote.call, function, *arguments)
                answer = worker.answer(timeout=timeout)
        except WorkerLostError as error:
            answer = SimulationError(str(error))
        if isinstance(answer, SimulationError):
            answer = SimulationError("\n".join([str(answer), *log_lines(take_log(worker.folder))]))
            self._raise_if_stopped()
        if isinstance(answer, Exception):
            raise answer
        return answer

    def run(self, jobs: Sequence[Job], keep_traces: bool) -> Iterator[Finished]:
        """Run jobs that need the same environment. A failure that may be wear gets a second try."""
        done, first_try = 0, None
        while done < len(jobs):
            worker = self._hired(jobs[done].environment)
            with contextlib.closing(self._attempts(worker, jobs[done:], keep_traces)) as attempts:
                for finished, cause in attempts:
                    self._raise_if_stopped()
                    if cause and first_try is None and self._may_be_wear(worker, cause):
                        first_try = cause
                        continue
                    yield _noted(finished, first_try) if first_try and not cause else finished
                    done, first_try = done + 1, None
            if first_try:
                self._replace(worker.inherited)

    def _attempts(
        self, worker: Worker, jobs: Sequence[Job], keep_traces: bool
    ) -> Generator[tuple[Finished, str | None], None, None]:
        """Each job's run and the cause of its failure, up to the first that has one."""
        stem = f"{worker.folder}/{worker.runs}"
        files = [f"{stem}-{n * keep_traces}.trace" for n in range(len(jobs))]
        with self._engaged():
            worker.ask(remote.run_jobs, jobs, files, keep_traces)
            for job, file in zip(jobs, files, strict=True):
                worker.runs += 1
                try:
                    outcome: Outcome = worker.answer(file, job.timeout)
                except WorkerLostError as error:
                    outcome = Outcome(cause=str(error), log=take_log(worker.folder))
                worker.growth = outcome.growth
                kept = _read(file, Layout(job)) if keep_traces or outcome.cause else None
                yield conclude(job, outcome, kept), outcome.cause
                if outcome.cause:
                    break
        _remove(files[0])

    @contextlib.contextmanager
    def _engaged(self) -> Iterator[None]:
        """Kill a worker that is left with answers, which would reach the next caller."""
        try:
            yield
        except BaseException:
            if self._worker:
                self._worker.kill()
            raise

    def _may_be_wear(self, worker: Worker, cause: str) -> bool:
        kind = re.sub(r"[-\d.]+", "", cause)
        if worker.runs == 1:
            self._genuine.add(kind)
        elif not worker.usable and not worker.verdict:
            return True  # a crash, which any earlier run may have prepared
        return worker.runs > WORN_RUNS and kind not in self._genuine

    def _hired(self, environment: Mapping[str, str]) -> Worker:
        self._raise_if_stopped()
        if self._worker and environment != self._environment:
            self._crew.release(self._worker)
            self._worker = None
        if self._worker is None:
            self._environment = environment
            self._worker = self._crew.hire(self._crew.surroundings(environment))
            if self._worker.used and self._is_outdated(self._worker):
                self._worker.kill()
        worker = self._worker
        if _is_spent(worker):
            worker = self._replace(worker.inherited)
        self._raise_if_stopped()
        return worker

    def _is_outdated(self, worker: Worker) -> bool:
        with contextlib.suppress(WorkerLostError), self._engaged():
            worker.ask(remote.is_outdated)
            return bool(worker.answer())
        return True

    def _replace(self, inherited: Surroundings) -> Worker:
        self._dismiss()
        self._worker = self._crew.recruit(inherited)
        return self._worker

    def _dismiss(self) -> None:
        if self._worker:
            self._crew.dismiss(self._worker)
            self._worker = None

    def _raise_if_stopped(self) -> None:
        if self._stopped or self._crew.closed:
            raise StoppedError


def _is_spent(worker: Worker) -> bool:
    old = worker.runs >= RECYCLE_RUNS and worker.busy > RECYCLE_SECONDS
    bloated = worker.runs > WORN_RUNS and worker.growth > RECYCLE_BYTES
    return old or bloated or (worker.used and not worker.usable)


def _noted(finished: Finished, cause: str) -> Finished:
    note = f"it took a second try, in a fresh worker; in one that had served other runs, {cause}"
    return finished._replace(run=replace(finished.run, notes=(*finished.run.notes, note)))


def _read(file: str, layout: Layout) -> tuple[Layout, Memory]:
    """As much of a run's file as it can have filled; nothing if it died before making one."""
    width = len(layout.slots)
    buffer = np.zeros(size_of(width, 0), np.uint8).data
    with contextlib.suppress(FileNotFoundError), Path(file).open("rb") as opened:
        opened.readinto(buffer)
        rows = layout.memory(buffer).header[ROWS] + LONGEST_BURST
        buffer = np.zeros(min(layout.size, size_of(width, rows)), np.uint8).data  # huge pages
        opened.seek(0)
        opened.readinto(buffer)
    _remove(file)
    return layout, layout.memory(buffer)


def _remove(file: str) -> None:
    with contextlib.suppress(OSError):  # Windows keeps a mapped file; it goes with the worker
        Path(file).unlink()
