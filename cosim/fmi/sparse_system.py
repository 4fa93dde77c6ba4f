"""Solves CVODE's linear systems for a model of many states, with SciPy's sparse LU.

FMPy's SUNDIALS has no sparse solver, and a dense one takes a time that grows with the square or
the cube of the states. So CVODE is given a dense one of size 1, whose operations are replaced.
"""

import functools
from collections.abc import Callable
from ctypes import CDLL, CFUNCTYPE, POINTER, c_double, c_int, c_void_p, cast
from typing import Any

import numpy as np
from scipy.linalg import lu_factor, lu_solve
from scipy.sparse import csc_array
from scipy.sparse.linalg import splu

from cosim.fmi.equations import Equations
from cosim.fmi.jacobian import Doubles, Jacobian, RefusedError

FACTORISE = CFUNCTYPE(c_int, c_double, *[c_void_p] * 3, c_int, POINTER(c_int), c_double)
"""CVLsLinSysFn. These types leave out the last arguments, which are of no use here."""
SOLVE = CFUNCTYPE(c_int, *[c_void_p] * 4)
DONE, TRY_SHORTER, FAILED = 0, 1, -1
FULL = 0.1
"""With more than this share of its entries, a matrix is quicker to factorise as a dense one."""


def _factorised(matrix: csc_array) -> Callable[[Doubles], Any]:
    if matrix.nnz <= FULL * matrix.shape[0] ** 2:
        solve: Callable[[Doubles], Any] = splu(matrix, panel_size=1, relax=1).solve
        return solve
    factors = lu_factor(matrix.toarray(), overwrite_a=True, check_finite=False)
    return functools.partial(lu_solve, factors, check_finite=False)


class SparseSystem:
    """The matrix is I - gamma J, where gamma follows the step size, and J is the Jacobian."""

    def __init__(self, equations: Equations, size: int, address_of: Callable[[int], int]) -> None:
        """`address_of` finds the numbers of one of CVODE's vectors."""
        self.floors = np.ones(size)
        """For each state, the size that it counts as having when it is 0."""
        self._equations = equations
        self._jacobian = Jacobian(size, functools.partial(equations.evaluator, int))
        self._matrix = csc_array((size, size))

        @functools.cache
        def view(vector: int) -> Doubles:
            return np.ctypeslib.as_array((c_double * size).from_address(address_of(vector)))

        self._view = view
        self._callbacks = FACTORISE(self._factorise), SOLVE(self._solve)

    def take_over(self, solver: c_void_p, library: CDLL) -> Any:
        """Stand in for a dense solver from `library`, and give the callback that factorises."""
        operations = cast(solver, POINTER(POINTER(c_void_p)))[1]
        factorise, solve = self._callbacks
        # The order of the operations differs between releases of SUNDIALS.
        for name, ours in (("Setup", None), ("Solve", cast(solve, c_void_p))):
            own = cast(library[f"SUNLinSol{name}_Dense"], c_void_p).value
            operations[next(n for n in range(16) if operations[n] == own)] = ours
        return factorise

    def _factorise(
        self,
        time: float,
        states: int,
        rates: int,
        _: int,
        reuse: int,
        is_new: Any,
        gamma: float,
    ) -> int:
        try:
            is_new[0] = not reuse
            if not reuse:
                self._renew(time, self._view(states), self._view(rates))
            self._matrix.data[:] = self._identity - gamma * self._entries
            self._solver = _factorised(self._matrix)
        except RefusedError as error:
            return int(error.args[0])
        except RuntimeError:  # it is singular
            return TRY_SHORTER
        except BaseException as error:
            self._equations.failure = error
            return FAILED
        return DONE

    def _renew(self, time: float, states: Doubles, rates: Doubles) -> None:
        jacobian = self._jacobian
        self._entries = jacobian.entries(time, states, rates, self.floors)
        if len(self._entries) != self._matrix.nnz:
            starts = np.searchsorted(jacobian.columns, np.arange(len(states) + 1))
            self._identity = jacobian.rows == jacobian.columns
            places = jacobian.rows.astype(np.intc), starts.astype(np.intc)
            self._matrix = csc_array((self._entries.copy(), *places))

    def _solve(self, _solver: int, _matrix: int, unknowns: int, given: int) -> int:
        try:
            self._view(unknowns)[:] = self._solver(self._view(given))
        except BaseException as error:
            self._equations.failure = error
            return FAILED
        return DONE
