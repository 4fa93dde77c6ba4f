"""The parts of one case of a scenario, each read by itself: times, plants and controllers."""

import functools
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from cosim.errors import InputError, Problems
from cosim.plan import Job
from cosim.scenario.reading import schema, wired
from cosim.scenario.reading.cache import Cache
from cosim.scenario.reading.controllers import DeclaredController
from cosim.scenario.reading.document import Document, Place
from cosim.scenario.reading.examiner import Examiner
from cosim.scenario.reading.interface import Interface
from cosim.scenario.reading.plant import ConfiguredPlant
from cosim.scenario.reading.precedence import labels_in
from cosim.scenario.reading.quantities import period_of
from cosim.scenario.reading.request import Roles, ScenarioRequest
from cosim.scenario.reading.timing import read_timing
from cosim.scenario.reading.validation import validate


@dataclass(frozen=True)
class Parts:
    """What one case is made of, before anything is connected."""

    definition: schema.ScenarioFile
    top: Place
    timing: Job
    """A job that holds only the times and the seed."""
    plants: Sequence[ConfiguredPlant]
    always: Sequence[DeclaredController]
    alternatives: Sequence[DeclaredController | None]
    """The compared controller of each run. None stands for the open loop."""
    roles: Roles
    period: Fraction
    """The time between two of the caller's commands."""
    examiner: Examiner
    replaced: Sequence[ConfiguredPlant]
    """The scenario's own plants, if an option or a sweep has changed what it says of them."""
    replaced_in: Collection[str]
    """The labels of the scenario's own files."""

    @property
    def writes(self) -> Sequence[str]:
        """The signals that the caller of a `Simulation` drives."""
        return self.roles.writes

    @functools.cached_property
    def triggered(self) -> set[str]:
        """The inputs that triggers set."""
        return {signal for entry in self.definition.triggers for signal in entry.values}

    @property
    def compared(self) -> list[DeclaredController]:
        """The `alternatives` that are controllers."""
        return [one for one in self.alternatives if one]

    @property
    def interfaces(self) -> list[Interface]:
        """Those of the plants, each once."""
        return [*filter(None, dict.fromkeys(one.source.interface for one in self.plants))]

    def protections(self, problems: Problems) -> Mapping[Interface, DeclaredController]:
        """The protection of each interface that has one."""
        found = {}
        for interface in self.interfaces:
            if use := interface.definition.protection:
                with problems.at(place := interface.place / "protection"):
                    entry = schema.ControllerEntry(use=use)
                    found[interface] = self.examiner.controller(entry, place)
        return found


def read_parts(
    document: Document, original: Document, request: ScenarioRequest, problems: Problems
) -> Parts:
    """The parts of the case in `document`. If one cannot be had, this raises all `problems`."""
    definition, top = validate(schema.ScenarioFile, document, problems)
    timing, roles = read_timing(definition, top, problems), request.roles
    examiner = Examiner(request.cache, functools.partial(request.call, timeout=timing.timeout))
    plants = always = alternatives = None
    with problems.at("period"):
        period = timing.step
        period = period if roles.period is None else period_of(roles.period, "the period")
    with problems.at(top / "plant"):
        plants = wired.plants_of(definition, top, request.cache, problems)
    with problems.at(top):
        always = [*filter(None, examiner.listed(definition.always, top / "always"))]
    with problems.at(top):
        entries, place = definition.controllers, top / "controllers"
        alternatives = examiner.listed(entries, place, roles.chosen) or [None]
    if plants is None or always is None or alternatives is None:
        problems.raise_any()
    assert plants is not None and always is not None and alternatives is not None
    blocks, labels = (plants, always, alternatives), {*labels_in(original)}
    replaced = _replaced(original, document, request.cache)
    return Parts(definition, top, timing, *blocks, roles, period, examiner, replaced, labels)


def _replaced(original: Document, document: Document, cache: Cache) -> Sequence[ConfiguredPlant]:
    if original.at(("plant",)).fingerprint != document.at(("plant",)).fingerprint:
        with suppress(InputError):  # what is replaced need not exist
            definition, top = validate(schema.ScenarioFile, original, ignored := Problems())
            return wired.plants_of(definition, top, cache.afresh(), ignored)
    return ()
