"""What one run leaves for judging it, and for repeating it more finely."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cosim.simulation.coupling.switches import Bracket, Levels
from cosim.trace import Array


class Kink(NamedTuple):
    """Where an output has turned abruptly, and none of its plant's inputs has."""

    output: str
    effect: float
    """How far the turn takes it in a whole `step`, or its jump, as a share of its range."""
    late: float
    """By how much of a `step` it may have come early or late."""
    is_sharp: bool
    """Whether it may be a threshold, and no mere curve."""
    start: float
    end: float
    """Of the time in which its cause lies."""
    levels: Mapping[str, tuple[float, ...]]
    """The moving inputs at those two times."""

    @property
    def error(self) -> float:
        """As a share of the output's range."""
        return abs(self.effect) * self.late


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
    kinks: Sequence[Kink] = ()
    """The sharp ones."""
    events: Sequence[tuple[float, int]] = ()
    """The time and the block of each that a plant has told of."""
    has_edges: bool = False
    """Whether to look for jumps at the very instants."""
    samplers: frozenset[int] = frozenset()
    """The blocks whose outputs have done so, and which may sample their inputs there."""
    responses: Mapping[int, bytes | bool] = field(default_factory=dict)
    """By block, what is known of whether it follows the slopes of its inputs."""
    is_only: bool = False
    """Whether the run cannot be repeated, since a caller or a clock has followed it."""
    trusts_states: bool = True
    """Whether FMUs that say so are taken to go back to a saved state."""


ONLY_RUN = Guide(is_only=True)


class History(NamedTuple):
    """The values of a run at all its instants, unless there are very many."""

    time: Array
    outputs: Mapping[str, Array]
    """Of the coupled plants."""
    given: Mapping[str, Array]
    """The commands and steps that they were given."""
    own_steps: Mapping[str, float]
    """For the outputs that are known only now and then, the step of their plant."""
    ranges: Mapping[str, float]
    """Of the signals that plants read, over every step."""
    surges: Mapping[str, float]
    """The range of each output over the two sides of its jumps."""
    switches: Sequence[float] = ()
    """The times of the state events that one plant may have caused in another."""


class Inside(NamedTuple):
    """What a run can tell of its own error."""

    errors: Mapping[str, float]
    """By signal, as a share of its range. They are meant to be too high rather than too low."""
    sags: Mapping[str, float]
    """By output, their sum. It falls with the step where errors are of the second order."""
    is_calm: bool
    """Whether no signal has swung so often that an error may have grown in any way."""
    solving: float
    """The loosest tolerance that is stated for a plant's solver."""


class Findings(NamedTuple):
    """Of a run that has come to its end."""

    guide: Guide
    """For a repeat, which only lacks its ratio."""
    steps: int
    bracket: float
    """The longest step in which a signal jumped."""
    went_back: bool
    """Whether the FMUs' states were saved."""
    inside: Inside
    kinks: Sequence[Kink]
    history: History
