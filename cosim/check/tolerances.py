"""How far a run may be from its baseline, where neither interface nor scenario says."""

import numpy as np

from cosim.check.nudges import largest_nudge
from cosim.plan import Gate, Job, Metric
from cosim.trace import Array

SHARE = 0.001
"""Of a signal's range, and of a metric's value."""
NOISE, ZERO = 1e-6, 1e-12
"""Relative and absolute floors, so that a constant may differ in its last digits."""


def signal_tolerance(gate: Gate, job: Job, signal: str, baseline: Array) -> float:
    """Half the height of a tube. An input may always move as far as a nudge moves it."""
    if signal in gate.tolerances:
        return gate.tolerances[signal]
    known = baseline[np.isfinite(baseline)]
    if not len(known):
        return ZERO
    least = max(NOISE * np.abs(known).max(), ZERO)
    if any(source.signal == signal for source in job.inputs):
        least = max(least, largest_nudge(known.max(), job.units[signal]))
    return float(max(SHARE * np.ptp(known), least))


def metric_tolerance(metric: Metric, baseline: float | None) -> float:
    """How far a metric may move."""
    if metric.tolerance is not None:
        return metric.tolerance
    return max(SHARE * abs(baseline or 0.0), ZERO)
