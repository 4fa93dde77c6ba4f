"""Runs that are outside their tolerances: is that chance, or a change?"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from cosim.check import chance, nudges
from cosim.check.baseline import StoredRun
from cosim.check.comparison import stored_name
from cosim.check.ensemble import FIRST_MEMBERS, MEMBERS, WINDOWS, Ensemble, Runner, run_members
from cosim.check.items import Item
from cosim.check.tolerances import SHARE
from cosim.check.verdict import RunCheck
from cosim.plan import Scenario
from cosim.trace import Array

WIDEST = 10
"""However strongly a plant answers the nudges, a level that moves so many tolerances counts."""


def resolved(
    scenario: Scenario, doubts: Mapping[int, tuple[RunCheck, StoredRun]], runner: Runner
) -> dict[int, RunCheck]:
    """The checks of the runs at some positions, with what is only chance marked as that."""
    trials = {at: _Trial(scenario, at, check, before) for at, (check, before) in doubts.items()}
    run_members([trial.now for trial in trials.values()], range(FIRST_MEMBERS), runner)
    unclear = [trial for trial in trials.values() if not (trial.now.obstacle or trial.is_plain())]
    run_members([trial.now for trial in unclear], range(FIRST_MEMBERS, MEMBERS), runner)
    for trial in unclear:
        if not (trial.now.obstacle or trial.has_changed()):
            trial.excuse()
    return {at: trial.outcome() for at, trial in trials.items()}


class _Trial:
    """One run's metrics and curves that are in doubt, in the baseline's ensemble and in its own."""

    def __init__(self, scenario: Scenario, at: int, check: RunCheck, before: StoredRun) -> None:
        self.check, self.only_worse = check, scenario.gate.metrics_only
        self.metrics = {Item("metric", one.name): one for one in check.metrics if not one.passed}
        self.curves = {Item("curve", one.signal): one for one in check.curves if not one.passed}
        self.tolerances = {item: one.tolerance for item, one in self.metrics.items()}
        self.tolerances |= {item: one.tube.half_height for item, one in self.curves.items()}
        centres = {one.signal: replace(one.tube, half_height=0) for one in self.curves.values()}
        self.now = Ensemble(scenario.jobs[at], check.run, centres)
        self.before: dict[Item, Array] = {}
        for item in self.tolerances:
            name = stored_name(before, item.name) if item in self.curves else item.name
            table = before.ensemble.table(Item(item.kind, name)) if before.ensemble else None
            if table is None:
                self.now.obstacle = "its baseline has no nudged runs"
            else:
                self.before[item] = table

    def _tables(self) -> tuple[Array, Array, Array]:
        """The features before and now, and by how much a pair may differ in each."""
        now = [self.now.table(item).astype(np.float32) for item in self.before]  # as stored
        allowed = [self._allowed(item, table) for item, table in self.before.items()]
        return np.hstack([*self.before.values()]), np.hstack(now, dtype=float), np.hstack(allowed)

    def _allowed(self, item: Item, before: Array) -> Array:
        """Its tolerance, or as far as the nudges move it: a change that small is one of them."""
        tolerance = self.tolerances[item]
        known = before[~np.isnan(before).any(axis=1)]
        allowed = np.maximum(known.std(axis=0) if len(known) else 0, [tolerance] * before.shape[1])
        # A nudge may shift a cycle in time, but if it moves the level of a whole run far, then it
        # is no trifle to this plant. Whatever moves a metric moves a curve too, if there are any.
        if item in self.curves:
            size = np.nanmax(abs(self.curves[item].tube.curve.values), initial=0)
            allowed[0] = min(allowed[0], max(WIDEST * tolerance, SHARE * size))
        elif not self.check.curves:
            allowed[0] = min(allowed[0], WIDEST * tolerance)
        return np.asarray(allowed)

    def is_plain(self) -> bool:
        """Whether the first members show a change."""
        return self._is_plain(*self._tables())

    def _is_plain(self, before: Array, now: Array, allowed: Array) -> bool:
        counts = self._counts(before, now, chance.differences(before, now, allowed))
        return chance.is_plain(before[:, counts], now[:, counts], allowed[counts])

    def has_changed(self) -> bool:
        """Whether the whole ensemble shows a change in any way."""
        return self.is_systematic() or self.is_one_sided() or self.is_strange()

    def is_one_sided(self) -> bool:
        """Whether all members on one side of an input have moved, as where it is on a threshold."""
        before, now, _ = self._tables()
        widths = [table.shape[1] for table in self.before.values()]
        slight = chance.SLIGHT * np.repeat([self.tolerances[x] for x in self.before], widths)
        halves = nudges.halves(self.now.job, MEMBERS)
        return any(self._is_plain(before[rows], now[rows], slight) for rows in halves)

    def is_systematic(self) -> bool:
        """Whether the pairs agree on a change."""
        before, now, allowed = self._tables()
        changes = chance.differences(before, now, allowed)
        return chance.is_systematic(changes[:, self._counts(before, now, changes)])

    def _counts(self, before: Array, now: Array, changes: Array) -> NDArray[np.bool_]:
        """Which features can fail. Where only worse metrics do, those that got better cannot."""
        if not self.only_worse:
            return np.ones(changes.shape[1], bool)
        better = np.array([one.metric.better for one in self.metrics.values()])
        gaps = np.isnan(before).any(axis=0) | np.isnan(now).any(axis=0)
        rise = changes.sum(axis=0)
        counts: NDArray[np.bool_] = ~(
            (better == "lower") & (rise < 0) | (better == "higher") & (rise > 0) & ~gaps
        )
        return counts

    def is_strange(self) -> bool:
        """Whether the run itself is unlike the baseline's ensemble."""
        own = self.now.features(self.now.run)
        for item, tolerance in self.tolerances.items():
            metric = self.metrics.get(item)
            accepted = np.full_like(own[item], metric.baseline if metric else 0, dtype=float)
            before = np.vstack([accepted, self.before[item]])
            now = np.vstack([own[item], self.now.table(item)])
            if metric and self.curves:  # One number falls into groups by chance, and curves do not.
                if chance.is_outlier(before, now[:1], tolerance):
                    return True
            elif chance.is_strange(before, now, tolerance, 1 + WINDOWS):
                return True
        return False

    def excuse(self) -> None:
        """Mark all that is in doubt as chance."""
        metrics = (
            one if one.passed else replace(one, outcome="chance", passed=True)
            for one in self.check.metrics
        )
        curves = (one if one.passed else replace(one, chance=True) for one in self.check.curves)
        self.check = replace(self.check, metrics=tuple(metrics), curves=tuple(curves))

    def outcome(self) -> RunCheck:
        """The check, which says so if the ensembles could not decide."""
        if not self.now.obstacle:
            return self.check
        note = f"a difference counts as a change even if it is chance, because {self.now.obstacle}"
        return replace(self.check, notes=(*self.check.notes, note))
