"""Units as people and FMUs spell them, and the conversions between them."""

import functools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from numbers import Real
from typing import Any, TypeVar, cast

from cosim.errors import suggestion

ATMOSPHERE = 101325.0
LONGEST_SPELLING = 80

Numbers = TypeVar("Numbers")


@dataclass(frozen=True, slots=True)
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


@dataclass(frozen=True, slots=True)
class Unit:
    """A unit: value in SI = factor * value + offset."""

    name: str = field(compare=False)
    dimension: tuple[tuple[str, int], ...] = ()
    factor: float = 1.0
    offset: float = 0.0

    def __str__(self) -> str:
        return self.name


# An angle and a valve's steps are dimensions here, so that rpm never passes for 1/s, nor steps
# for per cent. The first eight are FMI's.
BASE = ("kg", "m", "s", "A", "K", "mol", "cd", "rad", "steps")

# Spellings: factor, what it multiplies, and the offset in SI.
_DEFINITIONS: dict[str, tuple[float, str] | tuple[float, str, float]] = {
    "- null none fraction": (1, "1"),
    "% percent pct %RH": (0.01, "1"),
    "ppm": (1e-6, "1"),
    "step": (1, "steps"),
    "g": (1e-3, "kg"),
    "lb": (0.45359237, "kg"),
    "km": (1e3, "m"),
    "dm": (0.1, "m"),
    "cm": (1e-2, "m"),
    "mm": (1e-3, "m"),
    "um μm": (1e-6, "m"),
    "in inch": (0.0254, "m"),
    "ft": (0.3048, "m"),
    "mi mile": (1609.344, "m"),
    "L l litre liter": (1e-3, "m3"),
    "mL ml cc ccm": (1e-6, "m3"),
    "sec secs second seconds": (1, "s"),
    "ms": (1e-3, "s"),
    "us μs": (1e-6, "s"),
    "ns": (1e-9, "s"),
    "min mins minute minutes": (60, "s"),
    "h hr hrs hour hours": (3600, "s"),
    "d day days": (86400, "s"),
    "Hz": (1, "1/s"),
    "kHz": (1e3, "1/s"),
    "kph kmh": (1, "km/h"),
    "mph": (1, "mi/h"),
    "cfm": (1, "ft3/min"),
    "deg degree degrees °": (math.pi / 180, "rad"),
    "rev r U tr": (2 * math.pi, "rad"),
    "rpm": (1, "rev/min"),
    "rps": (1, "rev/s"),
    "kelvin degK °K delta_degC": (1, "K"),
    "degC °C oC C degreeC degreesC celsius Cel": (1, "K", 273.15),
    "degF °F oF degreeF degreesF fahrenheit": (5 / 9, "K", 459.67 * 5 / 9),
    "N": (1, "kg.m/s2"),
    "kN": (1e3, "N"),
    "Pa PaA": (1, "N/m2"),
    "hPa mbar": (1e2, "Pa"),
    "kPa": (1e3, "Pa"),
    "MPa": (1e6, "Pa"),
    "bar barA bar(a)": (1e5, "Pa"),
    "barG bar(g)": (1e5, "Pa", ATMOSPHERE),
    "atm": (ATMOSPHERE, "Pa"),
    "psi psia": (6894.757293168362, "Pa"),
    "psig": (1, "psi", ATMOSPHERE),
    "J Nm Ws": (1, "N.m"),
    "kJ": (1e3, "J"),
    "MJ": (1e6, "J"),
    "W watt watts": (1, "J/s"),
    "mW": (1e-3, "W"),
    "kW": (1e3, "W"),
    "MW": (1e6, "W"),
    "Wh": (3600, "J"),
    "kWh": (1e3, "Wh"),
    "clo": (0.155, "m2.K/W"),
    "met": (58.15, "W/m2"),
    "mA": (1e-3, "A"),
    "Ah": (1, "A.h"),
    "V": (1, "W/A"),
    "mV": (1e-3, "V"),
    "kV": (1e3, "V"),
    "Ohm Ω": (1, "V/A"),
}
_MEANINGS = {name: meaning for names, meaning in _DEFINITIONS.items() for name in names.split()}
_REVOLUTIONS = {"Hz", "1/min", "min-1", "min^-1"}  # as a shaft's speed, these count turns
_TERM = re.compile(r"\s*([/.*·]?)\s*(\([^()]*\)|1|[^\W\d]+|°[A-Za-z]?|%)(?:\^?([+-]?\d{1,2}))?")
_QUANTITY = re.compile(r"([+-]?) ?((?:\d[\d.,]*|[.,]\d+)(?:[eE][+-]?\d{1,3})?)(?:/(\d+))?\s*(.*)")


