"""What is known of a part of a formula before it runs, and how that passes through arithmetic."""

import ast
import functools
import math
import operator
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from cosim.formula.syntax import shown
from cosim.units import Unit, parse_unit, product
from cosim.units.unit import Dimension, tidy

PURE, KELVIN, PASCAL = map(parse_unit, ("1", "K", "Pa"))
ROUNDED = 0.005
"""How far a number that converts may be off, as 9.55 is for 30 / pi."""
MOST_SCALES = 64
UNSCALED = frozenset([1.0])


@dataclass(frozen=True)
class Term:
    """A part of a formula, whose value in SI is ``unit.factor * number + unit.offset``.

    The offset is carried through sums, so that of ``T1 - T2`` is 0 and that of ``T1 + T2`` double.
    """

    typed: ast.expr
    """As the user wrote it."""
    node: ast.expr
    """Plain arithmetic that gives the number."""
    unit: Unit | None
    """None for bare numbers and for signals without a unit."""
    sample: float
    """The number, if each signal has some arbitrary value."""
    weight: complex = 0
    """How far it moves, in SI, if all temperatures (real) or pressures (imaginary) move by 1."""
    constant: bool = False
    factored: bool = False
    """Whether a bare number, or a signal without a unit, multiplies it."""
    scales: frozenset[float] = UNSCALED
    """What it may have been converted by: the products of any of its bare factors."""
    addends: tuple[float, ...] = ()
    """The bare numbers that were added to it or may take its place; NaN for one that varies."""
    mixed: bool = False
    """Whether it joins values that were in different units."""
    loose: bool = False
    """Whether it hangs on a typed value such as 5 degC, which may be a level or a step."""
    scaled: "Term | None" = None
    """A level in degC or the like that is a factor in it, and was counted from absolute zero."""
    of_quantities: bool = False
    """Whether it is a product of values that have a dimension, even if that cancels."""

    def __str__(self) -> str:
        return repr(shown(self.typed))

    @property
    def measure(self) -> Unit:
        """Its unit, where a bare number counts as a pure one."""
        return self.unit or PURE

    @property
    def offset(self) -> float:
        """That of its unit."""
        return self.measure.offset

    @property
    def value(self) -> float:
        """The sample, in SI."""
        return self.measure.factor * self.sample + self.offset

    @property
    def level(self) -> float | None:
        """For a temperature or a pressure: 1 if it is a level, and 0 if it is a difference."""
        dimension = self.measure.dimension
        if dimension not in (KELVIN.dimension, PASCAL.dimension):
            return None
        return round(self.weight.real if dimension == KELVIN.dimension else self.weight.imag, 9)

    @property
    def zero(self) -> float:
        """The offset of the scale, such as Celsius, that the levels in it are on."""
        return self.offset / self.level if self.level else 0.0

    @property
    def is_bare(self) -> bool:
        """Whether it is made of bare numbers only."""
        return self.constant and self.unit is None

    @property
    def has_bare(self) -> bool:
        """Whether a bare number other than 0, or a signal without a unit, is part of its value."""
        return self.factored or any(self.addends)

    @property
    def is_sum(self) -> bool:
        """Whether it was typed as a sum or a difference."""
        return isinstance(self.typed, ast.BinOp) and isinstance(self.typed.op, ast.Add | ast.Sub)

    def with_offset(self, offset: float) -> "Term":
        """The same number, counted from elsewhere."""
        return replace(self, unit=replace(self.measure, offset=offset))

    def as_step(self) -> "Term":
        """A constant on a scale such as Celsius, as a difference."""
        return replace(self.with_offset(0.0), weight=0, loose=False) if self.offset else self

    def converted(self, unit: Unit, scale: float = 1.0, shift: float = 0.0) -> "Term":
        """In `unit`, whose numbers are ``scale * number + shift``."""
        node, sample = self.node, scale * self.sample + shift
        if self.constant:
            return replace(self, node=ast.Constant(tidy(sample)), unit=unit, sample=sample)
        if scale != 1:
            # Dividing by 1000 is exact where multiplying by 0.001 is not.
            whole = 0 < scale < 1 and tidy(1 / scale).is_integer()
            by = (ast.Div(), tidy(1 / scale)) if whole else (ast.Mult(), scale)
            node = ast.BinOp(node, by[0], ast.Constant(by[1]))
        if shift:
            node = ast.BinOp(node, ast.Add(), ast.Constant(shift))
        return replace(self, node=node, unit=unit, sample=sample, mixed=True)


def bare(typed: ast.expr, node: ast.expr, sample: float, *, constant: bool = False) -> Term:
    """A number without a unit."""
    scales = _scales([abs(sample)]) if constant else UNSCALED
    return Term(typed, node, None, sample, constant=constant, factored=True, scales=scales)


def negative(term: Term) -> Term:
    """Minus `term`."""
    term = term.with_offset(-term.offset) if term.offset else term
    node = ast.UnaryOp(ast.USub(), term.node)
    return replace(term, node=node, sample=-term.sample, weight=-term.weight)


def added(left: Term, sign: ast.operator, right: Term) -> Term:
    """The sum or the difference of two terms in units of one size."""
    other = negative(right) if isinstance(sign, ast.Sub) else right
    node, sample = ast.BinOp(left.node, sign, right.node), left.sample + other.sample
    if left.unit is None:
        return bare(left.typed, node, sample, constant=left.constant and right.constant)
    first, second = left.weight, other.weight
    term = replace(
        _of_all([left, right], left, node),
        unit=replace(left.unit, offset=_cancelled(left.offset, other.offset)),
        sample=sample,
        weight=complex(_cancelled(first.real, second.real), _cancelled(first.imag, second.imag)),
    )
    if term.level == 0:
        lowered = (right.constant and bool(right.offset and right.sample)) or (
            left.level == 0 and left.loose
        )
        return replace(term, loose=lowered)
    return replace(term, loose=any(one.loose and one.offset for one in (left, right)))


