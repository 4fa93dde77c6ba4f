"""Reduces the instants of a run, block by block, to its derived signals, metrics and remarks."""

import copy
import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from cosim.errors import SimulationError
from cosim.metrics.between_rows import HiddenRange
from cosim.metrics.jumps import Jumps
from cosim.metrics.reduction import Moving, Reduction, Rowwise
from cosim.metrics.responses import ByEvent, worst
from cosim.metrics.spool import Spool
from cosim.metrics.stage import Blame, Rows, Stage, loaded, placed
from cosim.metrics.validity import Validity
from cosim.plan import DerivedSignal, Job
from cosim.plan.job import Measure
from cosim.trace import Array, Event, Trace, joined

MOST_WAITING = 8
"""So many blocks are held back for the metrics that count from the run's end."""


@dataclass
class Score:
    """What is left of a run's instants."""

    metrics: dict[str, float | None] = field(default_factory=dict)
    by_event: dict[str, ByEvent] = field(default_factory=dict)
    """For the metrics that stand for the worst event."""
    series: dict[str, Array] = field(default_factory=dict)
    """The derived signals, at the rows that are kept."""
    between_rows: dict[str, Array] = field(default_factory=dict)
    """As in `Run`."""
    remarks: list[str] = field(default_factory=list)
    events: tuple[Event, ...] = ()
    """Those of the last block, and the jumps of formulas."""


