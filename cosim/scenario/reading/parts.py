"""The parts of one case of a scenario, each read by itself: times, plants and controllers."""

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from cosim.errors import Problems, SimulationError
from cosim.plan import Code, Job
from cosim.scenario.reading import catalog, controllers, plant, schema
from cosim.scenario.reading.declaration import check_function
from cosim.scenario.reading.document import Document, Place
from cosim.scenario.reading.interface import Interface
from cosim.scenario.reading.library import Library
from cosim.scenario.reading.quantities import period_of
from cosim.scenario.reading.request import Request, Roles
from cosim.scenario.reading.timing import read_timing
from cosim.scenario.reading.validation import validate


@dataclass(frozen=True)
class Examiner:
    """Finds the controllers and functions that a scenario names, and has each examined once."""

    library: Library
    call: Callable[..., Any]
    """Calls a function where users' code may run, within the scenario's timeout."""

    def listed(
        self, entries: Sequence[schema.ControllerEntry], place: Place, chosen: Collection[str] = ()
    ) -> list[controllers.Unwired | None]:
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
    ) -> controllers.Unwired:
        """The one at a `position` of the list at `place`, or the one that stands there alone."""
        place = place / position if isinstance(place.part.data, list) else place
        arguments = entry, place, self._code, self.call, self.library
        load = functools.partial(controllers.load_controller, *arguments)
        return self.library.derived(("controller", place.keys, place.part.fingerprint), load)

    def function(self, use: Any, place: Place) -> Code:
        """The function of a metric or a derived signal."""
        code = self._code(use, place)
        try:
            self.library.derived(
                ("function", id(code)), lambda: (code, self.call(check_function, code))
            )
        except SimulationError as error:
            raise SimulationError(f"{place}: failed as it was imported: {error}") from None
        return code

    def _code(self, use: Any, place: Place) -> Code:
        def find() -> tuple[Any, Code]:
            return use, catalog.find_code(use, place)  # while it is held, its id is its own

        if isinstance(use, str):
            return self.library.read(("code", use, place.origin), find)[1]
        return self.library.derived(("code", id(use)), find)[1]


@dataclass(frozen=True)
class Parts:
    """What one case is made of, before anything is connected."""

    definition: schema.ScenarioFile
    top: Place
    timing: Job
    """A job that holds only the times and the seed."""
    plants: Sequence[plant.Unwired]
    always: Sequence[controllers.Unwired]
    alternatives: Sequence[controllers.Unwired | None]
    """The compared controller of each run. None stands for the open loop."""
    roles: Roles
    period: Fraction
    """The time between two of the caller's commands."""
    examiner: Examiner

    @property
    def writes(self) -> Sequence[str]:
        """The signals that the caller of a `Simulation` drives."""
        return self.roles.writes

    @functools.cached_property
    def triggered(self) -> set[str]:
        """The inputs that triggers set."""
        return {signal for entry in self.definition.triggers for signal in entry.values}

    @property
    def compared(self) -> list[controllers.Unwired]:
        """The `alternatives` that are controllers."""
        return [one for one in self.alternatives if one]

    @property
    def interfaces(self) -> list[Interface]:
        """Those of the plants, each once."""
        return [*filter(None, dict.fromkeys(one.source.interface for one in self.plants))]

    def protections(self, problems: Problems) -> Mapping[Interface, controllers.Unwired]:
        """The protection of each interface that has one."""
        found = {}
        for interface in self.interfaces:
            if use := interface.definition.protection:
                with problems.at(place := interface.place / "protection"):
                    entry = schema.ControllerEntry(use=use)
                    found[interface] = self.examiner.controller(entry, place)
        return found


def read_parts(document: Document, request: Request, problems: Problems) -> Parts:
    """The parts of the case in `document`. If one cannot be had, this raises all `problems`."""
    definition, top = validate(schema.ScenarioFile, document, problems)
    timing, roles = read_timing(definition, top, problems), request.roles
    examiner = Examiner(request.library, functools.partial(request.call, timeout=timing.timeout))
    plants = always = alternatives = None
    with problems.at("period"):
        period = timing.step
        period = period if roles.period is None else period_of(roles.period, "the period")
    with problems.at(top / "plant"):
        plants = plant.plants_of(definition, top, request.library, problems)
    with problems.at(top):
        always = [*filter(None, examiner.listed(definition.always, top / "always"))]
    with problems.at(top):
        entries, place = definition.controllers, top / "controllers"
        alternatives = examiner.listed(entries, place, roles.chosen) or [None]
    if plants is None or always is None or alternatives is None:
        problems.raise_any()
    assert plants is not None and always is not None and alternatives is not None
    return Parts(definition, top, timing, plants, always, alternatives, roles, period, examiner)
