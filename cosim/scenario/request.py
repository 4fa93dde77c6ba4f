"""A scenario as it was read, with what its user has asked of it."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cosim.scenario.reading import sweep
from cosim.scenario.reading.controllers import Call
from cosim.scenario.reading.document import Document


@dataclass(frozen=True)
class Request:
    """All that it takes to link a scenario again."""

    name: str
    path: Path | None
    document: Document
    known: frozenset[str]
    """The controllers that it, or a scenario that it extends, has listed."""
    call: Call
    """Says where users' code runs while it is examined."""
    chosen: tuple[str, ...] = ()
    """The only controllers to run, if any are named."""
    writes: tuple[str, ...] = ()
    """The signals that the caller of a `Simulation` drives."""
    period: Any = None
    """The time between two of the caller's commands; by default the run's step."""
    protection: bool = True
    """Whether interfaces' protections act."""
    cases: Sequence[sweep.Case] = ()
    known_files: Mapping[Hashable, Any] = field(default_factory=dict)
