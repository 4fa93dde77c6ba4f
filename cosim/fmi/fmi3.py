"""The calls that are particular to FMI 3."""

import ctypes
import math
import os
from collections.abc import Callable
from ctypes import (
    Array,
    byref,
    c_bool,
    c_char_p,
    c_double,
    c_size_t,
    c_uint,
)
from dataclasses import replace
from pathlib import Path
from typing import Any

from cosim.fmi.callbacks import PLAIN_LOGGER
from cosim.fmi.component import DISCARD, Component, EventOutcome
from cosim.fmi.model import Call


class Fmi3(Component):
    """FMI 3.0."""

    PREFIX = "fmi3"
    FLAG = c_bool
    DISCARD_UNDOES = True
    TYPES = {
        "Float64": ("Float64", c_double),
        "Float32": ("Float32", ctypes.c_float),
        "Enumeration": ("Int64", ctypes.c_int64),
        "Boolean": ("Boolean", c_bool),
        "String": ("String", c_char_p),
    } | {
        name: (name, getattr(ctypes, f"c_{name.lower()}"))
        for name in (f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64))
    }
    RENAMED = {"GetDerivatives": "GetContinuousStateDerivatives"} | {
        f"{verb}FMUstate": f"{verb}FMUState" for verb in ("Get", "Set", "Free")
    }

    @staticmethod
    def _resources(folder: Path) -> str:
        return f"{folder / 'resources'}{os.sep}"

    def _instantiate(self) -> int | None:
        common = (self._name, self._token, self._location, False, False)
        if self.kind == "model_exchange":
            return self._create("InstantiateModelExchange", *common, self._name, PLAIN_LOGGER)
        self.stop_requested = c_bool()
        self._has_event, self._is_early, self._reached = c_bool(), c_bool(), c_double(math.nan)
        description = self.description
        options = (description.has_event_mode, description.returns_early, None, c_size_t(0))
        address = self._create(
            "InstantiateCoSimulation", *common, *options, self._name, PLAIN_LOGGER, None
        )
        if address or not description.has_event_mode or description.clocks:
            return address
        # Some declare an event mode that they lack.
        self.description = replace(description, has_event_mode=False, returns_early=False)
        return self._instantiate()

    def transfer(self, function: str, references: Array[c_uint], values: Array[Any]) -> Call:
        count, total = c_size_t.from_param(len(references)), c_size_t.from_param(len(values))
        return self.bind(function, byref(references), count, byref(values), total)

    def _enter_initialisation(
        self, has_tolerance: bool, tolerance: c_double, set_starts: Callable[[], None]
    ) -> None:
        span = (c_double(self.start_time), True, c_double(self.stop_time))
        self.call("EnterInitializationMode", has_tolerance, tolerance, *span)

    def stepper(self, start: c_double, size: c_double) -> Call:
        assert self.stop_requested is not None
        results: tuple[Any, ...] = (
            self._has_event,
            self.stop_requested,
            self._is_early,
            self._reached,
        )
        return self.bind("DoStep", start, size, int(not self.may_go_back), *map(byref, results))

    def requested_stop(self, status: int) -> float | None:
        return self._reached.value if self.stop_requested and status <= DISCARD else None

    def after_step(self) -> tuple[float | None, bool]:
        has_event = self._has_event.value and self.description.has_event_mode
        return self._reached.value if self._is_early else None, has_event

    def update_discrete_states(self) -> EventOutcome:
        again, stop, has_next, time = c_bool(), c_bool(), c_bool(), c_double()
        results: tuple[Any, ...] = (again, stop, c_bool(), c_bool(), has_next, time)
        self.call("UpdateDiscreteStates", *map(byref, results))
        return EventOutcome(again.value, stop.value, time.value if has_next else math.inf)
