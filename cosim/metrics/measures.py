"""The metrics that take no notice of events. Each gives None where it is undefined.

A NaN can only be a gap in a derived or recorded signal, such as the COP of a compressor at rest.
The metrics leave gaps out, and a signal that is all gaps has none.
"""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from cosim.metrics.reduction import Reduction
from cosim.plan import Tracking
from cosim.trace import Array, Trace
from cosim.units import Affine

AT_REST = 1e-3
"""Below this part of its peak, a ratio's denominator counts as zero."""


def _ends(trace: Trace, signal: str | float) -> tuple[Array, Array]:
    """The values at the start and at the end of each interval between two rows."""
    values = values_of(trace, signal)
    if signal in trace.held:
        return values[:-1], values[:-1]
    steps = [one.time for one in trace.events if one.signal == signal and one.begins == one.time]
    if not steps:
        return values[:-1], values[1:]
    before = np.isin(trace.time[1:], steps)  # a schedule with ramps still jumps at its steps
    return values[:-1], np.where(before, values[:-1], values[1:])


def values_of(trace: Trace, signal: str | float) -> Array:
    """A signal's column, or a constant at each row."""
    return trace[signal] if isinstance(signal, str) else np.full(len(trace), signal)


def _areas(trace: Trace, start: Array, end: Array) -> Array:
    return (start + end) / 2 * np.diff(trace.time)


def _without_gaps(values: Array) -> Array:
    gaps = np.isnan(values)
    return values[~gaps] if gaps.any() else values


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def _total(trace: Trace, start: Array, end: Array) -> Array:
    """An integral, and the time that it covers."""
    areas, span = _areas(trace, start, end), trace.time[-1] - trace.time[0]
    if (gaps := np.isnan(areas)).any():
        areas, span = areas[~gaps], np.diff(trace.time)[~gaps].sum()
    return np.array([areas.sum(), span])


def total_of(trace: Trace, signal: str) -> Array:
    """A signal's integral, exact if it is held and else by trapezoids, and the time covered."""
    return _total(trace, *_ends(trace, signal))


def _sum(total: Array) -> float | None:
    return float(total[0]) if total[1] else None


def average(total: Array) -> float | None:
    """An integral over the time that it covers."""
    return float(total[0] / total[1]) if total[1] else None


def _lowest(trace: Trace, signal: str) -> float:
    return float(np.fmin.reduce(trace[signal]))


def _highest(trace: Trace, signal: str) -> float:
    return float(np.fmax.reduce(trace[signal]))


def _last(trace: Trace, signal: str) -> float:
    return float(trace[signal][-1])


def _later(_: float, later: float) -> float:
    return later


class _Path(NamedTuple):
    """Where a signal begins and ends, and how far it moves on the way."""

    first: float
    last: float
    length: float


def _path(trace: Trace, signal: str) -> _Path | None:
    values = _without_gaps(trace[signal])
    return _Path(values[0], values[-1], np.abs(np.diff(values)).sum()) if len(values) else None


def _joined(one: _Path | None, other: _Path | None) -> _Path | None:
    if one is None or other is None:
        return one or other
    return _Path(one.first, other.last, one.length + abs(other.first - one.last) + other.length)


def _change(path: _Path | None) -> float | None:
    return None if path is None else float(path.last - path.first)


def _travel(path: _Path | None) -> float | None:
    return None if path is None else float(path.length)


integral = Reduction(total_of, np.add, _sum)
mean = Reduction(total_of, np.add, average)
minimum = Reduction(_lowest, np.fmin, _number)
maximum = Reduction(_highest, np.fmax, _number)
final = Reduction(_last, _later, _number)
change = Reduction(_path, _joined, _change)
travel = Reduction(_path, _joined, _travel)


def _both_totals(trace: Trace, numerator: str, denominator: str) -> Array:
    return np.array([total_of(trace, numerator), total_of(trace, denominator)])


def _quotient(totals: Array) -> float | None:
    above, below = map(_sum, totals)
    return above / below if below and above is not None else None


