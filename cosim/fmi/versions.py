"""The calls that are particular to FMI 1, 2 and 3."""

import ctypes
import math
import os
from ctypes import (
    Array,
    Structure,
    byref,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_int8,
    c_size_t,
    c_uint,
    c_void_p,
)
from pathlib import Path
from typing import Any

from cosim.errors import SimulationError
from cosim.fmi import library
from cosim.fmi.archive import unpack
from cosim.fmi.binaries import binary, holdings
from cosim.fmi.callbacks import ALLOCATE, FREE, LOGGER, PLAIN_LOGGER, SPEAKERS
from cosim.fmi.component import DISCARD, OK, Component, EventOutcome
from cosim.fmi.description import read_outline
from cosim.fmi.model import Call, Kind
from cosim.shortage import shortage


def create(path: Path, name: str, kind: Kind) -> Component:
    """Load a copy of the FMU's binary and create an instance in it."""
    folder = unpack(path)
    description = read_outline(folder)
    try:
        loaded = library.load(binary(path, folder, kind))
    except OSError as error:
        if shortage(error):
            raise
        cause = f"cannot be loaded ({error}); ask for an export that suits this machine"
        if missing := library.missing_library(error):
            cause = (
                f"needs the library {missing}, which is not on this machine; install it, "
                "or give its folder as library_path in the plant file"
            )
        raise SimulationError(
            f"the binary of {path.name} {cause} (the FMU holds {holdings(description)})"
        ) from None
    SPEAKERS[name.encode()] = folder
    fmi1 = Fmi1CoSimulation if kind == "co_simulation" else Fmi1ModelExchange
    version: type[Component] = (fmi1, Fmi2, Fmi3)[description.fmi_version - 1]
    return version(loaded, description, folder, name, kind)


def _structure(ctype: Any, names: str, **others: Any) -> Any:
    fields = [(name, ctype) for name in names.split()] + list(others.items())
    return type("Structure", (Structure,), {"_fields_": fields})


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
    EVENT_INFO = _structure(c_int, "again stop nominals states has_next", next_time=c_double)
    LAST_SUCCESSFUL_TIME, TERMINATED = 2, 3

    @staticmethod
    def _resources(folder: Path) -> str:
        return (folder / "resources").as_uri()

    def _instantiate(self) -> int | None:
        stepped = self.kind == "co_simulation"
        return self._create(
            "Instantiate", self._name, stepped, self._token, self._location, self.CALLBACKS, 0, 0
        )

    def _enter_initialisation(self, has_tolerance: bool, tolerance: c_double) -> None:
        self.call(
            "SetupExperiment", has_tolerance, tolerance, c_double(0), 1, c_double(self.stop_time)
        )
        self.call("EnterInitializationMode")

    def stopped_at(self, status: int) -> float | None:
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


class Fmi3(Component):
    """FMI 3.0. Co-Simulation runs without event mode: the FMU handles its own events."""

    PREFIX = "fmi3"
    FLAG = c_bool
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
        self._reached = c_double(math.nan)
        plain = (False, False, None, c_size_t(0))
        return self._create(
            "InstantiateCoSimulation", *common, *plain, self._name, PLAIN_LOGGER, None
        )

    def transfer(self, function: str, references: Array[c_uint], values: Array[Any]) -> Call:
        count, total = c_size_t.from_param(len(references)), c_size_t.from_param(len(values))
        return self.bind(function, byref(references), count, byref(values), total)

    def _enter_initialisation(self, has_tolerance: bool, tolerance: c_double) -> None:
        span = (c_double(0), True, c_double(self.stop_time))
        self.call("EnterInitializationMode", has_tolerance, tolerance, *span)

    def stepper(self, start: c_double, size: c_double) -> Call:
        assert self.stop_requested is not None
        results: tuple[Any, ...] = (c_bool(), self.stop_requested, c_bool(), self._reached)
        return self.bind("DoStep", start, size, int(not self.may_go_back), *map(byref, results))

    def stopped_at(self, status: int) -> float | None:
        return self._reached.value if self.stop_requested and status <= DISCARD else None

    def update_discrete_states(self) -> EventOutcome:
        again, stop, has_next, time = c_bool(), c_bool(), c_bool(), c_double()
        results: tuple[Any, ...] = (again, stop, c_bool(), c_bool(), has_next, time)
        self.call("UpdateDiscreteStates", *map(byref, results))
        return EventOutcome(again.value, stop.value, time.value if has_next else math.inf)


class Fmi1(Component):
    """FMI 1.0 initialises in one call, which waits for the first get: inputs come before it."""

    PREFIX = "fmi"
    FLAG = c_int8
    TYPES = {**Fmi2.TYPES, "Boolean": ("Boolean", c_int8)}
    EVENT_INFO = _structure(c_int8, "converged references states stop has_next", next_time=c_double)

    @staticmethod
    def _resources(folder: Path) -> str:
        return folder.as_uri()

    def _enter_initialisation(self, has_tolerance: bool, tolerance: c_double) -> None:
        self._tolerance = has_tolerance, tolerance
        self._event_info = self.EVENT_INFO()

    def before_get(self) -> None:
        self.exit_initialisation()

    def exit_initialisation(self) -> None:
        if self._initialised:
            return
        if self.kind == "co_simulation":
            self.call("InitializeSlave", c_double(0), 1, c_double(self.stop_time))
        else:
            self.call("SetTime", c_double(0))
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
    CALLBACKS = _structure(c_void_p, "logger allocate free finished")(LOGGER, ALLOCATE, FREE)

    def _instantiate(self) -> int | None:
        identity = (self._name, self._token, self._location, b"application/x-fmu-sharedlibrary")
        return self._create("InstantiateSlave", *identity, c_double(0), 0, 0, self.CALLBACKS, 0)


class Fmi1ModelExchange(Fmi1):
    """FMI 1.0 for Model Exchange."""

    RENAMED = {
        "FreeInstance": "FreeModelInstance",
        "GetNominalsOfContinuousStates": "GetNominalContinuousStates",
    }
    CALLBACKS = _structure(c_void_p, "logger allocate free")(LOGGER, ALLOCATE, FREE)

    def _instantiate(self) -> int | None:
        return self._create("InstantiateModel", self._name, self._token, self.CALLBACKS, 0)
