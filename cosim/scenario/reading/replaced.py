"""What a value has to know of those that it replaces, since the scenario was written for them.

Whether their unit matters shows only when the run is linked: an interface or a plant may give the
signal another. So a new input or parameter remembers the earlier ones, and is held against them.
"""

import contextlib
import math
from collections.abc import Iterable, Iterator
from typing import Any

from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Document, Keys
from cosim.scenario.reading.quantities import unit_typed
from cosim.units import Unit, parse_quantity, split_quantity

_NO_VALUES = ("over", "unit", "scale", "offset")


def remembering(new: Document, old: Document, *, extends: bool = False) -> Document:
    """The scenario `new`, whose values know those of `old` that were written in another unit."""
    for keys in _replaced(new, old, ()):
        now, before = new.at(keys), old.at(keys)
        known: dict[str, Document] = {}
        for one in (*before.earlier, before, *now.earlier):
            if one.sets_unit:
                known.pop(spelling_of(one), None)
            known.setdefault(spelling_of(one), one)
        if known.keys() != {spelling_of(now)}:
            sets_unit = extends and bool(spelling_of(now))
            part = Document(now.data, now.origin, now.parts, (*known.values(),), sets_unit)
            new = new.with_value(keys, now.data, part.top)
    return new


def _replaced(new: Document, old: Document, keys: Keys) -> Iterator[Keys]:
    """The inputs and parameters that both have, and that are not the very same."""
    if keys[:-1] == ("inputs",) or keys[-2:-1] == ("parameters",):
        yield keys
    elif isinstance(new.data, dict) and isinstance(old.data, dict):
        for key in new.data if keys else new.data.keys() & {"inputs", "parameters", "plant"}:
            if key in old.data and new.parts[key] is not old.parts[key]:
                yield from _replaced(new.parts[key], old.parts[key], (*keys, key))


def check_bare(value: Any, replaced: Iterable[Document], unit: Unit, *, difference: bool) -> None:
    """Refuse a bare number that fits the replaced value better in that one's unit than in `unit`.

    So a 2 in place of 1 kW is no 2 W, and a 35 in place of 20 degC no 35 K. A 500 is in W.
    """
    old = [one for document in replaced for one in quantities_in(document.data)]
    stated = [one for one in old if unit_typed(one)]
    if not stated:
        return
    largest = max(stated, key=lambda one: abs(split_quantity(one)[0]))
    spelling = unit_typed(largest)
    for bare in (one for one in quantities_in(value) if not unit_typed(one) and one not in old):
        numbers: list[float] = []
        with contextlib.suppress(ValueError):  # What was replaced need not be sound.
            texts = bare, f"{bare} {spelling}", largest, f"0 {spelling}"
            numbers = [parse_quantity(text, unit, difference=difference) for text in texts]
        if numbers and _fits_better(*numbers):
            raise ValueError(
                f"a bare number is in {unit} here, but this replaces {largest}; "
                f"write its unit, as in {bare} {spelling} or {bare} {unit}"
            )


def _fits_better(taken: float, meant: float, before: float, zero: float) -> bool:
    """Whether `meant` is as near to `before` as `taken` is, by ratio unless the zeros differ."""
    if math.isclose(taken, meant):
        return False
    if zero:
        return abs(meant - before) <= abs(taken - before)
    return not before or abs(math.log(abs(meant / before))) <= abs(math.log(abs(taken / before)))


def quantities_in(value: Any) -> Iterator[Any]:
    """Those of a value, a schedule or an array."""
    if isinstance(value, dict | schema.Ramp) and not is_table(value):
        value = [one for key, one in dict(value).items() if key not in _NO_VALUES]
    if isinstance(value, list):
        for one in value:
            yield from quantities_in(one)
    elif unit_typed(value) is not None:
        yield value


def spelling_of(given: Document) -> str:
    """The unit of its first value. A table's is not known here, so the table stands in."""
    if is_table(given.data):
        return given.fingerprint
    return unit_typed(next(quantities_in(given.data), None)) or ""


def is_table(value: Any) -> bool:
    """Whether an input is read from a file."""
    return isinstance(value, dict) and bool({"csv", "column"} & value.keys())


def restated(value: Any, unit: Unit) -> Any:
    """An input that states the `unit` which it has kept, so that it needs no earlier one."""
    if is_table(value):
        return value | {"unit": unit.name}
    if isinstance(value, dict):
        return {key: x if key == "over" else restated(x, unit) for key, x in value.items()}
    if unit_typed(value) in (None, unit.name):
        return value
    return f"{parse_quantity(value, unit, difference=unit.difference)!r} {unit.name}"
