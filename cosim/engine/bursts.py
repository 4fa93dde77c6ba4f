"""Counts the instants that kernels complete, and looks for NaN in their rows now and then."""

from time import perf_counter

from cosim.engine.instants import Instants
from cosim.engine.kernel import NotFiniteError
from cosim.engine.memory import LONGEST_BURST, ROWS, Memory

CHECK_INTERVAL = 0.01
"""Seconds of wall time for which a NaN may go unnoticed; it is still traced to its origin."""


class Bursts:
    """A burst is what a kernel does in one call. The quicker the system, the longer it gets."""

    def __init__(self, memory: Memory, instants: Instants) -> None:
        self._memory, self._instants = memory, instants
        self.length = 16
        """The most instants in the next one."""
        self._checked, self._checked_at = 0, perf_counter()

    def count(self, instants: int, rows: int) -> None:
        """Take note of some instants that are complete, of which some are rows."""
        if rows:
            self._memory.header[ROWS] += rows
            if self._memory.header[ROWS] - self._checked >= self.length:
                self.check()
                self._pace()
        elif instants == self.length < LONGEST_BURST:
            self.length *= 2
        if instants > rows and self._instants.is_full:
            self.check()
            self._instants.flush(last=False)

    def check(self) -> None:
        """Look for NaN in the new rows."""
        memory, rows = self._memory, self._memory.header[ROWS]
        if rows > self._checked and memory.first_not_finite(memory.table[self._checked : rows]):
            raise NotFiniteError
        self._checked = rows

    def go_back(self, rows: int) -> None:
        """Take note that only so many rows are left."""
        self._checked = min(self._checked, rows)

    def _pace(self) -> None:
        """Choose how many rows to record before the next look for NaN."""
        now = perf_counter()
        quick = now - self._checked_at < CHECK_INTERVAL
        self.length = min(self.length * 4, LONGEST_BURST) if quick else max(self.length // 2, 1)
        self._checked_at = now
