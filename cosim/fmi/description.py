"""Reads modelDescription.xml, asking no more of it than a run needs."""

import functools
import gc
import math
import pickle
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import cast
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from cosim.errors import InputError
from cosim.files import content_hash, replacing
from cosim.fmi import model
from cosim.fmi.archive import DESCRIPTION, mend, unpack
from cosim.fmi.model import Description, Experiment, Implementation, Kind, Variable
from cosim.fmi.variables import MOST_VARIABLES, VariableReader, is_true

TAGS: dict[Kind, str] = {"co_simulation": "CoSimulation", "model_exchange": "ModelExchange"}
LIBRARY_SUFFIXES = (".so", ".dll", ".dylib")

Scalars = dict[str, list[Variable]]
"""Variables by what the model structure calls them: position (FMI 2) or reference (FMI 3)."""


def describe(path: Path) -> Description:
    """What the FMU at `path` says of itself. Raises `InputError` if it is no sound FMU."""
    folder = unpack(path)
    mend(path, folder)
    try:
        return read_description(folder)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: {DESCRIPTION}: {error}; export the FMU again") from None


@functools.lru_cache(maxsize=128)
def read_outline(folder: Path) -> Description:
    """The description without its variables, from a file: it spares each worker the parsing."""
    release = "".join(content_hash(Path(source))[:8] for source in (__file__, model.__file__))
    file = folder / f".outline-{release}"
    with suppress(FileNotFoundError, zlib.error):  # zlib's checksum shows damage
        return cast(Description, pickle.loads(zlib.decompress(file.read_bytes())))
    outline = replace(read_description(folder), variables={}, initial_dependencies={})
    with replacing(file) as draft:
        draft.write_bytes(zlib.compress(pickle.dumps(outline)))
    return outline


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """For building many small objects, which the collector would search over and over in vain."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@functools.lru_cache(maxsize=128)
@no_garbage_collection()
def read_description(folder: Path) -> Description:
    """The description of an FMU in the cache, whose folder is named after its content."""
    root = ElementTree.parse(folder / DESCRIPTION).getroot()
    version = _version(root)
    reader = VariableReader(root, version)
    if len(reader.elements) > MOST_VARIABLES:
        raise ValueError(f"it has more than {MOST_VARIABLES:,} variables, which is the limit")
    variables: dict[str, Variable] = {}
    scalars: Scalars = {}
    for position, element in enumerate(reader.elements, 1):
        found = reader.read(element)
        scalars[element.attrib["valueReference"] if version == 3 else str(position)] = found
        for variable in found:
            variables[variable.name] = variable
        if version == 3 and len(element):
            variables |= {alias.name: alias for alias in reader.aliases(element, found)}
    stepping = _attributes(
        root, "Implementation/*/Capabilities" if version == 1 else "CoSimulation"
    )
    default = _attributes(root, "DefaultExperiment")
    experiment = Experiment(*(_positive(default, k) for k in ("stopTime", "stepSize", "tolerance")))
    internal_step = _positive(stepping, "fixedInternalStepSize")
    implementations = _implementations(root, version)
    states, indicators = _sizes(root, version, scalars)
    libraries = (file for file in folder.glob("binaries/*/*") if file.suffix in LIBRARY_SUFFIXES)
    return Description(
        model_name=root.get("modelName", ""),
        fmi_version=version,
        tool=root.get("generationTool", ""),
        kinds=tuple(implementations),
        variables=variables,
        initial_dependencies=(
            _direct_dependencies(root, variables) if version == 1 else _dependencies(root, scalars)
        ),
        variable_step=is_true(stepping.get("canHandleVariableCommunicationStepSize")),
        step=internal_step or experiment.step,
        internal_step=internal_step,
        experiment=experiment,
        implementations=implementations,
        token=root.get("instantiationToken" if version == 3 else "guid", ""),
        states=states,
        indicators=indicators,
        log_categories=tuple(c.get("name", "") for c in root.iterfind("LogCategories/Category")),
        platforms=tuple(sorted({library.parent.name for library in libraries})),
        has_sources=any(file.suffix in (".c", ".cpp") for file in folder.glob("sources/**/*")),
    )


def _version(root: Element) -> int:
    text = root.get("fmiVersion", "")
    if not re.fullmatch(r"[123](\.\d+)*", text.strip()):
        raise ValueError(f"FMI version {text!r} is not supported (the releases of 1, 2 and 3 are)")
    return int(text.strip()[0])


def _attributes(root: Element, path: str) -> dict[str, str]:
    element = root.find(path)
    return {} if element is None else element.attrib


def _positive(attributes: dict[str, str], name: str) -> float | None:
    try:
        number = float(attributes.get(name, ""))
    except ValueError:
        return None
    return number if 0 < number < math.inf else None


def _implementations(root: Element, version: int) -> dict[Kind, Implementation]:
    if version == 1:
        kind: Kind = "model_exchange" if root.find("Implementation") is None else "co_simulation"
        needs_tool = root.find("Implementation/CoSimulation_Tool") is not None
        return {kind: Implementation(_identifier(root), needs_tool)}
    return {
        kind: Implementation(
            _identifier(element),
            is_true(element.get("needsExecutionTool")),
            tuple(file.get("name", "") for file in element.iterfind("SourceFiles/File")),
            is_true(element.get("canGetAndSetFMUstate") or element.get("canGetAndSetFMUState")),
        )
        for kind, tag in TAGS.items()
        for element in root.iterfind(tag)
    }


def _identifier(element: Element) -> str:
    identifier = element.get("modelIdentifier", "")
    if not re.fullmatch(r"\w[\w .+-]*", identifier):
        raise ValueError(f"modelIdentifier {identifier!r} is not the name of a file")
    return identifier


def _sizes(root: Element, version: int, scalars: Scalars) -> tuple[int, int]:
    """The numbers of continuous states and of event indicators."""

    def count(tag: str) -> int:
        members = root.iterfind(f"ModelStructure/{tag}")
        return sum(len(scalars.get(member.get("valueReference", ""), ())) for member in members)

    if version == 3:
        return count("ContinuousStateDerivative"), count("EventIndicator")
    states = len(root.findall("ModelStructure/Derivatives/Unknown"))
    return (
        int(root.get("numberOfContinuousStates") or 0) if version == 1 else states,
        int(root.get("numberOfEventIndicators") or 0),
    )


def _dependencies(root: Element, scalars: Scalars) -> dict[str, tuple[str, ...] | None]:
    """An output's entry among the initial unknowns counts; failing that, the one among outputs."""
    declared = {
        unknown.get("index") or unknown.get("valueReference"): unknown.get("dependencies")
        for path in ("Outputs/Unknown", "Output", "InitialUnknowns/Unknown", "InitialUnknown")
        for unknown in root.iterfind(f"ModelStructure/{path}")
    }
    dependencies: dict[str, tuple[str, ...] | None] = {}
    for key, outputs in scalars.items():
        if not outputs or outputs[0].causality != "output":
            continue
        inputs = None
        if (keys := declared.get(key)) is not None:
            known = (variable for other in keys.split() for variable in scalars.get(other, ()))
            inputs = tuple(variable.name for variable in known if variable.causality == "input")
        for output in outputs:
            dependencies[output.name] = inputs
    return dependencies


def _direct_dependencies(
    root: Element, variables: dict[str, Variable]
) -> dict[str, tuple[str, ...] | None]:
    """FMI 1 declares only feedthrough. An output without any may yet start from an input."""
    dependencies = {}
    for output in root.iterfind("ModelVariables/*[@causality='output']"):
        names = ((name.text or "").strip() for name in output.iterfind("DirectDependency/Name"))
        dependencies[output.attrib["name"]] = tuple(n for n in names if n in variables) or None
    return dependencies
