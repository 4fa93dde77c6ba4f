"""Dates, clock times and time stamps, as seconds.

A stamp is cut at its first colon. Both halves, such as ``2024-01-31 09`` and ``15:02.5+01:00``,
repeat many times in a log, so each different one is parsed once.
"""

import contextlib
import math
import re
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cosim.tables.cells import MISSING, CellError, distinct, first, matching

DAY = 86400.0

_DATE = r"(?:[A-Za-z]+,? )?\d{1,4}[-./ ]+(?:\d{1,2}|[A-Za-z]{3,9})[-./, ]+\d{1,4}"
_DATE += r"|[A-Za-z]{3,9}\.? \d{1,2},? \d{4}"
_STAMP = re.compile(rf"(?:{_DATE})|(?:(?:{_DATE})[T_, ]+)?\d{{1,3}}:\d\d.*")
_DATE_AND_HOUR = re.compile(rf"(?P<date>{_DATE})??(?:(?:^|[T_, ]+)(?P<hour>\d{{1,3}}):)?")
_AFTER_HOUR = re.compile(
    r"(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:[.,]\d+)?))? ?(?P<half>[AP]M)? ?(?:Z|UTC|GMT)?"
    r"(?:(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?",
    re.IGNORECASE,
)

_WORDED = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%d %b %y", "%b %d %Y", "%B %d %Y")
_DAY_FIRST = (*_WORDED, "%d %m %Y", "%d %m %y")
_MONTH_FIRST = (*_WORDED, "%m %d %Y", "%m %d %y")
_REMEDY = "write it like 2024-01-31 09:15:00, or delete the row"


def is_stamp(cell: str) -> bool:
    """Whether a cell has the shape of a date, a clock time or both."""
    return _STAMP.fullmatch(cell) is not None


def parse_stamps(cells: pa.Array) -> NDArray[np.float64]:
    """Seconds from the first stamp, with NaN for empty cells."""
    cells = pc.replace_substring_regex(cells, f"^{MISSING}$", "")
    if (row := first(matching(cells, r"\d+:\d\d[.,]\d+"))) is not None:
        raise CellError(
            row,
            f"{cells[row].as_py()!r} has lost its hours, as spreadsheets do when they save; "
            "format the column as hh:mm:ss.000, or give seconds",
        )
    if matching(cells, r"(\d+:\d\d)?").all():
        raise CellError(
            0,
            f"{cells[0].as_py()!r} may be hours and minutes or minutes and seconds; "
            "write hh:mm:ss, or give seconds",
        )
    heads, head_of = distinct(pc.replace_substring_regex(cells, ":.*", ":"))
    tails, tail_of = distinct(pc.replace_substring_regex(cells, "^[^:]*:?", ""))
    split = [_DATE_AND_HOUR.fullmatch(head) for head in heads]
    dates = [found["date"] if found else None for found in split]
    hour = np.array([_hour(found, dated=any(dates)) for found in split])[head_of]
    past_hour, half_day = np.array([_after_hour(tail) for tail in tails])[tail_of].T
    clock = 3600 * np.where(np.isnan(half_day), hour, hour % 12 + half_day) + past_hour
    if (row := first(np.isnan(clock) & ~matching(cells, ""))) is not None:
        raise CellError(row, f"{cells[row].as_py()[:60]!r} is not a time; {_REMEDY}")
    known = ~np.isnan(clock)
    if any(dates):
        clock += DAY * _days(dates, head_of)
    else:  # a clock that falls back by more than half a day has passed midnight
        clock[known] += DAY * np.cumsum(np.diff(clock[known], prepend=0) < -DAY / 2)
    return np.asarray(clock - clock[known][0]).round(9)


def _hour(found: re.Match[str] | None, dated: bool) -> float:
    if not found or not found[0] or (dated and not found["date"]):
        return math.nan
    return float(found["hour"] or 0)


def _after_hour(tail: str) -> tuple[float, float]:
    """Seconds past the hour less the zone's offset; and 0 for AM, 12 for PM, or NaN."""
    found = _AFTER_HOUR.fullmatch(tail or "00")
    if not found:
        return math.nan, math.nan
    minute, second, half, sign, hours, minutes = found.groups("")
    seconds = 60 * int(minute) + float(second.replace(",", ".") or 0)
    if sign:
        seconds -= 3600 * int(sign + hours) + 60 * int(sign + (minutes or "0"))
    return seconds, {"AM": 0, "PM": 12}.get(half.upper(), math.nan)


def _days(dates: list[str | None], date_of: NDArray[np.int32]) -> NDArray[np.float64]:
    """Each row's days since the first, if day first and month first do not disagree."""
    spelt = [date for date in dict.fromkeys(dates) if date]
    dotted = "." in spelt[0]  # nobody writes the month first with dots
    orders = [_DAY_FIRST] if dotted else [_DAY_FIRST, _MONTH_FIRST]
    readings = [np.array([_ordinal(date, order) for date in spelt]) for order in orders]
    best, *others = sorted(
        (days - days[0] for days in readings), key=lambda days: int(np.isnan(days).sum())
    )

    def problem(index: int, message: str) -> CellError:
        row = first(date_of == dates.index(spelt[index]))
        return CellError(row or 0, f"{spelt[index]!r} {message}")

    if (index := first(np.isnan(best))) is not None:
        raise problem(index, f"is not a date; {_REMEDY}")
    for other in others:
        if not np.isnan(other).any() and (index := first(other != best)) is not None:
            raise problem(index, "may have the day or the month first; write it like 2024-01-31")
    days = dict(zip(spelt, best, strict=True))
    return np.array([days.get(date or "", 0.0) for date in dates])[date_of]


def _ordinal(date: str, formats: tuple[str, ...]) -> float:
    words = re.findall(r"\d+|[A-Za-z]+", date)[-3:]  # without the weekday
    for spelling in formats:
        with contextlib.suppress(ValueError):
            return datetime.strptime(" ".join(words), spelling).toordinal()
    return math.nan
