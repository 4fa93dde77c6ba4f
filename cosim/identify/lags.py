"""The default model's usual form: each state is a sum of first-order lags of the inputs.

A lag is a hidden state that moves a share between 0 and 1 of the way to its drive in each step.
No lag reads another, so the model is stable whatever its weights and inputs are.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cosim.identify.dataset import Extremes, Trip
from cosim.trace import Array

LEAK = 0.25  # a gated lag's conductance with its gate shut, against 1 for the open gate
BLOCK = 512  # steps whose drives are worked out at once


@dataclass(frozen=True)
class Bank:
    """The time constants and the drives that lags are made of.

    The factors are 1, the scaled inputs, the same held to their training range, and the gate's
    share. A drive is the product of two. The gate is an input that acts as a flow does: it speeds
    the gated lags up, and its share is that of a conductance beside a constant leak.
    """

    input_range: Extremes
    gate: int
    rates: Array  # step over time constant
    gated: NDArray[np.bool_]
    pairs: NDArray[np.int64]  # the two factors of each drive

    def factors(self, inputs: Array) -> Array:
        """The factors at each row of `inputs`."""
        scaled = self.input_range.scale(inputs)
        held = scaled.clip(0, 1)
        flow = held[:, self.gate]
        return np.column_stack([np.ones(len(inputs)), scaled, held - 0.5, flow / (flow + LEAK)])

    def blocks(self, inputs: Array) -> Iterator[tuple[Array, Array]]:
        """For some steps at a time: the share that each lag moves, and the value of each drive."""
        for start in range(0, len(inputs), BLOCK):
            factors = self.factors(inputs[start : start + BLOCK])
            pace = LEAK / (1 - factors[:, -1:])  # flow + LEAK
            shares = -np.expm1(-self.rates * np.where(self.gated, pace, 1.0))
            yield shares, factors[:, self.pairs[:, 0]] * factors[:, self.pairs[:, 1]]


@dataclass(frozen=True)
class LagModel:
    """A sum of lags for each state, in scaled units."""

    bank: Bank
    state_range: Extremes
    drive_weights: Array  # state, lag, drive
    start_weights: Array  # state, lag, and 1 followed by the states' start values

    def simulate(self, start: Array, inputs: Array) -> Array:
        """The states from `start` on: one row more than `inputs`."""
        lags = self.start_weights @ np.append(1.0, self.state_range.scale(start))
        sums = [self.state_range.scale(start)[None]]
        for shares, drives in self.bank.blocks(inputs):
            course = np.tensordot(drives, self.drive_weights, (1, 2)) * shares[:, None]
            for kept, row in zip(1 - shares, course, strict=True):
                row += kept * lags
                lags = row
            sums.append(course.sum(axis=2))
        return self.state_range.unscale(np.vstack(sums))

    def free_run(self, trip: Trip) -> Array:
        """A trip's states from its first sample and its inputs."""
        return self.simulate(trip.states[0], trip.inputs[:-1])

    def next_states(self, trip: Trip) -> Array:
        """Samples 2, 3, ..., each as the measured one before it plus the free run's change."""
        return trip.states[1:-1] + np.diff(self.free_run(trip)[1:], axis=0)
