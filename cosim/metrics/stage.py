"""Computes some derived signals and metrics of a run, block by block."""

import copy
import math
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cosim.errors import SimulationError
from cosim.metrics import at_once
from cosim.metrics.between_rows import Rows
from cosim.metrics.reduction import Moving, Reduction, Rowwise
from cosim.metrics.responses import ByEvent
from cosim.metrics.spool import frame_of
from cosim.plan import Asset, Code, DerivedSignal, Job
from cosim.plan.job import Measure
from cosim.plan.view import viewed
from cosim.trace import Array, Trace, joined

if TYPE_CHECKING:
    from cosim.metrics.requirements.monitor import Monitor

LARGEST_FULL_FRAME = 2**23
"""Of a run with more values than this, and with sparse rows, a function gets what it `needs`."""

Blame = Callable[[str], None]
"""Is told what is about to be computed."""


class Stage:
    """Some derived signals, metrics and requirements, and what they made of the blocks so far."""

    def __init__(
        self,
        job: Job,
        blame: Blame,
        series: Sequence[DerivedSignal],
        measures: Mapping[str, Measure],
        monitors: Mapping[str, "Monitor"],
        added: Sequence[Array] = (),
    ) -> None:
        """`added` has the times that are no instants, by the time that a user's function runs."""
        self._added = added
        self.monitors = monitors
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
            self._functions[name] = function = loaded(measure.function)
            summarise = function.summarise if isinstance(function, Reduction) else name
            self._keys[name] = summarise, measure.arguments, measure.span, measure.aliases
        self._summaries: dict[Hashable, Any] = {}
        self._withheld: list[str] = []

    def needs(self, signals: Collection[str]) -> list[str]:
        """Those of `signals` that it reads. A function that does not say may read any."""
        needs = [one.needs for one in self.series] + [one.needs for one in self.measures.values()]
        needs += [("time", *self.job.requirements[name].signals) for name in self.monitors]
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
            jumps = {**block.jumps, series.signal: block.steps_of(series.copy_of or "")}
            block = replace(block, columns=columns, units=units, held=held, jumps=jumps)
        if self._previous is None:
            self.first = {name: column[0] for name, column in block.columns.items()}
        seen = at_once.settled(block)
        overlapping = seen if self._previous is None else joined([self._previous, seen])
        self._previous = seen.part(slice(-1, None))
        added = set()
        for name, measure in self.measures.items():
            if (key := self._keys[name]) not in added:
                self.blame(f"the metric {name!r}")
                is_own = isinstance(function := self._functions[name], Reduction)
                self._summarise(
                    key, function, measure, overlapping if is_own else self._instants(block)
                )
                added.add(key)
        for name, monitor in self.monitors.items():
            self.blame(f"the requirement {name!r}")
            monitor.add(overlapping)
        return block

    def _call(self, function: Callable[..., Any], trace: Trace, /, **options: Any) -> Any:
        given = {
            k: x.path if isinstance(x, Asset) else copy.deepcopy(x) for k, x in options.items()
        }
        try:
            return function(frame_of(trace), **given)
        except (KeyError, AttributeError) as error:
            for signal in (one for one in self._withheld if repr(one) in str(error)):
                raise SimulationError(
                    f"it reads {signal}, and of a run this long it gets only the signals that it "
                    "`needs`; add it there"
                ) from None
            raise

    def _derived(self, series: DerivedSignal, block: Trace) -> Array:
        if series.signal not in self._started:
            function = loaded(series.function)
            if not isinstance(function, Moving | Rowwise):
                return self._of_function(function, block)
            self._started[series.signal] = function.start(*series.arguments)
        return series.scale * self._started[series.signal](block)

    def _instants(self, block: Trace) -> Trace:
        """A user's function may divide by the time between two rows, so it gets no sides."""
        if not self._added:
            return block
        kept = np.flatnonzero(~np.isin(block.time, np.concatenate(self._added)))
        return replace(block, columns={name: x[kept] for name, x in block.columns.items()})

    def _of_function(self, function: Callable[..., Any], block: Trace) -> Array:
        instants = self._instants(block)
        values = np.broadcast_to(np.asarray(self._call(function, instants), float), len(instants))
        return values if instants is block else np.interp(block.time, instants.time, values)

    def _summarise(self, key: Hashable, function: Any, measure: Measure, block: Trace) -> None:
        between = at_once.between if isinstance(function, Reduction) else Trace.between
        part = between(block, *measure.span) if measure.span else block
        part = viewed(part, measure.aliases)
        begun = key in self._summaries
        if len(part) <= begun:  # the row that two blocks share is nothing new
            return
        if isinstance(function, Reduction):
            summary = function.summarise(part, *measure.arguments)
            summary = function.merge(self._summaries[key], summary) if begun else summary
        else:
            summary = _as_number(self._call(function, part, **measure.options))
        self._summaries[key] = summary

    def result(self, name: str) -> float | ByEvent | None:
        """A metric in its unit: one value, or one for each event."""
        self.blame(f"the metric {name!r}")
        measure, key = self.measures[name], self._keys[name]
        function, found = self._functions[name], self._summaries.get(key)
        if key in self._summaries and isinstance(function, Reduction):
            found = function.finish(found)

        def converted(value: float | None) -> float | None:
            if value is not None and not math.isfinite(value):
                raise SimulationError(f"it is {value}; a metric is a finite number, or None")
            return None if value is None else measure.to_unit(value)

        if isinstance(found, dict):
            return {time: converted(value) for time, value in found.items()}
        return converted(found)


def loaded(function: Callable[..., Any] | Code) -> Any:
    """The function itself, be it cosim's or a user's."""
    return function if callable(function) else function.load()


def _as_number(value: Any) -> float | None:
    try:
        return None if value is None else float(value)
    except (TypeError, ValueError):
        kind = type(value).__name__
        raise SimulationError(f"it gave a {kind}; a metric is a finite number, or None") from None
