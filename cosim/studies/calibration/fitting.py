"""The search: SciPy's least squares under weights that follow the residuals, from some starts."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.optimize import least_squares

from cosim.studies.calibration.residuals import Observations, Weighting
from cosim.studies.calibration.slopes import Differences, Evaluate, Linearisation, NoSlopeError
from cosim.studies.ranges import Variation
from cosim.trace import Array

Verdict = Literal["converged", "unconfirmed", "poor", "stalled", "out_of_budget", "compared"]

MOST_REWEIGHINGS = 30
FURTHER_STARTS = 3
FURTHER_STARTS_IF_POOR = 8
STALLED = 200
"""Resolutions that may be left to gain where no step helps: about two standard errors."""
INSIDE = 1e-8
"""SciPy would move a start off a bound, and so ask for another run."""


class BudgetSpentError(Exception):
    """The runs that were asked for are more than are left."""


class NoStartError(Exception):
    """The runs fail at every point from which the search could go on."""


class _PauseError(Exception):
    """Leaves `least_squares`, whose own criteria know nothing of the noise."""


@dataclass(frozen=True, eq=False)
class Solution:
    """Where a search has ended, and why."""

    shares: Array
    residuals: Array
    verdict: Verdict
    linearisation: Linearisation | None = None
    """Only at a minimum whose surroundings mean something."""
    rivals: tuple[Array, ...] = ()
    """Other minima that fit as well."""
    minima: int = 1
    """How many different ones the starts have ended in."""


@dataclass(frozen=True, eq=False)
class _Minimum:
    shares: Array
    weighting: Weighting
    linearisation: Linearisation | None = None


class Fitter:
    """One search. `evaluate` should remember its last answers, and may run out of budget.

    `refine` is told each signal's noise, and says whether that has changed what `evaluate` gives.
    """

    def __init__(
        self,
        evaluate: Evaluate,
        refine: Callable[[Array, Weighting], bool],
        observed: Observations,
        variations: Sequence[Variation],
        seed: int,
    ) -> None:
        self._evaluate, self._refine, self._observed = evaluate, refine, observed
        self._differences = Differences(evaluate, variations)
        self._random, self._size = np.random.default_rng(seed), len(variations)
        self._latest: _Minimum | None = None
        """How far the present descent has come."""

    def first_start(self, shares: Array) -> Array:
        """That point, or another if the runs fail there."""
        shares = np.clip(shares, INSIDE, 1 - INSIDE)
        if self._evaluate([shares])[0] is not None:
            return shares
        if (other := self._promising(4 * self._size + 8)) is None:
            raise NoStartError
        return other

    def fit(self, start: Array, check: Callable[[Array, Array], None] | None = None) -> Solution:
        """Descend from a start at which the runs succeed. If doubt is left, also from others.

        `check` sees the start and its Jacobian first, and may refuse them.
        """
        best: _Minimum | None = None
        others: list[_Minimum] = []
        try:
            with contextlib.suppress(NoSlopeError):
                near = self._differences.at(start, self._reach(start, False).weighting, exact=False)
                if check:
                    check(start, near.jacobian)
            best = self._polished(self._descend(start))
            while not best.weighting.is_clean:
                is_poor = bool(best.weighting.lost)
                if len(others) >= (FURTHER_STARTS_IF_POOR if is_poor else FURTHER_STARTS):
                    break
                other = self._promising(16 * self._size + 32 if is_poor else self._size + 4)
                found = best if other is None else self._descend(other, known=best)
                is_same = _agree(found, best)
                if not is_same and self._badness(found) < self._badness(best):
                    best, found = self._polished(found), best
                others.append(found)
                if is_same and (not is_poor or len(others) >= FURTHER_STARTS):
                    break
        except BudgetSpentError:
            assert self._latest is not None
            if best is None or self._is_better(self._latest, best):
                shares, residuals = self._latest.shares, self._latest.weighting.residuals
                return Solution(shares, residuals, "out_of_budget")
            return _concluded(best, others, "unconfirmed")
        return _concluded(best, others, "converged")

    def _badness(self, minimum: _Minimum) -> float:
        return self._observed.badness(minimum.weighting.residuals)

    def _is_better(self, one: _Minimum, other: _Minimum) -> bool:
        return not _agree(one, other) and self._badness(one) < self._badness(other)

    def _promising(self, count: int) -> Array | None:
        """The best point of a Latin hypercube."""
        cells = self._random.random((count, self._size)).argsort(axis=0)
        points = [*(cells + self._random.uniform(0.01, 0.99, cells.shape)) / count]
        ranks = [np.inf if x is None else self._observed.badness(x) for x in self._evaluate(points)]
        return points[np.argmin(ranks)] if min(ranks) < np.inf else None

    def _polished(self, minimum: _Minimum) -> _Minimum:
        """With rows that are close enough, exact slopes, and a last step that may reach a bound."""
        while self._refine(minimum.shares, minimum.weighting):
            minimum = self._descend(minimum.shares)
        minimum = self._descend(minimum.shares, exact=True)
        if (near := minimum.linearisation) is not None:
            ends = np.clip(near.shares + near.step, 0, 1).round(12)
            if (there := self._evaluate([ends])[0]) is not None:
                cost = near.weighting.cost
                if cost(there) <= cost(near.residuals) + 2 * near.resolution:
                    return _Minimum(ends, Weighting(self._observed, there), near)
        return minimum

    def _descend(
        self, shares: Array, *, exact: bool = False, known: _Minimum | None = None
    ) -> _Minimum:
        """To the nearest minimum, or until it is plain that this is the `known` one.

        Outliers are told only near a minimum. Before, they may be what has yet to be fitted.
        """
        rejects, is_stuck = exact, False
        for _ in range(MOST_REWEIGHINGS):
            here = self._reach(shares, rejects)
            if known and _agree(here, known):
                return here
            try:
                near = self._differences.at(shares, here.weighting, exact=exact)
            except NoSlopeError:
                return here
            if near.gain > near.resolution and not is_stuck:
                shares = self._improved(near, exact, known)
                after = near.weighting.cost(self._residuals(shares))
                is_stuck = near.weighting.cost(near.residuals) - after < near.resolution
            elif rejects:
                is_minimum = near.gain < STALLED * here.weighting.resolution + 2 * near.resolution
                return _Minimum(shares, here.weighting, near if is_minimum else None)
            else:
                rejects, is_stuck = True, False
        return here

    def _reach(self, shares: Array, rejects: bool) -> _Minimum:
        if (residuals := self._evaluate([shares])[0]) is None:  # it ran before, on fewer rows
            raise NoStartError
        weighting = Weighting(self._observed, residuals, rejects=rejects)
        self._latest = _Minimum(shares, weighting)
        return self._latest

    def _residuals(self, shares: Array) -> Array:
        [found] = self._evaluate([shares])
        return np.full(len(self._observed.values), np.inf) if found is None else found

    def _improved(self, start: Linearisation, exact: bool, known: _Minimum | None) -> Array:
        """The minimum under the weights of `start`, or the point at which they are outdated."""
        weighting, reached = start.weighting, start.shares
        # SciPy's first step may be as long as its start, so that is 1 for every parameter.
        origin = start.shares - 1

        def shares_of(x: Array) -> Array:
            return start.shares if (x == 1).all() else np.clip(x + origin, INSIDE, 1 - INSIDE)

        def scaled(x: Array) -> Array:
            found = self._residuals(shares_of(x))
            return weighting.scaled(found) if np.isfinite(found[0]) else found

        def jacobian(x: Array) -> Array:
            nonlocal reached
            here = self._reach(reached := shares_of(x), rejects=not weighting.kept.all())
            is_outdated = abs(np.log(here.weighting.noise / weighting.noise)).max() > 1
            if is_outdated or (known and _agree(here, known)):
                raise _PauseError
            near = self._differences.at(reached, weighting, exact=exact)
            if near.gain <= near.resolution:
                raise _PauseError
            return near.jacobian * weighting.slopes(near.residuals)[:, None]

        with contextlib.suppress(_PauseError, NoSlopeError):
            least = start.resolution / max(weighting.cost(start.residuals), 1) / 4
            ones, bounds = np.ones(self._size), (-origin, 1 - origin)
            found = least_squares(scaled, ones, jacobian, bounds, ftol=least, xtol=1e-6, gtol=None)
            return shares_of(found.x)
        return reached


def _agree(one: _Minimum, other: _Minimum) -> bool:
    """Whether two fits predict the same, to a small part of the noise."""
    apart = (one.weighting.residuals - other.weighting.residuals) * other.weighting.weights
    return bool(np.sum(apart**2) < STALLED / 4 * other.weighting.resolution)


def _concluded(best: _Minimum, others: Sequence[_Minimum], verdict: Verdict) -> Solution:
    weighting, near = best.weighting, best.linearisation
    if weighting.lost or near is None:
        verdict, near = "poor" if weighting.lost else "stalled", None
    limit = weighting.cost(weighting.residuals) + STALLED / 4 * weighting.resolution
    rivals = tuple(x.shares for x in others if weighting.cost(x.weighting.residuals) < limit)
    every = [best, *others]
    minima = sum(not any(_agree(x, y) for y in every[:at]) for at, x in enumerate(every))
    return Solution(best.shares, weighting.residuals, verdict, near, rivals, minima)
