"""Ties columns to an interface's signals, so that a learned plant can replace another."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from cosim.errors import Problems, suggestion
from cosim.identify.dataset import Dataset, Measurand
from cosim.scenario.reading import catalog
from cosim.scenario.reading.document import from_python
from cosim.scenario.reading.interface import Interface, load_interface
from cosim.tables.headings import loosely
from cosim.tables.unit_words import unit_in_name
from cosim.units import conversion


def named_interface(name: str) -> Interface:
    """A shipped interface, or one in a file."""
    problems = Problems()
    with problems.at("--interface"):
        path = catalog.find("interface", name, from_python({}, "--interface").top)
    problems.raise_any()
    return load_interface(path)


def signal_of(column: str, signals: Iterable[str]) -> str | None:
    """The signal that a column stands for: `Cabin Temperature` is `cabin_temperature`."""
    names = {loosely(column), loosely(unit_in_name(column)[0])}
    return next((signal for signal in signals if loosely(signal) in names), None)


def columns_among(names: Sequence[str], signals: Iterable[str]) -> list[str]:
    """The columns that stand for one of `signals`, in the order of those."""
    return [name for signal in signals for name in names if signal_of(name, [signal])]


def recognised(data: Dataset) -> Interface | None:
    """The one shipped interface that has every state as an output and every input as an input."""

    def fits(variables: Sequence[Measurand], signals: Iterable[str]) -> bool:
        return all(variable.unit and variable.name in signals for variable in variables)

    found = [
        interface
        for interface in map(load_interface, catalog.shipped("interface").values())
        if fits(data.states, interface.definition.outputs)
        and fits(data.inputs, interface.definition.inputs)
    ]
    return found[0] if len(found) == 1 else None


def under_interface(data: Dataset, interface: Interface) -> Dataset:
    """`data`, checked against the interface, which also gives the units that columns lack."""
    problems, notes = Problems(), list(data.notes)

    def checked(variable: Measurand) -> Measurand:
        if (signal := signal_of(variable.name, interface.signals)) is None:
            notes.append(
                f"{variable.name!r} is no signal of the interface {interface.name!r}, so it keeps "
                f"its own name in plant.yaml; {suggestion(variable.name, interface.signals)}"
            )
            return variable
        unit = interface.signals[signal].unit
        if variable.unit is None:
            notes.append(f"{variable.name!r} has no unit and is taken to be in {unit}")
            return replace(variable, unit=str(unit), declared=True)
        with problems.at(f"column {variable.name!r}"):
            conversion(variable.measure, unit)
        return variable

    states, inputs = tuple(map(checked, data.states)), tuple(map(checked, data.inputs))
    problems.raise_any()
    return replace(data, states=states, inputs=inputs, notes=tuple(notes))
