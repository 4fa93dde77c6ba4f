"""The units that words may stand for: in a column's name, or in the text around a table.

A *hint* is a unit that such a word may mean, of the same kind as the one that a column is about to
be taken in. Where the two differ, the column's numbers are in doubt.
"""

import functools
import itertools
import re
from collections.abc import Collection, Iterator

import numpy as np

from cosim.trace import Array
from cosim.units import COLDEST, convert, parse_unit
from cosim.units.unit import in_base_units

# Spellings that can be nothing else. Many others can: T_in is no inch.
_PLAIN_UNITS = {
    "degC": r"(?:[°º˚]|deg(?:rees?)?|grad)[ _.]{0,2}c|celsius|centigrade|℃",
    "degF": r"(?:[°º˚]|deg(?:rees?)?|grad)[ _.]{0,2}f|fahrenheit|℉",
    "K": r"(?:[°º˚]|deg)[ _]?k|kelvins?",
    "km/h": r"km_?(?:p|per_)?h|kph|kilomet\w+ per hour",
    "m/s": r"mps|m_per_s|met\w+ per second",
    "mph": r"mph|miles per hour",
    "MPa": r"(?-i:M[Pp][Aa]|mpa)",
    "rad/s": r"rad_?(?:p|per_?)?s(?:ec)?",
    "L/min": r"lpm|l_?per_min|lmin|lit\w+ per minute",
    "L/s": r"lps",
    "%": r"%|pct|percent",
    "kW": r"kw|kilowatts?",
    **{f"{x}/{t}": f"{x}_?(?:p|per_)?{t}" for x in ("m3", "kg") for t in ("s", "min", "h")},
    **{x: x for x in ("bar", "mbar", "barg", "bara", "hPa", "kPa", "psi", "psig", "psia")},
    **{x: x for x in ("kWh", "kJ", "rpm", "cfm", "ppm")},
    **{x: f"(?-i:{x})" for x in ("Pa", "Wh", "mW", "MW", "Nm", "mA", "mV", "Hz")},
}
# Spellings that can be something else: T_F may be at the front.
_DOUBTFUL_UNITS = {
    "degC": "c|cels|celcius",
    "degF": "f|fahr?|fahrenh\\w*|far[ae]nheit",
    "K": "k|kelv",
    "W": "w",
    "kW": "kw(?:el|th)",
    "MW": "mw|megawatts?",
    "Pa": "pa|pascals?",
    "kPa": "kilopascals?",
    "mbar": "mb|millibars?",
    "MJ": "mj",
    "Wh": "wh",
    "MWh": "mwh",
    "m3/h": "cmh",
    "m3/s": "cms",
    "ft/min": "fpm",
    "ft/s": "fps",
    "%": "perc|percentages?|prozent",
    "1": "frac|fractions|pu",
    "mA": "ma",
    "mV": "mv",
    "kPa gauge": "kpag",
    "MPa gauge": "mpag",
    "lb": "lbs|pounds?",
    "mi": "miles",
    "ms": "millis\\w*",
    "us": "micros\\w*",
    "min": "minuten",
    "h": "stunden",
}
# Units that cosim does not convert, by one of their kind.
_FOREIGN_UNITS = {
    "m/s": "knots?|kts?|kn",
    "m3/s": "gp[mh]|gal/\\w+|[sa]cf[mh]|cf[hs]|slp?m|sccm",
    "Pa": "(?:mm|cm|in)(?:hg|h2o|wc|ws|wg)|torr|ksi|psf",
    "K": "degr|rankine|[dcm]deg[cf]|(?-i:[dm]C)",
    "W": "[km]?btu(?:/?hr?)?|mbh|kcal/?h|b?hp|horsepower|ps|cv|tons?|tr",
    "J": "[km]?btu|k?cal|therms?",
    "N.m": "lbf?ft|ftlb[fs]?|kgf?m",
    "rpm": "krpm",
    "1": "permille|promille",
}
_PLAIN = "|".join(_PLAIN_UNITS.values())
_RATE = re.compile(r"(k?g|lb|[kcm]?m|ft|m?l|m3|u|rev|rad|deg|k?j)(?:/|p|per)?(s|sec|min|hr?)")
_KINDS = r"te?mp\w*?|power|leistung|pressure|druck|speed|velocity|flow|time\w*?|zeit"

