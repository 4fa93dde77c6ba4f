"""A scenario as it was read, with what its user has asked of it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cosim.errors import InputError
from cosim.scenario.reading import catalog, experiment, extends, overrides, yaml
from cosim.scenario.reading.cache import Cache
from cosim.scenario.reading.controllers import Call, name_of
from cosim.scenario.reading.document import Document, from_python, named
from cosim.scenario.reading.plant_swap import with_plant
from cosim.scenario.reading.quantities import unit_typed
from cosim.scenario.reading.schema.base import listed

Name = str | os.PathLike[str]
Source = Name | Mapping[str, Any]


@dataclass(frozen=True)
class Roles:
    """Who acts in a scenario's runs, where its user has said so."""

    chosen: tuple[str, ...] = ()
    """The only controllers to run, if any are named."""
    writes: tuple[str, ...] = ()
    """The signals that the caller of a `Simulation` drives."""
    reads: tuple[str, ...] = ()
    """Those that it reads as a controller would."""
    watches: tuple[str, ...] = ()
    """Those that it needs besides, which have no bearing on its commands."""
    period: Any = None
    """The time between two of the caller's commands; by default the run's step."""
    as_controller: bool = False
    """Whether the caller writes inputs as a controller does, and not as a schedule."""
    protection: bool = True
    """Whether the protections of interfaces act."""


@dataclass(frozen=True)
class ScenarioRequest:
    """All that it takes to link a scenario."""

    name: str
    path: Path | None
    document: Document
    original: Document = field(compare=False)
    """As it was read. Its bare numbers were written for the plants that it names."""
    known: frozenset[str]
    """The controllers that its file lists, or one that it extends."""
    call: Call = field(compare=False)
    """Says where users' code runs while it is examined."""
    roles: Roles = field(default_factory=Roles)
    cache: Cache = field(default_factory=Cache)
    given: tuple[tuple[str, str, Any], ...] = field(default=(), compare=False)
    """What has changed it since it was read: an option of `cosim run`, a path, and a value."""

    def with_controllers(self, chosen: Sequence[Any]) -> "ScenarioRequest":
        """As with ``--controller``: only these run, and those that the scenario lacks are added."""
        if not chosen:
            return self
        document, given_as = self.document, dict[str, Any]()
        for entry in chosen:
            name = name_of(entry)
            given = from_python({"entry": entry}, f"--controller {name}")
            if given_as.setdefault(name, entry) != entry:
                raise InputError(
                    f"--controller {name}: two controllers are called {name!r}; "
                    "list them under `controllers`, and give one a `name`"
                )
            document = overrides.with_controller(document, given.data["entry"], given.top)
        request = self._with(overrides.unswept(document, "controllers"), [*chosen])
        asked = (*self.given, *(("--controller", "", entry) for entry in chosen))
        return replace(request, roles=replace(self.roles, chosen=tuple(given_as)), given=asked)

    def with_plant(self, use: Name) -> "ScenarioRequest":
        """As with ``--plant``."""
        cache = self.cache.afresh()
        document = with_plant(self.document, os.fspath(use), cache)
        asked = (*self.given, ("--plant", "", os.fspath(use)))
        return replace(self, document=document, cache=cache.afresh(), given=asked)

    def with_values(self, values: Mapping[str, Any]) -> "ScenarioRequest":
        """As with ``--set``, for each path and its value. A path that was swept no longer is."""
        document, plain = self.document, []
        for path, value in values.items():
            if not isinstance(path, str):
                raise InputError(f"--set: {path!r} is no path; write one such as inputs.airflow")
            given = from_python({path.rpartition(".")[2]: value}, f"--set {path}")
            if path == "extends":
                raise InputError(f"{given.top}: `extends` cannot be set; change it in the file")
            plain += given.data.values()
            document = overrides.with_setting(document, path, plain[-1], given.top)
            document = overrides.unswept(document, path)
        for path, value in values.items() if "sweep" in document.data else ():
            if value is not None and path.partition(".")[0] != "sweep":
                keys = overrides.keys_of(document, path, place := named(f"--set {path}"))
                document = overrides.ending_sweeps(document, keys, place)
        if any("parameters" in path for path in values) and catalog.is_model(self.path):
            document = experiment.without_lost_elements(document, self.cache.afresh())
        if "duration" in values and catalog.is_model(self.path):
            document = experiment.timed(document, self.cache.afresh())
        kept = (one for one in self.given if one[1] not in values)
        asked = (*kept, *(("--set", *pair) for pair in zip(values, plain, strict=True)))
        return replace(self._with(document, plain), given=asked)

    def _with(self, document: Document, given: Sequence[Any]) -> "ScenarioRequest":
        # An object, or a file that is named, may have changed since it was given before.
        cache = self.cache if _only_numbers(given) else self.cache.afresh()
        return ScenarioRequest(
            self.name, self.path, document, self.original, self.known, self.call, self.roles, cache
        )


def _only_numbers(value: object) -> bool:
    if isinstance(value, dict | list):
        return all(map(_only_numbers, value.values() if isinstance(value, dict) else value))
    return unit_typed(value) is not None


def read(source: Source, call: Call) -> ScenarioRequest:
    """A scenario from a file, a shipped name or a dict."""
    if isinstance(source, Mapping):
        name, path, own = "scenario", None, from_python(source, "scenario")
    else:
        path, *more = catalog.scenario_files([source])
        if more:
            raise InputError(f"{source}: the folder holds several scenarios; name one of them")
        if catalog.is_model(path):
            name, cache = experiment.name_of(path), Cache()
            document = experiment.experiment_of(path, cache)
            return ScenarioRequest(name, path, document, document, frozenset(), call, cache=cache)
        name, own = path.stem, yaml.read(path)
    documents = extends.lineage(own, path)
    document = extends.flattened(documents)
    if document.data.keys() & {"fmu", "plants"} and not catalog.is_scenario(document.data):
        raise InputError(f"{document.top}: this is a plant file; run a scenario with --plant")
    entries = (entry for one in documents for entry in listed(one.data.get("controllers")))
    return ScenarioRequest(name, path, document, document, frozenset(map(name_of, entries)), call)
