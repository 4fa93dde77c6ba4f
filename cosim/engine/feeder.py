"""Keeps the inputs that are functions of time ready for the kernel."""

import io
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cosim.engine.memory import DOUBLE
from cosim.engine.parts import Feed, Tick


class Feeder:
    """Computes a feed's rows ahead, many at a time, into a stream that the kernel reads."""

    def __init__(self, feed: Feed, stream: io.BytesIO, rate: int, beat: int) -> None:
        self.feed, self.stream, self.rate, self.beat = feed, stream, rate, beat
        self.row_bytes = DOUBLE * len(feed.slots)
        self.ahead = range(0)

    def load(self, ticks: Sequence[Tick]) -> None:
        """Position the stream at the row for the first of `ticks`."""
        if ticks[0] % self.beat:  # between two beats: its row goes behind the others
            self._compute(np.array([float(ticks[0] / self.rate)]), position=len(self.ahead))
        elif ticks[0] in self.ahead and ticks[-1] in self.ahead:
            self.stream.seek(self.row_bytes * self.ahead.index(int(ticks[0])))
        else:
            first, count = int(ticks[0]), max(len(ticks), 1024)
            self.ahead = range(first, first + count * self.beat, self.beat)
            self._compute((first + self.beat * np.arange(count, dtype=float)) / self.rate, 0)

    def _compute(self, times: NDArray[np.float64], position: int) -> None:
        self.stream.seek(self.row_bytes * position)
        self.stream.write(self.feed.values(times).data)
        self.stream.seek(self.row_bytes * position)
