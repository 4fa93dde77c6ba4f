"""Holds a document to its schema, and words what is wrong with it."""

import difflib
from collections.abc import Iterator
from typing import Any, TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from cosim.errors import Problems, suggestion
from cosim.scenario.reading.document import Document, Keys, Place
from cosim.scenario.reading.schema import Section

Shape = TypeVar("Shape", bound=Section)

_WANTED = {
    "model_type": "keys with values, as in {key: value}",
    "dict_type": "keys with values, as in {key: value}",
    "list_type": "a list, as in [a, b]",
    "string_type": "a name",
    "float_type": "a bare number",
    "int_type": "a whole number",
    "bool_type": "true or false",
}


def validate(shape: type[Shape], document: Document, problems: Problems) -> tuple[Shape, Place]:
    """The document as a `shape`, and its top.

    A mistyped key is noted and then read as it was meant, so that the mistakes below it and beside
    it are found in the same go. Anything else raises `InputError`.
    """
    while True:
        try:
            return shape.model_validate(document.data), document.top
        except ValidationError as failure:
            errors = failure.errors()
        typos = [error for error in errors if error["type"] == "extra_forbidden"]
        before = document
        for error in (typos or errors)[:100]:
            keys = _keys(before.data, error)
            known = _known_keys(shape, error["loc"])
            problems.add(Place(before, keys), _message(error, known))
            if typos:
                document = document.with_value(keys, None, before.top)
                taken = _parent(document.data, keys)
                for meant in difflib.get_close_matches(str(keys[-1]).lower(), known, n=1):
                    if meant not in taken:
                        source = Place(before, keys)
                        document = document.with_value((*keys[:-1], meant), error["input"], source)
        if not 0 < len(typos) <= 100 or document.data == before.data:
            problems.raise_any()


def _keys(data: Any, error: ErrorDetails) -> Keys:
    """The part of pydantic's location that is in the document; the rest comes from short forms."""
    keys = []
    for key in error["loc"]:
        listed = isinstance(data, list) and isinstance(key, int)
        if listed or (isinstance(data, dict) and key in data):
            keys.append(key)
            data = data[key]
    return tuple(keys)


def _parent(data: Any, keys: Keys) -> Any:
    for key in keys[:-1]:
        data = data[key]
    return data


def _known_keys(shape: type[Section], location: Keys) -> list[str]:
    fields = {field.alias or name: field for name, field in shape.model_fields.items()}
    for position, key in enumerate(location[:-1]):
        if key in fields and (inner := list(_shapes(fields[str(key)].annotation))):
            rest = location[position + 1 :]
            chosen = inner[0] if "<mapping>" not in rest else inner[-1]
            named = "dict[" in str(fields[str(key)].annotation).partition("cosim")[0]
            return _known_keys(chosen, rest[1:] if named else rest)
    return list(fields)


def _shapes(annotation: Any) -> Iterator[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for argument in get_args(annotation):
        yield from _shapes(argument)


def _message(error: ErrorDetails, known: list[str]) -> str:
    names = [key for key in error["loc"] if isinstance(key, str) and key[:1] not in ("", "<")]
    name = names[-1] if names else "this"
    if error["type"] == "extra_forbidden":
        return f"no key {name!r}; {suggestion(name, known)}"
    if error["type"] == "missing":
        return f"the key {name!r} is missing; add it"
    if error["type"] == "value_error":  # one of our own validators, with cause and remedy
        return str(error["ctx"]["error"])
    wanted = _WANTED.get(error["type"])
    remedy = f"write {wanted}" if wanted else error["msg"].replace("Input should", "it should")
    return f"{name} cannot be {error['input']!r:.60}; {remedy}"
