"""An extended Kalman filter for the model's state, and for how the plant differs from the model."""

import numpy as np

from ..networks import Array
from . import model as layout
from .blower import Demand, Trend
from .model import COMMAND, COMMAND_SIGNALS, MEASURED, PRESSURE, STATES, Model, at_rest

# Standard deviations for each sensor, in K, MPa, MPa and K.
NOISE = np.array([0.1, 0.02, 0.02, 0.5])
MODEL_ERROR = np.array([0.03, 0.015, 0.015, 0.15])  # in one period
BIAS_CHANGE = np.array([0.05, 0.015, 0.015, 2.0])  # in one period

GAIN_ERROR, GAIN_CHANGE = 0.12, 0.004  # of an actuator's effect: at the start, and in one period
MOST_GAIN_ERROR = 0.3  # beyond it, commands would be far outside those that the model has seen
GAIN_MEMORY = 0.9995  # in one period; at a steady state, gains and biases cannot be told apart
ERROR_MEMORY = 0.7  # of a prediction's error, in one period

# A sensor that drops out reads far too low. A high reading is always believed: that is safe.
LOST = np.array([12.0, 3.0, 3.0, 40.0])  # below the prediction, in the sensors' units
PATIENCE = 30  # periods, after which it is the model that is taken to be lost

EXPLORED = 2.0  # spreads of the airflow around its mean; no trend is followed beyond them

BIAS = slice(STATES, STATES + MEASURED.stop)
GAIN = slice(BIAS.stop, BIAS.stop + COMMAND.stop - COMMAND.start)


class Estimator:
    """Tracks the state, a bias of each reading, and an error in each actuator's effect.

    The biases integrate whatever the model gets wrong, which makes the control offset-free. The
    gains take up a larger compressor or valve. Neither pushes the state, so that the model is only
    asked about points like those it has seen.
    """

    def __init__(self, model: Model, reads_demand: bool = False) -> None:
        self.model = model
        self.pressure_error = 0.0
        """The largest recent error of the predicted pressure, in MPa."""
        lagging = reads_demand and model.blower.persistence > 0
        self._airflow = (Demand if lagging else Trend)(model.blower)
        self._spread = model.spread[MEASURED]
        self._zero = (model.mean / model.spread)[COMMAND_SIGNALS]
        change = np.zeros(GAIN.stop)
        change[MEASURED] = MODEL_ERROR / self._spread
        change[BIAS], change[GAIN] = BIAS_CHANGE / self._spread, GAIN_CHANGE
        self._sensing = np.eye(GAIN.stop)[MEASURED] + np.eye(GAIN.stop)[BIAS]
        self._change = np.diag(change**2)
        self._noise = np.diag((NOISE / self._spread) ** 2)
        self._transition = np.eye(GAIN.stop)
        self._transition[GAIN, GAIN] *= GAIN_MEMORY
        self._restart(np.full(len(layout.SIGNALS), np.nan))

    def _restart(self, scaled: Array) -> None:
        self._air: Array = scaled[layout.AIR_SIGNALS]
        self._belief = np.zeros(GAIN.stop)
        self._belief[:STATES] = at_rest(scaled)[:STATES]
        self._covariance = self._change.copy()
        np.fill_diagonal(self._covariance[GAIN, GAIN], GAIN_ERROR**2)
        self._blind = 0

    @property
    def state(self) -> Array:
        """The model's state."""
        return self._belief[:STATES]

    @property
    def gain(self) -> Array:
        """Each actuator's effect, over that in the model."""
        return 1 + self._belief[GAIN]

    @property
    def bias(self) -> Array:
        """What to add to each of the model's outcomes."""
        bias = np.zeros(layout.OUTCOME)
        bias[MEASURED] = self._belief[BIAS]
        return bias

    def reading(self, sensor: int) -> float:
        """What a sensor would show without noise or fault, in its own unit."""
        return float(
            self._sensing[sensor] @ self._belief * self._spread[sensor] + self.model.mean[sensor]
        )

    def effective(self, commands: Array) -> Array:
        """The scaled commands that do to the model what these do to the plant."""
        effective: Array = commands + self._belief[GAIN] * (commands + self._zero)
        return effective

    def air(self, periods: int) -> Array:
        """The scaled air side in each of the next `periods`."""
        air = np.tile(self._air, (periods, 1))
        now, ahead = self._air[-1], self._scaled_airflow(self._airflow.ahead(periods))
        air[:, -1] = ahead.clip(min(now, -EXPLORED), max(now, EXPLORED))
        return air

    def pressure_risk(self, applied: Array) -> float:
        """How far the pressure would rise in the next period if the blower were turned right down.

        That can happen just after a reading, and no command can answer it before the next.
        """
        command = (applied - self.model.mean[COMMAND_SIGNALS]) / self.model.spread[COMMAND_SIGNALS]
        points = np.tile(np.r_[self.state, self.effective(command), self._air], (2, 1))
        blower = self.model.blower
        points[1, -1] -= blower.share * (1 - blower.persistence) * max(self._air[-1] + EXPLORED, 0)
        steady, turned_down = self.model.layers(points)[2][:, PRESSURE]
        return float((turned_down - steady) * self._spread[PRESSURE])

    def _scaled_airflow(self, airflow: Array | float) -> Array:
        scaled: Array = (airflow - self.model.mean[-1]) / self.model.spread[-1]
        return scaled

    def update(self, signals: Array) -> None:
        """Take in the model's `SIGNALS`, whose commands are those of the period that has passed."""
        scaled = (signals - self.model.mean) / self.model.spread
        past = self._scaled_airflow(self._airflow.update(float(signals[-1])))
        self._predict(scaled[COMMAND_SIGNALS], np.r_[self._air[:-1], past])
        if not np.isfinite(self._belief).all() or self._blind > PATIENCE:
            self._restart(scaled)
        else:
            self._correct(scaled[MEASURED])
            self._air = scaled[layout.AIR_SIGNALS]

    def _predict(self, command: Array, air: Array) -> None:
        point = np.concatenate([self.state, self.effective(command), air])[None]
        outcomes, jacobians = self.model.linearised(point)
        self._belief[:STATES] = outcomes[0, :STATES]
        slopes, transition = jacobians[0, :STATES], self._transition
        transition[:STATES, :STATES] = slopes[:, :STATES]
        transition[:STATES, GAIN] = slopes[:, COMMAND] * (command + self._zero)
        self._belief[GAIN] *= GAIN_MEMORY
        self._covariance = transition @ self._covariance @ transition.T + self._change

    def _correct(self, readings: Array) -> None:
        surprise = readings - self._sensing @ self._belief
        lost = ~(surprise * self._spread > -LOST)  # NaN too
        self._blind = self._blind + 1 if lost.any() else 0
        surprise[lost] = 0.0
        errors = np.where(lost, LOST, abs(surprise) * self._spread).clip(max=LOST)
        self.pressure_error = max(ERROR_MEMORY * self.pressure_error, errors[PRESSURE])

        seen = self._sensing @ self._covariance
        weights = np.linalg.solve(seen @ self._sensing.T + self._noise + np.diag(1e9 * lost), seen)
        self._belief += surprise @ weights
        self._belief[GAIN] = self._belief[GAIN].clip(-MOST_GAIN_ERROR, MOST_GAIN_ERROR)
        covariance = self._covariance - seen.T @ weights
        self._covariance = (covariance + covariance.T) / 2
