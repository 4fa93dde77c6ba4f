"""One job from start to result: the part in the worker, and the part in its parent."""

import contextlib
import mmap
import os
import shutil
import tempfile
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from cosim.blocks import failure
from cosim.blocks.layout import Layout
from cosim.blocks.simulation import simulate
from cosim.engine.kernel import NotFiniteError
from cosim.engine.memory import Memory
from cosim.errors import SimulationError
from cosim.metrics import scoring
from cosim.plan import Job
from cosim.result import Run
from cosim.trace import Array


@dataclass
class Outcome:
    """What a run gives besides its memory."""

    metrics: Mapping[str, float | None] = field(default_factory=dict)
    settling: Mapping[str, Mapping[float, float | None]] = field(default_factory=dict)
    series: Mapping[str, Array] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    cause: str | None = None
    """Why it failed, if it did."""
    culprit: str | None = None
    """The metric or derived signal that was computed last."""


def execute(layout: Layout, memory: Memory, keep_trace: bool) -> Outcome:
    """Simulate and score a job in this process, whose working folder is the run's own."""
    job, outcome = layout.job, Outcome()

    def blame(culprit: str) -> None:
        outcome.culprit = culprit

    try:
        for file in (file for fmu in job.fmus for file in fmu.files):
            shutil.copy(file.path, file.path.name)
        simulate(layout, memory, outcome.notes.append)
        trace = scoring.with_series(job, layout.trace(memory), blame)
        outcome.metrics = scoring.metrics_of(job, trace, blame)
        outcome.settling = scoring.settling_of(job, trace)
        outcome.notes += scoring.remarks(job, trace)
        if keep_trace:
            outcome.series = {series.signal: trace[series.signal] for series in job.series}
    except (Exception, SystemExit) as error:
        if not isinstance(error, SimulationError | NotFiniteError):
            traceback.print_exception(error, limit=-4)
        outcome.cause = failure.cause_of(error)
    return outcome


def conclude(job: Job, outcome: Outcome, kept: tuple[Layout, Memory] | None, log: str) -> Run:
    """The run, with its trace if the memory was `kept`, as it must be after a failure."""
    notes = tuple(dict.fromkeys([*job.notes, *outcome.notes]))
    run = Run(job.controller, job.case, outcome.metrics, outcome.settling, notes=notes, log=log)
    if kept is None:
        return run
    layout, memory = kept
    if outcome.cause is not None:
        error, trace = failure.explain(layout, memory, outcome.cause, log, outcome.culprit)
        return replace(run, metrics={}, error=error, trace=replace(trace, partial=True))
    trace = layout.trace(memory)
    columns = {**trace.columns, **outcome.series}
    units = {name: job.units[name] for name in columns}
    return replace(run, trace=replace(trace, columns=columns, units=units))


def run_in_process(job: Job, keep_trace: bool) -> Run:
    """Run a job where a debugger can follow it, with no protection from crashes or hangs."""
    layout = Layout(job)
    memory = layout.memory(mmap.mmap(-1, layout.size))
    with _surroundings(job):
        outcome = execute(layout, memory, keep_trace)
    kept = keep_trace or outcome.cause is not None
    return conclude(job, outcome, (layout, memory) if kept else None, "")


@contextlib.contextmanager
def _surroundings(job: Job) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in job.environment}
    os.environ.update(job.environment)
    try:
        with tempfile.TemporaryDirectory(prefix="cosim-") as folder, contextlib.chdir(Path(folder)):
            yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
