"""Follows an output that jumps and then falls back within a step, as a surge of current does.

Metrics would draw a straight line from its peak to the next instant, and count far too much.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from cosim.metrics.within_steps import smooth_outputs
from cosim.simulation.layout import Layout
from cosim.simulation.plants import PlantModel
from cosim.simulation.sides import SideLogs

PROBE = 1e-3
"""The piece of a step after a jump that shows how quickly outputs fall back."""
SLOW = 5
"""A jump that would take so many steps to fall back is no surge."""
GROWTH, HEAD_START = 0.25, 0.4
"""Each look is later by this share of a decay's age, which begins at so many time constants.
That gives its area within 1%, and that of any slower decay."""
SLIGHT = 0.01
"""A jump within this share both of an output's value and of its range cannot matter."""
PROOF, RELAPSE = 10, 100
"""A jump is trusted to last if those before it add up to `PROOF` times its height. Each one that
has fallen back counts against that, `RELAPSE` times over."""


class _Past(NamedTuple):
    """What an output's jumps have shown."""

    low: float = math.inf
    high: float = -math.inf
    trust: float = 0.0


State = tuple[dict[int, _Past], float, bool]


class Decays:
    """Is told of each jump, and then of each step while it `is_open`."""

    def __init__(
        self,
        models: Sequence[PlantModel],
        layout: Layout,
        values: "memoryview[float]",
        sides: SideLogs,
        grain: float,
    ) -> None:
        """`grain` is the shortest step that the plants can take, if their solvers have one."""
        self._slots = [layout.slots[x] for model in models for x in smooth_outputs(model.plant)]
        self._values, self._sides, self._step = values, sides, float(layout.job.step)
        lags = any(model.plant.grain and model.plant.direct for model in models)
        self._lag = grain if lags and grain < 0.75 * self._step else 0.0
        """A solver with a fixed step shows a new input only after one."""
        self._lagging = b""
        """The row until then."""
        self._past = dict.fromkeys(self._slots, _Past())
        self._jumps: dict[int, tuple[float, float]] = {}
        """Until the next step, by slot: the height of each, and where it has led."""
        self._since, self._needs_probe = 0.0, False
        self._width = 0.0
        """Looks are further apart than the last jump was wide, or a relay would chatter at each."""
        self._origin = -math.inf
        """From when the age of the youngest decay counts."""
        self.is_open = False

    def due(self, now: float) -> float:
        """When the next step has to end."""
        if self._lagging:
            return now + self._lag
        probe = PROBE * self._step
        wait = GROWTH * max(now - self._origin, probe)
        return now + max(min(wait, probe) if self._needs_probe else wait, 2 * self._width)

    def begin(self, now: float, row: bytes, width: float = 0.0) -> None:
        """After a jump from a row that is `width` old."""
        self._width = width
        self._note_jumps(now, row)
        if self._lag:
            self._lagging, self.is_open = self._values.tobytes(), True

    def take(self, now: float) -> None:
        """The end of a step."""
        if self._jumps:
            self._judge_jumps(now - self._since)
        self.is_open = GROWTH * (now - self._origin) < self._step
        if row := self._lagging:
            self._lagging = b""
            self._sides.add(self._since, row, now, self._lag)
            self._note_jumps(now, row)
        elif self.is_open:
            self._sides.add_point(now)

    def state(self) -> State:
        """For going back to the end of a step."""
        return dict(self._past), self._origin, self.is_open

    def go_back(self, state: State) -> None:
        """Return to an earlier state."""
        past, self._origin, self.is_open = state
        self._past = dict(past)

    def _note_jumps(self, now: float, row: bytes) -> None:
        old, new = memoryview(row).cast("d"), self._values
        for slot in [slot for slot in self._slots if new[slot] != old[slot]]:
            before, after, (low, high, trust) = old[slot], new[slot], self._past[slot]
            low, high, height = min(low, before, after), max(high, before, after), after - before
            self._past[slot] = _Past(low, high, trust)
            if abs(height) > SLIGHT * min(abs(before), high - low):
                self._jumps[slot] = height, after
                self._needs_probe |= PROOF * abs(height) > trust
        self._since = now
        self.is_open |= bool(self._jumps)

    def _judge_jumps(self, elapsed: float) -> None:
        """After a whole step it is too late to follow a surge, but the next one gets a probe."""
        for slot, (height, peak) in self._jumps.items():
            fall = (peak - self._values[slot]) / height
            is_surge = elapsed < SLOW * self._step * fall and fall < 2.0
            if is_surge and 2 * elapsed < self._step:
                self._origin = max(self._origin, self._since - HEAD_START * elapsed / fall)
            low, high, trust = self._past[slot]
            self._past[slot] = _Past(low, high, trust + abs(height) * (-RELAPSE if is_surge else 1))
        self._jumps, self._needs_probe = {}, False
