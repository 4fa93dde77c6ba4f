"""Improves the plan by sequential quadratic programming."""

from collections.abc import Sequence

import daqp
import numpy as np

from cosim import Limits

from ..networks import Array
from .estimator import Estimator
from .forecast import BLOCKS, MOVES, SHIFT, SUPPLY, TRAVEL, Forecast, Forecaster
from .model import STATES
from .objective import BREACH_COST, LIMIT_ROWS, Goal, end_costs

# The model is linearised about the old plan, so a step pays for each command's distance from it,
# and is then shortened as far as the model itself finds best.
DAMPING = np.einsum("pam,a,pan->mn", TRAVEL, (0.01, 0.05, 0.1), TRAVEL)
STEP_LENGTHS = np.array([[1.0], [0.6], [0.3], [0.1]])
SMALL_STEP = 0.15  # needs no such check
SMALL_GAIN = 0.5  # of cost; ends the iteration

BLOCK_ENDS = TRAVEL[np.cumsum(BLOCKS) - 1]


class NoPlanError(Exception):
    """The solver found no finite plan."""


class Planner:
    """Keeps a plan from one period to the next."""

    def __init__(self, estimator: Estimator, limits: Sequence[Limits]) -> None:
        self.plan = np.zeros(MOVES)
        self._low, self._high, *rates = np.array(
            [(each.min, each.max, each.rate, each.first_rate) for each in limits]
        ).T
        self.rate, first_rate = np.minimum(rates, self._high - self._low).clip(min=1e-6)
        self._first_moves = np.r_[first_rate / self.rate, np.ones(MOVES - len(limits))]
        self._forecaster = Forecaster(estimator, self.rate)

        # The program's variables are the change of each move, and a slack for each soft limit.
        self._hessian = np.diag(np.r_[np.zeros(MOVES), BREACH_COST])
        slacks = np.eye(len(BREACH_COST)).repeat(LIMIT_ROWS, axis=0)
        self._rows = np.zeros((MOVES + len(slacks), len(self._hessian)))
        self._rows[:MOVES, :MOVES] = BLOCK_ENDS.reshape(MOVES, MOVES)
        self._rows[MOVES:, MOVES:] = -slacks

    def decide(self, applied: Array, goal: Goal, large: bool, iterations: int) -> Array:
        """Move the plan on by a period, improve it, and give its first command.

        `large` says whether that may be the larger first update.
        """
        self.plan = SHIFT @ self.plan
        return self._improve(applied, goal, large, iterations)

    def hastened(self, applied: Array, goal: Goal, command: Array, iterations: int) -> Array:
        """The `command` just decided, going further where only an ordinary rate limit held it.

        It is for a larger first update that may not be granted: cut to the ordinary rates, it is
        `command` again, and the plan stays as it is.
        """
        plan = self.plan
        further = self._improve(applied, goal, True, iterations)
        self.plan = plan
        move = command - applied
        held = (abs(move) > 0.99 * self.rate) & ((further - command) * move > 0)
        return np.where(held, further, command)

    def _improve(self, applied: Array, goal: Goal, large: bool, iterations: int) -> Array:
        forecast, best = self._forecaster.run(applied, self.plan[None]), 0
        ends = np.zeros(STATES)
        if goal.in_band:
            ends = end_costs(self._forecaster.model, forecast.points[-2, best])
        least = goal.costs(forecast, ends)[best]
        for _ in range(iterations):
            step = self._step(forecast, best, goal, ends, self._room(applied, large))
            if np.abs(step).max() < SMALL_STEP:
                self.plan = self.plan + step
                break
            forecast = self._forecaster.run(applied, self.plan + STEP_LENGTHS * step)
            costs = goal.costs(forecast, ends)
            best = int(costs.argmin())
            gain, least, self.plan = least - costs[best], costs[best], forecast.plans[best]
            if gain < SMALL_GAIN:
                break
        command: Array = applied + TRAVEL[0] @ self.plan * self.rate
        return command.clip(self._low, self._high)

    def is_large(self, change: Array) -> bool:
        """Whether a change of the command is beyond an ordinary period's rate limits."""
        return bool((abs(change) > 1.01 * self.rate).any())

    def mean_supply(self, applied: Array) -> float:
        """Where the supply air is headed, in °C, if the plan stays as it is."""
        return float(self._forecaster.run(applied, self.plan[None]).values[SUPPLY].mean())

    def _room(self, applied: Array, large: bool) -> list[Array]:
        """Down and up: for the moves, the slacks, and the positions after each block."""
        most, travelled = self._first_moves if large else 1.0, BLOCK_ENDS @ self.plan
        return [
            np.concatenate(
                [
                    move - self.plan,
                    np.full(len(BREACH_COST), slack),
                    ((end - applied) / self.rate - travelled).ravel(),
                ]
            )
            for move, slack, end in ((-most, 0.0, self._low), (most, np.inf, self._high))
        ]

    def _step(
        self, forecast: Forecast, best: int, goal: Goal, ends: Array, room: Sequence[Array]
    ) -> Array:
        """The change of the plan that minimises a quadratic model of its cost."""
        values = forecast.values[..., best]
        slopes, of_last_state = self._forecaster.slopes(forecast, best)
        gradient, hessian = goal.quadratic(self.plan, values, slopes)
        self._hessian[:MOVES, :MOVES] = hessian + DAMPING
        self._rows[MOVES:, :MOVES] = goal.limited(slopes)
        spare = goal.limits - goal.limited(values)
        solution, _, flag, _ = daqp.solve(
            self._hessian,
            np.concatenate([gradient + ends @ of_last_state, BREACH_COST]),
            self._rows,
            np.concatenate([room[1], spare]),
            np.concatenate([room[0], np.full(len(spare), -np.inf)]),
        )
        # The solver reports success on NaN, and overlooks a constraint that holds one.
        if flag < 1 or not np.isfinite(solution.sum() + spare.sum() + slopes.sum()):
            raise NoPlanError
        step: Array = solution[:MOVES]
        return step
