"""A validated scenario: the jobs to run, and how to judge them.

Everything here is converted, checked and picklable; nothing refers back to YAML.
"""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal, Protocol

from cosim.controller import Limits
from cosim.files import LIBRARY_PATH
from cosim.fmi.model import Kind, Value, Variable
from cosim.trace import Array, Event, Trace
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


@dataclass(frozen=True, slots=True)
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


@dataclass(frozen=True)
class Control:
    """A controller in a run."""

    name: str
    law: PythonLaw | FmuLaw
    period: Fraction
    reads: tuple[Link, ...]
    writes: tuple[Link, ...]
    limits: tuple[Limits, ...]
    """For each of `writes`, in the signal's unit and for one period."""
    protects: bool = False
    """Whether it is an interface's protection, which acts last."""


@dataclass(frozen=True)
class Steps:
    """An input made of steps and ramps."""

    signal: str
    first: float
    changes: tuple[Event, ...] = ()


@dataclass(frozen=True)
class Samples:
    """An input from a table."""

    signal: str
    table: Asset
    """A NumPy file of two rows: the times, and the values in the signal's unit."""
    linear: bool


@dataclass(frozen=True)
class Formula:
    """A signal that is computed from others at every instant."""

    signal: str
    text: str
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


@dataclass(frozen=True)
class Tracking:
    """A signal that is meant to stay within `band` of a setpoint: a signal, or a number."""

    signal: str
    setpoint: str | float
    band: float


@dataclass(frozen=True)
class Metric:
    """One number about a run. `compute` gives None where there is no such number."""

    unit: str
    compute: Callable[[Trace], float | None] | None
    """None if the run lacks the signals for it."""
    better: Literal["lower", "higher"] | None = None
    description: str = ""
    difference: bool = False
    """Whether it is a difference, to which a unit's offset does not apply."""
    tolerance: float | None = None
    """How far it may move from its baseline, if the interface or the scenario says."""
    tracking: Tracking | None = None
    """For a settling time, what has to settle."""


@dataclass(frozen=True)
class Series:
    """A column that is computed from the whole trace, after the run."""

    signal: str
    compute: Callable[[Trace], Array]
    copy_of: str | None = None
    """The signal that it shows in another unit, if that is all it does."""


@dataclass(frozen=True)
class Job:
    """One run: one of the compared controllers, in one case of a sweep."""

    controller: str
    case: Mapping[str, Any]
    duration: Fraction
    warm_up: Fraction
    sample_period: Fraction
    seed: int
    timeout: float | None
    units: Mapping[str, str]
    """Of every column of the trace, in their order."""
    plants: tuple[Plant, ...] = ()
    inputs: tuple[Steps | Samples, ...] = ()
    controls: tuple[Control, ...] = ()
    formulas: tuple[Formula, ...] = ()
    sensors: tuple[Sensor, ...] = ()
    start_values: Mapping[str, float] = field(default_factory=dict)
    """Of signals that a controller writes, until it first does."""
    series: tuple[Series, ...] = ()
    metrics: Mapping[str, Metric] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    failure: str | None = None
    """The error of a run that cannot begin, since a controller failed while it was examined."""

    @property
    def fmus(self) -> tuple[Fmu, ...]:
        """Those of its plants, and of controllers that are FMUs."""
        laws = (control.law for control in self.controls)
        return (
            *(plant.fmu for plant in self.plants),
            *(law.fmu for law in laws if isinstance(law, FmuLaw)),
        )

    @property
    def environment(self) -> dict[str, str]:
        """The environment variables that its FMUs need. Their library folders add up."""
        needs = [fmu.environment for fmu in self.fmus]
        merged = {name: value for need in needs for name, value in need.items()}
        if LIBRARY_PATH in merged:
            folders = dict.fromkeys(need[LIBRARY_PATH] for need in needs if LIBRARY_PATH in need)
            merged[LIBRARY_PATH] = os.pathsep.join(folders)
        return merged

    @property
    def events(self) -> tuple[Event, ...]:
        """The steps and ramps that are complete before the end, in the order of time."""
        changes = (
            one for steps in self.inputs if isinstance(steps, Steps) for one in steps.changes
        )
        return tuple(sorted(change for change in changes if change.time < self.duration))


@dataclass(frozen=True)
class Expectation:
    """One entry of `expect`. Its bounds are in the metric's unit."""

    place: str
    controller: str
    """A controller's name, or ``*`` for all."""
    metric: str
    min: float | None = None
    max: float | None = None
    no_worse_than: str | None = None


@dataclass(frozen=True)
class Panel:
    """One plot over time, of signals that share a unit."""

    title: str
    signals: tuple[str, ...]
    settling: str | None = None
    """The settling-time metric whose setpoint, band and marks are drawn."""
    limits: tuple[float, ...] = ()


@dataclass(frozen=True)
class Gate:
    """What `cosim check` compares, besides `expect`."""

    metrics_only: bool = False
    time_tolerance: float | None = None
    tolerances: Mapping[str, float] = field(default_factory=dict)
    """The half-height of the tube, for each signal for which interface or scenario gives one."""
    ignored: frozenset[str] = frozenset()
    """Signals and metrics that are not compared."""


@dataclass(frozen=True)
class Scenario:
    """A scenario that is ready to run."""

    name: str
    description: str
    jobs: tuple[Job, ...]
    """By case, and within a case by controller."""
    metrics: Mapping[str, Metric]
    panels: tuple[Panel, ...]
    expectations: tuple[Expectation, ...]
    gate: Gate
    provenance: Mapping[str, Any]
    """Versions, seeds and hashes, as plain JSON values."""
    swept: tuple[str, ...] = ()
    """The keys of each job's `case`."""
