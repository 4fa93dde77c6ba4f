"""What ``--vary`` says: a path, and the range of its values."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cosim.errors import InputError, Problems
from cosim.studies.options import as_list
from cosim.units import parse_quantity, parse_unit, split_quantity

MOST_PATHS = 100
DIGITS = 5
"""Of a value that a search proposes, counted against its range."""
_WORDS = re.compile(r"(.*?)((?:\s+(?:log|linear|integer))*)\s*", re.DOTALL)
_JUDGING = ("sweep", "extends", "expect", "check", "name", "description", "plots", "timeout")


@dataclass(frozen=True)
class Variation:
    """One path and its range. A *share* is a position in the range, from 0 to 1."""

    path: str
    low: float
    high: float
    unit: str = ""
    """As it was typed, or else the one that bare numbers are in, if that is known."""
    log: bool = False
    """Whether equal shares are equal factors."""
    integer: bool = False
    present: float | None = None
    """The first scenario's own value, if it has one. It may lie outside the range."""

    def at(self, share: float) -> float:
        """The value at a share, to full precision. Each integer has a part of equal length."""
        low, high = self._ends
        return self.clipped(low * (high / low) ** share if self.log else low + share * (high - low))

    def rounded_at(self, share: float) -> float:
        """The same, with no more digits than a person would care to read."""
        value = self.at(share)
        if self.integer or not 0 < share < 1:
            return value if self.integer else (self.high if share > 0 else self.low)
        size = min(self.high - self.low, value) if self.log else self.high - self.low
        return self.clipped(round(value, DIGITS - 1 - math.floor(math.log10(size))) + 0.0)

    def share(self, value: float) -> float:
        """The share of a value; that of the nearer end, if it lies outside the range."""
        (low, high), value = self._ends, min(max(value, self.low), self.high)
        if self.log:
            return math.log(value / low) / math.log(high / low)
        return (value - low) / (high - low)

    def clipped(self, value: float) -> float:
        """The nearest value of the range."""
        return min(max(round(value) if self.integer else float(value), self.low), self.high)

    def written(self, value: float) -> float | str:
        """A value as a scenario holds it, with every digit."""
        number = round(value) if self.integer else float(value)
        return f"{number!r} {self.unit}" if self.unit else number

    def shown(self, value: float | None) -> str:
        """A value in a sentence or a table."""
        return "unknown" if value is None else f"{value:.6g} {self.unit}".strip()

    @property
    def _ends(self) -> tuple[float, float]:
        return (self.low - 0.5, self.high + 0.5) if self.integer else (self.low, self.high)


def read_ranges(vary: Any) -> list[Variation]:
    """From texts such as ``path=5 cm3..9 cm3``, or a dict of ranges or pairs of ends by path."""
    problems, found = Problems(), dict[str, Variation]()
    entries = [x for one in as_list(vary) for x in _entries(one)]
    if len(entries) > MOST_PATHS:
        raise InputError(f"--vary: {len(entries)} paths are too many; vary {MOST_PATHS} at most")
    for path, given in entries:
        with problems.at(f"--vary {path}"):
            if path in found:
                raise ValueError("this path is varied twice; give it one range")
            if path.partition(".")[0] in _JUDGING:
                raise ValueError("this changes nothing in a run; vary another path")
            found[path] = _variation(path, given)
    problems.raise_any()
    return list(found.values())


def _entries(given: Any) -> list[tuple[str, Any]]:
    if isinstance(given, Mapping):
        return [(str(path), ends) for path, ends in given.items()]
    path, _, ends = str(given).partition("=")
    return [(path.strip(), ends)]


def _variation(path: str, given: Any) -> Variation:
    words: list[str] = []
    if isinstance(given, str) and (match := _WORDS.fullmatch(given)):
        given, words = re.split(r"\.{2,}", match[1]), match[2].split()
        if "..." in match[1]:  # 0...5 may end at 5 or at .5
            given = None
    if not isinstance(given, list | tuple) or len(given) != 2 or "" in given:
        raise ValueError("this is no range; write PATH=LOW..HIGH, as in inputs.airflow=200..600")
    ends = [one.strip() if isinstance(one, str) else one for one in given]
    spelling = split_quantity(ends[0])[1] or split_quantity(ends[1])[1]
    unit = parse_unit(spelling) if spelling else None
    low, high = (parse_quantity(end, unit) for end in ends)
    if not 0 < high - low < math.inf:
        raise ValueError(f"the range from {low:g} to {high:g} is empty; put the lower end first")
    if "log" in words and (low <= 0 or "linear" in words):
        raise ValueError("a log scale needs both ends above 0; raise the lower, or leave out `log`")
    if "integer" in words and not (low.is_integer() and high.is_integer()):
        raise ValueError("the ends are no integers; round them, or leave out `integer`")
    # An input or a time is no factor, however wide its range is.
    is_factor = not path.startswith("inputs.") and not (unit and unit.offset)
    log = "log" in words or ("linear" not in words and is_factor and 0 < 10 * low <= high)
    return Variation(path, low, high, spelling, log, "integer" in words)
