"""Keeps the meaning of the bare numbers in interfaces and plant files, whatever the run's units.

Those files were written for the interface's units. A run may have a signal in another, if a plant
renames it or if another interface names it first.
"""

import re
from dataclasses import replace
from typing import TypeVar

from cosim.scenario.linking.formulas import Computed, Formulas
from cosim.scenario.linking.signals import Signals
from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.interface import Interface
from cosim.scenario.reading.plant_source import PlantSource
from cosim.scenario.reading.ports import Port
from cosim.units import SAME, Unit

Ranged = TypeVar("Ranged", bound=schema.Range)

_NUMBER = re.compile(r"\b\d")


class InterfaceUnits:
    """Converts for the formulas and ranges of one run. What it does to a plant file is noted."""

    def __init__(self, signals: Signals, formulas: Formulas, notes: list[str]) -> None:
        self._signals, self._formulas, self._notes = signals, formulas, notes
        self._written_for: dict[str, Interface] = {}

    def of_interface(self, interface: Interface, signal: str) -> None:
        """Note that the formula for `signal` is an interface's."""
        self._written_for[signal] = interface

    def of_plant_file(self, source: PlantSource, signal: str, place: Place) -> None:
        """Note a plant's formula, unless it has no numbers and so converts by itself."""
        formula = self._formulas.all.get(signal)
        by_hand = formula and (formula.convert is False or _NUMBER.search(formula.text))
        if source.interface and by_hand and not source.knows_renames(place):
            self._written_for[signal] = source.interface

    def convert_operands(self) -> None:
        """Give those formulas their operands in the interface's units, once all ports are known."""
        signals, formulas = self._signals, self._formulas
        for signal, interface in self._written_for.items():
            formula = formulas.all[signal]
            operands = dict(formula.operands)
            for name, port in formula.operands.items():
                said = interface.signals.get(name)
                if said is None or (way := signals.way(said.unit, port.signal)) == SAME:
                    continue
                copy = Port(f"{port.signal}_in_{said.unit}", said.unit, port.place, way.inverse())
                if copy.signal not in signals.writers:
                    formulas.add(Computed("x", {"x": port}, copy, convert=False))
                operands[name] = replace(port, signal=copy.signal)
                if port.place.document is not interface.place.document:
                    self._note(port.signal, said.unit, port.place)
            formulas.all[signal] = replace(formula, operands=operands)

    def with_units(self, source: PlantSource, name: str, entry: Ranged, place: Place) -> Ranged:
        """What a plant file says of a signal, with its interface's unit on each bare number."""
        said = source.interface.signals.get(name) if source.interface else None
        if said is None or self._signals.way(said.unit, source.signal(name)) == SAME:
            return entry
        bare = {
            key: f"{value} {said.unit}"
            for key, value in vars(entry).items()
            if type(value) in (int, float) and not source.knows_renames(place / key)
        }
        if bare:
            self._note(source.signal(name), said.unit, place)
        return entry.model_copy(update=bare)

    def _note(self, signal: str, unit: Unit, place: Place) -> None:
        entry = ".".join(map(str, place.keys))
        self._notes.append(f"a plant file's {entry} takes {signal} in {unit}, its interface's unit")
