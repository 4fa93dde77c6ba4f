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
MOST_WILD = 20


class DivergenceError(SimulationError):
    """Coupled signals grow without bound at the steps that plants prescribe."""

    def __init__(self, signals: Sequence[str], plants: Sequence[str]) -> None:
        super().__init__(
            f"the coupling diverges in {', '.join(signals)}, at the step of plant "
            f"{' and '.join(map(repr, plants))}; shorten that `step`, or leave it out"
        )


class Ramps:
    """Inputs that are straight between knots."""

    def __init__(self, signals: Sequence[Signal], fed: FedInputs, job: Job) -> None:
        self.signals, self._fed, self._warm_up = signals, fed, float(job.warm_up)
        self.near = 1e-12 * float(job.warm_up + job.duration)
        """Times that differ by less are one."""
        self.knot = 0.0 if signals else math.inf
        """The clock at which they have to be looked up again."""

    def bend(self, now: float, values: "memoryview[float]") -> bool:
        """Take the next piece of each, and tell whether one begins with a jump."""
        self.knot, jumps = math.inf, False
        for signal in self.signals:
            value, signal.slope, until = self._fed.piece(
                signal.name, now - self._warm_up, self.near
            )
            signal.rate = signal.slope
            jumps |= abs(value - signal.value) > 1e-6 * signal.scale
            signal.shift(value)
            if until < math.inf:
                signal.widen(value + signal.slope * (until + self._warm_up - now))
            signal.floor, signal.ceiling = -math.inf, math.inf  # it is no prediction
            values[signal.slot] = value
            self.knot = min(self.knot, until + self._warm_up)
        return jumps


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
                if miss > WILD and signal.scale > 1.01 * scale:
                    self._wild[signal.name] += 1
                    if self._wild[signal.name] > MOST_WILD:
                        raise DivergenceError([*self._wild], [plant.model.plant.name])
            for slot in plant.outputs:
                values[slot] = row[slot]
        self.plants.clear()
        return jumps
