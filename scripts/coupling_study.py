"""Compares the coupling's error, and its estimate, with the exact solutions of random systems.

    python scripts/coupling_study.py [SYSTEMS]

Each system is two or three linear FMUs with three states, inputs and outputs, which can neither
interpolate inputs nor go back. It needs a C compiler. The figures are those of docs/coupling.md.
"""

import importlib
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import cosim


class Family(NamedTuple):
    """A kind of system, and how it is run."""

    spread: float = 1.5
    """The decades between its slowest and its quickest rates."""
    direct: float = 0.3
    """The share of its plants that have direct feedthrough."""
    pace: float = 1.0
    """Its middle rate, in 1/s."""
    kind: str = "co_simulation"
    is_live: bool = False


FAMILIES = {
    "Plain": Family(direct=0),
    "Loops of feedthrough": Family(direct=1),
    "Stiff, over four decades": Family(spread=4),
    "Milliseconds": Family(pace=1e3),
    "Days": Family(pace=1e-5),
    "Model Exchange": Family(kind="model_exchange"),
    "As a `Simulation`": Family(is_live=True),
}


def trial(coupled: Any, family: Family, seed: int) -> tuple[float, float] | None:
    """The true error of a run with defaults, and its estimate; None if it fails."""
    system = coupled.random_system(
        seed, spread=family.spread, direct=family.direct, pace=family.pace
    )
    system.kind = family.kind
    duration, rows = round(20 / family.pace, 6), (20, 200, 1000)[seed % 3]
    scenario = {
        "plant": system.plants(),
        "duration": duration,
        "sample_period": round(duration / rows, 9),
    }
    if family.pace < 1:
        scenario["step"] = scenario["sample_period"]
    if family.is_live:
        with cosim.Simulation(scenario, in_process=True) as simulation:
            simulation.advance()
            run = simulation.finish()
    else:
        (run,) = cosim.run(scenario, in_process=True).runs
    if run.error or run.trace is None or run.coupling_error is None:
        print(f"seed {seed}: {run.error}", file=sys.stderr)
        return None
    return coupled.error_of_run(run, system.truth(run.trace.time)), run.coupling_error


def main(count: int) -> None:
    """Print a table with a row for each family."""
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    coupled = importlib.import_module("coupled")
    print(
        "| Systems | Failed | Over 0.1% | Largest error | Error over estimate: median | largest |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    for number, (name, family) in enumerate(FAMILIES.items()):
        trials = [trial(coupled, family, 1000 * number + seed) for seed in range(count)]
        errors, estimates = np.transpose([one for one in trials if one])
        ratios = errors / estimates
        print(
            f"| {name} | {trials.count(None)} | {(errors > 1e-3).sum()} | {errors.max():.3%} "
            f"| {np.median(ratios):.2f} | {ratios.max():.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)
