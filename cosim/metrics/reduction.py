"""The form of every metric: what it takes from a block of rows, and how blocks add up."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from cosim.trace import Array


@dataclass(frozen=True)
class Reduction:
    """A metric that never needs more of a run than one block.

    Each block begins with the last row of the block before, so no interval falls between two.
    """

    summarise: Callable[..., Any]
    """Takes a block and the metric's arguments, and gives a small summary."""
    merge: Callable[[Any, Any], Any]
    """Takes the summaries of two successive stretches, and gives that of both."""
    finish: Callable[..., Any]
    """Takes the summary of the whole, and gives the result, or None if there is none."""

    def __call__(self, trace: Any, *arguments: Any) -> Any:
        """The result for a whole trace."""
        return self.finish(self.summarise(trace, *arguments))


@dataclass(frozen=True)
class Moving:
    """A derived signal whose value at an instant depends on little or nothing before it."""

    function: Callable[..., Array]
    """Takes a block and the signal's arguments, and gives a value for each row."""
    looks_back: float = 0.0
    """In seconds."""

    def __call__(self, trace: Any, *arguments: Any) -> Array:
        """The value at each row."""
        return self.function(trace, *arguments)
