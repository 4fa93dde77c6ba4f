"""The calls that are particular to FMI 2."""

import math
from collections.abc import Callable
from ctypes import (
    byref,
    c_char_p,
    c_double,
    c_int,
    c_void_p,
)
from pathlib import Path

from cosim.fmi.callbacks import ALLOCATE, FREE, LOGGER
from cosim.fmi.component import DISCARD, OK, Component, EventOutcome, structure


class Fmi2(Component):
    """FMI 2.0."""

    PREFIX = "fmi2"
    FLAG = c_int
    TYPES = {
        "Float64": ("Real", c_double),
        "Int32": ("Integer", c_int),
        "Enumeration": ("Integer", c_int),
        "Boolean": ("Boolean", c_int),
        "String": ("String", c_char_p),
    }
    CALLBACKS = (c_void_p * 5)(LOGGER, ALLOCATE, FREE)
    EVENT_INFO = structure(c_int, "again stop nominals states has_next", next_time=c_double)
    LAST_SUCCESSFUL_TIME, TERMINATED = 2, 3

    @staticmethod
    def _resources(folder: Path) -> str:
        return (folder / "resources").as_uri()

    def _instantiate(self) -> int | None:
        stepped = self.kind == "co_simulation"
        return self._create(
            "Instantiate", self._name, stepped, self._token, self._location, self.CALLBACKS, 0, 0
        )

    def _enter_initialisation(
        self, has_tolerance: bool, tolerance: c_double, set_starts: Callable[[], None]
    ) -> None:
        span = (c_double(self.start_time), 1, c_double(self.stop_time))
        self.call("SetupExperiment", has_tolerance, tolerance, *span)
        set_starts()
        self.call("EnterInitializationMode")

    def requested_stop(self, status: int) -> float | None:
        stop, time = c_int(), c_double(math.nan)
        if status != DISCARD:
            return None
        if self.call_if_present("GetBooleanStatus", self.TERMINATED, byref(stop)) != OK or not stop:
            return None
        self.call_if_present("GetRealStatus", self.LAST_SUCCESSFUL_TIME, byref(time))
        return time.value

    def update_discrete_states(self) -> EventOutcome:
        info = self.EVENT_INFO()
        self.call("NewDiscreteStates", byref(info))
        return EventOutcome(info.again, info.stop, info.next_time if info.has_next else math.inf)
