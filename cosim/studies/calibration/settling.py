"""Running to a steady state: for how long, and how to tell that it has been reached."""

import numpy as np

from cosim.plan import Job
from cosim.trace import Array

LENGTHENINGS = (1, 4, 16, 64)
"""Times the scenario's duration, in the order in which they are tried."""
FEWEST_ROWS = 64
TOLERANCE = 1e-4
"""Of the measured signal's spread: how far it may still be from its end."""
SOLVER_NOISE = 1e-6
"""Of its size."""


def steady_timing(job: Job, lengthening: int) -> dict[str, str]:
    """The duration, and rows that lie a prime number of steps apart, so that no cycle hides."""
    duration = job.duration * lengthening
    if duration < FEWEST_ROWS * job.step and not job.fixed_steps:
        period = duration / FEWEST_ROWS
    else:
        fitting = range(int(duration / job.step / FEWEST_ROWS), 6, -1)
        primes = (x for x in fitting if all(x % y for y in range(2, int(x**0.5) + 1)))
        period = job.step * next(primes, 1)
    return {"duration": f"{float(duration)!r} s", "sample_period": f"{float(period)!r} s"}


def has_settled(values: Array, spread: float) -> bool:
    """Whether the rest of a run's way, as its last two eighths foretell it, is within tolerance.

    So a slow creep or a cycle does not pass, however little it moves.
    """
    length = max(len(values) // 8, 1)
    if len(values) < 2 * length + 2:
        return False
    rows = values[:-1]  # the last may follow sooner than the others
    before, last = np.ptp(rows[-2 * length - 1 : -length]), np.ptp(rows[-length - 1 :])
    if last <= SOLVER_NOISE * max(spread, abs(values[-1])):
        return True
    return bool(last * before <= TOLERANCE * spread * (before - last))
