"""Dates, clock times and time stamps, as seconds.

dateutil reads dates, zones and half days, but takes 40 µs for each. So the clock's digits are taken
out of all stamps at once, and it reads only the few different frames that are left around them.
"""

import contextlib
import re
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cosim.tables.cells import MISSING, CellError, distinct, matching, refuse, to_numpy
from cosim.tables.settings import TableSettings
from cosim.trace import Array

DAY = 86400.0

_DATE = r"\d{1,4}[-./ ]+(?:\d{1,2}|[A-Za-z]{3,9})[-./, ]+\d{1,4}|[A-Za-z]{3,9}\.? \d{1,2},? \d{4}"
_STAMP = re.compile(rf"(?:[A-Za-z]+,? )?(?:{_DATE})(?:[T_, ]+\d{{1,3}}:\d\d.*)?|\d{{1,3}}:\d\d.*")
_DAYS = re.compile(r"(\d+) days?,? (?=\d+:)")  # before a duration, as pandas and Python write it
_RESPELT = {  # 20240131T091500 or 2024-01-31_09-15-00, and C's Wed Jan 31 09:15:00 2024
    r"^(\d{4})-?(\d\d)-?(\d\d)[T_ -](\d\d)[-:]?(\d\d)[-:]?(\d\d)": r"\1-\2-\3 \4:\5:\6",
    r"^(?:\w{3} )?([A-Za-z]{3}) +(\d+) (\d+:.*) (\d{4})$": r"\2 \1 \4 \3",
}
_ODD_STAMP = re.compile("|".join([_DAYS.pattern, *_RESPELT]))
_CLOCK = r"(?P<hour>\d{1,3}):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:[.,]\d+)?))?"
# dateutil stumbles over foreign weekdays, and takes GMT+1 to be west of Greenwich.
_MISLEADING = re.compile(r"^[A-Za-z]+,? (?=\d+[-./]|\d+ [A-Za-z])|(?:GMT|UTC)(?=[-+])|_")
_NO_DATE = datetime(1970, 1, 1)


class Times(NamedTuple):
    """A column of times, as seconds after an origin. Empty cells are NaN."""

    seconds: Array
    origin: float | None = None
    """Its first time on a calendar or a clock; None if it counts from the test's start."""
    local: bool = False
    """Whether it has dates, and may jump when daylight saving time begins or ends."""


class Moments(NamedTuple):
    """Dates with their times, as a binary file stores them."""

    times: NDArray[np.datetime64]
    zoned: bool
    """Whether they are in UTC, and not as a local clock showed them."""


class _Parts(NamedTuple):
    days: Array  # s
    clock: Array  # s
    dated: bool
    zoned: bool


def is_stamp(cell: str) -> bool:
    """Whether a cell has the shape of a date, a clock time or both."""
    return bool(_STAMP.fullmatch(cell) or _ODD_STAMP.match(cell))


def parse_stamps(cells: pa.Array, settings: TableSettings, dates: pa.Array | None = None) -> Times:
    """Seconds from the first stamp. `dates` tell the days of a clock that has none."""
    known = ~matching(cells, MISSING)
    read = _as_stated if settings.time_format else _as_found
    return _elapsed(read(cells, known, settings), known, settings, dates)


def elapsed(moments: Moments, settings: TableSettings) -> Times:
    """Seconds from the first moment."""
    times, second = moments.times, np.timedelta64(1, "s")
    if np.isnat(times).all():
        return Times(np.full(len(times), np.nan))
    midnights = times.astype("datetime64[D]")
    days, clock = (midnights - np.datetime64(0, "D")) / second, (times - midnights) / second
    return _elapsed(_Parts(days, clock, True, moments.zoned), ~np.isnat(times), settings, None)


def _elapsed(
    parts: _Parts, known: NDArray[np.bool_], settings: TableSettings, dates: pa.Array | None
) -> Times:
    days, clock, dated, zoned = parts
    days, clock = days[known], clock[known]
    if not dated:  # a clock that falls back by more than half a day has passed midnight
        passed = (np.diff(clock, prepend=0) < -DAY / 2).astype(float)
        if dates is not None and clock.max() <= DAY:
            passed = _days_passed(dates, np.flatnonzero(known), clock, passed, settings)
        days = days + DAY * np.cumsum(passed)
    if settings.time_zone and not zoned:
        days = days - _offsets(days + clock, dated, settings.time_zone)
    seconds = np.full(len(known), np.nan)
    seconds[known] = ((days - days[0]) + (clock - clock[0])).round(9)
    return Times(seconds, days[0] + clock[0], dated and not zoned and not settings.time_zone)


