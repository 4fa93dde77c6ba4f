"""What a result was made from."""

import functools
import hashlib
import json
import platform
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from typing import Any

from cosim import __version__
from cosim.plan import Asset, FmuLaw, Job, PythonLaw, Samples

_NO_EFFECT = ("name", "description", "extends", "expect", "check", "timeout", "plots")


def provenance_of(definitions: Iterable[dict[str, Any]], jobs: Sequence[Job]) -> dict[str, Any]:
    """Versions, seeds and hashes. `definitions` are the scenario, its plants and interfaces."""
    effective = [{k: v for k, v in one.items() if k not in _NO_EFFECT} for one in definitions]
    resolved = json.dumps(
        effective, default=lambda thing: getattr(thing, "__qualname__", str(thing))
    )
    hashes: dict[str, dict[str, str]] = {"fmus": {}, "weights": {}, "code": {}, "tables": {}}

    def note(kind: str, name: str, digest: str) -> None:
        if hashes[kind].setdefault(name, digest) != digest:  # as when a sweep changes it
            hashes[kind][f"{name} ({digest[:8]})"] = digest

    for job in jobs:
        for plant in job.plants:
            note("fmus", plant.name, plant.fmu.file.hash)
        for source in job.inputs:
            if isinstance(source, Samples):
                note("tables", source.signal, source.table.hash)
        for control in job.controls:
            if isinstance(control.law, FmuLaw):
                note("fmus", control.name, control.law.fmu.file.hash)
            if not isinstance(control.law, PythonLaw):
                continue
            note("code", control.name, control.law.code.hash)
            for option, value in control.law.options.items():
                if isinstance(value, Asset):
                    note("weights", f"{control.name}.{option}", value.hash)
    return {
        "versions": _versions(),
        "seeds": sorted({job.seed for job in jobs}),
        "scenario": hashlib.sha256(resolved.encode()).hexdigest(),
        **hashes,
    }


@functools.cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("fmpy", "numpy", "simpy")}
    return {"cosim": __version__, "python": platform.python_version(), **libraries}
