"""The default model's second form: the paper's linear equation, fitted on free runs.

A sum of lags cannot oscillate, and needs many trips to learn how one state's start moves another.
A small linear system does both. Levenberg-Marquardt starts from stable weights and takes no step
to unstable ones.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from cosim.identify.dataset import Dataset
from cosim.identify.layers import LayerModel, Scaling
from cosim.identify.splits import inner_folds
from cosim.trace import Array

MOST_WEIGHTS = 200
ITERATIONS = 25
RADIUS = 1 - 1e-6  # no eigenvalue is larger


def is_small(data: Dataset) -> bool:
    """Whether there are few enough weights for this fit."""
    return len(data.states) * (2 * len(data.states) + len(data.inputs) + 1) <= MOST_WEIGHTS


def fit_feedback(data: Dataset, scaling: Scaling, order: int) -> tuple[LayerModel, float]:
    """A model with x[t-1] if `order` is 2, and its cross-validated, scaled mean square error."""
    runs = FreeRuns(data, scaling, order)
    weights, damping = runs.first_weights(), 1e-3
    for _ in range(ITERATIONS):
        errors, slopes = runs.errors(weights), runs.slopes(weights)
        curvature, pull = slopes.T @ slopes, slopes.T @ errors
        gain = 0.0
        while gain <= 0 and damping < 1e6:
            trial = weights - _damped(curvature, pull, damping).reshape(weights.shape)
            if runs.radius(trial) <= RADIUS:
                gain = 1 - (runs.errors(trial) ** 2).sum() / (errors @ errors + 1e-300)
            weights, damping = (trial, damping / 10) if gain > 0 else (weights, damping * 10)
        if gain < 1e-3:
            break
    model = LayerModel(scaling, ((weights[:-1], weights[-1]),))
    return model, _cross_validated(runs, weights)


def _damped(curvature: Array, pull: Array, damping: float) -> Array:
    ridge = max(damping, 1e-10) * (curvature.diagonal() + 1e-6 * curvature.diagonal().max())
    return np.linalg.solve(curvature + np.diag(ridge), pull)


def _cross_validated(runs: "FreeRuns", weights: Array) -> float:
    """The error on each fold after a Gauss-Newton step towards the fit without it."""
    errors, slopes = runs.errors(weights), runs.slopes(weights)
    trip_of_row = [at for at, trip in enumerate(runs.data.trips) for _ in trip.states[1:].flat]
    folds = inner_folds(runs.data, trip_of_row)
    squares = []
    for fold in np.unique(folds):
        kept, held = folds != fold, folds == fold
        step = _damped(slopes[kept].T @ slopes[kept], slopes[kept].T @ errors[kept], 1e-8)
        squares.append(np.mean((errors[held] - slopes[held] @ step) ** 2))
    return float(np.mean(squares))


@dataclass(frozen=True)
class FreeRuns:
    """The free runs of all trips, as functions of the weights on x[t], u[t], x[t-1] and 1."""

    data: Dataset
    scaling: Scaling
    order: int

    def first_weights(self) -> Array:
        """The regression on one step, with its eigenvalues drawn inside the unit circle."""
        features, targets = self.scaling.all_pairs(self.data)
        weights: Array = np.linalg.lstsq(self._used(features), targets, rcond=1e-9)[0].astype(float)
        if (radius := self.radius(weights)) > RADIUS:
            now, before = self._feedback(weights)
            now *= 0.999 / radius
            before *= (0.999 / radius) ** 2
        return weights

    def radius(self, weights: Array) -> float:
        """The size of the largest eigenvalue."""
        count = len(self.data.states)
        companion = np.hstack([np.vstack(self._feedback(weights)), np.eye(2 * count, count)])
        return float(abs(np.linalg.eigvals(companion)).max())

    def errors(self, weights: Array) -> Array:
        """Every state's scaled error at every sample but the trips' first."""
        runs = zip(self._courses(weights), self.data.trips, strict=True)
        return np.concatenate(
            [
                (course[2:] - self.scaling.states.scale(trip.states[1:])).ravel()
                for course, trip in runs
            ]
        )

    def slopes(self, weights: Array) -> Array:
        """The derivatives of the errors by the weights, which follow the model's own recursion."""
        identity = np.eye(len(self.data.states))
        runs = zip(self._courses(weights), self.data.trips, strict=True)
        drives = (
            np.kron(self._features(run, trip.inputs), identity).astype(float) for run, trip in runs
        )
        return np.vstack([self._response(weights, drive) for drive in drives])

    def _courses(self, weights: Array) -> list[Array]:
        """Each trip's scaled states, after the start twice: as x[-1] and as x[0]."""
        courses = []
        for trip in self.data.trips:
            course = np.zeros((len(trip) + 1, len(self.data.states)))
            course[:2] = self.scaling.states.scale(trip.states[0])
            drives = self._features(course, trip.inputs) @ weights
            course[2:] = self._response(weights, drives.reshape(-1, 1)).reshape(drives.shape)
            courses.append(course)
        return courses

    def _response(self, weights: Array, drives: Array) -> Array:
        """x[t+1] = drive[t] + feedback of x[t] and x[t-1], solved as one banded system."""
        count = len(self.data.states)
        feedback = np.hstack(self._feedback(weights))
        band = np.zeros((count, 3 * count))
        for state, row in enumerate(feedback):
            band[state, count - state : 3 * count - state] = -row
        bands = np.tile(band, (len(drives) // count, 1)).T
        return np.asarray(lapack.dtbtrs(bands, drives, uplo="L", diag="U")[0])

    def _features(self, course: Array, inputs: Array) -> Array:
        states = self.scaling.states.unscale(course)
        return self._used(self.scaling.features(states[1:-1], inputs[:-1], states[:-2]))

    def _used(self, features: Array) -> Array:
        if self.order == 1:
            features[:, -len(self.data.states) :] = 0
        return np.column_stack([features, np.ones(len(features))])

    def _feedback(self, weights: Array) -> tuple[Array, Array]:
        count = len(self.data.states)
        return weights[:count], weights[-1 - count : -1]
