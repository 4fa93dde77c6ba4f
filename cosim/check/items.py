"""The things of a run that a check compares: its metrics and its curves."""

from typing import Literal, NamedTuple

from cosim.plan import Metric, Scenario
from cosim.result import Run
from cosim.trace import Array, Trace

MEASURED = "_measured"


class Item(NamedTuple):
    """A metric or a curve. They may share a name."""

    kind: Literal["metric", "curve"]
    name: str


def metric_values(run: Run) -> dict[str, float | None]:
    """A run's metrics, with a settling time for each event if there are several."""
    values = {}
    for name, value in run.metrics.items():
        values[name] = value
        if len(by_event := run.settling.get(name, {})) > 1:
            values |= {f"{name} after {event:.10g} s": x for event, x in by_event.items()}
    return values


def own_name(scenario: Scenario, name: str) -> str:
    """The metric that one of `metric_values` belongs to."""
    return name if name in scenario.metrics else name.rpartition(" after ")[0] or name


def metric_of(scenario: Scenario, name: str) -> Metric:
    """The definition behind one of `metric_values`."""
    return scenario.metrics[own_name(scenario, name)]


def column_for(trace: Trace, signal: str) -> str | None:
    """Where a trace has a signal. Without a sensor, what controllers measure is the truth."""
    return next((name for name in (signal, signal.removesuffix(MEASURED)) if name in trace), None)


def curve_of(trace: Trace, signal: str) -> Array:
    """The values of a signal that has a `column_for` it."""
    return trace[column_for(trace, signal) or signal]
