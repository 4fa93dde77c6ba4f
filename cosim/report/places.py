"""Keeps a result from taking the place of a namesake's, or of its own inputs."""

import os
from collections.abc import Iterator
from pathlib import Path

from cosim.errors import InputError
from cosim.files.folder import RECORD, source_of
from cosim.plan import Asset, PythonLaw, Samples, Scenario
from cosim.report.text import file_names

_INSTALLED = "installed"


def inputs_of(scenario: Scenario) -> set[Path]:
    """The tables and other files that a scenario names, resolved."""
    files: set[str | Path] = set()
    for job in scenario.jobs:
        laws = (one.law for one in job.controls if isinstance(one.law, PythonLaw))
        files.update(x.path for law in laws for x in law.options.values() if isinstance(x, Asset))
        files.update(one.path for fmu in job.fmus for one in fmu.files)
        files.update(one.file for one in job.inputs if isinstance(one, Samples))
    return {Path(file).resolve() for file in files}


def mark_of(scenario: Scenario, folder: Path) -> str | None:
    """The way from a folder to a scenario's file, which is the same in every checkout."""
    if scenario.source is None:
        return None
    file, folder = scenario.source.resolve(), folder.resolve()
    if {"site-packages", "dist-packages"} & {*file.parts}:
        return _INSTALLED  # It moves with Python.
    return (Path(os.path.relpath(file, folder)) if file.drive == folder.drive else file).as_posix()


def own_folder(scenario: Scenario, root: Path, plain: Path) -> Path:
    """The folder below `root` that a scenario has. A new one is `plain`, unless a namesake's is."""
    if source_of(plain) == mark_of(scenario, plain):
        return plain
    assert scenario.source
    records = (one for one in root.rglob(RECORD) if one.parent.name == plain.name)
    marks = {one.parent: mark for one in records if (mark := source_of(one.parent))}
    if own := [folder for folder, mark in marks.items() if mark == mark_of(scenario, folder)]:
        return min(own)
    # A scenario that was moved keeps its folder, unless another could be meant.
    files = {x: (x / mark).resolve() for x, mark in marks.items() if mark != _INSTALLED}
    gone = [folder for folder, file in files.items() if not file.is_file()]
    alike = [x for x in gone if files[x].parent.name == scenario.source.resolve().parent.name]
    if len(moved := alike or gone) == 1 and not scenario.folders:
        return moved[0]
    for folder in (plain, *_further(scenario.source, root, plain.name)):
        if folder not in marks or folder in alike:
            return folder
    raise InputError(f"{scenario.source}: its results have no place; give it a `name`")


def _further(source: Path, root: Path, name: str) -> Iterator[Path]:
    """From the plainest to the most distinct, as for baselines."""
    parts = [file_names([one])[one] for one in source.resolve().with_suffix("").parts[1:]]
    for depth in range(2, len(parts) + 1):
        yield root.joinpath(*parts[-depth:-1], name)
    yield root.joinpath(*parts[-2:], name)
