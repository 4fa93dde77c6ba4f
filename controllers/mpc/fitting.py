"""Fits the model to recorded runs, on its error over many periods of free running."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from ..networks import Array
from . import model as layout
from .blower import Blower
from .model import MEASURED, POINT, STATES, Model, at_rest

SINGLE: DTypeLike = np.float32  # twice as fast, and precise enough
WIDTH = 64
WINDOW = 12  # periods of free running
BATCHES = (72, 24)  # windows in each update, from long runs and from cold starts
REFRESH = 200  # updates, after which the hidden states along the runs are computed anew

PREDICTED = np.r_[MEASURED, layout.LOG_POWER]
# Errors that count alike, in K, MPa, MPa, K and parts of the power. Beyond, cost is linear.
TOLERANCES = np.array([0.06, 0.03, 0.04, 0.6, 0.003])
# How much of each output of the network goes to which part of the outcome.
SHARES = np.array([0.1, 0.3, 0.3, 0.1, 0.5, *[0.5] * layout.LEARNED], SINGLE)
ROUTING = np.eye(layout.OUTCOME, dtype=SINGLE)[np.r_[PREDICTED, layout.HIDDEN]] * SHARES[:, None]


@dataclass(frozen=True)
class Records:
    """Runs of equal length that start at rest. The first two axes are the run and the period."""

    signals: Array
    """The model's `SIGNALS` at the start of the period; commands and airflow as its means."""
    outcomes: Array
    """The readings at its end, and the logarithm of the mean power in kW."""
    airflow: Array
    """As read at the start of each period, and at the end of the last."""

    def __add__(self, other: "Records") -> "Records":
        return Records(*map(np.vstack, zip(vars(self).values(), vars(other).values(), strict=True)))


class Soap:
    """Adam in the eigenbasis of a matrix's gradients (Vyas et al. 2024, arXiv:2409.11321).

    On a small regression like this one it gets much further than Adam in the same time.
    """

    def __init__(self, weights: Array) -> None:
        self.weights = weights
        self.momentum, self.square = np.zeros_like(weights), np.zeros_like(weights)
        self.covariances = [np.zeros((size, size)) for size in weights.shape]
        self.count = 0

    def update(self, gradient: Array, rate: float) -> None:
        """Move the weights, in place."""
        for covariance, side in zip(self.covariances, (gradient, gradient.T), strict=True):
            covariance += 0.02 * (side @ side.T - covariance)
        if self.count % 20 == 0:
            self.bases = [np.linalg.eigh(each)[1].astype(SINGLE) for each in self.covariances]
        self.count += 1
        left, right = self.bases
        self.momentum += 0.05 * (gradient - self.momentum)
        self.square += max(0.02, 1 / self.count) * ((left.T @ gradient @ right) ** 2 - self.square)
        step = left.T @ self.momentum @ right / (np.sqrt(self.square) + 1e-9)
        self.weights -= rate * (left @ step.clip(-2, 2) @ right.T)


