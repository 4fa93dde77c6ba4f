"""The course of a tracked signal, thinned to the rows that decide how it answers each event."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cosim.metrics.measures import values_of
from cosim.plan import Tracking
from cosim.trace import Array, Event, Trace

FEW_ROWS = 16
"""Thinning would keep about as many."""
LAST_PART = 0.1
"""The part of the time before an event over which the signal's trend is taken."""


class Change(NamedTuple):
    """The start, or an event, as far as it lies within the trace."""

    begins: float
    time: float
    slight: bool = False


def changes_of(trace: Trace, tracking: Tracking) -> tuple[Change, ...]:
    """The events of a trace. For its own setpoint, the band says what is slight."""

    def is_slight(event: Event) -> bool:
        if event.signal == tracking.setpoint and tracking.band:
            return event.size <= tracking.band / 2
        return event.slight

    return tuple(Change(event.begins, event.time, is_slight(event)) for event in trace.events)


def run_ups(changes: tuple[Change, ...], start: float) -> dict[float, float]:
    """For the time at which each change begins or ends, the time from which its trend is taken."""
    strong = {time for one in changes if not one.slight for time in (one.begins, one.time)}
    found, previous = {}, start
    for time in sorted({time for one in changes for time in (one.begins, one.time)}):
        if time > start:
            found[time] = time - LAST_PART * (time - previous)
            previous = time if time in strong else previous
    return found


@dataclass(frozen=True, eq=False)
class Course:
    """Some rows of a tracked signal. Rows inside the band are neighbours only within one stay."""

    time: Array
    signal: Array
    setpoint: Array
    band: float
    changes: tuple[Change, ...]

    @cached_property
    def error(self) -> Array:
        """The signal less its setpoint."""
        return self.signal - self.setpoint

    @cached_property
    def outside(self) -> NDArray[np.bool_]:
        """Whether each row is outside the band. A gap is: nobody saw the signal inside."""
        return ~(np.abs(self.error) <= self.band)

    def then(self, later: "Course") -> "Course":
        """This course and the next, which begins with the last row of this one."""
        return replace(
            self,
            time=np.concatenate([self.time[:-1], later.time]),
            signal=np.concatenate([self.signal[:-1], later.signal]),
            setpoint=np.concatenate([self.setpoint[:-1], later.setpoint]),
            changes=later.changes,
        )


def course_of(trace: Trace, tracking: Tracking, start: float = 0.0) -> Course:
    """The rows of a block that matter. `start` is where the first block begins."""
    setpoint = values_of(trace, tracking.setpoint)
    if trace.ends_on_step and len(trace) > 1:  # that step belongs to what comes after
        setpoint = np.append(setpoint[:-1], setpoint[-2])
    changes = changes_of(trace, tracking)
    whole = Course(trace.time, trace[tracking.signal], setpoint, tracking.band, changes)
    cuts = trace.time.searchsorted(list(itertools.chain(*run_ups(changes, start).items())))
    edges = sorted({0, len(trace), *cuts.tolist()})
    rows = np.array(
        sorted({x for ends in itertools.pairwise(edges) for x in _telling(whole, *ends)})
    )
    outside = np.append(np.flatnonzero(whole.outside), len(trace) - 1)
    rows = np.union1d(rows, outside[outside.searchsorted(rows)])  # the end of each row's stay
    return Course(whole.time[rows], whole.signal[rows], setpoint[rows], whole.band, changes)


def _telling(course: Course, first: int, stop: int) -> Iterator[int]:
    """Of some rows: the ends, the extremes, and where the last and the longest stay begin."""
    if stop - first <= FEW_ROWS:
        yield from range(first, stop)
        return
    yield from (first, stop - 2, stop - 1)
    yield from _extremes(course.signal, first, stop)
    yield from _extremes(course.error, first, stop)
    if len(outside := first + np.flatnonzero(course.outside[first:stop])):
        yield from _extremes(course.error, outside[0], stop)
        yield from (outside[0], outside[-1], min(outside[-1] + 1, stop - 1))
    if len(outside) > 1:
        before = outside[(course.time[outside[1:]] - course.time[outside[:-1] + 1]).argmax()]
        yield from (before, before + 1)


def _extremes(values: Array, first: int, stop: int) -> Iterator[int]:
    part = values[first:stop]
    for pick in (np.fmin, np.fmax):
        yield first + int((part == pick.reduce(part)).argmax())
