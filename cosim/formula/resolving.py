"""Decides what a formula computes, given the units of its signals and of its result."""

import ast
import contextlib
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from cosim.formula.bare_numbers import MOST_FACTORS, Guarded, Survey, is_raised
from cosim.formula.compiling import code_of
from cosim.formula.dimensions import Converter, without_angle
from cosim.formula.syntax import parse_formula
from cosim.formula.terms import PURE, Part, Term
from cosim.units import (
    Unit,
    any_unit,
    as_difference,
    difference_unit,
    is_known,
    parse_unit,
    unmarked,
)
from cosim.units.unit import in_base_units

_EVERYDAY = "W kW J Wh kWh Pa bar kPa MPa N V kg/s m3/h m3/s m/s km/h"

Operands = Mapping[str, Unit | Part | None]


@dataclass(frozen=True)
class Resolved:
    """A formula as plain arithmetic."""

    code: str
    """For `compile_formula`. It takes the signals as numbers in their own units."""
    unit: Unit | None
    """That of the result, if it is stated or follows; marked if the result is a difference."""
    may_be_level: bool = False
    """Whether what is marked as a difference may also be a level less a difference."""
    loose: bool = False
    """Whether it is a typed value such as 5 degC, which may be meant as a step."""
    converted: bool = False
    """Whether it was converted though no number in it has a unit, and nothing asked for that."""
    within: str = ""
    """What was so converted on the way, apart from the result."""
    by_hand: bool = False
    """Whether bare numbers in it count on the units that its signals come in."""
    part: Part | None = None
    """For the formulas that read it, if it has no unit or its bare numbers leave that open."""
    unfinished: str = ""
    """Why its number means nothing to anything but a further formula, with the remedy."""


def resolve(
    text: str,
    units: Operands,
    target: Unit | None = None,
    *,
    convert: bool | None = None,
    loose: Collection[str] = (),
) -> Resolved:
    """Check a formula, and convert its result to `target`. `ValueError` if that cannot be done.

    With `convert`, bare factors are pure numbers. Without, signals enter as plain numbers and
    `target` is a label. By default, a formula in which that makes a difference is converted if it
    has a `target` and no bare numbers, left as it is if they convert by hand or hide units, and
    else refused.

    `loose` names signals that were typed in degC or the like, and so may be meant as a step.
    """
    formula = parse_formula(text)
    if convert:  # nothing in it converts by hand, so what another formula gives is a pure number
        units = {name: None if isinstance(x, Part) else x for name, x in units.items()}
    arguments = formula, units, target, loose
    try:
        if convert is False:
            return _as_written(Survey(*arguments))
        if convert or formula.literals:
            return _converted((Converter if convert else Guarded)(*arguments))
        return _surveyed(Survey(*arguments))
    except RecursionError:
        raise ValueError("the formula is nested too deeply; split it into several") from None


def _as_written(survey: Survey) -> Resolved:
    """Nothing is checked, but the difference of two temperatures is still a difference."""
    formula, unit = survey.formula, survey.target
    if formula.literals:
        raise ValueError(
            f"{next(iter(formula.literals))} has a unit; "
            "remove `convert: false`, or write a bare number"
        )
    with contextlib.suppress(ValueError):
        term = survey.walk(formula.tree)
        if unit and unit.dimension == term.measure.dimension and not term.offset:
            return _resolved(formula.tree, term, unit, survey)
    return Resolved(code_of(formula.tree, formula.signals), unit)


def _surveyed(survey: Survey) -> Resolved:
    """A formula in which no number has a unit."""
    formula, target = survey.formula, survey.target
    term = survey.walk(formula.tree)
    within, by_hand = "".join(survey.conversions[:1]), term.has_bare or survey.bare
    result = _finished(term, target, survey) if target else term
    has_bare = term.has_bare or survey.bare
    if has_bare and survey.conversions:
        raise _two_readings(survey.conversions[0], survey)
    if survey.doubts and not survey.empirical:
        raise _two_readings(survey.doubts[0], survey)
    if target is None:
        if within:
            raise ValueError(_needs_unit(within, _natural(term, survey)))
        return _without_unit(term, survey, by_hand)
    if survey.conversions:
        converter = Converter(formula, survey.units, target, survey.loose)
        return replace(_converted(converter), converted=True, within=within)
    resolved = _resolved(formula.tree, term if result.unit else None, target, survey)
    return replace(resolved, by_hand=has_bare, loose=term.loose or term.constant)


