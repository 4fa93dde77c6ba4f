"""Finds the steps and ramps in a column of a table, so that they are events as a schedule's are.

A *move* is the change from one row to the next. In a short list each move is meant. In a log, a
step has to stand out from the moves around it, which noise and a drive cycle do not.
"""

import bisect
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cosim.plan.events import sized, slight_change
from cosim.scenario.reading.logged_ramps import QUICK, Transition, ramps_in
from cosim.trace import Array, Event
from cosim.units import Unit

FEW_ROWS = 20
"""Up to this size a table is a list of steps."""
PROGRAMME_ROWS, LONG_HOLD = 500, 30.0
"""Up to this size, with rows this many seconds apart, a table lists its large changes."""
LARGE = 5
"""A move is large if it is this many times a slight one."""
STANDS_OUT = 5
"""A step is this many times the upper quartile of a log's moves: eight deviations of its noise."""
NEIGHBOURS, MOST_RIVALS = 10, 4
"""Of this many moves on each side of a step, at most so many may reach a quarter of its size."""
LEVEL_BESIDE = 0.25
"""In a list, the level on each side of a ramp of several rows takes this part of its time."""


class _Edge(NamedTuple):
    """The last row at one level and the first at the next, and the two levels."""

    leaves: int
    arrives: int
    before: float
    after: float
    is_step: bool = True


def steps_in(
    signal: str, times: Array, values: Array, linear: bool, unit: Unit | None
) -> tuple[Event, ...]:
    """The events of a column after time 0. Its times ascend, and it has no empty cells."""
    if len(values) < 2 or not np.ptp(values):
        return ()
    slight = float(slight_change(max(np.abs(values).max(), np.ptp(values)), unit))
    if len(values) <= FEW_ROWS:
        meant = _meant(np.abs(np.diff(values)), slight)
        transitions = _timed(_listed(times, values, meant, linear), times, linear)
    else:
        resolution = _resolution(values, slight)
        floor = max(2.5 * resolution, 1e-9 * np.abs(values).max())
        transitions = _timed(_logged(times, values, slight, floor, linear), times, linear)
        steps = [one for one in transitions if one.is_step]
        ramps = sorted(ramps_in(times, values, linear, max(slight, floor), resolution, steps))
        transitions = ramps + [x for x in transitions if x.is_step or not _overlaps(x, ramps)]
    events: list[Event] = []
    for one in sorted(transitions):
        # A held row counts as being on a step of the run if it is within a microsecond of it.
        begins, time = round(one.leaves, 6), round(one.arrives, 6)
        if time > 0:
            event = Event(time, max(begins, 0.0), signal, one.after, logged=one.is_step)
            events += sized([event], one.before, unit)
    return tuple(events)


def _timed(edges: list[_Edge], times: Array, linear: bool) -> list[Transition]:
    return [
        Transition(
            float(times[edge.leaves + (not linear)]),
            float(times[edge.arrives]),
            float(edge.before),
            float(edge.after),
            edge.is_step,
        )
        for edge in sorted(edges)
    ]


def _overlaps(one: Transition, ramps: list[Transition]) -> bool:
    later = bisect.bisect_left(ramps, one.arrives, key=lambda ramp: ramp.leaves)
    return later > 0 and ramps[later - 1].arrives > one.leaves


def _meant(sizes: Array, slight: float) -> np.ndarray:
    """Which moves of a list are steps. Small ones are noise if most rows have one."""
    small = (sizes > 0) & (sizes <= max(slight, sizes.max() / 8))
    noisy = small.sum() >= max(5, len(sizes) / 2)
    return np.asarray((sizes > 0) & ~(small & noisy))


def _listed(times: Array, values: Array, meant: np.ndarray, linear: bool) -> list[_Edge]:
    lengths = np.diff(times)
    padded = np.pad(lengths, 1)
    is_step = meant & ((not linear) | (lengths <= np.maximum(padded[:-2], padded[2:]) / 10))
    edges = [_Edge(x, x + 1, values[x], values[x + 1]) for x in np.flatnonzero(is_step).tolist()]
    ways = np.sign(np.diff(values)) * meant
    corners = [0, *(np.flatnonzero(np.diff(ways)) + 1).tolist(), len(ways)]
    stretches = list(itertools.pairwise(corners))
    for number, (first, last) in enumerate(stretches):
        beside = stretches[max(number - 1, 0) : number] + stretches[number + 1 : number + 2]
        takes = times[last] - times[first]
        needed = LEVEL_BESIDE * takes if last > first + 1 else 0
        levels = [not ways[one] and times[end] - times[one] >= needed for one, end in beside]
        if ways[first] and beside and all(levels) and not is_step[first:last].any():
            edges.append(_Edge(first, last, values[first], values[last], bool(takes <= QUICK)))
    return edges


