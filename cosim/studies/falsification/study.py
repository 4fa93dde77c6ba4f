"""What a falsification has found, as numbers, words and charts."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cosim.outcome import Outcome
from cosim.report.charts import Chart
from cosim.report.grid import Cell, Grid, Tone
from cosim.report.text import counted
from cosim.studies import showing
from cosim.studies.falsification.extremes import Extreme, extreme_column, undefined_in
from cosim.studies.study import FAILED, MISSED, Study
from cosim.studies.trials import Objective, Trial


@dataclass(frozen=True, kw_only=True)
class Falsification(Study):
    """What `cosim.falsify` gives. Its `values` and `best` are those of the worst case."""

    kind = "falsify"

    names: Sequence[str] = field(repr=False)
    """Of its scenarios."""
    objectives: Sequence[Objective] = field(repr=False)
    tried: Sequence[Trial] = field(repr=False)
    worst: Trial = field(repr=False)
    metrics: Mapping[str, Extreme] = field(repr=False)
    constraints: Mapping[str, Extreme] = field(repr=False)
    traced: Outcome = field(repr=False)
    traced_label: str = field(repr=False)

    @property
    def violated(self) -> list[str]:
        """The requirements and expectations that any trial missed."""
        return [name for name, one in self.constraints.items() if one.facts["missed_trials"]]

    @property
    def untested(self) -> list[str]:
        """Those that no trial decided."""
        return [name for name, one in self.constraints.items() if not one.facts["tested_trials"]]

    @property
    def undefined(self) -> dict[str, int]:
        """For each requirement or sought metric that was NaN, in how many trials."""
        return dict(Counter(x for one in self.tried for x in undefined_in(one, self.objectives)))

    @property
    def failed_trials(self) -> int:
        """How many had a run that did not come to its end."""
        return sum(bool(trial.failures) for trial in self.tried)

    @property
    def runs_to_violation(self) -> int | None:
        """The runs that it took to find the first."""
        number = next((n for n, trial in enumerate(self.tried, 1) if trial.missed), None)
        return number and number * self.runs // len(self.tried)

    @property
    def status(self) -> int:
        """The exit status of its command. What is undefined or never tested has not passed."""
        if self.failed_trials and not self.violated:
            return FAILED
        return MISSED if self.violated or self.untested or self.undefined else 0

    def facts(self) -> dict[str, Any]:
        """Its own keys of `study.json`."""

        def of(extremes: Mapping[str, Extreme]) -> dict[str, Any]:
            return {
                name: {**x.facts, "run": x.label, "values": self.space.values(x.trial.point)}
                for name, x in extremes.items()
            }

        return {
            "scenarios": self.names,
            "violated": self.violated,
            "untested": self.untested,
            "undefined": self.undefined,
            "failed_trials": self.failed_trials,
            "runs_to_violation": self.runs_to_violation,
            "constraints": of(self.constraints),
            "objectives": of(self.metrics),
        }

    def summary(self) -> str:
        """What its command prints."""
        return self._account({}).as_text()

    def page(self) -> str:
        """`report.html`."""
        charts = {
            f"The worst case: {self.traced_label}": showing.curves({"worst case": self.traced}),
            "The search": [*self._search_charts()],
        }
        return self._account(charts).as_html(self, self.tried, self.objectives)

    def _account(self, charts: Mapping[str, Sequence[Chart]]) -> showing.Account:
        extremes = {**self.metrics, **self.constraints}
        points = {"best.yaml": self.worst.point}
        for name, one in extremes.items():
            if one.place and one.trial is not self.worst:
                points[f"worst for {name}"] = one.trial.point
        tables = {"Values": showing.values_table(self.space, points), "Worst": self._results()}
        tone: Tone = "bad" if self.status else ""
        title = f"Falsification of {', '.join(self.names)}"
        return showing.Account(title, self._headline(), tone, [*self._sentences()], tables, charts)

    def _headline(self) -> str:
        runs = counted(self.runs, "run")
        if self.violated:
            return f"Violated: {', '.join(self.violated)}."
        if self.failed_trials:
            return (
                f"Not passed: {self.failed_trials:,} of {counted(len(self.tried), 'trial')} failed."
            )
        if self.undefined:
            return f"Not passed: some trials leave {', '.join(self.undefined)} undefined."
        if self.untested:
            return f"Not passed: none of {runs} tested {', '.join(self.untested)}."
        if not self.constraints:
            return f"This is the worst of {runs}. That is no proof that there is no worse."
        return f"No violation was found in {runs}. That is no proof that there is none."

    def _sentences(self) -> Iterator[str]:
        if first := self.runs_to_violation:
            yield f"The first violation was found after {first:,} of {counted(self.runs, 'run')}."
        if failed := next((trial for trial in self.tried if trial.failures), None):
            where = self._where(failed)
            count = (
                f"{counted(self.failed_trials, 'trial')} failed, the first"
                if self.violated
                else "The first failed"
            )
            yield f"{count} at {where}: {next(iter(failed.failures.values()))}"
        trials, undefined = counted(len(self.tried), "trial"), self.undefined
        for name, number in undefined.items():
            example = next(x for x in self.tried if name in undefined_in(x, self.objectives))
            where = self._where(example)
            yield f"{name} is undefined (NaN) in {number:,} of {trials}, the first at {where}."
        for name in (name for name in self.constraints if name not in undefined):
            if some := [x.untested[name][0].sentence for x in self.tried if name in x.untested]:
                yield f"In {len(some):,} of {trials}, {name} is {some[0]}."
        opening = "The worst case" if self._best_yaml[1] else "best.yaml repeats the worst case"
        yield f"{opening}: {self.traced_label}."

    def _where(self, trial: Trial) -> str:
        pairs = zip(self.space, trial.point, strict=True)
        return ", ".join(f"{one.path} = {one.shown(value)}" for one, value in pairs)

    def _results(self) -> Grid:
        several = self.runs > len(self.tried)
        rows: list[Sequence[Cell | str]] = []
        for name, one in [*self.metrics.items(), *self.constraints.items()]:
            counts = (
                f"{one.facts[x]:,}" if x in one.facts else ""
                for x in ("tested_trials", "missed_trials")
            )
            rows.append([name, one.cell, *[one.label] * several, *counts])
        header = [
            "metric or constraint",
            "at its worst",
            *["in the run"] * several,
            "trials tested",
            "missed",
        ]
        if not self.constraints:
            header, rows = header[:-2], [row[:-2] for row in rows]
        return Grid(header, rows, labels=2 + several)

    def _search_charts(self) -> Iterator[Chart]:
        columns = {one.name: (extreme_column(one, self.tried), one.sign) for one in self.objectives}
        for name in self.constraints:
            columns[f"Margin of {name}"] = showing.margin_column(name, self.tried), 1
        drawn = {title: its for title, its in columns.items() if showing.has_numbers(its[0])}
        for title, (column, sign) in drawn.items():
            worst = sign * np.fmin.accumulate(sign * np.asarray(column.values, float))
            chart = showing.progress_chart(title, column, worst, self.tried)
            yield chart if title in self.metrics else replace(chart, limits=[0.0], log_y=False)
        for title, (column, _) in drawn.items():
            yield from showing.path_charts(title, column, self.space, self.tried)
