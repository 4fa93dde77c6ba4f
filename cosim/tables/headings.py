"""Column names and units from a header, and the forgiving match of a name to a column."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

from cosim.units import parse_unit

_BRACKETED = re.compile(r"(?P<name>.*?\S)(?P<gap>[ _]*)(?P<open>\[|\((?!.*\[))(?P<unit>.*?)[\])]")
_WORDED = re.compile(r"(?P<name>.+?)(?: in | ?/ ?)(?P<unit>\S+)")


@dataclass(frozen=True)
class Column:
    """One named column: its place in a row, its heading as written, and what that says."""

    index: int
    heading: str
    name: str
    unit: str | None


def is_unit(text: str) -> bool:
    """Whether cosim knows `text` as a unit."""
    try:
        parse_unit(text)
    except ValueError:
        return False
    return True


def unbracketed(cell: str) -> str:
    """A cell of a units row, without the brackets around it."""
    return re.sub(r"^[\[(](.*)[\])]$", r"\1", cell.strip()).strip()


def name_columns(headings: list[str], units: list[str]) -> list[Column]:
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
            unit = unit if unit and (is_unit(unit) or name.endswith("]")) else None
        if units[index] and not (unit and is_unit(unit)):
            unit = units[index]
        columns.append(Column(index, headings[index], name, unit))
    return columns


def _name_and_unit(heading: str) -> tuple[str, str | None]:
    plain = heading.translate(str.maketrans("（）［］", "()[]"))
    # The last bracket first, so that "x[2] [K]" is x[2] in K.
    for start in reversed([found.start() for found in re.finditer(r"\S[ _]*[\[(]", plain)]):
        found = _BRACKETED.fullmatch(plain, start)
        if found and _states_unit(found):
            return plain[: found.end("name")].rstrip("_"), found["unit"].strip() or None
    if (found := _WORDED.fullmatch(plain)) and is_unit(found["unit"]):
        return found["name"], found["unit"]
    return heading, None


def _states_unit(found: re.Match[str]) -> bool:
    """Brackets hold a unit, unless they are part of a variable's name: x[2], der(x)."""
    unit = found["unit"]
    if unit.count("(") != unit.count(")") or "[" in unit:
        return False
    if found["gap"]:
        return True
    is_index = re.fullmatch(r"[\d, ]+", unit)
    return not is_index and (found["open"] == "[" or (is_unit(unit) and "der(" not in found.string))


def loosely(name: str) -> str:
    """A name without regard to case, spaces, underscores and Unicode forms."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name).casefold())


def matches(columns: list[Column], name: str) -> list[Column]:
    """The columns that `name` may mean, by the strictest rule that finds any."""
    key = loosely(name)
    return (
        [column for column in columns if name == column.name]
        or [column for column in columns if name == column.heading]
        or [column for column in columns if key in (loosely(column.name), loosely(column.heading))]
        or [c for c in columns if key == loosely(_name_and_unit(c.heading.strip())[0])]
    )
