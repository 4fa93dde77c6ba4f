"""An environment's reward, from a formula or a function."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple, SupportsFloat

from cosim.plan import Job
from cosim.scenario.linking.expressions import expression
from cosim.scenario.loader import LoadedScenario
from cosim.simulation.expressions import function_of

Given = str | Callable[[Mapping[str, float]], SupportsFloat]


class Reward(NamedTuple):
    """A function of some true signals, which gives a tuple of the one result."""

    reads: tuple[str, ...]
    function: Callable[..., tuple[float]]


def compiled(given: Given, scenario: LoadedScenario) -> Reward:
    """From a formula, or from a function of a dict. `ValueError` says what is wrong."""
    if isinstance(given, str):
        formula = expression(given, scenario.jobs[0])
        return Reward(("time", *formula.reads), function_of(formula))
    if not callable(given):
        raise ValueError(f"it cannot be {given!r}; give a formula, or a function of the signals")
    names = readable(scenario.jobs[0])
    return Reward(names, lambda *values: (float(given(dict(zip(names, values, strict=True)))),))


def readable(job: Job) -> tuple[str, ...]:
    """The time, and all signals but those that are known only after the run."""
    late = {one.signal for one in job.series}
    for name in tuple(late):
        with suppress(ValueError):
            function_of(expression(name, job))
            late.remove(name)
    return tuple(name for name in job.units if name not in late)
