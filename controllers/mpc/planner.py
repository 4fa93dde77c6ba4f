"""Plans the actuators' moves by sequential quadratic programming on the learned model.

A move is a part of the actuator's rate limit. A plan has one for each block and actuator.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import daqp
import numpy as np

from cosim import Limits

from ..networks import Array
from . import model as layout
from .estimator import Estimator
from .model import AIR, COMMAND, POINT, STATES, Model

BLOCKS = (1, 1, 1, 1, 2, 2, 4, 4)  # periods in which each actuator moves at one rate
HOLD = 4  # periods after them with no move
HORIZON = sum(BLOCKS) + HOLD
ACTUATORS = COMMAND.stop - COMMAND.start
MOVES = len(BLOCKS) * ACTUATORS

# Costs for one period, in units of what an error of 1 K costs.
KNEE = 0.3  # K; smaller errors cost their square, larger ones their size, as for the least time
POWER_COST = 3.0  # for each e-fold of the power
MOVE_COST = np.array([0.05, 0.05, 0.05])  # for half the square of a move
OVERSHOOT = 0.3  # K
SAG = 0.4  # K the other way, for supply air that is in its band already

# Limits are soft, so that there always is a plan. Each costs by its worst breach: the pressure
# soon and later (MPa), the discharge temperature the overshoot and the sag (K).
BREACH_COST = np.array([300.0, 100.0, 20.0, 30.0, 10.0])
SOON = 3  # periods in which the pressure is watched between two readings too
LIMIT_ROWS = (2 * SOON, HORIZON - SOON, HORIZON, HORIZON, HORIZON)

# The model is linearised about the old plan, so a step pays for each command's distance from it,
# and is then shortened as far as the model itself finds best.
DAMPING = np.array([0.01, 0.05, 0.1])
STEP_LENGTHS = np.array([1.0, 0.6, 0.3, 0.1])
SMALL_STEP = 0.15  # needs no such check
SMALL_GAIN = 0.5  # of cost; ends the iteration

WATCHED = [
    layout.SUPPLY,
    layout.PRESSURE,
    layout.EARLY_PRESSURE,
    layout.DISCHARGE_TEMPERATURE,
    layout.LOG_POWER,
]
SUPPLY, PRESSURE, EARLY_PRESSURE, TEMPERATURE, LOG_POWER = range(len(WATCHED))


class NoPlanError(Exception):
    """The solver found no finite plan."""


@dataclass(frozen=True)
class Situation:
    """Where a plan starts, and what it is to reach and to respect, in °C and MPa."""

    estimator: Estimator
    applied: Array
    setpoint: float
    """It is taken to stay as it is, like the air side."""
    side: float
    """1 if the supply air comes from below and must not overshoot upward; otherwise -1."""
    in_band: bool
    highest_pressure: float
    highest_temperature: float
    squeeze: float
    """The cost, in each period, of the last valve being wider by one move."""
    first: bool
    """Whether the first move may be the larger one."""


class Planner:
    """Keeps a plan from one period to the next, and improves it."""

    def __init__(self, model: Model, limits: Sequence[Limits]) -> None:
        self.model = model
        self.moves = np.zeros(MOVES)
        self._low, self._high, *rates = np.array(
            [(each.min, each.max, each.rate, each.first_rate) for each in limits]
        ).T
        self.rate, first_rate = np.minimum(rates, self._high - self._low).clip(min=1e-6)
        self._first = np.r_[first_rate / self.rate, np.ones(MOVES - ACTUATORS)]
        self._mean, self._spread = (
            each[layout.COMMAND_SIGNALS] for each in (model.mean, model.spread)
        )
        scaled_as = [*WATCHED[:2], layout.PRESSURE, layout.DISCHARGE_TEMPERATURE]
        self._offset = np.append(model.mean[scaled_as], 0.0)[:, None, None]
        self._scale = np.append(model.spread[scaled_as], 1.0)[:, None, None]

        blocks, each = (
            np.eye(len(BLOCKS) + 1, len(BLOCKS)).repeat((*BLOCKS, HOLD), axis=0),
            np.eye(ACTUATORS),
        )
        self._shift = np.kron(np.linalg.pinv(blocks) @ np.eye(HORIZON, k=1) @ blocks, each)
        self._travel = np.kron(blocks.cumsum(axis=0), each).reshape(HORIZON, ACTUATORS, MOVES)
        self._widening = self._travel[:, -1].sum(axis=0)
        self._move_cost = np.outer(BLOCKS, MOVE_COST).ravel()
        self._curvature = np.diag(np.r_[self._move_cost, BREACH_COST])
        self._curvature[:MOVES, :MOVES] += np.einsum(
            "pam,a,pan->mn", self._travel, DAMPING, self._travel
        )
        slacks = np.repeat(np.eye(len(BREACH_COST)), LIMIT_ROWS, axis=0)
        self._rows = np.zeros((MOVES + len(slacks), MOVES + len(BREACH_COST)))
        self._rows[:MOVES, :MOVES] = self._travel[np.cumsum(BLOCKS) - 1].reshape(MOVES, MOVES)
        self._rows[MOVES:, MOVES:] = -slacks

    def decide(self, now: Situation, iterations: int) -> Array:
        """Move the plan on by a period, improve it, and give its first command."""
        self.moves = self._shift @ self.moves
        points, values = self.forecast(now, self.moves[None])
        best, least = 0, self._costs(now, self.moves[None], values)[0]
        for _ in range(iterations):
            step = self._step(now, points[:, best], values[..., best])
            if np.abs(step).max() < SMALL_STEP:
                self.moves += step
                break
            plans = self.moves + STEP_LENGTHS[:, None] * step
            points, values = self.forecast(now, plans)
            costs = self._costs(now, plans, values)
            best = int(costs.argmin())
            gain, least, self.moves = least - costs[best], costs[best], plans[best]
            if gain < SMALL_GAIN:
                break
        command: Array = now.applied + self.moves[:ACTUATORS] * self.rate
        return command.clip(self._low, self._high)

    def is_large(self, change: Array) -> bool:
        """Whether a change of the command is beyond an ordinary period's rate limits."""
        return bool((abs(change) > 1.01 * self.rate).any())

    def mean_supply(self, now: Situation) -> float:
        """Where the supply air is headed, in °C, if the plan stays as it is."""
        return float(self.forecast(now, self.moves[None])[1][SUPPLY].mean())

    def forecast(self, now: Situation, plans: Array) -> tuple[Array, Array]:
        """The points by period and plan, and the `WATCHED` values by kind, period and plan."""
        commands = now.applied + (self._travel @ plans.T).swapaxes(1, 2) * self.rate
        points = np.empty((HORIZON + 1, len(plans), POINT))
        points[0, :, :STATES], points[..., AIR] = now.estimator.state, now.estimator.air
        points[:-1, :, COMMAND] = now.estimator.effective((commands - self._mean) / self._spread)
        outcomes, drift = np.empty((HORIZON, len(plans), layout.OUTCOME)), now.estimator.drift
        for period in range(HORIZON):
            outcomes[period] = outcome = self.model.layers(points[period])[2] + drift
            points[period + 1, :, :STATES] = outcome[:, :STATES]
        return points[:-1], outcomes.transpose(2, 0, 1)[WATCHED] * self._scale + self._offset

    def slopes(self, now: Situation, points: Array) -> Array:
        """The derivatives of one plan's `WATCHED` values, by kind, period and move."""
        _, jacobians = self.model.linearised(points)
        effect = now.estimator.gain * self.rate / self._spread
        slopes = jacobians[..., COMMAND] * effect @ self._travel
        for period in range(1, HORIZON):
            slopes[period] += jacobians[period, :, :STATES].dot(slopes[period - 1, :STATES])
        watched: Array = slopes.swapaxes(0, 1)[WATCHED] * self._scale
        return watched

    def _costs(self, now: Situation, plans: Array, values: Array) -> Array:
        running = np.hypot(values[SUPPLY] - now.setpoint, KNEE) + POWER_COST * values[LOG_POWER]
        excess = _limited(values, now.side) - _limits(now)[:, None]
        breach = np.maximum.reduceat(excess, np.cumsum((0, *LIMIT_ROWS[:-1]))).clip(min=0)
        moving = plans**2 @ self._move_cost / 2 + now.squeeze * plans @ self._widening
        costs: Array = running.sum(axis=0) + moving + BREACH_COST @ (breach + breach**2 / 2)
        return costs

    def _step(self, now: Situation, points: Array, values: Array) -> Array:
        """The change of plan that minimises a quadratic model of `_costs`."""
        slopes = self.slopes(now, points)
        error = values[SUPPLY] - now.setpoint
        weighted = slopes[SUPPLY].T / np.hypot(error, KNEE)
        hessian = self._curvature.copy()
        hessian[:MOVES, :MOVES] += weighted @ slopes[SUPPLY]
        gradient = weighted @ error + POWER_COST * slopes[LOG_POWER].sum(axis=0)
        gradient += self._move_cost * self.moves + now.squeeze * self._widening
        gradient = np.concatenate([gradient, BREACH_COST])

        # In order: the moves, the slacks, the position after each block, and the soft limits.
        self._rows[MOVES:, :MOVES] = _limited(slopes, now.side)
        most = self._first if now.first else 1.0
        travelled = (self._rows[:MOVES, :MOVES] @ self.moves).reshape(-1, ACTUATORS)
        up, down = (
            ((end - now.applied) / self.rate - travelled).ravel() for end in (self._high, self._low)
        )
        room, slack = _limits(now) - _limited(values, now.side), np.zeros(len(BREACH_COST))
        upper = np.concatenate([most - self.moves, slack + np.inf, up, room])
        lower = np.concatenate([-most - self.moves, slack, down, room - np.inf])

        solution, _, flag, _ = daqp.solve(hessian, gradient, self._rows, upper, lower)
        # The solver reports success on NaN, and overlooks a constraint that holds one.
        if flag < 1 or not np.isfinite(solution.sum() + room.sum() + slopes.sum()):
            raise NoPlanError
        step: Array = solution[:MOVES]
        return step


def _limited(values: Array, side: float) -> Array:
    """Those of the `WATCHED` values, or of their slopes, that have a limit."""
    early, supply = values[EARLY_PRESSURE, :SOON], side * values[SUPPLY]
    return np.concatenate([early, values[PRESSURE], values[TEMPERATURE], supply, -supply])


def _limits(now: Situation) -> Array:
    pressure, setpoint = now.highest_pressure, now.side * now.setpoint
    sag = SAG if now.in_band else 1e3
    limits = [pressure, pressure, now.highest_temperature, setpoint + OVERSHOOT, sag - setpoint]
    return np.array(limits).repeat(LIMIT_ROWS)
