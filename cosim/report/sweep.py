"""A sweep as one tidy table."""

import csv
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from cosim.outcome import Outcome
from cosim.plan import Scenario, Steps
from cosim.report.ranking import kept, margins, required, values_of
from cosim.report.text import heading, spreadsheet_text
from cosim.text import CASE_NAME, spelt
from cosim.trace import Array
from cosim.units import any_unit, parse_quantity, split_quantity

TIMES = ("duration", "warm_up", "sample_period", "step", "timeout")


@dataclass(frozen=True)
class TidyColumn:
    """A value for each run: numbers, with NaN for none, or else text."""

    values: Array | list[str | None]
    unit: str = ""


def tidy(result: Outcome) -> dict[str, TidyColumn]:
    """Each run's controller, case, status, metrics and requirements, and any error."""
    runs = result.runs
    columns = {"controller": TidyColumn([run.controller for run in runs])}
    columns |= swept_columns(result)
    columns["status"] = TidyColumn([run.status for run in runs])
    for name, metric in result.scenario.metrics.items():
        values = values_of(result, name)
        columns[f"metrics.{name}" if name in columns else name] = TidyColumn(values, metric.unit)
    for name in required(result):
        found = [run.requirements.get(name) for run in runs]
        title = f"requirements.{name}" if {name, f"{name}_margin"} & columns.keys() else name
        its = {one.unit for one in found if one and one.margin is not None}
        columns[title] = TidyColumn([one.status if one else None for one in found])
        columns[f"{title}_margin"] = TidyColumn(
            margins(result, name), min(its) if len(its) == 1 else ""
        )
        if len(its) > 1:  # a condition that mixes units has that of the comparison which decided
            columns[f"{title}_margin_unit"] = TidyColumn(
                [one.unit if one else None for one in found]
            )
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


@kept
def swept_columns(result: Outcome) -> dict[str, TidyColumn]:
    """The `swept_column` of each key."""
    return {
        key: swept_column(result.scenario, key, [run.case.get(key) for run in result.runs])
        for key in result.scenario.swept
    }


def swept_column(scenario: Scenario, key: str, values: Sequence[Any]) -> TidyColumn:
    """As numbers in one unit, if all values can be read so."""
    if key == CASE_NAME:
        return TidyColumn(list(values))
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
        return TidyColumn([None if value is None else spelt(value) for value in values])
    return TidyColumn(np.array(numbers, dtype=float), unit)


def _constants(scenario: Scenario, key: str) -> list[float]:
    """A swept input as each run got it, if it has a unit and is constant in all of them."""
    unit = _own_unit(scenario, key)
    found = [
        source.first
        for job in scenario.jobs
        for source in job.inputs
        if key == f"inputs.{source.signal}" and isinstance(source, Steps) and not source.changes
        if job.units.get(source.signal) == unit
    ]
    return found if len(found) == len(scenario.jobs) and unit else []


def _own_unit(scenario: Scenario, key: str) -> str | None:
    section, _, name = key.partition(".")
    if section == "inputs" and scenario.jobs:
        units = {job.units.get(name) for job in scenario.jobs}  # swept plants may differ in it
        return units.pop() or None if len(units) == 1 else None
    return "s" if key in TIMES else None
