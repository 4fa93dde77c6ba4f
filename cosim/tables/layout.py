"""Finds the separator, the header, the units row and the first row of data in a file's top."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from cosim.tables.cells import is_missing
from cosim.tables.headings import is_unit, unbracketed
from cosim.tables.numbers import certain_marks, is_number
from cosim.tables.stamps import is_stamp

SEPARATORS = "\t;|,"  # on a tie the earlier wins: a comma also occurs in names and numbers

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """How a table is laid out. Lines count from 0."""

    separator: str
    headings: Row
    units: Row
    header_line: int
    data_line: int
    decimal_marks: set[str]


def find_layout(lines: list[str]) -> Layout | None:
    """The layout under which `lines` hold a header with numbers below it, if there is one."""
    used = [mark for mark in SEPARATORS if any(mark in line for line in lines)]
    layouts = [layout for mark in used if (layout := _layout(lines, mark))]
    wide = [layout for layout in layouts if len(layout.headings) > 1]
    return next(iter(wide), None) or (None if _has_columns(lines) else _layout(lines, ";"))


def _has_columns(lines: list[str]) -> bool:
    last = next((line.strip() for line in reversed(lines) if line.strip()), "")
    return not _is_value(last)


def _layout(lines: list[str], separator: str) -> Layout | None:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: dict[int, Row] = {}
    start = 0
    try:
        for row in reader:
            if "".join(row).strip():
                rows[start] = row
            start = reader.line_num
    except csv.Error:
        return None
    width, numeric = _shape(list(rows.values()))
    above: list[int] = []  # the latest lines with a word above every column of numbers
    for line, row in rows.items():
        if _is_heading(row, numeric):
            above.append(line)
        elif above and _is_data(row, numeric):
            break
        elif above and _is_units(row):
            above.append(line)
    else:
        return None
    has_units = len(above) > 1 and _is_units(rows[above[-1]])
    header_line = above[-2] if has_units else above[-1]
    units = [unbracketed(cell) for cell in rows[above[-1]]] if has_units else []
    headings = rows[header_line]
    headings[0] = re.sub(r"^[#%]\s*(?=\w)", "", headings[0])  # as numpy and COMSOL write it
    data = [row for line, row in rows.items() if line > above[-1]]
    return Layout(
        separator,
        headings=(headings + [""] * width)[:width],
        units=(units + [""] * width)[:width],
        header_line=header_line,
        data_line=min(line for line in rows if line > above[-1]),
        decimal_marks=certain_marks(cell.strip() for row in data for cell in row),
    )


def _shape(rows: list[Row]) -> tuple[int, list[int]]:
    """The usual number of cells in a row of data, and the columns that mostly hold values."""
    valued = [(row, [_is_value(cell) for cell in row]) for row in rows]
    data = [(row, values) for row, values in valued if any(values)]
    data = data[len(data) // 2 :] if len(data) > 10 else data  # clear of any export details
    if not data:
        return 0, []
    width = Counter(len(row) for row, _ in data).most_common(1)[0][0]
    columns = zip(*(values for row, values in data if len(row) == width), strict=True)
    return width, [index for index, values in enumerate(columns) if 2 * sum(values) > len(values)]


def _is_value(cell: str) -> bool:
    cell = cell.strip()
    return is_number(cell) or is_stamp(cell)


def _is_heading(row: Row, numeric: list[int]) -> bool:
    if not numeric or len(row) <= numeric[-1]:
        return False
    unnamed_index = numeric[0] == 0 and not row[0] and len(numeric) > 1  # as pandas writes it
    cells = (row[index].strip() for index in numeric[unnamed_index:])
    return not any(is_missing(cell) or _is_value(cell) for cell in cells)


def _is_data(row: Row, numeric: list[int]) -> bool:
    values = [index < len(row) and _is_value(row[index]) for index in numeric]
    return values[0] or (2 * sum(values) > len(values) and not _is_units(row))


def _is_units(row: Row) -> bool:
    cells = [cell for cell in map(str.strip, row) if cell and cell != "1"]  # 1 is a unit too
    if any(map(_is_value, cells)):
        return False
    known = [cell == "-" or cell != unbracketed(cell) or is_unit(cell) for cell in cells]
    return bool(known) and 2 * sum(known) >= len(known)
