"""Signals that a plant's `rename` has taken away from the names that its interface knows."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from cosim.errors import Problems
from cosim.plan import Link
from cosim.scenario.linking.instance import Instance
from cosim.scenario.linking.signals import Signals, SignalType
from cosim.scenario.reading.interface import Signal, agreed_signals
from cosim.scenario.reading.ports import Port
from cosim.units import SAME, Affine, Unit, conversion

if TYPE_CHECKING:
    from cosim.scenario.linking.wiring import Setup, Wiring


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
    setup: "Setup", stated: Callable[[str], Unit | None], problems: Problems
) -> RenamedSignals:
    """A run's signals. A renamed setpoint that is no plant's port has its interface's unit."""
    agreed, renamed = agreed_signals(setup.interfaces), dict[str, Signal]()
    ports = {x.signal for one in setup.plants for x in one.inputs + one.outputs + one.first_values}
    for one in setup.instances:
        setpoints = set(map(one.signal, one.interface.definition.setpoints)) - ports
        for signal, said in one.signals():
            (agreed if signal in setpoints else renamed).setdefault(signal, said)
    return RenamedSignals(agreed, renamed, stated, problems)


def check_renames(wiring: "Wiring", instance: Instance) -> None:
    """Refuse a rename that cuts a connection, where a default would take its place unseen."""
    signals, source = wiring.signals, instance.source
    siblings = [x for x in wiring.setup.instances if x.interface is instance.interface]
    for old, new in instance.names.items():
        if old in instance.interface.definition.outputs or old not in instance.interface.signals:
            continue
        if any(one.signal(old) == old or old in one.names.values() for one in siblings):
            continue
        place, cause = source.place / "rename" / old, f"plant {source.name!r} calls {old} {new!r}"
        taking = [block for block, port in signals.readers.get(old, ()) if port.variable]
        if old in signals.writers and new not in signals.writers:
            wiring.problems.add(
                place,
                f"{cause}, which nothing writes, while {signals.writers[old][0]} writes {old!r}; "
                f"write {new!r} too, or remove the rename",
            )
        elif old in wiring.commanded and not taking and old in instance.interface.actuators:
            wiring.problems.add(
                place,
                f"{cause}, but {signals.writers[old][0]} writes {old!r}; "
                f"connect them under `signals`, as in `{new}: {old}`, or remove the rename",
            )
        elif taking and old not in signals.writers and new in wiring.offered:
            wiring.problems.add(
                place,
                f"{cause}, so its interface no longer makes {old!r} for {taking[0]}; "
                f"rename it there too, or add `{old}` under `inputs`",
            )
        elif taking and old not in signals.writers and new in signals.writers:
            wiring.notes.append(f"{cause}, so {taking[0]} gets the default of {old}")
        elif old in wiring.setup.definition.inputs and not taking:
            wiring.notes.append(f"{cause}, so it does not take the input {old}")
