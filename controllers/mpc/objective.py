"""What makes a plan good. Costs are in units of an error of 1 K that lasts for one period."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..networks import Array
from . import model as layout
from .forecast import BLOCKS, HORIZON, LOG_POWER, PRESSURE, SUPPLY, TEMPERATURE, TRAVEL, Forecast
from .model import COMMAND, STATES, Model

KNEE = 0.3  # K; smaller errors cost their square, larger ones their size, as for the least time
POWER_COST = 3.0  # for each e-fold of the power
# Warmer air takes about 3.3% more power for each K, which pulls the optimum below the aim. So the
# aim is as far above the setpoint: a plan that rests low has less of the band left for a sag.
LIFT = 0.033 * POWER_COST * KNEE  # K
MOVE_COST = np.outer(BLOCKS, (0.05, 0.15, 0.25)).ravel()  # for half the square of a move
# Closing one valve and opening the other changes the power less than the model errs. A slight
# preference for a wide first valve, which keeps the second cooler hot, settles such ties.
PREFERENCE = -0.01 * TRAVEL[:, 1].sum(axis=0)
DISCOUNT = 0.998  # in each period after the horizon

OVERSHOOT = 0.3  # K, on the way into the band
SWING = 0.39  # K either way, once in it; the rest of the band is for what happens between readings
CAUTION = 0.55  # of the gap to the highest pressure, which the next period must leave
SOON = 3  # periods in which too high a pressure costs most

# Limits are soft, so that there always is a plan. Each costs by its worst breach: the pressure
# soon and later (MPa), the discharge temperature, the overshoot and the sag (K).
BREACH_COST = np.array([300.0, 100.0, 20.0, 30.0, 20.0])
LIMIT_ROWS = (SOON, HORIZON - SOON, HORIZON, HORIZON, HORIZON)
_FIRST_ROWS = np.cumsum((0, *LIMIT_ROWS[:-1]))


@dataclass(frozen=True)
class Goal:
    """What a plan is to reach and to respect, in °C and MPa."""

    setpoint: float
    side: float
    """1 if the supply air comes from below and must not overshoot upward; otherwise -1."""
    in_band: bool
    pressure: float
    """As it is now."""
    highest_pressure: float
    highest_temperature: float

    def limited(self, values: Array) -> Array:
        """Those of a forecast's values, or of their slopes, that have a limit."""
        supply = self.side * values[SUPPLY]
        return np.concatenate([values[PRESSURE], values[TEMPERATURE], supply, -supply])

    @cached_property
    def limits(self) -> Array:
        """For each of the `limited` values."""
        highest, setpoint = self.highest_pressure, self.side * self.setpoint
        over, under = (SWING, SWING) if self.in_band else (OVERSHOOT, 1e3)
        each = [highest, highest, self.highest_temperature, setpoint + over, under - setpoint]
        limits = np.array(each).repeat(LIMIT_ROWS)
        # A steep rise is the hardest to predict.
        limits[0] -= CAUTION * max(highest - self.pressure, 0.0)
        return limits

    def costs(self, forecast: Forecast, end_costs: Array) -> Array:
        """Of each plan."""
        values = forecast.values
        error = values[SUPPLY] - self.setpoint - LIFT
        running = np.hypot(error, KNEE) + POWER_COST * values[LOG_POWER]
        excess = self.limited(values) - self.limits[:, None]
        breach = np.maximum.reduceat(excess, _FIRST_ROWS).clip(min=0)
        costs: Array = (
            running.sum(axis=0)
            + forecast.plans**2 @ MOVE_COST / 2
            + forecast.plans @ PREFERENCE
            + forecast.points[-1, :, :STATES] @ end_costs
            + BREACH_COST @ (breach + breach**2 / 2)
        )
        return costs

    def quadratic(self, plan: Array, values: Array, slopes: Array) -> tuple[Array, Array]:
        """The gradient, and a Gauss-Newton Hessian, of a plan's running costs and moves."""
        error = values[SUPPLY] - self.setpoint - LIFT
        weighted = slopes[SUPPLY].T / np.hypot(error, KNEE)
        gradient = weighted @ error + POWER_COST * slopes[LOG_POWER].sum(axis=0) + MOVE_COST * plan
        return gradient + PREFERENCE, weighted @ slopes[SUPPLY] + np.diag(MOVE_COST)


def end_costs(model: Model, point: Array) -> Array:
    """What each state at the horizon's end, near `point`, adds to the cost of power ever after.

    Without this a plan lives off stored heat, and settles off the steady optimum (Zanon and
    Faulwasser 2018, J. Process Control 63). It is the linearised model's costate, with the supply
    temperature priced at what it costs to restore by speed.
    """
    jacobian, speed = model.linearised(point[None])[1][0], COMMAND.start
    direct = jacobian[[layout.LOG_POWER, layout.SUPPLY]]
    fading = np.eye(STATES) - DISCOUNT * jacobian[:STATES, :STATES]
    costates = np.linalg.solve(fading.T, direct[:, :STATES].T).T
    power, supply = direct[:, speed] + costates @ jacobian[:STATES, speed]
    if not (power > 0 and supply > 0):  # no steady state to speak of
        return np.zeros(STATES)
    costs: Array = POWER_COST * (costates[0] - power / supply * costates[1])
    return costs
