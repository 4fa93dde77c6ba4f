"""The requirements of a scenario and of its interfaces, with their conditions in a job's units."""

import ast
import contextlib
import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

from cosim.formula import parse_formula
from cosim.metrics.stops import STOP_TIME
from cosim.plan import Job
from cosim.plan.requirement import Condition, Requirement
from cosim.scenario.linking.expressions import check_condition, resolved, units_of
from cosim.scenario.linking.wiring import Wiring
from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.quantities import period_of, span_of, time_of
from cosim.scenario.reading.symbols import check_no_string, with_item_numbers
from cosim.units import Unit, conversion, gap_name, is_known, parse_unit

if TYPE_CHECKING:
    from cosim.formula.terms import Term

_NEEDS = {"never": (), "always": (), "when": ("then", "within"), "count": ("max",)}
_TAKES = {"never": ("for",), "always": ("for",), "when": (), "count": ("for", "per")}


def with_requirements(job: Job, wiring: Wiring) -> Job:
    """`job`, which has its derived signals, with the scenario's and then its interfaces'."""
    setup, requirements = wiring.setup, {}
    owners = [(setup.definition.requirements, setup.top, "", dict[str, str]())]
    for one in setup.instances:
        names = {name: one.signal(name) for name in one.interface.signals}
        owners.append(
            (one.interface.definition.requirements, one.interface.place, one.prefix, names)
        )
    for entries, top, prefix, names in owners:
        for name, entry in entries.items():
            if prefix + name not in requirements:
                with wiring.problems.at(place := top / "requirements" / name):
                    requirements[prefix + name] = _requirement(entry, place, names, job, wiring)
    return replace(job, requirements=requirements)


def _requirement(
    entry: schema.RequirementEntry, place: Place, names: Mapping[str, str], job: Job, wiring: Wiring
) -> Requirement:
    """`names` has the run's name for each signal that the entry may know by another."""
    given = entry.model_dump(by_alias=True, exclude_none=True, exclude={"description"})
    kind, conditions = _kind_of(given), {}
    for key in ("when", "then") if kind == "when" else (kind,):
        with wiring.problems.at(place / key):
            conditions[key] = _condition(given[key], place, names, job, wiring)
    keys = [kind, *_NEEDS[kind], *_TAKES[kind], "from", "to"]
    expect = wiring.setup.definition.expect
    stop = math.inf if entry.to is None else float(time_of(entry.to))
    return Requirement(
        ", ".join(f"{key}: {given[key]}" for key in keys if key in given),
        str(place),
        conditions.get("then" if kind == "when" else kind) if all(conditions.values()) else None,
        wanted=kind in ("always", "when"),
        allowed=_allowed(entry, job.duration),
        when=conditions.get("when"),
        most=entry.max,
        per=math.inf if entry.per is None else float(period_of(entry.per, "`per`")),
        span=(float(time_of(entry.start or 0)), stop),
        accepts_stop=any(STOP_TIME in expect.get(one, ()) for one in ("*", job.controller)),
    )


def _kind_of(given: dict[str, object]) -> str:
    kinds = [kind for kind in _NEEDS if kind in given]
    if len(kinds) != 1:
        found = f"has {' and '.join(kinds)}" if kinds else "has no kind"
        raise ValueError(f"the requirement {found}; give it one of {', '.join(_NEEDS)}")
    kind = kinds[0]
    if lacking := [key for key in _NEEDS[kind] if key not in given]:
        example = "max: 6" if kind == "count" else "then: pressure < 9 MPa, within: 10 s"
        raise ValueError(f"`{kind}` needs `{'` and `'.join(lacking)}`; write it as in {example}")
    if spare := sorted(given.keys() - {kind, *_NEEDS[kind], *_TAKES[kind], "from", "to"}):
        raise ValueError(f"`{kind}` takes no `{'` or `'.join(spare)}`; remove that")
    return kind


def _allowed(entry: schema.RequirementEntry, duration: Fraction) -> float:
    """`for` or `within`. A requirement that cannot be missed is refused."""
    key, given = ("within", entry.within) if entry.when else ("for", entry.dwell or 0)
    time, (start, stop) = float(time_of(given)), span_of(entry, duration)
    if time < 0:
        raise ValueError(f"`{key}` cannot be {given}; give a time of 0 s or more")
    room = round(min(math.inf if entry.when else stop, float(duration)) - start, 9)
    if time > room or (time == room > 0 and key == "for"):
        raise ValueError(
            f"`{key}: {given}` cannot run out in the {room:g} s that are judged; shorten it, or "
            "lengthen the run"
        )
    return time


def _check_bare(term: "Term", other: "Term") -> None:
    """Refuse a number whose meaning depends on the unit that a signal happens to come in."""
    unit = other.measure
    is_pure = not is_known(unit) or (not unit.dimension and unit.factor == 1)
    is_zero = term.constant and not term.sample and not other.level
    if not (is_pure or is_zero or isinstance(term.typed, ast.Name)):
        raise ValueError(
            f"{term} has no unit, and {other} is in {unit}; write each number with the unit that "
            "you mean, as in 25 degC or 2 kW"
        )


def _condition(
    text: str, place: Place, names: Mapping[str, str], job: Job, wiring: Wiring
) -> Condition | None:
    """None if the run lacks one of its signals, which is a mistake only if all runs do."""
    text = with_item_numbers(text, job.symbols, job.units)
    signals, units = parse_formula(text).signals, units_of(job)
    check_no_string(signals, job.symbols)
    units = {x: units[names.get(x, x)] for x in signals if names.get(x, x) in units}
    if not signals:
        raise ValueError(f"{text!r} reads no signal; compare one, as in pressure > 9 MPa")
    if not units.keys() >= {*signals}:
        return None
    check_condition(text, units)
    found = resolved(text, units, parse_unit("1"))
    for term, other in found.adopted:
        _check_bare(term, other)
    for name, presumed in found.presumes:
        wiring.signals.kinds.rely_on(names.get(name, name), presumed, place)
    scales, common = [], list[Unit | None]()
    for unit, scale in found.compared:  # those of one dimension take the unit of the first
        for earlier in filter(None, common if unit else ()):
            with contextlib.suppress(ValueError):
                unit, scale = earlier, scale * conversion(unit, earlier, difference=True).scale
                break
        scales.append(scale)
        common.append(unit)
    labels = ("" if one is None or str(one) == "1" else gap_name(str(one)) for one in common)
    return Condition(
        found.code, tuple(names.get(x, x) for x in signals), tuple(scales), tuple(labels)
    )
