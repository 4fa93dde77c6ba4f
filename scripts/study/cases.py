"""Operating conditions, and seeded random cases across the heat-pump paper's whole range."""

import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

RANGES = {
    "ambient_temperature": (-20.0, 0.0),
    "airflow": (300.0, 550.0),
    "supply_setpoint": (35.0, 45.0),
}
KINDS = {"cold start": None, "setpoint step": "supply_setpoint", "airflow step": "airflow"}
"""The signal that steps in each kind of case."""
STEP_TIME = 60  # s
STRATEGIES = ("rule", "fnn", "bfnn")


@dataclass(frozen=True)
class Condition:
    """What a scenario asks of the heat pump at one time, in °C and m³/h."""

    ambient_temperature: float
    airflow: float
    supply_setpoint: float


@dataclass(frozen=True)
class Case:
    """A cold start into `after`, or a step to it from a settled run at `before`."""

    kind: str
    before: Condition
    after: Condition

    def settings(self) -> dict[str, Any]:
        """The keys of a scenario that make it this case."""
        inputs: dict[str, Any] = asdict(self.after)
        if (signal := KINDS[self.kind]) is None:
            return {"warm_up": 0, "duration": "30 min", "inputs": inputs, "metrics": judged_from(0)}
        inputs[signal] = {0: getattr(self.before, signal), STEP_TIME: inputs[signal]}
        timing = {"warm_up": "20 min", "duration": "20 min"}
        return {**timing, "inputs": inputs, "metrics": judged_from(STEP_TIME)}


def judged_from(time: int) -> dict[str, Any]:
    """Metrics of the event at `time` alone, since what comes before it may be out of reach."""
    shared = {"setpoint": "supply_setpoint", "band": "0.5 K", "from": time}
    return {
        "settling_time": {"settling_time": "supply_temperature", **shared},
        "overshoot": {"overshoot": "supply_temperature", **shared},
        "steady_power": {"mean": "compressor_power", "from": "-2 min"},
    }


def random_cases(count: int, seed: int) -> list[Case]:
    """Cases of each kind in turn. Steps go up or down, by a fifth of their range at least."""
    draw, cases = random.Random(seed), list[Case]()
    while len(cases) < count:
        kind = list(KINDS)[len(cases) % len(KINDS)]
        before = Condition(**{name: round(draw.uniform(*ends), 1) for name, ends in RANGES.items()})
        if (signal := KINDS[kind]) is None:
            cases.append(Case(kind, before, before))
            continue
        low, high = RANGES[signal]
        value = round(draw.uniform(low, high), 1)
        if abs(value - getattr(before, signal)) >= (high - low) / 5:
            cases.append(Case(kind, before, replace(before, **{signal: value})))
    return cases


def scenario_of(cases: Sequence[Case], controllers: Sequence[Any], plant: str) -> dict[str, Any]:
    """One scenario for `cosim.run`. Its runs come by case, and within a case by controller."""
    settings = [case.settings() for case in cases]
    sweep = {"cases": settings}
    return {"plant": plant, "controllers": list(controllers), **settings[0], "sweep": sweep}


def entries(strategies: Sequence[str], weights: Path | None) -> list[dict[str, Any]]:
    """A scenario's `controllers`, with the networks on these `weights` or on the shipped ones."""
    options = {"weights": str(weights.absolute())} if weights else {}
    return [{"use": name, "options": {} if name == "rule" else options} for name in strategies]
