"""Stiff solvers for Model Exchange, one step at a time.

SUNDIALS' CVODE comes with FMPy for the common platforms. Elsewhere (Linux on ARM, macOS on Intel),
SciPy's LSODA does the job.
"""

import functools
import math
from collections.abc import Callable, Sequence
from ctypes import (
    CDLL,
    CFUNCTYPE,
    Array,
    PyDLL,
    addressof,
    byref,
    c_double,
    c_int,
    c_int64,
    c_long,
    c_void_p,
)
from functools import partial
from typing import Any, Protocol

from cosim.errors import SimulationError
from cosim.fmi.equations import Equations, absolute_tolerances
from cosim.fmi.leaps import Leaps
from cosim.fmi.model import Call
from cosim.fmi.platforms import PLATFORM, SUFFIX, package_folder

ADVICE = "check the inputs and parameters, or try another tolerance in the plant file"
DISCARDS = "the FMU returns Discard, or fails an assertion, even with the shortest step"
MANY_STATES = 150
"""From here on, CVODE works with a sparse Jacobian. Below, that would not repay SciPy's import."""


class Solver(Protocol):
    """Works on the array of states that it was created with."""

    @property
    def interpolate(self) -> Call:
        """The call that fills in the states at the equations' clock, within the last step."""

    @property
    def check(self) -> Callable[[], bool] | None:
        """After a step that was longer than asked, the call that tells at a row if it failed."""

    def restart(
        self, time: float, limit: float, tolerance: float, nominals: Sequence[float]
    ) -> None:
        """Start from the states at `time`, never to pass `limit`."""

    def extend(self, limit: float) -> None:
        """Go on from the limit that it has reached, as far as a later one."""

    def step(self, longest: float) -> float:
        """Take one step; return the time that it reaches, and leave the states at that time."""

    def close(self) -> None:
        """Free its memory."""


class NoStates:
    """For a model without continuous states."""

    check = None

    def restart(
        self, time: float, limit: float, tolerance: float, nominals: Sequence[float]
    ) -> None:
        self._time, self._limit = time, limit

    def extend(self, limit: float) -> None:
        self._limit = limit

    def step(self, longest: float) -> float:
        is_last = self._time + 1.001 * longest >= self._limit
        self._time = self._limit if is_last else self._time + longest
        return self._time

    def interpolate(self) -> int:
        return 0

    def close(self) -> None:
        pass


def create_solver(equations: Equations, states: Array[c_double], *, leaps: bool) -> Solver:
    """The best solver that this machine has. With `leaps`, its steps may be longer than asked."""
    sundials = _sundials()
    if sundials is None:
        return Lsoda(equations, states)
    return Cvode(sundials, equations, states, leaps)


@functools.cache
def _sundials() -> dict[str, CDLL] | None:
    folder = package_folder("fmpy") / "sundials" / PLATFORM
    names = ("core", "nvecserial", "sunmatrixdense", "sunlinsoldense", "cvode")
    try:
        # PyDLL keeps the interpreter's lock, which each callback would have to take again.
        return {name: PyDLL(str(folder / f"sundials_{name}{SUFFIX}")) for name in names}
    except OSError:
        return None


def _pointer(function: Any, *arguments: object) -> c_void_p:
    function.restype = c_void_p
    return c_void_p(function(*arguments))


