"""How often Model Exchange looks at the event indicators, so that none crosses twice unseen."""

import math
from collections.abc import Iterable

CLOSEST, GROWTH = 1 / 64, 0.05
"""The gap between two looks: in communication steps at least, and otherwise as a share of the time
since an indicator last crossed."""


class Looks:
    """A pulse that came without warning may come again, so it bounds all later gaps."""

    def __init__(self, start: float) -> None:
        self.since, self.widest = start, math.inf
        """When an indicator last crossed, and the longest gap."""
        self._crossings: dict[int, tuple[float, float]] = {}
        """By indicator, its latest time, and how long all had been quiet before that."""

    def note_crossing(self, time: float, indicators: Iterable[int], step: float) -> None:
        """`step` is the communication step."""
        for indicator in indicators:
            began, quiet = self._crossings.get(indicator, (time, 0.0))
            if CLOSEST * step < time - began < quiet / 2:
                self.widest = min(self.widest, (time - began) / 2)
            self._crossings[indicator] = time, time - self.since
        self.since = time
