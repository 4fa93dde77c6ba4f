"""What is known of a part of a formula before it runs."""

import ast
import math
from dataclasses import dataclass, replace

from cosim.formula.syntax import shown
from cosim.units import Unit, parse_unit
from cosim.units.unit import Dimension, tidy

PURE, KELVIN, PASCAL = map(parse_unit, ("1", "K", "Pa"))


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
    """How far it moves, in SI, if all temperatures (real) or pressures (imaginary) move by 1.

    That is 1 for a temperature and 0 for a difference, however either is spelt.
    """
    zero: float = 0.0
    """The offset of the scale, such as Celsius, that its temperatures or pressures are on."""
    constant: bool = False
    factors: tuple[float, ...] = ()
    """The bare numbers that multiply it; NaN for a signal without a unit."""
    addends: tuple[float, ...] = ()
    """The same, for those that were added to it or may take its place."""
    share: float = 1.0
    """The sum of the factors on its signals, if it is linear: 1 for a mean."""
    mixed: bool = False
    """Whether it joins values that were in different units."""
    sizes: tuple[float, ...] = ()
    """The factors of the units that were multiplied to give its own."""
    steps: tuple[float, ...] = ()
    """The numbers with a unit that were added to it, in SI."""
    loose: bool = False
    """Whether its offset comes from a typed value such as 5 degC, which may be meant as a step."""
    from_zero: frozenset[Dimension] = frozenset()
    """The kinds of level that a product in it took off a scale such as Celsius."""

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
        """For a temperature or a pressure, the part of `weight` that is of its own kind."""
        dimension = self.measure.dimension
        if dimension not in (KELVIN.dimension, PASCAL.dimension):
            return None
        return round(self.weight.real if dimension == KELVIN.dimension else self.weight.imag, 9)

    @property
    def is_difference(self) -> bool:
        """Whether it is a difference of temperatures or of pressures."""
        return self.level == 0

    @property
    def hangs_on_zero(self) -> bool:
        """Whether it means another thing on a scale such as Celsius than on an absolute one."""
        proper = self.level in (0, 1) or (self.level and math.isclose(self.offset, self.zero))
        return bool(self.offset) and not proper

    @property
    def has_bare(self) -> bool:
        """Whether a bare number, or a signal without a unit, takes part in its value."""
        return bool(self.factors) or any(self.addends)

    @property
    def is_bare_ratio(self) -> bool:
        """Whether it is a pure number whose bare numbers may be meant in % or the like."""
        unit = self.measure
        return self.has_bare and not unit.dimension and not is_share(unit)

    def with_offset(self, offset: float) -> "Term":
        """The same number, counted from elsewhere."""
        return replace(self, unit=replace(self.measure, offset=offset))

    def converted(self, unit: Unit, scale: float = 1.0, shift: float = 0.0) -> "Term":
        """In `unit`, whose numbers are ``scale * number + shift``."""
        node, sample = self.node, scale * self.sample + shift
        if (scale, shift) == (1, 0):
            return replace(self, unit=unit)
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


@dataclass(frozen=True)
class Part:
    """A formula whose result has no unit. One that reads it is judged as if it held its text."""

    term: Term
    operands: tuple[Unit, ...]
    bare: bool
    """Whether bare numbers count on the units that its signals come in."""


def is_share(unit: Unit) -> bool:
    """Whether it counts parts of a whole, as % does."""
    return not unit.dimension and unit.factor != 1 and ("%" in unit.name or "ppm" in unit.name)


def weight_of(unit: Unit) -> complex:
    """That of a plain value in `unit`."""
    weights = {KELVIN.dimension: 1, PASCAL.dimension: 1j}
    return 0 if unit.difference else weights.get(unit.dimension, 0)


def cancelled(first: float, second: float) -> float:
    """A sum that is exactly 0 where the two cancel but for rounding."""
    return 0.0 if math.isclose(first, -second, rel_tol=1e-9) else first + second
