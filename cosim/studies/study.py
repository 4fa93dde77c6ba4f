"""What a study has found, and its files."""

import contextlib
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import orjson

from cosim.execution.journal import discard_tagged
from cosim.files.folder import OutputFolder
from cosim.files.ownership import rescuing
from cosim.report import sweep
from cosim.report.places import inputs_of
from cosim.report.sweep import TidyColumn
from cosim.scenario.loader import LoadedScenario
from cosim.studies.options import JOURNAL, StudyOptions
from cosim.studies.scenario_file import as_yaml
from cosim.studies.space import Space

if TYPE_CHECKING:
    import pandas as pd

    from cosim.report.page import Html

FORMAT = 1
MISSED, FAILED = 1, 3
"""Exit statuses."""
RECORD = ".cosim-study.json"
FILES = ("study.json", "best.yaml", "trials.csv", "report.html")


@dataclass(frozen=True, kw_only=True)
class Study:
    """The result of a study. Each kind adds its `summary`, its `facts` and its `page`."""

    kind: ClassVar[str]
    """The name of its command."""

    values: Mapping[str, float]
    """What was found, by path, in the unit of its range."""
    runs: int
    """How many the search took."""
    seed: int
    space: Space = field(repr=False)
    best: LoadedScenario = field(repr=False)
    """The scenario with these values, ready for `cosim.run`."""
    others: Sequence[LoadedScenario] = field(default=(), repr=False)
    """Its other scenarios, with these values too."""
    columns: Mapping[str, TidyColumn] = field(repr=False)
    """Of the table of trials."""
    notes: tuple[str, ...] = ()

    @functools.cached_property
    def trials(self) -> "pd.DataFrame":
        """A row for each trial. Units are in ``attrs``."""
        import pandas as pd

        table = pd.DataFrame({name: column.values for name, column in self.columns.items()})
        table.attrs["units"] = sweep.units(dict(self.columns))
        return table

    @property
    def all_notes(self) -> tuple[str, ...]:
        """With one on `best.yaml`, if that needs it."""
        return (*self.notes, *filter(None, [self._best_yaml[1]]))

    @property
    def status(self) -> int:
        """The exit status of its command."""
        return 0

    def summary(self) -> str:
        """What its command prints."""
        raise NotImplementedError

    def facts(self) -> dict[str, Any]:
        """What `study.json` holds besides the keys that all studies have."""
        return {}

    def page(self) -> str:
        """`report.html`."""
        raise NotImplementedError

    def what_ran(self) -> "list[Html]":
        """The last parts of its page."""
        from cosim.report import given, page

        own = page.paragraph("Below, --set also marks the values that the study has set.", "faint")
        parts = [own, given.what_ran(self.best), given.provenance(self.best)]
        others = (page.folded(x.name, given.what_ran(x), given.provenance(x)) for x in self.others)
        return [*parts, page.section("The other scenarios", *others)]

    def as_json(self) -> str:
        """`study.json`."""
        content = {
            "format": FORMAT,
            "study": self.kind,
            "runs": self.runs,
            "seed": int(self.seed),
            "values": {x.path: _plain(self.values[x.path], x.integer) for x in self.space},
            "units": {x.path: x.unit for x in self.space},
            "ranges": {x.path: [x.low, x.high] for x in self.space},
            **self.facts(),
            "notes": self.all_notes,
            "provenance": self.best.provenance,
        }
        options = orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE
        return orjson.dumps(content, option=options).decode()  # which has null for NaN and inf

    def write(self, folder: str | Path) -> list[Path]:
        """Write the files that the command writes, and give their paths."""
        with _folder(Path(folder), [self.best]) as out:
            out.write("study.json", self.as_json())
            out.write("best.yaml", self._best_yaml[0])
            with out.file("trials.csv") as draft:
                sweep.write_csv(dict(self.columns), draft)
            out.write("report.html", self.page())
        return [Path(folder, name) for name in out.written]

    def save(self, options: StudyOptions) -> None:
        """Write to the study's folder, if it has one. It then has nothing left to resume."""
        if options.folder:
            rescuing(self.write, options.folder)
            with contextlib.suppress(OSError):  # Runs that stay in it do no harm.
                discard_tagged(options.folder / JOURNAL, self.kind)

    @functools.cached_property
    def _best_yaml(self) -> tuple[str, str | None]:
        return as_yaml(self.best, f"Written by cosim {self.kind}, with the values that it found.")


def claim(options: StudyOptions, scenarios: Sequence[LoadedScenario]) -> None:
    """Refuse, before the search, to replace a file of the user's."""
    if options.folder:
        _folder(options.folder, scenarios).claim(FILES)


def _folder(path: Path, scenarios: Sequence[LoadedScenario]) -> OutputFolder:
    out = OutputFolder(path, RECORD)
    sources = {one.source.resolve() for one in scenarios if one.source}
    out.inputs = sources.union(*map(inputs_of, scenarios))
    return out


def _plain(value: float, is_whole: bool) -> float:
    return round(value) if is_whole else float(value)
