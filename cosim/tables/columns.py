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
from cosim.tables import unit_words
from cosim.tables.cells import MISSING, CellError, first, matching, refuse, select
from cosim.tables.headings import Heading, matches, name_columns
from cosim.tables.layout import TableLayout
from cosim.tables.numbers import ANY, is_number, parse_numbers
from cosim.tables.sentinels import sentinels, stand_for
from cosim.tables.settings import TableSettings
from cosim.tables.unit_words import differs, hint_in, is_unit
from cosim.units import parse_unit

MOST_LABELS = 100  # different cells of a column of text that are searched for units
_CHANNELS = re.compile(
    r"(?i)(?:channel|kanal|signal|sensor|variable|parameter|quantity|tag)\W?_?(?:name|id)?"
)
_VALUES = re.compile(r"(?i)_?(?:value|val|(?:mess)?wert|reading|measurement|data)")


class Columns:
    """A column is converted, and checked, when it is asked for."""

    def __init__(
        self,
        path: Path,
        layout: TableLayout,
        cells: list[pa.Array],
        comments: list[str],
        line: Callable[[int], int],
        settings: TableSettings,
    ) -> None:
        self.path, self.settings = path, settings
        self._layout, self._cells, self._line = layout, cells, line
        self._notes = dict.fromkeys(comments, str(path))  # each with its place
        self._notes |= {note: f"{path}:{at + 1}" for at, note in layout.notes.items()}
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

    def unit(self, name: str, expected: str | None = None, *, scaled: bool = False) -> str | None:
        """A column's unit, known or not, from the header, the units row or the end of its name.

        With the `expected` unit, a column is refused if anything in the file casts doubt on the
        conversion. A caller that has `scaled` the numbers knows about their factor.
        """
        column = self._column(name)
        unit = column.unit or unit_words.unit_in_name(column.title.partition("\\")[0])[1]
        if expected and not scaled:
            self._check_scale(column)
        if expected:
            self._check_unit(column, unit, expected)
        return unit

    def _check_unit(self, column: Heading, unit: str | None, expected: str) -> None:
        taken = unit or expected
        for place, hint in self._hints(column, unit, expected):
            if differs(hint, taken):
                if self.settings.spelling != "key":
                    remedy = f"end its heading with its unit in brackets: [{hint}] or [{taken}]"
                elif is_unit(hint, taken):
                    remedy = f"give `unit: {hint}` or `unit: {taken}`"
                else:
                    remedy = f"give `unit: {taken}`, and a `scale` if its numbers need one"
                raise InputError(f"{place}: {column.name!r} may be in {hint}; {remedy}")

    def _check_scale(self, column: Heading) -> None:
        found = [(self._header, unit_words.SCALED_NAME.search(column.title))]
        found += ((at, unit_words.SCALED_NOTE.search(note)) for note, at in self._notes.items())
        for place, words in found:
            if words:
                remedy = "give the factor, as in `scale: 0.1`, or `scale: 1` if there is none"
                if self.settings.spelling != "key":
                    remedy = "save the true values, or delete those words if they do not apply"
                raise InputError(
                    f"{place}: {column.name!r} may be scaled ({words[0].strip(' _')}); {remedy}"
                )

    def _hints(self, column: Heading, unit: str | None, like: str) -> Iterator[tuple[str, str]]:
        """The place of all that may give a column's unit, and that unit. One that the header
        gives is final, but may count from the atmosphere."""
        if unit:
            if gauge := unit_words.gauge_hint(column.text, self._notes, unit):
                yield self._header, gauge
            return
        yield from ((self._header, hint) for hint in unit_words.hints_in_name(column.title, like))
        yield from self._hints_beside(column, like)

    def _hints_beside(self, column: Heading, like: str) -> Iterator[tuple[str, str]]:
        """Those in a column of units, and in the lines around the table."""
        for cells in self._unit_columns(column):
            for cell in pc.unique(cells)[:MOST_LABELS].to_pylist():
                if hint := hint_in(cell.strip("[]() "), like):
                    yield f"{self.path}:{self.line(cells.to_pylist().index(cell))}", hint
        if self._notes:
            if gauge := unit_words.gauge_hint("", self._notes, like):
                yield self._header, gauge
            name, values = column.title.lower(), self._rough_numbers(column)
            others = {one.title.lower() for one in self._columns} - {name}
            for note, place in self._notes.items():
                hints = unit_words.hints_in_note(note, like, name, others, values)
                yield from ((place, hint) for hint in hints)

    def _unit_columns(self, column: Heading) -> list[pa.Array]:
        """The columns that may hold a column's unit: its own, or else all that are headed so."""
        headed = [one for one in self._columns if unit_words.UNIT_LABEL.search(one.title)]
        stems = {
            one.index: unit_words.UNIT_LABEL.sub("", one.title).strip(" _.-") for one in headed
        }
        own = [index for index, stem in stems.items() if stem == column.title]
        if not own and (after := column.index + 1) < len(self._cells):
            cell = self._first_cell(after).strip("[]() ")
            # Under another heading, F or K may as well be a gear or a mode.
            named = self._layout.headings[after].strip() and after not in stems
            own = [after] * (is_unit(cell) and not is_number(cell) and (len(cell) > 1 or not named))
        shared = [index for index, stem in stems.items() if not stem or stem not in self]
        return [self._cells[index] for index in own or shared]

    def check_one_channel(self, name: str, rows: NDArray[np.intp]) -> None:
        """Refuse rows in which a column holds several channels, or values in several units."""
        column = self._column(name)
        units = [] if column.unit else self._unit_columns(column)
        naming = [
            self._cells[one.index]
            for one in self._columns
            if _VALUES.fullmatch(column.title)
            and (_CHANNELS.fullmatch(one.title) or one.title.lower() in ("name", "id", "_field"))
            and one is not column
        ]
        for cells in (*units, *naming):
            found = pc.unique(pc.utf8_trim_whitespace(select(cells, rows)))[
                :MOST_LABELS
            ].to_pylist()
            if any(cells is one for one in units):
                found = list(
                    {
                        parse_unit(one): one for one in found if is_unit(one) and not is_number(one)
                    }.values()
                )
            if len(labels := list(filter(None, found))) > 1:
                raise InputError(
                    f"{self._header}: {column.name!r} holds rows of {labels[0]!r} and of "
                    f"{labels[1]!r}; give each channel a column of its own, in one unit"
                )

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

    def numbers(
        self, name: str, unit: str | None = None, plausible: tuple[float, float] = ANY
    ) -> NDArray[np.float64]:
        """A column's numbers, with NaN for cells that are empty or marked as missing.

        Their `unit`, and the `plausible` range in it, help to tell what a mark in them means.
        """
        column, marks = self._column(name), self.settings.missing_value or ()
        unit = unit or self.unit(name)
        values = self._parsed(column, marks, unit, plausible)
        if numbers := _numbers_among(marks):
            values[stand_for(values, numbers)] = np.nan
        if "none" not in map(str.lower, marks) and (odd := sentinels(values, unit)).any():
            mark = self.settings.spelt("missing_value", f"{values[odd.argmax()]:.10g}")
            with self._placing(column):
                refuse(
                    odd,
                    self._trimmed(column),
                    f"looks like a logger's mark for no value; give {mark} if it is one, and "
                    f"{self.settings.spelt('missing_value', 'none')} if it was measured",
                )
        return values

    def _parsed(
        self,
        column: Heading,
        marks: Sequence[str],
        unit: str | None = None,
        plausible: tuple[float, float] = ANY,
    ) -> NDArray[np.float64]:
        cells = self._trimmed(column)
        if marks:
            cells = pc.replace_substring_regex(cells, f"^({'|'.join(map(re.escape, marks))})$", "")
        with self._placing(column):
            return parse_numbers(
                cells, self._layout.separator, self._layout.marks, self.settings, unit, plausible
            )

    def _rough_numbers(self, column: Heading) -> NDArray[np.float64]:
        try:
            return self._parsed(column, self.settings.missing_value or ())
        except InputError:
            return np.zeros(1)  # reported when the numbers are asked for

    def _first_cell(self, index: int) -> str:
        top = pc.utf8_trim_whitespace(self._cells[index][:1000])
        row = first(~matching(top, MISSING))
        return "" if row is None else str(top[row].as_py())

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
