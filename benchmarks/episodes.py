"""The work that every Gymnasium environment is given: fixed actions, and a reward of two signals.

The random actions keep within the actuators' rates and clear of the protection. So a tool that has
neither gives the plant the same inputs, and must come to the same answer.
"""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks import work
from benchmarks.work import Timed

RESETS = 20


@dataclass(frozen=True)
class Task:
    """An episode. Its reward is minus the distance between the first observation and `aim`."""

    actions: dict[str, tuple[float, float]]
    """Each with its range."""
    start: tuple[float, ...]
    held: dict[str, float]
    observations: list[str]
    aim: float
    duration: float


COSTLESS = Task(
    actions=dict.fromkeys(work.INPUTS[:3], (-10.0, 10.0)),
    start=(0.0, 0.0, 0.0),
    held=dict(zip(work.INPUTS[3:], work.HELD, strict=True)),
    observations=work.OUTPUTS,
    aim=1.0,
    duration=10_000 * work.STEP,
)
HEAT_PUMP = Task(
    actions={
        "compressor_speed": (2000.0, 7000.0),
        "eev1_opening": (70.0, 130.0),
        "eev2_opening": (50.0, 110.0),
    },
    start=(3500.0, 100.0, 80.0),
    held={"ambient_temperature": -10, "inlet_temperature": -10, "face_velocity": 3, "airflow": 300},
    observations=[
        "supply_temperature",
        "discharge_pressure",
        "intermediate_pressure",
        "discharge_temperature",
    ],
    aim=40.0,
    duration=1800.0,
)
TASKS = {"costless": COSTLESS, "heat_pump": HEAT_PUMP}


def steps(env: Any, task: Task, period: float, kind: str) -> Timed:
    """An episode without its reset. The answer is the last observation and the mean reward."""
    count = round(task.duration / period)
    widths = np.ptp(list(task.actions.values()), axis=1)
    shares = np.random.default_rng(0).uniform(-1, 1, (count, len(widths)))
    actions = list(task.start + (kind == "random") * shares * widths * 0.0025 * period)
    env.reset(seed=0)
    watch, step, total = work.Stopwatch(), env.step, 0.0
    for action in actions:
        observation, reward, terminated, _, _ = step(action)
        total += reward
    timed = watch.stop([*observation, total / count])
    env.close()
    assert not terminated
    return timed[0] / count, timed[1]


def resets(env: Any, task: Task) -> Timed:
    """The median of some resets, each after a step. The answer is the first observation."""
    times = []
    for seed in range(RESETS):
        began = time.perf_counter()
        observation, _ = env.reset(seed=seed)
        times.append(time.perf_counter() - began)
        env.step(np.array(task.start))
    env.close()
    return float(np.median(times)), [float(value) for value in observation]
