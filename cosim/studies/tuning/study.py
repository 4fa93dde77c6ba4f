"""What a tuning has found, as numbers, words and charts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cosim.metrics.expect import shown
from cosim.outcome import Outcome
from cosim.report.charts import Chart, Line, color
from cosim.report.grid import Cell, Grid, Tone
from cosim.report.listing import short_keys
from cosim.report.text import counted, heading, typeset
from cosim.studies import showing
from cosim.studies.study import FAILED, MISSED, Study
from cosim.studies.trials import Objective, Trial
from cosim.studies.tuning import luck
from cosim.studies.tuning.preference import Preference
from cosim.trace import Array

MOST_PRINTED = 15
"""Rows of the trade-off in a terminal. The files have all."""


@dataclass(frozen=True, kw_only=True)
class Tuning(Study):
    """What `cosim.tune` gives."""

    kind = "tune"

    names: Sequence[str] = field(repr=False)
    """Of its scenarios."""
    preference: Preference = field(repr=False)
    tried: Sequence[Trial] = field(repr=False)
    before: Trial = field(repr=False)
    """The scenarios as they were given."""
    after: Trial = field(repr=False)
    gain: luck.Gain = field(repr=False)
    traced: Mapping[str, Outcome] = field(repr=False)
    traced_label: str = field(repr=False)

    @property
    def objectives(self) -> dict[str, float | None]:
        """The winner's value of each, over all runs."""
        return self._objectives(self.after)

    @property
    def met(self) -> bool:
        """Whether the winner meets every constraint, and has a value for each objective."""
        return self.preference.is_sound(self.after)

    @property
    def luck(self) -> str:
        """What nudged conditions say of the gain: held, partly luck, luck, or none."""
        return self.gain.verdict

    @property
    def front(self) -> list[dict[str, Any]]:
        """With two objectives, the `values` and `objectives` of each trial that no other beats."""
        return [
            {"values": self.space.values(one.point), "objectives": self._objectives(one)}
            for one in self._front
        ]

    @property
    def status(self) -> int:
        """The exit status of its command."""
        return FAILED if self.after.failures else 0 if self.met else MISSED

    def facts(self) -> dict[str, Any]:
        """Its own keys of `study.json`."""
        value, margins = self.preference.value, self.after.verdicts
        return {
            "scenarios": self.names,
            "combine": self.preference.combine,
            "objectives": {
                one.name: {
                    "goal": "minimise" if one.sign > 0 else "maximise",
                    "unit": one.metric.unit,
                    "before": value(self.before, one),
                    "after": value(self.after, one),
                    "nudged_before": [value(trial, one) for trial in self.gain.before],
                    "nudged_after": [value(trial, one) for trial in self.gain.after],
                }
                for one in self.preference.objectives
            },
            "met": self.met,
            "constraints": {name: showing.margin_facts(x) for name, x in margins.items()},
            "luck": self.luck,
            "failed_trials": sum(bool(trial.failures) for trial in self.tried),
            **({"front": self.front} if len(self.preference.objectives) == 2 else {}),
        }

    def summary(self) -> str:
        """What its command prints."""
        return self._account({}).as_text()

    def page(self) -> str:
        """`report.html`."""
        charts = {
            "Trade-off": self._trade_off(),
            f"Before and after: {self.traced_label}": showing.curves(self.traced),
            "The search": [*self._search_charts()],
        }
        return self._account(charts).as_html(self, self.tried, self.preference.objectives)

    @property
    def _front(self) -> list[Trial]:
        return self.preference.front(self.tried)

    def _objectives(self, trial: Trial) -> dict[str, float | None]:
        return {x.name: self.preference.value(trial, x) for x in self.preference.objectives}

    def _account(self, charts: Mapping[str, Sequence[Chart]]) -> showing.Account:
        own = [one.present for one in self.space]
        tables = {
            "Values": showing.values_table(self.space, {"before": own, "after": self.after.point}),
            "Results": self._results(),
            "Trade-off": self._front_table(len(self.tried) if charts else MOST_PRINTED),
        }
        size = self.runs // len(self.tried)
        sentences = [*self.gain.sentences, f"The search took {counted(self.runs, 'run')}."]
        if size > 1:
            how = self.preference.combine
            sentences[-1] += f" Each trial has {size}, and an objective is the {how} of them."
        is_good = self.met and self.luck == "held"
        tone: Tone = "good" if is_good else "" if self.met and self.luck != "luck" else "bad"
        title = f"Tuning of {', '.join(self.names)}"
        return showing.Account(title, self._headline(), tone, sentences, tables, charts)

    def _headline(self) -> str:
        if self.after.failures:
            return "Every trial failed."
        kinds = {"misses": self.after.missed, "does not test": self.after.untested}
        if faults := [f"{verb} {', '.join(names)}" for verb, names in kinds.items() if names]:
            return f"No trial met every constraint. The nearest {', and '.join(faults)}."
        changes = []
        for one in self.preference.objectives:
            old, new = self._said(self.before, one), self._said(self.after, one)
            changes.append(f"{one.name} {'stays' if old == new else f'went from {old} to'} {new}")
        said = [" and ".join(changes) + "."] if changes else []
        if self.after.margins:
            said.append("Every constraint is met.")
        return " ".join(said)

    def _said(self, trial: Trial, objective: Objective) -> str:
        value = self.preference.value(trial, objective)
        return "a failed run" if trial.failures else shown(value, objective.metric)

    def _results(self) -> Grid:
        both = self.before, self.after
        rows: list[Sequence[Cell | str]] = [
            [
                f"{'minimise' if x.sign > 0 else 'maximise'} {x.name}",
                *(self._said(y, x) for y in both),
            ]
            for x in self.preference.objectives
        ]
        for name in showing.constraint_names(both):
            rows.append([name, *(showing.margin_cell(trial.verdicts.get(name)) for trial in both)])
        return Grid(["objective or constraint", "before", "after"], rows, labels=3)

    def _front_table(self, most: int) -> Grid:
        front = self._front
        spread = {*np.linspace(0, len(front) - 1, most).round()}
        objectives, numbers = (
            self.preference.objectives,
            {id(x): n for n, x in enumerate(self.tried, 1)},
        )
        rows = [
            [
                f"{numbers[id(trial)]}{' (best.yaml)' * (trial is self.after)}",
                *(self._said(trial, one) for one in objectives),
                *(one.shown(x) for one, x in zip(self.space, trial.point, strict=True)),
            ]
            for position, trial in enumerate(front)
            if position in spread or trial is self.after
        ]
        paths = short_keys([one.path for one in self.space]).values()
        return Grid(["trial", *(one.name for one in objectives), *paths], rows)

    def _trade_off(self) -> list[Chart]:
        if not self._front:
            return []
        first, second = objectives = self.preference.objectives

        def points(trials: Sequence[Trial]) -> tuple[Array, Array]:
            x, y = (np.asarray(self.preference.column(one, trials).values) for one in objectives)
            return x, y

        lines = [
            *showing.scatter(*points(self.tried), self.tried),
            Line(*points(self._front), color(2), "trade-off", style="points", size=2.2),
            Line(*points([self.before]), color(1), "before", style="points", size=1.8),
            Line(*points([self.after]), color(4), "best.yaml", style="points", size=2.4),
        ]
        x_label = heading(first.name, typeset(first.metric.unit))
        return [Chart(second.name, typeset(second.metric.unit), x_label, lines, wide=True)]

    def _search_charts(self) -> Iterator[Chart]:
        sound = np.array([*map(self.preference.is_sound, self.tried)])
        columns = [(x, self.preference.column(x, self.tried)) for x in self.preference.objectives]
        columns = [(one, column) for one, column in columns if showing.has_numbers(column)]
        for one, column in columns:
            costs = np.where(sound, one.sign * np.asarray(column.values, float), np.nan)
            best = one.sign * np.fmin.accumulate(costs)
            yield showing.progress_chart(one.name, column, best, self.tried)
        for one, column in columns:
            yield from showing.path_charts(one.name, column, self.space, self.tried)
