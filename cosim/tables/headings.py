"""What a column's heading says: its name and its unit."""

import functools
import itertools
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

from cosim.units import convert, parse_unit

_BRACKETED = re.compile(r"(?P<name>.*?\S)(?P<gap>[ _]*)(?P<open>\[|\((?!.*\[))(?P<unit>.*?)[\])]")
_WORDED = re.compile(r"(?P<name>.+?)(?: in | ?/ ?)(?P<unit>\S+)")
_RATIO = re.compile(
    r"(?P<name>.+?)(?: in| ?/)?[ _](?P<unit>(?:[^\s/_]{2,}|[1lLUW]|[mg](?=/s))/\S+)"
)

# Units as names spell them, where they can be nothing else. Many others can: T_in is no inch.
_PLAIN_UNITS = {
    "degC": r"(?:[°º˚]|deg(?:rees?)?|grad)[ _]?c|celsius|℃",
    "degF": r"(?:[°º˚]|deg(?:rees?)?|grad)[ _]?f|fahrenheit|℉",
    "K": r"(?:[°º˚]|deg)[ _]?k|kelvin",
    "km/h": r"km_?(?:p|per_)?h|kph",
    "m/s": r"mps|m_per_s",
    "MPa": r"(?-i:M[Pp][Aa]|mpa)",
    "rad/s": r"rad_?(?:per_)?s",
    "L/min": r"lpm|l_?per_min|lmin",
    "L/s": r"lps",
    "%": r"%|pct|percent",
    **{f"{x}/{t}": f"{x}_?(?:p|per_)?{t}" for x in ("m3", "kg") for t in ("s", "min", "h")},
    **{x: x for x in ("bar", "mbar", "barg", "bara", "hPa", "kPa", "psi", "psig", "psia")},
    **{x: x for x in ("kW", "kWh", "kJ", "rpm", "mph", "cfm", "ppm")},
    **{x: f"(?-i:{x})" for x in ("Pa", "Wh", "mW", "MW", "Nm", "mA", "mV", "Hz")},
}
# And where they can be something else: T_F may be at the front.
_DOUBTFUL_UNITS = {"degC": "c", "degF": "f", "K": "k", "m/s": "ms", "L/s": "ls", "m3/h": "cmh"}
_DOUBTFUL_UNITS |= {"W": "w", "Pa": "pa", "Wh": "wh", "kW": "kw(?:el|th)", "%": "perc|prozent"}
_DOUBTFUL_UNITS |= {"1": "frac", "kPa gauge": "kpag", "MPa gauge": "mpag", "ft/min": "fpm"}
# Units that cosim does not convert, by one of their kind.
_FOREIGN_UNITS = {
    "m/s": "knots?|kts?|kn",
    "m3/s": "gpm|scfm|slp?m",
    "Pa": "(?:mm|in)(?:hg|h2o)|torr",
}
_FOREIGN_UNITS |= {"K": "degr|rankine", "W": "btuh?", "rpm": "krpm"}
_GAUGE = re.compile(r"(?i)(?<![a-z])(?:gauge|rel|relative?)(?![a-z])")
_EDGE = r"(?:[\W_]+?|(?=[°º˚℃℉%])|(?-i:(?<=[a-z]{2})(?=[A-Z])))"  # where a word of a name begins
_PLAIN = "|".join(_PLAIN_UNITS.values())
_AFTER = r"(?:[\W_]+(?:abs|avg|mean|smp|max|min|\d+|(?P<gauge>g|ü)|gauge|rel))*[\W_]*"
_ENDS_PLAINLY = re.compile(rf"(?i)(?<![\W_]){_EDGE}(?P<unit>{_PLAIN}){_AFTER}$")
_LAST_WORD = re.compile(rf"(?i)(?:{_EDGE}|te?mp)([^\W\d_]{{1,3}}?){_AFTER}$")


@dataclass(frozen=True)
class Heading:
    """One named column: its place in a row, its heading as written, and what that says."""

    index: int
    text: str
    name: str
    unit: str | None
    """From brackets, a units row or the like; not from the name."""
    title: str
    """The name without what tells it from an equal one."""


@functools.lru_cache(maxsize=1024)
def is_unit(text: str | None, like: str | None = None) -> bool:
    """Whether cosim knows `text` as a unit, and as one that converts to `like`."""
    try:
        return bool(convert(1.0, text or "", like) is not None if like else parse_unit(text or ""))
    except ValueError:
        return False


