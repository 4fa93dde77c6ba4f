"""Gives a scenario the conditions of one measurement: its inputs, and its first values."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeGuard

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
SAME_TIME = 1e-3
"""In seconds."""
CLOCK_KEYS = ("time_unit", "time_format", "time_zone", "start_time")

Keys = dict[str, Any]
"""Of an input that reads a table."""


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
    keys: Keys
    """For every input that is read from a measurement: `between`, and the table's settings."""
    reader: ColumnReader

    def conditions(
        self, scenario: LoadedScenario, measurement: Measurement, compared: Collection[str]
    ) -> Conditions:
        """The `compared` columns drive nothing unless the user says so."""
        sources = {one.signal: one for one in scenario.jobs[0].inputs}
        found, tables, firsts = Conditions(), [], {}
        for name in dict.fromkeys([*sources, *self.named]):
            is_path = name not in scenario.signals and "." in name
            path = name if is_path else f"inputs.{name}"
            kind = scenario.signals.get(name, SignalType())
            entry = _table_entry(scenario, sources.get(name))
            if (keys := self._column(name, path, entry, measurement, compared)) is None:
                tables += [entry] * bool(entry)
                continue
            if is_path or measurement.row is not None:
                firsts[path] = self.reader.read(measurement, keys, kind, lenient=False)
                if not len(firsts[path].values):
                    raise IncompletePointError(repr(keys["column"]))
            else:
                if name not in self.named and _is_typed(source := sources[name], scenario):
                    logged = self.reader.read(measurement, keys, kind, lenient=False)
                    if _only_logs(logged, source):
                        continue
                found.values[path] = self._input(name, measurement, keys, entry)
                tables.append(found.values[path])
            if name not in self.named and not entry and _was_set(path, scenario):
                raise ValueError(
                    f"{name} is measured here, and also given with --set; choose the column with "
                    f"--drive {name}={keys['column']}, or your value with "
                    f"--drive {name}={NO_COLUMN}"
                )
            found.columns[name] = keys["column"]
        if measurement.row is None:
            found.offset = _offset(measurement, compared, tables)
        for path, logged in firsts.items():
            found.values[path] = _first_value(logged, found.offset, path)
        return found

    def _column(
        self, name: str, path: str, entry: Keys, measurement: Measurement, compared: Collection[str]
    ) -> Keys | None:
        """The one that the user names, or that the scenario reads, or else the input's namesake."""
        table = measurement.table
        if name in self.named:
            if self.named[name] == NO_COLUMN:
                return None
            if path in self.varied:
                raise InputError(f"--drive {name}: this is also varied; do one or the other")
            return keys_of(table, self.named[name])
        is_there = name in table and table.name(name) not in compared
        if path in self.varied or (
            not entry and any(x.startswith(f"{path}.") for x in self.varied)
        ):
            if is_there or (entry and entry["column"] in table):
                raise ValueError(
                    f"{name} is measured here, and also varied; leave it out of --vary, or pass "
                    f"over its column with --drive {name}={NO_COLUMN}"
                )
            return None
        is_replayed = bool(entry) and Path(entry["csv"]) in self.files
        if is_replayed or (entry and entry["column"] in table):
            column = table.name(entry["column"])
            if is_replayed or column not in compared:
                return entry | {"column": column}
        return {"column": table.name(name)} if is_there else None

    def _input(self, name: str, measurement: Measurement, keys: Keys, entry: Keys) -> Keys:
        """An input that reads a column, on the same clock as the columns that are compared."""
        settings = measurement.table.settings
        for key in (key for key in CLOCK_KEYS if key in keys and getattr(settings, key) is None):
            raise ValueError(
                f"the scenario reads {name} with `{key}`; give {settings.spelt(key, keys[key])} "
                "too, so that the measured signals have the same times"
            )
        own = {"csv": str(measurement.table.path.resolve()), "where": measurement.where}
        merged = {"between": entry.get("between")} | keys | self.keys | own
        return {key: value for key, value in merged.items() if value is not None}


def _is_typed(source: Steps | Samples, scenario: LoadedScenario) -> TypeGuard[Steps]:
    """Whether an input is a value or a schedule of the scenario's, and no mere default."""
    given = scenario.request.document.data.get("inputs", {})
    return isinstance(source, Steps) and bool(source.changes or source.signal in given)


def _was_set(path: str, scenario: LoadedScenario) -> bool:
    return any(f"{given}.".startswith(f"{path}.") for _, given, _ in scenario.request.given)


def _only_logs(column: Logged, source: Steps) -> bool:
    """Whether a column agrees with a schedule, which then knows the times of its steps better."""
    times, values, _ = column
    low, high = np.sort([_scheduled(source, times + x) for x in (-SAME_TIME, SAME_TIME)], axis=0)
    return bool(len(values) and np.allclose(values.clip(low, high), values, rtol=1e-5, atol=0))


def _table_entry(scenario: LoadedScenario, source: Steps | Samples | None) -> Keys:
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


def _offset(measurement: Measurement, compared: Collection[str], entries: list[Keys]) -> float:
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
    if offsets and np.ptp([*offsets.values()]) > SAME_TIME:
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
