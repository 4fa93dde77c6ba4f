"""The plants of a scenario, with each system taken apart into the plants that it holds."""

import functools
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cosim.errors import InputError, Problems, suggestion
from cosim.formula import parse_formula
from cosim.scenario.reading import catalog, schema
from cosim.scenario.reading.cache import Cache
from cosim.scenario.reading.document import Document, Keys, Place
from cosim.scenario.reading.layers import OF_ONE_PART, of_part, part_named, removal, system_keys
from cosim.scenario.reading.plant_source import (
    PlantSource,
    System,
    source_in,
    spelt_out,
    with_its_file,
)

DEEPEST = 20
MOST_PLANTS = 1000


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
    for name in (x for x, count in Counter(one.name for one in sources).items() if count > 1):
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
        if catalog.is_ssp(next(filter(None, (one.data.get("fmu") for one in layers[::-1])), None)):
            from cosim.scenario.reading.components import components_of

            found = components_of(name, layers, keys, self.cache, self.problems)
            self.count += len(found[0])
            return _joined(*found, self.problems)
        parts = next((one.data["plants"] for one in layers if one.data.get("plants")), None)
        if not parts or "fmu" in layers[0].data:
            return [replace(source_in(name, layers, path, self.cache, self.problems), keys=keys)]
        definition, top = system_keys(layers, parts, self.problems)
        _check_keys(definition, top, parts, self.problems)
        failures, sources, notes = Problems(), [], list[str]()
        for part in (one for one in parts if not removal(layers, one)):
            with failures.at(top / "plants" / part):
                called = f"{name}.{part}" if name else part
                its = of_part(layers, part, parts, notes)
                sources += self.sources(called, its, (*keys, "plants", part), [*within, path])
            if self.count > MOST_PLANTS:
                break
        if not (sources or len(failures)):
            failures.add(top / "plants", "the system has no plants left; keep one")
        failures.raise_any()
        return _joined(sources, System(definition, top, {}, notes=notes), self.problems)


def _check_keys(
    definition: schema.PlantEntry, top: Place, parts: Collection[str], problems: Problems
) -> None:
    for key in (one for one in OF_ONE_PART if one in definition.model_fields_set):
        remedy = f"write plants: {{{next(iter(parts))}: {{{key}: ...}}}}"
        problems.add(top / key, f"`{key}` belongs to one plant of the system; {remedy}")
    for key in (one for one in definition.parameters if not part_named(one, parts)):
        remedy = f"start it with one of {', '.join(parts)}, and a dot"
        problems.add(top / "parameters" / key, f"{key!r} names no plant; {remedy}")


def _joined(parts: Sequence[PlantSource], system: System, problems: Problems) -> list[PlantSource]:
    """The `parts` as those of a system, whose `rename` follows on their own."""
    given = system.definition.rename
    inner = [*dict.fromkeys(one for part in parts for one in part.systems), system]
    known = {part.signal(name) for part in parts for name in _signals(part)} if given else set()
    known |= {one.rename.get(x, x) for one in inner for x in one.definition.signals}
    known |= {one.rename.get(x, x) for one in inner if one.signals for x in one.signals.names}
    rename: dict[str, str] = {}
    for old, new in sorted(given.items()):  # so one signal's entry follows its component's
        its = {x: new + x.removeprefix(old) for x in known if f"{x}.".startswith(f"{old}.")}
        rename |= {old: new} if old in known else its
        if not its:
            remedy = suggestion(old, known)
            problems.add(system.place / "rename" / old, f"no signal {old!r}; {remedy}")

    def followed(own: Mapping[str, str], names: set[str]) -> dict[str, str]:
        renamed = {name: rename[name] for name in rename if name in names}
        return renamed | {old: rename.get(new, new) for old, new in own.items()}

    systems = {one: replace(one, rename=followed(one.rename, set(rename))) for one in inner}
    return [
        replace(
            part,
            definition=part.definition.model_copy(
                update={
                    "rename": followed(part.definition.rename, _signals(part) | _mentioned(part))
                }
            )
            if rename
            else part.definition,
            systems=tuple(systems[one] for one in (system, *part.systems)),
        )
        for part in parts
    ]


def _mentioned(source: PlantSource) -> set[str]:
    """The signals, perhaps of other plants, that its formulas and ranges speak of."""
    definition = source.definition
    names = {*definition.valid, *definition.actuators}
    texts = [one.formula for one in definition.signals.values()]
    for text in filter(None, [*texts, *(one.never for one in definition.valid.values())]):
        with suppress(ValueError):  # the wiring reports it, with its place
            names.update(parse_formula(text).signals)
    return names


def _signals(source: PlantSource) -> set[str]:
    """All that a plant's `rename` may name."""
    definition, variables = source.definition, source.description.variables.values()
    names = {*definition.inputs, *definition.outputs, *definition.signals}
    names.update(filter(None, (one.signal for one in definition.parameters.values())))
    names.update(source.interface.names if source.interface else ())
    if source.bare and not source.scope:
        names.update(one.name for one in variables if one.causality in ("input", "output"))
    return names
