"""What the rest of cosim knows of an FMU, whatever its FMI version and kind."""

from array import array
from collections.abc import Callable, Mapping, Sequence
from ctypes import c_bool, c_double, c_int
from dataclasses import dataclass, field
from typing import Literal, Protocol, TypeAlias

from cosim.errors import SimulationError

Kind = Literal["co_simulation", "model_exchange"]
Value = float | int | bool | str

EventLog: TypeAlias = "array[float]"
"""For each event, the time and some values just before it, and then the same just after it."""
Call = Callable[[], int]
"""An FMI call with all its arguments built beforehand. It returns the FMI status: 0 is OK."""


@dataclass(frozen=True)
class BaseUnit:
    """FMI's definition of a unit: value in SI = factor * value + offset."""

    exponents: tuple[int, ...]
    """Of kg, m, s, A, K, mol, cd and rad."""
    factor: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True)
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
    items: tuple[tuple[str, int], ...] = field(default=(), compare=False, repr=False)
    """For an enumeration, the name and the number of each item."""
    guess: bool = field(default=False, compare=False, repr=False)
    """Whether its start value is only the first guess of an iteration."""
    clocked: bool = field(default=False, compare=False, repr=False)
    """Whether it is a clock, or can be set and read only at the ticks of one."""

    def __hash__(self) -> int:
        return hash(self.name)  # it is a key in many a dict, and all its fields take long

    @property
    def numeric(self) -> bool:
        """Whether a number can stand for it, as it can for Booleans and enumerations."""
        return self.type not in ("String", "Binary", "Clock")

    @property
    def is_signal(self) -> bool:
        """Whether a signal can carry it. One for a string holds a number that stands for it."""
        return self.type != "Binary"

    @property
    def is_continuous(self) -> bool:
        """Whether it may take any value between two others, at any time."""
        return self.variability == "continuous" and self.type.startswith("Float")

    @property
    def tunable(self) -> bool:
        """Whether it may be given new values while the FMU runs."""
        is_parameter = self.causality == "parameter" and self.variability == "tunable"
        return is_parameter or self.causality == "input"


def choices(items: Sequence[tuple[str, int]]) -> str:
    """The remedy for a value that is no item of an enumeration."""
    return "choose one of " + ", ".join(f"{name} ({number})" for name, number in items)


@dataclass(frozen=True, slots=True)
class Clock:
    """A clock of FMI 3, and the variables that belong to it."""

    name: str
    reference: int
    is_input: bool
    timing: str
    """FMI's intervalVariability: constant, fixed, tunable, changing, countdown or triggered."""
    interval: float | None
    shift: float
    inputs: tuple[Variable, ...]
    outputs: tuple[Variable, ...]


@dataclass(frozen=True, slots=True)
class Experiment:
    """How the exporter suggests that the FMU be run."""

    stop_time: float | None = None
    step: float | None = None
    tolerance: float | None = None
    start_time: float = 0.0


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
    dependencies: Mapping[str, tuple[str, ...] | None]
    """The same while it runs: its direct feedthrough."""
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
    has_event_mode: bool = False
    """Whether Co-Simulation lets the importer handle events (FMI 3)."""
    returns_early: bool = False
    """Whether it may end a step before its end (FMI 3)."""
    clocks: tuple[Clock, ...] = ()
    interpolates_inputs: bool = False
    """Whether Co-Simulation says that it takes the derivatives of inputs (FMI 1 and 2)."""

    @property
    def from_openmodelica(self) -> bool:
        """Whether OpenModelica exported it: its sources and its binaries need special care."""
        return self.tool.startswith("OpenModelica")


class DiscardError(SimulationError):
    """An FMU could not take a step, nor be put back. A new instance may take shorter ones."""

    def __init__(self, message: str, name: str, time: float, size: float) -> None:
        super().__init__(message)
        self.name, self.time, self.size = name, time, size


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

    Times count from its start. In buffers of doubles, a string is its `texts.number_of`, and a
    clock is the count of its ticks. A step, or its `check`, may raise `DiscardError`.
    """

    description: Description
    stop_requested: c_bool | c_int | None
    """Where a step can end with status OK and yet ask to stop, the flag that says so."""
    misnamed_binary: str | None
    """The name of the loaded binary, if that is not the one that the standard asks for."""
    pauses: bool
    """Whether a step is to end early, after the first event that `log_events` would show."""

    @property
    def time(self) -> float:
        """How far it has come, if it tells of its events."""

    @property
    def next_event(self) -> float:
        """When its next time event is due, as far as it tells."""

    @property
    def stopped_at(self) -> float | None:
        """When it has asked to stop, if it has, and if that is before the end of the experiment."""

    def set(self, values: Mapping[Variable, Value]) -> None:
        """Set variables of any type."""

    def get(self, variables: Sequence[Variable]) -> list[Value]:
        """Get variables of any type."""

    def enter_initialisation(
        self, duration: float, tolerance: float | None, start_time: float = 0.0
    ) -> None:
        """Set up an experiment, from `start_time` on its own clock, and start initialising."""

    def exit_initialisation(self) -> None:
        """Finish initialising."""

    def writer(self, variables: Sequence[Variable], doubles: memoryview) -> Call:
        """The call that sets `variables` from a writable buffer of as many doubles."""

    def slope_writer(self, variables: Sequence[Variable], doubles: memoryview) -> Call | None:
        """The call that sets the first derivatives of inputs, if the FMU may follow them."""

    def reader(self, variables: Sequence[Variable], doubles: memoryview) -> Call:
        """The call that gets `variables` into a writable buffer of as many doubles."""

    def stepper(self, start: c_double, size: c_double) -> Call:
        """The call that steps from `start` by `size`, with the values that they hold by then."""

    def check(self, status: int, action: Literal["set", "step", "get"]) -> bool:
        """Deal with a status other than 0, or with `stop_requested`. Raises for a failure.

        After a step, it tells whether the FMU has stopped. That can then only be read.
        """

    def log_events(
        self, variables: Sequence[Variable], *, dense: bool = False
    ) -> "EventLog | None":
        """Begin to log `variables` at the events in its steps, unless it keeps those to itself.

        A `dense` log also has each step of our solver, if a delay may pass on jumps without events.
        """

    def look_ahead(self, inputs_hold_until: Callable[[float], float]) -> None:
        """Say how long inputs are sure to stay, from any time. Our solver runs ahead so far."""

    def limit_steps(self, limits: Sequence[tuple[float, float]]) -> None:
        """Before `stepper`, expect Discard: from each of some times on, keep steps to a size."""

    def allow_saving(self) -> bool:
        """Before `stepper`: prepare for `save`, and tell whether that is worth trying."""

    def save(self) -> State:
        """Its state, between two steps."""

    def close(self) -> None:
        """Terminate and free the instance, as far as its state allows."""
