"""Closes in on the kinks of the run before, by their times and by the levels of their inputs."""

import math
from collections.abc import Mapping, Sequence

from cosim.simulation.coupling.findings import Kink
from cosim.simulation.coupling.signals import Signal

STEPS = 20_000
"""Through all kinks together; each gets between `FEWEST` and `MOST`."""
FEWEST, MOST = 16, 256
APPROACH = 0.25
"""Near a kink, a step is this share of the distance, since the kink may have moved a little."""
FINEST = 1e-4
"""The shortest step, as a share of the tolerance times the run's `step`."""


class Thresholds:
    """A level serves in a loop, where each switch moves all later ones. A time serves elsewhere."""

    def __init__(self, kinks: Sequence[Kink], signals: Mapping[str, Signal], finest: float) -> None:
        self._times = sorted({(one.start, one.end) for one in kinks}, reverse=True)
        self._parts = min(max(STEPS // len(self._times), FEWEST), MOST)
        self._finest = FINEST * finest
        alike: dict[tuple[str, bool], list[Kink]] = {}
        for kink in kinks:
            alike.setdefault((kink.output, kink.effect > 0), []).append(kink)
        levels = {level for some in alike.values() for level in _typical(some).levels.items()}
        self._levels = [(signals[name], first, last) for name, (first, last) in sorted(levels)]

    def longest(self, now: float) -> float:
        """The longest step that is short enough for each kink that is near."""
        times, longest = self._times, math.inf
        while len(times) > 1 and now >= times[-2][1]:
            times.pop()
        spans = [(start - now, end - now) for start, end in times[-2:]]
        for signal, first, last in self._levels:
            if (slope := signal.slope) * (last - first) > 0.0:
                spans.append(((first - signal.value) / slope, (last - signal.value) / slope))
        for start, end in spans:
            longest = min(longest, max((end - start) / self._parts, APPROACH * max(start, -end)))
        return max(longest, self._finest)


def _typical(kinks: Sequence[Kink]) -> Kink:
    """Of those that are about as sharp as any, the one that is known best."""
    sharpest = max(abs(one.effect) for one in kinks)
    return min((x for x in kinks if 2 * abs(x.effect) > sharpest), key=lambda x: x.end - x.start)
