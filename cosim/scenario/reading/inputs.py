"""A scenario's inputs: constants, schedules and columns of tables."""

import functools
import hashlib
import itertools
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cosim.errors import InputError, Problems
from cosim.files import content_hash, replacing, scratch_folder
from cosim.fmi.model import choices
from cosim.fmi.texts import number_of
from cosim.plan import Asset, Samples, Steps
from cosim.plan.logged_steps import steps_in
from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.ports import SignalType
from cosim.scenario.reading.quantities import period_of, time_of
from cosim.scenario.reading.symbols import item_number, text_in
from cosim.tables.settings import SETTINGS, TableSettings
from cosim.trace import Array, Event
from cosim.units import (
    Affine,
    Unit,
    any_unit,
    contradicts,
    conversion,
    parse_quantity,
    parse_unit,
    split_quantity,
)

if TYPE_CHECKING:
    from cosim.tables import Table


def stated_unit(given: Any, signal: str, place: Place) -> Unit | None:
    """The unit in which an input was written, for a signal that has no other."""
    try:
        if isinstance(given, schema.CsvInput):
            spelling = given.unit or table_of(place.file(given.csv), given).unit(
                given.column or signal
            )
        else:
            first = next(iter(given.values())) if isinstance(given, dict) else given
            spelling = split_quantity(getattr(first, "ramp_to", first))[1]
        in_file = isinstance(given, schema.CsvInput) and not given.unit
        return (any_unit if in_file else parse_unit)(spelling) if spelling else None
    except (ValueError, InputError, StopIteration):
        return None  # reported when the input is read


def read_input(
    signal: str,
    given: Any,
    kind: SignalType,
    duration: Fraction,
    place: Place,
    problems: Problems,
    *,
    every_entry: bool = False,
) -> Steps | Samples:
    """An input, in the signal's unit. After a problem it is a constant that stands in for it.

    With `every_entry`, a schedule keeps an entry that repeats a value: a trigger may come between.
    """
    with problems.at(place):
        if isinstance(given, schema.CsvInput):
            if kind.text or (kind.items and given.between == "linear"):
                raise ValueError(_only_steps(signal, kind))
            path = (place / "csv").file(given.csv)
            return _samples(signal, given, kind, duration, path, content_hash(path))
        if isinstance(given, dict):
            return _schedule(signal, given, kind, place, problems, every_entry)
        return Steps(signal, _value(signal, given, kind))
    return Steps(signal, 0.0)


def symbol_value(signal: str, given: object, kind: SignalType) -> float:
    """The number of a string's text, or of an enumeration's item."""
    if kind.text:
        return number_of(text_in(signal, given))
    return float(item_number(signal, given, kind.items))


def _only_steps(signal: str, kind: SignalType) -> str:
    if kind.text:
        return f"{signal} is a string; give it a text, or a schedule of texts"
    return f"{signal} is an enumeration, which has nothing between its items; let it step"


def _value(signal: str, given: Any, kind: SignalType) -> float:
    if kind.text or kind.items:
        return symbol_value(signal, given, kind)
    if isinstance(given, bool) and kind.boolean:
        return float(given)
    if isinstance(given, list):
        raise ValueError("an input is not a list; write a schedule such as {0 s: 1, 5 min: 2}")
    value = parse_quantity(given, kind.unit, difference=kind.difference)
    if kind.unit and kind.unit.offset and not kind.difference:
        typed = split_quantity(given)[1]
        if typed and any_unit(typed).difference:
            raise ValueError(
                f"{given} is a difference, and {signal} is not; write it in {kind.unit}"
            )
    if not kind.plausible[0] <= value <= kind.plausible[1]:
        raise ValueError(_implausible(signal, value, kind))
    return value


def _implausible(signal: str, value: float, kind: SignalType) -> str:
    low, high = kind.plausible
    return (
        f"{value:g} {kind.unit} is not plausible for {signal}; "
        f"check the unit, and stay within {low:g} to {high:g} {kind.unit}"
    )


def _schedule(
    signal: str,
    given: dict[str, Any],
    kind: SignalType,
    place: Place,
    problems: Problems,
    every_entry: bool,
) -> Steps:
    entries = []
    for key, change in given.items():
        with problems.at(place / key):
            ramp = isinstance(change, schema.Ramp)
            if ramp and (kind.text or kind.items):
                raise ValueError(_only_steps(signal, kind))
            if ramp and change.start is not None and time_of(key):
                raise ValueError("a later ramp starts from the value before it; remove `from`")
            over = period_of(change.over, "a ramp's time") if ramp else 0
            value = _value(signal, change.ramp_to if ramp else change, kind)
            entries.append((time_of(key), over, value, key))
    if len(entries) < len(given):
        return Steps(signal, 0.0)
    entries.sort(key=lambda entry: entry[0])
    if not entries or entries[0][0] != 0:
        raise ValueError("a schedule starts at 0 s; give the first value as in {0 s: ..., ...}")
    if entries[0][1]:
        if (start := given[entries[0][3]].start) is None:
            raise ValueError("a ramp at 0 s has nothing to start from; add `from` with that value")
        entries.insert(0, (Fraction(-1), 0, _value(signal, start, kind), ""))
    changes = []
    for (before, took, last, _), (time, over, value, key) in itertools.pairwise(entries):
        if time == before or time < before + took:
            cause = "is there twice" if time == before else "lies within the ramp before it"
            problems.add(place / key, f"the time {key} {cause}; choose a later one")
        elif value != last or every_entry:
            changes.append(Event(float(time + over), float(time), signal, value))
    return Steps(signal, entries[0][2], tuple(changes))


