"""What the engine runs. Times are in ticks, and signals are slots in the row."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from ctypes import c_bool, c_double, c_int
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

Tick = int | Fraction
"""A whole number, unless a caller or a process has chosen a time between two ticks."""
Call = Callable[[], int]
"""A call into a plant, with no arguments left to build. Any status but 0 needs a look."""


def tick_rate(times: Iterable[Fraction]) -> int:
    """The fewest ticks per second with which all of `times` are whole numbers of ticks."""
    return math.lcm(*(time.denominator for time in times))


@dataclass(frozen=True, slots=True)
class Tap:
    """A slot, and the conversion ``scale * value + offset`` on the way out of it or into it."""

    slot: int
    scale: float = 1.0
    offset: float = 0.0


class Model(Protocol):
    """The calls that step a plant. Each is built once, for the memory that it works on."""

    @property
    def stop_requested(self) -> c_bool | c_int | None:
        """A flag that needs a look after each step, if there is one."""

    @property
    def stopped_at(self) -> float | None:
        """If it has stopped, the time at which it stands, as `stepper` counts it."""

    def writer(self, inputs: memoryview) -> Call:
        """Hands the plant its inputs."""

    def stepper(self, start: c_double, size: c_double) -> Call:
        """Steps the plant."""

    def reader(self, outputs: memoryview) -> Call:
        """Fetches the plant's outputs."""

    def check(self, status: int, action: Literal["set", "step", "get"]) -> bool:
        """Raises for a failure. After a step, tells whether the plant has stopped for good."""


@dataclass(frozen=True)
class Stepped:
    """A plant."""

    block: int
    model: Model
    inputs: Sequence[Tap]
    outputs: range
    period: int | None = None
    """Without one, it is stepped to every instant."""
    fixed: bool = False
    """Whether not even an event may split its step."""


@dataclass(frozen=True)
class Bounds:
    """Limits on what an actor writes."""

    low: float
    high: float
    rate: float
    enforce: Callable[[float, float, float], float]
    """Takes the time, a value outside the bounds and the last value; gives the one to apply."""


@dataclass(frozen=True)
class Actor:
    """Anything that maps the time and some signals to other signals, at once."""

    block: int
    act: Callable[..., Sequence[float]]
    reads: Sequence[Tap]
    writes: Sequence[tuple[Tap, Bounds | None]]
    period: int | None = None
    """Without one, it acts at every instant."""
    records: Sequence[tuple[int, Callable[[], float | None]]] = ()
    """Slots to fill after acting, each with where its value comes from."""
    random: bool = False
    """Whether it draws numbers. It skips an instant that is only a row, so rows change no draw."""
    prompted: bool = False
    """Whether it also acts off its period, when the scheduler is told to `prompt`."""
    cedes: Collection[int] = ()
    """Slots of its `writes` that it leaves to another once the warm-up is over."""
    peek: "Actor | None" = None
    """Its twin, which gives what it would and changes no state. A look needs no other actors."""
    leads: bool = False
    """Whether it acts before the caller, who reads its writes. Its twin may act in its place."""
    owner: object = None
    """The object whose attributes are its state, if it has any."""
    fault: Callable[[], str | None] | None = None
    """At the end, it tells why the run does not count."""


Probe = Sequence[Tap | Actor]
"""What to look at: slots, and functions of slots that keep no state and give one value."""
NOW = Actor(0, lambda time: (time,), (), ())
"""In a probe, the time."""


@dataclass(frozen=True)
class Feed:
    """Inputs that are functions of time."""

    slots: range
    values: Callable[[NDArray[np.float64]], NDArray[np.float64]]
    """Takes times in seconds, and gives a row for each."""
    jumps: Callable[[], Iterable[int]] = tuple
    """Gives the ticks, ascending, at which it jumps between two beats or within a plant's step."""


@dataclass(frozen=True)
class System:
    """All the parts of a run, and its time frame. The warm-up takes the ticks before 0."""

    rate: int
    warm_up: int
    duration: int
    sample: int
    plants: Sequence[Stepped]
    actors: Sequence[Actor]
    events: Sequence[tuple[int, int, float]] = ()
    """Tick, slot and value of each change to an input, in the order of time."""
    feed: Feed | None = None
    step: int | None = None
    """The longest time between two instants, if that is shorter than `sample`."""
    driven: Collection[int] = ()
    """The slots that a caller may write at any open instant."""
    clocks: Collection[tuple[int, int]] = ()
    """The period and the phase of further instants, at which actors without a period act."""
    follow: Callable[[], None] | None = None
    """Passes changed inputs through to the plants' outputs, before any actor acts."""

    @cached_property
    def periods(self) -> set[int]:
        """Those at which there is more to do than to record a row."""
        given = [plant.period for plant in self.plants] + [actor.period for actor in self.actors]
        given += [period for period, phase in self.clocks if not phase]
        own, step = set(filter(None, given)), self.step or self.sample
        return own if any(step % period == 0 for period in own) else {step, *own}
