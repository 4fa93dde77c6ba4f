"""A system structure description, with its nested systems laid out side by side."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from cosim.errors import InputError, Problems
from cosim.fmi.archive import SYSTEM_DESCRIPTION
from cosim.fmi.model import Kind
from cosim.scenario.reading.ssp.bindings import TYPES, Binding, bindings_of
from cosim.scenario.reading.ssp.conversions import (
    Transformation,
    Units,
    transformation_in,
    unit_named,
    units_in,
)
from cosim.scenario.reading.ssp.files import Element, File, XmlFiles
from cosim.units import Unit, contradicts

DEEPEST = 20
MOST_PARTS = 1000
"""Components and systems."""

_FMU, _SSD, _SSP = (
    f"application/x-{x}" for x in ("fmu-sharedlibrary", "ssp-definition", "ssp-package")
)
_KINDS: dict[str, Kind | None] = {
    "any": None,
    "CoSimulation": "co_simulation",
    "ModelExchange": "model_exchange",
}
_STEPS = {"FixedStepAlgorithm": "baseStepSize", "FixedStepMaster": "stepSize"}
"""The standard has no step. libcosim, ecos, OMSimulator and others put theirs in annotations."""

Scope = tuple[str, ...]
"""The names that lead from the top system to a component or another system."""


@dataclass(frozen=True)
class Component:
    """An FMU in a system."""

    file: File
    kind: Kind | None
    element: Element


@dataclass(frozen=True)
class Connector:
    """What a description says of a connector."""

    kind: str
    unit: Unit | None
    element: Element
    label: Element | None = None
    """Where its unit comes from, if that is not its own file."""


@dataclass(frozen=True)
class Connection:
    """Between two connectors in the system at `scope`. Either end may be the source."""

    scope: Scope
    ends: tuple[tuple[Scope, str], tuple[Scope, str]]
    transformation: Transformation
    element: Element


@dataclass(eq=False)
class Structure:
    """All that a description says, before any FMU is looked at."""

    root: Element
    hash: str = ""
    components: dict[Scope, Component] = field(default_factory=dict)
    connectors: dict[tuple[Scope, str], Connector] = field(default_factory=dict)
    connections: list[Connection] = field(default_factory=list)
    bindings: list[tuple[Scope, Binding]] = field(default_factory=list)
    """Later ones override earlier ones."""
    unmet: list[str] = field(default_factory=list)
    """The targets of mappings whose sources have no value."""
    unmapped: list[str] = field(default_factory=list)
    """The values that mappings leave out."""
    foreign: list[str] = field(default_factory=list)
    """The attributes that the standard lacks."""

    def time(self, name: str) -> float | None:
        """The `startTime` or the `stopTime` of its default experiment."""
        found = (one for one in self.root.all("DefaultExperiment") if one.get(name))
        return next((one.number(name, 0) for one in found), None)

    @property
    def step(self) -> float | None:
        """The fixed step at which its author ran it."""
        paths = "DefaultExperiment/Annotations", "System/Annotations"
        notes = (x for path in paths for one in self.root.all(path) for x in one.descendants())
        steps = (one.number(_STEPS[one.tag], 0) for one in notes if one.tag in _STEPS)
        return next((step for step in steps if step > 0), None)


def read_structure(path: Path, label: str, variant: str) -> Structure:
    """That of an `.ssd` file, or of one `variant` in an `.ssp`."""
    file, reader = File(path, label), _Reader()
    if path.suffix.lower() == ".ssp":
        file = file.member(variant or SYSTEM_DESCRIPTION)
    elif variant:
        raise ValueError(f"only an .ssp has variants; remove #{variant}")
    structure = reader.structure = Structure(reader.description(file))
    reader.system((), structure.root.all("System")[0], structure.root)
    if not (structure.components or len(reader.problems)):
        reader.problems.add(structure.root, "the system has no components; add an FMU")
    reader.problems.raise_any()
    structure.hash, structure.foreign = reader.files.hash, [*reader.files.foreign.values()]
    return structure


class _Reader:
    """Goes down through the systems. Each one's bindings follow those of all that it holds."""

    structure: Structure

    def __init__(self) -> None:
        self.files, self.problems, self.count = XmlFiles(), Problems(), 0

    def description(self, file: File) -> Element:
        root = self.files.root(file, "SystemStructureDescription")
        root.check_children("System Enumerations Units DefaultExperiment")
        if len(root.all("System")) != 1:
            root.refuse("a description needs one System; export it again")
        return root

    def system(self, scope: Scope, system: Element, root: Element) -> None:
        if len(scope) > DEEPEST:
            system.refuse(
                f"systems are nested over {DEEPEST} deep, or hold each other; flatten them"
            )
        system.check_children(
            "Connectors ParameterBindings Elements Connections SignalDictionaries"
        )
        units, names = units_in(root), set[str]()
        self._connectors(scope, system, units)
        for group in system.all("Elements"):
            group.check_children("Component System")
        for part in (one for one in system.all("Elements/*") if one.tag in ("Component", "System")):
            self.count += 1
            if self.count > MOST_PARTS:
                root.refuse(f"there are over {MOST_PARTS:,} components and systems, the limit")
            with self.problems.at(part):
                if not (name := part["name"]) or name in names:
                    raise ValueError(f"the name {name!r} is empty or taken; give it another")
                names.add(name)
                read = self.system if part.tag == "System" else self._component
                read((*scope, name), part, root)
        for connection in system.members("Connections", "Connection"):
            with self.problems.at(connection):
                self.structure.connections.append(_connection(scope, connection))
        self._bindings(scope, system, units, None)

    def _component(self, scope: Scope, part: Element, root: Element) -> None:
        part.check_children("Connectors ParameterBindings")
        kind, source, units = part.get("type", _FMU), part.get("source"), units_in(root)
        if kind not in (_FMU, _SSD, _SSP):
            raise ValueError(
                f"a component of the type {kind} is not supported; export it as an FMU"
            )
        if not source:
            raise ValueError(f"the component {scope[-1]!r} has no source; name its FMU")
        fragment = source.partition("#")[2]
        file = part.file if source.startswith("#") else part.file.beside(source)
        is_package = kind == _SSP or file.path.suffix.lower() == ".ssp"
        if is_package or kind == _SSD or file.path.suffix.lower() == ".ssd":
            inner = file.member(fragment or SYSTEM_DESCRIPTION) if is_package else file
            description = self.description(inner)
            system = _system_in(description, "" if is_package else fragment)
            self.system(scope, system, description)
            self._connectors(scope, part, units, of_inner=True)
            self._bindings(scope, part, units, inner.beside)
            return
        if (implementation := part.get("implementation", "any")) not in _KINDS:
            remedy = f"choose from {', '.join(_KINDS)}"
            raise ValueError(f"the implementation {implementation} is not supported; {remedy}")
        self.structure.components[scope] = Component(file, _KINDS[implementation], part)
        self._connectors(scope, part, units)
        self._bindings(scope, part, units, file.member)

    def _connectors(
        self, scope: Scope, owner: Element, units: Units, *, of_inner: bool = False
    ) -> None:
        """A component that is a system of its own may repeat the connectors `of_inner`."""
        connectors = self.structure.connectors
        for one in owner.members("Connectors", "Connector"):
            one.check_children(f"{TYPES} Clock Dimension")
            unit = next(filter(None, (unit_named(typed, units) for typed in one.children)), None)
            if not of_inner:
                connectors[scope, one["name"]] = Connector(one["kind"], unit, one)
            elif unit and (inner := connectors.get((scope, one["name"]))):
                if inner.unit and contradicts(unit, inner.unit):
                    one.refuse(
                        f"the connector {one['name']!r} is in {unit}, but in {inner.unit} at "
                        f"{inner.element}; remove one of the two units"
                    )
                if not inner.unit:
                    connectors[scope, one["name"]] = replace(inner, unit=unit, label=one)

    def _bindings(
        self, scope: Scope, owner: Element, units: Units, inside: Callable[[str], File] | None
    ) -> None:
        with self.problems.at(owner):
            found = bindings_of(
                owner, units, self.files, inside, self.structure.unmet, self.structure.unmapped
            )
            self.structure.bindings += [(scope, one) for one in found]


def _system_in(description: Element, identifier: str) -> Element:
    """Its top system, or the one that has this `id`."""
    systems = (one for one in description.descendants() if one.tag == "System")
    if found := next((one for one in systems if identifier in ("", one.get("id"))), None):
        return found
    raise InputError(f"{description}: no system has the id {identifier!r}; mend the source")


def _connection(scope: Scope, given: Element) -> Connection:
    def end(side: str) -> tuple[Scope, str]:
        if given.get(f"{side}Indices"):
            raise ValueError(
                f"{side}Indices is not supported; connect the whole array, or name one element "
                "as the connector, as in y[1]"
            )
        part = given.get(f"{side}Element")
        return (*scope, part) if part else scope, given[f"{side}Connector"]

    return Connection(scope, (end("start"), end("end")), transformation_in(given), given)
