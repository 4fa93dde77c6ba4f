"""How a signal answers the start and each event: settling time, overshoot and drop.

A run falls into *episodes*. An event begins a new one only if the signal had settled before it, and
what follows is not the rest of an earlier transient. Any other event joins the episode that is
under way, so it stops no clock and splits no swing.
"""

import bisect
import functools
import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np

from cosim.metrics.course import Change, Course, course_of, run_ups
from cosim.metrics.jumps import time_between
from cosim.metrics.reduction import Reduction
from cosim.trace import Array

FINAL_STAY = 0.1
"""The part of an episode that the last stay in the band must take, or a limit cycle would count."""
UNDER_WAY = 0.4
"""An event is not the cause of a move out of the band if the trend before explains this part."""
APART = 4
"""Two events are apart if their distance is this many times the signal's delay after the second."""
AT_REST = 0.05
"""A signal rests if, at its present speed, it would have covered under this part of its swing."""
HORIZON = 100
"""A swing is followed through this many later events, or time would grow with their square."""

ByEvent = dict[float, float | None]


def worst(by_event: Mapping[float, float | None]) -> tuple[float, float | None]:
    """The time of the first event with the largest value, and that value. None is the largest."""
    return max(by_event.items(), key=lambda item: math.inf if item[1] is None else item[1])


