"""The predictive controller: estimate the state, improve the plan, apply its first move."""

import math
from pathlib import Path

import numpy as np

from cosim import Context, Controller, InputError, SimulationError

from ..assisted import AIRFLOW_PLACE, JUMPS
from ..networks import Array
from ..protection import TRIP_PRESSURE, TRIP_TEMPERATURE
from ..signals import ACTUATORS, AIR_SIDE, FALLBACKS, SETPOINT, Command, reads_demand, within
from ..weights_file import SHIPPED
from .estimator import Estimator
from .model import DISCHARGE_TEMPERATURE, KIND, PERIOD, PRESSURE, SENSORS, SUPPLY, read_model
from .objective import Goal
from .planner import NoPlanError, Planner

BAND = 0.5  # K
# Plans keep this far from the protection's trips, and further while the model is wrong.
PRESSURE_MARGIN, TEMPERATURE_MARGIN = 0.13, 2.0  # MPa, K
DOUBT, MOST_DOUBT = 1.5, 0.6  # times the pressure's recent prediction error; MPa
# Flooded coolers turn a fall of the airflow into a steep rise, of which the model sees about half.
RISK_FACTOR = 2.0
SAFE_PRESSURE = TRIP_PRESSURE - PRESSURE_MARGIN - MOST_DOUBT
SURPRISE = 1.0  # MPa; a model that has just been so wrong is not trusted above the safe pressure
ITERATIONS, ITERATIONS_AFTER_JUMP = 2, 12


class Mpc(Controller):
    """Offset-free predictive control, for the least settling time and then the least power.

    Args:
        weights: The model, as `cosim train` writes it.
    """

    period = PERIOD
    reads = {**SENSORS, **ACTUATORS, **AIR_SIDE, **SETPOINT}
    fallbacks = FALLBACKS
    writes = ACTUATORS
    records = {"safe_moves": "1"}

    def __init__(self, weights: Path = SHIPPED / f"{KIND}.safetensors") -> None:
        self._model, self._origin = read_model(weights)
        self.safe_moves = 0

    def start(self, context: Context) -> None:
        """Learn the actuators' limits, and check where the weights come from."""
        self.limits = limits = [context.limits[name] for name in ACTUATORS]
        if not all(math.isfinite(each.max - each.min) for each in limits):
            raise InputError(
                f"mpc needs the ranges of {', '.join(ACTUATORS)}; "
                "name a plant file with 'interface: heat_pump' (cosim inspect drafts one)"
            )
        self._origin.remark(context)
        self._note = context.note
        self._reads_demand = reads_demand(context)
        self._estimator = Estimator(self._model, self._reads_demand)
        self._planner = Planner(self._estimator, limits)
        self._conditions = np.full(len(JUMPS), np.inf)
        self._time: float | None = None
        self._side = 1.0
        self._blowing = False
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
                if readings[PRESSURE] > SAFE_PRESSURE and self._estimator.pressure_error > SURPRISE:
                    raise NoPlanError
                command = self._planned(applied, values[-len(JUMPS) :])
        except (NoPlanError, np.linalg.LinAlgError):
            command = self._safe(readings, applied, measured[-1])
        return within(self.limits, command.tolist())

    def _planned(self, applied: Array, conditions: Array) -> Array:
        """`conditions` are the air side and the setpoint."""
        planner = self._planner
        jumps = abs(conditions - self._conditions) > JUMPS
        self._conditions, jumped = conditions, bool(jumps.any())
        # The blower is seen to move only after the step, when the larger move has often lapsed.
        blowing = jumps[AIRFLOW_PLACE] and jumps.sum() == 1 and not self._reads_demand
        onset, self._blowing = blowing and not self._blowing, blowing
        # The larger move is for a scenario's steps. An outer loop's look the same until one is cut.
        if self._large_move_from is not None:
            self._large_moves_granted = planner.is_large(applied - self._large_move_from)
        goal = self._goal(applied, float(conditions[-1]), jumped)
        command = planner.decide(
            applied,
            goal,
            large=jumped and self._large_moves_granted and not blowing,
            iterations=ITERATIONS_AFTER_JUMP if jumped else ITERATIONS,
        )
        self._large_move_from = applied if planner.is_large(command - applied) else None
        if onset and goal.pressure < SAFE_PRESSURE:
            return planner.hastened(applied, goal, command, ITERATIONS_AFTER_JUMP)
        return command

    def _goal(self, applied: Array, setpoint: float, jumped: bool) -> Goal:
        shortfall = setpoint - self._estimator.reading(SUPPLY)
        in_band = abs(shortfall) <= BAND
        if not in_band:
            self._side = math.copysign(1.0, shortfall)
        elif jumped:
            self._side = math.copysign(1.0, setpoint - self._planner.mean_supply(applied))
        doubt = min(DOUBT * self._estimator.pressure_error, MOST_DOUBT)
        margin = max(PRESSURE_MARGIN, RISK_FACTOR * self._estimator.pressure_risk(applied))
        return Goal(
            setpoint,
            self._side,
            in_band,
            self._estimator.reading(PRESSURE),
            highest_pressure=TRIP_PRESSURE - margin - doubt,
            highest_temperature=TRIP_TEMPERATURE - TEMPERATURE_MARGIN,
        )

    def _safe(self, readings: Array, applied: Array, setpoint: float) -> Array:
        """Hold still where all is known to be well; otherwise slow down and open both valves."""
        if not self.safe_moves:
            self._note(f"mpc found no plan at {self._time:g} s; 'safe_moves' counts such periods")
        self.safe_moves += 1
        self._planner.plan[:], self._large_move_from = 0.0, None
        well = (
            readings[PRESSURE] < SAFE_PRESSURE
            and readings[DISCHARGE_TEMPERATURE] < TRIP_TEMPERATURE - 3 * TEMPERATURE_MARGIN
            and readings[SUPPLY] < setpoint + BAND
        )
        return applied if well else applied + self._planner.rate * (-1, 1, 1)
