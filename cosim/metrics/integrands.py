"""What each metric sums over time, and how that follows from the outputs of a plant."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from cosim.metrics import measures, ratios
from cosim.metrics.jumps import reads_of, value_of
from cosim.plan import DerivedSignal, Job
from cosim.plan.job import Measure
from cosim.trace import Array

Span = tuple[float, float]
Columns = Mapping[str, Array]

WHOLE_RUN = 0.0, math.inf
TOTALS = measures.integral, measures.mean, measures.total_integral, ratios.integral_ratio


class Integrand(NamedTuple):
    """A function of signals and constants, of which the first is a signal."""

    function: Callable[..., Array]
    arguments: tuple[str | float, ...]
    span: Span

    @property
    def signals(self) -> list[str]:
        """Those that it reads."""
        return [one for one in self.arguments if isinstance(one, str)]

    def of(self, columns: Columns) -> Array:
        """Its values, which are 0 where it has none."""
        values = self.function(*(columns[x] if isinstance(x, str) else x for x in self.arguments))
        return np.where(np.isfinite(values), values, 0.0)


def integrands_of(measure: Measure) -> list[Integrand]:
    """None for a metric that is no sum over time."""
    function, span = measure.function, measure.span or WHOLE_RUN
    if function in TOTALS:
        return [Integrand(np.asarray, (signal,), span) for signal in measure.needs]
    if function == ratios.mean_ratio:
        return [Integrand(_ratio, measure.needs, span)]
    if function == measures.time_beyond:
        return [Integrand(_is_beyond, (x, *limits), span) for x, limits in measure.arguments]
    if function in (measures.mean_abs_error, measures.rms_error):
        (tracking,) = measure.arguments
        size = _square if function == measures.rms_error else _distance
        return [Integrand(size, (tracking.signal, tracking.setpoint), span)]
    return []


def _ratio(above: Array, below: Array) -> Array:
    runs = np.abs(below) > ratios.NEAR_REST * np.abs(below).max(initial=0)
    return above / np.where(runs, below, np.nan)


def _is_beyond(values: Array, low: float, high: float) -> Array:
    return np.asarray((values < low) | (values > high), float)


def _distance(values: Array, setpoint: Array | float) -> Array:
    return np.abs(values - setpoint)


def _square(values: Array, setpoint: Array | float) -> Array:
    return np.square(values - setpoint)


class _Consequence(NamedTuple):
    reads: Iterable[str]
    compute: Callable[[Columns], Array]


class Consequences:
    """The formulas that follow from some signals, and all copies of signals in other units."""

    def __init__(self, job: Job, causes: Iterable[str]) -> None:
        self._all: dict[str, _Consequence] = {}
        moving = set(causes)
        for formula in job.formulas:
            if not moving.isdisjoint(reads := reads_of(formula)):
                moving.add(formula.signal)
                self._all[formula.signal] = _Consequence(reads, partial(value_of, formula))
        known = {*job.units} - {one.signal for one in job.series}
        for copy in job.series:
            if copy.copy_of in known:
                self._all[copy.signal] = _Consequence([copy.copy_of], partial(_converted, copy))

    def sources(self, signals: Iterable[str]) -> set[str]:
        """With all that it reads in place of each consequence."""
        return self._needed(signals) - self._all.keys()

    def of(self, sources: Columns, signals: Iterable[str]) -> dict[str, Array]:
        """Some signals, computed from their sources."""
        columns, needed = dict(sources), self._needed(signals)
        for signal in filter(needed.__contains__, self._all):
            columns[signal] = self._all[signal].compute(columns)
        return columns

    def _needed(self, signals: Iterable[str]) -> set[str]:
        needed = set(signals)
        for signal, one in reversed(self._all.items()):
            needed.update(one.reads if signal in needed else ())
        return needed


def _converted(copy: DerivedSignal, columns: Columns) -> Array:
    assert callable(copy.function)
    return np.asarray(copy.scale * copy.function(columns, *copy.arguments))