integral_ratio = Reduction(_both_totals, np.add, _quotient)


def moving_ratio(trace: Trace, numerator: str, denominator: str, window: float) -> Array:
    """At each row, the ratio of two totals over the `window` before it, or since the start."""

    def recent(signal: str) -> Array:
        totals = np.concatenate([[0.0], np.nancumsum(_areas(trace, *_ends(trace, signal)))])
        sums = totals - np.interp(trace.time - window, trace.time, totals)
        return np.concatenate([trace[signal][:1] * window, sums[1:]])

    above, below = recent(numerator), recent(denominator)
    defined = np.abs(below) > 1e-9 * np.fmax.reduce(np.abs(below))
    return above / np.where(defined, below, np.nan)


def converted(trace: Trace, signal: str, way: Affine) -> Array:
    """A signal in another unit."""
    return way(trace[signal])


def _beyond(trace: Trace, limits: Mapping[str, tuple[float, float]]) -> Array:
    """The time in which any signal is outside its limits. Crossings are interpolated."""
    share = np.full(len(trace) - 1, np.nan)
    for signal, (low, high) in limits.items():
        start, end = _ends(trace, signal)
        least, most = np.fmin(start, end), np.fmax(start, end)
        outside = np.where(np.isnan(least), np.nan, (least < low) | (most > high))
        crossing = (outside > 0) & (most > least)
        least, most = least[crossing], most[crossing]
        inside = np.maximum(np.minimum(most, high) - np.maximum(least, low), 0)
        outside[crossing] = 1 - inside / (most - least)
        share = np.fmax(share, outside)
    return _total(trace, share, share)


time_beyond = Reduction(_beyond, np.add, _sum)


def _errors(trace: Trace, tracking: Tracking, size: Callable[[Array], Array]) -> Array:
    signal, setpoint = _ends(trace, tracking.signal), _ends(trace, tracking.setpoint)
    return _total(trace, size(signal[0] - setpoint[0]), size(signal[1] - setpoint[1]))


def _distances(trace: Trace, tracking: Tracking) -> Array:
    return _errors(trace, tracking, np.abs)


def _squares(trace: Trace, tracking: Tracking) -> Array:
    return _errors(trace, tracking, np.square)


def _root(total: Array) -> float | None:
    square = average(total)
    return None if square is None else math.sqrt(square)


mean_abs_error = Reduction(_distances, np.add, average)
rms_error = Reduction(_squares, np.add, _root)


def _by_level(trace: Trace, numerator: str, denominator: str) -> dict[int, Array]:
    """For each level of the denominator: the time, and the integrals of the ratio and its terms."""
    above = np.concatenate(_ends(trace, numerator))
    below = np.concatenate(_ends(trace, denominator))
    time = np.tile(np.diff(trace.time) / 2, 2)
    known = ~np.isnan(above + below)
    above, below, time = above[known], below[known], time[known]
    size = np.maximum(np.abs(below), 1e-100)
    levels = np.floor(LEVELS * np.log2(size)).astype(np.intp)
    lowest = int(levels.min(initial=0))
    terms = time, time * above / np.copysign(size, below), time * np.abs(above), time * abs(below)
    sums = np.array([np.bincount(levels - lowest, term) for term in terms]).T
    return {lowest + int(level): sums[level] for level in np.flatnonzero(sums[:, 0])}


LEVELS = 8


def _pooled(one: dict[int, Array], other: dict[int, Array]) -> dict[int, Array]:
    return one | {level: sums + one.get(level, 0) for level, sums in other.items()}


def _mean_while_running(by_level: dict[int, Array]) -> float | None:
    if not by_level:
        return None
    time, ratio, _, below = np.array(list(by_level.values())).T
    size = below / time
    running = size > AT_REST * size.max()
    return float(ratio[running].sum() / time[running].sum()) if running.any() else None


mean_ratio = Reduction(_by_level, _pooled, _mean_while_running)