def name_columns(headings: list[str], units: list[str]) -> list[Heading]:
    """The columns that have a heading, each under a name of its own."""
    texts = {index: " ".join(text.split()) for index, text in enumerate(headings) if text.strip()}
    parts = {index: _name_and_unit(text) for index, text in texts.items()}
    names, headed = Counter(name for name, _ in parts.values()), Counter(texts.values())
    seen: Counter[str] = Counter()
    columns = []
    for index, (name, unit) in parts.items():
        if headed[texts[index]] > 1:
            seen[name] += 1
            name = f"{name} #{seen[name]}"
        elif names[name] > 1:  # what is in brackets tells them apart: T (left), T (right)
            name = texts[index]
            unit = unit if is_unit(unit) or name.endswith("]") else None
        if not is_unit(unit):  # [F] in "T [F] left" and "T [F] (mean)"
            inner = re.findall(r"\[([^][]*[^][\d, ][^][]*)\](?=.)", texts[index])
            unit = units[index] or next(iter(inner[-1:]), unit)
        elif is_unit(units[index], unit) and convert(1.0, units[index], unit or "") != 1:
            unit = f"{unit} or {units[index]}"  # which fits no signal
        columns.append(Heading(index, headings[index], name, unit, parts[index][0]))
    return columns


def _name_and_unit(heading: str) -> tuple[str, str | None]:
    plain = heading.translate(str.maketrans("（）［］", "()[]"))
    # The last bracket first, so that "x[2] [K]" is x[2] in K.
    for start in reversed([found.start() for found in re.finditer(r"\S[ _]*[\[(]", plain)]):
        found = _BRACKETED.fullmatch(plain, start)
        if found and _states_unit(found):
            return plain[: found.end("name")].rstrip("_"), found["unit"].strip() or None
    for form in (_RATIO, _WORDED):  # "speed km/h" is not "speed km" in hours
        if (found := form.fullmatch(plain)) and _is_meant_as_unit(found["unit"]):
            return found["name"], found["unit"]
    return heading, None


def _is_meant_as_unit(text: str) -> bool:
    return is_unit(text) and text not in ("t", "dt")  # x(t) and dx/dt are not in tonnes


def _states_unit(found: re.Match[str]) -> bool:
    """Brackets hold a unit, unless they are part of a variable's name: x[2], der(x)."""
    unit = found["unit"]
    if unit.count("(") != unit.count(")") or "[" in unit:
        return False
    if found["gap"]:
        return True
    is_index = re.fullmatch(r"[\d, ]+", unit)
    return not is_index and (
        found["open"] == "[" or (_is_meant_as_unit(unit) and "der(" not in found.string)
    )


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


def rival_unit(heading: Heading, unit: str | None, expected: str) -> str | None:
    """A unit that a heading's words may mean, other than `unit` or else the `expected` one."""
    if unit:
        gauge = heading.unit and _GAUGE.search(heading.text) and not _GAUGE.search(unit)
        return f"{unit} gauge" if gauge and is_unit(f"{unit} gauge") else None
    name = heading.title
    words = re.findall(r"[^\W_]+|%", name)
    hints = [
        *(
            f"{a}/{b}" for a, b in itertools.pairwise(words[1:]) if b in ("s", "min", "h", "hr")
        ),  # speed.km.h
        *re.findall(rf"(?i)(?<![\W_][a-z])({_PLAIN})(?=[\W\d_]|$)", name),
        *re.findall(r"\(([^\d()]+)\)", name),
        *(found[1] for found in _LAST_WORD.finditer(name)),
        *(word for word in words[1:] if len(word) > 2),
    ]
    for word in hints:
        hint = meant(word, _PLAIN_UNITS) or meant(word, _DOUBTFUL_UNITS) or word
        if is_unit(meant(word, _FOREIGN_UNITS), expected):
            return word
        if is_unit(hint, expected) and convert(1.0, hint, expected) != 1:
            return hint
    return None


def loosely(name: str) -> str:
    """A name without regard to case, spaces, underscores and Unicode forms."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def matches(columns: list[Heading], name: str) -> list[Heading]:
    """The columns that `name` may mean, by the strictest rule that finds any."""
    key = loosely(name)
    return (
        [column for column in columns if name == column.name]
        or [column for column in columns if name == column.text]
        or [column for column in columns if key in (loosely(column.name), loosely(column.text))]
        or [column for column in columns if key == loosely(column.title)]
        # INCA writes the device after a backslash.
        or [c for c in columns if key == loosely(unit_in_name(c.title.partition("\\")[0])[0])]
    )
