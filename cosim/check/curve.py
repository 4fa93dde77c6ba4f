"""A signal as a baseline stores it, and the tube around it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cosim.trace import Array

FREE_SPLITS = 12
"""After so many rounds, segments are also halved, which bounds the number of rounds."""


@dataclass(frozen=True, eq=False)
class Curve:
    """Points joined by straight lines or, if `held`, by steps. NaN is a gap."""

    time: Array
    values: Array
    held: bool = False
    resolution: float = 0.0
    """How far it may be from the signal that it was made from."""

    def at(self, time: Array) -> Array:
        """Its value at any time; before its start and after its end, the value there."""
        if self.held:
            return self.values[np.maximum(self.time.searchsorted(time, "right") - 1, 0)]
        return np.interp(time, self.time, self.values)


def simplified(time: Array, values: Array, held: bool, resolution: float) -> Curve:
    """A curve of few points with few digits, which stays within `resolution` of every value."""
    values = np.where(np.isfinite(values), values, np.nan)
    # Rounding uses up half of the resolution at most, and dropping points the other half.
    rounded = _rounded(values, resolution)
    gaps = np.isnan(values)
    edges = gaps[1:] != gaps[:-1]
    keep = np.zeros(len(time), bool)
    keep[[0, -1]] = True
    keep[1:] |= edges
    if held:
        keep[1:] |= (rounded[1:] != rounded[:-1]) & ~gaps[1:]
    else:
        keep[:-1] |= edges
        _mark_corners(time, values, keep, resolution / 2)
    return Curve(time[keep], rounded[keep], held, resolution)


def _rounded(values: Array, resolution: float) -> Array:
    if not resolution:
        return values
    return np.round(values, -math.floor(math.log10(resolution))) + 0.0  # and no -0.0


def _mark_corners(time: Array, values: Array, keep: NDArray[np.bool_], error: float) -> None:
    """Ramer, Douglas and Peucker's method, by vertical distance and for all segments at once."""
    rows = np.flatnonzero(~keep & ~np.isnan(values))
    rounds = 0
    while len(rows):
        corners = np.flatnonzero(keep)
        distance = np.abs(values[rows] - np.interp(time[rows], time[corners], values[corners]))
        segment = corners.searchsorted(rows)
        starts = np.flatnonzero(np.diff(segment, prepend=-1))
        sizes = np.diff(starts, append=len(rows))
        largest = np.maximum.reduceat(distance, starts)
        farthest = np.flatnonzero(distance == np.repeat(largest, sizes))
        split = largest > error
        keep[rows[farthest[farthest.searchsorted(starts[split])]]] = True
        if (rounds := rounds + 1) > FREE_SPLITS:
            keep[rows[(starts + sizes // 2)[split]]] = True
        rows = rows[np.repeat(split, sizes) & ~keep[rows]]


@dataclass(frozen=True)
class Tube:
    """All that a rectangle covers as its centre follows a curve."""

    curve: Curve
    half_width: float
    half_height: float

    def edges(self, time: Array) -> tuple[Array, Array]:
        """The lowest and the highest value inside, at each time; NaN in the curve's gaps."""
        # The slack is for the rounding of interpolation, which matters if the height is 0.
        height = self.half_height + 1e-13 * np.nanmax(np.abs(self.curve.values), initial=0)
        return self._extreme(np.fmin, time) - height, self._extreme(np.fmax, time) + height

    def excess(self, time: Array, values: Array) -> Array:
        """How far each value is above the tube (positive) or below it (negative).

        It is NaN where only one of the two, the curve or the signal, has a value.
        """
        low, high = self.edges(time)
        excess: Array = values - np.clip(values, low, high)
        if (gaps := ~np.isfinite(values)).any():
            near_gap = np.isnan(self._extreme(np.maximum, time[gaps]))
            excess[gaps] = np.where(near_gap, 0.0, np.nan)
        return excess

    def _extreme(self, pick: np.ufunc, time: Array) -> Array:
        """Of the curve within `half_width` of each time: at an end of that span, or at a point."""
        if not self.half_width:
            return self.curve.at(time)
        # A step that is just at an end of the span has happened, however the sum is rounded.
        nudge = 1e-9 * self.half_width * self.curve.held
        before, after = time - self.half_width + nudge, time + self.half_width + nudge
        extreme: Array = pick(self.curve.at(before), self.curve.at(after))
        first = self.curve.time.searchsorted(before)
        count = self.curve.time.searchsorted(after, "right") - first
        # table[i] is the extreme of `size` points from i on; two such spans cover any up to twice.
        table, size = self.curve.values, 1
        while size <= count.max(initial=0):
            rows = np.flatnonzero((size <= count) & (count < 2 * size))
            inner = pick(table[first[rows]], table[first[rows] + count[rows] - size])
            extreme[rows] = pick(extreme[rows], inner)
            table, size = pick(table[:-size], table[size:]), 2 * size
        return extreme