def either(terms: Sequence[Term], node: ast.expr) -> Term:
    """One of `terms`, which are on one scale."""
    model = min(terms, key=lambda term: (term.constant, bool(term.addends)))
    varies = model.constant and not model.measure.dimension  # so its sample must be no 0 or 1
    sample = arbitrary(ast.dump(node)) if varies else model.sample
    if model.unit is None:
        return bare(model.typed, node, sample)
    loose = all(term.loose for term in terms)
    return replace(_of_all(terms, model, node), sample=sample, constant=False, loose=loose)


def _of_all(terms: Sequence[Term], model: Term, node: ast.expr) -> Term:
    """`model`, with the bare numbers of all. Only a factor that is on each converts the whole."""
    scales = terms[0].scales
    for term in terms[1:]:
        scales = shared(scales, term.scales)
    return replace(
        model,
        node=node,
        constant=all(term.constant for term in terms),
        factored=any(term.factored for term in terms),
        scales=scales,
        addends=tuple(dict.fromkeys(x for term in terms for x in term.addends)),
        mixed=any(term.mixed for term in terms),
        of_quantities=any(term.of_quantities for term in terms),
        scaled=next((term.scaled for term in terms if term.scaled), None),
    )


def multiplied(left: Term, sign: ast.operator, right: Term) -> Term:
    """The product or the quotient."""
    power = 1 if isinstance(sign, ast.Mult) else -1
    operation = operator.mul if power == 1 else operator.truediv
    sample = tried(operation, left.sample, right.sample)
    first, second = left.value, right.value or 1.0
    weight = (
        left.weight * second + first * right.weight
        if power == 1
        else (left.weight - first / second * right.weight) / second
    )
    unit = None
    if left.unit or right.unit:
        unit = _times(left.measure, right.measure, power)
        offset = _cancelled(tried(operation, first, second), -unit.factor * sample)
        unit = replace(unit, offset=offset if left.offset or right.offset else 0.0)
    addends = [tried(operation, x, right.sample) for x in left.addends]
    addends += [left.sample * x if power == 1 else math.nan for x in right.addends]
    if not (left.is_bare or right.is_bare):
        addends = [math.nan] if any(addends) else []
    return Term(
        left.typed,
        ast.BinOp(left.node, sign, right.node),
        unit,
        sample,
        weight,
        left.constant and right.constant,
        left.factored or right.factored,
        _capped(operation(x, y) for x in left.scales for y in right.scales),
        tuple(addends),
        left.mixed or right.mixed,
        any(one.loose and one.offset for one in (left, right)),
        left.scaled or right.scaled,
    )


def raised(base: Term, exponent: Term, dimension: Dimension) -> Term:
    """A power, which has that `dimension`."""
    power, sample = exponent.sample, tried(math.pow, base.sample, exponent.sample)
    unit = base.unit
    if unit and (unit.dimension or unit.factor != 1):
        factor = tried(math.pow, unit.factor, power) or 1.0
        offset = _cancelled(tried(math.pow, base.value, power), -factor * sample)
        unit = Unit(f"({unit})^{power:g}", dimension, factor, offset if unit.offset else 0.0)
    return replace(
        base,
        node=ast.BinOp(base.node, ast.Pow(), exponent.node),
        unit=unit,
        sample=sample,
        weight=power * tried(math.pow, abs(base.value), power - 1) * base.weight,
        constant=base.constant and exponent.constant,
        scales=_capped(tried(math.pow, x, power) for x in base.scales),
    )


def is_about(number: float, other: float, within: float = ROUNDED) -> bool:
    """Whether two numbers have one size, but for how a user rounds it."""
    return math.isclose(abs(number), abs(other), rel_tol=within)


def shared(scales: Iterable[float], others: Iterable[float]) -> frozenset[float]:
    """Those of `scales` that are among `others` too."""
    others = list(others)
    return frozenset(x for x in scales if any(is_about(x, other) for other in others))


def _scales(factors: Iterable[float]) -> frozenset[float]:
    return UNSCALED | _capped(factors)


def _capped(scales: Iterable[float]) -> frozenset[float]:
    """Without those that no conversion has. Each further factor would double their number."""
    found = {x for x in scales if 1e-100 < x < 1e100}
    return frozenset(sorted(found, key=lambda x: abs(math.log(x)))[:MOST_SCALES])


def _times(first: Unit, second: Unit, power: int) -> Unit:
    if second == PURE:
        return first
    return second if first == PURE and power == 1 else product(first, second, power)


def _cancelled(first: float, second: float) -> float:
    """A sum that is exactly 0 where the two cancel but for rounding."""
    return 0.0 if math.isclose(first, -second, rel_tol=1e-9) else first + second


@functools.lru_cache(maxsize=1024)
def arbitrary(seed: str) -> float:
    """A sample for something that varies."""
    return random.Random(seed).uniform(1, 2)


def tried(operation: Callable[..., float], *numbers: float) -> float:
    """The result for a sample. Where there is none, any number will do."""
    try:
        return float(operation(*numbers))
    except (ArithmeticError, ValueError):
        return 1.0
