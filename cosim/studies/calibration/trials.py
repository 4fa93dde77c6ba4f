"""The points that a calibration tries, on the measurements that it fits."""

from collections import OrderedDict
from collections.abc import Sequence

import numpy as np

from cosim.errors import Problems, SimulationError
from cosim.report.sweep import TidyColumn
from cosim.studies.calibration.predicting import Prediction, Predictor
from cosim.studies.calibration.residuals import Observations, Weighting
from cosim.studies.space import Point, Space
from cosim.trace import Array


class Trials:
    """Turns shares of the ranges into residuals. It lists every trial, and keeps the latest."""

    def __init__(self, predictor: Predictor, space: Space) -> None:
        self._predictor, self._space = predictor, space
        self.fitted = [
            at for at, x in enumerate(predictor.replays) if not x.measurement.is_held_out
        ]
        replays = [predictor.replays[at] for at in self.fitted]
        self.observed = Observations([part for one in replays for part in one.measured])
        self.errors: list[str | None] = []
        """Of each trial: what went wrong first, if anything did."""
        self._rows: list[list[float]] = []
        self._latest: OrderedDict[Point, list[Prediction]] = OrderedDict()

    def point(self, shares: Array) -> Point:
        """The values at some shares, with every digit."""
        return tuple(one.at(share) for one, share in zip(self._space, shares, strict=True))

    def predictions(
        self, shares: Sequence[Array], *, budgeted: bool = True
    ) -> list[list[Prediction]]:
        """For each point, those of the fitted measurements."""
        points = [*map(self.point, shares)]
        new = [point for point in dict.fromkeys(points) if point not in self._latest]
        found = self._predictor.predict(new, self.fitted, budgeted=budgeted)
        for point, predictions in zip(new, found, strict=True):
            self._latest[point] = predictions
            self._record(point, predictions)
        for point in points:
            self._latest.move_to_end(point)
        wanted = [self._latest[point] for point in points]
        while len(self._latest) > 8 * len(self._space) + 24:
            self._latest.popitem(last=False)
        return wanted

    def evaluate(self, shares: Sequence[Array]) -> list[Array | None]:
        """The residuals at each point: simulated less measured. None if any run fails."""
        return [*map(self._residuals, self.predictions(shares))]

    def refine(self, shares: Array, weighting: Weighting) -> bool:
        """Bring the rows closer where that matters beside the noise. Whether it did anywhere."""
        found = dict(zip(self.fitted, self.predictions([shares])[0], strict=True))
        noise = dict(zip(self.observed.signals, weighting.noise, strict=True))
        if is_refined := self._predictor.refine(found, noise):
            self._latest.clear()
        return is_refined

    def check_effects(self, start: Array, jacobian: Array) -> None:
        """Refuse a path that changes no matched signal, be it at the start or elsewhere."""
        problems, size = Problems(), len(start)
        elsewhere = 0.2 + 0.6 * (np.arange(1, size + 1) * 0.618 % 1)
        for at in np.flatnonzero(~jacobian.any(axis=0)):
            is_moved = np.arange(size) == at
            points = [
                np.where(is_moved, x, base) for base in (start, elsewhere) for x in (0, 0.4, 1)
            ]
            found = self.evaluate(points)
            if all(_are_equal(found[first : first + 3]) for first in (0, 3)):
                problems.add(
                    f"--vary {self._space.variations[at].path}",
                    f"this does not change {' or '.join(self.observed.signals)} in any "
                    "measurement; vary another path, or match a signal that it acts on",
                )
        problems.raise_any()

    def no_start(self) -> SimulationError:
        """The error if the search has no point to go on from."""
        if not (failed := [*filter(None, self.errors)]):
            return SimulationError("the budget ended before all points had settled; raise --runs")
        return SimulationError(
            f"{len(failed)} of {len(self.errors)} trials failed, and the search cannot go on; mend "
            f"or remove the measurement, or narrow the ranges. The first: {failed[0]}"
        )

    def columns(self) -> dict[str, TidyColumn]:
        """Of `trials.csv`."""
        units = {x: unit for one in self._predictor.replays for x, unit in one.units.items()}
        names = {"trial": ""} | {one.path: one.unit for one in self._space}
        names |= {f"{signal}_rmse": units[signal] for signal in self.observed.signals}
        numbers = np.reshape(self._rows, (-1, len(names))).T
        found = {x: TidyColumn(its, names[x]) for x, its in zip(names, numbers, strict=True)}
        return found | {"error": TidyColumn(self.errors)}

    def _residuals(self, predictions: Sequence[Prediction]) -> Array | None:
        if any(one.error for one in predictions):
            return None
        simulated = np.concatenate([its for one in predictions for its in one.values.values()])
        return np.asarray(simulated - self.observed.values)

    def _record(self, point: Point, predictions: Sequence[Prediction]) -> None:
        places = (self._predictor.replays[at].measurement.place for at in self.fitted)
        errors = (
            f"{place}: {x.error}" for place, x in zip(places, predictions, strict=True) if x.error
        )
        self.errors.append(next(errors, None))
        residuals = self._residuals(predictions)
        sizes = [
            np.nan if residuals is None else np.sqrt(np.mean(residuals[mask] ** 2))
            for mask in self.observed.masks
        ]
        self._rows.append([len(self.errors), *point, *sizes])


def _are_equal(residuals: Sequence[Array | None]) -> bool:
    found = [one for one in residuals if one is not None]
    return len(found) == len(residuals) and not np.ptp(found, axis=0).any()
