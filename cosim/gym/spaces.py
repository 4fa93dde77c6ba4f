"""The ranges of an environment's actions and observations, over all cases of its scenario."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Space

from cosim.controller import Limits
from cosim.errors import InputError, Problems, suggestion
from cosim.gym.rewards import readable
from cosim.plan import Job
from cosim.scenario.linking.signals import SignalType
from cosim.scenario.loader import LoadedScenario
from cosim.trace import Array
from cosim.units import any_unit
from cosim.units.quantities import parse_quantity

Range = tuple[float, float]
Chosen = str | Sequence[str] | Mapping[str, Sequence[float | str] | None]
"""Signals by name; in a mapping, each with the range that the user states, or None."""

UNBOUNDED = -math.inf, math.inf


def by_name(chosen: Chosen, argument: str) -> dict[str, Any]:
    """The stated range of each signal, or None."""
    if isinstance(chosen, set | frozenset):
        raise InputError(f"{argument} cannot be a set, since their order matters; give a list")
    names = [chosen] if isinstance(chosen, str) or not isinstance(chosen, Iterable) else [*chosen]
    if not names or not all(isinstance(name, str) and names.count(name) == 1 for name in names):
        raise InputError(f"{argument} cannot be {chosen!r}; name some signals, each of them once")
    return dict(chosen) if isinstance(chosen, Mapping) else dict.fromkeys(names)


def action_ranges(
    stated: Mapping[str, Any], scenario: LoadedScenario, problems: Problems
) -> list[Range]:
    """For each action, the range in which its actuator runs, or that its interface allows."""
    ranges = []
    for name, given in stated.items():
        with problems.at(f"actions: {name}"):
            known = _hull((one.min, one.max) for job in scenario.jobs for one in _limits(job, name))
            ranges.append(known if given is None else _parsed(given, name, scenario))
            if not all(map(math.isfinite, ranges[-1])):
                raise ValueError(
                    "nothing gives its range; state it, as in "
                    f"actions={{{name!r}: (low, high)}}, or give the plant an actuator with limits"
                )
    return ranges


def observation_ranges(
    stated: Mapping[str, Any], scenario: LoadedScenario, problems: Problems
) -> list[Range]:
    """For each observation, the range that it cannot leave, unless the user states one."""
    ranges, known = [], readable(scenario.jobs[0])
    for name, given in stated.items():
        with problems.at(f"observations: {name}"):
            if name not in known:
                raise ValueError(f"a running episode has no such signal; {suggestion(name, known)}")
            if given is None:
                ranges.append(_hull(_reach(job, name, scenario) for job in scenario.jobs))
            else:
                ranges.append(_parsed(given, name, scenario))
    return ranges


def _reach(job: Job, name: str, scenario: LoadedScenario) -> Range:
    """Only limits that are enforced count: a plant or a sensor may show anything."""
    if name == "time":
        return 0.0, float(job.duration)
    if any(sensor.signal == name for sensor in job.sensors):
        return UNBOUNDED
    if any(source.signal == name for source in job.inputs):
        return scenario.signals[name].plausible
    start = job.start_values.get(name)
    return _hull(
        (end, end)
        for limits in _limits(job, name)
        for end in (limits.min, limits.max, limits.off, start)
        if end is not None
    )


def _limits(job: Job, name: str) -> Iterator[Limits]:
    for control in job.controls:
        for link, limits in zip(control.writes, control.limits, strict=True):
            if link.signal == name:
                yield limits


def _parsed(given: Any, name: str, scenario: LoadedScenario) -> Range:
    if isinstance(given, str) or np.shape(given) != (2,):
        raise ValueError(f"{given!r} is no range; give a pair, as in ('0 degC', '60 degC')")
    unit = scenario.jobs[0].units[name]
    kind = scenario.signals.get(name) or SignalType(any_unit(unit) if unit else None)
    low, high = (parse_quantity(end, kind.unit, difference=kind.difference) for end in given)
    if low >= high:
        raise ValueError(f"the range from {low:g} to {high:g} is empty; put the lower end first")
    return low, high


def _hull(ranges: Iterable[Range]) -> Range:
    lows, highs = zip(*(list(ranges) or [UNBOUNDED]), strict=True)
    return min(lows), max(highs)


def box(ranges: Sequence[Range]) -> Space[Array]:
    """In doubles, so that a policy sees here exactly what it would see as a controller."""
    low, high = np.array(ranges, dtype=float).reshape(-1, 2).T
    space: Space[Any] = Box(low, high, dtype=np.float64)
    return space
