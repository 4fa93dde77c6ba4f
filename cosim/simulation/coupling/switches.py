"""Closes in on jumps, which no prediction foresees and which mostly cannot be taken back.

A relay switches when a signal passes a level, and a timer at a time. So each jump leaves a bracket
around the signals' values, and one around the time. The next passage through a bracket is made in
short steps, and leaves a narrower one.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cosim.simulation.coupling.signals import Signal

PARTS = 8
"""The steps through a bracket of levels."""
TIMED_STEPS = 20_000
"""Those through all brackets of time together; each gets between `PARTS` and its square."""
FINEST = 1e-3
"""The narrowest bracket, as a share of the tolerance times the time between two jumps."""


class Bracket(NamedTuple):
    """Between which two values something jumped, and how long after its last jump."""

    before: float
    after: float
    pause: float


Levels = dict[tuple[str, bool, str], Bracket]
"""By the signal that jumped, whether it rose, and the signal that was watched."""


class Switches:
    """The jumps of this run, and those of the run that it repeats."""

    def __init__(
        self, signals: Iterable[Signal], tolerance: float, levels: Levels, times: Sequence[Bracket]
    ) -> None:
        self._signals = {signal.name: signal for signal in signals}
        self._finest = FINEST * tolerance
        self.levels = dict(levels)
        self.times: list[Bracket] = []
        self.widest = self.total = 0.0
        """Of the steps in which something jumped."""
        self._parts = min(max(TIMED_STEPS // max(len(times), 1), PARTS), PARTS**2)
        self._ahead = sorted(times, reverse=True)
        self._latest: dict[str, float] = {}

    @property
    def are_expected(self) -> bool:
        """Whether there is any bracket to look out for."""
        return bool(self.levels or self._ahead)

    def expect(self, start: float, end: float) -> None:
        """Take note of a jump in a step that has been taken back."""
        self._ahead.append(Bracket(start, end, 0.0))

    def add_time(self, end: float, size: float, pause: float) -> None:
        """Take note of a step in which something happened."""
        self.widest, self.total = max(self.widest, size), self.total + size
        self.times.append(Bracket(end - size, end, pause))

    def add(self, signal: Signal, end: float, size: float, usual: float) -> None:
        """Take note of a jump in the step that has just been taken.

        One that follows the last within two `usual` steps is chatter. To close in on that would
        only make it faster.
        """
        is_first, pause = signal.name not in self._latest, end - self._latest.get(signal.name, 0)
        self._latest[signal.name] = end
        self.add_time(end, size, pause)
        if is_chatter := pause < 2 * usual and not is_first:
            self.times.pop()
        for name, one in self._signals.items():
            self.levels.pop(key := (signal.name, signal.jump > 0, name), None)
            if one.rate and not (one.jump or is_chatter):
                self.levels[key] = Bracket(one.value - one.rate * size, one.value, pause)

    def longest(self, now: float) -> float:
        """The longest step that takes no bracket in one stride."""
        longest, ahead = math.inf, self._ahead
        while ahead and now >= ahead[-1].after + (ahead[-1].after - ahead[-1].before) / PARTS:
            ahead.pop()
        if ahead:
            before, after, pause = ahead[-1]
            longest = max(before - now, (after - before) / self._parts, self._finest * pause)
        for (_, _, name), (before, after, pause) in self.levels.items():
            signal = self._signals[name]
            if (slope := signal.slope) * (after - before) > 0:
                finest = self._finest * pause
                passage = max((after - before) / slope, finest)
                distance = (before - signal.value) / slope
                if distance > -2 * passage:
                    longest = min(
                        longest, max(0.8 * distance - passage / 2, passage / PARTS, finest)
                    )
        return longest
