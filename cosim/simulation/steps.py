"""The steps that a caller or a trigger gives to inputs while a run goes on."""

import bisect
import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from cosim.plan import Job, Steps
from cosim.plan.events import sized
from cosim.trace import Event
from cosim.units import any_unit


class Step(NamedTuple):
    """One change of an input."""

    time: float
    signal: str
    old: float
    new: float


class StepLog:
    """Those steps, and the times at which any step, scheduled or not, disturbed the plants."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self.made: list[Step] = []
        self._judged = 0
        self._times = [event.time for event in job.events if event.is_step and not event.slight]

    def latest(self, time: float) -> float:
        """The time of the latest step up to `time` that was more than slight."""
        if self._judged < len(self.made):
            for step in _net(self.made[self._judged :]):
                unit = self._job.units[step.signal]
                event = Event(step.time, step.time, step.signal, step.new)
                [event] = sized([event], step.old, any_unit(unit) if unit else None)
                if not event.slight:
                    bisect.insort(self._times, step.time)
            self._judged = len(self.made)
        passed = bisect.bisect_right(self._times, time)
        return self._times[passed - 1] if passed else -math.inf


def _net(steps: Iterable[Step]) -> list[Step]:
    """Several steps of an input at one time are one, or none."""
    merged: dict[tuple[float, str], Step] = {}
    for step in steps:
        merged[step[:2]] = merged.get(step[:2], step)._replace(new=step.new)
    return list(merged.values())


def scheduled(job: Job, steps: Iterable[Step]) -> Job:
    """The job whose schedules hold these steps too."""
    made: dict[str, dict[float, Event]] = {}
    for time, signal, _, value in steps:
        made.setdefault(signal, {})[time] = Event(time, time, signal, value)

    def merged(source: Steps) -> Steps:
        first, changes = source.first, list[Event]()
        by_time = {change.time: change for change in source.changes} | made[source.signal]
        for change in sorted(by_time.values()):
            if change.time == 0 and not job.warm_up:
                first = change.value
            elif change.value != (changes[-1].value if changes else first):
                changes.append(change)
        return replace(source, first=first, changes=tuple(changes))

    inputs = (merged(x) if isinstance(x, Steps) and x.signal in made else x for x in job.inputs)
    return replace(job, inputs=tuple(inputs))
