"""Reads modelDescription.xml, asking no more of it than a run needs."""

import functools
import gc
import math
import pickle
import re
import zlib
from collections.abc import Iterator, Mapping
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
from cosim.fmi.model import Description, Experiment, Implementation, Kind, Value, Variable
from cosim.fmi.variables import MOST_VARIABLES, VariableReader, is_true

TAGS: dict[Kind, str] = {"co_simulation": "CoSimulation", "model_exchange": "ModelExchange"}
OUTPUTS = ("Outputs/Unknown", "Output")
INITIAL_UNKNOWNS = ("InitialUnknowns/Unknown", "InitialUnknown")
LIBRARY_SUFFIXES = (".so", ".dll", ".dylib")

Scalars = dict[str, list[Variable]]
"""Variables by what the model structure calls them: position (FMI 2) or reference (FMI 3)."""


Sizes = tuple[tuple[str, int], ...]
"""The reference and the value of structural parameters."""


def structure_of(values: Mapping[Variable, Value]) -> Sizes:
    """Those of some values that may be the sizes of arrays."""
    sizes = (x for x in values if x.causality == "structuralParameter" and x.type == "UInt64")
    return tuple((str(one.reference), int(values[one])) for one in sizes)


def describe(path: Path, sizes: Sizes = ()) -> Description:
    """What the FMU at `path` says of itself. Raises `InputError` if it is no sound FMU."""
    folder = unpack(path)
    mend(path, folder)
    try:
        return read_description(folder, sizes) if sizes else read_description(folder)
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path}: {DESCRIPTION}: {error}; export the FMU again") from None


@functools.lru_cache(maxsize=128)
def read_outline(folder: Path) -> Description:
    """The description, from a file: it spares each worker the parsing.

    Of the variables it has only those that start as a text, which may name a file.
    """
    release = "".join(content_hash(Path(source))[:8] for source in (__file__, model.__file__))
    file = folder / f".outline-{release}"
    with suppress(FileNotFoundError, zlib.error):  # zlib's checksum shows damage
        return cast(Description, pickle.loads(zlib.decompress(file.read_bytes())))
    whole = read_description(folder)
    texts = {name: one for name, one in whole.variables.items() if isinstance(one.start, str)}
    outline = replace(whole, variables=texts, initial_dependencies={}, dependencies={})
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
def read_description(folder: Path, sizes: Sizes = ()) -> Description:
    """The description of an FMU in the cache, whose folder is named after its content."""
    root = ElementTree.parse(folder / DESCRIPTION).getroot()
    version = _version(root)
    reader = VariableReader(root, version, dict(sizes))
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
    experiment = _experiment(default)
    internal_step = _number(stepping, "fixedInternalStepSize")
    implementations = _implementations(root, version)
    states, indicators = _sizes(root, version, scalars)
    libraries = (file for file in folder.glob("binaries/*/*") if file.suffix in LIBRARY_SUFFIXES)
    if version == 1:  # it declares only feedthrough; an output without any may start from an input
        dependencies = _direct_dependencies(root, variables)
        initial_dependencies = {name: inputs or None for name, inputs in dependencies.items()}
    else:
        dependencies = _dependencies(root, scalars, OUTPUTS)
        initial_dependencies = _dependencies(root, scalars, OUTPUTS + INITIAL_UNKNOWNS)
    clocks = tuple(reader.clocks(scalars)) if version == 3 else ()
    for clock in (one for one in clocks if one.is_input):
        for name in (output.name for output in clock.outputs):
            if (inputs := dependencies.get(name)) is not None:
                dependencies[name] = (*inputs, clock.name)
    variable_step = is_true(stepping.get("canHandleVariableCommunicationStepSize"))
    has_event_mode = is_true(stepping.get("hasEventMode"))
    # Dymola handles its events well by itself. In event mode, it may act on one a step late.
    has_event_mode &= bool(clocks) or "Dymola" not in root.get("generationTool", "")
    returns_early = has_event_mode or is_true(stepping.get("mightReturnEarlyFromDoStep"))
    kinds = tuple(implementations)
    description = Description(
        model_name=root.get("modelName", ""),
        fmi_version=version,
        tool=root.get("generationTool", ""),
        kinds=kinds,
        variables=variables,
        initial_dependencies=initial_dependencies,
        dependencies=dependencies,
        variable_step=variable_step,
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
        has_event_mode=has_event_mode,
        returns_early=returns_early and variable_step,
        clocks=clocks,
        interpolates_inputs=version < 3 and is_true(stepping.get("canInterpolateInputs")),
    )
    if description.from_openmodelica and kinds == ("co_simulation",):
        # Its binary has the functions of both kinds, whichever it declares.
        implementations["model_exchange"] = implementations["co_simulation"]
    return description


def _version(root: Element) -> int:
    text = root.get("fmiVersion", "")
    if not re.fullmatch(r"[123](\.\d+)*", text.strip()):
        raise ValueError(f"FMI version {text!r} is not supported (the releases of 1, 2 and 3 are)")
    return int(text.strip()[0])


def _attributes(root: Element, path: str) -> dict[str, str]:
    element = root.find(path)
    return {} if element is None else element.attrib


def _experiment(attributes: dict[str, str]) -> Experiment:
    start = _number(attributes, "startTime", above=-math.inf) or 0.0
    stop = _number(attributes, "stopTime", above=start)
    return Experiment(
        stop, _number(attributes, "stepSize"), _number(attributes, "tolerance"), start
    )


def _number(attributes: dict[str, str], name: str, above: float = 0) -> float | None:
    try:
        number = float(attributes.get(name, ""))
    except ValueError:
        return None
    return number if above < number < math.inf else None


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
    # OpenModelica lists a derivative twice if an initial equation holds it.
    states = len({one.get("index") for one in root.iterfind("ModelStructure/Derivatives/Unknown")})
    return (
        int(root.get("numberOfContinuousStates") or 0) if version == 1 else states,
        int(root.get("numberOfEventIndicators") or 0),
    )


def _dependencies(
    root: Element, scalars: Scalars, paths: tuple[str, ...]
) -> dict[str, tuple[str, ...] | None]:
    """Of an output's entries in some parts of the model structure, the last counts."""
    declared = {
        unknown.get("index") or unknown.get("valueReference"): unknown.get("dependencies")
        for path in paths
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
    """Those of FMI 1."""
    dependencies = {}
    for output in root.iterfind("ModelVariables/*[@causality='output']"):
        names = ((name.text or "").strip() for name in output.iterfind("DirectDependency/Name"))
        inputs = tuple(name for name in names if name in variables)
        is_declared = output.find("DirectDependency") is not None
        dependencies[output.attrib["name"]] = inputs if is_declared else None
    return dependencies
