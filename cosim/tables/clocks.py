"""A table's times: which column holds them, for which channels, and in which unit."""

import itertools
import re
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cosim.errors import InputError, suggestion
from cosim.tables.cells import MISSING, matching, refuse, select
from cosim.tables.doubts import hints_beside
from cosim.tables.headings import Heading
from cosim.tables.numbers import is_number
from cosim.tables.sheet import Sheet
from cosim.tables.stamps import Times, elapsed, is_stamp, parse_stamps
from cosim.tables.time_words import (
    clock_of,
    date_columns,
    is_short,
    is_time_name,
    mentions_time,
    names_a_rate,
    stems,
    time_unit,
    time_unit_in_name,
)
from cosim.tables.unit_words import differs, is_unit
from cosim.trace import Array
from cosim.units import convert

CLOCK_TIME = 1e6  # s: a series that starts later is taken to hold a clock's time
CALENDAR = 1e8  # s: a time that starts later counts from 1970 or 1900, not from the test's start
_RIVAL = re.compile("(?i)time|^__index_level_")  # beside which a T is not taken for the time


class Clocks:
    """A clock is a column of times. Each channel may have its own."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.settings = sheet, sheet.settings
        self._stems = {} if sheet.clocks else stems(sheet.columns)
        self._given = {
            one.index: one for one in sheet.columns if sheet.clocks.get(one.index) == one.index
        }
        self._read_times: dict[int, Times] = {}

    def seconds(self, clock: Heading) -> Array:
        """A clock's times, from the start of the first in its family."""
        seconds, origin, _ = self.times(clock)
        origins = (self.times(one).origin for one in self.family(clock)) if origin else ()
        return seconds + round((origin or 0) - min(filter(None, origins), default=0), 6)

    def of(self, column: Heading | None = None, named: str | None = None) -> Heading:
        """The column that holds the time of a channel, or of all, unless it is `named`."""
        if column and self._given:
            return self._in_group(column, named or self.settings.time)
        if named:
            return self.sheet.column(named)
        stated = self.settings.time
        alike = [one for one in self.sheet.columns if stated in (one.title, one.text)]
        if stated and len(alike) < 2:
            return self.sheet.column(stated)
        clocks = alike or [*self._given.values()] or self._clocks
        if column is None:
            if not self._agree(clocks):
                raise self._which(clocks)
            return clocks[0]
        own = clock_of(column, self.sheet.columns, clocks) or self.of()
        for other in self.sheet.columns:
            between = own.index + 1 < other.index < column.index and other not in clocks
            if between and mentions_time(other) and self._is_other_clock(other, own, column):
                raise self._which([own, other])
        return own

    def _in_group(self, column: Heading, named: str | None) -> Heading:
        """The clock that the format gives a channel, or the `named` channel of the same group."""
        groups = self.sheet.clocks
        if named is None or any(named in (one.name, one.title) for one in self._given.values()):
            return self._given[groups[column.index]]
        if groups[(clock := self.sheet.column(named)).index] != groups[column.index]:
            raise InputError(
                f"{self.sheet.header}: {clock.name!r} and {column.name!r} are in different groups; "
                f"remove {self.settings.spelt('time')}, since each group has its own"
            )
        return clock

    def family(self, clock: Heading) -> list[Heading]:
        """The clocks that are named like this one, and so count from the same start."""
        if clock.index in self._given:  # others are loaded only to find where a late start lies
            is_late = self.times(clock).origin or (self.times(clock).seconds[:1] > CLOCK_TIME).any()
            return [*self._given.values()] if is_late else [clock]
        stem = self._stems.get(clock)
        return [one for one, other in self._stems.items() if other == stem] or [clock]

    @cached_property
    def _clocks(self) -> list[Heading]:
        """The time by its name, or else its stamps, or else its unit; and its family."""
        named = [one for one, stem in self._stems.items() if is_time_name(stem)]
        found = (
            [one for one in named if not is_short(self._stems[one])]
            or [one for one in named if self._stems[one][0] == "t" or one.unit]
            or [one for one in self._stamped_columns if not self._is_date(one)]
            or self._stamped_columns
            or [one for one in self.sheet.columns[:1] if time_unit(one.unit)]
            or named * (not any(_RIVAL.search(one.title) for one in self.sheet.columns))
        )
        if not found:
            remedy = suggestion("time", self.sheet.by_name)
            elsewhere = self.sheet.other_header(lambda row: any(is_time_name(x.name) for x in row))
            raise InputError(
                f"{self.sheet.header}: no column is the time; call it 'time', or say which it is "
                f"with {self.settings.spelt('time')}: {remedy}{elsewhere}"
            )
        if not {*found} <= {*(family := self.family(found[0]))}:
            raise self._which(found)
        # A timer is named like a clock, but stands still at times, or has no channel before it.
        return family[:1] + [
            one
            for before, one in itertools.pairwise(family)
            if one.title == before.title or (one.index > before.index + 1 and self._rises(one))
        ]

    @cached_property
    def _stamped_columns(self) -> list[Heading]:
        return [one for one in self.sheet.columns if is_stamp(self.sheet.first_cell(one.index))]

    def _agree(self, clocks: list[Heading]) -> bool:
        times = (self.seconds(clock) for clock in clocks[1:])
        return all(np.array_equal(self.seconds(clocks[0]), one, equal_nan=True) for one in times)

    def _rises(self, column: Heading) -> bool:
        try:
            seconds = self.times(column).seconds
        except InputError:
            return False
        return bool((np.diff(seconds[~np.isnan(seconds)]) > 0).all())

    def _is_other_clock(self, other: Heading, clock: Heading, channel: Heading) -> bool:
        """Whether a column such as t_slow [s] may be the channel's time, unlike run_time [s]."""
        if not self._rises(other):
            return False
        its, own = (self.times(one).seconds for one in (other, clock))
        if (np.isnan(its) != np.isnan(own)).any():  # it ends with the channel
            return np.array_equal(np.isnan(its), matching(self.sheet.trimmed(channel), MISSING))
        if is_short(other.title) and not other.unit and its[0] != own[0]:
            return False  # a temperature that rises
        named = not is_time_name(clock.title) or names_a_rate(other.title)
        return named and not np.allclose(np.diff(its), np.diff(own), rtol=0.01, equal_nan=True)

    def _which(self, clocks: list[Heading]) -> InputError:
        names = " and ".join(repr(clock.name) for clock in clocks[:5])
        return InputError(
            f"{self.sheet.header}: {names} may each be the time; say "
            f"which it is, as in {self.settings.spelt('time', clocks[0].name)}"
        )

    def times(self, clock: Heading) -> Times:
        """A clock's times, from its own start."""
        if clock.index not in self._read_times and (moments := self.sheet.moments(clock)):
            with self.sheet.placing(clock):
                self._read_times[clock.index] = elapsed(moments, self.settings)
        if clock.index not in self._read_times:
            top = self.sheet.first_cell(clock.index)
            in_parts = re.search(r"\d\D+\d+\D+\d", top) and not is_number(top)
            stamped = top and (self.settings.time_format or is_stamp(top) or in_parts)
            self._read_times[clock.index] = (self._stamped if stamped else self._counted)(clock)
        return self._read_times[clock.index]

    def _stamped(self, clock: Heading) -> Times:
        cells, top = self.sheet.trimmed(clock), self.sheet.first_cell(clock.index)
        spelling = self.settings.time_format or ""
        if digits := re.search("(?:^| )((?:%[HMS])+)$", spelling):  # 130 is 01:30, and not 13:00
            padded = pc.utf8_lpad(cells, len(digits[1]), "0")
            cells = pc.if_else(pc.utf8_is_digit(cells), padded, cells)
        dates = self._dates(clock) if re.match(r"\d+:|[\d.]{1,8}$|\d{6}[.,]\d+$", top) else None
        if dates is not None:
            whole = is_stamp(dates[int(matching(dates, MISSING).argmin())].as_py()) and re.match(
                r"\d+:", top
            )
            if whole or re.search("%[dj].* %[HI]", spelling):
                rows = np.arange(len(dates))  # a date holds for the times below it
                above = np.maximum.accumulate(np.where(matching(dates, MISSING), 0, rows))
                dates = select(dates, np.where(matching(cells, MISSING), rows, above))
                joined = pc.binary_join_element_wise(dates, cells, " ")
                cells, dates = pc.utf8_trim_whitespace(joined), None
        with self.sheet.placing(clock):
            if not spelling and re.match(r"(?i)m+(in)?:s", clock.unit or ""):
                ways = (self.settings.spelt("time_format", x) for x in ("%M:%S:00", "%H:%M:%S"))
                doubt = "has hours, as a spreadsheet makes of minutes and seconds; give "
                refuse(matching(cells, r"0*[1-9]\d*:\d\d:00"), cells, doubt + " or ".join(ways))
            return parse_stamps(cells, self.settings, dates)

    def _dates(self, clock: Heading) -> pa.Array | None:
        """The cells that tell a clock's day: whole dates before other forms, and the nearest."""
        others = [one for one in self.sheet.columns if one != clock]
        others.sort(key=lambda one: abs(one.index + 0.5 - clock.index))
        if whole := [one for one in others if one in self._stamped_columns and self._is_date(one)]:
            return self.sheet.trimmed(whole[0])
        tops = {one: top for one in others if (top := self.sheet.first_cell(one.index))}
        parts = [self.sheet.trimmed(one) for one in date_columns(tops, clock)]
        if len(parts) < 2:
            return parts[0] if parts else None
        joined = pc.binary_join_element_wise(*parts, "-")
        return pc.replace_substring_regex(joined, r"^(\w+-\d+)$", r"2001-\1")  # any year will do

    def _counted(self, clock: Heading) -> Times:
        # A time of 9999 is a time, whatever that number stands for in the channels.
        words = [mark for mark in self.settings.missing_value or () if not is_number(mark)]
        stated = self.settings.time_unit
        declared = None if clock.unit in ("-", "1") else time_unit(clock.unit) or clock.unit
        unit = stated or declared or time_unit_in_name(clock.title)
        values = self.sheet.parsed(clock, words, unit or "s")
        known, top = values[~np.isnan(values)], self.sheet.first_cell(clock.index)
        asking = self.settings.spelt
        if stated and is_unit(declared, "s") and differs(declared or "", stated):
            cause = f"is in {declared}, not {stated}; remove {asking('time_unit')}"
            raise InputError(f"{self.sheet.header}: the time column {clock.name!r} {cause}")
        for place, hint in hints_beside(self.sheet, clock, "s") if unit is None else ():
            if differs(hint, "s"):
                either = f"{asking('time_unit', hint)} or {asking('time_unit', 's')}"
                raise InputError(f"{place}: {clock.name!r} may be in {hint}; give {either}")
        if unit is None and len(known) and (doubt := _doubt_about_seconds(clock, top, known)):
            raise InputError(
                f"{self.sheet.path}:{self.sheet.line(0)}: the time {top} may be "
                f"{doubt[0]}; if so, give {asking(*doubt[1:])}, or else {asking('time_unit')}"
            )
        if not is_unit(unit or "s", "s"):
            raise InputError(
                f"{self.sheet.header}: the time column {clock.name!r} is in {unit!r}, which is "
                f"no unit of time; give s, ms, min, h or d, as in {asking('time_unit', 's')}"
            )
        scale = convert(1.0, unit or "s", "s")
        if len(known) and (origin := float(known[0]) * scale) > CALENDAR:
            # A float resolves a calendar's seconds to 0.2 µs, and a spreadsheet's days to 1 ms.
            return Times(np.round((values - known[0]) * scale, 3 if scale > 3600 else 6), origin)
        return Times(values * scale)

    def _is_date(self, column: Heading) -> bool:
        cell = self.sheet.first_cell(column.index)
        return is_stamp(cell) and ":" not in cell


