"""The plants of a scenario, with each system taken apart into the plants that it holds."""

import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from cosim.errors import InputError, Problems, suggestion
from cosim.scenario.reading import schema
from cosim.scenario.reading.cache import Cache
from cosim.scenario.reading.document import Document, Keys, Place
from cosim.scenario.reading.plant_source import (
    PlantSource,
    System,
    overridden,
    source_in,
    spelt_out,
    with_its_file,
)
from cosim.scenario.reading.validation import validate

DEEPEST = 20
MOST_PLANTS = 1000

_OF_THE_SYSTEM = ("use", "description", "plants", "signals", "rename", "parameters")
_OF_ONE_PART = ("fmu", "interface", "inputs", "outputs", "actuators", "valid", "period")
"""Any other key of a system, such as `step`, holds for each of its parts."""


def sources_of(
    definition: schema.ScenarioFile, top: Place, cache: Cache, problems: Problems
) -> list[PlantSource]:
    """A scenario's plants."""
    if not definition.plant:
        raise InputError(f"{top}: the key 'plant' is missing; name a plant file or an FMU")
    failures, sources = Problems(), []
    for name in definition.plant:
        with failures.at(place := top / "plant" / name):
            reader, entry = _Reader(cache, problems), spelt_out(place.part)
            load = functools.partial(reader.sources, name, [entry], place.keys)
            sources += cache.derived(("source", name, place.part.fingerprint), load)
    names = [one.name for one in sources]
    for name in {one for one in names if names.count(one) > 1}:
        failures.add(top / "plant", f"two plants are called {name!r}; give one another name")
    failures.raise_any()
    return sources


def named_sources(use: str, place: Place, cache: Cache) -> list[PlantSource]:
    """The plants that a shipped name or a file means by itself."""
    problems = Problems()
    with problems.at(place):
        entry = place.part.holding({"use": use})
        sources = _Reader(cache, problems).sources("", [entry], ("plant",))
    problems.raise_any()
    return sources


class _Reader:
    """Follows one entry down to its FMUs."""

    def __init__(self, cache: Cache, problems: Problems) -> None:
        self.cache, self.problems, self.count = cache, problems, 0

    def sources(
        self, name: str, entries: Sequence[Document], keys: Keys, within: Sequence[Path | None] = ()
    ) -> list[PlantSource]:
        """The plants that stand at `keys`, inside the systems of those files.

        The `entries` override each other in turn, as a scenario's does its plant file's.
        """
        layers, path = with_its_file(entries, self.cache, self.problems)
        self.count, place = self.count + 1, entries[-1].top
        if len(within) > DEEPEST or (path and path in within):
            raise InputError(f"{place}: systems hold each other without end; remove this one")
        if self.count > MOST_PLANTS:
            raise InputError(f"{place}: there are over {MOST_PLANTS:,} plants, which is the limit")
        parts = next((one.data["plants"] for one in layers if one.data.get("plants")), None)
        if not parts or "fmu" in layers[0].data:
            return [replace(source_in(name, layers, path, self.cache, self.problems), keys=keys)]
        definition, top = self._checked(layers, parts)
        failures, sources = Problems(), []
        for part in parts:
            with failures.at(top / "plants" / part):
                called, its = f"{name}.{part}" if name else part, _of_part(layers, part, parts)
                sources += self.sources(called, its, (*keys, "plants", part), [*within, path])
            if self.count > MOST_PLANTS:
                break
        failures.raise_any()
        return _joined(sources, System(definition, top, {}), self.problems)

    def _checked(
        self, layers: Sequence[Document], parts: Collection[str]
    ) -> tuple[schema.PlantEntry, Place]:
        """The keys of a system."""
        problems = self.problems
        for definition, top in (validate(schema.PlantEntry, one, problems) for one in layers):
            for key in (one for one in _OF_ONE_PART if one in definition.model_fields_set):
                remedy = f"write plants: {{{next(iter(parts))}: {{{key}: ...}}}}"
                problems.add(top / key, f"`{key}` belongs to one plant of the system; {remedy}")
            for part in (one for one in definition.plants if one not in parts):
                cause = f"the system has no plant {part!r}"
                problems.add(top / "plants" / part, f"{cause}; {suggestion(part, parts)}")
            for key in (one for one in definition.parameters if not _owner(one, parts)):
                remedy = f"start it with one of {', '.join(parts)}, and a dot"
                problems.add(top / "parameters" / key, f"{key!r} names no plant; {remedy}")
        return validate(schema.PlantEntry, functools.reduce(overridden, layers), problems)


def _of_part(layers: Sequence[Document], part: str, parts: Collection[str]) -> list[Document]:
    """What the layers of a system say of one part. Within each, the part's own entry wins.

    A part that is replaced, by another `use`, keeps only how the system connects it.
    """
    found: list[Document] = []
    lasting: list[Document] = []
    for layer in layers:
        own = layer.at(("plants", part))
        if own.data is not None and "use" in spelt_out(own).data:
            found = [one if one in lasting else _only(one, ["rename"]) for one in found]
        lasting.append(shared := _only(layer, layer.data.keys() - {*_OF_THE_SYSTEM, *_OF_ONE_PART}))
        for key, value in (layer.data.get("parameters") or {}).items():
            if _owner(key, parts) == part:
                keys = "parameters", key.removeprefix(f"{part}.")
                place = layer.top / "parameters" / key
                found.append(place.part.holding({}).with_value(keys, value, place))
        found += [shared, spelt_out(own)] if own.data is not None else [shared]
    return [one for one in found if one.data] or found


def _only(document: Document, keys: Collection[str]) -> Document:
    return document.holding({key: value for key, value in document.data.items() if key in keys})


def _owner(key: str, parts: Collection[str]) -> str:
    return max((part for part in parts if key.startswith(f"{part}.")), key=len, default="")


def _joined(parts: Sequence[PlantSource], system: System, problems: Problems) -> list[PlantSource]:
    """The `parts` as those of a system, whose `rename` follows on their own."""
    rename = system.definition.rename
    inner = [*dict.fromkeys(one for part in parts for one in part.systems), system]
    known = {part.signal(name) for part in parts for name in _signals(part)} if rename else set()
    known |= {one.rename.get(x, x) for one in inner for x in one.definition.signals}
    for old in rename.keys() - known:
        problems.add(system.place / "rename" / old, f"no signal {old!r}; {suggestion(old, known)}")

    def followed(own: Mapping[str, str], names: set[str]) -> dict[str, str]:
        renamed = {name: rename[name] for name in rename if name in names}
        return renamed | {old: rename.get(new, new) for old, new in own.items()}

    systems = {one: replace(one, rename=followed(one.rename, set(rename))) for one in inner}
    return [
        replace(
            part,
            definition=part.definition.model_copy(
                update={"rename": followed(part.definition.rename, _signals(part))}
            )
            if rename
            else part.definition,
            systems=tuple(systems[one] for one in (system, *part.systems)),
        )
        for part in parts
    ]


def _signals(source: PlantSource) -> set[str]:
    """All that a plant's `rename` may name."""
    definition, variables = source.definition, source.description.variables.values()
    names = {*definition.inputs, *definition.outputs, *definition.signals}
    names.update(filter(None, (one.signal for one in definition.parameters.values())))
    names.update(source.interface.names if source.interface else ())
    if source.bare:
        names.update(one.name for one in variables if one.causality in ("input", "output"))
    return names