class _Episodes:
    """A course, cut where an event takes over from those before it."""

    def __init__(self, course: Course) -> None:
        self.course, self.time = course, course.time
        self.start = start = float(course.time[0])
        self.exits = np.flatnonzero(course.outside)
        self._times, self._exit_times = course.time.tolist(), course.time[self.exits].tolist()
        self.run_ups = run_ups(course.changes, start)
        self.changes = [Change(start, start)] + [
            Change(max(one.begins, start), one.time, one.slight and not self._throws_out(one))
            for one in course.changes
        ]
        strong = [one for one in self.changes if not one.slight]
        self.clocks = sorted({one.time for one in strong})
        self.moments = sorted({math.inf, *self.clocks, *(one.begins for one in strong)})
        """The times at which an episode may begin or end."""
        self.cuts = [start]
        """When each episode begins. A ramp from the start may leave the first without a row."""
        if any(one.begins == start < one.time for one in strong) and not course.outside[0]:
            self.cuts.append(start)
        for time in self.moments[1:-1]:
            if self._takes_over(time):
                self._drop_if_idle(time)
                self.cuts.append(time)
        self._drop_if_idle(math.inf)

    def _drop_if_idle(self, stop: float) -> None:
        """If the last episode's event did nothing, the episode before it goes on."""
        if self.cuts[-1] > self.start and self.course.band and not self.leaves(self.cuts[-1], stop):
            self.cuts.pop()

    def row(self, time: float) -> int:
        """The first row at or after a time."""
        return bisect.bisect_left(self._times, time)

    def around(self, time: float) -> tuple[float, float]:
        """When the episode that holds a time begins, and when the next one does."""
        after = bisect.bisect_right(self.cuts, time)
        return self.cuts[after - 1], self.cuts[after] if after < len(self.cuts) else math.inf

    def horizon(self, time: float, moments: int) -> float:
        """The time that lies some moments after another, or before it."""
        position = bisect.bisect_left(self.moments, time) + moments
        return self.moments[min(max(position, 0), len(self.moments) - 1)]

    def outside(self, begins: float, stop: float) -> np.ndarray:
        """The rows outside the band, from one time up to another."""
        times = self._exit_times
        return self.exits[bisect.bisect_left(times, begins) : bisect.bisect_left(times, stop)]

    def leaves(self, begins: float, stop: float) -> bool:
        """Whether the signal is outside its band between two times."""
        return len(self.outside(begins, stop)) > 0

    def clock(self, begins: float, stop: float) -> float:
        """When the clock of an episode starts: with its first step, or its first ramp's end."""
        position = bisect.bisect_left(self.clocks, begins)
        if begins == self.start and self.cuts[1:2] == [begins]:
            position += 1
        return min([*self.clocks[position : position + 1], stop])

    def settled_at(self, begins: float, stop: float) -> float | None:
        """From when on the signal stays in its band, if that stay is long enough to count."""
        if not len(outside := self.outside(begins, stop)):
            return begins
        if outside[-1] + 1 == self.row(stop):
            return None
        entered, end = float(self.time[outside[-1] + 1]), min(stop, float(self.time[-1]))
        clock = self.clock(begins, stop)
        span = end - (clock if clock < end else begins)
        return entered if end - entered >= FINAL_STAY * span else None

    def rests(self, begins: float, time: float) -> bool:
        """Whether the signal has all but stopped moving by the time of an event."""
        signal, (first, last) = self.course.signal, self._run_up(time)
        if first >= last:
            return False
        begins = max(begins, self.horizon(time, -HORIZON))
        speed = np.ptp(signal[first : last + 1]) / (self.time[last] - self.time[first])
        swing = np.ptp(signal[min(self.row(begins), first) : last + 1])
        return bool(speed * (time - begins) <= AT_REST * swing)

    def has_settled(self, begins: float, time: float) -> bool:
        """Whether an event finds the transient over, which began at `begins`."""
        if not self.course.band:
            return self.rests(begins, time)
        if (entered := self.settled_at(begins, time)) is None:
            return False
        outside = self.outside(begins, time)
        stays = self.time[outside[1:]] - self.time[outside[:-1] + 1]
        # A stay proves nothing unless it is longer than those that the signal has ended by itself.
        return time - entered > stays.max(initial=0) and not self._was_leaving(time)

    def _takes_over(self, time: float) -> bool:
        previous = self.cuts[-1]
        if not self.has_settled(previous, time):
            return False
        if previous == self.start or self.leaves(previous, time):
            return True
        # Of two events in quick succession, the first may be the one that the signal answers.
        outside = self.outside(time, math.inf)
        return not len(outside) or time - previous > APART * (self.time[outside[0]] - time)

    def _run_up(self, time: float) -> tuple[int, int]:
        last = self.row(time) - 1
        return max(min(self.row(self.run_ups.get(time, time)), last - 1), 0), last

    def _was_leaving(self, time: float) -> bool:
        (first, last), outside = self._run_up(time), self.outside(time, math.inf)
        if first >= last or not len(outside):
            return False
        at, error, out = self.time, self.course.error, outside[0]
        trend = (error[last] - error[first]) / (at[last] - at[first])
        stop = self.row(self.moments[bisect.bisect_right(self.moments, at[out])])
        peak = out + int((np.sign(error[out]) * error[out:stop]).argmax())
        explained = trend * (at[[out, peak]] - at[last]) / (error[[out, peak]] - error[last])
        return bool((explained >= UNDER_WAY).all())

    def _throws_out(self, change: Change) -> bool:
        """Whether a step of the setpoint, however slight, puts the signal outside at once."""
        course, before, row = self.course, self.row(change.begins) - 1, self.row(change.time)
        if change.time <= self.start or before < 0 or row != before + 1:
            return False
        stays = abs(course.signal[row] - course.setpoint[before]) <= course.band
        return bool(stays and course.outside[row] and not course.outside[before])

    def _is_only_cause(self, time: float, before: float, after: float) -> bool:
        """Whether the signal moves after a slight event, and nothing else accounts for that."""
        awaited = before > self.start and not self.leaves(before, time)
        if self.course.band and (awaited or not self.leaves(time, after)):
            return False
        return self.has_settled(self.around(time)[0], time)

    def windows(self) -> Iterator[tuple[Change, int, int, int]]:
        """For each change with an answer of its own: its first row, the first at which a later
        one has moved the setpoint, and the end of its episode."""
        setpoint = self.course.setpoint
        strong = [one for one in self.changes if not one.slight]
        ends = ((self.row(one.begins), self.row(one.time)) for one in strong)
        moves = sorted(row for row, end in ends if row and setpoint[row - 1] != setpoint[end])
        for number, change in enumerate(self.changes):
            first = self.row(change.begins)
            stop = min(self.around(change.time)[1], self.horizon(change.time, HORIZON))
            if not number and self.cuts[1:2] == [self.start]:
                yield change, 0, 1, 1
                continue
            if change.slight:
                after = bisect.bisect_right(self.moments, change.begins)
                before, stop = self.moments[after - 1 : after + 1]
                if not self._is_only_cause(change.begins, before, stop):
                    continue
            end = max(self.row(stop), first + 1)
            later = bisect.bisect_right(moves, first)
            yield change, first, min([*moves[later : later + 1], end]), end