def _days_passed(
    dates: pa.Array, rows: NDArray[np.intp], clock: Array, midnights: Array, settings: TableSettings
) -> Array:
    """The days from each row's forerunner to it. An empty date is the one above it."""
    labels, at = distinct(dates)
    filled = np.flatnonzero(~matching(dates, MISSING))
    at = at[filled[(np.searchsorted(filled, rows, "right") - 1).clip(0)]]
    changes = np.diff(at, prepend=at[0]) != 0
    if midnights.any() and not midnights[changes].any():
        return midnights  # it is no date: it tells day from night, or counts from the test's start
    numbers = np.array([*map(_day_number, labels)])[at]
    steps = np.diff(numbers, prepend=numbers[0])
    if labels[at[0]].isalpha():
        steps %= 7
    unknown = ~changes | np.isnan(steps) | ((steps < 0) & (numbers <= 1))  # a month or year begins
    unknown |= {*labels} <= {"0", "1"}  # it may tell day from night
    unused = changes & unknown & (np.diff(clock, prepend=0) >= 0)
    both = settings.spelt("time_format", "%d.%m.%y %H:%M:%S")
    remedy = f"give the form of date and clock, as in {both}, or rename a column that is no date"
    wrong = np.isin(np.arange(len(dates)), rows[unused])
    refuse(wrong, dates, f"beside it may be another day; {remedy}")
    return np.where(unknown, midnights, steps)


def _day_number(label: str) -> float:
    """A count of days. Without a year, Monday and 1 January are 1."""
    from dateutil.parser import parse

    if count := re.fullmatch(r"(?i:day ?)?(\d{1,5})(?:[.,]0+|(?<=\d{5})[.,]\d+)?", label):
        return float(count[1])
    with contextlib.suppress(ValueError, OverflowError):
        if re.match(r"(?:19|20)\d\d(?:\d{4}$|-)|.*[A-Za-z]{3}", label):
            return float(parse(label, default=datetime.min).toordinal())
    return np.nan


def _as_found(cells: pa.Array, known: NDArray[np.bool_], settings: TableSettings) -> _Parts:
    def unless(*formats: str) -> str:
        return "give " + " or ".join(settings.spelt("time_format", one) for one in formats)

    top = cells[int(known.argmax())].as_py()
    for odd, usual in _RESPELT.items() if not _STAMP.fullmatch(top) else ():
        cells, top = pc.replace_substring_regex(cells, odd, usual), re.sub(odd, usual, top)
    if not (dated := bool(re.search(_DATE, top) and not _DAYS.match(top))):
        lost = "has lost its hours, as spreadsheets do when they save; format it as hh:mm:ss.000"
        refuse(matching(cells, r"\d+:\d\d[.,]\d+"), cells, f"{lost}, or {unless('%M:%S.%f')}")
        doubt = f"may be hours and minutes or minutes and seconds; {unless('%H:%M', '%M:%S')}"
        refuse(known & matching(cells, rf"\d+:\d\d|{MISSING}").all(), cells, doubt)
    frames, at = distinct(pc.replace_substring_regex(cells, _CLOCK, "01:00", max_replacements=1))
    orders = (True,) if re.search(r"\d\. ?\d+\.", top) else (True, False)  # dots: the day is first
    readings = [np.array([_read(one, dated, order) for one in frames]).T for order in orders]
    (days, zoned), *others = sorted(readings, key=lambda one: int(np.isnan(one[0]).sum()))
    remedy = f"write it like 2024-01-31 09:15:00, delete the row, or {unless('%d/%m/%Y %H:%M')}"
    refuse(known & np.isnan(days)[at], cells, f"is not a {'date' if dated else 'time'}; {remedy}")
    start = at[known.argmax()]
    refuse(known & (zoned != zoned[start])[at], cells, "has a zone in some rows only; mend it")
    if re.match(r"\d\d([-./])\d\d\1\d\d\b", top):  # the next day would be the next year
        leaps = abs(np.diff(days[at][known], prepend=days[start])) > 360 * DAY
        year_first = re.sub("%d(.)%m(.)%y", r"%y\1%m\2%d", _formats(top)[0])
        doubt = f"may have the year first; {unless(year_first, _formats(top)[0])}"
        refuse(known & np.isin(at, at[known][leaps]), cells, doubt)
    for other, _ in others:  # the order matters where it changes a span, or a zone's offset
        shift = 0 if settings.time_zone else other[start] - days[start]
        doubt = f"may have the day or the month first; {unless(*_formats(top))}"
        if np.isnan(other).sum() == np.isnan(days).sum():
            refuse(known & (other - shift != days)[at], cells, doubt)
    hour, minute, second = (
        to_numpy(pc.utf8_lpad(pc.replace_substring(part, ",", "."), 1, "0").cast(pa.float64()))
        for part in pc.extract_regex(cells, _CLOCK + "|$").flatten()
    )
    half_day = np.array([bool(re.search(r"(?i):00 ?[ap]\.?m", one)) for one in frames])[at]
    clock = 3600 * np.where(half_day, hour % 12, hour) + 60 * minute + second
    if dated:
        return _Parts(days[at], clock, dated, zoned[start])
    return _Parts(0 * clock, clock + days[at], dated, zoned[start])  # only half day and zone


