"""Finds the Python code that a scenario names, and has it examined."""

import functools
import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType
from typing import Any

from cosim.errors import Problems, SimulationError, suggestion
from cosim.plan import Code
from cosim.scenario.reading import controllers, schema
from cosim.scenario.reading.cache import Cache
from cosim.scenario.reading.controllers import DeclaredController
from cosim.scenario.reading.declaration import check_function
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.options import options_of
from cosim.workers import code

PLUG_INS = "cosim.controllers"


@dataclass(frozen=True)
class Examiner:
    """Finds the controllers and functions that a scenario names, and has each examined once."""

    cache: Cache
    call: Callable[..., Any]
    """Calls a function where users' code may run, within the scenario's timeout."""

    def listed(
        self, entries: Sequence[schema.ControllerEntry], place: Place, chosen: Collection[str] = ()
    ) -> list[DeclaredController | None]:
        """Those of `entries` that are `chosen`, or all. None stands for the open loop."""
        failures, found = Problems(), []
        seen: set[str] = set()
        for position, entry in enumerate(entries):
            name = entry.name or controllers.name_of(entry.use)
            with failures.at(place / position):
                if name.casefold() in seen:
                    raise ValueError(f"two controllers are called {name!r}; give one a `name`")
                seen.add(name.casefold())
                if name in chosen or not chosen:
                    is_open = entry.use == controllers.OPEN_LOOP
                    found.append(None if is_open else self.controller(entry, place, position))
        for name in chosen:
            if name.casefold() not in seen:
                failures.add(place, f"this leaves out {name!r}, which --controller names; keep one")
        failures.raise_any()
        return found

    def controller(
        self, entry: schema.ControllerEntry, place: Place, position: int = 0
    ) -> DeclaredController:
        """The one at a `position` of the list at `place`, or the one that stands there alone."""
        place = place / position if isinstance(place.part.data, list) else place
        arguments = entry, place, self._code, self.call, self.cache
        load = functools.partial(controllers.load_controller, *arguments)
        return self.cache.derived(("controller", place.keys, place.part.fingerprint), load)

    def function(self, use: Any, place: Place) -> Code:
        """The function of a metric or a derived signal."""
        found = self._code(use, place)
        try:
            self.cache.derived(
                ("function", id(found)), lambda: (found, self.call(check_function, found))
            )
        except SimulationError as error:
            raise SimulationError(f"{place}: failed as it was imported: {error}") from None
        return found

    def options(self, code: Code, given: Mapping[str, Any], place: Place) -> dict[str, Any]:
        """The keywords for a metric's function, converted as a controller's options are."""
        if not given:  # Then a default stays as it is, even if it is a path.
            self.cache.derived(("bare", id(code)), lambda: (code, self.call(_check_bare, code)))
            return {}
        folders = {key: (place / key).origin.folder for key in ("", *given)}
        return dict(self.call(_options_for, code, given, folders))

    def _code(self, use: Any, place: Place) -> Code:
        def find() -> tuple[Any, Code]:
            return use, find_code(use, place)  # while it is held, its id is its own

        if isinstance(use, str | type | FunctionType):
            return self.cache.read(("code", use, place.origin), find)[1]
        return self.cache.derived(("code", id(use)), find)[1]


def _check_bare(code: Code) -> None:
    """Refuse a function that cannot be called with the frame alone."""
    try:
        inspect.signature(code.load(), follow_wrapped=False).bind(None)
    except TypeError as error:
        raise ValueError(
            f"the function cannot take the frame alone ({error}); give its other arguments under "
            "`options`"
        ) from None
    except ValueError:  # a built-in one may have no signature
        pass


def _options_for(code: Code, given: Mapping[str, Any], folders: Mapping[str, Path]) -> Any:
    return options_of(code.load(), given, folders)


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
