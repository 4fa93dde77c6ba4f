"""Writes the JSON Schemas, and docs/reference.md from them."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cosim import write_text

DOCS = Path(__file__).parent.parent / "docs"
INTRODUCTION = """\
# Reference of keys

Generated from the schema by `python scripts/write_reference.py`. Keys in bold are required.
[Scenarios](scenarios.md), [Plants](plants.md) and [Metrics](metrics.md) explain them with examples.

For completion and checks in an editor, save the output of `cosim schema` (or `cosim schema plant`,
`cosim schema interface`), or use the copies in [schema/](schema/), and start the file with
`# yaml-language-server: $schema=scenario.json`.
"""


def _schema(kind: str) -> Any:
    return json.loads(subprocess.check_output([sys.executable, "-m", "cosim", "schema", kind]))


def _referred(node: Any) -> Iterator[str]:
    if isinstance(node, dict) and "$ref" in node:
        yield node["$ref"].rpartition("/")[2]
    for child in node.values() if isinstance(node, dict) else node if type(node) is list else ():
        yield from _referred(child)


def _section(name: str, shape: dict[str, Any], inherited: dict[str, Any]) -> str:
    rows = []
    for key, entry in shape["properties"].items():
        if inherited.get(key) == entry:
            continue
        meaning = entry.get("description", "")
        choices = [x for option in entry.get("anyOf", [entry]) for x in option.get("enum", [])]
        if choices:
            meaning += f" One of {', '.join(f'`{choice}`' for choice in choices)}."
        if entry.get("default") not in (None, ""):
            meaning += f" Default: `{json.dumps(entry['default']).strip(chr(34))}`."
        if links := [f"[{one}](#{one.lower()})" for one in dict.fromkeys(_referred(entry))]:
            meaning += f" See {', '.join(links)}."
        shown = f"**`{key}`**" if key in shape.get("required", ()) else f"`{key}`"
        rows.append(f"| {shown} | {meaning.strip()} |\n")
    return f"\n## {name}\n\n{shape['description']}\n\n| Key | Meaning |\n|---|---|\n{''.join(rows)}"


def files() -> dict[Path, str]:
    """The text of each generated file."""
    schemas = {kind: _schema(kind) for kind in ("scenario", "plant", "interface")}
    shapes = {schema["title"]: schema for schema in schemas.values()}
    for schema in schemas.values():
        shapes |= schema["$defs"]
    page = INTRODUCTION + "".join(
        _section(name, shape, shapes["PlantFile"]["properties"] if name == "PlantEntry" else {})
        for name, shape in shapes.items()
    )
    texts = {
        DOCS / f"schema/{kind}.json": json.dumps(one, indent=1) + "\n"
        for kind, one in schemas.items()
    }
    return texts | {DOCS / "reference.md": page}


if __name__ == "__main__":
    for path, text in files().items():
        write_text(path, text)
