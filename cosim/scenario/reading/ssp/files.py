"""The files of a system: where a source leads, and the XML in it."""

import difflib
import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn
from urllib.parse import unquote
from xml.parsers import expat

from cosim.errors import InputError, suggestion
from cosim.fmi import archive
from cosim.scenario.reading.document import Document, Origin, Place

LARGEST_FILE = 64 * archive.MIB
DEEPEST = 200
MOST_ELEMENTS = 1_000_000

_NOT_RELATIVE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|/")


@dataclass(frozen=True)
class File:
    """A file on the disk, or in an archive that lies unzipped in the cache."""

    path: Path
    label: str
    root: Path | None = None
    """The folder of its archive, which no source may leave."""

    def member(self, name: str) -> "File":
        """A file inside this archive."""
        try:
            root = archive.unpack(self.path)
            archive.mend(self.path, root)
        except InputError as error:
            raise labelled(error, [self]) from None
        return File(root / "_", f"{self.label}/_", root).beside(name)

    def beside(self, source: str) -> "File":
        """The file that a `source` in this one means; `ValueError` if it may not, or has none."""
        name = unquote(source.strip().partition("#")[0]).replace("\\", "/")
        if _NOT_RELATIVE.match(name):
            raise ValueError(
                f"the source {source!r} is a URL or an absolute path, and cosim opens none; put "
                "the file beside the system, and give its relative path"
            )
        path = Path(os.path.normpath(self.path.parent / name))
        if self.root and not path.is_relative_to(self.root):
            raise ValueError(f"the source {source!r} leaves its archive; pack that file into it")
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on absurd names)
            others = [one.name for one in path.parent.glob("*") if one.suffix == path.suffix]
            remedy = suggestion(path.name, others) if others else "add it, or mend the path"
            raise ValueError(f"the source {source!r} is no file; {remedy}")
        return File(path, os.path.normpath(Path(self.label).parent / name), self.root)


def labelled(error: InputError, files: Sequence[File]) -> InputError:
    """An error that calls those files as their user knows them, not by their place in the cache."""
    lines = error.args
    for file in files:
        lines = tuple(line.replace(str(file.path), file.label) for line in lines)
    return InputError(*lines)


@dataclass(eq=False, slots=True)
class Element:
    """An XML element, without its namespace. As text, it is what an error message starts with."""

    tag: str
    attributes: dict[str, str]
    file: File
    line: int
    children: list["Element"] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.file.label}:{self.line}"

    def __getitem__(self, name: str) -> str:
        if name not in self.attributes:
            self.refuse(f"{self.tag} lacks the attribute {name!r}; add it")
        return self.attributes[name]

    @property
    def place(self) -> Place:
        """Where it stands."""
        return Document(None, Origin(self.file.label, self.file.path.parent, self.line), {}).top

    def get(self, name: str, default: str = "") -> str:
        """An attribute that may be missing or empty."""
        return self.attributes.get(name) or default

    def number(self, name: str, default: float) -> float:
        """An attribute that is a finite number."""
        text = self.get(name, repr(default)).strip()
        if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", text) or "inf" in str(
            float(text)
        ):
            self.refuse(f"{name} cannot be {text!r}; write a number, with a decimal point")
        return float(text)

    def flag(self, name: str) -> bool:
        """An attribute that is true or false, and false if it is missing."""
        text = self.get(name, "false").strip().lower()
        if text not in ("true", "false", "1", "0"):
            self.refuse(f"{name} cannot be {text!r}; write true or false")
        return text in ("true", "1")

    def all(self, path: str) -> list["Element"]:
        """The elements at a path of tags, such as ``Connectors/Connector``."""
        found = [self]
        for tag in path.split("/"):
            found = [child for one in found for child in one.children if tag in (child.tag, "*")]
        return found

    def members(self, group: str, tag: str) -> list["Element"]:
        """The elements in its lists called `group`, which may hold no others."""
        for one in self.all(group):
            one.check_children(tag)
        return self.all(f"{group}/{tag}")

    def descendants(self) -> Iterator["Element"]:
        """All that lies inside it."""
        for child in self.children:
            yield child
            yield from child.descendants()

    def check_children(self, known: str) -> None:
        """Refuse what might bear on the results, and would be passed over."""
        for child in self.children:
            harmless = child.tag.endswith("Geometry") or child.tag in _WITHOUT_EFFECT
            if not harmless and child.tag not in known.split():
                child.refuse(f"{child.tag} is not supported in {self.tag}; remove it")

    def refuse(self, message: str) -> NoReturn:
        """Raise `InputError` with its place."""
        raise InputError(f"{self}: {message}")


