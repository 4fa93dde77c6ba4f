"""Conditions and rewards: formulas on the signals of a job that is otherwise complete."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import replace

from cosim.errors import suggestion
from cosim.formula import parse_formula
from cosim.plan import DerivedSignal, Expression, Job
from cosim.scenario.linking.kinds import Kinds, heading_unit
from cosim.units import Unit, any_unit, parse_unit

Units = Mapping[str, Unit | None]


def expression(text: str, job: Job) -> Expression:
    """A formula, checked by dimension. `ValueError` says what is wrong, and how to mend it."""
    return _resolved(text, job, _units(job, {}), None)


def condition(text: str, job: Job, exact: Units | None = None) -> Expression:
    """As `expression`, for a formula that is true or false. `exact` units override spellings."""
    formula, units = parse_formula(text), _units(job, exact or {})
    for part in _truths(formula.tree):
        flag = isinstance(part, ast.Name) and part.id in formula.signals
        unit = units.get(part.id) if isinstance(part, ast.Name) else None
        if not flag or (unit and unit.dimension):
            raise ValueError(
                f"{text!r} is not a condition; compare two values, as in pressure > 9 MPa"
            )
    return replace(_resolved(text, job, units, parse_unit("1")), unit="1")


def _units(job: Job, exact: Units) -> Units:
    """The unit of each signal, marked if it is that of a difference."""
    spelt = {**job.units, **job.headings}
    return {name: exact.get(name) or (any_unit(x) if x else None) for name, x in spelt.items()}


def _truths(node: ast.expr) -> Iterator[ast.expr]:
    """The parts that are taken for true or false, and are no comparison."""
    match node:
        case ast.BoolOp(_, [*parts]):
            pass
        case ast.UnaryOp(ast.Not(), part):
            parts = [part]
        case ast.IfExp():
            parts = [node.body, node.orelse]
        case ast.Compare():
            return
        case _:
            yield node
            return
    for part in parts:
        yield from _truths(part)


def _resolved(text: str, job: Job, units: Units, target: Unit | None) -> Expression:
    from cosim.formula.resolving import resolve  # most runs have no formula

    names = parse_formula(text).signals
    for name in names:
        if name not in units:
            raise ValueError(f"no signal {name!r}; {suggestion(name, units)}")
    try:
        resolved = resolve(text, units, target)
        if resolved.unfinished:
            raise ValueError(resolved.unfinished)
    except ValueError as error:
        said = str(error).partition(". Or add `convert")[0]  # there are no such keys here
        cause, _, remedy = said.partition("; ")
        if "`convert" not in remedy and "`unit" not in remedy:
            raise ValueError(said) from None
        raise ValueError(
            f"{cause}; check the signals, and write each number with its unit"
        ) from None
    needed = _needed(names, {one.signal: one for one in job.series})
    derived = tuple(one for one in job.series if one.signal in needed)
    computed = {"time", *(one.signal for one in derived)}
    reads = tuple(name for name in needed if name not in computed)
    unit = heading_unit(resolved.unit) if resolved.unit else ""
    kinds = Kinds()
    for name, presumed in resolved.presumes:
        kinds.rely_on(name, presumed, text, metric=True)
    return Expression(text, resolved.code, unit, reads, derived, tuple(kinds.presumed.values()))


def _needed(names: tuple[str, ...], derived: Mapping[str, DerivedSignal]) -> list[str]:
    """`names`, and what the derived signals among them are computed from."""
    needed = list(names)
    for name in needed:  # it grows on the way
        needed += [x for x in derived[name].needs if x not in needed] if name in derived else []
    return needed