def _without_unit(term: Term, survey: Survey, by_hand: bool) -> Resolved:
    """It is computed as written, and has a unit only if that number is in an ordinary one."""
    formula, unfinished = survey.formula, ""
    if not by_hand and (unit := _natural(term, survey)):
        _finished(term, unit, survey)
        if survey.doubts:
            unfinished = str(_two_readings(survey.doubts[0], survey))
        elif survey.conversions:
            unfinished = _needs_unit(survey.conversions[0], unit)
        else:
            return _resolved(formula.tree, term, unit, survey)
    code, part = code_of(formula.tree, formula.signals), _part(term, survey, by_hand)
    return Resolved(code, None, by_hand=by_hand, part=part, unfinished=unfinished)


def _part(term: Term, converter: Converter, by_hand: bool) -> Part:
    # What a chain passes on must not double with each link.
    listed = ("factors", "addends", "sizes", "steps")
    short = replace(term, **{name: getattr(term, name)[: 2 * MOST_FACTORS] for name in listed})
    operands = {(str(unit), unit.difference): unit for unit in converter.operands}
    return Part(short, tuple(operands.values()), by_hand)


def _needs_unit(finding: str, unit: Unit | None) -> str:
    return (
        f"{finding}, but a formula without `unit` is not converted; state one, as in "
        f"`unit: '{unit or 1}'`, or add `convert: false` to keep each signal's plain number"
    )


def _two_readings(finding: str, survey: Survey) -> ValueError:
    return ValueError(
        f"{finding}, so the formula can be read in two ways; add `convert: false` to keep each "
        "signal's plain number in its own unit, or have units converted: write each number with "
        "its unit, as in 0.3 kW or 90 %, or add `convert: true` if any factors are pure numbers"
        + (" (it is judged with the formulas that it reads)" if survey.parts else "")
    )


def _converted(converter: Converter) -> Resolved:
    term = converter.walk(converter.formula.tree)
    unit = converter.target or _natural(term, converter)
    result = term if unit is None else _finished(term, unit, converter)
    resolved = _resolved(result.node, term, unit, converter)
    if isinstance(converter, Guarded) and unit and not converter.target and result.is_bare_ratio:
        return replace(resolved, part=_part(result, converter, True))
    return resolved


def _finished(term: Term, unit: Unit, converter: Converter) -> Term:
    """The whole formula, in `unit`."""
    either = term.is_difference and term.offset > 0 and not term.has_bare
    if either and unit.offset and not unit.difference:
        raise ValueError(
            f"{term} may be a level or a difference, which differ in {unit}; state "
            f"`unit: delta_{unit}` for a difference, or mark the signal in it that is one"
        )
    lowered = term.is_difference and term.zero and not (term.offset or term.has_bare)
    if lowered and unit.level and unit.is_temperature and not math.isclose(term.zero, unit.offset):
        raise ValueError(
            f"{term} is a difference, but {unit} is a level on another scale; write the step "
            "that is subtracted in K, as in T - 2 K"
        )
    return converter.to_unit(term, unit)


def _resolved(
    node: ast.expr, term: Term | None, unit: Unit | None, converter: Converter
) -> Resolved:
    """With the result marked, if it is a difference."""
    formula = converter.formula
    plain = Resolved(code_of(node, formula.signals), unit, loose=bool(term and term.loose))
    if not (unit and term) or unit.difference or unit.level or not converter.gives_difference(term):
        return plain
    shifted = any(term.addends)
    if is_raised(term) or (shifted and unit.offset):
        return plain  # such as 20 + gain * (T1 - T2)
    if unit.offset and not (unit.is_temperature or term.zero):
        return plain  # an absolute pressure less the ambient's is a gauge pressure
    kind = [one for one in converter.operands if one.dimension == unit.dimension]
    declared = bool(kind) and all(one.difference and not one.presumed for one in kind)
    sure = not shifted and (declared or bool(term.zero and not unit.offset and not term.offset))
    return Resolved(plain.code, as_difference(unit, presumed=not (sure or term.zero)), not sure)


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
            return replace(unmarked(one), offset=unit.offset)
    return parse_unit(in_base_units(unit))
