"""What is wrong with logs whose cells all read well: dead sensors, mixed units and copies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cosim.errors import InputError
from cosim.identify.dataset import Measurand
from cosim.identify.resampling import Record
from cosim.tables import Table
from cosim.tables.series import TimeSeries
from cosim.tables.unit_words import differs, is_unit
from cosim.trace import Array
from cosim.units import convert

KINDS = ("degC", "W", "Pa", "m/s", "m3/s", "kg/s", "rpm")  # that a line of text may speak of
FEWEST_MEASURED = 10  # different values, which a schedule or a switch does not have
LEAST_DROP = 5  # degrees, to or from a reading of 0
OTHER_PREFIX = 30  # times as large in one file as in another


def check_alive(
    table: Table, name: str, series: TimeSeries, inputs: Sequence[TimeSeries] | None
) -> None:
    """Refuse a state that jumps to a value and sticks there, unless one of its `inputs` rests too.

    No input excuses a temperature. One that is itself an input may rest at any level but 0.
    """
    times, values, rows = series
    is_temperature, spelt = is_unit(table.unit(name), "K"), table.settings.spelt
    waived = "none" in map(str.lower, table.settings.missing_value or ())
    if waived or len(values) < FEWEST_MEASURED or (inputs is None and not is_temperature):
        return
    steps = abs(np.diff(values))
    for level in values[steps.argmax() :][:2]:
        at = values == level
        edges, within = np.diff(at), times[1:-1][at[:-2] & at[1:-1] & at[2:]]
        if not edges.any() or steps[edges].min() <= 2 * steps[~edges].max(initial=0):
            continue
        stuck = inputs is not None and len(within) > 1 and (edges & at[1:]).any()
        if stuck and not is_temperature:
            at_limit = level != 0 and table.unit(name)  # as a valve or a heater may be
            stuck = not (at_limit or any(_rests(one, within) for one in inputs or ()))
        dead = stuck or (is_temperature and level == 0 and steps[edges].min() > LEAST_DROP)
        if dead and len(np.unique(values)) > FEWEST_MEASURED:
            cell = table.texts(name)[row := rows[at.argmax()]]
            raise InputError(
                f"{table.path}:{table.line(row)}: {name!r} jumps to {cell}, as a sensor does that "
                f"fails; give {spelt('missing_value', cell)} or empty those cells if it did, and "
                f"{spelt('missing_value', 'none')} if that was measured"
            )


def _rests(series: TimeSeries, times: Array) -> bool:
    """Whether an input has one value at all these times, and another at some other."""
    if not len(series.times):
        return False
    return bool(np.ptp(np.interp(times, series.times, series.values)) == 0 < np.ptp(series.values))


def check_one_unit(tables: Sequence[Table], variable: Measurand, values: Sequence[Array]) -> None:
    """Refuse files that say different things about a unit, if their numbers differ as well."""
    if len(tables) < 2:
        return
    said = [_unit_said(table, variable) for table in tables]
    if not (unit := next(filter(None, said), None)):
        return
    known = np.concatenate([one for one, own in zip(values, said, strict=True) if own == unit])
    for table, own, numbers in zip(tables, said, values, strict=True):
        if own != unit and (differs(own, unit) if own else _lie_apart(numbers, known, unit)):
            raise InputError(
                f"{table.path}: {variable.name!r} may be in another unit than in "
                f"{tables[said.index(unit)].path.name}, which speaks of {unit}; end its heading "
                "with its unit in brackets in every file"
            )


def _unit_said(table: Table, variable: Measurand) -> str | None:
    if variable.unit:  # the reader has converted the column, or compared the hints
        return variable.unit if table.unit(variable.name) else None
    return next((hint for kind in KINDS for hint in table.hints(variable.name, kind)), None)


def _lie_apart(numbers: Array, known: Array, unit: str) -> bool:
    """Whether numbers would fit the `known` ones much better if they were in another unit."""
    if is_unit(unit, "K"):
        own, usual = float(np.nanmedian(numbers)), np.nanmedian(known)
        misses = (abs(convert(own, scale, unit) - usual) for scale in ("degC", "degF", "K"))
        return bool(2 * min(misses) < abs(own - usual))
    small, large = sorted(np.nanmax(abs(one)) for one in (numbers, known))
    return bool(0 < OTHER_PREFIX * small < large)


def check_one_pace(records: Sequence[Record], step: float) -> None:
    """Refuse records if the slowest would leave nothing of another, as times in ms and in s do."""
    slowest = max(records, key=lambda record: record.states[0].interval)
    for record in records:
        state = record.states[0]
        if len(state.times) > 20 and np.ptp(state.times) < step <= slowest.states[0].interval:
            raise InputError(
                f"{slowest.name}: its rows are {step:g} s apart, longer than all of {record.name} "
                "lasts; end the heading of each time with its unit, as in [ms], or leave one out"
            )


def with_copies_grouped(records: Sequence[Record], notes: list[str]) -> list[Record]:
    """The records, with equal ones in one group: a copy in training would give the test away."""
    originals: dict[bytes, int] = {}
    groups = [record.group for record in records]
    for at, record in enumerate(records):
        values = np.concatenate([one.values for one in (*record.states, *record.inputs)])
        first = originals.setdefault(values.tobytes(), at)
        if len(values) and groups[first] != groups[at]:
            notes.append(f"{record.name} repeats {records[first].name}: they are held out together")
            groups = [groups[first] if group == groups[at] else group for group in groups]
    return [replace(record, group=group) for record, group in zip(records, groups, strict=True)]
