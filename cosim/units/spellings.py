"""The names of units, and the grammar that joins them."""

import functools
import math
import re
import unicodedata
from collections import Counter
from dataclasses import replace

from cosim.errors import suggestion
from cosim.units.unit import ATMOSPHERE, BASE, Unit, as_difference, dimension_of, tidy

LONGEST_SPELLING = 80

# The SI Brochure, 9th edition, Table 7; u is how Modelica and most loggers write micro.
PREFIXES = {
    prefix: float(f"1e{power}")
    for prefixes, powers in [
        ("q r y z a f p n μ m", range(-30, 0, 3)),
        ("u c d da h", (-6, -2, -1, 1, 2)),
        ("k M G T P E Z Y R Q", range(3, 33, 3)),
    ]
    for prefix, power in zip(prefixes.split(), powers, strict=True)
}

# Spellings: a factor, what it multiplies, and the offset in SI.
Meaning = tuple[float, str] | tuple[float, str, float]
_TAKING_PREFIXES: dict[str, Meaning] = {
    "g": (1e-3, "kg"),
    "L l": (1e-3, "m3"),
    "Hz Bq": (1, "1/s"),
    "sr": (1, "rad2"),
    "N": (1, "kg.m/s2"),
    "Pa": (1, "N/m2"),
    "J Nm Ws": (1, "N.m"),
    "W VA": (1, "J/s"),
    "Wh": (3600, "J"),
    "Ah": (3600, "A.s"),
    "V": (1, "W/A"),
    "Ohm ohm Ω": (1, "V/A"),
    "S": (1, "A/V"),
    "F": (1, "A.s/V"),
    "Wb": (1, "V.s"),
    "T": (1, "Wb/m2"),
    "H": (1, "Wb/A"),
    "lm": (1, "cd.sr"),
    "lx": (1, "lm/m2"),
    "Gy Sv": (1, "J/kg"),
    "kat": (1, "mol/s"),
}
_OTHERS: dict[str, Meaning] = {
    "- null none fraction": (1, "1"),
    "% percent pct %RH": (0.01, "1"),
    "ppm": (1e-6, "1"),
    "step": (1, "steps"),
    "t tonne": (1e3, "kg"),
    "lb": (0.45359237, "kg"),
    "meter meters metre metres": (1, "m"),
    "in inch": (0.0254, "m"),
    "ft": (0.3048, "m"),
    "mi mile": (1609.344, "m"),
    "litre liter litres liters": (1, "L"),
    "cc ccm": (1e-6, "m3"),
    "sec secs second seconds": (1, "s"),
    "msec": (1e-3, "s"),
    "usec μsec": (1e-6, "s"),
    "min mins minute minutes": (60, "s"),
    "h hr hrs hour hours": (3600, "s"),
    "d day days": (86400, "s"),
    "kph kmh": (1, "km/h"),
    "mph": (1, "mi/h"),
    "cfm": (1, "ft3/min"),
    "deg degree degrees °": (math.pi / 180, "rad"),
    "rev r U tr": (2 * math.pi, "rad"),
    "rpm": (1, "rev/min"),
    "rps": (1, "rev/s"),
    "kelvin degK °K": (1, "K"),
    "degC °C oC C degreeC degreesC celsius Cel": (1, "K", 273.15),
    "degF °F oF degreeF degreesF fahrenheit": (5 / 9, "K", 459.67 * 5 / 9),
    "bar": (1e5, "Pa"),
    "mbar": (1e2, "Pa"),
    "atm": (ATMOSPHERE, "Pa"),
    "psi": (6894.757293168362, "Pa"),
    "watt watts": (1, "W"),
    "volt volts": (1, "V"),
    "amp amps ampere": (1, "A"),
    "coulomb": (1, "A.s"),
    "clo": (0.155, "m2.K/W"),
    "met": (58.15, "W/m2"),
}
MEANINGS = {
    name: meaning
    for names, meaning in (_TAKING_PREFIXES | _OTHERS).items()
    for name in names.split()
}
# C alone is Celsius to a thermal engineer; with a prefix it can only be the coulomb.
STEMS = {name: name for name in " ".join([*_TAKING_PREFIXES, "m s A K mol cd rad"]).split()} | {
    "C": "coulomb"
}

# Everyday units, which are also known in the wrong letter case: `KW`, `Mpa`.
_EVERYDAY = """km dm cm mm um μm mL ml ms us μs ns kHz kN hPa kPa MPa kJ MJ mW kW MW kWh MWh mA mAh
    mV kV"""
KNOWN = (*BASE, *MEANINGS, *_EVERYDAY.split())
_FREQUENCY = re.compile(r"(?i)\w?\w?Hz|1 ?/ ?min|min\^?-1")
_DELTA = re.compile(r"(?:delta[_ ]?|[Δ∆] ?)(.+)")
_LEVEL = re.compile(r"(.+?)[ _]+\(?abs(?:olute)?\)?")
_REFERENCE = re.compile(
    r"(?i)(.+?)[ _,]*[(\[]?(?:(a|abs\.?|absolute?)|g|gauge|gage|rel\.?|ü)[)\]]?"
)
_TERM = re.compile(
    r"\s*(?P<sign>[/.*·]?)\s*(?:(?<=/)(?P<count>10+) ?)?"
    r"(?P<symbol>\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)|1(?!\d)|[^\W\d]+|°[A-Za-z]?|%)"
    r"(?:\^?(?P<power>[+-]?\d{1,2})(?![\d]))?"
)


def plain(text: str) -> str:
    """Without superscripts, typographic minus signs and odd spaces."""
    text = unicodedata.normalize("NFKC", text.replace("º", "°").replace("˚", "°"))
    return re.sub("[−–‐‑]", "-", text).replace("**", "^").strip()


