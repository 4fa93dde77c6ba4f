"""One run: its inputs, its blocks and what is measured."""

import math
import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from cosim.files import LIBRARY_PATH
from cosim.fmi.model import Variable
from cosim.plan.blocks import (
    Asset,
    Code,
    Control,
    Fmu,
    FmuLaw,
    Formula,
    Plant,
    Sensor,
)
from cosim.plan.events import sized
from cosim.plan.requirement import Requirement
from cosim.plan.view import Alias
from cosim.trace import Event
from cosim.units import SAME, Affine, Unit, any_unit

DEFAULT_STEP = Fraction(1)
COUPLING_TOLERANCE = 0.001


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
    changes: tuple[Event, ...] = ()
    """The steps that were found in it, each with its size."""
    file: str = ""
    """The user's file that it was read from, which no result may replace."""


@dataclass(frozen=True)
class Tracking:
    """A signal that is meant to stay within `band` of a setpoint: a signal, or a number."""

    signal: str
    setpoint: str | float
    band: float


@dataclass(frozen=True)
class Measure:
    """How a metric is computed."""

    function: Callable[..., Any] | Code
    needs: tuple[str, ...] = ()
    """The signals that it reads; none if a user's function does not say."""
    arguments: tuple[Any, ...] = ()
    span: tuple[float, float] | None = None
    to_unit: Affine = SAME
    caveat: str = ""
    """What it should see and cannot, for the run's notes."""
    aliases: tuple[Alias, ...] = ()
    """What an interface's function knows under another name, or in another unit."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The keywords for a user's function."""


@dataclass(frozen=True)
class Metric:
    """One number about a run."""

    unit: str
    compute: Measure | None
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
class DerivedSignal:
    """A column that is computed from others, and that no block of the run can read."""

    signal: str
    function: Callable[..., Any] | Code
    needs: tuple[str, ...] = ()
    """The signals that it reads; none if a user's function does not say."""
    arguments: tuple[Any, ...] = ()
    scale: float = 1.0
    copy_of: str | None = None
    """The signal that it shows in another unit, if that is all it does."""
    aliases: tuple[Alias, ...] = ()
    """What an interface's function knows under another name, or in another unit."""


@dataclass(frozen=True)
class Expression:
    """A formula that is computed when it is asked for: a condition, or a reward."""

    text: str
    """As it was typed."""
    code: str
    """With its conversions, for `compile_formula`."""
    unit: Unit | None
    """Of its result, if that is known."""
    reads: tuple[str, ...]
    """The signals of the running blocks that it takes, in their own units, after the time."""
    derived: tuple[DerivedSignal, ...] = ()
    """What it computes from those first, in this order."""
    presumptions: tuple["Presumption", ...] = ()
    """Of the signals in K whose kind decides what it says."""
    unset: tuple[str, ...] = ()
    """Those of `reads` that have no value yet at 0 s."""


@dataclass(frozen=True)
class Trigger:
    """Sets inputs or ends the run, once a condition has held for `dwell`."""

    name: str
    condition: Expression
    values: Mapping[str, float]
    """For inputs, in their units."""
    stops: bool = False
    dwell: Fraction = Fraction(0)
    repeats: bool = False


@dataclass(frozen=True)
class Presumption:
    """That a value in K is a level, or a difference. A run whose numbers belie it fails."""

    name: str
    """Of a metric, or else of `peak`."""
    peak: Measure | None
    """The highest value of a signal."""
    plausible: tuple[float, float]
    complaint: str


class Turn(IntEnum):
    """What an input does, after which outputs may move within a step. The rarest comes first."""

    NONE = 0
    JUMP = 1
    CORNER = 2
    SLIGHT_CHANGE = 3


class Stride(NamedTuple):
    """A step for which a run has taken an output to go in a straight line."""

    start: float
    end: float
    output: str
    is_bent: bool = True
    """Whether the output itself has raised the doubt. If not, only a peak counts."""


