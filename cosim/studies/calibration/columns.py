"""The columns of measurements: which are compared, which drive a run, and their numbers."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from cosim.errors import InputError
from cosim.scenario.reading import schema
from cosim.scenario.reading.inputs import column_conversion
from cosim.scenario.reading.ports import SignalType
from cosim.studies.calibration.measurements import Measurement
from cosim.studies.options import as_list
from cosim.tables import Table
from cosim.trace import Array

_WITH_UNIT = re.compile(r"(.+?)\s*\[([^\[\]]+)\]")


def pairs_of(given: Any, option: str) -> dict[str, str]:
    """From texts such as ``supply_temperature=T_out``, or a dict. A name alone is its column's."""
    found: dict[str, str] = {}
    for one in as_list(given):
        name, equals, column = str(one).partition("=")
        entries = one if isinstance(one, Mapping) else {name: column if equals else name}
        for name, column in ((str(a).strip(), str(b).strip()) for a, b in entries.items()):
            if not (name and column):
                raise InputError(f"{option} {one}: write SIGNAL=COLUMN, or the signal alone")
            if name in found:
                raise InputError(f"{option} {name}: this is given twice; give it one column")
            found[name] = column
    return found


def keys_of(table: Table, column: str) -> dict[str, str]:
    """A column as an input's keys. ``T_out [degF]`` gives a unit where the file has none."""
    if column not in table and (found := _WITH_UNIT.fullmatch(column)):
        return {"column": table.name(found[1]), "unit": found[2]}
    return {"column": table.name(column)}


class Logged(NamedTuple):
    """The values that a column has in one measurement. A steady point's are at 0 s."""

    times: Array
    values: Array
    unit: str | None
    """Of the values: their signal's, or else the column's own."""


class ColumnReader:
    """Reads columns in their signals' units, and those of a table of steady points only once."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self._steady: dict[tuple[object, ...], Logged] = {}

    def read(
        self, measurement: Measurement, keys: Mapping[str, Any], kind: SignalType, *, lenient: bool
    ) -> Logged:
        """If `lenient`, what looks like a logger's mark is left out with a note."""
        if (row := measurement.row) is None:
            return self._column(measurement, keys, kind, lenient)
        if (key := (measurement.file, repr(keys), kind, lenient)) not in self._steady:
            self._steady[key] = self._column(measurement, keys, kind, lenient)
        times, values, unit = self._steady[key]
        own = slice(row, row + int(not np.isnan(values[row])))
        return Logged(times[own], values[own], unit)

    def _column(
        self, measurement: Measurement, keys: Mapping[str, Any], kind: SignalType, lenient: bool
    ) -> Logged:
        table, name = measurement.table, keys["column"]
        given = schema.CsvInput.model_validate({"csv": "", **keys})
        try:
            unit, way = column_conversion(table, name, given, kind)
        except ValueError as error:
            advice = str(error).replace("give `unit`", f"give one as in '{name} [UNIT]'")
            raise InputError(f"{table.path}: column {name!r}: {advice}") from None
        least, most = sorted(map(way.inverse(), kind.plausible))
        marks: list[int] = []
        values = table.numbers(name, unit, (least, most), marks if lenient else None)
        if measurement.row is not None:
            table.check_shared_rows(name)
            times = np.zeros(len(values))
        elif np.isnan(values).all():
            times = values = np.empty(0)
        else:
            time = keys.get("time")
            times, values, _ = table.series(
                name, time, unit=unit, plausible=(least, most), dropped=[]
            )
        if marks:
            self.notes.append(
                f"{table.path}:{table.line(min(marks))}: {len(marks):,} value(s) of {name!r} look "
                "like a logger's marks and are left out; if they were measured, give "
                + table.settings.spelt("missing_value", "none")
            )
        return Logged(times, way(values), kind.unit.name if kind.unit else unit)
