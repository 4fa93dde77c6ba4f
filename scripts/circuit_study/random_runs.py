"""Seeded runs from -30 to 45 °C, in which every other input jumps at random."""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np

import cosim

RANGES = {
    "ambient_humidity": (0, 100),
    "vehicle_speed": (0, 160),
    "inlet_temperature": (-30, 60),
    "recirculation": (0, 1),
    "cabin_dew_point": (-30, 30),
    "coolant_temperature": (-30, 70),
    "chiller_flow": (0, 25),
    "airflow": (0, 700),
    "compressor_speed": (0, 8000),
    "eev1_opening": (0, 260),
    "eev2_opening": (0, 260),
    "pressure_setpoint": (3, 13),
    "reheat": (0, 1),
    "chiller_opening": (0, 1),
    "fan_speed": (0, 1),
    "booster": (0, 1),
}
PHASES = 6
AT_AN_END = 0.35  # the share of values that lie at an end of their range


@dataclass(frozen=True)
class Outcome:
    """How a run went."""

    error: str | None
    mass_error: float
    """The largest share by which the refrigerant's mass was off."""


def draw(random: np.random.Generator, lowest: float, highest: float) -> float:
    """A value of this range, often at one of its ends."""
    if random.random() < AT_AN_END:
        return float(random.choice([lowest, highest]))
    return random.uniform(lowest, highest)


def attempt(seed: int) -> Outcome:
    """Run the case of this seed. Its phases last from one step to 20 minutes."""
    random = np.random.default_rng(seed)
    step = int(random.choice([1, 10, 60]))
    lengths = [step * int(steps) for steps in random.choice([1, 3, 20], PHASES)]
    *starts, end = accumulate(lengths, initial=0)
    inputs: dict[str, object] = {
        name: {start: draw(random, *bounds) for start in starts} for name, bounds in RANGES.items()
    }
    inputs["mode"] = {start: int(random.integers(5)) for start in starts}
    inputs["ambient_temperature"] = draw(random, -30, 45)
    scenario = {"plant": "co2_circuit", "inputs": inputs, "record": ["refrigerant_mass"]}
    times = {"duration": end, "step": step, "sample_period": step}
    run = cosim.run(scenario | times).runs[0]
    if run.error:
        return Outcome(run.error, np.nan)
    mass = run.frame.refrigerant_mass.to_numpy()
    return Outcome(None, float(np.abs(mass / mass[0] - 1).max()))
