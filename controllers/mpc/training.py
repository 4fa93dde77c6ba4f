"""Trains the model of `mpc`: explore the plant, fit, then rehearse with the fit and refit."""

import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np

from ..training.trainers import Task
from ..weights_file import write_weights
from .experiments import Explorer, Rehearsal, record
from .fitting import WINDOW, Fit, Records
from .model import KIND, PERIOD, SENSORS

EXPLORING = 300  # runs
REHEARSING = (100, 100)  # runs in each round
TESTING = 20  # runs
UPDATES, LAST_UPDATES = 4000, 16000
RATE = 0.003


def train(task: Task) -> str:
    """Write the weights, and score them on runs that the fit has not seen."""
    seeds = range(task.seed * 10_000, (task.seed + 1) * 10_000)
    task.progress(f"Exploring {task.plant} in {EXPLORING} runs ...")
    records = record(task.plant, {"use": Explorer}, seeds[:EXPLORING], task.jobs)
    fit = Fit(records, task.seed)
    with tempfile.TemporaryDirectory() as folder:

        def rehearse(start: int, runs: int) -> Records:
            draft = Path(folder, f"{start}.safetensors")
            write_weights(draft, KIND, asdict(fit.model), task.origin)
            controller = {"use": Rehearsal, "options": {"weights": str(draft)}}
            return record(task.plant, controller, seeds[start : start + runs], task.jobs)

        for number, runs in enumerate(REHEARSING, 1):
            task.progress(f"Fitting, and rehearsing with the fit in {runs} runs ...")
            fit.improve(records, UPDATES, RATE)
            records += rehearse(1000 * number, runs)
        task.progress(f"Fitting to all {len(records.signals)} runs ...")
        fit.improve(records, LAST_UPDATES, RATE)
        errors = fit.errors(rehearse(9000, TESTING))
    write_weights(task.weights, KIND, asdict(fit.model), task.origin)

    rms = np.sqrt((errors**2).mean(axis=1))
    lines = [f"RMS error in {TESTING} new runs  {PERIOD:>6g} s{WINDOW * PERIOD:>6g} s ahead"]
    for column, (name, unit) in enumerate(SENSORS.items()):
        unit = "K" if unit == "degC" else unit
        lines.append(f"{name:26}{rms[0, column]:8.3f}{rms[-1, column]:8.3f} {unit}")
    lines.append(f"{'compressor_power':26}{100 * rms[0, -1]:8.3f}{100 * rms[-1, -1]:8.3f} %")
    return "\n".join(lines)
