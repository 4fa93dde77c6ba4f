"""Where a run ends when one of its blocks asks to stop, in the middle of a kernel."""

import math
from collections.abc import Sequence
from fractions import Fraction

from cosim.engine.parts import System, Tick


class StopError(Exception):
    """Leaves a kernel. An actor raises it bare, to make its instant the last."""

    def __init__(self, tick: Tick | None = None, arrived: Sequence[int] = ()) -> None:
        """For a plant: the instant that was being opened, and the plants that were stepped."""
        super().__init__()
        self.tick, self.arrived = tick, arrived

    def end(self, system: System, latest: Tick) -> Tick:
        """When the plant stopped, unless the run, or another plant, is already past that."""
        if self.tick is None:
            return latest
        seconds = system.plants[self.arrived[-1]].model.stopped_at
        assert seconds is not None
        own = tick_at(seconds, system, (latest, self.tick))
        if len(self.arrived) > 1 or not latest <= own < self.tick:
            return self.tick
        rounded = tick_of_event(seconds, system)
        return rounded if latest <= rounded <= self.tick else own


def tick_of_event(seconds: float, system: System) -> Tick:
    """As `tick_at`, to nine digits, since no event is found more exactly."""
    return tick_at(float(f"{seconds:.9g}"), system)


def tick_at(seconds: float, system: System, likely: Sequence[Tick] = ()) -> Tick:
    """The tick at a time since the start of the warm-up, without the error of rounding."""
    ticks = Fraction(f"{seconds:.12g}") * system.rate - system.warm_up
    for tick in (*likely, round(ticks)):
        if math.isclose((tick + system.warm_up) / system.rate, seconds, rel_tol=1e-11):
            return tick
    return ticks