def _logged(times: Array, values: Array, slight: float, floor: float, linear: bool) -> list[_Edge]:
    sizes, period = np.abs(np.diff(values)), float(np.median(np.diff(times)))
    edges: list[_Edge] = []
    if len(values) <= PROGRAMME_ROWS and period >= LONG_HOLD:
        listed = _listed(times, values, sizes > 0 if linear else _meant(sizes, slight), linear)
        edges += (x for x in listed if abs(x.after - x.before) > max(LARGE * slight, floor))
    taken = np.zeros(len(sizes), bool)
    for edge in edges:
        taken[edge.leaves : edge.arrives] = True
    # Means over several rows show a small step in noise, and one that takes some rows.
    widths = [1, 4, *(4**n for n in range(2, 7) if 4**n * period <= QUICK)]
    for width in (one for one in widths if one * NEIGHBOURS < len(values)):
        reach = 1 if period >= LONG_HOLD and width == 1 else 5 * width
        for edge in _edges(values, width, reach, floor, taken):
            quick = times[edge.arrives] - times[edge.leaves] <= QUICK
            edges.append(edge._replace(is_step=bool(quick) or edge.arrives == edge.leaves + 1))
    strong = [edge for edge in edges if abs(edge.after - edge.before) > slight]
    return edges if len(edges) - len(strong) < 5 else strong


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


def _edges(
    values: Array, width: int, reach: int, floor: float, taken: np.ndarray
) -> Iterator[_Edge]:
    """The steps in the mean of `width` rows that are not `taken` yet; it marks them as taken.

    The levels are medians of `reach` rows, so an outlier is no step.
    """
    noise = float(np.quantile(np.abs(np.diff(values)), 0.75))
    shifts = _shifts(values, width)
    rows = _standing_out(np.abs(shifts), width, floor)
    apart = (np.diff(rows) > width) | (shifts[rows[1:]] * shifts[rows[:-1]] < 0)
    for group in np.split(rows, np.flatnonzero(apart) + 1) if len(rows) else ():
        first, last = max(group[0] + 1 - reach, 0), min(group[-1] + reach, len(values) - 1)
        if taken[max(group[0] - width + 1, 0) : group[-1] + width].any():
            continue
        before = float(np.median(values[first : group[0] + 1]))
        after = float(np.median(values[group[-1] + 1 : last + 1]))
        leaves = int(group[np.abs(shifts[group]).argmax()])
        way, arrives = np.sign(shifts[leaves]), leaves + 1
        if way * (after - before) < max(abs(shifts[leaves]) / 2, floor):
            continue
        size, margin = abs(after - before), max(2.5 * noise, floor)
        while leaves > first and way * (values[leaves] - before) > max(margin, size / 100):
            leaves -= 1
        while arrives < last and way * (after - values[arrives]) > max(margin, size / 20):
            arrives += 1
        if not taken[leaves:arrives].any():
            taken[leaves:arrives] = True
            yield _Edge(leaves, arrives, before, after)


def _shifts(values: Array, width: int) -> Array:
    """For each move, the mean of `width` rows after it less that of as many before it."""
    if width == 1:
        return np.diff(values)
    sums = np.concatenate([[0.0], np.cumsum(values - values[0])])
    means = (sums[width:] - sums[:-width]) / width
    return np.pad(means[width:] - means[:-width], width - 1)


def _standing_out(sizes: Array, width: int, floor: float) -> np.ndarray:
    rows = np.flatnonzero(sizes > max(STANDS_OUT * np.quantile(sizes, 0.75), floor))
    margin = NEIGHBOURS * width
    mirrored, bar = np.pad(sizes, margin, "reflect"), sizes[rows] / 4
    offsets = [offset for offset in range(0, 2 * margin + 1, width) if offset != margin]
    rivals = sum(mirrored[rows + offset] > bar for offset in offsets)
    return np.asarray(rows[rivals <= MOST_RIVALS])
