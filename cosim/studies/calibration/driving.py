"""Gives a scenario the conditions of one measurement: its inputs, and its first values."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from cosim.errors import InputError
from cosim.plan import Samples, Steps
from cosim.scenario.loader import LoadedScenario
from cosim.scenario.reading import schema
from cosim.scenario.reading.inputs import table_of
from cosim.scenario.reading.ports import SignalType
from cosim.studies.calibration.columns import ColumnReader, Logged, keys_of
from cosim.studies.calibration.measurements import Measurement
from cosim.tables.series import GAP
from cosim.trace import Array

NO_COLUMN = "none"
SAME_START = 1e-3
"""In seconds."""


class IncompletePointError(Exception):
    """A steady point lacks a value that its run needs."""


@dataclass
class Conditions:
    """What a measurement changes in its scenario."""

    values: dict[str, Any] = field(default_factory=dict)
    """By path."""
    columns: dict[str, str] = field(default_factory=dict)
    """For each input or path that it drives."""
    offset: float = 0.0
    """The run's time at the measurement's 0 s."""


@dataclass(frozen=True)
class Driving:
    """How the measurements of one study drive their scenarios."""

    named: Mapping[str, str]
    """The columns that the user has named, for inputs and for paths."""
    varied: Collection[str]
    files: Collection[Path]
    """Of all measurements, resolved."""
    keys: Mapping[str, Any]
    """For every input that is read from a measurement: `between`, and the table's settings."""
    reader: ColumnReader

    def conditions(
        self, scenario: LoadedScenario, measurement: Measurement, compared: Collection[str]
    ) -> Conditions:
        """The `compared` columns drive nothing unless the user says so."""
        sources = {one.signal: one for one in scenario.jobs[0].inputs}
        named = {name.removeprefix("inputs."): column for name, column in self.named.items()}
        found, tables, firsts = Conditions(), {}, {}
        for name in sources | named:
            is_path = name not in scenario.signals and "." in name
            path, kind = name if is_path else f"inputs.{name}", scenario.signals.get(name)
            is_varied = any(f"{one}.".startswith(f"{path}.") for one in self.varied)
            entry, keys = _table_entry(scenario, sources.get(name)), None
            if named.get(name, NO_COLUMN) != NO_COLUMN:
                if is_varied:
                    raise InputError(f"--drive {name}: this is also varied; do one or the other")
                keys = keys_of(measurement.table, named[name])
            elif name not in named and not is_varied:
                keys = self._own_column(name, entry, measurement, compared)
            if keys is None:
                tables[name] = entry
                continue
            if measurement.row is None and not is_path:
                if (
                    name in named
                    or entry
                    or not self._is_shown(sources[name], measurement, keys, kind)
                ):
                    found.values[path] = tables[name] = self._input(measurement, keys, entry)
                    found.columns[name] = keys["column"]
                continue
            firsts[path] = self.reader.read(measurement, keys, kind or SignalType(), lenient=False)
            found.columns[name] = keys["column"]
            if not len(firsts[path].values):
                raise IncompletePointError(keys["column"])
        if measurement.row is None:
            found.offset = _offset(measurement, compared, [*filter(None, tables.values())])
        for path, logged in firsts.items():
            found.values[path] = _first_value(logged, found.offset, path)
        return found

    def _own_column(
        self,
        signal: str,
        entry: dict[str, Any],
        measurement: Measurement,
        compared: Collection[str],
    ) -> dict[str, Any] | None:
        """The column that the scenario reads for an input, or else the one with its name."""
        table = measurement.table
        if entry and (Path(entry["csv"]) in self.files or entry["column"] in table):
            column = table.name(entry["column"])
            if Path(entry["csv"]) in self.files or column not in compared:
                return entry | {"column": column}
        if signal in table and table.name(signal) not in compared:
            return {"column": table.name(signal)}
        return None

    def _is_shown(
        self,
        source: Steps | Samples,
        one: Measurement,
        keys: dict[str, Any],
        kind: SignalType | None,
    ) -> bool:
        """Whether a column only logs a schedule, which knows the times of its steps better."""
        times, values, _ = self.reader.read(one, keys, kind or SignalType(), lenient=False)
        if not isinstance(source, Steps):
            return False
        sides = [_scheduled(source, times + shift) for shift in (-SAME_START, SAME_START)]
        slack = 1e-5 * abs(values)
        return bool(
            np.all((np.minimum(*sides) - slack <= values) & (values <= np.maximum(*sides) + slack))
        )

    def _input(
        self, measurement: Measurement, keys: dict[str, Any], entry: dict[str, Any]
    ) -> dict[str, Any]:
        own = {"csv": str(measurement.table.path.resolve()), "where": measurement.where}
        kept = {"between": entry.get("between")}
        return {key: x for key, x in (kept | keys | self.keys | own).items() if x is not None}


def _table_entry(scenario: LoadedScenario, source: Steps | Samples | None) -> dict[str, Any]:
    """The keys of an input that the scenario itself reads from a table; none for any other."""
    if not isinstance(source, Samples):
        return {}
    entry = scenario.request.document.data["inputs"].get(source.signal)
    file = str(Path(source.file).resolve())
    return {"column": source.signal, **entry, "csv": file} if entry else {}


def _scheduled(source: Steps, times: Array) -> Array:
    values, last = np.full(len(times), source.first), source.first
    for change in source.changes:
        share = ((times - change.begins) / (change.time - change.begins or 1e-9)).clip(0, 1)
        values, last = values + share * (change.value - last), change.value
    return values


def _offset(
    measurement: Measurement, compared: Collection[str], entries: list[dict[str, Any]]
) -> float:
    """Each dated file counts from its own first row, and a run from that of its inputs."""
    table = measurement.table
    if not compared or (own := table.began(next(iter(compared)))) is None:
        return 0.0
    offsets = {}
    for entry in entries:
        given = schema.CsvInput(**entry)
        began = table_of(Path(given.csv), given).began(entry["column"], given.time)
        if began is not None:
            has_dates = min(own, began) > 2 * 86400
            offsets[given.csv] = own - began if has_dates else (own - began + 43200) % 86400 - 43200
    if offsets and np.ptp([*offsets.values()]) > SAME_START:
        names = " and ".join(Path(file).name for file in offsets)
        raise ValueError(
            f"the inputs come from {names}, whose clocks start {np.ptp([*offsets.values()]):g} s "
            "apart; cut the files so that they start together"
        )
    return round(next(iter(offsets.values()), 0.0), 6)


def _first_value(logged: Logged, offset: float, path: str) -> float | str:
    times, values, unit = logged
    interval = np.median(np.diff(times)) if len(times) > 1 else 0.0
    at = int(abs(times + offset).argmin())
    if abs(times[at] + offset) > GAP * interval:
        raise ValueError(
            f"{path} takes its column's value at 0 s, and the nearest is at "
            f"{times[at] + offset:g} s; fill that in, or cut off the rows before"
        )
    return f"{float(values[at])!r} {unit}" if unit else float(values[at])
