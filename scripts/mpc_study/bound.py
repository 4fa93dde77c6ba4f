"""The least settling time that any sequence of commands reaches, found offline on the plant.

From each controller's own sequence, a descent drives down how far the supply air is outside its
band after a deadline, and the deadline moves up whenever it is met. Every trial is a run of the
plant under the framework's actuator limits, and counts only if the protection never acts. The
slopes come from mpc's model at first, which is cheap, and then from the plant by differences.

A step in the airflow shows only at the next reading. Until then the commands stay those of the
controller, and so the larger first update, which falls on the step itself, is of no use.
"""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from operator import attrgetter
from typing import Any

import daqp
import numpy as np
from cosim_controllers.mpc import model as layout
from cosim_controllers.mpc.controller import BAND
from cosim_controllers.mpc.estimator import Estimator
from cosim_controllers.networks import Array
from cosim_controllers.protection import TRIP_PRESSURE, TRIP_TEMPERATURE
from cosim_controllers.signals import ACTUATORS

import cosim
from scripts.study.cases import KINDS, Case, judged_from

PERIOD = int(layout.PERIOD)
STAY = 90  # s in the band. What follows is not checked, which can only lower the bound.
WATCHED = ("supply_temperature", "discharge_pressure", "discharge_temperature")
AIMS = (BAND - 0.03, TRIP_PRESSURE - 0.03, TRIP_TEMPERATURE - 0.3)
BREACH_COSTS = (1.0, 10.0, 1.0)  # for each period's worst K, MPa and K
STEPS = (14, 2)  # from each start by the model's slopes; from the best end by the plant's
DIFFERENCE = 0.05  # of a rate limit
UNLIMITED = {name: {"min": 0, "max": 1e5, "rate": 1e5, "first_rate": 1e5} for name in ACTUATORS}


class Replay(cosim.Controller):
    """Sends one row of commands in each period."""

    period = layout.PERIOD
    writes = ACTUATORS

    def __init__(self, rows: list[list[float]]) -> None:
        self.rows = rows

    def step(self, time: float) -> list[float]:
        """This period's row, or the last."""
        return self.rows[min(round(time / self.period), len(self.rows) - 1)]


@dataclass(frozen=True)
class Trial:
    """A run. Its `commands` are those applied in each period, from the very start."""

    trace: cosim.Trace
    commands: Array
    values: Array
    """The `WATCHED` signals in each second from the event on; the first less its setpoint."""


