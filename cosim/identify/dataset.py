"""Time series on one even grid, and their scaling."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cosim.trace import Array
from cosim.units import Unit, any_unit


@dataclass(frozen=True)
class Measurand:
    """A state or an input, under the name of its column."""

    name: str
    unit: str | None
    declared: bool = True
    """False if the header gives no unit, although the name may: T_degC."""

    @cached_property
    def measure(self) -> Unit:
        """Its unit as a value. Variables without one all have the same, unknown, unit."""
        return any_unit(self.unit or "unknown")


@dataclass(frozen=True)
class Trip:
    """An unbroken record, a row for each step. The inputs of a row act until the next row."""

    name: str
    group: str  # the trips of one group are held out together
    start_time: float
    states: Array
    inputs: Array

    def __len__(self) -> int:
        return len(self.states)

    def first(self, count: int) -> "Trip":
        """The trip's first `count` samples."""
        return replace(self, states=self.states[:count], inputs=self.inputs[:count])


@dataclass(frozen=True)
class Dataset:
    """What a model is learned from."""

    states: tuple[Measurand, ...]
    inputs: tuple[Measurand, ...]
    step: float
    trips: tuple[Trip, ...]
    notes: tuple[str, ...] = ()

    @property
    def groups(self) -> list[str]:
        """The groups, in order of appearance."""
        return list(dict.fromkeys(trip.group for trip in self.trips))

    def only(self, trips: Sequence[Trip]) -> "Dataset":
        """The same variables over other trips."""
        return replace(self, trips=tuple(trips))

    def about(self, samples: int) -> "Dataset":
        """All of it, or if it is much larger than `samples`, the beginnings of some trips."""
        trips = self.trips[:: 1 + len(self.trips) * 300 // (4 * samples)]
        share = samples / sum(map(len, trips))
        return self.only([trip.first(max(int(share * len(trip)), 50)) for trip in trips])

    def state_range(self) -> "Extremes":
        """The least and the greatest value of each state."""
        return Extremes.of([trip.states for trip in self.trips])

    def input_range(self) -> "Extremes":
        """The least and the greatest value of each input."""
        return Extremes.of([trip.inputs for trip in self.trips])


@dataclass(frozen=True)
class Extremes:
    """The extremes of some columns, and the min-max scaling that they define."""

    low: Array
    high: Array

    @classmethod
    def of(cls, tables: Sequence[Array]) -> "Extremes":
        """The range of each column over all `tables`."""
        rows = np.vstack(tables)
        return cls(rows.min(axis=0), rows.max(axis=0))

    @property
    def varies(self) -> NDArray[np.bool_]:
        """Which columns change by more than rounding."""
        return self.high - self.low > 1e-9 * np.maximum(np.abs(self.low), np.abs(self.high))

    @property
    def span(self) -> Array:
        """High less low, or 1 for a constant column."""
        return np.where(self.varies, self.high - self.low, 1.0)

    def scale(self, values: Array) -> Array:
        """From the columns' units to 0..1."""
        return (values - self.low) / self.span

    def unscale(self, values: Array) -> Array:
        """From 0..1 to the columns' units."""
        return self.low + values * self.span
