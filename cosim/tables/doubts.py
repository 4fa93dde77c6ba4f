"""Refuses a column if its name, another column or a line of text may change what it means."""

import itertools
import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from cosim.errors import InputError
from cosim.tables import unit_words
from cosim.tables.cells import distinct, matching, refuse, select
from cosim.tables.headings import Heading
from cosim.tables.numbers import is_number
from cosim.tables.sentinels import sentinels, stand_for
from cosim.tables.sheet import Sheet
from cosim.tables.unit_words import UNIT_LABEL, differs, hint_in, is_unit
from cosim.trace import Array
from cosim.units import parse_unit

MOST_LABELS = 100  # different cells of a column of text that are looked at
_CHANNELS = re.compile(
    r"(?i)_?(?:channel|kanal|signal|sensor|variable|parameter|quantity|tag|field|metric|)"
    r"[ _]?(?:name|id)?"
)
_FLAGS = {"valid": "(?i:0|false|no)", "quality": "(?i:bad.*|invalid)"}
_VALUES = re.compile(r"(?i)_?(?:value|val|(?:mess)?wert|reading|measurement|data)")


def check_unit(sheet: Sheet, column: Heading, unit: str | None, expected: str) -> None:
    """Refuse a column that may be in another unit than its own, or else the `expected` one."""
    taken = unit or expected
    if hint := unit_words.gauge_hint(column.text, sheet.notes, taken):
        hints = [(sheet.header, hint)]
    elif unit:
        return
    else:
        hints = hints_for(sheet, column, taken)
    for place, hint in (found for found in hints if differs(found[1], taken)):
        if sheet.settings.spelling != "key":
            remedy = f"end its heading with its unit in brackets: [{hint}] or [{taken}]"
        elif is_unit(hint, taken):
            remedy = f"give `unit: {hint}` or `unit: {taken}`"
        else:
            remedy = f"give `unit: {taken}`, and a `scale` if its numbers need one"
        raise InputError(f"{place}: {column.name!r} may be in {hint}; {remedy}")


def hints_for(sheet: Sheet, column: Heading, like: str) -> list[tuple[str, str]]:
    """The units of one kind that a column without a unit may be in, after their places."""
    named = unit_words.hints_in_name(name := column.title, like)
    possible = (one for one in named if unit_words.may_hold(name, one, _numbers(sheet, column)))
    beside = hints_beside(sheet, column, like, _remarks(sheet, column))
    return [*((sheet.header, one) for one in possible), *beside]


def check_scale(sheet: Sheet, column: Heading) -> None:
    """Refuse a column whose numbers may lack a factor."""
    factors = [one for one in _neighbours(sheet) if one.title.lower() in ("scale", "factor")]
    notes = {
        f"{one.title} {sheet.first_cell(one.index)}": sheet.header
        for one in factors
        if one != column
    }
    found = [(sheet.header, unit_words.SCALED_NAME.search(column.title))]
    found += ((at, unit_words.SCALED_NOTE.search(one)) for one, at in (notes | sheet.notes).items())
    said = [(place, words[0].strip(" _")) for place, words in found if words]
    for place, words in said:
        remedy = "save the true values, or delete those words if they do not apply"
        if sheet.settings.spelling == "key":
            remedy = "give the factor, as in `scale: 0.1`, or `scale: 1` if there is none"
        raise InputError(f"{place}: {column.name!r} may be scaled ({words}); {remedy}")


def check_measured(
    sheet: Sheet, column: Heading, values: Array, unit: str | None, plausible: tuple[float, float]
) -> None:
    """Refuse a number that stands for no value: by its place, a line of text or a flag."""
    named = (found[1] for note in sheet.notes for found in unit_words.NAMED_MARK.finditer(note))
    odd = sentinels(values, unit, plausible) | stand_for(
        values, [one for one in named if one != "0"]
    )
    spelt = sheet.settings.spelt
    measured = f"{spelt('missing_value', 'none')} if it was measured"
    with sheet.placing(column):
        if odd.any():
            cause = "looks like a logger's mark for no value"
            mark = spelt("missing_value", f"{values[odd.argmax()]:.10g}")
            refuse(odd, sheet.trimmed(column), f"{cause}; give {mark} if it is one, and {measured}")
        for stem, (flag, bad) in itertools.product(("", f"{column.title}_"), _FLAGS.items()):
            flags = sheet.by_name.get(stem + flag) or sheet.by_name.get(stem + flag.title())
            if flags and flags != column and not sheet.clocks:
                flagged = matching(sheet.trimmed(flags), bad) & ~np.isnan(values)
                remedy = f"empty the cell, or give {measured}"
                refuse(flagged, sheet.trimmed(column), f"is flagged in {flags.name!r}; {remedy}")


