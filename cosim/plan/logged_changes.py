"""Finds the steps and ramps in a log, among its noise, outliers, drifts and waves.

A *shift* is the mean of some rows less that of as many before them. The log is searched at one
width after another, from single rows up. A change is a run of shifts in one direction that are far
above those of the log's noise. A quick one must also stand out from the shifts around it, and a
slow one must lead from a level or to one.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cosim.trace import Array

QUICK = 5.0
"""A change over several rows is a step if it takes at most this many seconds, or else a ramp."""
LONG_HOLD = 30.0
"""With rows this many seconds apart, a single one is no outlier."""
ABOVE_NOISE = 5.75
"""A change's shifts are this many deviations of those of the noise."""
QUANTILES = {0.75: 1.15, 0.2: 0.253}
"""What tells that deviation, and its size in deviations. The second finds ramps that take long."""
CELLS = 4
"""The shifts of a width are taken this many times within it."""
NEIGHBOURS, MOST_RIVALS = 10, 4
"""Of this many shifts on each side of a change, at most so many may reach a quarter of its size."""
LONG_LEVEL, LEVEL_SHARE, LEVEL_WITHIN = 60.0, 0.2, 0.03
"""A long level takes these seconds, or this part of a short log, within this part of the ramp."""
SHORT_LEVEL = 10.0
"""In a cycle, a step lies between two levels of these seconds."""
CLEAR = 35
"""A ramp without two long levels is this many deviations of the noise, and not just four."""
STRAIGHT_WITHIN = 0.01
"""Besides its noise, a straight ramp leaves its line by this part."""
CYCLE_CHANGES, CYCLE_SHARE = 6, 1 / 3
"""A log that moves so often, in this part of its rows, is a cycle: a short stay is no level."""


class Transition(NamedTuple):
    """The last row at one level and the first at the next, and the two levels."""

    leaves: int
    arrives: int
    before: float
    after: float


class _Runs(NamedTuple):
    """The runs of shifts in one direction at one width."""

    width: int
    raw: Array
    """All shifts, outliers included."""
    starts: np.ndarray
    lengths: np.ndarray
    heights: Array
    deviation: float
    share: float


