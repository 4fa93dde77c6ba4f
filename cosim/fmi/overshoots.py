"""Keeps the solver of Model Exchange from states that the true path never reaches.

An FMU that has returned Error for one may not be called again. So the run starts anew, with a limit
on the solver's steps from shortly before.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from cosim.errors import SimulationError
from cosim.fmi.component import ERROR, Component
from cosim.fmi.model import DiscardError

LEAD = 4
"""A limit begins so many steps early, since CVODE heeds it only after its next step."""
LIMITED_STEPS = 10_000
"""After so many steps, a limit grows with the time. Each further limit quadruples them."""


def longest_step(limits: Sequence[tuple[float, float]], time: float) -> float:
    """At a time since the start. Each limit is a time and a size."""
    steps = LIMITED_STEPS * 4 ** (len(limits) - 1)
    sizes = (max(size, (time - since) / steps) for since, size in limits if time >= since)
    return min(sizes, default=math.inf)


@contextmanager
def blaming_step(component: Component, status: int, time: float, size: float) -> Iterator[None]:
    """Around the check of a status, which a step of `size` at the FMU's `time` may have caused."""
    try:
        yield
    except SimulationError as error:
        if status != ERROR or size <= 0:
            raise
        since = time - component.start_time - LEAD * size
        raise DiscardError(str(error), component.name, since, size) from None
