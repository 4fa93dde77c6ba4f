"""Measured against simulated, signal by signal, and the figures that sum that up."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cosim.studies.calibration.predicting import Prediction
from cosim.studies.calibration.replays import Replay
from cosim.studies.calibration.residuals import Mask, MeasuredSignal, Observations, Weighting
from cosim.trace import Array


@dataclass(frozen=True, eq=False)
class SignalComparison:
    """One signal in one measurement, in the signal's unit."""

    measurement: str
    signal: str
    unit: str
    held_out: bool
    times: Array
    """In seconds of the run. A steady point has one sample, at 0."""
    measured: Array
    before: Array
    """With the scenario's own values. NaN if that run failed, or did not settle."""
    after: Array
    """With those that were found."""
    outliers: Mask


@dataclass(frozen=True)
class Agreement:
    """How near some simulated samples are to the measured. Outliers count like any other.

    The figures are None if a run has failed, since the rest alone would flatter the model.
    """

    samples: int
    outliers: int
    rmse_before: float | None
    rmse: float | None
    bias: float | None
    """The mean of simulated less measured."""
    largest: float | None
    """The largest difference, either way."""
    relative: float | None
    """The mean of each difference's size over the measured value's; None if any of those is 0."""


def agreement_of(parts: Sequence[SignalComparison]) -> Agreement:
    """Over all their samples."""
    measured = np.concatenate([one.measured for one in parts])
    before = np.concatenate([one.before for one in parts]) - measured
    after = np.concatenate([one.after for one in parts]) - measured
    relative = np.mean(abs(after / measured)) if measured.all() else np.nan
    figures = *np.sqrt([np.mean(before**2), np.mean(after**2)]), after.mean(), abs(after).max()
    return Agreement(
        len(measured),
        sum(int(one.outliers.sum()) for one in parts),
        *(float(x) if np.isfinite(x) else None for x in (*figures, relative)),
    )


def by_signal(parts: Iterable[SignalComparison]) -> dict[str, list[SignalComparison]]:
    """In the order in which they come."""
    found: dict[str, list[SignalComparison]] = {}
    for one in parts:
        found.setdefault(one.signal, []).append(one)
    return found


def comparisons_of(
    replays: Sequence[Replay], before: Sequence[Prediction], after: Sequence[Prediction]
) -> list[SignalComparison]:
    """Of each replay's signals. Outliers are marked among the fitted and the held out apart."""
    parts: dict[MeasuredSignal, SignalComparison] = {}
    for replay, *predictions in zip(replays, before, after, strict=True):
        name, is_held_out = replay.measurement.name, replay.measurement.is_held_out
        for one in replay.measured:
            old, new = (x.values.get(one.signal, np.nan * one.values) for x in predictions)
            unit, none = replay.units[one.signal], np.zeros(len(old), bool)
            parts[one] = SignalComparison(
                name, one.signal, unit, is_held_out, one.times, one.values, old, new, none
            )
    for is_held_out in (False, True):
        some = [
            x for x, y in parts.items() if y.held_out == is_held_out and np.isfinite(y.after[0])
        ]
        if some:
            observed = Observations(some)
            residuals = np.concatenate([parts[one].after for one in some]) - observed.values
            kept = Weighting(observed, residuals).kept
            for one, rows in zip(some, observed.slices, strict=True):
                parts[one] = replace(parts[one], outliers=~kept[rows])
    return [*parts.values()]
