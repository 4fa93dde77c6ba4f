"""The columns of a table that has been read: by name, as numbers or text."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cosim.errors import InputError, suggestion
from cosim.tables.cells import CellError, refuse
from cosim.tables.headings import (
    Heading,
    matches,
    name_columns,
    rival_unit,
    unit_in_name,
)
from cosim.tables.layout import Layout
from cosim.tables.numbers import parse_numbers
from cosim.tables.series import sentinels, stand_for
from cosim.tables.settings import TableSettings


class Columns:
    """A column is converted, and checked, when it is asked for."""

    def __init__(
        self,
        path: Path,
        layout: Layout,
        cells: list[pa.Array],
        line: Callable[[int], int],
        settings: TableSettings,
    ) -> None:
        self.path, self.settings = path, settings
        self._layout, self._cells, self._line = layout, cells, line
        self._columns = name_columns(layout.headings, layout.units)
        self._by_name = {column.name: column for column in self._columns}
        self.names = tuple(column.name for column in self._columns)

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

    def unit(self, name: str, expected: str | None = None) -> str | None:
        """A column's unit, known or not, from the header, the units row or the end of its name.

        With the `expected` unit, a column is refused if its name casts doubt on the conversion.
        """
        column = self._column(name)
        unit = column.unit or unit_in_name(column.title.partition("\\")[0])[1]
        if expected and (hint := rival_unit(column, unit, expected)):
            by_key = f"give `unit: {hint}` or `unit: {unit or expected}`"
            by_header = f"rename it, with its unit in brackets, as in 'x [{hint}]'"
            remedy = by_key if self.settings.spelling == "key" else by_header
            raise InputError(f"{self._header}: {column.name!r} may be in {hint}; {remedy}")
        return unit

    def declared_unit(self, name: str) -> str | None:
        """A column's unit, unless only its name suggests one."""
        return self._column(name).unit

    def texts(self, name: str) -> list[str]:
        """A column's cells, without the spaces around them."""
        return list(self._trimmed(self._column(name)).to_pylist())

    def labels(self, name: str, known: dict[str, str] | None = None) -> list[str]:
        """A column's cells, with Monday and "monday " both spelt as the first of them is.

        Tables that are given the same dict as `known` share their spellings.
        """
        cells, known = self.texts(name), {} if known is None else known
        spelt = {cell: known.setdefault(_label(cell), cell) for cell in dict.fromkeys(cells)}
        return [spelt[cell] for cell in cells]

    def numbers(self, name: str) -> NDArray[np.float64]:
        """A column's numbers, with NaN for cells that are empty or marked as missing."""
        column, marks = self._column(name), self.settings.missing_value or ()
        values = self._parsed(column, marks)
        if numbers := _numbers_among(marks):
            values[stand_for(values, numbers)] = np.nan
        if "none" not in map(str.lower, marks) and (odd := sentinels(values)).any():
            mark = self.settings.spelt("missing_value", f"{values[odd.argmax()]:.10g}")
            with self._placing(column):
                refuse(
                    odd,
                    self._trimmed(column),
                    f"looks like a logger's mark for no value; give {mark} if it is one, and "
                    f"{self.settings.spelt('missing_value', 'none')} if it was measured",
                )
        return values

    def _parsed(self, column: Heading, marks: Sequence[str]) -> NDArray[np.float64]:
        cells = self._trimmed(column)
        if marks:
            cells = pc.replace_substring_regex(cells, f"^({'|'.join(map(re.escape, marks))})$", "")
        with self._placing(column):
            return parse_numbers(cells, self._layout.separator, self._layout.marks, self.settings)

    @property
    def _header(self) -> str:
        return f"{self.path}:{self._layout.header_line + 1}"

    def _column(self, name: str) -> Heading:
        found = [self._by_name[name]] if name in self._by_name else matches(self._columns, name)
        if not found:
            elsewhere = self._other_header(lambda columns: bool(matches(columns, name)))
            raise InputError(
                f"{self._header}: no column {name!r}; {suggestion(name, self.names)}{elsewhere}"
            )
        if len(found) > 1:
            names = " or ".join(repr(column.name) for column in found)
            raise InputError(f"{self._header}: {name!r} fits several columns; write {names}")
        return found[0]

    def _other_header(self, fits: Callable[[list[Heading]], bool]) -> str:
        """The remedy if the wrong line may have been taken for the header."""
        for line, row in self._layout.other_headers.items():
            if fits(name_columns(row, [""] * len(row))):
                setting = self.settings.spelt("header_row", line + 1)
                return f" (if the names are in line {line + 1}, give {setting})"
        setting = self.settings.spelt("header_row")
        return f" (if the names are in another line, give {setting})" * (self._layout.data_line > 1)

    def _trimmed(self, column: Heading) -> pa.Array:
        return pc.utf8_trim_whitespace(self._cells[column.index])

    @contextmanager
    def _placing(self, column: Heading | None) -> Iterator[None]:
        try:
            yield
        except CellError as error:
            place = f"{self.path}:{self.line(error.row)}"
            within = f"in column {column.name!r}, " if column else ""
            raise InputError(f"{place}: {within}{error}") from None


def _numbers_among(marks: tuple[str, ...]) -> list[float]:
    """So that the mark -999 also stands for -999.0."""
    plain = (mark.replace(",", ".").replace("−", "-") for mark in marks)
    return [float(mark) for mark in plain if re.fullmatch(r"[-+]?\d+\.?\d*([eE][-+]?\d+)?", mark)]


def _label(cell: str) -> str:
    """Without case, invisible characters, the .0 of a whole number, and spaces beside a word."""
    plain = " ".join(unicodedata.normalize("NFKC", cell).casefold().split())
    return re.sub(r"[\0\u200b-\u200d\ufeff]|(?<=\D) | (?=\D)|(?<=\d)[.,]0+$", "", plain)
