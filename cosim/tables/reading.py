"""From a file's bytes to a table of text cells."""

import csv
import functools
import io
import itertools
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from cosim.errors import InputError
from cosim.tables.cells import matching, select
from cosim.tables.headings import name_columns
from cosim.tables.layout import Layout, find_layout
from cosim.tables.table import Table
from cosim.text import decode

MOST_BYTES = 1_000_000_000
MOST_COLUMNS = 50_000
TOP_LINES = 300  # where the header is looked for
TOP_CELLS = 200_000  # of a very wide table, fewer lines will do
NOT_TEXT = {b"PK\x03\x04": "a workbook or an archive", b"\xd0\xcf\x11\xe0": "an Excel workbook"}


def read_table(path: Path | str) -> Table:
    """Read a CSV file, whatever its separator, decimal mark, encoding and title rows."""
    path = Path(path)
    text = _text(path)
    layout = find_layout(_top(path, text))
    if layout is None and (layout := find_layout(_top(path, tabbed := _tabbed(text)))):
        text = tabbed
    if layout is None:
        raise InputError(
            f"{path}: found no header with rows of numbers below it in the first {TOP_LINES} "
            "lines; give every column of numbers a name in one row above the data, and do not "
            "use commas both as decimal marks and between cells"
        )
    body = text.split("\n", layout.data_line)[-1]
    if layout.separator != "\t":  # a quote counts only at the very start of a cell
        body = body.replace(f'{layout.separator} "', f'{layout.separator}"')
    data = body.encode()
    cells, kept = _cells(path, data, layout)

    @functools.cache
    def lines() -> list[int]:
        width = len(layout.headings)
        starts = [line for line, row in _rows(path, data, layout) if len(row) == width]
        return [starts[row] for row in kept]

    columns = name_columns(layout.headings, layout.units)
    return Table(path, layout, columns, cells, lambda row: lines()[row])


def _text(path: Path) -> str:
    try:
        if (size := path.stat().st_size) > MOST_BYTES:
            raise InputError(
                f"{path}: {size / 1e6:,.0f} MB is more than the limit of {MOST_BYTES / 1e6:,.0f} "
                "MB; split the file, or save fewer rows or columns"
            )
        raw = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None
    if kind := NOT_TEXT.get(raw[:4]):
        raise InputError(f"{path}: this is {kind}; save the sheet as CSV")
    text = decode(raw)
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _top(path: Path, text: str) -> list[str]:
    lines: list[str] = []
    cells = 0
    for found in itertools.islice(re.finditer(r".*\n?", text), TOP_LINES):
        width = max(map(found[0].count, ",;\t|")) + 1
        if width > 2 * MOST_COLUMNS or (width > MOST_COLUMNS and not lines):
            raise InputError(
                f"{path}:{len(lines) + 1}: more than {MOST_COLUMNS:,} columns; save fewer"
            )
        lines.append(found[0])
        cells += width
        if cells > TOP_CELLS and len(lines) >= 6:
            break
    return lines


def _tabbed(text: str) -> str:
    """Columns that are aligned with spaces, separated by tabs. A unit stays with its name."""
    trimmed = re.sub(r"(?m)^[# \t]+| +$", "", text)
    return re.sub(r"(?<![\])])[ \t]+(?![ \t\[(])|(?<=[\])])[ \t]+", "\t", trimmed)


def _cells(path: Path, data: bytes, layout: Layout) -> tuple[list[pa.Array], list[int] | range]:
    """The columns without their empty rows, and the place of each row that is left."""
    names = [str(index) for index in range(len(layout.headings))]

    def is_filler(text: str) -> bool:
        return text.lstrip().startswith(("#", "```")) or not text.strip(f' "\t{layout.separator}')

    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=names, use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator,
                newlines_in_values=True,
                invalid_row_handler=lambda row: "skip" if is_filler(row.text) else "error",
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )
    except pa.ArrowInvalid as error:
        for line, row in _rows(path, data, layout):
            if len(row) != len(names) and not is_filler(layout.separator.join(row)):
                raise InputError(
                    f"{path}:{line}: this row has {len(row)} cells and the others have "
                    f"{len(names)}; complete it, or delete it if it is a note or was cut off"
                ) from None
        raise InputError(f"{path}: {error}; save the file again as CSV") from None
    columns = [column.combine_chunks() for column in table.columns]
    _refuse_open_quote(path, data, layout)
    empty = np.flatnonzero(matching(columns[0], r"\s*"))
    for column in columns[1:]:
        empty = empty[matching(select(column, empty), r"\s*")] if len(empty) else empty
    if not len(empty):
        return columns, range(len(table))
    kept = np.delete(np.arange(len(table), dtype=np.int64), empty)
    return [select(column, kept) for column in columns], kept.tolist()


def _refuse_open_quote(path: Path, data: bytes, layout: Layout) -> None:
    """A quote that is never closed would swallow all the rows after it without an error."""
    if data.count(b'"') % 2:
        line, row = _rows(path, data, layout)[-1]
        if "\n" in row[-1].strip():
            raise InputError(f"{path}:{line}: a quote is never closed; close or delete it")


def _rows(path: Path, data: bytes, layout: Layout) -> list[tuple[int, list[str]]]:
    """Each row with the line on which it starts. Slow, so only for messages."""
    reader = csv.reader(io.StringIO(data.decode()), delimiter=layout.separator)
    rows, line = [], layout.data_line + 1
    try:
        for row in reader:
            if row:
                rows.append((line, row))
            line = layout.data_line + reader.line_num + 1
    except csv.Error:
        raise InputError(f"{path}:{line}: a quote is never closed; close or delete it") from None
    return rows
