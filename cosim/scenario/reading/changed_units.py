"""Refuses a swap of plants after which a bare number would be in another unit."""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from cosim.errors import InputError
from cosim.fmi.model import Description
from cosim.formula import parse_formula
from cosim.scenario.reading.document import Document, Place
from cosim.scenario.reading.plant_source import PlantSource, parameters_in
from cosim.scenario.reading.ports import unit_of
from cosim.scenario.reading.quantities import unit_typed
from cosim.units import contradicts

_PORTS = ("input", "output")
_NO_LEVELS = ("from", "to", "over")
"""The keys whose numbers are times."""


def check_swap(
    scenario: Document, old: PlantSource, new: PlantSource, place: Place, *, is_revision: bool
) -> None:
    """A revision keeps the old plant's entry and its file."""
    own = ((key.removeprefix(f"{old.name}."), at) for key, at in parameters_in(scenario))
    given = dict([*(old.given if is_revision else ()), *own])
    signals = _signals(old) if is_revision or new.bare else {}
    for name, change in _changes(old.description, new.description):
        uses = [*_bare_uses(scenario.top, signals[name])] if name in signals else []
        remedy = "write them with their unit"
        if old.scope and (name in given or name in signals):  # a system's numbers are all bare
            uses, remedy = [old.place], f"check them, and then name it with --set plant.{old.name}"
        elif name in given and unit_typed(given[name].part.data) == "":
            uses = [given[name]]
        if uses:
            raise InputError(
                f"{place}: it has {name!r} in {change}, which changes the meaning of bare numbers "
                f"at {uses[0]}; {remedy}"
            )


def _changes(old: Description, new: Description) -> Iterator[tuple[str, str]]:
    for name, variable in old.variables.items():
        if (other := new.variables.get(name)) and other.unit != variable.unit:
            before, after = unit_of(variable), unit_of(other)
            if before and after and contradicts(before, after):
                yield name, f"{after} instead of {before}"


def _signals(source: PlantSource) -> dict[str, str]:
    """By variable, the signals that are in whatever unit the FMU has."""
    if source.bare:
        ports = {x: x for x, one in source.description.variables.items() if one.causality in _PORTS}
    else:
        mapped = [(x, one) for x, listed in source.definition.inputs.items() for one in listed]
        mapped += source.definition.outputs.items()
        ports = {port.variable: signal for signal, port in mapped if not port.unit}
    agreed = source.interface.signals if source.interface else {}
    return {name: source.signal(signal) for name, signal in ports.items() if signal not in agreed}


def _bare_uses(top: Place, signal: str) -> Iterator[Place]:
    """The entries of a scenario that may hold a bare number against a signal. Conditions cannot."""
    names = {signal}

    def entries(place: Place) -> Iterator[tuple[str, Place]]:
        keys = place.part.data if isinstance(place.part.data, Mapping) else ()
        return ((str(key), place / key) for key in keys)

    def reads(at: Place) -> bool:
        return any(re.search(rf"(?<![\w.]){re.escape(x)}(?!\w)", str(at.part.data)) for x in names)

    triggers = range(len((top / "triggers").part.data or ()))
    for values in top / "inputs", *(top / "triggers" / number / "set" for number in triggers):
        if _has_bare((values / signal).part.data):
            yield values / signal
    for section in "signals", "metrics":
        for name, at in entries(top / section):
            if reads(at) and _has_bare(at.part.data):
                yield at
            elif reads(at) and not (at / "unit").part.data:
                names.add(name)
    for _, run in entries(top / "expect"):
        yield from (at for name, at in entries(run) if name in names and _has_bare(at.part.data))


def _has_bare(data: Any) -> bool:
    if isinstance(data, Mapping):
        return any(_has_bare(value) for key, value in data.items() if key not in _NO_LEVELS)
    if isinstance(data, str):
        with suppress(ValueError):
            return any(isinstance(one, ast.Constant) for one in ast.walk(parse_formula(data).tree))
    return any(map(_has_bare, data)) if isinstance(data, list) else unit_typed(data) == ""
