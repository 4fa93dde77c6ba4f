"""From files to measurements: whole files, the trips in them, or their rows as steady points."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cosim.errors import InputError, Problems
from cosim.studies.calibration.residuals import Mask
from cosim.tables import Table, read_table
from cosim.tables.series import Rows
from cosim.units import any_unit, parse_quantity

MOST_MEASUREMENTS = 10_000


@dataclass(frozen=True, eq=False)
class Measurement:
    """What one run is compared with."""

    name: str
    table: Table
    """A trip has its own rows only. A steady point has the whole file's."""
    file: int
    """The position of its file among all."""
    is_held_out: bool
    where: str | None = None
    """What selects a trip from its file, as an input's key of that name does."""
    row: int | None = None
    """Of a steady point."""
    group: str = ""

    @property
    def place(self) -> str:
        """For a message."""
        if self.row is not None:
            return f"{self.table.path}:{self.table.line(self.row)}"
        return f"{self.table.path}" + (f", {self.where}" if self.where else "")


def read_measurements(
    to: Sequence[Any],
    hold_out: Sequence[Any],
    group: str | None,
    steady: bool,
    settings: Mapping[str, Any],
) -> list[Measurement]:
    """Those in the files of `to`, and then in the other files of `hold_out`."""
    if odd := [one for one in (*to, *hold_out) if not isinstance(one, str | os.PathLike)]:
        raise InputError(f"a measurement cannot be {odd[0]!r:.60}; give the path of a file")
    selections = [x for x in hold_out if isinstance(x, str) and "=" in x and not Path(x).is_file()]
    held_out = {Path(one).resolve(): Path(one) for one in hold_out if one not in selections}
    files = {Path(one).resolve(): Path(one) for one in to}
    if len(files) < len(to):
        raise InputError("--to: a file is given twice, and would count double; give each once")
    files = files | held_out
    if not files:
        raise InputError("--to: there is no measurement; name a file, as in --to bench.csv")
    problems, tables = Problems(), []
    for path in files.values():
        with problems.at(path):
            tables.append(read_table(path, **settings))
    problems.raise_any()
    chosen = [
        np.full(len(table), path in held_out) for table, path in zip(tables, files, strict=True)
    ]
    for selection in selections:
        with problems.at(f"--hold-out {selection}"):
            chosen = [a | b for a, b in zip(chosen, _selected(tables, selection), strict=True)]
    found: list[Measurement] = []
    is_plain = len({path.stem for path in files}) == len(files)
    for at, table in enumerate(tables):
        name = table.path.stem if is_plain else str(table.path)
        with problems.at(table.path):
            found += _in_file(table, at, name * (len(tables) > 1), chosen[at], group, steady)
    problems.raise_any()
    return found


def _selected(tables: Sequence[Table], selection: str) -> list[Mask]:
    """The rows of each table that ``COLUMN=A,B`` or ``COLUMN=LOW..HIGH`` means."""
    column, _, labels = (part.strip() for part in selection.partition("="))
    masks = [np.zeros(len(table), bool) for table in tables]
    for label in (one.strip() for one in labels.split(",")):
        count = 0
        for table, mask in zip(tables, masks, strict=True):
            rows = _rows(table, table.name(column), label)
            mask[rows], count = True, count + len(rows)
        if not count:
            some = ", ".join([*dict.fromkeys(tables[0].texts(column))][:12])
            raise ValueError(
                f"no row has {label!r} as {column!r}; give LOW..HIGH, or one of {some}"
            )
    return masks


def _rows(table: Table, column: str, label: str) -> Rows:
    table.check_shared_rows(column)
    if ".." in label:
        unit = any_unit(spelling) if (spelling := table.unit(column)) else None
        low, high = (parse_quantity(end.strip(), unit) for end in label.split("..", 1))
        numbers = table.numbers(column)
        return np.flatnonzero((low <= numbers) & (numbers <= high))
    try:
        return table.rows_with(column, label)
    except InputError:  # another file may have it
        return np.arange(0)


def _in_file(
    table: Table, at: int, name: str, held_out: Mask, group: str | None, steady: bool
) -> Iterator[Measurement]:
    labels = table.labels(group) if group else []
    if "" in labels:
        place = f"{table.path}:{table.line(labels.index(''))}"
        raise InputError(f"{place}: column {group!r} is empty; fill it in every row")
    if (count := len(table) if steady else len({*labels})) > MOST_MEASUREMENTS:
        raise ValueError(f"{count:,} measurements are too many; keep {MOST_MEASUREMENTS:,} at most")
    if steady:
        for row, is_held_out in enumerate(held_out.tolist()):
            title = f"{name} line {table.line(row)}".strip()
            yield Measurement(
                title, table, at, is_held_out, row=row, group=labels[row] if group else ""
            )
    elif group is None:
        yield Measurement(name or table.path.stem, table, at, _is_held_out(held_out, "the file"))
    else:
        for label in dict.fromkeys(labels):
            is_held_out = _is_held_out(held_out[table.rows_with(group, label)], f"{group} {label}")
            trip, where = table.where(group, label), f"{table.name(group)}={label}"
            yield Measurement(f"{name} {label}".strip(), trip, at, is_held_out, where)


def _is_held_out(rows: Mask, whole: str) -> bool:
    if rows.any() != rows.all():
        raise ValueError(
            f"--hold-out takes only a part of {whole}; hold out whole measurements, and tell "
            "them apart with --group"
        )
    return bool(rows.any())