class Search:
    """The search for one case, whose event comes `lead` seconds after the plant starts."""

    def __init__(self, plant: str, case: Case, lead: int, model: layout.Model) -> None:
        self.lead, self.event, self.model = lead, lead // PERIOD, model
        self.best = math.inf
        """The least settling time so far."""
        inputs: dict[str, Any] = asdict(case.after)
        if signal := KINDS[case.kind]:
            inputs[signal] = {0: getattr(case.before, signal), lead: inputs[signal]}
        self._plant, self._inputs = plant, inputs
        self._blind = len(ACTUATORS) if signal == "airflow" else 0
        """How many of the first commands come before any sensor shows the event."""
        self._setpoint = case.after.supply_setpoint
        limits = cosim.describe_plant(plant).limits
        self._low, self._high, self._start, self._rate, self._first_rate = np.array(
            [attrgetter("min", "max", "start", "rate", "first_rate")(limits[n]) for n in ACTUATORS]
        ).T

    def run(
        self, controllers: Sequence[Any], fastest: float, steps: tuple[int, int] = STEPS
    ) -> float:
        """The bound, given that one of the `controllers` settles in `fastest` seconds."""
        self.periods = math.ceil((max(fastest, STAY) + STAY) / PERIOD)
        starts = [self._trials([each])[0] for each in controllers]
        self.best = min(self.best, fastest)
        ends = [self._descend(start, self._model_slopes(start), steps[0]) for start in starts]
        closest = min(ends, key=self._breach)
        self._descend(closest, self._plant_slopes, steps[1])
        return self.best

    @property
    def deadline(self) -> int:
        """A little before the best so far."""
        return max(0, int(self.best - max(2, 0.04 * self.best)))

    def _descend(self, trial: Trial, slopes_at: Callable[[Trial], Array], steps: int) -> Trial:
        """Levenberg and Marquardt's rule: damp a step that fails, and trust one that works."""
        damping = 0.05
        for _ in range(steps):
            if self.best == 0 or damping > 100:
                break
            slopes = slopes_at(trial)
            for _ in range(3):
                (moved,) = self._replay([self._step(trial, slopes, damping)])
                if self._breach(moved) < self._breach(trial):
                    trial, damping = moved, damping / 3
                    break
                damping *= 5
        return trial

    def _excess(self, values: Array) -> Array:
        """How far each value is past its aim: too warm, too cold, pressure and temperature."""
        excess = np.vstack([values[0], -values[0], *values[1:]]) - np.c_[[AIMS[0], *AIMS]]
        excess[:2, : max(self.deadline - 1, 0)] = -np.inf
        return excess

    def _breach(self, trial: Trial) -> float:
        worst = self._excess(trial.values).reshape(4, -1, PERIOD).max(axis=2).clip(min=0)
        return float(np.dot((BREACH_COSTS[0], *BREACH_COSTS), worst.sum(axis=1)))

    def _step(self, trial: Trial, slopes: Array, damping: float) -> Array:
        """The commands that minimise the linearised breach, near those of `trial`."""
        commands, size = trial.commands[self.event :], slopes.shape[-1]
        before = trial.commands[self.event - 1] if self.event else self._start
        moves = (np.diff(commands, axis=0, prepend=[before]) / self._rate).ravel()
        most = np.r_[self._first_rate / self._rate, np.ones(size - len(ACTUATORS))]

        excess = self._excess(trial.values)
        near = (excess > -np.c_[[np.inf, np.inf, 1.5, 10.0]]) & (np.arange(excess.shape[1]) % 2 > 0)
        near[:2, max(self.deadline - 1, 0)] = True
        kinds, seconds = near.nonzero()
        # One slack for each period and signal.
        slacks, owners = np.unique(
            np.maximum(kinds - 1, 0) * self.periods + seconds // PERIOD, return_inverse=True
        )
        differences = np.eye(size) - np.eye(size, k=-len(ACTUATORS))
        limited = np.stack([slopes[0], -slopes[0], *slopes[1:]])[near]
        rows = np.block(
            [[differences, np.zeros((size, len(slacks)))], [limited, -np.eye(len(slacks))[owners]]]
        )
        up, down = (((end - commands) / self._rate).ravel() for end in (self._high, self._low))
        up[: self._blind] = down[: self._blind] = 0.0
        none = np.zeros(len(slacks))
        solution, _, flag, _ = daqp.solve(
            np.diag(np.r_[np.full(size, damping), none + 0.01]),
            np.r_[np.zeros(size), np.take(BREACH_COSTS, slacks // self.periods)],
            rows,
            np.r_[up, none + np.inf, most - moves, -excess[near]],
            np.r_[down, none, -most - moves, np.full(len(kinds), -np.inf)],
        )
        change = np.zeros(size)
        if flag > 0:
            change[self._blind :] = solution[self._blind : size]
        return self._moved(trial, change)

    def _moved(self, trial: Trial, change: Array) -> Array:
        commands = trial.commands.copy()
        commands[self.event :] += change.reshape(-1, len(ACTUATORS)) * self._rate
        return commands

    def _plant_slopes(self, trial: Trial) -> Array:
        """Of the values, by each command. A difference may reach a little past the limits."""
        nudges = DIFFERENCE * np.eye(self.periods * len(ACTUATORS))
        trials = self._replay([self._moved(trial, nudge) for nudge in nudges], limited=False)
        return np.stack([each.values - trial.values for each in trials], axis=-1) / DIFFERENCE

    def _model_slopes(self, start: Trial) -> Callable[[Trial], Array]:
        """The same from the model, for trials that equal `start` up to the event."""
        model, primed = self.model, Estimator(self.model)

        def signals(trial: Trial, period: int) -> Array:
            row = np.array([trial.trace[name][period * PERIOD] for name in layout.SIGNALS])
            row[layout.COMMAND_SIGNALS] = trial.commands[period - 1] if period else self._start
            return row

        for period in range(self.event):
            primed.update(signals(start, period))
        rows = [layout.SUPPLY, layout.PRESSURE, layout.DISCHARGE_TEMPERATURE]
        mean, spread = (each[layout.COMMAND_SIGNALS] for each in (model.mean, model.spread))

        def slopes_at(trial: Trial) -> Array:
            estimator, points = copy.deepcopy(primed), []
            for period in range(self.event, self.event + self.periods):
                estimator.update(signals(trial, period))
                command = (trial.commands[period] - mean) / spread
                points.append(np.r_[estimator.state, command, estimator.air(1)[0]])
            slopes = [np.zeros((layout.STATES, self.periods, len(ACTUATORS)))]
            for period, jacobian in enumerate(model.linearised(np.array(points))[1]):
                of_state = jacobian[: layout.STATES]
                slopes.append(np.tensordot(of_state[:, : layout.STATES], slopes[-1], 1))
                slopes[-1][:, period] = of_state[:, layout.COMMAND] * self._rate / spread
            ends = np.stack(slopes, axis=1)[rows].reshape(len(rows), self.periods + 1, -1)
            share = np.arange(1, PERIOD + 1)[:, None] / PERIOD
            between = ends[:, :-1, None] * (1 - share) + ends[:, 1:, None] * share
            found: Array = between.reshape(len(rows), self.periods * PERIOD, -1)
            return found * model.spread[rows, None, None]

        return slopes_at

    def _replay(self, sequences: Sequence[Array], limited: bool = True) -> list[Trial]:
        replays = [
            {"use": Replay, "name": f"trial_{number}", "options": {"rows": rows.tolist()}}
            for number, rows in enumerate(sequences)
        ]
        return self._trials(replays, limited)

    def _trials(self, controllers: Sequence[Any], limited: bool = True) -> list[Trial]:
        """Run each controller, and note any that beats the best so far."""
        duration = self.lead + self.periods * PERIOD
        scenario = {
            "plant": {"use": self._plant, "actuators": {} if limited else UNLIMITED},
            "controllers": list(controllers),
            "inputs": self._inputs,
            "duration": duration,
            "metrics": judged_from(self.lead),
        }
        trials = []
        for run in cosim.run(scenario, in_process=True, traces=True).runs:
            if run.error is not None or (trace := run.trace) is None:
                raise cosim.SimulationError(str(run.error))
            settling, helped = run.metrics["settling_time"], trace["interventions"]
            fair = limited and helped[-1] == helped[self.lead]
            if settling is not None and fair and self.lead + settling + STAY <= duration:
                self.best = min(self.best, settling)
            values = np.array([trace[name][self.lead + 1 :] for name in WATCHED])
            values[0] -= self._setpoint
            commands = np.column_stack([trace[name][:-1:PERIOD] for name in ACTUATORS])
            trials.append(Trial(trace, commands, values))
        return trials
