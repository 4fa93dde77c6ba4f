"""Finds the FMU, the plant file and the interface that an entry under `plant` means."""

import functools
from dataclasses import dataclass

from cosim import fmi
from cosim.errors import InputError, Problems
from cosim.fmi.model import Description
from cosim.plan import Asset
from cosim.scenario.reading import schema
from cosim.scenario.reading.cache import Cache
from cosim.scenario.reading.document import Document, Place
from cosim.scenario.reading.interface import Interface
from cosim.scenario.reading.validation import validate

_BY_KEY = ("actuators", "valid")
"""An entry of these that gives one end of a range keeps the other from the plant file."""
_BY_ENTRY = frozenset(["inputs", "outputs", "parameters", "signals", "environment", *_BY_KEY])


@dataclass(frozen=True)
class PlantSource:
    """An FMU, and the plant file that goes with it."""

    name: str
    description: Description
    file: Asset
    definition: schema.PlantEntry
    place: Place
    interface: Interface | None

    @property
    def bare(self) -> bool:
        """Whether its ports are signals under their own names."""
        return not (self.definition.inputs or self.definition.outputs)

    def can_lack(self, output: str) -> bool:
        """Whether its interface has a default for an output, so that another export may lack it."""
        agreed = self.interface.signals.get(output) if self.interface else None
        return agreed is not None and agreed.default is not None

    def signal(self, name: str) -> str:
        """The scenario's name for one of its signals."""
        return self.definition.rename.get(name, name)

    def knows_renames(self, place: Place) -> bool:
        """Whether what stands at `place` was written beside its `rename`, not in its plant file."""
        renames = self.place / "rename"
        return bool(self.definition.rename) and place.origin.label == renames.origin.label


def sources_of(
    definition: schema.ScenarioFile, top: Place, cache: Cache, problems: Problems
) -> list[PlantSource]:
    """A scenario's plant files and FMUs."""
    if not definition.plant:
        raise InputError(f"{top}: the key 'plant' is missing; name a plant file or an FMU")
    failures, sources = Problems(), []
    for name in definition.plant:
        with failures.at(place := top / "plant" / name):
            load = functools.partial(load_source, name, place.part, cache, problems)
            sources.append(cache.derived(("source", name, place.part.fingerprint), load))
    failures.raise_any()
    return sources


def named_source(use: str, place: Place, cache: Cache) -> PlantSource:
    """The plant that a shipped name, a plant file or an FMU means by itself."""
    problems = Problems()
    with problems.at(place):
        source = load_source("", place.part.holding(use), cache, problems)
    problems.raise_any()
    return source


def load_source(name: str, entry: Document, cache: Cache, problems: Problems) -> PlantSource:
    """The plant that a scenario's `entry` means. Without a `name`, it gets its interface's."""
    document = entry if isinstance(entry.data, dict) else entry.holding({"use": entry.data})
    stem, place = None, document.top / "use"
    if use := document.data.get("use"):
        path, plant_file = cache.plant_file(use, place)
        stem = path.stem
        if plant_file is None:
            document = document.with_value(("fmu",), use, place)
        else:
            base = validate(schema.PlantFile, plant_file, problems)[1].document
            document = _overridden(base, document)
    definition, top = validate(schema.PlantEntry, document, problems)
    interface = file = None
    if definition.interface:
        with problems.at(top / "interface"):
            interface = cache.interface(definition.interface, top / "interface")
    with problems.at(top / "fmu"):
        if definition.fmu is None:
            raise ValueError("the plant names no FMU; add `fmu: Model.fmu`")
        file = cache.asset(definition.fmu, top / "fmu")
    if file is None or (definition.interface and interface is None):
        problems.raise_any()
    assert file
    name = name or (interface.name if interface else stem or file.path.stem)
    return PlantSource(name, fmi.describe(file.path), file, definition, top, interface)


def _overridden(file: Document, entry: Document) -> Document:
    """A plant file with the keys of the entry that uses it."""
    merged = file.merged(entry, _BY_ENTRY)
    for section in (key for key in _BY_KEY if isinstance(entry.data.get(key), dict)):
        for name, given in entry.data[section].items():
            inherited = (file.data.get(section) or {}).get(name)
            if isinstance(given, dict) and isinstance(inherited, dict):
                for key in (one for one in inherited if one not in given):
                    place = file.top / section / name / key
                    merged = merged.with_value((section, name, key), inherited[key], place)
    return Document(merged.data, file.origin, merged.parts)