def _formats(stamp: str) -> list[str]:
    """The formats of a stamp such as 01/02/2024 09:15, with the day first and the month first."""
    stamp, half_day = re.subn("(?i)[ap]m", "%p", stamp)
    year = "%Y" if re.search(r"[-./ ]\d{4}", stamp) else "%y"
    codes = iter(["{0}", "{1}", year, "%I" if half_day else "%H", "%M", "%S", "%f"])
    spelling = re.sub(r"\d+", lambda _: next(codes, ""), stamp)
    return [spelling.replace("{0}", a).replace("{1}", b) for a, b in (("%d", "%m"), ("%m", "%d"))]


def _read(frame: str, dated: bool, day_first: bool) -> tuple[float, float]:
    """A frame's seconds since 1970, less its clock's 01:00, and whether it has a zone."""
    from dateutil.parser import parse

    if not dated and (days := _DAYS.match(frame)):
        return DAY * int(days[1]) + _read(frame[days.end() :], dated, day_first)[0], False
    frame = _MISLEADING.sub(" ", frame)
    ordered = re.search(r"(?<![\d:])(\d\d?)[-./ ]+\d\d?[-./ ]+\d+(?![\d:])", frame)
    with contextlib.suppress(ValueError, OverflowError):
        time = parse(frame, default=_NO_DATE, dayfirst=bool(ordered and day_first), tzinfos=_zone)
        swapped = ordered and int(ordered[1]) != (time.day if day_first else time.month)
        undated = ":" in frame and time.date() == _NO_DATE.date()
        if not swapped and (re.search(_DATE, frame) if dated else undated):
            seconds = time.replace(tzinfo=time.tzinfo or UTC).timestamp()
            return seconds - 3600 * ("01:00" in frame), time.tzinfo is not None
    return np.nan, np.nan


def _zone(name: str | None, offset: int | None) -> int | None:
    """dateutil would ignore a name such as CET, or take it to be this machine's zone."""
    if name and offset is None:
        raise ValueError(name)
    return offset


def _as_stated(cells: pa.Array, known: NDArray[np.bool_], settings: TableSettings) -> _Parts:
    import pandas as pd

    spelling = settings.time_format or ""
    try:
        moments = pd.to_datetime(cells.to_pandas(), format=spelling, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise CellError(0, f"{error}; check {settings.spelt('time_format')}") from None
    wrong = known & moments.isna().to_numpy()
    refuse(wrong, cells, f"does not fit {settings.spelt('time_format', spelling)}; correct either")
    midnights, second = moments.dt.normalize(), pd.Timedelta(seconds=1)
    days, clock = (midnights - pd.Timestamp(0, tz="UTC")) / second, (moments - midnights) / second
    dated, zoned = (bool(re.search(codes, spelling)) for codes in ("%[dj]", "%[zZ]"))
    return _Parts(days.to_numpy(), clock.to_numpy(), dated, zoned)


def _offsets(local: Array, dated: bool, zone: str) -> Array:
    """How far each local time is ahead of UTC. An hour that repeats is told by the rows' order."""
    import pandas as pd

    if not dated:
        raise CellError(0, f"a time in {zone} needs a date; add a column with it")
    moments = pd.to_datetime(local, unit="s")
    try:
        utc = moments.tz_localize(zone, ambiguous="infer").tz_convert(None)
    except Exception as error:  # pandas 2 raises pytz's errors, and pandas 3 its own
        cause = str(error).split(", try")[0].split(". Try")[0]
        raise CellError(0, f"the stamps do not fit {zone} ({cause}); write their offsets") from None
    return np.asarray((moments - utc).total_seconds())
