"""An environment's reward, from a formula or a function."""

import ast
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, SupportsFloat

from cosim.formula import parse_formula
from cosim.plan import Expression, Job
from cosim.scenario.linking.expressions import expression, units_of
from cosim.scenario.loader import LoadedScenario
from cosim.simulation.expressions import function_of
from cosim.units import parse_unit

Given = str | Callable[[Mapping[str, float]], SupportsFloat]


class Reward(NamedTuple):
    """A function of some true signals, which gives a tuple of the one result."""

    reads: tuple[str, ...]
    function: Callable[..., tuple[float]]


def named_in(given: Given) -> tuple[str, ...]:
    """The signals that a formula names. `compiled` says what is wrong with it."""
    with suppress(ValueError):
        return parse_formula(given).signals if isinstance(given, str) else ()
    return ()


def compiled(given: Given, scenario: LoadedScenario) -> Reward:
    """From a formula, or from a function of a dict. `ValueError` says what is wrong."""
    if isinstance(given, str):
        formula = _in_plain_unit(given, scenario.jobs[0])
        function_of(formula)  # which refuses signals that are known only after the run
        # Derived signals are read like any other, since each case may derive them in its own way.
        reads = tuple(name for name in named_in(given) if name != "time")
        return Reward(("time", *reads), function_of(replace(formula, reads=reads, derived=())))
    if not callable(given):
        raise ValueError(f"it cannot be {given!r}; give a formula, or a function of the signals")
    names = readable(scenario.jobs[0])
    return Reward(names, lambda *values: (float(given(dict(zip(names, values, strict=True)))),))


def _in_plain_unit(text: str, job: Job) -> Expression:
    """Nobody sees a reward's unit, so it may not depend on how the formula is ordered."""
    found, parsed, units = expression(text, job), parse_formula(text), units_of(job)
    if (unit := found.unit) is None:
        return found
    read = [one for name in parsed.signals if (one := units[name])]
    sizes = {(one.dimension, one.factor): one for one in read}
    if not unit.dimension:
        is_mixed = sum(not dimension for dimension, _ in sizes) > 1
        return expression(text, job, parse_unit("1")) if is_mixed and unit.factor != 1 else found
    kin = next((one for one in read if one.dimension == unit.dimension), None)
    operations = (x for x in ast.walk(parsed.tree) if isinstance(x, ast.BinOp))
    divisors = (x.right for x in operations if isinstance(x.op, ast.Div))
    is_scaled = any(isinstance(x, ast.Name) and x.id in parsed.literals for x in divisors)
    if len(sizes) > len({dimension for dimension, _ in sizes}) or (is_scaled and not kin):
        raise ValueError(
            f"it is no pure number, and its signals leave open which unit like {unit} is meant; "
            "divide each term by its whole scale, as in power / 1 kW"
        )
    if kin is None or math.isclose(kin.factor, unit.factor):
        return found
    return expression(text, job, kin)


def readable(job: Job) -> tuple[str, ...]:
    """The time, and all signals but those that are known only after the run."""
    late = {one.signal for one in job.series}
    for name in tuple(late):
        with suppress(ValueError):
            function_of(expression(name, job))
            late.remove(name)
    return tuple(name for name in job.units if name not in late)
