"""A file that stores numbers as numbers. Each column is loaded when it is first asked for."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cosim.errors import InputError
from cosim.tables.cells import MISSING, first, from_numpy, matching, refuse, select
from cosim.tables.headings import Heading
from cosim.tables.layout import TableLayout
from cosim.tables.numbers import ANY, parse_numbers
from cosim.tables.settings import TableSettings
from cosim.tables.sheet import Sheet
from cosim.tables.stamps import Moments
from cosim.trace import Array


class Values(NamedTuple):
    """What a column holds."""

    numbers: Array
    """NaN where a row has none."""
    texts: pa.Array | None = None
    """Empty where a row has none. Beside a number, a text is its name."""
    moments: Moments | None = None
    """If its rows are dates with their times."""

    def part(self, rows: NDArray[np.intp] | slice) -> "Values":
        """Some of its rows."""
        texts, moments = self.texts, self.moments
        if texts is not None:
            texts = texts[rows] if isinstance(rows, slice) else select(texts, rows)
        moments = moments and moments._replace(times=moments.times[rows])
        return Values(self.numbers[rows], texts, moments)

    def cells(self) -> pa.Array:
        """As text, for labels and for messages."""
        if self.moments:
            return pa.array(np.datetime_as_string(self.moments.times))
        spelt = from_numpy(self.numbers).cast(pa.string())
        spelt = pc.replace_substring_regex(spelt, "^-?nan$", "")
        if self.texts is None:
            return spelt
        return pc.if_else(pc.binary_length(self.texts).cast(pa.bool_()), self.texts, spelt)


@dataclass(frozen=True)
class StoredColumn:
    """A column that has not been loaded."""

    heading: str
    unit: str
    load: Callable[[], Values]
    clock: int | None = None
    """The position of the column with its times, if the format says."""
    period: float = 0.0
    """If each value is a mean over the time that follows it, that time."""
    is_text: bool = False
    remark: str = ""
    """What the file says about it in words."""
    fault: str = ""
    """The message, if its numbers cannot be used."""


class TypedSheet(Sheet):
    """Where the format gives each column its clock, columns may differ in length."""

    def __init__(
        self,
        path: Path,
        stored: Sequence[StoredColumn],
        length: int,
        settings: TableSettings,
        layout: TableLayout | None = None,
        line: Callable[[int], int] = lambda row: row + 1,
    ) -> None:
        """Without a `layout`, a message names a row by its number, and the header by the file."""
        headings, units = [one.heading for one in stored], [one.unit for one in stored]
        self._stored, self._length = stored, length
        self._values = functools.cache(lambda index: self._stored[index].load())
        own = layout or TableLayout("\t", headings, units, 0, 0, set())
        super().__init__(path, own, _Cells(self._values, len(stored)), [], line, settings)
        self.header = self.header if layout else str(path)
        self.clocks = {at: one.clock for at, one in enumerate(stored) if one.clock is not None}
        self.periods = {at: one.period for at, one in enumerate(stored) if one.period}
        self.remarks = {at: one.remark for at, one in enumerate(stored) if one.remark}
        self.worded = [at for at, one in enumerate(stored) if one.is_text][:20]

    def __len__(self) -> int:
        return self._length

    def part(self, rows: NDArray[np.intp]) -> "TypedSheet":
        """Some of its rows, under the same headings."""

        def load(index: int) -> Values:
            return self._values(index).part(rows)

        stored = [replace(x, load=functools.partial(load, n)) for n, x in enumerate(self._stored)]
        part = TypedSheet(
            self.path, stored, len(rows), self.settings, self.layout, lambda x: self.line(rows[x])
        )
        part.header, part.origin, part.notes = self.header, self.origin, self.notes
        return part

    def moments(self, column: Heading) -> Moments | None:
        """A column's dates with their times, if it is stored as such."""
        return self._values(column.index).moments

    def first_cell(self, index: int) -> str:
        """The first cell of a column that is not empty."""
        top = pc.utf8_trim_whitespace(self._values(index).part(slice(1000)).cells())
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
        if fault := self._stored[column.index].fault:
            raise InputError(fault)
        stored = self._values(column.index)
        values = stored.numbers.copy()
        with self.placing(column):
            if stored.moments:
                refuse(np.ones(len(values), bool), stored.cells(), "is a date; name another column")
            if stored.texts is not None:
                texts = pc.utf8_trim_whitespace(stored.texts)
                marked = matching(texts, "|".join(map(re.escape, marks)) or r"\b\B")
                # Only the text of a row without a number is read, by the rules for a CSV file.
                skipped = from_numpy((marked | ~np.isnan(values)).astype(float)).cast(pa.bool_())
                texts = pc.if_else(skipped, pc.utf8_slice_codeunits(texts, 0, 0), texts)
                # No separator tells the country, so 1.250 is in doubt just as 1,250 is.
                separator = ";" if pc.any(pc.match_substring(texts, ".")).as_py() else "\t"
                typed = parse_numbers(texts, separator, set(), self.settings, unit, plausible)
                values = np.where(np.isnan(values) | marked, typed, values)
            if np.isinf(values).any():
                refuse(np.isinf(values), stored.cells(), "is no finite number; leave that row out")
        return values


class _Cells(Sequence[pa.Array]):
    def __init__(self, values: Callable[[int], Values], count: int) -> None:
        self._cells, self._count = functools.cache(lambda index: values(index).cells()), count

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return self._cells(range(self._count)[index])


@contextlib.contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Whatever a library raises for a damaged file is bad input."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {' '.join(str(error).split())[:120]}"
        raise InputError(
            f"{path}: this is {kind} that is damaged or cut off ({cause}); save or copy it again"
        ) from None


def doubles(numbers: NDArray[Any]) -> Array:
    """In single precision 0.1 is 0.100000001, which as a time would come a row late."""
    wide = numbers.astype(float)
    if numbers.dtype.kind != "f" or numbers.dtype.itemsize != 4:
        return wide
    with np.errstate(all="ignore"):
        scale = 10.0 ** (6 - np.floor(np.log10(np.abs(wide)))).clip(0, 22)
        short = np.rint(wide * scale) / scale
        return np.where(short.astype(np.float32) == numbers, short, wide)
