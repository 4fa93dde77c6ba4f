"""The work that every tool is given. Its FMU has 7 inputs and 10 outputs, and costs nothing.

- controller: `law` reads three outputs and writes three inputs in each step.
- coupled: two FMUs, each of which drives all inputs of the other.
- table: all inputs change in each step.
- sweep: many short runs of `controller`, each with its own gain.
- exchange: one of `PROBLEMS`, solved to a tolerance. Its answer is all its rows.
- system: one of `coupling.systems`. Its answer is all its rows, and loading the FMUs counts.

All outputs are recorded at every step, and the answer is the last row of them.
"""

import math
import time
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

STEP = 0.125
STEPS = 100_000
SWEEP_RUNS, SWEEP_STEPS, SWEEP_WORKERS = 1000, 180, 2
INPUTS = [f"u{n}" for n in range(1, 8)]
OUTPUTS = [f"y{n}" for n in range(1, 11)]
HELD = [4.0, 5.0, 6.0, 7.0]
"""The inputs that the controller leaves alone."""

Timed = tuple[float, list[float]]
"""The seconds that the work took, and its answer."""


class Feedback(NamedTuple):
    """A proportional controller with a moving aim, which changes an input in every step."""

    reads: tuple[str, str]
    writes: tuple[str, str]
    """Each is a variable and its unit."""
    bias: float
    gain: float

    def command(self, time: float, measured: float) -> float:
        """The input for the step that begins at `time`."""
        return self.bias + self.gain * (math.sin(0.05 * time) - measured)


class Problem(NamedTuple):
    """What a Model Exchange FMU is to solve."""

    model: str
    """A specimen, or a shipped FMU."""
    step: float
    steps: int
    outputs: tuple[str, ...]
    values: Mapping[str, float] = {}
    """Of its parameters and inputs."""
    feedback: Feedback | None = None


_OSCILLATOR = Problem("oscillator", 0.125, 800, ("position", "speed"), {"u": 0})
_STIFF = Problem("robertson", 0.125, 800, ("a", "b", "c"))
_SURROUNDINGS = {
    "start_temperature": 253.15,
    "ambient_temperature": -20,
    "inlet_temperature": -20,
    "face_velocity": 3,
    "airflow": 300,
    "eev1_opening": 128,
    "eev2_opening": 84,
}
_HEAT_PUMP = Problem(
    "co2_heat_pump.fmu",
    1.0,
    1800,
    ("supply_temperature", "discharge_pressure", "compressor_power"),
    _SURROUNDINGS | {"compressor_speed": 5000},
)
PROBLEMS = {
    "oscillator": _OSCILLATOR,
    "stiff": _STIFF,
    "heat pump": _HEAT_PUMP,
    "oscillator, long": _OSCILLATOR._replace(steps=80_000),
    "stiff, long": _STIFF._replace(steps=80_000),
    "heat pump, long": _HEAT_PUMP._replace(steps=180_000),
    "200 states": Problem("rod", 0.125, 8000, ("near", "middle"), {"u": 1}),
    "500 events": Problem("thermostat", 0.125, 8000, ("y",)),
    "oscillator, controlled": _OSCILLATOR._replace(
        values={}, feedback=Feedback(("speed", "1"), ("u", "1"), 0, 0.2)
    ),
    "heat pump, controlled": _HEAT_PUMP._replace(
        values=_SURROUNDINGS,
        feedback=Feedback(("supply_temperature", "degC"), ("compressor_speed", "rpm"), 5000, 20),
    ),
}


class Law:
    """The control law."""

    def __init__(self, gain: float = 0.5) -> None:
        self.gain = gain

    def step(self, time: float, y1: float, y2: float, y3: float) -> tuple[float, float, float]:
        """Three inputs from three outputs."""
        return 0.001 * time - self.gain * y1, y1 - y2, 1.0 - y3


def gains() -> list[float]:
    """One for each run of the sweep."""
    return [n / SWEEP_RUNS for n in range(SWEEP_RUNS)]


def table() -> NDArray[np.float64]:
    """A row for each instant: the time, and the seven inputs."""
    times = STEP * np.arange(STEPS + 1)
    return np.column_stack([times, *(np.sin(times / n).round(6) for n in range(1, 8))])


class Stopwatch:
    """Runs from its creation."""

    def __init__(self) -> None:
        self.began = time.perf_counter()

    def stop(self, answer: Iterable[float]) -> Timed:
        """The time so far, with the answer."""
        return time.perf_counter() - self.began, [float(value) for value in answer]
