"""Whether the gain of a tuning stays when the conditions are nudged."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from cosim.check.nudges import nudged
from cosim.metrics.expect import shown
from cosim.plan import Scenario
from cosim.studies.trials import Experiment, Objective, Trial
from cosim.studies.tuning.preference import Preference

MEMBERS, CONVINCING = 8, 7
"""Nudged conditions, and in how many of them the winner has to be ahead."""
MOST, PART = 0.5, 0.1
"""Losing more than these shares of the gain makes it luck, or partly luck."""

Word = Literal["none", "held", "partly luck", "luck"]


@dataclass(frozen=True)
class Gain:
    """What became of the winner's lead over the scenarios' own values."""

    verdict: Word
    sentences: tuple[str, ...]
    before: Sequence[Trial]
    after: Sequence[Trial]
    """For each of the nudged conditions."""


def nudged_trials(experiment: Experiment, scenarios: Sequence[Scenario]) -> list[Trial]:
    """Each also has other seeds, since a search can fit one draw of a sensor's noise."""

    def member(scenario: Scenario, number: int) -> Scenario:
        jobs = (replace(x, seed=(x.seed + number + 1) % 2**32) for x in scenario.jobs)
        return replace(scenario, jobs=tuple(x if x.failure else nudged(x, number) for x in jobs))

    sets = [[member(one, number) for one in scenarios] for number in range(MEMBERS)]
    return [experiment.trial((), outcomes) for outcomes in experiment.outcomes(sets)]


def judged(preference: Preference, before: Sequence[Trial], after: Sequence[Trial]) -> Gain:
    """Each list has the trial as it is, and then the nudged ones."""
    words, sentences = set[Word](), []
    for number, objective in enumerate(preference.objectives):
        old, new = ([preference.costs(x)[number] for x in trials] for trials in (before, after))
        if new[0] < old[0]:
            words.add(_word(old, new))
            sentences.append(_sentence(objective, old, new))
    unsound = sum(not preference.is_sound(trial) for trial in after[1:])
    if preference.is_sound(after[0]):
        if not words and not preference.is_sound(before[0]):
            words.add("luck" if 2 * unsound > MEMBERS else "held")
            sentences.append("It lies in the constraints, which the scenario's own values miss.")
        if unsound:
            words |= {"partly luck"} if words and words != {"luck"} else set()
            missed = dict.fromkeys(name for trial in after[1:] for name in trial.missed)
            otherwise = "fails, lacks a value or leaves a constraint untested"
            cause = f"misses {', '.join(missed)}" if missed else otherwise
            sentences.append(f"The winner {cause} in {unsound} of {MEMBERS} nudged conditions.")
    verdict: Word = "partly luck" if len(words) > 1 else words.pop() if words else "none"
    return Gain(verdict, (_OPENINGS[verdict], *sentences), before[1:], after[1:])


_OPENINGS = {
    "none": "Nothing was gained over the scenario's own values.",
    "held": f"The improvement holds in {MEMBERS} nudged conditions.",
    "partly luck": "Part of the improvement was luck.",
    "luck": "The improvement was luck: it does not hold when the conditions are nudged.",
}


def _word(old: Sequence[float], new: Sequence[float]) -> Word:
    usual = statistics.median(new[1:])
    lost, gain = usual - new[0], old[0] - new[0]
    kept = statistics.median(old[1:]) - usual
    if _ahead(old, new) < CONVINCING or (gain < math.inf and kept < MOST * gain):
        return "luck"
    # From a poor start any gain is large, so the loss is held against the value too.
    is_marked = lost > PART * gain or (lost > PART * abs(new[0]) and lost > 0.01 * gain)
    is_marked |= gain == math.inf and lost > PART * abs(new[0])
    return "partly luck" if is_marked else "held"


def _ahead(old: Sequence[float], new: Sequence[float]) -> int:
    return sum(after < before for before, after in zip(old[1:], new[1:], strict=True))


def _sentence(objective: Objective, old: Sequence[float], new: Sequence[float]) -> str:
    def said(cost: float) -> str:
        return shown(None if cost == math.inf else objective.sign * cost, objective.metric)

    usual = statistics.median(new[1:])
    low, high = (said(end(new[1:], key=lambda cost: objective.sign * cost)) for end in (min, max))
    span = "" if low == high else f" (from {low} to {high})"
    return (
        f"Nudged, the median {objective.name} is {said(usual)}{span}, against "
        f"{said(statistics.median(old[1:]))} before. "
        f"It is ahead in {_ahead(old, new)} of {MEMBERS}."
    )
