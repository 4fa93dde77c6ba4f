"""Finds scenarios, plants, interfaces and controllers by name."""

import functools
import importlib.util
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from cosim import code
from cosim.errors import InputError, Problems, suggestion
from cosim.plan import Code
from cosim.scenario import yaml
from cosim.scenario.document import Place, from_python

SUFFIXES = (".yaml", ".yml")
PLUG_INS = "cosim.controllers"

Kind = Literal["scenario", "plant", "interface"]
_OPTION_FOR = {".fmu": "--plant {}", ".py": "--controller {}:Class"}
_FOLDERS = {
    "scenario": ("cosim_scenarios", "."),
    "plant": ("cosim_fmus", "."),
    "interface": ("cosim_fmus", "interfaces"),
}


@functools.cache
def shipped(kind: Kind) -> Mapping[str, Path]:
    """The files of a kind that come with cosim, by name."""
    package, folder = _FOLDERS[kind]
    spec = importlib.util.find_spec(package)
    roots = spec.submodule_search_locations or () if spec else ()
    return {file.stem: file for root in roots for file in sorted(Path(root, folder).glob("*.yaml"))}


def find(kind: Kind, name: str, place: Place, *, other_than: Path | None = None) -> Path:
    """The file that `name` means at `place`. A scenario nearby wins over a shipped one."""
    if name.lower().endswith((*SUFFIXES, ".fmu")):
        return place.file(name)
    nearby = [place.path(name + suffix) for suffix in SUFFIXES]
    ours = [shipped(kind)[name]] if name in shipped(kind) else []
    for path in nearby + ours if kind == "scenario" else ours + nearby:
        if path != other_than and os.path.isfile(path):  # noqa: PTH113 (as in Place.file)
            return path
    raise ValueError(f"no {kind} {name!r}; {suggestion(name, shipped(kind))} (or name a file)")


def scenario_files(names: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The scenarios that files, folders and shipped names stand for."""
    problems, files = Problems(), []
    for name in (os.fspath(name) for name in names):
        place = from_python({}, name).top
        with problems.at(place):
            if option := _OPTION_FOR.get(Path(name).suffix.lower()):
                raise ValueError(f"this is no scenario; name one, and add {option.format(name)}")
            if not (path := place.path(name)).is_dir():
                files.append(path if path.is_file() else find("scenario", name, place))
            elif found := _scenarios_in(path):
                files += found
            else:
                raise InputError(f"{name}: the folder holds no scenario; add a .yaml file to it")
    problems.raise_any()
    return list(dict.fromkeys(files))


def _scenarios_in(folder: Path) -> list[Path]:
    """All but plant files, interfaces, and what a leading dot or underscore hides."""
    return [
        file
        for file in sorted(folder.rglob("*"))
        if file.suffix.lower() in SUFFIXES
        and not any(part.startswith((".", "_")) for part in file.relative_to(folder).parts)
        and not {"fmu", "outputs"} & yaml.read(file).data.keys()
    ]


@functools.cache
def installed_controllers() -> Mapping[str, str]:
    """``module:Class`` for each controller that an installed package offers by name."""
    from importlib.metadata import entry_points

    return {entry.name: entry.value for entry in entry_points(group=PLUG_INS)}


def find_code(use: Any, place: Place) -> Code:
    """The code behind ``file.py:name``, ``module:name``, a controller's name or an object."""
    if callable(use):
        return code.of_object(use)
    if not isinstance(use, str):
        raise ValueError(f"{use!r:.60} names no code; write file.py:Name, or give the class itself")
    where, _, name = installed_controllers().get(use, use).rpartition(":")
    if not where or name.endswith(".py"):
        if use.endswith(".py"):
            raise ValueError(f"{use!r} lacks the name of a class or function; write {use}:Name")
        raise ValueError(
            f"no controller {use!r}; {suggestion(use, installed_controllers())} "
            "(or write file.py:Name)"
        )
    return (
        code.in_file(place.file(where), name)
        if where.endswith(".py")
        else code.installed(where, name)
    )
