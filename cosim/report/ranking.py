"""Which metrics come first, and which runs of a sweep are the worst."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar, cast

import numpy as np

from cosim.metrics.expect import Miss, no_value
from cosim.outcome import Outcome
from cosim.plan import Metric, Scenario
from cosim.report.text import DIGITS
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


def values_of(result: Outcome, name: str) -> Array:
    """A metric of each run; NaN where there is none."""
    return np.array([run.metrics.get(name) for run in result.runs], dtype=float)


def margins(result: Outcome, name: str) -> Array:
    """A requirement's margin in each run; NaN where there is none."""
    found = (run.requirements.get(name) for run in result.runs)
    return np.array([one and one.margin for one in found], dtype=float)


def badness(result: Outcome, name: str) -> Array:
    """A metric of each run, turned so that more is worse."""
    sign = -1 if result.scenario.metrics[name].better == "higher" else 1
    values = (run.metrics.get(name, np.nan) for run in result.runs)
    return np.array([np.inf if value is None else sign * value for value in values])


@kept
def criteria(result: Outcome) -> list[Criterion]:
    """Those that tell runs apart: times that some run never reaches, other metrics, and margins."""
    metrics = ordered(result.scenario)
    found = [Criterion(name, badness(result, name)) for name in metrics if metrics[name].better]
    found.sort(key=lambda x: no_value(metrics[x.name]) == "undefined" or np.inf not in x.badness)
    found += [Criterion(name, -margins(result, name)) for name in required(result)]
    found = [Criterion(name, _as_shown(values)) for name, values in found]
    return [x for x in found if len(np.unique(x.badness[~np.isnan(x.badness)])) > 1]


def _as_shown(values: Array) -> Array:
    """Digits that nobody sees decide nothing."""
    with np.errstate(all="ignore"):
        step = 10 ** np.minimum(np.floor(np.log10(np.abs(values))) + 1 - DIGITS, 0)
        return np.where(step > 0, np.round(values / step) * step, values)


def _size(result: Outcome, miss: Miss) -> float:
    """By how much it is missed. Infinite if there is no number."""
    run = result.runs[miss.run]
    if miss.requirement:
        margin = run.requirements[miss.requirement].margin
        return math.inf if margin is None else -margin
    if (value := run.metrics.get(miss.metric)) is None:
        return math.inf
    sizes = [0.0]
    for one in result.scenario.expectations:
        if one.metric == miss.metric and one.controller in ("*", run.controller):
            sizes.append(0 if one.max is None else value - one.max)
            sizes.append(0 if one.min is None else one.min - value)
    return max(sizes)


@kept
def shortfalls(result: Outcome) -> dict[tuple[str, str | None], Array]:
    """For each metric and requirement that is missed, by how much in each run; NaN if it is not."""
    found = {}
    for miss in result.misses:
        if (key := (miss.metric, miss.requirement)) not in found:
            found[key] = np.full(len(result.runs), np.nan)
        found[key][miss.run] = _size(result, miss)
    return {key: _as_shown(sizes) for key, sizes in found.items()}


@kept
def _places(result: Outcome) -> list[tuple[float, ...]]:
    """For each run, a key that is larger for a worse one."""
    count = np.bincount([miss.run for miss in result.misses], minlength=len(result.runs))
    by = np.array([count, *shortfalls(result).values(), *(x.badness for x in criteria(result))])
    return [*map(tuple, np.where(np.isnan(by), -np.inf, by).T.tolist())]


@kept
def worst_cases(result: Outcome) -> list[int]:
    """The row of each controller's worst run that finished, unless all its runs are alike.

    That is the run with the most misses, then the largest, and then the worst by the `criteria`.
    """
    rows, places = dict[str, list[int]](), _places(result)
    for row, run in enumerate(result.runs):
        if run.error is None:
            rows.setdefault(run.controller, []).append(row)
    unlike = (own for own in rows.values() if any(places[row] != places[own[0]] for row in own))
    return [max(own, key=places.__getitem__) for own in unlike]


def worst_by(result: Outcome) -> str:
    """What decides the `worst_cases`, in words."""
    names = [one.name for one in criteria(result)]
    return ", then ".join(["misses"] * bool(result.misses) + names[:2])


@kept
def worst_misses(result: Outcome) -> list[Miss]:
    """All misses: the largest of each kind and controller, then the second largest, and so on."""
    sizes, places = shortfalls(result), _places(result)
    kinds: dict[object, list[Miss]] = {}
    for miss in result.misses:
        kind = result.runs[miss.run].controller, miss.metric, miss.requirement
        kinds.setdefault(kind, []).append(miss)
    for own in kinds.values():
        own.sort(key=lambda x: (sizes[x.metric, x.requirement][x.run], places[x.run]), reverse=True)
    return in_turns(kinds.values())


def in_turns(groups: Iterable[list[T]]) -> list[T]:
    """The first of each group, then the second of each, and so on."""
    return [one for turn in itertools.zip_longest(*groups) for one in turn if one is not None]


def most_telling(result: Outcome) -> list[int]:
    """The rows whose curves a reader wants first: the worst, and then those that miss most."""
    leading, missing = result.scenario.leading, [miss.run for miss in worst_misses(result)]
    by_metric = (int(np.nanargmax(x.badness)) for x in criteria(result) if x.name in leading)
    return list(dict.fromkeys([*worst_cases(result), *missing[:4], *by_metric, *missing]))
