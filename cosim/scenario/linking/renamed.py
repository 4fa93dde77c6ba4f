"""Signals that a plant's `rename` has taken away from the names that its interface knows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from cosim.errors import Problems
from cosim.plan import Link
from cosim.scenario.linking.instance import Instance
from cosim.scenario.linking.signals import Signals, SignalType
from cosim.scenario.reading.interface import Signal, agreed_signals
from cosim.scenario.reading.parts import Parts
from cosim.scenario.reading.ports import Port
from cosim.units import SAME, Affine, Unit, conversion


class RenamedSignals(Signals):
    """Signals, among them renamed ones.

    Such a signal has the unit of its ports, as any other with a name of the scenario's own: that
    is what the scenario's formulas, bare numbers and baselines are in. So all that its interface
    says of it is converted. Only if no port has a unit does it get the interface's.
    """

    def __init__(
        self,
        agreed: Mapping[str, Signal],
        renamed: Mapping[str, Signal],
        stated: Callable[[str], Unit | None],
        problems: Problems,
    ) -> None:
        super().__init__(agreed, stated, problems)
        self.renamed = {name: one for name, one in renamed.items() if name not in agreed}

    def type_of(self, signal: str) -> SignalType:
        """The type of a signal, once all ports have been added."""
        kind = super().type_of(signal)
        if (said := self.renamed.get(signal)) is None:
            return kind
        low, high = map(self.way(said.unit, signal), said.plausible)
        return replace(kind, unit=kind.unit or said.unit, plausible=(low, high))

    def way(self, unit: Unit, signal: str) -> Affine:
        """From an interface's `unit` for a signal to the one that it has in the run."""
        kind = super().type_of(signal)
        try:
            return conversion(unit, kind.unit or unit, difference=kind.difference)
        except ValueError:  # linking its ports reports that, with the place
            return SAME

    def link(self, port: Port) -> Link:
        """How a port's numbers become its signal's. An FMU's must fit its interface."""
        said = self.renamed.get(port.signal)
        if said and port.variable:
            Signals({port.signal: said}, lambda _: None, self.problems).link(port)
        return super().link(port)


def signals_of(
    parts: Parts,
    instances: Sequence[Instance],
    stated: Callable[[str], Unit | None],
    problems: Problems,
) -> RenamedSignals:
    """A run's signals. A renamed setpoint that is no plant's port has its interface's unit."""
    agreed, renamed = agreed_signals(parts.interfaces), dict[str, Signal]()
    ports = {x.signal for one in parts.plants for x in one.inputs + one.outputs + one.first_values}
    for one in instances:
        setpoints = set(map(one.signal, one.interface.definition.setpoints)) - ports
        for signal, said in one.signals():
            (agreed if signal in setpoints else renamed).setdefault(signal, said)
    return RenamedSignals(agreed, renamed, stated, problems)
