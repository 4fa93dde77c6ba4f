"""How far each signal moves between the rows of a trace, beyond what the rows show."""

import math

import numpy as np
from numpy.typing import NDArray

from cosim.trace import Array

Rows = NDArray[np.bool_] | slice
"""Picks the instants of a block that are rows of the trace."""


class HiddenRange:
    """Of one signal: its range from each row to the next, less the change between the two.

    That is 0 for a monotone stretch. Gaps are left out, and a row that is a gap shows no change.
    """

    def __init__(self) -> None:
        self._parts: list[Array] = []
        self._row = self._lowest = self._highest = math.nan
        """The value at the latest row, and the extremes since."""

    def add(self, values: Array, rows: NDArray[np.intp]) -> None:
        """Take the next instants, and the positions of the rows among them."""
        starts, shown = np.append(0, rows), np.append(self._row, values[rows])
        lowest, highest = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
        lowest[0], highest[0] = np.fmin(lowest[0], self._lowest), np.fmax(highest[0], self._highest)
        self._row, self._lowest, self._highest = shown[-1], lowest[-1], highest[-1]
        if len(rows):
            with np.errstate(invalid="ignore"):  # a derived signal may be infinite
                ranges = np.fmax(highest[:-1], shown[1:]) - np.fmin(lowest[:-1], shown[1:])
                self._parts.append(np.fmax(ranges - np.fmax(np.abs(np.diff(shown)), 0), 0))

    def by_row(self) -> Array:
        """A value for each row so far, for the stretch that ends there."""
        return np.concatenate(self._parts)
