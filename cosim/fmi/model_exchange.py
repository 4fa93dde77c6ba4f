"""An FMU that brings only its equations: cosim integrates them and handles their events."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from ctypes import Array, byref, c_double, c_size_t, c_void_p
from typing import Literal

from cosim.errors import SimulationError
from cosim.fmi.component import DISCARD, ERROR, WARNING, Component
from cosim.fmi.equations import Equations
from cosim.fmi.instance import RESOLUTION, STOPPED, BaseInstance
from cosim.fmi.looks import CLOSEST, GROWTH, Looks
from cosim.fmi.model import Call, Value, Variable
from cosim.fmi.overshoots import blaming_step, longest_step
from cosim.fmi.short_stretches import ShortStretches
from cosim.fmi.sloping_inputs import SlopingInputs
from cosim.fmi.solvers import ADVICE, DISCARDS, NoStates, Solver, create_solver

DEFAULT_TOLERANCE = 1e-6
MOST_TIGHTENING = 1000
"""The errors of all stretches between crossings add up, as in a relay's phase, and so do those of
all coupled steps. So a default tolerance is divided by the square of their number, up to this."""
LONGEST_STEP = 1.001
"""In communication steps. A longer step may pass over a pulse, or a peak of latent heat."""
RESTART = -math.inf
"""In place of the time that the solver has reached, when it has to start again."""


class ModelExchange(BaseInstance):
    """An `Instance` that steps like a Co-Simulation FMU.

    The solver runs ahead, and the FMU follows it by interpolation. It never passes a time event,
    the stop time, or a time at which the inputs may change: past that, it would try states that
    the run does not reach. An event, or a change of an input, restarts the solver.
    """

    def __init__(self, component: Component) -> None:
        super().__init__(component)
        self._clock = c_double()
        self._event_wanted, self._stop_wanted = component.FLAG(), component.FLAG()
        self._solver: Solver = NoStates()
        self._widest = self._stride = 0.0
        """The longest communication step so far, and the solver's last step."""
        self._check: Callable[[], bool] | None = None
        self._failed_row = math.nan
        """Where a check has failed. The solver has to stop there, or it may miss what that saw."""
        self._followed_until = -math.inf
        """An output that has jumped may fall back quickly, so the next solver steps are logged."""
        self._solver_time = RESTART
        self._limit = self._reach = math.inf
        self._written: bytes | None = None
        self._sloping: SlopingInputs | None = None
        self._before: list[float] = []
        """The event indicators at the latest time at which none had changed sides."""
        self._sides: list[tuple[int, bool]] = []
        """The position of each, and whether it is positive."""
        self._states_time = math.nan
        """The time that the array of states is for."""

    def enter_initialisation(
        self, duration: float, tolerance: float | None, start_time: float = 0.0
    ) -> None:
        """Set up an experiment, and start initialising."""
        component = self._component
        is_fixed = tolerance or component.fewest_steps  # a `delay` has room for only so many steps
        self._most_tightening, self._stretches = 1 if is_fixed else MOST_TIGHTENING, 1
        self._tolerance = tolerance = (
            tolerance or component.description.experiment.tolerance or DEFAULT_TOLERANCE
        )
        super().enter_initialisation(duration, tolerance, start_time)
        description = component.description
        self._time, self._looks = start_time, Looks(start_time)
        self._states = (c_double * description.states)()
        self._nominals = (c_double * description.states)()
        self._indicators = (c_double * description.indicators)()
        self._longest = 1 / component.fewest_steps if component.fewest_steps else LONGEST_STEP
        self._set_time = component.bind("SetTime", self._clock)
        self._set_states = self._vector_call("SetContinuousStates", self._states)
        self._get_states = self._vector_call("GetContinuousStates", self._states)
        self._get_nominals = self._vector_call("GetNominalsOfContinuousStates", self._nominals)
        self._get_indicators = self._vector_call("GetEventIndicators", self._indicators)
        self._complete_step = component.step_completer(self._event_wanted, self._stop_wanted)
        self._equations = Equations(self._clock, self._set_time, self._call_at, self._recoverable)
        if self._states:
            is_free = not (component.fewest_steps or self._limits)
            self._solver = create_solver(self._equations, self._states, leaps=is_free)
            if is_free:
                self._solver = ShortStretches(self._equations, self._states, self._solver)
        self._interpolate = self._solver.interpolate

    def exit_initialisation(self) -> None:
        """Finish initialising."""
        super().exit_initialisation()
        self._finish_event(arriving=True)

    def set(self, values: Mapping[Variable, Value]) -> None:
        """Set variables of any type. Once the run has begun, that is an event."""
        if self._running:
            self._component.enter_mode("Event")
        super().set(values)
        if self._running:
            self._finish_event()

    def writer(self, variables: Sequence[Variable], doubles: memoryview) -> Call:
        """The call that sets `variables`, as an event, if their values have changed."""
        write = self._mover("Set", list(enumerate(variables)), doubles)

        def write_as_event() -> int:
            values = doubles.tobytes()
            if values != self._written and variables and self._component.stopped_at is None:
                self._written = values
                if self._sloping:
                    self._sloping.tilt(self._time, [])
                self._component.enter_mode("Event")
                if status := write():
                    self.check(status, "set")
                self._finish_event()
            return 0

        return write_as_event

    def slope_writer(self, variables: Sequence[Variable], doubles: memoryview) -> Call | None:
        """The call that gives inputs their slopes, which last until the next write."""
        if any(one.variability != "continuous" or one.clocked for one in variables):
            return None
        members, values = list(enumerate(variables)), (c_double * len(variables))()
        get = self._mover("Get", members, memoryview(values))
        put = self._mover("Set", members, memoryview(values))
        set_time = self._component.bind("SetTime", self._clock)
        self._sloping = sloping = SlopingInputs(self._clock, set_time, values, put)
        self._set_time = self._equations.set_time = sloping.set_time

        def tilt() -> int:
            if not (sloping.are_moving or any(doubles)):
                return 0
            self._written, self._solver_time = None, RESTART
            self._stretches += 1
            status = get()
            sloping.tilt(self._time, list(doubles))
            return status

        return tilt

    def check(self, status: int, action: Literal["set", "step", "get"]) -> bool:
        """Raise for a failure, and tell whether it has stopped."""
        size = self._stride if action == "get" else 0.0
        with blaming_step(self._component, status, self._time, size):
            return super().check(status, action)

    def _stepper(self, start: c_double, size: c_double) -> Call:
        return self._steps(start, size).__next__

    def close(self) -> None:
        """Terminate and free the instance, as far as its state allows."""
        solver, self._solver = self._solver, NoStates()
        solver.close()
        super().close()

    def _steps(self, start: c_double, size: c_double) -> Iterator[int]:
        """Each turn takes one communication step. A generator keeps its look-ups between them."""
        component, move_to, complete_step = self._component, self._move_to, self._complete_step
        event_wanted, stop_wanted = self._event_wanted, self._stop_wanted
        has_indicators, stop_time = bool(self._indicators), component.stop_time
        is_plain = not (has_indicators or self._clocks or component.fewest_steps)
        completes_rows = component.completes_rows
        origin = component.start_time - abs(component.start_time)
        while True:
            end = start.value + (span := size.value)
            instant = RESOLUTION * (end - origin)
            if (
                is_plain
                and self._time < end < self._solver_time - instant
                and move_to(end) is False
                and not (self._check and self._takes_back())
            ):
                self._time = end  # the solver is ahead, and there is nothing to watch on the way
                if completes_rows and ((status := complete_step()) or stop_wanted or event_wanted):
                    self._respond(status, has_event=bool(event_wanted), arriving=True)
                yield 0 if component.stopped_at is None else STOPPED
                continue
            if self._clocks and self._is_tick_due(self._time) and component.stopped_at is None:
                component.enter_mode("Event")
                self._finish_event()
            due = end - instant if end - instant < stop_time else stop_time
            while self._time < due and component.stopped_at is None:
                # A time event that misses the end by rounding belongs to this step.
                time = self._limit if self._limit <= end + instant else end
                if self._solver_time <= self._time:
                    self._solve(end, span)
                if self._solver_time < time:
                    time = self._solver_time
                if has_indicators:
                    time = self._look_towards(time, span)
                while (crossed := move_to(time)) is None:
                    time = self._halfway_to(time)
                if self._check and time == end < self._solver_time and self._takes_back():
                    continue
                self._time = time = self._first_crossing(time) if crossed else time
                status = complete_step()
                has_event = True if crossed or event_wanted else time >= self._next_event
                if status or has_event or stop_wanted or self._dense_logs:
                    self._respond(status, has_event=has_event, arriving=time >= end - instant)
                    if has_event and self.pauses:
                        break
                if time < self._followed_until and time < due and not has_event:
                    self._log_point(time)
            yield 0 if component.stopped_at is None else STOPPED

    def _respond(self, status: int, *, has_event: bool, arriving: bool) -> None:
        """Do what a step calls for that the FMU has completed with `status`."""
        component, time = self._component, self._time
        component.check(status, "CompletedIntegratorStep")
        if self._stop_wanted:
            component.stopped_at, self._solver_time = time, RESTART
        elif has_event:
            self._count_event(time)
            self._log_side(time)
            component.enter_mode("Event")
            self._finish_event(arriving=arriving)
            self._log_side(time)
            self._followed_until = time + self._widest if self._has_jumped() else -math.inf
        else:
            self._log_side(time, is_event=False)

    def _look_towards(self, goal: float, size: float) -> float:
        """Watch the event indicators on the way to `goal`, and give the time to complete a step at.

        One that crosses twice between two looks goes unseen. A `delay` takes each look as a step.
        """
        time, move_to, has_delays = self._time, self._move_to, self._longest < 1
        since, widest, closest = self._looks.since, self._looks.widest, size * CLOSEST
        while True:
            gap = (time - since) * GROWTH
            gap = gap if gap < widest else widest
            gap = gap if gap > closest else closest
            if time + 1.5 * gap >= goal:
                return goal
            time += gap
            if has_delays or move_to(time) is not False:
                return time
            self._time = time

    def _solve(self, end: float, size: float) -> None:
        """Let the solver take a step, which leaves the states at the time that it has reached."""
        if self._solver_time == RESTART or self._solver_time >= self._reach:
            start = self._component.start_time
            reach = max(end, start + self._inputs_hold_until(end - size / 2 - start))
            reach = end if end == self._failed_row else reach
            self._reach = self._limit if self._limit <= reach + self._instant(reach) else reach
            if self._reach - self._time <= self._instant(self._reach):  # too short to start on
                self._solver_time = self._states_time = self._reach
                self._check = None
                return
            if self._solver_time != RESTART:
                self._solver.extend(self._reach)
            else:
                self._component.check(self._get_nominals(), "GetNominalsOfContinuousStates")
                tolerance = self._tolerance / min(self._stretches**2, self._most_tightening)
                self._solver.restart(self._time, self._reach, tolerance, self._nominals[:])
        if size > self._widest:  # a short step of the coupling limits nothing further
            self._widest = size
        longest = self._longest * self._widest
        if self._limits:
            passed = self._time - self._component.start_time
            longest = min(longest, longest_step(self._limits, passed))
        self._solver_time = self._states_time = self._solver.step(longest)
        self._stride = self._solver_time - self._time
        self._interpolate, self._check = self._solver.interpolate, self._solver.check

    def _takes_back(self) -> bool:
        """At a row within a leap: if that has failed, return to the last time that is sound."""
        if self._check is not None and self._check():
            self._failed_row = self._clock.value
            self._move_to(self._time)
            self._solver_time = RESTART
            return True
        if status := self._set_states():  # or OpenModelica would not bring its outputs up to date
            self._component.check(status, "SetContinuousStates")
        return False

    def _move_to(self, time: float) -> bool | None:
        """Give the FMU the time and the states, and tell whether an indicator has changed sides.

        Gives None if the FMU refuses that state, which may lie beyond an event.
        """
        # Python looks an attribute up faster if it does not call it at once.
        interpolate, set_time, set_states = self._interpolate, self._set_time, self._set_states
        self._clock.value = time
        if time != self._states_time:
            self._states_time = time
            if interpolate():
                raise SimulationError(f"the solver has no states for {time:g} s; {ADVICE}")
        if status := set_time():
            self._component.check(status, "SetTime")
        if (status := set_states()) and self._recoverable(status, "SetContinuousStates"):
            return None
        if not self._sides:
            return False
        get_indicators = self._get_indicators
        if (status := get_indicators()) and self._recoverable(status, "GetEventIndicators"):
            return None
        indicators = self._indicators[:]
        for position, is_positive in self._sides:
            if (indicators[position] > 0.0) is not is_positive:
                return True
        self._before = indicators
        return False

    def _halfway_to(self, time: float) -> float:
        if time - self._time <= max(4 * self._instant(time), 1e-15):
            raise SimulationError(f"{DISCARDS}; {ADVICE}")
        return (self._time + time) / 2

    def _first_crossing(self, right: float) -> float:
        """Move the FMU to just after the first crossing, by secants with bisections between."""
        left, after, margin = self._time, self._indicators[:], self._instant(right)
        bisect = False
        while right - left > 2 * margin:
            pairs = zip(self._before, after, strict=True)
            fraction = min(a / (a - b) for a, b in pairs if (a > 0) != (b > 0))
            guess = left + (right - left) * (0.5 if bisect or math.isnan(fraction) else fraction)
            guess = min(max(guess, left + margin), right - margin)
            if self._move_to(guess):
                right, after = guess, self._indicators[:]
            else:
                left = guess
            bisect = not bisect
        if self._clock.value != right:
            self._move_to(right)
        crossed = [n for n, is_positive in self._sides if (after[n] > 0) is not is_positive]
        self._looks.note_crossing(right, crossed, self._widest)
        self._stretches += 1
        return right

    def _finish_event(self, *, arriving: bool = False) -> None:
        """Iterate until the discrete states are at rest, and return to continuous time."""
        component, self._solver_time = self._component, RESTART
        if not self._iterate(self._time, arriving=arriving):
            return
        component.enter_mode("ContinuousTime")
        component.check(self._get_states(), "GetContinuousStates")
        component.check(self._get_indicators(), "GetEventIndicators")
        self._before = self._indicators[:]
        self._sides = [(position, value > 0) for position, value in enumerate(self._before)]
        self._limit = min(self._next_event, component.stop_time)

    def _vector_call(self, function: str, vector: Array[c_double]) -> Call:
        if not vector:
            return lambda: 0
        return self._component.bind(function, byref(vector), c_size_t.from_param(len(vector)))

    def _call_at(self, function: str, address: int) -> Call:
        size = c_size_t.from_param(len(self._states))
        return self._component.bind(function, c_void_p.from_param(address), size)

    def _recoverable(self, status: int, function: str) -> bool:
        """Whether to try a shorter step, or else to go on. Raises if neither can be done."""
        # OpenModelica answers an assertion with Error, and can go on all the same.
        is_assertion = status == ERROR and self._component.description.from_openmodelica
        if status != DISCARD and not is_assertion:
            size = self._clock.value - self._time or self._stride
            with blaming_step(self._component, status, self._time, size):
                self._component.check(status, function)
        return status != WARNING