def unreached(inputs: Iterable[Steps | Samples], duration: Fraction) -> Iterator[str]:
    """A note for each schedule with changes that come too late to act on the run."""
    for one in inputs:
        late = [change.begins for change in one.changes if change.begins >= duration]
        if late and isinstance(one, Steps):
            yield (
                f"the run ends at {float(duration):g} s, so the schedule of {one.signal} has no "
                f"effect from {late[0]:g} s on"
            )


def table_of(path: Path, given: schema.CsvInput) -> "Table":
    """The rows of a file that an input reads."""
    # Inputs that differ only in their column and its times share one reading of the file.
    keys = {name: getattr(given, name) for name in SETTINGS if name != "time"}
    table = _read_table(path, TableSettings("key", **keys), content_hash(path))
    return table.where(*given.where.split("=", 1)) if given.where else table


@functools.lru_cache(maxsize=2)
def _read_table(path: Path, settings: TableSettings, _hash: str) -> "Table":
    from cosim.tables import table_in

    return table_in(path, settings)


@functools.lru_cache(maxsize=256)
def _samples(
    signal: str,
    given: schema.CsvInput,
    kind: SignalType,
    duration: Fraction,
    path: Path,
    _hash: str,
) -> Samples:
    table, column = table_of(path, given), given.column or signal
    held = given.between == "hold"
    unit, way = column_conversion(table, column, given, kind)
    least, most = sorted(map(way.inverse(), kind.plausible))
    named = _named_items(table, column, signal, kind, path) if kind.items else None
    times, values, rows = table.series(
        column, given.time, float(duration), held, unit, (least, most), values=named
    )
    values = way(values)
    low, high = kind.plausible
    if (wrong := ((values < low) | (values > high)) & (times <= float(duration))).any():
        row = wrong.argmax()
        raise InputError(
            f"{path}:{table.line(rows[row])}: {_implausible(signal, values[row], kind)}, or give "
            "`missing_value` if it stands for no value"
        )
    numbers = [number for _, number in kind.items]
    if numbers and (wrong := ~np.isin(values, numbers) & (times <= float(duration))).any():
        cause = f"{signal} cannot be {values[wrong.argmax()]:g}; {choices(kind.items)}"
        raise InputError(f"{path}:{table.line(rows[wrong.argmax()])}: {cause}")
    times[0] = min(times[0], 0)
    steps = steps_in(signal, times, values, not held, kind.unit)
    return Samples(signal, stored(np.stack([times, values])), not held, steps, str(path))


def _named_items(
    table: "Table", column: str, signal: str, kind: SignalType, path: Path
) -> Array | None:
    """The numbers of a column that names an enumeration's items, with NaN for an empty cell."""
    cells, numbers = table.texts(column), {"": np.nan}
    names = {item.casefold() for item, _ in kind.items}
    if names.isdisjoint(cell.rpartition(".")[2].casefold() for cell in set(cells) if cell):
        return None
    for row, cell in enumerate(cells):
        if cell and cell not in numbers:
            try:
                numbers[cell] = item_number(signal, cell, kind.items)
            except ValueError as error:
                raise InputError(f"{path}:{table.line(row)}: {error}") from None
    return np.array([numbers[cell or ""] for cell in cells], dtype=float)


def column_conversion(
    table: "Table", column: str, given: schema.CsvInput, kind: SignalType
) -> tuple[str | None, Affine]:
    """The unit of a column's numbers, and the way from them to the signal's."""
    expected = kind.unit.name if kind.unit else None
    if given.scale == 0:
        raise ValueError("a `scale` of 0 leaves nothing of the column; give its factor, or none")
    if given.scale is None:
        table.check_scale(column)
    way = Affine(given.scale or 1.0)
    if given.unit:
        unit, in_file = parse_unit(given.unit), table.declared_unit(column)
        if in_file and contradicts(unit, any_unit(in_file)):
            raise ValueError(
                f"the file gives this column in {in_file}, not {given.unit}; remove `unit`"
            )
    elif in_file := table.unit(column, expected, scaled=True):
        unit = any_unit(in_file)
    else:
        return expected, way
    try:
        if kind.unit:
            way = way.then(conversion(unit, kind.unit, difference=kind.difference))
    except ValueError as error:
        if given.unit:
            raise
        raise ValueError(f"{error} in the heading of {column!r}, or give `unit`") from None
    return unit.name, way


def stored(samples: Array) -> Asset:
    """Workers map the samples from a file, so a long table is not parsed or sent again."""
    digest = hashlib.sha256(samples.data).hexdigest()
    path = scratch_folder() / f"{digest}.npy"
    if not path.exists():
        with replacing(path) as draft:
            np.save(draft, samples)
    return Asset(path, content_hash(path))
