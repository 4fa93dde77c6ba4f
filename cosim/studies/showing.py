"""What the summaries, tables and pages of `tune` and `falsify` share."""

import shutil
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from rich.console import Console

from cosim.metrics.expect import no_value
from cosim.outcome import Outcome
from cosim.report import page, terminal
from cosim.report.charts import ALARM, FAINT, INK, Chart, Line, Style, color
from cosim.report.grid import Cell, Grid, Tone
from cosim.report.panels import time_charts
from cosim.report.sweep import TidyColumn
from cosim.report.text import heading, number_format, typeset
from cosim.studies.constraints import Margin
from cosim.studies.space import Space
from cosim.studies.study import Study
from cosim.studies.trials import Objective, Trial
from cosim.trace import Array

Columns = Mapping[str, TidyColumn]
_LOOKS: Mapping[str, tuple[str, str, Style]] = {
    "ok": ("trial", color(0), "points"),
    "missed": ("misses a constraint", ALARM, "triangles"),
    "untested": ("leaves a constraint untested", FAINT, "marks"),
    "no value": ("no value (at the top)", color(3), "points"),
    "failed": ("failed (at the top, if it has no value)", INK, "crosses"),
}
"""For each status of a trial, the label, the colour and the style of its point."""


@dataclass(frozen=True)
class Account:
    """What a study says, apart from how a terminal or a page shows it."""

    title: str
    headline: str
    tone: Tone
    sentences: Sequence[str]
    tables: Mapping[str, Grid]
    """By their headings."""
    charts: Mapping[str, Sequence[Chart]]

    def as_text(self) -> str:
        """For a terminal."""
        width = shutil.get_terminal_size((120, 24)).columns
        out = Console(width=width, markup=False, color_system=None, force_jupyter=False)
        with out.capture() as text:  # which draws only lines that stdout's encoding has
            for grid in (one for one in self.tables.values() if one.rows):
                terminal.show_grid(out, grid)
                out.print()
        tables = [line.rstrip() for line in text.get().splitlines()]
        return "\n".join([self.title, "", *tables, self.headline, *self.sentences])

    def as_html(
        self, study: Study, trials: Sequence[Trial], objectives: Sequence[Objective]
    ) -> str:
        """A whole page."""
        return page.document(
            self.title,
            f"{study.runs:,} runs, seed {study.seed}",
            page.verdict(self.headline, self.sentences, self.tone),
            page.notice("Notes", study.all_notes),
            *map(self._section, {**self.tables, **self.charts}),
            page.section("Trials", page.table(_as_grid(study.columns, trials, objectives))),
            *study.what_ran(),
        )

    def _section(self, title: str) -> page.Html:
        table = self.tables.get(title, Grid([], []))
        return page.section(title, page.plots(self.charts.get(title, ())), page.table(table))


def trial_columns(
    space: Space, trials: Sequence[Trial], size: int, objectives: Columns
) -> dict[str, TidyColumn]:
    """The table of trials. `size` is the number of runs in each."""
    numbers: Any = np.arange(1, len(trials) + 1)
    columns = {"trial": TidyColumn(numbers), "runs": TidyColumn(numbers * size)}
    for axis, one in enumerate(space):
        values = np.array([trial.point[axis] for trial in trials], int if one.integer else float)
        columns[one.path] = TidyColumn(values, one.unit)
    columns["status"] = TidyColumn([trial.status for trial in trials])
    columns |= {f"metrics.{name}" if name in columns else name: x for name, x in objectives.items()}
    for name in constraint_names(trials):
        columns[f"margin of {name}"] = margin_column(name, trials)
    if any(trial.failures for trial in trials):
        errors = [next(iter(trial.failures.values()), None) for trial in trials]
        columns["status.error" if "error" in columns else "error"] = TidyColumn(errors)
    return columns


def constraint_names(trials: Sequence[Trial]) -> list[str]:
    """Of all that any trial has."""
    return list(dict.fromkeys(name for trial in trials for name in trial.margins))


def margin_column(name: str, trials: Sequence[Trial]) -> TidyColumn:
    """As text, if a condition mixes units."""
    margins = [
        x if (x := one.margins.get(name)) and x.amount is not None else None for one in trials
    ]
    if len(units := {one.unit for one in margins if one}) > 1:
        return TidyColumn([f"{one.amount!r} {one.unit}" if one else None for one in margins])
    return TidyColumn(np.array([x and x.amount for x in margins], float), next(iter(units), ""))


