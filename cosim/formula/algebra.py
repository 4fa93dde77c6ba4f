"""The arithmetic of terms whose units fit together already."""

import ast
import math
import operator
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from cosim.formula.terms import PURE, Term, cancelled
from cosim.units import Unit, product
from cosim.units.unit import dimension_of


def negative(term: Term) -> Term:
    """Minus `term`."""
    term = term.with_offset(-term.offset) if term.offset else term
    return replace(
        term,
        node=ast.UnaryOp(ast.USub(), term.node),
        sample=-term.sample,
        weight=-term.weight,
        share=-term.share,
    )


def added(left: Term, sign: ast.operator, right: Term) -> Term:
    """The sum or the difference of two terms in units of one size."""
    other = negative(right) if isinstance(sign, ast.Sub) else right
    weights = left.weight, other.weight
    term = Term(
        left.typed,
        ast.BinOp(left.node, sign, right.node),
        left.unit and replace(left.unit, offset=cancelled(left.offset, other.offset)),
        left.sample + other.sample,
        complex(cancelled(*(x.real for x in weights)), cancelled(*(x.imag for x in weights))),
        left.zero or right.zero,
        left.constant and right.constant,
        left.factors + right.factors,
        left.addends + other.addends,
        left.share + other.share,
        left.mixed or right.mixed,
        left.sizes + right.sizes,
        (*_steps(left), *_steps(right)),
        any(one.loose and one.offset for one in (left, right)),
        left.from_zero | right.from_zero,
    )
    return replace(term, factors=(term.sample,)) if is_bare(term) else _mean(term)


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
        offset = cancelled(tried(operation, first, second), -unit.factor * sample)
        unit = replace(unit, offset=offset if left.offset or right.offset else 0.0)
    factors = left.factors + tuple(tried(math.pow, x, power) for x in right.factors)
    shares = [x.sample if is_bare(x) else x.share for x in (left, right)]
    linear = is_bare(left) or is_bare(right)
    term = Term(
        left.typed,
        ast.BinOp(left.node, sign, right.node),
        unit,
        sample,
        weight,
        left.zero or right.zero,
        left.constant and right.constant,
        factors,
        left.addends + right.addends,
        tried(operation, *shares) if linear else math.nan if factors else 1.0,
        left.mixed or right.mixed,
        left.sizes + tuple(1 / size if power < 0 else size for size in right.sizes),
        left.steps + right.steps,
        left.loose or right.loose,
        left.from_zero | right.from_zero,
    )
    return _mean(term)


def _steps(term: Term) -> tuple[float, ...]:
    is_step = term.constant and not (term.offset or term.addends)
    return (term.value,) if is_step and term.unit else term.steps


def raised(base: Term, exponent: Term, powers: Mapping[str, Fraction]) -> Term:
    """A power, which has these whole `powers` of the base units."""
    power, sample = exponent.sample, tried(math.pow, base.sample, exponent.sample)
    unit = base.unit
    if unit and (unit.dimension or unit.factor != 1):
        dimension = dimension_of({name: int(one) for name, one in powers.items()})
        factor = tried(math.pow, unit.factor, power) or 1.0
        offset = cancelled(tried(math.pow, base.value, power), -factor * sample)
        name = f"({unit})^{power:g}"
        unit = Unit(name, dimension, factor, offset if unit.offset else 0.0)
    return replace(
        base,
        node=ast.BinOp(base.node, ast.Pow(), exponent.node),
        unit=unit,
        sample=sample,
        weight=power * tried(math.pow, abs(base.value), power - 1) * base.weight,
        constant=base.constant and exponent.constant,
        factors=tuple(tried(math.pow, abs(x), power) for x in base.factors),
        share=math.nan if base.factors else 1.0,
        sizes=tuple(tried(math.pow, size, power) or 1.0 for size in base.sizes),
    )


def arbitrary(seed: str) -> float:
    """A sample for something that varies."""
    return random.Random(seed).uniform(1, 2)


def is_bare(term: Term) -> bool:
    """Whether it is made of bare numbers only."""
    return term.constant and term.unit is None


def as_step(literal: Term, other: Term) -> Term:
    """A constant on a scale such as Celsius, as a difference."""
    if not literal.offset:
        return literal
    return replace(literal.with_offset(0.0), weight=0, zero=other.zero)


def _mean(term: Term) -> Term:
    """Bare factors that add up to 1 make a mean, and convert nothing."""
    is_mean = term.unit and math.isclose(term.share, 1) and not any(map(math.isnan, term.factors))
    return replace(term, factors=(), share=1.0) if is_mean else term


def either(terms: Sequence[Term], node: ast.expr) -> Term:
    """One of `terms`, which are on one scale."""
    model = min(terms, key=lambda term: (term.constant, bool(term.addends)))
    bare = all(term.unit is None for term in terms)
    varies = model.constant and not model.measure.dimension  # so its sample must be no 0 or 1
    return replace(
        model,
        node=node,
        sample=arbitrary(ast.dump(node)) if varies else model.sample,
        constant=False,
        factors=(math.nan,) if bare else tuple(x for term in terms for x in term.factors),
        addends=tuple(x for term in terms for x in term.addends),
        share=math.nan if bare or any(term.factors for term in terms) else 1.0,
        mixed=any(term.mixed for term in terms),
        sizes=tuple(x for term in terms for x in term.sizes),
        loose=all(term.loose for term in terms if term.unit),
    )


def _times(first: Unit, second: Unit, power: int) -> Unit:
    if second == PURE:
        return first
    return second if first == PURE and power == 1 else product(first, second, power)


def tried(operation: Callable[..., float], *numbers: float) -> float:
    """The result for a sample. Where there is none, any number will do."""
    try:
        return float(operation(*numbers))
    except (ArithmeticError, ValueError):
        return 1.0
