"""Collects samples from a plant through its ports, as a rig's operator would (Section 3.3)."""

import random
from typing import Any

import numpy as np

import cosim
from cosim import Context, Controller, SimulationError

from ..networks import COLUMNS, Array
from ..rule import PRESSURE_RATIO, Rule
from ..signals import ACTUATORS, Command
from .samples import Samples

AMBIENT_TEMPERATURES = (-20.0, -15.0, -10.0, -5.0, 0.0)
RUNS = 30
SAMPLES_PER_RUN = 30
SPARE_POINTS = 3  # in each run, for those that the screening drops

# Each point: the operator steers toward it, moves a little off it, and waits for the reading.
STEERING, WAITING = 300, 240  # s
POINT = STEERING + WAITING
SCREENING = 60  # s before the reading, in which nothing should move
MOST_DRIFT = 0.25  # K in that time

GOOD_PRESSURE = 8.6  # MPa
SCATTER = (0.04, 0.05, 0.05)  # standard deviations, as parts of each actuator's range


class Operator(Controller):
    """Steers to the setpoint at good pressures, then scatters the actuators and holds them."""

    period = Rule.period
    reads = Rule.reads
    writes = ACTUATORS

    def start(self, context: Context) -> None:
        """Learn the actuators' ranges, to which all moves are scaled."""
        self._spans = [context.limits[name].max - context.limits[name].min for name in ACTUATORS]
        self._random = random.Random(context.seed)

    def step(self, time: float, supply: float, setpoint: float, *measured: float) -> Command:
        """Move each actuator by a part of its range."""
        discharge, middle, temperature, speed, eev1, eev2 = measured
        if time % POINT < STEERING:
            excess = max(discharge - GOOD_PRESSURE, (temperature - 126.0) / 15.0)
            # Far from the setpoint the pressure is still building, and closing would overshoot.
            level = 0.06 * max(excess, -0.5 if setpoint - supply < 10.0 else 0.0)
            shift = 0.8 * (middle / discharge - PRESSURE_RATIO)
            faster = min(0.01 * (setpoint - supply), 0.1 * (9.3 - discharge))
            moves = [faster, level - shift, level + shift]
        elif time % POINT == STEERING:
            moves = [self._random.gauss(0.0, part) for part in SCATTER]
        else:
            return speed, eev1, eev2
        faster, wider1, wider2 = (m * span for m, span in zip(moves, self._spans, strict=True))
        return speed + faster, eev1 + wider1, eev2 + wider2


def collect(plant: str, runs: int = RUNS, jobs: int | None = None) -> Samples:
    """Run the campaign on `plant`, which must fulfil the interface `heat_pump`."""
    cases = [_case(run) for run in range(runs)]
    scenario = {
        "plant": plant,
        "controllers": [{"use": Operator, "name": "operator"}],
        "duration": (SAMPLES_PER_RUN + SPARE_POINTS) * POINT,
        "inputs": cases[0]["inputs"],
        "sweep": {"cases": cases},
    }
    readings = []
    for number, run in enumerate(cosim.run(scenario, jobs=jobs, traces=True).runs):
        if run.error is not None or run.trace is None:
            raise SimulationError(f"{plant}: sampling run {number + 1} failed: {run.error}")
        readings.append(_readings(run.trace))
    if sum(map(len, readings)) < runs * SAMPLES_PER_RUN / 3:
        raise SimulationError(
            f"{plant}: most operating points were not steady after {WAITING} s; check the "
            "actuator ranges in the plant file, or train on a table of your own samples"
        )
    numbers = np.repeat(np.arange(runs), [len(rows) for rows in readings])
    return Samples(np.vstack(readings), numbers)


def _case(run: int) -> dict[str, Any]:
    """One run's plan: two thirds of it in the paper's range, and the rest with recirculation."""
    draw = random.Random(run)
    ambient = AMBIENT_TEMPERATURES[run % len(AMBIENT_TEMPERATURES)]
    points = []
    for _ in range(SAMPLES_PER_RUN + SPARE_POINTS):
        recirculated = draw.random() < 1 / 3
        points.append(
            {
                "inlet_temperature": ambient + (draw.uniform(0, 25) if recirculated else 0.0),
                "face_velocity": draw.uniform(1.5, 5.0),
                "airflow": draw.uniform(285, 565),
                "supply_setpoint": draw.uniform(32, 51) if recirculated else draw.uniform(34, 46),
            }
        )
    schedules = {
        name: {number * POINT: point[name] for number, point in enumerate(points)}
        for name in points[0]
    }
    return {"seed": run, "inputs": {"ambient_temperature": ambient, **schedules}}


def _readings(trace: "cosim.Trace") -> Array:
    """The steadiest points of a run. One that the protection disturbed is not steady."""
    rows = np.column_stack([trace[name] for name in COLUMNS])
    ends = trace.time.searchsorted(np.arange(POINT, trace.time[-1] + 1, POINT)) - 1
    starts = trace.time.searchsorted(trace.time[ends] - SCREENING)
    windows = [rows[start : end + 1] for start, end in zip(starts, ends, strict=True)]
    moved = np.array([np.ptp(window, axis=0) for window in windows])
    drift = np.where(moved[:, :-1].any(axis=1), np.inf, moved[:, -1])
    steadiest = np.sort(drift.argsort(kind="stable")[:SAMPLES_PER_RUN])
    readings: Array = rows[ends[steadiest[drift[steadiest] <= MOST_DRIFT]]]
    return readings
