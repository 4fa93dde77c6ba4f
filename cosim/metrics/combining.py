"""Metrics that are formulas of other metrics."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cosim.formula.compiling import course_of
from cosim.plan import Metric


@dataclass(frozen=True)
class Combination:
    """The function of such a metric."""

    code: str
    metrics: tuple[str, ...]
    """The metric at each position in its code."""

    def __call__(self, *values: float | None) -> float | None:
        """None if a metric has no value, or the formula has none, as in a division by zero."""
        if None in values:
            return None
        (value,) = course_of(self.code, dict(enumerate(np.array(values)[:, np.newaxis])))
        return float(value) if math.isfinite(value) else None


def combined(
    metrics: Mapping[str, Metric], measured: Mapping[str, float | None]
) -> dict[str, float | None]:
    """The `measured` values and those that follow from them, in the order of `metrics`."""
    values = dict(measured)

    def value_of(name: str) -> float | None:
        if name not in values:
            measure = metrics[name].compute
            assert measure and isinstance(measure.function, Combination)
            values[name] = measure.function(*map(value_of, measure.function.metrics))
        return values[name]

    return {name: value_of(name) for name, one in metrics.items() if one.compute} | values
