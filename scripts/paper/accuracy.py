"""The networks' accuracy over five training seeds (Section 4)."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from cosim_controllers.networks import KIND, Array
from cosim_controllers.training.samples import read_samples
from cosim_controllers.training.scores import MODELS, Score, predictions
from cosim_controllers.weights_file import read_weights

from scripts.study.pages import markdown

SEEDS = range(5)
SAMPLES = f"{KIND}.samples.csv"

# Table 2: the label, the decimals of its errors, and R², RMSE and MAE for each of the MODELS.
TABLE_2 = {
    "supply_temperature": ("Supply air [K]", 2, (0.977, 0.470, 0.387), (0.985, 0.381, 0.307)),
    "compressor_speed": ("Speed [rpm]", 0, (0.952, 225.7, 175.1), (0.967, 186.9, 146.3)),
    "eev1_opening": ("EEV1 [steps]", 2, (0.877, 3.93, 2.99), (0.911, 3.34, 2.68)),
    "eev2_opening": ("EEV2 [steps]", 2, (0.899, 2.75, 2.04), (0.933, 2.24, 1.73)),
}
LEAST_LOSSES = {"forward": (0.0130, 0.0117), "inverse": (0.0262, 0.0229)}  # Section 4.1


def trained(folder: Path, jobs: int) -> list[Path]:
    """Run `cosim train` for each seed: the first on the plant, the others on its samples."""
    folders = [folder / f"seed{seed}" for seed in SEEDS]
    for seed, out in enumerate(folders):
        samples = [folders[0] / SAMPLES] if seed else []
        options = ["--controller", "bfnn", "--seed", seed, "--jobs", jobs, "--out", out]
        command = [sys.executable, "-m", "cosim", "train", *map(str, [*samples, *options])]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return folders


def beside(values: Sequence[float] | Array, published: float | None, decimals: int) -> str:
    """Mean ± standard deviation, and the paper's figure in brackets."""
    ours = f"{np.nanmean(values):.{decimals}f} ± {np.nanstd(values, ddof=1):.{decimals}f}"
    if missing := int(np.isnan(values).sum()):
        ours += f"; {missing} of {len(values)} unsettled"
    return ours if published is None else f"{ours} ({published:.{decimals}f})"


def held_out_predictions(
    folders: Sequence[Path], shared: bool
) -> list[dict[str, tuple[Array, Array]]]:
    """For each seed, the actual and predicted values of the test set."""
    *_, test = read_samples(folders[0] / SAMPLES).split()
    tensors = [read_weights(folder / f"{KIND}.safetensors", KIND)[0] for folder in folders]
    return [predictions(each, shared, test) for each in tensors]


def accuracy_table(folders: Sequence[Path]) -> str:
    """Table 2."""
    by_model = {model: held_out_predictions(folders, shared) for model, shared in MODELS.items()}
    rows = []
    for name, (label, decimals, *published) in TABLE_2.items():
        for (model, seeds), (r2, rmse, mae) in zip(by_model.items(), published, strict=True):
            scores = [Score.of(*seed[name]) for seed in seeds]
            rows.append(
                [
                    label,
                    model,
                    beside([score.r2 for score in scores], r2, 3),
                    beside([score.rmse for score in scores], rmse, decimals),
                    beside([score.mae for score in scores], mae, decimals),
                ]
            )
    return markdown(["Variable", "Model", "R²", "RMSE", "MAE"], rows)


def learning_curves(folders: Sequence[Path]) -> list[pd.DataFrame]:
    """For each seed, the validation losses by epoch."""
    return [pd.read_csv(folder / f"{KIND}.validation.csv", index_col="epoch") for folder in folders]


def validation_table(folders: Sequence[Path]) -> str:
    """The figures behind Figure 4."""
    curves = learning_curves(folders)
    rows = [
        [
            f"Least validation MSE, {direction}",
            *(
                beside([curve[f"{model}.{direction}"].min() for curve in curves], paper, 4)
                for model, paper in zip(("fnn", "bfnn"), published, strict=True)
            ),
        ]
        for direction, published in LEAST_LOSSES.items()
    ]
    separate = [curve["fnn.forward"].idxmin() + curve["fnn.inverse"].idxmin() for curve in curves]
    joint = [(curve["bfnn.forward"] + curve["bfnn.inverse"]).idxmin() for curve in curves]
    rows.append(["Epochs to the least, in all", beside(separate, 1386, 0), beside(joint, 1225, 0)])
    return markdown(["", *MODELS], rows)
