"""The things of a run that a check compares: its metrics and its curves."""

import math
from dataclasses import replace
from typing import Literal, NamedTuple

from cosim.metrics.responses import worst
from cosim.outcome import Run
from cosim.plan import Metric, Scenario
from cosim.trace import Array, Trace
from cosim.units import any_unit, difference_unit

MEASURED, BETWEEN, FIRINGS = "_measured", " between rows", "firings of "
SINGLE_FIRINGS = 20
"""So many of a trigger's are compared one by one."""


class Item(NamedTuple):
    """A metric or a curve. They may share a name."""

    kind: Literal["metric", "curve"]
    name: str


def metric_values(run: Run) -> dict[str, float | None]:
    """A run's metrics, its settling time after each of several events, and its triggers' firings.

    A firing may move a little, so no name holds its time.
    """
    values: dict[str, float | None] = {}
    fired = {firing.time for firing in run.firings} - {0}
    for name, value in run.metrics.items():
        values[name] = value
        if len(by_event := run.settling.get(name, {})) > 1:
            values |= {f"{name} after {t:.10g} s": x for t, x in by_event.items() if t not in fired}
            if triggered := {time: x for time, x in by_event.items() if time in fired}:
                values[f"{name} after triggers"] = worst(triggered)[1]
    times: dict[str, list[float]] = {}
    for firing in run.firings:
        times.setdefault(repr(firing.trigger), []).append(firing.time)
    for trigger, own in times.items():
        values[FIRINGS + trigger] = len(own)
        values |= {f"firing {n} of {trigger}": t for n, t in enumerate(own[:SINGLE_FIRINGS], 1)}
        if later := own[SINGLE_FIRINGS:]:
            values[f"later firing times of {trigger}, summed"] = math.fsum(later)
    return values


def own_name(scenario: Scenario, name: str) -> str:
    """The metric that one of `metric_values` belongs to."""
    return name if name in scenario.metrics else name.rpartition(" after ")[0] or name


def metric_of(scenario: Scenario, name: str) -> Metric:
    """The definition behind one of `metric_values`."""
    if metric := scenario.metrics.get(own_name(scenario, name)):
        return metric
    if name.startswith(FIRINGS):
        return Metric("1", None, tolerance=0)
    return Metric("s", None, tolerance=scenario.gate.time_tolerance + float(scenario.jobs[0].beat))


def curves_of(run: Run) -> Trace | None:
    """A run's trace and, where its rows are sparse, how far each signal swings between them."""
    if run.trace is None or not run.between_rows:
        return run.trace
    units = run.trace.units
    swings = {signal + BETWEEN: values for signal, values in run.between_rows.items()}
    sizes = {x + BETWEEN: difference_unit(any_unit(units[x])).name for x in run.between_rows}
    return replace(run.trace, columns={**run.trace.columns, **swings}, units={**units, **sizes})


def own_signal(curve: str) -> str:
    """The signal that a curve belongs to, whose tolerance it has."""
    return curve.removesuffix(BETWEEN)


def truth_of(curve: str) -> str:
    """The curve that stands in for a sensor's where there is none: controllers then see that."""
    return own_signal(curve).removesuffix(MEASURED) + BETWEEN * curve.endswith(BETWEEN)


def column_for(trace: Trace, curve: str) -> str | None:
    """Where a trace has a curve, or what stands in for it."""
    return next((name for name in (curve, truth_of(curve)) if name in trace), None)


def curve_of(trace: Trace, curve: str) -> Array:
    """The values of a curve that has a `column_for` it."""
    return trace[column_for(trace, curve) or curve]
