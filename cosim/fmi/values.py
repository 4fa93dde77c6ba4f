"""Moves values of every type between Python, buffers of doubles and an FMU."""

from collections import defaultdict
from collections.abc import Sequence
from ctypes import c_double, c_uint
from typing import Any, Literal

from cosim.errors import SimulationError
from cosim.fmi.component import WARNING, Component
from cosim.fmi.model import Variable

Verb = Literal["Get", "Set"]


class Batch:
    """The variables of one type, which one call gets or sets. An array travels whole."""

    def __init__(
        self, component: Component, verb: Verb, members: Sequence[tuple[int, Variable]]
    ) -> None:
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
                arrays[reference] = [_encode(element, start or 0) for start in element.array]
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
            elif variable.negated:
                value = -value
            target[position] = value
        return status


def batches(component: Component, verb: Verb, variables: Sequence[Variable]) -> list[Batch]:
    """One batch for each type among `variables`."""
    by_type = defaultdict(list)
    for position, variable in enumerate(variables):
        by_type[variable.type].append((position, variable))
    return [Batch(component, verb, members) for members in by_type.values()]


def _encode(variable: Variable, value: Any) -> float | bytes:
    """A number becomes the nearest integer, or true unless it is 0."""
    if variable.type == "String":
        return str(value).encode()
    if variable.type == "Boolean":
        return bool(value) != variable.negated
    try:
        number: float = float(value) if variable.type.startswith("Float") else round(value)
    except (TypeError, ValueError, OverflowError):
        raise _misfit(variable, value) from None
    return -number if variable.negated else number


def _misfit(variable: Variable, value: object) -> SimulationError:
    return SimulationError(f"{value!r} does not fit {variable.name!r}, of type {variable.type}")
