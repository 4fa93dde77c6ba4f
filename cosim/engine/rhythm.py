"""The beat of a system, and the periods that keep to it."""

import math

from cosim.engine.kernel import Instant
from cosim.engine.parts import System, Tick


class Rhythm:
    """The shortest period is the *beat*. When its multiples are due follows from the tick alone."""

    def __init__(self, system: System) -> None:
        self._sample = system.sample
        periods = sorted({system.sample, *system.periods})
        self.beat = beat = periods[0]
        self._multiples = [period for period in periods if period % beat == 0]
        self.others = [period for period in periods if period % beat]
        """The periods that do not keep to it."""
        self.is_kept = all(plant.period in (None, beat) for plant in system.plants)
        """Whether every plant is stepped from beat to beat."""
        self.bar = self._multiples[1] if self.is_kept and self._multiples[1:] else None
        """The shortest of the multiples, if plants go through it in equal steps."""

    def due(self, tick: Tick) -> list[int]:
        """The beat and its multiples, as far as they are due at a tick."""
        return [period for period in self._multiples if not tick % period]

    def next_due(self, tick: Tick, but: int | None = None) -> float:
        """The first tick after this at which a multiple of the beat is due, `but` for one."""
        soonest = math.inf
        for period in self._multiples[1:]:
            if period != but:
                soonest = min(soonest, (tick // period + 1) * period)
        return soonest

    def instant(self, ticks: int, *, observed: bool = True) -> Instant:
        """The one with nothing due but the beat, and `ticks` if that is a period."""
        due = frozenset({self.beat, ticks}.intersection(self._multiples))
        return Instant(due, recorded=observed and self._sample in due, observed=observed)
