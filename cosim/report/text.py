"""Numbers, units and users' names, as text that is safe where it goes."""

import hashlib
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

from cosim.text import case_label

DIGITS = 4
LONGEST_FILE_NAME = 60  # four bytes for each character and a suffix fit in 255
_DEVICES = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")
_SYMBOLS = {"degC": "°C", "degF": "°F", "m3": "m³", "m2": "m²"}
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]|\r(?=\n)")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def number_format(values: Iterable[float | None]) -> str:
    """One format for numbers that are read together, so that their digits line up."""
    sizes = [abs(value) for value in values if value and math.isfinite(value)]
    if not sizes:
        return "z.0f"
    if not 1e-3 <= max(sizes) < 1e7:
        return f"z.{DIGITS - 1}g"
    if all(size == round(size) for size in sizes):
        return "z.0f"
    largest, smallest = (math.floor(math.log10(size)) for size in (max(sizes), min(sizes)))
    decimals = DIGITS - 1 - largest
    return f"z.{max(0, decimals, min(1 - smallest, decimals + 2))}f"


def level_texts(values: Iterable[float], unit: str) -> dict[float, str]:
    """A swept key's values. Those with endless digits get only enough to tell them apart."""
    levels = {value for value in values if not math.isnan(value)}

    def text(value: float, digits: int) -> str:
        if float(f"{value:.9g}") != value:
            value = float(f"{value:.{max(digits, len(str(int(abs(value)))))}g}")
        return f"{value:z.15g} {plain_unit(unit)}".strip()

    for digits in range(DIGITS, 16):
        texts = {value: text(value, digits) for value in levels}
        if len({*texts.values()}) == len(levels):
            break
    return texts


def plain_unit(unit: str) -> str:
    """A unit beside a number: nothing for a pure number."""
    return "" if unit == "1" else unit


def typeset(unit: str) -> str:
    """A unit for a picture or a page: m³/h for m3/h."""
    return re.sub("|".join(_SYMBOLS), lambda match: _SYMBOLS[match[0]], plain_unit(unit))


def heading(name: str, unit: str) -> str:
    """A column's name with its unit, as in ``time [s]``."""
    return f"{name} [{unit}]" if unit else name


def counted(count: int, noun: str) -> str:
    """As in "1 run" and "1,000 runs"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def clock(seconds: float) -> str:
    """As in 12:00:05."""
    minutes, rest = divmod(round(float(seconds), 6), 60)
    return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{'0' * (rest < 10)}{rest:.8g}"


def run_label(controller: str, case: Mapping[str, Any]) -> str:
    """A run in a sentence."""
    return f"{controller} ({case_label(case)})" if case else controller


def printable(text: str) -> str:
    """Without colour codes, and the control characters that XML forbids and terminals obey."""
    return _CONTROL.sub("\ufffd", _COLOUR.sub("", text))


def spreadsheet_text(text: str) -> str:
    """A CSV cell that a spreadsheet does not take for a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def file_names(names: Iterable[str]) -> dict[str, str]:
    """A file name for each name, which is valid and distinct on every system.

    A name that has to change gets a hash of itself, so that it never meets another.
    """
    files: dict[str, str] = {}
    taken = set()
    for name in dict.fromkeys(names):
        safe = re.sub(r"[^\w.+=,() -]", "_", name)[:LONGEST_FILE_NAME].strip(". ").lstrip("-")
        ambiguous = safe.casefold() in taken or safe.casefold().endswith(".partial")
        if not safe or safe != name or ambiguous or _DEVICES.fullmatch(safe):
            digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:6]
            safe = f"{safe.replace('.', '_') or '_'}-{digest}"
        taken.add(safe.casefold())
        files[name] = safe
    return files