def _plain(text: str) -> str:
    """Without superscripts, typographic minus signs and odd spaces."""
    text = unicodedata.normalize("NFKC", text.replace("º", "°").replace("˚", "°"))
    return re.sub("[−–‐‑]", "-", text).replace("**", "^").strip()


def _unit(name: str, powers: Mapping[str, int], factor: float, offset: float = 0.0) -> Unit:
    return Unit(name, tuple(sorted(item for item in powers.items() if item[1])), factor, offset)


def _named(name: str) -> Unit | None:
    if name == "1":
        return Unit(name)
    if name in BASE:
        return Unit(name, ((name, 1),))
    if name in _MEANINGS:
        factor, meaning, *offset = _MEANINGS[name]
        unit = parse_unit(meaning)
        return Unit(name, unit.dimension, factor * unit.factor, *offset)
    # Another letter case, where that can mean one thing only: `RPM` and `kw`, but not `mw`.
    alike = {_named(known) for known in (*BASE, *_MEANINGS) if known.lower() == name.lower()}
    return alike.pop() if len(alike) == 1 else None


@functools.lru_cache(maxsize=4096)
def parse_unit(text: str) -> Unit:
    """Read a unit such as ``m³/h``, ``W/(m2.K)`` or ``rev/min``; `ValueError` if it is none."""
    spelling = _plain(text)
    if len(spelling) > LONGEST_SPELLING or not spelling:
        raise ValueError(f"{text[:LONGEST_SPELLING]!r} is not a unit; write 1 for a pure number")
    if whole := _named(re.sub(r"(?i)^(°|deg(?:rees?)?)[ _.]+", r"\1", spelling)):
        return replace(whole, name=text.strip())
    powers: Counter[str] = Counter()
    factor, position = 1.0, 0
    while position < len(spelling):
        term = _TERM.match(spelling, position)
        symbol = term[2] if term else spelling
        unit = parse_unit(symbol[1:-1]) if term and symbol[0] == "(" else _named(symbol)
        if term is None or unit is None:
            raise ValueError(f"no unit {symbol!r}; {suggestion(symbol, (*BASE, *_MEANINGS))}")
        power = int(term[3] or 1) * (-1 if term[1] == "/" else 1)
        powers.update({base: exponent * power for base, exponent in unit.dimension})
        factor *= unit.factor**power
        position = term.end()
    return _unit(text.strip(), powers, factor)


def any_unit(text: str) -> Unit:
    """Like `parse_unit`, but an unknown spelling gives a unit that matches only itself."""
    try:
        return parse_unit(text)
    except ValueError:
        return Unit(text, ((text, 1),))


def defined_unit(name: str, exponents: Sequence[int], factor: float, offset: float) -> Unit:
    """The unit that an FMU defines by its `BaseUnit`.

    Where name and definition agree in dimension the name wins: exporters omit offsets and angles.
    """
    defined = _unit(name, dict(zip(BASE, exponents, strict=False)), factor, offset)
    named = any_unit(name)
    differences = {base for base, _ in {*defined.dimension} ^ {*named.dimension}}
    return named if differences <= {"rad", "steps"} or not defined.dimension else defined


def conversion(source: Unit, target: Unit, *, difference: bool = False) -> Affine:
    """From `source` to `target`; `ValueError` if they measure different things."""
    if source.dimension != target.dimension:
        turns = [_as_turns(unit) for unit in (source, target)]
        if turns[0].dimension != turns[1].dimension:
            raise ValueError(f"{source} does not convert to {target}; use a unit like {target}")
        source, target = turns
    offset = 0.0 if difference else (source.offset - target.offset) / target.factor
    return Affine(_tidy(source.factor / target.factor), _tidy(offset))


