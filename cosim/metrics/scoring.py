"""Reduces the instants of a run, block by block, to its derived signals, metrics and remarks."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from cosim.errors import SimulationError
from cosim.fmi.model import EventLog
from cosim.metrics.between_rows import HiddenRange, Rows
from cosim.metrics.between_steps import BetweenSteps, skipping_plants
from cosim.metrics.combining import Combination, combined
from cosim.metrics.course import course_of
from cosim.metrics.jumps import Jumps, retimed
from cosim.metrics.reduction import Moving, Reduction, Rowwise
from cosim.metrics.responses import ByEvent, worst
from cosim.metrics.roughness import Roughness
from cosim.metrics.spool import Spool
from cosim.metrics.stage import Blame, Stage, loaded
from cosim.metrics.stops import cut_short
from cosim.metrics.validity import Validity
from cosim.metrics.within_steps import Sides, WithinSteps
from cosim.plan import DerivedSignal, Job
from cosim.plan.job import CloseReading, Measure
from cosim.trace import Array, Assessment, Event, Trace

if TYPE_CHECKING:
    from cosim.metrics.requirements.monitor import Monitor

_LACKING = Assessment(None, remark="this run lacks one of its signals")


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
    requirements: dict[str, Assessment] = field(default_factory=dict)
    close_reading: CloseReading | None = None
    """For a repeat, if a result hangs on what a plant has done between two readings."""
    has_strayed: bool = False
    """In that repeat, whether it has done something else than go straight."""


class Scorer:
    """Observes every instant of a run, and holds no more than two blocks of them.

    The exception is a user's function, which takes the whole run as one frame. Its signals are
    spooled to disk, and it is computed at the end, as is whatever depends on it.

    A run that comes in several blocks, and stops before its duration, has to state its `end`.
    """

    def __init__(
        self,
        job: Job,
        blame: Blame,
        keep_trace: bool = True,
        end: float | None = None,
        sides: Iterable[Sides] = (),
    ) -> None:
        self._job, self._blame = job, blame
        self._end_at(float(job.duration) if end is None else end)
        self._has_sparse_trace = keep_trace and job.beat < job.sample_period
        self._hidden: dict[str, HiddenRange] = defaultdict(HiddenRange)
        self._waiting: tuple[Trace, Rows, Mapping[str, Trace]] | None = None
        """The newest block. Only the next one tells that it is not the whole run."""
        self._early: Stage | None = None
        self._late = Stage(job, blame, (), {}, {})
        self._spool: Spool | None = None
        self._validity = Validity(job.plants)
        self._jumps = Jumps(job, self._end)
        self._within = WithinSteps(job, [*sides], self._jumps)

    def _end_at(self, end: float) -> None:
        job, self._end = self._job, end
        measures = {name: metric.compute for name, metric in job.metrics.items() if metric.compute}
        measures = {k: x for k, x in measures.items() if not isinstance(x.function, Combination)}
        measures |= {one.name: one.peak for one in job.presumptions if one.peak}
        self._as_given = measures
        self._measures = {name: _placed(one, end) for name, one in measures.items()}
        self._monitors = _monitors(job, end)
        self._roughness = Roughness(
            job, {x: self._measures[x] for x in job.metrics if x in measures}
        )

    def observe(self, block: Trace, rows: Rows = slice(None)) -> None:
        """Take the next instants. `rows` picks those that are rows of the trace."""
        self._take(self._jumps.marked(block), rows)

    def _take(self, block: Trace, rows: Rows) -> None:
        wider, rows, readings = self._within.widened(block, rows)
        block = self._jumps.resolved(block, wider)
        if self._waiting:
            self._early = self._early or self._split()
            earlier, its_rows, its_readings = self._waiting
            earlier = replace(earlier, events=block.events)
            self._digest(self._early, earlier, its_rows, its_readings)
        self._waiting = block, rows, readings

    def finish(self) -> Score:
        """The score of all that was observed."""
        assert self._waiting
        job, (last, rows, readings) = self._job, self._waiting
        if not math.isclose(last.time[-1], self._end):
            assert not self._early, "the run's end was not stated"
            self._end_at(float(last.time[-1]))
        stage = self._early or Stage(
            job, self._blame, job.series, self._measures, self._monitors, self._within.added
        )
        self._digest(stage, last, rows, readings)
        if self._spool:
            whole, kept = self._spool.whole()
            whole = self._late.add(whole, kept)
            self._add_hidden(whole, kept, self._late.kept)
            self._spool.discard()
        shown = self._jumps.shown
        moved = {one: time for one in last.events if (time := shown(one.time)) != one.time}
        score = Score(events=retimed(last.events, moved))
        for name, measure in self._as_given.items():
            found = (stage if name in stage.measures else self._late).result(name)
            if self._end < job.duration and _is_cut_short(measure, self._end):
                found = None
                score.remarks.append(f"{name} has no value, since the run ended at {self._end:g} s")
            elif measure.span and -measure.span[0] > self._end:
                score.remarks.append(
                    f"{name} begins at 0 s, since the run is shorter than {-measure.span[0]:g} s"
                )
            if isinstance(found, dict):
                score.by_event[name] = {shown(time): x for time, x in found.items()}
                found = worst(found)[1]
            score.metrics[name] = found
        score.metrics = combined(job.metrics, score.metrics)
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
        score.close_reading, doubts = self._roughness.finish()
        score.has_strayed = self._roughness.has_strayed
        score.remarks += (*self._within.edges.remarks(), *doubts)
        score.remarks += (
            f"{name}: {one.caveat}" for name, one in self._measures.items() if one.caveat
        )
        score.requirements = dict(self._assessments(last))
        score.remarks += (
            f"the requirement {name!r} is {one.status}: {one.remark}"
            for name, one in score.requirements.items()
            if one.remark
        )
        return score

    def _assessments(self, last: Trace) -> Iterator[tuple[str, Assessment]]:
        for name, required in self._job.requirements.items():
            found = self._monitors[name].assessment() if name in self._monitors else _LACKING
            why = cut_short(last.firings, float(self._job.duration))
            if why and found.met and not required.accepts_stop:
                found = Assessment(None, guide=found.guide, remark=why)
            yield name, found

    def _digest(
        self, stage: Stage, block: Trace, rows: Rows, readings: Mapping[str, Trace]
    ) -> None:
        self._roughness.add(readings)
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
        early = {name: one for name, one in self._measures.items() if not is_late(one, Reduction)}
        rest = {name: one for name, one in self._measures.items() if name not in early}
        waits = {k: x for k, x in self._monitors.items() if late & {*job.requirements[k].signals}}
        ready = {name: one for name, one in self._monitors.items() if name not in waits}
        series = [[x for x in job.series if (x.signal in late) == waiting] for waiting in (0, 1)]
        self._late = Stage(job, self._blame, series[1], rest, waits, self._within.added)
        return Stage(job, self._blame, series[0], early, ready)


class _InterpolatingScorer(Scorer):
    """Its metrics see outputs as linear between a plant's steps. Its rows show them held."""

    def __init__(
        self,
        job: Job,
        blame: Blame,
        keep_trace: bool,
        end: float | None,
        sides: Mapping[str, Sides],
    ) -> None:
        super().__init__(job, blame, keep_trace=False, end=end, sides=sides.values())
        self._between = BetweenSteps(job, sides)
        without_metrics = replace(job, metrics={}, presumptions=(), requirements={})
        self._of_rows = Scorer(without_metrics, blame, end=end) if keep_trace else None

    def observe(self, block: Trace, rows: Rows = slice(None)) -> None:
        if self._of_rows:
            self._of_rows.observe(block, rows)
        for ready in self._between.add(self._jumps.marked(block), rows):
            self._take(*ready)

    def finish(self) -> Score:
        for ready in self._between.rest():
            self._take(*ready)
        score = super().finish()
        score.remarks += self._between.remarks()
        shown = self._of_rows.finish() if self._of_rows else score
        return replace(score, series=shown.series, between_rows=shown.between_rows)


