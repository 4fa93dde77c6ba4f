"""What a scenario's runs were given, key by key, for reports and for checks."""

import contextlib
import functools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cosim.plan import Asset, Job, PythonLaw, Setting, Steps
from cosim.scenario.linking.wiring import Setup
from cosim.scenario.reading.catalog import is_model
from cosim.scenario.reading.controllers import name_of
from cosim.scenario.reading.document import Document
from cosim.scenario.reading.overridden import overridden_in
from cosim.scenario.reading.plant_source import owner_of
from cosim.scenario.reading.ports import unit_of
from cosim.text import spelt
from cosim.units import any_unit, conversion, split_quantity

_WITHOUT_EFFECT = ("name", "description", "extends", "plots", "headline")


@dataclass(frozen=True, eq=False)
class Settings:
    """The scenario's keys, the defaults that its jobs take, and its plants' and interfaces' keys.

    They are worked out when they are asked for, which spares each `bind` the work.
    """

    document: Document
    setup: Setup
    jobs: Sequence[Job]

    def __iter__(self) -> Iterator[Setting]:
        document, setup, jobs = self.document, self.setup, self.jobs
        keys = (key for key, x in document.parts.items() if key in document.data or _is_override(x))
        if is_model(Path(document.origin.label)):  # whose metrics nobody has written
            keys = (key for key in keys if key != "metrics" or _is_override(document.parts[key]))
        found = {one.key: one for key in keys for one in _section(key, document.parts[key], "")}
        for key, value in _defaults(jobs):
            found.setdefault(key, Setting(key, value))
        lost = overridden_in(setup.top.document) if any(x.notes for x in setup.plants) else {}
        unused = {".".join(map(str, keys)) for keys in lost}
        for key, setting in found.items():
            if key in unused or all(key in job.case for job in jobs):
                continue
            is_parameter = key.startswith("parameters.")
            yield setting._replace(otherwise=_unset(setting, setup)) if is_parameter else setting
        sources = [one.source for one in setup.plants]
        files = {one.place.document: ".".join(one.scope) for one in sources}
        files |= {x.place.document: "" for one in sources for x in one.systems if not x.structure}
        files |= {one.place.document: "" for one in setup.interfaces}
        own = {part.origin.label for part in document.parts.values()}
        for file in (one for one in files if one.origin.line and one.origin.label not in own):
            yield from _of_file(file, files[file])


@functools.lru_cache(maxsize=32)
def _of_file(file: Document, component: str) -> list[Setting]:
    """One file may describe several components, whose names then tell their keys apart."""
    name = Path(file.origin.label).name
    found = (one for key in file.data for one in _section(key, file.parts[key], name))
    if component:
        own = (one for one in found if not one.source.startswith("--"))
        return [x._replace(key=x.key.replace(": ", f": {component}.", 1)) for x in own]
    return [one for one in found if one.source.startswith(f"{name}:")]


@functools.lru_cache(maxsize=64)  # one bind after another leaves most sections as they are
def _section(key: str, part: Document, file: str) -> list[Setting]:
    if key in _WITHOUT_EFFECT:
        return []
    leaves = _controllers(key, part) if key in ("controllers", "always") else _leaves(key, part, 1)
    return [
        Setting(f"{file}: {path}" if file else path, text, _source(leaf), file=file)
        for path, text, leaf in leaves
    ]


Leaves = Iterator[tuple[str, str, Document]]


def _leaves(path: str, part: Document, depth: int) -> Leaves:
    if depth and isinstance(part.data, dict):
        for key in (one for one, x in part.parts.items() if one in part.data or _is_override(x)):
            inner = depth - 1 + (key in ("options", "parameters") or path == "plant")
            yield from _leaves(f"{path}.{key}", part.parts[key], inner)
    elif isinstance(part.data, dict):
        own = {key: value for key, value in part.data.items() if key != "description"}
        changed = (one for one in part.parts.values() if _is_override(one))
        yield path, spelt(own), next(changed, part)
    else:
        yield path, spelt(part.data), part


def _controllers(key: str, part: Document) -> Leaves:
    """The list of names, and under each name the keys that say more."""
    entries = [part.parts[at] for at in part.keys] if isinstance(part.data, list) else [part]
    yield key, spelt([name_of(one.data) for one in entries]), part
    for entry in entries:
        name = name_of(entry.data)
        given = entry if isinstance(entry.data, dict) else entry.holding({"use": entry.data})
        for path, text, leaf in _leaves(f"{key}.{name}", given, 1):
            if text != name:
                yield path, text, leaf


def _is_override(part: Document) -> bool:
    return part.origin.label.startswith("--")


def _source(part: Document) -> str:
    label, line = part.origin.label, part.origin.line
    if _is_override(part):
        return label.partition(" ")[0]
    return f"{Path(label).name}:{line}" if line else Path(label).name


def _defaults(jobs: Sequence[Job]) -> Iterator[tuple[str, str]]:
    kinds = {(job.controller, id(job.formulas)): job for job in jobs}.values()
    for key in ("duration", "warm_up", "sample_period", "step"):
        yield key, _range({float(getattr(job, key)) for job in kinds}, "s")
    yield "seed", str(jobs[0].seed)
    levels: dict[str, set[float]] = defaultdict(set)
    for source in (one for job in jobs for one in job.inputs if isinstance(one, Steps)):
        levels[source.signal].update([source.first], (one.value for one in source.changes))
    for signal, values in levels.items():
        yield f"inputs.{signal}", _range(values, jobs[0].units.get(signal, ""))
    for job in kinds:
        for formula in job.formulas:
            yield f"signals.{formula.signal}", formula.text
        for control in job.controls:
            if isinstance(control.law, PythonLaw) and not control.protects:
                section = "controllers" if control.name == job.controller else "always"
                files = {k: x.path.name for k, x in control.law.options.items() if type(x) is Asset}
                yield f"{section}.{control.name}.period", f"{float(control.period):.10g} s"
                for option, value in {**dict(control.law.defaults), **files}.items():
                    yield f"{section}.{control.name}.options.{option}", value


def _unset(setting: Setting, setup: Setup) -> str:
    """What a parameter would be without its key: the plant file's value, or else the FMU's."""
    key, typed = setting.key, setting.value
    with contextlib.suppress(ValueError, KeyError):
        source, name = owner_of(key.partition(".")[2], [one.source for one in setup.plants])
        if name in source.definition.parameters:
            return spelt((source.place / "parameters" / name).part.data)
        variable = source.description.variables[name]
        if not isinstance(variable.start, float):
            return "" if variable.start is None else spelt(variable.start)
        with contextlib.suppress(ValueError):  # in the unit that was typed, to be compared with it
            if (own := unit_of(variable)) and (unit := split_quantity(typed)[1]):
                return _quantity(conversion(own, any_unit(unit))(variable.start), unit)
        return _quantity(variable.start, variable.unit or "")
    return ""


def _range(values: set[float], unit: str) -> str:
    return " to ".join(_quantity(one, unit) for one in sorted({min(values), max(values)}))


def _quantity(number: float, unit: str) -> str:
    return f"{number:.10g}" if unit in ("", "1") else f"{number:.10g} {unit}"
