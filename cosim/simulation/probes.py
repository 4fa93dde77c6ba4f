"""Signals and formulas as the engine looks at them while a run goes on."""

import functools
from collections.abc import Callable, Sequence

from cosim.engine.parts import NOW, Actor, Probe, Tap
from cosim.plan import Expression, Link
from cosim.simulation.expressions import function_of
from cosim.simulation.layout import Layout


def probe(layout: Layout, wanted: Sequence[str | Expression]) -> Probe:
    """It shows each of `wanted` as the trace will."""
    return [_one(layout, one) for one in wanted]


def _one(layout: Layout, wanted: str | Expression) -> Tap | Actor:
    function: Callable[..., Sequence[float]]
    if isinstance(wanted, Expression):
        function, signals = function_of(wanted), wanted.reads
    elif wanted == "time":  # the clock in the row counts the warm-up too
        return NOW
    elif layout.slots[wanted] in layout.clamping:
        function, signals = lambda _time, value: (value,), (wanted,)
    else:
        return layout.reading(Link(wanted))
    reads, booked = [layout.reading(Link(x)) for x in signals], [*map(Tap, layout.clamping)]
    if booked and booked[0] in reads:
        function = functools.partial(_with_passed, function, reads.index(booked[0]))
        reads.append(booked[1])
    return Actor(0, function, reads, ())


def _with_passed(
    function: Callable[..., Sequence[float]], position: int, time: float, *read: float
) -> Sequence[float]:
    """`function`, whose value at `position` is clamped time, booked until the last of `read`."""
    *values, until = read
    values[position] = round(values[position] - max(until - time, 0), 9)
    return function(time, *values)