class Scorer:
    """Observes every instant of a run, and holds only the last blocks of them.

    The exception is a user's function, which takes the whole run as one frame. Its signals are
    spooled to disk, and it is computed at the end, as is whatever depends on it.

    The run ends wherever `finish` is called. Each block brings all events that are known so far.
    """

    def __init__(self, job: Job, blame: Blame, keep_trace: bool = True) -> None:
        self._job, self._blame = job, blame
        self._has_sparse_trace = keep_trace and job.beat < job.sample_period
        self._hidden: dict[str, HiddenRange] = defaultdict(HiddenRange)
        self._waiting: deque[tuple[Trace, Rows]] = deque()
        """The newest blocks. What they count for depends on where the run ends."""
        self._look_back = max(map(_look_back, _measures(job).values()), default=0.0)
        self._early: Stage | None = None
        self._late = Stage(job, blame, (), {})
        self._spool: Spool | None = None
        self._validity = Validity(job.plants)
        self._jumps = Jumps(job)

    def observe(self, block: Trace, rows: Rows = slice(None)) -> None:
        """Take the next instants. `rows` picks those that are rows of the trace."""
        if not len(block):
            return
        waiting = self._waiting
        waiting.append((block := self._jumps.marked(block), rows))
        recent = block.time[-1] - self._look_back
        while len(waiting) > MOST_WAITING or (len(waiting) > 1 and waiting[1][0].time[0] <= recent):
            self._early = self._early or self._split()
            oldest, its_rows = waiting.popleft()
            self._digest(self._early, replace(oldest, events=block.events), its_rows)

    def copy(self) -> "Scorer":
        """One that goes on, or finishes, without disturbing this one."""
        job = self._job
        shared = [job, self._blame, *job.plants, *job.series, *_measures(job).values()]
        shared += (stage.functions for stage in (self._early, self._late) if stage)
        return copy.deepcopy(self, {id(one): one for one in shared})

    def finish(self) -> Score:
        """The score of all that was observed. Nothing can be observed after it."""
        job, (last, rows) = self._job, self._last_block()
        stage = self._early or Stage(job, self._blame, job.series, _measures(job))
        if not math.isclose(end := float(last.time[-1]), stage.end):
            stage.end = self._late.end = end
        self._digest(stage, last, rows)
        if self._spool:
            whole, kept = self._spool.whole()
            whole = self._late.add(whole, kept)
            self._add_hidden(whole, kept, self._late.kept)
            self._spool.discard()
        score = Score(events=last.events)
        for name, measure in _measures(job).items():
            found = None
            if cut := self._cut_short(measure, float(last.time[0]), stage.end):
                score.remarks.append(f"{name} has no value: the run ended at {end:g} s, {cut}")
            else:
                found = (stage if name in stage.measures else self._late).result(name)
            if isinstance(found, dict):
                score.by_event[name], found = found, worst(found)[1]
            score.metrics[name] = found
        for one in job.presumptions:
            value = (score.metrics.pop if one.peak else score.metrics.get)(one.name)
            if value is not None and not one.plausible[0] <= value <= one.plausible[1]:
                self._blame("the check of units")
                raise SimulationError(one.complaint)
        for name, parts in (stage.kept | self._late.kept).items():
            score.series[name] = parts[0] if len(parts) == 1 else np.concatenate(parts)
        score.series = {one.signal: score.series[one.signal] for one in job.series}
        score.between_rows = {name: hidden.by_row() for name, hidden in self._hidden.items()}
        score.remarks += _cold_starts(job, stage.first | self._late.first)
        score.remarks += (*self._validity.remarks(), *self._jumps.remarks())
        score.remarks += (
            f"{name}: {one.caveat}" for name, one in _measures(job).items() if one.caveat
        )
        return score

    def _last_block(self) -> tuple[Trace, Rows]:
        """All that is waiting, as one block."""
        if len(self._waiting) == 1:
            return self._waiting[0]
        masks = [np.isin(x.time, x.time[rows]) for x, rows in self._waiting]
        return joined([block for block, _ in self._waiting]), np.concatenate(masks)

    def _cut_short(self, measure: Measure, held_from: float, end: float) -> str:
        """Why a run that ended early cannot give a metric, if it cannot."""
        if not measure.span or end == float(self._job.duration):
            return ""
        start, stop = placed(measure.span, end)
        if stop > end or start > stop:
            return "before its span did"
        if self._early and (back := _look_back(measure)) and end - back < held_from:
            return f"and {back:g} s is too far to count back from an early end"
        return ""

    def _digest(self, stage: Stage, block: Trace, rows: Rows) -> None:
        block = stage.add(block, rows)
        self._validity.add(block)
        self._add_hidden(block, rows, block.columns)
        if self._late.series or self._late.measures:
            self._spool = self._spool or Spool(self._late.needs(block.columns))
            self._spool.add(block, rows)

    def _add_hidden(
        self, block: Trace, rows: Rows | NDArray[np.intp], signals: Iterable[str]
    ) -> None:
        if self._has_sparse_trace:
            positions = np.arange(len(block))[rows]
            for signal in (one for one in signals if one != "time"):
                self._hidden[signal].add(block[signal], positions)

    def _split(self) -> Stage:
        """Set aside what needs the whole run, and give the stage for the rest."""
        job, late = self._job, set[str]()

        def is_late(one: DerivedSignal | Measure, *kinds: type) -> bool:
            return not isinstance(loaded(one.function), kinds) or not late.isdisjoint(one.needs)

        for one in job.series:
            late.update([one.signal] if is_late(one, Moving, Rowwise) else [])
        early = {name: one for name, one in _measures(job).items() if not is_late(one, Reduction)}
        rest = {name: one for name, one in _measures(job).items() if name not in early}
        self._late = Stage(job, self._blame, [x for x in job.series if x.signal in late], rest)
        return Stage(job, self._blame, [x for x in job.series if x.signal not in late], early)


def _measures(job: Job) -> dict[str, Measure]:
    metrics = {name: metric.compute for name, metric in job.metrics.items() if metric.compute}
    return metrics | {one.name: one.peak for one in job.presumptions if one.peak}


def _look_back(measure: Measure) -> float:
    """How far its span counts back from the run's end."""
    return -min(0.0, *measure.span) if measure.span else 0.0


def _cold_starts(job: Job, first: Mapping[str, float]) -> Iterator[str]:
    """A remark on each tracked signal that the warm-up did not bring into its band."""
    trackings = (metric.tracking for metric in job.metrics.values() if metric.compute)
    for tracking in dict.fromkeys(filter(None, trackings)) if job.warm_up else ():
        setpoint = tracking.setpoint
        off = first[tracking.signal] - (first[setpoint] if isinstance(setpoint, str) else setpoint)
        if abs(off) > tracking.band:
            yield (
                f"{tracking.signal} was outside its band (off by {off:+.3g}) when the warm-up "
                "ended; lengthen warm_up"
            )
