"""`cosim inspect`: what an FMU or a system offers, its problems, and a draft plant file."""

import os
from pathlib import Path

from cosim import fmi
from cosim.errors import InputError, Problems
from cosim.fmi.description import no_garbage_collection
from cosim.inspection.draft import draft
from cosim.inspection.matching import best_fit
from cosim.inspection.problems import examine
from cosim.inspection.summary import Summary
from cosim.inspection.system import SystemSummary, as_one_fmu, summarise_system
from cosim.scenario.reading import catalog, yaml
from cosim.scenario.reading.cache import Cache
from cosim.scenario.reading.document import named
from cosim.scenario.reading.interface import load_interface
from cosim.scenario.reading.systems import named_sources


def inspect(
    name: str, interface: str | None, folder: Path, text: str
) -> tuple[Summary | SystemSummary, str]:
    """What a file or a shipped name holds, and a plant file for it, unless it is one of several."""
    if not _is_system(name):
        path = find_fmu(name)
        plant_file = draft_plant_file(path, interface, folder)
        return summarise(path, text), plant_file
    sources = named_sources(name, named(name), Cache())
    plant_file = ""
    if catalog.is_ssp(name):
        plant_file = _draft(as_one_fmu(sources), Path(name), interface, folder)
    return summarise_system(Path(name).name, sources, text), plant_file


def _is_system(name: str) -> bool:
    if catalog.is_ssp(name) or _is_fmu(Path(name)):
        return catalog.is_ssp(name)
    keys = yaml.read(_find("plant", name)).data
    return "plants" in keys or catalog.is_ssp(keys.get("fmu"))


def _is_fmu(path: Path) -> bool:
    return path.suffix.lower() == ".fmu" or (path.exists() and path.suffix not in catalog.SUFFIXES)


def find_fmu(name: str) -> Path:
    """The FMU that a path, a plant file or a shipped plant's name stands for."""
    if _is_fmu(path := Path(name)):
        return path
    place = yaml.read(_find("plant", name)).top / "fmu"
    fmu = place.part.data
    if not isinstance(fmu, str):
        raise InputError(f"{name}: names no FMU; give an FMU, or a plant file with the key `fmu`")
    return place.path(fmu)


@no_garbage_collection()
def summarise(path: Path, text: str = "") -> Summary:
    """The FMU's facts and problems, and the variables whose name or description holds `text`."""
    description = fmi.describe(path)
    variables = [
        variable
        for variable in description.variables.values()
        if text.casefold() in f"{variable.name} {variable.description}".casefold()
    ]
    return Summary(description, *examine(path, description), variables)


def draft_plant_file(path: Path, interface: str | None, folder: Path) -> str:
    """A plant file to be saved in `folder`, for the named interface or the one that fits best."""
    return _draft(fmi.describe(path), path, interface, folder)


def _draft(description: fmi.Description, path: Path, interface: str | None, folder: Path) -> str:
    shipped = catalog.shipped("interface").values()
    files = [] if interface == "none" else [_find("interface", interface)] if interface else shipped
    fit = best_fit(description, map(load_interface, files), insist=bool(interface))
    name = ""
    if fit:
        own = fit.interface.path not in shipped
        name = _relative(fit.interface.path, folder) if own else fit.interface.name
    return draft(description, _relative(path, folder), fit, name)


def _find(kind: catalog.Kind, name: str) -> Path:
    problems, place = Problems(), named(name)
    with problems.at(name):
        path = catalog.find(kind, name, place)
    problems.raise_any()
    return path


def _relative(path: Path, folder: Path) -> str:
    path, folder = path.parent.resolve() / path.name, folder.resolve()
    nearby = path.is_relative_to(folder.parent)
    return Path(os.path.relpath(path, folder) if nearby else path).as_posix()
