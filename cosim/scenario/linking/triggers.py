"""A scenario's triggers: what they read and set, and their conditions in a job's units."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

from cosim.errors import suggestion
from cosim.formula import parse_formula
from cosim.metrics.stops import STOP_TIME
from cosim.plan import Job, Steps, Trigger
from cosim.scenario.linking.analysis import Owner
from cosim.scenario.linking.expressions import condition
from cosim.scenario.linking.wiring import Setup, Wiring
from cosim.scenario.reading import schema
from cosim.scenario.reading.controllers import Call
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.ports import Port
from cosim.scenario.reading.quantities import time_of
from cosim.simulation.expressions import check_function


def ports_of(setup: Setup) -> Iterator[Port]:
    """The signals that triggers name, so that one which nothing writes gets its default."""
    for position, entry in enumerate(setup.definition.triggers):
        names = [name for name in entry.values if name not in setup.definition.inputs]
        with contextlib.suppress(ValueError):  # which `with_triggers` reports
            names += parse_formula(entry.when).signals
        place = setup.top / "triggers" / position
        yield from (Port(name, None, place, optional=True) for name in names if name != "time")


def stop_metric(setup: Setup, job: Job) -> list[Owner]:
    """The metric that a scenario has if a trigger may end its runs, or if it expects an end."""
    is_expected = any(STOP_TIME in entries for entries in setup.definition.expect.values())
    if not (is_expected or any(entry.stop for entry in setup.definition.triggers)):
        return []
    metric = schema.MetricEntry(
        use="cosim.metrics.stops:stop_time",
        needs=["time"],
        unit="s",
        tolerance=float(job.step),
        description="When a trigger or an FMU ended the run",
    )
    return [Owner("triggers", schema.AnalysisKeys(metrics={STOP_TIME: metric}), setup.top)]


def with_triggers(job: Job, wiring: Wiring, call: Call) -> Job:
    """`job`, which has its derived signals, with its triggers."""
    triggers, names = [], set[str]()
    for position, entry in enumerate(wiring.setup.definition.triggers):
        place, problems = wiring.setup.top / "triggers" / position, wiring.problems
        with problems.at(place):
            _check_entry(entry, names)
        values, dwell = {}, Fraction(0)
        for signal, given in entry.values.items():
            with problems.at(place / "set" / signal):
                values[signal] = _value(signal, given, job, wiring, place / "set" / signal)
        with problems.at(place / "for"):
            dwell = _dwell(entry.dwell, job)
        with problems.at(place / "when"):
            when = condition(entry.when, job, job.unset())
            if when.derived:
                call(check_function, when)
            name = entry.name or " ".join(entry.when.split())
            triggers.append(Trigger(name, when, values, entry.stop, dwell, entry.repeat))
    return replace(job, triggers=tuple(triggers))


def _check_entry(entry: schema.TriggerEntry, names: set[str]) -> None:
    if not (entry.values or entry.stop):
        raise ValueError("this trigger does nothing; give it `set`, or `stop: true`")
    if entry.stop and entry.repeat:
        raise ValueError("a run ends only once; remove `repeat`")
    if entry.name in names:
        raise ValueError(f"two triggers are called {entry.name!r}; give one another `name`")
    names.update([entry.name] if entry.name else [])


def _value(signal: str, given: Any, job: Job, wiring: Wiring, place: Place) -> float:
    signals = wiring.signals
    if signal not in wiring.given:
        raise ValueError(_why_no_input(signal, job, wiring))
    if isinstance(given, dict | list):
        raise ValueError("a trigger sets one value; write a number, with its unit if it has one")
    kind = signals.type_of(signal)
    signals.kinds.meet(signal, kind.unit, given, place)
    source = wiring.input(signal, given, place, wiring.problems)
    assert isinstance(source, Steps)
    return source.first


def _why_no_input(signal: str, job: Job, wiring: Wiring) -> str:
    if signal in wiring.signals.writers:
        writer = wiring.signals.writers[signal][0]
        if signal in wiring.formulas.all and signal not in wiring.setup.definition.signals:
            return f"{signal} follows other signals here; give it a first value under `inputs`"
        return (
            f"a trigger sets only inputs, and {writer} writes {signal}; "
            "set an input that it reads instead"
        )
    if any(signal in one.source.description.variables for one in wiring.setup.plants):
        return f"a trigger sets only inputs, and {signal} is a variable of an FMU but no signal"
    if signal in wiring.signals.agreed:
        return f"{signal} has no value before this trigger fires; give it one under `inputs`"
    return f"no input {signal!r}; {suggestion(signal, wiring.given)}"


def _dwell(given: object, job: Job) -> Fraction:
    dwell = time_of(given)
    if not 0 <= dwell <= job.duration:
        raise ValueError(
            f"no condition can hold for {given} in a run of {float(job.duration):g} s; "
            "give a time within that"
        )
    for name, step in job.fixed_steps.items():
        if dwell % step:
            raise ValueError(
                f"plant {name!r} has a fixed step of {float(step):g} s, and {given} ends "
                "between two steps; make it a multiple of the step"
            )
    return dwell
