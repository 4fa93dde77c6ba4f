"""Holds a controller's commands to what its actuators can do."""

import bisect
import math
from collections.abc import Callable, Iterator

from cosim.controller import Limits
from cosim.engine.parts import Bounds
from cosim.errors import SimulationError
from cosim.plan import Control, Job

ROUNDING = 1e-9
"""Of an actuator's size: a command that misses a position by less came through another unit."""


class Clamping:
    """The time in which commands were out of range. Nothing here runs while they are within it."""

    def __init__(self, job: Job, store: Callable[[float, float], None]) -> None:
        """`store` takes the total, and the time at which that total will have been reached."""
        self._job, self._store = job, store
        self._end = float(job.duration)
        self._total = self._counted_until = 0.0
        self._seconds: dict[tuple[str, str, str, float], float] = {}

    def count(self, control: str, signal: str, limit: tuple[str, float], *span: float) -> None:
        """Add the span in which a clamped command applies. The warm-up does not count."""
        start, stop = max(span[0], 0.0), min(span[1], self._end)
        if stop > start:
            key = control, signal, *limit
            self._seconds[key] = self._seconds.get(key, 0.0) + stop - start
            if stop > self._counted_until:
                self._total += stop - max(start, self._counted_until)
                self._counted_until = stop
                self._store(self._total, stop)

    def notes(self) -> Iterator[str]:
        """One for each limit that held a command back."""
        for (control, signal, side, limit), seconds in self._seconds.items():
            value = f"{limit:g} {self._job.units[signal]}".strip().removesuffix(" 1")
            yield (
                f"{signal} was clamped to its {side} of {value} for {seconds:.6g} s, "
                f"while {control} commanded {'less' if side == 'minimum' else 'more'}"
            )


def bounds(
    control: Control, signal: str, limits: Limits, job: Job, clamping: Clamping
) -> Bounds | None:
    """The limits on one of a controller's writes, if it has any."""
    low, high, off = limits.min, limits.max, limits.off
    if (low, high, limits.rate) == (-math.inf, math.inf, math.inf):
        return None
    steps = [event.time for event in job.events if event.is_step and not event.slight]
    start, period = -float(job.warm_up), float(control.period)
    slack = ROUNDING * max((abs(end) for end in (low, high) if math.isfinite(end)), default=0.0)
    towards_off = -1 if off is not None and off <= low else 1

    def is_first(time: float) -> bool:
        """Whether an update is the run's first, or the first at or after a step in the inputs."""
        passed = bisect.bisect_right(steps, time)
        return time == start or (passed > 0 and time - steps[passed - 1] < period * (1 - 1e-9))

    def enforce(time: float, value: float, last: float) -> float:
        if not math.isfinite(value):
            raise SimulationError(f"it set {signal} to {value}")
        if off is not None and (value - off) * towards_off >= -slack:
            return off
        if control.clamped and not low - slack <= value <= high + slack:
            limit = ("minimum", low) if value < low else ("maximum", high)
            clamping.count(control.name, signal, limit, time, time + period)
        rate = limits.first_rate if is_first(time) else limits.rate
        # The range comes last, so that a restart reaches it however low the rate is.
        return min(max(min(max(value, last - rate), last + rate), low), high)

    return Bounds(low, high, limits.rate, enforce)
