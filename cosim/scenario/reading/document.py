"""Plain data that remembers where each piece came from."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from cosim.errors import InputError, suggestion

DEEPEST = 20

Keys = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Origin:
    """A line of a file, a command-line option or a dict, and the folder that paths start from."""

    label: str
    folder: Path
    line: int | None = None


@dataclass(frozen=True)
class Document:
    """Nested dicts and lists. What has no origin of its own has that of its parent."""

    data: dict[str, Any]
    origins: Mapping[Keys, Origin]

    @property
    def top(self) -> "Place":
        """The place of the whole."""
        return Place(self, ())

    def with_value(self, keys: Keys, value: Any, source: "Place") -> "Document":
        """A copy in which `keys` hold `value`, which stands at `source`; None removes the key."""
        origins = {at: origin for at, origin in self.origins.items() if at[: len(keys)] != keys}
        origins[keys[: _existing(self.data, keys[:-1]) + 1]] = origins[keys] = source.origin
        if isinstance(value, dict | list):
            origins.update({keys + at: origin for at, origin in source.below().items()})
        return Document(_replaced(self.data, keys, value), origins)

    def merged(self, other: "Document", by_entry: frozenset[str]) -> "Document":
        """A copy with the keys of `other`. Those in `by_entry` keep the entries that it lacks."""
        result = Document(self.data, {**self.origins, (): other.origins[()]})
        for key, value in other.data.items():
            if key in by_entry and isinstance(value, dict) and isinstance(self.data.get(key), dict):
                inherited = {name: one for name, one in self.data[key].items() if name not in value}
                entries = self.data[key] | value
                kept = {
                    name: x for name, x in entries.items() if x is not None or name in inherited
                }
                origins = {
                    (key, *at): origin
                    for at, origin in (self.top / key).below().items()
                    if at and at[0] in inherited
                }
                origins |= {(key, name): (self.top / key / name).origin for name in inherited}
                result = result.with_value((key,), kept, other.top / key)
                result = Document(result.data, {**result.origins, **origins})
            else:
                result = result.with_value((key,), value, other.top / key)
        return result


def _existing(data: Any, keys: Keys) -> int:
    """How many of `keys` lead to something."""
    if keys and (isinstance(data, list) or (isinstance(data, dict) and keys[0] in data)):
        return 1 + _existing(data[keys[0]], keys[1:])  # type: ignore[index]
    return 0


def _replaced(data: Any, keys: Keys, value: Any) -> Any:
    key = keys[0]
    if isinstance(data, list) and isinstance(key, int):
        copy: Any = list(data)
    else:
        copy = dict(data) if isinstance(data, dict) else {}
        copy.setdefault(key, None)
    copy[key] = _replaced(copy[key], keys[1:], value) if keys[1:] else value
    if copy[key] is None and "options" not in keys[:-1]:
        del copy[key]
    return copy


@dataclass(frozen=True, slots=True, eq=False)
class Place:
    """A position in a document. As text, it is what an error message starts with."""

    document: Document
    keys: Keys

    def __truediv__(self, key: str | int) -> "Place":
        return self if key == "" else Place(self.document, (*self.keys, key))

    @property
    def origin(self) -> Origin:
        """Its own, or its nearest parent's."""
        keys = self.keys
        while keys not in self.document.origins:
            keys = keys[:-1]
        return self.document.origins[keys]

    def below(self) -> dict[Keys, Origin]:
        """The origins of what it holds, relative to it."""
        depth = len(self.keys)
        found = self.document.origins.items()
        return {at[depth:]: origin for at, origin in found if at[:depth] == self.keys}

    def __str__(self) -> str:
        origin = self.origin
        if origin.line:
            return f"{origin.label}:{origin.line}"
        if origin.label.startswith("--") or not self.keys:
            return origin.label
        return f"{origin.label}: {'.'.join(map(str, self.keys))}"

    def path(self, name: str) -> Path:
        """The path that `name` means here, whichever way its slashes lean."""
        return Path(
            os.path.normpath(self.origin.folder / Path(name.replace("\\", "/")).expanduser())
        )

    def file(self, name: str) -> Path:
        """The file that `name` means here; `ValueError` if there is none."""
        path = self.path(name)
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on absurd names)
            others = [one.name for one in path.parent.glob("*") if one.suffix == path.suffix]
            remedy = suggestion(path.name, others) if others else "mend the path"
            raise ValueError(f"no file {name!r} in {self.origin.folder}; {remedy}")
        return path


def from_python(data: Mapping[Any, Any], label: str) -> Document:
    """A document from a dict. Its paths start from the working folder."""
    return Document(_plain(data, label, DEEPEST), {(): Origin(label, Path.cwd())})


def _plain(value: Any, label: str, depth: int) -> Any:
    """`value` as YAML would have given it. A controller's options stay as they are."""
    if not depth:
        raise InputError(f"{label}: nested more than {DEEPEST} deep; flatten it")
    if isinstance(value, Mapping):
        return {
            str(key): entry if key == "options" else _plain(entry, label, depth - 1)
            for key, entry in value.items()
        }
    if isinstance(value, list | tuple | range):
        return [_plain(entry, label, depth - 1) for entry in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, timedelta):
        return f"{value.total_seconds()} s"
    return value.tolist() if type(value).__module__ == "numpy" else value
