"""What a run has to do, or must not do, at every instant."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Condition:
    """A formula that is true or false, and can say by how much."""

    code: str
    """With its conversions, for `formula.margins`."""
    signals: tuple[str, ...]
    """The signal at each position in its code."""
    scales: tuple[float, ...] = ()
    """For each of its comparisons, what brings the gap between the two sides to its unit."""
    units: tuple[str, ...] = ()


@dataclass(frozen=True)
class Requirement:
    """A condition that must not last or come too often, or that must follow another in time."""

    text: str
    """Its keys and their values, as they were typed."""
    place: str
    condition: Condition | None
    """None if the run lacks a signal for it."""
    wanted: bool = False
    """Whether the condition should hold, as with `always` and `then`."""
    allowed: float = 0.0
    """How long it may be otherwise: `for`, or `within`."""
    when: Condition | None = None
    most: int | None = None
    """How often it may come, if it is counted."""
    per: float = math.inf
    span: tuple[float, float] = (0.0, math.inf)
    """A negative time counts from the end."""
    accepts_stop: bool = False
    """Whether the scenario expects that an FMU may end the run early."""

    @property
    def signals(self) -> tuple[str, ...]:
        """Those that it reads."""
        read = (signal for one in (self.condition, self.when) if one for signal in one.signals)
        return tuple(signal for signal in dict.fromkeys(read) if signal != "time")
