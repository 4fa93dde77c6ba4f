"""A Model Exchange FMU as its solvers see it."""

import math
from collections.abc import Callable, Sequence
from ctypes import c_double
from dataclasses import dataclass

from cosim.fmi.model import Call

Evaluate = Callable[[float, int, int], int]


@dataclass
class Equations:
    """The FMU's derivatives, as calls that work on the solver's own memory."""

    clock: c_double
    set_time: Call
    call_at: Callable[[str, int], Call]
    """The call of an FMI function on the vector at an address."""
    recoverable: Callable[[int, str], bool]
    """For a status other than OK, whether to try a shorter step rather than go on; or it raises."""
    failure: BaseException | None = None
    """What an evaluation has raised. It cannot pass through C."""
    discarded_at: float = math.inf

    def evaluator(self, address_of: Callable[[int], int]) -> Evaluate:
        """A function that takes a time and a vector of states, and fills a vector of derivatives.

        It gives 0, or 1 if the FMU discards that, or -1 after a `failure`. A solver uses a few
        vectors over and over, so the FMI calls on them are built once.
        """
        clock, retry = self.clock, self.recoverable
        put: dict[int, Call] = {}
        get: dict[int, Call] = {}

        def evaluate(time: float, states: int, rates: int) -> int:
            try:
                try:
                    set_states, get_rates = put[states], get[rates]
                except KeyError:
                    set_states = self.call_at("SetContinuousStates", address_of(states))
                    get_rates = self.call_at("GetDerivatives", address_of(rates))
                    put[states], get[rates] = set_states, get_rates
                clock.value, set_time = time, self.set_time
                if (
                    ((status := set_time()) and retry(status, "SetTime"))
                    or ((status := set_states()) and retry(status, "SetContinuousStates"))
                    or ((status := get_rates()) and retry(status, "GetDerivatives"))
                ):
                    self.discarded_at = time
                    return 1
            except BaseException as error:
                self.failure = error
                return -1
            return 0

        return evaluate


def absolute_tolerances(tolerance: float, nominals: Sequence[float]) -> list[float]:
    """FMI 2.0, section 3.2.2: a hundredth of the relative tolerance, at a state's nominal value."""
    return [0.01 * tolerance * (abs(nominal) or 1.0) for nominal in nominals]
