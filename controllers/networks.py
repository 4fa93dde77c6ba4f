"""The paper's forward and inverse networks (Section 3), for numpy and torch arrays alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .signals import ACTUATORS, SUPPLY, WEATHER

Array = NDArray[np.float64]

KIND = "networks"
WIDTH = 64  # Table 1

COLUMNS = {**WEATHER, "airflow": "m3/h", **ACTUATORS, **SUPPLY}
"""What a sample holds, in this order and in these units. Its airflow is the delivered one."""


@dataclass(frozen=True)
class Direction:
    """One of the two mappings of Eq. 2, by its positions in `COLUMNS`."""

    name: str
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]

    def path(self, shared: bool) -> str:
        """Its name as a part of the BFNN, or as an independent network."""
        return f"{'bfnn' if shared else 'fnn'}.{self.name}"

    def layers(self, shared: bool) -> dict[str, tuple[int, int]]:
        """The name and shape of each layer. The BFNN's directions name the same hidden block."""
        own = self.path(shared)
        hidden = "bfnn.shared" if shared else own
        return {
            f"{own}.input": (len(self.inputs), WIDTH),
            f"{hidden}.hidden1": (WIDTH, WIDTH),
            f"{hidden}.hidden2": (WIDTH, WIDTH),
            f"{own}.output": (WIDTH, len(self.outputs)),
        }


FORWARD = Direction("forward", inputs=(0, 1, 2, 3, 4, 5, 6), outputs=(7,))
INVERSE = Direction("inverse", inputs=(0, 1, 2, 3, 7), outputs=(4, 5, 6))


def layers_of(tensors: Mapping[str, Any], direction: Direction, shared: bool) -> list[Any]:
    """The weight and the bias of each layer along one direction."""
    names = direction.layers(shared)
    return [(tensors[f"{name}.weight"], tensors[f"{name}.bias"]) for name in names]


def propagate(
    layers: Sequence[Any], features: Any, dropout: Callable[[Any], Any] = lambda kept: kept
) -> Any:
    """Eq. 5 and 6, from standardised inputs to standardised outputs."""
    (weight, bias), *hidden, (last_weight, last_bias) = layers
    features = (features @ weight + bias).clip(min=0)
    for weight, bias in hidden:
        features = dropout((features @ weight + bias).clip(min=0))
    return features @ last_weight + last_bias


def standardised(values: Array, mean: Array, spread: Array) -> Array:
    """Eq. 8. A column that was constant in training taught nothing, so it counts as 0."""
    return (values - mean) / np.where(spread > 0, spread, np.inf)


class Network:
    """One trained direction, from physical units to physical units."""

    def __init__(self, tensors: Mapping[str, Any], direction: Direction, shared: bool) -> None:
        self._layers = layers_of(tensors, direction, shared)
        self._inputs, self._outputs = (
            (tensors["mean"].take(columns), tensors["spread"].take(columns))
            for columns in (direction.inputs, direction.outputs)
        )

    def __call__(self, inputs: Array) -> Array:
        """The outputs for one row of inputs, or for each of several."""
        mean, spread = self._outputs
        features = standardised(inputs, *self._inputs).astype(np.float32)
        outputs: Array = mean + spread * propagate(self._layers, features)
        return outputs
