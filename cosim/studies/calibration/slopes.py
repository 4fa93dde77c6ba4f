"""How the residuals change with each parameter, by differences that stand above the noise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import lsq_linear

from cosim.studies.calibration.residuals import Weighting
from cosim.studies.ranges import Variation
from cosim.trace import Array

STEP = 1e-3
"""The first that is tried, as a share of the parameter's size."""
LONGEST_STEP = 0.2
"""As a share of its range."""
NUDGE = 1e-7
"""A share of the range that is too small to have an effect of its own."""
NOISY = 0.01
"""The next step is longer if the solver's noise is a greater share of its effect."""
ROUGH = 0.03
"""A longer step is tried if the slopes on two sides differ by more."""

Column = tuple[Array, Array]
"""The slope of each residual, and its error."""
Evaluate = Callable[[Sequence[Array]], list[Array | None]]
"""From points, as shares of the ranges, to their residuals; None where a run fails."""


class NoSlopeError(Exception):
    """The runs fail on both sides of a point."""


@dataclass(frozen=True, eq=False)
class Linearisation:
    """The weighted least-squares problem near a point."""

    shares: Array
    residuals: Array
    jacobian: Array
    errors: Array
    """For each parameter, the length of the error in its column of the weighted Jacobian."""
    weighting: Weighting
    noise: float
    """The length of the solver's noise in the weighted residuals."""

    @property
    def resolution(self) -> float:
        """A change of the cost that does not matter, or that this noise would hide."""
        return self.weighting.resolution + 2 * self.noise

    @cached_property
    def _system(self) -> tuple[Array, Array]:
        """Its errors damp the directions in which a Jacobian says nothing."""
        scaled = self.jacobian * self.weighting.slopes(self.residuals)[:, None]
        target = np.append(-self.weighting.scaled(self.residuals), 0 * self.errors)
        basis, triangle = np.linalg.qr(np.vstack([scaled, np.diag(self.errors)]))
        return triangle, basis.T @ target

    @cached_property
    def step(self) -> Array:
        """Gauss and Newton's, within the ranges."""
        return np.asarray(lsq_linear(*self._system, (-self.shares, 1 - self.shares), "bvls").x)

    @property
    def gain(self) -> float:
        """By how much that step would lower the cost."""
        matrix, target = self._system
        return float(np.sum(target**2) - np.sum((target - matrix @ self.step) ** 2))


class Differences:
    """Takes Jacobians, each in one batch of runs, and remembers the steps that serve."""

    def __init__(self, evaluate: Evaluate, variations: Sequence[Variation]) -> None:
        self._evaluate, self._variations = evaluate, variations
        self._factors = np.ones(len(variations))
        self._noise: Array | None = None
        self._last, self._is_faint = np.empty(0), np.zeros(len(variations), bool)

    def at(self, shares: Array, weighting: Weighting, *, exact: bool) -> Linearisation:
        """By one step for each parameter, or if `exact` by two, which also show its error."""
        [residuals] = self._evaluate([shares])
        assert residuals is not None
        if self._noise is None or exact:
            self._noise = self._solver_noise(shares, residuals)
        if not np.array_equal(shares, self._last):  # at the same point, its runs serve again
            self._last, self._factors = shares, self._factors * np.where(self._is_faint, 3, 1)
        steps = self._steps(shares)
        found = self._columns(shares, residuals, dict(enumerate(steps)), 1 + exact)
        if len(found) < len(shares):
            raise NoSlopeError
        if exact:
            self._lengthen_rough(shares, residuals, found, weighting.weights)
        slopes, errors = zip(*(found[at] for at in range(len(shares))), strict=True)
        lengths, errors, [noise] = (
            np.linalg.norm(x * weighting.weights, axis=1) for x in (slopes, errors, [self._noise])
        )
        self._is_faint = (NOISY * lengths * steps < noise) & (self._factors < 20)
        errors = np.maximum(errors, 1e-6 * np.maximum(lengths, 1))
        return Linearisation(shares, residuals, np.column_stack(slopes), errors, weighting, noise)

    def _solver_noise(self, shares: Array, residuals: Array) -> Array:
        """What changes when next to nothing does. A solver then takes other steps."""
        [nudged] = self._evaluate([shares + NUDGE * np.where(shares < 0.5, 1, -1)])
        return 0 * residuals if nudged is None else nudged - residuals

    def _lengthen_rough(
        self, shares: Array, residuals: Array, found: dict[int, Column], weights: Array
    ) -> None:
        """Replace the columns whose two sides disagree, as they do where results move in jumps."""

        def roughness(column: Column) -> float:
            length, error = np.linalg.norm(column * weights, axis=1)
            return float(min(error / length, 0.5)) if length else 0.5

        rough = [at for at in found if roughness(found[at]) > ROUGH]
        trying = self._steps(shares)
        while rough := [at for at in rough if trying[at] < LONGEST_STEP]:
            trying = np.minimum(5 * trying, LONGEST_STEP)
            longer = self._columns(shares, residuals, {at: trying[at] for at in rough}, 2)
            rough = []
            for at, column in longer.items():
                old, new = roughness(found[at]), roughness(column)
                if new < old or not found[at][0].any():
                    found[at] = column
                    self._factors[at] *= trying[at] / self._steps(shares)[at]
                rough += [at] * (ROUGH < new <= old)  # once it grows, it is curvature

    def _steps(self, shares: Array) -> Array:
        sizes = [
            1 / np.log(one.high / one.low)
            if one.log
            else np.clip(abs(one.at(share)) / (one.high - one.low), 0.01, 1)
            for one, share in zip(self._variations, shares, strict=True)
        ]
        return np.asarray(np.minimum(STEP * self._factors * sizes, LONGEST_STEP))

    def _columns(
        self, shares: Array, residuals: Array, steps: dict[int, float], count: int
    ) -> dict[int, Column]:
        """The slope and its error for each parameter that has `count` neighbours which run."""
        untried = {
            at: [x for x in (step, -step, 2 * step, -2 * step) if 0 <= shares[at] + x <= 1]
            for at, step in steps.items()
        }
        secants: dict[int, dict[float, Array]] = {at: {} for at in steps}
        while moves := [(at, x) for at in steps for x in untried[at][: count - len(secants[at])]]:
            points = [shares + move * np.eye(len(shares))[at] for at, move in moves]
            for (at, move), there in zip(moves, self._evaluate(points), strict=True):
                untried[at].remove(move)
                if there is not None:
                    secants[at][move] = (there - residuals) / move
        return {at: _slope(its) for at, its in secants.items() if len(its) == count}


def _slope(secants: dict[float, Array]) -> Column:
    if len(secants) == 1:
        [slope] = secants.values()
        return slope, STEP * slope
    (a, first), (b, second) = secants.items()
    return (b * first - a * second) / (b - a), (first - second) * a / (a - b)
