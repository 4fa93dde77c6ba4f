"""Lets CVODE take steps of several rows, and checks each of those rows afterwards.

Such a leap can pass over a pulse, or a peak of latent heat. The FMU's rates at a row then differ
from the slope of the solver's polynomial, and to compare them costs less than a step.
"""

import math
from collections.abc import Callable
from ctypes import CDLL, Array, addressof, c_double, c_void_p
from functools import partial

from cosim.fmi.equations import Equations

LONGEST = 10
"""In rows."""
MOST_DEFECT = 10.0
"""In tolerances: how far the difference between the two may lead in a row."""


class Leaps:
    """Each failure doubles a pause, since stiff equations magnify any error and may fail often."""

    def __init__(
        self,
        sundials: dict[str, CDLL],
        memory: c_void_p,
        equations: Equations,
        vectors: "list[tuple[c_void_p, Array[c_double]]]",
    ) -> None:
        """It needs three of CVODE's `vectors` for itself, each with its numbers."""
        core, cvode, self._clock = sundials["core"], sundials["cvode"], equations.clock
        solver, rates, slopes, weights = (
            c_void_p.from_param(x.value) for x in (memory, *(vector for vector, _ in vectors))
        )
        self._get_rates = equations.call_at("GetDerivatives", addressof(vectors[0][1]))
        self._get_slopes = partial(cvode.CVodeGetDky, solver, equations.clock, 1, slopes)
        self._get_weights = partial(cvode.CVodeGetErrWeights, solver, weights)
        subtract, norm = core["N_VLinearSum"], core["N_VWrmsNorm"]
        subtract.restype, norm.restype = None, c_double
        self._subtract = partial(subtract, c_double(1), rates, c_double(-1), slopes, slopes)
        self._norm = partial(norm, slopes, weights)
        self._row, self._paused_until, self._pause = 0.0, -math.inf, 2.0 * LONGEST

    def longest(self, time: float, row: float) -> float:
        """The step that may begin at a time."""
        self._row = row
        return row if time < self._paused_until else LONGEST * row

    def begin(self) -> Callable[[], bool]:
        """After a step that was longer than a row, give the check."""
        self._get_weights()
        return self._has_failed

    def _has_failed(self) -> bool:
        """At a row to which the FMU has been moved."""
        if not (self._get_rates() or self._get_slopes()):
            self._subtract()
            if self._norm() * self._row <= MOST_DEFECT:
                return False
        self._paused_until = self._clock.value + self._pause * self._row
        self._pause *= 2
        return True
