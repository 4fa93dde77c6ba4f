"""An FMI 2 Co-Simulation FMU from C sources and a list of its variables."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from cosim import __version__
from cosim.errors import InputError
from cosim.files import naming
from cosim.fmi.archive import unpack
from cosim.fmi.binaries import binary
from cosim.fmi.export import cross
from cosim.fmi.export.packaging import DESCRIPTION, packed
from cosim.fmi.platforms import FOLDERS, PLATFORM, PROCESSOR, SUFFIX, package_folder
from cosim.units import BASE, parse_unit

FMI_BASE = BASE[:8]


@dataclass(frozen=True)
class RealVariable:
    """A variable of type Real. Its texts hold no control characters, which XML cannot carry."""

    name: str
    causality: Literal["input", "output", "parameter"]
    unit: str | None = None
    start: float | None = None
    starts_from: str | None = None
    """For an output, the parameter that is its first value. No output follows an input at once."""


@dataclass(frozen=True)
class SourceModel:
    """A model in C that takes steps of any size, and can save and restore its state."""

    identifier: str
    guid: str
    description: str
    sources: Mapping[str, bytes]
    """By file name. Those that end in .c are compiled."""
    variables: Sequence[RealVariable]
    """In the order of their value references."""
    step: float
    duration: float
    """Of the default experiment, as is the step."""


def export(
    model: SourceModel, path: Path, platforms: Sequence[str] = ()
) -> tuple[bytes, str | None]:
    """The content of the FMU at `path`, and why it has no binary for this machine, if so."""
    members = {f"sources/{name}": source for name, source in model.sources.items()}
    members[DESCRIPTION] = _model_description(model)
    members |= cross_compiled(model.identifier, model.sources, platforms)
    if PLATFORM in platforms:
        return packed(members), None
    with tempfile.TemporaryDirectory(prefix="cosim-") as folder:
        draft = Path(folder, path.name)
        try:
            with naming(draft):
                draft.write_bytes(packed(members))
            library = binary(draft, unpack(draft), "co_simulation").read_bytes()
        except (InputError, OSError) as error:
            return packed(members), str(error).replace(str(draft), str(path))
    members[f"binaries/{FOLDERS[PROCESSOR == 'x86_64']}/{model.identifier}{SUFFIX}"] = library
    return packed(members), None


def cross_compiled(
    identifier: str, sources: Mapping[str, bytes], platforms: Sequence[str]
) -> dict[str, bytes]:
    """What an FMU of these sources needs to run on the platforms, by its place in the archive."""
    if not platforms:
        return {}
    arguments = [f"-I{package_folder('fmpy') / 'c-code'}", *(x for x in sources if x[-2:] == ".c")]
    members = {cross.NOTICES: cross.notices()}
    with tempfile.TemporaryDirectory(prefix="cosim-") as name, naming(folder := Path(name)):
        for file, source in sources.items():
            (folder / file).write_bytes(source)
        for platform in (cross.PLATFORMS[one] for one in platforms):
            library = cross.linked(platform, identifier, arguments, folder)
            members[platform.member(identifier)] = library
    return members


def _model_description(model: SourceModel) -> bytes:
    root = Element(
        "fmiModelDescription",
        fmiVersion="2.0",
        modelName=model.identifier,
        guid=model.guid,
        description=model.description,
        generationTool=f"cosim {__version__}",
        variableNamingConvention="flat",
    )
    kind = SubElement(
        root,
        "CoSimulation",
        modelIdentifier=model.identifier,
        canHandleVariableCommunicationStepSize="true",
        canGetAndSetFMUstate="true",
        canNotUseMemoryManagementFunctions="true",
    )
    compiled = (Element("File", name=name) for name in model.sources if name.endswith(".c"))
    SubElement(kind, "SourceFiles").extend(compiled)
    if units := sorted({variable.unit for variable in model.variables if variable.unit}):
        SubElement(root, "UnitDefinitions").extend(map(_unit, units))
    SubElement(SubElement(root, "LogCategories"), "Category", name="logStatusError")
    stop, step = f"{model.duration:.12g}", f"{model.step:.12g}"
    SubElement(root, "DefaultExperiment", startTime="0", stopTime=stop, stepSize=step)
    SubElement(root, "ModelVariables").extend(
        _scalar(variable, reference) for reference, variable in enumerate(model.variables)
    )
    root.append(_structure(model.variables))
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "UTF-8", xml_declaration=True))


def _unit(name: str) -> Element:
    """A unit, in terms of SI if it is known."""
    element = Element("Unit", name=name)
    try:
        unit = parse_unit(name)
    except ValueError:
        return element
    powers = {base: str(power) for base, power in unit.dimension if base in FMI_BASE}
    SubElement(element, "BaseUnit", powers, factor=repr(unit.factor), offset=repr(unit.offset))
    return element


def _scalar(variable: RealVariable, reference: int) -> Element:
    role = {"causality": str(variable.causality)}
    if variable.causality == "parameter":
        role["variability"] = "fixed"
    element = Element("ScalarVariable", role, name=variable.name, valueReference=str(reference))
    real = SubElement(element, "Real")
    if variable.start is not None:
        real.set("start", repr(variable.start))
    if variable.unit:
        real.set("unit", variable.unit)
    return element


def _structure(variables: Sequence[RealVariable]) -> Element:
    element = Element("ModelStructure")
    outputs, initial = SubElement(element, "Outputs"), SubElement(element, "InitialUnknowns")
    indices = {variable.name: str(index) for index, variable in enumerate(variables, 1)}
    for one in (variable for variable in variables if variable.causality == "output"):
        source = indices[one.starts_from] if one.starts_from else ""
        SubElement(outputs, "Unknown", index=indices[one.name], dependencies="")
        SubElement(initial, "Unknown", index=indices[one.name], dependencies=source)
    return element
