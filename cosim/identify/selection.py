"""Sparse least squares on a Gram matrix: a blend of sources, and as many corrections as pay.

A blend has weights that are not negative and sum to one, as conductances to its sources give a
thermal mass. It cannot leave the range of its sources, so it extrapolates well. Corrections are
single terms of any sign, added greedily. Cross-validation decides how many each state gets.

The Gram matrix covers the terms and, after them, the measured states. A vector of weights on all
of these, with -1 on one state, stands for that state's error.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, optimize, sparse

from cosim.trace import Array

SIZES = (0, 0, 1, 2, 4, 8, 16, 32, 48)  # corrections for one state; the first has a plain blend
PRIOR = 3000.0  # ridge over mean square error: errors last some 30 samples, weights are about 0.1
WORKING_SET, MOST_ROUNDS = 50, 40
JITTER = 1e-11  # the least ridge for each sample, which keeps exact data solvable


@dataclass(frozen=True)
class Blends:
    """What one state's blend can be made of, as columns of weights on the terms."""

    members: sparse.csc_array
    plain: NDArray[np.bool_]  # the members of the plainest model

    def less_state(self, state: int, state_count: int) -> "Blends":
        """The members' errors. Since a blend's weights sum to one, they blend to its error."""
        states = np.zeros((state_count, len(self.plain)))
        states[state] = -1.0
        errors = sparse.vstack([self.members, sparse.csc_array(states)], format="csc")
        return Blends(errors, self.plain)


def best_weights(
    grams: Sequence[Array], counts: NDArray[np.intp], blends: Sequence[Blends]
) -> tuple[Array, float]:
    """Each state's weights on the terms, and the mean square error on the folds of `grams`."""
    whole, state_count = np.sum(grams, axis=0), len(blends)
    errors = [blend.less_state(state, state_count) for state, blend in enumerate(blends)]
    scores = np.empty((state_count, len(grams), len(SIZES)))
    for fold, (held_out, count) in enumerate(zip(grams, counts, strict=True)):
        training = Regression(whole - held_out, counts.sum() - count, state_count)
        for state, candidates in enumerate(errors):
            path = training.path(candidates)
            scores[state, fold] = [_square(held_out, error) / count for error in path]
    final = Regression(whole, counts.sum(), state_count)
    sizes = list(map(_choice, scores))
    chosen = [
        next(itertools.islice(final.path(candidates), size, None))
        for candidates, size in zip(errors, sizes, strict=True)
    ]
    return np.array(chosen)[:, :-state_count], float(scores[range(state_count), :, sizes].mean())


def _square(gram: Array, weights: Array) -> float:
    used = np.flatnonzero(weights)
    return max(float(weights[used] @ gram[np.ix_(used, used)] @ weights[used]), 0.0)


def _choice(scores: Array) -> int:
    """The smallest size that is within one standard error of the best, over the folds."""
    excess = scores - scores[:, [scores.mean(axis=0).argmin()]]
    standard_error = excess.std(axis=0, ddof=1) / np.sqrt(len(scores))
    return int(np.argmax(excess.mean(axis=0) <= standard_error))


@dataclass(frozen=True)
class Regression:
    """The training samples, as their Gram matrix."""

    gram: Array
    count: int
    state_count: int

    def path(self, blends: Blends) -> Iterator[Array]:
        """One state's error, as weights, for each of `SIZES`."""
        candidates, usable = blends.members, blends.plain.copy()
        crossed = candidates.T @ self.gram
        among = crossed @ candidates
        ridge = JITTER * self.count
        corrections: list[int] = []
        blend, error = np.zeros(len(among)), np.zeros(len(self.gram))
        for size in SIZES:
            if size:
                ridge = PRIOR * _square(self.gram, error) / self.count + JITTER * self.count
                used = np.flatnonzero(blend)
                corrections = self._extended(
                    corrections, size, error, ridge, crossed[used], among[np.ix_(used, used)]
                )
            inner = self.gram[np.ix_(corrections, corrections)] + ridge * np.eye(len(corrections))
            response = -np.linalg.solve(inner, crossed[:, corrections].T)
            blend = self._blend(among, crossed[:, corrections], response, usable, blend)
            error = candidates @ blend
            error[corrections] += response @ blend
            yield error
            usable[:] = True

    def _blend(
        self, among: Array, crossed: Array, response: Array, usable: NDArray[np.bool_], last: Array
    ) -> Array:
        """The best blend, where the corrections answer each member with its `response`.

        Few members end up in it, so it is solved for those of the last blend and some more that
        would lower the error, until there are none.
        """
        members = np.flatnonzero(last if last.any() else usable)[:WORKING_SET]
        for _ in range(MOST_ROUNDS):
            square = among[members] + crossed[members] @ response
            blend = np.zeros(len(among))
            blend[members] = _least_on_simplex(square[:, members], JITTER * self.count)
            slopes = blend[members] @ square
            enough = (1 - 1e-4) * (slopes @ blend) - JITTER * self.count
            better = np.setdiff1d(np.flatnonzero(usable & (slopes < enough)), members)
            if not len(better):
                break
            steepest = better[slopes[better].argsort()[:WORKING_SET]]
            members = np.union1d(np.flatnonzero(blend), steepest)
        return blend

    def _extended(
        self, chosen: list[int], size: int, error: Array, ridge: float, crossed: Array, among: Array
    ) -> list[int]:
        """`chosen` and the terms that most reduce `error`, by a pivoted Cholesky factorisation.

        Weight can also move between the blend's members, so those directions are taken out first.
        """
        moves = np.diff(np.eye(len(among)), axis=0)
        inner = moves @ among @ moves.T
        inner += (ridge + 1e-12 * among.trace()) * np.eye(len(inner))
        factor = np.zeros((len(moves) + size, len(self.gram)))
        factor[: len(moves)] = np.linalg.solve(np.linalg.cholesky(inner), moves @ crossed)
        novelty = self.gram.diagonal() + ridge - (factor**2).sum(axis=0)
        novelty[-self.state_count :] = np.inf
        used = np.flatnonzero(error)
        pull = error[used] @ self.gram[used]
        chosen = list(chosen)
        for index, row in enumerate(range(len(moves), len(factor))):
            novelty = np.maximum(novelty, ridge)
            is_new = index == len(chosen)
            if is_new:
                gains = np.where(np.isfinite(novelty), pull**2 / novelty, -1.0)
                if gains.max() < 0:
                    break
                chosen.append(int(gains.argmax()))
            term = chosen[index]
            length = np.sqrt(novelty[term])
            factor[row] = (self.gram[term] - factor[:row, term] @ factor[:row]) / length
            pull -= is_new * factor[row] * pull[term] / length
            novelty -= factor[row] ** 2
            novelty[term] = np.inf
        return chosen


def _least_on_simplex(square: Array, jitter: float) -> Array:
    """The weights w >= 0 with sum 1 that minimise w' square w."""
    diagonal = square.diagonal().clip(0) * (1 + 1e-9) + jitter
    norms = np.sqrt(diagonal)
    scaled = square / np.outer(norms, norms)
    np.fill_diagonal(scaled, 1 + 1e-9)
    root, order, rank, _ = linalg.lapack.dpstrf(scaled)
    root = np.triu(root)[:rank, np.argsort(order)]
    # The form is homogeneous: asking for a sum near 1 finds the direction, and scaling the rest.
    system = np.vstack([root, norms.min() / norms])
    weights = optimize.nnls(system, np.eye(len(system))[-1], maxiter=30 * len(norms))[0] / norms
    return np.asarray(weights / weights.sum())
