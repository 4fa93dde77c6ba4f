"""From a file's bytes to a table. A CSV file's cells stay text until they are asked for."""

import functools
import importlib
import io
import itertools
import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from cosim.errors import InputError
from cosim.tables import labview, signatures
from cosim.tables.cells import CellError, matching, select
from cosim.tables.layout import (
    OPEN_QUOTE,
    SEPARATORS,
    TOP_LINES,
    Row,
    TableLayout,
    find_layout,
    rows_in,
    single_column,
)
from cosim.tables.settings import TableSettings
from cosim.tables.sheet import Sheet
from cosim.tables.table import Table
from cosim.text import decode

MOST_BYTES = 1_000_000_000
MOST_COLUMNS = 50_000
TOP_CELLS = 200_000  # of a very wide table, fewer lines will do
READ_BY_COLUMN = ("parquet", "mdf")  # so that their size sets no limit


def read_table(path: Path | str, **settings: Any) -> Table:
    """Read a CSV file as it was saved, a workbook, or a Parquet, MDF, Modelica or EPW file.

    The keywords settle what a file leaves open: see `cosim.tables.settings.TableSettings`.
    """
    return table_in(Path(path), TableSettings.of(**settings))


def table_in(path: Path, settings: TableSettings) -> Table:
    """`read_table`, with settings that have been checked."""
    try:
        return Table(_sheet(path, settings))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from None


def _sheet(path: Path, settings: TableSettings) -> Sheet:
    with path.open("rb") as file:
        head = file.read(signatures.LONGEST)
        kind = signatures.look_up(head, signatures.FORMATS)
        if other := not kind and signatures.look_up(head, signatures.OTHERS):
            raise InputError(
                f"{path}: this is {other}; unpack it, or export its table as CSV, xlsx, Parquet "
                "or MDF4"
            )
        if (size := path.stat().st_size) > MOST_BYTES and kind not in READ_BY_COLUMN:
            raise InputError(
                f"{path}: {size / 1e6:,.0f} MB is more than the limit of {MOST_BYTES / 1e6:,.0f} "
                "MB; split the file, or save fewer rows or columns"
            )
        if kind:
            sheet: Sheet = importlib.import_module(f"cosim.tables.formats.{kind}").read(
                path, settings
            )
            return sheet
        text = decode(head + file.read())
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if text.startswith("LOCATION,") and "\nDESIGN CONDITIONS" in text[:1000].upper():
        from cosim.tables.formats import weather

        return weather.read(path, text, settings)
    return _separated(path, text, settings)


def _separated(path: Path, text: str, settings: TableSettings) -> Sheet:
    try:
        text, layout = _laid_out(path, text, settings)
        body = text.split("\n", layout.data_line)[-1]
        if layout.separator != "\t":  # a quote counts only at the very start of a cell
            body = body.replace(f'{layout.separator} "', f'{layout.separator}"')
        data = body.encode()
        cells, kept, comments = _cells(data, layout, settings)
    except CellError as error:
        raise InputError(f"{path}:{error.row + 1}: {error}") from None

    @functools.cache
    def lines() -> list[int]:
        starts = [at + 1 for at, row in _rows(data, layout) if len(row) == len(layout.headings)]
        return [starts[row] for row in kept]

    ended = text.endswith("\n")
    return Sheet(path, layout, cells, comments, lambda row: lines()[row], settings, ended)


def _laid_out(path: Path, text: str, settings: TableSettings) -> tuple[str, TableLayout]:
    if text.startswith(labview.FIRST_WORDS) and not settings.header_row:
        return labview.plain_table(text)
    count = TOP_LINES + (settings.header_row or 0)
    separators = (settings.separator or SEPARATORS).strip(" ")
    if layout := find_layout(_top(path, text, count), separators, settings):
        return text, layout
    # Aligned columns. If the header then has too many cells, its names hold single spaces.
    for spaces in (1, 2) if settings.separator in (None, " ") else ():
        tabbed = _tabbed(text, spaces)
        layout = find_layout(top := _top(path, tabbed, count), "\t", settings)
        if layout and top[layout.header_line].count("\t") < len(layout.headings):
            return tabbed, layout
    if layout := single_column(_top(path, text, count), settings):
        return text, layout
    if "\0" in text[:1000]:
        raise InputError(
            f"{path}: this is a binary file of an unknown kind, or not text in a known encoding; "
            "save it as UTF-8 CSV"
        )
    if "\n" not in text.strip():
        raise InputError(f"{path}: no header with rows of numbers below it; export the data again")
    where = f"line {settings.header_row}" if settings.header_row else f"the first {count} lines"
    raise InputError(
        f"{path}: found no header with rows of numbers below it in {where}; check "
        f"{settings.spelt('header_row')}, {settings.spelt('units_row')} and "
        f"{settings.spelt('separator')}, name every column of numbers, and do not use commas both "
        "as decimal marks and between cells"
    )


def _top(path: Path, text: str, count: int) -> list[str]:
    lines: list[str] = []
    cells = 0
    for found in itertools.islice(re.finditer(r".*\n?", text), count):
        width = max(map(found[0].count, ",;\t|")) + 1
        if width > 2 * MOST_COLUMNS or (width > MOST_COLUMNS and not lines):
            raise InputError(
                f"{path}:{len(lines) + 1}: more than {MOST_COLUMNS:,} columns; save fewer"
            )
        lines.append(found[0])
        cells += width
        if cells > TOP_CELLS and len(lines) >= count - TOP_LINES + 10:
            break
    return lines


def _tabbed(text: str, spaces: int) -> str:
    """Columns that are aligned with spaces, separated by tabs. A unit stays with its name."""
    trimmed = re.sub(r"(?m)^[# \t]+| +$", "", text)
    return re.sub(rf"(?<![\])])[ \t]{{{spaces},}}(?![ \t\[(])|(?<=[\])])[ \t]+", "\t", trimmed)


def _cells(
    data: bytes, layout: TableLayout, settings: TableSettings
) -> tuple[list[pa.Array], list[int] | range, list[str]]:
    """The columns without their empty rows, the place of each row that is left, and comments."""
    names = [str(index) for index in range(len(layout.headings))]
    comments: list[str] = []

    def is_filler(text: str) -> bool:
        comments.append(text)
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
        for line, row in _rows(data, layout):
            if len(row) != len(names) and not is_filler(layout.separator.join(row)):
                raise CellError(
                    line,
                    f"this row has {len(row)} cells and the others have {len(names)}; complete it, "
                    "or delete it if it is a note or was cut off. If the table starts further "
                    f"down, give {settings.spelt('header_row')}",
                ) from None
        raise CellError(layout.data_line, f"{error}; save the file again as CSV") from None
    # A quote that is never closed would swallow all the rows after it without an error.
    if data.count(b'"') % 2 and "\n" in (last := _rows(data, layout)[-1])[1][-1].strip():
        raise CellError(last[0], OPEN_QUOTE)
    columns = [column.combine_chunks() for column in table.columns]
    empty = np.flatnonzero(matching(columns[0], r"\s*"))
    for column in columns[1:]:
        empty = empty[matching(select(column, empty), r"\s*")] if len(empty) else empty
    if not len(empty):
        return columns, range(len(table)), comments
    kept = np.delete(np.arange(len(table), dtype=np.int64), empty)
    return [select(column, kept) for column in columns], kept.tolist(), comments


def _rows(data: bytes, layout: TableLayout) -> list[tuple[int, Row]]:
    """Each row of data with its line. Slow, so only for messages."""
    return list(rows_in(io.StringIO(data.decode()), layout.separator, layout.data_line))
