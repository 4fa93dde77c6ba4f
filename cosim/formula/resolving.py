"""Decides what a formula computes, given the units of its signals and of its result."""

import ast
import contextlib
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from cosim.formula.as_written import AsWritten
from cosim.formula.by_units import ByUnits, Doubt, Guarded, is_bare_ratio
from cosim.formula.clock import exact
from cosim.formula.compiling import code_of
from cosim.formula.dimensions import Interpretation, Operands, without_angle
from cosim.formula.syntax import Parsed, parse_formula, shown
from cosim.formula.terms import PURE, Term
from cosim.units import (
    COLDEST,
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


@dataclass(frozen=True)
class Resolved:
    """A formula as plain arithmetic."""

    code: str
    """For `compile_formula`. It takes the signals as numbers in their own units."""
    unit: Unit | None
    """That of the result, if it is stated or follows; marked if the result is a difference."""
    loose: bool = False
    """Whether it is a typed value such as 5 degC, which may be meant as a step."""
    converted: str = ""
    """What was converted though no number has a unit, and nothing asked for that."""
    by_hand: bool = False
    """Whether bare numbers in it count on the units that its signals come in."""
    term: Term | None = None
    """If it has no unit: what it stands for in the formulas that read it."""
    unfinished: str = ""
    """Why its number means nothing to anything but a further formula, with the remedy."""
    presumes: tuple[tuple[str, Unit], ...] = ()
    """The signals that it counts on to be the levels or the differences that they seem."""
    compared: tuple[tuple[Unit | None, float], ...] = ()
    """For each comparison of a condition: a unit for the gap, and the factor that leads to it."""
    adopted: tuple[tuple[Term, Term], ...] = ()
    """As in `Interpretation`."""


def resolve(
    text: str,
    units: Operands,
    target: Unit | None = None,
    *,
    convert: bool | None = None,
    loose: Collection[str] = (),
    timed: Collection[str] = ("time",),
) -> Resolved:
    """Check a formula, and convert its result to `target`. `ValueError` if that cannot be done.

    With `convert` it is read by its units, and without as written. By default a unit on a number
    asks for the first. Else it is taken as written if nothing is left to convert, by its units if
    it has no bare numbers, and is refused if neither holds.

    `loose` names signals that were typed in degC or the like, and so may be meant as a step.
    `timed` names those that follow from the time.
    """
    formula = parse_formula(text)
    formula.check_apart(units)
    try:
        resolved = _resolved(formula, units, target, convert, loose)
    except Doubt as doubt:
        raise _with_choices(doubt, ByUnits(formula, _plain(units), target, loose)) from None
    named = [
        target,
        *(units[x] for x in formula.signals),
        *(x.unit for x in formula.literals.values()),
    ]
    has_scale = any(one and one.offset for one in named)  # without which no kind matters
    for name in formula.signals:
        if not (isinstance(unit := units[name], Unit) and unit.in_doubt):
            continue
        other, kind = None, unmarked(unit) if unit.difference else as_difference(unit)
        with contextlib.suppress(ValueError):
            other = _resolved(formula, {**units, name: kind}, target, convert, loose)
        if other and other.code == resolved.code:
            if (
                not (resolved.unit and other.unit)
                or other.unit.difference == resolved.unit.difference
            ):
                continue
            if unit.is_open:  # one number, whose kind stays open
                resolved = replace(resolved, unit=replace(resolved.unit, presumed=True))
                continue
        if has_scale:
            resolved = replace(resolved, presumes=(*resolved.presumes, (name, unit)))
    clocks = [position for position, name in enumerate(formula.signals) if name in timed]
    return replace(resolved, code=exact(resolved.code, clocks))


def _plain(units: Operands) -> Operands:
    """Where nothing converts by hand, what another formula gives is a pure number."""
    return {name: None if isinstance(x, Term) else x for name, x in units.items()}


def _with_choices(doubt: Doubt, reading: ByUnits) -> ValueError:
    """A refusal that offers only what works, and shows the arithmetic of each offer."""
    formula = reading.formula
    choices = {} if formula.has_units else {"false": formula.tree}
    try:
        term = reading.walk(formula.tree)
        unit = reading.target or _natural(term, reading)
        choices["true"] = (_finished(term, unit, reading) if unit else term).node
    except ValueError as error:
        doubt = doubt if formula.has_units else Doubt(error)
    offers = (f"`convert: {key}` to compute {shown(tree)}" for key, tree in choices.items())
    tail = f". Or add {', or '.join(offers)}, with each signal in its own unit"
    return ValueError(f"{doubt}{tail if choices else ''}")


def _resolved(
    formula: Parsed,
    units: Operands,
    target: Unit | None,
    convert: bool | None,
    loose: Collection[str],
) -> Resolved:
    arguments = formula, _plain(units) if convert else units, target, loose
    try:
        if convert is False:
            return _unchecked(AsWritten(*arguments))
        if convert or formula.has_units:
            return _by_units((ByUnits if convert else Guarded)(*arguments))
        return _as_written(AsWritten(*arguments))
    except RecursionError:
        raise ValueError("the formula is nested too deeply; split it into several") from None


def _unchecked(reading: AsWritten) -> Resolved:
    """Nothing is checked, but the difference of two temperatures is still a difference."""
    formula, unit = reading.formula, reading.target
    if formula.has_units:
        raise ValueError(
            f"{next(iter(formula.literals), 'absolute()')} has a unit; "
            "remove `convert: false`, or write a bare number"
        )
    with contextlib.suppress(ValueError):
        term = reading.walk(formula.tree)
        if unit and unit.dimension == term.measure.dimension and not term.offset:
            unit = _with_kind(unit, term, reading)
    return Resolved(code_of(formula.tree, formula.signals), unit)


def _as_written(reading: AsWritten) -> Resolved:
    formula, target = reading.formula, reading.target
    term, code = reading.walk(formula.tree), code_of(formula.tree, formula.signals)
    if target is None:
        by_hand = term.has_bare or reading.by_hand
        unit = None if by_hand else _natural(term, reading)
        if finding := _left_to_convert(term, reading):
            raise ValueError(_needs_unit(finding, unit))
        if unit is None:
            return Resolved(code, None, by_hand=by_hand, term=term)
        _finished(term, unit, reading)
        if findings := reading.doubts + reading.conversions:
            why = _needs_unit(findings[0], unit)
            if reading.doubts:
                other = ByUnits(formula, _plain(reading.units), None, reading.loose)
                why = str(_with_choices(Doubt(_two_readings(findings[0])), other))
            return Resolved(code, None, term=term, unfinished=why)
        return Resolved(code, _with_kind(unit, term, reading), term.loose)
    result = _finished(term, target, reading)
    if finding := _left_to_convert(term, reading):
        return replace(
            _by_units(ByUnits(formula, reading.units, target, reading.loose)), converted=finding
        )
    unit = _with_kind(target, result, reading)
    by_hand, gaps = term.has_bare or reading.by_hand, tuple(_gaps(formula.tree, reading))
    loose, adopted = term.loose or term.constant, tuple(reading.adopted)
    return Resolved(code, unit, loose, "", by_hand, compared=gaps, adopted=adopted)


def _left_to_convert(term: Term, reading: AsWritten) -> str:
    """What the formula does not convert by itself. Beside bare numbers, that is refused."""
    if reading.conversions and (term.has_bare or reading.by_hand):
        raise Doubt(_two_readings(reading.conversions[0]))
    if reading.doubts and not reading.empirical:
        raise Doubt(_two_readings(reading.doubts[0]))
    return "".join(reading.conversions[:1])


def _needs_unit(finding: str, unit: Unit | None) -> str:
    return (
        f"{finding}, but a formula without `unit` is not converted; state one, as in "
        f"`unit: '{unit or 1}'`, or add `convert: false` to keep each signal's plain number"
    )


def _two_readings(finding: str) -> str:
    return (
        f"{finding}, so the formula can be read in two ways; to have units converted, write each "
        "number with its unit, as in 0.3 kW or 90 %"
    )


def _by_units(reading: ByUnits) -> Resolved:
    formula = reading.formula
    term = reading.walk(formula.tree)
    unit = reading.target or _natural(term, reading)
    result = _finished(term, unit, reading) if unit else term
    code = code_of(result.node, formula.signals)
    if not reading.target and isinstance(reading, Guarded) and is_bare_ratio(result):
        return Resolved(code, None, term=result)
    gaps, unit = tuple(_gaps(formula.tree, reading)), unit and _with_kind(unit, result, reading)
    return Resolved(code, unit, term.loose, compared=gaps, adopted=tuple(reading.adopted))


def _gaps(node: ast.expr, reading: Interpretation) -> Iterator[tuple[Unit | None, float]]:
    """Of the comparisons that make a condition true or false, in the order of `margins`."""
    parts: list[ast.expr] = []
    match node:
        case ast.BoolOp(_, parts):
            pass
        case ast.UnaryOp(ast.Not(), part):
            parts = [part]
        case ast.IfExp(_, first, second):
            parts = [first, second]
    for part in parts:
        yield from _gaps(part, reading)
    for side in reading.compared.get(node, ()):
        by_hand = isinstance(reading, AsWritten) and side.factored
        unit = None if by_hand else _natural(side, reading)
        yield (difference_unit(unit), side.measure.factor / unit.factor) if unit else (None, 1.0)


def _finished(term: Term, unit: Unit, reading: Interpretation) -> Term:
    """The whole formula, in `unit`."""
    if term.level == 0 and not term.has_bare and not unit.difference:
        if term.offset > 0 and unit.offset:
            raise ValueError(
                f"{term} may be a level or a difference, which differ in {unit}; state "
                f"`unit: delta_{unit}` for a difference, or mark the signal in it that is one"
            )
        zeros = {one.offset for one in reading.kin(unit) if one.offset and not one.difference}
        lowered = term.loose and term.is_sum and unit is reading.target
        if (lowered or (unit.level and unit.is_temperature)) and zeros - {unit.offset}:
            raise ValueError(
                f"{term} may be a difference, or a level less a step, which differ in {unit}; "
                f"state `unit: delta_{unit}` for a difference, or write the step as in T - 2 K"
            )
    return reading.to_unit(term, unit)


def _with_kind(unit: Unit, term: Term, reading: Interpretation) -> Unit:
    """`unit`, marked if `term` is a difference. As ``a - b`` it may also be a level less a step."""
    kin = reading.kin(unit)
    if unit.difference or unit.level:
        return unit
    if isinstance(reading, AsWritten) and reading.empirical and unit.in_doubt:
        return replace(unit, presumed=True)
    if not reading.gives_difference(term):
        return unit
    has_scale = any(one.offset and not one.difference for one in kin)
    if any(term.addends):
        is_level = unit.offset or not all(abs(x) < COLDEST for x in term.addends)
        return unit if is_level else as_difference(unit, presumed=True)  # 20 + gain * (T1 - T2)
    if unit.offset and not (unit.is_temperature or has_scale):
        return unit  # an absolute pressure less the ambient's is a gauge pressure
    said = bool(kin) and all(one.level or (one.difference and not one.presumed) for one in kin)
    return as_difference(unit, presumed=not (said or (has_scale and not unit.offset)))


def _natural(term: Term, reading: Interpretation) -> Unit | None:
    """The unit for a result that is given none, under a name that reads back as the same."""
    if term.unit is None:
        return None
    kin = reading.kin(term.unit)
    zero = next((x.offset for x in kin if x.offset and x.factor == term.unit.factor), 0.0)
    unit = replace(term.unit, offset=zero if term.level and term.offset else 0.0)
    if not unit.dimension:
        return unit if unit.name in ("%", "ppm") else PURE
    if reading.torque and unit.name not in map(str, reading.operands):
        unit = replace(without_angle(unit), factor=1.0)
    if not is_known(unit):
        return unit
    own = [difference_unit(one) for one in kin] if term.level == 0 else kin
    for one in [*own, *map(parse_unit, _EVERYDAY.split()), any_unit(unit.name)]:
        same = (one.dimension, one.offset * (not one.difference)) == (unit.dimension, unit.offset)
        if same and math.isclose(one.factor, unit.factor):
            return replace(unmarked(one), offset=unit.offset)
    return parse_unit(in_base_units(unit))
