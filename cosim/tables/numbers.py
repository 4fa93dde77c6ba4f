"""Numbers with a decimal point or a decimal comma, and with or without thousands marks."""

import contextlib
import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cosim.tables.cells import MISSING, CellError, first, matching, refuse, select, to_numpy
from cosim.tables.settings import TableSettings

SPACES = " \u00a0\u202f'’"  # thousands marks that are never decimal marks
OTHER_MARK = {".": ",", ",": "."}
WORD = {".": "point", ",": "comma"}
ANY = (-np.inf, np.inf)
IN_THOUSANDS = (
    "rpm",
    "1/min",
    "U/min",
    "W",
    "Pa",
)  # nobody sets 2.500 rpm and means two and a half


def _number(decimal: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{OTHER_MARK[decimal]}{SPACES}]\d{{3}})+"
    return rf"[-+−]?(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"


NUMBER = {decimal: _number(decimal) for decimal in OTHER_MARK}
_IS_NUMBER = {mark: re.compile(pattern, re.ASCII).fullmatch for mark, pattern in NUMBER.items()}
GROUPED = r"[-+−]?\d+[.,]\d{3}[.,]\d*.*"  # 1.250,5 proves that a file has thousands marks


def is_number(cell: str) -> bool:
    """Whether a cell is a number under either convention."""
    return any(fits(cell) for fits in _IS_NUMBER.values())


def proven_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell proves, as 12,5 does and 1,250 does not, and `GROUPED`."""
    proven = set()
    for cell in set(cells):
        if len(marks := [mark for mark, fits in _IS_NUMBER.items() if fits(cell)]) == 1:
            proven |= {*marks, GROUPED} if re.fullmatch(GROUPED, cell) else {*marks}
    return proven


def parse_numbers(
    cells: pa.Array,
    separator: str,
    marks_in_file: set[str],
    settings: TableSettings,
    unit: str | None,
    plausible: tuple[float, float],
) -> NDArray[np.float64]:
    """A column's numbers, with NaN for empty cells. The `plausible` range is in their `unit`."""
    in_file = marks_in_file - {GROUPED}
    own = _own_mark(cells)
    shown = own or settings.decimal_mark or (min(in_file) if len(in_file) == 1 else "")
    # Semicolons come from countries with a decimal comma.
    decimal = shown or ("," if separator == ";" else ".")
    other = OTHER_MARK[decimal]
    grouped = pc.any(pc.match_substring(cells, other)).as_py()
    if not grouped:  # most columns need no cleaning
        with contextlib.suppress(pa.ArrowInvalid):
            filled = np.flatnonzero(to_numpy(pc.binary_length(cells)))
            plain = cells if len(filled) == len(cells) else select(cells, filled)
            plain = pc.replace_substring(plain, ",", ".") if decimal == "," else plain
            values = np.full(len(cells), np.nan)
            values[filled] = read = to_numpy(plain.cast(pa.float64()))
            if np.isfinite(read).all():
                return values
    if (row := first(~matching(cells, f"{NUMBER[decimal]}|{MISSING}"))) is not None:
        raise CellError(row, _why_not(cells[row].as_py(), decimal, settings))
    values = _floats(cells, other)
    refuse(np.isinf(values), cells, "is too large; correct or empty the cell")
    if not grouped or decimal == settings.decimal_mark:
        return values
    # One file may mix decimal marks: a comma elsewhere does not make 8.125 eight thousand.
    doubtful = matching(cells, rf"[-+−]?\d+[{other}]\d{{3}}(?:[eE].*)?")
    fit, small_fit = (
        bool(((one >= plausible[0]) & (one <= plausible[1])).all())
        for one in (values[doubtful], values[doubtful] / 1000)
    )
    if not (own or settings.decimal_mark) and small_fit and not fit:
        return _floats(cells, decimal)
    usual = GROUPED in marks_in_file or separator == other
    hundreds = matching(cells, rf"[-+−]?\d{{3}}(?:[{decimal}]\d*)?|{GROUPED}").any()
    # Who writes 2.500 for two and a half does not write 0 for zero.
    padded = values[doubtful] % 10 == 0
    whole = padded.any() and matching(cells, r"[-+−]?\d+").any()
    if unit in ("s", "min", "h"):  # a logger does, for a time; a schedule has whole minutes
        whole = whole and (values[doubtful] % 60 == 0).all()
    typed = whole or (padded.all() and unit in IN_THOUSANDS)
    ranged = fit and np.isfinite(plausible).all()  # the other reading would hardly leave zero
    if not ((shown and (usual or hundreds or typed or ranged)) or (fit and not small_fit)):
        either = [settings.spelt("decimal_mark", WORD[mark]) for mark in (other, decimal)]
        doubt = "may have a decimal mark or a thousands mark; give {} if it has decimals, or {}"
        mixed = f"is among numbers with a decimal {WORD[decimal]}; use one mark in all rows"
        refuse(doubtful, cells, mixed if settings.decimal_mark else doubt.format(*either))
    return values


def _floats(cells: pa.Array, thousands_mark: str) -> NDArray[np.float64]:
    plain = pc.replace_substring_regex(cells, f"^{MISSING}$", "nan")
    plain = pc.replace_substring_regex(plain, f"[{thousands_mark}{SPACES}]", "")
    plain = pc.replace_substring(pc.replace_substring(plain, "−", "-"), ",", ".")
    return to_numpy(plain.cast(pa.float64()))


def _own_mark(cells: pa.Array) -> str | None:
    """The decimal mark that the first telling cell of a column proves."""
    for part in (cells[:100], cells):
        point, comma = matching(part, NUMBER["."]), matching(part, NUMBER[","])
        if (row := first(point != comma)) is not None:
            return "." if point[row] else ","
    return None


def _why_not(cell: str, decimal: str, settings: TableSettings) -> str:
    if is_number(cell):
        return (
            f"{cell!r} does not fit the decimal {WORD[decimal]} of the other rows; use one in all"
        )
    if re.search(r"\d", cell):  # most likely a value, which must not be dropped
        return (
            f"{cell[:60]!r} is not a number; write it like -12.5, with any unit in the header, or "
            f"delete the row. If it stands for no value, give {settings.spelt('missing_value')}"
        )
    return (
        f"{cell[:60]!r} is not a number; correct it, delete the row, or give "
        f"{settings.spelt('missing_value', cell[:60])} if it stands for no value"
    )
