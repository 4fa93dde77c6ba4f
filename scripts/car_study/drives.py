"""The range on short trips, each from cold, and on one long drive that empties the battery."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pandas as pd

import cosim

CYCLE = Path(__file__).parents[2] / "scenarios" / "wltc_3b.csv"
MOST_CYCLES = 10
MILD = 23  # °C


@dataclass(frozen=True)
class Ranges:
    """In km, with the requirements that either drive missed."""

    short_trips: float
    long_drive: float
    missed: frozenset[str]


@cache
def ranges(ambient: float, **options: object) -> Ranges:
    """Without sun, and with these options of `climate`."""
    return _ranges(ambient, {}, {"controllers": [{"use": "climate", "options": options}]})


@cache
def unconditioned(ambient: float) -> Ranges:
    """With no climate control at all, which leaves what the weather does to tyres and battery."""
    off = {"airflow": 0, "compressor_speed": 0, "fan_speed": 0, "cabin_setpoint": None}
    return _ranges(ambient, off, {"controllers": None, "requirements": None, "plots": None})


def _ranges(ambient: float, inputs: Mapping[str, object], keys: Mapping[str, object]) -> Ranges:
    weather = {"ambient_temperature": ambient, "ambient_humidity": 70 if ambient < 15 else 50}
    trip = {"extends": "wltc_23", "coupling": "held", "inputs": {**weather, **inputs}, **keys}
    with tempfile.TemporaryDirectory() as folder:
        runs = [_run(trip, {}), _run(trip, _until_empty(Path(folder) / "cycles.csv"))]
    short, long = (run.metrics["range"] for run in runs)
    assert short and long and runs[1].stopped, "the long drive has to empty the battery"
    missed = (name for run in runs for name, one in run.requirements.items() if one.met is False)
    return Ranges(short, long, frozenset(missed))


def _until_empty(table: Path) -> dict[str, object]:
    """The overrides for one cycle after another, from a full battery."""
    cycle = pd.read_csv(CYCLE, comment="#", index_col=0).iloc[:-1]
    cycles = pd.concat([cycle] * MOST_CYCLES, ignore_index=True)
    cycles.to_csv(table, index_label="time [s]")
    return {
        "duration": len(cycles) - 1,
        "inputs.vehicle_speed": {"csv": str(table), "column": "speed"},
        "parameters": {"battery.start_charge": 1},
        "triggers": [{"when": "state_of_charge <= 0 %", "stop": True}],
    }


def _run(scenario: Mapping[str, object], overrides: Mapping[str, object]) -> cosim.Run:
    [run] = cosim.run(scenario, overrides=overrides, in_process=True).runs
    if run.error:
        raise cosim.SimulationError(run.error)
    return run