class CloseReading(NamedTuple):
    """When a repeat reads plants many times, since a result hangs on a single step."""

    ranges: Mapping[str, float]
    """Of the outputs that are in doubt."""
    steps: tuple[Stride, ...]
    """Those that are in doubt, in their order."""
    span: tuple[float, float]
    turns: Turn
    """Within the span, it follows each of these and of those that are rarer."""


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
    series: tuple[DerivedSignal, ...] = ()
    metrics: Mapping[str, Metric] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    failure: str | None = None
    """The error of a run that cannot begin, since a controller failed while it was examined."""
    given_step: Fraction | None = None
    """The scenario's `step`."""
    presumptions: tuple[Presumption, ...] = ()
    headings: Mapping[str, str] = field(default_factory=dict)
    """For a file that may be read back, the units that say more than `units`, as delta_K does."""
    triggers: tuple[Trigger, ...] = ()
    real_time: float | None = None
    """The simulated seconds for each second of the wall clock, if the run is paced."""
    exact_units: Mapping[str, Unit | None] = field(default_factory=dict)
    """As formulas take them: each says whether it is that of a difference."""
    unstarted: tuple[str, ...] = ()
    """The commands for which nothing gives a start value, so that theirs is a mere 0."""
    coupling: float | None = COUPLING_TOLERANCE
    """The error that coupling may cause, as a share of a signal's range. None holds all inputs."""
    requirements: Mapping[str, Requirement] = field(default_factory=dict)
    close_reading: CloseReading | None = None

    @property
    def step(self) -> Fraction:
        """The longest time between two instants. Sparse rows do not lengthen it."""
        return min(self.sample_period, self.given_step or _default_step(self))

    @property
    def periods(self) -> list[Fraction]:
        """Of its rows, its instants, its controllers, its plants and its sensors."""
        own = [one.period for one in self.controls] + [x.step for x in self.plants if x.step]
        own += [sensor.period for sensor in self.sensors if sensor.period]
        return [self.sample_period, self.step, *own]

    def clocks_of(self, sensor: Sensor) -> list[tuple[Fraction, Fraction]]:
        """The period and the phase of each clock by which a sensor takes samples, if it does.

        With only a delay, it takes one that long before each step and each controller's update.
        """
        if sensor.period:
            return [(sensor.period, Fraction(0))]
        periods = {self.step, *(one.period for one in self.controls)} if sensor.delay else ()
        return [(period, -sensor.delay % period) for period in sorted(periods)]

    @property
    def beat(self) -> Fraction:
        """The shortest of its periods."""
        return min(self.periods)

    @property
    def fixed_steps(self) -> dict[str, Fraction]:
        """By name, the step of each plant that cannot be stepped to any time."""
        steps = {one.name: one.step if one.fixed_step else one.grain for one in self.plants}
        return {name: step for name, step in steps.items() if step}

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

    def unset(self, written: Collection[str] = ()) -> set[str]:
        """The signals that have no value at 0 s before controllers act, once some are `written`."""
        found = set() if self.warm_up else set(self.unstarted).difference(written)
        sources = {one.signal: [link.signal for link in one.operands] for one in self.formulas}
        sources |= {one.measured: [one.signal] for one in self.sensors}
        while more := {x for x, its in sources.items() if found.intersection(its)} - found:
            found |= more
        return found

    @property
    def symbols(self) -> dict[str, Variable]:
        """The signals that are strings or enumerations, each with a variable that says so."""
        return {
            link.signal: variable
            for plant in self.plants
            for variable, link in (*plant.outputs, *plant.inputs.items())
            if (variable.items or variable.type == "String") and link.to_signal == SAME
        }

    @property
    def triggered(self) -> set[str]:
        """The inputs that triggers set."""
        return {signal for trigger in self.triggers for signal in trigger.values}

    @property
    def events(self) -> tuple[Event, ...]:
        """The steps and ramps that are complete before the end, in the order of time."""
        events: list[Event] = []
        for source in self.inputs:
            if isinstance(source, Samples):
                events += source.changes
            elif source.changes:
                unit = self.units.get(source.signal)
                events += sized(source.changes, source.first, any_unit(unit) if unit else None)
        end = float(self.duration)
        return tuple(sorted(event for event in events if event.time < end and event.size))


def _default_step(job: Job) -> Fraction:
    """One second, or the nearest time below or above it that all plants with a grid can follow."""
    fixed = [plant.step for plant in job.plants if plant.fixed_step and plant.step]
    grids = [plant.grain for plant in job.plants if plant.grain and not plant.fixed_step]
    grids += [step for step in fixed if step % DEFAULT_STEP]
    if not grids:
        return DEFAULT_STEP
    common = Fraction(
        math.lcm(*(grid.numerator for grid in grids)),
        math.gcd(*(grid.denominator for grid in grids)),
    )
    step = common * max(DEFAULT_STEP // common, 1)
    return job.sample_period if any(step % one and one % step for one in fixed) else step
