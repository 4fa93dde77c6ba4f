"""Plant files, and bare FMUs: an FMU with its ports, before it is wired to anything."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cosim import fmi
from cosim.errors import Problems, suggestion
from cosim.files import LIBRARY_PATH, content_hash
from cosim.fmi.model import Description, Value, Variable
from cosim.plan import Asset, Fmu
from cosim.scenario.reading import catalog, ports, schema, yaml
from cosim.scenario.reading.document import Document, Place
from cosim.scenario.reading.interface import Interface, load_interface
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


def load_source(name: str, entry: object, place: Place, problems: Problems) -> PlantSource:
    """The plant that a scenario's `entry` means. Without a `name`, it gets its interface's."""
    data: dict[str, Any] = dict(entry) if isinstance(entry, dict) else {"use": entry}
    document = Document(data, {**place.below(), (): place.origin})
    stem = None
    if use := data.get("use"):
        path = catalog.find("plant", use, place / "use")
        stem = path.stem
        if path.suffix.lower() == ".fmu":
            document = document.with_value(("fmu",), use, place / "use")
        else:
            base = yaml.read(path)
            document = _overridden(validate(schema.PlantFile, base, problems)[1].document, document)
            document = Document(document.data, {**document.origins, (): base.origins[()]})
    definition, top = validate(schema.PlantEntry, document, problems)
    interface = file = None
    if definition.interface:
        with problems.at(top / "interface"):
            path = catalog.find("interface", definition.interface, top / "interface")
            interface = load_interface(path)
    with problems.at(top / "fmu"):
        if definition.fmu is None:
            raise ValueError("the plant names no FMU; add `fmu: Model.fmu`")
        file = asset((top / "fmu").file(definition.fmu))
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
    return merged


def asset(path: Path) -> Asset:
    """A file with its hash."""
    return Asset(path, content_hash(path))


def configure(
    source: PlantSource,
    settings: Mapping[str, Setting],
    recorded: Mapping[str, tuple[str, Place]],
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
            files.append(asset((top / "files").file(name)))
    for name, value in environment.items():
        if not name or "=" in name or "\0" in name + value:
            cause = f"{name!r} cannot be set in an environment; remove any = or NUL from it"
            problems.add(top / "environment" / name, cause)
    kind = fmi.prepare(source.file.path, definition.kind)
    fmu = Fmu(source.file, kind, values, definition.tolerance, environment, tuple(files))
    return Unwired(source, fmu, tuple(inputs), tuple(outputs), tuple(first_values))


def with_preferred_inputs(plants: Sequence[Unwired]) -> list[Unwired]:
    """Where a plant turns a signal into the one that another's interface prefers, connect that."""

    def preferred(port: Port, reader: Unwired) -> Port:
        interface = reader.source.interface
        inputs = interface.definition.inputs if interface else {}
        wanted = [
            agreed.prefer
            for name, agreed in inputs.items()
            if agreed.prefer and reader.source.signal(name) == port.signal
        ]
        offered = [
            (other, other.source.signal(name))
            for name in wanted
            for other in plants
            if other is not reader and any(x.signal == port.signal for x in other.inputs)
        ]
        found = [name for other, name in offered if any(x.signal == name for x in other.outputs)]
        found.sort(key=lambda name: name not in wanted)
        return replace(port, signal=found[0]) if found else port

    return [replace(one, inputs=tuple(preferred(x, one) for x in one.inputs)) for one in plants]


def parameters_of(
    source: PlantSource, settings: Mapping[str, Setting], problems: Problems
) -> tuple[dict[Variable, Value], list[Port]]:
    """The plant file's and then the scenario's: values, and those that take a signal's first."""
    description = source.description
    own = source.definition.parameters
    merged = {name: (one, source.place / "parameters" / name) for name, one in own.items()}
    for name, (parameter, place) in settings.items():
        if name in own and not parameter.model_fields_set - {"value", "signal"}:
            # The plant file still knows the variable's unit.
            parameter = own[name].model_copy(
                update={"value": parameter.value, "signal": parameter.signal}
            )
        merged[name] = parameter, place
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
