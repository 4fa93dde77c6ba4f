"""An SSP system as a plant file of several plants: one for each FMU, with its values."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from cosim.errors import InputError, Problems, some_of, suggestion
from cosim.fmi.model import Variable
from cosim.scenario.reading import catalog
from cosim.scenario.reading.cache import Cache
from cosim.scenario.reading.document import Document, Keys, Origin, Place
from cosim.scenario.reading.layers import layer_of, of_part, only, part_named, removal, system_keys
from cosim.scenario.reading.parameters import SIZED, resized
from cosim.scenario.reading.plant_source import (
    PlantSource,
    System,
    parameters_in,
    source_in,
    with_its_file,
)
from cosim.scenario.reading.ssp.files import labelled
from cosim.scenario.reading.ssp.mapping import add_mapped
from cosim.scenario.reading.ssp.network import Network
from cosim.scenario.reading.ssp.parameters import of_fmus, upstream_first, with_units
from cosim.scenario.reading.ssp.signals import SystemSignals, signals_of
from cosim.scenario.reading.ssp.structure import Scope, Structure, read_structure
from cosim.scenario.reading.ssp.values import Bound, Given, bound_values
from cosim.units import Unit

Plants = dict[Scope, PlantSource]
Values = dict[str, tuple[object, Place]]

_OF_THE_FIRST = ("interface", "actuators", "valid")
"""These speak only of signals, so that any one of the components can carry them."""


def components_of(
    name: str, layers: Sequence[Document], keys: Keys, cache: Cache, problems: Problems
) -> tuple[list[PlantSource], System]:
    """The plants of the system that `layers` name as their `fmu`, and the rest of it."""
    place = next(one for one in reversed(layers) if one.data.get("fmu")).top / "fmu"
    structure = cache.read(("system", place.part.data, place.origin), lambda: _read(place))
    scopes = {".".join(scope): scope for scope in structure.components}
    if len(scopes) < len(structure.components):
        structure.root.refuse("two components have the same dotted name; give one another")
    layers = [_flattened(one, scopes) for one in layers]
    definition, top = system_keys(layers, scopes, problems)
    for removed in filter(None, (removal(layers, part) for part in scopes)):
        problems.add(removed, "a component cannot be removed here; make a variant of the system")
    top = top.document.with_value(("content",), structure.hash, place).top  # for the provenance

    def sources(layers: Sequence[Document], values: Bound, notes: list[str]) -> Plants:
        failures, found, own = Problems(), {}, defaultdict[Scope, Values](dict)
        for (scope, name), given in values.items():
            variable = plants[scope].description.variables.get(name) if scope in plants else None
            own[scope][name] = _as_typed(given, variable), given.place
        for position, (part, scope) in enumerate(scopes.items()):
            its = [only(one, _OF_THE_FIRST) for one in layers] if position == 0 else []
            its += of_part(layers, part, scopes, notes)
            with failures.at(structure.components[scope].element):
                source = _source(structure, scope, its, own[scope], cache, problems)
                found[scope] = replace(source, name=prefix + part, keys=(*keys, "plants", part))
        failures.raise_any()
        return found

    def valued(signals: SystemSignals, notes: list[str]) -> Plants:
        passed = _passed_on(layers, definition.parameters, signals, prefix)
        return {x: resized(one, {}) for x, one in sources(passed, signals.values, notes).items()}

    def connected(plants: Plants, notes: list[str], failures: Problems) -> SystemSignals:
        network = Network(structure, {at: one.description for at, one in plants.items()}, failures)
        add_mapped(network, definition, top, failures)
        if network.lacking:
            notes.append(f"the connectors {some_of(network.lacking)} are left out: no FMU has them")
        return signals_of(network.sources(), bound_values(network, notes, failures), failures)

    prefix, notes = f"{name}." if name else "", list[str]()
    if structure.foreign:
        notes.append(f"SSP has no attributes {some_of(structure.foreign)}, so they are ignored")
    plants, failures = sources(layers, {}, []), Problems()
    layers = [_clock(structure, plants.values(), notes), *layers]
    if any(map(_is_resizable, plants.values())):  # its values give its arrays their sizes
        plants = valued(connected(plants, [], Problems()), [])
    signals = connected(plants, notes, failures)
    for key in definition.parameters:
        if not part_named(key, scopes) and key not in signals.parameters:
            remedy = suggestion(key, [*signals.parameters, *(f"{one}." for one in scopes)])
            failures.add(top / "parameters" / key, f"no parameter or component {key!r}; {remedy}")
    failures.raise_any()
    units = defaultdict[Scope, dict[str, Unit]](dict)
    for (scope, variable), connector in structure.connectors.items():
        units[scope] |= {variable: connector.unit} if connector.unit else {}
    parts = [
        replace(one, description=with_units(one.description, units[scope]))
        for scope, one in valued(signals, notes).items()
    ]
    return parts, System(definition, top, {}, structure, signals, notes)


def _passed_on(
    layers: Sequence[Document], kept: Collection[str], signals: SystemSignals, prefix: str
) -> list[Document]:
    """The layers, each led by what its parameters of the system come to for the components."""
    found, failures = list[Document](), Problems()
    for layer in layers:
        own = ((key, place) for key, place in parameters_in(layer) if key in kept)
        for _, node, place in upstream_first(own, signals.parameters):
            with failures.at(place):
                found += [layer_of(x, at.part) for x, at in of_fmus(node, prefix, place)]
        found.append(layer)
    failures.raise_any()
    return found


def _as_typed(given: Given, variable: Variable | None) -> object:
    """With its unit again, if a bare number might be taken for a slip."""
    if given.had_unit and variable and variable.unit in SIZED and type(given.value) is float:
        return f"{given.value!r} {variable.unit}"
    return given.value


def _is_resizable(source: PlantSource) -> bool:
    return any(x.causality == "structuralParameter" for x in source.description.variables.values())


def _read(place: Place) -> Structure:
    name, variant = catalog.split_variant(place.part.data)
    try:
        path = place.file(name)
        return read_structure(path, catalog.label_of(path), variant)
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None


def _clock(structure: Structure, plants: Collection[PlantSource], notes: list[str]) -> Document:
    """A layer that puts all components on one clock: the system's, or else that of its FMUs."""
    start = structure.time("startTime")
    if start is None:
        free = (one for one in plants if one.definition.start_time is None)
        own = {one.name: one.description.experiment.start_time for one in free}
        start = max(own.values(), default=0, key=abs) if structure.time("stopTime") is None else 0
        if others := [name for name in own if own[name] not in (0, start)]:
            notes.append(
                f"the system starts at {start:g} s, unlike the default experiments of "
                f"{some_of(others)}; `start_time` changes that"
            )
    return structure.root.place.part.holding({"start_time": start})


