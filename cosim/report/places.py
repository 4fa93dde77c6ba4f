"""Keeps results and baselines from taking the place of a namesake's, or of their own inputs."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from cosim.errors import InputError
from cosim.files import way_to
from cosim.files.folder import RECORD, source_of
from cosim.plan import Asset, PythonLaw, Samples, Scenario
from cosim.report.text import file_names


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
    return way_to(scenario.source.resolve(), folder.resolve()).as_posix()


def own_folder(scenario: Scenario, root: Path, plain: Path) -> Path:
    """The folder of results below `root` that a scenario has, or gets."""
    if source_of(plain) == mark_of(scenario, plain):
        return plain
    folders = (one.parent for one in root.rglob(RECORD) if one.parent.name == plain.name)
    owners = {one: (one / mark).resolve() for one in folders if (mark := source_of(one))}
    return own_place(scenario, root, plain, owners)


def own_place(
    scenario: Scenario,
    root: Path,
    plain: Path,
    owners: Mapping[Path, Path | None],
    taken: Collection[Path] = (),
) -> Path:
    """Which of its name's places below `root` is a scenario's. A new one is `plain`, if it is free.

    `owners` has the scenario's file for each such place, or None where that is not known.
    """
    assert scenario.source
    source = scenario.source.resolve()
    if own := [place for place, file in owners.items() if file == source]:
        return min(own)
    # A scenario that was moved keeps its place, unless another could be meant.
    gone = {
        x: file for x, file in owners.items() if x not in taken and not (file and file.exists())
    }
    alike = [
        place for place, file in gone.items() if file and file.parent.name == source.parent.name
    ]
    if len(moved := alike or ([] if scenario.folders else [*gone])) == 1:
        return moved[0]
    used = {str(place).casefold() for place in (*owners, *taken) if place not in alike}
    for place in (plain, *_further(source, root, plain.name)):
        if str(place).casefold() not in used:
            return place
    raise InputError(f"{scenario.source}: a namesake has taken its place; give it a `name`")


def _further(source: Path, root: Path, name: str) -> Iterator[Path]:
    """From the plainest to the most distinct."""
    parts = [file_names([one])[one] for one in source.with_suffix("").parts[1:]]
    for depth in range(2, len(parts) + 1):
        yield root.joinpath(*parts[-depth:-1], name)
    yield root.joinpath(*parts[-2:], name)
