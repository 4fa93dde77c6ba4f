"""Loads a scenario: applies what overrides it, expands its sweep, and resolves every case."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from cosim.controller import Limits
from cosim.errors import MOST_PROBLEMS, InputError, Problems
from cosim.plan import Job, Metric, Scenario
from cosim.scenario.case import Case, Resolver
from cosim.scenario.linking import verdict
from cosim.scenario.linking.analysis import Analysis, default_panels
from cosim.scenario.linking.signals import SignalType
from cosim.scenario.provenance import provenance_of
from cosim.scenario.reading import catalog, overrides, plant, schema, sweep, yaml
from cosim.scenario.reading.controllers import Call, name_of
from cosim.scenario.reading.document import Document, Place, from_python
from cosim.scenario.reading.interface import limits_of
from cosim.scenario.reading.quantities import period_of
from cosim.scenario.reading.validation import validate
from cosim.scenario.request import Request
from cosim.scenario.variation import resolve_all
from cosim.units import any_unit

Name = str | os.PathLike[str]
Source = Name | Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class LoadedScenario(Scenario):
    """A scenario that is ready to run, and that can take new values without being read again."""

    signals: Mapping[str, SignalType] = field(compare=False, repr=False)
    """The unit and the plausible range of each signal of its first run."""
    request: Request = field(compare=False, repr=False)

    @property
    def cases(self) -> list[Mapping[str, Any]]:
        """The values of each case of its sweep, by path. Without a sweep there is one, empty."""
        return [job.case for job in self.jobs[:: len(self.jobs) // len(self.request.cases)]]

    @property
    def writes(self) -> tuple[str, ...]:
        """The signals that the caller of a `Simulation` drives, in the order given."""
        return self.request.writes

    @property
    def period(self) -> Fraction:
        """The time between two of the caller's commands."""
        given = self.request.period
        return self.jobs[0].step if given is None else period_of(given, "the period")

    def case(self, position: int) -> "LoadedScenario":
        """One of the `cases`, as a scenario without a sweep."""
        document = self.request.document
        document = document.with_value(("sweep",), None, document.top)
        for path, (value, place) in self.request.cases[position].items():
            document = overrides.with_setting(document, path, value, place)
        return load(replace(self.request, document=document))

    def bind(self, values: Mapping[str, Any]) -> "LoadedScenario":
        """A copy with `values`, by paths as for ``--set``. `InputError` says what is wrong."""
        return load(self.request, settings=values)


def read(source: Source, call: Call) -> Request:
    """A scenario from a file, a shipped name or a dict."""
    if isinstance(source, Mapping):
        path = None
        name, documents = "scenario", overrides.lineage(from_python(source, "scenario"), None)
    else:
        path, *more = catalog.scenario_files([source])
        if more:
            raise InputError(f"{source}: the folder holds several scenarios; name one of them")
        name, documents = path.stem, overrides.lineage(yaml.read(path), path)
    document = overrides.flattened(documents)
    if "fmu" in document.data and not catalog.is_scenario(document.data):
        raise InputError(f"{document.top}: this is a plant file; run a scenario with --plant")
    lists = [overrides.listed(one.data.get("controllers")) for one in documents]
    known = frozenset(name_of(entry) for entries in lists for entry in entries)
    return Request(name, path, document, known, call)


def load(
    request: Request,
    *,
    plants: Sequence[Name] = (),
    controllers: Sequence[Any] = (),
    settings: Mapping[str, Any] | None = None,
) -> LoadedScenario:
    """The scenario, linked; `InputError` lists all that is wrong.

    `plants`, `controllers` and `settings` are those of ``--plant``, ``--controller`` and ``--set``.
    """
    problems = Problems()
    request = replace(request, chosen=tuple(map(name_of, controllers)) or request.chosen)
    resolver = Resolver(request, problems)
    document = _with_controllers(request.document, controllers)
    for entry in plants:
        document = _with_plant(document, os.fspath(entry), resolver)
    for key, value in (settings or {}).items():
        given = from_python({key.rpartition(".")[2]: value}, f"--set {key}")
        value = next(iter(given.data.values()))
        if key == "extends":
            raise InputError(f"{given.top}: `extends` cannot be set; change it in the file")
        document = overrides.unswept(overrides.with_setting(document, key, value, given.top), key)

    definition, top = validate(schema.ScenarioFile, document, problems)
    each = len(resolver.chosen or definition.controllers) or 1
    values = list(sweep.cases_of(definition.sweep, definition.seed, each, top / "sweep"))
    cases = _resolved(values, top, resolver)
    known = {*request.known, *map(name_of, overrides.listed(document.data.get("controllers")))}
    scenario = _scenario(definition.name or request.name, cases, known, top, problems)
    problems.raise_any()
    request = replace(request, document=document, cases=values, known_files=resolver.known_files)
    fields = vars(scenario) | {"source": request.path}
    return LoadedScenario(**fields, signals=cases[0].signals, request=request)


