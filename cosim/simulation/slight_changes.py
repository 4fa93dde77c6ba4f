"""Tells the changes of a command after which plants are read again.

An output that follows a command at once shows that only in the next row, and metrics take the jump
for a ramp. That does little harm where the change is slight, as most of a steady controller's are.
"""

import math
from collections.abc import Sequence
from typing import Self

from cosim.simulation.layout import Layout

SLIGHT = 0.01
"""Of a command's range so far."""
LEAST_RANGE = 1e-3
"""Of its size."""


class SlightChanges:
    """What counts as slight for some commands."""

    def __init__(self, ranges: Sequence[tuple[float, float]], least: Sequence[float]) -> None:
        self._ranges, self._least = ranges, least
        self._margins = [
            max(SLIGHT * (high - low), SLIGHT * LEAST_RANGE * abs(high), margin)
            for (low, high), margin in zip(ranges, least, strict=True)
        ]

    def cover(self, old: Sequence[float], new: Sequence[float]) -> bool:
        """Whether all of these changes are slight. To switch on or off never is."""
        for before, after, margin in zip(old, new, self._margins):  # noqa: B905 (a keyword is slow)
            if not -margin <= after - before <= margin or (before == 0.0) != (after == 0.0):
                return False
        return True

    def spans(self, new: Sequence[float]) -> bool:
        """Whether all lie within their ranges so far."""
        return all(low <= x <= high for (low, high), x in zip(self._ranges, new, strict=False))

    def widened(self, new: Sequence[float]) -> Self:
        """Only a marked change needs that, since too small a range only costs a look."""
        pairs = zip(self._ranges, new, strict=True)
        return type(self)([(min(low, x), max(high, x)) for (low, high), x in pairs], self._least)


def slight_changes_of(
    layout: Layout, signals: Sequence[str], row: "memoryview[float]"
) -> SlightChanges:
    """An actuator that its rate limit keeps to slight changes for each step can only ramp."""
    job, ramping = layout.job, dict[str, float]()
    for control in job.controls:
        for link, limits in zip(control.writes, control.limits, strict=True):
            reach = SLIGHT * (limits.max - limits.min) * float(control.period / job.beat)
            if limits.rate <= reach < math.inf:
                first = limits.first_rate if limits.first_rate < math.inf else 0.0
                ramping[link.signal] = 1.001 * max(limits.rate, first)
    values = [row[layout.slots[signal]] for signal in signals]
    return SlightChanges([(x, x) for x in values], [ramping.get(signal, 0.0) for signal in signals])
