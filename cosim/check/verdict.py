"""What a check found."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from cosim.check.curve import Tube
from cosim.metrics.expect import shown
from cosim.outcome import Run
from cosim.plan import Metric
from cosim.report.text import plain_unit, run_label
from cosim.result import Result


@dataclass(frozen=True)
class MetricCheck:
    """A metric beside its baseline."""

    name: str
    metric: Metric = field(repr=False)
    baseline: float | None
    now: float | None
    tolerance: float
    outcome: Literal["same", "better", "worse", "moved", "chance"]
    """The same within the tolerance; moved if neither direction is better; chance if nudged runs
    show that nothing has changed."""
    passed: bool

    def __str__(self) -> str:
        before, now = shown(self.baseline, self.metric), shown(self.now, self.metric)
        allowed = shown(self.tolerance, self.metric)
        return f"{self.name} went from {before} to {now} ({self.outcome}; tolerance {allowed})"


@dataclass(frozen=True)
class Excursion:
    """Where a signal is outside its tube."""

    start: float
    worst_time: float
    worst: float
    """Above the tube if positive, below if negative; NaN if one of the two has no value."""
    share: float
    """Of all rows."""


@dataclass(frozen=True)
class CurveCheck:
    """A signal beside its baseline."""

    signal: str
    unit: str
    difference_unit: str
    tube: Tube = field(repr=False)
    excursion: Excursion | None
    chance: bool = False
    """Whether nudged runs show that nothing has changed, although it left its tube."""

    @property
    def passed(self) -> bool:
        """Whether it stayed inside, or left by chance."""
        return self.excursion is None or self.chance

    def __str__(self) -> str:
        if (out := self.excursion) is None:
            return f"{self.signal} stays in its tube"
        leaves = f"{self.signal} leaves its tube at {out.start:.10g} s"
        if out.worst != out.worst:
            return f"{leaves}: either it or its baseline has no value there"
        amount = f"{abs(out.worst):.3g} {plain_unit(self.difference_unit)}".strip()
        side = "above" if out.worst > 0 else "below"
        return f"{leaves}, and is {amount} {side} it at {out.worst_time:.10g} s"


@dataclass(frozen=True)
class RunCheck:
    """A run beside its baseline and the scenario's `expect`."""

    run: Run
    misses: tuple[str, ...] = ()
    """Of `expect`."""
    problems: tuple[str, ...] = ()
    """What could not be compared: a missing baseline, a lost signal, another unit."""
    metrics: tuple[MetricCheck, ...] = ()
    curves: tuple[CurveCheck, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def by_chance(self) -> bool:
        """Whether it is outside its tolerances, and passes because of its ensemble."""
        outcomes = [check.outcome == "chance" for check in self.metrics]
        return any(outcomes) or any(check.chance for check in self.curves)

    @property
    def label(self) -> str:
        """The controller, and its case."""
        return run_label(self.run.controller, self.run.case)

    @property
    def differences(self) -> list[str]:
        """Why it does not match its baseline."""
        checks: list[MetricCheck | CurveCheck] = [*self.metrics, *self.curves]
        return [*self.problems, *(str(check) for check in checks if not check.passed)]

    @property
    def passed(self) -> bool:
        """Whether it came to its end, met `expect` and matches its baseline."""
        return self.run.error is None and not self.misses and not self.differences


@dataclass(frozen=True)
class Verdict:
    """A scenario's runs beside its baseline and its `expect`. It is true if it passed."""

    result: Result = field(repr=False)
    baseline: Path
    runs: tuple[RunCheck, ...] = field(repr=False)
    problems: tuple[str, ...] = ()
    """Of the baseline as a whole: it is missing, or has runs that the scenario no longer has."""
    changes: tuple[str, ...] | None = None
    """Which of FMUs, weights, code and scenario differ from the baseline's; None without one."""
    notes: tuple[str, ...] = ()
    accepted: bool = False
    """Whether the result has just become the baseline. The checks are against the one before."""

    @property
    def failures(self) -> list[str]:
        """A sentence for each reason why it did not pass."""
        return list(self._failures())

    @property
    def passed(self) -> bool:
        """Whether there is no such reason."""
        return next(self._failures(), None) is None

    def __bool__(self) -> bool:
        return self.passed

    def reasons(self, check: RunCheck) -> list[str]:
        """Why one of its runs did not pass."""
        error = [] if check.run.error is None else [f"{check.label}: {check.run.error}"]
        differences = [] if self.accepted else check.differences
        return [*error, *check.misses, *(f"{check.label}: {line}" for line in differences)]

    def _failures(self) -> Iterator[str]:
        if not self.accepted:
            yield from self.problems
        for check in self.runs:
            yield from self.reasons(check)
