"""The stretches of time in which something is amiss: how long they last, and how often they come.

A stretch begins at its first instant, and ends at the first instant at which all is well again.
"""

import math

import numpy as np
from numpy.typing import NDArray

from cosim.plan.requirement import Requirement
from cosim.trace import Array

MOST_SHOWN = 200
ROUNDING = 1e-14
"""Of a time, so that 0.1 s after 0.2 s is 0.3 s."""

Truths = NDArray[np.bool_]


class Stretches:
    """Those of one requirement. It keeps a bounded number, and the starts within a count's time."""

    def __init__(self, requirement: Requirement) -> None:
        self._requirement = requirement
        self.open_since: float | None = None
        """The start of the stretch that is under way."""
        self.longest = 0.0
        self.ended = 0
        self.first_violation: float | None = None
        self.count = 0
        """The most that lasted long enough, within a count's time."""
        self.spread = 1.0
        """From 0 to 1: how far one more was from falling into that time."""
        self._starts = np.empty(0)
        self._violations = np.empty((0, 2))

    def add(self, time: Array, amiss: Truths, well: Truths | None = None) -> None:
        """Take the next instants. With `well`, what is amiss once stays so until it is well."""
        was_open = self.open_since is not None
        if well is not None:
            said = np.maximum.accumulate(np.where(amiss | well, np.arange(len(time)), -1))
            amiss = np.where(said < 0, was_open, ~well[said])
        edges = time[np.diff(amiss, prepend=was_open)]
        if self.open_since is not None:
            edges = np.append(self.open_since, edges)
        self.open_since = float(edges[-1]) if len(edges) % 2 else None
        starts, ends = edges[: len(edges) // 2 * 2].reshape(-1, 2).T
        self.ended += len(starts)
        self._take(starts, ends, ends > (starts + self._requirement.allowed) * (1 + ROUNDING))

    def close(self, end: float) -> None:
        """End the stretch that is under way. `open_since` stays only if it decides nothing."""
        if self.open_since is not None:
            deadline = self.open_since + self._requirement.allowed
            is_long = deadline <= last_deadline(self._requirement, end)
            self._take(np.array([self.open_since]), np.array([end]), np.array([is_long]))
            self.open_since = None if is_long else self.open_since

    def violations(self) -> tuple[tuple[float, float], ...]:
        """When each of those that break the requirement begins and ends."""
        return tuple((start, end) for start, end in self._violations.tolist())

    def _take(self, starts: Array, ends: Array, is_long: Truths) -> None:
        self.longest = float(np.max(ends - starts, initial=self.longest))
        starts, ends = starts[is_long], ends[is_long]
        if self._requirement.most is not None and len(starts):
            too_many = self._counted(starts) > self._requirement.most
            starts, ends = starts[too_many], ends[too_many]
        if len(starts):
            if self.first_violation is None:
                self.first_violation = round(float(starts[0]) + self._requirement.allowed, 9)
            self._violations = _fewer(np.vstack([self._violations, np.c_[starts, ends]]))

    def _counted(self, starts: Array) -> NDArray[np.intp]:
        """For each of the next starts, how many there are in the time that ends with it."""
        per = self._requirement.per
        if per == math.inf:
            self.count += len(starts)
            return np.arange(self.count - len(starts), self.count) + 1
        known = np.concatenate([[-np.inf], self._starts, starts])
        before = known.searchsorted(starts * (1 + ROUNDING) - per, "right") - 1
        counts = np.arange(len(known) - len(starts), len(known)) - before
        spreads = ((starts - known[before]) / per - 1).clip(0, 1)
        if (most := int(counts.max())) >= self.count:
            earlier = self.spread if most == self.count else 1.0
            self.count, self.spread = most, float(spreads[counts == most].min(initial=earlier))
        self._starts = known[known > starts[-1] - 2 * per]
        return counts


def last_deadline(requirement: Requirement, end: float) -> float:
    """The latest that is decided by `end`. A `within` has only to come, but a `for` has to pass."""
    has_to_pass = requirement.allowed and not requirement.when
    return end * (1 - ROUNDING) if has_to_pass else end * (1 + ROUNDING)


def _fewer(stretches: Array) -> Array:
    """At most `MOST_SHOWN`, which cover all: the shortest pauses between them are closed."""
    if len(stretches) <= MOST_SHOWN:
        return stretches
    pauses = stretches[1:, 0] - stretches[:-1, 1]
    kept = np.sort(pauses.argsort(kind="stable")[1 - MOST_SHOWN :])
    return np.column_stack(
        [stretches[np.append(0, kept + 1), 0], stretches[np.append(kept, -1), 1]]
    )
