"""Resolves one case of a scenario into its jobs. What cases share is resolved once."""

import functools
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast

from cosim.errors import InputError, Problems, SimulationError
from cosim.plan import Code, Job
from cosim.scenario.linking import binding, consistency, triggers
from cosim.scenario.linking.analysis import Analysis, Owner
from cosim.scenario.linking.caller import Caller
from cosim.scenario.linking.instance import followed_renames, instances_of, with_spares_apart
from cosim.scenario.linking.jobs import CLAMPED, assemble
from cosim.scenario.linking.presumptions import with_kinds
from cosim.scenario.linking.signals import SignalType
from cosim.scenario.linking.wiring import Setup, Wiring
from cosim.scenario.reading import catalog, controllers, plant, schema
from cosim.scenario.reading.declaration import check_function
from cosim.scenario.reading.document import Document, Place
from cosim.scenario.reading.quantities import period_of
from cosim.scenario.reading.timing import check_timing, read_timing
from cosim.scenario.reading.validation import validate
from cosim.scenario.request import Request

Shared = TypeVar("Shared")


@dataclass(frozen=True)
class Case:
    """The jobs of one case, and what they were made from."""

    setup: Setup
    jobs: tuple[Job, ...]
    wirings: tuple[Wiring, ...]
    analyses: tuple[Analysis, ...]
    signals: Mapping[str, SignalType]


