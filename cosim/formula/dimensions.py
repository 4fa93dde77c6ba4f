"""Checks a formula's dimensions, and writes the conversions that it needs into its tree."""

import ast
import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from cosim.formula.algebra import (
    added,
    arbitrary,
    as_step,
    either,
    is_bare,
    multiplied,
    negative,
    raised,
    tried,
)
from cosim.formula.syntax import OF_ONE, Literal, Parsed
from cosim.formula.terms import KELVIN, PASCAL, PURE, Part, Term, weight_of
from cosim.units import COLDEST, Unit, conversion, parse_unit, unmarked
from cosim.units.unit import as_turns, tidy

RADIAN = parse_unit("rad")
_PI = (math.pi, math.tau, 1 / math.pi, 1 / math.tau)
_TORQUE = re.compile(r"N[.·* ]?m\b|lbf")


class Converter:
    """Walks a formula, in which a bare factor is a pure number. A mistake is a `ValueError`.

    The methods that a subclass may replace, to judge a formula in another way, come last.
    """

    def __init__(
        self,
        formula: Parsed,
        units: Mapping[str, Unit | Part | None],
        target: Unit | None,
        loose: Collection[str],
    ) -> None:
        self.formula, self.units, self.target, self.loose = formula, units, target, loose
        used = [units[name] for name in formula.signals]
        self.parts = [one for one in used if isinstance(one, Part)]
        self.operands = [one for one in used if isinstance(one, Unit)]
        self.operands += [literal.unit for literal in formula.literals.values()]
        self.operands += [unit for part in self.parts for unit in part.operands]
        # Torque times speed is power if the angle is in radians. What a turn means beside anything
        # else, such as a displacement or a time, only the user knows.
        named = [*self.operands, *([target] if target else [])]
        self.torque = any(_TORQUE.search(str(unit)) for unit in named)
        angles = [unit for unit in named if "rad" in dict(as_turns(unit).dimension)]
        self.turns = not all("rad" in unit.name for unit in angles)
        self.radians = self.torque or not self.turns

    def walk(self, node: ast.expr) -> Term:
        """The term that `node` stands for."""
        return replace(self._term(node), typed=node)

    def _term(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(float(number)):
                return Term(node, node, None, number, constant=True, factors=(number,))
            case ast.Name(name) if name in self.formula.literals:
                return self._literal(node, self.formula.literals[name])
            case ast.Name(name):
                return self._signal(node, name)
            case ast.UnaryOp(ast.USub(), operand):
                return negative(self.walk(operand))
            case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
                return self._sum(self.walk(left), sign, self.walk(right))
            case ast.BinOp(left, ast.Mult() | ast.Div() as sign, right):
                return self._product(self.walk(left), sign, self.walk(right))
            case ast.BinOp(left, ast.Pow(), right):
                return self._power(self.walk(left), self.walk(right))
            case ast.BinOp(left, ast.Mod(), right):
                terms = self._alike([self.walk(left), self.walk(right)])
                return either(terms, ast.BinOp(terms[0].node, ast.Mod(), terms[1].node))
            case ast.Call(ast.Name("min" | "max") as function, arguments):
                terms = self._alike([self.walk(one) for one in arguments])
                return either(terms, ast.Call(function, [term.node for term in terms], []))
            case ast.Call(ast.Name(name), [argument]):
                return self._function(name, self.walk(argument))
            case ast.IfExp(condition, first, second):
                terms = self._alike([self.walk(first), self.walk(second)])
                return either(terms, ast.IfExp(self._test(condition), *(x.node for x in terms)))
        return Term(node, self._test(node), PURE, arbitrary(ast.dump(node)))

    def _test(self, node: ast.expr) -> ast.expr:
        """A condition: it holds where it is not 0."""
        match node:
            case ast.Compare(left, signs, rest):
                terms = [self.walk(one) for one in (left, *rest)]
                pairs = (self._alike(terms[n : n + 2]) for n in range(len(signs)))
                tests: list[ast.expr] = []
                for (first, second), sign in zip(pairs, signs, strict=True):
                    self.compared(first, second)
                    tests.append(ast.Compare(first.node, [sign], [second.node]))
                return tests[0] if len(tests) == 1 else ast.BoolOp(ast.And(), tests)
            case ast.BoolOp(joint, operands):
                return ast.BoolOp(joint, [self._test(one) for one in operands])
            case ast.UnaryOp(ast.Not(), operand):
                return ast.UnaryOp(ast.Not(), self._test(operand))
        term = self.walk(node)
        if term.measure.dimension:
            raise ValueError(f"{term} is in {term.unit}, and no condition; compare it with a value")
        self.compared(term)
        return term.node

    def _signal(self, node: ast.expr, name: str) -> Term:
        sample = arbitrary(name)
        if (unit := self.units[name]) is None:
            return Term(node, node, None, sample, factors=(math.nan,))
        if isinstance(unit, Part):
            return replace(unit.term, node=node)
        return self._leaf(Term(node, node, unit, sample, loose=name in self.loose), unit)

    def _literal(self, node: ast.expr, literal: Literal) -> Term:
        number, unit = literal
        small = unit.dimension == PASCAL.dimension or abs(number * unit.factor) < COLDEST
        term = Term(node, ast.Constant(number), unit, number, constant=True, loose=True)
        term = self._leaf(term, unit)
        return replace(term, weight=0) if small and not unit.offset else term

    def _leaf(self, term: Term, unit: Unit) -> Term:
        if unit.difference:
            unit = replace(unit, offset=0.0)
        unit = as_turns(unit) if self.torque else unit
        return replace(
            term,
            unit=unmarked(unit),
            weight=weight_of(unit),
            zero=unit.offset,
            sizes=(unit.factor,),
        )

    def _sum(self, left: Term, sign: ast.operator, right: Term) -> Term:
        minus = isinstance(sign, ast.Sub)
        left, right = self._commensurate([self._reduced(left), self._reduced(right)])
        left, right = self.summand(left, right, minus), self.summand(right, left, minus)
        if right.constant and (not minus if left.level else minus and left.is_difference):
            right = as_step(right, left)  # T + 5 degC is 5 K warmer
        elif left.constant and right.level and not minus:
            left = as_step(left, right)
        elif left.is_difference and right.constant and not left.constant:
            alike = (0.0, self.target and self.target.offset)  # both readings give one number
            if right.offset not in alike:
                raise ValueError(
                    f"{right} may be a step on the difference {left}, or a level; write a step "
                    "as in 5 K or 1 bar, or put the level first"
                )
        return added(left, sign, right)

    def summand(self, term: Term, other: Term, minus: bool) -> Term:
        """A bare number is in the other's unit. Beside a minus, it is on the same scale too."""
        if term.unit or not other.unit:
            return term
        term = self._adopting(term, other)
        on_scale = other.offset or (
            other.measure.dimension == KELVIN.dimension and abs(term.addends[0]) >= COLDEST
        )
        if minus and other.level and on_scale:
            return replace(term.with_offset(other.zero), weight=weight_of(other.measure))
        return term.with_offset(0.0)

    def _adopting(self, term: Term, other: Term) -> Term:
        number = term.sample if term.constant else math.nan
        self.adopting(term, other)
        # The 1 in `1 - share` converts nothing.
        harmless = number == 1 and other.unit == PURE
        addends = (0.0 if harmless else number,)
        return replace(term, unit=other.unit, factors=(), addends=addends, share=0.0)

    def _product(self, left: Term, sign: ast.operator, right: Term) -> Term:
        if not is_bare(right) and not (is_bare(left) and isinstance(sign, ast.Mult)):
            left, right = self.absolute(self._settled(left)), self.absolute(self._settled(right))
        return multiplied(left, sign, right)

    def _power(self, base: Term, exponent: Term) -> Term:
        exponent = self.to_unit(exponent, PURE)
        base = self.absolute(self._settled(base))
        powers = {
            name: power * Fraction(exponent.sample).limit_denominator(1000)
            for name, power in base.measure.dimension
            if math.isfinite(exponent.sample)
        }
        if not exponent.constant or any(power.denominator > 1 for power in powers.values()):
            base, powers = self.to_unit(base, PURE), {}
        return raised(base, exponent, powers)

    def _function(self, name: str, term: Term) -> Term:
        if name == "sqrt":
            half = Term(term.typed, ast.Constant(0.5), PURE, 0.5, constant=True)
            root = self._power(term, half)
            assert isinstance(root.node, ast.BinOp)
            return replace(root, node=ast.Call(ast.Name(name), [root.node.left], []))
        if name == "abs":
            term = self.magnitude(self._settled(term))
        else:
            is_angle = name in ("sin", "cos", "tan") and term.measure.dimension == RADIAN.dimension
            term = self.argument(term, RADIAN if is_angle else PURE)
        node = ast.Call(ast.Name(name), [term.node], [])
        sample = tried(OF_ONE[name], term.sample)
        if name == "abs":
            return replace(term, node=node, sample=sample)
        factors = () if term.unit else (sample if term.constant else math.nan,)
        unit = term.unit and PURE
        return Term(term.typed, node, unit, sample, constant=term.constant, factors=factors)

    def _commensurate(self, terms: Sequence[Term]) -> list[Term]:
        """Those that have a unit, in that of the first signal; but for offsets."""
        terms = list(terms)
        ranked = sorted(
            range(len(terms)), key=lambda n: (terms[n].constant, bool(terms[n].factors))
        )
        with_unit = [n for n in ranked if terms[n].unit]
        for n in with_unit[1:]:
            model = terms[with_unit[0]]
            terms[n] = self._rescaled(terms[n], model.measure, model)
        return terms

    def _alike(self, terms: Sequence[Term]) -> list[Term]:
        """All on one scale, so that their numbers can be compared."""
        terms = [self._settled(_unscaled(term)) for term in self._commensurate(terms)]
        ranked = sorted((term for term in terms if term.unit), key=lambda term: term.constant)
        if not ranked:
            return terms
        model, found = ranked[0], []
        for term in terms:
            if term.unit is None:
                found.append(replace(self._adopting(term, model), weight=model.weight))
            elif term.constant and model.is_difference:
                found.append(as_step(term, model))
            elif term.offset != model.offset and any(
                x.is_difference and not x.constant for x in (term, model)
            ):
                found.append(self.unlike(term, model))
            else:
                found.append(self._shifted(term, model.offset, model))
        return found

    def _settled(self, term: Term) -> Term:
        """A difference without an offset, and a ratio such as kW/W as a pure number."""
        if isinstance(term.typed, ast.BinOp) and isinstance(term.typed.op, ast.Add | ast.Sub):
            _unscaled(term)
        if term.is_difference and term.offset:
            term = self._shifted(term, 0.0, None)
        return self._reduced(term)

    def _reduced(self, term: Term) -> Term:
        unit = term.measure
        if not unit.dimension and unit.factor != 1 and "/" in unit.name and not term.factors:
            term = self._rescaled(term, PURE, None)
        return term

    def to_unit(self, term: Term, unit: Unit) -> Term:
        """`term` in `unit`; as a difference, if it is one."""
        term = self._rescaled(_unscaled(term), unit, None) if term.unit else term
        if term.unit is None:
            return term
        relative = unit.difference or self.gives_difference(term)
        return self._shifted(term, 0.0 if relative else unit.offset, None, unit.offset)

    def gives_difference(self, term: Term) -> bool:
        """Whether a result is a difference. A temperature that comes from pressures is none."""
        own_kind = any(unit.dimension == term.measure.dimension for unit in self.operands)
        return term.is_difference and (own_kind or not term.weight)

    def _rescaled(self, term: Term, unit: Unit, other: Term | None) -> Term:
        """In the size of `unit`, with the offset that it has."""
        own, wanted = term.measure, unit
        if self.radians and not (own.frequency or unit.frequency):
            own, wanted = without_angle(own), without_angle(unit)
        try:
            scale = conversion(own, wanted).scale
        except ValueError:
            return self.mismatch(term, unit, other)
        relabelled = replace(unmarked(unit), offset=term.offset)
        if scale == 1:
            return replace(term, unit=relabelled)
        return self.rescaling(term, scale, unit, other) or term.converted(relabelled, scale)

    def _shifted(self, term: Term, offset: float, other: Term | None, zero: float = 0.0) -> Term:
        """Counted from `offset`. The result is wanted on the scale of `other`, or of `zero`."""
        if math.isclose(term.offset, offset, rel_tol=1e-9):
            return term.with_offset(offset)
        unit = replace(term.measure, offset=offset)
        shift = tidy((term.offset - offset) / unit.factor)
        kept = self.shifting(term, shift, other.zero if other else zero, other)
        return kept or term.converted(unit, shift=shift)

    def mismatch(self, term: Term, unit: Unit, other: Term | None) -> Term:
        """`term` has another dimension than `unit`, which is that of `other` if there is one."""
        where = f"{other} is in {unit}" if other else f"here it has to be in {unit}"
        only_angle = without_angle(term.measure).dimension == without_angle(unit).dimension
        remedy = (
            "say what the angle counts: divide or multiply by 1 rev, or by 1 rad"
            if only_angle
            else "check the signals, and give each number its unit, as in 0.3 kW"
        )
        raise ValueError(f"{term} is in {term.measure}, but {where}, another dimension; {remedy}")

    def rescaling(self, term: Term, scale: float, unit: Unit, other: Term | None) -> Term | None:
        """`term` is about to be multiplied by `scale`. A term that is returned stands instead."""
        for one in (term, other) if other else (term,):
            has_pi = any(math.isclose(abs(x), pi, rel_tol=0.005) for x in one.factors for pi in _PI)
            if has_pi and self.turns and "rad" in dict(one.measure.dimension):
                raise ValueError(
                    f"{one} seems to convert turns or degrees by hand, which cosim would do again; "
                    "leave out 2 * pi and the like, as in torque * speed"
                )
        return None

    def shifting(self, term: Term, shift: float, zero: float, other: Term | None) -> Term | None:
        """`shift` is about to be added to `term`. A term that is returned stands instead."""
        if term.hangs_on_zero:
            raise ValueError(
                f"{term} is neither a level nor a difference, so it depends on where its scale "
                "has its zero; subtract a level first, as in 2 * (T - 0 degC) or 2 * (T - 0 K)"
            )
        return None

    def absolute(self, term: Term) -> Term:
        """An operand of a product or a power, which counts from absolute zero."""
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
        if term.offset:
            term = replace(term, from_zero=term.from_zero | {term.measure.dimension})
        return self._shifted(term, 0.0, None)

    def magnitude(self, term: Term) -> Term:
        """The operand of abs."""
        if term.offset:
            raise ValueError(
                f"the size of {term} depends on where its scale has its zero; "
                "subtract a level first, as in abs(T - 0 degC)"
            )
        return term

    def argument(self, term: Term, unit: Unit) -> Term:
        """The operand of a function such as exp, in `unit`."""
        return self.to_unit(term, unit)

    def unlike(self, term: Term, other: Term) -> Term:
        """One of the two is a difference, and the other a level such as a temperature."""
        difference, level = (term, other) if term.is_difference else (other, term)
        raise ValueError(
            f"{difference} is a difference, but {level} is a level in {level.unit}; "
            "compare like with like, and give a signal that is a difference in K"
        )

    def adopting(self, term: Term, other: Term) -> None:
        """`term` has no unit, and is about to be read in that of `other`."""
        if other.measure == PURE or (term.constant and term.sample == 0):
            return
        if not other.measure.dimension:
            raise share_in_doubt(term, other)
        if other.mixed or other.constant:
            raise ValueError(
                f"{term} has no unit, and {other} leaves open which is meant; "
                f"give it one, as in {'' if term.constant else 'x * '}1 {other.unit}"
            )

    def compared(self, *terms: Term) -> None:
        """These terms decide a condition."""


def _unscaled(term: Term) -> Term:
    """`term`, unless it is a multiple of a level in degC or the like. A mix of levels is none."""
    if term.measure.dimension in term.from_zero and term.level not in (0, 1):
        zero, absolute = ("0 degC", "K") if term.measure.is_temperature else ("0 barg", "bar")
        raise ValueError(
            f"{term} scales a level, so it depends on where its scale has its zero; subtract a "
            f"level first, as in share * (x - {zero}), or choose with `if` and `else`. To count "
            f"from absolute zero, convert the level to {absolute} in a formula of its own"
        )
    return term


def share_in_doubt(term: Term, other: Term) -> ValueError:
    """The refusal of a bare number beside a share: 1 may be the whole, or one per cent."""
    return ValueError(
        f"{other} is in {other.unit}, so {term} may be a fraction or be in {other.unit} too; "
        "write it with its unit, as in 100 % - share"
    )


def without_angle(unit: Unit) -> Unit:
    """`unit` with its angle in radians, taken for a pure number."""
    return replace(unit, dimension=tuple(one for one in unit.dimension if one[0] != "rad"))
