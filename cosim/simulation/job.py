"""One job from start to result: the part in the worker, and the part in its parent."""

import contextlib
import mmap
import os
import random
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from cosim.engine.kernel import NotFiniteError
from cosim.engine.memory import Memory
from cosim.errors import SimulationError
from cosim.files import content_hash
from cosim.metrics.scoring import Score, Scorer
from cosim.outcome import Run
from cosim.plan import Asset, Job, PythonLaw
from cosim.simulation import failure
from cosim.simulation.layout import Layout
from cosim.simulation.simulation import simulate
from cosim.trace import Trace
from cosim.workers.code import Installed, private_imports
from cosim.workers.pool import on_top_of


@dataclass
class Outcome:
    """What a run gives besides its memory."""

    score: Score = field(default_factory=Score)
    notes: list[str] = field(default_factory=list)
    log: str = ""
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
        edited = _check_files(job)
        outcome.notes += (f"code in {one} changed after the scenario was loaded" for one in edited)
        for file in (file for fmu in job.fmus for file in fmu.files):
            shutil.copy(file.path, file.path.name)
        random.seed(job.seed)
        np.random.seed(job.seed)  # noqa: NPY002 (for controllers that use the global generator)
        scorer = Scorer(job, blame, keep_trace)
        simulate(layout, memory, outcome.notes.append, scorer.observe)
        score = scorer.finish()
        outcome.score = score if keep_trace else replace(score, series={})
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


def conclude(job: Job, outcome: Outcome, kept: tuple[Layout, Memory] | None) -> Run:
    """The run, with its trace if the memory was `kept`, as it must be after a failure."""
    score, log = outcome.score, outcome.log
    notes = tuple(dict.fromkeys([*job.notes, *outcome.notes, *score.remarks]))
    settling = {name: x for name, x in score.by_event.items() if job.metrics[name].tracking}
    swings = {name: x for name, x in score.by_event.items() if name not in settling}
    run = Run(
        job.controller, job.case, score.metrics, settling, notes=notes, log=log, swings=swings
    )
    if kept is None:
        return run
    layout, memory = kept
    if outcome.cause is not None:
        error, trace = failure.explain(layout, memory, outcome.cause, log, outcome.culprit)
        return replace(run, metrics={}, error=error, trace=replace(trace, partial=True))
    trace = layout.trace(memory)
    columns = {**trace.columns, **score.series}
    units = {name: job.units[name] for name in columns}
    trace = replace(trace, columns=columns, units=units)
    return replace(run, trace=trace, between_rows=score.between_rows)


def never_run(job: Job, error: str) -> Run:
    """The run of a job that failed before its first row."""
    trace = Trace({name: np.empty(0) for name in job.units}, job.units, partial=True)
    return Run(job.controller, job.case, trace=trace, error=error)


def run_in_process(job: Job, keep_trace: bool) -> Run:
    """Run a job where a debugger can follow it, with no protection from crashes or hangs."""
    layout = Layout(job)
    memory = layout.memory(mmap.mmap(-1, layout.size))
    with _surroundings(job), private_imports():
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
