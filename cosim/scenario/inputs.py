"""A scenario's inputs: constants, schedules and columns of tables."""

import functools
import hashlib
import itertools
import math
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cosim.errors import InputError, Problems
from cosim.files import content_hash, replacing, scratch_folder
from cosim.plan import Asset, Samples, Steps
from cosim.scenario import schema
from cosim.scenario.document import Place
from cosim.scenario.quantities import period_of, time_of
from cosim.scenario.signals import SignalType
from cosim.trace import Array, Event
from cosim.units import (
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

CLOCK_TIME = 1e6
"""A table that starts later than this many seconds is taken to hold a clock's time."""
FEW_ROWS = 20
"""Up to this size a held table is a list of steps, whose last value lasts; past it, a log."""


def stated_unit(given: Any, signal: str, place: Place) -> Unit | None:
    """The unit in which an input was written, for a signal that has no other."""
    try:
        if isinstance(given, schema.Column):
            spelling = given.unit or _table(place.file(given.csv)).unit(given.column or signal)
        else:
            first = next(iter(given.values())) if isinstance(given, dict) else given
            spelling = split_quantity(first)[1]
        return parse_unit(spelling) if spelling else None
    except (ValueError, InputError, StopIteration):
        return None  # reported when the input is read


def read_input(
    signal: str, given: Any, kind: SignalType, duration: Fraction, place: Place, problems: Problems
) -> Steps | Samples:
    """An input, in the signal's unit. After a problem it is a constant that stands in for it."""
    with problems.at(place):
        if isinstance(given, schema.Column):
            path = (place / "csv").file(given.csv)
            return _samples(signal, given, kind, duration, path, content_hash(path))
        if isinstance(given, dict):
            return _schedule(signal, given, kind, place, problems)
        return Steps(signal, _value(signal, given, kind))
    return Steps(signal, 0.0)


def _value(signal: str, given: Any, kind: SignalType) -> float:
    if isinstance(given, bool) and kind.boolean:
        return float(given)
    if isinstance(given, list):
        raise ValueError("an input is not a list; write a schedule such as {0 s: 1, 5 min: 2}")
    value = parse_quantity(given, kind.unit, difference=kind.difference)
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
    signal: str, given: dict[str, Any], kind: SignalType, place: Place, problems: Problems
) -> Steps:
    entries = []
    for key, change in given.items():
        with problems.at(place / key):
            ramp = isinstance(change, schema.Ramp)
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
        elif value != last:
            changes.append(Event(float(time + over), float(time), signal, value))
    return Steps(signal, entries[0][2], tuple(changes))


def _table(path: Path) -> "Table":
    return _read_table(path, content_hash(path))


@functools.lru_cache(maxsize=2)
def _read_table(path: Path, _hash: str) -> "Table":
    from cosim.tables import read_table

    return read_table(path)


@functools.lru_cache(maxsize=256)
def _samples(
    signal: str, given: schema.Column, kind: SignalType, duration: Fraction, path: Path, _hash: str
) -> Samples:
    table, column = _table(path), given.column or signal
    times, values = table.seconds(given.time), table.numbers(column)
    values = _converted(values, table.unit(column), given.unit, kind)
    rows = np.flatnonzero(~np.isnan(values))  # an empty cell is no sample
    if not len(rows):
        raise ValueError(f"the column {column!r} of {path.name} is empty; name another")
    first = float(np.nanmin(times)) if not np.isnan(times).all() else math.nan
    times, values = times[rows] - (first if first > CLOCK_TIME else 0), values[rows]

    def refuse(wrong: Any, message: str) -> None:
        if wrong.any():
            raise InputError(f"{path}:{table.line(int(rows[wrong.argmax()]))}: {message}")

    refuse(~np.isfinite(times), "this row has no time; fill it in, or remove the row")
    refuse(np.diff(times, prepend=-np.inf) < 0, "the time runs backwards; keep one run, in order")
    refuse(np.isinf(values), f"{column} is not finite; mend the value, or empty the cell")
    low, high = kind.plausible
    wrong = ((values < low) | (values > high)) & (times <= float(duration))
    refuse(wrong, _implausible(signal, values[wrong.argmax()], kind))
    _check_cover(times, float(duration), given, path)
    times[0] = min(times[0], 0)
    return Samples(signal, _stored(np.stack([times, values])), given.between == "linear")


def _converted(values: Array, in_file: str | None, given: str | None, kind: SignalType) -> Array:
    unit = parse_unit(given) if given else any_unit(in_file) if in_file else None
    if unit and given and in_file and contradicts(unit, any_unit(in_file)):
        raise ValueError(f"the file gives this column in {in_file}, not {given}; remove `unit`")
    if unit is None or kind.unit is None:
        return values
    return conversion(unit, kind.unit, difference=kind.difference)(values)


def _check_cover(times: Array, duration: float, given: schema.Column, path: Path) -> None:
    """A table may fall short of the run by one of its rows."""
    slack = float(np.median(np.diff(times))) * (1 + 1e-9) if len(times) > 1 else 0.0
    if times[0] > slack:
        raise ValueError(f"{path.name} starts at {times[0]:g} s; add a row for 0 s")
    if times[-1] + slack < duration and (given.between == "linear" or len(times) > FEW_ROWS):
        raise ValueError(
            f"{path.name} ends at {times[-1]:g} s, before the run does at {duration:g} s; "
            "shorten `duration`, or add a row for the end"
        )


def _stored(samples: Array) -> Asset:
    """Workers map the samples from a file, so a long table is not parsed or sent again."""
    digest = hashlib.sha256(samples.data).hexdigest()
    path = scratch_folder() / f"{digest}.npy"
    if not path.exists():
        with replacing(path) as draft:
            np.save(draft, samples)
    return Asset(path, content_hash(path))
