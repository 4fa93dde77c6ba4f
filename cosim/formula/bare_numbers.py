"""Finds out what the bare numbers in a formula are for.

In ``power / 1000`` the number converts, in ``0.9 * power`` it is an efficiency, and in
``0.335 * airflow * lift`` it has a unit that is not written. Nothing may be converted twice.
"""

import ast
import itertools
import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from cosim.formula.dimensions import Converter, share_in_doubt
from cosim.formula.terms import PURE, Part, Term, is_share
from cosim.units import COLDEST, Unit

MOST_FACTORS = 12
ROUNDED = 0.005
"""How far a factor that converts may be off, as 9.55 is for 30 / pi."""
DECADES = 0.8
"""How far it may be off with a coefficient in it, as 0.00095 is, if it converts by a lot."""
WEATHER = 0.2
"""How far an ambient pressure may be from the standard atmosphere."""


def scales_by_hand(
    term: Term, scales: Iterable[float], other: Term | None = None, *, roughly: bool = False
) -> bool:
    """Whether some of the bare factors multiply to one of `scales`."""
    totals = _decades([*term.factors, *(1 / x for x in (other.factors if other else ()) if x)])
    for wanted in (math.log10(abs(scale)) for scale in scales):
        margin = DECADES if roughly and abs(wanted) >= 2 else math.log10(1 + ROUNDED)
        if any(abs(total - wanted) <= margin for total in totals):
            return True
    return False


def _decades(factors: Iterable[float]) -> set[float]:
    """The logarithms of the products that some of `factors` give."""
    sizes = [math.log10(abs(x)) for x in factors if x and math.isfinite(x)]
    some = (itertools.combinations(sizes[:MOST_FACTORS], count) for count in range(1, 5))
    return {*map(sum, itertools.chain(*some)), *([sum(sizes)] if sizes else [])}


def shifts_by_hand(addends: Iterable[float], shift: float, within: float = 0.03) -> bool:
    """Whether an addend is about `shift`, as 273 or 278.15 is about 273.15."""
    return any(math.isclose(abs(x), abs(shift), rel_tol=within) for x in addends)


class Guarded(Converter):
    """For a formula with units on its numbers: refuses to convert what is converted by hand."""

    def rescaling(self, term: Term, scale: float, unit: Unit, other: Term | None) -> None:
        if scales_by_hand(term, [scale], other, roughly=term.measure == PURE):
            raise _twice(term if term.factors or not other else other)
        super().rescaling(term, scale, unit, other)
        if term.is_bare_ratio and (is_share(unit) or unit.dimension):
            raise _unscaled_share(term, unit)
        if other and other.is_bare_ratio and is_share(term.measure):
            raise _unscaled_share(other, term.measure)

    def shifting(self, term: Term, shift: float, zero: float, other: Term | None) -> Term | None:
        for one in (term, other) if other else (term,):
            _check_shift(one, shift * term.measure.factor)
        return super().shifting(term, shift, zero, other)

    def walk(self, node: ast.expr) -> Term:
        term = super().walk(node)
        is_part = isinstance(node, ast.Name) and isinstance(self.units.get(node.id), Part)
        if is_part and term.has_bare and term.measure != PURE:
            raise ValueError(
                f"{term} is computed as written and has no unit, since its bare numbers may "
                "convert it by hand; state the `unit` of its formula"
            )
        if node is self.formula.tree:
            # Without a `unit` it is open to what the user converts, and kilo is the likeliest.
            self._check_parts(term, 1 / self.target.factor if self.target else 1e-3)
            if term.zero != (zero := self.target.offset if self.target else 0.0):
                _check_shift(term, term.zero - zero)
        return term

    def compared(self, *terms: Term) -> None:
        for term in terms:
            self._check_parts(term)

    def _check_parts(self, term: Term, *more: float) -> None:
        """A bare factor may also do a part of a conversion, as pi / 30 does beside 90 %."""
        sizes = [size for size in (*term.sizes, *more) if size != 1]
        scales = [10**x for x in _decades(sizes) if ROUNDED < abs(x) < 100]
        if term.unit and scales_by_hand(term, scales):
            raise _twice(term)


