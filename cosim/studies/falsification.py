"""`cosim.falsify`."""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from cosim.errors import InputError
from cosim.metrics.expect import no_value, shown
from cosim.outcome import Outcome
from cosim.report.charts import Chart
from cosim.report.grid import Cell, Grid, Tone
from cosim.report.sweep import TidyColumn
from cosim.report.text import counted, plain_unit
from cosim.studies import showing
from cosim.studies.loop import Aim, Search
from cosim.studies.options import StudyOptions, as_list
from cosim.studies.runner import Runner
from cosim.studies.search import Ranking
from cosim.studies.space import read_space
from cosim.studies.study import FAILED, MISSED, Study, claim
from cosim.studies.trials import Experiment, Objective, Score, Trial


def falsify(
    scenarios: Any,
    *,
    vary: Any,
    minimise: str | Sequence[str] = (),
    maximise: str | Sequence[str] = (),
    **options: Any,
) -> "Falsification":
    """Search for the values at which some scenarios come nearest to missing what they require.

    Args:
        scenarios: One as for `cosim.run`, or a list of them.
        vary: The range of each path: ``{"inputs.ambient_temperature": "-20..5 degC"}``.
        minimise: A metric whose lowest value is sought in place of the least margin, or a list.
        maximise: Likewise, for the highest.
        options: `runs` (the budget), `seed`, `out` (a folder to write to, and to resume from), and
            `plant`, `controllers`, `overrides`, `jobs`, `cluster`, `progress` and `in_process`
            as for `cosim.run`.
    """
    given = StudyOptions(**options)
    loaded = given.load(scenarios)
    space = read_space(vary, loaded)
    claim(given, loaded)
    with Runner("falsify", given) as runner:
        experiment = Experiment(loaded, space, runner)
        experiment.set_objectives(as_list(minimise), as_list(maximise))
        if not (experiment.objectives or experiment.constraints):
            raise InputError(
                "there is nothing to falsify; add `requirements` or `expect` to the scenario, or "
                "name a metric with --maximise or --minimise"
            )
        search = Search(experiment, given.runs, given.seed)
        search.begin(corners=True)
        aims: list[Aim] = [functools.partial(_by_metric, x) for x in experiment.objectives]
        search.pursue(aims or [functools.partial(_by_margin, x) for x in experiment.constraints])
        found = _concluded(search, given.seed)
    found.save(given)
    return found


def _by_margin(name: str, trials: Sequence[Trial]) -> Ranking:
    """A metric that has no value, such as "not settled", is the worse the further off it stays."""
    guides = [x.margins[name].guide if name in x.margins else math.inf for x in trials]
    pairs = zip(guides, trials, strict=True)
    return Ranking([(guide, -trial.distance * (guide == -math.inf)) for guide, trial in pairs])


def _by_metric(objective: Objective, trials: Sequence[Trial]) -> Ranking:
    return Ranking([(_cost(objective, _extreme(objective, x)), -x.distance) for x in trials])


def _extreme(objective: Objective, trial: Trial) -> Score | None:
    scores = trial.scores[objective.name]
    return min(scores, key=functools.partial(_cost, objective), default=None)


def _cost(objective: Objective, score: Score | None) -> float:
    """A wait that never ends is the longest. An undefined value says nothing."""
    if score and score.value is not None:
        return objective.sign * score.value
    is_endless = score and no_value(objective.metric) != "undefined"
    return objective.sign * math.inf if is_endless else math.inf


@dataclass(frozen=True)
class Extreme:
    """The trial that is worst for one constraint or one metric."""

    trial: Trial
    place: tuple[int, int] | None
    """Of its worst run. There is none if no trial tells anything about it."""
    label: str
    """That run in a sentence."""
    cell: Cell
    facts: Mapping[str, Any]


def _concluded(search: Search, seed: int) -> "Falsification":
    experiment, trials = search.experiment, search.trials
    metrics = {one.name: _of_metric(one, search) for one in experiment.objectives}
    constraints = {name: _of_constraint(name, search) for name in experiment.constraints}
    trial, place = _worst(metrics, constraints, trials)
    scenarios = experiment.bound(trial.point)
    place = place or (0, experiment.places(scenarios[0], 0)[0])
    objectives = {one.name: _column(one, trials) for one in experiment.objectives}
    traced = experiment.traced(scenarios, place)
    return Falsification(
        values=experiment.space.values(trial.point),
        runs=search.runs,
        seed=seed,
        space=experiment.space,
        best=scenarios[place[0]],
        columns=showing.trial_columns(experiment.space, trials, experiment.size, objectives),
        notes=(*search.notes(), *traced.runs[0].notes),
        names=experiment.names,
        objectives=experiment.objectives,
        tried=trials,
        worst=trial,
        metrics=metrics,
        constraints=constraints,
        traced=traced,
        traced_label=experiment.label(place, scenarios),
    )


def _of_metric(objective: Objective, search: Search) -> Extreme:
    trials, experiment = search.trials, search.experiment
    keys = _by_metric(objective, trials).keys
    trial = trials[min(range(len(trials)), key=keys.__getitem__)]
    score = _extreme(objective, trial)
    goal = "minimise" if objective.sign > 0 else "maximise"
    facts = {"goal": goal, "worst": score and score.value, "unit": objective.metric.unit}
    if score is None:
        return Extreme(trial, None, "", Cell("no run ended", "bad"), facts)
    label = experiment.label(score.place, experiment.examples)
    return Extreme(trial, score.place, label, Cell(shown(score.value, objective.metric)), facts)


