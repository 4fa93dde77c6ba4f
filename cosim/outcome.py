"""The runs of a scenario as plain values, which reports and checks read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from cosim.errors import suggestion
from cosim.metrics.expect import Miss, missed
from cosim.plan import Scenario
from cosim.trace import Array, Assessment, Firing, Overruns, Trace

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Run:
    """What one job gave."""

    controller: str
    case: Mapping[str, Any]
    metrics: Mapping[str, float | None] = field(default_factory=dict)
    """None means "not settled" or undefined. A metric that lacks its signals (n/a) is absent."""
    settling: Mapping[str, Mapping[float, float | None]] = field(default_factory=dict)
    """For each settling-time metric, its value after each event, by the event's time."""
    trace: Trace | None = field(default=None, repr=False)
    error: str | None = None
    notes: tuple[str, ...] = ()
    log: str = field(default="", repr=False)
    """What the FMUs and controllers printed; the end of it, if it is long."""
    half_step: "Run | None" = field(default=None, repr=False)
    """The same run at half the step, if that was asked for."""
    swings: Mapping[str, Mapping[float, float | None]] = field(default_factory=dict, repr=False)
    """Like `settling`, for each overshoot and drop. A slight event may have no entry."""
    between_rows: Mapping[str, Array] = field(default_factory=dict, repr=False)
    """For each signal of the trace, what each row and the one before do not show: the range over
    all instants between them, less their difference. Empty unless rows are sparser than steps."""
    firings: tuple[Firing, ...] = ()
    """Of the scenario's triggers, in the order of time."""
    overruns: Overruns | None = None
    """If it ran in real time."""
    coupling_error: float | None = None
    """The estimated error from coupling, as a share of the range of the signal that has most.
    None if no plant reads a signal that moves within a step, or with `coupling: held`."""
    requirements: Mapping[str, Assessment] = field(default_factory=dict)
    """Each of the scenario's, by name. In a failed run, all are untested."""

    @property
    def stopped(self) -> Firing | None:
        """The firing that ended the run, if one did."""
        return next((firing for firing in self.firings if firing.stops), None)

    @property
    def moves(self) -> dict[str, float | None]:
        """Each metric at half the step, less its value here; None where either has none."""
        halved = self.half_step.metrics if self.half_step else {}
        return {
            name: None if value is None or (other := halved[name]) is None else other - value
            for name, value in self.metrics.items()
            if name in halved
        }

    @property
    def status(self) -> Literal["ok", "failed"]:
        """Whether the run came to its end, or to a trigger's `stop`."""
        return "ok" if self.error is None else "failed"

    @cached_property
    def frame(self) -> "pd.DataFrame":
        """The trace, with a column for each signal."""
        if self.trace is None:
            raise LookupError("this run's trace was not kept; run with traces=True")
        return self.trace.to_frame()


@dataclass(frozen=True)
class Outcome:
    """The runs of a scenario, in the order of its jobs."""

    scenario: Scenario = field(repr=False)
    runs: tuple[Run, ...]

    def __getitem__(self, controller: str) -> Run:
        found = [run for run in self.runs if run.controller == controller]
        if not found:
            known = {run.controller for run in self.runs}
            raise KeyError(f"no controller {controller!r}; {suggestion(controller, known)}")
        if len(found) > 1:
            raise KeyError(f"{controller!r} ran in {len(found)} cases; use .runs or .table")
        return found[0]

    @property
    def provenance(self) -> Mapping[str, Any]:
        """Versions, seeds and hashes."""
        return self.scenario.provenance

    @property
    def failed(self) -> tuple[Run, ...]:
        """The runs that did not come to their end."""
        return tuple(run for run in self.runs if run.error is not None)

    @cached_property
    def misses(self) -> tuple[Miss, ...]:
        """Where the runs fall short of the scenario's `expect` and its requirements."""
        return missed(self.scenario, self.runs)
