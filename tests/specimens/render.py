"""A specimen's variables as a C header and as a model description."""

import math
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, indent, tostring

OLD_TYPES = {"Float64": "Real", "Int32": "Integer"}
MODES = {
    "parameter": "INSTANTIATED | INITIALISING",
    "tunable": "INSTANTIATED | INITIALISING | STEPPING | EVENT",
    "structuralParameter": "CONFIGURING",
}
TAGS = {"co_simulation": "CoSimulation", "model_exchange": "ModelExchange"}


@dataclass(frozen=True)
class Layout:
    """The ports of one specimen in one FMI version."""

    ports: list
    version: int

    def storage(self, port):
        enumeration = "Int64" if self.version == 3 else "Int32"
        return enumeration if port.type == "Enumeration" else port.type

    def reference(self, port):
        """Before FMI 3, each type counts from 0, so a reference alone does not name a variable."""
        same = [p for p in self.ports if self.version == 3 or self.storage(p) == self.storage(port)]
        return same.index(port)

    def named(self, name):
        return next(port for port in self.ports if port.name == name)

    def key(self, name):
        """What the model structure calls a variable."""
        return str(self.ports.index(self.named(name)) + (self.version == 2))

    @property
    def states(self):
        return [port.name[4:] for port in self.ports if port.name.startswith("der_")]

    @property
    def indicators(self):
        return [port.name for port in self.ports if port.name == "indicator"]


def header(layout, nominal):
    """The text of variables.h."""
    starts, places, slots = [], [], []
    states = set(layout.states)  # for its Jacobian, PyFMI sets them like other variables
    for port in layout.ports:
        modes = MODES.get(port.causality, "CONTINUOUS" if port.name in states else "0")
        if port.causality == "input":
            anytime = port.type == "Float64" or layout.version == 1
            modes = "EARLY_INPUT | INITIALISING | STEPPING | EVENT" + " | CONTINUOUS" * anytime
        size = math.prod(port.shape)
        places.append(f"i_{port.name} = {len(starts)}")
        slot = f"[{layout.storage(port)}][{layout.reference(port)}]"
        clock, extent = (f"i_{name}" if name else -1 for name in (port.clock, port.extent))
        slots.append(f"{slot} = {{{len(starts)}, {size}, {modes}, {clock}, {extent}}}")
        starts += [repr(port.start)] * size

    def indices(name, members):
        return f"static const int {name}[] = {{{''.join(f'i_{m}, ' for m in members)}0}};"

    return f"""#define NOMINAL {nominal}
enum {{ VALUES = {len(starts)}, REFERENCES = {len(slots)} }};
enum {{ STATES = {len(layout.states)}, INDICATORS = {len(layout.indicators)} }};
enum {{ {", ".join(places)} }};
static const double starts[] = {{{", ".join(starts)}}};
static const Slot slots[TYPES][REFERENCES] = {{{", ".join(slots)}}};
{indices("states", layout.states)}
{indices("derivatives", [f"der_{state}" for state in layout.states])}
{indices("indicators", layout.indicators)}
"""


def description(layout, *, model, kinds, tool, names, units, descriptions, capabilities, sources):
    """The text of modelDescription.xml."""
    version = layout.version
    root = Element("fmiModelDescription", fmiVersion=f"{version}.0", modelName=model)
    root.attrib |= {"instantiationToken" if version == 3 else "guid": "specimen"}
    root.set("generationTool", tool)
    if version < 3:
        root.set("numberOfEventIndicators", str(len(layout.indicators)))
    flags = {"canHandleVariableCommunicationStepSize": "true"} | capabilities
    if version == 1:
        root.set("modelIdentifier", "specimen")
        root.set("numberOfContinuousStates", str(len(layout.states)))
    for kind in sorted(kinds, reverse=True) if version > 1 else ():
        tag = SubElement(root, TAGS[kind], flags if kind == "co_simulation" else {})
        tag.set("modelIdentifier", "specimen")
        if sources and version == 2:
            SubElement(SubElement(tag, "SourceFiles"), "File", name="fmi2.c")
    if units and version > 1:
        definitions = SubElement(root, "UnitDefinitions")
        for unit in sorted(set(units.values())):
            SubElement(definitions, "Unit", name=unit)
    if any(port.type == "Enumeration" for port in layout.ports):
        _gear_type(SubElement(root, "TypeDefinitions"), version)
    variables = SubElement(root, "ModelVariables")
    for port in layout.ports:
        outer, inner = _variable(variables, layout, port, names)
        if port.name in units:
            inner.set("unit", units[port.name])
        if port.name in descriptions:
            outer.set("description", descriptions[port.name])
    if version == 3:
        SubElement(variables, "Float64", name="time", valueReference="999", causality="independent")
    if version > 1:
        _structure(SubElement(root, "ModelStructure"), layout)
    elif "co_simulation" in kinds:
        alone = SubElement(SubElement(root, "Implementation"), "CoSimulation_StandAlone")
        SubElement(alone, "Capabilities", flags)
    indent(root)
    return tostring(root, encoding="unicode")


