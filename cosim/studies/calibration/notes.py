"""What a user should know about a fit, besides its verdict."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from cosim.report.text import counted
from cosim.studies.calibration.findings import Findings
from cosim.studies.calibration.fitting import Solution
from cosim.studies.calibration.predicting import Prediction
from cosim.studies.calibration.residuals import OUTLIER, Weighting
from cosim.studies.calibration.scores import by_signal

MODEL_ERROR = 3
"""Times the noise from one sample to the next."""
WORSE_HELD_OUT = 2
MOST_NAMED = 8


def of_search(
    solution: Solution, weighting: Weighting, errors: Sequence[str | None]
) -> Iterator[str]:
    """On failed trials, other minima, and misfit that is more than noise."""
    if failed := [*filter(None, errors)]:
        yield f"{len(failed):,} of {counted(len(errors), 'trial')} failed; the first: {failed[0]}"
    if solution.minima > 1:
        yield (
            f"the starts ended in {solution.minima} different minima; this is the best of them, "
            "and a better one may exist. Another --seed tries other starts"
        )
    observed = weighting.observed
    for at, (signal, mask) in enumerate(zip(observed.signals, observed.masks, strict=True)):
        if (ratio := weighting.noise[at] / weighting.jitter[at]) > MODEL_ERROR:
            yield (
                f"the residuals of {signal} are {ratio:.0f} times their noise from sample to "
                "sample, so the sensor drifts, the model or clock errs, or a range is too narrow"
            )
        is_far = abs(weighting.residuals * weighting.weights)[mask] > OUTLIER
        if (share := np.mean(is_far)) > 0.01:
            yield (
                f"in stretches that make up {share:.0%} of its samples, {signal} is far from the "
                "model; they weigh less, so look at the residuals"
            )


def of_scores(found: Findings, predictions: Sequence[Prediction]) -> Iterator[str]:
    """On steady points that were set aside, on what was held out, and what the runs have noted."""
    for signal, parts in by_signal(found.comparisons).items() if found.estimates else ():
        names = [x.measurement for x in parts if found.steady and x.outliers[0] and not x.held_out]
        if names:
            listed = ", ".join(names[:MOST_NAMED]) + ", ..." * (len(names) > MOST_NAMED)
            yield f"{signal}: the fit leaves out {counted(len(names), 'outlier')}: {listed}"
        fitted, tested = found.scores.get(signal), found.held_out.get(signal)
        if fitted and tested and (tested.rmse or 0) > WORSE_HELD_OUT * (fitted.rmse or np.inf):
            yield f"{signal} is much worse where it was held out, so the model may not carry over"
        elif tested and (tested.rmse or 0) > 1.1 * (tested.rmse_before or np.inf):
            yield f"where it was held out, {signal} is worse than before the fit"
    alike: dict[str, list[str]] = {}
    for note in (note for one in predictions for note in one.notes):
        alike.setdefault(re.sub(r"(?<!\w)-?\d[\d.e+-]*", "", note), []).append(note)
    for first, *others in alike.values():
        yield first + f" (and likewise in {counted(len(others), 'other run')})" * bool(others)
