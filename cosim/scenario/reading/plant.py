"""Plant files, and bare FMUs: an FMU with its ports, before it is wired to anything."""

import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from cosim import fmi
from cosim.errors import InputError, Problems, suggestion
from cosim.files import LIBRARY_PATH
from cosim.fmi.model import Description, Value, Variable
from cosim.plan import Asset, Fmu
from cosim.scenario.reading import ports, schema
from cosim.scenario.reading.document import Document, Place
from cosim.scenario.reading.interface import Interface
from cosim.scenario.reading.library import Library, check_unchanged
from cosim.scenario.reading.ports import Port
from cosim.scenario.reading.validation import validate

_BY_KEY = ("actuators", "valid")
"""An entry of these that gives one end of a range keeps the other from the plant file."""
_BY_ENTRY = frozenset(["inputs", "outputs", "parameters", "signals", "environment", *_BY_KEY])

Setting = tuple[schema.Parameter, Place]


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


@dataclass(frozen=True)
class Unwired:
    """An FMU with its parameters set and its ports known."""

    source: PlantSource
    fmu: Fmu
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    first_values: tuple[Port, ...]


def sources_of(
    definition: schema.ScenarioFile, top: Place, library: Library, problems: Problems
) -> list[PlantSource]:
    """A scenario's plant files and FMUs."""
    if not definition.plant:
        raise InputError(f"{top}: the key 'plant' is missing; name a plant file or an FMU")
    failures, sources = Problems(), []
    for name in definition.plant:
        with failures.at(place := top / "plant" / name):
            load = functools.partial(load_source, name, place.part, library, problems)
            sources.append(library.derived(("source", name, place.part.fingerprint), load))
    failures.raise_any()
    return sources


def named_source(use: str, place: Place, library: Library) -> PlantSource:
    """The plant that a shipped name, a plant file or an FMU means by itself."""
    problems = Problems()
    with problems.at(place):
        source = load_source("", place.part.holding(use), library, problems)
    problems.raise_any()
    return source


def load_source(name: str, entry: Document, library: Library, problems: Problems) -> PlantSource:
    """The plant that a scenario's `entry` means. Without a `name`, it gets its interface's."""
    document = entry if isinstance(entry.data, dict) else entry.holding({"use": entry.data})
    stem, place = None, document.top / "use"
    if use := document.data.get("use"):
        path, plant_file = library.plant_file(use, place)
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
            interface = library.interface(definition.interface, top / "interface")
    with problems.at(top / "fmu"):
        if definition.fmu is None:
            raise ValueError("the plant names no FMU; add `fmu: Model.fmu`")
        file = library.asset(definition.fmu, top / "fmu")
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


def plants_of(
    definition: schema.ScenarioFile, top: Place, library: Library, problems: Problems
) -> list[Unwired]:
    """A scenario's plants, with its parameters and the variables that it records."""
    sources = sources_of(definition, top, library, problems)
    settings: dict[str, dict[str, Setting]] = {one.name: {} for one in sources}
    recorded: dict[str, dict[str, tuple[str, Place]]] = {one.name: {} for one in sources}
    for key, parameter in definition.parameters.items():
        with problems.at(place := top / "parameters" / key):
            source, name = owner_of(key, sources)
            settings[source.name][name] = parameter, place
    for position, key in enumerate(definition.record):
        with problems.at(place := top / "record" / position):
            source, name = owner_of(key, sources)
            recorded[source.name][key] = name, place

    def configured() -> list[Unwired]:
        return [
            configure(x, settings[x.name], recorded[x.name], library, problems) for x in sources
        ]

    written = [(top / key).part.fingerprint for key in ("plant", "parameters", "record")]
    return library.derived(tuple(written), configured)


def owner_of(key: str, sources: Sequence[PlantSource]) -> tuple[PlantSource, str]:
    """The plant and the variable that ``plant.variable`` names. One plant needs no prefix."""
    if len(sources) == 1 and key in sources[0].description.variables:
        return sources[0], key
    for source in sources:
        if key.startswith(f"{source.name}."):
            return source, key.removeprefix(f"{source.name}.")
    if len(sources) == 1:
        return sources[0], key
    names = ", ".join(source.name for source in sources)
    raise ValueError(f"{key!r} names no plant; start it with one of {names}, and a dot")


