"""What is worst: for one constraint, for one metric, and of all."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cosim.metrics.expect import no_value, shown
from cosim.report.grid import Cell
from cosim.report.sweep import TidyColumn
from cosim.report.text import plain_unit
from cosim.studies import showing
from cosim.studies.loop import Search
from cosim.studies.search import Ranking
from cosim.studies.trials import Objective, Score, Trial


def by_margin(name: str, trials: Sequence[Trial]) -> Ranking:
    """A metric that has no value, such as "not settled", is the worse the further off it stays."""
    guides = [x.margins[name].guide if name in x.margins else math.inf for x in trials]
    pairs = zip(guides, trials, strict=True)
    return Ranking([(guide, -trial.distance * (guide == -math.inf)) for guide, trial in pairs])


def by_metric(objective: Objective, trials: Sequence[Trial]) -> Ranking:
    """Of equal values, the one further from its setpoints comes first."""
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


def of_metric(objective: Objective, search: Search) -> Extreme:
    """The trial with its most extreme value."""
    trials, experiment = search.trials, search.experiment
    keys = by_metric(objective, trials).keys
    trial = trials[min(range(len(trials)), key=keys.__getitem__)]
    score = _extreme(objective, trial)
    goal = "minimise" if objective.sign > 0 else "maximise"
    facts = {"goal": goal, "worst": score and score.value, "unit": objective.metric.unit}
    if score is None:
        return Extreme(trial, None, "", Cell("no run ended", "bad"), facts)
    label = experiment.label(score.place, experiment.examples)
    return Extreme(trial, score.place, label, Cell(shown(score.value, objective.metric)), facts)


def of_constraint(name: str, search: Search) -> Extreme:
    """The trial with its least margin."""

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


def undefined_in(trial: Trial, objectives: Sequence[Objective]) -> dict[str, tuple[int, int]]:
    """The requirements and the sought metrics that are NaN, each with the place of such a run."""
    found = {name: x.place for name, its in trial.untested.items() for x in its if x.is_undefined}
    for one in (one for one in objectives if no_value(one.metric) == "undefined"):
        if places := [x.place for x in trial.scores[one.name] if x.value is None]:
            found[one.name] = places[0]
    return found


def worst(
    metrics: Mapping[str, Extreme],
    constraints: Mapping[str, Extreme],
    trials: Sequence[Trial],
    objectives: Sequence[Objective],
) -> tuple[Trial, tuple[int, int] | None]:
    """What the status says: a violation, a failure, an undefined value, or what came nearest."""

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
            shows = any(one.place == one.trial.margins[name].place for name in one.trial.missed)
            return one.trial, one.place if shows else one.trial.margins[one.trial.missed[0]].place
    if failed := next((trial for trial in trials if trial.failures), None):
        return failed, next(iter(failed.failures))
    for trial in trials:
        if undefined := undefined_in(trial, objectives):
            return trial, next(iter(undefined.values()))
    return (ranked[0].trial, ranked[0].place) if ranked else (trials[0], None)


def extreme_column(objective: Objective, trials: Sequence[Trial]) -> TidyColumn:
    """Its most extreme value in each trial."""
    values = [score and score.value for score in (_extreme(objective, x) for x in trials)]
    return TidyColumn(np.array(values, float), plain_unit(objective.metric.unit))
