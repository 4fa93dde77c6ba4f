"""From CSV files to a data set, with a note for everything that was left out or split."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from cosim.errors import InputError, Problems
from cosim.identify import screening
from cosim.identify.dataset import Dataset, Measurand
from cosim.identify.interfaces import signal_of
from cosim.identify.resampling import Channel, Record, coarsest_interval, usual_step
from cosim.report.text import counted
from cosim.scenario.reading.interface import Signal
from cosim.tables import Table
from cosim.tables.numbers import ANY
from cosim.tables.series import TimeSeries
from cosim.tables.unit_words import is_unit
from cosim.trace import Array
from cosim.units import any_unit, conversion

MOST_VARIABLES = 100  # states, and inputs
FEWEST_IN_TRIP = 4
FEWEST_SAMPLES = 20


@dataclass(frozen=True)
class ColumnRoles:
    """Which columns mean what."""

    states: Sequence[str]
    inputs: Sequence[str]
    group: str | None = None
    hold_out: str | None = None


def load(
    tables: Sequence[Table],
    columns: ColumnRoles,
    step: float | None,
    smoothing: float,
    agreed: Mapping[str, Signal],
) -> Dataset:
    """The trips in `tables`, in the first names and units found. `agreed` is an interface's."""
    states, inputs = _variables(tables, columns)
    problems, notes = Problems(), list[str]()
    records: list[Record] = []
    spellings: dict[str, str] = {}
    read: list[list[Array]] = []
    labels = [""] if columns.group and len(tables) == 1 else _labels(tables)
    for table, label in zip(tables, labels, strict=True):
        with problems.at(table.path):
            read.append(_values(table, (*states, *inputs), agreed, notes))
            records += _records(table, label, read[-1], columns, notes, spellings)
    problems.raise_any()
    for variable, values in zip((*states, *inputs), zip(*read, strict=True), strict=True):
        screening.check_one_unit(tables, variable, values)
    records = screening.with_copies_grouped(records, notes)
    if step is None:
        step = usual_step(records)
        screening.check_one_pace(records, step)
    elif step < 0.98 * (interval := coarsest_interval(records)):
        raise InputError(
            f"--step: {step:g} s is finer than the states' samples, {interval:g} s apart; "
            "give at least that, or leave it out"
        )
    trips = []
    for record in records:
        found = list(record.trips(step, smoothing))
        trips += (kept := [trip for trip in found if len(trip) >= FEWEST_IN_TRIP])
        if len(found) > 1:
            notes.append(f"{record.name} is split at {counted(len(found) - 1, 'gap')}")
        if not kept:
            notes.append(f"{record.name} has no {FEWEST_IN_TRIP} whole steps in a row: left out")
        elif len(kept) < len(found):
            short = counted(len(found) - len(kept), "piece")
            notes.append(f"{record.name}: {short} of under {FEWEST_IN_TRIP} samples left out")
    if (count := sum(map(len, trips))) < FEWEST_SAMPLES:
        raise InputError(
            f"{tables[0].path}: only {counted(count, 'sample')} at a step of {step:g} s, and "
            f"{FEWEST_SAMPLES} are the least; give a longer record or a finer --step, with the "
            "rows of each trip in order of time and told apart by --group",
            *notes[:5],
        )
    data = Dataset(states, inputs, step, tuple(trips))
    return replace(data, notes=(*notes, *_constant_columns(data)))


def _variables(tables: Sequence[Table], columns: ColumnRoles) -> tuple[tuple[Measurand, ...], ...]:
    problems = Problems()
    roles: list[list[Measurand]] = []
    for option, names in (("--states", columns.states), ("--inputs", columns.inputs)):
        if not 0 < len(names) <= MOST_VARIABLES:
            problems.add(
                option,
                f"{len(names)} columns; name 1 to {MOST_VARIABLES} of those in {tables[0].path}: "
                + ", ".join(tables[0].names[:40]),
            )
        roles.append([])
        for name in names[:MOST_VARIABLES]:
            with problems.at(option):
                name = tables[0].name(name)
                table = next((one for one in tables if name in one and one.unit(name)), tables[0])
                declared = table.declared_unit(name) is not None
                roles[-1].append(Measurand(name, table.unit(name), declared))
    states, inputs = roles
    used = [variable.name for variable in (*states, *inputs)]
    for name, count in Counter([*used, *{f"{state.name}_start" for state in states}]).items():
        if used.count(name) > 1:
            problems.add(name, "is named twice; a column is either a state or an input")
        elif count > 1:
            problems.add(name, "is also the name of a state's start value; rename the column")
    problems.raise_any()
    return tuple(states), tuple(inputs)


def _labels(tables: Sequence[Table]) -> list[str]:
    """As little of each file's path as tells it from the others."""
    paths = [table.path.resolve() for table in tables]
    if twice := [path for path, count in Counter(paths).items() if count > 1]:
        raise InputError(f"{twice[0]}: given twice, so it could not be held out; give it once")
    if len({path.stem for path in paths}) == len(paths):
        return [path.stem for path in paths]
    common = Path(os.path.commonpath(paths))
    return [path.relative_to(common).as_posix() for path in paths]


def _numbers(table: Table, variable: Measurand, signal: Signal | None) -> tuple[Array, str | None]:
    """A column's numbers and its own unit, read with what is known of its signal."""
    expected = variable.unit or (signal.unit.name if signal else None)
    unit, plausible = table.unit(variable.name, expected), ANY
    if signal and is_unit(taken := unit or expected or "", signal.unit.name):
        low, high = map(conversion(signal.unit, any_unit(taken)), signal.plausible)
        plausible = low, high
    return table.numbers(variable.name, unit or expected, plausible), unit


