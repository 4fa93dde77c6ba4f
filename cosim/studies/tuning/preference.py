"""How `cosim tune` ranks trials."""

import functools
import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cosim.errors import InputError
from cosim.report.sweep import TidyColumn
from cosim.report.text import plain_unit
from cosim.studies.loop import Aim
from cosim.studies.search import Ranking
from cosim.studies.trials import Objective, Trial
from cosim.trace import Array

COMBINATIONS: dict[str, Callable[[Sequence[float]], float]] = {
    "worst": max,
    "mean": statistics.fmean,
}
WEIGHTS = (0.5, 0.02, 0.98, 0.2, 0.8)
"""Of the first of two objectives, in the aims that trace their trade-off."""


@dataclass(frozen=True)
class Preference:
    """What makes one trial of a tuning better than another."""

    objectives: Sequence[Objective]
    combine: str

    def __post_init__(self) -> None:
        if self.combine not in COMBINATIONS:
            raise InputError(f"--combine cannot be {self.combine!r}; write worst or mean")
        if len(self.objectives) > 2:
            raise InputError(
                f"{len(self.objectives)} objectives are too many; keep two, and bound the others "
                "under `expect`, or add them up in a metric with a `formula`"
            )

    def value(self, trial: Trial, objective: Objective) -> float | None:
        """Over all runs. There is none if a run failed, or has none."""
        values = [score.value for score in trial.scores[objective.name]]
        if trial.failures or None in values or not values:
            return None
        costs = [objective.sign * value for value in values if value is not None]
        return objective.sign * float(COMBINATIONS[self.combine](costs))

    def column(self, objective: Objective, trials: Sequence[Trial]) -> TidyColumn:
        """The value in each trial."""
        values = np.array([self.value(trial, objective) for trial in trials], float)
        return TidyColumn(values, plain_unit(objective.metric.unit))

    def costs(self, trial: Trial) -> list[float]:
        """For each objective: lower is better."""
        values = ((one.sign, self.value(trial, one)) for one in self.objectives)
        return [math.inf if value is None else sign * value for sign, value in values]

    def is_sound(self, trial: Trial) -> bool:
        """Whether it meets all constraints, and has a value for each objective."""
        return trial.status == "ok" and math.inf not in self.costs(trial)

    def front(self, trials: Sequence[Trial]) -> list[Trial]:
        """The sound trials that no other beats in both objectives, in the order of the first."""
        found: list[Trial] = []
        if len(self.objectives) != 2:
            return found
        for trial in sorted(filter(self.is_sound, trials), key=self.costs):
            if not found or self.costs(trial)[-1] < self.costs(found[-1])[-1]:
                found.append(trial)
        return found

    def best(self, trials: Sequence[Trial], before: Trial) -> Trial:
        """With two objectives, the best compromise of those that lose nothing against `before`."""
        keys = self.ranking(trials).keys
        order = [trials[n] for n in sorted(range(len(trials)), key=keys.__getitem__)]
        bounds = np.array(self.costs(before))
        front = {id(x) for x in self.front(trials) if (self.costs(x) <= bounds).all()}
        return next((x for x in order if id(x) in front), order[0])

    def telling_place(self, trial: Trial) -> tuple[int, int] | None:
        """That of the run which fails, misses or tests nothing, or else of the worst."""
        places = [*trial.failures, *(trial.margins[name].place for name in trial.missed)]
        places += (its[0].place for its in trial.untested.values())
        for objective in self.objectives:
            scores = trial.scores[objective.name]
            costs = [math.inf if x.value is None else objective.sign * x.value for x in scores]
            places += [scores[costs.index(max(costs))].place] if scores else []
        return next(iter(places), None)

    def aims(self) -> list[Aim]:
        """For the search."""
        weights = WEIGHTS if len(self.objectives) == 2 else WEIGHTS[:1]
        return [functools.partial(self.ranking, weight=weight) for weight in weights]

    def ranking(self, trials: Sequence[Trial], weight: float = 0.5) -> Ranking:
        """Trials go by their failures, what has no value, what is untested, misses, and cost.

        To be untested is worse than to miss, or a search would learn to avoid a requirement.
        Each level has a slope of its own, so that a search finds its way from the worst.
        """
        margins = _margins(trials)
        scaled = margins / _scales(margins)
        shortfalls = -np.nansum(scaled.clip(max=0), axis=1)
        keys, keys_if_allowed = [], []
        for trial, shortfall, cost in zip(
            trials, shortfalls, self._costs(trials, scaled, weight), strict=True
        ):
            lacking = sum(x.value is None for its in trial.scores.values() for x in its)
            lacking += sum(margin.guide == -math.inf for margin in trial.margins.values())
            first = len(trial.failures), -trial.reached, lacking, trial.distance * bool(lacking)
            untested = sum(map(len, trial.untested.values()))
            keys.append((*first, untested, bool(trial.missed), shortfall, cost, trial.distance))
            keys_if_allowed.append((*first, untested, cost, trial.distance))
        return Ranking(keys, keys_if_allowed, margins)

    def _costs(self, trials: Sequence[Trial], margins: Array, weight: float) -> Array:
        if not self.objectives:  # the least margin is to be wide
            least: Array = np.nan_to_num(margins, nan=math.inf).min(axis=1, initial=math.inf)
            return -least
        costs = np.array([self.costs(trial) for trial in trials])
        if len(self.objectives) == 1:
            return costs[:, 0]
        front = np.array([self.costs(trial) for trial in self.front(trials)]).reshape(-1, 2)
        best, spans = np.zeros(2), _scales(np.where(np.isfinite(costs), costs, np.nan))
        if len(front):
            best = front.min(axis=0)
        if len(front) > 1:
            spans = np.ptp(front, axis=0)
        weighted = (costs - best) / spans * (weight, 1 - weight)
        chebyshev: Array = weighted.max(axis=1) + 0.05 * weighted.sum(axis=1)
        return chebyshev


def _margins(trials: Sequence[Trial]) -> Array:
    names = dict.fromkeys(name for trial in trials for name in trial.margins)

    def row(margins: Mapping[str, Any]) -> list[float]:
        tested = {name: one.guide for name, one in margins.items() if one.met is not None}
        return [tested.get(name, math.nan) for name in names]

    margins = np.array([row(trial.margins) for trial in trials]).reshape(len(trials), len(names))
    return np.where(np.isfinite(margins), margins, np.nan)


def _scales(table: Array) -> Array:
    """The usual size of the numbers in each column, so that their units do not matter."""
    sizes = [column[column > 0] for column in abs(table).T]
    return np.array([np.median(one) if len(one) else 1.0 for one in sizes])
