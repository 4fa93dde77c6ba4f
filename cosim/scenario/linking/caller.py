"""The program that drives a `Simulation`, as a part of the run.

Of the signals that it writes, an input stays an input, held at its first value. The rest, actuators
above all, are the ports of a controller, so that limits and protection apply to them. With
`as_controller` its inputs are such ports too: like an outer loop, it then makes no events.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cosim.plan import Samples, Steps
from cosim.plan.caller import CallerLaw
from cosim.scenario.linking.instance import InterfaceInstance, defaults_of
from cosim.scenario.reading import schema
from cosim.scenario.reading.controllers import DeclaredController
from cosim.scenario.reading.document import Place, named
from cosim.scenario.reading.parts import Parts
from cosim.scenario.reading.ports import Port

NAME = "caller"


class CallerPorts:
    """What the caller writes, sorted into inputs and commands."""

    def __init__(self, parts: Parts, instances: Sequence[InterfaceInstance]) -> None:
        writes, definition, self.place = parts.writes, parts.definition, named("writes")
        actuators = {name for one in instances for name in one.actuators}
        for source in (one.source for one in parts.plants):
            actuators.update(map(source.signal, source.definition.actuators))
        defaults = defaults_of(instances)
        scheduled = {
            port.signal: (given, port.place)
            for one in parts.plants
            for port, given in one.schedules.items()
        }

        def start(signal: str) -> tuple[Any, Place] | None:
            if signal in definition.inputs:
                return definition.inputs[signal], parts.top / "inputs" / signal
            if signal in scheduled:
                return scheduled[signal]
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
        inputs = () if parts.roles.as_controller else self.starts.keys() - actuators
        ports = tuple(Port(name, None, self.place) for name in writes if name not in inputs)
        law, read = CallerLaw(parts.roles.reads), (*parts.roles.reads, *parts.roles.watches)
        self.controller = DeclaredController(NAME, law, parts.period, (), ports, self.place)
        self.reads = [Port(x, None, self.place, optional=True) for x in read if x != "time"]
        """Whether the run has these is for the caller to check."""


def held(source: Steps | Samples) -> Steps:
    """An input that stays at its first value."""
    if isinstance(source, Steps):
        return Steps(source.signal, source.first)
    times, values = np.load(source.table.path)
    first = np.interp(0, times, values) if source.linear else values[times <= 0][-1]
    return Steps(source.signal, float(first))
