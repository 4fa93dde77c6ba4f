"""How well trained networks predict samples that they have not seen (Table 2)."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..networks import COLUMNS, FORWARD, INVERSE, Array, Network

MODELS = {"independent FNNs": False, "BFNN": True}
"""Whether each model's hidden block is shared."""


@dataclass(frozen=True)
class Score:
    """The accuracy of one variable's predictions; the errors are in its unit."""

    r2: float
    rmse: float
    mae: float

    @classmethod
    def of(cls, actual: Array, predicted: Array) -> "Score":
        """Compare predictions with the truth. R² is NaN for a constant."""
        errors = predicted - actual
        square = float(np.mean(errors**2))
        r2 = 1 - square / float(actual.var()) if np.ptp(actual) else np.nan
        return cls(r2, square**0.5, float(np.mean(abs(errors))))


def predictions(
    tensors: Mapping[str, Any], shared: bool, rows: Array
) -> dict[str, tuple[Array, Array]]:
    """The actual and the predicted values of each variable that the networks predict."""
    names, pairs = list(COLUMNS), {}
    for direction in (FORWARD, INVERSE):
        predicted = Network(tensors, direction, shared)(rows[:, direction.inputs])
        for column, values in zip(direction.outputs, predicted.T, strict=True):
            pairs[names[column]] = rows[:, column], values
    return pairs


def score_table(tensors: Mapping[str, Any], rows: Array) -> str:
    """R², RMSE and MAE of both models, as text."""
    lines = [f"{'model':18}{'variable':28}{'R²':>6}{'RMSE':>9}{'MAE':>9}"]
    for model, shared in MODELS.items():
        for name, pair in predictions(tensors, shared, rows).items():
            score, variable = Score.of(*pair), f"{name} [{COLUMNS[name]}]"
            lines.append(f"{model:18}{variable:28}{score.r2:6.3f}{score.rmse:9.2f}{score.mae:9.2f}")
    return "\n".join(lines)
