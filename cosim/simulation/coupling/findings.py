"""What one run leaves for judging it, and for repeating it more finely."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from cosim.simulation.coupling.switches import Bracket, Levels
from cosim.trace import Array


@dataclass(frozen=True)
class Guide:
    """How a run is to be stepped. The first has nothing to go by."""

    ratio: int = 1
    """How many steps it takes for each of the run before."""
    fineness: int = 1
    """The product of all ratios so far."""
    steps: Sequence[tuple[float, float]] = ()
    """Of the run before: each time at which its step changed, and the new size."""
    scales: Mapping[str, float] = field(default_factory=dict)
    levels: Levels = field(default_factory=dict)
    times: Sequence[Bracket] = ()
    is_only: bool = False
    """Whether the run cannot be repeated, since a caller or a clock has followed it."""
    trusts_states: bool = True
    """Whether FMUs that say so are taken to go back to a saved state."""


ONLY_RUN = Guide(is_only=True)


@dataclass(frozen=True)
class Findings:
    """Of a run, as far as it came."""

    guide: Guide
    """For a repeat, which only lacks its ratio."""
    count: int
    """Of its steps."""
    usual: float
    """The size of its steps, on average."""
    errors: Mapping[str, float]
    """By signal, as estimated from within the run."""
    is_plain: bool
    """Whether nothing happened that such an estimate may overlook."""
    bracket: float
    """The longest step in which a signal jumped."""
    time: Array
    outputs: Mapping[str, Array]
    """Of the coupled plants at each of `time`: all instants, unless there are very many."""
    given: Mapping[str, Array]
    """Likewise, the commands and steps that they were given."""
    own_steps: Mapping[str, float]
    """Of the plants behind those outputs that are known only now and then."""
    ranges: Mapping[str, float]
    """Of the signals that plants read, over every step."""
