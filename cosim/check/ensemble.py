"""Runs ensembles of nudged jobs, and reduces each member to the numbers that are compared."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cosim.check import nudges
from cosim.check.curve import Tube
from cosim.check.items import Item, curve_of, curves_of, metric_values
from cosim.outcome import Run
from cosim.plan import Job
from cosim.trace import Array

MEMBERS = 20
FIRST_MEMBERS = 6
"""So many are enough to show a plain change."""
WINDOWS = 8
"""A curve is judged in so many equal parts of the run."""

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
        trace = curves_of(run)
        for signal, tube in self.centres.items():
            assert trace is not None
            found[Item("curve", signal)] = _distances(tube, trace.time, curve_of(trace, signal))
        return found

    def table(self, item: Item) -> Array:
        """An item's features, with a row for each member so far; NaN for a missing firing."""
        members = (self.members[number] for number in sorted(self.members))
        return np.array([member.get(item, [np.nan]) for member in members])


def run_members(ensembles: Sequence[Ensemble], numbers: Iterable[int], runner: Runner) -> None:
    """Add members to each ensemble that has met no obstacle."""
    numbers = list(numbers)
    wanted = [(one, number) for one in ensembles if not one.obstacle for number in numbers]
    jobs = [nudges.nudged(one.job, number) for one, number in wanted]
    traces = any(one.centres for one, _ in wanted)
    for position, run in runner(jobs, traces) if jobs else ():
        ensemble, number = wanted[position]
        if run.error is not None:
            ensemble.obstacle = f"a nudged run failed: {run.error.splitlines()[0]}"
        else:
            ensemble.members[number] = ensemble.features(run)


def _distances(tube: Tube, time: Array, values: Array) -> Array:
    gap = 1000 * tube.curve.resolution or 1.0  # where only one of the two has a value
    excess = np.nan_to_num(tube.excess(time, values), nan=gap, posinf=gap, neginf=-gap)
    starts = time.searchsorted(np.linspace(time[0], time[-1], WINDOWS, endpoint=False))
    counts = np.maximum(np.diff(starts, append=len(time)), 1)
    lowest, highest, sums = (f.reduceat(excess, starts) for f in (np.minimum, np.maximum, np.add))
    return np.concatenate([[excess.mean()], sums / counts, lowest, highest])
