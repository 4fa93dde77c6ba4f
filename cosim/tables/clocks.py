"""A table's times: which column holds them, for which channels, and in which unit."""

import itertools
import re
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from cosim.errors import InputError, suggestion
from cosim.tables.cells import MISSING, matching
from cosim.tables.doubts import hints_beside
from cosim.tables.headings import Heading
from cosim.tables.numbers import is_number
from cosim.tables.sheet import Sheet
from cosim.tables.stamps import Times, is_stamp, parse_stamps
from cosim.tables.time_words import (
    clock_of,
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

CALENDAR = 1e8  # s: a time that starts later counts from 1970 or 1900, not from the test's start


class Clocks:
    """A clock is a column of times. Each channel may have its own."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.settings, self._stems = sheet, sheet.settings, stems(sheet.columns)
        self._read_times: dict[int, Times] = {}

    def seconds(self, clock: Heading) -> Array:
        """A clock's times, from the start of the first in its family."""
        seconds, origin, _ = self.times(clock)
        origins = (self.times(one).origin for one in self.family(clock)) if origin else ()
        return seconds + round((origin or 0) - min(filter(None, origins), default=0), 6)

    def of(self, column: Heading | None = None) -> Heading:
        """The column that holds the time of a channel, or of all."""
        stated = self.settings.time
        alike = [one for one in self.sheet.columns if stated in (one.title, one.text)]
        if stated and len(alike) < 2:
            return self.sheet.column(stated)
        clocks = alike or self._clocks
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

    def family(self, clock: Heading) -> list[Heading]:
        """The clocks that are named like this one, and so count from the same start."""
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
            or named * (not any("time" in one.title.lower() for one in self.sheet.columns))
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
        if clock.index not in self._read_times:
            top = self.sheet.first_cell(clock.index)
            stamped = top and (self.settings.time_format or is_stamp(top))
            self._read_times[clock.index] = (self._stamped if stamped else self._counted)(clock)
        return self._read_times[clock.index]

    def _stamped(self, clock: Heading) -> Times:
        cells, dates = self.sheet.trimmed(clock), list(filter(self._is_date, self._stamped_columns))
        dates = [one for one in dates if one.index == clock.index - 1] or dates
        if len(dates) == 1 and re.match(r"\d+:", self.sheet.first_cell(clock.index)):
            cells = pc.binary_join_element_wise(self.sheet.trimmed(dates[0]), cells, " ")
        with self.sheet.placing(clock):
            return parse_stamps(pc.utf8_trim_whitespace(cells), self.settings)

    def _counted(self, clock: Heading) -> Times:
        # A time of 9999 is a time, whatever that number stands for in the channels.
        words = [mark for mark in self.settings.missing_value or () if not is_number(mark)]
        values, stated = self.sheet.parsed(clock, words), self.settings.time_unit
        known = values[~np.isnan(values)]
        declared = None if clock.unit in ("-", "1") else time_unit(clock.unit) or clock.unit
        unit = stated or declared or time_unit_in_name(clock.title)
        asking = self.settings.spelt
        if stated and is_unit(declared, "s") and differs(declared or "", stated):
            cause = f"is in {declared}, not {stated}; remove {asking('time_unit')}"
            raise InputError(f"{self.sheet.header}: the time column {clock.name!r} {cause}")
        for place, hint in hints_beside(self.sheet, clock, "s") if unit is None else ():
            if differs(hint, "s"):
                either = f"{asking('time_unit', hint)} or {asking('time_unit', 's')}"
                raise InputError(f"{place}: {clock.name!r} may be in {hint}; give {either}")
        if unit is None and len(known) and (doubt := _doubt_about_seconds(clock, known)):
            raise InputError(
                f"{self.sheet.path}:{self.sheet.line(0)}: the time {known[0]:.15g} may be "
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


def _doubt_about_seconds(clock: Heading, times: Array) -> tuple[str, str, str] | None:
    """What else a time without a unit may be, and the setting that would say so."""
    digits = f"{times[0]:.15g}"
    if re.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])([0-2]\d|3[01])([0-5]\d){0,3}", digits):
        return "a date", "time_format", "%Y%m%d%H%M%S"[: len(digits) - 2]
    steps = np.diff(times)  # from 095959 to 100000, a clock skips 4040
    clocklike = 1e4 <= times[0] < 24e4 and len(steps) and (times % 100 < 60).all()
    if clocklike and steps.min() < 60 and np.isin(steps - steps.min(), (40, 4040)).any():
        return "hours, minutes and seconds", "time_format", "%H%M%S"
    if times[0] > 1e11:
        unit = "ms" if times[0] < 1e14 else "us" if times[0] < 1e17 else "ns"
        name = {"ms": "milli", "us": "micro", "ns": "nano"}[unit]
        return f"{name}seconds since 1970", "time_unit", unit
    if 30_000 < times[0] < 60_000:  # the years 1982 to 2064
        named_date = re.search("dat[eu]|stamp", clock.name, re.IGNORECASE)
        if named_date or (len(steps) and np.median(steps) < 0.05):
            return "a spreadsheet's count of days", "time_unit", "d"
    return None
