"""What a caller has done to a simulation, and marks in that."""

from dataclasses import dataclass, field
from typing import Any

from cosim.simulation.session import Action

History = tuple["History", str, tuple[Any, ...]] | None
"""The latest action, after all that came before it. Branches share their common past."""


@dataclass(frozen=True, eq=False)
class Mark:
    """A moment of a simulation, to which it can be restored."""

    time: float
    owner: object = field(repr=False)
    number: int = field(repr=False)
    history: History = field(repr=False)
    checksum: int = field(repr=False)
    """Of the trace so far, which a replay has to reproduce."""


def actions(history: History, since: History = None) -> list[Action] | None:
    """Those that lead from an earlier history to this one; None if that is not its past."""
    found: list[Action] = []
    while history is not since:
        if history is None:
            return None
        history, method, arguments = history
        found.append((method, arguments))
    return found[::-1]
