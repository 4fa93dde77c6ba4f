"""A sweep as one tidy table, and as charts of each metric against each parameter."""

import csv
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from cosim.metrics.expect import no_value
from cosim.outcome import Outcome
from cosim.plan import Metric, Scenario, Steps
from cosim.report.charts import DASHES, Band, Chart, Line, color
from cosim.report.grid import measured, short_keys
from cosim.report.text import heading, spreadsheet_text, typeset
from cosim.trace import Array
from cosim.units import any_unit, parse_quantity, split_quantity

MOST_POINTS = 300
"""For each controller in a chart. More are shown as their median and range, in `BINS` bins."""
BINS = 30
TIMES = ("duration", "warm_up", "sample_period", "step", "timeout")


@dataclass(frozen=True)
class TidyColumn:
    """A value for each run: numbers, with NaN for none, or else text."""

    values: Array | list[str | None]
    unit: str = ""


def tidy(result: Outcome) -> dict[str, TidyColumn]:
    """The controller, the case, the status and the metrics of each run, and any error."""
    runs = result.runs
    columns = {"controller": TidyColumn([run.controller for run in runs])}
    for key in result.scenario.swept:
        columns[key] = _swept(result.scenario, key, [run.case.get(key) for run in runs])
    columns["status"] = TidyColumn([run.status for run in runs])
    for name, metric in result.scenario.metrics.items():
        values = np.array([run.metrics.get(name) for run in runs], dtype=float)
        columns[f"metrics.{name}" if name in columns else name] = TidyColumn(values, metric.unit)
    if result.failed:
        columns["status.error" if "error" in columns else "error"] = TidyColumn(
            [r.error for r in runs]
        )
    return columns


def units(columns: dict[str, TidyColumn]) -> dict[str, str]:
    """Of the columns that have one."""
    return {name: column.unit for name, column in columns.items() if column.unit}


def write_csv(columns: dict[str, TidyColumn], path: Path) -> None:
    """Write the table with units in its header, and an empty cell where there is no value."""
    cells = [
        [spreadsheet_text(text or "") for text in column.values]
        if isinstance(column.values, list)
        else ["" if math.isnan(number) else repr(number) for number in column.values.tolist()]
        for column in columns.values()
    ]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(spreadsheet_text(heading(name, c.unit)) for name, c in columns.items())
        writer.writerows(zip(*cells, strict=True))


def write_parquet(columns: dict[str, TidyColumn], path: Path) -> None:
    """Write the table with plain names. Pandas reads the units into ``attrs``."""
    import pyarrow.json
    import pyarrow.parquet

    # By way of JSON, because pyarrow imports pandas as soon as it is handed a list or an array.
    cells = (
        c.values if isinstance(c.values, list) else c.values.tolist() for c in columns.values()
    )
    rows = b"\n".join(
        orjson.dumps(dict(zip(columns, row, strict=True))) for row in zip(*cells, strict=True)
    )
    kinds = [
        (name, "string" if isinstance(c.values, list) else "double") for name, c in columns.items()
    ]
    options = pyarrow.json.ParseOptions(pyarrow.schema(kinds))
    table = pyarrow.json.read_json(pyarrow.BufferReader(rows), parse_options=options)
    metadata = {"PANDAS_ATTRS": orjson.dumps({"units": units(columns)})}
    pyarrow.parquet.write_table(table.replace_schema_metadata(metadata), path)


def _swept(scenario: Scenario, key: str, values: Sequence[Any]) -> TidyColumn:
    """As numbers in one unit, if all values can be read so."""
    if (constants := _constants(scenario, key)) and None not in values:
        return TidyColumn(np.array(constants), _own_unit(scenario, key) or "")
    given = [value for value in values if value is not None]
    try:
        spellings = list(dict.fromkeys(split_quantity(value)[1] for value in given))
        unit = _own_unit(scenario, key)
        if unit is None:
            unit = next(filter(None, spellings), "")
            # A bare number is in a unit that is not known here, and K may be a difference.
            if len(spellings) > 1 and not all(s and not any_unit(s).offset for s in spellings):
                raise ValueError("the units are mixed")
        target = any_unit(unit) if unit else None
        numbers = [None if value is None else parse_quantity(value, target) for value in values]
    except ValueError:
        return TidyColumn([None if value is None else str(value) for value in values])
    return TidyColumn(np.array(numbers, dtype=float), unit)


def _constants(scenario: Scenario, key: str) -> list[float]:
    """A swept input as each run got it, if it has a unit and is constant in all of them."""
    found = [
        source.first
        for job in scenario.jobs
        for source in job.inputs
        if key == f"inputs.{source.signal}" and isinstance(source, Steps) and not source.changes
    ]
    return found if len(found) == len(scenario.jobs) and _own_unit(scenario, key) else []


