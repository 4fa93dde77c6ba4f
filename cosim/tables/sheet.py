"""All that a file holds: headings, columns of cells, and the lines around them."""

import copy
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cosim.errors import InputError, suggestion
from cosim.tables.cells import MISSING, CellError, first, matching, select
from cosim.tables.headings import Heading, matches, name_columns
from cosim.tables.layout import TableLayout
from cosim.tables.numbers import ANY, parse_numbers
from cosim.tables.settings import TableSettings
from cosim.tables.stamps import Moments
from cosim.trace import Array

MANY_COMMENTS = 1000  # of more, those that differ only in their numbers count as one


class Sheet:
    """What the reader of a format gives a `Table`. `line` tells where a row stands in the file."""

    origin: Literal["log", "weather", "simulation"] = "log"
    """What wrote it, which tells what may be wrong with it."""

    def __init__(
        self,
        path: Path,
        layout: TableLayout,
        cells: Sequence[pa.Array],
        comments: list[str],
        line: Callable[[int], int],
        settings: TableSettings,
        ends_line: bool = True,
    ) -> None:
        self.ends_line = ends_line
        self.clocks: dict[int, int] = {}
        """For each column, that of its times, if the format says. Columns then stand alone."""
        self.periods: dict[int, float] = {}
        """For each column of means over the time that follows each row, that time."""
        self.remarks: dict[int, str] = {}
        """For each column that has one, its comment."""
        self.path, self.layout, self.cells, self.line = path, layout, cells, line
        self.settings, self.header = settings, f"{path}:{layout.header_line + 1}"
        if len(comments) > MANY_COMMENTS:
            comments = list({re.sub(r"\d+", "", one): one for one in comments}.values())
        self.notes = dict.fromkeys(comments, str(path))
        """Each line of free text, with its place."""
        self.notes |= {note: f"{path}:{at + 1}" for at, note in layout.notes.items()}
        self.columns = name_columns(layout.headings, layout.units)
        self.by_name = {column.name: column for column in self.columns}

    def __len__(self) -> int:
        return len(self.cells[0])

    def moments(self, column: Heading) -> Moments | None:
        """A column's dates with their times, if it is stored as such."""
        return None

    def part(self, rows: NDArray[np.intp]) -> "Sheet":
        """Some of its rows, under the same headings."""
        part = copy.copy(self)
        part.cells = [select(cells, rows) for cells in self.cells]
        part.line = lambda row: self.line(int(rows[row]))
        part.ends_line = self.ends_line or rows[-1] < len(self.cells[0]) - 1
        return part

    @cached_property
    def worded(self) -> list[int]:
        """The first few columns that begin with text, or with an empty cell."""
        tops = (cells[0].as_py() if len(cells) else "" for cells in self.cells)
        return [at for at, top in enumerate(tops) if not re.match(r"\s*[-+−.,]?\d", top)][:20]

    def column(self, name: str) -> Heading:
        """The one column that `name` means."""
        found = [self.by_name[name]] if name in self.by_name else matches(self.columns, name)
        if not found:
            elsewhere = self.other_header(lambda columns: bool(matches(columns, name)))
            remedy = suggestion(name, self.by_name)
            raise InputError(f"{self.header}: no column {name!r}; {remedy}{elsewhere}")
        if len(found) > 1:
            names = " or ".join(repr(column.name) for column in found)
            raise InputError(f"{self.header}: {name!r} fits several columns; write {names}")
        return found[0]

    def other_header(self, fits: Callable[[list[Heading]], bool]) -> str:
        """The remedy if the wrong line may have been taken for the header."""
        for line, row in self.layout.other_headers.items():
            if fits(name_columns(row, [""] * len(row))):
                setting = self.settings.spelt("header_row", line + 1)
                return f" (if the names are in line {line + 1}, give {setting})"
        setting = self.settings.spelt("header_row")
        return f" (if the names are in another line, give {setting})" * (self.layout.data_line > 1)

    def trimmed(self, column: Heading) -> pa.Array:
        """A column's cells, without the spaces around them."""
        return pc.utf8_trim_whitespace(self.cells[column.index])

    def first_cell(self, index: int) -> str:
        """The first cell of a column that is not empty."""
        top = pc.utf8_trim_whitespace(self.cells[index][:1000])
        row = first(~matching(top, MISSING))
        return "" if row is None else str(top[row].as_py())

    def parsed(
        self,
        column: Heading,
        marks: Sequence[str],
        unit: str | None = None,
        plausible: tuple[float, float] = ANY,
    ) -> Array:
        """A column's numbers, with NaN for cells that are empty or spelt as one of `marks`."""
        cells = self.trimmed(column)
        if marks:
            cells = pc.replace_substring_regex(cells, f"^({'|'.join(map(re.escape, marks))})$", "")
        with self.placing(column):
            return parse_numbers(
                cells, self.layout.separator, self.layout.marks, self.settings, unit, plausible
            )

    @contextmanager
    def placing(self, column: Heading | None) -> Iterator[None]:
        """Give a problem in a row its file, line and column."""
        try:
            yield
        except CellError as error:
            within = f"in column {column.name!r}, " if column else ""
            raise InputError(f"{self.path}:{self.line(error.row)}: {within}{error}") from None