_WITHOUT_EFFECT = ("Annotations", "MetaData", "Signature", "GraphicalElements")
_ATTRIBUTES = {
    "BaseUnit": "kg m s A K mol cd rad factor offset",
    "Component": "name type source implementation",
    "Connection": "startElement startConnector startIndices endElement endConnector endIndices "
    "suppressUnitConversion",
    "DefaultExperiment": "startTime stopTime",
    "Dimension": "size sizeConnector",
    "LinearTransformation": "factor offset",
    "MappingEntry": "source target suppressUnitConversion",
    "ParameterBinding": "type source sourceBase prefix",
    **dict.fromkeys(["Real", "Float64", "Float32"], "value unit"),
}
"""Of the elements that have optional ones with an effect, which a misspelling would lose."""


def _foreign_attributes(element: Element) -> Iterator[str]:
    """Those that tools add without a prefix. One that is nearly the standard's is refused."""
    known = {name.lower(): name for name in _ATTRIBUTES[element.tag].split()}
    for name in element.attributes:
        if name not in (*known.values(), "id", "description", "xmlns") and ":" not in name:
            for meant in difflib.get_close_matches(name.lower(), known, 1, 0.75):
                element.refuse(
                    f"{element.tag} has no attribute {name!r}; did you mean {known[meant]!r}?"
                )
            yield name


class XmlFiles:
    """Reads each file of one system once, within the limits for all of them."""

    def __init__(self) -> None:
        self._roots: dict[Path, Element] = {}
        self._hash, self._count = hashlib.sha256(), 0
        self.foreign: dict[str, str] = {}
        """The attributes that the standard lacks, each with its first place."""

    @property
    def hash(self) -> str:
        """Of all that was read."""
        return self._hash.hexdigest()

    def root(self, file: File, tag: str) -> Element:
        """The top element, which has to be a `tag` of a known version."""
        if file.path not in self._roots:
            if file.path.stat().st_size > LARGEST_FILE:
                limit = f"{LARGEST_FILE // archive.MIB} MiB"
                raise InputError(f"{file.label}: the file is over {limit}, which is the limit")
            content = file.path.read_bytes()
            self._hash.update(b" ".join(content.split()))  # Git may change the ends of lines
            self._roots[file.path] = self._parsed(content, file)
        root = self._roots[file.path]
        if root.tag != tag:
            root.refuse(f"the file holds a {root.tag}, not a {tag}; name the right file")
        if not re.fullmatch(
            r"[12](\.0)*(-.*)?|Draft.*", version := root.get("version", "1.0").strip()
        ):
            root.refuse(f"SSP {version} is not supported; export the system as SSP 1.0 or 2.0")
        return root

    def _parsed(self, content: bytes, file: File) -> Element:
        parser, opened = expat.ParserCreate(), [Element("", {}, file, 0)]

        def start(name: str, attributes: dict[str, str]) -> None:
            element = Element(name.rpartition(":")[2], attributes, file, parser.CurrentLineNumber)
            if element.tag in _ATTRIBUTES and not any(x.tag in _WITHOUT_EFFECT for x in opened):
                for foreign in _foreign_attributes(element):
                    self.foreign.setdefault(foreign, f"{foreign} ({element})")
            opened[-1].children.append(element)
            opened.append(element)
            self._count += 1
            if len(opened) > DEEPEST:
                element.refuse(f"the XML is nested over {DEEPEST} deep, which is the limit")
            if self._count > MOST_ELEMENTS:
                element.refuse(f"the XML has over {MOST_ELEMENTS:,} elements, which is the limit")

        def refuse_doctype(*_: object) -> None:
            raise InputError(
                f"{file.label}:{parser.CurrentLineNumber}: a DOCTYPE can define entities, which "
                "SSP does not use and cosim does not expand; remove it"
            )

        parser.StartElementHandler = start
        parser.EndElementHandler = lambda _: opened.pop()
        parser.StartDoctypeDeclHandler = refuse_doctype
        try:
            parser.Parse(content, True)
        except (expat.ExpatError, ValueError, LookupError) as error:
            raise InputError(
                f"{file.label}:{parser.ErrorLineNumber}: this is no sound XML in UTF-8 ({error}); "
                "export it again"
            ) from None
        return opened[0].children[0]
