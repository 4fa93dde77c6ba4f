"""Solves a loop of direct feedthrough, by Newton's method with differences for derivatives."""

import operator
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from cosim.errors import SimulationError
from cosim.simulation.ordering import in_order
from cosim.trace import Array

MOST_ITERATIONS = 30
MOST_HALVINGS = 30
NOISE = 30
"""So many times the allowed residual is the change for a derivative, and will do at worst."""

Around = Callable[[Sequence[float]], Sequence[float]]
"""Takes values for the signals at which loops are cut, and gives what comes back for them."""


class LoopError(SimulationError):
    """A loop has no solution, or none that could be found."""

    def __init__(self, loops: Sequence[Sequence[str]]) -> None:
        named = "; ".join(" -> ".join([*loop, loop[0]]) for loop in loops)
        super().__init__(
            f"the loop of direct feedthrough {named} has no solution; "
            "put a state, such as a lag, into it"
        )


def cut_open(needs: Mapping[str, Sequence[str]]) -> tuple[list[str], list[str], list[list[str]]]:
    """An order for some signals, those of them that have to be guessed for it, and the loops."""
    cuts: list[str] = []
    order, loops = in_order(needs)
    left = loops
    while left:
        cuts.append(left[0][-1])
        order, left = in_order(
            {x: [one for one in its if one not in cuts] for x, its in needs.items()}
        )
    return order, cuts, loops


class Newton:
    """Keeps its Jacobian while that serves. The first is that of plain substitution."""

    def __init__(self, count: int) -> None:
        self._inverse: NDArray[np.floating] = -np.eye(count)

    def solve(
        self, around: Around, guess: Sequence[float], allowed: Callable[[int, float], float]
    ) -> bool:
        """Whether the values came back as they went, in the last call of `around`.

        From a position and its first residual, `allowed` gives the residual that will do.
        """
        back = around(guess)
        first = [abs(y - x) for x, y in zip(guess, back, strict=True)]
        limits = list(map(allowed, range(len(first)), first))
        if all(map(operator.le, first, limits)):
            return True
        limit, point = np.array(limits), np.array(guess)

        def residual(at: Array, back: Sequence[float] | None = None) -> tuple[Array, float]:
            gap = np.subtract(back or around(at.tolist()), at)
            size = float((np.abs(gap) / limit).max())
            return gap, size if size < np.inf else np.inf

        gap, size = residual(point, back)
        is_stale = False
        for _ in range(MOST_ITERATIONS):
            if is_stale:
                deltas = np.maximum(limit * max(size / 1000, NOISE), 1e-6 * np.abs(point))
                columns = [residual(point + one)[0] - gap for one in np.diag(deltas)]
                self._invert(np.array(columns).T / deltas)
            move = self._inverse @ gap
            for halving in range(MOST_HALVINGS if is_stale else 1):
                trial = point - move / 2**halving
                new_gap, new_size = residual(trial)
                if new_size < size:
                    break
            was_stale, is_stale = is_stale, new_size > size / 10
            if new_size < size:
                point, gap, size = trial, new_gap, new_size
            elif was_stale:  # at a kink or a switch, where only substitution leads on
                point = point + gap
                gap, size = residual(point)
            if size <= 1:
                return True
        return residual(point)[1] <= NOISE

    def _invert(self, jacobian: Array) -> None:
        """A loop with a gain of 1 has an eigenvalue of 0, whatever the units of its signals."""
        is_regular = np.isfinite(jacobian).all() and min(abs(np.linalg.eigvals(jacobian))) > 1e-8
        self._inverse = np.linalg.inv(jacobian if is_regular else -np.eye(len(jacobian)))
