"""In a repeat, reads plants within the steps on which a result hangs.

The readings begin close together after each turn, and spread out as far as the outputs go straight.
"""

import math
from collections import deque
from collections.abc import Collection

from cosim.plan.job import CloseReading, Turn
from cosim.simulation.layout import Layout

PROBE = 1e-3
"""Of a step: the age from which readings spread out."""
GROWTH = 0.25
"""Each is later by at most this share of the age. That gives the area of any decay within 1%."""
MISS, LEAST_MISS = 0.02, 0.004
"""A reading may leave the line through the two before it by the first share of its output's swing
since the turn, or by the second of its range. A peak is then right within an eighth of that."""
EASING = 1.5
"""The time between readings grows at most by this factor, since a swing is straight at times."""
CAUSE = 5
"""A jump up to so many steps before one in doubt may be its cause."""
DENSEST, LONGEST = 0.004, 50
"""In steps: the least time between two readings of a swing, and how long it is followed."""
EARLY = 0.02
"""Peaks come early. So that least time is this share of the age at first, down to a probe."""
USUAL_STEP = 1.0
"""In seconds. A longer step does not make plants slower, so it does not lengthen the probe."""


class _Course:
    """Of one output, since the latest turn."""

    def __init__(self, value: float, whole_range: float) -> None:
        self._value = self._low = self._high = value
        self._slope, self._elapsed, self._least = math.nan, 0.0, LEAST_MISS * whole_range

    def wait(self, value: float, elapsed: float) -> float:
        """Take a reading, and tell how long its bend allows until the next."""
        slope = (value - self._value) / elapsed
        bend = 2 * abs(slope - self._slope) / (elapsed + self._elapsed)
        self._value, self._slope, self._elapsed = value, slope, elapsed
        self._low, self._high = min(self._low, value), max(self._high, value)
        allowed = max(MISS * (self._high - self._low), self._least)
        return math.sqrt(allowed / bend) if bend > 0 else math.inf


class CloseReader:
    """Is told of each turn in an input, and of each step while it `is_open`."""

    def __init__(
        self, plan: CloseReading, layout: Layout, own: Collection[int], values: "memoryview[float]"
    ) -> None:
        """`own` are the slots of the outputs that it can read."""
        self._step, warm_up = float(layout.job.step), float(layout.job.warm_up)
        self._plan, self._values = plan, values
        self._probe = PROBE * min(self._step, USUAL_STEP)
        self._ranges = {
            layout.slots[x]: y for x, y in plan.ranges.items() if layout.slots[x] in own
        }
        self._span = plan.span[0] + warm_up, plan.span[1] + warm_up
        self._starts = deque(one.start + warm_up for one in plan.steps if self._ranges)
        self._turned, self._read, self._wait = -math.inf, 0.0, math.inf
        self._courses: dict[int, _Course] = {}
        self.take(0.0)
        self.turn(0.0, Turn.JUMP)

    @property
    def is_open(self) -> bool:
        """Whether it follows a turn, or waits for a step in doubt."""
        return bool(self._courses or self._starts)

    def follows(self, now: float, turn: Turn) -> bool:
        """Whether it would follow such a turn."""
        if turn is Turn.JUMP and self._starts and self._starts[0] - now < CAUSE * self._step:
            return True
        return turn <= self._plan.turns and self._span[0] <= now <= self._span[1]

    def turn(self, now: float, turn: Turn) -> None:
        """Take one, after which the outputs are as they are now."""
        if self.follows(now, turn):
            self._begin(now)

    def due(self, now: float) -> float:
        """When the next step has to end."""
        wait = min(GROWTH * max(now - self._turned, self._probe), self._wait)
        return min(now + wait, self._starts[0] if self._starts else math.inf)

    def take(self, now: float) -> bool:
        """The end of a step. Tell whether the metrics have to see it."""
        is_wanted, elapsed = bool(self._courses), now - self._read
        if is_wanted and elapsed > DENSEST * self._probe:
            waits = [one.wait(self._values[slot], elapsed) for slot, one in self._courses.items()]
            self._read, age = now, now - self._turned
            least = min(max(EARLY * age, self._probe), DENSEST * self._step)
            self._wait = max(min(*waits, EASING * self._wait), least)
            if min(GROWTH * age, self._wait) >= self._step or age > LONGEST * self._step:
                self._courses, self._turned, self._wait = {}, -math.inf, math.inf
        while self._starts and self._starts[0] <= now + DENSEST * PROBE * self._step:
            self._starts.popleft()
            self._begin(now)
        return is_wanted or bool(self._courses)

    def _begin(self, now: float) -> None:
        if self._ranges:
            self._courses = {x: _Course(self._values[x], y) for x, y in self._ranges.items()}
            self._turned, self._read, self._wait = now, now, self._probe
