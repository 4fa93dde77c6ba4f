"""Runs the replays at some values, and reads each trace at the measured times."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from cosim.errors import InputError
from cosim.outcome import Run
from cosim.plan import Job
from cosim.studies.calibration.fitting import BudgetSpentError
from cosim.studies.calibration.replays import Replay, seconds
from cosim.studies.calibration.residuals import spread
from cosim.studies.calibration.settling import LENGTHENINGS, has_settled, steady_timing
from cosim.studies.runner import Runner, jobs_at
from cosim.studies.space import Point, Space
from cosim.trace import Array, Trace

REFINEMENTS = (2, 5, 10, 20)
"""By how much the rows may be brought closer at once."""
FINEST = 100
"""Rows for each step of the scenario."""
MOST_ROWS = 2_000_000
RUNS_AT_ONCE = 500
"""Their traces are in memory together."""
BETWEEN_ROWS = 0.05
"""Of a signal's noise: the error of interpolation that is let pass."""


@dataclass(frozen=True, eq=False)
class Prediction:
    """What one run gives for its measurement."""

    values: Mapping[str, Array] = field(default_factory=dict)
    """Of each measured signal, at its times."""
    blur: Mapping[str, float] = field(default_factory=dict)
    """About how far those are off for being read between two rows."""
    error: str | None = None
    """Why there are no values."""
    notes: tuple[str, ...] = ()


class Predictor:
    """Holds the replays, whose rows it may bring closer together."""

    def __init__(self, replays: Sequence[Replay], space: Space, runner: Runner) -> None:
        self.replays, self._space, self._runner = [*replays], space, runner
        self.lengthened = 0
        """The runs that had to be repeated, since they had not settled."""
        self.lasted: dict[int, int] = {}
        """For each replay, how many times its duration its latest run took."""
        self._steps = [one.scenario.jobs[0].step for one in replays]
        self._longer: dict[tuple[int, int], Replay] = {}
        parts: dict[str, list[Array]] = {}
        for part in (part for replay in replays for part in replay.measured):
            parts.setdefault(part.signal, []).append(part.values)
        self._spreads = {signal: spread(np.concatenate(its)) for signal, its in parts.items()}

    def predict(
        self, points: Sequence[Point | None], which: Sequence[int], *, budgeted: bool
    ) -> list[list[Prediction]]:
        """For each point, those of some replays. A point of None leaves the scenario's values."""
        found: dict[tuple[int, int], Prediction] = {}
        waiting = [(point, replay) for point in range(len(points)) for replay in which]
        for factor in LENGTHENINGS:
            if budgeted and len(waiting) > self._runner.left:
                raise BudgetSpentError
            self.lengthened += len(waiting) * (factor > 1)
            unsettled = []
            for start in range(0, len(waiting), RUNS_AT_ONCE):
                some = waiting[start : start + RUNS_AT_ONCE]
                runs = self._run([(points[point], self._lasting(at, factor)) for point, at in some])
                for (point, at), run in zip(some, runs, strict=True):
                    self.lasted[at] = factor
                    found[point, at] = prediction = self._read(self.replays[at], run)
                    if prediction.error and self.replays[at].is_steady and not run.error:
                        unsettled += [(point, at)] * (run.stopped is None)
            waiting = [one for one in unsettled if self._can_last(one[1], 4 * factor)]
        return [[found[point, at] for at in which] for point in range(len(points))]

    def refine(self, found: Mapping[int, Prediction], noise: Mapping[str, float]) -> bool:
        """Give closer rows to the replays whose `Prediction.blur` matters. Whether any got them."""
        before = [*self.replays]
        for at, prediction in found.items():
            blurs = (x / noise[signal] for signal, x in prediction.blur.items() if signal in noise)
            if (excess := max(blurs, default=0) / BETWEEN_ROWS) > 1:
                with contextlib.suppress(InputError):  # a plant's fixed step may allow none
                    self._refine(at, excess)
        return before != self.replays

    def _refine(self, at: int, excess: float) -> None:
        replay = self.replays[at]
        job = replay.scenario.jobs[0]
        times = np.concatenate([part.times for part in replay.measured])
        finest = max(self._steps[at] / FINEST, job.duration / MOST_ROWS)
        period: Fraction | None = None
        for factor in (one for one in REFINEMENTS if job.sample_period / one >= finest):
            rows = times / float(period := job.sample_period / factor)
            if factor**2 > excess or abs(rows - rows.round()).max() < 1e-3:
                break
        if period:
            self.replays[at] = replay.with_values({"sample_period": seconds(period)})

    def _can_last(self, at: int, factor: int) -> bool:
        if factor in LENGTHENINGS and (at, factor) not in self._longer:
            with contextlib.suppress(InputError):  # a table among its inputs may end before
                timing = steady_timing(self.replays[at].scenario.jobs[0], factor)
                self._longer[at, factor] = self.replays[at].with_values(timing)
        return (at, factor) in self._longer

    def _lasting(self, at: int, factor: int) -> Replay:
        return self.replays[at] if factor == 1 else self._longer[at, factor]

    def _run(self, cases: Sequence[tuple[Point | None, Replay]]) -> list[Run]:
        jobs = [
            (one.scenario.jobs if point is None else jobs_at(self._space, one.scenario, point))[0]
            for point, one in cases
        ]
        return self._runner.run(jobs, traces=[*self._spreads])

    def _read(self, replay: Replay, run: Run) -> Prediction:
        if run.error or run.trace is None:
            return Prediction(error=run.error)
        trace, values, blur = run.trace, {}, {}
        end = trace.time[-1]
        for part in replay.measured:
            signal = part.signal
            if signal not in trace:
                return Prediction(error=f"the run has no values of {signal}")
            if not replay.is_steady:
                if part.times[-1] > end + 1e-3:
                    return Prediction(error=f"the run is stopped early, at {end:g} s")
                values[signal], blur[signal] = _at(
                    trace, signal, part.times, replay.scenario.jobs[0]
                )
            elif run.stopped is None and has_settled(trace[signal], self._spreads[signal]):
                values[signal] = trace[signal][-1:]
            else:
                return Prediction(error=f"{signal} has not settled after {end:g} s")
            if not np.isfinite(values[signal]).all():
                return Prediction(error=f"{signal} is not a number at some measured times")
        return Prediction(values, blur, notes=run.notes)


