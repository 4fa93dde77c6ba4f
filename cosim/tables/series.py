"""What is wrong with a logged channel although every cell is a number: its order and its gaps."""

from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from cosim.tables.cells import CellError, first
from cosim.tables.settings import TableSettings
from cosim.trace import Array

Rows = NDArray[np.intp]

FEW_ROWS = 20  # up to this size a table is a list of steps, whose last value lasts
GAP = 10  # usual intervals without a value
APART = 3  # times as far apart as one channel's values are: the values of two
MOST_TYPED = 200  # rows of a schedule that somebody has typed
_ROUNDING = 1 + 1e-9


class TimeSeries(NamedTuple):
    """The values that a column has, their times in seconds, and their rows."""

    times: Array
    values: Array
    rows: Rows


def from_zero(series: TimeSeries) -> TimeSeries:
    """Without the values before 0 s, but for the last, which still bears on that time."""
    times = series.times.round(9)
    first_row = max(int(times.searchsorted(0, "right")) - 1, 0)
    return TimeSeries(times[first_row:], series.values[first_row:], series.rows[first_row:])


def check_order(series: TimeSeries, local_origin: float | None, settings: TableSettings) -> None:
    """Refuse a time that is missing, runs backwards, or jumps as local clocks do twice a year."""
    times, _, rows = series
    if (at := first(np.isnan(times))) is not None:
        raise CellError(rows[at], "this row has no time; fill it in, or remove the row")
    steps = np.diff(times)
    usual = np.quantile(steps, 0.5, method="lower") if len(steps) else 0
    if local_origin is not None and 0 < usual <= 3600:
        allowed = (steps > 0) & (steps <= (settings.longest_gap or 0))
        for at in np.flatnonzero(
            (abs(abs(steps - usual) - 3600) <= usual / 4 + 1) & ~allowed
        ).tolist():
            if _clocks_may_change(datetime.fromtimestamp(local_origin + times[at], UTC)):
                jump = "leaves a gap of an hour" if steps[at] > usual else "runs backwards"
                raise CellError(
                    rows[at + 1],
                    f"the time {jump}, as when daylight saving time begins or ends; give the "
                    f"zone, as in {settings.spelt('time_zone', 'Europe/Berlin')}"
                    + f", or else {_allowing(steps[at], settings)}"
                    * int(steps[at] > usual),
                )
    if (at := first(steps < 0)) is not None:
        raise CellError(rows[at + 1], "the time runs backwards; keep one run, in order")


def check_repeats(series: TimeSeries, settings: TableSettings) -> None:
    """Refuse a channel that would lose much by the rule that the last row at a time counts.

    A step, or a solver's event, repeats a time too, but only now and then, or with a known value.
    """
    times, values, rows = series
    repeated, changes = np.diff(times) == 0, abs(np.diff(values))
    lost = repeated & (changes > 0) & (np.append(1, changes[:-1]) > 0)[: len(changes)]
    if lost.sum() < max(2, len(times) / 4) or not (repeated[0] or repeated.mean() > 0.5):
        return
    kept = np.append(~repeated, True)
    if kept.sum() < 2 or changes[lost].mean() > APART * abs(np.diff(values[kept])).mean():
        remedy = "if each row is another channel's, give each channel a column of its own"
    elif (step := np.median(np.diff(times[kept]))) > (settings.longest_gap or 1):
        allowing = settings.spelt("longest_gap", f"{np.ceil(step):.0f} s")
        remedy = (
            f"save the times with their seconds, or give {allowing} to keep the last row of each"
        )
    else:
        return
    raise CellError(rows[lost.argmax() + 1], f"several rows have the same time; {remedy}")


def _clocks_may_change(moment: datetime) -> bool:
    """Early on a Sunday in spring or autumn. The stamps may not tell the day from the month."""
    swapped = moment.replace(month=moment.day, day=moment.month) if moment.day <= 12 else moment
    sundays = (day.month in (3, 4, 9, 10, 11) and day.weekday() == 6 for day in (moment, swapped))
    return moment.hour < 4 and any(sundays)


