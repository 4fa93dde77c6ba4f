"""Reads a formula by its units, and writes the conversions that it needs into its tree."""

import ast
import contextlib
import math
from dataclasses import replace
from functools import cached_property

from cosim.formula.dimensions import Interpretation, share_in_doubt
from cosim.formula.terms import PURE, ROUNDED, Term, is_about, shared
from cosim.units import ATMOSPHERE, Unit, conversion, parse_unit
from cosim.units.unit import as_turns

WEATHER = 0.2
"""How far an ambient pressure may be from the standard atmosphere."""
_PI = (math.pi, math.tau, 1 / math.pi, 1 / math.tau)


class ByUnits(Interpretation):
    """A bare factor is a pure number."""

    def rescale(self, term: Term, unit: Unit, scale: float, other: Term | None) -> Term:
        if scale == 1:
            return replace(term, unit=unit)
        for one in (term, other) if other else (term,):
            if self.turns and "rad" in dict(one.measure.dimension) and shared(one.scales, _PI):
                raise ValueError(
                    f"{one} seems to convert turns or degrees by hand, which cosim would do again; "
                    "leave out 2 * pi and the like, as in torque * speed"
                )
        return term.converted(unit, scale)

    def shift(self, term: Term, unit: Unit, shift: float, other: Term | None) -> Term:
        return term.converted(unit, shift=shift)

    def whole(self, term: Term) -> Term:
        if term.level not in (None, 0, 1) and any(one.offset for one in self.kin(term.measure)):
            zero, unit = ("0 degC", "K") if term.measure.is_temperature else ("0 barg", "bar")
            raise ValueError(
                f"{term} scales a level, so it is neither a level nor a difference; subtract a "
                f"level first, as in share * (x - {zero}), or choose with `if` and `else`. To "
                f"count from absolute zero, convert the level to {unit} in a formula of its own"
            )
        return term

    def absolute(self, term: Term) -> Term:
        if term.offset and term.loose:
            unit = term.measure
            remedy = (
                f"write a difference in K, as in 5 K, and a temperature in K or in `{unit} abs`"
                if unit.is_temperature and not term.constant
                else "write it in K: 5 K for a difference of 5 degC, or 278.15 K for a temperature"
                if unit.is_temperature
                else "write it in a unit that is not gauge"
            )
            raise ValueError(
                f"as a factor or a divisor, {term} may be a difference or count from absolute "
                f"zero; {remedy}"
            )
        return self.shifted(term, 0.0)

    def magnitude(self, term: Term) -> Term:
        if term.offset:
            raise ValueError(
                f"the size of {term} depends on where its scale has its zero; "
                "subtract a level first, as in abs(T - 0 degC)"
            )
        return term

    def adopt(self, term: Term, other: Term) -> None:
        if other.measure == PURE:
            return
        if not other.measure.dimension:
            raise share_in_doubt(term, other)
        if other.mixed or other.constant:
            raise ValueError(
                f"{term} has no unit, and {other} leaves open which is meant; "
                f"give it one, as in {'' if term.constant else 'x * '}1 {other.unit}"
            )


class Guarded(ByUnits):
    """Without `convert: true`, a number that is itself a conversion would convert twice."""

    @cached_property
    def _conversions(self) -> list[float]:
        """The factors that lead from a signal's unit to SI, to another unit, or to the result's."""
        last = 1 / self.target.factor if self.target else 1.0
        found = [last]
        for unit in self.signals:
            size = as_turns(unit).factor if self.torque else unit.factor
            found += [size, 1 / size, size * last]
            for other in (*self.operands, self.target or unit):
                with contextlib.suppress(ValueError):
                    found.append(conversion(unit, other).scale)
        return [x for x in found if not is_about(x, 1, 2 * ROUNDED)]

    def walk(self, node: ast.expr) -> Term:
        term = super().walk(node)
        is_formula = isinstance(node, ast.Name) and isinstance(self.units.get(node.id), Term)
        if is_formula and term.has_bare and term.measure != PURE:
            raise ValueError(
                f"{term} is computed as written and has no unit, since its bare numbers may "
                "convert it by hand; state the `unit` of its formula"
            )
        if not (term.unit and term.factored):
            return term
        # Without a `unit` it is open to what the user converts, and kilo is the likeliest.
        is_open = node is self.formula.tree and term.measure.dimension and not self.target
        if shared(term.scales, self._conversions + ([1e-3] if is_open else [])):
            raise _twice(term)
        return term

    def sum(self, left: Term, sign: ast.operator, right: Term) -> Term:
        term = super().sum(left, sign, right)
        wanted = self.target.offset if self.target else 0.0
        for level, step in (left, right), (right, left):
            if level.level and step.constant and not (level.constant or step.offset):
                size = step.value if step.unit else step.sample * level.measure.factor
                between = (parse_unit("degC").offset, ROUNDED)
                between = between if level.measure.is_temperature else (ATMOSPHERE, WEATHER)
                if not is_about(level.zero, wanted) and is_about(size, *between):
                    raise _twice(replace(term, typed=ast.BinOp(left.typed, sign, right.typed)))
        return term

    def rescale(self, term: Term, unit: Unit, scale: float, other: Term | None) -> Term:
        if scale != 1 and shared(term.scales, [scale]):
            raise _twice(term)
        if scale != 1 and is_bare_ratio(term) and (_is_share(unit) or unit.dimension):
            raise _unscaled_share(term, unit)
        if scale != 1 and other and is_bare_ratio(other) and _is_share(term.measure):
            raise _unscaled_share(other, term.measure)
        return super().rescale(term, unit, scale, other)


def is_bare_ratio(term: Term) -> bool:
    """Whether it is a pure number whose bare numbers may be meant in % or the like."""
    return term.has_bare and not term.measure.dimension and not _is_share(term.measure)


def _is_share(unit: Unit) -> bool:
    return not unit.dimension and unit.factor != 1 and ("%" in unit.name or "ppm" in unit.name)


def _unscaled_share(term: Term, unit: Unit) -> ValueError:
    return ValueError(
        f"the bare numbers in {term} may be pure numbers or be in {unit}; give them their unit, "
        f"as in 50 {unit} + 10 {unit} * x, or add `convert: true` if they are pure numbers"
    )


def _twice(term: Term) -> ValueError:
    return ValueError(
        f"{term} seems to convert its unit by hand, which cosim would do again; remove that "
        "number, or add `convert: true` if it is meant"
    )
