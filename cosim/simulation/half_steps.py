"""Decides after which changes of a command the plants are read again.

An output that follows a command at once shows that only in the next row, and an integral takes the
jump for a ramp. Where all steps are equally long, what that loses at each rise it gains at each
fall, which leaves half a step in all. So such changes go without a look, and cost nothing.
"""

import math
from collections.abc import Sequence

from cosim.plan import Job


def is_uneven(job: Job) -> bool:
    """Whether its periods and clocks make steps of different lengths."""
    phases = (phase for sensor in job.sensors for _, phase in job.clocks_of(sensor))
    beat = job.beat
    return any(time % beat for time in (*job.periods, *phases))


class HalfSteps:
    """A change that does get a look leaves the half step of its opposite uncancelled.

    Once those add up to more than a command's range, every change gets one.
    """

    def __init__(self, job: Job, commands: Sequence[float]) -> None:
        self._beat, self._is_always = float(job.beat), is_uneven(job)
        self._sums = [(0.0, value, value) for value in commands]
        """For each: the sum of its changes that had a look, and its lowest and highest value."""

    def needs_look(
        self, old: Sequence[float], new: Sequence[float], size: float, *, has_one: bool = False
    ) -> bool:
        """For a change before a step of `size`, which `has_one` if an input steps with it."""
        if self._is_always:
            return True
        if not has_one and math.isclose(size, self._beat, rel_tol=1e-6):
            return False
        self._sums = [
            (total + after - before, min(low, before, after), max(high, before, after))
            for (total, low, high), before, after in zip(self._sums, old, new, strict=True)
        ]
        self._is_always = any(abs(total) > 1.5 * (high - low) for total, low, high in self._sums)
        return True
