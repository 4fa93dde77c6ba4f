"""A loaded scenario as one YAML file, which gives the same runs from any folder."""

import inspect
import io
import uuid
from collections.abc import Collection
from pathlib import Path
from typing import Any

from cosim.errors import InputError, SimulationError
from cosim.files import scratch_folder, write_text
from cosim.identity import Identities
from cosim.report.places import inputs_of
from cosim.scenario.loader import LoadedScenario, load
from cosim.scenario.reading import catalog
from cosim.scenario.reading.controllers import name_of
from cosim.scenario.reading.document import Document, Keys, is_plain
from cosim.scenario.reading.request import read
from cosim.scenario.reading.schema.base import listed

_WORDS = ("description", "name", "parameters", "environment", "column")
"""Text below these keys is never looked up as a file."""


def as_yaml(scenario: LoadedScenario, title: str) -> tuple[str, str | None]:
    """The text, and a note if reading it back does not give the very same jobs."""
    from ruamel.yaml import YAML

    data = _portable(scenario.request.document, (), inputs_of(scenario))
    data = {key: value for key, value in data.items() if key not in ("extends", "name")}
    if chosen := scenario.request.roles.chosen:
        data = _with_only(data, chosen)
    writer = YAML()
    writer.width, writer.representer.ignore_aliases = 4096, lambda _: True
    writer.dump(data, stream := io.StringIO())
    note = None
    if doubt := _doubt(stream.getvalue(), scenario):
        note = f"best.yaml may not repeat the study's runs: {' '.join(doubt.split())}"
    comments = "".join(f"# {line}\n" for line in (title, note) if line)
    return comments + stream.getvalue(), note


def _portable(part: Document, keys: Keys, inputs: Collection[Path]) -> Any:
    """Plain data, in which each file that is named has its full path."""
    if isinstance(part.data, dict):
        return {key: _portable(part.parts[key], (*keys, key), inputs) for key in part.data}
    if isinstance(part.data, list):
        return [_portable(part.parts[n], (*keys, n), inputs) for n in range(len(part.data))]
    if isinstance(part.data, tuple):
        return _portable(part.holding([*part.data]), keys, inputs)
    if isinstance(part.data, str | Path):
        words = [word for key in keys for word in str(key).split(".")]  # a sweep's keys are paths
        is_word = any(word in _WORDS for word in words)
        return str(part.data) if is_word else _in_full(str(part.data), part, words, inputs)
    if type(part.data).__module__ == "numpy":
        return part.data.tolist()
    return part.data if is_plain(part.data) else _named(part.data)


def _in_full(text: str, part: Document, keys: Collection[str], inputs: Collection[Path]) -> str:
    file, _, member = text.rpartition(":")
    try:
        if file.endswith(".py") and "options" not in keys:
            return f"{part.top.file(file)}:{member}"
        if "library_path" in keys:
            return str(part.top.path(text))
        if "options" in keys:
            return str(path) if (path := part.top.file(text)).resolve() in inputs else text
        if "plant" in keys and not part.top.path(text).is_file():
            kind: catalog.Kind = "interface" if "interface" in keys else "plant"
            found = catalog.find(kind, text, part.top)
            is_meant = not {"inputs", "outputs", "signals", "rename"} & {*keys}
            return str(found) if is_meant and found != catalog.shipped(kind).get(text) else text
        return str(part.top.file(text)) if Path(text).suffix else text
    except (ValueError, OSError, RuntimeError):  # It names no file.
        return text


def _named(thing: Any) -> str:
    """A class or a function that was handed over in Python, as a scenario's file names one."""
    name = getattr(thing, "__qualname__", type(thing).__name__)
    try:
        return f"{Path(inspect.getfile(thing)).absolute()}:{name}"
    except (TypeError, OSError):
        return f"FILE.py:{name}"


def _with_only(data: dict[str, Any], chosen: Collection[str]) -> dict[str, Any]:
    """What ``--controller`` does. A comparison with one that does not run has been passed over."""
    data = data | {"controllers": [x for x in listed(data["controllers"]) if name_of(x) in chosen]}
    expect: dict[str, dict[str, Any]] = {}
    for controller, entries in data.pop("expect", {}).items():
        for metric, bounds in entries.items() if controller in (*chosen, "*") else ():
            kept = {key: x for key, x in bounds.items() if key != "no_worse_than" or x in chosen}
            if kept.keys() - {"from", "to"}:
                expect.setdefault(controller, {})[metric] = kept
    return data | {"expect": expect} if expect else data


def _doubt(text: str, scenario: LoadedScenario) -> str | None:
    write_text(path := scratch_folder() / uuid.uuid4().hex / "best.yaml", text)
    try:
        again = load(read(path, scenario.request.call))
    except (InputError, SimulationError) as error:
        return str(error.args[0]).replace(str(path), path.name)
    finally:
        path.unlink()
    digest = Identities().digest
    if sorted(map(digest, again.jobs)) != sorted(map(digest, scenario.jobs)):
        return "it reads back otherwise, as a class that was handed over in Python does"
    return None
