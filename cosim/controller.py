"""What a controller is, and all that it may know."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Limits:
    """What an actuator can do, in the controller's own unit and for one of its periods."""

    min: float = -math.inf
    max: float = math.inf
    start: float = 0.0
    """The position before the first command."""
    rate: float = math.inf
    """The largest change in one update."""
    first_rate: float = math.inf
    """The largest change in the first update after the start or a step in the scenario's inputs."""
    off: float | None = None
    """The position outside the range at which it is off, if it can be."""


@dataclass(frozen=True)
class Context:
    """What a controller is told before its first step."""

    limits: Mapping[str, Limits] = field(default_factory=dict)
    """For each signal in `writes`."""
    seed: int = 0
    plants: Mapping[str, str] = field(default_factory=dict)
    """The SHA-256 of each plant's FMU, by the plant's name."""
    note: Callable[[str], None] = print
    """Adds a remark to the run's results."""
    stand_ins: frozenset[str] = frozenset()
    """The signals in `reads` that nothing in the run writes, so that a default stands in."""


class Controller:
    """Base class of controllers.

    The arguments of `__init__` are the scenario's `options`. One that is annotated with a unit, as
    in ``Annotated[float, "rpm"]``, is converted to it. One that is annotated as a `Path` is
    relative to the scenario file, is hashed into the results, and travels to cluster workers.
    `__init__` also runs once when the scenario is checked, so slow set-up belongs in `start`.
    """

    period: float = 1.0
    """Seconds between two steps."""
    reads: Mapping[str, str] = {}
    """The signals that `step` receives after the time, in this order and in these units."""
    fallbacks: Mapping[str, str] = {}
    """For a signal in `reads`, the one to read in a run that lacks it.

    A sensor on that other signal measures this one too, unless this one has its own.
    """
    optional: Collection[str] = ()
    """Those of `reads` that it can do without: in a run that lacks one, `step` receives None."""
    writes: Mapping[str, str] = {}
    """The signals that `step` returns, in this order and in these units."""
    records: Mapping[str, str] | Collection[str] = ()
    """Attributes to trace after each step: their names, or a mapping from name to unit.

    Each is a number, None, or a member of an `Enum`, which keeps its name.
    """

    def start(self, context: Context) -> None:
        """Prepare for a run."""

    # Subclasses name their own arguments, one for each signal in `reads`.
    step: Callable[..., Sequence[float]]
