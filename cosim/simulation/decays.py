"""Follows an output that jumps and then falls back within a step, as a surge of current does.

Metrics would draw a straight line from its peak to the next instant, and count far too much.
"""

import math
from collections.abc import Sequence

from cosim.metrics.within_steps import smooth_outputs
from cosim.simulation.layout import Layout
from cosim.simulation.plants import PlantModel
from cosim.simulation.sides import SideLogs

PROBE = 1e-3
"""The piece of a step after a jump that shows how quickly outputs fall back."""
_OFFSETS = [0.4 * (1.25**n - 1) for n in range(16, 0, -1)]
"""Where to look, in time constants and from the last. They give a decay's area within 1%."""


class Decays:
    """Is told of a jump, and then of each step while it `is_open`."""

    def __init__(
        self,
        models: Sequence[PlantModel],
        layout: Layout,
        values: "memoryview[float]",
        sides: SideLogs,
    ) -> None:
        self._slots = [layout.slots[x] for model in models for x in smooth_outputs(model.plant)]
        self._values, self._sides, self._step = values, sides, float(layout.job.step)
        self._since = 0.0
        self._jumps: list[tuple[int, float, float]] = []
        """Until the next step, each as its slot, its height and where it has led."""
        self._times: list[float] = []
        self.is_open = False

    @property
    def due(self) -> float:
        """When the next step has to end."""
        return self._times[-1] if self._times else math.inf

    def begin(self, now: float, row: bytes) -> None:
        """After a jump from a row."""
        old, new = memoryview(row).cast("d"), self._values
        self._jumps = [(n, new[n] - old[n], new[n]) for n in self._slots if new[n] != old[n]]
        self._since, self._times, self.is_open = now, [], bool(self._jumps)

    def take(self, now: float) -> None:
        """The end of a step. A first one that is too long shows nothing."""
        elapsed, jumps, self._jumps = now - self._since, self._jumps, []
        if jumps and elapsed < 10 * PROBE * self._step:
            falls = ((peak - self._values[slot]) / height for slot, height, peak in jumps)
            lasts = elapsed / max([1e-99, *(fall for fall in falls if fall < 2.0)])
            self._times = [now + lasts * x for x in _OFFSETS] if lasts < 5 * self._step else []
        if self._times:
            self._sides.add_point(now)
        while self._times and self._times[-1] < now + 0.05 * elapsed:
            self._times.pop()
        self.is_open = bool(self._times)
