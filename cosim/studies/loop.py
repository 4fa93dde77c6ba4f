"""Spends a budget on trials: the first ones, which show that each path matters, and the search."""

import functools
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from cosim.errors import InputError, Problems
from cosim.outcome import Outcome, Run
from cosim.plan import Job
from cosim.report.text import counted
from cosim.scenario.loader import LoadedScenario
from cosim.studies import search
from cosim.studies.space import Point
from cosim.studies.trials import Experiment, Trial

TRIALS_FOR_A_PATH, LEAST_TRIALS = 50, 100
"""Without ``--runs``."""
LONG_IDLE, MOST_IDLE = 10, 100
"""Batches in a row without a new point. Then points are drawn at random, and then none is left."""
SECOND_LOOKS = 6
"""The places at which a path is moved from end to end, before it is said to change nothing."""
TRACED_AT_ONCE = 4
"""Trials. Those that move one path each keep their traces, until these are compared."""

Aim = Callable[[Sequence[Trial]], search.Ranking]


class Search:
    """The trials of an experiment. No point is run twice."""

    def __init__(self, experiment: Experiment, runs: int | None, seed: int) -> None:
        self.experiment, self._space, self._seed = experiment, experiment.space, int(seed)
        self.trials: list[Trial] = []
        self.refusals: dict[Point, str] = {}
        """The points that a scenario does not take, such as two steps at one time."""
        self._shares: list[list[float]] = []
        self._seen: set[Point] = set()
        paths, size = len(self._space), experiment.size
        self._most = int(runs) // size if runs else max(LEAST_TRIALS, TRIALS_FOR_A_PATH * paths)
        if self._most <= paths:
            raise InputError(
                f"--runs {runs}: each trial takes {counted(size, 'run')}, and moving every path "
                f"once takes {paths + 1} trials; give at least {size * (paths + 1)}"
            )
        self.budget = self._most * size
        experiment.runner.budget = self.budget

    @property
    def runs(self) -> int:
        """Those of its trials."""
        return len(self.trials) * self.experiment.size

    def notes(self) -> list[str]:
        """What a reader has to know of the search as a whole."""
        experiment = self.experiment
        found = list(experiment.runner.notes)
        if absent := {
            one.no_worse_than
            for scenario, own in zip(experiment.examples, experiment.judged, strict=True)
            for one in scenario.expectations
            if one.no_worse_than and one.controller in ("*", *own)
            if all(job.controller != one.no_worse_than for job in scenario.jobs)
        }:
            found.append(f"not compared with rivals that do not run: {', '.join(sorted(absent))}")
        if self.refusals:
            found.append(
                f"{counted(len(self.refusals), 'point')} could not be tried, the first because "
                f"of this: {next(iter(self.refusals.values()))}"
            )
        if self.runs < self.budget:
            found.append(f"the search found no more points to try after {self.runs:,} runs")
        return found

    def begin(self, *, corners: bool) -> None:
        """Try the scenario's own values, move one path after the other, and spread some trials."""
        paths = len(self._space)
        spread = search.first_shares(paths, 2 * paths + 3, corners, self._seed)
        point = [
            one.rounded_at(share) if one.present is None else one.clipped(one.present)
            for one, share in zip(self._space, self._space.start, strict=True)
        ]
        steps = [tuple(point)]
        for axis, one in enumerate(self._space):
            point[axis] = one.rounded_at((one.share(point[axis]) + 0.5) % 1)
            steps.append(tuple(point))
        groups = (steps[n : n + TRACED_AT_ONCE] for n in range(0, len(steps), TRACED_AT_ONCE))
        effects = [effect for group in groups for effect in self._effects(group, keep=True)]
        problems = Problems()
        for axis, one in enumerate(self._space):
            pair = effects[axis : axis + 2]
            if (None in pair or pair[0] == pair[1]) and self._is_idle(axis):
                problems.add(
                    f"--vary {one.path}",
                    f"this changes nothing: runs at both ends of its range are the same, in "
                    f"{counted(SECOND_LOOKS if paths > 1 else 1, 'place')}; vary another path, or "
                    "give it a range in which it acts",
                )
        problems.raise_any()
        self._try(map(self._space.point, spread))
        if not self.trials:
            raise InputError(f"--vary: no point is accepted; {next(iter(self.refusals.values()))}")

    def pursue(self, aims: Sequence[Aim]) -> None:
        """Spend the rest of the budget."""
        own = [functools.partial(aim, self.trials) for aim in aims]
        batches, idle = search.batches(own, self._shares, self._most, self._seed), 0
        random = np.random.default_rng(self._seed)
        while len(self.trials) < self._most and idle < MOST_IDLE:
            shares = next(batches) if idle < LONG_IDLE else random.random((20, len(self._space)))
            idle = 0 if self._try(map(self._space.point, shares)) else idle + 1

    def _try(self, points: Iterable[Point]) -> bool:
        """Run those that are new, as far as the budget goes. It says whether there were any."""
        bound: dict[Point, list[LoadedScenario]] = {}
        for point in points:
            has_room = len(self.trials) + len(bound) < self._most
            if has_room and point not in self._seen and (scenarios := self._bound(point)):
                bound[point] = scenarios
        for point, outcomes in zip(bound, self.experiment.outcomes([*bound.values()]), strict=True):
            self._add(point, outcomes)
        return bool(bound)

    def _bound(self, point: Point) -> list[LoadedScenario] | None:
        try:
            return self.experiment.bound(point)
        except InputError as error:
            self.refusals[point] = error.args[0].replace("--set ", "--vary ", 1)
            return None

    def _add(self, point: Point, outcomes: Sequence[Outcome]) -> None:
        self._seen.add(point)
        self.trials.append(self.experiment.trial(point, outcomes))
        self._shares.append([one.share(x) for one, x in zip(self._space, point, strict=True)])

    def _effects(self, points: Sequence[Point], *, keep: bool) -> list[list[Any] | None]:
        """For each point, all that its runs compute. None if that cannot be told."""
        bound = {point: scenarios for point in points if (scenarios := self._bound(point))}
        found = self.experiment.outcomes([*bound.values()], traces=True)
        effects = {}
        for point, outcomes in zip(bound, found, strict=True):
            if keep and point not in self._seen:
                self._add(point, outcomes)
            effects[point] = [
                _effect(outcome.runs[position], outcome.scenario.jobs[position])
                for number, outcome in enumerate(outcomes)
                for position in self.experiment.places(outcome.scenario, number)
            ]
        return [None if None in effects.get(x, [None]) else effects[x] for x in points]

    def _is_idle(self, axis: int) -> bool:
        paths = len(self._space)
        for shares in search.first_shares(paths, SECOND_LOOKS if paths > 1 else 1, True, 0):
            ends = [self._space.point([*shares[:axis], x, *shares[axis + 1 :]]) for x in (0, 1)]
            low, high = self._effects(ends, keep=False)
            if low is None or low != high:
                return False
        return True


def _effect(run: Run, job: Job) -> tuple[Any, ...] | None:
    if run.error is not None or run.trace is None:
        return None
    computed = run.trace.columns.keys() - {one.signal for one in job.inputs}
    columns = {name: zlib.crc32(run.trace[name].tobytes()) for name in computed}
    return columns, repr(run.metrics), repr(run.requirements)
