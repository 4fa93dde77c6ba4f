"""Logs the outputs of all coupled plants on both sides of a jump, for the metrics.

A plant's log has its own events. What a jump sets off in the plants downstream is no event of
theirs, and a pulse between two instants would show in none of their outputs.
"""

from collections.abc import Sequence

import numpy as np

from cosim.metrics.within_steps import gap_at
from cosim.simulation.coupling.members import NUDGE, Member
from cosim.simulation.layout import Layout


class SideLogs:
    """Adds to the members' logs of events."""

    def __init__(
        self, members: Sequence[Member], layout: Layout, values: "memoryview[float]"
    ) -> None:
        self._values, self._job = np.asarray(values), layout.job
        self._logs = [
            (x.events, np.array([layout.slots[link.signal] for _, link in x.plant.outputs], int))
            for x in (member.model for member in members)
        ]
        self.instant = -1.0
        """The clock at the latest instant whose row is complete."""

    def add(self, start: float, row: bytes, end: float, size: float) -> None:
        """Take a jump from a `row` at `start` to the present one at `end`, after a step of `size`.

        What the logs already have at its end is part of it, as is the event that has caused it.
        """
        before, after, gap = np.frombuffer(row), self._values, gap_at(self._job, end)
        at_once = end - 2 * NUDGE * size - gap
        earliest = self.instant + gap  # or that row would have the say
        for log, slots in self._logs:
            first, width = len(log), len(slots) + 1
            while first and log[first - width] >= at_once:
                first -= 2 * width
            if first == len(log):
                log.append(start if start > earliest else earliest)
                log.frombytes(before[slots].tobytes())
            elif log[first] >= at_once:
                log[first] = max(start, at_once)
            del log[first + width :]
            log.append(end if end > earliest else earliest)
            log.frombytes(after[slots].tobytes())
