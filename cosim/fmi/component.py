"""An instance inside an FMU's binary: what its calls return, and which are still allowed."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from ctypes import (
    Array,
    Structure,
    byref,
    c_bool,
    c_char_p,
    c_double,
    c_int,
    c_size_t,
    c_uint,
    c_void_p,
)
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from cosim.errors import SimulationError
from cosim.fmi.description import read_description, structure_of
from cosim.fmi.library import Library
from cosim.fmi.model import Call, Description, Kind, Value, Variable

OK, WARNING, DISCARD, ERROR, FATAL = range(5)
FAILURES = {
    DISCARD: "Discard: the FMU could not do what was asked",
    ERROR: "Error",
    FATAL: "Fatal: the FMU is beyond repair",
}
LOGGED = ("logStatusWarning", "logStatusDiscard", "logStatusError", "logStatusFatal")
"""Unless it is asked for these, an FMU from OpenModelica fails without saying why."""


class EventOutcome(NamedTuple):
    """What one round of an event iteration gives."""

    again: bool
    stop: bool
    next_time: float


def structure(ctype: Any, names: str, **others: Any) -> Any:
    """The type of a C structure: some fields of one type, and then others."""
    fields = [(name, ctype) for name in names.split()] + list(others.items())
    return type("Structure", (Structure,), {"_fields_": fields})


@lru_cache(maxsize=128)
def _location(resources: Callable[[Path], str], folder: Path) -> bytes:
    return resources(folder).encode()


class Component(ABC):
    """The calls that differ between FMI versions are left to subclasses."""

    PREFIX: ClassVar[str]
    """Of the names of its functions."""
    TYPES: ClassVar[Mapping[str, tuple[str, Any]]]
    """For each type of variable, its name in the get and set functions, and its C type."""
    FLAG: ClassVar[Any]
    """The C type of a Boolean."""
    RENAMED: ClassVar[Mapping[str, str]] = {}
    """Its names for functions, where they are not those of FMI 2."""
    DISCARD_UNDOES: ClassVar[bool] = False
    """Whether a step that returns Discard leaves the FMU as it was."""

    stop_requested: c_bool | c_int | None = None

    def __init__(
        self, library: Library, description: Description, folder: Path, name: str, kind: Kind
    ) -> None:
        self.description, self.folder, self.name, self.kind = description, folder, name, kind
        self.start_time, self.stop_time = 0.0, math.inf
        self.stopped_at: float | None = None
        """When it has asked to stop, if it has."""
        self.may_go_back = False
        """Whether steps have to leave earlier states valid."""
        self._library: Library | None = library
        self._functions = library.functions
        self._worst = OK
        self._initialised = False
        identifier, binary = description.implementations[kind].identifier, library.original
        self._prefixes = self.PREFIX, f"{identifier}_{self.PREFIX}"
        self.misnamed_binary = None if binary.stem == identifier else binary.name
        # FMUs keep pointers to these, so they must last.
        self._name, self._token = name.encode(), description.token.encode()
        self._location = _location(self._resources, folder)
        address = self._instantiate()
        if not address:
            raise SimulationError(self._refusal())
        self._handle = c_void_p.from_param(address)
        if wanted := [name.encode() for name in LOGGED if name in description.log_categories]:
            categories = (c_char_p * len(wanted))(*wanted)
            self.call_if_present("SetDebugLogging", 1, c_size_t(len(wanted)), categories)

    @property
    def is_sound(self) -> bool:
        """Whether it has neither failed nor been closed."""
        return self._worst < ERROR and self._library is not None

    @property
    def fewest_steps(self) -> int:
        """Model Exchange: the solver's steps that it needs in a communication step, if any."""
        return 0

    @property
    def completes_rows(self) -> bool:
        """Model Exchange: whether it may need a completed step at times within the solver's."""
        return True

    def bind(self, function: str, *arguments: object) -> Call:
        """A call on this instance. With no `argtypes`, ctypes passes prebuilt arguments as is."""
        return partial(self._function(function), self._handle, *arguments)

    def call(self, function: str, *arguments: object) -> None:
        """Call now, and raise unless the status is OK or Warning."""
        if not self.is_sound:
            raise SimulationError(f"{self.named(function)} cannot be called: the FMU has ended")
        self.check(self.bind(function, *arguments)(), function)

    def check(self, status: int, function: str) -> None:
        """Raise unless `status` is OK or Warning."""
        if status not in (OK, WARNING):
            self._worst = max(self._worst, status if status in FAILURES else FATAL)
            failure = FAILURES.get(status, f"the status {status}, which FMI does not allow here")
            raise SimulationError(f"{self.named(function)} returned {failure}")

    def named(self, function: str) -> str:
        """A function's name in this version of the standard."""
        return self.PREFIX + self.RENAMED.get(function, function)

    def transfer(self, function: str, references: Array[c_uint], values: Array[Any]) -> Call:
        """The call of a get or set function."""
        count = c_size_t.from_param(len(references))
        return self.bind(function, byref(references), count, byref(values))

    def configure(self, values: Mapping[Variable, Value], set_values: Callable[[], None]) -> None:
        """Have structural parameters set, which may change the sizes of arrays."""
        self.call("EnterConfigurationMode")
        set_values()
        self.call("ExitConfigurationMode")
        new = read_description(self.folder, structure_of(values))
        self.description = replace(
            self.description, states=new.states, indicators=new.indicators, clocks=new.clocks
        )

    def enter_initialisation(
        self, start: float, duration: float, tolerance: float | None, set_starts: Callable[[], None]
    ) -> None:
        """Enter initialisation, with a stop time that no rounding of a step's end can pass."""
        self.start_time = start
        self.stop_time = start + duration + 4 * math.ulp(abs(start) + duration)
        set_starts()
        self._enter_initialisation(tolerance is not None, c_double(tolerance or 0.0), set_starts)

    def before_get(self) -> None:  # noqa: B027
        """Make getting values legal during initialisation."""

    def exit_initialisation(self) -> None:
        """Finish initialising."""
        self.call("ExitInitializationMode")
        self._initialised = True

    def enter_mode(self, mode: str) -> None:
        """Enter the mode Event, ContinuousTime or Step."""
        self.call(f"Enter{mode}Mode")

    def step_completer(self, event: Any, stop: Any) -> Call:
        """Model Exchange: the call that accepts an integrator step and sets two flags."""
        return self.bind("CompletedIntegratorStep", 1, byref(event), byref(stop))

    def close(self) -> None:
        """Terminate, free and unload, as far as the standard allows after what has happened."""
        library, self._library = self._library, None
        if library is None:
            return
        if self._initialised and self._worst < ERROR:
            self._worst = self.call_if_present("Terminate")
        if self._worst == FATAL:
            return
        self.call_if_present("FreeInstance")
        if self.description.from_openmodelica:
            # Its state lies in its instances, and each load would take a thread key for good.
            library.keep()
        else:
            library.unload()

    def stepper(self, start: c_double, size: c_double) -> Call:
        """Co-Simulation: the call that takes a step."""
        return self.bind("DoStep", start, size, int(not self.may_go_back))

    def requested_stop(self, status: int) -> float | None:
        """Co-Simulation: after a step with `status`, the time at which it asks to stop, or NaN."""
        return None

    def after_step(self) -> tuple[float | None, bool]:
        """Co-Simulation: where a step has ended, if early, and whether there is an event."""
        return None, False

    @abstractmethod
    def update_discrete_states(self) -> EventOutcome:
        """One round of an event iteration."""

    @abstractmethod
    def _enter_initialisation(
        self, has_tolerance: bool, tolerance: c_double, set_starts: Callable[[], None]
    ) -> None:
        """Make the calls that lead into initialisation, with `set_starts` between them."""

    @staticmethod
    @abstractmethod
    def _resources(folder: Path) -> str:
        """How this version tells an FMU where its files are."""

    @abstractmethod
    def _instantiate(self) -> int | None:
        """Create the instance, and return its address."""

    def _create(self, function: str, *arguments: object) -> int | None:
        creator = self._function(function)
        creator.restype = c_void_p
        address: int | None = creator(*arguments)
        return address

    def _function(self, function: str) -> Any:
        """Look a function up only when it is needed: some FMUs lack those that nobody calls."""
        for prefix in self._prefixes:
            if found := getattr(
                self._functions, prefix + self.RENAMED.get(function, function), None
            ):
                return found
        raise SimulationError(
            f"the FMU's binary lacks the function {self.named(function)}; export it again"
        )

    def call_if_present(self, function: str, *arguments: object) -> int:
        """Call now, and give the status, which is Error if the binary lacks the function."""
        try:
            return self.bind(function, *arguments)()
        except SimulationError:
            return ERROR

    def _refusal(self) -> str:
        tool = self.description.tool or "its exporter"
        needs = f" It says that it needs {tool} installed."
        return (
            "the FMU refused to be instantiated; if its log names a licence, a file or a library, "
            "supply it under environment, files or library_path in the plant file."
            + (needs if self.description.implementations[self.kind].needs_tool else "")
        )
