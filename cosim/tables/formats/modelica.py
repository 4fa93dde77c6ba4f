"""The results of Dymola and OpenModelica, which are MATLAB files with a table of names.

Each name points to a column of one of the matrices ``data_1``, ``data_2`` and so on, whose first
column is the time. Aliases share a column, and a negative pointer turns the sign.
"""

import functools
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat

from cosim.errors import InputError
from cosim.tables.settings import TableSettings
from cosim.tables.typed import StoredColumn, TypedSheet, Values, doubles, reading
from cosim.text import decode

_UNIT = re.compile(r"\[([^][|:]*)(?:[|:][^][]*)?\]\s*$")
"""A description ends in [K], [K|degC] with the unit for display, or [:#(type=Boolean)]."""


def read(path: Path, settings: TableSettings) -> TypedSheet:
    """Every variable and parameter. The time comes first."""
    with reading(path, "a MATLAB file"), path.open("rb") as file:
        matrices = loadmat(file, chars_as_strings=False)
        kind, *details = _lines(matrices["Aclass"]) if "Aclass" in matrices else [""]
    if kind != "Atrajectory":
        raise InputError(
            f"{path}: this is a MATLAB file, but no simulation result of Dymola or OpenModelica; "
            "save the table as CSV or Parquet, with writetable or parquetwrite"
        )

    def matrix(name: str) -> NDArray[Any]:
        return np.asarray(matrices[name].T if "binTrans" in details else matrices[name])

    with reading(path, "a simulation result"):
        if "dataInfo" in matrices:
            names, described = _lines(matrix("name")), _lines(matrix("description"))
            pointers = matrix("dataInfo")[:, :2].astype(int).tolist()
            blocks = {n: matrix(f"data_{n}") for n in {block for block, _ in pointers} - {0}}
        else:  # as Dymola exports what is plotted
            names, blocks = _lines(matrix("names")), {2: matrix("data")}
            described, pointers = [""] * len(names), [[2, n + 1] for n in range(len(names))]
        main = max(blocks, key=lambda n: (n > 1, len(blocks[n])))
        time = blocks[main][:, 0]
        stored = [StoredColumn(names[0], "s", functools.partial(_load, time, 1), 0)]
        clocks = {main: 0, 1: 0}
        for block in blocks.keys() - clocks.keys():
            clocks[block], load = len(stored), functools.partial(_load, blocks[block][:, 0], 1)
            stored.append(StoredColumn(f"{names[0]} {block}", "s", load, len(stored)))
        for name, about, (block, at) in [*zip(names, described, pointers, strict=True)][1:]:
            column = blocks[block or main][:, abs(at) - 1]
            if block == 1 != main:  # a parameter, which is stored for the start and the end
                column = np.broadcast_to(column[0], len(time))
            unit = found[1].strip(" ,;") if (found := _UNIT.search(about)) else ""
            load = functools.partial(_load, column, -1 if at < 0 else 1)
            stored.append(StoredColumn(name, unit, load, clocks[block or main]))
    sheet = TypedSheet(path, stored, len(time), settings)
    sheet.origin = "simulation"
    return sheet


def _lines(letters: NDArray[np.str_]) -> list[str]:
    """SciPy gives each byte as a letter."""
    codes = np.ascontiguousarray(letters).view(np.uint32).astype(np.uint8)
    rows = (row.tobytes().rstrip(b"\0 ") for row in codes)
    return decode(b"\0".join(row.partition(b"\0")[0] for row in rows)).split("\0")


def _load(column: NDArray[Any], sign: int) -> Values:
    return Values(sign * doubles(column) + 0.0)
