"""The one search loop: a spread of first trials, and then CMA-ES for each aim in turn.

Runs are dear and arithmetic is cheap. So each generation of CMA-ES is ranked by an interpolation
of the trials so far, and only its most promising members are run. Nothing here depends on the
number of workers, or on the order in which runs finish.
"""

import math
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from cmaes import CMA
from scipy.interpolate import RBFInterpolator
from scipy.stats import qmc

from cosim.trace import Array

GENERATION, TRIED = 24, 4
"""The members of a generation, and how many of them are run. A large budget multiplies both."""
MOST_BATCHES = 100
FIRST_STEP = 0.2
"""The standard deviation of a first generation, as a share of each range."""
LEAST_STEP, PATIENCE = 3e-4, 6
"""CMA-ES starts afresh below this spread, or after this many generations without a gain."""
TRIES_OF_A_PLACE, PLACE = 3, 0.25
"""It starts so often from the best trial, and then from the best that is this far from all such."""


class Ranking(NamedTuple):
    """How an aim sees the trials so far."""

    keys: Sequence[Any]
    """One for each trial. The least is the best."""
    keys_if_allowed: Sequence[Any] | None = None
    """The same without regard to constraints, which has no cliff where they begin to be missed."""
    margins: Array | None = None
    """For each trial and each constraint: negative if it is missed, and NaN if it is unknown."""


Aim = Callable[[], Ranking]


def first_shares(dimension: int, count: int, corners: bool, seed: int) -> Array:
    """Points that are spread evenly. With `corners`, every other one is moved to the nearest."""
    shares: Array = qmc.LatinHypercube(dimension, seed=np.random.default_rng([seed, 0])).random(
        count
    )
    if corners:
        shares[::2] = shares[::2].round()
    return shares


def batches(
    aims: Sequence[Aim], tried: Sequence[Sequence[float]], budget: int, seed: int
) -> Generator[Array, None, None]:
    """Endless batches of shares. The caller adds each trial to `tried`, where the aims see it too.

    `budget` is the number of trials, which only decides how large a batch is.
    """
    factor = math.ceil(budget / (TRIED * MOST_BATCHES))
    strands = [
        _strand(aim, tried, factor, np.random.default_rng([seed, number]))
        for number, aim in enumerate(aims, 1)
    ]
    while True:
        for strand in strands:
            yield next(strand)


def _strand(
    aim: Aim, tried: Sequence[Sequence[float]], factor: int, random: np.random.Generator
) -> Generator[Array, None, None]:
    """The batches for one aim. It learns from the trials of all."""
    searched: list[Array] = []
    while True:
        shares, order = np.array(tried), np.argsort(_ranks(aim().keys), kind="stable")
        step = FIRST_STEP / 2
        if len(searched) % TRIES_OF_A_PLACE == 0:
            step, far = FIRST_STEP, PLACE * math.sqrt(shares.shape[1])
            for place in searched:
                order = order[np.linalg.norm(shares[order] - place, axis=1) > far]
        start = np.asarray(shares[order[0]] if len(order) else random.random(shares.shape[1]))
        size = max(GENERATION, 3 * shares.shape[1]) * factor
        strategy = CMA(start, step, seed=int(random.integers(2**31)), population_size=size)
        searched.append((yield from _descent(strategy, aim, tried, TRIED * factor)))


def _descent(
    strategy: CMA, aim: Aim, tried: Sequence[Sequence[float]], count: int
) -> Generator[Array, None, Array]:
    """Batches, until they gain no more. It gives the place where it ended."""
    best: int | None = None
    idle, ranking = 0, aim()
    while idle < PATIENCE:
        members = np.array([strategy.ask() for _ in range(strategy.population_size)])
        inside = members.clip(0, 1)  # so the ends of a range are tried too
        order = np.argsort(_predicted(members, np.array(tried), ranking), kind="stable")
        first = len(tried)
        yield np.array(_distinct(inside[order])[:count])
        ranking = aim()
        own = range(first, min(first + count, len(tried)))  # those of other aims come after these
        leader = min(
            [best, *own] if best is not None else own, key=ranking.keys.__getitem__, default=None
        )
        best, idle = leader, idle + 1 if leader == best else 0
        if inside.std(axis=0).max() < LEAST_STEP:
            break
        costs = _predicted(members, np.array(tried), ranking)
        if idle and best is not None:  # which keeps it from drifting off a narrow optimum
            worst = costs.argmax()
            members[worst], costs[worst] = tried[best], -1
        strategy.tell([*zip(members, costs, strict=True)])
    return np.array(inside[0] if best is None else tried[best])


def _distinct(shares: Iterable[Array]) -> list[Array]:
    return list({one.tobytes(): one for one in shares}.values())


def _predicted(members: Array, shares: Array, ranking: Ranking) -> Array:
    """A number that orders the members as running them probably would."""
    dimension, centre = members.shape[1], members.mean(axis=0)
    spread = np.atleast_2d(np.cov(members.T))
    whiten = np.linalg.inv(np.linalg.cholesky(spread + 1e-14 * np.eye(dimension))).T
    known, inside = (shares - centre) @ whiten, (members.clip(0, 1) - centre) @ whiten
    near = np.argsort(np.linalg.norm(known, axis=1), kind="stable")[: max(30, 8 * dimension)]

    keys = ranking.keys_if_allowed or ranking.keys
    costs = _interpolated(known[near], _ranks([keys[n] for n in near]) / len(near), inside)
    costs += 0.02 * np.linalg.norm((members - centre) @ whiten - inside, axis=1)  # back inside
    shortfall = np.zeros(len(members))
    for margins in () if ranking.margins is None else ranking.margins[near].T:
        is_known = np.isfinite(margins)
        if (margins[is_known] < 0).any():
            scaled = np.arcsinh(margins[is_known] / (np.median(abs(margins[is_known])) or 1))
            shortfall -= _interpolated(known[near][is_known], scaled, inside).clip(max=0)
    return _ranks([*zip(shortfall, costs, strict=True)])


def _interpolated(known: Array, values: Array, wanted: Array) -> Array:
    try:
        found: Array = RBFInterpolator(known, values, kernel="cubic", smoothing=1e-6)(wanted)
    except (np.linalg.LinAlgError, ValueError):  # too few trials, or all of them in one plane
        found = values[np.linalg.norm(wanted[:, None] - known, axis=2).argmin(axis=1)]
    return found


def _ranks(keys: Sequence[Any]) -> Array:
    """Equal keys have equal ranks."""
    ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return np.array([ranks[key] for key in keys], float)
