"""Collects samples from a plant through its ports, as a rig's operator would (Section 3.3)."""

import random
from typing import Any

import numpy as np

import cosim
from cosim import Context, Controller, SimulationError

from ..networks import Array
from ..rule import PRESSURE_RATIO, Rule
from ..signals import ACTUATORS, AIR_SIDE, AIRFLOW, FALLBACKS, SUPPLY
from .samples import Samples

AMBIENT_TEMPERATURES = (-20.0, -15.0, -10.0, -5.0, 0.0)
RUNS = 30
SAMPLES_PER_RUN = 30
SPARE_POINTS = 4  # in each run, for those that the screening drops

# At each point the operator steers toward it, then lets go and waits for the reading.
STEERING, WAITING = 480, 120  # s
POINT = STEERING + WAITING
SCREENING = 60  # s before the reading, in which nothing should move
MOST_DRIFT = 0.25  # K in that time

# The least power comes with open valves and a low pressure. A good EEV1 opening is this part of
# its range at the lowest speed, and grows to all of it at the highest; EEV2 holds the ratio.
IDLE_OPENING = 0.65
OPENING_SCATTER, RATIO_SCATTER = 0.05, 0.012  # standard deviations


class Operator(Controller):
    """Steers to each setpoint, with the valves scattered around good openings, and then holds."""

    period = Rule.period
    reads = {**Rule.reads, **AIRFLOW}
    fallbacks = FALLBACKS
    writes = ACTUATORS

    def start(self, context: Context) -> None:
        """Learn the actuators' ranges, to which all moves are scaled."""
        self._low = np.array([context.limits[name].min for name in ACTUATORS])
        self._span = np.array([context.limits[name].max for name in ACTUATORS]) - self._low
        self._gauss = random.Random(context.seed).gauss

    def step(self, time: float, supply: float, setpoint: float, *measured: float) -> list[float]:
        """Move each actuator by a part of its range."""
        discharge, middle, temperature, *applied, _ = measured
        if time % POINT >= STEERING:
            return applied
        if time % POINT == 0:
            self._offset = self._gauss(0.0, OPENING_SCATTER)
            self._ratio = self._gauss(PRESSURE_RATIO, RATIO_SCATTER)
        load, opening, _ = (applied - self._low) / self._span
        good = IDLE_OPENING + (1 - IDLE_OPENING) * load
        level = 0.3 * (min(good + self._offset, 1.0) - opening)
        if abs(setpoint - supply) < 5.0:  # oversized valves must still leave a working pressure
            level = min(level, 0.05 * (discharge - (2.0 + 0.1 * setpoint)))
        level = max(level, 0.05 * (discharge - 9.2), (temperature - 126.0) / 300)
        faster = min(0.01 * (setpoint - supply), 0.1 * (9.4 - discharge))
        shift = 1.6 * (middle / discharge - self._ratio)
        command = applied + self._span * (faster, level, level + shift)
        return list(command.clip(self._low, self._low + self._span))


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
    counts = [len(rows) for rows in readings if len(rows)]
    numbers = np.repeat(np.arange(len(counts)), counts)
    return Samples(np.vstack(readings), numbers)


def _case(run: int) -> dict[str, Any]:
    """One run's plan: three quarters in the paper's range, and the rest with recirculation."""
    draw = random.Random(run)
    ambient = AMBIENT_TEMPERATURES[run % len(AMBIENT_TEMPERATURES)]
    warmest = min(22.0, 12.0 - ambient)  # K that recirculation adds to the inlet air
    points = []
    for _ in range(SAMPLES_PER_RUN + SPARE_POINTS):
        recirculated = draw.random() < 1 / 4
        points.append(
            {
                "inlet_temperature": ambient + (draw.uniform(0, warmest) if recirculated else 0.0),
                "face_velocity": draw.uniform(2.5, 4.0),
                "airflow": draw.uniform(285, 565),
                "supply_setpoint": draw.uniform(35, 50) if recirculated else draw.uniform(34, 46),
            }
        )
    schedules = {
        name: {number * POINT: point[name] for number, point in enumerate(points)}
        for name in points[0]
    }
    return {"seed": run, "inputs": {"ambient_temperature": ambient, **schedules}}


def _readings(trace: "cosim.Trace") -> Array:
    """The steadiest points of a run. One that the protection disturbed is not steady."""
    rows = np.column_stack([trace[name] for name in (*AIR_SIDE, *ACTUATORS, *SUPPLY)])
    ends = trace.time.searchsorted(np.arange(POINT, trace.time[-1] + 1, POINT)) - 1
    starts = trace.time.searchsorted(trace.time[ends] - SCREENING)
    windows = [rows[start : end + 1] for start, end in zip(starts, ends, strict=True)]
    moved = np.array([np.ptp(window, axis=0) for window in windows])
    drift = np.where(moved[:, len(AIR_SIDE) : -1].any(axis=1), np.inf, moved[:, -1])
    steadiest = np.sort(drift.argsort(kind="stable")[:SAMPLES_PER_RUN])
    readings: Array = rows[ends[steadiest[drift[steadiest] <= MOST_DRIFT]]]
    return readings
