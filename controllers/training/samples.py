"""Quasi-steady samples, their split by run, and their form as a CSV file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

import cosim
from cosim import InputError

from ..networks import COLUMNS, Array

if TYPE_CHECKING:
    from cosim import Table

SPLIT_SEED = 42  # Section 3.3
DEAL = (0, 1, 2, 0, 0)  # of five runs, three go to training, and one each to validation and test
AMBIENT_STEP = 5.0  # K between the paper's ambient temperatures
FEWEST_RUNS = 3
MOST_SAMPLES = 1_000_000
SUMMARIES = ("total", "sum", "average", "mean", "summe", "mittelwert")  # a spreadsheet's last row
OPTIONAL = {"inlet_temperature": "the ambient temperature", "face_velocity": "constant"}

# Wide enough for any rig, and narrow enough to tell kelvin from °C and m³/s from m³/h.
PLAUSIBLE = {"degC": (-70, 150), "m/s": (0, 100), "m3/h": (1, 1e5), "rpm": (0, 1e5)}


@dataclass(frozen=True)
class Samples:
    """Rows of `COLUMNS`, and the experimental run that each comes from, numbered from 0."""

    rows: Array
    runs: NDArray[np.intp]

    def split(self) -> tuple[Array, Array, Array]:
        """The training, validation and test rows: whole runs, from every ambient temperature."""
        ambient = np.bincount(self.runs, self.rows[:, 0]) / np.bincount(self.runs)
        shuffled = np.random.default_rng(SPLIT_SEED).permutation(len(ambient))
        runs = shuffled[(ambient[shuffled] / AMBIENT_STEP).round().argsort(kind="stable")]
        parts = np.resize(DEAL, len(runs))[runs.argsort()]
        training, validation, test = (self.rows[parts[self.runs] == part] for part in range(3))
        return training, validation, test


def write_samples(path: Path, samples: Samples) -> None:
    """Write what `read_samples` reads."""
    columns = {
        f"{name} [{unit}]": samples.rows[:, n] for n, (name, unit) in enumerate(COLUMNS.items())
    }
    write_columns(path, {"run": samples.runs, **columns})


def write_columns(path: Path, columns: Mapping[str, NDArray[Any]]) -> None:
    """Write a CSV file atomically."""
    import pandas as pd

    cosim.write_text(path, pd.DataFrame(columns).to_csv(index=False, lineterminator="\n"))


def read_samples(path: Path, note: Callable[[str], None] = print, **table_settings: Any) -> Samples:
    """Read a rig's table: a row for each sample, with its `run` and the `COLUMNS`."""
    table = cosim.read_table(path, **table_settings)
    if len(table) > MOST_SAMPLES:
        raise InputError(
            f"{path}: {len(table)} samples are more than the limit of {MOST_SAMPLES}; "
            "keep one row for each steady operating point"
        )
    columns, problems = [], list[str]()
    for name in ("run", *COLUMNS):
        try:
            columns.append(_runs(table) if name == "run" else _column(table, name))
        except InputError as error:
            problems += error.args
    if problems:
        raise InputError(*dict.fromkeys(problems))
    for name, assumption in OPTIONAL.items():
        if name not in table:
            note(f"{path} has no column {name!r}, so it is taken to be {assumption}.")
    rows = np.column_stack(columns[1:])
    whole = ~np.isnan(rows).any(axis=1)
    if not whole.all():
        note(f"{path}: rows that lack a value are left out, {np.sum(~whole)} of {len(rows)}.")
    runs = np.unique(columns[0][whole], return_inverse=True)[1]
    if (count := len(set(runs))) < FEWEST_RUNS:
        raise InputError(
            f"{path}: training, validation and test need a run each, but the column 'run' "
            f"names {count}; measure more runs"
        )
    return Samples(rows[whole], runs)


def _runs(table: "Table") -> Array:
    """The runs, numbered in the order in which they first appear."""
    labels = table.labels("run")
    if "" in labels:
        place = f"{table.path}:{table.line(labels.index(''))}"
        raise InputError(f"{place}: the run is missing; name it in every row")
    if labels[-1].casefold().rstrip(":") in SUMMARIES:
        place = f"{table.path}:{table.line(len(labels) - 1)}"
        raise InputError(f"{place}: {labels[-1]!r} is no run; delete the row, or rename the run")
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    return np.array([numbers[label] for label in labels], dtype=float)


def _column(table: "Table", name: str) -> Array:
    """One of the `COLUMNS` in its own unit. The `OPTIONAL` ones are filled in."""
    if name == "inlet_temperature" and name not in table:
        return _column(table, "ambient_temperature")
    if name == "airflow" and "delivered_airflow" in table:
        return _values(table, "delivered_airflow", COLUMNS[name])
    if name == "face_velocity" and name not in table:
        return np.zeros(len(table))  # the networks ignore a constant
    return _values(table, name, COLUMNS[name])


def _values(table: "Table", name: str, unit: str) -> Array:
    stated = table.unit(name, unit)
    own = stated if stated and stated != "-" else unit
    speeds = (100.0, 1e5) if own == "rpm" else (-np.inf, np.inf)  # so 3.125 has a thousands mark
    try:
        values = cosim.convert(table.numbers(name, own, speeds), own, unit)
    except ValueError as error:
        raise InputError(f"{table.path}: in column {name!r}, {error}") from None
    low, high = PLAUSIBLE.get(unit, (0, 1e5))
    missing = np.isnan(values) & (not table.settings.missing_value)
    for row in np.flatnonzero(missing | (values < low) | (values > high))[:1]:
        place = f"{table.path}:{table.line(int(row))}"
        if np.isnan(values[row]):
            raise InputError(f"{place}: {name} is missing; fill it in, or delete the row")
        raise InputError(
            f"{place}: {name} is {values[row]:g} {unit}, which is implausible; "
            f"correct it, or state the column's unit in the header, as in '{name} [{unit}]'"
        )
    return values
