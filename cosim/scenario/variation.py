"""Cases of a sweep that differ only in numbers are wired once.

Resolving a case costs about as much as a short run, and cannot be shared out among workers. So one
case of each kind is resolved, and the others are copies of its jobs with their own seed, inputs,
parameters and options. At the first doubt they are resolved in full, which also words any error.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cosim.errors import InputError, Problems, SimulationError
from cosim.plan import Job, PythonLaw
from cosim.scenario.case import Case, owner_of
from cosim.scenario.linking.inputs import read_input
from cosim.scenario.linking.wiring import Wiring
from cosim.scenario.reading import controllers, overrides, plant, schema, sweep
from cosim.scenario.reading.declaration import declare_alike
from cosim.scenario.reading.document import Keys, Place
from cosim.units import split_quantity

EXAMINED_AT_ONCE = 100

Change = Callable[[dict[str, Any], Any], None]
"""Puts a value into the fields of a job. It raises `ValueError` or `InputError` if it cannot."""


def resolve_all(
    cases: Sequence[sweep.Case], resolve: Callable[[sweep.Case], Case], call: controllers.Call
) -> list[Case]:
    """What `resolve` would give for each of the cases."""
    kinds: dict[Hashable, list[int]] = {}
    for position, case in enumerate(cases):
        kind = tuple((path, _kind(path, value) or id(value)) for path, (value, _) in case.items())
        kinds.setdefault(kind, []).append(position)
    found: dict[int, Case] = {}
    for first, *others in kinds.values():
        model = resolve(cases[first])
        found[first] = _slim(model)
        rest = [cases[position] for position in others]
        try:
            found.update(zip(others, _varied(model, rest, call) if rest else (), strict=True))
        except (ValueError, InputError, SimulationError):
            found.update(zip(others, map(_slim, map(resolve, rest)), strict=True))
    return [found[position] for position in range(len(cases))]


def _slim(case: Case) -> Case:
    return replace(case, wirings=())  # they are many times the size of the jobs


def _kind(path: str, value: Any) -> str | None:
    """What the values of a path that may be varied have in common: being a number, or a unit."""
    takes_units = path.startswith(("inputs.", "parameters."))
    if type(value) in (int, float) and (takes_units or path == "seed" or ".options." in path):
        return "number"
    if takes_units and isinstance(value, str):
        try:
            return f"in {split_quantity(value)[1]}"
        except ValueError:
            return None
    return None


def _varied(model: Case, cases: Sequence[sweep.Case], call: controllers.Call) -> list[Case]:
    top = model.setup.top
    located = {path: overrides.keys_of(top.document, path, top) for path in cases[0]}
    varied = [path for path, (value, _) in cases[0].items() if _kind(path, value)]
    for path in varied:
        for other in located.keys() - {path}:
            if all(a == b for a, b in zip(located[path], located[other], strict=False)):
                raise ValueError("one path lies within another")
    columns = []
    for job, wiring in zip(model.jobs, model.wirings, strict=True):
        changes = {path: _change(located[path], job, wiring) for path in varied}
        columns.append(jobs := [_copy(job, changes, case) for case in cases])
        _check_controllers(job, jobs, call)
    return [replace(model, jobs=jobs, wirings=()) for jobs in zip(*columns, strict=True)]


def _copy(job: Job, changes: Mapping[str, Change], case: sweep.Case) -> Job:
    fields = {**vars(job), "case": dict(job.case)}
    for path, change in changes.items():
        fields["case"][path] = value = case[path][0]
        change(fields, value)
    return Job(**fields)


def _change(keys: Keys, job: Job, wiring: Wiring) -> Change:
    place = Place(wiring.setup.top.document, keys)
    match keys:
        case _ if job.failure:
            pass
        case ("seed",):
            return _set_seed
        case ("inputs", _):
            return _input(place, job, wiring)
        case ("parameters", str(key)):
            return _parameter(key, place, wiring)
        case ("controllers" | "always" as role, int(position), "options", str(option)):
            entry = getattr(wiring.setup.definition, role)[position]
            return _option(entry.name or controllers.name_of(entry.use), option, job)
    raise ValueError("this may change the wiring")


def _set_seed(fields: dict[str, Any], seed: Any) -> None:
    fields["seed"] = schema.ScenarioFile(seed=seed).seed


def _input(place: Place, job: Job, wiring: Wiring) -> Change:
    """It may also be the default of other inputs."""
    signals = {name for name, (_, at) in wiring.given.items() if at.keys == place.keys}
    if wiring.setup.caller.writes:
        raise ValueError("it may be a start value")

    def change(fields: dict[str, Any], value: Any) -> None:
        problems, types = Problems(), wiring.signals.type_of
        fields["inputs"] = tuple(
            read_input(one.signal, value, types(one.signal), job.duration, place, problems)
            if one.signal in signals
            else one
            for one in fields["inputs"]
        )
        problems.raise_any()

    return change


def _parameter(key: str, place: Place, wiring: Wiring) -> Change:
    sources = {one.source.name: one.source for one in wiring.setup.plants}
    owner, name = owner_of(key, list(sources.values()))
    description = sources[owner].description

    def change(fields: dict[str, Any], value: Any) -> None:
        problems, setting = Problems(), (schema.Parameter(value=value), place)
        values, _ = plant.parameters_of(sources[owner], {name: setting}, problems)
        problems.raise_any()
        new = {one: x for one, x in values.items() if one == description.variables.get(name)}
        fields["plants"] = tuple(
            replace(one, fmu=replace(one.fmu, parameters={**one.fmu.parameters, **new}))
            if one.name == owner
            else one
            for one in fields["plants"]
        )

    return change


def _option(name: str, option: str, job: Job) -> Change:
    laws = [control.law for control in job.controls if control.name == name]
    if len(laws) > 1 or not all(isinstance(law, PythonLaw) for law in laws):
        raise ValueError("the name is ambiguous, or an FMU's")

    def change(fields: dict[str, Any], value: Any) -> None:
        fields["controls"] = tuple(
            replace(one, law=replace(one.law, options={**one.law.options, option: value}))
            if one.name == name
            else one
            for one in fields["controls"]
        )

    return change


def _check_controllers(model: Job, jobs: Sequence[Job], call: controllers.Call) -> None:
    """Options may be refused, or change a controller's period or signals."""
    for position, control in enumerate(model.controls):
        if isinstance(control.law, PythonLaw):
            laws = (job.controls[position].law for job in jobs)
            options = (one.options for one in laws if isinstance(one, PythonLaw))
            others = [*{repr(x): x for x in options if x is not control.law.options}.values()]
            for start in range(0, len(others), EXAMINED_AT_ONCE):
                some = [control.law.options, *others[start : start + EXAMINED_AT_ONCE]]
                if not call(declare_alike, control.law.code, some):
                    raise ValueError("the options change the wiring")