def configure(
    source: PlantSource,
    settings: Mapping[str, Setting],
    recorded: Mapping[str, tuple[str, Place]],
    library: Library,
    problems: Problems,
) -> Unwired:
    """Apply the plant file, then a scenario's parameters, and add the variables to record."""
    definition, description, top = source.definition, source.description, source.place
    values, first_values = parameters_of(source, settings, problems)
    held = {*values, *(port.variable for port in first_values)}
    inputs = list(_ports(source, "input", held, problems))
    outputs = list(_ports(source, "output", held, problems))
    _check_inputs(source, inputs, held, problems)
    for column, (name, place) in recorded.items():
        with problems.at(place):
            variable = ports.variable_named(name, description)
            if (column, variable) not in ((one.signal, one.variable) for one in inputs + outputs):
                outputs.append(ports.own_port(variable, column, place))
    own = {port.signal for port in inputs + outputs + first_values}
    own.update(map(source.signal, definition.signals))
    own.update(map(source.signal, source.interface.names if source.interface else ()))
    for old, new in definition.rename.items():
        if new not in own:
            problems.add(top / "rename" / old, f"no signal {old!r}; {suggestion(old, own)}")

    environment, files = dict(definition.environment), []
    if definition.library_path:
        folders = [str((top / "library_path").path(name)) for name in definition.library_path]
        environment[LIBRARY_PATH] = os.pathsep.join(folders)
    for position, name in enumerate(definition.files):
        with problems.at(top / "files" / position):
            files.append(library.asset(name, top / "files"))
    for name, value in environment.items():
        if not name or "=" in name or "\0" in name + value:
            cause = f"{name!r} cannot be set in an environment; remove any = or NUL from it"
            problems.add(top / "environment" / name, cause)
    check_unchanged(source.file)
    kind = fmi.prepare(source.file.path, definition.kind)
    fmu = Fmu(source.file, kind, values, definition.tolerance, environment, tuple(files))
    return Unwired(source, fmu, tuple(inputs), tuple(outputs), tuple(first_values))


def parameters_of(
    source: PlantSource, settings: Mapping[str, Setting], problems: Problems
) -> tuple[dict[Variable, Value], list[Port]]:
    """The plant file's and then the scenario's: values, and those that take a signal's first."""
    description = source.description
    own = source.definition.parameters
    merged = {name: (one, source.place / "parameters" / name) for name, one in own.items()}
    for name, (parameter, place) in settings.items():
        merged[name] = with_own_unit(source, name, parameter), place
    values: dict[Variable, Value] = {}
    first_values = []
    for name, (parameter, place) in merged.items():
        with problems.at(place):
            if parameter.signal is None:
                values.update(ports.parameter_values(name, parameter, description))
                continue
            if parameter.value is not None:
                raise ValueError("there is both a `value` and a `signal`; keep one")
            variable = ports.variable_named(name, description)
            ports.check_settable(variable)
            signal = source.signal(parameter.signal)
            first_values.append(ports.mapped_port(variable, signal, parameter, description, place))
    return values, first_values


def with_own_unit(source: PlantSource, name: str, parameter: schema.Parameter) -> schema.Parameter:
    """A scenario's parameter, with what the plant file knows of the variable's unit."""
    own = source.definition.parameters.get(name)
    if own is None or parameter.model_fields_set - {"value", "signal"}:
        return parameter
    return own.model_copy(update={"value": parameter.value, "signal": parameter.signal})


def _ports(
    source: PlantSource, causality: str, held: set[Variable | None], problems: Problems
) -> Iterator[Port]:
    definition, description = source.definition, source.description
    if source.bare:
        for variable in description.variables.values():
            if variable.causality == causality and variable.numeric and variable not in held:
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
            if (variable.causality == "input") != (causality == "input"):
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
