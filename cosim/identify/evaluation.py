"""Errors on data that a model was not trained on: of one step, and of a free run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cosim.identify.dataset import Dataset, Trip
from cosim.identify.lags import LagModel
from cosim.identify.layers import LayerModel
from cosim.identify.splits import GIVEN, Fold
from cosim.trace import Array
from cosim.units import gap_name

LearnedModel = LagModel | LayerModel


@dataclass(frozen=True)
class Design:
    """A perceptron's shape and training."""

    hidden: tuple[int, ...]
    activation: str
    dropout: float
    learning_rate: float


@dataclass(frozen=True)
class Candidate:
    """A design, with the mean and the deviation of its one-step error over the folds."""

    design: Design
    mse: float
    deviation: float


@dataclass(frozen=True)
class Evaluation:
    """What the models of all folds did on their held-out samples."""

    data: Dataset
    one_step: Array  # each fold's mean square error, on its own min-max scale
    free_runs: dict[str, Array]  # by trip; NaN where nothing was held out

    @classmethod
    def of(
        cls, data: Dataset, models: Sequence[LearnedModel], folds: Sequence[Fold]
    ) -> "Evaluation":
        """Run each fold's model on the fold's trips."""
        free_runs = {trip.name: np.full_like(trip.states, np.nan) for trip in data.trips}
        for model, fold in zip(models, folds, strict=True):
            for trip, first in fold.tests:
                course = model.free_run(trip)[first:]
                free_runs[trip.name][first : len(trip)] = np.where(np.isnan(course), np.inf, course)
        return cls(data, np.array(list(map(one_step_error, models, folds))), free_runs)

    def errors(self, trip: Trip) -> Array:
        """The free run less the measurement, at a trip's held-out samples."""
        errors = self.free_runs[trip.name] - trip.states
        return np.asarray(errors[~np.isnan(errors[:, 0])])

    def summary(self) -> dict[str, Any]:
        """The figures, as metrics.json holds them."""
        by_trip = {trip.name: self.errors(trip) for trip in self.data.trips}
        by_trip = {name: errors for name, errors in by_trip.items() if len(errors)}
        trips = {name: self._figures(errors) for name, errors in by_trip.items()}
        free_run = self._figures(np.vstack(list(by_trip.values())))
        pooled = "rmse" if "rmse" in free_run else "nrmse"
        free_run[f"median_trip_{pooled}"] = float(np.median([t[pooled] for t in trips.values()]))
        return {
            "one_step": {
                "mse": float(self.one_step.mean()),
                "mse_deviation": float(self.one_step.std()),
                "nrmse": float(np.sqrt(self.one_step.mean())),
                "mse_by_fold": self.one_step.tolist(),
            },
            "free_run": free_run | {"trips": trips},
        }

    def _figures(self, errors: Array) -> dict[str, Any]:
        """Errors are pooled in their own unit only if all states have the same."""
        states = self.data.states
        with np.errstate(over="ignore"):
            squares = (errors**2).mean(axis=0)
            relative = squares / self.data.state_range().span ** 2
        same_unit = len({error_unit(state.unit) for state in states}) == 1
        return {
            "samples": len(errors),
            **({"rmse": float(np.sqrt(squares.mean()))} if same_unit else {}),
            "nrmse": float(np.sqrt(relative.mean())),
            "states": {
                state.name: {"rmse": float(np.sqrt(square)), "largest": float(largest)}
                for state, square, largest in zip(
                    states, squares, np.abs(errors).max(axis=0), strict=True
                )
            },
        }


def one_step_error(model: LearnedModel, fold: Fold) -> float:
    """The paper's measure: the mean square error of the next sample, min-max scaled."""
    errors = [
        model.next_states(trip)[first - GIVEN :] - trip.states[first:] for trip, first in fold.tests
    ]
    return float(np.mean((np.vstack(errors) / fold.training.state_range().span) ** 2))


def error_unit(unit: str | None) -> str:
    """The unit of a state's error: K for degC."""
    return gap_name(unit or "")