_GAUGE = re.compile(r"(?i)(?<![a-z])(?:gauge|rel|relative?)(?![a-z])")
_EDGE = r"(?:[\W_]+?|(?=[°º˚℃℉%])|(?-i:(?<=[a-z]{2})(?=[A-Z])))"  # where a word of a name begins
_AFTER = r"(?:[\W_]+(?:abs|avg|mean|smp|std|max|min|\d+|(?P<gauge>g|ü)|gauge|rel))*[\W_]*"
_ENDS_PLAINLY = re.compile(rf"(?i)(?<![\W_]){_EDGE}(?P<unit>{_PLAIN}){_AFTER}$")
_LAST_WORD = re.compile(
    rf"(?i)(?=(?:(?-i:(?<![A-Z])T\d*(?=[FKC]))|{_EDGE}|te?mp(?:erature?)?|power|speed)"
    rf"([^\W\d_]{{1,5}}?){_AFTER}$)"
)

MOST_HORSEPOWER = 500
NEAR = 80  # characters on each side of a word in a line of text that bear on it
_WORD = re.compile(rf"(?i)(?<![^\W\d])(?:(?P<plain>{_PLAIN})(?![\w/])|[^\W\d][\w/]*)")
_UNIT = r"units?|uom|einheit(?:en)?|unités?|单位"
UNIT_LABEL = re.compile(rf"(?i)(?<![a-z])(?:{_UNIT})(?![a-z])|(?-i:Units?\b)")
_INTRODUCES = re.compile(
    rf"(?i)(?:\b(?:in|en|as|are|scale|{_UNIT}|readings?|values?|(?:{_KINDS})s?)\W+|[\[(])$"
)
_LISTS_UNITS = re.compile(
    rf"(?i)^\W*(?:units\b|(?:{_UNIT})\W?[,;\t])|(?:{_UNIT})\w*\W?(?:[:=]| in | are )"
)
_NO_CHANNELS = re.compile(  # what else a header gives the unit of
    r"(?:difference|delta|tolerance|thermocouple|type|interval|period|duration)s?|superheat|rate"
)
_NUMBER = r"[-−]?\d+(?:[.,]\d+)?"
_OTHER_SYSTEM = re.compile(r"(?i)\b(?:imperial|(?:english|us|ip) units|customary)\b")
_SAYS_GAUGE = re.compile(r"(?i)(?:\b(?:are|is|in|as) |\()gauge|gauge pressure|überdruck|\bbarg\b")

_TENS = r"(?:10+|0[.,p]0*1)(?![.,]?\d*[1-9])"
SCALED_NAME = re.compile(
    rf"(?i)(?<=.)(?:(?:(?<![a-z][a-z])x|te?mpx|[×*/]|div|times)[ _]?{_TENS}(?![a-z])|(?<=[\W_])"
    r"(?:0[.,p]0*1(?!\d| ?[sm]\b)|(?:10+x|tenths?|deci|centi|scaled|adc|lsb)(?![a-z\d])))"
)
SCALED_NOTE = re.compile(
    r"(?i)(?:(?<!full.)\bscal(?:e|ed|ing)|(?:^\W*|scal\w+.|conversion.)fa[ck]tor|multipl\w+"
    r"|divided?|\braw|\blsb|\bgain(?=\W+0))(?: by| with)?(?:\W{1,3}1(?=[,;\t]))*\W{1,9}"
    rf"{_TENS}|(?<![\w.])(?<!\d )(?:[x×] ?|times )10+\b(?! ?[a-z])"
    rf"|\b(?:in|{_UNIT})(?: of)?\W+(?:tenths|hundredths|(?:0[.,]0*1|1/10+) ?(?!m?s\b|sec)[°%a-z])"
    r"(?!.*(?:step|increment|resolution))"
)
NAMED_MARK = re.compile(
    rf"(?i)(?:missing|no.?data|fill.?value|invalid|\bnan|error.?value|fehlwert)(?:.?(?:value|code|data)s?)?"
    rf"(?: are| is| as| marked)*[\s:=,;]+({_NUMBER})(?! ?[%\w])"
)


@functools.lru_cache(maxsize=1024)
def is_unit(text: str | None, like: str | None = None) -> bool:
    """Whether cosim knows `text` as a unit, and as one that converts to `like`."""
    try:
        return bool(convert(1.0, text or "", like) is not None if like else parse_unit(text or ""))
    except ValueError:
        return False


def differs(hint: str, unit: str) -> bool:
    """Whether numbers in `hint` mean something else than in `unit`."""
    return not is_unit(hint, unit) or convert(1.0, hint, unit) != 1


def meant(word: str, spellings: dict[str, str]) -> str | None:
    """The unit whose pattern in `spellings` fits `word`."""
    return next((unit for unit, how in spellings.items() if re.fullmatch(how, word, re.I)), None)


def unit_in_name(name: str) -> tuple[str, str | None]:
    """A name without the unit that it plainly ends in, and that unit: T_degF, p bar."""
    found = _ENDS_PLAINLY.search(name)
    if not found or re.search(r"(?i)[\W_](per|\d+)$", stem := name[: found.start()]):
        return name, None  # Heater 5 kW may be a rating
    unit = meant(found["unit"], _PLAIN_UNITS)
    gauge = (found["gauge"] or _GAUGE.search(name)) and is_unit(f"{unit} gauge")
    return stem, f"{unit} gauge" if gauge else unit


