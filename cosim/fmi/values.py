"""Moves values of every type between Python, buffers of doubles and an FMU."""

from collections import defaultdict
from collections.abc import Sequence
from ctypes import c_double, c_uint
from dataclasses import replace
from typing import Any, Literal

from cosim.errors import SimulationError
from cosim.fmi.component import WARNING, Component
from cosim.fmi.model import Variable, choices
from cosim.fmi.texts import number_of, text_of

Verb = Literal["Get", "Set"]
Members = Sequence[tuple[int, Variable]]
"""Variables, each with its position among the caller's values."""


class Batch:
    """The variables of one type, which one call gets or sets. An array travels whole."""

    def __init__(self, component: Component, verb: Verb, members: Members) -> None:
        first = members[0][1]
        if first.type not in component.TYPES:
            raise SimulationError(f"{first.name!r} is of type {first.type}, which is not supported")
        suffix, self.ctype = component.TYPES[first.type]
        self.function = verb + suffix
        self.places: list[tuple[int, int, Variable]] = []
        """Each variable, after its position among the caller's and its offset in `values`."""
        self.arrays: dict[int, tuple[int, Variable]] = {}
        """By reference, each array's offset and one of its elements."""
        references, size = [], 0
        for position, variable in members:
            offset, _ = self.arrays.get(variable.reference, (size, variable))
            if offset == size:
                references.append(variable.reference)
                size += len(variable.array) or 1
            if variable.array:
                self.arrays[variable.reference] = offset, variable
            self.places.append((position, offset + variable.index, variable))
        self.references = (c_uint * len(references))(*references)
        self.values = (self.ctype * size)()
        self.call = component.transfer(self.function, self.references, self.values)

    def is_plain(self) -> bool:
        """Whether the FMU can work on the caller's doubles directly."""
        return (
            self.ctype is c_double
            and len(self.values) == len(self.places)
            and all(position == offset and not v.negated for position, offset, v in self.places)
        )

    def store(self, source: Any, arrays: dict[int, list[Any]]) -> int:
        """Set the variables from `source`. `arrays` remembers the elements that it leaves out."""
        values = self.values
        for reference, (offset, element) in self.arrays.items():
            if reference not in arrays:
                arrays[reference] = [_as_start(element, start) for start in element.array]
            values[offset : offset + len(element.array)] = arrays[reference]
        for position, offset, variable in self.places:
            values[offset] = value = _encode(variable, source[position])
            if type(value) is int and values[offset] != value:
                raise _misfit(variable, value)
            if variable.array:
                arrays[variable.reference][variable.index] = value
        return self.call()

    def fetch(self, target: Any) -> int:
        """Get the variables into `target`."""
        status = self.call()
        for position, offset, variable in self.places if status <= WARNING else ():
            value = self.values[offset]
            if variable.type == "Boolean":
                value = bool(value) != variable.negated
            elif variable.type == "String":
                value = (value or b"").decode(errors="replace")
                value = value if isinstance(target, list) else number_of(value)
            elif variable.negated:
                value = -value
            target[position] = value
        return status


def batches(component: Component, verb: Verb, members: Members) -> list[Batch]:
    """One batch for each type among `members`."""
    by_type = defaultdict(list)
    for position, variable in members:
        by_type[variable.type].append((position, variable))
    return [Batch(component, verb, alike) for alike in by_type.values()]


def _as_start(element: Variable, start: Any) -> float | bytes:
    return _encode(replace(element, items=()), start or 0)


def _encode(variable: Variable, value: Any) -> float | bytes:
    """A number becomes the nearest integer, or true unless it is 0."""
    if variable.type == "String":
        return (value if isinstance(value, str) else text_of(value)).encode()
    if variable.type == "Boolean":
        return bool(value) != variable.negated
    try:
        number: float = float(value) if variable.type.startswith("Float") else round(value)
    except (TypeError, ValueError, OverflowError):
        raise _misfit(variable, value) from None
    if variable.items and not _is_item(variable, value):
        raise SimulationError(f"{variable.name!r} cannot be {value:g}; {choices(variable.items)}")
    return -number if variable.negated else number


def _is_item(variable: Variable, value: float) -> bool:
    return any(abs(value - number) < 1e-6 for _, number in variable.items)


def _misfit(variable: Variable, value: object) -> SimulationError:
    return SimulationError(f"{value!r} does not fit {variable.name!r}, of type {variable.type}")
