"""A condition that processes can wait for."""

from typing import Protocol

import simpy

from cosim.engine.kernel import Look
from cosim.engine.parts import Tick


class Watcher(Protocol):
    """A scheduler, as far as its watches go."""

    agenda: simpy.Environment

    def after(self, ticks: Tick) -> simpy.Event: ...
    def cancel(self, watch: "Watch") -> None: ...


class Watch:
    """A condition, which is looked at in every instant that is more than a row."""

    def __init__(self, scheduler: Watcher, look: Look, *, holds: bool) -> None:
        self._scheduler, self._look, self.holds = scheduler, look, holds
        self._changed = scheduler.agenda.event()

    def until(self, holds: bool = True) -> simpy.Event:
        """Happens as soon as the condition is so, which may be now."""
        return self._scheduler.after(0) if holds == self.holds else self._changed

    def cancel(self) -> None:
        """Stop looking."""
        self._scheduler.cancel(self)

    def is_unchanged(self, time: float) -> bool:
        """Look at an open instant."""
        return bool(self._look(time)[0]) is self.holds

    def flip(self) -> None:
        """Take note of a change, and wake those that wait for it."""
        self.holds = not self.holds
        self._changed.succeed()
        self._changed = self._scheduler.agenda.event()
