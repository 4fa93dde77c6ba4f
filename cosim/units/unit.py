"""A unit as a value, and the arithmetic of units."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

ATMOSPHERE = 101325.0
COLDEST = 150.0
"""Where it is in doubt, a number of kelvins below this is taken for a difference."""

# An angle and a valve's steps are dimensions here, so that rpm never passes for 1/s, nor steps
# for per cent. The first eight are FMI's.
BASE = ("kg", "m", "s", "A", "K", "mol", "cd", "rad", "steps")

Numbers = TypeVar("Numbers")
Dimension = tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Affine:
    """The conversion ``scale * value + offset``."""

    scale: float = 1.0
    offset: float = 0.0

    def __call__(self, value: Numbers) -> Numbers:
        return cast(Numbers, self.scale * cast(Any, value) + self.offset)

    def then(self, other: "Affine") -> "Affine":
        """This conversion followed by `other`; exactly nothing if they undo each other."""
        scale, offset = other.scale * self.scale, other(self.offset)
        return Affine(
            1.0 if math.isclose(scale, 1, rel_tol=1e-14) else scale,
            0.0 if abs(offset) <= 1e-14 * abs(other.offset) else offset,
        )

    def inverse(self) -> "Affine":
        """The way back."""
        return Affine(1 / self.scale, -self.offset / self.scale)


SAME = Affine()


@dataclass(frozen=True)
class Unit:
    """A unit: value in SI = factor * value + offset."""

    name: str = field(compare=False)
    dimension: Dimension = ()
    factor: float = 1.0
    offset: float = 0.0
    difference: bool = field(default=False, compare=False)
    """Whether it measures a difference, to which no unit's offset applies."""
    presumed: bool = field(default=False, compare=False)
    """Whether a formula leaves its kind in doubt: ``a - b`` may be a level less a step."""
    level: bool = field(default=False, compare=False)
    """Whether the user said that it measures no difference, as with ``K abs`` or ``bara``."""
    frequency: bool = field(default=False, compare=False)
    """Whether it counts turns when it stands for a shaft's speed, as Hz and 1/min do."""

    def __str__(self) -> str:
        return self.name

    @property
    def is_temperature(self) -> bool:
        """Whether it measures a temperature, or a difference of two."""
        return self.dimension == (("K", 1),)

    @property
    def in_doubt(self) -> bool:
        """Whether nobody has said if it measures a level or a difference, as of most in K."""
        plain = self.is_temperature and not (self.offset or self.difference or self.level)
        return plain or self.presumed

    @property
    def is_open(self) -> bool:
        """Whether not even a value's size would tell, as with ``a - b`` in degC."""
        return self.presumed and self.is_temperature and bool(self.offset or not self.difference)


def dimension_of(powers: Mapping[str, int]) -> Dimension:
    """The powers of base units, in the one form that can be compared."""
    return tuple(sorted(item for item in powers.items() if item[1]))


def in_base_units(unit: Unit) -> str:
    """The spelling of the SI unit with the same dimension."""
    powers = (base + (str(power) if power != 1 else "") for base, power in unit.dimension)
    return ".".join(powers) or "1"


def as_difference(unit: Unit, *, presumed: bool = False) -> Unit:
    """The same unit under the same name, for a difference."""
    return replace(unit, difference=True, presumed=presumed, level=False)


def unmarked(unit: Unit) -> Unit:
    """The same unit, with nothing said of level or difference."""
    return replace(unit, difference=False, presumed=False, level=False)


def as_turns(unit: Unit) -> Unit:
    """A frequency as a shaft's speed; any other unit as it is."""
    if not unit.frequency:
        return unit
    return Unit(unit.name, (("rad", 1), ("s", -1)), 2 * math.pi * unit.factor)


def product(first: Unit, second: Unit, power: int) -> Unit:
    """The unit of one quantity times (power 1) or over (power -1) another."""
    powers = Counter(dict(first.dimension))
    powers.update({base: exponent * power for base, exponent in second.dimension})
    name = f"{first}{'.' if power > 0 else '/'}{second if second.name.isalpha() else f'({second})'}"
    return Unit(name.removeprefix("1."), dimension_of(powers), first.factor * second.factor**power)


def conversion(source: Unit, target: Unit, *, difference: bool = False) -> Affine:
    """From `source` to `target`; `ValueError` if they measure different things."""
    difference = difference or source.difference or target.difference
    if source.dimension != target.dimension:
        if as_turns(source).dimension != as_turns(target).dimension:
            raise ValueError(f"{source} does not convert to {target}; use a unit like {target}")
        source, target = as_turns(source), as_turns(target)
    if (source.factor, source.offset) == (target.factor, target.offset):
        return SAME
    offset = 0.0 if difference else (source.offset - target.offset) / target.factor
    return Affine(tidy(source.factor / target.factor), tidy(offset))


def tidy(number: float) -> float:
    """Without the rounding noise of the way through SI, so that 253.15 K is exactly -20 degC."""
    short = float(f"{number:.12g}")
    return short if math.isclose(short, number, rel_tol=1e-14) else number
