"""What a column's heading says: its name and its unit."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

from cosim.tables.unit_words import is_unit, unit_in_name
from cosim.units import convert

_BRACKETED = re.compile(r"(?P<name>.*?\S)(?P<gap>[ _]*)(?P<open>\[|\((?!.*\[))(?P<unit>.*?)[\])]")
_WORDED = re.compile(r"(?P<name>.+?)(?: in | ?/ ?)(?P<unit>\S+)")
_RATIO = re.compile(
    r"(?P<name>.+?)(?: in| ?/)?[ _](?P<unit>(?:[^\s/_]{2,}|[1lLUW]|[mg](?=/s))/\S+)"
)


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