def _doubt_about_seconds(clock: Heading, top: str, times: Array) -> tuple[str, str, str] | None:
    """What else a time without a unit may be, and the setting that would say so."""
    digits = f"{times[0]:.15g}"
    if re.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])([0-2]\d|3[01])([0-5]\d){0,3}", digits):
        return "a date", "time_format", "%Y%m%d%H%M%S"[: len(digits) - 2]
    if _is_clock_in_digits(top, times):
        if times.max() <= 2400 and len(top) < 5:
            return "hours and minutes", "time_format", "%H%M"
        return "hours, minutes and seconds", "time_format", "%H%M%S"
    if times[0] > 1e11:
        unit = "ms" if times[0] < 1e14 else "us" if times[0] < 1e17 else "ns"
        name = {"ms": "milli", "us": "micro", "ns": "nano"}[unit]
        return f"{name}seconds since 1970", "time_unit", unit
    if 30_000 < times[0] < 60_000:  # the years 1982 to 2064
        named_date = re.search("dat[eu]|stamp", clock.name, re.IGNORECASE)
        if named_date or (len(times) > 1 and np.median(np.diff(times)) < 0.05):
            return "a spreadsheet's count of days", "time_unit", "d"
    return None


def _is_clock_in_digits(top: str, times: Array) -> bool:
    """Whether times such as 0830 or 95950 have a leading zero, or are even only as a clock."""
    if len(times) < 2 or not 100 <= times.max() < 24e4 or not re.fullmatch(r"\d+", top):
        return False
    if (times[:100] % 100 >= 60).any() or (times % 100 >= 60).any() or (times % 1e4 >= 6e3).any():
        return False
    steps = np.diff(times - 40 * (times // 100) - 2400 * (times // 1e4))
    beat = np.isclose(steps, np.median(steps), rtol=0.2)
    skips = beat.mean() > 0.8 and np.ptp(np.diff(times)[beat]) > 3 * np.ptp(steps[beat])
    padded = re.fullmatch(r"0\d{3}|0\d{5}", top)
    return bool(padded or (skips and (len(times) > 3 or times[0] > 1e4)))
