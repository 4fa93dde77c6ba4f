"""Ratios of two signals, such as heat over power.

When a compressor runs down, stored heat goes on flowing, and heat over power grows without bound.
That says nothing of its efficiency. So a ratio is left out while the machine is *coasting*: its
denominator is low, and the ratio is far above that of the totals.
"""

from dataclasses import replace

import numpy as np

from cosim.metrics.measures import areas_of, ends_of, integral, total_of
from cosim.metrics.reduction import Reduction
from cosim.trace import Array, Trace, joined

AT_REST, NEAR_REST, LOW = 1e-3, 0.05, 0.25
"""Parts of the denominator's peak."""
FAR_ABOVE = 2.0
LEVELS = 8
"""The denominator's values are pooled in this many levels for each doubling."""


def _both_totals(trace: Trace, numerator: str, denominator: str) -> Array:
    return np.array([total_of(trace, numerator), total_of(trace, denominator)])


def _quotient(totals: Array) -> float | None:
    above, below = map(integral.finish, totals)
    return above / below if below and above is not None else None


integral_ratio = Reduction(_both_totals, np.add, _quotient)
"""One total over another, such as heat over electrical energy."""


def _by_level(trace: Trace, numerator: str, denominator: str) -> dict[int, Array]:
    """For each level of the denominator: the time, and the integrals of the ratio and its terms.

    Which levels count is only known at the end, when the peak is.
    """
    (first, last), (start, end) = ends_of(trace, numerator), ends_of(trace, denominator)
    known = ~np.isnan(first + last + start + end)
    first, last, start, end = first[known], last[known], start[known], end[known]
    time = np.diff(trace.time)[known]
    size = np.maximum(np.minimum(np.abs(start), np.abs(end)), 1e-100)
    start, end = (np.copysign(np.maximum(np.abs(one), size), one) for one in (start, end))
    levels = np.floor(LEVELS * np.log2(size)).astype(np.intp)
    lowest = int(levels.min(initial=0))
    terms = 2, first / start + last / end, abs(first + last), abs(start + end), 2 * size
    sums = np.array([np.bincount(levels - lowest, time * term / 2) for term in terms]).T
    return {lowest + int(level): sums[level] for level in np.flatnonzero(sums[:, 0])}


def _pooled(one: dict[int, Array], other: dict[int, Array]) -> dict[int, Array]:
    return one | {level: sums + one.get(level, 0) for level, sums in other.items()}


def _mean_while_running(by_level: dict[int, Array]) -> float | None:
    if not by_level:
        return None
    time, ratio, above, below, size = np.array(list(by_level.values())).T
    if (peak := (size / time).max()) < 1e-99:
        return None
    share = size / time / peak
    counts = share > AT_REST
    coasting = counts & (share < LOW) & (above / below > FAR_ABOVE * above.sum() / below.sum())
    if (share[coasting] < NEAR_REST).any():  # or else it is a part load, however efficient
        counts &= ~coasting
    return float(ratio[counts].sum() / time[counts].sum())


mean_ratio = Reduction(_by_level, _pooled, _mean_while_running)
"""The time average of a ratio, over the time in which its denominator is running."""


class MovingRatio:
    """At each row, the ratio of two totals over the `window` before it, or since the start."""

    def __init__(self, numerator: str, denominator: str, window: float) -> None:
        self.numerator, self.denominator, self.window = numerator, denominator, window
        self._recent: Trace | None = None
        """The last window of the blocks so far."""
        self._totals = np.zeros((2, 1))
        """Of both signals, up to the start of `_recent`."""
        self._peak = 0.0

    def __call__(self, block: Trace) -> Array:
        """The values for the next block."""
        signals = self.numerator, self.denominator
        trace = replace(block, columns={name: block[name] for name in ("time", *signals)})
        trace = joined([self._recent, trace]) if self._recent else trace
        time = trace.time
        areas = [np.append(0, areas_of(trace, *ends_of(trace, name))) for name in signals]
        sums = np.nancumsum(areas, axis=1)
        means = sums - [np.interp(time - self.window, time, one) for one in sums]
        means[:, 1:] /= np.minimum(time[1:] - time[0], self.window)
        means[:, 0] = [trace[name][0] for name in signals]
        totals, new = self._totals + sums, slice(-len(block), None)
        (above, below), (all_above, all_below) = means[:, new], np.abs(totals[:, new])
        peaks = np.fmax.accumulate(np.fmax(np.abs(below), self._peak))

        oldest = max(int(time.searchsorted(time[-1] - self.window)) - 1, 0)
        self._recent = joined([trace.part(slice(oldest, None))])
        self._totals, self._peak = totals[:, [oldest]], peaks[-1]

        far_above = np.abs(above) * all_below > FAR_ABOVE * all_above * np.abs(below)
        least = peaks * np.where(far_above, NEAR_REST, 1e-9)
        return np.asarray(above / np.where(np.abs(below) > least, below, np.nan))
