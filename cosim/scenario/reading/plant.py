"""An FMU with its parameters and its ports, before it is wired to anything."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from cosim import fmi
from cosim.errors import Problems, suggestion
from cosim.files import LIBRARY_PATH
from cosim.fmi.model import Variable
from cosim.plan import Fmu
from cosim.scenario.reading import ports, schema
from cosim.scenario.reading.cache import Cache, check_unchanged
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.parameters import Setting, check_replacing, parameters_of, resized
from cosim.scenario.reading.plant_source import PlantSource, owner_of
from cosim.scenario.reading.ports import Port
from cosim.scenario.reading.precedence import labels_in, settings_of
from cosim.scenario.reading.systems import sources_of
from cosim.units import parse_quantity, parse_unit


@dataclass(frozen=True)
class ConfiguredPlant:
    """An FMU with its parameters set and its ports known."""

    source: PlantSource
    fmu: Fmu
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    first_values: tuple[Port, ...]
    schedules: Mapping[Port, Any] = field(default_factory=dict)
    """Those of its inputs that are parameters, each with its schedule or table as typed."""
    spare_inputs: tuple[Port, ...] = ()
    """The strings and the triggered clocks of a bare FMU, which may stay unconnected."""
    spare_outputs: tuple[Port, ...] = ()
    """Its strings, which are traced only if they are connected."""
    notes: Sequence[str] = ()
    ranked: Mapping[str, Sequence[Place]] = field(default_factory=dict)
    """For each parameter, the places that give it a value. The last wins."""


def plants_of(
    definition: schema.ScenarioFile,
    top: Place,
    parameters: Sequence[tuple[str, Place]],
    cache: Cache,
    problems: Problems,
) -> list[ConfiguredPlant]:
    """A scenario's plants, with its `parameters` and the variables that it records."""
    sources = sources_of(definition, top, cache, problems)
    given: dict[str, list[tuple[str, Place]]] = {one.name: [] for one in sources}
    recorded: dict[str, dict[str, tuple[str, Place]]] = {one.name: {} for one in sources}
    for key, place in parameters:
        with problems.at(place):
            source, name = owner_of(key, sources)
            given[source.name].append((name, place))
    for position, key in enumerate(definition.record):
        with problems.at(place := top / "record" / position):
            source, name = owner_of(key, sources)
            recorded[source.name][key] = name, place

    def configured() -> list[ConfiguredPlant]:
        found, labels = (
            [],
            {x for key in ("plant", "parameters") for x in labels_in((top / key).part)},
        )
        for source in sources:
            settings, notes, ranked = settings_of(source, given[source.name], labels)
            prefix = f"{source.name}." if len(sources) > 1 or source.scope else ""
            one = configure(source, settings, recorded[source.name], cache, problems, prefix)
            for name, places in ranked.items():
                with problems.at(places[-1]):
                    check_replacing(one.source, name, places[-1].part.data, places)
            found.append(replace(one, notes=notes, ranked=ranked))
        return found

    written = [(top / key).part.fingerprint for key in ("plant", "parameters", "record")]
    return cache.derived(tuple(written), configured)


