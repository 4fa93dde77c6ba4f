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
STEEP = 0.03
"""A jump of a lesser share of its range is one stair of many, and is left to the repeats."""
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
        self,
        signals: Iterable[Signal],
        tolerance: float,
        usual: float,
        levels: Levels,
        times: Sequence[Bracket],
    ) -> None:
        self._signals = {signal.name: signal for signal in signals}
        self._tolerance, self._longest = tolerance, usual
        self._finest, self._usual = FINEST * tolerance, usual
        self.levels = dict(levels)
        self.times: list[Bracket] = []
        self._jumps: dict[tuple[Signal, int], tuple[float, float]] = {}
        """By signal and order of height: the longest step with such a jump, and their sum."""
        self.doubtful: dict[tuple[Signal, int], tuple[float, float]] = {}
        """Those entries as they were before the last step, whose jumps may yet prove kinks."""
        self._stop = 0.0
        self._guarded: Sequence[tuple[Sequence[Signal], Sequence[Signal]]] = ()
        self._parts = min(max(TIMED_STEPS // max(len(times), 1), PARTS), PARTS**2)
        self._ahead = sorted(times, reverse=True)
        self.are_expected = bool(levels or times)
        """Whether there may be a bracket to look out for."""
        self._latest: dict[str, float] = {}

    def guard(self, blocks: Sequence[tuple[Sequence[Signal], Sequence[Signal]]]) -> None:
        """For a run with no repeat: the inputs and outputs of each block that may be a relay."""
        self._guarded = blocks
        self.are_expected |= bool(blocks)

    def is_vague(self, signal: Signal, start: float, end: float) -> bool:
        """Whether a jump in this step would be worth finding more exactly."""
        pause = end - self._latest.get(signal.name, 0)
        is_chatter = pause < 2 * self._usual and signal.name in self._latest
        return end - start > PARTS * max(self._finest * pause, 1e-11 * end) and not is_chatter

    def expect(self, start: float, end: float) -> None:
        """Take note of a jump in a step that has been taken back."""
        self._ahead.append(Bracket(start, end, 0.0))
        self._parts, self.are_expected = PARTS, True

    def steps(self) -> tuple[float, float]:
        """The longest of the steps in which something happened, and their sum.

        Each counts by the height of its jump. A signal that sets out from rest seems to jump, until
        it has shown more of its range.
        """
        found = [(self._stop, self._stop)]
        for (signal, order), (longest, total) in self._jumps.items():
            if (height := 2.0**order / signal.scale) > self._tolerance:
                found.append((longest * min(height, 1), total * min(height, 1)))
        return max(longest for longest, _ in found), sum(total for _, total in found)

    def add_stop(self, end: float, size: float) -> None:
        """Take note of the step in which a plant has ended the run."""
        self._stop = size
        self.times.append(Bracket(end - size, end, 0.0))

    def add(self, signal: Signal, end: float, size: float) -> None:
        """Take note of a jump in the step that has just been taken.

        One that follows the last within two usual steps is chatter. To close in on that would
        only make it faster.
        """
        is_first, pause = signal.name not in self._latest, end - self._latest.get(signal.name, 0)
        self._latest[signal.name], self.are_expected = end, True
        kind = signal, math.frexp(signal.jump)[1]
        self.doubtful[kind] = longest, total = self._jumps.get(kind, (0.0, 0.0))
        self._jumps[kind] = max(longest, size), total + size
        is_chatter = pause < 2 * self._usual and not is_first
        if not is_chatter and abs(signal.jump) > STEEP * signal.scale:
            self.times.append(Bracket(end - size, end, pause))
        for name, one in self._signals.items():
            self.levels.pop(key := (signal.name, signal.jump > 0, name), None)
            if one.rate and not (one.jump or is_chatter):
                self.levels[key] = Bracket(one.value - one.rate * size, one.value, pause)

    def confirm(self) -> None:
        """After the next step: forget the jumps that it has shown to be kinks."""
        self._jumps |= {x: old for x, old in self.doubtful.items() if math.isnan(x[0].swing)}
        self.doubtful.clear()

    def longest(self, now: float) -> float:
        """The longest step that takes no bracket in one stride."""
        longest, ahead = math.inf, self._ahead
        while ahead and now >= ahead[-1].after + (ahead[-1].after - ahead[-1].before) / PARTS:
            ahead.pop()
        if ahead:
            before, after, pause = ahead[-1]
            longest = max(before - now, (after - before) / self._parts, self._finest * pause)
        for key, (before, after, pause) in list(self.levels.items()):
            source, _, name = key
            is_steep = self._signals[source].swing >= STEEP * self._signals[source].scale
            if source in self._latest and not is_steep:  # until it jumps, the run before counts
                del self.levels[key]
            signal = self._signals[name]
            if (slope := signal.slope) * (after - before) > 0:
                finest = self._finest * pause
                passage = max((after - before) / slope, finest)
                distance = (before - signal.value) / slope
                if distance > -2 * passage:
                    longest = min(
                        longest, max(0.8 * distance - passage / 2, passage / PARTS, finest)
                    )
        self.are_expected = bool(self.levels or ahead or self._guarded)
        return min(longest, self._careful()) if self._guarded else longest

    def _careful(self) -> float:
        """While a block's outputs stand still, its inputs move by only a tolerance in each step."""
        careful = self._longest
        for inputs, outputs in self._guarded:
            if not any(signal.rate for signal in outputs):
                for signal in (one for one in inputs if one.slope):
                    reach = self._tolerance * max(signal.scale, signal.blur) / abs(signal.slope)
                    careful = min(careful, max(reach, FINEST * self._longest))
        self._usual = careful
        return careful if careful < self._longest else math.inf
