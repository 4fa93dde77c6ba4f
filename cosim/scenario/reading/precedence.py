"""Which value a parameter takes where it is given several."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Document, Place
from cosim.scenario.reading.parameters import Setting
from cosim.scenario.reading.plant_source import PlantSource


def settings_of(
    source: PlantSource, given: Sequence[tuple[str, Place]], scenario: Collection[str]
) -> tuple[dict[str, Setting], list[str], dict[str, list[Place]]]:
    """What overrides a plant's own parameters, of those and the scenario's; notes; and for each
    parameter all the places that give it a value, with the one that wins last.

    `--set` and sweeps win, and otherwise the last. A plant file's values are there to be
    overridden from outside it. Any other that has no effect gets a note. `scenario` has the
    labels of the files and options that make up the scenario.
    """
    places = defaultdict[str, list[Place]](list)
    for name, place in (*source.given, *given):
        if place.part.data is not None or (name, place) in given:
            places[name].append(place)
        else:  # null removes what is inherited
            places.pop(name, None)
    settings, notes, own = {}, [], dict(source.given)
    for name, its in places.items():
        its.sort(key=lambda one: one.origin.is_setting)
        *others, last = its
        if last is not own.get(name):
            settings[name] = schema.Parameter.model_validate(last.part.data), last
        notes += [
            f"{source.name}.{name} takes its value from {last}, not from "
            + ("another key there" if str(one) == str(last) else str(one))
            for one in others
            if one.origin.label in (*scenario, last.origin.label)
        ]
    return settings, notes, dict(places)


def labels_in(document: Document) -> Iterator[str]:
    """Those of all its origins."""
    yield document.origin.label
    for part in document.parts.values():
        yield from labels_in(part)
