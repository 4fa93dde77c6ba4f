"""When a finished run may stand in for a job: its identity, and what C code may read for it.

What users' Python code reads is seen as it happens (`workers.code.dependencies`). C code cannot be
watched, so the files that it has probably been pointed to count, whether it reads them or not.
"""

import functools
import importlib.util
import os
import time
from pathlib import Path
from typing import NamedTuple

from cosim.execution.task import texts_of
from cosim.identity import Identities, versions
from cosim.plan import Fmu, Job
from cosim.workers.code import ByName, ByValue
from cosim.workers.code.by_name import is_of_a_library, own_version
from cosim.workers.code.states import STATUS, combined, data_below, state_of


class Key(NamedTuple):
    """Two hashes of a job."""

    run: str
    """Of all that is known to decide its result."""
    programs: str
    """Of its FMUs and its code. Jobs that share these probably read the same unknown files."""


class Keys:
    """Of jobs, with each file as it was when first asked for."""

    def __init__(self) -> None:
        self._identities, self._versions = Identities(), f"{own_version()} {versions()}"
        self._data_below = functools.cache(functools.partial(data_below, since=time.time()))
        self._files_behind = functools.cache(_files_behind)
        self._folders_of = functools.cache(_folders_of)

    def of(self, job: Job) -> Key:
        """Those of one job."""
        states = [self._versions, self._identities.digest(job)]
        programs: list[str] = []
        for kind, name, digest, thing in self._identities.ingredients(job):
            match thing:
                case Fmu():
                    texts = *texts_of(thing), *thing.environment.values()
                    states += map(self._files_behind, texts)
                case ByValue():
                    states.append(self._data_below(thing.folder))
                case ByName():
                    states += map(self._data_below, self._folders_of(thing.package))
            if kind in ("fmus", "code"):
                programs += name, digest
        return Key(combined(states)[:32], combined(programs)[:12])


def _files_behind(text: str) -> str:
    """The state of the files that a text lists, or lists the folders of, such as libraries."""
    paths = [Path(x) for x in (text, *text.split(os.pathsep)) if os.path.isabs(x)]  # noqa: PTH117
    try:
        files = sorted(one for path in paths for one in (path, *path.glob("*")) if one.is_file())
    except OSError as error:
        return str(error)
    return repr([(file.name, state_of(f"{STATUS}{file}")) for file in files])


def _folders_of(package: str) -> list[str]:
    """Those of a package, or the one that a user's single module lies in."""
    spec = None if package in ("cosim", "cosim_controllers") else importlib.util.find_spec(package)
    if spec and spec.submodule_search_locations:
        return list(spec.submodule_search_locations)
    file = spec and spec.origin
    return [str(Path(file).parent)] if file and not is_of_a_library(file) else []