@functools.lru_cache(maxsize=4096)
def parse_unit(text: str) -> Unit:
    """Read a unit such as ``m³/h``, ``W/(m2.K)`` or ``bar abs``; `ValueError` if it is none."""
    spelling = plain(text)
    if len(spelling) > LONGEST_SPELLING or not spelling:
        raise ValueError(f"{text[:LONGEST_SPELLING]!r} is not a unit; write 1 for a pure number")
    if delta := _DELTA.fullmatch(spelling):
        unit = parse_unit(delta[1])  # a difference in K is still in K, and is shown so
        return replace(
            as_difference(unit), name=text.strip() if unit.offset else unit.name, offset=0
        )
    if (level := _LEVEL.fullmatch(spelling)) and (unit := any_unit(level[1])).is_temperature:
        return replace(unit, level=not unit.difference)
    word = re.sub(r"(?i)^(°|deg(?:rees?)?)[ _.]+", r"\1", spelling)
    unit = _named(word) or _pressure(word) or _compound(spelling)
    return replace(unit, name=text.strip(), frequency=bool(_FREQUENCY.fullmatch(spelling)))


def any_unit(text: str) -> Unit:
    """Like `parse_unit`, but an unknown spelling gives a unit that matches only itself."""
    try:
        return parse_unit(text)
    except ValueError:
        return Unit(text, ((text, 1),))


def is_known(unit: Unit) -> bool:
    """Whether a unit is more than a spelling that matches only itself."""
    return all(base in BASE for base, _ in unit.dimension)


def difference_unit(unit: Unit) -> Unit:
    """The unit of a difference between two values in `unit`: K for degC."""
    celsius = unit == parse_unit("degC")
    return as_difference(parse_unit("K") if celsius else replace(unit, offset=0.0))


def gap_name(spelling: str) -> str:
    """The label of a margin or an error in that unit: K for degC, bar for barg."""
    if not (unit := any_unit(spelling)).offset:
        return spelling
    gauge = None if unit.is_temperature else _REFERENCE.fullmatch(plain(spelling))
    return gauge[1] if gauge else difference_unit(unit).name


def _exact(name: str) -> Unit | None:
    if name == "1":
        return Unit(name)
    if name in BASE:
        return Unit(name, ((name, 1),))
    if name in MEANINGS:
        factor, meaning, *offset = MEANINGS[name]
        unit = parse_unit(meaning)
        return Unit(name, unit.dimension, factor * unit.factor, sum(offset))
    for prefix in (name[:1], name[:2]):
        if prefix in PREFIXES and (stem := STEMS.get(name.removeprefix(prefix))):
            unit = parse_unit(stem)
            return Unit(name, unit.dimension, tidy(PREFIXES[prefix] * unit.factor))
    return None


def _named(name: str) -> Unit | None:
    """A unit of one word. The wrong letter case is forgiven where it can mean one thing only."""
    if unit := _exact(name):
        return unit
    alike = [known for known in KNOWN if known.lower() == name.lower()]
    fitting = {_exact(known) for known in alike if not _changes_prefix(name, known)}
    return fitting.pop() if len(fitting) == 1 == len(set(map(_exact, alike))) else None


def _changes_prefix(typed: str, known: str) -> bool:
    """Whether `known` has a prefix, and `typed` begins with another: M is never m."""
    prefixed = known in _EVERYDAY.split() or known in ("mbar", "msec")
    return prefixed and typed[0] != known[0] and typed[0] in PREFIXES


def _pressure(name: str) -> Unit | None:
    """A pressure that says what it counts from: ``barA``, ``kPa (g)``, ``bar abs``."""
    found = _REFERENCE.fullmatch(name)
    unit = _named(found[1]) if found else None
    if found and unit and unit.dimension == parse_unit("Pa").dimension:
        return replace(unit, offset=0.0 if found[2] else ATMOSPHERE, level=bool(found[2]))
    return None


def _compound(spelling: str) -> Unit:
    powers: Counter[str] = Counter()
    factor, position = 1.0, 0
    while position < len(spelling):
        term = _TERM.match(spelling, position)
        symbol = term["symbol"] if term else spelling
        if term and term["sign"] == "/" and symbol in ("H", "S") and spelling[:position] != "1":
            symbol = symbol.lower()  # KM/H and M/S are not per henry and per siemens
        grouped = term and symbol[0] == "("
        unit = parse_unit(symbol[1:-1]) if grouped else _named(symbol) or _pressure(symbol)
        if term is None or unit is None:
            raise ValueError(f"no unit {symbol!r}; {_remedy(symbol)}")
        power = int(term["power"] or 1) * (-1 if term["sign"] == "/" else 1)
        if power == 1 and term.span() == (0, len(spelling)):
            return unit  # with its offset, which it loses only beside others
        powers.update({base: exponent * power for base, exponent in unit.dimension})
        if abs(math.log10(factor) + power * math.log10(unit.factor)) > 200:
            raise ValueError(f"{spelling!r} is out of all scale; use a smaller power")
        factor *= unit.factor**power / int(term["count"] or 1)
        position = term.end()
    return Unit(spelling, dimension_of(powers), factor)


def _remedy(symbol: str) -> str:
    stems = (stem for stem in (*STEMS, "bar") if stem.lower() == symbol[1:].lower())
    stem = next(stems, None)
    if stem and symbol[0] in "mM":
        choices = " or ".join(one for one in (f"m{stem}", f"M{stem}") if _exact(one))
        return f"m is milli and M is mega, so write {choices}"
    return suggestion(symbol, KNOWN)