class Cvode:
    """Backward differentiation formulas of variable order, with a dense or a sparse Jacobian."""

    BDF, ONE_STEP = 2, 2
    RATES = CFUNCTYPE(c_int, c_double, c_void_p, c_void_p)
    """Without its last argument, the user's data, which would be converted for nothing."""
    FAILURES = {
        -2: "the tolerance asks for too much accuracy",
        -3: "the error test fails even with the shortest step",
        -4: "its iteration does not converge even with the shortest step",
        **dict.fromkeys([-9, -10, -11], DISCARDS),
    }

    def __init__(
        self, sundials: dict[str, CDLL], equations: Equations, states: Array[c_double], leaps: bool
    ) -> None:
        self._core, self._cvode = core, cvode = sundials["core"], sundials["cvode"]
        self._equations, self._longest = equations, math.inf
        self._context = context = c_void_p()
        core.SUNContext_Create(0, byref(context))
        core.SUNContext_ClearErrHandlers(context)
        size, wrap = c_int64(len(states)), sundials["nvecserial"].N_VMake_Serial
        self._absolute: Any = (c_double * len(states))()
        self._vector = vector = _pointer(wrap, size, states, context)
        self._absolute_vector = _pointer(wrap, size, self._absolute, context)
        self._memory = memory = _pointer(cvode.CVodeCreate, self.BDF, context)
        self._rates = self.RATES(equations.evaluator(self._data))
        self._check(cvode.CVodeInit(memory, self._rates, c_double(0), vector))
        is_large = len(states) >= MANY_STATES
        width = c_int64(1 if is_large else len(states))
        self._matrix = _pointer(sundials["sunmatrixdense"].SUNDenseMatrix, width, width, context)
        dense, like = sundials["sunlinsoldense"], _pointer(wrap, width, states, context)
        self._linear = _pointer(dense.SUNLinSol_Dense, like, self._matrix, context)
        core.N_VDestroy(like)
        self._check(cvode.CVodeSetLinearSolver(memory, self._linear, self._matrix))
        self._sparse = None
        if is_large:
            from cosim.fmi.sparse_system import SparseSystem  # SciPy is slow to import

            self._sparse = SparseSystem(equations, len(states), self._data)
            self._check(cvode.CVodeSetLinSysFn(memory, self._sparse.take_over(self._linear, dense)))
        # Past a kink, an old Jacobian makes a wrong step look converged. A new one costs an
        # evaluation for each state, so a small model can afford it often.
        self._check(cvode.CVodeSetJacEvalFrequency(memory, c_long(min(len(states), 50))))
        # At a jump that is no event, as a `delay` passes on, seven cuts of the step are too few.
        self._check(cvode.CVodeSetMaxErrTestFails(memory, 30))
        self._limit, self._reached = c_double(), c_double()
        solver, into = (c_void_p.from_param(pointer.value) for pointer in (memory, vector))
        reached = byref(self._reached)
        self._step = partial(cvode.CVode, solver, self._limit, into, reached, self.ONE_STEP)
        self.interpolate = partial(cvode.CVodeGetDky, solver, equations.clock, 0, into)
        arrays = [(c_double * len(states))() for _ in range(3 * leaps)]
        self._spare = [(_pointer(wrap, size, one, context), one) for one in arrays]
        self._leaps = Leaps(sundials, memory, equations, self._spare) if leaps else None
        self.check: Callable[[], bool] | None = None

    def _data(self, vector: int) -> int:
        return _pointer(self._core.N_VGetArrayPointer, c_void_p(vector)).value or 0

    def restart(
        self, time: float, limit: float, tolerance: float, nominals: Sequence[float]
    ) -> None:
        cvode, memory = self._cvode, self._memory
        self._absolute[:] = absolute_tolerances(tolerance, nominals)
        if self._sparse:
            self._sparse.floors[:] = absolute_tolerances(1.0, nominals)
        self._reached.value = time
        self._check(cvode.CVodeReInit(memory, self._reached, self._vector))
        cvode.CVodeSVtolerances(memory, c_double(tolerance), self._absolute_vector)
        self.extend(limit)

    def extend(self, limit: float) -> None:
        self._limit.value = limit
        self._check(self._cvode.CVodeSetStopTime(self._memory, self._limit))

    def step(self, longest: float) -> float:
        before, step, leaps = self._reached.value, self._step, self._leaps
        if (allowed := leaps.longest(before, longest) if leaps else longest) != self._longest:
            self._longest = allowed
            self._cvode.CVodeSetMaxStep(self._memory, c_double(allowed))
        flag = step()
        if (reached := self._reached.value) <= before or flag < 0:
            self._check(flag if flag < 0 else -3)
        self.check = leaps.begin() if leaps and reached - before > 1.001 * longest else None
        return reached

    def close(self) -> None:
        self._cvode.CVodeFree(byref(self._memory))
        self._core.SUNLinSolFree(self._linear)
        self._core.SUNMatDestroy(self._matrix)
        for vector in self._vector, self._absolute_vector, *(x for x, _ in self._spare):
            self._core.N_VDestroy(vector)
        self._core.SUNContext_Free(byref(self._context))

    def _check(self, flag: int) -> None:
        if self._equations.failure:
            raise self._equations.failure
        if flag < 0:
            cause = self.FAILURES.get(flag, f"CVODE returned {flag}")
            if math.isclose(self._equations.discarded_at, self._reached.value):
                cause = DISCARDS
            raise SimulationError(
                f"the solver failed at {self._reached.value:g} s: {cause}; {ADVICE}"
            )


class Lsoda:
    """Adams' methods, or backward differentiation formulas where the equations are stiff."""

    check = None

    def __init__(self, equations: Equations, states: Array[c_double]) -> None:
        import numpy as np

        self._equations = equations
        self._states = np.frombuffer(memoryview(states))
        self._derivatives = np.zeros(len(states))
        self._vectors = addressof(states), self._derivatives.ctypes.data
        self._evaluate = equations.evaluator(int)
        self._solver: Any = None
        self._polynomial: Any = None
        self._longest = math.inf

    def _rates(self, time: float, states: Any) -> Any:
        self._states[:] = states
        if self._evaluate(min(time, self._limit), *self._vectors):
            discard = f"the FMU returned Discard for its state at {time:g} s; {ADVICE}"
            raise self._equations.failure or SimulationError(discard)
        return self._derivatives.copy()

    def restart(
        self, time: float, limit: float, tolerance: float, nominals: Sequence[float]
    ) -> None:
        self._start, self._limit, self._solver = time, limit, None
        self._tolerance, self._absolute = tolerance, absolute_tolerances(tolerance, nominals)

    def extend(self, limit: float) -> None:
        self._start, self._limit, self._solver = self._limit, limit, None

    def step(self, longest: float) -> float:
        if self._solver and not 1 <= longest / self._longest < 2:  # it takes that only at its start
            self._start, self._states[:], self._solver = self._solver.t, self._solver.y, None
        if self._solver is None:
            from scipy.integrate import LSODA

            self._longest = longest
            problem = (self._rates, self._start, self._states.copy(), self._limit)
            self._solver = LSODA(
                *problem, max_step=longest, rtol=self._tolerance, atol=self._absolute
            )
        before = self._solver.t
        failure = self._solver.step()
        if failure or not self._solver.t > before or not math.isfinite(self._solver.y.sum()):
            cause = failure or "the states are not finite"
            raise SimulationError(f"the solver failed at {before:g} s: {cause}; {ADVICE}")
        self._polynomial, self._states[:] = None, self._solver.y
        return float(self._solver.t)

    def interpolate(self) -> int:
        if (time := self._equations.clock.value) == self._solver.t:
            self._states[:] = self._solver.y
        else:
            self._polynomial = self._polynomial or self._solver.dense_output()
            self._states[:] = self._polynomial(time)
        return 0

    def close(self) -> None:
        self._solver = None