def _own_unit(scenario: Scenario, key: str) -> str | None:
    section, _, name = key.partition(".")
    if section == "inputs" and scenario.jobs:
        return scenario.jobs[0].units.get(name) or None
    return "s" if key in TIMES else None


@dataclass(frozen=True)
class _Axis:
    """A swept key: where each run stands on it, and the places' names if it has no numbers."""

    name: str
    unit: str
    x: Array
    names: Sequence[str] = ()

    @property
    def levels(self) -> Array:
        return np.unique(self.x[~np.isnan(self.x)])

    def label(self, level: float) -> str:
        if self.names:
            return self.names[int(level)]
        return f"{level:g} {self.unit}" if self.unit else f"{self.name} {level:g}"


def sweep_charts(result: Outcome) -> list[Chart]:
    """Each metric against each key."""
    axes = [_axis(result, key, name) for key, name in short_keys(result.scenario.swept).items()]
    axes = [axis for axis in axes if len(axis.levels) > 1] or axes[:1]
    return [
        chart
        for name, metric in measured(result).items()
        for chart in _metric_charts(result, name, metric, axes)
    ]


def _axis(result: Outcome, key: str, name: str) -> _Axis:
    column = _swept(result.scenario, key, [run.case.get(key) for run in result.runs])
    if not isinstance(column.values, list):
        return _Axis(name, typeset(column.unit), column.values)
    places = {text: place for place, text in enumerate(dict.fromkeys(column.values))}
    x = np.array([places[text] for text in column.values], dtype=float)
    return _Axis(name, "", x, [text or "default" for text in places])


def _metric_charts(
    result: Outcome, name: str, metric: Metric, axes: list[_Axis]
) -> Iterator[Chart]:
    y = np.array([run.metrics.get(name) for run in result.runs], dtype=float)
    controllers = np.array([run.controller for run in result.runs])
    lacking = {
        no_value(metric): np.array([run.metrics.get(name, 0) is None for run in result.runs]),
        "failed": np.array([run.error is not None for run in result.runs]),
    }
    absent = np.logical_or(*lacking.values())
    reason = " or ".join(reason for reason, where in lacking.items() if where.any())
    # Runs without a value must not vanish: they stand as crosses above all others.
    known = y[np.isfinite(y)] if np.isfinite(y).any() else np.zeros(1)
    gap = 0.06 * (np.ptp(known) or abs(known[0]) or 1)
    for axis in axes:
        parts: list[Line | Band] = []
        for index, controller in enumerate(dict.fromkeys(controllers.tolist())):
            own = (controllers == controller) & ~np.isnan(axis.x)
            for look, rows in _families(axis, axes, Line(y, y, color(index), controller)):
                parts += _curve(axis, axis.x[own & rows], y[own & rows], look, len(axes) == 1)
            if len(x := np.unique(axis.x[own & absent])):
                x = x[:: -(-len(x) // MOST_POINTS)]
                top = np.full(len(x), known.max() + gap * (2 + index))
                parts.append(Line(x, top, color(index), controller, reason, "crosses"))
        lines = [part for part in parts if isinstance(part, Line)]
        bands = [part for part in parts if isinstance(part, Band)]
        x_label = heading(axis.name, axis.unit)
        yield Chart(name, typeset(metric.unit), x_label, lines, bands, x_names=axis.names)


def _families(axis: _Axis, axes: list[_Axis], look: Line) -> Iterator[tuple[Line, Any]]:
    """A dash for each value of the other key, if there is one and it has few; else one for all."""
    others = [other for other in axes if other is not axis]
    if len(others) != 1 or axis.names or len(others[0].levels) > len(DASHES):
        yield look, True
        return
    for level, style in zip(others[0].levels, DASHES, strict=False):
        yield replace(look, label=others[0].label(level), style=style), others[0].x == level


def _curve(axis: _Axis, x: Array, y: Array, look: Line, alone: bool) -> Iterator[Line | Band]:
    """Few runs as points, joined if nothing else varies; many as their median and range."""
    distinct = len(np.unique(x)) == len(x)
    if len(x) <= MOST_POINTS and (distinct or axis.names or len(np.unique(x)) > BINS):
        order = np.argsort(x)
        if distinct and (alone or look.label) and not axis.names:
            yield replace(look, x=x[order], y=y[order])
        yield replace(look, x=x[order], y=y[order], label="", style="points")
        return
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    if not len(x):
        return
    levels, bins = np.unique(x, return_inverse=True)
    if len(levels) > BINS:
        bins = bins * BINS // len(levels)
    members = np.split(np.argsort(bins), np.cumsum(np.bincount(bins))[:-1])
    centres = np.array([x[rows].mean() for rows in members])
    low, median, high = (
        np.array([pick(y[rows]) for rows in members]) for pick in (np.min, np.median, np.max)
    )
    yield Band(centres, low, high, look.color, look.group, "range")
    yield replace(look, x=centres, y=median, label=look.label or "median")
