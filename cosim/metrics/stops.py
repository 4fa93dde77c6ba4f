"""Runs that a trigger or an FMU may end."""

from collections.abc import Iterable

from cosim.metrics.reduction import Reduction
from cosim.trace import Firing, Trace

STOP_TIME = "stop_time"


def _stops(block: Trace) -> list[float]:
    return [one.time for one in block.firings if one.stops and one.time <= block.time[-1]]


stop_time = Reduction(_stops, list.__add__, lambda times: min(times, default=None))
"""When a trigger or an FMU ended the run; None if none did."""


def cut_short(firings: Iterable[Firing], duration: float) -> str:
    """Why a run cannot be judged, if an FMU ended it early. The user's triggers may do so."""
    for firing in (one for one in firings if one.by_fmu and one.time < duration):
        return (
            f"{firing.trigger} ended the run at {firing.time:g} s of {duration:g} s; "
            f"to accept that, expect something of {STOP_TIME}"
        )
    return ""
