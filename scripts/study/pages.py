"""Markdown tables, and their places in the docs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import cosim

DOCS = Path(__file__).parents[2] / "docs"


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A table."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def fill(page: Path, tables: Mapping[str, str]) -> None:
    """Put each table between the lines ``<!-- name -->`` and ``<!-- end -->`` of `page`."""
    text = page.read_text(encoding="utf-8")
    for name, table in tables.items():
        found = re.search(rf"<!-- {name} -->\n(.*?)<!-- end -->", text, re.DOTALL)
        if found is None:
            raise LookupError(f"{page} has no place for the table {name!r}")
        text = f"{text[: found.start(1)]}{table}\n{text[found.end(1) :]}"
    cosim.write_text(page, text)
