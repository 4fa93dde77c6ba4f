"""The caller of a `Simulation` as a controller, which holds the commands that it was last given."""

import math
from collections.abc import Sequence

from cosim.engine.memory import Memory
from cosim.engine.parts import Actor, Tap
from cosim.plan import Control
from cosim.simulation.layout import Layout
from cosim.simulation.limiter import Limiters


class HeldCommands:
    """Repeats its commands in each period, so that one which is far off moves at the rate limit.

    It also acts when it is given a command between two periods. That update and the next one may
    each move an actuator by the share of the rate that the time since the update before has earned.
    """

    def __init__(
        self, control: Control, ticks: int, layout: Layout, memory: Memory, limiters: Limiters
    ) -> None:
        self._name, self._period = control.name, float(control.period)
        self.ticks = ticks
        """Its period."""
        self._row, self._limiters = memory.row, limiters
        self.signals = [link.signal for link in control.writes]
        self.slots = [layout.slots[signal] for signal in self.signals]
        self.each = [
            limiters.of(control, *x) for x in zip(self.signals, control.limits, strict=True)
        ]
        others = (one for one in layout.job.controls if one is not control and not one.protects)
        theirs = {link.signal for one in others for link in one.writes}
        self._taken_over = [n for n, signal in enumerate(self.signals) if signal in theirs]
        """The positions of the actuators that a controller drives through the warm-up."""
        self.commands = [self._row[slot] for slot in self.slots]
        self.updated = -math.inf
        self.prompted: float | None = None
        """The time of an update off its period, until it is back on that."""

    @property
    def shared(self) -> list[object]:
        """Its attributes that belong to the run, and are no part of its own state."""
        return [self._row, self._limiters, self.each]

    def take_over(self) -> None:
        """Hold the actuators that a controller has driven where they are."""
        for position in self._taken_over:
            self.commands[position] = self._row[self.slots[position]]

    def update(self, time: float) -> Sequence[float]:
        """One update. On its period, the engine applies the limits, as for any controller."""
        if self.prompted is None:
            if time < 0:
                self.take_over()
            self.updated = time
            return self.commands
        applied = self.peek(time)
        until = time + self._period
        if time == self.prompted:
            until = math.ceil(time / self._period) * self._period
        else:
            self.prompted = None
        self._limiters.take_back(time, self._name)
        for limiter, command in zip(self.each, self.commands, strict=True):
            limiter.count(command, time, until)
        self.updated = time
        return applied

    def peek(self, time: float) -> list[float]:
        """Where an update at `time` would take the actuators."""
        elapsed = self._period if self.prompted is None else time - self.updated
        return [
            limiter.applied(time, command, self._row[slot], elapsed)
            for limiter, command, slot in zip(self.each, self.commands, self.slots, strict=True)
        ]


def caller_actor(
    block: int, control: Control, period: int, layout: Layout, memory: Memory, limiters: Limiters
) -> Actor:
    """The actor whose `owner` is a `HeldCommands`."""
    caller = HeldCommands(control, period, layout, memory, limiters)
    taps = [Tap(slot) for slot in caller.slots]
    writes = [(tap, limiter.bounds) for tap, limiter in zip(taps, caller.each, strict=True)]
    peek = Actor(block, caller.peek, (), [(tap, None) for tap in taps])
    return Actor(block, caller.update, (), writes, period, prompted=True, peek=peek, owner=caller)
