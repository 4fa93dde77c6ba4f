"""Measured samples as one vector, and what their residuals say: noise, outliers and misfit."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter

from cosim.trace import Array

Mask = NDArray[np.bool_]

HUBER = 2.5
"""Beyond this many times its signal's noise, a residual pulls no harder."""
OUTLIER = 4.5
"""Times its signal's noise."""
NEIGHBOURS = 11
"""A spike is told from a stretch of model error by the median of this many samples."""
SLIGHT = 0.01
"""Of a signal's spread."""
MISFIT, SYSTEMATIC = 0.25, 5
"""Residuals above this share of a signal's spread, and so many times its jitter, are a bad fit."""
FLOOR = 1e-4
"""Of a signal's spread: no noise is taken to be less, since solvers are no more exact."""


@dataclass(frozen=True, eq=False)
class MeasuredSignal:
    """One signal in one measurement: in the signal's unit, and at the run's times."""

    signal: str
    times: Array
    values: Array
    measurement: int = 0
    group: str = ""
    """Measurements with the same group may share their errors."""


class Observations:
    """Several measured signals, end to end."""

    def __init__(self, parts: Sequence[MeasuredSignal]) -> None:
        self.parts = parts
        self.values = np.concatenate([part.values for part in parts])
        ends = np.cumsum([0, *(len(part.values) for part in parts)])
        self.slices = [slice(*pair) for pair in itertools.pairwise(ends)]
        self.signals = list(dict.fromkeys(part.signal for part in parts))
        self.signal = self.for_each_sample([self.signals.index(x.signal) for x in parts])
        """The position in `signals` of each sample's."""
        self.masks = [self.signal == at for at in range(len(self.signals))]
        self.follows = np.ones(len(self.values), bool)
        """Whether a sample has one before it in time."""
        self.follows[ends[:-1]] = False
        self.floors = np.array([FLOOR * spread(self.values[mask]) for mask in self.masks])

    def for_each_sample(self, numbers: Sequence[int]) -> NDArray[np.intp]:
        """From a number for each part."""
        return np.repeat(numbers, [len(part.values) for part in self.parts])

    def badness(self, residuals: Array) -> float:
        """Ranks fits whose weights differ: less the log-likelihood under Laplace's law."""
        sizes = [abs(residuals[mask]).mean() for mask in self.masks] + self.floors
        return float(np.bincount(self.signal) @ np.log(sizes))


def spread(values: Array) -> float:
    """The size of a signal's changes. Wild values do not count, and it is never 0."""
    low, middle, high = np.quantile(values, [0.1, 0.5, 0.9], method="nearest")
    return float(max((high - low) / 2, abs(middle) / 100) or abs(values).max() or 1.0)


class Weighting:
    """The weight of each sample, from the residuals at one point."""

    def __init__(self, observed: Observations, residuals: Array, *, rejects: bool = True) -> None:
        self.observed, self.residuals = observed, residuals
        self.kept: Mask = np.ones(len(residuals), bool)
        """All but the outliers."""
        self.noise = self._noise()
        """Of each signal: the standard deviation of its residuals, less the wild ones."""
        if rejects:
            excess = np.minimum(abs(residuals), abs(residuals - self._course()))
            for _ in range(2):
                self.kept = excess <= OUTLIER * self.noise[observed.signal]
                self.noise = self._noise()
        self.weights = self.kept / self.noise[observed.signal]

    def _noise(self) -> Array:
        found = []
        for mask, floor in zip(self.observed.masks, self.observed.floors, strict=True):
            sizes = abs(self.residuals[mask & self.kept])
            sizes = sizes[sizes > floor / 100]  # a heater that is off says nothing of its noise
            wild = 3 * np.quantile(sizes, 0.75) / 1.15 if len(sizes) else 0.0
            found.append(max(_rms(np.minimum(sizes, wild)), floor))
        return np.array(found)

    def _course(self) -> Array:
        """The residuals without their spikes. Steady points have no neighbours to tell it by."""
        course = np.zeros_like(self.residuals)
        for rows in self.observed.slices:
            if rows.stop - rows.start >= NEIGHBOURS:
                course[rows] = median_filter(self.residuals[rows], NEIGHBOURS, mode="mirror")
        return course

    def scaled(self, residuals: Array) -> Array:
        """Residuals whose sum of squares is Huber's loss."""
        sizes = abs(residuals * self.weights)
        pull = np.minimum(sizes, HUBER)
        return np.asarray(np.sign(residuals) * np.sqrt(pull * (2 * sizes - pull)))

    def slopes(self, residuals: Array) -> Array:
        """The derivative of each of the `scaled` by its residual."""
        return self.weights * HUBER / np.maximum(abs(self.scaled(residuals)), HUBER)

    def cost(self, residuals: Array) -> float:
        """Huber's loss."""
        return float(np.sum(self.scaled(residuals) ** 2))

    @cached_property
    def jitter(self) -> Array:
        """Each signal's noise from one sample to the next; NaN without a course in time."""
        pairs = self.observed.follows & self.kept & np.roll(self.kept, 1)
        steps = np.diff(self.residuals, prepend=0) / np.sqrt(2)
        found = [steps[mask & pairs] for mask in self.observed.masks]
        sizes = [_rms(one) if len(one) >= NEIGHBOURS else np.nan for one in found]
        return np.asarray(np.maximum(sizes, self.observed.floors))

    @cached_property
    def resolution(self) -> float:
        """A change of the cost that is too small to matter, or for a solver to resolve."""
        counts = np.bincount(self.observed.signal)
        # Of residuals that follow each other closely, only one in so many is news.
        alike = np.nan_to_num(2 * (self.noise / self.jitter) ** 2 - 1, nan=1.0)
        return max(0.02 * max(np.minimum(alike, counts / 20).min(), 1), self.solver_cost)

    @cached_property
    def solver_cost(self) -> float:
        """What the solvers' errors may add to the cost."""
        return float(np.sum((self.weights * self.observed.floors[self.observed.signal] / 10) ** 2))

    @cached_property
    def unexplained(self) -> Array:
        """Each signal's noise, as a share of that around the best constant."""
        near = abs(self.residuals) <= OUTLIER * self.noise[self.observed.signal]
        sizes = [self.observed.values[mask & near].std() for mask in self.observed.masks]
        return np.asarray(self.noise / np.maximum(sizes, 3 * self.observed.floors))

    @property
    def is_clean(self) -> bool:
        """Whether white noise or very little is left, so that no minimum can be much better."""
        sizes = np.array([_rms(self.residuals[mask & self.kept]) for mask in self.observed.masks])
        white = sizes <= self.jitter * (1.01 + 1.5 / np.sqrt(np.bincount(self.observed.signal)))
        is_slight = sizes <= SLIGHT / FLOOR * self.observed.floors
        return bool(np.all(white | is_slight) and self.unexplained.min() < 0.7)

    @property
    def lost(self) -> list[str]:
        """The signals that the model follows hardly better than a constant, or plainly misses."""
        weak = self.unexplained > 0.7
        # Noise may be all that moves a signal. Of steady points, that cannot be told.
        is_noise = np.where(np.isnan(self.jitter), not weak.all(), self.noise < 3 * self.jitter)
        is_missed = (self.unexplained > MISFIT) & (self.noise > SYSTEMATIC * self.jitter)
        lost = (weak & ~is_noise) | is_missed | (self.unexplained > 3)
        return list(itertools.compress(self.observed.signals, lost))


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2))) if len(values) else 0.0
