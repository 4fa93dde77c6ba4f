"""Reduces a finished trace to a job's metrics and remarks."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cosim.code import Installed
from cosim.errors import SimulationError
from cosim.metrics import measures
from cosim.plan import Code, Job
from cosim.trace import Array, Trace
from cosim.units import SAME, Affine


@dataclass(frozen=True)
class Measure:
    """A metric's function with its arguments, the part of the run that it sees, and its unit."""

    function: Callable[..., float | None]
    arguments: tuple[Any, ...]
    span: tuple[float, float] | None = None
    to_unit: Affine = SAME

    def part(self, trace: Trace) -> Trace:
        """The rows that count."""
        return trace.between(*self.span) if self.span else trace

    def __call__(self, trace: Trace) -> float | None:
        part = self.part(trace)
        value = self.function(part, *self.arguments) if len(part) else None
        return None if value is None else self.to_unit(value)


@dataclass(frozen=True)
class Column:
    """A derived signal's function with its arguments, and a factor on its result."""

    function: Callable[..., Array]
    arguments: tuple[Any, ...]
    scale: float = 1.0

    def __call__(self, trace: Trace) -> Array:
        return self.scale * self.function(trace, *self.arguments)


def _called(code: Code, trace: Trace) -> Any:
    """cosim's own functions take the trace itself, which spares a run the import of pandas."""
    own = isinstance(code, Installed) and code.module.startswith("cosim.")
    return code.load()(trace if own else trace.to_frame())


def users_number(trace: Trace, code: Code) -> float | None:
    """A metric that is given as a function of the frame."""
    value = _called(code, trace)
    try:
        return None if value is None else float(value)
    except (TypeError, ValueError):
        kind = type(value).__name__
        raise SimulationError(f"it gave a {kind}; a metric is a finite number, or None") from None


def converted(trace: Trace, signal: str, way: Affine) -> Array:
    """A signal in another unit."""
    return way(trace[signal])


def users_column(trace: Trace, code: Code) -> Array:
    """A derived signal that is given as a function of the frame."""
    return np.broadcast_to(np.asarray(_called(code, trace), float), len(trace))


def with_series(job: Job, trace: Trace, blame: Callable[[str], None]) -> Trace:
    """`trace` and the job's derived signals. `blame` is told what is about to be computed."""
    for series in job.series:
        blame(f"the derived signal {series.signal!r}")
        columns = {**trace.columns, series.signal: series.compute(trace)}
        held = trace.held | {series.signal} if series.copy_of in trace.held else trace.held
        units = {name: job.units[name] for name in columns}
        trace = replace(trace, columns=columns, units=units, held=held)
    return trace


def metrics_of(job: Job, trace: Trace, blame: Callable[[str], None]) -> dict[str, float | None]:
    """The value of each metric that has its signals."""
    values = {}
    for name, metric in job.metrics.items():
        if metric.compute:
            blame(f"the metric {name!r}")
            values[name] = value = metric.compute(trace)
            if value is not None and not math.isfinite(value):
                raise SimulationError(f"it is {value}; a metric is a finite number, or None")
    return values


def settling_of(job: Job, trace: Trace) -> dict[str, dict[float, float | None]]:
    """Each settling time after each event, in the metric's unit."""
    found = {}
    for name, metric in job.metrics.items():
        if metric.tracking and isinstance(measure := metric.compute, Measure):
            part = measure.part(trace)
            times = measures.settling_by_event(part, metric.tracking) if len(part) else {}
            found[name] = {at: time and measure.to_unit(time) for at, time in times.items()}
    return found


def remarks(job: Job, trace: Trace) -> Iterator[str]:
    """What a reader should know before trusting the metrics."""
    trackings = (metric.tracking for metric in job.metrics.values() if metric.compute)
    for tracking in dict.fromkeys(filter(None, trackings)) if job.warm_up else ():
        if abs(off := measures.error(trace.between(0, 0), tracking)[0]) > tracking.band:
            yield (
                f"{tracking.signal} was outside its band (off by {off:+.3g}) when the warm-up "
                "ended; lengthen warm_up"
            )
    for plant in job.plants:
        left = []
        for signal, (low, high) in plant.valid.items():
            values = trace[signal]
            if (outside := (values < low) | (values > high)).any():
                worst = values[np.maximum(low - values, values - high).argmax()]
                left.append(
                    f"{signal} from t = {trace.time[outside.argmax()]:g} s "
                    f"({worst:.4g}, valid {low:.4g} to {high:.4g})"
                )
        if left:
            yield (
                f"plant {plant.name!r} left its valid range (for a learned plant, that of its "
                f"training data): {', '.join(left[:4])}"
                + (f" and {len(left) - 4} more" if len(left) > 4 else "")
            )
