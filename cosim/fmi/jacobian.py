"""Finds the Jacobian of many states in few evaluations, by moving several states at once.

States can move together if no rate depends on two of them (Curtis, Powell and Reid, 1974). What
depends on what is learnt from the differences themselves, since FMUs often declare too much, too
little or nothing. One more evaluation tests each result, so a new dependency does not go unseen.
"""

import math
import sys
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from cosim.fmi.equations import Evaluate

Doubles = NDArray[np.float64]

NUDGE = math.sqrt(sys.float_info.epsilon)
"""How far a state is moved, relative to its size."""
AGREEMENT, ROUNDING = 1e-4, 100 * sys.float_info.epsilon
"""What the test lets pass in a rate: as a share of all its differences, and of the rate itself."""


class RefusedError(Exception):
    """The FMU has given no rates for some states. The argument is what the evaluation gave."""


class Jacobian:
    """Its entries that may be other than 0 are at `rows` and `columns`, column by column."""

    def __init__(self, size: int, evaluator: Callable[[], Evaluate]) -> None:
        """An evaluation takes a time, and the addresses of the states and of the rates."""
        self._evaluator = evaluator
        self._needs: list[set[int]] = [{column} for column in range(size)]
        """For each state, its own rate and those that have been seen to depend on it."""
        self._mixture = 1 + np.arange(size) * (math.sqrt(5) - 1) / 2 % 1
        """The test moves all states, each by a share of its own."""
        self._form_groups()

    def entries(self, time: float, states: Doubles, rates: Doubles, floors: Doubles) -> Doubles:
        """At `states`, which have `rates`. A state's size is its magnitude plus its floor."""
        nudges = NUDGE * (np.abs(states) + floors)
        np.add(states, self._moves * nudges, self._trials)
        for places in self._places:
            if status := self._evaluate(time, *places):
                raise RefusedError(status)
        differences = self._results - rates
        found = differences.take(self._sources)
        shares = found * self._shares
        expected = np.bincount(self.rows, shares, len(rates))
        room = AGREEMENT * np.bincount(self.rows, np.abs(shares), len(rates))
        if (np.abs(differences[-1] - expected) > room + ROUNDING * np.abs(rates)).any():
            found = self._one_by_one(time, states, rates, nudges)
        entries: Doubles = found / nudges.take(self.columns)
        return entries

    def _one_by_one(self, time: float, states: Doubles, rates: Doubles, nudges: Doubles) -> Doubles:
        """The differences of each state alone. New dependencies are noted."""
        trial, result, found = self._trials[0], self._results[0], list[Doubles]()
        trial[:] = states
        for column, needs in enumerate(self._needs):
            trial[column] += nudges[column]
            if status := self._evaluate(time, *self._places[0]):
                raise RefusedError(status)
            trial[column] = states[column]
            differences = result - rates
            needs.update(differences.nonzero()[0].tolist())
            found.append(differences.take(sorted(needs)))
        if sum(map(len, self._needs)) > len(self.rows):
            self._form_groups()
        return np.concatenate(found)

    def _form_groups(self) -> None:
        """Put each state in the first group that it fits, beginning with the hardest."""
        size, taken = len(self._needs), list[set[int]]()
        groups = np.zeros(size, int)
        for column, needs in sorted(enumerate(self._needs), key=lambda one: -len(one[1])):
            group = next((n for n, rows in enumerate(taken) if rows.isdisjoint(needs)), len(taken))
            if group == len(taken):
                taken.append(set())
            taken[group] |= needs
            groups[column] = group
        self.rows = np.array([row for needs in self._needs for row in sorted(needs)], int)
        self.columns = np.repeat(np.arange(size), [*map(len, self._needs)])
        self._sources = groups[self.columns] * size + self.rows
        self._shares = self._mixture[self.columns]
        self._moves = np.vstack([groups == np.arange(len(taken))[:, None], self._mixture])
        self._trials, self._results = np.zeros((2, *self._moves.shape))
        pairs = zip(self._trials, self._results, strict=True)
        self._places = [(trial.ctypes.data, result.ctypes.data) for trial, result in pairs]
        self._evaluate = self._evaluator()
