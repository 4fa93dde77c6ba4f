"""The strings and clocks of a bare FMU are signals only where something deals with them."""

from collections.abc import Sequence
from dataclasses import replace

from cosim.scenario.linking.instance import written_by
from cosim.scenario.reading.parts import Parts
from cosim.scenario.reading.plant import ConfiguredPlant


def with_used_ports(plants: Sequence[ConfiguredPlant], parts: Parts) -> list[ConfiguredPlant]:
    """The plants with those spare inputs that are written, and spare outputs that are read."""
    written = {*parts.definition.inputs, *parts.definition.signals, *parts.writes}
    written.update(port.signal for one in (*parts.always, *parts.compared) for port in one.writes)
    written.update(*map(written_by, plants))
    written.update(port.signal for one in plants for port in one.spare_outputs)
    read = {port.signal for one in plants for port in one.inputs + one.spare_inputs}
    return [
        replace(
            one,
            inputs=(*one.inputs, *(x for x in one.spare_inputs if x.signal in written)),
            outputs=(*one.outputs, *(x for x in one.spare_outputs if x.signal in read)),
        )
        for one in plants
    ]
