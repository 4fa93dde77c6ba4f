"""What `Instance` is for both kinds of FMU."""

import math
from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Mapping, Sequence
from ctypes import c_double
from functools import partial
from typing import Any, Literal

from cosim.errors import SimulationError
from cosim.fmi.clocks import Clocks
from cosim.fmi.component import DISCARD, WARNING, Component
from cosim.fmi.model import Call, EventLog, Value, Variable
from cosim.fmi.states import SavedState
from cosim.fmi.texts import number_of
from cosim.fmi.values import Batch, Members, Verb, batches

RESOLUTION = 1e-13
"""Times that differ by less than this fraction are one instant."""
STOPPED = DISCARD
"""The status of a step of ours in which the FMU has asked to stop."""
MOST_ROUNDS = 1000
"""Of one event iteration, and of events in a row between which next to no time passes."""


class BaseInstance(ABC):
    """All but stepping. Inside, times are on the FMU's own clock."""

    def __init__(self, component: Component) -> None:
        self._component, self.description = component, component.description
        self.stop_requested = component.stop_requested
        self.misnamed_binary = component.misnamed_binary
        self._arrays: dict[int, list[Any]] = {}
        """What was last set, for the elements that a later call leaves out."""
        self._early: dict[Variable, Value] | None = {}
        """The values that wait for initialisation."""
        self._clocks: Clocks | None = None
        self._inputs_hold_until: Callable[[float], float] = lambda time: time
        self._limits: Sequence[tuple[float, float]] = ()
        self._running = False
        self.pauses = False
        self._time, self._next_event = 0.0, math.inf
        self._last_event, self._crowded_events = -math.inf, 0
        self._logs: list[tuple[EventLog, Call, Sequence[float]]] = []
        """Each with the call that gets its variables, and where that puts them."""
        self._dense_logs, self._sparse_logs = self._logs[:], self._logs[:]

    @property
    def time(self) -> float:
        """How far it has come, if it tells of its events."""
        return self._time - self._component.start_time

    @property
    def next_event(self) -> float:
        """When its next time event is due, as far as it tells."""
        return self._next_event - self._component.start_time

    @property
    def stopped_at(self) -> float | None:
        """When it has asked to stop, if it has, and if that is before the end of the experiment."""
        component = self._component
        time, end = component.stopped_at, component.stop_time
        if time is None or end - time <= 10 * self._instant(end):
            return None
        return time - component.start_time

    def enter_initialisation(
        self, duration: float, tolerance: float | None, start_time: float = 0.0
    ) -> None:
        """Set up an experiment, and start initialising."""
        component, early, self._early = self._component, self._early or {}, None
        if structure := {x: early.pop(x) for x in [*early] if x.causality == "structuralParameter"}:
            component.configure(structure, partial(self._store, structure))
        self._clocks = Clocks(component, self._arrays) if component.description.clocks else None
        # Some FMUs load their defaults in one of these calls, and others use their parameters
        # there. So each value is given at every point at which the standard allows that.
        starts = partial(self._store, {x: early[x] for x in early if x.causality != "input"})
        tolerance = tolerance or component.description.experiment.tolerance
        component.enter_initialisation(start_time, duration, tolerance, starts)
        self.set({one: value for one, value in early.items() if not one.guess})

    def exit_initialisation(self) -> None:
        """Finish initialising."""
        if self._clocks:
            self._clocks.begin()
        self._component.exit_initialisation()
        self._running = True

    def stepper(self, start: c_double, size: c_double) -> Call:
        """The call that steps from `start` by `size`, with the values that they hold by then."""
        if not (offset := self._component.start_time):
            return self._stepper(start, size)
        step = self._stepper(own := c_double(), size)

        def step_on_own_clock() -> int:
            own.value = start.value + offset
            return step()

        return step_on_own_clock

    @abstractmethod
    def _stepper(self, start: c_double, size: c_double) -> Call:
        """The same, from a time on the FMU's own clock."""

    def check(self, status: int, action: Literal["set", "step", "get"]) -> bool:
        """Deal with a status other than 0. After a step, tell whether the FMU has stopped."""
        if action != "step":
            self._component.check(status, f"{action.title()}XXX")
        return action == "step" and self.stopped_at is not None

    def log_events(
        self, variables: Sequence[Variable], *, dense: bool = False
    ) -> "EventLog | None":
        """Begin to log `variables` at the events in its steps, unless it keeps those to itself."""
        component, values = self._component, array("d", [0] * len(variables))
        is_hidden = component.kind == "co_simulation" and not component.description.has_event_mode
        if not variables or (is_hidden and not component.description.returns_early):
            return None
        self._logs.append((log := array("d"), self.reader(variables, memoryview(values)), values))
        self._dense_logs += self._logs[-1:] if dense and component.fewest_steps else ()
        self._sparse_logs += () if dense else self._logs[-1:]
        return log

    def _log_side(self, time: float, *, is_event: bool = True) -> None:
        for log, read, values in self._logs if is_event else self._dense_logs:
            if status := read():
                self.check(status, "get")
            log.append(time - self._component.start_time)
            log.extend(values)

    def _has_jumped(self) -> bool:
        """Whether the latest event has changed what is logged."""
        sides = ((log[-2 * len(x) - 1 : -len(x) - 1], x) for log, _, x in self._sparse_logs)
        return any(before != after for before, after in sides)

    def _log_point(self, time: float) -> None:
        """As an event that has changed nothing."""
        for log, read, values in self._sparse_logs:
            if status := read():
                self.check(status, "get")
            log.extend(2 * [time - self._component.start_time, *values])

    def look_ahead(self, inputs_hold_until: Callable[[float], float]) -> None:
        """Take note of how long inputs are sure to stay, from any time."""
        self._inputs_hold_until = inputs_hold_until

    def limit_steps(self, limits: Sequence[tuple[float, float]]) -> None:
        """From each of some times on, take steps no longer than a size."""
        self._limits = limits

    def allow_saving(self) -> bool:
        """Model Exchange has a part of its state in our solver."""
        return False

    def save(self) -> SavedState:
        """Its state, between two steps."""
        return SavedState(self._component)

    def close(self) -> None:
        """Terminate and free the instance, as far as its state allows."""
        self._component.close()

    def set(self, values: Mapping[Variable, Value]) -> None:
        """Set variables of any type."""
        if self._early is not None:
            self._early |= values
            return
        if clocks := self._clocks:
            for variable in (one for one in values if one.clocked):
                clocks[variable] = values[variable]
            values = {one: x for one, x in values.items() if not self._waits_for_a_tick(one)}
        self._store(values)

    def get(self, variables: Sequence[Variable]) -> list[Value]:
        """Get variables of any type."""
        values: list[Value] = [0.0] * len(variables)
        members = list(enumerate(variables))
        if clocks := self._clocks:
            values = [clocks[one] for one in variables]
            members = [(n, one) for n, one in members if not self._waits_for_a_tick(one)]
        for batch in batches(self._component, "Get", members):
            self._component.before_get()
            self._component.check(batch.fetch(values), batch.function)
        return values

    def reader(self, variables: Sequence[Variable], doubles: memoryview) -> Call:
        """The call that gets `variables` into a writable buffer of as many doubles."""
        return self._mover("Get", list(enumerate(variables)), doubles)

    def _waits_for_a_tick(self, variable: Variable) -> bool:
        return variable.clocked and (self._running or variable.type == "Clock")

    def _store(self, values: Mapping[Variable, Value]) -> None:
        given = list(values.values())
        for batch in batches(self._component, "Set", list(enumerate(values))):
            self._component.check(batch.store(given, self._arrays), batch.function)

    def _mover(self, verb: Verb, members: Members, doubles: memoryview) -> Call:
        """The call that sets or gets some variables, each at its position in `doubles`."""
        numbers = (c_double * (doubles.nbytes // 8)).from_buffer(doubles)
        clocked = [(position, one) for position, one in members if one.clocked]
        calls = batches(self._component, verb, [x for x in members if not x[1].clocked])
        if len(calls) == 1 and calls[0].is_plain() and len(calls[0].places) == len(numbers):
            return self._component.transfer(calls[0].function, calls[0].references, numbers)
        move: Callable[[Batch, Any], int] = (
            partial(Batch.store, arrays=self._arrays) if verb == "Set" else Batch.fetch
        )
        clocks = self._clocks

        def move_all() -> int:
            worst = 0
            for batch in calls:
                status = move(batch, numbers)
                if not 0 <= status <= WARNING:
                    return status
                worst |= status
            for position, variable in clocked:
                assert clocks
                if verb == "Set":
                    clocks[variable] = numbers[position]
                else:
                    numbers[position] = number_of(clocks[variable])
            return worst

        return move_all

    def _instant(self, time: float) -> float:
        """The span around `time` that counts as one instant."""
        return RESOLUTION * (abs(start := self._component.start_time) + time - start)

    def _is_tick_due(self, time: float) -> bool:
        return self._clocks is not None and self._clocks.next_tick <= time + self._instant(time)

    def _may_get_inputs(self, time: float) -> bool:
        elapsed = time - self._component.start_time
        margin = 1e-9 + 10 * self._instant(time)
        return self._inputs_hold_until(elapsed - margin) < elapsed + margin

    def _iterate(self, time: float, *, arriving: bool) -> bool:
        """In event mode, update until all is at rest, and tell whether the FMU will go on.

        A clock is to sample the inputs of its instant. So while the FMU is `arriving` at a
        communication point at which it may get new ones, the tick waits.
        """
        component, clocks = self._component, self._clocks
        waits = arriving and clocks is not None and self._may_get_inputs(time)
        for _ in range(MOST_ROUNDS):
            if clocks:
                clocks.tick(-math.inf if waits else time + self._instant(time))
            outcome = component.update_discrete_states()
            if outcome.stop:
                component.stopped_at = time
                return False
            self._next_event = outcome.next_time if outcome.next_time > time else math.inf
            if clocks:
                clocks.plan(time)
                self._next_event = min(self._next_event, clocks.next_tick)
            if not outcome.again and (waits or not self._is_tick_due(time)):
                return True
        raise SimulationError(
            f"an event does not come to rest in {MOST_ROUNDS} rounds; look in the model for "
            "conditions that switch each other"
        )

    def _count_event(self, time: float) -> None:
        elapsed = time - self._component.start_time
        crowded = time - self._last_event < 1e-10 * (1 + elapsed) + 4 * self._instant(time)
        self._last_event, self._crowded_events = time, crowded * (self._crowded_events + 1)
        if self._crowded_events > MOST_ROUNDS:
            raise SimulationError(
                f"the model chatters: {MOST_ROUNDS} events in a row at {elapsed:g} s; "
                "give its switching condition a hysteresis"
            )