@functools.lru_cache(maxsize=1024)
def hint_in(word: str, like: str) -> str | None:
    """The unit of the same kind as `like` that a word may be."""
    if is_unit(meant(word, _FOREIGN_UNITS), like):
        return word
    rate = (found := _RATE.fullmatch(word.lower())) and "/".join(found.groups())
    readings = (meant(word, _PLAIN_UNITS), meant(word, _DOUBTFUL_UNITS), word, rate or None)
    return next((unit for unit in readings if is_unit(unit, like)), None)


def hints_in_name(name: str, like: str) -> Iterator[str]:
    """The hints in a name that does not plainly end in a unit."""
    _, *words = re.findall(r"[^\W_]+|%", name) or [""]
    candidates = [
        *(f"{a}/{b}" for a, b in itertools.pairwise(words) if b in ("s", "min", "h", "hr")),
        *re.findall(rf"(?i)(?<![\W_][a-z])({_PLAIN})(?=[\W\d_]|$)", name),
        *re.findall(r"\(([^\d()]+)\)", name),
        *(found[1] for found in _LAST_WORD.finditer(name)),
        *(word for word in words if (len(word) > 2 and word[0].isalpha()) or word in ("F", "K")),
    ]
    return filter(None, (hint_in(word, like) for word in candidates))


def may_hold(name: str, hint: str, values: Array) -> bool:
    """Whether a name's hint suits the numbers: TC_K at 20 is a type, P_hp at 3000 a heat pump."""
    if hint == "K":
        return bool((values >= (COLDEST if re.search("(?i)tc|typ", name) else 0)).any())
    return hint.lower() != "hp" or not (values > MOST_HORSEPOWER).any()


def gauge_hint(heading: str, notes: Collection[str], unit: str) -> str | None:
    """`unit` as a gauge pressure, if it is a pressure's and the file speaks of such."""
    said = _GAUGE.search(heading) or any(map(_SAYS_GAUGE.search, notes))
    return f"{unit} gauge" if said and is_unit(f"{unit} gauge") else None


def hints_in_note(
    note: str, like: str, name: str, others: Collection[str], values: Array
) -> Iterator[str]:
    """The hints for the column `name` in a line of text. The names are in lower case.

    A word that may be something else, as in "type K", has to be introduced as a unit.
    """
    unit, start = parse_unit(like), 0
    if unit.dimension not in ((), (("s", 1),)) and (system := _OTHER_SYSTEM.search(note)):
        yield system[0]
    if re.search(r"\bSI\b", note) and not (unit.is_temperature and (values < COLDEST).any()):
        yield in_base_units(unit)
    note = re.sub(rf"(?i)(?<!\w)({re.escape(name)})/", r"\1 in ", note)
    lists_units = _LISTS_UNITS.search(note) or not re.search(r"\w\W+\w", note)
    for found in _WORD.finditer(note):
        before = note[max(start, found.start() - NEAR) : found.start()]
        after = note[found.end() : found.end() + NEAR]
        words = [word for word in re.findall(r"\w+", before.lower()) if word not in ("in", "is")]
        quantity = re.search(rf"({_NUMBER}) ?$", before) or re.match(
            rf"[\])]?\W{{1,3}}?({_NUMBER})(?![\w.:/-])(?! ?[a-zA-Z])", after
        )
        introduced = lists_units or _INTRODUCES.search(before) or words[-1:] == [name]
        counts = found["plain"] or "/" in found[0] or introduced or quantity
        is_prose = (
            found[0] == "HP" or re.match(r"-\w", after) or (found[0] == "in" and after.strip())
        )  # a heat pump
        if not counts or is_prose or not (hint := hint_in(found[0], like)):
            continue
        start = found.end()
        if (
            name not in words
            and words
            and (words[-1] in others or _NO_CHANNELS.fullmatch(words[-1]))
        ):
            continue
        if lists_units or not quantity or _is_among(quantity[1], hint, like, values):
            yield hint


def _is_among(number: str, unit: str, like: str, values: Array) -> bool:
    """Whether "soak at 14 °F" speaks of a column that holds 14 rather than -10."""
    value = float(number.replace(",", ".").replace("−", "-"))
    if not is_unit(unit, like) or (unit == "K" and value < COLDEST) or not value:
        return False
    own, converted = (
        np.isclose(values, one, rtol=0.1).mean() for one in (value, convert(value, unit, like))
    )
    return bool(own > max(2 * converted, 0.25))
