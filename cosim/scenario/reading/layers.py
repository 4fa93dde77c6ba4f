"""What the entries of a system say of its parts. Later layers override earlier ones."""

import functools
from collections.abc import Collection, Sequence

from cosim.errors import Problems, suggestion
from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Document, Place
from cosim.scenario.reading.plant_source import overridden, parameters_in, spelt_out
from cosim.scenario.reading.validation import validate

_OF_THE_SYSTEM = ("use", "description", "plants", "signals", "rename", "parameters")
OF_ONE_PART = ("fmu", "interface", "inputs", "outputs", "actuators", "valid", "period")
"""Any other key of a system, such as `step`, holds for each of its parts."""


def system_keys(
    layers: Sequence[Document], parts: Collection[str], problems: Problems
) -> tuple[schema.PlantEntry, Place]:
    """Those of all layers in one."""
    for definition, top in (validate(schema.PlantEntry, one, problems) for one in layers):
        for part in (one for one in definition.plants if one not in parts):
            cause = f"the system has no plant {part!r}"
            problems.add(top / "plants" / part, f"{cause}; {suggestion(part, parts)}")
    return validate(schema.PlantEntry, functools.reduce(overridden, layers), problems)


def of_part(
    layers: Sequence[Document], part: str, parts: Collection[str], notes: list[str]
) -> list[Document]:
    """The layers of one part. Within each of the system's, the part's own entry wins over a key
    for all parts, and the system's `parameters` win over the part's.

    A part that is replaced, by another `use`, keeps what the system says of it, and its `rename`.
    """
    found: list[Document] = []
    lasting: list[Document] = []
    for layer in layers:
        own = layer.at(("plants", part))
        if own.data is not None and "use" in spelt_out(own).data:
            lost = (item for one in found if one not in lasting for item in parameters_in(one))
            notes += [
                f"{part} is replaced, so its {name} from {at} is left out" for name, at in lost
            ]
            found = [one if one in lasting else only(one, ["rename"]) for one in found]
        shared = only(layer, layer.data.keys() - {*_OF_THE_SYSTEM, *OF_ONE_PART})
        values = [
            layer_of(key.removeprefix(f"{part}."), place.part)
            for key, place in parameters_in(layer)
            if part_named(key, parts) == part
        ]
        lasting += [shared, *values]
        found += [shared, spelt_out(own), *values] if own.data is not None else [shared, *values]
    return [one for one in found if one.data] or found


def layer_of(name: str, value: Document) -> Document:
    """An entry that only gives one parameter a value."""
    inner = Document({name: value.data}, value.origin, {name: value})
    return Document({"parameters": inner.data}, value.origin, {"parameters": inner})


def removal(layers: Sequence[Document], part: str) -> Place | None:
    """Where a null is the last that the layers say of a part, if it is."""
    said = (one for one in reversed(layers) if part in one.at(("plants",)).parts)
    place = next((one.top / "plants" / part for one in said), None)
    return place if place and place.part.data is None else None


def only(document: Document, keys: Collection[str]) -> Document:
    """A copy without its other keys."""
    return document.holding({key: value for key, value in document.data.items() if key in keys})


def part_named(key: str, parts: Collection[str]) -> str:
    """The part that ``part.variable`` names, or nothing."""
    return max((part for part in parts if key.startswith(f"{part}.")), key=len, default="")