_episodes_of = functools.lru_cache(maxsize=1)(_Episodes)


def _settling_times(course: Course) -> ByEvent:
    """From each event to the row from which the signal stays in its band to its episode's end."""
    episodes, found = _episodes_of(course), ByEvent()
    strong = {one.time for one in episodes.changes if not one.slight}
    for time in sorted({one.time for one in episodes.changes}):
        begins, stop = episodes.around(time)
        clock = time if time in strong else max(time, episodes.clock(begins, stop))
        settled = episodes.settled_at(begins, stop)
        found[time] = None if settled is None else time_between(clock, settled)
    if episodes.cuts[1:2] == [episodes.start]:
        found[episodes.start] = 0.0
    return found


def _by_event(course: Course, size: Callable[[_Episodes, Change, int, int, int], float]) -> ByEvent:
    episodes, sizes = _episodes_of(course), dict[float, float]()
    for change, *rows in episodes.windows():
        found = size(episodes, change, *rows)
        sizes[change.time] = float(np.fmax(sizes.get(change.time, math.nan), found))
    seen = {time: max(size, 0.0) + 0.0 for time, size in sorted(sizes.items()) if size == size}
    return {**seen} or {episodes.start: None}


def _overshoot(episodes: _Episodes, _: Change, first: int, moved: int, end: int) -> float:
    """How far the signal passes its setpoint, from the side on which it first is outside."""
    course = episodes.course
    error = course.error[first:moved]
    outside = np.abs(error) > course.band
    leaves = first + int((outside if outside.any() else ~np.isnan(error)).argmax())
    way = -1 if course.error[leaves] > 0 else 1
    # A setpoint that is taken back later does not add to this overshoot.
    furthest = np.fmax.accumulate(way * course.setpoint[moved - 1 : end])
    later = way * course.signal[moved - 1 : end] - furthest if outside.any() else error[:0]
    return _largest(way * course.error[leaves:moved], later)


def _drop(episodes: _Episodes, change: Change, first: int, moved: int, end: int) -> float:
    """How far the signal falls below where it was."""
    course = episodes.course
    signal, setpoint = course.signal[first:end], course.setpoint
    level = signal[(~np.isnan(signal)).argmax()]
    begins = episodes.around(change.begins)[0]
    interrupts = course.band and begins < change.begins and course.outside[first - 1]
    if interrupts and not episodes.rests(begins, change.begins):
        level = min(level, setpoint[first - 1])  # to come back from an overshoot is no drop
    # Nor is it this event's drop to follow a setpoint that is lowered later.
    lowered = setpoint[moved - 1] - np.fmin.accumulate(setpoint[moved - 1 : end])
    later = level - course.signal[moved - 1 : end] - lowered
    return _largest(level - course.signal[first:moved], later)


def _largest(*parts: Array) -> float:
    return float(np.fmax.reduce(np.concatenate(parts)))


def _overshoots(course: Course) -> ByEvent:
    return _by_event(course, _overshoot)


def _drops(course: Course) -> ByEvent:
    return _by_event(course, _drop)


settling_time = Reduction(course_of, Course.then, _settling_times)
overshoot = Reduction(course_of, Course.then, _overshoots)
largest_drop = Reduction(course_of, Course.then, _drops)
