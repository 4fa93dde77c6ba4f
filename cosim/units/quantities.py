"""Numbers with their units, as people type them."""

import functools
import math
import re
from fractions import Fraction
from numbers import Real

from cosim.units.definitions import REDEFINED
from cosim.units.spellings import parse_unit, plain
from cosim.units.unit import COLDEST, Numbers, Unit, conversion, tidy

_QUANTITY = re.compile(r"([+-]?) ?((?:\d[\d.,]*|[.,]\d+)(?:[eE][+-]?\d{1,3})?)(?:/(\d+))?\s*(.*)")


def convert(values: Numbers, source: str, target: str) -> Numbers:
    """Convert a number or an array between two units, given by their spellings."""
    return conversion(parse_unit(source), parse_unit(target))(values)


def split_quantity(value: object) -> tuple[float, str]:
    """The number and the unit's spelling (empty if there is none) of ``-20 °C`` or ``1/30 s``."""
    if isinstance(value, int | float | Real) and not isinstance(value, bool):
        overflows = isinstance(value, int) and abs(value) > 1e308
        number, unit = math.inf if overflows else float(value), ""
    elif isinstance(value, str) and (parts := _split_text(value)):
        number, unit = parts
    elif value is None:
        raise ValueError("there is no value; write a number and a unit, as in 5 min")
    else:
        raise ValueError(f"{value!r:.60} is not a quantity; write a number and a unit, as in 5 min")
    if not math.isfinite(number):
        raise ValueError(f"{value!r:.60} is not finite; give a finite number")
    return number, unit


@functools.lru_cache(maxsize=1024)
def _split_text(text: str) -> tuple[float, str] | None:
    if not (match := _QUANTITY.fullmatch(plain(text))):
        return None
    sign, digits, divisor, unit = match.groups()
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits):
        raise ValueError(
            f"{digits} can be read in two ways; "
            f"write {digits.replace(',', '')} or {digits.replace(',', '.')}"
        )
    if digits.count(",") + digits.count(".") > 1 or re.match(r"['’_]?\d{2}", unit):
        raise ValueError(f"{text!r} is not one number; leave out thousands separators")
    if divisor and not float(divisor):
        raise ValueError(f"{text!r} divides by zero; give a finite number")
    return float(sign + digits.replace(",", ".")) / float(divisor or 1), unit


def parse_quantity(value: object, unit: Unit | None, *, difference: bool = False) -> float:
    """The number of `unit` in a quantity. A bare number is in `unit` already."""
    number, spelling = split_quantity(value)
    if not spelling or (unit and spelling == unit.name):
        return number
    if unit is None:
        raise ValueError(f"{value!r} has a unit, but what it sets has none; give a bare number")
    typed = parse_unit(spelling)
    if unit.name == spelling + REDEFINED and typed.dimension != unit.dimension:
        return number  # the name can only mean what the FMU means by it, as C for the coulomb
    way = conversion(typed, unit, difference=difference)
    if way.offset and typed.in_doubt and number * typed.factor < COLDEST:
        raise ValueError(
            f"{value} looks like a difference, but as a temperature it is {way(number):g} {unit}; "
            f"write {number:g} delta_{typed} for a difference, or the temperature in {unit}"
        )
    return tidy(way(number))


@functools.lru_cache(maxsize=1024, typed=True)
def parse_time(value: float | str) -> Fraction:
    """A time in seconds, as the exact fraction that was meant: 0.1 is 1/10, and 1/30 is 1/30."""
    return Fraction(parse_quantity(value, parse_unit("s"))).limit_denominator(10**9)
