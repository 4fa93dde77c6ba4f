"""The learned model: from the state and the inputs to the state one period later.

A *point* is a state, a command and the air side, in one vector. Its *outcome* is the next state,
and the power within the period. Command and airflow are their means over the period.
Both are scaled by the training data's mean and spread.
"""

from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from cosim import InputError

from ..networks import Array
from ..signals import ACTUATORS, AIR_SIDE, REFRIGERANT
from ..weights_file import Origin, read_weights, write_weights
from .blower import Blower

KIND = "mpc"
PERIOD = 10.0  # s

SENSORS = {"supply_temperature": "degC", **REFRIGERANT}
SIGNALS = (*SENSORS, *ACTUATORS, *AIR_SIDE)
# Lagged copies of signals, with their time constants in s, stand in for heat stores and drives.
LAGS = (
    ("supply_temperature", 30.0),
    ("supply_temperature", 100.0),
    ("discharge_temperature", 100.0),
    ("discharge_temperature", 400.0),
    ("delivered_airflow", 15.0),
    ("delivered_airflow", 50.0),
    *((name, 5.0) for name in ACTUATORS),
)
LEARNED = 5  # states that mean whatever training makes them mean, such as where the charge is

MEASURED = slice(0, len(SENSORS))
HIDDEN = slice(MEASURED.stop, MEASURED.stop + LEARNED)
LAGGED = slice(HIDDEN.stop, HIDDEN.stop + len(LAGS))
STATES = LAGGED.stop
COMMAND = slice(STATES, STATES + len(ACTUATORS))
AIR = slice(COMMAND.stop, COMMAND.stop + len(AIR_SIDE))
POINT = AIR.stop

SUPPLY, PRESSURE, _, DISCHARGE_TEMPERATURE = range(len(SENSORS))
LOG_POWER = STATES
OUTCOME = STATES + 1

COMMAND_SIGNALS = slice(MEASURED.stop, MEASURED.stop + len(ACTUATORS))
AIR_SIGNALS = slice(COMMAND_SIGNALS.stop, len(SIGNALS))
PLACES = np.r_[MEASURED, COMMAND, AIR]
"""Where each of the `SIGNALS` is in a point."""
SOURCES = PLACES[[SIGNALS.index(name) for name, _ in LAGS]]
"""Where each lagged signal is in a point."""


@dataclass(frozen=True)
class Model:
    """A linear part, plus a network with two hidden layers. Its fields are the weights file's."""

    mean: Array
    """Of each of the `SIGNALS`."""
    spread: Array
    linear: Array
    first: Array
    first_bias: Array
    second: Array
    second_bias: Array
    last: Array
    last_bias: Array
    blower: Blower

    def layers(self, points: Array) -> tuple[Array, Array, Array]:
        """Both hidden layers and the outcome, for a point or for rows of points."""
        first = np.tanh(points.dot(self.first) + self.first_bias)
        second = np.tanh(first.dot(self.second) + self.second_bias)
        return first, second, second.dot(self.last) + points.dot(self.linear) + self.last_bias

    def outcome_scaling(self) -> tuple[Array, Array]:
        """The mean and the spread of each part of the outcome; 0 and 1 where it is not scaled."""
        mean, spread = np.zeros(OUTCOME), np.ones(OUTCOME)
        mean[MEASURED], spread[MEASURED] = self.mean[MEASURED], self.spread[MEASURED]
        return mean, spread

    def linearised(self, points: Array) -> tuple[Array, Array]:
        """For each row of `points`, the outcome and its Jacobian (outcome by point)."""
        first, second, outcomes = self.layers(points)
        slopes = (self.last.T * (1 - second**2)[:, None]) @ self.second.T
        slopes *= (1 - first**2)[:, None]
        return outcomes, slopes @ self.first.T + self.linear.T


def read_model(path: Path) -> tuple[Model, Origin]:
    """The model in a weights file."""
    stored, origin = read_weights(path, KIND)
    tensors = {"blower": np.array(astuple(Blower())), **stored}  # the first release stored none
    width = tensors.get("first_bias", np.empty(0)).size
    shapes = {
        "mean": (len(SIGNALS),),
        "spread": (len(SIGNALS),),
        "linear": (POINT, OUTCOME),
        "first": (POINT, width),
        "first_bias": (width,),
        "second": (width, width),
        "second_bias": (width,),
        "last": (width, OUTCOME),
        "last_bias": (OUTCOME,),
        "blower": (2,),
    }
    if {name: tensor.shape for name, tensor in tensors.items()} != shapes:
        raise InputError(f"{path}: its tensors are not those of mpc's model; train again")
    blower = Blower(*tensors.pop("blower").tolist())
    arrays = {name: tensor.astype(float) for name, tensor in tensors.items()}
    return Model(**arrays, blower=blower), origin


def write_model(path: Path, model: Model, origin: Origin) -> None:
    """Write what `read_model` reads."""
    write_weights(path, KIND, vars(model) | {"blower": np.array(astuple(model.blower))}, origin)


def at_rest(signals: Array) -> Array:
    """The point of a plant whose scaled `SIGNALS` have never been any different."""
    point = np.zeros((*signals.shape[:-1], POINT), signals.dtype)
    point[..., PLACES] = signals
    point[..., LAGGED] = point[..., SOURCES]
    return point


def linear_part() -> Array:
    """What needs no learning: readings persist, hidden states fade, and lags follow."""
    linear = np.zeros((POINT, OUTCOME))
    kept = np.exp(-PERIOD / np.array([lag for _, lag in LAGS]))
    np.fill_diagonal(linear, [*[1.0] * len(SENSORS), *[0.5] * LEARNED, *kept, 0.0])
    linear[SOURCES, np.r_[LAGGED]] = 1 - kept
    return linear
