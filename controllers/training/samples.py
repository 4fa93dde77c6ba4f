"""Quasi-steady samples, their split by run, and their form as a CSV file."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

import cosim
from cosim import InputError

from ..networks import COLUMNS, Array

if TYPE_CHECKING:
    from cosim import Table

SPLIT_SEED = 42  # Section 3.3
HELD_OUT = 0.2  # of the runs, once for validation and once for the test
FEWEST_RUNS = 3
MOST_SAMPLES = 1_000_000

# Wide enough for any rig, and narrow enough to tell kelvin from °C and m³/s from m³/h.
PLAUSIBLE = {"degC": (-70, 150), "m/s": (0, 100), "m3/h": (1, 1e5), "rpm": (0, 1e5)}


@dataclass(frozen=True)
class Samples:
    """Rows of `COLUMNS`, and the experimental run that each comes from."""

    rows: Array
    runs: NDArray[np.intp]

    def split(self) -> tuple[Array, Array, Array]:
        """The training, validation and test rows. No run has rows in two of them."""
        runs = np.random.default_rng(SPLIT_SEED).permutation(np.unique(self.runs))
        held_out = max(round(HELD_OUT * len(runs)), 1)
        training, validation, test = (
            self.rows[np.isin(self.runs, part)]
            for part in np.split(runs, [-2 * held_out, -held_out])
        )
        return training, validation, test


def write_samples(path: Path, samples: Samples) -> None:
    """Write what `read_samples` reads."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["run", *(f"{name} [{unit}]" for name, unit in COLUMNS.items())])
    writer.writerows(
        [run, *row] for run, row in zip(samples.runs, samples.rows.tolist(), strict=True)
    )
    cosim.write_text(path, text.getvalue())


def read_samples(path: Path) -> Samples:
    """Read a rig's table: a row for each sample, with its `run` and the `COLUMNS`."""
    table = cosim.read_table(path)
    if len(table) > MOST_SAMPLES:
        raise InputError(
            f"{path}: {len(table)} samples are more than the limit of {MOST_SAMPLES}; "
            "keep one row for each steady operating point"
        )
    columns, problems = [], []
    for name in ("run", *COLUMNS):
        try:
            columns.append(_runs(table) if name == "run" else _column(table, name))
        except InputError as error:
            problems += error.args
    if problems:
        raise InputError(*dict.fromkeys(problems))
    return Samples(np.column_stack(columns[1:]), columns[0].astype(np.intp))


def _runs(table: "Table") -> Array:
    """The runs, numbered in the order in which they first appear."""
    labels = [label.casefold() for label in table.texts("run")]
    if "" in labels:
        place = f"{table.path}:{table.line(labels.index(''))}"
        raise InputError(f"{place}: the run is missing; name it in every row")
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    if len(numbers) < FEWEST_RUNS:
        raise InputError(
            f"{table.path}: training, validation and test need a run each, but the column 'run' "
            f"names {len(numbers)}; measure more runs"
        )
    return np.array([numbers[label] for label in labels], dtype=float)


def _column(table: "Table", name: str) -> Array:
    """One of the `COLUMNS` in its own unit. The two that a fresh-air rig lacks are filled in."""
    if name == "inlet_temperature" and name not in table:
        return _column(table, "ambient_temperature")
    if name == "face_velocity" and name not in table:
        return np.zeros(len(table))  # the networks ignore a constant
    unit, stated = COLUMNS[name], table.unit(name)
    try:
        values = cosim.convert(
            table.numbers(name), stated if stated not in (None, "-") else unit, unit
        )
    except ValueError as error:
        raise InputError(f"{table.path}: in column {name!r}, {error}") from None
    low, high = PLAUSIBLE.get(unit, (0, 1e5))
    for row in np.flatnonzero(~((low <= values) & (values <= high)))[:1]:
        place = f"{table.path}:{table.line(int(row))}"
        if np.isnan(values[row]):
            raise InputError(f"{place}: {name} is missing; fill it in, or delete the row")
        raise InputError(
            f"{place}: {name} is {values[row]:g} {unit}, which is implausible; "
            f"correct it, or state the column's unit in the header, as in '{name} [{unit}]'"
        )
    return values
