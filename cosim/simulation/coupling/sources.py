"""Moving signals that are not sampled in each step: ramps, and outputs at a plant's own step."""

import math
from collections import Counter
from collections.abc import Sequence

from cosim.errors import SimulationError
from cosim.plan import Job
from cosim.simulation.coupling.members import OwnStep
from cosim.simulation.coupling.signals import Signal
from cosim.simulation.inputs import FedInputs

WILD = 0.1
"""A miss of this share of the range, in a sample that also widens the range."""
LEAP = 1.5
"""A jump is as wild, if it widens the range so many times."""
MOST_WILD = 20
OF_TRAVEL = 0.2
"""Times the root of the tolerance, the share of its way so far that a ramp may go in one step.
With longer steps, a run and its repeat may be equally late for a plant's threshold."""
OF_RANGE = 0.5
"""Likewise of its range, in a run that has no repeat."""


class DivergenceError(SimulationError):
    """Coupled signals grow without bound at the steps that plants prescribe."""

    def __init__(self, signals: Sequence[str], plants: Sequence[str]) -> None:
        super().__init__(
            f"the coupling diverges in {', '.join(signals)}, at the step of plant "
            f"{' and '.join(map(repr, plants))}; shorten that `step`, or leave it out"
        )


class Ramps:
    """Inputs that are straight between knots.

    No prediction of them misses. But a plant that is not linear makes something else of their
    mean than of their course, so they limit the steps by themselves.
    """

    def __init__(self, signals: Sequence[Signal], fed: FedInputs, job: Job) -> None:
        self.signals, self._fed, self._warm_up = signals, fed, float(job.warm_up)
        self._end = float(job.warm_up + job.duration)
        self.near = 1e-12 * self._end
        """Times that differ by less are one."""
        self.knot = 0.0 if signals else math.inf
        """The clock at which they have to be looked up again."""
        self.travels = dict.fromkeys(signals, 0.0)
        """How far each has come by then."""
        self.longest = math.inf
        """The longest step until then."""
        self.is_only = False
        """Whether no repeat will show what the steps have cost."""
        self._root, self._step = math.sqrt(job.coupling or 0), float(job.step)
        self._own_step = float(max(plant.step or 0 for plant in job.plants))

    def bend(self, now: float, values: "memoryview[float]") -> bool:
        """Take the next piece of each, and tell whether one begins with a jump."""
        self.knot, self.longest, jumps = math.inf, math.inf, False
        for signal in self.signals:
            value, signal.slope, until = self._fed.piece(
                signal.name, now - self._warm_up, self.near
            )
            signal.rate = signal.slope
            jumps |= abs(value - signal.value) > 1e-6 * signal.scale
            signal.shift(value)
            if signal.slope:
                rise = signal.slope * (min(until + self._warm_up, self._end) - now)
                signal.widen(value + rise)
                self.longest = min(self.longest, self._reach(signal, rise) / abs(signal.slope))
            signal.floor, signal.ceiling = -math.inf, math.inf  # it is no prediction
            values[signal.slot] = value
            self.knot = min(self.knot, until + self._warm_up)
        length = max(min(self.knot, self._end) - now, 0.0)
        size = max(min(self.longest, self._step, length), self._own_step)
        for signal in self.signals:
            self.travels[signal] += (distance := abs(signal.slope) * length)
            signal.cubes += distance * min(abs(signal.slope) * size, signal.scale) ** 2
        return jumps

    def _reach(self, signal: Signal, rise: float) -> float:
        """How far it may move in one step of a piece that has this `rise` left."""
        reach = OF_TRAVEL * max(self.travels[signal] + abs(rise), signal.scale)
        return self._root * (min(reach, OF_RANGE * signal.scale) if self.is_only else reach)


class Arrivals:
    """The plants that the engine has taken through a step of their own since the last look."""

    def __init__(self) -> None:
        self.plants: list[OwnStep] = []
        self._wild = Counter[str]()

    def take(self, row: "memoryview[float]", values: "memoryview[float]", aim: float) -> bool:
        """Go on from their outputs, and tell whether one has jumped."""
        jumps = False
        for plant in self.plants:
            for signal in plant.signals:
                scale = signal.scale
                miss = signal.take(row[signal.slot], plant.size, aim)
                jumps |= miss < 0
                if signal.scale > (1.01 if miss > WILD else LEAP if miss < 0 else math.inf) * scale:
                    self._wild[signal.name] += 1
                    if self._wild[signal.name] > MOST_WILD:
                        raise DivergenceError([*self._wild], [plant.model.plant.name])
            for slot in plant.outputs:
                values[slot] = row[slot]
        self.plants.clear()
        return jumps
