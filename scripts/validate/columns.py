"""Columns of a measurement, in the units that the scripts work in."""

from pathlib import Path

import pandas as pd

import cosim
from cosim.tables import Table


def read_column(file: Path, table: Table, name: str, unit: str) -> pd.Series:
    """The column's numbers in `unit`, which is also what a column without one is taken to have."""
    numbers, written = table.numbers(name), table.unit(name, unit) or unit
    try:
        return pd.Series(cosim.convert(numbers, written, unit))
    except ValueError as error:
        raise cosim.InputError(f"{file}: in column {name!r}, {error}") from None
