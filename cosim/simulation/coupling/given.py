"""What the coupled plants are given from outside, and changes only at instants."""

import math
from collections.abc import Collection
from typing import NamedTuple

from cosim.formula.clock import switches_of
from cosim.simulation.coupling.members import picker, views
from cosim.simulation.coupling.network import Network
from cosim.simulation.layout import Layout
from cosim.simulation.slight_changes import slight_changes_of

RESTED = 20
"""An input that changes after so many steps may set off anything. One that changes more often,
as a table or a controller's command does, is expected to do what it did the last time."""
MARKED = 0.2
"""So is a command that changes by less than this share of its largest change."""


class Change(NamedTuple):
    """Of some of them, at one instant."""

    is_novel: bool
    has_input: bool
    has_command: bool


class Given:
    """The scenario's inputs, commands and readings: in the engine's row, and in the plants'."""

    def __init__(
        self,
        network: Network,
        layout: Layout,
        row: "memoryview[float]",
        values: "memoryview[float]",
    ) -> None:
        self._row, self._values, self._rest = row, values, RESTED * float(layout.job.step)
        self.slots = [layout.slots[name] for name in network.given]
        self.inputs = {layout.slots[x.signal] for x in layout.job.inputs}.intersection(self.slots)
        self.due_inputs, self.taken_inputs = (views(x, self.inputs) for x in (row, values))
        self.due, self.taken = (views(x, self.slots) for x in (row, values))
        relays = (one.signal for one in network.formulas if any(switches_of(one.code)))
        held = [*network.given, *(name for name in relays if name not in network.moving)]
        self._pick = picker([layout.slots[name] for name in held])
        self._slight = slight_changes_of(layout, held, row)
        self._changes: dict[int, tuple[float, float]] = {}
        """By slot, when it last changed, and its largest change."""

    def is_jumping(self) -> bool:
        """Whether what is due is more than a slight change."""
        if self._slight.cover(self._pick(self._values), new := self._pick(self._row)):
            return False
        self._slight = self._slight.widened(new)
        return True

    def take(self, slots: Collection[int], now: float) -> Change:
        """Copy some into the plants' row."""
        row, values = self._row, self._values
        changed, is_novel = [slot for slot in slots if values[slot] != row[slot]], False
        for slot in changed:
            change, values[slot] = abs(row[slot] - values[slot]), row[slot]
            since, largest = self._changes.get(slot, (-math.inf, 0.0))
            if now - since > self._rest:
                is_novel |= slot in self.inputs or change > MARKED * largest
            self._changes[slot] = now, max(largest, change)
        inputs = self.inputs
        return Change(is_novel, not inputs.isdisjoint(changed), not inputs.issuperset(changed))
