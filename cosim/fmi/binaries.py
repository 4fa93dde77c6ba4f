"""Chooses how an FMU runs on this machine: which kind, and from which binary."""

import functools
import re
from pathlib import Path

from cosim.errors import InputError
from cosim.fmi.archive import is_intact, unpack
from cosim.fmi.description import describe, read_description, read_outline
from cosim.fmi.model import Description, Kind
from cosim.fmi.platforms import FOLDERS, PLATFORM, PROCESSOR, SUFFIX, processor_of

KIND_NAMES: dict[Kind, str] = {"co_simulation": "Co-Simulation", "model_exchange": "Model Exchange"}


def prepare(path: Path, kind: Kind | None = None) -> Kind:
    """The kind that the FMU runs as, with its binary ready. Raises `InputError` if it cannot."""
    kind = choose_kind(path, kind)
    binary(path, unpack(path), kind)
    return kind


def choose_kind(path: Path, wanted: Kind | None = None) -> Kind:
    """Co-Simulation unless its solver is unsound, and a shipped binary before sources."""
    description = describe(path)
    try:
        return _choose_kind(unpack(path), wanted)
    except ValueError as error:
        raise InputError(f"{path}: {error} (the FMU holds {holdings(description)})") from None


@functools.lru_cache(maxsize=128)
def _choose_kind(folder: Path, wanted: Kind | None) -> Kind:
    description = read_description(folder)
    _refuse_unsupported(description, wanted)
    kinds = (wanted,) if wanted else description.kinds
    if not wanted and "model_exchange" in description.implementations:
        kinds = ("model_exchange",) if _solver_fault(folder) else kinds
    for kind in kinds:
        if shipped_binary(folder, kind):
            return kind
    missing = f"has no binary for this machine, {PLATFORM}"
    if any(platform in description.platforms for platform in FOLDERS):
        missing += f", that is named {description.implementations[kinds[0]].identifier}{SUFFIX}"
    if not description.has_sources:
        raise ValueError(f"{missing}; ask for an export with that binary, or with sources")
    if description.from_openmodelica and "model_exchange" in description.implementations:
        # Its Co-Simulation needs the exporter's own CVODE, which the sources do not include.
        if wanted == "co_simulation":
            raise ValueError(f"{missing}, and its sources have no solver; use kind: model_exchange")
        return "model_exchange"
    return kinds[0]


def solver_fault(path: Path) -> str | None:
    """Why an FMU's own solver cannot be trusted, if that is known."""
    return _solver_fault(unpack(path))


@functools.lru_cache(maxsize=128)
def _solver_fault(folder: Path) -> str | None:
    """OpenModelica counts a `delay` among its events."""
    description = read_outline(folder)
    if any(one.is_input for one in description.clocks) and not description.has_event_mode:
        return "lets no clock tick"
    if not description.from_openmodelica:
        return None
    flags = (file.read_bytes() for file in folder.glob("resources/*_flags.json"))
    if description.states and not any(b'"cvode"' in text for text in flags):
        return "takes each step at once, by Euler's method"
    if description.indicators:
        return "notices events only at the end of a step"
    if _has_other_events(folder):
        return "loses a reinit() that an input causes, and may fail at the time of a sample()"
    return None


def _has_other_events(folder: Path) -> bool:
    """Those that need no indicator. Only the message that it would log shows a reinit()."""
    variables = read_description(folder).variables.values()
    if any(one.variability == "discrete" and one.causality != "input" for one in variables):
        return True
    binary = shipped_binary(folder, "co_simulation")
    return bool(binary and re.search(rb"reinit \S+ = %", binary.read_bytes()))


def _refuse_unsupported(description: Description, wanted: Kind | None) -> None:
    if not description.kinds:
        raise ValueError(
            "offers neither Co-Simulation nor Model Exchange, and Scheduled Execution is not "
            "supported; export it as one of those two"
        )
    if wanted and wanted not in description.implementations:
        raise ValueError(f"does not offer {KIND_NAMES[wanted]}; use kind: {description.kinds[0]}")
    is_stepped = (wanted or description.kinds) in ("co_simulation", ("co_simulation",))
    if is_stepped and not description.has_event_mode:
        for clock in (one for one in description.clocks if one.is_input):
            raise ValueError(
                f"its input {clock.name!r} is a clock, but its Co-Simulation has no event mode in "
                "which that could tick; export it with event mode, or as Model Exchange"
            )


def holdings(description: Description) -> str:
    """What an FMU has that could run, in words."""
    platforms = ", ".join(description.platforms)
    binaries = f"binaries for {platforms}" if platforms else "no binaries"
    return f"{binaries} and {'' if description.has_sources else 'no '}sources"


@functools.lru_cache(maxsize=128)
def shipped_binary(folder: Path, kind: Kind) -> Path | None:
    """The FMU's own binary for this machine: the one of the right name, or else its only one."""
    names = {k: one.identifier + SUFFIX for k, one in read_outline(folder).implementations.items()}
    found = [
        file
        for platform in FOLDERS
        for file in sorted(folder.glob(f"binaries/{platform}/*{SUFFIX}"))
        if file.is_file() and processor_of(file) in (PROCESSOR, None)
    ]
    named = [file for file in found if file.name == names[kind]]
    only = found if len(found) == 1 and found[0].name not in names.values() else []
    return next(iter(named + only), None)


def binary(path: Path, folder: Path, kind: Kind) -> Path:
    """The binary to load: the FMU's own, or else one that is compiled once."""
    if shipped := shipped_binary(folder, kind):
        return shipped
    identifier = read_outline(folder).implementations[kind].identifier
    compiled = folder / "compiled" / PLATFORM / (identifier + SUFFIX)
    if not is_intact(compiled):
        from cosim.fmi.compiler import compile_sources

        compile_sources(path, folder, kind, compiled)
    return compiled
