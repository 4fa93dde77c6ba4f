"""Keeps the values of a run at its instants, for comparing it with a repeat."""

import math
from array import array

import numpy as np

from cosim.engine.memory import CLOCK
from cosim.plan import Job
from cosim.trace import Array

MOST_VALUES = 2**22


class Course:
    """Of a long run, it keeps only the instants on a grid."""

    def __init__(self, job: Job, values: "memoryview[float]") -> None:
        self._values, self._bytes, self._kept = values, values.cast("B"), array("d")
        self._warm_up, length = float(job.warm_up), job.warm_up + job.duration
        spacing = length * len(values) / MOST_VALUES
        self._grid = 0.0
        if spacing > job.beat:
            self._grid = float(job.step * 2 ** max(math.ceil(math.log2(spacing / job.step)), 0))
        self._due = 0.0

    def keep(self, now: float) -> None:
        """Take the present instant, if it is due."""
        if now >= self._due:
            self._values[CLOCK] = now
            self._kept.frombytes(self._bytes)
            if grid := self._grid:
                self._due = (round(now / grid) + 1 - 1e-9) * grid

    def table(self, now: float) -> tuple[Array, Array]:
        """The scenario's times, and a row for each, up to the present."""
        self._values[CLOCK] = now
        table = np.append(self._kept, self._values).reshape(-1, len(self._values))
        return table[:, CLOCK] - self._warm_up, table
