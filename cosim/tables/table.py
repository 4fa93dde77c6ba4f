"""A table that has been read: its columns by name, as numbers, text or series in time."""

import re
import unicodedata
from functools import cached_property

import numpy as np

from cosim.errors import InputError, suggestion
from cosim.tables import doubts
from cosim.tables.cells import distinct
from cosim.tables.clocks import CLOCK_TIME, Clocks
from cosim.tables.headings import matches
from cosim.tables.numbers import ANY
from cosim.tables.sentinels import sentinels, stand_for
from cosim.tables.series import (
    Rows,
    TimeSeries,
    check_cover,
    check_ends,
    check_order,
    check_repeats,
    from_zero,
)
from cosim.tables.sheet import Sheet
from cosim.tables.unit_words import is_unit, unit_in_name
from cosim.trace import Array


class Table:
    """The rows of a file. A column is converted, and checked, when it is asked for."""

    def __init__(self, sheet: Sheet, *, is_part: bool = False) -> None:
        self._is_part = is_part
        self._groups: dict[str, dict[str, Rows]] = {}
        self._sheet, self.names = sheet, tuple(sheet.by_name)
        self.path, self.settings = sheet.path, sheet.settings

    def __len__(self) -> int:
        return len(self._sheet)

    def __contains__(self, name: str) -> bool:
        return name in self._sheet.by_name or bool(matches(self._sheet.columns, name))

    def line(self, row: int) -> int:
        """The line of the file, from 1, on which `row`, from 0, stands."""
        return self._sheet.line(row)

    def name(self, name: str) -> str:
        """The entry of `names` that `name` means."""
        return self._sheet.column(name).name

    def unit(self, name: str, expected: str | None = None, *, scaled: bool = False) -> str | None:
        """A column's unit, known or not, from the header, the units row or the end of its name.

        With the `expected` unit, a column is refused if anything in the file casts doubt on the
        conversion. A caller that has `scaled` the numbers knows about their factor.
        """
        column = self._sheet.column(name)
        if self._sheet.origin == "simulation":  # whose F is a farad, and whose p_a is at a port
            return column.unit
        unit = column.unit or unit_in_name(column.title.partition("\\")[0])[1]
        if unit == "F" and column.name == column.title and not is_unit(expected, "F"):
            unit = "degF"  # but T (F) beside T (R) is at the front
        if expected and not scaled:
            self.check_scale(name)
        if expected:
            doubts.check_unit(self._sheet, column, unit, expected)
        return unit

    def check_scale(self, name: str) -> None:
        """Refuse a column if the file says that its numbers may lack a factor."""
        doubts.check_scale(self._sheet, self._sheet.column(name))

    def declared_unit(self, name: str) -> str | None:
        """A column's unit, unless only its name suggests one, or it is an F of two meanings."""
        return None if (unit := self._sheet.column(name).unit) == "F" else unit

    def hints(self, name: str, like: str) -> list[str]:
        """The units of one kind that the file suggests for a column that has none."""
        return [hint for _, hint in doubts.hints_for(self._sheet, self._sheet.column(name), like)]

    def texts(self, name: str) -> list[str]:
        """A column's cells, without the spaces around them."""
        return list(self._sheet.trimmed(self._sheet.column(name)).to_pylist())

    def labels(self, name: str, known: dict[str, str] | None = None) -> list[str]:
        """A column's cells, with Monday and "monday " both spelt as the first of them is.

        Tables that are given the same dict as `known` share their spellings.
        """
        self.check_shared_rows(name)
        cells, known = self.texts(name), {} if known is None else known
        spelt = {cell: known.setdefault(_label(cell), cell) for cell in dict.fromkeys(cells)}
        return [spelt[cell] for cell in cells]

    def rows_with(self, name: str, label: str) -> Rows:
        """The rows in which a column has a label, however that is spelt there."""
        self.check_shared_rows(name)
        if name not in self._groups:
            cells, at = distinct(self._sheet.trimmed(self._sheet.column(name)))
            labels, group = np.unique([*map(_label, cells)], return_inverse=True)
            rows = np.argsort(group[at], kind="stable")
            parts = np.split(rows, np.cumsum(np.bincount(group[at]))[:-1])
            self._groups[name] = dict(zip(labels.tolist(), parts, strict=True))
        if _label(label) not in self._groups[name]:
            remedy = suggestion(label, set(self.texts(name)))
            raise InputError(f"{self._sheet.header}: no row has {label!r} as {name!r}; {remedy}")
        return self._groups[name][_label(label)]

    def where(self, name: str, label: str) -> "Table":
        """The rows with a label, such as one trip's. Their times count from the first."""
        return Table(self._sheet.part(self.rows_with(name, label)), is_part=True)

    def numbers(
        self,
        name: str,
        unit: str | None = None,
        plausible: tuple[float, float] = ANY,
        dropped: list[int] | None = None,
    ) -> Array:
        """A column's numbers, with NaN for cells that are empty or marked as missing.

        Their `unit`, and the `plausible` range in it, help to tell what a mark in them means.
        What looks like a mark is refused, or else left out and its row added to `dropped`.
        """
        column, marks = self._sheet.column(name), self.settings.missing_value or ()
        unit = unit or self.unit(name)
        values = self._sheet.parsed(column, marks, unit or column.title, plausible)
        values[stand_for(values, marks)] = np.nan
        doubts.check_last_cell(self._sheet, column, values)
        if "none" not in map(str.lower, marks) and self._sheet.origin == "log":
            while dropped is not None and (odd := sentinels(values, unit, plausible)).any():
                dropped += np.flatnonzero(odd).tolist()
                values[odd] = np.nan
            doubts.check_measured(self._sheet, column, values, unit, plausible)
        return values

    def time_name(self, of: str | None = None) -> str:
        """The column that holds the time: `of` a channel, or of all."""
        return self._clocks.of(self._sheet.column(of) if of else None).name

    def seconds(self, name: str | None = None) -> Array:
        """A column of times in seconds, with NaN for empty cells. Stamps count from the first."""
        seconds = self._clocks.seconds(self._sheet.column(name or self.time_name()))
        if (skipped := self.settings.start_time) is None:
            return seconds
        return np.where(seconds >= skipped, (seconds - skipped).round(9), np.nan)

    def series(
        self,
        name: str,
        time: str | None = None,
        until: float | None = None,
        held: bool = True,
        unit: str | None = None,
        plausible: tuple[float, float] = ANY,
        dropped: list[int] | None = None,
        values: Array | None = None,
    ) -> TimeSeries:
        """A column's values and their times, which must cover the table, or 0 s `until` then.

        The last of a few values lasts if they are `held`. For the rest, see `numbers`.
        A caller that takes `dropped` rows bridges nothing, so it may have any gaps.
        A caller that reads the cells in its own way gives their `values`.
        """
        column = self._sheet.column(name)
        values = self.numbers(name, unit, plausible, dropped) if values is None else values
        clock = self._clocks.of(column, time)
        rows, seconds = np.flatnonzero(~np.isnan(values)), self._clocks.seconds(clock)
        if not len(rows):
            raise InputError(
                f"{self._sheet.header}: the column {column.name!r} is empty; name another"
            )
        every = np.concatenate([self._clocks.seconds(one) for one in self._clocks.family(clock)])
        start, end = np.fmin.reduce(every), np.fmax.reduce(every)
        shift = start if start > CLOCK_TIME or self._is_part else 0.0
        shift += self.settings.start_time or 0.0
        middle = 0.0 if held else self._sheet.periods.get(column.index, 0.0) / 2
        series = TimeSeries(seconds[rows] - shift + middle, values[rows], rows)
        own, origin, local = self._clocks.times(clock)
        with self._sheet.placing(None):
            check_order(series._replace(times=own[rows]), origin if local else None, self.settings)
        if self.settings.start_time is not None and (start := shift) > end:
            cause = f"it ends {shift - end:g} s before its {self.settings.spelt('start_time')}"
            raise InputError(f"{self.path}: {cause}; give an earlier one")
        settings, is_dated = self.settings, origin is not None or self._sheet.origin == "weather"
        with self._sheet.placing(column):
            span = (start - shift, end - shift) if until is None else (0.0, until)
            if dropped is None and self._sheet.origin == "simulation" and not settings.longest_gap:
                check_ends(
                    series, span, 0.0, 0.0, settings
                )  # a solver's steps may be of any length
            elif dropped is None:
                check_cover(series, len(values), span, held, is_dated, settings)
        self.check_repeats(name, series)
        return series if settings.start_time is None else from_zero(series)

    def began(self, name: str, time: str | None = None) -> float | None:
        """What a calendar or a clock showed at 0 s of a column's `series`, in seconds, if any."""
        family = self._clocks.family(self._clocks.of(self._sheet.column(name), time))
        times = [self._clocks.times(one) for one in family]
        start = min((one.origin or 0) + float(np.fmin.reduce(one.seconds)) for one in times)
        is_clock = times[0].origin is not None or start > CLOCK_TIME
        return start + (self.settings.start_time or 0.0) if is_clock else None

    def check_repeats(self, name: str, series: TimeSeries) -> None:
        """Refuse some rows of a column if too many of them share their times, or their channels."""
        if self._sheet.origin == "simulation":  # each event repeats its time
            return
        doubts.check_one_channel(self._sheet, self._sheet.column(name), series.rows)
        with self._sheet.placing(self._sheet.column(name)):
            check_repeats(series, self.settings)

    def check_shared_rows(self, name: str) -> None:
        """Refuse to go by the rows of a column if other columns have other rows."""
        if len({*self._sheet.clocks.values()}) > 1:
            raise InputError(
                f"{self.path}: its channels have different times, so {name!r} cannot label the "
                "rows of all; save each part in a file of its own"
            )

    @cached_property
    def _clocks(self) -> Clocks:
        return Clocks(self._sheet)


def _label(cell: str) -> str:
    """Without case, invisible characters, the .0 of a whole number, and spaces beside a word."""
    plain = " ".join(unicodedata.normalize("NFKC", cell).casefold().split())
    return re.sub(r"[\0\u200b-\u200d\ufeff]|(?<=\D) | (?=\D)|(?<=\d)[.,]0+$", "", plain)