def check_cover(
    series: TimeSeries,
    table_rows: int,
    span: tuple[float, float],
    held: bool,
    stamped: bool,
    settings: TableSettings,
) -> None:
    """Refuse a channel that starts late, drops out or stops early within a span of time."""
    times, _, rows = series
    steps, within = np.diff(times), np.diff(times.clip(*span))
    slack = float(np.median(steps)) if len(steps) else 0.0  # it may fall short by one row
    limits = np.full(len(steps), settings.longest_gap or np.inf)
    if settings.longest_gap:
        slack = last = settings.longest_gap
    elif len(times) <= FEW_ROWS and (table_rows <= FEW_ROWS or not _has_beat(steps, rows)):
        last = np.inf if held else slack
        if stamped and _is_even(steps):  # a logger wrote it, however short it is
            limits = _limits(steps)
    elif not stamped and _is_typed(series, table_rows):
        last = slack
    else:
        limits, last = _limits(steps), slack * (GAP if held and len(times) <= FEW_ROWS else 1)
        if not stamped and len(times) == table_rows:  # a schedule may hold its first or last value
            limits[[0, -1]] = np.inf
    check_ends(series, span, slack, np.inf, settings)
    if (at := first(within > limits * _ROUNDING)) is not None:
        cause = (
            f"a gap of {steps[at]:g} s without a value ends here, at {times[at + 1] - span[0]:g} s"
        )
        raise CellError(rows[at + 1], f"{cause}; fill it, or {_allowing(steps[at], settings)}")
    check_ends(series, span, slack, last, settings)


def check_ends(
    series: TimeSeries, span: tuple[float, float], head: float, tail: float, settings: TableSettings
) -> None:
    """Refuse a channel that leaves more than some seconds at the `head` or the `tail` of a span."""
    times, _, rows = series
    late, early = times[0] - span[0], span[1] - times[-1]
    if late > head * _ROUNDING:
        cause = f"the first value is late: it starts at {late:g} s; add a row for 0 s"
        skipping = settings.spelt("start_time", f"{times[0] + (settings.start_time or 0):.10g} s")
        raise CellError(rows[0], f"{cause}, or {_allowing(late, settings)}, or give {skipping}")
    if early > tail * _ROUNDING + 1e-7 * span[1]:  # a time may be in single precision
        raise CellError(
            rows[-1],
            f"the last value is early: it ends at {times[-1] - span[0]:g} s, before the run does "
            f"at {span[1] - span[0]:g} s; shorten the run, add a row for its end, or "
            f"{_allowing(early, settings)}",
        )


def _is_typed(series: TimeSeries, table_rows: int) -> bool:
    """Whether a longer table is a schedule, which may hold a value for any time, and no log.

    Its times are whole seconds. They keep no beat, or most of its rows bring a new round value.
    """
    times, values, rows = series
    if len(times) > MOST_TYPED or (times % 1 > 0).any():
        return False
    steps = np.diff(times)
    round_values = all(
        float(f"{value:.2g}") == value or float(f"{2 * value:.2g}") == 2 * value for value in values
    )
    changing = np.mean(np.diff(values) != 0) > 0.4 and np.median(steps) > 1
    return bool(changing and (not _is_even(steps) or (round_values and len(rows) == table_rows)))


def _has_beat(steps: Array, rows: Rows) -> bool:
    """Whether a few values among many rows are a log's, and not entries where a setting changed."""
    return bool(np.sum(np.diff(rows) == 1) * 2 >= len(steps) > 0) or _is_even(steps)


def _is_even(steps: Array) -> bool:
    return len(steps) > 2 and bool(np.isclose(steps, np.median(steps), rtol=0.2).mean() > 0.5)


def _limits(steps: Array) -> Array:
    """The longest that each step may be: by the whole log, or by neighbours at a slower rate."""
    if not steps.any():
        return steps
    limits = np.full(len(steps), GAP * np.quantile(steps[steps > 0], 0.75, method="lower"))
    long, around = np.flatnonzero(steps > limits), sliding_window_view(np.pad(steps, 5), 5)
    nearby = np.maximum(np.median(around[long], axis=1), np.median(around[long + 6], axis=1))
    limits[long] = np.maximum(limits[long], GAP * nearby)
    return limits


def _allowing(gap: float, settings: TableSettings) -> str:
    return f"allow the gap with {settings.spelt('longest_gap', f'{np.ceil(gap):.0f} s')}"
