"""The metrics, as pure functions of a trace. Each gives None where it is undefined.

A NaN can only be a gap in a derived or recorded signal, such as the COP of a compressor at rest.
The metrics of one signal leave those rows out.
"""

from collections.abc import Mapping

import numpy as np

from cosim.plan import Tracking
from cosim.trace import Array, Trace

FINAL_STAY = 0.1
"""The part of the span that the last stay in the band must take, or a limit cycle would count."""
AT_REST = 1e-3
"""Below this part of its peak, a ratio's denominator counts as zero."""


def _ends(trace: Trace, signal: str | float) -> tuple[Array, Array]:
    """The values at the start and at the end of each interval between two rows."""
    values = _values(trace, signal)
    if signal in trace.held:
        return values[:-1], values[:-1]
    steps = [one.time for one in trace.events if one.signal == signal and one.begins == one.time]
    if not steps:
        return values[:-1], values[1:]
    before = np.isin(trace.time[1:], steps)  # a schedule with ramps still jumps at its steps
    return values[:-1], np.where(before, values[:-1], values[1:])


def _values(trace: Trace, signal: str | float) -> Array:
    return trace[signal] if isinstance(signal, str) else np.full(len(trace), signal)


def _areas(trace: Trace, start: Array, end: Array) -> Array:
    return (start + end) / 2 * np.diff(trace.time)


def _average(trace: Trace, start: Array, end: Array) -> float | None:
    areas, span = _areas(trace, start, end), trace.time[-1] - trace.time[0]
    if (gaps := np.isnan(areas)).any():
        areas, span = areas[~gaps], np.diff(trace.time)[~gaps].sum()
    return float(areas.sum() / span) if span else None


def _without_gaps(values: Array) -> Array:
    gaps = np.isnan(values)
    return values[~gaps] if gaps.any() else values


def integral(trace: Trace, signal: str) -> float | None:
    """The integral over time: exact for held signals, and by trapezoids for the others."""
    areas = _without_gaps(_areas(trace, *_ends(trace, signal)))
    return float(areas.sum()) if len(areas) or len(trace) == 1 else None


def mean(trace: Trace, signal: str) -> float | None:
    """The time average."""
    return _average(trace, *_ends(trace, signal)) if len(trace) > 1 else final(trace, signal)


def minimum(trace: Trace, signal: str) -> float | None:
    """The lowest value."""
    values = _without_gaps(trace[signal])
    return float(values.min()) if len(values) else None


def maximum(trace: Trace, signal: str) -> float | None:
    """The highest value."""
    values = _without_gaps(trace[signal])
    return float(values.max()) if len(values) else None


def final(trace: Trace, signal: str) -> float | None:
    """The last value."""
    last = float(trace[signal][-1])
    return None if np.isnan(last) else last


def change(trace: Trace, signal: str) -> float | None:
    """The last value less the first."""
    values = _without_gaps(trace[signal])
    return float(values[-1] - values[0]) if len(values) else None


def travel(trace: Trace, signal: str) -> float:
    """The sum of all moves, up and down."""
    return float(np.abs(np.diff(_without_gaps(trace[signal]))).sum())


def integral_ratio(trace: Trace, numerator: str, denominator: str) -> float | None:
    """One total over another, such as heat over electrical energy."""
    above, below = integral(trace, numerator), integral(trace, denominator)
    return above / below if below and above is not None else None


def mean_ratio(trace: Trace, numerator: str, denominator: str) -> float | None:
    """The time average of a ratio, over the time in which the denominator is not at rest."""
    rest = AT_REST * np.abs(trace[denominator]).max()
    above, below = _ends(trace, numerator), _ends(trace, denominator)
    running = (np.abs(below[0]) > rest) & (np.abs(below[1]) > rest)
    if not running.any():
        return None
    ratios = (above[0][running] / below[0][running] + above[1][running] / below[1][running]) / 2
    return float(np.average(ratios, weights=np.diff(trace.time)[running]))


def moving_ratio(trace: Trace, numerator: str, denominator: str, window: float) -> Array:
    """At each row, the ratio of two totals over the `window` before it, or since the start."""

    def recent(signal: str) -> Array:
        totals = np.concatenate([[0.0], _areas(trace, *_ends(trace, signal)).cumsum()])
        sums = totals - np.interp(trace.time - window, trace.time, totals)
        return np.concatenate([trace[signal][:1] * window, sums[1:]])

    above, below = recent(numerator), recent(denominator)
    defined = np.abs(below) > 1e-9 * np.abs(below).max()
    return above / np.where(defined, below, np.nan)


