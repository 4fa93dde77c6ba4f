"""The steps that a caller or a trigger gives to inputs while a run goes on."""

import bisect
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from cosim.plan import Job, Samples, Steps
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
        made = job.triggered  # whose scheduled steps are made as the run goes on
        steps = (x for x in job.events if x.is_step and (x.logged or x.signal not in made))
        self._foreseen = [event for event in steps if not event.slight]
        self.go_back(0)

    def go_back(self, count: int) -> None:
        """Forget all but so many of the steps that were made."""
        del self.made[count:]
        self._judged = 0
        self._times = [event.time for event in self._foreseen]
        self._left: set[str] = set()

    def latest(self, time: float) -> float:
        """The time of the latest step up to `time` that was more than slight."""
        if self._judged < len(self.made):
            for step in _net(self.made[self._judged :]):
                self._leave_table(step)
                if not _event(step, self._job).slight:
                    bisect.insort(self._times, step.time)
            self._judged = len(self.made)
        passed = bisect.bisect_right(self._times, time)
        return self._times[passed - 1] if passed else -math.inf

    def _leave_table(self, step: Step) -> None:
        """The later steps of a table do not take place once its input has been set."""
        if step.signal not in self._left:
            self._left.add(step.signal)
            for event in self._foreseen:
                if event.logged and event.signal == step.signal and event.time > step.time:
                    del self._times[bisect.bisect_left(self._times, event.time)]


def _net(steps: Iterable[Step]) -> list[Step]:
    """Several steps of an input at one time are one, or none."""
    merged: dict[tuple[float, str], Step] = {}
    for step in steps:
        merged[step[:2]] = merged.get(step[:2], step)._replace(new=step.new)
    return list(merged.values())


def scheduled(job: Job, steps: Iterable[Step]) -> Job:
    """The job whose inputs have the changes that they turned out to have."""
    made: dict[str, list[Step]] = {}
    for step in _net(steps):
        made.setdefault(step.signal, []).append(step)

    def merged(source: Steps | Samples) -> Steps | Samples:
        if source.signal not in made:
            return source
        own = made[source.signal]
        if isinstance(source, Steps):
            return _with_steps(source, own, has_warm_up=bool(job.warm_up))
        before = (change for change in source.changes if change.time <= own[0].time)
        after = (_event(step, job) for step in own if step.time or job.warm_up)
        return replace(source, changes=(*before, *after))

    return replace(job, inputs=tuple(map(merged, job.inputs)))


def _with_steps(source: Steps, steps: Sequence[Step], *, has_warm_up: bool) -> Steps:
    """A step replaces a scheduled one at its time, and ends a ramp that is under way."""
    times = [step.time for step in steps]
    changes = [Event(step.time, step.time, step.signal, step.new) for step in steps]
    for change in source.changes:
        step = steps[min(bisect.bisect_left(times, change.begins), len(steps) - 1)]
        if step.time != change.begins and not change.begins < step.time < change.time:
            changes.append(change)
        elif change.begins < step.time:
            changes.append(replace(change, time=step.time, value=step.old))
    first, kept = source.first, list[Event]()
    for change in sorted(changes):
        if change.time == 0 and not has_warm_up:
            first = change.value
        elif change.value != (kept[-1].value if kept else first):
            kept.append(change)
    return replace(source, first=first, changes=tuple(kept))


def _event(step: Step, job: Job) -> Event:
    unit = job.units[step.signal]
    event = Event(step.time, step.time, step.signal, step.new)
    return next(sized([event], step.old, any_unit(unit) if unit else None))
