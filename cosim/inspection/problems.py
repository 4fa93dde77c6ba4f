"""What is wrong with an FMU, found without running any of its code."""

import re
from collections.abc import Iterator
from pathlib import Path

from cosim.errors import InputError, some_of
from cosim.fmi import Description, Kind
from cosim.fmi.archive import unpack
from cosim.fmi.binaries import KIND_NAMES, choose_kind, shipped_binary
from cosim.fmi.library import is_installed
from cosim.fmi.needs import needed_libraries
from cosim.fmi.platforms import SUFFIX, package_folder
from cosim.inspection.words import declared_unit
from cosim.scenario.reading.ports import may_be_gauge


def examine(
    path: Path, description: Description, wanted: Kind | None = None
) -> tuple[str, list[str]]:
    """How the FMU runs on this machine, and its problems, the gravest first."""
    folder, problems = unpack(path), []
    try:
        kind = choose_kind(path, wanted)
    except InputError as error:
        runs = "no"
        problems.append(str(error).removeprefix(f"{path}: "))
    else:
        runs = f"as {KIND_NAMES[kind]}"
        if binary := shipped_binary(folder, kind):
            code = binary.read_bytes()
            if missing := [name for name in needed_libraries(code) if not _found(name, folder)]:
                runs += f", once it has {', '.join(missing)}"
                problems.append(
                    f"needs {', '.join(missing)}, which this machine lacks; install it, or give "
                    "its folder as library_path in the plant file"
                )
            problems += _missing_functions(code, description, kind)
        else:
            runs += ", compiled from its sources on first use"
    problems += _declarations(description)
    problems += _variables(description)
    problems += (f"breaks the standard: {problem}" for problem in _violations(folder))
    return runs, problems


def _found(library: str, folder: Path) -> bool:
    if Path(library).name != library:  # not loaded: the FMU must not choose what runs here
        return Path(library).is_file()
    return any(Path(x.name) == Path(library) for x in folder.rglob(f"*{SUFFIX}*")) or is_installed(
        library
    )


def _missing_functions(code: bytes, description: Description, kind: Kind) -> Iterator[str]:
    version = description.fmi_version
    if version == 1:
        return
    header = (package_folder("fmpy") / "c-code" / f"fmi{version}Functions.h").read_text("latin-1")
    names = re.findall(r"FullName\((fmi\d\w+)\)", header)
    if version == 2:  # the header lists the common functions, and then those of each kind
        exchange, stepping = map(names.index, ("fmi2EnterEventMode", "fmi2SetRealInputDerivatives"))
        own = names[stepping:] if kind == "co_simulation" else names[exchange:stepping]
        names = names[:exchange] + own
    present = set(re.findall(rb"(fmi\d\w+)\0", code))
    if missing := [name for name in names if name.encode() not in present]:
        yield f"its binary lacks {some_of(missing)}; that matters only if a run calls one of them"


def _declarations(description: Description) -> Iterator[str]:
    if any(implementation.needs_tool for implementation in description.implementations.values()):
        yield "says that it needs its exporter installed; many that say so do not, so cosim tries"
    if "co_simulation" in description.kinds and not description.variable_step:
        yield "takes steps of one size only; set `step` in the plant file, and put events on it"


def _variables(description: Description) -> Iterator[str]:
    variables = description.variables.values()
    ports = [v for v in variables if v.causality in ("input", "output") and v.type[0] == "F"]
    for found, text in [
        ([v for v in ports if not v.unit], "no unit for {}; state units in the plant file"),
        (
            [v for v in ports if v.unit and not declared_unit(v)],
            "unknown unit of {}; state units in the plant file",
        ),
        (
            [v for v in variables if may_be_gauge(v.unit, description)],
            "in Amesim, Pa and bar are usually gauge; state `gauge` in the plant file for {}",
        ),
        (
            [v for v in variables if v.type in ("Binary", "Clock")],
            "Binary and Clock variables are not supported, so {} cannot be set or read",
        ),
        (
            [v for v in variables if v.causality == "structuralParameter"],
            "structural parameters keep their start values: {}",
        ),
    ]:
        if found:
            yield text.format(some_of([variable.name for variable in found]))


def _violations(folder: Path) -> list[str]:
    """Where the description breaks the standard, according to FMPy. None of it stops a run."""
    from fmpy.model_description import ValidationError, read_model_description

    try:
        read_model_description(str(folder), validate=True, validate_model_structure=True)
    except ValidationError as error:
        return list(error.problems)
    except Exception as error:  # FMPy raises the bare class
        return [str(error)]
    return []
