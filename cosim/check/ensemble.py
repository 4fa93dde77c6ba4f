"""Runs ensembles of nudged jobs, and reduces each member to the numbers that are compared."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cosim.check import nudges
from cosim.check.curve import Tube
from cosim.check.items import Item, curve_of, metric_values
from cosim.plan import Job
from cosim.result import Run
from cosim.trace import Array

MEMBERS = 20
FIRST_MEMBERS = 4
"""So many are enough to show a plain change."""
WINDOWS = 8
"""A curve is judged in so many equal parts of the run."""
GRAZING, GRAZE = -1, 1e-11
"""One more member, and its nudge: so small that it only gets a run off an exact value."""
EDGE = 3
"""That has mattered if it moves the run so many times as far as any real nudge then does."""

Runner = Callable[[Sequence[Job], bool], Iterable[tuple[int, Run]]]
"""Runs jobs, with or without their traces, and gives each run with its position, in any order."""

Features = dict[Item, Array]
"""A metric's value; or how far a curve is from the baseline's, overall and in each window."""


@dataclass
class Ensemble:
    """The nudged runs of one job, as they come in."""

    job: Job
    run: Run
    """The job's own."""
    centres: Mapping[str, Tube]
    """The curves that are compared, each with the tube from which its distance is measured."""
    obstacle: str | None = None
    """Why the members cannot speak for the run, if they cannot."""
    members: dict[int, Features] = field(default_factory=dict)

    def features(self, run: Run) -> Features:
        """Of the job's own run, or of a member."""
        found = {
            Item("metric", name): np.array([np.nan if value is None else value])
            for name, value in metric_values(run).items()
        }
        for signal, tube in self.centres.items():
            assert run.trace is not None
            found[Item("curve", signal)] = _distances(
                tube, run.trace.time, curve_of(run.trace, signal)
            )
        return found

    def table(self, item: Item) -> Array:
        """An item's features, with a row for each member so far."""
        numbers = sorted(number for number in self.members if number != GRAZING)
        return np.array([self.members[number][item] for number in numbers])

    def look_for_edge(self, tolerances: Mapping[Item, float]) -> None:
        """Object if the run depends on an exact value, as on ``mode == 2``: no member has that."""
        if self.obstacle:
            return
        items = [item for item in tolerances if item.kind == "curve"] or list(tolerances)

        def distance(one: Features, other: Features) -> float:
            """In tolerances."""
            return max(_distance(one[x], other[x]) / (tolerances[x] or 1e-300) for x in items)

        own, grazing = self.features(self.run), self.members[GRAZING]
        chance = max(distance(grazing, member) for member in self.members.values())
        if distance(own, grazing) > 1 + EDGE * chance:
            self.obstacle = "the run depends on the exact value of an input"


def run_members(ensembles: Sequence[Ensemble], numbers: Iterable[int], runner: Runner) -> None:
    """Add members to each ensemble that has met no obstacle."""
    numbers = list(numbers)
    wanted = [(one, number) for one in ensembles if not one.obstacle for number in numbers]
    jobs = list(_jobs(wanted))
    traces = any(one.centres for one, _ in wanted)
    for position, run in runner(jobs, traces) if jobs else ():
        ensemble, number = wanted[position]
        if run.error is not None:
            ensemble.obstacle = f"a nudged run failed: {run.error.splitlines()[0]}"
        else:
            ensemble.members[number] = ensemble.features(run)


def _jobs(wanted: Iterable[tuple[Ensemble, int]]) -> Iterator[Job]:
    for ensemble, number in wanted:
        yield nudges.nudged(ensemble.job, number, GRAZE if number == GRAZING else nudges.LARGEST)


def _distances(tube: Tube, time: Array, values: Array) -> Array:
    gap = 1000 * tube.curve.resolution or 1.0  # where only one of the two has a value
    excess = np.nan_to_num(tube.excess(time, values), nan=gap, posinf=gap, neginf=-gap)
    starts = time.searchsorted(np.linspace(time[0], time[-1], WINDOWS, endpoint=False))
    counts = np.maximum(np.diff(starts, append=len(time)), 1)
    lowest, highest, sums = (f.reduceat(excess, starts) for f in (np.minimum, np.maximum, np.add))
    return np.concatenate([[excess.mean()], sums / counts, lowest, highest])


def _distance(one: Array, other: Array) -> float:
    if (np.isnan(one) != np.isnan(other)).any():
        return np.inf
    return float(np.nanmax(np.abs(one - other), initial=0))
