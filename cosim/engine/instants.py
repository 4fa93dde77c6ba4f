"""Hands every instant of a run to an observer, a block at a time, where rows are only some."""

import io
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from cosim.engine.memory import CLOCK, DOUBLE, RUNNING, Memory

BLOCK_BYTES = 2**21

Observer = Callable[[NDArray[np.float64], NDArray[np.bool_]], None]
"""Takes the next instants, with an array for each slot, and which of them are rows."""


class Instants:
    """Collects the instants between rows, and merges them with the rows in the order of time.

    If every instant is a row, the observer is never called: the memory then holds them all.
    """

    def __init__(self, memory: Memory, observe: Observer) -> None:
        self._memory, self._observe = memory, observe
        self._between = io.BytesIO()
        self.add = self._between.write
        """Takes the bytes of an instant that is no row."""
        self._passed = 0

    @property
    def is_full(self) -> bool:
        """Whether a block is due."""
        return self._between.tell() >= BLOCK_BYTES

    def flush(self, rows: int) -> None:
        """Pass on what has come since the last time. The memory has `rows` rows by now."""
        if not (size := self._between.tell()) and not self._passed:
            return
        memory, width = self._memory, len(self._memory.row)
        running, memory.header[RUNNING] = memory.header[RUNNING], 0
        self._between.seek(0)
        between = np.frombuffer(self._between.read(size)).reshape(-1, width)
        self._between.seek(0)
        most = max(BLOCK_BYTES // (DOUBLE * width), 1)
        while self._passed < rows or len(between):
            some = memory.table[self._passed : min(self._passed + most, rows)]
            self._passed += len(some)
            until = some[-1, CLOCK] if self._passed < rows else np.inf
            before, between = np.split(between, [between[:, CLOCK].searchsorted(until)])
            both = np.concatenate([some, before])
            order = both[:, CLOCK].argsort(kind="stable")
            self._observe(both.T.take(order, axis=1), order < len(some))
        memory.header[RUNNING] = running
