"""One job from start to result: the part in the worker, and the part in its parent."""

import contextlib
import functools
import math
import mmap
import random
import shutil
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from cosim.engine.kernel import NotFiniteError
from cosim.engine.memory import FINISHED, RUNNING, Memory
from cosim.errors import SimulationError
from cosim.files import content_hash
from cosim.metrics.scoring import Score
from cosim.outcome import Run
from cosim.plan import Asset, Job, PythonLaw
from cosim.plan.job import CloseReading, Turn
from cosim.simulation import failure
from cosim.simulation.audit import Audit, foreseeing, replayed
from cosim.simulation.coupling.findings import Guide
from cosim.simulation.coupling.refinement import UNCOUPLED, Refinement, Verdict
from cosim.simulation.layout import Layout
from cosim.simulation.live import Live
from cosim.simulation.repeating import amendment
from cosim.simulation.surroundings import RunSurroundings
from cosim.trace import Assessment, Firing, Overruns, Trace
from cosim.workers.code import ByName
from cosim.workers.worker import end_if_crashed

GLIMPSE = 0.7
"""Up to this share of a run, a look for peaks is first tried without the rest."""


@dataclass
class Ending:
    """What a run gives besides its memory."""

    score: Score = field(default_factory=Score)
    notes: list[str] = field(default_factory=list)
    log: str = ""
    cause: str | None = None
    """Why it failed, if it did."""
    culprit: str | None = None
    """The metric or derived signal that was computed last."""
    changes: Mapping[str, Any] = field(default_factory=dict)
    """The fields of the job that turned out otherwise: its inputs, or its duration."""
    ends_on_step: bool = False
    firings: tuple[Firing, ...] = ()
    overruns: Overruns | None = None
    coupling_error: float | None = None


def execute(layout: Layout, memory: Memory, keep_trace: bool) -> Ending:
    """Simulate and score a job in this process, whose working folder is the run's own.

    One with a result in doubt is repeated with closer readings. These nudge an FMU's solver, so
    if they were only to look for a peak and have found none, the first run stands.
    """
    runs = _Runs(layout, memory, keep_trace)
    ending = runs.one_that_stands()
    while (closer := ending.score.close_reading) and layout.job.real_time is None:
        with tempfile.TemporaryFile() as file:
            bring_back = memory.set_aside(file) if closer.turns <= Turn.JUMP else None
            repeat = runs.glimpse(closer) if bring_back else None
            if repeat is None or not _is_in_vain(repeat):
                repeat = runs.one_with(closer)
            if bring_back and _is_in_vain(repeat):
                bring_back()
                break
        ending = repeat
    return ending if keep_trace else replace(ending, score=replace(ending.score, series={}))


def _is_in_vain(look: Ending) -> bool:
    return look.cause is None and not look.score.has_strayed


class _Runs:
    """Those of one job. When one is dropped, all its blocks are built anew for the next."""

    def __init__(self, layout: Layout, memory: Memory, keep_trace: bool) -> None:
        self._layout, self._memory, self._keep_trace = layout, memory, keep_trace
        self._refinement = Refinement(layout.job)

    def glimpse(self, close_reading: CloseReading) -> Ending | None:
        """A repeat that ends after the last step in doubt, if that saves much."""
        job = self._layout.job
        duration = math.ceil(close_reading.span[1] / job.sample_period) * job.sample_period
        if job.warm_up + duration > GLIMPSE * (job.warm_up + job.duration):
            return None
        short = _Runs(self._layout.changed({"duration": duration}), self._memory, keep_trace=False)
        short._refinement = self._refinement.unjudged()
        return short.one_with(close_reading)

    def one_with(self, close_reading: CloseReading) -> Ending:
        self._layout = self._layout.changed({"close_reading": close_reading})
        self._refinement = self._refinement.for_closer_readings()
        self._memory.clear()
        return self.one_that_stands()

    def one_that_stands(self) -> Ending:
        memory, is_paced = self._memory, self._layout.job.real_time is not None
        while True:
            layout, refinement = self._layout, self._refinement
            live = Live(layout.changed(refinement.changes(layout.job)), memory, self._keep_trace)
            try:
                start(live, None if is_paced else refinement.guide)
                live.scheduler.advance(live.scheduler.end)
                memory.header[RUNNING] = 0
                if verdict := self._verdict(live, is_paced):
                    return finished(live, verdict)
            except (Exception, SystemExit) as error:
                if changes := amendment(layout.job, error):
                    self._layout = layout.changed(changes)
                    self._refinement = Refinement(self._layout.job)
                elif is_paced or not (live.coupler and refinement.retries(live.coupler, error)):
                    return failed(live, error)
            finally:
                live.close()
            memory.clear()

    def _verdict(self, live: Live, is_paced: bool) -> Verdict | Audit | None:
        if not live.coupler:
            return UNCOUPLED
        if is_paced:
            return Audit(self._layout)
        return self._refinement.verdict(live.coupler.findings(), functools.partial(replayed, live))


