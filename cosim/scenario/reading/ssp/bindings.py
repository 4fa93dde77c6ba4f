"""Parameter bindings: the values of a parameter set, under the names that a mapping gives them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from cosim.errors import InputError
from cosim.fmi.model import Variable
from cosim.scenario.reading.ports import check_kind
from cosim.scenario.reading.ssp.conversions import (
    Transformation,
    Units,
    transformation_in,
    unit_named,
    units_in,
)
from cosim.scenario.reading.ssp.files import Element, File, XmlFiles
from cosim.units import SAME, Unit

NUMBERS = "Real Float64 Float32 Integer Int8 UInt8 Int16 UInt16 Int32 UInt32 Int64 UInt64"
TYPES = f"{NUMBERS} Boolean String Enumeration Binary"

Values = list[float | str]
"""One, or those of an array row by row. A Boolean is 0 or 1, and an enumeration's item a name."""


@dataclass(frozen=True)
class Binding:
    """One value for one name. It is read only if a variable has that name."""

    name: str
    parameter: Element
    units: Units
    transformation: Transformation
    rival: Element | None = None
    """Another value that the same set or mapping gives that name."""

    @property
    def has_unit(self) -> bool:
        """Whether the value states one."""
        return any(one.get("unit") for one in self.parameter.children)

    def values(self, unit: Unit | None, variable: Variable | None) -> Values:
        """For a connector in `unit`, or an FMU's variable."""
        if self.rival:
            self.parameter.refuse(f"{self.name!r} has another value at {self.rival}; remove one")
        self.parameter.check_children(f"{TYPES} Dimension")
        types = [one for one in self.parameter.children if one.tag in TYPES.split()]
        if len(types) != 1 or types[0].tag == "Binary":
            self.parameter.refuse(
                f"{self.name!r} needs one value, of any type but Binary, which is not supported"
            )
        given = unit_named(types[0], self.units)
        if variable and variable.start and given and self.transformation.converts_units:
            check_kind(variable, unit, given, "write the value in K")
        try:
            way = self.transformation.way(given, unit)
        except ValueError as error:
            self.parameter.refuse(f"for {self.name!r}, {error} in a mapping")
        values = (self.transformation.table.get(one, one) for one in _values(types[0]))
        return [one if isinstance(one, str) or way == SAME else way(one) for one in values]


def _values(typed: Element) -> Values:
    if typed.tag in ("String", "Enumeration"):
        return [one["value"] for one in typed.all("Value") or [typed]]
    words = (Element("", {"value": x}, typed.file, typed.line) for x in typed["value"].split())
    if typed.tag == "Boolean":
        return [int(one.flag("value")) for one in words]
    exact = "Int" in typed.tag  # a float would lose some of 64 bits
    return [
        int(x["value"]) if exact and x["value"].isdecimal() else x.number("value", 0) for x in words
    ]


def _with_rivals(bindings: Iterable[Binding]) -> Iterator[Binding]:
    """Of one set or one mapping, in which a name may only repeat its value."""
    first: dict[str, Binding] = {}
    for one in bindings:
        earlier = first.setdefault(one.name, one)
        if _content(earlier) != _content(one):
            first[one.name] = replace(one, rival=earlier.parameter)
    return iter(first.values())


def _content(binding: Binding) -> object:
    typed = [(one.get("value"), one.get("unit")) for one in binding.parameter.descendants()]
    return typed, binding.transformation


def bindings_of(
    owner: Element,
    units: Units,
    files: XmlFiles,
    inside: Callable[[str], File] | None,
    unmet: list[str],
    unmapped: list[str],
) -> Iterator[Binding]:
    """Those of a system or a component, in the order in which they override each other.

    `inside` finds a file in the component's own archive. `unmet` gets each target of a mapping
    whose source the parameter set lacks, and `unmapped` each value that a mapping leaves out.
    """

    def content(holder: Element, tag: str, kind: str, inline: list[Element]) -> Element:
        if holder.get("type", kind) != kind:
            holder.refuse(f"the type {holder['type']} is not supported; give it as {kind}")
        if bool(source := holder.get("source")) == bool(inline) or len(inline) > 1:
            holder.refuse(f"{holder.tag} needs either a source or one {tag} of its own")
        if inline:
            return inline[0]
        in_component = holder.get("sourceBase") == "component" and inside
        try:
            return files.root((in_component or holder.file.beside)(source), tag)
        except ValueError as error:
            raise InputError(f"{holder}: {error}") from None

    for binding in owner.members("ParameterBindings", "ParameterBinding"):
        binding.check_children("ParameterValues ParameterMapping")
        inline = binding.all("ParameterValues/ParameterSet")
        if not (inline or binding.get("source") or binding.all("*/*")):
            continue  # an editor has left it empty
        values = content(binding, "ParameterSet", "application/x-ssp-parameter-set", inline)
        values.check_children("Parameters Units Enumerations")
        known = {**units, **units_in(values)}
        listed = (
            Binding(binding.get("prefix") + one["name"], one, known, Transformation())
            for one in values.members("Parameters", "Parameter")
        )
        parameters = {one.name: one for one in _with_rivals(listed)}
        if not (mappings := binding.all("ParameterMapping")):
            yield from parameters.values()
        for one in mappings:
            kind, inline = "application/x-ssp-parameter-mapping", one.all("ParameterMapping")
            mapping = content(one, "ParameterMapping", kind, inline)
            mapping.check_children("MappingEntry")
            sources = {entry["source"] for entry in mapping.all("MappingEntry")}
            unmapped += (name for name in parameters if name not in sources)
            mapped = []
            for entry in mapping.all("MappingEntry"):
                if found := parameters.get(entry["source"]):
                    way = transformation_in(entry)
                    mapped.append(replace(found, name=entry["target"], transformation=way))
                elif entry["source"]:  # some tools list every target, with an empty source
                    unmet.append(entry["target"])
            yield from _with_rivals(mapped)
