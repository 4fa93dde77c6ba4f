"""Runs a plant through its ports, to record how it answers all that a controller may try."""

import random
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

import cosim
from cosim import Context, SimulationError

from ..networks import Array
from ..pi import Pi
from ..protection import TRIP_PRESSURE
from ..signals import ACTUATORS, AIRFLOW, Command, within
from ..training.trainers import Task
from .controller import Mpc
from .model import PERIOD, SENSORS, SIGNALS

LONG, SHORT = 144, 20  # periods in a run; the short ones add cold starts, which are hard to learn

# Stated here, so that retuning `pi` does not change what `mpc` learns from.
STEERING = {
    "gain": 230.0,
    "reset_time": 11.6,
    "pressure_slope": 0.125,
    "pressure_gain": 1.91,
    "pressure_reset_time": 19.3,
    "feedforward": 0.0085,
    "airflow_lag": 15.0,
    "airflow_lead": 0.0,
    "airflow_gain": 1.0,
}


@dataclass(frozen=True)
class Records:
    """Runs of equal length that start at rest. The first two axes are the run and the period."""

    signals: Array
    """The model's `SIGNALS` at the start of the period; commands and airflow as its means."""
    outcomes: Array
    """The readings at its end, and the logarithm of the mean power in kW."""
    airflow: Array
    """As read at the start of each period, and at the end of the last."""

    def __add__(self, other: "Records") -> "Records":
        return Records(*map(np.vstack, zip(vars(self).values(), vars(other).values(), strict=True)))


class Explorer(Pi):
    """Takes turns at PI control toward any pressure, at holding still, and at random sweeps."""

    eases_start = False  # the model has to learn what a hard start on a mild day does

    def __init__(self) -> None:
        super().__init__(**STEERING)

    def start(self, context: Context) -> None:
        """Learn the actuators' limits, to which all moves are scaled."""
        super().start(context)
        self._random = random.Random(context.seed)
        self._turn_ends = self._last_pressure = 0.0

    def step(self, time: float, supply: float, setpoint: float, *measured: float) -> Command:
        """Follow the present turn's plan, but back off before the protection has to."""
        pressure, applied = measured[0], measured[3:6]
        if time >= self._turn_ends:
            self._next_turn(time, applied)
        steered = super().step(time, supply, setpoint, *measured)
        expected = pressure + 1.5 * max(pressure - self._last_pressure, 0.0)
        self._last_pressure = pressure
        command = []
        for limits, now, steer, goal, relief in zip(
            self.limits, applied, steered, self._goals, (-1, 1, 1), strict=True
        ):
            most = limits.rate if self._gentle else limits.first_rate
            move = min(max((steer if goal is None else goal) - now, -most), most)
            if expected > TRIP_PRESSURE and time > 0:
                move = relief * self._random.uniform(0.0, limits.rate)
            command.append(now + move + self._random.gauss(0.0, self._dither * limits.rate))
        return within(self.limits, command)

    def _next_turn(self, time: float, applied: tuple[float, ...]) -> None:
        draw = self._random
        self._turn_ends = time + draw.choice((3, 6, 12, 24)) * PERIOD
        self._dither = draw.choice((0.0, 0.0, 0.2, 0.6))
        self._gentle = draw.random() < 0.3
        self.pressure = draw.uniform(7.0, TRIP_PRESSURE)
        self._goals = [
            draw.choice((None, None, now, draw.uniform(limits.min, limits.max)))
            for limits, now in zip(self.limits, applied, strict=True)
        ]


class Rehearsal(Mpc):
    """The controller itself, jostled now and then: it seeks out the errors of its own model."""

    def start(self, context: Context) -> None:
        """Draw how often to jostle in this run."""
        super().start(context)
        self._random = random.Random(context.seed)
        self._chance = self._random.choice((0.0, 0.1, 0.4))

    def step(self, time: float, *measured: float) -> Command:
        """Add noise to some of the commands."""
        command = super().step(time, *measured)
        size = 0.5 * (self._random.random() < self._chance)
        noise = [self._random.gauss(0.0, size * each.rate) for each in self.limits]
        return within(self.limits, np.add(command, noise).tolist())


def record(task: Task, controller: Mapping[str, Any], seeds: range, periods: int) -> Records:
    """One run of the plant under `controller` for each seed."""
    cases = [
        {"seed": seed % 2**32, "inputs": _conditions(random.Random(seed), periods)}
        for seed in seeds
    ]
    scenario = {
        "plant": task.plant,
        "controllers": [controller],
        "duration": periods * PERIOD,
        "inputs": cases[0]["inputs"],
        "sweep": {"cases": cases},
    }
    runs = cosim.run(scenario, jobs=task.jobs, traces=True).runs
    errors = [run.error for run in runs if run.error is not None]
    if len(errors) > len(runs) / 4:  # a few may have strayed to where the plant's solver gives up
        raise SimulationError(
            f"{task.plant}: {len(errors)} of {len(runs)} runs failed: {errors[0]}"
        )
    tables = [_periods(run.trace) for run in runs if run.error is None and run.trace is not None]
    return Records(*(np.stack(each) for each in zip(*tables, strict=True)))


def _conditions(draw: random.Random, periods: int) -> dict[str, Any]:
    """Weather, and steps in the air side and the setpoint, a little beyond the paper's ranges."""
    ambient, recirculating = draw.uniform(-24, 6), draw.random() < 0.35

    def steps(low: float, high: float, count: int) -> dict[float, float]:
        later = sorted(draw.sample(range(15, LONG), draw.randint(0, count)))
        return {at * PERIOD: draw.uniform(low, high) for at in (0, *later) if at < periods}

    return {
        "ambient_temperature": steps(ambient - 2, ambient + 2, 1),
        "inlet_temperature": steps(ambient - 2, ambient + (26 if recirculating else 2), 3),
        "face_velocity": steps(1.2, 6.0, 1),
        "airflow": steps(250, 590, 4),
        "supply_setpoint": steps(29, 52, 5),
    }


def _periods(trace: "cosim.Trace") -> tuple[Array, Array, Array]:
    """A run's part of the `Records`. Commands are means, since the protection acts in between."""
    starts = trace.time.searchsorted(np.arange(0, trace.time[-1] + 1, PERIOD))

    held = (*ACTUATORS, *AIRFLOW)  # the airflow steps too, on a plant that tells only its demand

    def mean(name: str) -> Array:
        values = trace[name]
        within = values[:-1] if name in held else (values[:-1] + values[1:]) / 2
        means: Array = np.add.reduceat(within, starts[:-1]) / np.diff(starts)
        return means

    log_power = np.log(mean("compressor_power").clip(min=50.0) / 1000)
    signals = [mean(name) if name in held else trace[name][starts[:-1]] for name in SIGNALS]
    outcomes = [*(trace[name][starts[1:]] for name in SENSORS), log_power]
    return np.column_stack(signals), np.column_stack(outcomes), trace["delivered_airflow"][starts]
