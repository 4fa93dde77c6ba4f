"""What the rest of cosim knows of an FMU, whatever its FMI version and kind."""

from collections.abc import Callable, Mapping, Sequence
from ctypes import c_bool, c_double
from dataclasses import dataclass, field
from typing import Literal, Protocol

Kind = Literal["co_simulation", "model_exchange"]
Value = float | int | bool | str

Call = Callable[[], int]
"""An FMI call with all its arguments built beforehand. It returns the FMI status: 0 is OK."""


@dataclass(frozen=True, slots=True)
class BaseUnit:
    """FMI's definition of a unit: value in SI = factor * value + offset."""

    exponents: tuple[int, ...]
    """Of kg, m, s, A, K, mol, cd and rad."""
    factor: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True, slots=True)
class Variable:
    """One scalar. Each element of an FMI 3 array is a variable of its own, such as ``y[2]``."""

    name: str
    reference: int
    type: str
    """FMI 3's name for it, in every version: Float64, Int32, Boolean, String, Enumeration, ..."""
    causality: str
    """FMI 2's words, in every version: parameter, input, output, local, ..."""
    variability: str
    settable: bool
    """Whether it may be given a value before initialisation."""
    start: Value | None = None
    unit: str | None = None
    """Its own, or else its declared type's."""
    base_unit: BaseUnit | None = None
    relative: bool = False
    """Whether it is a difference, to which a unit's offset does not apply."""
    description: str = ""
    negated: bool = False
    """Whether it is minus the value behind its reference (an alias of FMI 1)."""
    array: tuple[Value | None, ...] = field(default=(), compare=False, repr=False)
    """For an element of an array, the start values of the whole array."""
    index: int = 0
    """Its place in that array."""
    min: Value | None = field(default=None, compare=False, repr=False)
    max: Value | None = field(default=None, compare=False, repr=False)

    @property
    def numeric(self) -> bool:
        """Whether a number can stand for it, as it can for Booleans and enumerations."""
        return self.type not in ("String", "Binary", "Clock")


@dataclass(frozen=True, slots=True)
class Experiment:
    """How the exporter suggests that the FMU be run."""

    stop_time: float | None = None
    step: float | None = None
    tolerance: float | None = None


@dataclass(frozen=True, slots=True)
class Implementation:
    """The code behind one kind of an FMU."""

    identifier: str
    """The name of its binary."""
    needs_tool: bool = False
    source_files: tuple[str, ...] = ()
    saves_states: bool = False
    """Whether it says that it can get and set its whole state."""


@dataclass(frozen=True)
class Description:
    """The facts of an FMU's model description and archive."""

    model_name: str
    fmi_version: int
    tool: str
    kinds: tuple[Kind, ...]
    variables: Mapping[str, Variable]
    initial_dependencies: Mapping[str, tuple[str, ...] | None]
    """For each output, the inputs that it depends on in initialisation; None if undeclared."""
    variable_step: bool
    """Whether Co-Simulation takes steps of any size."""
    step: float | None
    """The fixed internal step, or else the default experiment's."""
    internal_step: float | None
    """The fixed step of the FMU's own solver, if it declares one."""
    experiment: Experiment
    implementations: Mapping[Kind, Implementation]
    token: str
    states: int
    indicators: int
    log_categories: tuple[str, ...]
    platforms: tuple[str, ...]
    """The folders under ``binaries`` that hold a library."""
    has_sources: bool

    @property
    def from_openmodelica(self) -> bool:
        """Whether OpenModelica exported it: its sources and its binaries need special care."""
        return self.tool.startswith("OpenModelica")


class State(Protocol):
    """What an instance was at some time."""

    is_saved: bool
    """False if the FMU would not give it."""

    def load(self) -> None:
        """Put the instance back."""

    def free(self) -> None:
        """Give its memory back."""


class Instance(Protocol):
    """A live FMU. Calls come in this order, and a failure raises `SimulationError`:

    1. `set` parameters and inputs; `enter_initialisation`;
    2. `set` and `get`, as often as it takes to propagate values; `exit_initialisation`; `get`;
    3. for each step, the calls from `writer` (if inputs changed), `stepper` and `reader`;
    4. `close`, at any time.
    """

    stop_requested: c_bool | None
    """Where a step can end with status OK and yet ask to stop (FMI 3), the flag that says so."""
    misnamed_binary: str | None
    """The name of the loaded binary, if that is not the one that the standard asks for."""

    def set(self, values: Mapping[Variable, Value]) -> None:
        """Set variables of any type."""

    def get(self, variables: Sequence[Variable]) -> list[Value]:
        """Get variables of any type."""

    def enter_initialisation(self, stop_time: float, tolerance: float | None) -> None:
        """Set up an experiment from time 0 and start initialising."""

    def exit_initialisation(self) -> None:
        """Finish initialising."""

    def writer(self, variables: Sequence[Variable], doubles: memoryview) -> Call:
        """The call that sets numeric `variables` from a writable buffer of as many doubles."""

    def reader(self, variables: Sequence[Variable], doubles: memoryview) -> Call:
        """The call that gets numeric `variables` into a writable buffer of as many doubles."""

    def stepper(self, start: c_double, size: c_double) -> Call:
        """The call that steps from `start` by `size`, with the values that they hold by then."""

    def check(self, status: int, action: Literal["set", "step", "get"]) -> None:
        """Deal with a status other than 0, or a request to stop: return if the run can go on."""

    def look_ahead(self, inputs_hold_until: Callable[[float], float]) -> None:
        """Let a solver of cosim's run ahead: from any time, as far as the function says."""

    def allow_saving(self) -> bool:
        """Before `stepper`: prepare for `save`, and tell whether that is worth trying."""

    def save(self) -> State:
        """Its state, between two steps."""

    def close(self) -> None:
        """Terminate and free the instance, as far as its state allows."""
