"""Decides what a formula computes, given the units of its signals and of its result."""

import ast
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from cosim.formula.bare_numbers import Guarded, Survey, is_raised
from cosim.formula.compiling import code_of
from cosim.formula.dimensions import Converter, without_angle
from cosim.formula.syntax import Parsed, parse_formula
from cosim.formula.terms import KELVIN, PURE, Term
from cosim.units import Unit, any_unit, as_difference, difference_unit, is_known, parse_unit
from cosim.units.unit import in_base_units

_EVERYDAY = "W kW J Wh kWh Pa bar kPa MPa N V kg/s m3/h m3/s m/s km/h"


@dataclass(frozen=True)
class Resolved:
    """A formula as plain arithmetic."""

    code: str
    """For `compile_formula`. It takes the signals as numbers in their own units."""
    unit: Unit | None
    """That of the result, if it is stated or follows; marked if the result is a difference."""
    may_be_level: bool = False
    """Whether what is marked as a difference may also be a level less a difference."""
    converted: bool = False
    """Whether it was converted though no number in it has a unit, and nothing asked for that."""


def resolve(
    text: str,
    units: Mapping[str, Unit | None],
    target: Unit | None = None,
    *,
    convert: bool | None = None,
    small: Collection[str] = (),
) -> Resolved:
    """Check a formula, and convert its result to `target`. `ValueError` if that cannot be done.

    With `convert`, bare factors are pure numbers. Without, signals enter as plain numbers and
    `target` is a label. By default, a formula in which that makes a difference is converted if it
    has no bare numbers, left as it is if they convert by hand or hide units, and else refused.

    `small` names signals in K that are so far below any temperature that they are differences.
    """
    try:
        return _resolve(parse_formula(text), units, target, convert, small)
    except RecursionError:
        raise ValueError("the formula is nested too deeply; split it into several") from None


def _resolve(
    formula: Parsed,
    units: Mapping[str, Unit | None],
    target: Unit | None,
    convert: bool | None,
    small: Collection[str],
) -> Resolved:
    arguments = formula, units, target, small
    if convert is False:
        if formula.literals:
            raise ValueError(
                f"{next(iter(formula.literals))} has a unit; "
                "remove `convert: false`, or write a bare number"
            )
        return Resolved(code_of(formula.tree, formula.signals), target)
    if convert or formula.literals:
        return _converted((Converter if convert else Guarded)(*arguments), target)
    survey = Survey(*arguments)
    term = survey.walk(formula.tree)
    has_bare = term.has_bare or survey.bare
    unit = target or (None if has_bare else _natural(term, survey))
    result = term if unit is None else _finished(term, unit, survey)
    findings = [] if survey.empirical else survey.doubts
    if survey.conversions and (has_bare or survey.bare):
        findings = survey.conversions
    if findings:
        cause = (
            f"{findings[0]}, which its bare numbers may or may not allow for; "
            if has_bare or survey.bare
            else f"{findings[0]}, so the formula can be read in two ways; "
        )
        raise ValueError(
            f"{cause}add `convert: false` to keep each signal's plain number in its own unit, or "
            "have units converted: write each number with its unit, as in 0.3 kW or 90 %, or add "
            "`convert: true` if the factors are pure numbers"
        )
    if survey.conversions:
        return replace(_converted(Converter(*arguments), target), converted=True)
    return _resolved(formula, formula.tree, term if result.unit else None, unit, survey)


def _converted(converter: Converter, target: Unit | None) -> Resolved:
    term = converter.walk(converter.formula.tree)
    unit = target or _natural(term, converter)
    node = term.node if unit is None else _finished(term, unit, converter).node
    return _resolved(converter.formula, node, term, unit, converter)


def _finished(term: Term, unit: Unit, converter: Converter) -> Term:
    """The whole formula, in `unit`. A value in K may be a level or a difference."""
    if unit.offset and not unit.difference and term.is_difference and not term.has_bare:
        formula = converter.formula
        named = {name: converter.units[name] for name in formula.signals}
        named |= {typed: literal.unit for typed, literal in formula.literals.items()}
        kind = {name for name, one in named.items() if one and one.dimension == unit.dimension}
        if term.offset > 0 or (kind and kind <= set(converter.small)):
            raise ValueError(
                f"{term} may be a level or a difference, which differ in {unit}; state "
                f"`unit: delta_{unit}` for a difference, or else `unit: {in_base_units(unit)}`"
            )
    return converter.to_unit(term, unit)


def _resolved(
    formula: Parsed, node: ast.expr, term: Term | None, unit: Unit | None, converter: Converter
) -> Resolved:
    code = code_of(node, formula.signals)
    if unit is None or unit.difference or term is None or not converter.gives_difference(term):
        return Resolved(code, unit)
    shifted = any(term.addends)
    if is_raised(term) or (shifted and unit.offset):
        return Resolved(code, unit)  # such as 20 + gain * (T1 - T2)
    if unit.dimension != KELVIN.dimension and not (term.zero or unit.offset):
        return Resolved(code, unit)  # nobody gives a difference of absolute pressures as gauge
    kind = [one for one in converter.operands if one.dimension == unit.dimension]
    declared = bool(kind) and all(one.difference for one in kind)
    sure = not shifted and (declared or bool(term.zero and not unit.offset and not term.offset))
    return Resolved(code, as_difference(unit), not sure)


def _natural(term: Term, converter: Converter) -> Unit | None:
    """The unit for a result that is given none, under a name that reads back as the same."""
    if term.unit is None:
        return None
    unit = replace(term.unit, offset=term.zero if term.level and term.offset else 0.0)
    if not unit.dimension:
        return unit if unit.name in ("%", "ppm") else PURE
    if converter.torque and unit.name not in map(str, converter.operands):
        unit = replace(without_angle(unit), factor=1.0)
    if not is_known(unit):
        return unit
    own = [one for one in converter.operands if one == unit]
    if term.is_difference:
        sized = [one for one in converter.operands if replace(one, offset=0.0) == unit]
        own = [difference_unit(one) for one in sized]
    candidates = [*own, *map(parse_unit, _EVERYDAY.split()), any_unit(unit.name)]
    for one in candidates:
        same = (one.dimension, one.offset * (not one.difference)) == (unit.dimension, unit.offset)
        if same and math.isclose(one.factor, unit.factor):
            return replace(one, difference=False, offset=unit.offset)
    return parse_unit(in_base_units(unit))
