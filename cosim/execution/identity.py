"""A hash of all that decides a job's result, which is the same in every process."""

import dataclasses
import functools
import hashlib
import importlib.util
import os
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from types import FunctionType
from typing import Any

from cosim.plan import Asset, Fmu, Job
from cosim.workers.code import ByValue, InFile, Installed
from cosim.workers.code.modules import is_of_a_library, own_version
from cosim.workers.code.states import data_below

MOST_REMEMBERED = 5000


class Fingerprints:
    """It goes through every field of a job, so that one that is added later counts too."""

    def __init__(self, versions: Mapping[str, str]) -> None:
        self._versions = f"{own_version()} {versions}"
        self._known: dict[int, tuple[Any, str]] = {}
        """The jobs of a sweep share most of their parts."""
        self._data_below = functools.cache(functools.partial(data_below, since=time.time()))

    def of(self, job: Job) -> str:
        """The hash of a job. Its labels and its timeout play no part."""
        if len(self._known) > MOST_REMEMBERED:
            self._known.clear()
        parts = [part for name, part in vars(job).items() if name not in ("case", "timeout")]
        return _digest(self._versions + " ".join(map(self._text, parts)))

    def _text(self, thing: Any) -> str:
        if thing is None or type(thing) in (str, float, int, bool):
            return repr(thing)
        if id(thing) not in self._known:
            self._known[id(thing)] = thing, _digest(self._spelt_out(thing))
        return self._known[id(thing)][1]

    def _spelt_out(self, thing: Any) -> str:
        match thing:
            case tuple() | list():
                return f"{type(thing).__name__}({', '.join(map(self._text, thing))})"
            case dict():
                return ", ".join(f"{self._text(k)}: {self._text(v)}" for k, v in thing.items())
            case Asset():
                return f"{thing.path.name} {thing.hash}"
            case InFile():
                return f"{thing.name} {thing.hash} {self._data_below(thing.folder)}"
            case ByValue():
                return f"{thing.hash} {self._data_below(_home_of(thing.original))}"
            case Installed():
                return f"{thing!r} {[*map(self._data_below, _folders_of(thing.package))]}"
            case FunctionType():
                return f"{thing.__module__}:{thing.__qualname__}"
        if not dataclasses.is_dataclass(thing):
            return repr(thing)  # at worst it holds an address, and the run is not reused
        parts = [self._text(getattr(thing, field.name)) for field in dataclasses.fields(thing)]
        if isinstance(thing, Fmu):
            parts += map(_files_behind, thing.environment.values())
        return f"{type(thing).__name__}({', '.join(parts)})"


def _home_of(thing: Any) -> str:
    """The folder of the script that defines something. A notebook's is the working folder."""
    file = getattr(sys.modules.get(getattr(thing, "__module__", "__main__")), "__file__", None)
    return str(Path(file).absolute().parent if file and not is_of_a_library(file) else Path.cwd())


def _folders_of(package: str) -> list[str]:
    """Those of a package, or the one that a user's single module lies in."""
    spec = None if package in ("cosim", "cosim_controllers") else importlib.util.find_spec(package)
    if spec and spec.submodule_search_locations:
        return list(spec.submodule_search_locations)
    file = spec and spec.origin
    return [str(Path(file).parent)] if file and not is_of_a_library(file) else []


def _files_behind(setting: str) -> str:
    """The state of the files and folders that a variable lists, such as an FMU's libraries."""
    paths = [Path(part) for part in setting.split(os.pathsep) if os.path.isabs(part)]  # noqa: PTH117
    try:
        files = sorted(one for path in paths for one in (path, *path.glob("*")) if one.is_file())
        return repr([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files])
    except OSError as error:
        return str(error)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:32]
