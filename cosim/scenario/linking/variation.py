"""Gives a case that is linked other numbers: its seed, inputs, parameters and options.

Linking a case costs as much as a short run. So only the first case of each form is linked (see
`reading/forms.py`), and for the others the numbers are read into copies of its jobs. Any doubt
raises `ValueError` or `InputError`: the case is then linked in full, which also words the error.
"""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cosim.errors import Problems
from cosim.fmi.description import no_garbage_collection
from cosim.plan import Control, Job, PythonLaw, Samples, Steps
from cosim.scenario.linking.case import LinkedCase
from cosim.scenario.linking.timing import check_timing
from cosim.scenario.linking.wiring import Wiring, stays_small
from cosim.scenario.reading import controllers, schema
from cosim.scenario.reading.declaration import options_alike
from cosim.scenario.reading.document import Keys
from cosim.scenario.reading.forms import Numbers
from cosim.scenario.reading.inputs import unreached
from cosim.scenario.reading.parameters import check_replacing, parameter_values, with_own_unit
from cosim.scenario.reading.plant_source import owner_of

EXAMINED_AT_ONCE = 200

Fields = dict[str, Any]
"""Those of a job in the making."""


class Template:
    """A linked case, from which others of its form are copied."""

    def __init__(self, case: LinkedCase, numbers: Numbers) -> None:
        self.outline, self._wirings = case.outline, case.wirings
        self._jobs, self._numbers = case.jobs, numbers

    def varied(
        self,
        variants: Sequence[Numbers],
        cases: Sequence[Mapping[str, Any]],
        call: controllers.Call,
    ) -> list[tuple[Job, ...]]:
        """The jobs for each of `variants`, which have that one of `cases` as their `case`."""
        changed = {
            keys: [variant[keys] for variant in variants]
            for keys, own in self._numbers.items()
            if any(variant[keys] is not own for variant in variants)
        }
        runs = []
        for job, wiring in zip(self._jobs, self._wirings, strict=True):
            copies = [{**vars(job), "case": case} for case in cases]
            _vary(copies, changed, job, wiring, call)
            with no_garbage_collection():
                runs.append([Job(**fields) for fields in copies])
        found = list(zip(*runs, strict=True))
        self._jobs, self._numbers = found[-1], variants[-1]  # the next is likely to be near it
        return found


def _vary(
    copies: Sequence[Fields],
    changed: Mapping[Keys, Sequence[Any]],
    job: Job,
    wiring: Wiring,
    call: controllers.Call,
) -> None:
    """Give each of the `copies` of a job its own of the `changed` values."""
    setup = wiring.setup
    options: dict[str, dict[str, Sequence[Any]]] = {}
    if job.failure and changed:
        raise ValueError("other options may mend it")
    for keys, values in changed.items():
        match keys:
            case ("seed",):
                for fields, seed in zip(copies, values, strict=True):
                    fields["seed"] = _seed(seed)
            case ("inputs", str(name)):
                _vary_input(copies, name, values, job, wiring)
            case ("parameters", str(name)):
                _vary_parameter(copies, name, values, wiring)
            case (str(role), int(position), "options", str(option)):
                entry = getattr(setup.definition, role)[position]
                name = entry.name or controllers.name_of(entry.use)
                options.setdefault(name, {})[option] = values
    for name, its in options.items():
        _vary_options(copies, name, its, job, functools.partial(call, timeout=job.timeout))


def _seed(given: Any) -> int:
    is_usual = type(given) is int and 0 <= given < 2**16  # the schema takes far longer
    return given if is_usual else schema.ScenarioFile(seed=given).seed


def _each_once(values: Sequence[Any], read: Callable[[Any, Problems], Any]) -> Iterator[Any]:
    """What `read` makes of each value. In a grid, few of them differ."""
    problems, known = Problems(), dict[str, Any]()
    for value in values:
        if (key := repr(value)) not in known:
            known[key] = read(value, problems)
            problems.raise_any()
        yield known[key]


