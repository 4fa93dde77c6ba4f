"""Plain data that remembers where each piece came from."""

import copy
import hashlib
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path, PurePath
from typing import Any

from cosim.errors import InputError, suggestion

DEEPEST = 20

Keys = tuple[str | int, ...]


@dataclass(eq=False, slots=True)
class Origin:
    """A line of a file, a command-line option or a dict, and the folder that paths start from.

    Each reading of them makes new ones, so that what they name can be told from an earlier one.
    """

    label: str
    folder: Path
    line: int | None = None
    is_setting: bool = False
    """Whether it is a parameter's value from ``--set`` or a sweep."""


@dataclass(eq=False, slots=True)
class Document:
    """A value and its origin, and the same for each entry of it. None is ever changed."""

    data: Any
    origin: Origin
    parts: Mapping[str | int, "Document"]
    """By key, or by position. A key that was removed stays here, to say where that was done."""
    earlier: tuple["Document", ...] = ()
    """For an input or a parameter, those that it replaces, one for each unit and oldest first."""
    sets_unit: bool = False
    """Whether its own unit counts, and not theirs, as in a scenario that extends another."""
    _fingerprint: str = ""

    @property
    def top(self) -> "Place":
        """The place of the whole."""
        return Place(self, ())

    @property
    def keys(self) -> Iterable[Any]:
        """Those of its entries, if it is a dict or a list."""
        return _keys(self.data)

    @property
    def fingerprint(self) -> str:
        """Equal only for the same data from the same places. An object counts by its identity."""
        if not self._fingerprint:
            if isinstance(self.data, dict | list):
                content = repr([(key, self.parts[key].fingerprint) for key in self.keys])
            else:
                content = repr(self.data) if is_plain(self.data) else f"at {id(self.data)}"
            text = f"{self.origin} {type(self.data)} {content}"
            text += "".join(one.fingerprint for one in self.earlier)
            self._fingerprint = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
        return self._fingerprint

    def with_value(self, keys: Keys, value: Any, source: "Place") -> "Document":
        """A copy in which `keys` hold `value`, which stands at `source`; None removes the key."""
        return self._with(keys, source.part.holding(value))

    def holding(self, value: Any) -> "Document":
        """`value` in place of this one. Its entries stand where this one's namesakes do."""
        if value is self.data:
            return self
        if not isinstance(value, dict | list):
            return Document(value, self.origin, {})
        blank = Document(None, self.origin, {})
        parts = {key: self.parts.get(key, blank).holding(value[key]) for key in _keys(value)}
        return Document(value, self.origin, parts)

    def at(self, keys: Keys) -> "Document":
        """What `keys` lead to. If that is nothing, it has the origin of its nearest parent."""
        found = self
        for key in keys:
            if key not in found.parts:
                return Document(None, found.origin, {})
            found = found.parts[key]
        return found

    def merged(self, other: "Document", by_entry: Collection[str] = ()) -> "Document":
        """A copy with the keys of `other`. Those in `by_entry` keep the entries that it lacks."""
        result = Document(self.data, other.origin, self.parts)
        for key in other.data:
            old, new = self.at((key,)), other.parts[key]
            if key in by_entry and isinstance(old.data, dict) and isinstance(new.data, dict):
                new = old.merged(new)
            result = result._with((key,), new)
        return result

    def _with(self, keys: Keys, new: "Document") -> "Document":
        key = keys[0]
        in_list = isinstance(self.data, list) and isinstance(key, int)
        data: Any = self.data.copy() if in_list or isinstance(self.data, dict) else {}
        if len(keys) > 1:
            inner = self.parts[key] if in_list or key in data else Document(None, new.origin, {})
            new = inner._with(keys[1:], new)
        parts = {**self.parts, key: new}
        data[key] = new.data
        if new.data is None:
            del data[key]
            if in_list:
                parts = dict(enumerate(one for at, one in parts.items() if at != key))
        return Document(data, self.origin, parts)


def _keys(data: dict[str, Any] | list[Any]) -> Iterable[Any]:
    return data if isinstance(data, dict) else range(len(data))


def is_plain(value: object) -> bool:
    """Whether a value is nothing but names, numbers and paths, in dicts and lists."""
    if isinstance(value, dict):
        return all(map(is_plain, value.items()))
    if isinstance(value, list | tuple):
        return all(map(is_plain, value))
    return isinstance(value, str | int | float | PurePath | None)


@dataclass(eq=False, slots=True)
class Place:
    """A position in a document. As text, it is what an error message starts with."""

    document: Document
    keys: Keys

    def __truediv__(self, key: str | int) -> "Place":
        return self if key == "" else Place(self.document, (*self.keys, key))

    @property
    def part(self) -> Document:
        """What stands here."""
        return self.document.at(self.keys)

    @property
    def origin(self) -> Origin:
        """Its own, or its nearest parent's."""
        return self.part.origin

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
    return named(label).part.holding(_plain(data, label, DEEPEST))


def named(label: str) -> Place:
    """The place of something that was given outside any file, such as an option."""
    return Document(None, Origin(label, Path.cwd()), {}).top


def _plain(value: Any, label: str, depth: int) -> Any:
    """`value` as YAML would have given it."""
    if not depth:
        raise InputError(f"{label}: nested more than {DEEPEST} deep; flatten it")
    if isinstance(value, Mapping):
        return {
            str(key): (_options if key == "options" else _plain)(entry, label, depth - 1)
            for key, entry in value.items()
        }
    if isinstance(value, list | tuple | range):
        return [_plain(entry, label, depth - 1) for entry in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, timedelta):
        return f"{value.total_seconds()} s"
    return value.tolist() if type(value).__module__ == "numpy" else value


def _options(value: Any, label: str, depth: int) -> Any:
    """A controller's options keep their types. Dicts and lists may change, so are copied."""
    if not depth:
        raise InputError(f"{label}: nested more than {DEEPEST} deep; flatten it")
    if isinstance(value, dict | list):
        value = copy.copy(value)
        for key in _keys(value):
            value[key] = _options(value[key], label, depth - 1)
    return value