def _check_shift(term: Term, shift: float) -> None:
    """Refuse a sum that makes this `shift`, in SI, by itself: T + 273.15, or gauge + ambient."""
    addends = (*term.steps, *(x * term.measure.factor for x in term.addends))
    if term.measure.is_temperature:
        by_hand = shifts_by_hand(addends, shift)
    else:
        by_hand = term.level == 2 or shifts_by_hand(addends, shift, WEATHER)
    if by_hand:
        raise _twice(term)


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


class Survey(Converter):
    """For a formula without units on its numbers: notes where plain arithmetic falls short."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.conversions: list[str] = []
        """What has to be converted, whatever the bare numbers mean."""
        self.doubts: list[str] = []
        """What has to be converted, unless bare numbers do it already."""
        self.bare = any(part.bare for part in self.parts)
        """Whether bare numbers count on the units that the signals come in."""
        self.empirical = False
        """Whether they have units of their own, so that only plain arithmetic makes sense."""

    def _unchecked(self, term: Term) -> Term:
        """`term` as a number in whatever unit is needed."""
        self.bare = True
        return Term(term.typed, term.node, None, term.sample, factors=(math.nan,), share=math.nan)

    def mismatch(self, term: Term, unit: Unit, other: Term | None) -> Term:
        # A root of a pressure, say, is only ever a part of a correlation.
        if term.factors or (other.factors if other else term.has_bare or unit is PURE):
            self.empirical = True
            return self._unchecked(term)
        try:
            return super().mismatch(term, unit, other)
        except ValueError as error:
            raise ValueError(f"{error}, or add `convert: false` to use plain numbers") from None

    def rescaling(self, term: Term, scale: float, unit: Unit, other: Term | None) -> Term | None:
        if scales_by_hand(term, [scale], other, roughly=True):
            return self._unchecked(term)
        finding = f"{term} is in {term.measure}, and is needed in {unit}"
        if term.factors or (other and other.factors):
            self.doubts.append(finding)
            return self._unchecked(term)
        self.conversions.append(finding)
        return None

    def shifting(self, term: Term, shift: float, zero: float, other: Term | None) -> Term | None:
        pair = [term, other] if other else [term]
        if shifts_by_hand((x for one in pair for x in one.addends), shift):
            return self._unchecked(term)
        bare = any(one.factors or one.addends for one in pair)
        if any(one.hangs_on_zero for one in pair):
            # A heating curve such as 40 - T / 2 is meant on the scale that T comes in.
            on_own_scale = term.level is not None and term.zero == zero
            is_lift = term.level is None or (term.addends and term.level < 0)
            if not (on_own_scale or (bare and is_lift)):
                self.doubts.append(f"{term} depends on where its scale has its zero")
            return self._unchecked(term)
        finding = f"{term} counts from another zero than is needed"
        # In a sum of two temperatures one is a step, and only the user knows which.
        (self.doubts if bare or term.level == 2 else self.conversions).append(finding)
        return None

    def absolute(self, term: Term) -> Term:
        return term

    def magnitude(self, term: Term) -> Term:
        return replace(term, addends=(*term.addends, 0.0)) if term.offset else term

    def argument(self, term: Term, unit: Unit) -> Term:
        if term.unit and term.unit.name == "%" and not term.factors:
            self.doubts.append(f"{term} is in %, and may be meant as a fraction")
            return self._unchecked(term)
        self.compared(term := super().argument(term, unit))
        return term

    def unlike(self, term: Term, other: Term) -> Term:
        if term.measure.factor != other.measure.factor or term.mixed:
            return super().unlike(term, other)
        self.bare = True  # a band of 0.5 degC, say
        return term.with_offset(other.offset)

    def summand(self, term: Term, other: Term, minus: bool) -> Term:
        whole = term.unit is None and term.constant and term.sample == 1
        if whole and other.measure.name == "%" and not other.factors:
            raise share_in_doubt(term, other)
        return super().summand(term, other, minus)

    def adopting(self, term: Term, other: Term) -> None:
        self.bare |= other.mixed and not (term.constant and term.sample == 0)

    def compared(self, *terms: Term) -> None:
        self.bare |= any(term.unit and term.factors for term in terms)


def is_raised(term: Term) -> bool:
    """Whether a bare addend may have made a temperature of a difference."""
    return not all(abs(x) < COLDEST for x in term.addends)