def _tidy(number: float) -> float:
    """Without the rounding noise of the way through SI, so that 253.15 K is exactly -20 degC."""
    short = float(f"{number:.12g}")
    return short if math.isclose(short, number, rel_tol=1e-14) else number


def _as_turns(unit: Unit) -> Unit:
    if _plain(unit.name) not in _REVOLUTIONS:
        return unit
    return Unit(unit.name, parse_unit("rpm").dimension, 2 * math.pi * unit.factor)


def contradicts(stated: Unit, declared: Unit) -> bool:
    """Whether a user's unit is at odds with the one that a file declares for the same numbers.

    A placeholder such as ``-`` or an unknown spelling declares nothing, and ``bar`` may be gauge.
    """
    try:
        if parse_unit(declared.name) == parse_unit("-"):
            return False
    except ValueError:
        return False
    try:
        pressure = stated.dimension == parse_unit("Pa").dimension
        return conversion(declared, stated, difference=pressure) != SAME
    except ValueError:
        return True


def convert(values: Numbers, source: str, target: str) -> Numbers:
    """Convert a number or an array between two units, given by their spellings."""
    return conversion(parse_unit(source), parse_unit(target))(values)


def difference_unit(unit: Unit) -> Unit:
    """The unit of a difference between two values in `unit`: K for degC."""
    return parse_unit("K") if unit == parse_unit("degC") else replace(unit, offset=0.0)


def product(first: Unit, second: Unit, power: int) -> Unit:
    """The unit of one quantity times (power 1) or over (power -1) another."""
    powers = Counter(dict(first.dimension))
    powers.update({base: exponent * power for base, exponent in second.dimension})
    name = f"{first}{'.' if power > 0 else '/'}{second if second.name.isalpha() else f'({second})'}"
    return _unit(name.removeprefix("1."), powers, first.factor * second.factor**power)


def split_quantity(value: object) -> tuple[float, str]:
    """The number and the unit's spelling (empty if there is none) of ``-20 °C`` or ``1/30 s``."""
    if isinstance(value, int | float | Real) and not isinstance(value, bool):
        overflows = isinstance(value, int) and abs(value) > 1e308
        number, unit = math.inf if overflows else float(value), ""
    elif isinstance(value, str) and (match := _QUANTITY.fullmatch(_plain(value))):
        sign, digits, divisor, unit = match.groups()
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits):
            raise ValueError(
                f"{digits} can be read in two ways; "
                f"write {digits.replace(',', '')} or {digits.replace(',', '.')}"
            )
        if digits.count(",") + digits.count(".") > 1 or re.match(r"['’_]?\d{2}", unit):
            raise ValueError(f"{value!r} is not one number; leave out thousands separators")
        if divisor and not float(divisor):
            raise ValueError(f"{value!r} divides by zero; give a finite number")
        number = float(sign + digits.replace(",", ".")) / float(divisor or 1)
    elif value is None:
        raise ValueError("there is no value; write a number and a unit, as in 5 min")
    else:
        raise ValueError(f"{value!r:.60} is not a quantity; write a number and a unit, as in 5 min")
    if not math.isfinite(number):
        raise ValueError(f"{value!r:.60} is not finite; give a finite number")
    return number, unit


def parse_quantity(value: object, unit: Unit | None, *, difference: bool = False) -> float:
    """The number of `unit` in a quantity. A bare number is in `unit` already."""
    number, spelling = split_quantity(value)
    if not spelling or (unit and spelling == unit.name):
        return number
    if unit is None:
        raise ValueError(f"{value!r} has a unit, but what it sets has none; give a bare number")
    return _tidy(conversion(parse_unit(spelling), unit, difference=difference)(number))


@functools.lru_cache(maxsize=1024, typed=True)
def parse_time(value: float | str) -> Fraction:
    """A time in seconds, as the exact fraction that was meant: 0.1 is 1/10, and 1/30 is 1/30."""
    return Fraction(parse_quantity(value, parse_unit("s"))).limit_denominator(10**9)
