"""Finds the ramps in a log: changes of any shape that lead from one level stretch to another.

The log is averaged over *cells*, from short to long ones. A ramp lies in the gap between two rows
of level cells. A drift has no level, a wave's crest is too round, and a drive cycle's stays are
too short.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cosim.trace import Array

SHORTEST_LEVEL, LEVEL_SHARE = 60.0, 0.2
"""A level stretch takes this many seconds, or this part of a short log."""
LEVEL_CELLS, GAP_CELLS = 8, (4, 8, 16, 32, 64)
LEVEL_WITHIN = 0.03
"""Besides its noise, a level stretch may move by this part of the ramp."""
FLATTER_THAN_A_WAVE = 0.6
"""With its noise, it moves by at most this part of what a sine's crest would."""
ABOVE_NOISE = 4
"""A ramp is this many deviations of the noise."""
TURNS_BACK = 0.2
"""On its way, a ramp may turn back by this part, as a filter that overshoots does."""
PAUSE = 4
"""A fifth of the way that takes this many times the usual one holds a pause between two ramps."""
QUICK = 5.0
"""A change over several rows is a step if it takes at most this many seconds, or else a ramp."""


class Transition(NamedTuple):
    """When a column leaves one level and when it arrives at the next, and the two levels."""

    leaves: float
    arrives: float
    before: float
    after: float
    is_step: bool


def ramps_in(
    times: Array,
    values: Array,
    linear: bool,
    smallest: float,
    resolution: float,
    steps: Sequence[Transition],
) -> list[Transition]:
    """The ramps that are larger than `smallest`, and that the known `steps` do not account for."""
    period, values = _evenly_spaced(times, values, linear)
    noise = float(np.quantile(np.abs(np.diff(values, 2)), 0.75)) / 2.8  # of white noise: sigma
    smallest = max(smallest, ABOVE_NOISE * noise)
    values = _without_outliers(values)
    step_rows = (np.array([step.arrives for step in steps]) - times[0]) / period
    stepped = np.cumsum([0.0, *(step.after - step.before for step in steps)])
    level = min(SHORTEST_LEVEL, LEVEL_SHARE * (times[-1] - times[0]))
    ramps: list[Transition] = []
    taken = np.zeros(len(values), bool)
    for first, stop, before, after in _gaps(values, level / period, noise, resolution, smallest):
        known = np.diff(stepped[step_rows.searchsorted([first - 1, stop + 1])])[0]
        if known / (after - before) > 0.5 or taken[first:stop].any():
            continue
        for leaves, arrives, start, end in _split(values, first, stop, before, after, smallest):
            taken[int(leaves) : math.ceil(arrives) + 1] = True
            leaves, arrives = (float(times[0] + period * round(row)) for row in (leaves, arrives))
            ramps.append(Transition(leaves, arrives, start, end, arrives - leaves <= QUICK))
    return ramps


def _evenly_spaced(times: Array, values: Array, linear: bool) -> tuple[float, Array]:
    """A period, and the values at it. Some loggers write a row only when the value changes."""
    span = times[-1] - times[0]
    period = float(max(np.median(np.diff(times)), span / max(2 * len(times), 2**17)))
    grid = times[0] + period * np.arange(round(span / period) + 1)
    if linear:
        return period, np.interp(grid, times, values)
    return period, values[times.searchsorted(grid + period / 2) - 1]


def _without_outliers(values: Array) -> Array:
    """The median of each row and its two neighbours."""
    padded = np.pad(values, 1, "edge")
    earlier, later = padded[:-2], padded[2:]
    return values.clip(np.minimum(earlier, later), np.maximum(earlier, later))


def _gaps(
    values: Array, level_rows: float, noise: float, resolution: float, smallest: float
) -> Iterator[tuple[int, int, float, float]]:
    """The rows between two level stretches, and the two levels. Short cells come first."""
    sums = np.concatenate([[0.0], np.cumsum(values - values[0])])
    width = max(int(level_rows / LEVEL_CELLS), 1)
    while len(cells := values[0] + np.diff(sums[::width]) / width) > 2 * LEVEL_CELLS:
        stretches = sliding_window_view(cells, len(cells) - LEVEL_CELLS + 1)
        spread, levels = np.ptp(stretches, axis=0), stretches.mean(axis=0)
        for gap in GAP_CELLS:
            apart = LEVEL_CELLS + gap
            size = np.abs(levels[apart:] - levels[:-apart])
            crest = 3 / 16 * (math.pi * LEVEL_CELLS / 2 / apart) ** 2  # the spread of its cells
            most = FLATTER_THAN_A_WAVE * crest * size
            allowed = np.minimum(LEVEL_WITHIN * size + 4 * noise / math.sqrt(width), most)
            is_level = np.maximum(spread[apart:], spread[:-apart]) <= allowed
            # A coarse last digit makes any crest look flat.
            found = np.flatnonzero(is_level & (size > smallest) & (resolution <= most))
            for run in filter(len, np.split(found, np.flatnonzero(np.diff(found) > 1) + 1)):
                at = run[(spread[run] + spread[run + apart]).argmin()]
                before, after = np.median(stretches[:, [at, at + apart]], axis=0).tolist()
                span = slice(at, at + apart + 1)
                progress = (cells[at : span.stop + LEVEL_CELLS - 1] - before) / (after - before)
                halfway = np.abs(levels[span] - (before + after) / 2) < 0.4 * size[at]
                is_stairs = (halfway & (spread[span] <= allowed[at])).any()
                turns_back = (np.maximum.accumulate(progress) - progress).max() > TURNS_BACK
                if not is_stairs and not turns_back:
                    # With a cell of each level, which the ramp may reach into.
                    yield (at + LEVEL_CELLS - 1) * width, (at + apart + 1) * width, before, after
        width = math.ceil(width * 1.4)


def _split(
    values: Array, first: int, stop: int, before: float, after: float, smallest: float
) -> Iterator[tuple[float, float, float, float]]:
    """The rows at which each ramp in a gap leaves and arrives, and its levels.

    Its ends are extrapolated from its first and last three tenths. That is exact for a straight
    ramp, and ends a first-order filter's after three time constants.
    """
    progress = (values[first:stop] - before) / (after - before)
    tenths = np.array([_crossing(progress, tenth / 10) for tenth in range(1, 10)])
    fifths = tenths[2:] - tenths[:-2]
    slowest = int(fifths.argmax())
    if fifths[slowest] > PAUSE * 2 * max(np.median(np.diff(tenths)), 1):
        begin, end = first + np.ceil(tenths[[slowest, slowest + 2]]).astype(int)
        middle, level = (begin + end) // 2, float(np.median(values[begin:end]))
        if min(abs(level - before), abs(after - level)) > smallest:
            yield from _split(values, first, middle, before, level, smallest)
            yield from _split(values, middle, stop, level, after, smallest)
            return
    at_rest = np.flatnonzero(progress[: int(tenths[0]) + 1] <= 0.002)  # a smooth start is earlier
    leaves = min(tenths[0] - (tenths[2] - tenths[0]) / 2, at_rest.max(initial=0))
    arrives = tenths[-1] + (tenths[-1] - tenths[-3]) / 2
    yield first + max(leaves, 0), first + min(arrives, len(progress) - 1), before, after


def _crossing(progress: Array, share: float) -> float:
    """The row at which the best rising fit passes a share of the way, so that noise cancels."""
    row = int(np.cumsum(progress[:-1] - share).argmin())
    return row + float(np.interp(share, np.maximum.accumulate(progress[row : row + 2]), [0, 1]))
