"""Conditions and rewards: formulas on the signals of a job that is otherwise complete."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from cosim.errors import suggestion
from cosim.formula import parse_formula
from cosim.plan import DerivedSignal, Expression, Job
from cosim.scenario.linking.kinds import Kinds
from cosim.scenario.reading.symbols import check_no_string, with_item_numbers
from cosim.units import Unit, any_unit, parse_unit

if TYPE_CHECKING:
    from cosim.formula.resolving import Resolved


def resolved(text: str, units: Mapping[str, Unit | None], unit: Unit | None) -> "Resolved":
    """A formula, checked by dimension. `ValueError` says what is wrong, and how to mend it."""
    from cosim.formula.resolving import resolve  # most runs have no formula

    for name in parse_formula(text).signals:
        if name not in units:
            raise ValueError(f"no signal {name!r}; {suggestion(name, units)}")
    try:
        found = resolve(text, units, unit)
        if found.unfinished:
            raise ValueError(found.unfinished)
    except ValueError as error:
        said = str(error).partition(". Or add `convert")[0]  # there are no such keys here
        cause, _, remedy = said.partition("; ")
        if "`convert" not in remedy and "`unit" not in remedy:
            raise ValueError(said) from None
        raise ValueError(
            f"{cause}; check the signals, and write each number with its unit"
        ) from None
    return found


def expression(text: str, job: Job, unit: Unit | None = None) -> Expression:
    """A formula that is `resolved` on the signals of a job."""
    text = with_item_numbers(text, job.symbols, job.units)
    names, found = parse_formula(text).signals, resolved(text, units_of(job), unit)
    check_no_string(names, job.symbols)
    needed = _needed(names, {one.signal: one for one in job.series})
    derived = tuple(one for one in job.series if one.signal in needed)
    computed = {"time", *(one.signal for one in derived)}
    reads = tuple(name for name in needed if name not in computed)
    kinds = Kinds()
    for name, presumed in found.presumes:
        kinds.rely_on(name, presumed, text, metric=True)
    presumptions = tuple(kinds.presumed.values())
    return Expression(text, found.code, found.unit, reads, derived, presumptions)


def condition(text: str, job: Job, unset: Collection[str]) -> Expression:
    """As `expression`, for one that is true or false. The signals `unset` have no value at 0 s."""
    check_condition(with_item_numbers(text, job.symbols, job.units), units_of(job))
    found = expression(text, job, parse_unit("1"))
    code = ast.unparse(_guarded(ast.parse(found.code, mode="eval").body, sought=True))
    return replace(found, code=code, unset=tuple(x for x in found.reads if x in unset))


def check_condition(text: str, units: Mapping[str, Unit | None]) -> None:
    """Refuse a formula that is not true or false."""
    formula = parse_formula(text)
    for part in _truths(formula.tree):
        flag = isinstance(part, ast.Name) and part.id in formula.signals
        unit = units.get(part.id) if isinstance(part, ast.Name) else None
        if not flag or (unit and unit.dimension):
            raise ValueError(
                f"{text!r} is not a condition; compare two values, as in pressure > 9 MPa"
            )


def units_of(job: Job) -> dict[str, Unit | None]:
    """The unit of each signal, marked if it is that of a difference."""
    exact = job.exact_units
    return {name: exact.get(name) or (any_unit(x) if x else None) for name, x in job.units.items()}


def _guarded(node: ast.expr, *, sought: bool) -> ast.expr:
    """A condition's code, in which no part that reads a NaN comes out as `sought`."""
    match node:
        case ast.BoolOp(operator, [*parts]):
            return ast.BoolOp(operator, [_guarded(part, sought=sought) for part in parts])
        case ast.UnaryOp(ast.Not(), part):
            return ast.UnaryOp(ast.Not(), _guarded(part, sought=not sought))
        case ast.IfExp(test, ast.Constant(1) as true, ast.Constant(0) as false):
            return ast.IfExp(_guarded(test, sought=sought), true, false)
    names = {x.id for x in ast.walk(node) if isinstance(x, ast.Name)}
    known = " and ".join(f"{x} == {x}" for x in sorted(names) if re.fullmatch(r"v\d+", x))
    code = f"({ast.unparse(node)}) if {known or True} else {float(not sought)}"
    return ast.parse(code, mode="eval").body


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


def _needed(names: tuple[str, ...], derived: Mapping[str, DerivedSignal]) -> list[str]:
    """`names`, and what the derived signals among them are computed from."""
    needed = list(names)
    for name in needed:  # it grows on the way
        needed += [x for x in derived[name].needs if x not in needed] if name in derived else []
    return needed
