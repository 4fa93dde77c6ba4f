"""The least of some values over a time that slides along a run."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cosim.metrics.requirements.stretches import ROUNDING, last_deadline
from cosim.plan.requirement import Requirement
from cosim.trace import Array


class Readings(NamedTuple):
    """What a requirement's conditions say at some instants."""

    time: Array
    amiss: Array
    """By how much all is not well."""
    unit: Array
    """The position of the comparison that says so."""
    due: Array
    """By how much `when` holds."""


class Window(NamedTuple):
    """For each of the first of some `readings`, the time that begins with it."""

    readings: Readings
    least: Array
    """Of `amiss` in that time."""

    def unit_at(self, row: int) -> int:
        """The position of the comparison from which one of `least` stems."""
        readings = self.readings
        return int(readings.unit[row + (readings.amiss[row:] == self.least[row]).argmax()])


class Windows:
    """Holds the readings of about twice `for` or `within`, and so goes through each about twice."""

    def __init__(self, requirement: Requirement) -> None:
        self._requirement, self._length = requirement, requirement.allowed
        self._waiting: list[Readings] = []

    def add(self, readings: Readings) -> Iterator[Window]:
        """Take the next instants, and give the windows that are worth computing now."""
        self._waiting.append(readings)
        if readings.time[-1] - self._waiting[0].time[0] >= 2 * self._length:
            yield from self.flush(whole=True)

    def flush(self, *, whole: bool) -> Iterator[Window]:
        """The windows that are `whole`, or else all, as far as they go."""
        if not self._waiting:
            return
        readings = Readings(*map(np.concatenate, zip(*self._waiting, strict=True)))
        time, ends = readings.time, readings.time + self._length
        last = last_deadline(self._requirement, time[-1])
        count = int(ends.searchsorted(last, "right")) if whole else len(time)
        self._waiting = [Readings(*(x[count:] for x in readings))] if count < len(time) else []
        if not self._length:
            yield Window(readings, readings.amiss)
        elif count:
            stops = time.searchsorted(ends[:count] * (1 + ROUNDING), "right")
            yield Window(readings, _least(readings.amiss, stops))


def _least(values: Array, stops: NDArray[np.intp]) -> Array:
    """The least of ``values[n : stops[n]]``, for each n, from two runs that overlap."""
    found, lengths, run = np.empty(len(stops)), stops - np.arange(len(stops)), 1
    for _ in range(int(lengths.max()).bit_length()):
        rows = np.flatnonzero((lengths >= run) & (lengths < 2 * run))
        found[rows] = np.minimum(values[rows], values[stops[rows] - run])
        values, run = np.minimum(values[:-run], values[run:]), 2 * run
    return found
