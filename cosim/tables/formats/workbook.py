"""Spreadsheets. The header of a sheet is found as that of a CSV file is."""

import functools
import itertools
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa

from cosim.errors import InputError, suggestion
from cosim.tables.cells import CellError
from cosim.tables.formats.xlsx import FRACTION, SCALED, UNCALCULATED, Content, Line, worksheets
from cosim.tables.headings import name_columns
from cosim.tables.layout import TOP_LINES, TableLayout, find_layout, single_column
from cosim.tables.numbers import is_number
from cosim.tables.settings import TableSettings
from cosim.tables.time_words import is_time_name
from cosim.tables.typed import StoredColumn, TypedSheet, Values, reading
from cosim.tables.unit_words import differs, is_unit, unit_in_name

MOST_UNPACKED = 500_000_000

Lines = dict[int, Line]
"""The rows that hold something, by their positions. So a stray cell far away costs nothing."""
Merges = Iterable[tuple[range, range]]


def read(path: Path, settings: TableSettings) -> TypedSheet:
    """The sheet that is named, or else the only one with a table, or with a table in time."""
    with path.open("rb") as file, reading(path, "a workbook"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about parts that openpyxl could not save again
        _check_archive(path, file)
        sheets, count = worksheets(file), TOP_LINES + (settings.header_row or 0)
        unread = {name: sheet.lines() for name, sheet in sheets.items()}
        begun = {name: dict(itertools.islice(lines, count)) for name, lines in unread.items()}
        tops = {name: {at: x[at] for at in x if at < count} for name, x in begun.items()}
        name, layout, others = _chosen(path, tops, settings)
        columns, lines = _columns(tops[name]), begun[name] | dict(unread[name])
    _spread(sheets[name].merges(), lines, layout, columns)
    sheet = _sheet(path, lines, layout, columns, settings)
    for other in others:
        for at, line in tops[other].items():
            if any(type(cell.value) is str for cell in line.values()):
                sheet.notes.setdefault(_spelt(line, line), f"{path}:{at + 1} (sheet {other!r})")
    return sheet


def _check_archive(path: Path, file: IO[bytes]) -> None:
    parts = []
    if file.read(2) == b"PK" and zipfile.is_zipfile(file):
        parts = zipfile.ZipFile(file).infolist()
    if not any(one.filename.endswith(".xml") and "xl/work" in one.filename for one in parts):
        raise InputError(
            f"{path}: this is an archive, a document, an xls, xlsb or ods file, or a workbook "
            "that is damaged or has a password; unpack it, or save the table as xlsx or CSV"
        )
    if (size := sum(one.file_size for one in parts)) > MOST_UNPACKED:
        raise InputError(
            f"{path}: unpacked, its {size / 1e6:,.0f} MB are more than the limit of "
            f"{MOST_UNPACKED / 1e6:,.0f} MB; save the table as CSV or Parquet"
        )


def _chosen(
    path: Path, tops: dict[str, Lines], settings: TableSettings
) -> tuple[str, TableLayout, list[str]]:
    """A sheet, its layout, and the other sheets that may describe it: those without a time."""
    wanted = settings.sheet or ""
    names = [one for one in tops if wanted.casefold() in ("", one.casefold())]
    if not names:
        raise InputError(f"{path}: no sheet {wanted!r}; {suggestion(wanted, tops)}")
    layouts = {}
    for name, top in tops.items():
        columns, count = _columns(top), TOP_LINES + (settings.header_row or 0)
        spelt = [_spelt(top[at], columns) if at in top else "" for at in range(count)]
        try:
            if layout := find_layout(spelt, "\t", settings) or single_column(spelt, settings):
                layouts[name] = layout
        except CellError as error:
            if name in names:
                remedy = f"; or choose another sheet with {settings.spelt('sheet')}"
                cause = f"in the sheet {name!r}, {error}{remedy * (len(names) > 1)}"
                raise InputError(f"{path}:{error.row + 1}: {cause}") from None
    timed = [name for name, layout in layouts.items() if _has_time(layout)]
    found = [x for x in names if x in timed] or [x for x in names if x in layouts]
    if len(found) > 1:
        raise InputError(
            f"{path}: the sheets {' and '.join(map(repr, found))} each hold a table; say which, "
            f"as in {settings.spelt('sheet', found[0])}"
        )
    if not found:
        raise InputError(
            f"{path}: found no header with rows of numbers below it; name every column of "
            f"numbers, and check {settings.spelt('sheet')} and {settings.spelt('header_row')}"
        )
    return found[0], layouts[found[0]], [x for x in tops if x not in (*timed, *found)]


def _has_time(layout: TableLayout) -> bool:
    return any(is_time_name(one.title) for one in name_columns(layout.headings, layout.units))


def _columns(lines: Lines) -> list[int]:
    return sorted({column for line in lines.values() for column in line})


def _spelt(line: Line, columns: Iterable[int]) -> str:
    """As a CSV file would have it. A formula without its result stands for some number."""
    values = (line[column].value if column in line else "" for column in columns)
    return "\t".join("0" if x == UNCALCULATED else str(x).removesuffix(".0") for x in values)


def _spread(merges: Merges, lines: Lines, layout: TableLayout, columns: list[int]) -> None:
    """A merged unit holds for all its columns, and a merged value for all its rows."""
    for rows, spanned in merges:
        if not (cell := lines.get(rows[0], {}).get(spanned[0])):
            continue
        if rows[0] >= layout.data_line:
            for row in (one for one in rows if one in lines):
                lines[row][spanned[0]] = cell
        elif rows[0] != layout.header_line:
            covered = [at for at, column in enumerate(columns) if column in spanned]
            if (unit := layout.units[covered[0]]) and unit in str(cell.value):
                layout.units[covered[0] : covered[-1] + 1] = [unit] * len(covered)


def _sheet(
    path: Path, lines: Lines, layout: TableLayout, columns: list[int], settings: TableSettings
) -> TypedSheet:
    cells: dict[int, dict[int, Content]] = defaultdict(dict)
    kept, known = list[int](), set(columns)
    for at, line in lines.items():
        is_comment = columns[0] in line and str(line[columns[0]].value).startswith("#")
        if at >= layout.data_line and not is_comment and not known.isdisjoint(line):
            for column, cell in line.items():
                cells[column][len(kept)] = cell
            kept.append(at + 1)
    stated = {
        one.index: one.unit or unit_in_name(one.title)[1] or ""
        for one in name_columns(layout.headings, layout.units)
    }
    stored = []
    for index, column in enumerate(columns):
        own = cells[column]
        unit, factor = _unit(own, stated.get(index, ""), layout.units[index])
        load = functools.partial(_load, own, len(kept), factor)
        is_text = 0 not in own or type(own[0].value) is str
        row, fault = _fault(own)
        fault = fault and f"{path}:{kept[row]}: in column {layout.headings[index]!r}, {fault}"
        stored.append(StoredColumn("", unit, load, is_text=is_text, fault=fault))
    layout = replace(layout, units=[one.unit for one in stored])
    return TypedSheet(path, stored, len(kept), settings, layout, kept.__getitem__)


def _unit(cells: dict[int, Content], stated: str, in_row: str) -> tuple[str, int]:
    """A column's entry in the row of units, given its formats, and the factor on its numbers."""
    shown = next((cell.unit for cell in cells.values() if cell.unit), "")
    if shown == FRACTION and ("%" in stated or (is_unit(stated) and not differs(stated, "%"))):
        return "%", 100
    if in_row and is_unit(shown, in_row) and differs(shown, in_row):
        return f"{in_row} or {shown}", 1  # which fits no signal
    return in_row or shown, 1


def _fault(cells: dict[int, Content]) -> tuple[int, str]:
    """The first row that makes a column's numbers unfit for use, and why."""
    shown = next((cell.unit for cell in cells.values() if cell.unit), "")
    for row, (value, unit) in cells.items():
        if value == UNCALCULATED:
            return row, (
                "a formula was never calculated; open the workbook in a spreadsheet program, "
                "recalculate it and save it, or write values in place of formulas"
            )
        if unit == SCALED:
            return row, "this cell shows thousands of what it holds; give it a plain number format"
        if unit != shown and (unit or (shown == FRACTION and value and is_number(str(value)))):
            one, other = ("%" if x == FRACTION else x or "no unit" for x in (unit, shown))
            return row, f"this cell shows {one}, and others show {other}; give all one format"
    return 0, ""


def _load(cells: dict[int, Content], length: int, factor: int) -> Values:
    numbers, texts = np.full(length, np.nan), [""] * length
    for row, (value, _) in cells.items():
        if isinstance(value, str):
            texts[row] = value
        else:
            numbers[row] = value if factor == 1 else float(f"{value * factor:.15g}")
    return Values(numbers, pa.array(texts, pa.string()) if any(texts) else None)