def values_table(space: Space, found: Mapping[str, Sequence[float | None]]) -> Grid:
    """A row for each path, and a column for each of the points that were `found`."""
    rows = []
    for axis, one in enumerate(space):
        scale = " log" * one.log + " integer" * one.integer
        span = Cell(f"{one.low:g}..{one.high:g} {one.unit}".strip() + scale, "faint")
        rows.append([Cell(one.path), span, *(Cell(one.shown(x[axis])) for x in found.values())])
    return Grid(["path", "range", *found], rows, labels=2)


def margin_cell(margin: Margin | None) -> Cell:
    """A constraint has no margin where its runs failed."""
    if margin is None:
        return Cell("no run ended", "bad")
    return Cell(margin.sentence, "doubt" if margin.met is None else "" if margin.met else "bad")


def margin_facts(margin: Margin | None) -> dict[str, Any]:
    """For `study.json`."""
    met, amount, unit = (margin.met, margin.amount, margin.unit) if margin else (None, None, "")
    return {"met": met, "margin": amount, "unit": unit}


def has_numbers(column: TidyColumn) -> bool:
    """Whether there is anything to draw."""
    return not isinstance(column.values, list) and bool(np.isfinite(column.values).any())


def scatter(x: Array, y: Array, trials: Sequence[Trial]) -> list[Line]:
    """Trials as points, with a shape for each status. Those without a `y` stand along the top."""
    lacks = np.isnan(y)
    statuses = np.array(
        [
            "no value" if a and not b.failures else b.status
            for a, b in zip(lacks, trials, strict=True)
        ]
    )
    lines, y = [], np.where(lacks, np.inf, y)
    for status, (label, tint, style) in _LOOKS.items():
        if len(rows := np.flatnonzero((statuses == status) & np.isfinite(x))):
            names = [f"trial {row + 1}" for row in rows]
            lines.append(Line(x[rows], y[rows], tint, label=label, style=style, names=names))
    return lines


def progress_chart(title: str, column: TidyColumn, best: Array, trials: Sequence[Trial]) -> Chart:
    """Each trial's value, and the `best` so far."""
    numbers, values = np.arange(1.0, len(trials) + 1), np.asarray(column.values, float)
    lines = [
        *scatter(numbers, values, trials),
        Line(numbers, best, FAINT, label="so far", held=True),
    ]
    return Chart(
        title, typeset(column.unit), "trial", lines, wide=True, log_y=_spans_decades(values)
    )


def path_charts(
    title: str, column: TidyColumn, space: Space, trials: Sequence[Trial]
) -> list[Chart]:
    """A value against each path."""
    values = np.asarray(column.values, float)
    return [
        Chart(
            title,
            typeset(column.unit),
            heading(one.path, typeset(one.unit)),
            scatter(np.array([trial.point[axis] for trial in trials], float), values, trials),
            log_x=one.log,
            log_y=_spans_decades(values),
        )
        for axis, one in enumerate(space)
    ]


def curves(outcomes: Mapping[str, Outcome]) -> list[Chart]:
    """The usual plots, of single runs that go by these names."""
    runs = tuple(replace(one.runs[0], controller=name) for name, one in outcomes.items())
    jobs = tuple(replace(one.scenario.jobs[0], controller=name) for name, one in outcomes.items())
    first = next(iter(outcomes.values())).scenario
    return time_charts(Outcome(replace(first, jobs=jobs), runs))


def _spans_decades(values: Array) -> bool:
    known = values[np.isfinite(values)]
    return bool(len(known) and 0 < 30 * known.min() < known.max())


def _as_grid(columns: Columns, trials: Sequence[Trial], objectives: Sequence[Objective]) -> Grid:
    words = {one.name: no_value(one.metric) for one in objectives}

    def why_empty(name: str, trial: Trial) -> str:
        if name not in words and (margin := trial.margins.get(name.removeprefix("margin of "))):
            return "untested" if margin.met is None else "met" if margin.met else "missed"
        return "failed" if trial.failures else words.get(name.removeprefix("metrics."), "")

    cells = []
    for name, column in columns.items():
        if isinstance(column.values, list):
            cells.append([textwrap.fill(text or "", 40) for text in column.values])
        else:
            spec = number_format(column.values.tolist())
            pairs = zip(column.values, trials, strict=True)
            cells.append([why_empty(name, y) if np.isnan(x) else format(x, spec) for x, y in pairs])
    header = [heading(name, column.unit) for name, column in columns.items()]
    return Grid(header, [*zip(*cells, strict=True)], sortable=True)
