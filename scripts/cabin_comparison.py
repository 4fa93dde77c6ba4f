"""The cabin paper's comparison, on our five wind-tunnel trials: python scripts/cabin_comparison.py

The paper is "Fast, Detailed, Accurate Simulation of a Thermal Car-Cabin Using Machine-Learning",
doi:10.3389/fmech.2022.753169. As there, 39 variables are logged every 1 s or every 10 s, smoothed
over 50 s and resampled to 10 s. Here they come from the physical cabin, with white sensor noise.
"""

import tempfile
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

import cosim
from cosim.identify import identify

INTERVALS = {1: 1, 2: 10, 3: 1, 4: 1, 5: 10}  # s: the paper's trials ran in two facilities
NOISE = {"degC": 0.2, "%": 1.0, "m/s": 0.02, "m3/h": 3.0, "km/h": 0.3, "W/m2": 5.0}


def log_trials(folder: Path) -> list[Path]:
    """Write each trial as a logger would."""
    cabin = cosim.describe_plant("cabin")
    signals = {**cabin.inputs, **cabin.outputs}
    del signals["inlet_temperature"]
    names, units = list(signals), list(signals.values())
    random, files = np.random.default_rng(0), []
    for trial, interval in INTERVALS.items():
        (run,) = cosim.run(f"wind_tunnel_{trial}", overrides={"sample_period": 1}).runs
        frame = run.frame.reset_index()[::interval]
        noise = random.normal(size=frame[names].shape) * [NOISE.get(unit, 0) for unit in units]
        logged = (frame[names] + noise).set_index(frame["time"].rename("time [s]"))
        files.append(folder / f"trial_{trial}.csv")
        logged.to_csv(files[-1], header=list(map("{} [{}]".format, names, units)))
    return files


@click.command()
@click.option("--candidates", default=200, help="Perceptrons to try; 0 leaves the search out.")
def main(candidates: int) -> None:
    """Print the errors of each model, and the ten best perceptrons."""
    cases: list[tuple[Any, Any]] = [("linear", "time"), ("stable", "time")]
    cases += [("mlp", "time")] if candidates else []
    cases += [("linear", "groups"), ("stable", "groups")]
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        files = log_trials(Path(scratch))
        for model, split in cases:
            metrics = identify(
                files,
                interface="cabin",
                smooth="50 s",
                model=model,
                split=split,
                candidates=max(candidates, 1),
                progress=lambda message: click.echo(message, err=True),
            ).metrics
            if "search" in metrics:
                click.echo(pd.DataFrame(metrics["search"]).to_string(float_format="%.3g"))
            step, free_run = metrics["one_step"], metrics["free_run"]
            rows.append(
                [
                    model,
                    split,
                    f"{step['mse']:.2e} ± {step['mse_deviation']:.1e}",
                    f"{100 * step['nrmse']:.2f}",
                    f"{100 * np.sqrt(np.median(step['mse_by_fold'])):.2f}",
                    f"{100 * free_run['nrmse']:.3g}",
                    f"{free_run['states']['front_head_temperature']['rmse']:.3g}",
                ]
            )
    titles = ["MSE", "NRMSE [%]", "median fold [%]", "free run [%]", "head [K]"]
    click.echo(pd.DataFrame(rows, columns=["model", "split", *titles]).to_string(index=False))


if __name__ == "__main__":
    main()
