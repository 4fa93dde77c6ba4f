"""An environment's reward, from a formula or a function."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, SupportsFloat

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
    names = "time", *scenario.signals
    return Reward(names, lambda *values: (float(given(dict(zip(names, values, strict=True)))),))
