"""Holds a controller's commands to what its actuators can do."""

import math
from collections.abc import Iterator

from cosim.controller import Limits
from cosim.engine.memory import Memory
from cosim.engine.parts import Bounds
from cosim.errors import SimulationError
from cosim.plan import Control
from cosim.simulation.layout import Layout
from cosim.simulation.steps import StepLog

ROUNDING = 1e-9
"""Of an actuator's size: a command that misses a position by less came through another unit."""

Side = tuple[str, float]
"""``minimum`` or ``maximum``, and its value."""


class Limiters:
    """A run's limiters, and the time in which commands were out of range.

    That time is booked ahead, up to the next update. Nothing here runs while commands are in range.
    """

    def __init__(self, layout: Layout, memory: Memory, steps: StepLog) -> None:
        self.job, self.steps = layout.job, steps
        self._row, self._slots = memory.row, layout.clamping
        self._end = float(self.job.duration)
        self.booked: dict[tuple[str, str, Side], tuple[float, float]] = {}
        """By controller, signal and limit: the seconds, and the time at which they have passed."""

    def of(self, control: Control, signal: str, limits: Limits) -> "Limiter":
        """The limiter for one of a controller's writes."""
        return Limiter(self, control, signal, limits)

    def count(self, control: str, signal: str, side: Side, start: float, stop: float) -> None:
        """Add the span in which a clamped command applies. The warm-up does not count."""
        start, stop = max(start, 0.0), min(stop, self._end)
        if stop > start:
            seconds, _ = self.booked.get((control, signal, side), (0.0, 0.0))
            self.booked[control, signal, side] = seconds + stop - start, stop
            total, until = self._slots
            if stop > self._row[until]:
                self._row[total] += stop - max(start, self._row[until])
                self._row[until] = stop

    def take_back(self, time: float, control: str | None = None) -> None:
        """Undo what is booked beyond `time`, for one controller or for all."""
        for key, (seconds, stop) in list(self.booked.items()):
            if stop > time and control in (None, key[0]):
                self.booked[key] = seconds - (stop - time), time
                if self.booked[key][0] < ROUNDING:
                    del self.booked[key]
                total, until = self._slots
                stop = max([time, *(stop for _, stop in self.booked.values())])
                self._row[total] -= self._row[until] - stop
                self._row[until] = stop

    def notes(self) -> Iterator[str]:
        """One for each limit that held a command back."""
        for (control, signal, (side, limit)), (seconds, _) in self.booked.items():
            value = f"{limit:g} {self.job.units[signal]}".strip().removesuffix(" 1")
            yield (
                f"{signal} was clamped to its {side} of {value} for {seconds:.6g} s, "
                f"while {control} commanded {'less' if side == 'minimum' else 'more'}"
            )


class Limiter:
    """The limits on one of a controller's writes."""

    def __init__(self, run: Limiters, control: Control, signal: str, limits: Limits) -> None:
        self._run, self._control, self._signal, self.limits = run, control, signal, limits
        self._start, self._period = -float(run.job.warm_up), float(control.period)
        ends = (abs(end) for end in (limits.min, limits.max) if math.isfinite(end))
        self._slack = ROUNDING * max(ends, default=0.0)

    @property
    def bounds(self) -> Bounds | None:
        """For the engine, if there are any."""
        given = self.limits.min, self.limits.max, self.limits.rate
        return None if given == (-math.inf, math.inf, math.inf) else Bounds(*given, self._enforce)

    def _enforce(self, time: float, value: float, last: float) -> float:
        if not math.isfinite(value):
            raise SimulationError(f"it set {self._signal} to {value}")
        self.count(value, time, time + self._period)
        return self.applied(time, value, last, self._period)

    def count(self, value: float, start: float, stop: float) -> None:
        """Count the span in which a command stands, if it is out of range."""
        low, high, slack = self.limits.min, self.limits.max, self._slack
        if self._control.clamped and not (low - slack <= value <= high + slack or self._off(value)):
            side = ("minimum", low) if value < low else ("maximum", high)
            self._run.count(self._control.name, self._signal, side, start, stop)

    def applied(self, time: float, value: float, last: float, elapsed: float) -> float:
        """Where a command takes the actuator from `last`, `elapsed` seconds after that update."""
        limits = self.limits
        if limits.off is not None and self._off(value):
            return limits.off
        is_first = time == self._start or time - self._run.steps.latest(time) < elapsed * (1 - 1e-9)
        rate = (limits.first_rate if is_first else limits.rate) * (elapsed / self._period)
        # The range comes last, so that a restart reaches it however low the rate is.
        return min(max(min(max(value, last - rate), last + rate), limits.min), limits.max)

    def _off(self, value: float) -> bool:
        off = self.limits.off
        if off is None:
            return False
        return value <= off + self._slack if off <= self.limits.min else value >= off - self._slack
