"""Links one case of a scenario: from its parts to a job for each compared controller."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from cosim.errors import Problems, some_of
from cosim.plan import Job
from cosim.scenario.linking import binding, consistency, requirements, triggers
from cosim.scenario.linking.analysis import Analysis, Owner
from cosim.scenario.linking.changed_units import check_swap
from cosim.scenario.linking.connecting import connect, setup_of
from cosim.scenario.linking.jobs import CLAMPED, assemble
from cosim.scenario.linking.presumptions import with_kinds
from cosim.scenario.linking.signals import SignalType
from cosim.scenario.linking.timing import check_timing
from cosim.scenario.linking.wiring import Setup, Wiring
from cosim.scenario.reading import schema
from cosim.scenario.reading.controllers import DeclaredController
from cosim.scenario.reading.parts import Parts
from cosim.units import Unit, parse_unit


@dataclass(frozen=True, eq=False)
class Outline:
    """What a case has in common with those that differ from it only in numbers."""

    setup: Setup
    analyses: Sequence[Analysis]
    signals: Mapping[str, SignalType]
    """Those of its first run."""
    kept_units: Mapping[str, Unit]
    """Of the inputs that are not written in the unit that they have."""


@dataclass(frozen=True)
class LinkedCase:
    """The jobs of one case, and the wiring of each."""

    outline: Outline
    jobs: Sequence[Job]
    wirings: Sequence[Wiring]


def link_case(parts: Parts, problems: Problems) -> LinkedCase:
    """Connect the runs, give them their metrics and triggers, and check them."""
    setup = setup_of(parts)
    wirings = [_wired(setup, one, problems) for one in setup.alternatives]
    for wiring in wirings if setup.replaced else ():
        check_swap(wiring)
    jobs = [assemble(wiring) for wiring in wirings]
    analyses = [_analysis(wiring, job, problems) for wiring, job in zip(wirings, jobs, strict=True)]
    if not any(one.failure for one in wirings):
        for place, message in _wrong_names(setup, wirings, analyses, problems):
            problems.add(place, message)
    consistency.check_units(wirings, problems)
    jobs = [_completed(*run, problems) for run in zip(jobs, wirings, analyses, strict=True)]
    if len(problems) and len(setup.replaced) > len(setup.plants):
        names = some_of([one.source.name for one in setup.replaced])
        remedy = "to replace only one of them, use --set plant.NAME=..."
        problems.add(setup.top / "plant", f"this takes the place of all of {names}; {remedy}")
    signals = wirings[0].signals
    types = {name: signals.type_of(name) for name in signals.writers}
    return LinkedCase(Outline(setup, analyses, types, signals.kept), jobs, wirings)


def _wired(setup: Setup, compared: DeclaredController | None, problems: Problems) -> Wiring:
    is_commanded = compared or setup.always or setup.caller.controller.writes
    protections = setup.protections(problems) if is_commanded and setup.roles.protection else {}
    return connect(setup, compared, protections, problems)


def _completed(job: Job, wiring: Wiring, analysis: Analysis, problems: Problems) -> Job:
    setup = wiring.setup
    job = replace(job, units=analysis.units, exact_units=analysis.exact_units)
    job = replace(job, series=tuple(analysis.series), metrics=analysis.metrics)
    job = triggers.with_triggers(job, wiring, setup.examiner.call)
    job = requirements.with_requirements(job, wiring)
    job = with_kinds(job, wiring, analysis)
    if job.failure is None:
        check_timing(job, setup.top, problems)
        consistency.check_surroundings(job, setup.top / "plant", problems)
    return job


def _analysis(wiring: Wiring, job: Job, problems: Problems) -> Analysis:
    """A run's derived signals, metrics and plots. Runs with the same columns share them."""
    setup = wiring.setup
    clamped = next((one.clamped for one in job.controls if one.clamped), None)
    stopping = triggers.stop_metric(setup, job)
    outputs = (port for plant in job.plants for port in plant.outputs)
    booleans = [x.signal for one, x in outputs if one.type == "Boolean" and not job.units[x.signal]]
    columns = wiring.columns | dict.fromkeys(booleans, parse_unit("1"))

    def analyse() -> Analysis:
        analysis = Analysis(dict(job.units), job.duration, setup.examiner, symbols=job.symbols)
        analysis.exact_units = dict(columns)
        owners = [binding.bound_to(one, wiring, analysis) for one in setup.instances]
        owners += [Owner("limits", _clamped_time(clamped), setup.top)] if clamped else []
        owners += stopping
        analysis.add([*owners, Owner("", setup.definition, setup.top)], problems)
        return analysis

    keys = "derived", "metrics", "plots", "expect", "requirements"
    written = [(setup.top / key).part.fingerprint for key in keys]
    stops = bool(stopping) and job.step
    names = repr([setup.renames, [one.prefix for one in setup.instances], columns])
    key = *written, stops, names, clamped, job.duration, *setup.interfaces, *job.units.items()
    return setup.examiner.cache.derived((*key, *job.symbols.items()), analyse)


@functools.cache
def _clamped_time(column: str) -> schema.AnalysisKeys:
    """The metric that every run with a limited actuator has."""
    about = "Time in which a command was outside its actuator's range"
    metric = schema.MetricEntry(change=column, better="lower", description=about)
    return schema.AnalysisKeys(metrics={CLAMPED: metric})


def _wrong_names(
    setup: Setup,
    wirings: Sequence[Wiring],
    analyses: Sequence[Analysis],
    problems: Problems,
) -> list[tuple[object, str]]:
    """What no run reads or has. The runs of controllers that were not chosen count too."""
    wrong = list(consistency.wrong_names(setup, wirings, analyses))
    if not (wrong and setup.roles.chosen):
        return wrong
    listed = setup.examiner.listed(setup.definition.controllers, setup.top / "controllers")
    wirings = [_wired(setup, one, Problems()) for one in listed]
    if any(one.failure for one in wirings):
        return []
    analyses = [_analysis(wiring, assemble(wiring), problems) for wiring in wirings]
    return list(consistency.wrong_names(setup, wirings, analyses))
