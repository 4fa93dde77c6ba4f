"""The blocks of a run: plants, controllers, formulas and sensors.

No part of a job has `slots`, with which a frozen dataclass pickles ten times as slowly.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, Protocol

from cosim.controller import Limits
from cosim.fmi.model import Kind, Value, Variable
from cosim.plan.caller import CallerLaw
from cosim.units import SAME, Affine


@dataclass(frozen=True)
class Asset:
    """A file that a job needs. Every path in a job is in one of these."""

    path: Path
    hash: str


class Code(Protocol):
    """A user's class or function, in a form that can be sent to a worker."""

    @property
    def hash(self) -> str:
        """Changes whenever the code does."""

    def load(self) -> Any:
        """The class or function itself."""


@dataclass(frozen=True)
class Link:
    """How a block sees a signal."""

    signal: str
    to_signal: Affine = SAME
    """From the block's own numbers to the signal's unit."""


@dataclass(frozen=True)
class Fmu:
    """An FMU, and what it needs in order to run."""

    file: Asset
    kind: Kind
    parameters: Mapping[Variable, Value] = field(default_factory=dict)
    tolerance: float | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    files: tuple[Asset, ...] = ()
    """Copied into the working folder."""
    start_time: float = 0.0
    """What its own clock shows when the run, or the warm-up, begins."""
    step_limits: tuple[tuple[float, float], ...] = ()
    """Each time at which an earlier attempt met Discard, with the longest step from there on."""
    may_stop: bool = False
    """Whether an earlier attempt has shown that the run ends before its duration."""
    stops_at: float | None = None
    """When it stopped in an earlier attempt that found out too late, counted with the warm-up."""
    refuses_nudges: bool = False
    """Whether an earlier attempt has failed in the very short step that follows a new input."""


@dataclass(frozen=True)
class Plant:
    """An FMU as a plant."""

    name: str
    fmu: Fmu
    inputs: Mapping[Variable, Link]
    outputs: tuple[tuple[Variable, Link], ...]
    first_values: Mapping[Variable, Link] = field(default_factory=dict)
    """Parameters that take a signal's first value."""
    feedthrough: Mapping[str, tuple[str, ...] | None] = field(default_factory=dict)
    """For each signal out, the signals in on which it depends at once; None if undeclared."""
    valid: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The range of each signal in which the model can be trusted."""
    step: Fraction | None = None
    """Its own step. Without one, it is stepped to every instant at which something happens."""
    fixed_step: bool = False
    grain: Fraction | None = None
    """The step of its internal solver, if that is fixed: it lags at any time off this grid."""
    conditions: Mapping[str, str] = field(default_factory=dict)
    """Signals that are 1 while the model cannot be trusted, each with the reason."""
    direct: Mapping[str, tuple[str, ...] | None] = field(default_factory=dict)
    """Like `feedthrough`, which is that of initialisation, for the time in which it runs."""
    step_is_free: bool = False
    """Whether its step is fixed but unstated, so that a run may choose a shorter one."""


@dataclass(frozen=True)
class FmuLaw:
    """An FMU as a control law, with its ports in the order of `reads` and `writes`."""

    fmu: Fmu
    inputs: tuple[Variable, ...]
    outputs: tuple[Variable, ...]


@dataclass(frozen=True)
class PythonLaw:
    """A `Controller` class, and the arguments for it."""

    code: Code
    options: Mapping[str, Any]
    """An `Asset` here reaches the controller as its path."""
    records: tuple[tuple[str, str], ...] = ()
    """Pairs of an attribute and the column that traces it."""
    absent: tuple[int, ...] = ()
    """The positions in the class's `reads` of the optional signals that the run lacks."""
    stand_ins: tuple[int, ...] = ()
    """The positions of those for which a default or a fallback stands in."""
    defaults: tuple[tuple[str, str], ...] = ()
    """The options that the class has a default for, each with it as text."""


@dataclass(frozen=True)
class Control:
    """A controller in a run."""

    name: str
    law: PythonLaw | FmuLaw | CallerLaw
    period: Fraction
    reads: tuple[Link, ...]
    writes: tuple[Link, ...]
    limits: tuple[Limits, ...]
    """For each of `writes`, in the signal's unit and for one period."""
    protects: bool = False
    """Whether it is an interface's protection, which acts last."""
    clamped: str | None = None
    """The column that adds up the time in which a command was outside its actuator's range."""


@dataclass(frozen=True)
class Formula:
    """A signal that is computed from others at every instant."""

    signal: str
    text: str
    """As it was typed."""
    code: str
    """With its conversions, for `compile_formula`."""
    operands: tuple[Link, ...]
    to_signal: Affine = SAME


@dataclass(frozen=True)
class Fault:
    """A time in which a sensor reads `value`, or sticks at its last reading if that is None."""

    start: float
    stop: float
    value: float | None


@dataclass(frozen=True)
class Sensor:
    """What stands between a signal and the controllers that read it."""

    signal: str
    measured: str
    noise: float = 0.0
    lag: float = 0.0
    bias: float = 0.0
    quantum: float = 0.0
    faults: tuple[Fault, ...] = ()
    period: Fraction | None = None
    """The time between two samples. Without one, it is read at every instant."""
    delay: Fraction = Fraction(0)
