"""What `Instance` is for both kinds of FMU, and for Co-Simulation in particular."""

from collections.abc import Callable, Mapping, Sequence
from ctypes import c_double
from functools import partial
from typing import Any, Literal

from cosim.fmi.component import WARNING, Component
from cosim.fmi.model import Call, Value, Variable
from cosim.fmi.states import SavedState
from cosim.fmi.values import Batch, Verb, batches


class BaseInstance:
    """All but stepping."""

    def __init__(self, component: Component) -> None:
        self._component = component
        self.stop_requested = component.stop_requested
        self.misnamed_binary = component.misnamed_binary
        self._arrays: dict[int, list[Any]] = {}
        """What was last set, for the elements that a later call leaves out."""
        self._early_inputs: dict[Variable, Value] | None = {}
        """Inputs wait here until initialisation: FMI 2 allows none before it."""

    def enter_initialisation(self, stop_time: float, tolerance: float | None) -> None:
        """Set up an experiment from time 0 and start initialising."""
        tolerance = tolerance or self._component.description.experiment.tolerance
        self._component.enter_initialisation(stop_time, tolerance)
        inputs, self._early_inputs = self._early_inputs, None
        self.set(inputs or {})

    def exit_initialisation(self) -> None:
        """Finish initialising."""
        self._component.exit_initialisation()

    def check(self, status: int, action: Literal["set", "step", "get"]) -> None:
        """Deal with a status other than 0: return if the run can go on."""
        self._component.check(status, "DoStep" if action == "step" else f"{action.title()}XXX")

    def look_ahead(self, inputs_hold_until: Callable[[float], float]) -> None:
        """An FMU's own solver is not told."""

    def allow_saving(self) -> bool:
        """Prepare for `save`, and tell whether that is worth trying."""
        component, description = self._component, self._component.description
        # Model Exchange has a part of its state in our solver, and OpenModelica's exports claim
        # to save theirs, but leave out that of their own.
        if component.kind == "co_simulation" and not description.from_openmodelica:
            component.may_go_back = description.implementations[component.kind].saves_states
        return component.may_go_back

    def save(self) -> SavedState:
        """Its state, between two steps."""
        return SavedState(self._component)

    def close(self) -> None:
        """Terminate and free the instance, as far as its state allows."""
        self._component.close()

    def set(self, values: Mapping[Variable, Value]) -> None:
        """Set variables of any type."""
        if self._early_inputs is not None:
            self._early_inputs |= {one: x for one, x in values.items() if one.causality == "input"}
            values = {one: x for one, x in values.items() if one.causality != "input"}
        given = list(values.values())
        for batch in batches(self._component, "Set", list(values)):
            self._component.check(batch.store(given, self._arrays), batch.function)

    def get(self, variables: Sequence[Variable]) -> list[Value]:
        """Get variables of any type."""
        values: list[Value] = [0.0] * len(variables)
        for batch in batches(self._component, "Get", variables):
            self._component.before_get()
            self._component.check(batch.fetch(values), batch.function)
        return values

    def writer(self, variables: Sequence[Variable], doubles: memoryview) -> Call:
        """The call that sets numeric `variables` from a writable buffer of as many doubles."""
        return self._mover("Set", variables, doubles, partial(Batch.store, arrays=self._arrays))

    def reader(self, variables: Sequence[Variable], doubles: memoryview) -> Call:
        """The call that gets numeric `variables` into a writable buffer of as many doubles."""
        return self._mover("Get", variables, doubles, Batch.fetch)

    def _mover(
        self,
        verb: Verb,
        variables: Sequence[Variable],
        doubles: memoryview,
        move: Callable[[Batch, Any], int],
    ) -> Call:
        numbers = (c_double * len(variables)).from_buffer(doubles)
        calls = batches(self._component, verb, variables)
        if len(calls) == 1 and calls[0].is_plain():
            return self._component.transfer(calls[0].function, calls[0].references, numbers)

        def move_all() -> int:
            worst = 0
            for batch in calls:
                status = move(batch, numbers)
                if not 0 <= status <= WARNING:
                    return status
                worst |= status
            return worst

        return move_all


class CoSimulation(BaseInstance):
    """An FMU that brings its own solver. Its hot calls go straight to C."""

    def stepper(self, start: c_double, size: c_double) -> Call:
        """The call that steps from `start` by `size`, with the values that they hold by then."""
        return self._component.stepper(start, size)

    def check(self, status: int, action: Literal["set", "step", "get"]) -> None:
        """Deal with a status other than 0, or a request to stop: return if the run can go on."""
        if action == "step" and (time := self._component.stopped_at(status)) is not None:
            self._component.check_stop(time)
        else:
            super().check(status, action)