class ChangeFinder:
    """Searches a log at about even times, whose last digit is `resolution`, or else 0."""

    def __init__(self, times: Array, values: Array, resolution: float, slight: float) -> None:
        self.times, self.values, self.resolution, self.slight = times, values, resolution, slight
        self.floor = max(2.5 * resolution, 1e-9 * np.abs(values).max())
        self.course = values
        """The values without their outliers."""
        if np.median(np.diff(times)) < LONG_HOLD:
            self.course = np.sort(sliding_window_view(np.pad(values, 2, "edge"), 5))[:, 2]
        self.noise = float(np.quantile(np.abs(np.diff(values, 2)), 0.75)) / 2.8  # if it is white
        self.taken = np.zeros(len(values), bool)

    def changes(self, may_cycle: bool) -> Iterator[Transition]:
        """The changes that are not `taken` yet, in no order."""
        widths = [1, *(2**n for n in range(2, 24) if 2**n * 2 * NEIGHBOURS < len(self.values))]
        shifts = [(_shifts(self.values, one), _shifts(self.course, one)) for one in widths]
        searches = [
            self._runs(width, *both, share)
            for share in QUANTILES
            for width, both in zip(widths, shifts, strict=True)
        ]
        is_cycle = may_cycle and any(map(self._is_busy, searches))
        for runs in searches:
            for change in self._among(runs, is_cycle):
                self.taken[change.leaves : change.arrives] = True
                yield change

    def _runs(self, width: int, raw: Array, clean: Array, share: float) -> _Runs:
        usual = np.quantile(np.abs(raw[:: 1 + len(raw) // 50_000]), share) / QUANTILES[share]
        deviation, cells = max(float(usual), self.floor / ABOVE_NOISE), min(width, CELLS)
        around = np.pad(sizes := np.abs(clean), 2 * cells)
        nearby = np.maximum.reduce([around[n * cells :][: len(sizes)] for n in range(5)])
        ways = np.sign(clean) * (sizes > np.maximum(deviation, nearby / 4))
        starts = np.flatnonzero(np.diff(ways, prepend=2))
        lengths, sums = np.diff(starts, append=len(ways)), np.add.reduceat(sizes, starts)
        moving = ways[starts] != 0
        return _Runs(
            width, raw, starts[moving], lengths[moving], sums[moving] / cells, deviation, share
        )

    def _is_busy(self, runs: _Runs) -> bool:
        large = runs.lengths[runs.heights > max(5 * self.slight, 8 * self.noise, self.floor)]
        return bool(len(large) >= CYCLE_CHANGES and large.sum() > CYCLE_SHARE * len(runs.raw))

    def _among(self, runs: _Runs, is_cycle: bool) -> Iterator[Transition]:
        width, raw, starts, lengths, heights, deviation, share = runs
        cells = min(width, CELLS)
        strong = heights > ABOVE_NOISE * deviation * np.maximum(lengths / cells - 1, 1)
        starts, stops, heights = starts[strong], (starts + lengths)[strong], heights[strong]
        stands_out = _stands_out(raw, starts, stops, heights, cells)
        # The shifts of a neighbouring ramp are smooth, unlike those of noise.
        smooth = _stands_out(np.diff(raw, append=raw[-1]), starts, stops, heights, cells)
        for run in np.flatnonzero(stands_out | smooth).tolist():
            first, last = (int(ends[run]) * (width // cells) for ends in (starts, stops))
            if self.taken[first:last].any() or not (change := self._measured(first, last, width)):
                continue
            if is_step(change, self.times):
                is_clear = stands_out[run] and share == max(QUANTILES)
                if is_clear and (not is_cycle or self._joins_levels(change)):
                    yield change
            elif not self._goes_on(change._replace(leaves=first, arrives=last)) and self._is_ramp(
                change, deviation, is_cycle
            ):
                yield change

    def _measured(self, first: int, last: int, width: int) -> Transition | None:
        """The change between two rows, unless it is too small.

        Its ends are extrapolated from its first and last three tenths. That is exact for a straight
        ramp, and ends a first-order filter's after three time constants.
        """
        before, after = (
            self._level(rows, width, last - first)
            for rows in (self.course[first::-1], self.course[last:])
        )
        if (size := abs(after - before)) <= self.floor:
            return None
        progress = (self.course[first : last + 2 * width - 1] - before) / (after - before)
        row = first + int(np.diff(progress[: last + 1 - first]).argmax())
        lacks = 1 - (self.values[row + 1] - self.values[row]) / (after - before)
        if abs(lacks) <= min(0.5, 0.001 + (4 * self.noise + self.resolution) / size):
            return Transition(row, row + 1, before, after)
        one, three, seven, nine = (_crossing(progress, share) for share in (0.1, 0.3, 0.7, 0.9))
        at_rest = np.flatnonzero(progress[: int(one) + 1] <= 0.002)  # a smooth start is earlier
        leaves = max(round(min(one - (three - one) / 2, at_rest.max(initial=0))), 0)
        leaves = min(leaves, len(progress) - 2)  # the log may end before the change gets under way
        arrives = min(round(nine + (nine - seven) / 2), len(progress) - 1)
        return Transition(first + leaves, first + max(arrives, leaves + 1), before, after)

    def _level(self, rows: Array, width: int, most: int) -> float:
        """The level at which some rows begin: from more of them, if only noise sets those apart."""
        more = rows[: max(2 * most, width, 5)]
        near, far = _median(rows[:width]), _median(more)
        return far if abs(far - near) <= 2 * self.noise else near

    def _is_ramp(self, change: Transition, deviation: float, is_cycle: bool) -> bool:
        """Whether a slow change is more than part of a drift, a wave or a cycle."""
        leaves, arrives, before, after = change
        times, size = self.times, abs(after - before)
        takes, long = times[arrives] - times[leaves], min(LONG_LEVEL, LEVEL_SHARE * np.ptp(times))

        within = LEVEL_WITHIN * size + 1.5 * max(self.noise, min(deviation, LEVEL_WITHIN * size))
        is_straight = self._is_straight(change)
        rests = times[arrives] + (0 if is_straight else takes / 2)  # after a filter's tail

        def level_sides(span: float) -> int:
            sides = ((times[leaves] - span, before), (rests, after))
            return sum(self._stays(start, span, level, within) for start, level in sides)

        if size <= max(self.slight, 4 * self.noise):
            return False
        if level_sides(max(long, takes / 2)) == 2:
            return True
        if is_cycle or size <= CLEAR * self.noise:
            return False
        if is_straight:
            return level_sides(max(min(long, takes / 2), takes / 8)) >= 1
        return level_sides(min(takes, max(long, takes / 2))) == 2

    def _joins_levels(self, step: Transition) -> bool:
        """Whether the log rests on both sides of a step, as a cycle's acceleration does not."""
        within = LEVEL_WITHIN * abs(step.after - step.before) + 3 * self.noise
        sides = (
            (self.times[step.leaves] - SHORT_LEVEL, step.before),
            (self.times[step.arrives], step.after),
        )
        return all(self._stays(start, SHORT_LEVEL, level, within) for start, level in sides)

    def _is_straight(self, change: Transition) -> bool:
        rows = slice(change.leaves, change.arrives + 1)
        times, course = self.times[rows] - self.times[change.leaves], self.course[rows]
        bent = np.quantile(np.abs(course - np.polyval(np.polyfit(times, course, 1), times)), 0.75)
        return bool(bent <= STRAIGHT_WITHIN * abs(change.after - change.before) + self.noise)

    def _goes_on(self, change: Transition) -> bool:
        """Whether the log moves on in the same way at an end of a ramp, and by no known change."""
        leaves, arrives, before, after = change
        count = 2 + (arrives - leaves) // 3
        allowed = LEVEL_WITHIN * abs(after - before) + 2 * self.noise / np.sqrt(count)
        sides = (
            (slice(max(leaves - count, 0), leaves + 1), before, -1),
            (slice(arrives, arrives + count), after, 1),
        )
        return any(
            way * np.sign(after - before) * (self.course[rows].mean() - level) > allowed
            and not self.taken[rows].any()
            for rows, level, way in sides
        )

    def _stays(self, start: float, span: float, level: float, within: float) -> bool:
        """Whether most rows of a span of time are at a level."""
        first, last = self.times.searchsorted([start, start + span])
        if start < self.times[0] or last == len(self.times):
            return False
        off = np.quantile(np.abs(self.course[first : last + 1] - level), 0.9)
        return bool(off <= within)


def is_step(change: Transition, times: Array) -> bool:
    """Whether a change in a log is a step."""
    quick = times[change.arrives] - times[change.leaves] <= QUICK
    return bool(quick or change.arrives == change.leaves + 1)


def _shifts(values: Array, width: int) -> Array:
    """The shifts of a width, one for each cell."""
    if width == 1:
        return np.diff(values)
    sums = np.concatenate([[0.0], np.cumsum(values - values[0])])[:: width // CELLS]
    means = (sums[CELLS:] - sums[:-CELLS]) / width
    return np.pad(means[CELLS:] - means[:-CELLS], CELLS - 1, "edge")


def _stands_out(
    shifts: Array, starts: np.ndarray, stops: np.ndarray, heights: Array, cells: int
) -> np.ndarray:
    margin = NEIGHBOURS * cells
    sizes = np.pad(np.abs(shifts), margin + 1, "reflect")
    rivals = sum(
        (sizes[starts + offset] > heights / 4).astype(int)
        + (sizes[stops + margin + cells + offset] > heights / 4)
        for offset in range(0, margin, cells)
    )
    return np.asarray(rivals <= MOST_RIVALS)


def _median(values: Array) -> float:
    """On a few values, NumPy's own takes ten times as long, and a log may have many steps."""
    ordered = np.sort(values)
    return float(ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2


def _crossing(progress: Array, share: float) -> float:
    """The row at which the best rising fit passes a share of the way, so that noise cancels."""
    row = int(np.cumsum(progress[:-1] - share).argmin())
    return row + float(np.interp(share, np.maximum.accumulate(progress[row : row + 2]), [0, 1]))