class Resolver:
    """Resolves the cases of one scenario, and notes their problems."""

    def __init__(self, request: Request, problems: Problems) -> None:
        self.request, self.chosen, self.problems = request, request.chosen, problems
        self._call = request.call
        self._timeout: float | None = None
        self._shared: dict[Hashable, Any] = dict(request.known_files)

    @property
    def known_files(self) -> dict[Hashable, Any]:
        """The plant files that have been read."""
        kept = self._shared.items()
        return {key: one for key, one in kept if isinstance(one, plant.PlantSource)}

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Examine users' code, within the timeout of the case that was resolved last."""
        return self._call(function, *arguments, timeout=self._timeout)

    def _once(self, key: Hashable, make: Callable[[], Shared]) -> Shared:
        if key not in self._shared:
            self._shared[key] = make()
        return cast(Shared, self._shared[key])

    def resolve(self, document: Document, values: Mapping[str, Any]) -> Case:
        """The jobs of the scenario in `document`, which are those of the case `values`."""
        problems = self.problems
        definition, top = validate(schema.ScenarioFile, document, problems)
        timing = replace(read_timing(definition, top, problems), case=values)
        self._timeout = timing.timeout
        plants = always = compared = None
        with problems.at(top / "plant"):
            plants = self._plants(definition, top)
        with problems.at(top):
            always = self._controllers(definition.always, top / "always", ())
        with problems.at(top):
            compared = self._controllers(definition.controllers, top / "controllers", self.chosen)
        if plants is None or always is None or compared is None:
            problems.raise_any()
        assert plants is not None and always is not None and compared is not None

        used = dict.fromkeys(one.source.interface for one in plants)
        renames = followed_renames(plants, definition)
        instances, period = instances_of(plants, renames), timing.step
        if self.request.period is not None:
            with problems.at("period"):
                period = period_of(self.request.period, "the period")
        setup = Setup(
            definition,
            top,
            plants,
            [one for one in used if one],
            instances,
            renames,
            [one for one in always if one],
            [one for one in compared if one],
            timing,
            Caller(self.request.writes, period, definition, top, plants, instances),
        )
        wirings = [self._wire(setup, one, problems) for one in compared or [None]]
        jobs = [assemble(wiring) for wiring in wirings]
        analyses = [self._analysis(wiring, job) for wiring, job in zip(wirings, jobs, strict=True)]
        self._check_names(setup, wirings, analyses)
        consistency.check_units(wirings, problems)
        jobs = [
            replace(job, units=one.units, series=tuple(one.series), metrics=one.metrics)
            for job, one in zip(jobs, analyses, strict=True)
        ]
        jobs = list(map(triggers.with_triggers, jobs, wirings, analyses, [self.call] * len(jobs)))
        jobs = list(map(with_kinds, jobs, wirings, analyses))
        for job in jobs:
            if job.failure is None:
                check_timing(job, top, problems)
                consistency.check_surroundings(job, top / "plant", problems)
        types = {name: wirings[0].signals.type_of(name) for name in wirings[0].signals.writers}
        return Case(setup, tuple(jobs), tuple(wirings), tuple(analyses), types)

    def sources(self, definition: schema.ScenarioFile, top: Place) -> list[plant.PlantSource]:
        """The scenario's plant files and FMUs."""
        if not definition.plant:
            raise InputError(f"{top}: the key 'plant' is missing; name a plant file or an FMU")
        given, failures = top.document.data["plant"], Problems()
        sources = []
        for name in definition.plant:
            entry, place = given[name] if name else given, top / "plant" / name
            with failures.at(place):
                key = "source", name, repr(entry), place.origin.folder
                load = functools.partial(plant.load_source, name, entry, place, self.problems)
                sources.append(self._once(key, load))
        failures.raise_any()
        return sources

    def _plants(self, definition: schema.ScenarioFile, top: Place) -> list[plant.Unwired]:
        sources = self.sources(definition, top)
        settings: dict[str, dict[str, plant.Setting]] = {one.name: {} for one in sources}
        recorded: dict[str, dict[str, tuple[str, Place]]] = {one.name: {} for one in sources}
        for key, parameter in definition.parameters.items():
            with self.problems.at(top / "parameters" / key):
                owner, name = owner_of(key, sources)
                settings[owner][name] = parameter, top / "parameters" / key
        for position, key in enumerate(definition.record):
            with self.problems.at(top / "record" / position):
                owner, name = owner_of(key, sources)
                recorded[owner][key] = name, top / "record" / position
        plants = []
        for source in sources:
            own, columns = settings[source.name], recorded[source.name]
            values = repr([(name, vars(parameter)) for name, (parameter, _) in own.items()])
            configure = functools.partial(plant.configure, source, own, columns, self.problems)
            plants.append(self._once((id(source), values, *columns), configure))
        return plant.with_preferred_inputs(with_spares_apart(plants))

    def _controllers(
        self, entries: Sequence[schema.ControllerEntry], place: Place, chosen: Collection[str]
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
                    found.append(None if is_open else self._controller(entry, place / position))
        for name in chosen:
            if name.casefold() not in seen:
                failures.add(place, f"this leaves out {name!r}, which --controller names; keep one")
        failures.raise_any()
        return found

    def _controller(self, entry: schema.ControllerEntry, place: Place) -> controllers.Unwired:
        # Two objects may print alike, and a sweep holds on to each, so their identity is safe.
        plain = str | int | float | bool | None
        options = [(k, v if isinstance(v, plain) else id(v)) for k, v in entry.options.items()]
        use = entry.use if isinstance(entry.use, str) else id(entry.use)
        key = "controller", use, entry.name, repr((entry.period, options)), place.origin.folder
        return self._once(
            key, lambda: controllers.load_controller(entry, place, self._code, self.call)
        )

    def _code(self, use: Any, place: Place) -> Code:
        name = use if isinstance(use, str) else id(use)
        return self._once(
            ("code", name, place.origin.folder), lambda: catalog.find_code(use, place)
        )

    def _function(self, use: Any, place: Place) -> Code:
        code = self._code(use, place)
        try:
            self._once(("function", id(code)), lambda: self.call(check_function, code))
        except SimulationError as error:
            raise SimulationError(f"{place}: failed as it was imported: {error}") from None
        return code

    def _wire(
        self, setup: Setup, compared: controllers.Unwired | None, problems: Problems
    ) -> Wiring:
        protections = {}
        is_commanded = compared or setup.always or setup.caller.controller.writes
        for interface in setup.interfaces if is_commanded and self.request.protection else ():
            if use := interface.definition.protection:
                place = interface.place / "protection"
                with problems.at(place):
                    entry = self._once(use, functools.partial(schema.ControllerEntry, use=use))
                    protections[interface] = self._controller(entry, place)
        return Wiring(setup, compared, protections, problems)

    def _analysis(self, wiring: Wiring, job: Job) -> Analysis:
        setup = wiring.setup

        def bind() -> Analysis:
            analysis = Analysis(dict(job.units), job.duration, self._function)
            analysis.exact_units = dict(wiring.columns)
            owners = [binding.bound_to(one, wiring, analysis) for one in setup.instances]
            if clamped := next((one.clamped for one in job.controls if one.clamped), None):
                owners.append(Owner("limits", _clamped_time(clamped), setup.top))
            owners += triggers.stop_metric(setup, job)
            analysis.add([*owners, Owner("", setup.definition, setup.top)], self.problems)
            return analysis

        keys = "derived", "metrics", "plots", "expect"
        own = repr([setup.top.document.data.get(key) for key in keys])
        own += repr(any(one.stop for one in setup.definition.triggers) and job.step)
        kinds = map(repr, wiring.columns.values())
        names = repr([setup.renames, [one.prefix for one in setup.instances]])
        key = own, names, job.duration, *setup.interfaces, *job.units.items(), *kinds
        return self._once(key, bind)

    def _check_names(
        self, setup: Setup, wirings: Sequence[Wiring], analyses: Sequence[Analysis]
    ) -> None:
        """Refuse what no run reads, and a sensor or a metric on a signal that none has."""
        wrong = list(consistency.wrong_names(setup, wirings, analyses))
        if wrong and self.chosen:  # the controllers that were left out count too
            entries, place = setup.definition.controllers, setup.top / "controllers"
            wirings = [
                self._wire(setup, one, Problems()) for one in self._controllers(entries, place, ())
            ]
            analyses = [self._analysis(wiring, assemble(wiring)) for wiring in wirings]
            wrong = list(consistency.wrong_names(setup, wirings, analyses))
        for where, message in () if any(one.failure for one in wirings) else wrong:
            self.problems.add(where, message)


@functools.cache
def _clamped_time(column: str) -> schema.AnalysisKeys:
    """The metric that every run with a limited actuator has."""
    about = "Time in which a command was outside its actuator's range"
    metric = schema.MetricEntry(change=column, better="lower", description=about)
    return schema.AnalysisKeys(metrics={CLAMPED: metric})


def owner_of(key: str, sources: Sequence[plant.PlantSource]) -> tuple[str, str]:
    """The plant and the variable that ``plant.variable`` names. One plant needs no prefix."""
    if len(sources) == 1 and key in sources[0].description.variables:
        return sources[0].name, key
    for source in sources:
        if key.startswith(f"{source.name}."):
            return source.name, key.removeprefix(f"{source.name}.")
    if len(sources) == 1:
        return sources[0].name, key
    names = ", ".join(source.name for source in sources)
    raise ValueError(f"{key!r} names no plant; start it with one of {names}, and a dot")
