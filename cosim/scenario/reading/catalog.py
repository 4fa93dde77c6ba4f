"""Finds scenarios, plants and interfaces by name."""

import functools
import importlib.util
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from cosim.errors import InputError, Problems, suggestion
from cosim.plan import Scenario
from cosim.scenario.reading import schema, yaml
from cosim.scenario.reading.document import Place, named

SUFFIXES = (".yaml", ".yml")
MODELS = (".fmu", ".ssp", ".ssd")
_HIDDEN = (".", "_")

Kind = Literal["scenario", "plant", "interface"]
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


def split_variant(name: str) -> tuple[str, str]:
    """The file and the variant in a name such as ``system.ssp#Winter.ssd``."""
    found = re.fullmatch(r"(?is)(.+\.ss[pd])#([^/]*)", name)
    return (found[1], found[2]) if found else (name, "")


def is_ssp(name: object) -> bool:
    """Whether it names a system in the SSP standard."""
    return isinstance(name, str) and split_variant(name)[0].lower().endswith((".ssp", ".ssd"))


def is_model(path: Path | None) -> bool:
    """Whether it is an FMU or an SSP system, which runs with no scenario."""
    return path is not None and path.suffix.lower() in MODELS


def label_of(path: Path) -> str:
    """A file as messages name it."""
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def find(kind: Kind, name: str, place: Place, *, other_than: Path | None = None) -> Path:
    """The file that `name` means at `place`. A file nearby wins over a shipped one."""
    if (file := split_variant(name)[0]).lower().endswith((*SUFFIXES, *MODELS)):
        return place.file(file)
    nearby = [place.path(name + suffix) for suffix in SUFFIXES]
    ours = [shipped(kind)[name]] if name in shipped(kind) else []
    nearby = [x for x in nearby if os.path.isfile(x)]  # noqa: PTH113 (as in Place.file)
    if ours:  # as a scenario may be named after its plant, and a plant after its interface
        nearby = [path for path in nearby if _kind_of(yaml.read(path).data) in (kind, None)]
    for path in nearby + ours:
        if path != other_than:
            return path
    raise ValueError(f"no {kind} {name!r}; {suggestion(name, shipped(kind))} (or name a file)")


def scenario_files(names: Iterable[str | os.PathLike[str]]) -> list[Path]:
    """The scenarios that files, folders and shipped names stand for. A model is its own."""
    problems, files = Problems(), []
    for name in (os.fspath(name) for name in names):
        place = named(name)
        with problems.at(place):
            if name.lower().endswith(".py"):
                raise ValueError(
                    f"this is no scenario; name one, and add --controller {name}:Class"
                )
            if is_model(path := place.path(name)):
                find("plant", name, place)
                files.append(path)
            elif not path.is_dir():
                files.append(path if path.is_file() else find("scenario", name, place))
            elif found := _scenarios_in(path):
                files += found
            else:
                raise InputError(f"{name}: the folder holds no scenario; add a .yaml file to it")
    problems.raise_any()
    return list({file.resolve(): file for file in files}.values())


def told_apart(scenarios: Sequence[Scenario]) -> list[Scenario]:
    """Namesakes get the folders in which they differ in front of their names: winter/step."""
    namesakes: dict[str, list[Path]] = {}
    for scenario in scenarios:
        assert scenario.source
        namesakes.setdefault(scenario.name.casefold(), []).append(scenario.source.absolute())
    problems, by_name = Problems(), dict[str, Scenario]()
    for scenario in scenarios:
        assert scenario.source
        common = os.path.commonpath([one.parent for one in namesakes[scenario.name.casefold()]])
        folders = scenario.source.absolute().parent.relative_to(common).parts
        one = replace(scenario, name="/".join([*folders, scenario.name]), folders=folders)
        if (other := by_name.setdefault(one.name.casefold(), one)) is not one:
            problems.add(one.source, f"{other.source} has the same name; give one of them a `name`")
    problems.raise_any()
    return list(by_name.values())


def _scenarios_in(folder: Path) -> list[Path]:
    """All but plant files and interfaces. What is in doubt is a scenario, and so gets checked."""
    files = sorted(yaml_files(folder))
    return [file for file in files if is_scenario(yaml.read(file).data)]


def yaml_files(folder: Path) -> Iterator[Path]:
    """Those below a folder, through links too, but for what a leading dot or underscore hides."""

    def unreadable(error: OSError) -> None:
        raise error

    seen = set()
    for root, folders, files in os.walk(folder, onerror=unreadable, followlinks=True):
        if (real := Path(root).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(_HIDDEN))
        for name in files:
            if name.lower().endswith(SUFFIXES) and not name.startswith(_HIDDEN):
                yield Path(root, name)


def is_scenario(data: Mapping[str, Any]) -> bool:
    """Whether a file's keys leave it open that it is one."""
    return _kind_of(data) in ("scenario", None)


def _kind_of(data: Mapping[str, Any]) -> Kind | None:
    """By the keys that the others lack, so that a stray key cannot hide a scenario."""
    keys = {kind: set(model.model_fields) for kind, model in schema.FORMATS.items()}
    if data.keys() & keys["scenario"] - keys["plant"] - keys["interface"]:
        return "scenario"
    if data.keys() & {"fmu", "plants"}:
        return "plant"
    return "interface" if data.keys() & keys["interface"] - keys["scenario"] else None
