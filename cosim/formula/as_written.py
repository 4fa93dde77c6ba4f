"""Reads a formula as plain arithmetic on each signal's number, and notes where that falls short.

In ``power / 1000`` the bare number converts, and in ``0.335 * airflow * lift`` it has a unit that
is not written. In ``0.9 * power`` it may do either or neither, so nothing can be converted.
"""

import ast
from dataclasses import replace
from typing import Any

from cosim.formula.dimensions import Interpretation, share_in_doubt
from cosim.formula.terms import PURE, UNSCALED, Term, bare, is_about, shared
from cosim.units import COLDEST, Unit


class AsWritten(Interpretation):
    """For a formula without units on its numbers."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.conversions: list[str] = []
        """What has to be converted, whatever the bare numbers mean."""
        self.doubts: list[str] = []
        """What has to be converted, unless bare numbers see to that."""
        self.by_hand = False
        """Whether bare numbers count on the units that the signals come in."""
        self.empirical = False
        """Whether they have units of their own, so that only plain arithmetic makes sense."""

    def _unchecked(self, term: Term) -> Term:
        """`term` as a number in whatever unit is needed."""
        self.by_hand = True
        return bare(term.typed, term.node, term.sample)

    def _in_doubt(self, term: Term, unit: Unit, finding: str) -> Term:
        self.doubts.append(finding)
        return replace(term, unit=unit, scales=term.scales | UNSCALED)

    def product(self, left: Term, sign: ast.operator, right: Term) -> Term:
        term = super().product(left, sign, right)
        tests = [isinstance(one.typed, ast.Compare | ast.BoolOp) for one in (left, right)]
        switched = any(tests) and not (left.unit and right.unit)  # 80 * (T > 20) is a bare 80
        return bare(term.typed, term.node, term.sample) if switched else term

    def mismatch(self, term: Term, unit: Unit, other: Term | None) -> Term:
        # A root of a pressure, say, is only ever a part of a correlation.
        if term.factored or (other.factored if other else term.has_bare or unit is PURE):
            self.empirical = True
            return self._unchecked(term)
        try:
            return super().mismatch(term, unit, other)
        except ValueError as error:
            raise ValueError(f"{error}, or add `convert: false` to use plain numbers") from None

    def rescale(self, term: Term, unit: Unit, scale: float, other: Term | None) -> Term:
        if left := shared((x / scale for x in term.scales), other.scales if other else UNSCALED):
            self.by_hand |= scale != 1
            unit = replace(unit, offset=unit.offset / scale)
            return replace(term, unit=unit, weight=term.weight / scale, scales=left)
        finding = f"{term} is in {term.measure}, and is needed in {unit}"
        if term.factored or (other and other.factored):
            return self._in_doubt(term, unit, finding)
        self.conversions.append(finding)
        return term.converted(unit, scale)

    def shift(self, term: Term, unit: Unit, shift: float, other: Term | None) -> Term:
        pair = [term, other] if other else [term]
        if any(is_about(addend, shift) for one in pair for addend in one.addends):
            self.by_hand = True
            return replace(term, unit=unit)
        if any(one.level not in (0, 1) for one in pair):
            # A heating curve such as 40 - T / 2 is meant on the scale that T comes in.
            zero = (other.zero if other.level else None) if other else unit.offset
            on_scale = term.level and zero is not None and is_about(term.zero, zero, 1e-9)
            doubt = f"{term} depends on where its scale has its zero"
            return self._unchecked(term) if on_scale else self._in_doubt(term, unit, doubt)
        finding = f"{term} counts from another zero than is needed"
        if any(one.factored or one.addends for one in pair):
            return self._in_doubt(term, unit, finding)
        self.conversions.append(finding)
        return term.converted(unit, shift=shift)

    def absolute(self, term: Term) -> Term:
        if term.offset and any(
            is_about(x, term.offset / term.measure.factor) for x in term.addends
        ):
            return self.shifted(term, 0.0)
        if term.offset and term.level and any(abs(x) >= COLDEST for x in term.addends):
            self.empirical = True  # it is on a scale of its own, as in Magnus's formula
            return self._unchecked(term)
        return term  # its offset is carried along, and cancels in a weighted mean

    def magnitude(self, term: Term) -> Term:
        return replace(term, addends=(*term.addends, 0.0)) if term.offset else term

    def argument(self, term: Term, unit: Unit) -> Term:
        if term.measure.name == "%" and not term.factored:
            return self._in_doubt(term, unit, f"{term} is in %, and may be meant as a fraction")
        return super().argument(term, unit)

    def unlike(self, term: Term, other: Term) -> Term:
        if term.mixed:
            return super().unlike(term, other)
        self.by_hand = True  # a band of 0.5 degC, say
        return term.with_offset(other.offset)

    def sum(self, left: Term, sign: ast.operator, right: Term) -> Term:
        for term, other in (left, right), (right, left):
            if (
                term.is_bare
                and term.sample == 1
                and other.measure.name == "%"
                and not other.factored
            ):
                raise share_in_doubt(term, other)
        return super().sum(left, sign, right)

    def adopt(self, term: Term, other: Term) -> None:
        self.by_hand |= other.mixed