def _of_constraint(name: str, search: Search) -> Extreme:
    def order(trial: Trial) -> tuple[Any, ...]:
        margin = trial.margins[name]
        return *margin.order, -trial.distance * (margin.guide == -math.inf)

    having = [trial for trial in search.trials if name in trial.margins]
    trial = min(having, key=order, default=search.trials[0])
    margin, experiment = trial.margins.get(name), search.experiment
    facts = showing.margin_facts(margin) | {
        "tested_trials": sum(one.margins[name].met is not None for one in having),
        "missed_trials": sum(one.margins[name].met is False for one in having),
    }
    place = margin.place if margin and margin.met is not None else None
    label = experiment.label(place, experiment.examples) if place else ""
    return Extreme(trial, place, label, showing.margin_cell(margin), facts)


def _worst(
    metrics: Mapping[str, Extreme], constraints: Mapping[str, Extreme], trials: Sequence[Trial]
) -> tuple[Trial, tuple[int, int] | None]:
    """A violation, or else a failure, or else what came nearest. It shows what the status says."""

    def severity(name: str) -> tuple[bool, float]:
        """Margins have different units, so each is held against its own spread."""
        margin = constraints[name].trial.margins[name]
        guides = [x.margins[name].guide for x in trials if name in x.margins]
        spread = float(np.ptp([x for x in guides if math.isfinite(x)] or [0]))
        return margin.met is not False, margin.guide / (spread or 1e-300)

    tested = sorted((name for name, one in constraints.items() if one.place), key=severity)
    ranked = [*(one for one in metrics.values() if one.place), *(constraints[x] for x in tested)]
    for one in ranked:
        if one.trial.missed:
            shows = one.place in (one.trial.margins[name].place for name in one.trial.missed)
            return one.trial, one.place if shows else one.trial.margins[one.trial.missed[0]].place
    if failed := next((trial for trial in trials if trial.failures), None):
        return failed, next(iter(failed.failures))
    return (ranked[0].trial, ranked[0].place) if ranked else (trials[0], None)


def _column(objective: Objective, trials: Sequence[Trial]) -> TidyColumn:
    values = [score and score.value for score in (_extreme(objective, x) for x in trials)]
    return TidyColumn(np.array(values, float), plain_unit(objective.metric.unit))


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
        """The exit status of its command. What was never tested has not passed."""
        if self.failed_trials and not self.violated:
            return FAILED
        return MISSED if self.violated or self.untested else 0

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
        return self._account(charts).as_html(self)

    def _account(self, charts: Mapping[str, Sequence[Chart]]) -> showing.Account:
        extremes = {**self.metrics, **self.constraints}
        points = {"worst case": self.worst.point}
        points |= {
            x: one.trial.point
            for x, one in extremes.items()
            if one.place and one.trial is not self.worst
        }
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
        if self.untested:
            return f"Not passed: none of {runs} tested {', '.join(self.untested)}."
        if not self.constraints:
            return f"This is the worst of {runs}. That is no proof that there is no worse."
        return f"No violation was found in {runs}. That is no proof that there is none."

    def _sentences(self) -> Iterator[str]:
        if first := self.runs_to_violation:
            yield f"The first violation was found after {first:,} of {counted(self.runs, 'run')}."
        if failed := next((trial for trial in self.tried if trial.failures), None):
            where = ", ".join(
                f"{x.path} = {x.shown(y)}" for x, y in zip(self.space, failed.point, strict=True)
            )
            count = (
                f"{counted(self.failed_trials, 'trial')} failed, the first"
                if self.violated
                else "The first failed"
            )
            yield f"{count} at {where}: {next(iter(failed.failures.values()))}"
        if self.untested and (self.violated or self.failed_trials):
            yield f"No run tested {', '.join(self.untested)}."
        yield f"best.yaml repeats the worst case: {self.traced_label}."

    def _results(self) -> Grid:
        several = self.runs > len(self.tried)
        rows: list[Sequence[Cell | str]] = []
        for name, one in [*self.metrics.items(), *self.constraints.items()]:
            counts = (
                f"{one.facts[x]:,}" if x in one.facts else ""
                for x in ("tested_trials", "missed_trials")
            )
            rows.append([name, one.cell, *[one.label] * several, *counts])
        header = ["", "at its worst", *["in the run"] * several, "trials tested", "missed"]
        if not self.constraints:
            header, rows = header[:-2], [row[:-2] for row in rows]
        return Grid(header, rows, labels=2 + several)

    def _search_charts(self) -> Iterator[Chart]:
        columns = {one.name: (_column(one, self.tried), one.sign) for one in self.objectives}
        for name in self.constraints:
            columns[f"Margin of {name}"] = showing.margin_column(name, self.tried), 1
        drawn = {x: its for x, its in columns.items() if not isinstance(its[0].values, list)}
        for title, (column, sign) in drawn.items():
            worst = sign * np.fmin.accumulate(sign * np.asarray(column.values, float))
            chart = showing.progress_chart(title, column, worst, self.tried)
            yield chart if title in self.metrics else replace(chart, limits=[0.0], log_y=False)
        for title, (column, _) in drawn.items():
            yield from showing.path_charts(title, column, self.space, self.tried)
