"""Reduces the instants of a run, block by block, to its derived signals, metrics and remarks."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cosim.errors import SimulationError
from cosim.metrics.between_rows import HiddenRange
from cosim.metrics.reduction import Moving, Reduction, Rowwise
from cosim.metrics.responses import ByEvent, worst
from cosim.metrics.spool import Spool, frame_of
from cosim.metrics.validity import Validity
from cosim.plan import Code, Job, Series
from cosim.plan.job import Measure
from cosim.plan.view import viewed
from cosim.trace import Array, Trace, joined

LARGEST_FULL_FRAME = 2**23
"""Of a run with more values than this, and with sparse rows, a function gets what it `needs`."""

Rows = NDArray[np.bool_] | slice
Blame = Callable[[str], None]
"""Is told what is about to be computed."""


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


class Scorer:
    """Observes every instant of a run, and holds no more than two blocks of them.

    The exception is a user's function, which takes the whole run as one frame. Its signals are
    spooled to disk, and it is computed at the end, as is whatever depends on it.
    """

    def __init__(self, job: Job, blame: Blame, keep_trace: bool = True) -> None:
        self._job, self._blame = job, blame
        self._has_sparse_trace = keep_trace and job.beat < job.sample_period
        self._hidden: dict[str, HiddenRange] = defaultdict(HiddenRange)
        self._waiting: tuple[Trace, Rows] | None = None
        """The newest block. Only the next one tells that it is not the whole run."""
        self._early: _Stage | None = None
        self._late = _Stage(job, blame, (), {})
        self._spool: Spool | None = None
        self._validity = Validity(job.plants)

    def observe(self, block: Trace, rows: Rows = slice(None)) -> None:
        """Take the next instants. `rows` picks those that are rows of the trace."""
        if self._waiting:
            self._early = self._early or self._split()
            self._digest(self._early, *self._waiting)
        self._waiting = block, rows

    def finish(self) -> Score:
        """The score of all that was observed."""
        assert self._waiting
        job = self._job
        stage = self._early or _Stage(job, self._blame, job.series, _measures(job))
        self._digest(stage, *self._waiting)
        if self._spool:
            whole, rows = self._spool.whole()
            whole = self._late.add(whole, rows)
            self._add_hidden(whole, rows, self._late.kept)
            self._spool.discard()
        score = Score()
        for name in _measures(job):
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
        score.remarks += self._validity.remarks()
        score.remarks += (
            f"{name}: {one.caveat}" for name, one in _measures(job).items() if one.caveat
        )
        return score

    def _digest(self, stage: "_Stage", block: Trace, rows: Rows) -> None:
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

    def _split(self) -> "_Stage":
        """Set aside what needs the whole run, and give the stage for the rest."""
        job, late = self._job, set[str]()

        def is_late(one: Series | Measure, *kinds: type) -> bool:
            return not isinstance(_loaded(one.function), kinds) or not late.isdisjoint(one.needs)

        for one in job.series:
            late.update([one.signal] if is_late(one, Moving, Rowwise) else [])
        early = {name: one for name, one in _measures(job).items() if not is_late(one, Reduction)}
        rest = {name: one for name, one in _measures(job).items() if name not in early}
        self._late = _Stage(job, self._blame, [x for x in job.series if x.signal in late], rest)
        return _Stage(job, self._blame, [x for x in job.series if x.signal not in late], early)


class _Stage:
    """Some derived signals and metrics, and what they have made of the blocks so far."""

    def __init__(
        self, job: Job, blame: Blame, series: Sequence[Series], measures: Mapping[str, Measure]
    ) -> None:
        self.job, self.blame, self.series, self.measures = job, blame, series, measures
        self.kept: dict[str, list[Array]] = {one.signal: [] for one in series}
        self.first: dict[str, float] = {}
        """The first row."""
        self._previous: Trace | None = None
        self._started: dict[str, Callable[[Trace], Array]] = {}
        self._functions: dict[str, Any] = {}
        self._keys: dict[str, Hashable] = {}
        """Metrics that take the same summary share it, as settling time and overshoot do."""
        for name, measure in measures.items():
            blame(f"the metric {name!r}")
            self._functions[name] = function = _loaded(measure.function)
            summarise = function.summarise if isinstance(function, Reduction) else name
            self._keys[name] = summarise, measure.arguments, measure.span, measure.aliases
        self._summaries: dict[Hashable, Any] = {}
        self._withheld: list[str] = []

    def needs(self, signals: Collection[str]) -> list[str]:
        """Those of `signals` that it reads. A function that does not say may read any."""
        needs = [one.needs for one in self.series] + [one.needs for one in self.measures.values()]
        job, named = self.job, {"time"}.union(*needs)
        small = job.duration / job.beat * len(signals) <= LARGEST_FULL_FRAME
        if small or job.beat == job.sample_period or not all(needs):
            return list(signals)
        self._withheld = [signal for signal in signals if signal not in named]
        return [signal for signal in signals if signal in named]

    def add(self, block: Trace, rows: Rows | NDArray[np.intp]) -> Trace:
        """Take a block, and give it back with the derived signals."""
        for series in self.series:
            self.blame(f"the derived signal {series.signal!r}")
            values = self._derived(series, viewed(block, series.aliases))
            self.kept[series.signal].append(values[rows])
            held = block.held | {series.signal} if series.copy_of in block.held else block.held
            units = {**block.units, series.signal: self.job.units[series.signal]}
            columns = {**block.columns, series.signal: values}
            block = replace(block, columns=columns, units=units, held=held)
        if self._previous is None:
            self.first = {name: column[0] for name, column in block.columns.items()}
        overlapping = block if self._previous is None else joined([self._previous, block])
        self._previous = block.part(slice(-1, None))
        added = set()
        for name, measure in self.measures.items():
            if (key := self._keys[name]) not in added:
                self.blame(f"the metric {name!r}")
                self._summarise(key, self._functions[name], measure, overlapping)
                added.add(key)
        return block

    def _call(self, function: Callable[..., Any], trace: Trace) -> Any:
        try:
            return function(frame_of(trace))
        except (KeyError, AttributeError) as error:
            for signal in (one for one in self._withheld if repr(one) in str(error)):
                raise SimulationError(
                    f"it reads {signal}, and of a run this long it gets only the signals that it "
                    "`needs`; add it there"
                ) from None
            raise

    def _derived(self, series: Series, block: Trace) -> Array:
        if series.signal not in self._started:
            function = _loaded(series.function)
            if not isinstance(function, Moving | Rowwise):
                return np.broadcast_to(np.asarray(self._call(function, block), float), len(block))
            self._started[series.signal] = function.start(*series.arguments)
        return series.scale * self._started[series.signal](block)

    def _summarise(self, key: Hashable, function: Any, measure: Measure, block: Trace) -> None:
        part = block.between(*measure.span) if measure.span else block
        part = viewed(part, measure.aliases)
        begun = key in self._summaries
        if len(part) <= begun:  # the row that two blocks share is nothing new
            return
        if isinstance(function, Reduction):
            summary = function.summarise(part, *measure.arguments)
            summary = function.merge(self._summaries[key], summary) if begun else summary
        else:
            summary = _as_number(self._call(function, part))
        self._summaries[key] = summary

    def result(self, name: str) -> float | ByEvent | None:
        """A metric in its unit: one value, or one for each event."""
        self.blame(f"the metric {name!r}")
        measure, function, key = self.measures[name], self._functions[name], self._keys[name]
        found = self._summaries.get(key)
        if key in self._summaries and isinstance(function, Reduction):
            found = function.finish(found)

        def converted(value: float | None) -> float | None:
            if value is not None and not math.isfinite(value):
                raise SimulationError(f"it is {value}; a metric is a finite number, or None")
            return None if value is None else measure.to_unit(value)

        if isinstance(found, dict):
            return {time: converted(value) for time, value in found.items()}
        return converted(found)


def _measures(job: Job) -> dict[str, Measure]:
    metrics = {name: metric.compute for name, metric in job.metrics.items() if metric.compute}
    return metrics | {one.name: one.peak for one in job.presumptions if one.peak}


def _loaded(function: Callable[..., Any] | Code) -> Any:
    return function if callable(function) else function.load()


def _as_number(value: Any) -> float | None:
    try:
        return None if value is None else float(value)
    except (TypeError, ValueError):
        kind = type(value).__name__
        raise SimulationError(f"it gave a {kind}; a metric is a finite number, or None") from None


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
