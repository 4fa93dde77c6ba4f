"""Walks a formula, and finds each place at which its units have to be made to fit."""

import ast
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from cosim.formula import terms
from cosim.formula.syntax import ABSOLUTE, OF_ONE, Literal, Parsed
from cosim.formula.terms import KELVIN, PASCAL, PURE, Term
from cosim.units import COLDEST, Unit, as_difference, conversion, parse_unit, unmarked
from cosim.units.unit import as_turns, dimension_of, tidy

RADIAN = parse_unit("rad")
_TORQUE = re.compile(r"N[.·* ]?m\b|lbf")

Operands = Mapping[str, Unit | Term | None]
"""Each signal's unit. One that a formula gives without a unit may come as that formula's term."""


class Interpretation(ABC):
    """A way to read a formula. What its two kinds do differently comes last.

    A mistake is a `ValueError`.
    """

    def __init__(
        self, formula: Parsed, units: Operands, target: Unit | None, loose: Collection[str]
    ) -> None:
        self.formula, self.units, self.target, self.loose = formula, units, target, loose
        used = (units[name] for name in formula.signals)
        self.signals = [x for x in (x.unit if isinstance(x, Term) else x for x in used) if x]
        self.operands = [*self.signals, *map(_kind_of, formula.literals.values())]
        # Torque times speed is power if the angle is in radians. What a turn means beside anything
        # else, such as a displacement or a time, only the user knows.
        named = [*self.operands, *([target] if target else [])]
        self.torque = any(_TORQUE.search(str(unit)) for unit in named)
        angles = [unit for unit in named if "rad" in dict(as_turns(unit).dimension)]
        self.turns = not all("rad" in unit.name for unit in angles)
        self.compared: dict[ast.expr, list[Term]] = {}
        """For each comparison, a side of each of its signs, on the scale that both share."""
        self.adopted: list[tuple[Term, Term]] = []
        """Each term without a unit, and the term in whose unit it was read."""

    def walk(self, node: ast.expr) -> Term:
        """The term that `node` stands for."""
        term = self._term(node)
        return term if term.typed is node else replace(term, typed=node)

    def _term(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(float(number)):
                return terms.bare(node, node, number, constant=True)
            case ast.Name(name) if literal := self.formula.literals.get(name):
                term = Term(node, ast.Constant(literal.number), None, literal.number, constant=True)
                return self._leaf(term, _kind_of(literal), loose=True)
            case ast.Name(name):
                return self._signal(node, name)
            case ast.UnaryOp(ast.USub(), operand):
                return terms.negative(self.walk(operand))
            case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
                return self.sum(self.walk(left), sign, self.walk(right))
            case ast.BinOp(left, ast.Mult() | ast.Div() as sign, right):
                return self.product(self.walk(left), sign, self.walk(right))
            case ast.BinOp(left, ast.Pow(), right):
                return self._power(self.walk(left), self.walk(right))
            case ast.BinOp(left, ast.Mod(), right):
                alike = self._alike([self.walk(left), self.walk(right)])
                return terms.either(alike, ast.BinOp(alike[0].node, ast.Mod(), alike[1].node))
            case ast.Call(ast.Name("min" | "max") as function, arguments):
                alike = self._alike([self.walk(one) for one in arguments])
                return terms.either(alike, ast.Call(function, [term.node for term in alike], []))
            case ast.Call(ast.Name(name), [argument]):
                return self._function(name, self.walk(argument))
            case ast.IfExp(test, first, second):
                alike = self._alike([self.walk(first), self.walk(second)])
                return terms.either(alike, ast.IfExp(self._test(test), *(x.node for x in alike)))
        return Term(node, self._test(node), PURE, terms.arbitrary(ast.dump(node)))

    def _test(self, node: ast.expr) -> ast.expr:
        """A condition: it holds where it is not 0."""
        match node:
            case ast.Compare(left, signs, rest):
                sides = [self.walk(one) for one in (left, *rest)]
                tests: list[ast.expr] = []
                self.compared[node] = []
                for position, sign in enumerate(signs):
                    first, second = self._alike(sides[position : position + 2])
                    tests.append(ast.Compare(first.node, [sign], [second.node]))
                    self.compared[node].append(second if first.constant else first)
                return tests[0] if len(tests) == 1 else ast.BoolOp(ast.And(), tests)
            case ast.BoolOp(joint, operands):
                return ast.BoolOp(joint, [self._test(one) for one in operands])
            case ast.UnaryOp(ast.Not(), operand):
                return ast.UnaryOp(ast.Not(), self._test(operand))
        term = self.whole(self.walk(node))
        if term.measure.dimension:
            raise ValueError(f"{term} is in {term.unit}, and no condition; compare it with a value")
        return term.node

    def _signal(self, node: ast.expr, name: str) -> Term:
        unit, sample = self.units[name], terms.arbitrary(name)
        if isinstance(unit, Term):
            return replace(unit, node=node)
        if unit is None:
            return terms.bare(node, node, sample)
        return self._leaf(Term(node, node, None, sample), unit, loose=name in self.loose)

    def _leaf(self, term: Term, unit: Unit, *, loose: bool) -> Term:
        weight = _weight_of(unit)
        unit = replace(unit, offset=0.0) if unit.difference else unit
        unit = unmarked(as_turns(unit) if self.torque else unit)
        return replace(term, unit=unit, weight=weight, loose=loose and bool(unit.offset))

    def sum(self, left: Term, sign: ast.operator, right: Term) -> Term:
        """A sum or a difference. A constant that is added to a level is a step."""
        minus = isinstance(sign, ast.Sub)
        left, right = self._commensurate([self._reduced(left), self._reduced(right)])
        left, right = self._summand(left, right, minus), self._summand(right, left, minus)
        if minus and left.constant and right.level == 1 and not left.measure.is_temperature:
            left = replace(left, weight=right.weight)  # a typed pressure less a level is no step
        if right.constant and (not minus if left.level else minus and left.level == 0):
            right = right.as_step()
        elif left.constant and right.level and not minus:
            left = left.as_step()
        elif left.level == 0 and right.constant and not left.constant:
            alike = (0.0, self.target and self.target.offset)  # both readings give one number
            if right.offset not in alike:
                raise ValueError(
                    f"{right} may be a step on the difference {left}, or a level; write a step "
                    "as in 5 K or 1 bar, or put the level first"
                )
        return terms.added(left, sign, right)

    def _summand(self, term: Term, other: Term, minus: bool) -> Term:
        """A bare number is in the other's unit. Beside a minus, it is on the same scale too."""
        if term.unit or not other.unit:
            return term
        term = self._adopting(term, other)
        is_high = other.measure.is_temperature and abs(term.addends[0]) >= COLDEST
        if minus and other.level and (other.offset or is_high):
            return replace(term.with_offset(other.zero), weight=_weight_of(other.measure))
        return term.with_offset(0.0)

    def _adopting(self, term: Term, other: Term) -> Term:
        self.adopted.append((term, other))
        number = term.sample if term.constant else math.nan
        if number == 1 and other.unit == PURE:  # the 1 in `1 - share` converts nothing
            number = 0.0
        if number:
            self.adopt(term, other)
        return replace(
            term, unit=other.unit, factored=False, scales=other.scales, addends=(number,)
        )

    def product(self, left: Term, sign: ast.operator, right: Term) -> Term:
        """A product or a quotient. A bare factor leaves a level on its scale, as in a mean."""
        if not right.is_bare and not (left.is_bare and isinstance(sign, ast.Mult)):
            left, right = (self.absolute(self._settled(one)) for one in (left, right))
        return terms.multiplied(left, sign, right)

    def _power(self, base: Term, exponent: Term) -> Term:
        exponent, base = self.to_unit(exponent, PURE), self.absolute(self._settled(base))
        times = Fraction(exponent.sample if math.isfinite(exponent.sample) else 0)
        powers = {x: power * times.limit_denominator(1000) for x, power in base.measure.dimension}
        if not exponent.constant or any(power.denominator > 1 for power in powers.values()):
            base, powers = self.to_unit(base, PURE), {}
        return terms.raised(base, exponent, dimension_of({x: int(n) for x, n in powers.items()}))

    def _function(self, name: str, term: Term) -> Term:
        if name == ABSOLUTE:
            if (term := self._settled(self.whole(term))).level != 1:
                raise ValueError(
                    f"{term} is no temperature or pressure that counts from a zero; "
                    "for the size of a value, write abs"
                )
            return replace(self.shifted(term, 0.0), loose=False, addends=())
        if name == "sqrt":
            root = self._power(term, Term(term.typed, ast.Constant(0.5), PURE, 0.5, constant=True))
            assert isinstance(root.node, ast.BinOp)
            return replace(root, node=ast.Call(ast.Name(name), [root.node.left], []))
        if name == "abs":
            term = self.magnitude(self._settled(term))
        else:
            is_angle = name in ("sin", "cos", "tan") and term.measure.dimension == RADIAN.dimension
            term = self.argument(term, RADIAN if is_angle else PURE)
        node = ast.Call(ast.Name(name), [term.node], [])
        sample = terms.tried(OF_ONE[name], term.sample)
        if term.unit is None:
            return terms.bare(term.typed, node, sample, constant=term.constant)
        if name == "abs":
            return replace(term, node=node, sample=sample, loose=False)
        return Term(term.typed, node, PURE, sample, constant=term.constant)

    def _commensurate(self, parts: Sequence[Term]) -> list[Term]:
        """Those that have a unit, in that of the first signal; but for offsets."""
        ranked = sorted((x for x in parts if x.unit), key=_rank)
        return [
            self._rescaled(x, ranked[0].measure, ranked[0]) if x.unit and x is not ranked[0] else x
            for x in parts
        ]

    def _alike(self, parts: Sequence[Term]) -> list[Term]:
        """All on one scale, so that their numbers can be compared."""
        parts = [self._settled(self.whole(term)) for term in self._commensurate(parts)]
        model = min(parts, key=lambda term: (term.unit is None, term.constant))

        def like_model(term: Term) -> Term:
            if term.unit is None:
                return replace(self._adopting(term, model), weight=model.weight)
            if term.constant and model.level == 0:
                return term.as_step()
            # A typed pressure may be a level, but 5 K is no temperature.
            steps = [x for x in (term, model) if x.level == 0]
            if term.offset != model.offset and any(
                x.measure.is_temperature or not x.constant for x in steps
            ):
                return self.unlike(term, model)
            return self.shifted(term, model.offset, model)

        return [*map(like_model, parts)] if model.unit else parts

    def _settled(self, term: Term) -> Term:
        """A difference without an offset, and a ratio such as kW/W as a pure number."""
        return self._reduced(self.shifted(term, 0.0) if term.level == 0 else term)

    def _reduced(self, term: Term) -> Term:
        unit = term.measure
        is_ratio = not unit.dimension and unit.factor != 1 and "/" in unit.name
        return self._rescaled(term, PURE) if is_ratio else term

    def to_unit(self, term: Term, unit: Unit) -> Term:
        """`term` in `unit`; as a difference, if it is one."""
        term = self._rescaled(self.whole(term), unit) if term.unit else term
        relative = unit.difference or self.gives_difference(term)
        return self.shifted(term, 0.0 if relative else unit.offset) if term.unit else term

    def kin(self, unit: Unit) -> list[Unit]:
        """The units of the signals and numbers that have the same dimension."""
        return [one for one in self.operands if one.dimension == unit.dimension]

    def gives_difference(self, term: Term) -> bool:
        """Whether a result is one. A temperature from pressures is none, nor a typed pressure."""
        unit, kin = term.measure, self.kin(term.measure)
        if term.level != 0 or not kin:
            return term.level == 0 and not term.weight
        return unit.is_temperature or any(x.offset or x in self.signals for x in kin)

    def _rescaled(self, term: Term, unit: Unit, other: Term | None = None) -> Term:
        """In the size of `unit`, which is that of `other` if there is one. It keeps its offset."""
        own, wanted = term.measure, unit
        if (self.torque or not self.turns) and not (own.frequency or unit.frequency):
            own, wanted = without_angle(own), without_angle(unit)
        try:
            scale = conversion(own, wanted).scale
        except ValueError:
            return self.mismatch(term, unit, other)
        return self.rescale(term, replace(unmarked(unit), offset=term.offset), scale, other)

    def shifted(self, term: Term, offset: float, other: Term | None = None) -> Term:
        """Counted from `offset`, which is that of `other` if there is one."""
        if math.isclose(term.offset, offset, rel_tol=1e-9):
            return term.with_offset(offset) if term.unit else term
        unit = replace(term.measure, offset=offset)
        return self.shift(term, unit, tidy((term.offset - offset) / unit.factor), other)

    def mismatch(self, term: Term, unit: Unit, other: Term | None) -> Term:
        """`term` has another dimension than `unit`."""
        where = f"{other} is in {unit}" if other else f"here it has to be in {unit}"
        only_angle = without_angle(term.measure).dimension == without_angle(unit).dimension
        remedy = (
            "say what the angle counts: divide or multiply by 1 rev, or by 1 rad"
            if only_angle
            else "check the signals, and give each number its unit, as in 0.3 kW"
        )
        raise ValueError(f"{term} is in {term.measure}, but {where}, another dimension; {remedy}")

    def unlike(self, term: Term, other: Term) -> Term:
        """One of the two is a difference, and the other a level such as a temperature."""
        difference, level = (term, other) if term.level == 0 else (other, term)
        raise ValueError(
            f"{difference} is a difference, but {level} is a level in {level.unit}; "
            "compare like with like: write a temperature in degC, and a difference in K"
        )

    def argument(self, term: Term, unit: Unit) -> Term:
        """The operand of a function such as exp, in `unit`."""
        return self.to_unit(term, unit)

    def whole(self, term: Term) -> Term:
        """A term that has to mean something by itself."""
        return term

    def magnitude(self, term: Term) -> Term:
        """The operand of abs."""
        return term

    @abstractmethod
    def rescale(self, term: Term, unit: Unit, scale: float, other: Term | None) -> Term:
        """`term` in `unit`, for which it has to be multiplied by `scale`."""

    @abstractmethod
    def shift(self, term: Term, unit: Unit, shift: float, other: Term | None) -> Term:
        """`term` in `unit`, for which `shift` has to be added to it."""

    @abstractmethod
    def absolute(self, term: Term) -> Term:
        """An operand of a product or a power, which counts from absolute zero."""

    @abstractmethod
    def adopt(self, term: Term, other: Term) -> None:
        """`term` has no unit, and is about to be read in that of `other`."""


def _kind_of(literal: Literal) -> Unit:
    """A number's unit. One in K says its kind by its size, and an absolute pressure is a step."""
    number, unit = literal
    if unit.offset or unit.level or not _weight_of(unit):
        return unit
    is_level = unit.is_temperature and abs(number * unit.factor) >= COLDEST
    return replace(unit, level=True) if is_level else as_difference(unit)


def _weight_of(unit: Unit) -> complex:
    weights = {KELVIN.dimension: 1, PASCAL.dimension: 1j}
    return 0 if unit.difference else weights.get(unit.dimension, 0)


def share_in_doubt(term: Term, other: Term) -> ValueError:
    """The refusal of a bare number beside a share: 1 may be the whole, or one per cent."""
    return ValueError(
        f"{other} is in {other.unit}, so {term} may be a fraction or be in {other.unit} too; "
        "write it with its unit, as in 100 % - share"
    )


def _rank(term: Term) -> tuple[bool, ...]:
    """The first of some terms gives its unit to all. A ratio of quantities is never in %."""
    is_ratio = term.of_quantities and not term.measure.dimension
    return term.constant, not is_ratio, term.factored


def without_angle(unit: Unit) -> Unit:
    """`unit` with its angle in radians, taken for a pure number."""
    return replace(unit, dimension=tuple(one for one in unit.dimension if one[0] != "rad"))
