"""A folder of baselines: which belongs to which scenario, and which has lost its own."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cosim.files import way_to
from cosim.plan import Scenario
from cosim.report.places import mark_of, own_place
from cosim.report.text import file_names
from cosim.scenario.reading import catalog

FOLDER = Path("results/baselines")


@dataclass(frozen=True)
class _Owner:
    """What a baseline says of its scenario."""

    name: str
    source: Path | None
    unknown: bool
    """Whether it cannot say: it is of format 1, or damaged."""

    @property
    def is_gone(self) -> bool:
        return self.source is None or not self.source.is_file()


@dataclass(frozen=True)
class Orphan:
    """A baseline that a check did not use."""

    name: str
    problem: str
    fails: bool
    """False for one of format 1 that seems to belong to a scenario in another folder."""


class Store:
    """A baseline is `<name>.json`. Those of namesakes lie in folders named after their own."""

    def __init__(self, folder: str | Path = FOLDER) -> None:
        self.folder = Path(folder)

    def source_of(self, scenario: Scenario) -> str | None:
        """The way from here to a scenario's file, which is the same in every checkout."""
        return mark_of(scenario, self.folder) if _file_of(scenario) else None

    @property
    def _root(self) -> Path:
        return self.folder.resolve()

    def paths_of(self, scenarios: Sequence[Scenario]) -> list[Path]:
        """Where the baseline of each is, or will be."""
        files = self._files()
        found: list[Path] = []
        for scenario in scenarios:
            name = f"{_safe(scenario.own_name)}.json"
            plain = self.folder.joinpath(*map(_safe, scenario.folders), name)
            namesakes = (path for path in files if path.name.casefold() == name.casefold())
            owners = {path: owner.source for path in namesakes if (owner := self._owner(path))}
            has_file = _file_of(scenario) is not None
            found.append(
                own_place(scenario, self.folder, plain, owners, found) if has_file else plain
            )
        return found

    def other_owner(self, scenario: Scenario, path: Path) -> Path | None:
        """The file of another scenario that a baseline belongs to, if it does."""
        owner = self._owner(path) if path.exists() else None
        return (
            None
            if not owner or owner.is_gone or owner.source == _file_of(scenario)
            else owner.source
        )

    def place_of(self, path: Path) -> Path:
        """What a baseline's scenario is called among its namesakes, such as winter/step."""
        return path.relative_to(self.folder).with_suffix("")

    def orphans(
        self, claimed: Collection[Path], folders: Sequence[Path] | None
    ) -> Iterator[Orphan]:
        """The baselines that a check of `folders` has missed."""
        checked = [folder.resolve() for folder in folders or ()]
        for path in self._files() if folders is not None else ():
            owner = None if path in claimed else self._owner(path)
            if owner and (found := _why_missed(owner, checked)):
                cause, fails = found
                remedy = "; if that is intended, delete this baseline" * fails
                yield Orphan(self.place_of(path).as_posix(), f"{path}: {cause}{remedy}", fails)

    def _files(self) -> list[Path]:
        return sorted(self.folder.rglob("*.json"))

    def _owner(self, path: Path) -> _Owner | None:
        """None for a file that is no baseline."""
        raw = path.read_bytes() if path.is_file() else b""
        try:
            data = json.loads(raw)
            if "units" in data or "runs" not in data:  # the first is a run's metrics.json
                return None
            source = data.get("source") and (self._root / data["source"]).resolve()
            return _Owner(str(data["scenario"]), source, data["format"] == 1)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            return _Owner(path.stem, None, True) if b'"runs"' in raw else None


def _safe(name: str) -> str:
    return file_names([name])[name]


def _file_of(scenario: Scenario) -> Path | None:
    """None for a dict, and for a scenario of an installed package, which moves with Python."""
    file = scenario.source and scenario.source.resolve()
    return None if file is None or {"site-packages", "dist-packages"} & {*file.parts} else file


def _why_missed(owner: _Owner, checked: Sequence[Path]) -> tuple[str, bool] | None:
    """The cause, and whether it fails. None if the scenario is only one that was not asked for."""

    def is_checked(file: Path) -> bool:
        return any(file.resolve().is_relative_to(folder) for folder in checked)

    if owner.source is None:
        if not owner.unknown:
            return None
        namesakes = [one for one in catalog.yaml_files(Path.cwd()) if one.stem == owner.name]
        if elsewhere := [one for one in namesakes if not is_checked(one)]:
            return f"this is taken for the baseline of {way_to(elsewhere[0])}", False
        return (
            f"no scenario is called {owner.name!r} (if one elsewhere is, accept that again)",
            True,
        )
    shipped = owner.name in catalog.shipped("scenario")
    source = way_to(owner.source)
    if is_checked(owner.source) and not owner.is_gone:
        return f"{source} was not run as {owner.name!r}", True
    # Where a shipped scenario lies depends on how cosim was installed.
    if owner.is_gone and (is_checked(owner.source) or not shipped):
        return f"its scenario {source} is gone", True
    return None