def scorer_of(
    job: Job,
    logs: Sequence[EventLog],
    blame: Blame,
    keep_trace: bool,
    end: float | None = None,
) -> Scorer:
    """The scorer that suits a job's plants, each of which has a log of its events."""
    sides = {x.name: Sides(x, log, job) for x, log in zip(job.plants, logs, strict=True)}
    if skipping_plants(job):
        return _InterpolatingScorer(job, blame, keep_trace, end, sides)
    return Scorer(job, blame, keep_trace, end, sides.values())


def _monitors(job: Job, end: float) -> dict[str, "Monitor"]:
    if not job.requirements:
        return {}
    from cosim.metrics.requirements.monitor import Monitor
    from cosim.metrics.requirements.table_rows import TableRows

    judged = {name: one for name, one in job.requirements.items() if one.condition}
    return {name: Monitor(one, end, TableRows(job, one.signals)) for name, one in judged.items()}


def _placed(measure: Measure, end: float) -> Measure:
    """With its span in a run that stops at `end`, from which negative times count back."""
    if measure.span is None:
        return measure
    start, stop = (time + end if time < 0 else time for time in measure.span)
    start, stop = max(start, 0.0), end if stop == math.inf else stop
    by_event = isinstance(measure.function, Reduction) and measure.function.summarise is course_of
    arguments = (*measure.arguments, start) if by_event else measure.arguments
    return replace(measure, span=(start, stop), arguments=arguments)


def _is_cut_short(measure: Measure, end: float) -> bool:
    """Whether a run that stops early, at `end`, lacks some of the time that a metric takes."""
    span = measure.span or (0.0, math.inf)
    start, stop = (end if x == math.inf else x + end if x < 0 else x for x in span)
    function = loaded(measure.function)
    least = function.shortest if isinstance(function, Reduction) else 0.0
    follows_the_end = span[1] < 0 or span[1] == math.inf
    return not 0 <= start <= stop <= end or (follows_the_end and stop - start < least)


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
