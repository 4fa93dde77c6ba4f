"""The inputs that tell a plant how another will change, as an interface's `rate_of` asks for.

A plant that knows the coming second's change needs no short steps to follow a drive cycle.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from cosim.errors import suggestion
from cosim.plan import Samples, Steps
from cosim.plan.logged_steps import steps_in
from cosim.scenario.linking.wiring import Wiring
from cosim.scenario.reading.inputs import stored
from cosim.scenario.reading.ports import SignalType


def with_rates(inputs: Sequence[Steps | Samples], wiring: Wiring) -> tuple[Steps | Samples, ...]:
    """`inputs`, with each such rate in place of its default, and its table taken each second."""
    found, setup = {one.signal: one for one in inputs}, wiring.setup
    chosen = {*setup.definition.inputs, *setup.triggered, *setup.writes}
    for instance in setup.instances:
        entries = instance.interface.definition.inputs
        for name, of in ((name, x.rate_of) for name, x in entries.items() if x.rate_of):
            if of not in entries:
                place = instance.interface.place / "inputs" / name / "rate_of"
                wiring.problems.add(place, f"no input {of!r}; {suggestion(of, entries)}")
            rate, table = instance.signal(name), found.get(instance.signal(of))
            if isinstance(table, Samples) and _may_be_interpolated(table, wiring):
                kinds = map(wiring.signals.type_of, (table.signal, rate))
                found[table.signal], rates = _by_second(table, *kinds, setup.timing.duration)
                if rate in found and rate not in chosen:
                    found[rate] = replace(rates, signal=rate)
    return tuple(found.values())


def _may_be_interpolated(table: Samples, wiring: Wiring) -> bool:
    """Unless `between: hold` is spelt out, or a trigger may take the input off its table."""
    is_held = not table.linear and "between" in wiring.given[table.signal][0].model_fields_set
    return not is_held and table.signal not in wiring.setup.triggered


@functools.lru_cache(maxsize=16)
def _by_second(
    table: Samples, kind: SignalType, of_rate: SignalType, duration: Fraction
) -> tuple[Samples, Samples]:
    """The values at each second, and their changes up to the next."""
    assert kind.unit and of_rate.unit
    times = np.arange(math.ceil(duration) + 2.0)
    values = np.interp(times, *np.load(table.table.path))
    rates = np.clip(np.diff(values) * kind.unit.factor / of_rate.unit.factor, *of_rate.plausible)
    times, values = times[:-1], values[:-1]
    steps = steps_in(table.signal, times, values, False, kind.unit)
    return (
        Samples(table.signal, stored(np.stack([times, values])), False, steps, table.file),
        Samples(table.signal, stored(np.stack([times, rates])), False, (), table.file),
    )
