"""From YAML text to plain data, with the line of each key."""

import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, MappingNode, Node, ScalarNode
from ruamel.yaml.error import YAMLError

from cosim.errors import InputError, Problems
from cosim.scenario.reading.document import DEEPEST, Document, Origin
from cosim.text import decode

MOST_VALUES = 200_000
_NULL = "tag:yaml.org,2002:null"
_TYPED = {f"tag:yaml.org,2002:{kind}" for kind in ("int", "float", "bool", "null")}


def document_in(raw: bytes, label: str, folder: Path) -> Document:
    """The keys and values in a file's content."""
    text = decode(raw)
    if "\0" in text:
        raise InputError(f"{label}: this is not a text file; save it as UTF-8")
    document = _Reader(label, folder, numbered=True).parse(text)
    if not isinstance(document.data, dict):
        found = "is empty" if document.data is None else "holds no keys"
        raise InputError(f"{label}:1: the file {found}; write lines such as 'duration: 20 min'")
    return document


def value_in(text: str, label: str) -> Any:
    """A value that stands in no file."""
    return _Reader(label, Path.cwd(), numbered=False).parse(text).data


class _Reader:
    """Builds plain data from YAML's node tree, which knows its lines and shows duplicate keys."""

    def __init__(self, label: str, folder: Path, *, numbered: bool) -> None:
        self.label, self.folder, self.numbered = label, folder, numbered
        self.problems = Problems()
        self.yaml = YAML(typ="safe", pure=True)
        self.yaml.max_depth = DEEPEST
        self.count = 0

    def _at(self, mark: Any) -> str:
        return f"{self.label}:{mark.line + 1}" if self.numbered and mark else self.label

    def parse(self, text: str) -> Document:
        try:
            # Text pasted from a web page is often indented with no-break spaces.
            node = self.yaml.compose(text.replace("\N{NO-BREAK SPACE}", " "))
        except YAMLError as error:
            raise InputError(self._explained(error)) from None
        document = self._part(node or ScalarNode(_NULL, ""), 1, 0)
        self.problems.raise_any()
        return document

    def _explained(self, error: YAMLError) -> str:
        cause = str(getattr(error, "problem", None) or error).splitlines()[0]
        if "'\\t'" in cause:
            cause, remedy = "a tab", "use spaces"
        elif "'`'" in cause:
            remedy = "remove the Markdown fence"
        elif "depth" in cause:
            cause, remedy = f"nested more than {DEEPEST} deep", "flatten it"
        elif "alias" in cause or "alphabetic" in cause:
            remedy = 'put a key or value that starts with * or & in quotes, as in "*"'
        else:
            remedy = "check indentation and brackets up to here, and quote text that holds ': '"
        return f"{self._at(getattr(error, 'problem_mark', None))}: {cause}; {remedy}"

    def _part(self, node: Node, line: int, depth: int) -> Document:
        self.count += 1
        if self.count > MOST_VALUES or depth > DEEPEST:
            raise InputError(
                f"{self._at(node.start_mark)}: more than {MOST_VALUES} values or {DEEPEST} levels; "
                "use fewer aliases, and put long series in a CSV file"
            )
        origin = Origin(self.label, self.folder, line)
        if isinstance(node, ScalarNode):
            return Document(self._scalar(node), origin, {})
        if isinstance(node, MappingNode):
            parts = self._entries(node, depth + 1)
            return Document({key: part.data for key, part in parts.items()}, origin, parts)
        items = [self._part(item, item.start_mark.line + 1, depth + 1) for item in node.value]
        return Document([item.data for item in items], origin, dict(enumerate(items)))

    def _scalar(self, node: ScalarNode) -> Any:
        try:
            typed = str(node.tag) in _TYPED
            return self.yaml.constructor.construct_object(node) if typed else node.value
        except (ValueError, KeyError):
            return node.value

    def _entries(self, node: MappingNode, depth: int) -> dict[str | int, Document]:
        merged: dict[str | int, Document] = {}
        own: dict[str | int, Document] = {}
        for before, (key, value) in zip([None, *node.value], node.value, strict=False):
            line = key.start_mark.line + 1
            if not isinstance(key, ScalarNode):
                self.problems.add(self._at(key.start_mark), "a key must be text; put it in quotes")
            elif before and _is_one_number(before[1], key, value):
                self.problems.add(
                    self._at(key.start_mark),
                    f"the comma in '{before[1].value},{key.value}' begins another key; write "
                    "numbers with a decimal point, and without commas",
                )
            elif key.value == "<<" and isinstance(value, MappingNode):
                merged.update(self._part(value, line, depth).parts)
            elif key.value in own:
                self.problems.add(
                    self._at(key.start_mark),
                    f"duplicate key {key.value!r}, first on line {own[key.value].origin.line}; "
                    "keep one of them",
                )
            else:
                own[key.value] = self._part(value, line, depth)
        return merged | own


def _is_one_number(before: Node, key: ScalarNode, value: Node) -> bool:
    """Whether YAML has split one at its comma, as in {gain: 20,5}."""
    is_split = key.start_mark.index == before.end_mark.index + 1 and value.value == ""
    return is_split and bool(re.fullmatch(r".*\d,\d[^)]*", f"{before.value},{key.value}"))