def start(live: Live, guide: Guide | None, *, foreseen: bool = True) -> None:
    """Give a job its files and its seed, and start it. Without a guide, a rehearsal gives one."""
    job = live.job
    live.notes += (f"code in {one} changed after the scenario was loaded" for one in _edited(job))
    for file in (file for fmu in job.fmus for file in fmu.files):
        Path(file.path.name).unlink(missing_ok=True)  # a dropped run may have left it read-only
        shutil.copy(file.path, file.path.name)
    random.seed(job.seed)
    np.random.seed(job.seed)  # noqa: NPY002 (for controllers that use the global generator)
    live.start(guide or foreseeing(live.layout, live.memory), foreseen=foreseen)


def finished(live: Live, verdict: Verdict | Audit) -> Ending:
    """End a job at the present, and score it. A live run is judged only then, by its audit."""
    score, trace = live.finish()
    if isinstance(verdict, Audit):
        header = live.memory.header
        was, header[FINISHED], header[RUNNING] = header[FINISHED], 0, 0  # no metric is to blame
        verdict = verdict.verdict(live)
        header[FINISHED] = was
    live.notes += verdict.notes
    duration = live.layout.job.duration  # and not its inputs, since the score has the events
    changes = {} if duration == live.job.duration else {"duration": duration}
    return _ending(
        live,
        score=score,
        changes=changes,
        ends_on_step=trace.ends_on_step,
        coupling_error=verdict.error,
    )


def failed(live: Live, error: BaseException) -> Ending:
    """Close a job that has raised `error`."""
    end_if_crashed(error)
    if not isinstance(error, SimulationError | NotFiniteError):
        for frame in failure.calls_to(error)[-5:]:  # briefly, so that earlier prints still show
            place = f"{frame.filename}:{frame.lineno}, in {frame.name}"
            print(f"{place}: {frame.line}", file=sys.stderr)
    live.close()
    return _ending(
        live, cause=failure.cause_of(error), culprit=live.culprit, changes=live.changes()
    )


def _ending(live: Live, **more: Any) -> Ending:
    firings, overruns = tuple(live.logbook.firings), live.pacing.overruns if live.pacing else None
    return Ending(notes=live.notes, firings=firings, overruns=overruns, **more)


def _edited(job: Job) -> list[str]:
    """Refuse a file that is no longer the one in the job, and give the packages that are not."""
    laws = [control.law for control in job.controls if isinstance(control.law, PythonLaw)]
    assets = [one for law in laws for one in law.options.values() if isinstance(one, Asset)]
    for asset in assets + [one for fmu in job.fmus for one in (fmu.file, *fmu.files)]:
        if not asset.path.exists() or content_hash(asset.path) != asset.hash:
            raise SimulationError(f"{asset.path} changed after the scenario was loaded; run again")
    codes = (law.code for law in laws if isinstance(law.code, ByName))
    return [code.package for code in codes if not code.is_current()]


def conclude(job: Job, ending: Ending, kept: tuple[Layout, Memory] | None) -> Run:
    """The run, with its trace if the memory was `kept`, as it must be after a failure."""
    score, log = ending.score, ending.log
    notes = tuple(dict.fromkeys([*job.notes, *ending.notes, *score.remarks]))
    settling = {name: x for name, x in score.by_event.items() if job.metrics[name].tracking}
    swings = {name: x for name, x in score.by_event.items() if name not in settling}
    run = functools.partial(
        Run,
        job.controller,
        job.case,
        settling=settling,
        swings=swings,
        notes=notes,
        log=log,
        overruns=ending.overruns,
        coupling_error=ending.coupling_error,
        requirements=score.requirements or _untested(job),
    )
    if kept is None:
        return run(score.metrics, firings=ending.firings)
    layout, memory = kept[0].changed(ending.changes), kept[1]
    if ending.cause is not None:
        error, trace = failure.explain(layout, memory, ending.cause, log, ending.culprit)
        return run({}, error=error, trace=replace(trace, partial=True), firings=trace.firings)
    trace = layout.trace(memory)
    columns = {**trace.columns, **score.series}
    trace = replace(
        trace,
        columns=columns,
        units={name: job.units[name] for name in columns},
        events=score.events,
        ends_on_step=ending.ends_on_step,
    )
    return run(score.metrics, firings=ending.firings, trace=trace, between_rows=score.between_rows)


def never_run(job: Job, error: str) -> Run:
    """The run of a job that failed before its first row."""
    trace = Trace({name: np.empty(0) for name in job.units}, job.units, partial=True)
    return Run(job.controller, job.case, trace=trace, error=error, requirements=_untested(job))


def _untested(job: Job) -> dict[str, Assessment]:
    return dict.fromkeys(job.requirements, Assessment(None, remark="the run failed"))


def run_in_process(job: Job, keep_trace: bool) -> Run:
    """Run a job where a debugger can follow it, with no protection from crashes or hangs."""
    layout = Layout(job)
    memory = layout.memory(mmap.mmap(-1, layout.size))
    with contextlib.closing(RunSurroundings(job)) as surroundings:
        ending = surroundings.call(execute, layout, memory, keep_trace, last=True)
    kept = keep_trace or ending.cause is not None
    return conclude(job, ending, (layout, memory) if kept else None)