def configure(
    source: PlantSource,
    settings: Mapping[str, Setting],
    recorded: Mapping[str, tuple[str, Place]],
    cache: Cache,
    problems: Problems,
    prefix: str = "",
) -> ConfiguredPlant:
    """Apply the plant file, then a scenario's parameters, and add the variables to record.

    The signal of a parameter's schedule has the parameter's name, after `prefix`.
    """
    source = resized(source, settings)
    definition, description, top = source.definition, source.description, source.place
    parameters = parameters_of(source, settings, prefix, problems)
    values, first_values, schedules = (
        parameters.values,
        parameters.first_values,
        parameters.schedules,
    )
    held = {*values, *(port.variable for port in (*first_values, *schedules))}
    inputs = list(_ports(source, "input", held, problems))
    outputs = list(_ports(source, "output", set(), problems))
    _check_inputs(source, inputs, held, problems)
    inputs += schedules
    for column, (name, place) in recorded.items():
        with problems.at(place):
            variable = ports.variable_named(name, description)
            if (column, variable) not in ((one.signal, one.variable) for one in inputs + outputs):
                outputs.append(ports.own_port(variable, column, place))
    spare_inputs, spare_outputs = (
        tuple(_spare_ports(source, causality, held | {port.variable for port in outputs}))
        for causality in ("input", "output")
    )
    own = {
        port.signal for port in (*inputs, *outputs, *first_values, *spare_inputs, *spare_outputs)
    }
    own.update(map(source.signal, definition.signals))
    own.update(map(source.signal, source.interface.names if source.interface else ()))
    for old in (top / "rename").part.data or ():  # a system has checked what it adds
        if source.signal(old) not in own:
            problems.add(top / "rename" / old, f"no signal {old!r}; {suggestion(old, own)}")

    environment, files = dict(definition.environment), []
    if definition.library_path:
        folders = [str((top / "library_path").path(name)) for name in definition.library_path]
        environment[LIBRARY_PATH] = os.pathsep.join(folders)
    for position, name in enumerate(definition.files):
        with problems.at(top / "files" / position):
            files.append(cache.asset(name, top / "files"))
    for name, value in environment.items():
        if not name or "=" in name or "\0" in name + value:
            cause = f"{name!r} cannot be set in an environment; remove any = or NUL from it"
            problems.add(top / "environment" / name, cause)
    check_unchanged(source.file)
    kind = fmi.prepare(source.file.path, definition.kind)
    start = description.experiment.start_time
    with problems.at(top / "start_time"):
        if definition.start_time is not None:
            start = parse_quantity(definition.start_time, parse_unit("s"))
    fmu = Fmu(source.file, kind, values, definition.tolerance, environment, tuple(files), start)
    sides = tuple(inputs), tuple(outputs), tuple(first_values)
    return ConfiguredPlant(source, fmu, *sides, schedules, spare_inputs, spare_outputs)


def _is_spare(variable: Variable) -> bool:
    return variable.type == "String" or (variable.type == "Clock" and variable.causality == "input")


def _spare_ports(
    source: PlantSource, causality: str, taken: set[Variable | None]
) -> Iterator[Port]:
    for variable in source.description.variables.values() if source.bare else ():
        is_port = variable.causality == causality and _is_spare(variable) and variable not in taken
        if is_port and not ports.is_timed_clock(variable, source.description):
            yield ports.own_port(variable, source.signal(variable.name), source.place)


def _ports(
    source: PlantSource, causality: str, held: set[Variable | None], problems: Problems
) -> Iterator[Port]:
    definition, description = source.definition, source.description
    if source.bare:
        for variable in description.variables.values():
            is_port = variable.causality == causality and variable.is_signal
            if is_port and not _is_spare(variable) and variable not in held:
                with problems.at(source.place):
                    yield ports.own_port(variable, source.signal(variable.name), source.place)
        return
    mapped = definition.inputs.items() if causality == "input" else ()
    entries = [(signal, entry) for signal, listed in mapped for entry in listed]
    for signal, entry in entries if causality == "input" else definition.outputs.items():
        place = source.place / f"{causality}s" / signal
        swapped = place.origin.label != (source.place / "fmu").origin.label
        lacking = causality == "output" and entry.variable not in description.variables
        if lacking and swapped and source.can_lack(signal):
            continue
        with problems.at(place):
            variable = ports.variable_named(entry.variable, description)
            if not variable.tunable if causality == "input" else variable.causality == "input":
                section = "inputs" if variable.causality == "input" else "outputs or parameters"
                raise ValueError(
                    f"{variable.name!r} has the causality {variable.causality}; "
                    f"move it to {section}, or name another variable"
                )
            yield ports.mapped_port(variable, source.signal(signal), entry, description, place)


def _check_inputs(
    source: PlantSource, inputs: list[Port], held: set[Variable | None], problems: Problems
) -> None:
    """Each of the FMU's inputs needs one value, no more and no less. Aliases share theirs."""
    driven = {_identity(variable): "parameters" for variable in held if variable}
    for port in inputs:
        assert port.variable
        key = _identity(port.variable)
        if key in driven and not source.bare:
            problems.add(
                port.place,
                f"{port.variable.name!r} is also set by {driven[key]}; keep one of the two",
            )
        driven[key] = f"the signal {port.signal!r}"
    named = {entry.variable for listed in source.definition.inputs.values() for entry in listed}
    for variable in () if source.bare else source.description.variables.values():
        spare = variable.causality == "input" and variable.numeric
        if spare and _identity(variable) not in driven and variable.name not in named:
            problems.add(
                source.place / "inputs",
                f"the FMU's input {variable.name!r} is not mapped; map a signal to it under "
                "`inputs`, or hold it at a constant under `parameters`",
            )


def _identity(variable: Variable) -> tuple[str, int, int]:
    """What aliases have in common."""
    return variable.type, variable.reference, variable.index
