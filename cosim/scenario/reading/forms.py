"""Splits each case into numbers that may vary without changing its wiring, and its form: the rest.

The numbers are the seed, inputs that are values or schedules, parameters, and controllers' options.
Their units belong to the form.
"""

import functools
import itertools
from collections.abc import Hashable
from typing import Any

from cosim.fmi.description import no_garbage_collection
from cosim.scenario.reading import overrides
from cosim.scenario.reading.document import Document, Keys
from cosim.scenario.reading.quantities import unit_typed
from cosim.scenario.reading.replaced import is_table, spelling_of
from cosim.scenario.reading.sweep import Settings, Sweep

Numbers = dict[Keys, Any]
"""The values that may vary within one form, as they were typed."""


@no_garbage_collection()
def by_form(sweep: Sweep) -> dict[Hashable, dict[int, Numbers]]:
    """For each form that cases have, the numbers of those cases by their position."""
    forms: dict[Hashable, dict[int, Numbers]] = {}
    seen: dict[Hashable, tuple[Hashable, Numbers, dict[Keys, str]] | None] = {}
    for position, case in enumerate(sweep.cases):
        kind = tuple([(path, _kind(value)) for path, (value, _) in case.items()])
        if known := seen.get(kind):  # which spares making its document
            form, numbers, paths = known
            numbers = numbers | {keys: case[path][0] for keys, path in paths.items()}
        else:
            form, numbers = _split(document := sweep.document(position))
            if kind not in seen:
                found = _paths_of_numbers(case, document, numbers)
                seen[kind] = None if found is None else (form, numbers, found)
        forms.setdefault(form, {})[position] = numbers
    return forms


def _kind(value: Any) -> str | int:
    return id(value) if (unit := unit_typed(value)) is None else unit


def _paths_of_numbers(
    case: Settings, document: Document, numbers: Numbers
) -> dict[Keys, str] | None:
    """The path of each quantity in a case, if all are among `numbers` and no two paths meet."""
    located = {path: overrides.keys_of(document, path, place) for path, (_, place) in case.items()}
    paths = {located[path]: path for path, (x, _) in case.items() if unit_typed(x) is not None}
    meet = (a[: len(b)] == b for a, b in itertools.permutations(located.values(), 2))
    return paths if paths.keys() <= numbers.keys() and not any(meet) else None


def _split(document: Document) -> tuple[Hashable, Numbers]:
    """The form of a case's document, and its numbers."""
    form = []
    numbers: Numbers = {("seed",): document.data.get("seed", 0)}
    for key in document.data:
        if key != "seed":
            own_form, own_numbers = _split_section(key, document.parts[key])
            form.append(own_form)
            numbers.update(own_numbers)
    return tuple(form), numbers


@functools.lru_cache(maxsize=64)  # one bind after another leaves most sections as they are
def _split_section(key: str, section: Document) -> tuple[str, Numbers]:
    numbers: Numbers = {}

    def form(part: Document, keys: Keys) -> str:
        match keys:
            case ("inputs" | "parameters", _) | ("controllers" | "always", int(), "options", _):
                if (units := _units(part.data, is_schedule=keys[0] == "inputs")) is not None:
                    numbers[keys] = part.data
                    earlier = [(spelling_of(x), x.sets_unit) for x in part.earlier]
                    return f"{part.origin.label} {part.origin.is_setting} in {units} {earlier}"
            case (
                ("inputs" | "parameters" | "controllers" | "always",)
                | ("controllers" | "always", int())
                | ("controllers" | "always", int(), "options")
            ) if isinstance(part.data, dict | list):
                inner = [(at, form(part.parts[at], (*keys, at))) for at in part.keys]
                return f"{part.origin.label} {inner}"
        return part.fingerprint

    return f"{key} {form(section, (key,))}", numbers


def _units(value: Any, *, is_schedule: bool) -> str | None:
    """The unit of a quantity, or those in a schedule of them. Anything else has None."""
    if not (is_schedule and isinstance(value, dict)) or is_table(value):
        return unit_typed(value)
    units = [_units(one, is_schedule=True) for one in value.values()]
    return None if None in units else repr(units)
