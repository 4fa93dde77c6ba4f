"""What the entries of a system say of its parts. Later layers override earlier ones."""

import functools
from collections.abc import Collection, Sequence

from cosim.errors import Problems, suggestion
from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Document, Place
from cosim.scenario.reading.plant_source import overridden, spelt_out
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


def of_part(layers: Sequence[Document], part: str, parts: Collection[str]) -> list[Document]:
    """The layers of one part. Within each of the system's, the part's own entry wins.

    A part that is replaced, by another `use`, keeps only how the system connects it.
    """
    found: list[Document] = []
    lasting: list[Document] = []
    for layer in layers:
        own = layer.at(("plants", part))
        if own.data is not None and "use" in spelt_out(own).data:
            found = [one if one in lasting else only(one, ["rename"]) for one in found]
        lasting.append(shared := only(layer, layer.data.keys() - {*_OF_THE_SYSTEM, *OF_ONE_PART}))
        for key, value in (layer.data.get("parameters") or {}).items():
            if part_named(key, parts) == part:
                keys = "parameters", key.removeprefix(f"{part}.")
                place = layer.top / "parameters" / key
                found.append(place.part.holding({}).with_value(keys, value, place))
        found += [shared, spelt_out(own)] if own.data is not None else [shared]
    return [one for one in found if one.data] or found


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
