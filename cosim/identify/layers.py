"""The paper's models, x[t+1] = f(x[t], u[t], x[t-1]): a perceptron, or a linear regression.

From "Fast, Detailed, Accurate Simulation of a Thermal Car-Cabin Using Machine-Learning",
doi:10.3389/fmech.2022.753169. A linear regression is a perceptron without hidden layers.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cosim.identify.dataset import Dataset, Extremes, Trip
from cosim.trace import Array

ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "relu": lambda values: np.maximum(values, 0),
    "tanh": np.tanh,
}

Layer = tuple[Array, Array]  # weights by input and output, and biases


@dataclass(frozen=True)
class Scaling:
    """Min-max scaling to 0..1, fitted on training data only."""

    states: Extremes
    inputs: Extremes

    @classmethod
    def of(cls, training: Dataset) -> "Scaling":
        """The scaling under which `training` fills the unit range."""
        return cls(training.state_range(), training.input_range())

    def features(self, states: Array, inputs: Array, previous: Array) -> Array:
        """x[t], u[t] and x[t-1], scaled and side by side. Constant inputs count for nothing."""
        scaled_inputs = self.inputs.scale(inputs) * self.inputs.varies
        return np.hstack([self.states.scale(states), scaled_inputs, self.states.scale(previous)])

    def pairs(self, trip: Trip) -> tuple[Array, Array]:
        """The features, and the scaled states that follow them: samples 2, 3, ... of one trip."""
        features = self.features(trip.states[1:-1], trip.inputs[1:-1], trip.states[:-2])
        return features, self.states.scale(trip.states[2:])

    def all_pairs(self, data: Dataset) -> tuple[Array, Array]:
        """The pairs of every trip. None reaches from one trip into another."""
        features, targets = zip(*map(self.pairs, data.trips), strict=True)
        return np.vstack(features), np.vstack(targets)


@dataclass(frozen=True)
class LayerModel:
    """Dense layers, of which the last is linear."""

    scaling: Scaling
    layers: tuple[Layer, ...]
    activation: str = "relu"

    def simulate(self, start: Array, inputs: Array, previous: Array | None = None) -> Array:
        """The states from `start` on: one row more than `inputs`. `previous` is x[-1]."""
        states = [start if previous is None else previous, start]
        with np.errstate(over="ignore", invalid="ignore"):  # nothing keeps these models stable
            for row in inputs:
                states.append(self._predict(self.scaling.features(states[-1], row, states[-2])))
        return np.array(states[1:])

    def free_run(self, trip: Trip) -> Array:
        """A trip's states from its first two samples and its inputs."""
        before, start = trip.states[:2]
        return np.vstack([before, self.simulate(start, trip.inputs[1:-1], before)])

    def next_states(self, trip: Trip) -> Array:
        """Samples 2, 3, ..., each from the two measured ones before it."""
        return self._predict(self.scaling.pairs(trip)[0])

    def _predict(self, values: Array) -> Array:
        for weights, biases in self.layers[:-1]:
            values = ACTIVATIONS[self.activation](values @ weights + biases)
        weights, biases = self.layers[-1]
        return self.scaling.states.unscale(values @ weights + biases)


def fit_linear(data: Dataset) -> LayerModel:
    """Least squares on the error of one step."""
    scaling = Scaling.of(data)
    features, targets = scaling.all_pairs(data)
    centre = features.mean(axis=0)
    weights = np.linalg.lstsq(features - centre, targets, rcond=1e-9)[0]
    return LayerModel(scaling, ((weights, targets.mean(axis=0) - centre @ weights),))
