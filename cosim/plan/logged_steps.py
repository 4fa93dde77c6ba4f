"""Finds the steps and ramps in a column of a table, so that they are events as a schedule's are.

A *move* is the change from one row to the next. In a short list each move is meant. A log is
searched by `logged_changes`.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from cosim.plan.events import sized, slight_change
from cosim.plan.logged_changes import (
    LONG_HOLD,
    NEIGHBOURS,
    QUICK,
    ChangeFinder,
    Transition,
    is_step,
)
from cosim.trace import Array, Event
from cosim.units import Unit

FEW_ROWS = 20
"""Up to this size a table is a list of steps."""
PROGRAMME_ROWS = 500
"""Up to this size, with rows `LONG_HOLD` apart, a table lists its large changes."""
LARGE = 5
"""A move is large if it is this many times a slight one."""
LEVEL_BESIDE = 0.25
"""In a list, the level on each side of a ramp of several rows takes this part of its time."""
MOST_FILLED = 2**17
"""Rows that are put into the pauses of a logger that writes only what changes."""


def steps_in(
    signal: str, times: Array, values: Array, linear: bool, unit: Unit | None
) -> tuple[Event, ...]:
    """The events of a column after time 0. Its times ascend, and it has no empty cells."""
    if len(values) < 2 or not np.ptp(values):
        return ()
    slight = float(slight_change(max(np.abs(values).max(), np.ptp(values)), unit))
    if len(values) <= FEW_ROWS:
        found = dict(_listed(times, values, _meant(np.abs(np.diff(values)), slight), linear))
    else:
        may_cycle = not (unit and unit.is_temperature)  # as a vehicle's speed does
        times, found = _logged(times, values, slight, linear, may_cycle)
    events: list[Event] = []
    for one, stepped in sorted(found.items()):
        leaves = one.leaves + (stepped and not linear)
        # A held row counts as being on a step of the run if it is within a microsecond of it.
        begins, time = (round(float(times[row]), 6) for row in (leaves, one.arrives))
        if time > 0:
            event = Event(time, max(begins, 0.0), signal, float(one.after), logged=stepped)
            events += sized([event], one.before, unit)
    return tuple(events)


def _meant(sizes: Array, slight: float) -> np.ndarray:
    """Which moves of a list are steps. Small ones are noise if most rows have one."""
    small = (sizes > 0) & (sizes <= max(slight, sizes.max() / 8))
    noisy = small.sum() >= max(5, len(sizes) / 2)
    return np.asarray((sizes > 0) & ~(small & noisy))


def _listed(
    times: Array, values: Array, meant: np.ndarray, linear: bool
) -> Iterator[tuple[Transition, bool]]:
    """The changes of a list, and whether each is a step."""
    lengths = np.diff(times)
    padded = np.pad(lengths, 1)
    steps = meant & ((not linear) | (lengths <= np.maximum(padded[:-2], padded[2:]) / 10))
    for row in np.flatnonzero(steps).tolist():
        yield Transition(row, row + 1, values[row], values[row + 1]), True
    ways = np.sign(np.diff(values)) * meant
    corners = [0, *(np.flatnonzero(np.diff(ways)) + 1).tolist(), len(ways)]
    stretches = list(itertools.pairwise(corners))
    for number, (first, last) in enumerate(stretches):
        beside = stretches[max(number - 1, 0) : number] + stretches[number + 1 : number + 2]
        takes = times[last] - times[first]
        is_straight = len(values) <= FEW_ROWS and np.allclose(
            np.interp(times[first:last], times[[first, last]], values[[first, last]]),
            values[first:last],
        )
        needed = LEVEL_BESIDE * takes if last > first + 1 and not is_straight else 0
        levels = [not ways[one] and times[end] - times[one] >= needed for one, end in beside]
        if (
            ways[first]
            and any(levels)
            and (is_straight or all(levels))
            and not steps[first:last].any()
        ):
            yield Transition(first, last, values[first], values[last]), bool(takes <= QUICK)


def _logged(
    times: Array, values: Array, slight: float, linear: bool, may_cycle: bool
) -> tuple[Array, dict[Transition, bool]]:
    """The times of a log's rows, its changes among those, and whether each is a step."""
    resolution, period = _resolution(values, slight), float(np.median(np.diff(times)))
    found = {}
    if len(values) <= PROGRAMME_ROWS and period >= LONG_HOLD:
        sizes, least = np.abs(np.diff(values)), max(LARGE * slight, 2.5 * resolution)
        listed = _listed(times, values, sizes > 0 if linear else _meant(sizes, slight), linear)
        found = {one: step for one, step in listed if abs(one.after - one.before) > least}
    else:
        times, values = _filled(times, values, period, linear)
    finder = ChangeFinder(times, values, resolution, slight)
    for one in found:
        finder.taken[one.leaves : one.arrives] = True
    found |= {one: is_step(one, times) for one in finder.changes(may_cycle)}
    strong = {one: step for one, step in found.items() if abs(one.after - one.before) > slight}
    return times, found if len(found) - len(strong) < 5 else strong


def _filled(times: Array, values: Array, period: float, linear: bool) -> tuple[Array, Array]:
    """With rows in the long pauses of a logger that writes only what changes."""
    lengths = np.diff(times)
    period = max(period, np.ptp(times) / MOST_FILLED)
    counts = np.where(lengths > NEIGHBOURS * period, np.round(lengths / period), 1).astype(int)
    rows = np.interp(
        np.arange(counts.sum() + 1), np.append(0, counts.cumsum()), np.arange(len(times))
    )
    every = np.arange(len(times))
    return np.interp(rows, every, times), np.interp(rows if linear else rows // 1, every, values)


def _resolution(values: Array, slight: float) -> float:
    """The step of a logger's last digit, if that shows as flicker or as a staircase; else 0."""
    moves = np.diff(values)
    quantum = float(np.abs(moves[moves != 0]).min())
    rows = np.flatnonzero((moves != 0) & (np.abs(moves) < 1.5 * quantum))
    flickers = (moves[rows[1:]] * moves[rows[:-1]] < 0) & (np.diff(rows) <= NEIGHBOURS)
    if quantum <= slight:
        return quantum if len(rows) >= 3 else 0.0
    is_coarse = flickers.sum() >= 3 or (len(rows) >= 20 and np.ptp(values) > 2.5 * quantum)
    return quantum if is_coarse and quantum <= LARGE * slight else 0.0