def _with_controllers(document: Document, chosen: Sequence[Any]) -> Document:
    """Add those that the scenario lacks; the resolver leaves out the ones not chosen."""
    given_as: dict[str, Any] = {}
    for entry in chosen:
        name = name_of(entry)
        given = from_python({"entry": entry}, f"--controller {name}")
        if given_as.setdefault(name, entry) != entry:
            raise InputError(
                f"--controller {name}: two controllers are called {name!r}; "
                "list them under `controllers`, and give one a `name`"
            )
        document = overrides.with_controller(document, given.data["entry"], given.top)
    return overrides.unswept(document, "controllers") if chosen else document


def _with_plant(document: Document, use: str, resolver: Resolver) -> Document:
    """Replace the plant with the same interface, or else the only one."""
    place, problems = from_python({}, f"--plant {use}").top, resolver.problems
    new = _source(use, place)
    document = overrides.unswept(document, "plant")
    definition, top = validate(schema.ScenarioFile, document, problems)
    several = len(definition.plant) > 1
    try:
        present = resolver.sources(definition, top)
    except InputError:
        if several:
            raise
        return document.with_value(("plant",), use, place)  # what is replaced need not exist
    wanted = new.interface and new.interface.name
    entries = list(zip(definition.plant, present, strict=True))
    revised = [(key, old) for key, old in entries if _is_fmu(use) and _is_revision(new, old)]
    matches = revised or [
        (key, old)
        for key, old in entries
        if (old.interface.name == wanted if wanted and old.interface else not several)
    ]
    if len(matches) != 1:
        held = ", ".join(old.interface.name if old.interface else "none" for old in present)
        raise InputError(
            f"{place}: its interface ({wanted or 'none'}) picks no single plant of "
            f"{top.origin.label} ({held}); "
            f"give it the right `interface`, or use --set plant.NAME={use}"
        )
    key, old = matches[0]
    document = overrides.unswept(document, f"plant.{key}")
    if revised:
        slot = "use" if _is_fmu(old.definition.use or "") else "fmu"
        path = f"plant.{key}.{slot}" if key else f"plant.{slot}"
        return overrides.with_setting(document, path, use, place)
    entry: dict[str, Any] = {"use": use}
    if old.definition.rename:  # how the scenario connects it
        entry["rename"] = dict(old.definition.rename)
    if old.interface and not wanted:
        entry["interface"] = str(old.interface.path)
    return document.with_value(("plant", key) if key else ("plant",), entry, place)


def _is_fmu(use: str) -> bool:
    return use.lower().endswith(".fmu")


def _is_revision(new: plant.PlantSource, old: plant.PlantSource) -> bool:
    """Whether an FMU is another export of a mapped plant's model, so that its plant file fits."""
    mapped = old.definition
    ports = [
        *(port for ports in mapped.inputs.values() for port in ports),
        *(port for signal, port in mapped.outputs.items() if not old.can_lack(signal)),
    ]
    same_model = new.description.model_name == old.description.model_name
    return (
        same_model and not old.bare and all(x.variable in new.description.variables for x in ports)
    )


def _source(use: str, place: Place) -> plant.PlantSource:
    problems = Problems()
    with problems.at(place):
        source = plant.load_source("", use, place, problems)
    problems.raise_any()
    return source


