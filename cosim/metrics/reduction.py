"""The form of every metric: what it takes from a block of rows, and how blocks add up."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cosim.trace import Array, Trace


@dataclass(frozen=True)
class Reduction:
    """A metric that never needs more of a run than one block.

    Each block begins with the last row of the block before, so no interval falls between two.
    A worker has a copy of each, so they are compared with `==`.
    """

    summarise: Callable[..., Any]
    """Takes a block and the metric's arguments, and gives a small summary."""
    merge: Callable[[Any, Any], Any]
    """Takes the summaries of two successive stretches, and gives that of both."""
    finish: Callable[..., Any]
    """Takes the summary of the whole, and gives the result, or None if there is none."""
    shortest: float = 0.0
    """The seconds that it has to see. If an early end leaves it fewer, it has no value."""

    def __call__(self, trace: Any, *arguments: Any) -> Any:
        """The result for a whole trace."""
        return self.finish(self.summarise(trace, *arguments))


@dataclass(frozen=True)
class Rowwise:
    """A derived signal whose value at an instant depends on that instant only."""

    function: Callable[..., Array]
    """Takes a block and the signal's arguments, and gives a value for each row."""

    def __call__(self, trace: Any, *arguments: Any) -> Array:
        """The value at each row."""
        return self.function(trace, *arguments)

    def start(self, *arguments: Any) -> Callable[[Trace], Array]:
        """What takes the blocks of one run."""
        return lambda block: self.function(block, *arguments)


@dataclass(frozen=True)
class Moving:
    """A derived signal that remembers what it needs of earlier blocks."""

    start: Callable[..., Callable[[Trace], Array]]
    """Takes the signal's arguments, and gives what takes the blocks of one run, in order."""

    def __call__(self, trace: Trace, *arguments: Any) -> Array:
        """The value at each row of a whole trace."""
        return self.start(*arguments)(trace)
