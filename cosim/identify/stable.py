"""The default model: whichever of two stable forms runs better on its own held-out samples."""

from cosim.identify.dataset import Dataset
from cosim.identify.evaluation import LearnedModel
from cosim.identify.feedback import fit_feedback, is_small
from cosim.identify.lag_fit import fit_lags
from cosim.identify.layers import Scaling

# Lags extrapolate more safely, and a first order more than a second. So each has to be beaten
# clearly: by this share of the mean square error.
CLEARLY = 0.7
MOST_SAMPLES = 6_000


def fit_stable(data: Dataset) -> LearnedModel:
    """A sum of lags, unless a small linear system is clearly better."""
    best: LearnedModel
    best, least = fit_lags(data)
    for order in (1, 2) if is_small(data) and not _has_constant_source(data) else ():
        model, error = fit_feedback(data.about(MOST_SAMPLES), Scaling.of(data), order)
        if error < CLEARLY * least - 1e-12:
            best, least = model, error
    return best


def _has_constant_source(data: Dataset) -> bool:
    """Such as one ambient temperature: a blend still follows it, and a regression ignores it."""
    kinds = {state.measure.dimension for state in data.states if state.unit} - {()}
    return any(
        variable.unit and not varies and variable.measure.dimension in kinds
        for variable, varies in zip(data.inputs, data.input_range().varies, strict=True)
    )
