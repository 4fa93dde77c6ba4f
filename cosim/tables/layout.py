"""Finds the separator, the header, the units row and the first row of data in a file's top."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from cosim.tables.cells import CellError, is_missing
from cosim.tables.numbers import is_number, proven_marks
from cosim.tables.settings import TableSettings
from cosim.tables.stamps import is_stamp
from cosim.tables.time_words import is_time_name, time_unit
from cosim.tables.unit_words import is_unit

SEPARATORS = "\t;|,"  # on a tie the earlier wins: a comma also occurs in names and numbers
TOP_LINES = 300  # where the header is looked for
SAMPLE = 100  # cells that tell whether a row holds units; looking up an unknown one is slow
OPEN_QUOTE = "a quote is never closed; close or delete it"
_TYPE = re.compile(r"[fisu][1248]|u?int\d*|float\d*|double|single|string|bool(?:ean)?", re.I)
_CHANNEL = re.compile(r"[A-Z]\d+|.* in .*")  # T2 is no square tesla, and "T in K" has no inch
_UNITS_LABEL = re.compile(r"#? ?(?:units?|einheit(?:en)?):?", re.I)

Row = list[str]


@dataclass(frozen=True)
class TableLayout:
    """How a table is laid out. Lines count from 0."""

    separator: str
    headings: Row
    units: Row
    header_line: int
    data_line: int
    marks: set[str]
    """What the first rows prove about their numbers."""
    notes: dict[int, str] = field(default_factory=dict)
    """The other lines above the data."""
    other_headers: dict[int, Row] = field(default_factory=dict)
    """The lines above the data that might hold the names instead."""


def find_layout(lines: list[str], separators: str, settings: TableSettings) -> TableLayout | None:
    """The layout under which `lines` hold a header with numbers below it, if there is one."""
    for mark in separators:
        layout = _layout(lines, mark, settings) if any(mark in line for line in lines) else None
        if layout and len(layout.headings) > 1:
            return layout
    return None


def single_column(lines: list[str], settings: TableSettings) -> TableLayout | None:
    """The layout of a table that needs no separator."""
    last = next((line for line in reversed(lines) if line.strip()), "")
    return _layout(lines, ";", settings) if _is_value(last) else None


def _layout(lines: list[str], separator: str, settings: TableSettings) -> TableLayout | None:
    try:
        rows = {at: row for at, row in rows_in(lines, separator, trim=True) if "".join(row).strip()}
    except CellError:
        return None
    stated, stated_units = (settings.header_row or 0) - 1, (settings.units_row or 0) - 1
    width, numeric = _shape([row for line, row in rows.items() if line > stated])
    if not numeric:
        return None
    worded: list[int] = []  # the lines with a word above every column of numbers
    for end, row in rows.items():
        if end < stated or end == stated_units or (not worded and _is_labelled_units(row)):
            continue
        if (end == stated and len(row) > numeric[-1]) or _is_heading(row, numeric):
            worded.append(end)
        elif worded and end > stated_units and _is_data(row, numeric):
            break
    else:
        return None
    header = _names_line(rows, worded) if stated < 0 else stated
    if header not in worded or header == stated_units:
        return None
    top = {line: (row + [""] * width)[:width] for line, row in rows.items() if line < end}
    last = max(worded[-1], stated_units)
    end = next((at for at in top if at > last and _is_sparse(top[at], top[header], numeric)), end)
    top = {line: row for line, row in top.items() if line < end}
    found = settings.units_row is None
    units = _units(top, header, settings) if found else top.get(stated_units, [""] * width)
    headings = top[header]
    headings[0] = re.sub(r"^[#%]\s*(?=\w)", "", headings[0])  # as numpy and COMSOL write it
    marks = proven_marks(cell.strip() for line, row in rows.items() if line >= end for cell in row)
    others = {at: row for at, row in rows.items() if at != header and _is_heading(row, numeric)}
    notes = {at: separator.join(rows[at]) for at in top if at != header and top[at] is not units}
    units = list(map(_as_unit, units))
    return TableLayout(separator, headings, units, header, end, marks, notes, others)


def rows_in(
    lines: Iterable[str], separator: str, first: int = 0, trim: bool = False
) -> Iterator[tuple[int, Row]]:
    """Each row that has cells, after the line on which it starts."""
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=trim), first
    try:
        for row in reader:
            if row:
                yield start, row
            start = first + reader.line_num
    except csv.Error:
        raise CellError(start, OPEN_QUOTE) from None


def _names_line(rows: dict[int, Row], worded: list[int]) -> int:
    """The last row of words, unless it gives units, types or remarks for an earlier one."""
    for count in range(len(worded) - 1, 0, -1):
        row, earlier = rows[worded[count]], [rows[line] for line in worded[:count][-3:]]
        remarks = not row[0] and any(is_time_name(names[0]) for names in earlier)
        if not (remarks or _is_types(row) or any(_is_units(row, names) for names in earlier)):
            return worded[count]
    return worded[0]


def _units(top: dict[int, Row], header: int, settings: TableSettings) -> Row:
    """The row of units: below the names, or else above them."""
    names = top[header]
    below = {line: row for line, row in top.items() if line > header and not _is_types(row)}
    if found := [row for row in below.values() if _is_units(row, names)]:
        return found[0]
    for line, row in below.items():
        if not row[0].lstrip().startswith("#"):
            raise CellError(
                line,
                "this row below the names holds neither numbers nor known units; correct it, or "
                f"give {settings.spelt('units_row', line + 1)} if it holds units, and "
                f"{settings.spelt('units_row', 0)} if not",
            )
    above = top.get(max((line for line in top if line < header), default=-1), [""])
    # A, B may as well name groups of columns.
    plain = (len(cell) > 1 and is_unit(cell) for cell in map(_as_unit, above[1:SAMPLE]))
    if _is_units(above, names) and (time_unit(_as_unit(above[0])) or any(plain)):
        return above
    labelled = (row for line, row in top.items() if line < header and _is_labelled_units(row))
    return next(labelled, [""] * len(names))


def _shape(rows: list[Row]) -> tuple[int, list[int]]:
    """The usual number of cells in a row of data, and the columns that mostly hold values."""
    valued = [(row, [_is_value(cell) for cell in row]) for row in rows]
    data = [(row, values) for row, values in valued if any(values)]
    data = data[len(data) // 2 :] if len(data) > 10 else data  # clear of any export details
    if not data:
        return 0, []
    width = Counter(len(row) for row, _ in reversed(data)).most_common(1)[0][0]
    columns = zip(*(values for row, values in data if len(row) == width), strict=True)
    return width, [index for index, values in enumerate(columns) if 2 * sum(values) > len(values)]


def _is_value(cell: str) -> bool:
    cell = cell.strip()
    return is_number(cell) or is_stamp(cell)


def _is_heading(row: Row, numeric: list[int]) -> bool:
    if len(row) <= numeric[-1]:
        return False
    unnamed_index = numeric[0] == 0 and not row[0] and len(numeric) > 1  # as pandas writes it
    cells = (row[index].strip() for index in numeric[unnamed_index:])
    return not any(is_missing(cell) or _is_value(cell) for cell in cells)


def _is_data(row: Row, numeric: list[int]) -> bool:
    values = [index < len(row) and _is_value(row[index]) for index in numeric]
    return values[0] or (2 * sum(values) > len(values) and not _is_units(row, []))


def _is_sparse(row: Row, names: Row, numeric: list[int]) -> bool:
    """Whether a row is one of data that lacks some or all of its values."""
    lacking = any(map(_is_value, row)) or all(is_missing(row[at].strip()) for at in numeric)
    return lacking and not _is_units(row, names)


def _is_types(row: Row) -> bool:
    return all(_TYPE.fullmatch(cell.strip()) for cell in row if cell.strip())


def _as_unit(cell: str) -> str:
    """A cell of a units row, without the brackets around it."""
    unit = re.sub(r"^[\[(](.*)[\])]$", r"\1", cell.strip().removeprefix("#").strip()).strip()
    return re.sub(f"(?i)^{_UNITS_LABEL.pattern}(?: +|$)", "", unit)


def _is_labelled_units(row: Row) -> bool:
    return bool(_UNITS_LABEL.fullmatch(row[0].strip())) and _is_units(row, [])


def _is_units(row: Row, names: Row) -> bool:
    """Most of its cells are units, or the time's is. Campbell's loggers write TS for stamps."""
    cells = [
        cell
        for cell in map(str.strip, row[:SAMPLE])
        if _as_unit(cell).lower() not in ("", "1", "n/a")
    ]
    if any(map(_is_value, cells)):
        return False
    for name, cell in zip(names[:SAMPLE], map(_as_unit, row), strict=False):
        if is_time_name(name) and (cell == "TS" or time_unit(cell)):
            return True
    comment = row[0].startswith("#") and not time_unit(first := _as_unit(row[0])) and first
    if comment or any(is_time_name(cell) and not time_unit(cell) for cell in cells):
        return False
    known = [
        cell == "-"
        or (cell[0] in "[(" and cell[-1] in "])")
        or (is_unit(_as_unit(cell)) and not _CHANNEL.fullmatch(cell))
        for cell in cells
    ]
    return bool(known) and 2 * sum(known) >= len(known)
