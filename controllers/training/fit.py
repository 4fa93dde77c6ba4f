"""Fits the paper's networks in torch (Section 3.2)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch

from ..networks import FORWARD, INVERSE, Array, Direction, layers_of, propagate, standardised

LEARNING_RATE = 5e-4  # Table 1
DROPOUT = 0.1  # Table 1
BATCH = 180
UPDATES = 4500  # 1500 epochs of the paper's 540 samples
FEWEST_EPOCHS = 20

Parameters = Mapping[str, torch.Tensor]


@dataclass(frozen=True)
class Fit:
    """Trained networks, and how their training went."""

    tensors: dict[str, Any]
    validation_loss: dict[str, Array]
    """For each epoch, under names such as ``bfnn.forward``."""


def fit(training: Array, validation: Array, seed: int) -> Fit:
    """Train the two independent networks and the BFNN on rows of `COLUMNS`."""
    mean = training.mean(axis=0)
    spread = np.where(np.ptp(training, axis=0) > 0, training.std(axis=0), 0.0)
    rows, held_out = (
        torch.tensor(standardised(values, mean, spread), dtype=torch.float32)
        for values in (training, validation)
    )
    result = Fit({"mean": mean, "spread": spread}, {})
    epochs = max(UPDATES // math.ceil(len(rows) / BATCH), FEWEST_EPOCHS)
    torch.set_num_threads(1)  # as fast at this size, and the same numbers on any number of cores
    for directions in ([FORWARD], [INVERSE], [FORWARD, INVERSE]):
        torch.manual_seed(seed)
        parameters, losses = _train(directions, rows, held_out, epochs)
        result.tensors.update({name: value.numpy() for name, value in parameters.items()})
        for direction, curve in zip(directions, losses.T, strict=True):
            result.validation_loss[direction.path(shared=len(directions) > 1)] = curve
    return result


def _train(
    directions: Sequence[Direction], rows: torch.Tensor, held_out: torch.Tensor, epochs: int
) -> tuple[Parameters, Array]:
    """The parameters of the epoch with the least validation loss, and the losses of all."""
    parameters = _initial(directions)
    optimiser = torch.optim.Adam(parameters.values(), LEARNING_RATE, fused=True)
    history, least, best = [], math.inf, parameters
    for _ in range(epochs):
        for batch in torch.split(rows[torch.randperm(len(rows))], BATCH):
            optimiser.zero_grad()
            torch.autograd.backward(_losses(parameters, directions, batch, DROPOUT).sum())
            optimiser.step()
        with torch.no_grad():
            history.append(_losses(parameters, directions, held_out, dropout=0.0).tolist())
            if sum(history[-1]) < least:
                least = sum(history[-1])
                best = {name: value.clone() for name, value in parameters.items()}
    return best, np.array(history)


def _initial(directions: Sequence[Direction]) -> Parameters:
    """Random layers, drawn as torch draws a linear layer's."""
    parameters = {}
    for direction in directions:
        for name, (inputs, outputs) in direction.layers(shared=len(directions) > 1).items():
            for part, shape in (("weight", (inputs, outputs)), ("bias", (outputs,))):
                values = torch.empty(shape).uniform_(-1, 1) / math.sqrt(inputs)
                parameters[f"{name}.{part}"] = values.requires_grad_()
    return parameters


def _losses(
    parameters: Parameters, directions: Sequence[Direction], rows: torch.Tensor, dropout: float
) -> torch.Tensor:
    """The terms of Eq. 7: each direction's mean squared error in standardised units."""
    drop = partial(torch.nn.functional.dropout, p=dropout)
    losses = []
    for direction in directions:
        layers = layers_of(parameters, direction, shared=len(directions) > 1)
        predicted = propagate(layers, rows[:, direction.inputs], drop)
        losses.append(torch.nn.functional.mse_loss(predicted, rows[:, direction.outputs]))
    return torch.stack(losses)
