"""Numbers with a decimal point or a decimal comma, and with or without thousands marks."""

import contextlib
import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cosim.tables.cells import MISSING, CellError, first, matching, to_numpy

SPACES = " \u00a0\u202f'’"  # thousands marks that are never decimal marks
OTHER_MARK = {".": ",", ",": "."}


def _number(decimal: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{OTHER_MARK[decimal]}{SPACES}]\d{{3}})+"
    return rf"[-+−]?(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"


NUMBER = {decimal: _number(decimal) for decimal in OTHER_MARK}
_IS_NUMBER = {mark: re.compile(pattern, re.ASCII).fullmatch for mark, pattern in NUMBER.items()}

# How 1.234 and 1,234 are read when nothing else in the file tells, by the file's separator.
# Semicolons come from countries with a decimal comma, where 1.234 may be a whole number.
USUAL_MARK = {",": ".", ";": ",", "\t": ".", "|": "."}


def is_number(cell: str) -> bool:
    """Whether a cell is a number under either convention."""
    return any(fits(cell) for fits in _IS_NUMBER.values())


def certain_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell proves: 12,5 and 0,125 do, and 1,250 does not."""
    readings = ([mark for mark, fits in _IS_NUMBER.items() if fits(cell)] for cell in cells)
    return {marks[0] for marks in readings if len(marks) == 1}


def parse_numbers(cells: pa.Array, separator: str, marks_in_file: set[str]) -> NDArray[np.float64]:
    """A column's numbers, with NaN for empty cells."""
    decimal = _decimal_mark(cells, separator, marks_in_file)
    if (row := first(~matching(cells, f"{NUMBER[decimal]}|{MISSING}"))) is not None:
        raise CellError(row, _why_not(cells[row].as_py(), decimal))
    plain = cells
    if decimal == ",":
        plain = pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", ".")
    values = _floats(plain)
    if (row := first(np.isinf(values))) is not None:
        raise CellError(row, f"{cells[row].as_py()!r} is too large; correct or empty the cell")
    return values


def _floats(cells: pa.Array) -> NDArray[np.float64]:
    with contextlib.suppress(pa.ArrowInvalid):  # most columns need no cleaning
        return to_numpy(cells.cast(pa.float64()))
    cells = pc.replace_substring_regex(cells, f"^{MISSING}$", "nan")
    cells = pc.replace_substring_regex(cells, f"[,{SPACES}]", "")
    return to_numpy(pc.replace_substring(cells, "−", "-").cast(pa.float64()))


def _decimal_mark(cells: pa.Array, separator: str, marks_in_file: set[str]) -> str:
    """What the column's own cells prove, or else the other columns, or else the separator."""
    for part in (cells[:100], cells):
        point, comma = matching(part, NUMBER["."]), matching(part, NUMBER[","])
        if (row := first(point != comma)) is not None:
            return "." if point[row] else ","
    if len(marks_in_file) == 1:
        return next(iter(marks_in_file))
    usual = USUAL_MARK[separator]
    if (row := first(point & matching(cells, f".*[{OTHER_MARK[usual]}].*"))) is not None:
        cell = cells[row].as_py()
        raise CellError(
            row,
            f"{cell!r} may have a decimal mark or a thousands mark, and no other number tells; "
            f"write {cell}0 if it has decimals, or save the file without thousands marks",
        )
    return usual


def _why_not(cell: str, decimal: str) -> str:
    if is_number(cell):
        word = "point" if decimal == "." else "comma"
        return f"{cell!r} does not fit the decimal {word} of the other rows; use one mark in all"
    return f"{cell[:60]!r} is not a number; correct it, empty the cell or delete the row"
