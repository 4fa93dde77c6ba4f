"""Finds the steps in a column of a table, so that they are events as a schedule's are.

A *move* is the change from one row to the next. In a short list each move is meant. In a log, a
step has to stand out from the moves around it, which noise and a drive cycle do not.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cosim.plan.events import sized, slight_change
from cosim.trace import Array, Event
from cosim.units import Unit

FEW_ROWS = 20
"""Up to this size a table is a list of steps."""
PROGRAMME_ROWS, LONG_HOLD = 500, 30.0
"""Up to this size, with rows this many seconds apart, each large move of a held table is a step."""
LARGE = 5
"""A move is large if it is this many times a slight one."""
STANDS_OUT = 5
"""A step is this many times the upper quartile of a log's moves: eight deviations of its noise."""
NEIGHBOURS, MOST_RIVALS = 10, 4
"""Of this many moves on each side of a step, at most so many may reach a quarter of its size."""
QUICK = 5.0
"""A change over several rows is a step if it takes at most this many seconds, or else a ramp."""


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
        edges = _listed(times, values, slight, linear)
    else:
        edges = _logged(times, values, slight, linear)
    events: list[Event] = []
    for edge in sorted(edges):
        # A held row counts as being on a step of the run if it is within a microsecond of it.
        begins, time = (
            round(float(times[x]), 6) for x in (edge.leaves + (not linear), edge.arrives)
        )
        if time > 0:
            event = Event(time, max(begins, 0.0), signal, float(edge.after), logged=edge.is_step)
            events += sized([event], edge.before, unit)
    return tuple(events)


def _meant(sizes: Array, slight: float) -> np.ndarray:
    """Which moves of a list are steps. Small ones are noise if most rows have one."""
    small = (sizes > 0) & (sizes <= max(slight, sizes.max() / 8))
    noisy = small.sum() >= max(5, len(sizes) / 2)
    return np.asarray((sizes > 0) & ~(small & noisy))


def _listed(times: Array, values: Array, slight: float, linear: bool) -> list[_Edge]:
    meant = _meant(np.abs(np.diff(values)), slight)
    lengths = np.diff(times)
    edges = []
    for row in np.flatnonzero(meant).tolist():
        beside = [one for one in (row - 1, row + 1) if 0 <= one < len(meant)]
        abrupt = bool(beside) and lengths[row] <= lengths[beside].max() / 10
        between_levels = bool(beside) and not meant[beside].any()
        if not linear or abrupt or between_levels:
            is_step = not linear or abrupt or lengths[row] <= QUICK
            edges.append(_Edge(row, row + 1, values[row], values[row + 1], bool(is_step)))
    return edges


def _logged(times: Array, values: Array, slight: float, linear: bool) -> list[_Edge]:
    sizes, period = np.abs(np.diff(values)), float(np.median(np.diff(times)))
    floor = max(2.5 * _resolution(values, slight), 1e-9 * np.abs(values).max())
    edges: list[_Edge] = []
    if not linear and len(values) <= PROGRAMME_ROWS and period >= LONG_HOLD:
        rows = np.flatnonzero(_meant(sizes, slight) & (sizes > max(LARGE * slight, floor)))
        edges += (_Edge(row, row + 1, values[row], values[row + 1]) for row in rows.tolist())
    taken = np.zeros(len(sizes), bool)
    taken[[edge.leaves for edge in edges]] = True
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
