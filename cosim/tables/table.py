"""A table that has been read: columns by name, as numbers, text or seconds."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cosim.errors import InputError, suggestion
from cosim.tables.cells import MISSING, CellError, first, matching
from cosim.tables.headings import Column, is_unit, loosely, matches
from cosim.tables.layout import Layout
from cosim.tables.numbers import parse_numbers
from cosim.tables.stamps import is_stamp, parse_stamps
from cosim.units import convert

_TIME_NAME = re.compile(
    r"(?:(?:elapsed|sim|simulation|rel|relative)?time|(?:date)?time(?:stamp)?|zeit(?:stempel)?"
    r"|uhrzeit|temps|tiempo|tempo|时间|elapsed|t)(?:s|sec|ms|us|ns|min|h)?"
    r"|seconds|minutes|hours"
)
_UNIT_IN_NAME = re.compile(r"(?:[_ ]|^)(s|sec|seconds|ms|us|ns|min|minutes|h|hours)$", re.I)
CALENDAR = 1e8  # s: a time that starts later counts from 1970 or 1900, not from the test's start


class Table:
    """The rows of a CSV file. A column is converted, and checked, when it is asked for."""

    def __init__(
        self,
        path: Path,
        layout: Layout,
        columns: list[Column],
        cells: list[pa.Array],
        line: Callable[[int], int],
    ) -> None:
        self.path = path
        self.names = tuple(column.name for column in columns)
        self._layout = layout
        self._columns = columns
        self._by_name = {column.name: column for column in columns}
        self._cells = cells
        self._line = line

    def __len__(self) -> int:
        return len(self._cells[0])

    def __contains__(self, name: str) -> bool:
        return name in self._by_name or bool(matches(self._columns, name))

    def line(self, row: int) -> int:
        """The line of the file, from 1, on which `row`, from 0, stands."""
        return self._line(row)

    def name(self, name: str) -> str:
        """The entry of `names` that `name` means."""
        return self._column(name).name

    def unit(self, name: str) -> str | None:
        """A column's unit as the header or the units row spells it."""
        return self._column(name).unit

    def texts(self, name: str) -> list[str]:
        """A column's cells, without the spaces around them."""
        return list(self._trimmed(self._column(name)).to_pylist())

    def numbers(self, name: str) -> NDArray[np.float64]:
        """A column's numbers, with NaN for empty cells."""
        column, layout = self._column(name), self._layout
        with self._placing(column):
            return parse_numbers(self._trimmed(column), layout.separator, layout.decimal_marks)

    def seconds(self, name: str | None = None) -> NDArray[np.float64]:
        """The time column in seconds, with NaN for empty cells. Stamps count from the first."""
        column = self._column(self.time_name() if name is None else name)
        if not is_stamp(self._first_cell(column)):
            return self._counted_seconds(column)
        cells = self._trimmed(column)
        dates = [other for other in self._columns if self._is_date(other)]
        if len(dates) == 1 and re.match(r"\d+:", self._first_cell(column)):
            cells = pc.binary_join_element_wise(self._trimmed(dates[0]), cells, " ")
        with self._placing(column):
            return parse_stamps(pc.utf8_trim_whitespace(cells))

    def time_name(self) -> str:
        """The column that holds the time, by its name, or else its stamps, or else its unit."""
        named = [column for column in self._columns if _is_named_time(column)]
        stamped = [column for column in self._columns if is_stamp(self._first_cell(column))]
        found = (
            [column for column in named if len(column.name) > 1]
            or [column for column in named if column.name == "t" or column.unit]
            or [column for column in stamped if not self._is_date(column)]
            or stamped
            or [column for column in self._columns[:1] if _is_time_unit(column.unit)]
            or named
        )
        if not found:
            raise InputError(
                f"{self._header}: no column is the time; call it 'time', or say which it is "
                f"({suggestion('time', self.names)})"
            )
        if len(found) > 1:
            names = " and ".join(repr(column.name) for column in found)
            raise InputError(f"{self._header}: {names} may each be the time; say which it is")
        return found[0].name

    def _counted_seconds(self, column: Column) -> NDArray[np.float64]:
        values = self.numbers(column.name)
        known = values[~np.isnan(values)]
        unit = _time_unit(column)
        if unit is None:
            if len(known) and (doubt := _doubt_about_seconds(column, known)):
                raise InputError(
                    f"{self.path}:{self.line(0)}: the time {known[0]:.15g} may be {doubt}; "
                    f"state its unit in the header, as in '{column.name} [s]'"
                )
            unit = "s"
        try:
            scale = convert(1.0, unit, "s")
        except ValueError:
            raise InputError(
                f"{self._header}: the time column {column.name!r} is in {unit!r}, which is no "
                "unit of time; use s, ms, min, h or d"
            ) from None
        if len(known) and known[0] * scale > CALENDAR:
            # A float resolves a calendar's seconds to 0.2 µs, and a spreadsheet's days to 1 ms.
            return np.round((values - float(known[0])) * scale, 3 if scale > 3600 else 6)
        return values * scale

    @property
    def _header(self) -> str:
        return f"{self.path}:{self._layout.header_line + 1}"

    def _column(self, name: str) -> Column:
        found = [self._by_name[name]] if name in self._by_name else matches(self._columns, name)
        if not found:
            raise InputError(f"{self._header}: no column {name!r}; {suggestion(name, self.names)}")
        if len(found) > 1:
            names = " or ".join(repr(column.name) for column in found)
            raise InputError(f"{self._header}: {name!r} fits several columns; write {names}")
        return found[0]

    def _trimmed(self, column: Column) -> pa.Array:
        return pc.utf8_trim_whitespace(self._cells[column.index])

    def _first_cell(self, column: Column) -> str:
        top = pc.utf8_trim_whitespace(self._cells[column.index][:1000])
        row = first(~matching(top, MISSING))
        return "" if row is None else str(top[row].as_py())

    def _is_date(self, column: Column) -> bool:
        cell = self._first_cell(column)
        return is_stamp(cell) and ":" not in cell

    @contextmanager
    def _placing(self, column: Column) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            place = f"{self.path}:{self.line(error.row)}"
            raise InputError(f"{place}: in column {column.name!r}, {error}") from None


def _is_time_unit(unit: str | None) -> bool:
    try:
        return bool(unit and convert(1.0, unit, "s"))
    except ValueError:
        return False


def _time_unit(column: Column) -> str | None:
    """The stated unit, or the one at the end of a name such as time_ms."""
    if column.unit not in (None, "-"):
        return column.unit
    found = _UNIT_IN_NAME.search(column.name)
    return found[1] if found else None


def _is_named_time(column: Column) -> bool:
    """T [K] is no time, whatever its name."""
    unit = column.unit
    fits = unit in (None, "-") or _is_time_unit(unit) or not is_unit(unit or "")
    return fits and _TIME_NAME.fullmatch(loosely(column.name)) is not None


def _doubt_about_seconds(column: Column, times: NDArray[np.float64]) -> str | None:
    if times[0] > 1e11:
        return "milliseconds [ms], microseconds [us] or nanoseconds [ns] since 1970"
    if 30_000 < times[0] < 60_000:  # the years 1982 to 2064
        named_date = re.search("dat[eu]|stamp", column.name, re.IGNORECASE)
        if named_date or (len(times) > 1 and np.median(np.diff(times)) < 0.05):
            return "seconds [s] or a spreadsheet's count of days [d]"
    return None
