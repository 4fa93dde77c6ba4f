"""Moves values of every type between Python, buffers of doubles and an FMU."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from ctypes import Array, c_double, c_uint
from typing import Any, Literal

from cosim.errors import SimulationError
from cosim.fmi.component import WARNING, Component
from cosim.fmi.model import Call, Value, Variable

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


class Values:
    """The part of `Instance` that both kinds of FMU share."""

    def __init__(self, component: Component) -> None:
        self._component = component
        self._arrays: dict[int, list[Any]] = {}
        """What was last set, for the elements that a later call leaves out."""

    def set(self, values: Mapping[Variable, Value]) -> None:
        """Set variables of any type."""
        given = list(values.values())
        for batch in self._batches("Set", list(values)):
            self._component.check(self._store(batch, given), batch.function)

    def get(self, variables: Sequence[Variable]) -> list[Value]:
        """Get variables of any type."""
        values: list[Value] = [0.0] * len(variables)
        for batch in self._batches("Get", variables):
            self._component.before_get()
            self._component.check(_fetch(batch, values), batch.function)
        return values

    def writer(self, variables: Sequence[Variable], doubles: memoryview) -> Call:
        """The call that sets numeric `variables` from a writable buffer of as many doubles."""
        return self._mover("Set", variables, doubles, self._store)

    def reader(self, variables: Sequence[Variable], doubles: memoryview) -> Call:
        """The call that gets numeric `variables` into a writable buffer of as many doubles."""
        return self._mover("Get", variables, doubles, _fetch)

    def _mover(
        self,
        verb: Verb,
        variables: Sequence[Variable],
        doubles: memoryview,
        move: Callable[[Batch, Any], int],
    ) -> Call:
        numbers: Array[c_double] = (c_double * len(variables)).from_buffer(doubles)
        batches = self._batches(verb, variables)
        if len(batches) == 1 and batches[0].is_plain():
            return self._component.transfer(batches[0].function, batches[0].references, numbers)

        def move_all() -> int:
            worst = 0
            for batch in batches:
                status = move(batch, numbers)
                if not 0 <= status <= WARNING:
                    return status
                worst |= status
            return worst

        return move_all

    def _batches(self, verb: Verb, variables: Sequence[Variable]) -> list[Batch]:
        by_type = defaultdict(list)
        for position, variable in enumerate(variables):
            by_type[variable.type].append((position, variable))
        return [Batch(self._component, verb, members) for members in by_type.values()]

    def _store(self, batch: Batch, source: Any) -> int:
        values = batch.values
        for reference, (offset, element) in batch.arrays.items():
            if reference not in self._arrays:
                self._arrays[reference] = [_encode(element, start or 0) for start in element.array]
            values[offset : offset + len(element.array)] = self._arrays[reference]
        for position, offset, variable in batch.places:
            values[offset] = value = _encode(variable, source[position])
            if type(value) is int and values[offset] != value:
                raise SimulationError(f"{value} does not fit {variable.name!r}, an {variable.type}")
            if variable.array:
                self._arrays[variable.reference][variable.index] = value
        return batch.call()


def _fetch(batch: Batch, target: Any) -> int:
    status = batch.call()
    for position, offset, variable in batch.places if status <= WARNING else ():
        value = batch.values[offset]
        if variable.type == "Boolean":
            value = bool(value) != variable.negated
        elif variable.type == "String":
            value = (value or b"").decode(errors="replace")
        elif variable.negated:
            value = -value
        target[position] = value
    return status


def _encode(variable: Variable, value: Any) -> float | bytes:
    """A number becomes the nearest integer, or true unless it is 0."""
    if variable.type == "String":
        return str(value).encode()
    if variable.type == "Boolean":
        return bool(value) != variable.negated
    try:
        number = float(value) if variable.type.startswith("Float") else round(value)
    except (TypeError, ValueError, OverflowError):
        raise SimulationError(
            f"{value!r} does not fit {variable.name!r}, of type {variable.type}"
        ) from None
    return -number if variable.negated else number
