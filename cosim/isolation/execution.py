"""One job from start to result: the part in the worker, and the part in its parent."""

import contextlib
import mmap
import os
import random
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cosim.blocks import failure
from cosim.blocks.layout import Layout
from cosim.blocks.simulation import simulate
from cosim.code import Installed, modules
from cosim.code.scripts import private_imports
from cosim.engine.kernel import NotFiniteError
from cosim.engine.memory import Memory
from cosim.errors import SimulationError
from cosim.files import content_hash
from cosim.isolation.crew import on_top_of
from cosim.metrics import scoring
from cosim.plan import Asset, Job, PythonLaw
from cosim.result import Run
from cosim.trace import Array, Trace


@dataclass
class Outcome:
    """What a run gives besides its memory."""

    metrics: Mapping[str, float | None] = field(default_factory=dict)
    settling: Mapping[str, Mapping[float, float | None]] = field(default_factory=dict)
    series: Mapping[str, Array] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    log: str = ""
    cause: str | None = None
    """Why it failed, if it did."""
    culprit: str | None = None
    """The metric or derived signal that was computed last."""
    imported: Mapping[str, str] | None = None
    growth: int = 0
    """By how many bytes the worker's peak memory has risen since its first run."""


class Finished(NamedTuple):
    """A run, and what else it would take to repeat it."""

    run: Run
    imported: Mapping[str, str] | None = None
    """The hashes of users' modules that its job does not name. None if it cannot be repeated."""


def execute(layout: Layout, memory: Memory, keep_trace: bool) -> Outcome:
    """Simulate and score a job in this process, whose working folder is the run's own."""
    job, outcome = layout.job, Outcome()

    def blame(culprit: str) -> None:
        outcome.culprit = culprit

    try:
        edited = _check_files(job)
        outcome.notes += (f"code in {one} changed after the scenario was loaded" for one in edited)
        for file in (file for fmu in job.fmus for file in fmu.files):
            shutil.copy(file.path, file.path.name)
        random.seed(job.seed)
        np.random.seed(job.seed)  # noqa: NPY002 (for controllers that use the global generator)
        with private_imports():
            simulate(layout, memory, outcome.notes.append)
            trace = scoring.with_series(job, layout.trace(memory), blame)
            outcome.metrics = scoring.metrics_of(job, trace, blame)
        outcome.settling = scoring.settling_of(job, trace)
        outcome.notes += scoring.remarks(job, trace)
        outcome.imported = None if edited else modules.imported
        if keep_trace:
            outcome.series = {series.signal: trace[series.signal] for series in job.series}
    except (Exception, SystemExit) as error:
        if not isinstance(error, SimulationError | NotFiniteError):
            _print_calls(error)
        outcome.cause = failure.cause_of(error)
    return outcome


def _print_calls(error: BaseException) -> None:
    """The last calls outside cosim, briefly, so that an error shows what was printed before."""
    for frame in failure.calls_to(error)[-5:]:
        print(f"{frame.filename}:{frame.lineno}, in {frame.name}: {frame.line}", file=sys.stderr)


def _check_files(job: Job) -> list[str]:
    """Refuse a file that is no longer the one in the job, and give the packages that are not."""
    laws = [control.law for control in job.controls if isinstance(control.law, PythonLaw)]
    assets = [one for law in laws for one in law.options.values() if isinstance(one, Asset)]
    for asset in assets + [one for fmu in job.fmus for one in (fmu.file, *fmu.files)]:
        if not asset.path.exists() or content_hash(asset.path) != asset.hash:
            raise SimulationError(f"{asset.path} changed after the scenario was loaded; run again")
    codes = (law.code for law in laws if isinstance(law.code, Installed))
    return [code.package for code in codes if not code.is_current()]


def conclude(job: Job, outcome: Outcome, kept: tuple[Layout, Memory] | None) -> Finished:
    """The run, with its trace if the memory was `kept`, as it must be after a failure."""
    notes, log = tuple(dict.fromkeys([*job.notes, *outcome.notes])), outcome.log
    run = Run(job.controller, job.case, outcome.metrics, outcome.settling, notes=notes, log=log)
    if kept is None:
        return Finished(run, outcome.imported)
    layout, memory = kept
    if outcome.cause is not None:
        error, trace = failure.explain(layout, memory, outcome.cause, log, outcome.culprit)
        return Finished(replace(run, metrics={}, error=error, trace=replace(trace, partial=True)))
    trace = layout.trace(memory)
    columns = {**trace.columns, **outcome.series}
    units = {name: job.units[name] for name in columns}
    run = replace(run, trace=replace(trace, columns=columns, units=units))
    return Finished(run, outcome.imported)


def never_run(job: Job, error: str) -> Finished:
    """The run of a job that failed before its first row."""
    trace = Trace({name: np.empty(0) for name in job.units}, job.units, partial=True)
    return Finished(Run(job.controller, job.case, trace=trace, error=error))


def run_in_process(job: Job, keep_trace: bool) -> Finished:
    """Run a job where a debugger can follow it, with no protection from crashes or hangs."""
    layout = Layout(job)
    memory = layout.memory(mmap.mmap(-1, layout.size))
    with _surroundings(job):
        outcome = execute(layout, memory, keep_trace)
    kept = keep_trace or outcome.cause is not None
    return conclude(job, outcome, (layout, memory) if kept else None)


@contextlib.contextmanager
def _surroundings(job: Job) -> Iterator[None]:
    """Those of a worker, as far as they can be given to this process and taken back."""
    before = {name: os.environ.get(name) for name in job.environment}
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    os.environ.update(on_top_of(os.environ, job.environment))
    try:
        with tempfile.TemporaryDirectory(prefix="cosim-") as folder, contextlib.chdir(Path(folder)):
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
