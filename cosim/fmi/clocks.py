"""The clocks of an FMI 3 instance: when they tick, and the variables that only a tick may touch."""

import math
from collections import Counter
from collections.abc import Sequence
from ctypes import byref, c_bool, c_double, c_int, c_size_t, c_uint
from typing import Any

from cosim.errors import SimulationError
from cosim.fmi.component import Component
from cosim.fmi.model import Clock, Value, Variable
from cosim.fmi.values import batches

NOT_YET_KNOWN, UNCHANGED, CHANGED = range(3)
"""What an FMU says of a clock's interval."""
PERIODIC = ("constant", "fixed", "tunable")


class Clocks:
    """As a signal, a clock counts its ticks: an input ticks for each whole number that it rises.

    A clocked variable keeps its value here from one tick to the next.
    """

    def __init__(self, component: Component, arrays: dict[int, list[Any]]) -> None:
        self._component, self._arrays = component, arrays
        self._clocks = component.description.clocks
        self._values: dict[tuple[int, int], Value] = {}
        self._owed = Counter[int]()
        """By reference, the ticks that triggered input clocks have yet to make."""
        self._periods: dict[int, tuple[float, float, int]] = {}
        """A time at which a periodic clock ticks, its interval, and the intervals since."""
        self._due: dict[int, float] = {}
        """The next tick of each clock that has a known one."""
        self._active: list[Clock] = []

    @property
    def next_tick(self) -> float:
        """When the next input clock is due."""
        return -math.inf if self._owed.total() else min(self._due.values(), default=math.inf)

    def __getitem__(self, variable: Variable) -> Value:
        return self._values.get((variable.reference, variable.index), variable.start or 0)

    def __setitem__(self, variable: Variable, value: Value) -> None:
        if variable.type == "Clock":
            rise = math.floor(float(value)) - math.floor(float(self[variable]))
            self._owed[variable.reference] += max(rise, 0)
        self._values[variable.reference, variable.index] = value

    def begin(self) -> None:
        """At the end of initialisation, plan the first ticks, and take the first values."""
        start = self._component.start_time
        for clock in self._clocks:
            self._fetch(clock)
            if clock.timing in PERIODIC:
                interval, shift = clock.interval, c_double(clock.shift)
                if interval is None:
                    interval = self._interval(clock)[0]
                    self._call("GetShiftDecimal", clock, shift)
                self._set_period(clock, start + shift.value, interval, 0)
            elif clock.timing != "triggered":
                self._count_down(clock, start)

    def tick(self, until: float) -> None:
        """In event mode, before an update: activate what is due, and move the clocked variables."""
        inputs = [one for one in self._clocks if one.is_input]
        self._active = [
            one
            for one in inputs
            if (self._owed[one.reference] and until > -math.inf)
            or self._due.get(one.reference, math.inf) <= until
        ]
        for clock in self._active:
            self._call("SetClock", clock, c_bool(True))
            self._owed -= Counter([clock.reference])
            self._due.pop(clock.reference, None)
        for clock in self._active:
            self._store(clock)
        for clock in (one for one in self._clocks if not one.is_input):
            self._call("GetClock", clock, is_active := c_bool())
            if is_active:
                self._active.append(clock)
                key = clock.reference, 0
                self._values[key] = int(self._values.get(key, 0)) + 1
                self._store(clock)
        for clock in self._active:
            self._fetch(clock)

    def plan(self, time: float) -> None:
        """After an update: find the next ticks."""
        for clock in self._clocks:
            has_ticked = clock in self._active
            if clock.timing in PERIODIC:
                origin, interval, count = self._periods[clock.reference]
                count += has_ticked
                if clock.timing == "tunable" and clock.interval is None:
                    new, news = self._interval(clock)
                    if news == CHANGED and new != interval:  # it counts from the latest tick
                        origin += max(count - 1, 0) * interval
                        interval, count = new, min(count, 1)
                        origin = max(origin, time - count * new)
                self._set_period(clock, origin, interval, count)
            elif clock.timing == "countdown" or (clock.timing == "changing" and has_ticked):
                self._count_down(clock, time)

    def _set_period(self, clock: Clock, origin: float, interval: float, count: int) -> None:
        if not 0 < interval < math.inf:
            raise SimulationError(
                f"the periodic clock {clock.name!r} has the interval {interval:g} s; "
                "check the parameters that set it"
            )
        self._periods[clock.reference] = origin, interval, count
        self._due[clock.reference] = origin + count * interval

    def _count_down(self, clock: Clock, time: float) -> None:
        interval, news = self._interval(clock)
        if news == CHANGED or (news == UNCHANGED and clock.timing == "changing"):
            if news == UNCHANGED:
                interval = self._periods.get(clock.reference, (0, math.inf))[1]
            self._periods[clock.reference] = time, interval, 1
            self._due[clock.reference] = time + interval
        elif news == NOT_YET_KNOWN:
            self._due.pop(clock.reference, None)

    def _interval(self, clock: Clock) -> tuple[float, int]:
        self._call("GetIntervalDecimal", clock, interval := c_double(), news := c_int())
        return interval.value, news.value

    def _call(self, function: str, clock: Clock, *values: Any) -> None:
        reference = c_uint(clock.reference)
        self._component.call(function, byref(reference), c_size_t(1), *map(byref, values))

    def _store(self, clock: Clock) -> None:
        given = [x for x in clock.inputs if (x.reference, x.index) in self._values]
        values = [self[one] for one in given]
        for batch in batches(self._component, "Set", list(enumerate(given))):
            self._component.check(batch.store(values, self._arrays), batch.function)

    def _fetch(self, clock: Clock) -> None:
        values: list[Value] = [0.0] * len(clock.outputs)
        for batch in batches(self._component, "Get", list(enumerate(clock.outputs))):
            self._component.check(batch.fetch(values), batch.function)
        self._values.update(zip(_keys(clock.outputs), values, strict=True))


def _keys(variables: Sequence[Variable]) -> list[tuple[int, int]]:
    return [(one.reference, one.index) for one in variables]
