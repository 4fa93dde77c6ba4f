"""The program that drives a `Simulation`, as a part of the run.

Of the signals that it writes, an input stays an input, held at its first value. The rest, actuators
above all, are the ports of a controller, so that limits and protection apply to them.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from cosim.plan import Samples, Steps
from cosim.plan.caller import CallerLaw
from cosim.scenario.linking.instance import Instance, defaults_of
from cosim.scenario.reading import controllers, plant, schema
from cosim.scenario.reading.document import Place, from_python
from cosim.scenario.reading.ports import Port

NAME = "caller"


class Caller:
    """What the caller writes, sorted into inputs and commands."""

    def __init__(
        self,
        writes: Sequence[str],
        period: Fraction,
        definition: schema.ScenarioFile,
        top: Place,
        plants: Sequence[plant.Unwired],
        instances: Sequence[Instance],
    ) -> None:
        self.writes, self.place = writes, from_python({}, "writes").top
        actuators = {name for one in instances for name in one.actuators}
        for source in (one.source for one in plants):
            actuators.update(map(source.signal, source.definition.actuators))
        defaults = defaults_of(instances)

        def start(signal: str) -> tuple[Any, Place] | None:
            if signal in definition.inputs:
                return definition.inputs[signal], top / "inputs" / signal
            if signal in actuators or not (agreed := defaults.get(signal)):
                return None
            if not isinstance(agreed.default, str):
                return f"{agreed.default!r} {agreed.unit}", self.place
            units = (x.unit for one in instances for n, x in one.signals() if n == agreed.default)
            found = start(agreed.default) if next(units, None) == agreed.unit else None
            if found and isinstance(column := found[0], schema.CsvInput):
                update = {"column": column.column or agreed.default}
                return column.model_copy(update=update), found[1]
            return found

        self.starts = {signal: found for signal in writes if (found := start(signal))}
        """For each signal that has one, the input that gives its first value."""
        self.inputs = [signal for signal in self.starts if signal not in actuators]
        ports = tuple(Port(name, None, self.place) for name in writes if name not in self.inputs)
        self.controller = controllers.Unwired(NAME, CallerLaw(), period, (), ports, self.place)


def held(source: Steps | Samples) -> Steps:
    """An input that stays at its first value."""
    if isinstance(source, Steps):
        return Steps(source.signal, source.first)
    times, values = np.load(source.table.path)
    first = np.interp(0, times, values) if source.linear else values[times <= 0][-1]
    return Steps(source.signal, float(first))