def _values(
    table: Table, variables: Sequence[Measurand], agreed: Mapping[str, Signal], notes: list[str]
) -> list[Array]:
    problems, columns = Problems(), []
    for variable in variables:
        with problems.at(f"{table.path}: column {variable.name!r}"):
            values, unit = _numbers(
                table, variable, agreed.get(signal_of(variable.name, agreed) or "")
            )
            if np.isnan(values).all():
                raise ValueError("every cell is empty; leave the column or the file out")
            if unit and variable.unit:
                values = conversion(any_unit(unit), variable.measure)(values)
            elif variable.unit:
                notes.append(
                    f"{table.path.name}: {variable.name!r} has a unit in some files only; "
                    f"all are taken to be in {variable.unit}"
                )
            columns.append(values)
    problems.raise_any()
    empty = {
        v.name: int(np.isnan(values).sum()) for v, values in zip(variables, columns, strict=True)
    }
    if holed := [name for name, count in empty.items() if count]:
        names = ", ".join(holed[:5]) + (f" and {len(holed) - 5} more" if len(holed) > 5 else "")
        cells = counted(sum(empty.values()), "empty cell")
        notes.append(f"{table.path.name}: {cells} in {names}; a gap in any column splits the trip")
    return columns


def _records(
    table: Table,
    label: str,
    values: Sequence[Array],
    columns: ColumnRoles,
    notes: list[str],
    spellings: dict[str, str],
) -> Iterator[Record]:
    """A record for each trip, with each channel on its own times."""
    names = (*columns.states, *columns.inputs)
    clocks = [table.time_name(name) for name in names]
    times = {clock: table.seconds(clock) for clock in dict.fromkeys(clocks)}
    pieces = {
        clock: dict(_pieces(table, label, seconds, columns, notes, spellings))
        for clock, seconds in times.items()
    }
    if odd := [clock for clock in clocks if pieces[clock].keys() != pieces[clocks[0]].keys()]:
        raise ValueError(
            f"the times {clocks[0]!r} and {odd[0]!r} do not hold the same trips; "
            "save each trip in a file of its own"
        )
    count, longest_gap = len(columns.states), table.settings.longest_gap
    for trip in pieces[clocks[0]]:
        series = []
        for name, clock, column in zip(names, clocks, values, strict=True):
            rows = pieces[clock][trip][~np.isnan(column[pieces[clock][trip]])]
            series.append(TimeSeries(times[clock][rows], column[rows], rows))
            table.check_repeats(name, series[-1])
        for at, name in enumerate(names):
            screening.check_alive(table, name, series[at], series[count:] if at < count else None)
        channels = [Channel.of(one.times, one.values) for one in series]
        yield Record(*trip, channels[:count], channels[count:], longest_gap)


def _pieces(
    table: Table,
    label: str,
    times: Array,
    columns: ColumnRoles,
    notes: list[str],
    spellings: dict[str, str],
) -> Iterator[tuple[tuple[str, str], np.ndarray]]:
    """The name, group and rows of each trip. A new one starts wherever the time goes back."""
    timed = np.flatnonzero(~np.isnan(times))
    if not len(timed):
        raise ValueError(
            f"the time column is empty; name another with {table.settings.spelt('time')}"
        )
    if len(timed) < len(times):
        untimed = counted(len(times) - len(timed), "row")
        notes.append(f"{table.path.name}: {untimed} without a time left out")
    trip_names, held_out = (
        _labelled(table, name, timed, spellings) for name in (columns.group, columns.hold_out)
    )
    groups: dict[tuple[str, str], list[int]] = {}
    for row, key in zip(timed.tolist(), zip(trip_names, held_out, strict=True), strict=True):
        groups.setdefault(key, []).append(row)
    repeated = Counter(trip for trip, _ in groups)
    for (trip, group), rows in groups.items():
        name = " ".join(filter(None, [label, group if repeated[trip] > 1 else "", trip]))
        pieces = np.split(np.array(rows), np.flatnonzero(np.diff(times[rows]) < 0) + 1)
        if len(pieces) > 1:
            notes.append(
                f"{name}: time goes back {counted(len(pieces) - 1, 'time')}, first in line "
                f"{table.line(pieces[1][0])}; a new trip starts there"
            )
        if len(pieces) > max(10, len(rows) / FEWEST_IN_TRIP):
            raise ValueError(f"{notes.pop().partition(';')[0]}; sort the rows, or give --group")
        for number, piece in enumerate(pieces, 1):
            own = name if len(pieces) == 1 else f"{name} #{number}"
            yield (own, group or (name if trip else own)), piece


def _labelled(
    table: Table, column: str | None, rows: np.ndarray, spellings: dict[str, str]
) -> list[str]:
    if column is None:
        return [""] * len(rows)
    cells = table.labels(column, spellings)
    labels = [cells[row] for row in rows]
    if "" in labels:
        line = table.line(rows[labels.index("")])
        raise InputError(f"{table.path}:{line}: column {column!r} is empty; fill it in every row")
    return labels


def _constant_columns(data: Dataset) -> Iterator[str]:
    for variables, extremes, meaning in (
        (data.states, data.state_range(), "there is nothing to learn about it"),
        (data.inputs, data.input_range(), "the data cannot show what a change of it does"),
    ):
        for variable, value, varies in zip(variables, extremes.low, extremes.varies, strict=True):
            if not varies:
                yield f"{variable.name!r} is constant at {value:g}: {meaning}"
