"""Keeps the values of a run at its instants, for comparing it with a repeat."""

import math
from array import array
from collections.abc import Iterable, Mapping

import numpy as np

from cosim.simulation.coupling.findings import History
from cosim.simulation.coupling.network import Network
from cosim.simulation.coupling.signals import Signal
from cosim.simulation.decays import Decays
from cosim.simulation.layout import Layout

MOST_VALUES = 2**22


class Course:
    """Of a long run, it keeps only the instants on a grid."""

    def __init__(self, network: Network, layout: Layout, values: "memoryview[float]") -> None:
        """The `values` are the engine's row: in the coupler's, a command may already show."""
        job = layout.job
        self._times = array("d")
        self._network, self._layout = network, layout
        self._values, self._bytes, self._kept = values, values.cast("B"), array("d")
        spacing = (job.warm_up + job.duration) * len(values) / MOST_VALUES
        self._grid = self._due = 0.0
        if spacing > job.beat:
            self._grid = float(job.step) * 2 ** max(math.ceil(math.log2(spacing / job.step)), 0)

    def keep(self, now: float) -> None:
        """Take the present instant, if it is due."""
        if now >= self._due:
            self._times.append(now)
            self._kept.frombytes(self._bytes)
            if grid := self._grid:
                self._due = (math.floor(now / grid + 1e-6) + 1 - 1e-6) * grid

    def history(
        self, now: float, signals: Mapping[str, Signal], decays: Decays, switches: Iterable[float]
    ) -> History:
        """Up to the present."""
        slots, plants = self._layout.slots, self._network.plants
        warm_up = float(self._layout.job.warm_up)
        table = np.append(self._kept, self._values).reshape(-1, len(self._values))
        return History(
            np.append(self._times, now) - warm_up,
            {x.signal: table[:, slots[x.signal]] for plant in plants for _, x in plant.outputs},
            {name: table[:, slots[name]] for name in self._network.given},
            {x.signal: float(one.step) for one in plants if one.step for _, x in one.outputs},
            {name: signal.high - signal.low for name, signal in signals.items()},
            {x.signal: decays.range_of(slots[x.signal]) for one in plants for _, x in one.outputs},
            sorted(time - warm_up for time in switches),
        )
