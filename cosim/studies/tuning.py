"""`cosim.tune`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cosim.errors import InputError
from cosim.metrics.expect import shown
from cosim.outcome import Outcome
from cosim.report.charts import Chart, Line, color
from cosim.report.grid import Cell, Grid, short_keys
from cosim.report.sweep import TidyColumn
from cosim.report.text import counted, heading, plain_unit, typeset
from cosim.studies import luck, showing
from cosim.studies.loop import Search
from cosim.studies.options import StudyOptions, as_list
from cosim.studies.preference import Preference
from cosim.studies.runner import Runner
from cosim.studies.space import read_space
from cosim.studies.study import FAILED, MISSED, Study, claim
from cosim.studies.trials import Experiment, Objective, Trial


def tune(
    scenarios: Any,
    *,
    vary: Any,
    minimise: str | Sequence[str] = (),
    maximise: str | Sequence[str] = (),
    combine: str = "worst",
    **options: Any,
) -> "Tuning":
    """Search for the values that do best in some scenarios, and meet what these expect and require.

    Args:
        scenarios: One as for `cosim.run`, or a list of them.
        vary: The range of each path: ``{"controllers.pi.options.gain": "50..800"}``.
        minimise: A metric, or a list. With `maximise`, there may be two objectives in all.
        maximise: Likewise. Without any objective, the least margin is made wide.
        combine: How the runs of a trial make one value: ``worst`` or ``mean``.
        options: `runs` (the budget), `seed`, `out` (a folder to write to, and to resume from), and
            `plant`, `controllers`, `overrides`, `jobs`, `cluster`, `progress` and `in_process`
            as for `cosim.run`.
    """
    given = StudyOptions(**options)
    loaded = given.load(scenarios)
    space = read_space(vary, loaded)
    claim(given, loaded)
    with Runner("tune", given) as runner:
        experiment = Experiment(loaded, space, runner)
        experiment.set_objectives(as_list(minimise), as_list(maximise))
        preference = Preference(experiment.objectives, combine)
        if not (experiment.objectives or experiment.constraints):
            raise InputError(
                "there is nothing to aim at; add --minimise or --maximise, and a metric"
            )
        search = Search(experiment, given.runs, given.seed)
        search.begin(corners=False)
        search.pursue(preference.aims())
        tuning = _concluded(search, preference, given.seed)
    tuning.save(given)
    return tuning


def _concluded(search: Search, preference: Preference, seed: int) -> "Tuning":
    experiment, trials = search.experiment, search.trials
    space, own = experiment.space, experiment.scenarios
    before = experiment.trial((), next(experiment.outcomes([own])))
    winner = preference.best(trials, before)
    tuned = experiment.bound(winner.point)
    nudged = (luck.nudged_trials(experiment, one) for one in (own, tuned))
    gain = luck.judged(preference, [before, *next(nudged)], [winner, *next(nudged)])
    place = preference.telling_place(winner) or (0, experiment.places(tuned[0], 0)[0])
    # Where a varied path was swept, the scenario's own runs are other ones.
    compared = {"before": own} if own[place[0]].swept == tuned[place[0]].swept else {}
    compared["after"] = tuned
    traced = {name: experiment.traced(scenarios, place) for name, scenarios in compared.items()}
    objectives = {x.name: _column(preference, x, trials) for x in preference.objectives}
    return Tuning(
        values=space.values(winner.point),
        runs=search.runs,
        seed=seed,
        space=space,
        best=tuned[0],
        columns=showing.trial_columns(space, trials, experiment.size, objectives),
        notes=(
            *search.notes(),
            *_notes(experiment, trials, winner),
            *traced["after"].runs[0].notes,
        ),
        names=experiment.names,
        preference=preference,
        tried=trials,
        before=before,
        after=winner,
        gain=gain,
        traced=traced,
        traced_label=experiment.label(place, tuned),
    )


def _column(preference: Preference, objective: Objective, trials: Sequence[Trial]) -> TidyColumn:
    values = np.array([preference.value(trial, objective) for trial in trials], float)
    return TidyColumn(values, plain_unit(objective.metric.unit))


def _notes(experiment: Experiment, trials: Sequence[Trial], winner: Trial) -> Iterator[str]:
    if failed := [trial for trial in trials if trial.failures]:
        error = next(iter(failed[0].failures.values()))
        yield f"{len(failed):,} of {counted(len(trials), 'trial')} failed, the first so: {error}"
    for name, scores in winner.scores.items():
        if not winner.failures and (lacking := experiment.size - len(scores)):
            yield f"{name} leaves out {counted(lacking, 'run')} of each trial, where it is n/a"
    for one, value in zip(experiment.space, winner.point, strict=True):
        if value in (one.low, one.high):
            yield f"{one.path} is at an end of its range; a wider one may do better"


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
        """Whether the winner misses no constraint, and has a value for each objective."""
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
        value, margins = self.preference.value, self.after.margins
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
            "Trade-off between the objectives": self._trade_off(),
            f"Before and after: {self.traced_label}": showing.curves(self.traced),
            "The search": [*self._search_charts()],
        }
        return self._account(charts).as_html(self)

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
            "Trade-off": self._front_table(),
        }
        size = self.runs // len(self.tried)
        sentences = [*self.gain.sentences, f"The search took {counted(self.runs, 'run')}."]
        if size > 1:
            how = self.preference.combine
            sentences[-1] += f" Each trial has {size}, and an objective is the {how} of them."
        is_good = self.met and self.luck == "held"
        tone: Any = "good" if is_good else "" if self.met and self.luck != "luck" else "bad"
        title = f"Tuning of {', '.join(self.names)}"
        return showing.Account(title, self._headline(), tone, sentences, tables, charts)

    def _headline(self) -> str:
        if self.after.failures:
            return "Every trial failed."
        if self.after.missed:
            return (
                f"No trial met every constraint. The nearest misses {', '.join(self.after.missed)}."
            )
        changes = [
            f"{one.name} went from {self._said(self.before, one)} to {self._said(self.after, one)}"
            for one in self.preference.objectives
        ]
        untested = [name for name, margin in self.after.margins.items() if margin.met is None]
        said = [" and ".join(changes) + "."] if changes else []
        if untested:
            said.append(f"No constraint is missed, but untested: {', '.join(untested)}.")
        elif self.after.margins:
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
            rows.append([name, *(showing.margin_cell(trial.margins.get(name)) for trial in both)])
        return Grid(["", "before", "after"], rows)

    def _front_table(self) -> Grid:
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
            for trial in self._front
        ]
        paths = short_keys([one.path for one in self.space]).values()
        return Grid(["trial", *(one.name for one in objectives), *paths], rows)

    def _trade_off(self) -> list[Chart]:
        if not self._front:
            return []
        first, second = objectives = self.preference.objectives

        def points(trials: Sequence[Trial]) -> list[Any]:
            return [_column(self.preference, one, trials).values for one in objectives]

        lines = showing.scatter(*points(self.tried), self.tried)  # type: ignore[call-arg]
        lines += [
            Line(*points(self._front), color=color(2), group="trade-off"),
            Line(*points([self.before]), color=color(1), group="before", style="marks"),
            Line(*points([self.after]), color=color(2), group="best.yaml", style="marks"),
        ]
        x_label = heading(first.name, typeset(first.metric.unit))
        return [Chart(second.name, typeset(second.metric.unit), x_label, lines, wide=True)]

    def _search_charts(self) -> Iterator[Chart]:
        sound = np.array([*map(self.preference.is_sound, self.tried)])
        columns = [(x, _column(self.preference, x, self.tried)) for x in self.preference.objectives]
        for one, column in columns:
            costs = np.where(sound, one.sign * np.asarray(column.values, float), np.nan)
            best = one.sign * np.fmin.accumulate(costs)
            yield showing.progress_chart(one.name, column, best, self.tried)
        for one, column in columns:
            yield from showing.path_charts(one.name, column, self.space, self.tried)
