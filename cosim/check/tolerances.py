"""How far a run may be from its baseline, where neither interface nor scenario says."""

import numpy as np

from cosim.plan import Gate, Job, Metric
from cosim.trace import Array
from cosim.units import convert

SHARE = 0.01
"""Of a signal's range, and of a metric's value."""
NOISE, ZERO = 1e-6, 1e-12
"""Relative and absolute floors, so that a constant may differ in its last digits."""


def time_tolerance(gate: Gate, job: Job) -> float:
    """Half the width of a tube. By default, a controller may act two periods sooner or later."""
    if gate.time_tolerance is not None:
        return gate.time_tolerance
    open_loop = min(float(job.sample_period), SHARE * float(job.duration))
    return max((2 * float(control.period) for control in job.controls), default=open_loop)


def signal_tolerance(gate: Gate, signal: str, baseline: Array) -> float:
    """Half the height of a tube."""
    if signal in gate.tolerances:
        return gate.tolerances[signal]
    known = baseline[np.isfinite(baseline)]
    if not len(known):
        return ZERO
    return float(max(SHARE * np.ptp(known), NOISE * np.abs(known).max(), ZERO))


def metric_tolerance(metric: Metric, baseline: float | None, seconds: float) -> float:
    """How far a metric may move. A settling time may move at least as far as the curves."""
    if metric.tolerance is not None:
        return metric.tolerance
    least = convert(seconds, "s", metric.unit) if metric.tracking else ZERO
    return max(SHARE * abs(baseline or 0.0), least)
