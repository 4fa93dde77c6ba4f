"""A loaded scenario as one YAML file, which gives the same runs from any folder."""

import inspect
import io
import uuid
from collections.abc import Collection, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from cosim.errors import InputError, SimulationError
from cosim.files import scratch_folder, write_text
from cosim.identity import Identities
from cosim.plan import Job
from cosim.report.places import inputs_of
from cosim.scenario.loader import LoadedScenario, load
from cosim.scenario.reading import catalog
from cosim.scenario.reading.controllers import name_of
from cosim.scenario.reading.document import Document, Keys, is_plain
from cosim.scenario.reading.overridden import overridden_in
from cosim.scenario.reading.overrides import swept_keys, unswept
from cosim.scenario.reading.replaced import restated
from cosim.scenario.reading.request import read
from cosim.scenario.reading.schema.base import listed

_WORDS = ("description", "name", "parameters", "environment", "column")
"""Text below these keys is never looked up as a file."""


def as_yaml(scenario: LoadedScenario, title: str) -> tuple[str, str | None]:
    """The text, and a note if reading it back does not give the very same jobs."""
    document, chosen = _self_contained(scenario), scenario.request.roles.chosen
    text, note = _text(_with_only(document, chosen) if chosen else document, scenario), None
    if doubt := _doubt(text, scenario, ()):
        note = f"best.yaml may not repeat the study's runs: {' '.join(doubt.split())}"
        # An input or a metric may be there only for a controller that is left out.
        if chosen and not _doubt(whole := _text(document, scenario), scenario, chosen):
            options = " ".join(f"--controller {name}" for name in chosen)
            text, note = whole, f"best.yaml needs its other controllers; run it with {options}"
    return "".join(f"# {line}\n" for line in (title, note) if line) + text, note


def _text(document: Document, scenario: LoadedScenario) -> str:
    from ruamel.yaml import YAML

    data = _portable(document, (), inputs_of(scenario))
    data = {key: value for key, value in data.items() if key not in ("extends", "name")}
    writer = YAML()
    writer.width, writer.representer.ignore_aliases = 4096, lambda _: True
    writer.dump(data, stream := io.StringIO())
    return stream.getvalue()


def _self_contained(scenario: LoadedScenario) -> Document:
    """Its document, whose meaning no longer depends on what ``--set`` has replaced or outranked."""
    document, sweep = scenario.request.document, scenario.sweep
    for name, unit in scenario.kept_units.items():
        if (place := document.top / "inputs" / name).part.earlier:
            document = document.with_value(place.keys, restated(place.part.data, unit), place)
    for position in {tuple(case): n for n, case in enumerate(sweep.cases)}.values():
        for keys, winner in overridden_in(sweep.document(position)).items():
            if winner.origin.label.startswith("--"):
                for path in (x for x, its in swept_keys(document).items() if its == keys):
                    document = unswept(document, path)
                if document.at(keys).data is not None:
                    document = document.with_value(keys, None, document.top)
    return document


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


def _with_only(document: Document, chosen: Collection[str]) -> Document:
    """What ``--controller`` does. A comparison with one that does not run has been passed over."""
    names = [*map(name_of, listed(document.data["controllers"]))]
    others = [("controllers", n) for n, name in enumerate(names) if name not in chosen]
    for path in (path for path, keys in swept_keys(document).items() if keys[:2] in others):
        document = unswept(document, path)
    for keys in reversed(others):
        document = document.with_value(keys, None, document.top)
    expect: dict[str, dict[str, Any]] = {}
    for controller, entries in document.data.get("expect", {}).items():
        for metric, bounds in entries.items() if controller in (*chosen, "*") else ():
            kept = {key: x for key, x in bounds.items() if key != "no_worse_than" or x in chosen}
            if kept.keys() - {"from", "to"}:
                expect.setdefault(controller, {})[metric] = kept
    return document.with_value(("expect",), expect or None, document.top / "expect")


def _doubt(text: str, scenario: LoadedScenario, chosen: Sequence[str]) -> str | None:
    write_text(path := scratch_folder() / uuid.uuid4().hex / "best.yaml", text)
    try:
        again = load(read(path, scenario.request.call).with_controllers(chosen))
    except (InputError, SimulationError) as error:
        return str(error.args[0]).replace(str(path), path.name)
    finally:
        path.unlink()
    digest = Identities().digest
    # Notes and presumptions name places in the files, and change no number.
    read_back, ran = (
        [replace(job, notes=(), presumptions=()) for job in one.jobs] for one in (again, scenario)
    )
    if {*map(digest, read_back)} == {*map(digest, ran)}:
        return None
    if not is_plain(scenario.request.document.data):
        return "it reads back otherwise, as a class that was handed over in Python does"

    def values(name: str, jobs: Sequence[Job]) -> set[str]:
        return {digest(getattr(job, name)) for job in jobs}

    names = (one.name for one in fields(Job) if one.name not in ("case", "timeout"))
    differing = [x for x in names if values(x, read_back) != values(x, ran)]
    return f"read back, its runs differ in their {' and '.join(differing) or 'cases'}"
