"""Seeded runs of the whole car from -30 to 45 °C, in which all other inputs jump at random."""

from itertools import accumulate

import numpy as np

import cosim
from scripts.circuit_study import random_runs as circuit

FROM_OTHER_PLANTS = ("inlet_temperature", "cabin_dew_point", "coolant_temperature", "chiller_flow")
RANGES = {name: ends for name, ends in circuit.RANGES.items() if name not in FROM_OTHER_PLANTS} | {
    "solar_irradiance": (0, 1100),
    "occupants": (0, 5),
    "added_moisture": (0, 1000),
    "door_opening": (0, 1),
    "vent_distribution": (0, 1),
    "slope": (-15, 15),
    "battery_cooling": (0, 1),
    "heat_recovery": (0, 1),
    "battery_warming": (0, 1),
}
PHASES = 5


def attempt(seed: int, coupling: object = None) -> str | None:
    """Run the case of this seed, and return its error. Its phases last from 1 s to 5 min."""
    random = np.random.default_rng(seed)
    *starts, end = accumulate(map(int, random.choice([1, 10, 60, 300], PHASES)), initial=0)
    inputs: dict[str, object] = {
        name: {start: circuit.draw(random, *ends) for start in starts}
        for name, ends in RANGES.items()
    }
    inputs["mode"] = {start: int(random.integers(5)) for start in starts}
    inputs["ambient_temperature"] = circuit.draw(random, -30, 45)
    scenario = {"plant": "car", "inputs": inputs, "duration": end, "coupling": coupling}
    scenario["parameters"] = {"battery.start_charge": circuit.draw(random, 0.05, 1)}
    return cosim.run(scenario, in_process=True).runs[0].error
