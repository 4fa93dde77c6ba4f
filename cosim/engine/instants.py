"""Hands every instant of a run to an observer, a block at a time, where rows are only some."""

import io
from collections.abc import Callable
from typing import IO

import numpy as np
from numpy.typing import NDArray

from cosim.engine.memory import CLOCK, DOUBLE, ROWS, RUNNING, Memory

BLOCK_BYTES = 2**21
LOOK_BACK = 3
"""The instants that have to follow a block, since their steps may tell more about its end."""

Observer = Callable[[NDArray[np.float64], NDArray[np.bool_]], None]
"""Takes the next instants, with an array for each slot, and which of them are rows."""


class Instants:
    """Collects the instants between rows, and merges them with the rows in the order of time.

    All blocks but the last have the same length, so sums over them do not depend on when they
    were passed on. If every instant is a row, the observer is never called: the memory then holds
    them all.
    """

    def __init__(self, memory: Memory, observe: Observer, spool: IO[bytes] | None = None) -> None:
        """With a `spool`, all instants wait in that file until the end."""
        self._memory, self._observe, self._waits = memory, observe, spool is not None
        self.between: IO[bytes] = spool or io.BytesIO()
        """Takes the bytes of each instant that is no row."""
        self._passed = 0

    @property
    def is_full(self) -> bool:
        """Whether a block is due."""
        return not self._waits and self.between.tell() >= BLOCK_BYTES

    def flush(self, *, last: bool) -> None:
        """Pass on the whole blocks that have come, and at the `last` call the remainder too."""
        if not self.between.tell() and not self._passed:
            return
        memory, width, taken = self._memory, len(self._memory.row), 0
        running, memory.header[RUNNING] = memory.header[RUNNING], 0
        most = max(BLOCK_BYTES // (DOUBLE * width), 1)
        ahead = most + LOOK_BACK
        while True:
            self.between.seek(taken)
            read = self.between.read(ahead * width * DOUBLE)
            rows = memory.table[self._passed : memory.header[ROWS]][:ahead]
            both = np.concatenate([rows, np.frombuffer(read).reshape(-1, width)])
            if len(both) < (1 if last else ahead):
                break
            order = both[:, CLOCK].argsort(kind="stable")[:most]
            is_row = order < len(rows)
            self._passed += int(is_row.sum())
            taken += int((~is_row).sum()) * width * DOUBLE
            self._observe(both.T.take(order, axis=1), is_row)
        self.between.seek(0)
        self.between.write(read)
        self.between.truncate()
        memory.header[RUNNING] = running
