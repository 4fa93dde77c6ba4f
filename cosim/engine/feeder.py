"""Keeps the inputs that are functions of time ready for the kernel."""

import io
import itertools
import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from cosim.engine.memory import DOUBLE
from cosim.engine.parts import Feed, Tick

AT_ONCE = 1024


class Feeder:
    """Computes a feed's rows ahead, many at a time, into a stream that the kernel reads."""

    def __init__(self, feed: Feed, stream: io.BytesIO, rate: int, beat: int) -> None:
        self.feed, self.stream, self.rate, self.beat = feed, stream, rate, beat
        self.row_bytes = DOUBLE * len(feed.slots)
        self._ahead = range(0)
        self._jumps: list[int] = []
        """The first of the jumps after `_since`. The others are `_later`."""
        self._since: Tick | float = math.inf
        self._later: Iterator[int] | None = None
        self._rows: dict[Tick, NDArray[np.float64]] = {}
        """Those of `_jumps`, once one is needed."""

    def forget(self) -> None:
        """Drop the rows that were computed ahead, since the feed has changed."""
        self._ahead, self._rows = range(0), {}

    def next_jump(self, tick: Tick) -> float:
        """The first tick after this at which the feed jumps; infinite if there is none."""
        if tick < self._since:
            self._since, self._jumps, self._later = tick, [], iter(self.feed.jumps())
        while (position := bisect_right(self._jumps, tick)) == len(self._jumps):
            if not (self._later and (jumps := [*itertools.islice(self._later, AT_ONCE)])):
                self._later = None
                return math.inf
            self._since, self._jumps = tick, jumps
        return self._jumps[position]

    def load(self, ticks: Sequence[Tick]) -> None:
        """Position the stream at the row for the first of `ticks`."""
        if ticks[0] % self.beat:  # between two beats: its row goes behind the others
            row = self._rows.get(ticks[0])
            self._put(self._row_at(ticks[0]) if row is None else row, len(self._ahead))
        elif ticks[0] in self._ahead and ticks[-1] in self._ahead:
            self.stream.seek(self.row_bytes * self._ahead.index(int(ticks[0])))
        else:
            first, count = int(ticks[0]), max(len(ticks), AT_ONCE)
            self._ahead = range(first, first + count * self.beat, self.beat)
            times = (first + self.beat * np.arange(count, dtype=float)) / self.rate
            self._put(self.feed.values(times), 0)

    def _row_at(self, tick: Tick) -> NDArray[np.float64]:
        """At a jump, the rows of the coming jumps are computed with it."""
        position = bisect_right(self._jumps, tick)
        if not (position and self._jumps[position - 1] == tick):
            return self.feed.values(np.array([float(tick / self.rate)]))
        jumps = self._jumps[position - 1 :]
        rows = self.feed.values(np.array([jump / self.rate for jump in jumps]))
        self._rows = dict(zip(jumps, rows, strict=True))
        return self._rows[tick]

    def _put(self, rows: NDArray[np.float64], position: int) -> None:
        self.stream.seek(self.row_bytes * position)
        self.stream.write(rows.data)
        self.stream.seek(self.row_bytes * position)
