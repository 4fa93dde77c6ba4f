"""An FMU that brings its own solver."""

from ctypes import c_double
from typing import Literal

from cosim.fmi.component import Component
from cosim.fmi.model import Call
from cosim.fmi.values import Values


class CoSimulation(Values):
    """An `Instance` whose hot calls go straight to the FMU."""

    def __init__(self, component: Component) -> None:
        super().__init__(component)
        self.stop_requested = component.stop_requested

    def enter_initialisation(self, stop_time: float, tolerance: float | None) -> None:
        """Set up an experiment from time 0 and start initialising."""
        component = self._component
        component.stop_time = stop_time
        tolerance = tolerance or component.description.experiment.tolerance
        component.enter_initialisation(stop_time, tolerance)

    def exit_initialisation(self) -> None:
        """Finish initialising."""
        self._component.exit_initialisation()

    def stepper(self, start: c_double, size: c_double) -> Call:
        """The call that steps from `start` by `size`, with the values that they hold by then."""
        return self._component.stepper(start, size)

    def check(self, status: int, action: Literal["set", "step", "get"]) -> None:
        """Deal with a status other than 0, or a request to stop: return if the run can go on."""
        component = self._component
        if action != "step":
            component.check(status, f"{action.title()}...")
        elif (time := component.stopped_at(status)) is not None:
            component.check_stop(time)
        else:
            component.check(status, "DoStep")

    def close(self) -> None:
        """Terminate and free the instance, as far as its state allows."""
        self._component.close()