def check_last_cell(sheet: Sheet, column: Heading, values: Array) -> None:
    """Refuse a file that ends in the first digits of a number, as when its logger died."""
    if sheet.ends_line or column.index < len(sheet.cells) - 1 or len(values) < 4:
        return
    *before, last = (cell.strip() for cell in sheet.cells[column.index][-11:].to_pylist())
    logged = len(values) > 20 or all(re.search(r"[.,]\d\d", cell) for cell in before)
    if logged and values[-1] and len(last) < min(map(len, before)):
        reach = 3 * abs(np.diff(values[-11:-1])).max()
        lost = 10.0 ** np.arange(len(before[-1]) - len(last) + 1)  # the places of missing digits
        misses = abs(values[-1] * lost - values[-2])
        if misses[0] > reach and (misses < reach + lost).any():
            raise InputError(
                f"{sheet.path}:{sheet.line(len(values) - 1)}: the file ends in {last!r}, which "
                "looks cut off; delete the row, or end it with a line break if it is whole"
            )


def check_one_channel(sheet: Sheet, column: Heading, rows: NDArray[np.intp]) -> None:
    """Refuse rows in which a column holds values in several units, or of several channels."""
    found = []
    for index in () if column.unit else _unit_columns(sheet, column):
        units = {parse_unit(cell): cell for cell in filter(_is_unit, _labels(sheet, index, rows))}
        found.append(list(units.values()))
    for naming in (one for one in _neighbours(sheet) if _CHANNELS.fullmatch(one.title)):
        sensors = naming.index in sheet.worded and re.match("(?i)sensor|channel", naming.title)
        turns = np.diff(distinct(select(sheet.cells[naming.index], rows))[1]) != 0
        if (sensors and 2 * turns.sum() > len(rows)) or _VALUES.fullmatch(column.title):
            found.append(_labels(sheet, naming.index, rows))
    for one, other, *_ in (labels for labels in found if len(labels) > 1):
        raise InputError(
            f"{sheet.header}: {column.name!r} holds rows of {one!r} and of {other!r}; "
            "give each channel a column of its own, in one unit"
        )


def hints_beside(
    sheet: Sheet, column: Heading, like: str, remarks: Iterable[str] = ()
) -> Iterator[tuple[str, str]]:
    """The units that a column of units or a line of text may give a column, after their places."""
    for index in _unit_columns(sheet, column):
        for cell in _labels(sheet, index):
            is_own = index == column.index + 1 and len(cell) > 1 and _is_unit(cell)
            if hint := hint_in(cell, like) or (is_own and cell):
                yield sheet.header, hint
    if notes := dict.fromkeys(remarks, sheet.header) | sheet.notes:
        name, values = column.title.lower(), _numbers(sheet, column)
        others = {one.title.lower() for one in sheet.columns} - {name}
        for note, place in notes.items():
            hints = unit_words.hints_in_note(note, like, name, others, values)
            yield from ((place, hint) for hint in hints)


def _neighbours(sheet: Sheet) -> list[Heading]:
    """The columns that may say something of another."""
    return [] if sheet.clocks else sheet.columns


def _numbers(sheet: Sheet, column: Heading) -> Array:
    try:
        return sheet.parsed(column, sheet.settings.missing_value or ())
    except InputError:  # reported when the numbers are asked for
        return np.full(1, np.nan)


def _remarks(sheet: Sheet, column: Heading) -> Iterator[str]:
    """Its comment; and cells of text and headings of empty columns, unless one gives the unit."""
    yield from sheet.remarks.get(column.index, "").splitlines()
    if not any(_labels(sheet, index) for index in _unit_columns(sheet, column)):
        for index in sheet.worded:
            heading, labels = sheet.layout.headings[index], _labels(sheet, index)
            if not (labels and UNIT_LABEL.search(heading)):
                yield from (cell for cell in labels or [heading] if len(cell) > 1)


def _unit_columns(sheet: Sheet, column: Heading) -> list[int]:
    """The columns that may hold a column's unit: its own, or else all that are headed so."""
    if sheet.clocks:
        return []
    headed = (one for one in sheet.columns if UNIT_LABEL.search(one.title))
    stems = {one.index: UNIT_LABEL.sub("", one.title).strip(" _.-") for one in headed}
    own = [index for index, stem in stems.items() if stem == column.title]
    if not own and (after := column.index + 1) < len(sheet.cells):
        cell = sheet.first_cell(after).strip("[]() ")
        # Under another heading, F or K may as well be a gear or a mode.
        named = sheet.layout.headings[after].strip() and after not in stems
        own = [after] * (_is_unit(cell) and (len(cell) > 1 or not named))
    return own or [index for index, stem in stems.items() if stem not in sheet.by_name]


def _labels(sheet: Sheet, index: int, rows: NDArray[np.intp] | None = None) -> list[str]:
    cells = sheet.cells[index] if rows is None else select(sheet.cells[index], rows)
    return [*filter(None, pc.unique(pc.utf8_trim(cells, "[]() "))[:MOST_LABELS].to_pylist())]


def _is_unit(cell: str) -> bool:
    return not is_number(cell) and is_unit(cell)
