"""Changes to a scenario by the paths that `--set` and sweeps take."""

import contextlib
import difflib
from dataclasses import replace
from typing import Any

from cosim.errors import InputError, suggestion
from cosim.scenario.reading import schema
from cosim.scenario.reading.controllers import name_of
from cosim.scenario.reading.document import Document, Keys, Place
from cosim.scenario.reading.replaced import remembering
from cosim.scenario.reading.schema.base import listed
from cosim.scenario.reading.schema.plants import ValidityEntry

_BY_SIGNAL: dict[str, type[schema.Section] | None] = {
    **dict.fromkeys(["inputs", "parameters", "sweep", "rename", "set", "tolerances"]),
    "sensors": schema.SensorEntry,
    "signals": schema.FormulaEntry,
    "actuators": schema.Actuator,
    "valid": ValidityEntry,
}
"""The sections whose names may hold dots, each with the keys that a path may end in."""
_LISTS = ("controllers", "always")


def with_setting(document: Document, path: str, value: Any, source: Place) -> Document:
    """A copy with `value` at a dotted path. A list's entry goes by its name, or its position."""
    document, keys = _located(document, path, source)
    if keys[-2:-1] == ("plants",) and isinstance(value, int | float):  # no part, but a mistyped key
        keys = (*keys[:-2], keys[-1])
    if "parameters" in keys:
        source = Document(None, replace(source.origin, is_setting=True), {}).top
    return remembering(document.with_value(keys, value, source), document)


def with_controller(document: Document, entry: Any, source: Place) -> Document:
    """A copy that lists `entry`, in place of a namesake. A listed name alone changes nothing."""
    entries = listed(document.data.get("controllers"))
    names = [name_of(one) for one in entries]
    if entry in names:
        return document
    if name_of(entry) not in names:
        entries, names = [*entries, entry], [*names, name_of(entry)]
    document = document.with_value(("controllers",), entries, document.top / "controllers")
    return document.with_value(("controllers", names.index(name_of(entry))), entry, source)


def unswept(document: Document, path: str) -> Document:
    """A copy that does not sweep `path`, as when the command line has fixed its value."""
    sweep = document.data.get("sweep")
    if not isinstance(sweep, dict):
        return document
    cases = [case for case in listed(sweep.get("cases")) if isinstance(case, dict)]
    if any(path in case for case in cases):
        rest = ({key: value for key, value in case.items() if key != path} for case in cases)
        distinct = list({repr(case): case for case in rest}.values())
        document = document.with_value(
            ("sweep", "cases"), distinct, document.top / "sweep" / "cases"
        )
    if path in sweep:
        document = document.with_value(("sweep", path), None, document.top)
        if not sweep.keys() - {path, "samples", "cases"}:  # nothing is left to draw
            document = document.with_value(("sweep", "samples"), None, document.top)
    return document


def swept_keys(document: Document) -> dict[str, Keys]:
    """Where each swept path leads, of those that lead anywhere without the others."""
    sweep, found = document.data.get("sweep"), {}
    if not isinstance(sweep, dict):
        return {}
    cases = (case for case in listed(sweep.get("cases")) if isinstance(case, dict))
    for path in dict.fromkeys(path for settings in (sweep, *cases) for path in settings):
        with contextlib.suppress(InputError):
            found[path] = keys_of(document, str(path), document.top)
    return {path: keys for path, keys in found.items() if path not in ("samples", "cases", "name")}


def ending_sweeps(
    document: Document, written: Keys, source: Place, restates: Document | None = None
) -> Document:
    """A copy whose sweep does not overwrite what has been `written` after it.

    A path that has got one value is no longer swept, unless it lies within what was written and
    only `restates` the value of an earlier document. A part of a swept value is refused.
    """
    for path, keys in swept_keys(document).items():
        if keys[: len(written)] == written:
            value = document.at(keys).data
            if keys == written or value not in (None, restates and restates.at(keys).data):
                document = unswept(document, path)
        elif written[: len(keys)] == keys and document.at(written).data is not None:
            raise InputError(
                f"{source}: the sweep of {path} would replace this value; change it in the "
                f"sweep, or end that by giving {path} one value"
            )
    return document


def keys_of(document: Document, path: str, source: Place) -> Keys:
    """Where a dotted path leads."""
    return _located(document, path, source)[1]


def _located(document: Document, path: str, source: Place) -> tuple[Document, Keys]:
    """The keys of a path, in a copy in which the short forms on its way are spelt out."""
    keys: Keys = ()
    node: Any = document.data
    rest = path.split(".")
    if not all(rest):
        raise InputError(f"{source}: {path!r} is no path; write one such as inputs.airflow")
    while rest:
        if len(keys) == 1 and keys[0] in _LISTS and not isinstance(node, list):
            node = listed(node)
            document = document.with_value(keys, node, Place(document, keys))
        elif isinstance(node, str | type) and (
            (keys[0] in (*_LISTS, "plant") and len(keys) < 3) or keys[-2:-1] == ("plants",)
        ):
            node = {"use": node}
            document = document.with_value(keys, node, Place(document, keys))
        if _names_a_part(keys, node, rest[0]):
            rest = ["plants", *rest]
        key, rest = _next_key(node, keys, rest, source)
        keys = (*keys, key)
        found = isinstance(node, list) or (isinstance(node, dict) and key in node)
        node = node[key] if found else None
    return document, keys


def _names_a_part(keys: Keys, node: Any, key: str) -> bool:
    """Whether a path goes on into a system, as plant.cabin.step does with `plant: car`."""
    if keys[:1] != ("plant",) or key in schema.PlantEntry.model_fields:
        return False
    if len(keys) == 1:
        return isinstance(node, dict) and bool({"use", "fmu"} & node.keys())
    is_named = len(keys) == 2 and keys[1] not in schema.PlantEntry.model_fields
    return is_named or keys[-2] == "plants"


def _has_name(entry: object) -> bool:
    return not isinstance(entry, dict) or bool(entry.get("name") or entry.get("use"))


def _next_key(node: Any, keys: Keys, rest: list[str], source: Place) -> tuple[str | int, list[str]]:
    """Names may hold dots themselves, so the longest one that exists wins."""
    known: dict[str, str | int] = {}
    if isinstance(node, list):
        known = {str(position): position for position in range(len(node))}
        known |= {name_of(entry): n for n, entry in enumerate(node) if _has_name(entry)}
    elif isinstance(node, dict):
        known = {key: key for key in node}
    for count in range(len(rest), 0, -1):
        if (name := ".".join(rest[:count])) in known:
            return known[name], rest[count:]
    if isinstance(node, list):
        names = [name for name in known if not name.isdigit()] or known
        raise InputError(f"{source}: {keys[-1]} has no {rest[0]!r}; {suggestion(rest[0], names)}")
    count = _length_of_name(keys, rest)
    return ".".join(rest[:count]), rest[count:]


def _length_of_name(keys: Keys, rest: list[str]) -> int:
    """How many words a new entry's name has. A signal's may have many, as in room.wall.T."""
    if not keys or "options" in keys or keys[-1] not in _BY_SIGNAL:
        return 1
    own = schema.PortEntry if keys[-1] == "inputs" and len(keys) > 1 else _BY_SIGNAL[str(keys[-1])]
    is_key = (
        own and len(rest) > 1 and difflib.get_close_matches(rest[-1], own.model_fields, 1, 0.75)
    )
    return len(rest) - bool(is_key)