def time_beyond(trace: Trace, limits: Mapping[str, tuple[float, float]]) -> float:
    """The time in which any signal is outside its limits. Crossings are interpolated."""
    share = np.zeros(len(trace) - 1)
    for signal, (low, high) in limits.items():
        start, end = _ends(trace, signal)
        least, most = np.minimum(start, end), np.maximum(start, end)
        outside = ((least < low) | (most > high)).astype(float)
        crossing = (outside > 0) & (most > least)
        least, most = least[crossing], most[crossing]
        inside = np.maximum(np.minimum(most, high) - np.maximum(least, low), 0)
        outside[crossing] = 1 - inside / (most - least)
        share = np.maximum(share, outside)
    return float((share * np.diff(trace.time)).sum())


def error(trace: Trace, tracking: Tracking) -> Array:
    """The signal less its setpoint. A step at the last instant belongs to what comes after."""
    errors = trace[tracking.signal] - _values(trace, tracking.setpoint)
    if trace.ends_on_step and len(trace) > 1:
        errors[-1] = trace[tracking.signal][-1] - _values(trace, tracking.setpoint)[-2]
    return errors


def _errors(trace: Trace, tracking: Tracking) -> tuple[Array, Array]:
    signal, setpoint = _ends(trace, tracking.signal), _ends(trace, tracking.setpoint)
    return signal[0] - setpoint[0], signal[1] - setpoint[1]


def mean_abs_error(trace: Trace, tracking: Tracking) -> float | None:
    """The time average of the distance from the setpoint."""
    start, end = _errors(trace, tracking)
    return _average(trace, np.abs(start), np.abs(end))


def rms_error(trace: Trace, tracking: Tracking) -> float | None:
    """The root of the time average of the squared error."""
    start, end = _errors(trace, tracking)
    square = _average(trace, start**2, end**2)
    return None if square is None else float(np.sqrt(square))


def settling_by_event(trace: Trace, tracking: Tracking) -> dict[float, float | None]:
    """The settling time after the start and after each event, up to where the next one begins."""
    time, inside = trace.time, np.abs(error(trace, tracking)) <= tracking.band
    starts = sorted({float(time[0]), *(event.time for event in trace.events)})
    beginnings = np.array(sorted(event.begins for event in trace.events))
    found: dict[float, float | None] = {}
    for start, following in zip(starts, [*starts[1:], np.inf], strict=True):
        later = beginnings[beginnings.searchsorted(start, "right") :]
        stop = min(following, later[0]) if len(later) else following
        rows = slice(time.searchsorted(start), time.searchsorted(stop))
        found[start] = _settling(time[rows], inside[rows], start, min(stop, time[-1]))
    return found


def _settling(time: Array, inside: np.ndarray, start: float, stop: float) -> float | None:
    if not len(inside) or not inside[-1]:
        return None
    if inside.all():
        return 0.0
    entered = float(time[len(inside) - np.argmin(inside[::-1])])
    return round(entered - start, 9) if stop - entered >= FINAL_STAY * (stop - start) else None


def settling_time(trace: Trace, tracking: Tracking) -> float | None:
    """From the last event to the row from which on the signal stays in its band."""
    return next(reversed(settling_by_event(trace, tracking).values()))


def _since_last_change(trace: Trace) -> Trace:
    if not trace.events:
        return trace
    first_row = trace.time.searchsorted(trace.events[-1].begins)
    return trace.between(trace.time[first_row], np.inf)


def overshoot(trace: Trace, tracking: Tracking) -> float:
    """After the last event: how far the signal passes its setpoint on its way into the band."""
    errors = error(_since_last_change(trace), tracking)
    outside = np.abs(errors) > tracking.band
    first = int(outside.argmax() if outside.any() else 0)
    return max(0.0, float((-errors[first:] if errors[first] > 0 else errors[first:]).max()))


def largest_drop(trace: Trace, tracking: Tracking) -> float:
    """After the last event: how far the signal falls below where it was."""
    values = _since_last_change(trace)[tracking.signal]
    return float(values[0] - values.min())
