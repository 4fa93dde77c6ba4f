"""A scenario's requirements and its `expect`, as margins that a search can follow."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cosim.metrics.expect import shown
from cosim.outcome import Outcome, Run
from cosim.plan import Expectation, Scenario
from cosim.report.text import plain_unit
from cosim.units import gap_name


@dataclass(frozen=True)
class Margin:
    """How one run stood up to one constraint."""

    met: bool | None
    """None if it is untested."""
    amount: float | None
    """Negative for a miss. A metric that has no value, such as "not settled", misses with None."""
    unit: str
    guide: float
    """What a search follows: low is bad, and `inf` says nothing."""
    sentence: str
    place: tuple[int, int]
    """The positions of the scenario, and of the job in it."""
    is_undefined: bool = False
    """Whether it is untested because a value is NaN."""

    @property
    def order(self) -> tuple[bool, bool, float]:
        """The worst comes first, and an untested one last."""
        return self.met is not False, self.met is None, self.guide


def names_of(scenario: Scenario, positions: Sequence[int]) -> list[str]:
    """Of the constraints on the runs at `positions`."""
    jobs = [scenario.jobs[position] for position in positions]
    expected = (f"expect {x.metric}" for job in jobs for x in _asked(scenario, job.controller))
    return list(dict.fromkeys([*(name for job in jobs for name in job.requirements), *expected]))


def _asked(scenario: Scenario, controller: str) -> list[Expectation]:
    """As in `cosim run`, a comparison with a rival that does not run is passed over."""
    own = [one for one in scenario.expectations if one.controller in ("*", controller)]
    return [
        one
        for one in own
        if (one.min, one.max) != (None, None)
        or any(one.no_worse_than == job.controller != controller for job in scenario.jobs)
    ]


def margins_of(outcome: Outcome, number: int, positions: Sequence[int]) -> dict[str, list[Margin]]:
    """For each constraint, those of the runs at `positions`, the worst first.

    A failed run has none. A run that lacks a requirement's signals counts only if all do.
    """
    found: dict[str, list[Margin]] = {}
    lacking: dict[str, list[Margin]] = {}
    missed = {(miss.run, miss.metric) for miss in outcome.misses}
    for position in positions:
        run, place = outcome.runs[position], (number, position)
        if run.error is not None:
            continue
        for name, one in run.requirements.items():
            guide = math.inf if one.guide is None else one.guide
            is_undefined = one.met is None and "(NaN)" in one.remark
            margin = Margin(one.met, one.margin, one.unit, guide, str(one), place, is_undefined)
            applies = outcome.scenario.jobs[position].requirements[name].condition is not None
            (found if applies else lacking).setdefault(name, []).append(margin)
        expected = _asked(outcome.scenario, run.controller)
        for name in dict.fromkeys(one.metric for one in expected):
            amounts = [
                x for one in expected if one.metric == name for x in _room(one, run, outcome)
            ]
            margin = _expected(outcome, name, amounts, (position, name) not in missed, place)
            found.setdefault(f"expect {name}", []).append(margin)
    return {name: sorted(its, key=lambda x: x.order) for name, its in (lacking | found).items()}


def _expected(
    outcome: Outcome, name: str, amounts: Sequence[float], met: bool, place: tuple[int, int]
) -> Margin:
    """Whether it is met is decided as for `cosim run`. The amounts only say by how much."""
    metric, run = outcome.scenario.metrics[name], outcome.runs[place[1]]
    unit, amount = gap_name(plain_unit(metric.unit)), min(amounts, default=None)
    value = shown(run.metrics[name], metric) if name in run.metrics else "n/a"
    if met and amount is None:
        return Margin(None, None, unit, math.inf, f"untested: it is {value}", place)
    if amount is None or (amount < 0) == met:  # as when only one event is behind the rival's
        guide = 0.0 if run.metrics.get(name) is not None else -math.inf
        return Margin(met, None, unit, guide, f"{'met' if met else 'missed'}: {value}", place)
    said = "met with a margin of" if met else "missed by"
    sentence = f"{said} {abs(amount):.4g} {unit}".strip() + f", at {value}"
    return Margin(met, amount, unit, amount, sentence, place)


def _room(expected: Expectation, run: Run, outcome: Outcome) -> Iterator[float]:
    """How far a run's metric is on the right side of each bound."""
    if (value := run.metrics.get(expected.metric)) is None:
        return
    if expected.max is not None:
        yield float(expected.max - value)
    if expected.min is not None:
        yield float(value - expected.min)
    sign = -1 if outcome.scenario.metrics[expected.metric].better == "higher" else 1
    for rival in outcome.runs if expected.no_worse_than not in (None, run.controller) else ():
        if rival.controller == expected.no_worse_than and _case(rival) == _case(run):
            theirs = rival.metrics.get(expected.metric)
            yield math.inf if theirs is None else float(sign * (theirs - value))


def _case(run: Run) -> dict[str, object]:
    return {path: value for path, value in run.case.items() if path != "controllers"}
