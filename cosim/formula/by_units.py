"""Reads a formula by its units, and writes the conversions that it needs into its tree."""

import ast
import contextlib
import math
from dataclasses import replace
from functools import cached_property

from cosim.formula.dimensions import Interpretation, share_in_doubt
from cosim.formula.terms import KELVIN, PURE, ROUNDED, Term, is_about, shared
from cosim.units import ATMOSPHERE, Unit, conversion, parse_unit
from cosim.units.unit import as_turns

WEATHER = 0.2
"""How far an ambient pressure may be from the standard atmosphere."""
_PI = (math.pi, math.tau, 1 / math.pi, 1 / math.tau)


class Doubt(ValueError):
    """A refusal that `convert` may settle. `resolve` adds what each choice would compute."""


class ByUnits(Interpretation):
    """A bare factor is a pure number."""

    def _signal(self, node: ast.expr, name: str) -> Term:
        term = super()._signal(node, name)
        if term.offset and term.level not in (0, 1):
            raise ValueError(
                f"the formula for {name} scales a level as a plain number; say there from which "
                "zero it counts, as in (T - 0 degC) or absolute(T)"
            )
        return term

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
        """Refuse a result that depends on whether a level counts from its own zero."""
        level = term.scaled or term
        moves = term.weight.real if level.measure.is_temperature else term.weight.imag
        is_kin = term.measure.dimension == level.measure.dimension
        if (term.scaled or term.offset) and moves and not (is_kin and term.level in (0, 1)):
            raise self._two_zeros(term, level)
        return replace(term, scaled=None)

    def _two_zeros(self, term: Term, level: Term) -> ValueError:
        """The advice names the first signal in `level` that is on a scale with an offset."""
        names = [node.id for node in ast.walk(level.typed) if isinstance(node, ast.Name)]
        found = [(x, one) for x in names if isinstance(one := self.units.get(x), Unit)]
        found = [(name, unit) for name, unit in found if unit.offset]
        typed = (self.formula.literals.get(name) for name in names)
        is_typed = any(one and one.number and one.unit.offset for one in typed)
        if not found or (is_typed and level.loose and level.level == 1):
            in_k = "in K: 5 K for a difference of 5 degC, or 278.15 K for a temperature"
            return ValueError(
                f"as a factor or a divisor, {level} may be a difference or count from absolute "
                f"zero; write it {in_k if level.measure.is_temperature else 'without gauge'}"
            )
        name, unit = found[0]
        if term.is_sum and not term.scaled:
            return ValueError(
                f"{term} is neither a level nor a difference, since it adds or scales levels; "
                f"write ({name} - 0 {unit}) for a value that counts from 0 {unit}"
            )
        switches = any(isinstance(node, ast.Compare) for node in ast.walk(term.typed))
        switches &= " if " not in str(term)
        return ValueError(
            f"{term} scales a level, which may count from 0 {unit} or from absolute zero; write "
            f"({name} - 0 {unit}) for the first, or absolute({name}) for the second"
            + (". To switch a level, use `if` and `else`" if switches else "")
        )

    def absolute(self, term: Term) -> Term:
        if term.offset and term.loose:  # it may be a step, for which no zero cancels
            raise self._two_zeros(term, term)
        return replace(self.shifted(term, 0.0), scaled=term if term.offset else term.scaled)

    def sum(self, left: Term, sign: ast.operator, right: Term) -> Term:
        """T + 273.15 is how most write an absolute temperature."""
        for level, step in (left, right), (right, left):
            is_scale = level.level == 1 and level.measure.is_temperature and not level.constant
            if is_scale and isinstance(sign, ast.Add) and step.constant and not step.offset:
                size = step.value if step.unit else step.sample * level.measure.factor
                if size > 0 and is_about(size, level.offset, 0.001):
                    total = level.converted(level.measure, shift=size / level.measure.factor)
                    return replace(total.with_offset(0.0), loose=False)
        return super().sum(left, sign, right)

    def product(self, left: Term, sign: ast.operator, right: Term) -> Term:
        """Its unit does not depend on the order of the factors: 10 % of a power is a power."""
        of_quantities = any(x.of_quantities or x.measure.dimension for x in (left, right))
        if of_quantities:
            left, right = (
                self._rescaled(x, PURE) if _is_share(x.measure) else x for x in (left, right)
            )
        if isinstance(sign, ast.Div):
            left, right = _beside(left, right), _beside(right, left)
        return replace(super().product(left, sign, right), of_quantities=of_quantities)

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
            unit = KELVIN if other.measure == KELVIN else other.unit  # as absolute(T) is
            raise ValueError(
                f"{term} has no unit, and {other} leaves open which is meant; "
                f"give it one, as in {'' if term.constant else 'x * '}1 {unit}"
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
                is_open = term.zero == level.zero or not term.level
                if is_open and not is_about(level.zero, wanted) and is_about(size, *between):
                    typed = replace(term, typed=ast.BinOp(left.typed, sign, right.typed))
                    raise Doubt(
                        f"{typed} seems to convert its unit by hand, which cosim would do again; "
                        "remove that number. `unit` converts the result, and absolute(x) counts "
                        "a level from absolute zero"
                    )
        return term

    def rescale(self, term: Term, unit: Unit, scale: float, other: Term | None) -> Term:
        if scale != 1 and shared(term.scales, [scale]):
            raise _twice(term)
        is_other = scale != 1 or ("/" in term.measure.name and term.measure.name != unit.name)
        if is_other and _is_bare_number(term) and unit != PURE:
            raise _unscaled_share(term, unit)
        if scale != 1 and other and is_bare_ratio(other) and _is_share(term.measure):
            raise _unscaled_share(other, term.measure)
        return super().rescale(term, unit, scale, other)


def _beside(term: Term, other: Term) -> Term:
    """In a ratio with a shaft's speed, a frequency counts turns."""
    turns = as_turns(term.measure)
    is_speed = term.measure.frequency and turns.dimension == other.measure.dimension
    return replace(term, unit=turns) if is_speed else term


def is_bare_ratio(term: Term) -> bool:
    """Whether it is a pure number whose bare numbers may be meant in % or the like."""
    return term.has_bare and not term.measure.dimension and not _is_share(term.measure)


def _is_bare_number(term: Term) -> bool:
    return term.has_bare and not term.measure.dimension


def _is_share(unit: Unit) -> bool:
    return not unit.dimension and unit.factor != 1 and ("%" in unit.name or "ppm" in unit.name)


def _unscaled_share(term: Term, unit: Unit) -> ValueError:
    return Doubt(
        f"the bare numbers in {term} may be pure numbers or be in {unit}; give them their unit, "
        f"as in 50 {unit} + 10 {unit} * x"
    )


def _twice(term: Term) -> ValueError:
    return Doubt(
        f"{term} seems to convert its unit by hand, which cosim would do again; remove that number"
    )
