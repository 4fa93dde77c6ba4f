"""Follows an output that jumps and then moves on quickly, as a surge of current falls back.

Metrics would draw a straight line from its peak to the next instant, and count far too much.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from cosim.metrics.within_steps import smooth_outputs
from cosim.plan.job import Turn
from cosim.simulation.close_reader import GROWTH, PROBE, CloseReader
from cosim.simulation.layout import Layout
from cosim.simulation.plants import NUDGE, PlantModel
from cosim.simulation.sides import SideLogs

LAST_PROBE = 0.02
"""A probe after a jump shows how quickly outputs move. If it leaves that open, further ones follow
up to this share of a step, each five times as late."""
SLOW = 2
"""An output that would take so many steps to move as far as it has jumped has no surge."""
SOARING = 0.25
"""One that goes on by this share of its jump in a probe has yet to peak, or counts the steps."""
HEAD_START = 0.4
"""Looks spread out with a decay's age, which begins at so many time constants."""
SLIGHT = 0.01
"""A jump within this share both of an output's value and of its range cannot matter."""
PROOF, RELAPSE = 10, 100
"""A jump is trusted to last if those before it add up to `PROOF` times its height. Each one that
has fallen back counts against that, `RELAPSE` times over."""
CHECKS = 0.6
"""The next look at a slight change is later by this share of the time since the last surge."""


@dataclass(slots=True)
class _Past:
    """What an output's jumps have shown."""

    low: float = math.inf
    high: float = -math.inf
    trust: float = 0.0


class _Jump(NamedTuple):
    """Of one output, until it is known whether that is a surge."""

    height: float
    width: float
    value: float
    time: float
    """Of that value, which is from the latest look."""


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
        self._past = {slot: _Past() for slot in self._slots}
        self._jumps: dict[int, _Jump] = {}
        self._since, self._needs_probe = 0.0, False
        self._width = 0.0
        """Looks are further apart than the last jump was wide, or a relay would chatter at each."""
        self._origin = -math.inf
        """From when the age of the youngest decay counts."""
        plan = layout.job.close_reading
        self._close = plan and CloseReader(plan, layout, self._slots, values)
        self.is_open, self.has_met_jump = bool(self._close and self._close.is_open), False
        self._surged = self._next_check = math.inf
        """When an output last had a surge, and from when on a slight change gets a look."""

    def heeds_slight_change(self, now: float) -> bool:
        """Whether one counts as a jump all the same.

        Surges add up however slight they are. So the next one after a surge gets a look, and
        then ever fewer until there is another.
        """
        if now < self._next_check:
            return bool(self._close and self._close.follows(now, Turn.SLIGHT_CHANGE))
        self._next_check = now + CHECKS * (now - self._surged)
        return True

    def due(self, now: float) -> float:
        """When the next step has to end."""
        if self._lagging:
            return now + self._lag
        probe = PROBE * self._step
        wait = GROWTH * max(now - self._origin, probe)
        if self._needs_probe:
            wait = min(wait, max(probe, 4 * (now - self._since)))
        if self._close:
            wait = min(wait, self._close.due(now) - now)
        return now + max(min(wait, self._step), 2 * self._width)

    def begin(self, now: float, row: bytes, width: float = 0.0) -> None:
        """After a jump from a row that is `width` old."""
        self._width = width
        self._note_jumps(now, row, width)
        self.turn(now, Turn.JUMP)
        if self._lag:
            self._lagging, self.is_open = self._values.tobytes(), True

    def turn(self, now: float, turn: Turn) -> None:
        """At any turn in an input, which only a repeat follows."""
        if self._close:
            self._close.turn(now, turn)
            self.is_open |= self._close.is_open

    def take(self, now: float) -> None:
        """The end of a step."""
        jumps, self._jumps = self._jumps, {}
        for slot, jump in jumps.items():
            self._judge(slot, jump, now)
        self._needs_probe = bool(self._jumps)
        self.is_open = is_wanted = self._needs_probe or GROWTH * (now - self._origin) < self._step
        if self._close:
            is_wanted |= self._close.take(now)
            self.is_open |= self._close.is_open
        if row := self._lagging:
            self._lagging = b""
            self._sides.add(self._since, row, now, self._lag)
            self._note_jumps(now, row, self._lag)
        elif is_wanted:
            self._sides.add_point(now)

    def range_of(self, slot: int) -> float:
        """That of an output, over the two sides of its jumps."""
        past = self._past.get(slot, _Past())
        return max(past.high - past.low, 0.0)

    def state(self) -> tuple[Any, ...]:
        """For going back to the end of a step."""
        times = self._since, self._origin, self._surged, self._next_check
        flags = self._needs_probe, self.has_met_jump, self.is_open
        return _copied(self._past), dict(self._jumps), times, flags

    def go_back(self, state: tuple[Any, ...]) -> None:
        """Return to an earlier state."""
        past, jumps, times, (self._needs_probe, self.has_met_jump, self.is_open) = state
        self._past, self._jumps = _copied(past), dict(jumps)
        self._since, self._origin, self._surged, self._next_check = times

    def _note_jumps(self, now: float, row: bytes, width: float) -> None:
        old, new, width = memoryview(row).cast("d"), self._values, max(width, NUDGE * self._step)
        for slot in [slot for slot in self._slots if new[slot] != old[slot]]:
            before, after, past = old[slot], new[slot], self._past[slot]
            if not (past.low <= before <= past.high and past.low <= after <= past.high):
                past.low, past.high = min(past.low, before, after), max(past.high, before, after)
            size = abs(after - before)
            if size > SLIGHT * abs(before) or size > SLIGHT * (past.high - past.low):
                self._jumps[slot] = _Jump(after - before, width, after, now)
                self._needs_probe |= PROOF * size > past.trust
        self._since = now
        self.is_open |= bool(self._jumps)

    def _judge(self, slot: int, jump: _Jump, now: float) -> None:
        """After a whole step it is too late to follow a surge, but the next one gets a probe."""
        value, elapsed, is_surge = self._values[slot], now - jump.time, False
        fall = (jump.value - value) / jump.height
        if 2 * abs(fall) * jump.width < elapsed:  # and else it has only been on the move
            self.has_met_jump = True
            may_wait = self._needs_probe and now - self._since < LAST_PROBE * self._step
            if may_wait and (fall == 0.0 or fall < -SOARING):
                self._jumps[slot] = jump._replace(value=value, time=now)
                return
            share = -fall if -SOARING <= fall < 0.0 and self._needs_probe else fall
            is_surge = elapsed < SLOW * self._step * share
            if is_surge and abs(jump.height) > SLIGHT * abs(jump.value):
                self._surged = self._next_check = self._since
            if is_surge and 2 * (now - self._since) < self._step:
                self._origin = max(self._origin, self._since - HEAD_START * elapsed / share)
        self._past[slot].trust += abs(jump.height) * (-RELAPSE if is_surge else 1)


def _copied(past: dict[int, _Past]) -> dict[int, _Past]:
    return {slot: replace(one) for slot, one in past.items()}
