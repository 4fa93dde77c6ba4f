"""What determines a run: the values of its job, and the files and the code among them.

Everything here goes through all fields of a job, so a field that is added later counts too. A
result's provenance names the ingredients, and a sweep resumes by the digest.
"""

import dataclasses
import functools
import json
import platform
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from types import FunctionType
from typing import Any, Literal, NamedTuple, get_args

from cosim import __version__
from cosim.plan import Asset, Fmu, Job, Link, PythonLaw, Samples
from cosim.plan.job import Presumption
from cosim.plan.requirement import Requirement
from cosim.workers.code import ByName, ByValue
from cosim.workers.code.states import combined

MOST_REMEMBERED = 5000
_KEYS_WITHOUT_EFFECT = (
    "name", "description", "extends", "expect", "check", "timeout", "plots", "headline",
)  # fmt: skip
_FIELDS_WITHOUT_EFFECT = {
    (Job, "case"),
    (Job, "timeout"),
    (Samples, "file"),
    (Requirement, "place"),
    (Presumption, "complaint"),
}
_PLAIN = frozenset({type(None), str, float, int, bool})
_TELLING = Asset, ByName, ByValue, Fmu, PythonLaw, Samples
"""The ingredients, and what gives them their kind."""
Kind = Literal["fmus", "weights", "code", "tables", "others"]


class Ingredient(NamedTuple):
    """An FMU, another file or a piece of code."""

    kind: Kind
    name: str
    hash: str
    thing: Fmu | Asset | ByName | ByValue


class Identities:
    """Of any number of jobs. Those of a sweep share most of their parts, which are visited once."""

    def __init__(self) -> None:
        self._digests: dict[int, tuple[Any, str]] = {}
        self._ingredients: dict[tuple[int, str], tuple[Any, list[Ingredient]]] = {}

    def digest(self, thing: Any) -> str:
        """A hash of a job or of a part of one, which is the same in every process."""
        if type(thing) in _PLAIN:
            return repr(thing)
        if not (known := self._digests.get(id(thing))):
            if len(self._digests) > MOST_REMEMBERED:
                self._digests.clear()
            known = self._digests[id(thing)] = thing, combined([self._spelt_out(thing)])
        return known[1]

    def ingredients(self, thing: Any, name: str = "") -> list[Ingredient]:
        """Those in a job or in a part of one, each named after the block that it belongs to."""
        if not (known := self._ingredients.get((id(thing), name))):
            if len(self._ingredients) > MOST_REMEMBERED:
                self._ingredients.clear()
            known = self._ingredients[id(thing), name] = thing, self._found(thing, name)
        return known[1]

    def _spelt_out(self, thing: Any) -> str:
        parts: Iterable[str]
        match thing:
            case Asset():
                return f"{thing.path.name} {thing.hash}"
            case ByValue():
                return f"{thing.name} {thing.hash}"
            case FunctionType():
                return f"{thing.__module__}:{thing.__qualname__}"
            case tuple() | list():
                parts = map(self.digest, thing)
            case set() | frozenset():
                parts = sorted(map(self.digest, thing))
            case dict():
                parts = map(self.digest, [*thing, *thing.values()])
            case _ if dataclasses.is_dataclass(thing):
                parts = map(self.digest, _values(thing))
            case _:
                return repr(thing)  # at worst it holds an address, and the run is not reused
        return f"{type(thing).__name__}({', '.join(parts)})"

    def _found(self, thing: Any, name: str) -> list[Ingredient]:
        found: list[Ingredient] = []
        parts: Iterable[Any] = ()
        match thing:
            case tuple() | list():
                parts = thing
            case dict():
                for key, part in thing.items():
                    if _may_hold_any(part.__class__):
                        found += self.ingredients(part, f"{name}.{key}" if name else str(key))
            case _ if not isinstance(thing, _TELLING):
                name = getattr(thing, "name", None) or getattr(thing, "signal", name)
                parts = _values(thing)
            case Asset():
                found = [Ingredient("others", f"{name}.{thing.path.name}", thing.hash, thing)]
            case ByValue() | ByName() if getattr(thing, "package", None) != "cosim":
                found = [Ingredient("others", name, thing.hash, thing)]
            case Samples():
                found = [Ingredient("tables", thing.signal, thing.table.hash, thing.table)]
                parts = _values(thing, "table")
            case Fmu():
                found = [Ingredient("fmus", name, thing.file.hash, thing)]
                parts = _values(thing, "file")
            case PythonLaw(code=code):
                if isinstance(code, ByName | ByValue):
                    found = [Ingredient("code", name, code.hash, code)]
                files = {key: x for key, x in thing.options.items() if isinstance(x, Asset)}
                found += (Ingredient("weights", f"{name}.{k}", x.hash, x) for k, x in files.items())
                rest = {key: x for key, x in thing.options.items() if key not in files}
                parts = rest, *_values(thing, "code", "options")
        for part in parts:
            if _may_hold_any(part.__class__) and part:
                found += self.ingredients(part, name)
        return found


@functools.cache
def _may_hold_any(kind: type) -> bool:
    """Whether an ingredient may be in a thing of this type. Links are many, and hold none."""
    is_of_a_plan = kind.__module__.startswith("cosim.plan") and kind is not Link
    return is_of_a_plan or issubclass(kind, tuple | list | dict | ByName | ByValue)


def provenance_of(definitions: Iterable[dict[str, Any]], jobs: Sequence[Job]) -> dict[str, Any]:
    """Versions, seeds and hashes. `definitions` are the scenario, its plants and interfaces.

    They stand for the jobs' values, whose own digest would differ in each release of cosim.
    """
    effective = [{k: v for k, v in x.items() if k not in _KEYS_WITHOUT_EFFECT} for x in definitions]
    resolved = json.dumps(effective, default=lambda one: getattr(one, "__qualname__", str(one)))
    hashes: dict[str, dict[str, str]] = {kind: {} for kind in get_args(Kind)}
    distinct = {id(part): part for job in jobs for part in _values(job)}
    for kind, name, digest, _ in Identities().ingredients(list(distinct.values())):
        if hashes[kind].setdefault(name, digest) != digest:  # as when a sweep changes it
            hashes[kind][f"{name} ({digest[:8]})"] = digest
    seeds = sorted({job.seed for job in jobs})
    return {"versions": versions(), "seeds": seeds, "scenario": combined([resolved]), **hashes}


def code_in(jobs: Sequence[Job]) -> list[ByName | ByValue]:
    """The controllers, functions and objects of some jobs, each once."""
    distinct = {id(part): part for job in jobs for part in _values(job, "plants")}
    things = {id(x.thing): x.thing for x in Identities().ingredients(list(distinct.values()))}
    return [one for one in things.values() if isinstance(one, ByName | ByValue)]


@functools.cache
def versions() -> dict[str, str]:
    """Of what computes a run."""
    libraries = {name: version(name) for name in ("fmpy", "numpy", "simpy")}
    return {"cosim": __version__, "python": platform.python_version(), **libraries}


def _values(thing: Any, *but: str) -> list[Any]:
    return [getattr(thing, name) for name in _fields(thing.__class__, but)]


@functools.cache
def _fields(kind: type, but: tuple[str, ...]) -> list[str]:
    names = (x.name for x in dataclasses.fields(kind)) if dataclasses.is_dataclass(kind) else ()
    return [x for x in names if x not in but and (kind, x) not in _FIELDS_WITHOUT_EFFECT]
