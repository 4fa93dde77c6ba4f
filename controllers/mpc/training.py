"""Trains the model of `mpc`: explore the plant, fit, then rehearse with the fit and refit."""

import itertools
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..training.trainers import Task
from .experiments import LONG, SHORT, Explorer, Records, Rehearsal, record
from .fitting import WINDOW, Fit
from .model import PERIOD, SENSORS, write_model

EXPLORING = 250  # long runs, and as many short ones
REHEARSING = (120, 120)  # the same, in each round
TESTING = 20  # long runs
UPDATES, LAST_UPDATES = 4000, 24000
RATE = 0.003


def train(task: Task) -> str:
    """Write the weights, and score them on runs that the fit has not seen."""
    batches = itertools.count(task.seed * 100_000, 1000)

    def recorded(controller: Mapping[str, Any], runs: int, periods: int) -> Records:
        first = next(batches)
        return record(task, controller, range(first, first + runs), periods)

    task.progress(f"Exploring {task.plant} in {2 * EXPLORING} runs ...")
    long, short = (recorded({"use": Explorer}, EXPLORING, periods) for periods in (LONG, SHORT))
    fit = Fit(long, task.seed)
    with tempfile.TemporaryDirectory() as folder:

        def rehearsal() -> Mapping[str, Any]:
            draft = Path(folder, f"{next(batches)}.safetensors")
            write_model(draft, fit.model, task.origin)
            return {"use": Rehearsal, "options": {"weights": str(draft)}}

        for runs in REHEARSING:
            task.progress(f"Fitting, and rehearsing with the fit in {2 * runs} runs ...")
            fit.improve((long, short), UPDATES, RATE)
            long += recorded(rehearsal(), runs, LONG)
            short += recorded(rehearsal(), runs, SHORT)
        task.progress("Fitting to all runs ...")
        fit.improve((long, short), LAST_UPDATES, RATE)
        errors = fit.errors(recorded(rehearsal(), TESTING, LONG))
    write_model(task.weights, fit.model, task.origin)

    rms = np.sqrt((errors**2).mean(axis=1))
    lines = [f"RMS error in {TESTING} new runs  {PERIOD:>6g} s{WINDOW * PERIOD:>6g} s ahead"]
    for column, (name, unit) in enumerate(SENSORS.items()):
        unit = "K" if unit == "degC" else unit
        lines.append(f"{name:26}{rms[0, column]:8.3f}{rms[-1, column]:8.3f} {unit}")
    lines.append(f"{'compressor_power':26}{100 * rms[0, -1]:8.3f}{100 * rms[-1, -1]:8.3f} %")
    return "\n".join(lines)