@no_garbage_collection()
def _vary_input(
    copies: Sequence[Fields], name: str, values: Sequence[Any], job: Job, wiring: Wiring
) -> None:
    """It may be the default of other inputs too."""
    keys, starts = ("inputs", name), wiring.setup.caller.starts
    if any(place.keys == keys and one not in wiring.given for one, (_, place) in starts.items()):
        raise ValueError("it is the start of one of the caller's commands")
    for position, old in enumerate(job.inputs):
        if wiring.given[old.signal][1].keys == keys:
            read = functools.partial(_input, old, job, wiring)
            for fields, new in zip(copies, _each_once(values, read), strict=True):
                fields["inputs"] = _with(fields["inputs"], position, new)


def _input(
    old: Steps | Samples, job: Job, wiring: Wiring, value: Any, problems: Problems
) -> Steps | Samples:
    signal, top = old.signal, wiring.setup.top
    if isinstance(value, dict):
        value = schema.ScenarioFile(inputs={signal: value}).inputs[signal]
    new = wiring.input(signal, value, wiring.given[signal][1], problems)
    if signal in wiring.judged_by_size and stays_small(new) != stays_small(old):
        raise ValueError("formulas may now take it for a difference, or no longer")
    if old.changes or new.changes:
        check_timing(replace(job, inputs=(new,)), top, problems)
        if [*unreached([new], job.duration)] != [*unreached([old], job.duration)]:
            raise ValueError("the run has other notes")
    return new


@no_garbage_collection()
def _vary_parameter(
    copies: Sequence[Fields], key: str, values: Sequence[Any], wiring: Wiring
) -> None:
    sources = [one.source for one in wiring.setup.plants]
    source, name = owner_of(key, sources)
    position = [one.name for one in sources].index(source.name)
    names = [owner_of(one, sources) for one in wiring.setup.definition.parameters]
    if names.count((source, name)) > 1 or (source, name.rpartition("[")[0]) in names:
        raise ValueError("another entry sets it too")

    def read(value: Any, _: Problems) -> Any:
        parameter = with_own_unit(source, name, schema.Parameter(value=value))
        found = dict(parameter_values(name, parameter, source.description))
        check_replacing(source, name, value, wiring.setup.plants[position].ranked[name])
        if any(variable.causality == "structuralParameter" for variable in found):
            raise ValueError("it may change the sizes of arrays")
        return found

    for fields, new in zip(copies, _each_once(values, read), strict=True):
        old = fields["plants"][position]
        fmu = replace(old.fmu, parameters={**old.fmu.parameters, **new})
        fields["plants"] = _with(fields["plants"], position, replace(old, fmu=fmu))


def _vary_options(
    copies: Sequence[Fields],
    name: str,
    options: Mapping[str, Sequence[Any]],
    job: Job,
    call: Callable[..., Any],
) -> None:
    """Options may be refused, or change a controller's period or signals, so it is examined."""
    found = [(n, one) for n, one in enumerate(job.controls) if one.name == name]
    if not found:  # it is another run's
        return
    [(position, control)] = found  # with a namesake, this raises
    if not isinstance(law := control.law, PythonLaw):
        raise ValueError("these are the parameters of an FMU")
    rows = [*zip(*options.values(), strict=True)]
    keys = [*map(repr, rows)]
    distinct = [*dict(zip(keys, rows, strict=True)).items()]
    controls: dict[str, Control] = {}
    for start in range(0, len(distinct), EXAMINED_AT_ONCE):
        some = dict(distinct[start : start + EXAMINED_AT_ONCE])
        changes = [dict(zip(options, row, strict=True)) for row in some.values()]
        for key, its in zip(some, call(options_alike, law, changes), strict=True):
            controls[key] = replace(control, law=replace(law, options=its))
    for fields, key in zip(copies, keys, strict=True):
        fields["controls"] = _with(fields["controls"], position, controls[key])


def _with(items: tuple[Any, ...], position: int, new: Any) -> tuple[Any, ...]:
    return *items[:position], new, *items[position + 1 :]
