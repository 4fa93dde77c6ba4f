"""A scenario with the keys of those that it extends."""

from collections.abc import Iterator
from pathlib import Path

from cosim.errors import InputError, Problems
from cosim.scenario.reading import catalog, yaml
from cosim.scenario.reading.document import Document, Keys, Place
from cosim.scenario.reading.overrides import ending_sweeps
from cosim.scenario.reading.replaced import remembering

LONGEST_CHAIN = 20
_BY_ENTRY = frozenset(
    ["inputs", "parameters", "signals", "derived", "metrics", "sensors", "expect", "requirements"]
)


def lineage(document: Document, path: Path | None) -> list[Document]:
    """A scenario, the one that it extends, and so on."""
    documents, paths = [document], [path]
    while isinstance(base := documents[-1].data.get("extends"), str):
        place, problems = documents[-1].top / "extends", Problems()
        with problems.at(place):
            paths.append(catalog.find("scenario", base, place, other_than=paths[-1]))
        problems.raise_any()
        assert paths[-1]
        if paths[-1] in paths[:-1] or len(paths) > LONGEST_CHAIN:
            chain = " -> ".join(one.name for one in paths if one)
            raise InputError(f"{place}: `extends` never ends ({chain}); remove one of them")
        documents.append(yaml.read(paths[-1]))
    return documents


def flattened(documents: list[Document]) -> Document:
    """One document from a lineage. A name and a description are not inherited."""
    merged = documents[-1]
    for child in reversed(documents[:-1]):
        for key in ("name", "description"):
            merged = merged.with_value((key,), None, child.top)
        base, merged = merged, remembering(merged.merged(child, _BY_ENTRY), merged, extends=True)
        for keys in () if "sweep" in child.data else _written(child):
            merged = ending_sweeps(merged, keys, Place(child, keys), restates=base)
    return merged


def _written(child: Document) -> Iterator[Keys]:
    """The keys and entries that it replaces whole."""
    for key, value in child.data.items():
        if key in _BY_ENTRY and isinstance(value, dict):
            yield from ((key, name) for name in value)
        else:
            yield (key,)
