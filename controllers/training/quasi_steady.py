"""Trains the networks of `fnn`, `bfnn` and `independent_fnn`."""

import numpy as np

from ..networks import KIND
from ..weights_file import write_weights
from .campaign import RUNS, collect
from .samples import read_samples, write_columns, write_samples
from .scores import score_table
from .trainers import Task


def train(task: Task) -> str:
    """Get the samples, fit the networks to them, and score those on the held-out runs."""
    if task.samples is None:
        task.progress(f"Sampling {task.plant} in {RUNS} runs ...")
        samples = collect(task.plant, jobs=task.jobs)
    else:
        samples = read_samples(task.samples, task.progress, **task.table_settings)
    training, validation, test = samples.split()

    task.progress(f"Training on {len(training)} of {len(samples.rows)} samples ...")
    from .fit import fit  # only now, so that bad input is refused before torch has loaded

    fitted = fit(training, validation, task.seed)
    write_weights(task.weights, KIND, fitted.tensors, task.origin)
    epochs = {"epoch": np.arange(len(fitted.validation_loss["fnn.forward"])) + 1}
    write_columns(task.weights.with_suffix(".validation.csv"), epochs | fitted.validation_loss)
    if task.samples is None:
        write_samples(task.weights.with_suffix(".samples.csv"), samples)
    return f"Test set: {len(test)} samples\n{score_table(fitted.tensors, test)}"
