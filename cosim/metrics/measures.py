"""The metrics that take no notice of events. Each gives None where it is undefined.

A NaN can only be a gap in a derived or recorded signal, such as the COP of a compressor at rest.
The metrics leave gaps out, and a signal that is all gaps has none.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cosim.metrics.reduction import Reduction
from cosim.plan import Tracking
from cosim.trace import Array, Trace
from cosim.units import Affine


def ends_of(trace: Trace, signal: str | float) -> tuple[Array, Array]:
    """The values at the start and at the end of each interval between two rows."""
    values = values_of(trace, signal)
    if signal in trace.held:
        return values[:-1], values[:-1]
    if not isinstance(signal, str) or not len(steps := trace.steps_of(signal)):
        return values[:-1], values[1:]
    before = np.isin(trace.time[1:], steps)  # a schedule with ramps still jumps at its steps
    return values[:-1], np.where(before, values[:-1], values[1:])


def values_of(trace: Trace, signal: str | float) -> Array:
    """A signal's column, or a constant at each row."""
    return trace[signal] if isinstance(signal, str) else np.full(len(trace), signal)


def areas_of(trace: Trace, start: Array, end: Array) -> Array:
    """The area under each interval between two rows."""
    return (start + end) / 2 * np.diff(trace.time)


def _without_gaps(values: Array) -> Array:
    gaps = np.isnan(values)
    return values[~gaps] if gaps.any() else values


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def _total(trace: Trace, start: Array, end: Array) -> Array:
    """An integral, and the time that it covers."""
    areas, span = areas_of(trace, start, end), trace.time[-1] - trace.time[0]
    if (gaps := np.isnan(areas)).any():
        areas, span = areas[~gaps], np.diff(trace.time)[~gaps].sum()
    return np.array([areas.sum(), span])


def total_of(trace: Trace, signal: str) -> Array:
    """A signal's integral, exact if it is held and else by trapezoids, and the time covered."""
    return _total(trace, *ends_of(trace, signal))


def _weighted_total(trace: Trace, *weights: tuple[str, float]) -> Array:
    return np.array([total_of(trace, signal) * [weight, 1] for signal, weight in weights])


def _added(totals: Array) -> float | None:
    return float(totals[:, 0].sum()) if totals[:, 1].all() else None


total_integral = Reduction(_weighted_total, np.add, _added)
"""The sum of the integrals of several signals, each with the factor that converts it."""


def _sum(total: Array) -> float | None:
    return float(total[0]) if total[1] else None


def average(total: Array) -> float | None:
    """An integral over the time that it covers."""
    return float(total[0] / total[1]) if total[1] else None


def _lowest(trace: Trace, signal: str) -> float:
    return float(np.fmin.reduce(trace[signal]))


def _highest(trace: Trace, signal: str) -> float:
    return float(np.fmax.reduce(trace[signal]))


def _lowest_reading(trace: Trace, signal: str) -> float:
    return float(np.fmin.reduce(trace[signal], where=trace[signal] != 0, initial=math.inf))


def _or_zero(value: float) -> float:
    return float(value) if value < math.inf else 0.0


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
lowest_reading = Reduction(_lowest_reading, np.fmin, _or_zero)
"""The lowest value, but for the 0 with which an output says that it has none yet."""
final = Reduction(_last, _later, _number)
change = Reduction(_path, _joined, _change)
travel = Reduction(_path, _joined, _travel)


def converted(trace: Trace, signal: str, way: Affine) -> Array:
    """A signal in another unit."""
    return way(trace[signal])


def _beyond(trace: Trace, *limits: tuple[str, tuple[float, float]]) -> Array:
    """The time in which any signal is outside its limits. Crossings are interpolated."""
    share = np.full(len(trace) - 1, np.nan)
    for signal, (low, high) in limits:
        start, end = ends_of(trace, signal)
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
    signal, setpoint = ends_of(trace, tracking.signal), ends_of(trace, tracking.setpoint)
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
