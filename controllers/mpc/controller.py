"""The predictive controller: estimate the state, improve the plan, apply its first move."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from cosim import Context, Controller, InputError, SimulationError

from ..assisted import JUMPS
from ..networks import Array
from ..protection import TRIP_PRESSURE, TRIP_TEMPERATURE
from ..signals import ACTUATORS, AIR_SIDE, SETPOINT, Command
from ..weights_file import SHIPPED
from .estimator import Estimator
from .model import DISCHARGE_TEMPERATURE, KIND, PERIOD, PRESSURE, SENSORS, SUPPLY, read_model
from .planner import NoPlanError, Planner, Situation

BAND = 0.5  # K
# Plans keep this far from the protection's trips, and further while the model is wrong.
PRESSURE_MARGIN, TEMPERATURE_MARGIN = 0.15, 2.0  # MPa, K
DOUBT, MOST_DOUBT = 2.0, 0.6  # times the pressure's recent prediction error; MPa
SPARE_PRESSURE = 0.5  # MPa
SQUEEZE_GAIN, SQUEEZE_FADING, MOST_SQUEEZE = 0.01, 0.9, 1.0
ITERATIONS, ITERATIONS_AFTER_JUMP = 2, 12


class Mpc(Controller):
    """Offset-free predictive control, for the least settling time and then the least power.

    Args:
        weights: The model, as `cosim train` writes it.
    """

    period = PERIOD
    reads = {**SENSORS, **ACTUATORS, **AIR_SIDE, **SETPOINT}
    writes = ACTUATORS
    records = {"safe_moves": "1"}

    def __init__(self, weights: Path = SHIPPED / f"{KIND}.safetensors") -> None:
        self._model, self._origin = read_model(weights)
        self.safe_moves = 0

    def start(self, context: Context) -> None:
        """Learn the actuators' limits, and check where the weights come from."""
        limits = [context.limits[name] for name in ACTUATORS]
        if not all(math.isfinite(each.max - each.min) for each in limits):
            raise InputError(
                f"mpc needs the ranges of {', '.join(ACTUATORS)}; "
                "name a plant file with 'interface: heat_pump' (cosim inspect drafts one)"
            )
        self._origin.remark(context)
        self._note = context.note
        self._planner, self._estimator = Planner(self._model, limits), Estimator(self._model)
        self._conditions = np.full(len(JUMPS), np.inf)
        self._time: float | None = None
        self._side, self._squeeze, self._top_speed = 1.0, 0.0, limits[0].max
        self._large_move_from: Array | None = None
        self._large_moves_granted = True

    def step(self, time: float, *measured: float) -> Command:
        """The plan's first command, or a safe one if there is no plan."""
        if self._time is not None and not math.isclose(time - self._time, PERIOD):
            raise SimulationError(f"its model steps by {PERIOD:g} s; leave its period at that")
        self._time = time
        values = np.array(measured)
        readings, applied = values[: len(SENSORS)], values[len(SENSORS) :][: len(ACTUATORS)]
        try:
            with np.errstate(all="ignore"):  # a NaN ends as NoPlanError
                self._estimator.update(values[:-1])
                command = self._planned(applied, values[-len(JUMPS) :])
        except NoPlanError:
            command = self._safe(readings, applied, measured[-1])
        speed, eev1, eev2 = command.tolist()
        return speed, eev1, eev2

    def _planned(self, applied: Array, conditions: Array) -> Array:
        """`conditions` are the air side and the setpoint."""
        planner, estimator, setpoint = self._planner, self._estimator, float(conditions[-1])
        jumped = bool((abs(conditions - self._conditions) > JUMPS).any())
        self._conditions = conditions
        # The larger move is for a scenario's steps. An outer loop's look the same until one is cut.
        if self._large_move_from is not None:
            self._large_moves_granted = planner.is_large(applied - self._large_move_from)
        shortfall = setpoint - estimator.reading(SUPPLY)
        doubt = min(DOUBT * estimator.pressure_error, MOST_DOUBT)
        ceiling = TRIP_PRESSURE - PRESSURE_MARGIN - doubt
        self._adapt_squeeze(applied[0], shortfall, ceiling - estimator.reading(PRESSURE))
        now = Situation(
            estimator,
            applied,
            setpoint,
            self._side,
            abs(shortfall) <= BAND,
            ceiling,
            TRIP_TEMPERATURE - TEMPERATURE_MARGIN,
            self._squeeze,
            first=jumped and self._large_moves_granted,
        )
        if not now.in_band:
            self._side = math.copysign(1.0, shortfall)
        elif jumped:
            self._side = math.copysign(1.0, setpoint - planner.mean_supply(now))
        iterations = ITERATIONS_AFTER_JUMP if jumped else ITERATIONS
        command = planner.decide(replace(now, side=self._side), iterations)
        self._large_move_from = applied if planner.is_large(command - applied) else None
        return command

    def _adapt_squeeze(self, speed: float, shortfall: float, headroom: float) -> None:
        """Urge the last valve shut while full speed is not enough and pressure is to spare.

        A model that is wrong about the charge may see no gain in closing, and the drifts correct
        only its offset, not its slope. So the shortfall is integrated into a cost.
        """
        if speed < 0.995 * self._top_speed or headroom < SPARE_PRESSURE:
            self._squeeze *= SQUEEZE_FADING
        else:
            self._squeeze += SQUEEZE_GAIN * min(shortfall, 3.0)
            self._squeeze = min(max(self._squeeze, 0.0), MOST_SQUEEZE)

    def _safe(self, readings: Array, applied: Array, setpoint: float) -> Array:
        """Hold still where all is known to be well; otherwise slow down and open both valves."""
        if not self.safe_moves:
            self._note(f"mpc found no plan at {self._time:g} s; 'safe_moves' counts such periods")
        self.safe_moves += 1
        self._planner.moves[:], self._large_move_from = 0.0, None
        well = (
            readings[PRESSURE] < TRIP_PRESSURE - PRESSURE_MARGIN - MOST_DOUBT
            and readings[DISCHARGE_TEMPERATURE] < TRIP_TEMPERATURE - 3 * TEMPERATURE_MARGIN
            and readings[SUPPLY] < setpoint + BAND
        )
        return applied if well else applied + self._planner.rate * (-1, 1, 1)
