"""An input that is replaced keeps its unit, since the rest of the scenario was written for that.

Whether the unit matters shows only when the run is linked: an interface or a plant may give the
signal another. So the new input remembers the earlier ones, and `linking/wiring.py` asks them.
"""

from typing import Any

from cosim.scenario.reading.document import Document
from cosim.scenario.reading.quantities import unit_typed
from cosim.units import Unit, parse_quantity


def remembering(new: Document, old: Document, *, only_bare: bool = False) -> Document:
    """The scenario `new`, whose inputs know those of `old` that were written in another unit."""
    ours, theirs = new.at(("inputs",)), old.at(("inputs",))
    if ours is theirs or not (isinstance(ours.data, dict) and isinstance(theirs.data, dict)):
        return new
    for name in (name for name in ours.data if name in theirs.data):
        now, before = ours.parts[name], theirs.parts[name]
        if now is before or (only_bare and spelling_of(now)):
            continue
        known: dict[str, Document] = {}
        for one in (*before.earlier, before, *now.earlier):
            known.setdefault(spelling_of(one), one)
        if known.keys() != {spelling_of(now)}:
            part = Document(now.data, now.origin, now.parts, (*known.values(),))
            new = new.with_value(("inputs", name), now.data, part.top)
    return new


def spelling_of(given: Document) -> str:
    """The unit of an input's first value. A table's is not known here, so the table stands in."""
    value = given.data
    if is_table(value):
        return given.fingerprint
    if isinstance(value, dict):
        value = next(iter(value.values()), None)
    return unit_typed(value.get("ramp_to") if isinstance(value, dict) else value) or ""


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