def _flattened(layer: Document, parts: Collection[str]) -> Document:
    """With ``plants: {inner.motor: ...}`` for an entry that goes through the system `inner`."""
    for name in layer.data.get("plants") or ():
        entry = layer.at(("plants", name))
        is_system = name not in parts and any(one.startswith(f"{name}.") for one in parts)
        if is_system and isinstance(entry.data, dict) and [*entry.data] == ["plants"]:
            layer = layer.with_value(("plants", name), None, entry.top)
            for inner, its in entry.parts["plants"].parts.items():
                layer = layer.with_value(("plants", f"{name}.{inner}"), its.data, its.top)
            return _flattened(layer, parts)
    return layer


def _source(
    structure: Structure,
    scope: Scope,
    layers: Sequence[Document],
    values: Values,
    cache: Cache,
    problems: Problems,
) -> PlantSource:
    component = structure.components[scope]
    file, element = component.file, component.element
    origin = Origin(element.file.label, file.path.parent, element.line)
    blank = Document(None, origin, {})
    parameters: dict[str | int, Document] = {
        name: place.part.holding(value) for name, (value, place) in values.items()
    }
    given = Document({name: one.data for name, one in parameters.items()}, origin, parameters)
    entry = blank.holding({"fmu": f"./{file.path.name}", "kind": component.kind})
    entry = entry.with_value(("parameters",), given.data, given.top)
    if any(one.data.get("use") for one in layers):
        entry = only(entry, ["parameters"])
    try:
        source = source_in("", *with_its_file([entry, *layers], cache, problems), cache, problems)
    except InputError as error:
        raise labelled(error, [file]) from None
    if not source.bare or source.definition.rename:
        raise InputError(
            f"{source.place}: the system connects {'.'.join(scope)} by its variables' own names; "
            "put `inputs`, `outputs` and `rename` on the system"
        )
    return replace(source, scope=scope)
