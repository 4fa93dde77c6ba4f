"""Computes a condition or a reward from the signals of one instant."""

import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from cosim.errors import SimulationError
from cosim.formula import compile_formula, parse_formula
from cosim.metrics.reduction import Rowwise
from cosim.plan import DerivedSignal, Expression
from cosim.plan.view import viewed
from cosim.trace import Trace


def function_of(expression: Expression) -> Callable[..., tuple[float]]:
    """A function of the time and the expression's `reads`, which gives a tuple of one result.

    It keeps no state. `ValueError` if it would need more than the present instant.
    """
    named = parse_formula(expression.text).signals
    given = ["time", *expression.reads]
    derived = [(one, _rowwise(one)) for one in expression.derived]
    arguments = [*given, *(one.signal for one in expression.derived)]

    def fail(error: Exception) -> NoReturn:
        raise SimulationError(f"{expression.text}: {error}; guard it with min or max") from None

    positions = [named.index(name) if name in named else None for name in arguments]
    unchecked = compile_formula(expression.code, positions, fail)
    presumed = [(arguments.index(one.name), one) for one in expression.presumptions]

    def checked(*values: float) -> tuple[float]:
        for position, one in presumed:
            value, (low, high) = values[position], one.plausible
            if value and (value < low or value > high):  # NaN is no value, and passes
                raise SimulationError(one.complaint)
        return unchecked(*values)

    compute = checked if presumed else unchecked

    def with_derived(*values: float) -> tuple[float]:
        columns = dict(zip(given, np.array(values)[:, np.newaxis], strict=True))
        for one, function in derived:
            instant = viewed(Trace(columns, {}), one.aliases)
            columns[one.signal] = one.scale * function(instant, *one.arguments)
        return compute(*(float(column[0]) for column in columns.values()))

    function = with_derived if derived else compute

    def with_unset(*values: float) -> tuple[float]:
        if values[0]:
            return function(*values)
        pairs = zip(given, values, strict=True)
        return function(*(math.nan if name in expression.unset else x for name, x in pairs))

    return with_unset if expression.unset else function


def check_function(expression: Expression) -> None:
    """Raise what `function_of` would. That may import a user's code."""
    function_of(expression)


def _rowwise(derived: DerivedSignal) -> Rowwise:
    function: Any = derived.function if callable(derived.function) else derived.function.load()
    if not isinstance(function, Rowwise):
        raise ValueError(
            f"{derived.signal} is derived from more than one instant, and so is known only after "
            "the run; write it as a formula under `signals`"
        )
    return function
