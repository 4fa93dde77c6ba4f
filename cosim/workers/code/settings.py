"""What the caller has set on a module of its own, and a worker that imports the module lacks."""

import importlib
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path, PurePath
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any

import numpy as np

from cosim.errors import SimulationError
from cosim.workers.code.by_name import ByName, users_file
from cosim.workers.code.by_value import ByValue, imported_names, users_modules
from cosim.workers.code.importing import Source
from cosim.workers.code.states import combined

DEEPEST = 5
"""Levels of containers and attributes that are compared."""


def differences(codes: Iterable[ByName | ByValue], in_worker: Callable[..., Any]) -> list[str]:
    """A note for each module that the code imports, and that is not the same here as there."""
    roots = {name for code in codes for name in code.imports}
    here, notes = settings_of(_reached_from(roots)), []
    with suppress(SimulationError):  # The runs will tell of that.
        for module, there in (in_worker(settings_of, list(here)) if here else {}).items():
            if names := [name for name, one in here[module].items() if there.get(name) != one]:
                notes.append(
                    f"the worker imports {module} from its file, where {', '.join(names[:5])} "
                    "is not as in this Python process; set it in the file, or pass it as an option"
                )
    return notes


def settings_of(modules: Iterable[str]) -> dict[str, dict[str, str]]:
    """A hash of each global of each module that can be imported."""
    found = {}
    for module in modules:
        with suppress(Exception, SystemExit):
            members = _members(importlib.import_module(module))
            found[module] = {x: combined([_spelt_out(one, DEEPEST)]) for x, one in members.items()}
    return found


def _reached_from(packages: set[str]) -> list[str]:
    """The user's modules in this process that those packages hold or import, directly or not."""
    reached: list[str] = []
    known = users_modules().keys() - {"__main__"} if packages else set()
    while found := sorted(name for name in known if name.partition(".")[0] in packages):
        reached += found
        known -= set(found)
        for file in filter(None, map(users_file, found)):
            with suppress(OSError):
                packages = packages | imported_names(Source(file, Path(file).read_bytes()))
    return reached


def _members(owner: Any) -> dict[str, Any]:
    """Without Python's own, and without modules, which appear in a package as they are imported."""
    members = sorted(getattr(owner, "__dict__", {}).items())
    return {x: one for x, one in members if not (x.startswith("__") or isinstance(one, type(sys)))}


def _spelt_out(value: Any, depth: int) -> str:
    """A text that is the same in every process. Of a library's object, it has only the type."""
    parts: Iterable[Any] = ()
    kind = value if isinstance(value, type) else type(value)
    match value:
        case None | int() | float() | complex() | str() | bytes() | PurePath() | np.generic():
            return repr(value)
        case np.ndarray() if not value.dtype.hasobject:
            return repr((value.shape, value.tobytes()))
        case _ if not depth:
            pass
        case set() | frozenset():
            return repr(sorted(_spelt_out(one, depth - 1) for one in value))
        case list() | tuple():
            parts = value
        case dict():
            parts = (*value, *value.values())
        case FunctionType():
            parts = value.__code__, value.__defaults__, value.__kwdefaults__
        case CodeType():
            parts = value.co_code, value.co_names, *value.co_consts
        case _ if kind is SimpleNamespace or users_file(kind.__module__):
            parts = _members(value).values()
    return f"{kind.__name__}({', '.join(_spelt_out(one, depth - 1) for one in parts)})"
