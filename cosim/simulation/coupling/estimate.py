"""Estimates the error of a run from within.

Two things cause it. Predictions miss, which each sample shows. And an input is held while it should
move, which no sample shows: a quick plant settles on the held value, and its output looks smooth
and is late. So now and then a step is a *probe*, taken in two halves with the same inputs. How far
an output *sags* in the middle tells how much it has made of the holding.
"""

import math
from collections.abc import Mapping, Sequence

from cosim.simulation.coupling.members import NUDGE, Member
from cosim.simulation.coupling.signals import LEAST_RANGE, RESOLUTION, Signal

MOST_SWINGS = 20
"""A signal that goes through its range more often may be chaotic, and make any error grow."""


class Estimate:
    """What the probes of a run have shown."""

    def __init__(
        self,
        members: Sequence[Member],
        signals: Sequence[Signal],
        names: Mapping[int, str],
        values: "memoryview[float]",
    ) -> None:
        """`names` has the continuous outputs of the members, by their slots."""
        self._members, self._names = members, names
        self._signals = {signal.slot: signal for signal in signals}
        self._ends = {slot: (values[slot], values[slot]) for slot in names}
        self._sags = dict.fromkeys(names, 0.0)
        self._drifts = dict.fromkeys(self._signals, 0.0)
        """What the steps have lost of a signal that goes on to a plant, and may add up there."""
        self._strides = dict.fromkeys(self._signals, 0.0)
        """The most that it changed in a probe."""

    def scale(self, slot: int) -> float:
        """The range of an output, as far as it has been seen."""
        if slot in self._signals:
            return self._signals[slot].scale
        low, high = self._ends[slot]
        return max(high - low, RESOLUTION * max(high, -low), LEAST_RANGE)

    def widen(self, slot: int, *values: float) -> None:
        """Take some values of an output into its range."""
        values += self._ends.get(slot, ())
        self._ends[slot] = min(values), max(values)

    def add(
        self, samples: Sequence[Sequence[float]], size: float, weight: int, share: float
    ) -> float:
        """Take the values at the start, middle and end of a probe, which stands for `weight` steps.

        Gives the error of a run with such steps throughout, each of which is a `share` of it.
        """
        first, middle, last = samples
        worst, strides = 0.0, {}
        for slot, signal in self._signals.items():
            strides[slot] = abs(signal.rate) * size
            self._strides[slot] = max(self._strides[slot], strides[slot])
        for member in self._members:
            stride = self._stride(member, strides)
            for slot in filter(self._names.__contains__, member.outputs if stride else ()):
                self.widen(slot, last[slot])
                sag = first[slot] - 2 * middle[slot] + last[slot]
                if signal := self._signals.get(slot):
                    if signal.jump:
                        continue
                    if sag := abs(sag - signal.curve * size**2 / 2):
                        drift = sag**2 / (strides[slot] + sag)
                        self._drifts[slot] += weight * drift
                        due = strides[slot] / _swings(signal) ** 2 + share * signal.scale
                        worst = max(worst, drift / due)
                self._sags[slot] = max(self._sags[slot], abs(sag))
                worst = max(worst, min(abs(sag) / self.scale(slot), stride) / 2)
        return worst

    def errors(self) -> dict[str, float]:
        """By signal, as a share of its range. They grow with each swing, as a phase drifts."""
        errors = {}
        for member in self._members:
            stride = self._stride(member, self._strides)
            for slot in filter(self._names.__contains__, member.outputs):
                errors[self._names[slot]] = min(self._sags[slot] / self.scale(slot), stride) / 2
        for slot, signal in self._signals.items():
            lost = signal.missed / signal.scale + self._drifts[slot]
            errors[signal.name] = errors.get(signal.name, 0) + lost / signal.scale * _swings(signal)
        return errors

    @property
    def is_calm(self) -> bool:
        """Whether no signal has swung so often that an error may have grown in any way."""
        return all(_swings(signal) <= MOST_SWINGS for signal in self._signals.values())

    def is_direct(self, member: Member, samples: Sequence[Sequence[float]], aim: float) -> float:
        """From the values before a step, after it and after a nudge: how long nudges are needed.

        That is for good, if an output that a plant reads follows an input; until the next probe,
        if another output has moved notably; and else not.
        """
        first, last, nudged = samples
        needed = 0.0
        for slot in member.outputs:
            effect = abs(nudged[slot] - last[slot])
            if effect > 1000 * NUDGE * abs(last[slot] - first[slot]) + 1e-7 * abs(last[slot]):
                if slot in self._signals or slot not in self._names:
                    return math.inf
                needed = max(needed, effect > aim / 4 * self.scale(slot))
        return needed

    def _stride(self, member: Member, strides: Mapping[int, float]) -> float:
        """The most that one of its inputs changes in a step, as a share of the range."""
        slots = (wire.slot for wire in member.inputs.predicted)
        return max((strides[slot] / self._signals[slot].scale for slot in slots), default=0.0)


def _swings(signal: Signal) -> float:
    return 1 + signal.travel / signal.scale
