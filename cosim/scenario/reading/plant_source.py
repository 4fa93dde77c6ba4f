"""Finds the FMU, the plant file and the interface that an entry under `plant` means."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from cosim import fmi
from cosim.errors import Problems, suggestion
from cosim.fmi.model import Description
from cosim.plan import Asset
from cosim.scenario.reading import catalog, schema
from cosim.scenario.reading.cache import Cache
from cosim.scenario.reading.document import Document, Keys, Place
from cosim.scenario.reading.interface import Interface
from cosim.scenario.reading.validation import validate

if TYPE_CHECKING:  # few scenarios need them
    from cosim.scenario.reading.ssp.signals import SystemSignals
    from cosim.scenario.reading.ssp.structure import Structure

_BY_KEY = ("actuators", "valid")
"""An entry of these that gives one end of a range keeps the other from the plant file."""
_BY_ENTRY = frozenset(["inputs", "outputs", "parameters", "signals", "environment", *_BY_KEY])


@dataclass(frozen=True, eq=False)
class System:
    """What a file of several plants says besides them."""

    definition: schema.PlantEntry
    place: Place
    rename: Mapping[str, str]
    """The scenario's name for each signal that has another."""
    structure: "Structure | None" = None
    """For an SSP system, as is the next."""
    signals: "SystemSignals | None" = None
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class PlantSource:
    """An FMU, and the plant file that goes with it."""

    name: str
    description: Description
    file: Asset
    definition: schema.PlantEntry
    place: Place
    interface: Interface | None
    systems: tuple[System, ...] = ()
    """Those that it is a part of, the outermost first."""
    scope: tuple[str, ...] = ()
    """For a component of an SSP system, its name after those of the systems around it."""
    keys: Keys = field(default=(), compare=False)
    """Where a scenario overrides it."""
    given: Sequence[tuple[str, Place]] = field(default=(), compare=False)
    """All the values that its files and entries give its parameters, from the inside out."""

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
        return bool(renames.part.data) and place.origin.label == renames.origin.label


def owner_of(key: str, sources: Sequence[PlantSource]) -> tuple[PlantSource, str]:
    """The plant and the variable that ``plant.variable`` names.

    One plant needs no prefix. The name of a system may be left out too, where that leaves no doubt.
    """
    alone = len(sources) == 1 and not sources[0].systems
    if alone and key in sources[0].description.variables:
        return sources[0], key
    if named := [one for one in sources if key.startswith(f"{one.name}.")]:
        source = max(named, key=lambda one: len(one.name))
        return source, key.removeprefix(f"{source.name}.")
    found = [
        (one, key.removeprefix(prefix))
        for one in sources
        if one.systems
        and one.keys[1] != "plants"  # its system has a name
        and key.startswith(prefix := one.name.removeprefix(f"{one.keys[1]}.") + ".")
    ]
    if alone or len(found) == 1:
        return found[0] if found else (sources[0], key)
    names = ", ".join(source.name for source in sources)
    raise ValueError(f"{key!r} names no plant; start it with one of {names}, and a dot")


def load_source(name: str, entry: Document, cache: Cache, problems: Problems) -> PlantSource:
    """The one plant that an `entry` means. Without a `name`, it gets its interface's."""
    return source_in(name, *with_its_file([spelt_out(entry)], cache, problems), cache, problems)


def with_its_file(
    layers: Sequence[Document], cache: Cache, problems: Problems
) -> tuple[list[Document], Path | None]:
    """Entries that override each other in turn, led by the file that they use; and its path."""
    user = next((one for one in reversed(layers) if one.data.get("use")), None)
    if user is None or not isinstance(use := user.data["use"], str):
        return [*layers], None
    path, plant_file = cache.plant_file(use, place := user.top / "use")
    if plant_file is None:
        return [place.part.holding({"fmu": use}), *layers], path
    return [validate(schema.PlantFile, plant_file, problems)[1].document, *layers], path


def source_in(
    name: str, layers: Sequence[Document], path: Path | None, cache: Cache, problems: Problems
) -> PlantSource:
    """The plant in what `with_its_file` gives."""
    definition, top = validate(schema.PlantEntry, functools.reduce(overridden, layers), problems)
    interface = file = None
    if definition.interface:
        with problems.at(top / "interface"):
            interface = cache.interface(definition.interface, top / "interface")
    with problems.at(top / "fmu"):
        if definition.fmu is None:
            cause = "this is several plants" if definition.plants else "the plant names no FMU"
            raise ValueError(f"{cause}; name one FMU, as in `fmu: Model.fmu`")
        if catalog.is_ssp(definition.fmu):
            raise ValueError("this is a system; name one FMU")
        for part in definition.plants:  # as `--set plant.stepp` gives
            remedy = suggestion(part, schema.PlantEntry.model_fields)
            problems.add(top / "plants" / part, f"one FMU has no key or part {part!r}; {remedy}")
        file = cache.asset(definition.fmu, top / "fmu")
    if file is None or (definition.interface and interface is None):
        problems.raise_any()
    assert file
    name = name or (interface.name if interface else (path or file.path).stem)
    given = [item for layer in layers for item in parameters_in(layer)]
    return PlantSource(name, fmi.describe(file.path), file, definition, top, interface, given=given)


def parameters_in(entry: Document) -> list[tuple[str, Place]]:
    """The keys under its `parameters`, each with its place."""
    keys = entry.data.get("parameters")
    return [(key, entry.top / "parameters" / key) for key in keys] if isinstance(keys, dict) else []


def spelt_out(entry: Document) -> Document:
    """An entry with keys, where it was only a name."""
    return entry if isinstance(entry.data, dict) else entry.holding({"use": entry.data})


def overridden(file: Document, entry: Document) -> Document:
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
