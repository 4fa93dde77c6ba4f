"""Which metrics come first, and which runs of a sweep are the worst."""

import functools
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple, TypeVar, cast

import numpy as np

from cosim.outcome import Outcome
from cosim.plan import Metric, Scenario
from cosim.trace import Array

T = TypeVar("T")


class Criterion(NamedTuple):
    """A metric or a requirement by which runs can be ranked."""

    name: str
    badness: Array
    """For each run. It is infinite if the run has no value, and NaN if it cannot be ranked."""


def kept(function: Callable[[Outcome], T]) -> Callable[[Outcome], T]:
    """Keep a function's value with the result, as a cached property does. A sweep may be huge."""

    @functools.wraps(function)
    def once(result: Outcome) -> T:
        known, key = vars(result), f"_{function.__name__}"
        return cast(T, known[key] if key in known else known.setdefault(key, function(result)))

    return once


def ordered(scenario: Scenario) -> dict[str, Metric]:
    """Its metrics, with the leading ones first."""
    return {name: scenario.metrics[name] for name in (*scenario.leading, *scenario.metrics)}


def standing_out(scenario: Scenario) -> tuple[str, ...]:
    """The leading metrics, if there are others."""
    return scenario.leading if len(scenario.leading) < len(scenario.metrics) else ()


@kept
def measured(result: Outcome) -> dict[str, Metric]:
    """The metrics that some run of a sweep has. Diagnostics that are one number come last."""

    def is_dull(name: str) -> bool:
        values = (run.metrics[name] for run in result.runs if name in run.metrics)
        first = next(values)
        is_constant = first is not None and all(value == first for value in values)
        return is_constant and name not in result.scenario.leading

    metrics = ordered(result.scenario)
    names = (name for name in metrics if any(name in run.metrics for run in result.runs))
    return {name: metrics[name] for name in sorted(names, key=is_dull)}


@kept
def required(result: Outcome) -> list[str]:
    """The names of its requirements."""
    return list(dict.fromkeys(name for run in result.runs for name in run.requirements))


def badness(result: Outcome, name: str) -> Array:
    """A metric of each run, turned so that more is worse."""
    sign = -1 if result.scenario.metrics[name].better == "higher" else 1
    values = (run.metrics.get(name, np.nan) for run in result.runs)
    return np.array([np.inf if value is None else sign * value for value in values])


@kept
def criteria(result: Outcome) -> list[Criterion]:
    """Those that tell runs apart: first what is missed, and then the metrics in their order."""
    metrics = (name for name, metric in ordered(result.scenario).items() if metric.better)
    found = [Criterion(name, badness(result, name)) for name in metrics]
    for name in required(result):
        margins = [(one := run.requirements.get(name)) and one.margin for run in result.runs]
        found.append(Criterion(name, -np.array(margins, dtype=float)))
    missed = {miss.requirement or miss.metric for miss in result.misses}
    telling = (x for x in found if len(np.unique(x.badness[~np.isnan(x.badness)])) > 1)
    return sorted(telling, key=lambda one: one.name not in missed)


@kept
def worst_cases(result: Outcome) -> list[int]:
    """The row of each controller's worst run that finished, unless all its runs are alike.

    That is the run with the most misses and, of those, the worst by the `criteria` in turn.
    """
    misses, rows = Counter(miss.run for miss in result.misses), dict[str, list[int]]()
    for row, run in enumerate(result.runs):
        if run.error is None:
            rows.setdefault(run.controller, []).append(row)
    count = np.array([misses[row] for row in range(len(result.runs))], dtype=float)
    by, worst = [count, *(one.badness for one in criteria(result))], []
    for own in rows.values():
        left = np.array(own)
        for values in by:
            scores = np.where(np.isnan(values[left]), -np.inf, values[left])
            left = left[scores == scores.max()]
        worst += [int(left[0])] * (len(left) < len(own))
    return worst


def worst_by(result: Outcome) -> str:
    """What decides the `worst_cases`, in words."""
    names = [one.name for one in criteria(result)]
    return ", then ".join(["misses"] * bool(result.misses) + names[:2])


def most_telling(result: Outcome) -> list[int]:
    """The rows whose curves a reader wants first: the worst, and then those that miss."""
    leading = result.scenario.leading
    by_metric = (int(np.nanargmax(x.badness)) for x in criteria(result) if x.name in leading)
    rows = [*worst_cases(result), *by_metric, *(miss.run for miss in result.misses)]
    return list(dict.fromkeys(rows))
