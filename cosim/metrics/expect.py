"""Holds runs to a scenario's `expect`, and words its misses and those of its requirements."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from cosim.metrics.responses import worst
from cosim.metrics.stops import STOP_TIME, cut_short
from cosim.plan import Expectation, Job, Metric, Scenario
from cosim.text import CASE_NAME, case_label
from cosim.trace import Assessment, Firing


class Scored(Protocol):
    """A run, as far as expectations go."""

    @property
    def controller(self) -> str: ...
    @property
    def case(self) -> Mapping[str, Any]: ...
    @property
    def metrics(self) -> Mapping[str, float | None]: ...
    @property
    def settling(self) -> Mapping[str, Mapping[float, float | None]]: ...
    @property
    def swings(self) -> Mapping[str, Mapping[float, float | None]]: ...
    @property
    def firings(self) -> Sequence[Firing]: ...
    @property
    def requirements(self) -> Mapping[str, Assessment]: ...
    @property
    def error(self) -> str | None: ...


@dataclass(frozen=True)
class Miss:
    """An expectation or a requirement that a run did not meet."""

    run: int
    """Its position in the result's runs."""
    metric: str
    message: str
    """With the place of the expectation, the controller and the numbers."""
    requirement: str | None = None
    """The name of the requirement, if it was one. `metric` is then empty."""


def no_value(metric: Metric) -> str:
    """What a metric of None means."""
    if metric.tracking:
        return "not settled"
    is_wait = metric.better != "higher" and metric.unit in ("s", "min", "h")
    return "not reached" if is_wait else "undefined"


def shown(value: float | None, metric: Metric) -> str:
    """A metric's value in a sentence."""
    if value is None:
        return no_value(metric)
    return f"{value:.6g}" if metric.unit in ("", "1") else f"{value:.6g} {metric.unit}"


def is_worse(value: float | None, other: float | None, metric: Metric) -> bool:
    """Whether `value` ranks behind `other`. No value, such as "not settled", ranks last."""
    if value is None or other is None:
        return value is None and other is not None
    return value < other if metric.better == "higher" else value > other


def missed(scenario: Scenario, runs: Sequence[Scored]) -> tuple[Miss, ...]:
    """Every miss. A failed run has none: it has its error."""
    if not (scenario.expectations or any(job.requirements for job in scenario.jobs)):
        return ()
    rivals: dict[str, dict[str, list[Scored]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        rivals[run.controller][_conditions(run)].append(run)
    misses = []
    for position, (run, job) in enumerate(zip(runs, scenario.jobs, strict=True)):
        where = f", {case_label(run.case)}" if run.case else ""
        if run.error is not None:
            continue
        own = [one for one in scenario.expectations if one.controller in ("*", run.controller)]
        is_accepted = any(one.metric == STOP_TIME for one in own)
        early = "" if is_accepted else cut_short(run.firings, float(job.duration))
        for expected in own:
            name, rival = expected.metric, expected.no_worse_than
            judged = _Judged(name, scenario.metrics[name], run, job)
            causes = [f"cannot be judged, since {early}"] if early else [*judged.unjudged()]
            causes = causes or [*judged.out_of_bounds(expected)]
            if not causes and rival in rivals and rival != run.controller:
                causes += judged.behind(rival, rivals[rival][_conditions(run)])
            if causes:
                message = f"{expected.place}: {run.controller}{where}: {name} {causes[0]}"
                misses.append(Miss(position, name, message))
        for required in [*job.requirements.values()][:1] if early else ():
            cause = f"the requirements cannot be judged, since {early}"
            misses.append(Miss(position, "", f"{required.place}: {run.controller}{where}: {cause}"))
        for name, found in run.requirements.items():
            if found.met is False:
                required = job.requirements[name]
                message = f"{required.place}: {run.controller}{where}: {name} is {found}"
                misses.append(Miss(position, "", f"{message} ({required.text})", name))
    return tuple(misses)


def _conditions(run: Scored) -> str:
    """What a run and its rival share. A sweep may put each controller in a case of its own."""
    return repr({k: x for k, x in run.case.items() if k not in ("controllers", CASE_NAME)})


@dataclass(frozen=True)
class _Judged:
    """One metric of one run. Each method gives the reasons for a miss, the gravest first."""

    name: str
    metric: Metric
    run: Scored
    job: Job

    def unjudged(self) -> Iterator[str]:
        if self.name not in self.run.metrics:
            yield "is n/a, because this run lacks its signals"
        elif self.run.metrics[self.name] is None:
            yield self._found()
        elif (own := self.job.metrics.get(self.name)) and own.compute and own.compute.span:
            stop, end = own.compute.span[1], float(self.job.duration)
            if end < stop < math.inf:
                yield (
                    f"is to be taken up to {stop:g} s, but the run ends at {end:g} s; "
                    "move `to`, or lengthen the run"
                )

    def out_of_bounds(self, expected: Expectation) -> Iterator[str]:
        value = self.run.metrics[self.name]
        assert value is not None
        if expected.max is not None and value > expected.max:
            yield f"{self._found()}, above the maximum of {shown(expected.max, self.metric)}"
        if expected.min is not None and value < expected.min:
            yield f"{self._found()}, below the minimum of {shown(expected.min, self.metric)}"

    def behind(self, name: str, rivals: Sequence[Scored]) -> Iterator[str]:
        if not rivals:
            yield f"cannot be compared with {name}'s, which does not run in this case"
        for rival in rivals:
            if self.name not in rival.metrics:
                cause = "whose run failed" if rival.error else "which is n/a"
                yield f"cannot be compared with {name}'s, {cause}"
                continue
            mine, theirs = self._by_event(self.run), self._by_event(rival)
            pairs = [(self._found(at), mine[at], theirs[at]) for at in mine if at in theirs]
            pairs.append((self._found(), self.run.metrics[self.name], rival.metrics[self.name]))
            for found, value, other in pairs:
                if is_worse(value, other, self.metric):
                    yield f"{found}, worse than {name}'s {shown(other, self.metric)}"

    def _by_event(self, run: Scored) -> Mapping[float, float | None]:
        return run.settling.get(self.name) or run.swings.get(self.name, {})

    def _found(self, time: float | None = None) -> str:
        """The value after an event, by default the worst. Where there are several, it is named."""
        by_event = self._by_event(self.run)
        if not by_event or not (self._events or len(by_event) > 1):
            return f"is {shown(self.run.metrics[self.name], self.metric)}"
        time = worst(by_event)[0] if time is None else time
        event = self._events.get(time) or _unnamed(time, min(by_event))
        return f"is {shown(by_event[time], self.metric)} after {event}"

    @cached_property
    def _events(self) -> dict[float, str]:
        names: dict[float, list[str]] = defaultdict(list)
        for event in self.job.events:
            kind = "step" if event.is_step else "ramp's end"
            names[event.time].append(f"the {kind} in {event.signal}")
        for firing in (one for one in self.run.firings if one.values and one.time):
            names[firing.time].append(f"the trigger {firing.trigger!r}")
        return {time: f"{' and '.join(said)} at {time:.10g} s" for time, said in names.items()}


def _unnamed(time: float, start: float) -> str:
    if time > start:
        return f"a formula's change at {time:.10g} s"
    return f"the start of its span at {time:.10g} s" if time else "the start"