def _gear_type(parent, version):
    outer = SubElement(parent, ["Type", "SimpleType", "EnumerationType"][version - 1], name="Gear")
    if version < 3:
        outer = SubElement(outer, ["EnumerationType", "Enumeration"][version - 1])
    for value, name in enumerate(["neutral", "low", "high"]):
        SubElement(outer, "Item", {"name": name} | ({"value": str(value)} if version > 1 else {}))


def _variable(parent, layout, port, names):
    """Add a variable; return its element and the one that holds its type's attributes."""
    version, causality = layout.version, port.causality
    variability = "continuous" if port.type.startswith("Float") else "discrete"
    if causality in ("parameter", "structuralParameter"):
        variability = "fixed" if version > 1 else "parameter"
    if causality == "tunable":
        causality, variability = "parameter", "tunable"
    if version == 1 and causality in ("parameter", "local"):
        causality = "internal"
    outer = inner = SubElement(parent, port.type if version == 3 else "ScalarVariable")
    outer.attrib |= {
        "name": names.get(port.name, port.name),
        "valueReference": str(layout.reference(port)),
        "causality": causality,
        "variability": variability,
    }
    if version < 3:
        inner = SubElement(outer, OLD_TYPES.get(port.type, port.type))
    for size in port.shape:
        extent = (
            {"valueReference": layout.key(port.extent)} if port.extent else {"start": str(size)}
        )
        SubElement(outer, "Dimension", extent)
    if port.timing:
        outer.set("intervalVariability", port.timing)
    if port.clock:
        outer.attrib |= {"clocks": layout.key(port.clock), "variability": "discrete"}
    if port.type == "Enumeration":
        inner.set("declaredType", "Gear")
    if port.name.startswith("der_") and version > 1:
        inner.set("derivative", layout.key(port.name[4:]))
    if port.type == "String" and version == 3:
        SubElement(outer, "Start", value="")
    elif port.causality in ("input", *MODES) and port.type != "Clock":
        start = {"String": "", "Boolean": str(bool(port.start)).lower()}.get(port.type, port.start)
        inner.set("start", " ".join([str(start).removesuffix(".0")] * math.prod(port.shape)))
    if version == 1 and causality == "output":
        direct = SubElement(outer, "DirectDependency")
        for name in port.needs:
            SubElement(direct, "Name").text = names.get(name, name)
    return outer, inner


def _structure(parent, layout):
    outputs = [port.name for port in layout.ports if port.causality == "output"]
    rates = [f"der_{state}" for state in layout.states]
    for group, tag, members in [
        ("Outputs", "Output", outputs),
        ("Derivatives", "ContinuousStateDerivative", rates),
        ("InitialUnknowns", "InitialUnknown", outputs + rates),
        (None, "EventIndicator", layout.indicators if layout.version == 3 else []),
    ]:
        holder = SubElement(parent, group) if members and layout.version == 2 else parent
        for name in members:
            if layout.version == 2:
                unknown = SubElement(holder, "Unknown", index=layout.key(name))
            else:
                unknown = SubElement(holder, tag, valueReference=layout.key(name))
            if name in outputs or (group == "Derivatives" and layout.named(name).needs):
                unknown.set("dependencies", " ".join(map(layout.key, layout.named(name).needs)))
