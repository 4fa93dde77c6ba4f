"""Spreadsheets. The header of a sheet is found as that of a CSV file is."""

import functools
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from cosim.errors import InputError, suggestion
from cosim.tables.cells import CellError
from cosim.tables.headings import name_columns
from cosim.tables.layout import TOP_LINES, TableLayout, find_layout, single_column
from cosim.tables.settings import TableSettings
from cosim.tables.time_words import is_time_name
from cosim.tables.typed import StoredColumn, TypedSheet, Values, reading

_NUMBERS = (float, int, bool)

Rows = Sequence[Sequence[Any]]


def read(path: Path, settings: TableSettings) -> TypedSheet:
    """The sheet that is named, or else the only one with a table, or with a table in time."""
    found = _tables(path, settings)
    timed = {name: one for name, one in found.items() if _has_time(one[1])}
    if len(found := timed or found) > 1:
        raise InputError(
            f"{path}: the sheets {' and '.join(map(repr, found))} each hold a table; say which, "
            f"as in {settings.spelt('sheet', next(iter(found)))}"
        )
    if not found:
        raise InputError(
            f"{path}: found no header with rows of numbers below it; name every column of "
            f"numbers, and check {settings.spelt('sheet')} and {settings.spelt('header_row')}"
        )
    ((rows, layout),) = found.values()
    kept = [at for at in range(layout.data_line, len(rows)) if _has_data(rows[at])]
    body, top = [rows[at] for at in kept], rows[kept[0]] if kept else ()
    stored = [
        StoredColumn("", "", functools.partial(_load, body, at), is_text=type(cell) is str)
        for at, cell in enumerate(top or layout.headings)
    ]
    sheet = TypedSheet(path, stored, len(kept), settings, layout, lambda row: kept[row] + 1)
    sheet.origin = "workbook"
    return sheet


def _tables(path: Path, settings: TableSettings) -> dict[str, tuple[Rows, TableLayout]]:
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
    except CalamineError:
        raise InputError(
            f"{path}: this is an archive, a document, or a workbook that is damaged or has a "
            "password; unpack it, or save the table as xlsx or CSV"
        ) from None
    wanted = settings.sheet or ""
    names = [one for one in book.sheet_names if wanted.casefold() in ("", one.casefold())]
    if not names:
        raise InputError(f"{path}: no sheet {wanted!r}; {suggestion(wanted, book.sheet_names)}")
    found: dict[str, tuple[Rows, TableLayout]] = {}
    mistakes = []
    for name in names:
        with reading(path, "a workbook"):
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False)
        top = ["\t".join(map(_text, row)) for row in rows[: TOP_LINES + (settings.header_row or 0)]]
        try:
            if layout := find_layout(top, "\t", settings) or single_column(top, settings):
                found[name] = rows, layout
        except CellError as error:
            mistakes.append(f"{path}:{error.row + 1}: in the sheet {name!r}, {error}")
    if mistakes:
        remedy = f"; or choose another sheet with {settings.spelt('sheet')}" * (len(names) > 1)
        raise InputError(mistakes[0] + remedy)
    return found


def _has_time(layout: TableLayout) -> bool:
    return any(is_time_name(one.title) for one in name_columns(layout.headings, layout.units))


def _has_data(row: Sequence[Any]) -> bool:
    if type(row[0]) is not str:
        return True
    return not row[0].startswith("#") and any(str(cell).strip() for cell in row)


def _text(cell: Any) -> str:
    """As a CSV file would spell it."""
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.seconds + cell.microseconds / 1e6, 60)
        return f"{cell.days} days {minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    if type(cell) is bool:
        return str(int(cell))
    return (
        cell.isoformat()
        if isinstance(cell, datetime)
        else " ".join(str(cell).replace('"', "'").split())
    )


def _load(rows: Rows, index: int) -> Values:
    cells = [row[index] for row in rows]
    numbers = np.array([x if type(x) in _NUMBERS else np.nan for x in cells], float)
    texts = ["" if type(x) in _NUMBERS else _text(x) for x in cells]
    return Values(numbers, pa.array(texts, pa.string()) if any(texts) else None)