def _at(trace: Trace, signal: str, times: Array, job: Job) -> tuple[Array, float]:
    """A signal between its rows, and the root mean square of the error that this may bring."""
    rows, values = trace.time, trace[signal]
    before = (rows.searchsorted(times + 1e-6, "right") - 1).clip(0)
    if signal in trace.held or len(rows) < 2:
        return values[before], 0.0
    for step in sorted({one.step for one in job.plants if one.step} - {job.step}, reverse=True):
        # A plant with a step of its own shows its last values until the next. Closer rows are vain.
        steps = (rows + float(job.warm_up)) / float(step)
        is_own = abs(steps - steps.round()) < 1e-6
        if is_own.any() and not is_own.all() and not np.diff(values)[~is_own[1:]].any():
            return np.interp(times, rows[is_own], values[is_own]), 0.0
    before = before.clip(max=len(rows) - 2)
    widths = np.diff(rows)
    share = ((times - rows[before]) / widths[before]).clip(0, 1)
    # Of the bends at a span's two ends the lesser counts, since a kink on a row does no harm.
    bends = np.pad(abs(np.diff(np.diff(values) / widths)), 1, constant_values=abs(values).max())
    errors = np.minimum(bends[before], bends[before + 1]) * widths[before] * share * (1 - share) / 2
    return np.interp(times, rows, values), float(np.sqrt(np.mean(errors**2)))
