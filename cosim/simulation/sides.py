"""Logs the outputs of plants on both sides of a jump in an input, for the metrics.

A plant's log has its own events. What a jump sets off in it is no event of its own, and a pulse
between two instants would show in none of its outputs.
"""

from collections.abc import Sequence
from operator import itemgetter

from cosim.metrics.within_steps import GAP, gap_at
from cosim.simulation.layout import Layout
from cosim.simulation.plants import NUDGE, PlantModel


class SideLogs:
    """Adds to some plants' logs of events."""

    def __init__(
        self, models: Sequence[PlantModel], layout: Layout, values: "memoryview[float]"
    ) -> None:
        """`values` is a row that has their present outputs."""
        self._values, self._least_gap = values, gap_at(layout.job, 0.0)
        self._widest_gap = float(layout.job.step) / 4
        slots = [[layout.slots[link.signal] for _, link in x.plant.outputs] for x in models]
        self._logs = [
            (model.events, 1 + len(own), itemgetter(0, *own))  # the first makes room for the time
            for model, own in zip(models, slots, strict=True)
            if own
        ]
        self.instant = -1.0
        """The clock at the latest instant whose row is complete."""

    def end_before(self, time: float) -> bool:
        """Whether all that the logs have is earlier."""
        return all(not log or log[-width] < time for log, width, _ in self._logs)

    def add_point(self, time: float) -> None:
        """Take the present outputs, which have not jumped."""
        for log, width, outputs in self._logs:
            log.extend(2 * outputs(self._values))
            log[-width] = log[-2 * width] = time

    def add(self, start: float, row: bytes, end: float, size: float) -> None:
        """Take a jump from a `row` at `start` to the present one at `end`, after a step of `size`.

        What the logs already have at its end is part of it, as is the event that has caused it.
        """
        before, after, gap = memoryview(row).cast("d"), self._values, self._least_gap + GAP * end
        if gap > self._widest_gap:  # a plant's clock is too far on for steps so short
            return
        at_once = end - 2.0 * NUDGE * size - gap
        earliest = self.instant + gap  # or that row would have the say
        for log, width, outputs in self._logs:
            first = length = len(log)
            while first and log[first - width] >= at_once:
                first -= 2 * width
            if first == length:
                log.extend(outputs(before))
                log[first] = start
            elif log[first] >= at_once:
                log[first] = max(start, at_once)
            del log[first + width :]
            log.extend(outputs(after))
            log[first + width] = end if end > earliest else earliest
