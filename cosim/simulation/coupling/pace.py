"""Chooses the size of each step."""

import math
from collections.abc import Sequence
from fractions import Fraction

from cosim.errors import SimulationError
from cosim.simulation.coupling.findings import Guide
from cosim.simulation.coupling.switches import Switches
from cosim.simulation.coupling.thresholds import Thresholds

FIRST = 1e-3
"""The first step, and the first after an input has stepped, as a share of the run's `step`."""
SHORTEST = 1e-9
"""Likewise, the shortest."""
AIM = 2
"""The miss at the end of a step, in tolerances. That of its mean is a third of it."""
NOTABLE = 3
"""A miss of so many times the aim is a surprise: a jump, or the onset of something quick."""
MOST_STEPS = 10_000_000
"""In one run, besides those that end at an instant."""
WINDOW = 200_000
"""The steps from which it is judged whether the rest can be done."""


class TooFineError(SimulationError):
    """The steps would be too many."""

    def __init__(self, signals: Sequence[str], size: float) -> None:
        super().__init__(
            f"the coupling of {', '.join(signals)} needs steps of {size:.2g} s, and over "
            f"{MOST_STEPS:,} of them, which is the limit; raise coupling.tolerance, join tightly "
            "coupled plants in one FMU, or give a plant with a noisy output its own `step`"
        )


class Pace:
    """Keeps the misses of predictions near `aim`. They grow with the third power of the step."""

    def __init__(
        self,
        tolerance: float,
        step: float,
        grains: Sequence[Fraction],
        guide: Guide,
        switches: Switches,
        thresholds: Thresholds | None,
    ) -> None:
        self.aim = AIM * tolerance / min(guide.fineness, 100)
        self.notable = NOTABLE * self.aim
        self._switches, self._thresholds, self._ratio = switches, thresholds, guide.ratio
        self._step, self._first = step, FIRST * step / guide.fineness
        self.grain = _common_multiple(grains)
        """Of the solvers that can stop only on a grid; 0 if there is none."""
        self._wanted, self._cause = self._first, False
        self._after = [self._first, self._first]
        """The first step after a kink; and after one that is due to a command."""
        self.is_fresh = True
        """Whether the next step is the first after a kink."""
        self.calm = 0
        """The steps since one."""
        self.longest = self.along_ramps = math.inf
        self.usual = step / guide.fineness
        self.extra = 0
        """The steps that ended at no instant."""
        self._window = 0, 0.0
        self.steps: list[tuple[float, float]] = []
        self._noted = math.inf
        self._guide = iter([*guide.steps, (math.inf, math.inf)])
        self._guided, (self._until, self._next) = math.inf, next(self._guide)

    def end(self, now: float, stop: float) -> float:
        """When the next step ends. Those that lead to `stop` are of equal size."""
        size, left = self._wanted, stop - now
        while now + 1e-6 * size >= self._until:
            self._guided = self._next / self._ratio
            self._until, self._next = next(self._guide)
        if size > self._guided:
            size = self._guided
        if size > self.longest:
            size = self.longest
        if size > self.along_ramps:
            size = self.along_ramps
        size = left if size >= left else left / math.ceil(left / size - 1e-6)
        if not 0.99 < size / self._noted < 1.01:
            self._noted = size
            self.steps.append((now, size))
        if self._switches.are_expected:
            size = min(size, max(self._switches.longest(now), 1e-11 * now))
        if self._thresholds:
            size = min(size, max(self._thresholds.longest(now), 1e-11 * now))
        if self.grain:
            size = max(size + 1e-6 * self.grain, self.grain) // self.grain * self.grain
        if size > 0.999 * left:
            return stop
        self.extra += 1
        return now + size

    def adapt(self, now: float, size: float, miss: float) -> None:
        """Take the worst miss of a step."""
        fitting = 0.9 * size * (self.aim / miss) ** (1 / 3) if miss > 0.0 else math.inf
        if fitting < size:
            wanted = max(fitting, size / 5.0, SHORTEST * self._step, 1e-11 * now)
        else:
            wanted = size * (2.0 if fitting < 6.0 * size else 3.0)
            if wanted < self._wanted:
                wanted = self._wanted
            if wanted > fitting:
                wanted = fitting
        self._wanted = wanted
        self.calm += 1
        if self.is_fresh:
            self.is_fresh = False
            after = self._after[self._cause]
            if fitting < size:
                self._after[self._cause] = wanted
            elif size > 0.3 * after:  # a far shorter step has shown nothing of the usual one
                self._after[self._cause] = min(fitting, max(after, 3.0 * size))

    def is_hopeless(self, now: float, length: float) -> bool:
        """Whether the steps have passed their limit, or would do so by far at the present pace."""
        count, since = self._window
        if self.extra - count < WINDOW:
            return False
        self._window = self.extra, now
        return self.extra > MOST_STEPS or WINDOW * (length - now) > 10 * MOST_STEPS * (now - since)

    def restrain(self, size: float, excess: float) -> None:
        """Limit the steps, after one that was too long by the square root of `excess`."""
        limit = size / math.sqrt(excess) if excess else math.inf
        self.longest = max(min(limit, 2 * self.longest), size / 4, FIRST * self._step)

    def restart(self, now: float, *, anew: bool = False, commanded: bool = False) -> None:
        """Be ready for a kink like the last of its kind, or `anew` for anything."""
        wanted = min(self._wanted, self._after[commanded], self._first if anew else math.inf)
        self._wanted, self._cause = max(wanted, 1e-11 * now), commanded
        self.is_fresh, self.calm = True, 0


def _common_multiple(times: Sequence[Fraction]) -> float:
    if not times:
        return 0.0
    return math.lcm(*(x.numerator for x in times)) / math.gcd(*(x.denominator for x in times))
