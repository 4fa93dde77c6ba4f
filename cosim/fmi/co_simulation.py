"""An FMU that brings its own solver."""

import math
from collections.abc import Sequence
from contextlib import suppress
from ctypes import byref, c_double, c_int, c_size_t, c_uint
from typing import Literal

from cosim.errors import SimulationError
from cosim.fmi.component import DISCARD, ERROR, Component
from cosim.fmi.instance import STOPPED, BaseInstance
from cosim.fmi.model import Call, DiscardError, Variable
from cosim.fmi.states import SavedState

SHORTEST_RETRY = 2**-20
"""Of a communication step."""


class CoSimulation(BaseInstance):
    """Its hot calls go straight to C, unless events or Discard break a step into parts."""

    def __init__(self, component: Component) -> None:
        super().__init__(component)
        self._has_event_mode = component.description.has_event_mode
        self._start, self._size = c_double(), c_double()
        """Of the communication step."""
        self._from, self._by = c_double(), c_double()
        """Of a part of it."""
        self._discarded: DiscardError | None = None
        self._written: dict[object, list[float]] = {}
        """For each writer, the latest values of those variables that are set only on a change."""

    def allow_saving(self) -> bool:
        """Prepare for `save`, and tell whether that is worth trying."""
        description = self._component.description
        self._component.may_go_back = self._saves_states and not description.clocks
        return self._component.may_go_back

    @property
    def _saves_states(self) -> bool:
        # OpenModelica's exports claim to save their state, but leave out that of their solver.
        description = self._component.description
        claims = description.implementations["co_simulation"].saves_states
        return claims and not description.from_openmodelica

    def save(self) -> SavedState:
        """Its state, between two steps."""
        ours = self._time, self._next_event, dict(self._written), self._component.stopped_at
        logged = [(log, len(log)) for log, *_ in self._logs]

        def restore() -> None:
            for log, length in logged:
                del log[length:]
            self._time, self._next_event, written, self._component.stopped_at = ours
            self._written = dict(written)

        return SavedState(self._component, restore)

    def exit_initialisation(self) -> None:
        """Finish initialising."""
        super().exit_initialisation()
        self._time = self._component.start_time
        if self._has_event_mode:
            self._finish_event(arriving=True)

    def writer(self, variables: Sequence[Variable], doubles: memoryview) -> Call:
        """The call that sets `variables` from a writable buffer of as many doubles.

        Parameters are set only when they change. So are discrete inputs, where that is an event.
        """
        component, has_event_mode = self._component, self._has_event_mode
        stepwise = [
            (position, one)
            for position, one in enumerate(variables)
            if one.causality == "parameter" or (has_event_mode and one.variability != "continuous")
        ]
        others = [member for member in enumerate(variables) if member not in stepwise]
        write_others = self._mover("Set", others, doubles)
        if not stepwise:
            return write_others
        write_stepwise = self._mover("Set", stepwise, doubles)
        numbers = (c_double * len(variables)).from_buffer(doubles)

        def write() -> int:
            status = write_others()
            values = [numbers[position] for position, _ in stepwise]
            if values == self._written.get(write) or component.stopped_at is not None:
                return status
            self.check(status, "set")
            self._written[write] = values
            if has_event_mode:
                component.enter_mode("Event")
            self.check(write_stepwise(), "set")
            if has_event_mode:
                self._finish_event()
            return 0

        return write

    def slope_writer(self, variables: Sequence[Variable], doubles: memoryview) -> Call | None:
        """The call that sets the first derivatives of inputs, if the FMU claims to use any."""
        description, count = self._component.description, len(variables)
        are_real = all(one.type == "Float64" and not one.negated for one in variables)
        is_true_claim = description.interpolates_inputs and not description.from_openmodelica
        if not (is_true_claim and are_real and count):
            return None
        references = (c_uint * count)(*(one.reference for one in variables))
        orders, slopes = (c_int * count)(*[1] * count), (c_double * count).from_buffer(doubles)
        arguments = byref(references), c_size_t.from_param(count), byref(orders), byref(slopes)
        with suppress(SimulationError):  # the binary lacks it
            return self._component.bind("SetRealInputDerivatives", *arguments)
        return None

    def check(self, status: int, action: Literal["set", "step", "get"]) -> bool:
        """Deal with a status other than 0, or a request to stop, and tell if it has stopped."""
        start, size = self._start.value, self._size.value
        is_open = action == "step" and self._component.stopped_at is None
        if is_open and not self._is_done(status, start, size, None):
            self._cover(size / 2)
        return super().check(status, action)

    def _stepper(self, start: c_double, size: c_double) -> Call:
        component = self._component
        self._start, self._size = start, size
        self._step_part = component.stepper(self._from, self._by)
        if self._has_event_mode or component.description.returns_early or self._limits:
            return self._cover
        return component.stepper(start, size)

    def _cover(self, longest: float = math.inf) -> int:
        """Take the communication step, in as many parts as it needs."""
        component, whole = self._component, self._size.value
        self._time = start = self._start.value
        end = start + whole
        instant, saves = self._instant(end), bool(self._limits) and self._saves_states
        passed = end - component.start_time - whole / 2
        limits = (limit for since, limit in self._limits if since <= passed and not saves)
        limit = min(limits, default=math.inf)
        is_there = False
        while not is_there and component.stopped_at is None:
            time = self._time
            if self._is_tick_due(time):
                component.enter_mode("Event")
                self._finish_event()
                continue
            goal = self._goal(end, instant)
            span = whole if (time, goal) == (start, end) else goal - time
            parts = max(math.ceil(span / min(longest, limit) - 1e-6), 1)
            size = span / parts if parts > 1 else self._past_rounding(time, span, instant)
            self._from.value, self._by.value = time, size
            state = SavedState(component) if saves else None
            is_done = self._is_done(self._step_part(), time, size, state)
            if state:
                state.free()
            longest = 2 * longest if is_done else size / 2
            if is_done and component.stopped_at is None:
                early, has_event = component.after_step()
                is_early = early is not None and time <= early < time + size
                self._time = early if early is not None and is_early else time + size
                has_event = has_event or self._time >= self._next_event - instant
                if has_event or is_early:
                    self._count_event(self._time)
                    self._log_side(self._time)
                    if has_event:
                        component.enter_mode("Event")
                        self._finish_event(arriving=self._time >= end - instant)
                    self._log_side(self._time)
                    if self.pauses:
                        break
                is_there = self._time >= end - instant
        return 0 if component.stopped_at is None else STOPPED

    def _goal(self, end: float, instant: float) -> float:
        """How far the next part may go."""
        if self._next_event >= end - instant:
            return end
        description = self._component.description
        if description.variable_step:
            return self._next_event
        if self._clocks and self._clocks.next_tick < end - instant:
            raise SimulationError(
                f"a clock ticks at {self._clocks.next_tick:g} s, within a step that the FMU "
                "cannot split; give the plant a `step` of which the clock's interval is a multiple"
            )
        return end

    def _past_rounding(self, time: float, size: float, instant: float) -> float:
        """The size of a step that is to end at a time event, so that rounding cannot fall short."""
        event = self._next_event
        if not time + size < event <= min(time + size + instant, self._component.stop_time):
            return size
        size = event - time
        return size if time + size >= event else math.nextafter(size, math.inf)

    def _is_done(self, status: int, time: float, size: float, state: SavedState | None) -> bool:
        """Whether a step has been taken. If not, the FMU is back at its start, or this raises."""
        component = self._component
        if (stop := component.requested_stop(status)) is not None:
            component.stopped_at = stop if time <= stop <= time + size else time + size
            return True
        function, discarded = component.named("DoStep"), self._discarded
        self._discarded = None
        if status == ERROR and discarded:  # it takes no second try, though the standard allows one
            with suppress(SimulationError):
                component.check(status, "DoStep")
            raise discarded
        if status != DISCARD or not component.description.variable_step:
            component.check(status, "DoStep")
            return True
        if size <= SHORTEST_RETRY * self._size.value:
            raise SimulationError(
                f"{function} returned Discard, even for a step of {size:.2g} s; "
                "see the FMU's log for the reason"
            )
        message = (
            f"{function} returned Discard for a step of {size:.3g} s; see the FMU's log for the "
            "reason, or give the plant a shorter `step`"
        )
        since = self._start.value - component.start_time
        error = DiscardError(message, component.name, since, size)
        if state and state.is_saved:
            state.load()
        elif component.DISCARD_UNDOES:
            self._discarded = error
        else:
            raise error
        return False

    def _finish_event(self, *, arriving: bool = False) -> None:
        if self._iterate(self._time, arriving=arriving):
            self._component.enter_mode("Step")
