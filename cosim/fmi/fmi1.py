"""The calls that are particular to FMI 1."""

import math
from collections.abc import Callable
from ctypes import (
    byref,
    c_double,
    c_int8,
    c_void_p,
)
from pathlib import Path
from typing import Any

from cosim.fmi.callbacks import ALLOCATE, FREE, LOGGER
from cosim.fmi.component import Component, EventOutcome, structure
from cosim.fmi.fmi2 import Fmi2
from cosim.fmi.model import Call


class Fmi1(Component):
    """FMI 1.0 initialises in one call, which waits for the first get: inputs come before it."""

    PREFIX = "fmi"
    FLAG = c_int8
    TYPES = {**Fmi2.TYPES, "Boolean": ("Boolean", c_int8)}
    EVENT_INFO = structure(c_int8, "converged references states stop has_next", next_time=c_double)

    @staticmethod
    def _resources(folder: Path) -> str:
        return folder.as_uri()

    def _enter_initialisation(
        self, has_tolerance: bool, tolerance: c_double, set_starts: Callable[[], None]
    ) -> None:
        self._tolerance = has_tolerance, tolerance
        self._event_info = self.EVENT_INFO()

    def before_get(self) -> None:
        self.exit_initialisation()

    def exit_initialisation(self) -> None:
        if self._initialised:
            return
        if self.kind == "co_simulation":
            self.call("InitializeSlave", c_double(self.start_time), 1, c_double(self.stop_time))
        else:
            self.call("SetTime", c_double(self.start_time))
            self.call("Initialize", *self._tolerance, byref(self._event_info))
        self._initialised = True

    def enter_mode(self, mode: str) -> None:
        """FMI 1 has no modes."""

    def step_completer(self, event: Any, stop: Any) -> Call:
        return self.bind("CompletedIntegratorStep", byref(event))

    def update_discrete_states(self) -> EventOutcome:
        info = self._event_info
        self.call("EventUpdate", 0, byref(info))
        return EventOutcome(False, info.stop, info.next_time if info.has_next else math.inf)


class Fmi1CoSimulation(Fmi1):
    """FMI 1.0 for Co-Simulation."""

    RENAMED = {"Terminate": "TerminateSlave", "FreeInstance": "FreeSlaveInstance"}
    CALLBACKS = structure(c_void_p, "logger allocate free finished")(LOGGER, ALLOCATE, FREE)

    def _instantiate(self) -> int | None:
        identity = (self._name, self._token, self._location, b"application/x-fmu-sharedlibrary")
        return self._create("InstantiateSlave", *identity, c_double(0), 0, 0, self.CALLBACKS, 0)


class Fmi1ModelExchange(Fmi1):
    """FMI 1.0 for Model Exchange."""

    RENAMED = {
        "FreeInstance": "FreeModelInstance",
        "GetNominalsOfContinuousStates": "GetNominalContinuousStates",
    }
    CALLBACKS = structure(c_void_p, "logger allocate free")(LOGGER, ALLOCATE, FREE)

    def _instantiate(self) -> int | None:
        return self._create("InstantiateModel", self._name, self._token, self.CALLBACKS, 0)
