"""Fits the model to recorded runs, on its error over many periods of free running."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..networks import Array
from . import model as layout
from .blower import Blower
from .experiments import Records
from .model import MEASURED, POINT, STATES, Model, at_rest

WIDTH = 64
WINDOW = 12  # periods of free running
BATCHES = (72, 24)  # windows in each update, from long runs and from cold starts
REFRESH = 200  # updates, after which the hidden states along the runs are computed anew

PREDICTED = np.r_[MEASURED, layout.LOG_POWER]
# Errors that count alike, in K, MPa, MPa, K and parts of the power. Beyond, cost is linear.
TOLERANCES = np.array([0.06, 0.03, 0.04, 0.6, 0.003])
# How much of each output of the network goes to which part of the outcome.
SHARES = np.array([0.1, 0.3, 0.3, 0.1, 0.5, *[0.5] * layout.LEARNED])
ROUTING = np.eye(layout.OUTCOME)[np.r_[PREDICTED, layout.HIDDEN]] * SHARES[:, None]


class Soap:
    """Adam in the eigenbasis of a matrix's gradients (Vyas et al. 2024, arXiv:2409.11321).

    On a small regression like this one it gets much further than Adam in the same time.
    """

    def __init__(self, weights: Tensor) -> None:
        self.weights = weights.detach()
        self.momentum, self.square = torch.zeros_like(weights), torch.zeros_like(weights)
        self.covariances = [torch.zeros(size, size, dtype=torch.float64) for size in weights.shape]
        self.count = 0

    def update(self, gradient: Tensor, rate: float) -> None:
        """Move the weights, in place."""
        for covariance, side in zip(self.covariances, (gradient, gradient.T), strict=True):
            covariance.lerp_((side @ side.T).double(), 0.02)
        if self.count % 20 == 0:
            self.bases = [torch.linalg.eigh(each)[1].float() for each in self.covariances]
        self.count += 1
        left, right = self.bases
        self.momentum.lerp_(gradient, 0.05)
        self.square.lerp_((left.T @ gradient @ right) ** 2, max(0.02, 1 / self.count))
        step = left.T @ self.momentum @ right / (self.square.sqrt() + 1e-9)
        self.weights -= rate * (left @ step.clip(-2, 2) @ right.T)


class Fit:
    """A model in training. Signals are scaled by the mean and spread of the first `records`."""

    def __init__(self, records: Records, seed: int) -> None:
        torch.set_num_threads(1)  # as fast at this size, and the same numbers on any cores
        self.random = np.random.default_rng(seed)
        self.mean = records.signals.mean(axis=(0, 1))
        self.spread = records.signals.std(axis=(0, 1)).clip(min=1e-3)
        self.blower = Blower.fitted(records.airflow, records.signals[..., -1])
        self.linear, self.routing = _tensor(layout.linear_part()), _tensor(ROUTING)
        shapes = ((POINT, WIDTH, 0.6), (WIDTH, WIDTH, 0.8), (WIDTH, len(ROUTING), 0.1))
        # Each layer's last row is its bias.
        self.layers = [
            _tensor(self.random.normal(0, gain / rows**0.5, (rows + 1, columns))).requires_grad_()
            for rows, columns, gain in shapes
        ]
        self.optimisers = [Soap(layer) for layer in self.layers]
        self.outcome_mean, self.outcome_spread = (
            each[PREDICTED] for each in self.model.outcome_scaling()
        )

    @property
    def model(self) -> Model:
        """The model as it is now."""
        parts = (each.detach().numpy() for each in (self.linear, *self._parts()))
        fields: list[Any] = [self.mean, self.spread, *parts, self.blower]
        return Model(*fields)

    def improve(self, sets: Sequence[Records], updates: int, rate: float) -> None:
        """Descend on windows from each of the `sets`, at a rate that falls from `rate` to zero."""
        targets = [self._targets(records) for records in sets]
        weights = _tensor(self.outcome_spread / TOLERANCES)
        for update in range(updates):
            if update % REFRESH == 0:
                points = [self._points(records) for records in sets]
            drawn = zip(*map(self._windows, points, targets, BATCHES), strict=True)
            errors = self._errors(*map(np.hstack, drawn)) * weights
            loss = (1 + errors**2).sqrt().sum()  # pseudo-Huber
            gradients = torch.autograd.grad(loss, self.layers)
            size = torch.stack([each.norm() for each in gradients]).norm()
            now = rate * min(update / 50, 1 - update / updates)
            for optimiser, gradient in zip(self.optimisers, gradients, strict=True):
                optimiser.update(gradient / size, now)

    def errors(self, records: Records) -> Array:
        """Of free runs from every `WINDOW`-th period: by periods ahead, window and outcome."""
        points, targets = (
            each[:, : each.shape[1] // WINDOW * WINDOW]
            .reshape(-1, WINDOW, each.shape[-1])
            .swapaxes(0, 1)
            for each in (self._points(records), self._targets(records))
        )
        errors: Array = self._errors(points, targets).detach().numpy() * self.outcome_spread
        return errors

    def _parts(self) -> list[Tensor]:
        """The weights and the bias of each layer, in the order of the `Model`."""
        first, second, last = self.layers
        return [
            part for each in (first, second, last @ self.routing) for part in (each[:-1], each[-1])
        ]

    def _errors(self, points: Array, targets: Array) -> Tensor:
        """Of free runs, which take only their first state from the `points`. Scaled."""
        first, first_bias, second, second_bias, last, last_bias = self._parts()
        outcomes = [_tensor(points[0])]
        for inputs in _tensor(points[..., STATES:]):
            point = torch.hstack([outcomes[-1][:, :STATES], inputs])
            hidden = first_bias.addmm(point, first).tanh()
            hidden = second_bias.addmm(hidden, second).tanh()
            outcomes.append(last_bias.addmm(hidden, last).addmm(point, self.linear))
        return torch.stack(outcomes[1:])[..., PREDICTED] - _tensor(targets)

    def _windows(self, points: Array, targets: Array, count: int) -> tuple[Array, Array]:
        runs, periods, _ = targets.shape
        # The first periods of a run would otherwise be in the fewest windows.
        start = self.random.integers(-3, periods - WINDOW + 1, size=count).clip(min=0)
        window = self.random.integers(runs, size=count), start + np.arange(WINDOW)[:, None]
        return points[window], targets[window]

    def _targets(self, records: Records) -> Array:
        scaled: Array = (records.outcomes - self.outcome_mean) / self.outcome_spread
        return scaled

    def _points(self, records: Records) -> Array:
        """The point at each period, with the other states driven by the true readings."""
        model = self.model
        points = at_rest(((records.signals - self.mean) / self.spread).astype(np.float32))
        unmeasured = slice(MEASURED.stop, STATES)
        for period in range(1, points.shape[1]):
            points[:, period, unmeasured] = model.layers(points[:, period - 1])[2][:, unmeasured]
        return points


def _tensor(values: Array) -> Tensor:
    return torch.as_tensor(values, dtype=torch.float32)  # twice as fast, and precise enough
