"""The metric of a run that a trigger may end."""

from cosim.metrics.reduction import Reduction
from cosim.trace import Trace


def _stops(block: Trace) -> list[float]:
    return [one.time for one in block.firings if one.stops and one.time <= block.time[-1]]


stop_time = Reduction(_stops, list.__add__, lambda times: min(times, default=None))
"""When a trigger ended the run; None if none did."""
