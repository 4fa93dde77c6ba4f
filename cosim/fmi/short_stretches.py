"""Takes the short stretches between two changes of a plant's inputs in a few explicit steps.

A stiff solver has to begin each stretch at first order: that is some ten steps and a Jacobian. A
Runge-Kutta method has nothing to build up, and mostly needs one step. This one is Dormand and
Prince's of order 5 (Hairer, Nørsett and Wanner, Solving Ordinary Differential Equations I, II.5-6).
"""

import math
from collections.abc import Callable, Sequence
from ctypes import Array, addressof, c_double

import numpy as np
from numpy.typing import NDArray

from cosim.fmi.equations import Equations, absolute_tolerances
from cosim.fmi.model import Call
from cosim.fmi.solvers import Solver

NODES = (1 / 5, 3 / 10, 4 / 5, 8 / 9, 1.0, 1.0)
TABLEAU = np.array(
    [
        [1 / 5, 0, 0, 0, 0, 0, 0],
        [3 / 40, 9 / 40, 0, 0, 0, 0, 0],
        [44 / 45, -56 / 15, 32 / 9, 0, 0, 0, 0],
        [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729, 0, 0, 0],
        [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656, 0, 0],
        [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84, 0],
    ]
)
"""For each node, the shares of the seven rates in its states. The last gives the step's result."""
ERROR = np.array([71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40])
"""The same for the result's distance from one of order 4."""
BULGE = np.array(
    [
        -12715105075 / 11282082432,
        0,
        87487479700 / 32700410799,
        -10690763975 / 1880347072,
        701980252875 / 199316789632,
        -1453857185 / 822651844,
        69997945 / 29380423,
    ]
)
_FIRST, _LAST, _CHANGE = np.eye(7)[0], np.eye(7)[6], TABLEAU[-1]
BETWEEN = np.array([_CHANGE, _FIRST - _CHANGE, 2 * _CHANGE - _FIRST - _LAST, BULGE])
"""The shares of the rates in the terms of the polynomial that interpolates within a step."""

FIXED_SHARES, SHARES_OF_SIZE = np.zeros((2, 2, len(NODES), len(NODES) + 3))
FIXED_SHARES[0, :, 0], SHARES_OF_SIZE[0, :, 2:] = 1, TABLEAU
FIXED_SHARES[1, :, 2:], SHARES_OF_SIZE[1, :, 1] = np.eye(7)[1:] - _FIRST, np.negative(NODES)
"""Each node's states, and how far its rates stray, as sums of the terms of `ShortStretches`. The
shares have a fixed part, and one that grows with the step's size."""

MOST_TRIES = 4
"""Of steps in a stretch. More would cost as much as the stiff solver."""
SETBACK, RECOVERY = 0.25, 1.15
"""Factors on the step size: when a stretch is given up, and for each that is then not tried."""
NUDGE = 1e-6
"""The change of the states, relative to their size, with which their curvature is measured."""
LEAST_STRAY, MOST_STRAY = 1e-5, 1e-2
"""How far a trial may lead from that curve in a step, likewise: as far as the states move, within
these bounds."""


class _UnsuitableError(Exception):
    """The stretch needs the stiff solver."""


