"""Whole-column operations on text cells.

pyarrow imports pandas for `to_numpy` and for Python scalars, which would double the start-up of a
run with a measured input. So cells are tested by pattern, and arrays leave through DLPack.
"""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

MISSING = r"(?i:|-+|[+-]?nan|#?n/?a|#nv|null|none)"
"""The spellings of an empty cell."""


class CellError(Exception):
    """A problem in one row or line, from 0. Who catches it adds the file and the column."""

    def __init__(self, row: int, message: str) -> None:
        super().__init__(message)
        self.row = row


def is_missing(cell: str) -> bool:
    """Whether a cell stands for no value."""
    return re.fullmatch(MISSING, cell) is not None


def to_numpy(values: pa.Array) -> NDArray[Any]:
    """A writable copy of a numeric array without nulls."""
    return np.from_dlpack(values).copy()


def from_numpy(values: NDArray[np.float64]) -> pa.Array:
    """An array of doubles, in which NaN stays NaN."""
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.float64(), len(values), [None, buffer])


def matching(cells: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """Which cells are wholly of the form `pattern`."""
    found = pc.match_substring_regex(cells, f"^(?:{pattern})$")
    return to_numpy(found.cast(pa.uint8())).view(np.bool_)


def select(cells: pa.Array, rows: NDArray[np.int64]) -> pa.Array:
    """The cells in `rows`."""
    return cells.take(pa.Array.from_buffers(pa.int64(), len(rows), [None, pa.py_buffer(rows)]))


def distinct(cells: pa.Array) -> tuple[list[str], NDArray[np.int32]]:
    """The different cells in order of appearance, and each row's index among them."""
    encoded = cells.dictionary_encode()
    return encoded.dictionary.to_pylist(), to_numpy(encoded.indices)


def first(mask: NDArray[np.bool_]) -> int | None:
    """The first row that `mask` marks."""
    return int(mask.argmax()) if mask.any() else None


def refuse(wrong: NDArray[np.bool_], cells: pa.Array, message: str) -> None:
    """Raise for the first cell that is `wrong`, if any is. The message goes on from that cell."""
    if (row := first(wrong)) is not None:
        raise CellError(row, f"{cells[row].as_py()[:60]!r} {message}")
