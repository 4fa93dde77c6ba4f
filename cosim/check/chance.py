"""Whether two ensembles differ by more than chance.

Each array has a row for each member and a column for each feature. Members with the same number had
the same nudges, so they are compared in pairs. NaN is a metric without a value.
"""

import functools

import numpy as np

from cosim.trace import Array

FALSE_ALARMS = 0.001
"""The share of ensembles that differ by chance alone, and are still taken for a change."""
SHUFFLES = 2**14
FAR = 3
"""Chance may go so many times as far as the baseline's ensemble has seen it go."""
SLIGHT = 10
"""And so many tolerances further."""
GROUP = 3
"""So many runs that are unlike all of the baseline's are no chance."""


def differences(before: Array, now: Array, allowed: Array) -> Array:
    """By how much each pair differs beyond what is `allowed`. No value ranks above all values."""
    before, now = _ranked(before, now, allowed)
    change = now - before[: len(now)]
    beyond: Array = change - np.clip(change, -allowed, allowed)
    return beyond


def _ranked(before: Array, now: Array, allowed: Array) -> tuple[Array, Array]:
    top = 2 * np.nanmax(np.abs(np.vstack([before, now])), axis=0, initial=0) + 100 * allowed + 1
    return np.where(np.isnan(before), top, before), np.where(np.isnan(now), top, now)


def is_strange(before: Array, now: Array, tolerance: float, means: int) -> bool:
    """Whether a run did what the baseline's ensemble gives no reason to expect.

    Here the first row of each is the run itself, without a nudge. The pairs can miss a change
    that only it shows, or only the members on its side of a threshold. The first features are so
    many `means`; the rest are distances from the baseline's run, which say nothing of that run.
    """
    before, now = _ranked(before, now, np.array(tolerance))
    slight = SLIGHT * tolerance
    moved, spread = np.abs(now[0] - before[0]), np.ptp(before[1:], axis=0)
    nearest = np.abs(now[:, np.newaxis] - before).max(axis=2).min(axis=1)
    if moved[:means].max() > FAR * spread[:means].max() + slight:
        return True
    if nearest[0] > FAR * spread.max() + slight:
        return True
    # Where the members fall into groups, the spread is wide, but a new group still stands out.
    gaps = np.sort(np.abs(before[:, np.newaxis] - before).max(axis=2), axis=1)[:, 1]
    strangers = nearest > FAR * gaps.max() + slight
    return bool(strangers[0] and strangers.sum() >= GROUP)


def is_outlier(before: Array, own: Array, tolerance: float) -> bool:
    """Whether a metric is far outside all that the baseline's run and its members gave."""
    before, own = _ranked(before, own, np.array(tolerance))
    return bool(np.abs(own - before).min() > FAR * np.ptp(before) + SLIGHT * tolerance)


def is_plain(before: Array, first: Array, allowed: Array) -> bool:
    """Whether some members, such as the `first` few, are all far outside those `before`."""
    before, first = _ranked(before, first, allowed)
    margin = allowed + np.ptp(before, axis=0)
    above = first.min(axis=0) > before.max(axis=0) + margin
    below = first.max(axis=0) < before.min(axis=0) - margin
    return bool((above | below).any())


def is_systematic(changes: Array) -> bool:
    """Whether the pairs agree on a change in some feature more than chance would make them.

    If nothing has changed, the two runs of any pair could as well be swapped. So the feature that
    leans most to one side is held against the one that does after random swaps: Westfall and
    Young's permutation test, which holds its error rate for any number of related features.
    """
    changes = changes[:, changes.any(axis=0)]
    if not changes.size:
        return False
    changes = changes / np.abs(changes).max(axis=0)
    changes = (changes / np.linalg.norm(changes, axis=0)).astype(np.float32)
    leaning = np.abs(changes.sum(axis=0)).max() * (1 - 1e-5)  # so that a tie is no win
    as_far = sum(
        np.count_nonzero(np.abs(swaps @ changes).max(axis=1) >= leaning)
        for swaps in np.array_split(_swaps(len(changes)), 16)
    )
    return bool(as_far <= FALSE_ALARMS * SHUFFLES)


@functools.cache
def _swaps(pairs: int) -> Array:
    # The legacy generator's stream is the same in every version of NumPy.
    signs = np.random.RandomState(0).choice([-1.0, 1.0], (SHUFFLES, pairs))
    return signs.astype(np.float32)