def _resolved(cases: Sequence[sweep.Case], top: Place, resolver: Resolver) -> list[Case]:
    base = top.document.with_value(("sweep",), None, top)

    def resolve(case: sweep.Case) -> Case:
        if len(resolver.problems) > MOST_PROBLEMS:
            resolver.problems.raise_any()
        document = base
        for path, (value, place) in case.items():
            document = overrides.with_setting(document, path, value, place)
        values = {path: _printable(value) for path, (value, _) in case.items()}
        return resolver.resolve(document, values)

    return resolve_all(cases, resolve, resolver.call)


def _printable(value: Any) -> Any:
    """A case's value, as JSON can hold it."""
    if isinstance(value, dict):
        return {key: _printable(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [_printable(entry) for entry in value]
    return value if isinstance(value, str | int | float | None) else name_of(value)


def _scenario(
    name: str, cases: Sequence[Case], known: set[str], top: Place, problems: Problems
) -> Scenario:
    setup = cases[0].setup
    jobs = tuple(job for case in cases for job in case.jobs)
    analyses = list({id(one): one for case in cases for one in case.analyses}.values())
    metrics = _metrics(analyses, top, problems)
    units = {signal: unit for analysis in analyses for signal, unit in analysis.units.items()}
    running = {job.controller for job in jobs}
    expected = tuple(verdict.expectations(setup, metrics, running, known | running, problems))
    gate = verdict.gate_of(setup, metrics, units, problems)
    panels = {panel.title: panel for analysis in analyses for panel in analysis.panels}
    outputs = [link.signal for one in jobs[0].plants for _, link in one.outputs]
    signals = [signal for signal in dict.fromkeys([*outputs, *units]) if signal != "time"]
    sources = {id(one.source): one.source for case in cases for one in case.setup.plants}
    places = [top, *(one.place for one in sources.values())]
    places += [interface.place for interface in setup.interfaces]
    return Scenario(
        name,
        setup.definition.description,
        jobs,
        metrics,
        default_panels(list(panels.values()), metrics, signals),
        expected,
        gate,
        provenance_of([place.document.data for place in places], _without_caller(setup, jobs)),
        tuple(dict.fromkeys(key for job in jobs for key in job.case)),
    )


def _without_caller(setup: Any, jobs: Sequence[Job]) -> Sequence[Job]:
    law = setup.caller.controller.law
    return (
        [
            replace(job, controls=tuple(one for one in job.controls if one.law != law))
            for job in jobs
        ]
        if setup.caller.writes
        else jobs
    )


def _metrics(analyses: Sequence[Analysis], top: Place, problems: Problems) -> dict[str, Metric]:
    """The metrics of all runs. Each fills one column of one table, so it has one unit."""
    metrics: dict[str, Metric] = {}
    for name, metric in (item for analysis in analyses for item in analysis.metrics.items()):
        if name not in metrics or metrics[name].compute is None:
            metrics[name] = metric
        units = metrics[name].unit, metric.unit
        if metric.compute and all(units) and any_unit(units[0]) != any_unit(units[1]):
            problems.add(
                top / "metrics" / name,
                f"{name} would be in {units[0]} in one run and in {units[1]} in another; "
                "give it a `unit`",
            )
    return metrics


@dataclass(frozen=True)
class PlantFacts:
    """What a tool that works on a plant, such as a trainer, may know of it."""

    name: str
    hash: str
    """The SHA-256 of its FMU."""
    interface: str | None
    limits: Mapping[str, Limits]
    """Of each actuator, in the interface's units, with rates for 10 s."""


def describe_plant(use: Name) -> PlantFacts:
    """The facts of a shipped plant, a plant file or an FMU."""
    source = _source(os.fspath(use), from_python({}, os.fspath(use)).top)
    interface, problems = source.interface, Problems()
    limits = dict(interface.actuators) if interface else {}
    for name, actuator in source.definition.actuators.items():
        agreed = interface.signals.get(name) if interface else None
        with problems.at(source.place / "actuators" / name):
            limits[name] = limits_of(
                actuator, agreed.unit if agreed else None, limits.get(name, Limits())
            )
    problems.raise_any()
    return PlantFacts(
        source.file.path.stem, source.file.hash, interface.name if interface else None, limits
    )