class ShortStretches:
    """A `Solver` that leaves to a stiff one whatever is long, stiff or refused by the FMU.

    On stiff equations, the trial states of an explicit step run wild, and an FMU may not survive
    them. So a step is given up as soon as its rates stray from the course that they began on.
    """

    def __init__(self, equations: Equations, states: Array[c_double], stiff: Solver) -> None:
        self._equations, self._evaluate, self._stiff = equations, equations.evaluator(int), stiff
        self.interpolate: Call = stiff.interpolate
        self._states = np.frombuffer(memoryview(states))
        self._terms = terms = np.zeros((len(NODES) + 3, len(states)))
        """The states at its time; and of its last step, their second derivative and the rates."""
        self._reached, self._curvature, self._first = terms[:3]
        self._rates, self._address = terms[2:], addressof(states)
        self._places = range(terms.ctypes.data, terms.ctypes.data + terms.nbytes, terms.strides[0])
        self._shares = np.zeros((2, len(NODES), len(terms)))
        self._stages = [*zip(NODES, *self._shares, self._places[3:], strict=True)]
        self._size = math.inf
        """That of the next step, as the errors so far suggest."""
        self._tries = 0
        self.check: Callable[[], bool] | None = None
        self._is_explicit = False
        self._nominals: Sequence[float] = ()

    def restart(
        self, time: float, limit: float, tolerance: float, nominals: Sequence[float]
    ) -> None:
        self._time, self._limit, self._tolerance = time, limit, tolerance
        self._is_explicit, self._tries, self.interpolate = True, MOST_TRIES, self._interpolate
        self._reached[:] = self._states
        if nominals != self._nominals:
            self._nominals, self._floors = nominals, np.array(absolute_tolerances(1.0, nominals))

    def extend(self, limit: float) -> None:
        self._limit = limit
        if self._is_explicit:  # the inputs have stayed, so this may become a long stretch
            self._hand_over()
        else:
            self._stiff.extend(limit)

    def step(self, longest: float) -> float:
        if self._is_explicit:
            rest, self.check = self._limit - self._time, None
            if rest <= longest and rest <= self._size * self._tries:
                try:
                    return self._explicit_step(rest)
                except _UnsuitableError:
                    self._size = SETBACK * min(self._size, rest / MOST_TRIES)
                    self._terms[1:] = 0  # a NaN would outlast its share of 0
            self._size *= RECOVERY
            self._hand_over()
        reached, self.check = self._stiff.step(longest), self._stiff.check
        return reached

    def close(self) -> None:
        self._stiff.close()

    def _hand_over(self) -> None:
        self._states[:] = self._reached
        self._is_explicit, self.interpolate = False, self._stiff.interpolate
        self._stiff.restart(self._time, self._limit, self._tolerance, self._nominals)

    def _explicit_step(self, rest: float) -> float:
        speed = self._set_out(rest)
        while rest <= self._size * self._tries:
            self._tries -= 1
            size = rest / max(1, math.ceil(rest / self._size))
            end = self._limit if size == rest else self._time + size
            error = self._error_of_step(size, end, min(speed * size + LEAST_STRAY, MOST_STRAY))
            factor = max(0.2, 0.9 * (error + 1e-4) ** -0.2)
            if error <= 1:
                # A step that the limit has cut short says little about longer ones.
                self._size = max(size * factor, self._size) if factor > 2 else size * factor
                self._time, self._taken, self._reached[:] = end, size, self._states
                return end
            self._size = size * factor
        raise _UnsuitableError

    def _set_out(self, rest: float) -> float:
        """Find the first two derivatives, limit the step by them, and give the states' speed."""
        states, first, curvature = self._states, self._first, self._curvature
        states[:] = self._reached
        self._fill_in(self._time, self._places[2])
        self._scales = np.abs(states) + self._floors
        nudge = NUDGE / (self._relative(first) + 100 * NUDGE / rest)
        states += nudge * first
        self._fill_in(self._time + nudge, self._places[1])
        curvature -= first
        curvature /= nudge
        self._scales += min(rest, self._size) * np.abs(first)  # a state may be passing through 0
        speed = self._relative(first)
        if bend := self._relative(curvature):
            self._size = min(self._size, max(speed / bend, math.sqrt(LEAST_STRAY / bend)))
        return speed

    def _error_of_step(self, size: float, end: float, leeway: float) -> float:
        """Leave a step's result in the states, and give its error as a share of the tolerance."""
        np.add(FIXED_SHARES, size * SHARES_OF_SIZE, self._shares)
        for node, in_states, in_stray, place in self._stages:
            in_states.dot(self._terms, self._states)
            self._fill_in(end - (1 - node) * size, place)
            if size * self._relative(in_stray.dot(self._terms)) > leeway:
                raise _UnsuitableError
        error = size * self._relative(ERROR.dot(self._rates))
        return error / (self._tolerance * math.sqrt(len(self._states)))

    def _fill_in(self, time: float, place: int) -> None:
        """Have the FMU put the rates of the states at the address `place`."""
        if self._evaluate(time, self._address, place):
            raise self._equations.failure or _UnsuitableError

    def _relative(self, changes: NDArray[np.float64]) -> float:
        if not (length := math.hypot(*(changes / self._scales).tolist())) < math.inf:
            raise _UnsuitableError
        return length

    def _interpolate(self) -> int:
        ahead = (self._time - self._equations.clock.value) / self._taken
        done, both = 1 - ahead, ahead * (1 - ahead)
        shares = self._taken * np.array([-ahead, both, both * done, both * both]).dot(BETWEEN)
        np.add(self._reached, shares.dot(self._rates), self._states)
        return 0
