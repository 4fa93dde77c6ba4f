"""What the model expects of a plan, and how that depends on each of the plan's moves.

A move is a part of its actuator's rate limit. A plan has one for each block and actuator.
"""

from dataclasses import dataclass

import numpy as np

from ..networks import Array
from ..signals import ACTUATORS
from . import model as layout
from .estimator import Estimator
from .model import AIR, COMMAND, COMMAND_SIGNALS, POINT, STATES

BLOCKS = (1, 1, 1, 1, 2, 2, 4, 4)  # periods in which each actuator moves at one rate
HOLD = 4  # periods after them with no move
HORIZON = sum(BLOCKS) + HOLD
MOVES = len(BLOCKS) * len(ACTUATORS)

_IN_BLOCK = np.eye(len(BLOCKS) + 1, len(BLOCKS)).repeat((*BLOCKS, HOLD), axis=0)
_EACH = np.eye(len(ACTUATORS))
TRAVEL = np.kron(_IN_BLOCK.cumsum(axis=0), _EACH).reshape(HORIZON, len(ACTUATORS), MOVES)
"""Times a plan: how far each actuator has gone in each period."""
SHIFT = np.kron((_IN_BLOCK / BLOCKS).T @ np.eye(HORIZON, k=1) @ _IN_BLOCK, _EACH)
"""Times a plan: the nearest to the same plan, one period on."""

WATCHED = [layout.SUPPLY, layout.PRESSURE, layout.DISCHARGE_TEMPERATURE, layout.LOG_POWER]
SUPPLY, PRESSURE, TEMPERATURE, LOG_POWER = range(len(WATCHED))


@dataclass(frozen=True)
class Forecast:
    """The futures of several plans."""

    plans: Array
    """By plan and move."""
    points: Array
    """By period, plan and entry. One more period holds the last state."""
    values: Array
    """The `WATCHED` outcomes in °C, MPa and the logarithm of kW: by kind, period and plan."""


class Forecaster:
    """Runs the model from the estimator's present state, with the air side that it expects."""

    def __init__(self, estimator: Estimator, rate: Array) -> None:
        self.estimator, self.model, self.rate = estimator, estimator.model, rate
        self._mean = self.model.mean[COMMAND_SIGNALS]
        self._spread = self.model.spread[COMMAND_SIGNALS]
        self._offset, self._scale = (
            each[WATCHED, None, None] for each in self.model.outcome_scaling()
        )

    def run(self, applied: Array, plans: Array) -> Forecast:
        """For plans that start from the `applied` command."""
        commands = applied + (TRAVEL @ plans.T).swapaxes(1, 2) * self.rate
        points = np.empty((HORIZON + 1, len(plans), POINT))
        points[0, :, :STATES] = self.estimator.state
        points[..., AIR] = self.estimator.air(HORIZON + 1)[:, None]
        points[:-1, :, COMMAND] = self.estimator.effective((commands - self._mean) / self._spread)
        outcomes = np.empty((HORIZON, len(plans), layout.OUTCOME))
        for period in range(HORIZON):
            outcomes[period] = outcome = self.model.layers(points[period])[2]
            points[period + 1, :, :STATES] = outcome[:, :STATES]
        watched = (outcomes + self.estimator.bias).transpose(2, 0, 1)[WATCHED]
        return Forecast(plans, points, watched * self._scale + self._offset)

    def slopes(self, forecast: Forecast, plan: int) -> tuple[Array, Array]:
        """By each move of one plan: of its values by kind and period, and of its last state."""
        _, jacobians = self.model.linearised(forecast.points[:-1, plan])
        effect = self.estimator.gain * self.rate / self._spread
        slopes = jacobians[..., COMMAND] * effect @ TRAVEL
        for period in range(1, HORIZON):
            slopes[period] += jacobians[period, :, :STATES].dot(slopes[period - 1, :STATES])
        return slopes.swapaxes(0, 1)[WATCHED] * self._scale, slopes[-1, :STATES]
