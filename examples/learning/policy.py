"""A policy for the heat pump with seven weights, as an ordinary controller."""

import math
from pathlib import Path

import numpy as np

import cosim

ACTIONS = {"compressor_speed": "rpm", "eev1_opening": "steps", "eev2_opening": "steps"}
OBSERVATIONS = {
    "supply_temperature": "degC",
    "supply_setpoint": "degC",
    "discharge_pressure": "MPa",
    "compressor_speed": "rpm",
}
LOW, HIGH = (2000, 70, 50), (7000, 130, 110)
WEIGHTS = 7


def act(weights, seen, before):
    """The next action, from this observation and the one before."""
    supply, setpoint, pressure, speed = seen
    cold, warming = math.tanh((setpoint - supply) / 3), supply - before[0]
    strain = max(pressure + 2 * (pressure - before[2]) - 8.5, 0)
    faster = 600 * weights[:3] @ (cold, warming, strain)
    wider = 30 * weights[3:] @ (1, speed / 2500 - 2, cold, strain)
    return np.clip((speed + faster, 90 + wider, 66 + wider), LOW, HIGH)


class Learned(cosim.Controller):
    """Runs the policy whose weights learn.py wrote."""

    period, reads, writes = 10.0, OBSERVATIONS, ACTIONS

    def __init__(self, weights: Path):
        self.weights, self.before = np.loadtxt(weights), None

    def step(self, time, *seen):
        before, self.before = self.before or seen, seen
        return act(self.weights, seen, before)
