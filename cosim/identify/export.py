"""A learned model as an FMI 2 Co-Simulation FMU in plain C: the same bytes from the same model."""

import hashlib
import tempfile
import uuid
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from cosim import __version__
from cosim.errors import InputError
from cosim.files import naming, zipped
from cosim.files.ownership import SEAL
from cosim.fmi.archive import unpack
from cosim.fmi.binaries import binary
from cosim.fmi.platforms import FOLDERS, SUFFIX
from cosim.identify.dataset import Array, Dataset
from cosim.identify.evaluation import Model
from cosim.identify.weights import equations_file, weights_header
from cosim.report.text import printable
from cosim.units import BASE, parse_unit

IDENTIFIER = "learned"
SOURCES = Path(__file__).with_name("sources")
FMI_BASE = BASE[:8]


def fmu_of(model: Model, data: Dataset, description: str, path: Path) -> tuple[bytes, list[str]]:
    """The content of the FMU at `path`, and why it has only sources and no binary, if so."""
    starts = np.median([[*trip.inputs[0], *trip.states[0]] for trip in data.trips], axis=0)
    weights = weights_header(model, data, starts)
    guid = f"{{{uuid.UUID(hashlib.sha256(weights.encode()).hexdigest()[:32])}}}"
    members = {
        "modelDescription.xml": _model_description(data, description, guid, starts),
        "sources/model.c": (SOURCES / "model.c").read_bytes(),
        "sources/equations.h": (SOURCES / equations_file(model)).read_bytes(),
        "sources/weights.h": f'#define GUID "{guid}"\n{weights}'.encode(),
    }
    with tempfile.TemporaryDirectory(prefix="cosim-") as folder:
        draft = Path(folder, path.name)
        try:
            with naming(draft):
                draft.write_bytes(zipped(members))
            library = binary(draft, unpack(draft), "co_simulation").read_bytes()
        except (InputError, OSError) as error:
            return zipped(members, SEAL), [
                str(error).replace(str(draft), str(path)),
                f"{path.parent}: the fit is saved, and {path.name} holds its C sources; cosim "
                "compiles them at the first run on a machine with a compiler",
            ]
    members[f"binaries/{FOLDERS[-1]}/{IDENTIFIER}{SUFFIX}"] = library
    return zipped(members, SEAL), []


def _model_description(data: Dataset, description: str, guid: str, starts: Array) -> bytes:
    root = Element(
        "fmiModelDescription",
        fmiVersion="2.0",
        modelName=IDENTIFIER,
        guid=guid,
        description=printable(description),
        generationTool=f"cosim {__version__}",
        variableNamingConvention="flat",
    )
    kind = SubElement(
        root,
        "CoSimulation",
        modelIdentifier=IDENTIFIER,
        canHandleVariableCommunicationStepSize="true",
        canGetAndSetFMUstate="true",
        canNotUseMemoryManagementFunctions="true",
    )
    SubElement(SubElement(kind, "SourceFiles"), "File", name="model.c")
    if units := sorted({v.unit for v in (*data.states, *data.inputs) if v.unit}):
        SubElement(root, "UnitDefinitions").extend(map(_unit, units))
    SubElement(SubElement(root, "LogCategories"), "Category", name="logStatusError")
    duration = (max(map(len, data.trips)) - 1) * data.step
    times = {"startTime": "0", "stopTime": f"{duration:.12g}", "stepSize": f"{data.step:.12g}"}
    SubElement(root, "DefaultExperiment", times)
    root.extend([_variables(data, starts), _structure(len(data.states), len(data.inputs))])
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "UTF-8", xml_declaration=True))


def _unit(name: str) -> Element:
    """A unit, in terms of SI if it is known."""
    element = Element("Unit", name=printable(name))
    try:
        unit = parse_unit(name)
    except ValueError:
        return element
    powers = {base: str(power) for base, power in unit.dimension if base in FMI_BASE}
    SubElement(element, "BaseUnit", powers, factor=repr(unit.factor), offset=repr(unit.offset))
    return element


def _variables(data: Dataset, starts: Array) -> Element:
    """In the order of their value references, as model.c expects them."""
    roles = [
        *((state, "", {"causality": "output"}) for state in data.states),
        *((variable, "", {"causality": "input"}) for variable in data.inputs),
        *((s, "_start", {"causality": "parameter", "variability": "fixed"}) for s in data.states),
    ]
    values = [None] * len(data.states) + starts.tolist()
    element = Element("ModelVariables")
    for reference, ((variable, suffix, role), start) in enumerate(zip(roles, values, strict=True)):
        name = printable(variable.name + suffix)
        scalar = SubElement(element, "ScalarVariable", role, name=name)
        scalar.set("valueReference", str(reference))
        real = SubElement(scalar, "Real", {} if start is None else {"start": repr(start)})
        if variable.unit:
            real.set("unit", printable(variable.unit))
    return element


def _structure(states: int, inputs: int) -> Element:
    """No output follows an input at once, and each starts from its own parameter."""
    element = Element("ModelStructure")
    outputs, initial = SubElement(element, "Outputs"), SubElement(element, "InitialUnknowns")
    for index in range(1, states + 1):
        SubElement(outputs, "Unknown", index=str(index), dependencies="")
        SubElement(initial, "Unknown", index=str(index), dependencies=str(states + inputs + index))
    return element
