"""Holds runs to a scenario's `expect`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from cosim.plan import Expectation, Metric, Scenario


class Scored(Protocol):
    """A run, as far as expectations go."""

    @property
    def controller(self) -> str: ...
    @property
    def case(self) -> Mapping[str, Any]: ...
    @property
    def metrics(self) -> Mapping[str, float | None]: ...
    @property
    def error(self) -> str | None: ...


@dataclass(frozen=True)
class Miss:
    """An expectation that a run did not meet."""

    run: int
    """Its position in the result's runs."""
    metric: str
    message: str
    """With the place of the expectation, the controller and the numbers."""


def no_value(metric: Metric) -> str:
    """What a metric of None means."""
    if metric.tracking:
        return "not settled"
    is_wait = metric.better == "lower" and metric.unit in ("s", "min", "h")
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
    if not scenario.expectations:
        return ()
    by_case: dict[str, dict[str, Scored]] = defaultdict(dict)
    for run in runs:
        by_case[repr(run.case)][run.controller] = run
    misses = []
    for position, run in enumerate(runs):
        where = "".join(f", {key} = {value}" for key, value in run.case.items())
        for expected in scenario.expectations:
            if run.error is not None or expected.controller not in ("*", run.controller):
                continue
            metric = scenario.metrics[expected.metric]
            if cause := _shortfall(expected, metric, run, by_case[repr(run.case)]):
                message = f"{expected.place}: {run.controller}{where}: {expected.metric} {cause}"
                misses.append(Miss(position, expected.metric, message))
    return tuple(misses)


def _shortfall(
    expected: Expectation, metric: Metric, run: Scored, rivals: Mapping[str, Scored]
) -> str | None:
    if expected.metric not in run.metrics:
        return "is n/a, because this run lacks its signals"
    value = run.metrics[expected.metric]
    found = f"is {shown(value, metric)}"
    if value is None:
        return found
    if expected.max is not None and value > expected.max:
        return f"{found}, above the maximum of {shown(expected.max, metric)}"
    if expected.min is not None and value < expected.min:
        return f"{found}, below the minimum of {shown(expected.min, metric)}"
    if rival := rivals.get(expected.no_worse_than or ""):
        other = rival.metrics.get(expected.metric)
        if is_worse(value, other, metric):
            return f"{found}, worse than {rival.controller}'s {shown(other, metric)}"
    return None