class Fit:
    """A model in training. Signals are scaled by the mean and spread of the first `records`."""

    def __init__(self, records: Records, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.mean = records.signals.mean(axis=(0, 1))
        self.spread = records.signals.std(axis=(0, 1)).clip(min=1e-3)
        self.blower = Blower.fitted(records.airflow, records.signals[..., -1])
        self.linear: Array = layout.linear_part().astype(SINGLE)
        shapes = ((POINT, WIDTH, 0.6), (WIDTH, WIDTH, 0.8), (WIDTH, len(ROUTING), 0.1))
        # Each layer's last row is its bias.
        self.layers = [
            Soap(self.random.normal(0, gain / rows**0.5, (rows + 1, columns)).astype(SINGLE))
            for rows, columns, gain in shapes
        ]
        self.outcome_mean, self.outcome_spread = (
            each[PREDICTED] for each in self.model.outcome_scaling()
        )

    @property
    def model(self) -> Model:
        """The model as it is now."""
        first, second, last = (layer.weights for layer in self.layers)
        last = last @ ROUTING
        parts = first[:-1], first[-1], second[:-1], second[-1], last[:-1], last[-1]
        return Model(self.mean, self.spread, self.linear, *parts, self.blower)

    def improve(self, sets: Sequence[Records], updates: int, rate: float) -> None:
        """Descend on windows from each of the `sets`, at a rate that falls from `rate` to zero."""
        targets = [self._targets(records) for records in sets]
        for update in range(updates):
            if update % REFRESH == 0:
                points = [self._points(records) for records in sets]
            drawn = zip(*map(self._windows, points, targets, BATCHES), strict=True)
            gradients = self.gradients(*map(np.hstack, drawn))
            size = np.sqrt(sum(np.vdot(each, each) for each in gradients))
            now = rate * min(update / 50, 1 - update / updates)
            for layer, gradient in zip(self.layers, gradients, strict=True):
                layer.update(gradient / size, now)

    def _windows(self, points: Array, targets: Array, count: int) -> tuple[Array, Array]:
        runs, periods, _ = targets.shape
        # The first periods of a run would otherwise be in the fewest windows.
        start = self.random.integers(-3, periods - WINDOW + 1, size=count).clip(min=0)
        window = self.random.integers(runs, size=count), start + np.arange(WINDOW)[:, None]
        return points[window], targets[window]

    def gradients(self, points: Array, targets: Array) -> list[Array]:
        """Of the pseudo-Huber loss of free runs, by layer: backpropagation through time."""
        model = self.model
        first, second, outcomes = _free_run(model, points)
        weights = (self.outcome_spread / TOLERANCES).astype(points.dtype)
        errors = (outcomes[..., PREDICTED] - targets) * weights
        by_outcome = np.zeros_like(outcomes)
        by_outcome[..., PREDICTED] = weights * errors / np.sqrt(1 + errors**2)
        by_first, by_second = 1 - first**2, 1 - second**2
        for period in reversed(range(len(points))):
            by_second[period] *= by_outcome[period] @ model.last.T
            by_first[period] *= by_second[period] @ model.second.T
            if period:
                by_point = by_first[period] @ model.first.T + by_outcome[period] @ model.linear.T
                by_outcome[period - 1, :, :STATES] += by_point[:, :STATES]
        pairs = (points, by_first), (first, by_second), (second, by_outcome @ ROUTING.T)
        flat = [[each.reshape(-1, each.shape[-1]) for each in pair] for pair in pairs]
        return [np.vstack([into.T @ slope, slope.sum(axis=0)]) for into, slope in flat]

    def errors(self, records: Records) -> Array:
        """Of free runs from every `WINDOW`-th period: by periods ahead, window and outcome."""
        points, targets = (
            each[:, : each.shape[1] // WINDOW * WINDOW]
            .reshape(-1, WINDOW, each.shape[-1])
            .swapaxes(0, 1)
            for each in (self._points(records), self._targets(records))
        )
        outcomes = _free_run(self.model, points)[2][..., PREDICTED]
        errors: Array = (outcomes - targets) * self.outcome_spread
        return errors

    def _targets(self, records: Records) -> Array:
        scaled: Array = (records.outcomes - self.outcome_mean) / self.outcome_spread
        return scaled.astype(SINGLE)

    def _points(self, records: Records) -> Array:
        """The point at each period, with the other states driven by the true readings."""
        model = self.model
        signals = ((records.signals - self.mean) / self.spread).astype(SINGLE)
        points = at_rest(signals)
        unmeasured = slice(MEASURED.stop, STATES)
        for period in range(1, points.shape[1]):
            points[:, period, unmeasured] = model.layers(points[:, period - 1])[2][:, unmeasured]
        return points


def _free_run(model: Model, points: Array) -> list[Array]:
    """The layers in each period. All states in `points` but the first are overwritten."""
    layers = [model.layers(points[0])]
    for point in points[1:]:
        point[:, :STATES] = layers[-1][2][:, :STATES]
        layers.append(model.layers(point))
    return [np.stack(each) for each in zip(*layers, strict=True)]
