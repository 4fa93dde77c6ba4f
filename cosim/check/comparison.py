"""Holds one run against its baseline, within the tolerances."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cosim.check.baseline import StoredCurve, StoredRun
from cosim.check.curve import Tube
from cosim.check.items import (
    column_for,
    curve_of,
    curves_of,
    metric_of,
    metric_values,
    own_name,
    own_signal,
    truth_of,
)
from cosim.check.tolerances import metric_tolerance, signal_tolerance
from cosim.check.verdict import CurveCheck, Excursion, MetricCheck, RunCheck
from cosim.metrics.expect import is_worse
from cosim.outcome import Run
from cosim.plan import Gate, Job, Metric, Scenario
from cosim.report.messages import shortened
from cosim.trace import Trace
from cosim.units import any_unit, gap_name

ACCEPT = "if that is intended, run `cosim check --accept`"
MOST_NAMED = 5


def compared(check: RunCheck, scenario: Scenario, job: Job, before: StoredRun) -> RunCheck:
    """`check` with each metric and curve beside its baseline, and what could not be compared."""
    run, trace = check.run, curves_of(check.run)
    found = [*_metrics(scenario, run, before), *_curves(scenario.gate, job, run, before)]
    problems = [one for one in found if isinstance(one, str)]
    for name in before.met:
        if name not in run.requirements:
            problems.append(f"the requirement {name} is lost")
        elif (now := run.requirements[name]).met is None:
            problems.append(f"the requirement {name} was met, and is now {now}")
    notes: list[str] = []
    names = dict.fromkeys(_new_names(scenario, run, trace, before))
    if new := ", ".join(shortened([*names], MOST_NAMED)):
        # Format 1 lacks what later versions of cosim itself trace and measure.
        (notes if before.format == 1 else problems).append(f"the baseline lacks {new}")
    return replace(
        check,
        problems=tuple(f"{one}; {ACCEPT}" for one in problems),
        metrics=tuple(one for one in found if isinstance(one, MetricCheck)),
        curves=tuple(one for one in found if isinstance(one, CurveCheck)),
        notes=tuple(f"{one}, since it is of format 1; accept it again" for one in notes),
    )


def _new_names(
    scenario: Scenario, run: Run, trace: Trace | None, before: StoredRun
) -> Iterator[str]:
    ignored = scenario.gate.ignored
    for name in metric_values(run):
        known = own_name(scenario, name) if before.format == 1 else name
        if known not in before.metrics and own_name(scenario, name) not in ignored:
            yield name
    if trace is not None and before.curves is not None and not scenario.gate.metrics_only:
        stored = {"time", *_stored_curves(trace, before)}
        yield from (x for x in trace.columns if x not in stored and own_signal(x) not in ignored)


def _metrics(scenario: Scenario, run: Run, before: StoredRun) -> Iterator[MetricCheck | str]:
    now = metric_values(run)
    if before.format == 1:  # There, these stood for the last event, and not for the worst.
        by_event = {**run.settling, **run.swings}
        now |= {name: values[max(values)] for name, values in by_event.items() if values}
    for name, (old, unit) in before.metrics.items():
        if own_name(scenario, name) in scenario.gate.ignored:
            continue
        if name not in now:
            yield f"the metric {name} is lost"
            continue
        metric = metric_of(scenario, name)
        if not _is_same_unit(unit, metric.unit):
            yield f"{name} was in {unit}, and is now in {metric.unit or 'no unit'}"
        else:
            yield _metric(name, metric, old, stored_value(now[name]), scenario.gate)


def _is_same_unit(before: str, now: str) -> bool:
    """Numbers that had no unit may get one: they are still compared."""
    return not before or any_unit(before) == any_unit(now)


def stored_value(value: float | None) -> float | None:
    """A metric without the digits that differ from one machine to the next."""
    return None if value is None or not np.isfinite(value) else float(f"{value:.7g}")


def _metric(
    name: str, metric: Metric, old: float | None, new: float | None, gate: Gate
) -> MetricCheck:
    tolerance = metric_tolerance(metric, old)
    if old == new or (None not in (old, new) and _distance(old, new) <= tolerance):
        return MetricCheck(name, metric, old, new, tolerance, "same", True)
    if metric.better is None:
        return MetricCheck(name, metric, old, new, tolerance, "moved", False)
    if is_worse(new, old, metric):
        return MetricCheck(name, metric, old, new, tolerance, "worse", False)
    return MetricCheck(name, metric, old, new, tolerance, "better", gate.metrics_only)


def _distance(old: float | None, new: float | None) -> float:
    """Without binary noise, so that a change of just the tolerance is within it."""
    return float(f"{abs((new or 0) - (old or 0)):.8g}")


def stored_name(before: StoredRun, signal: str) -> str:
    """The baseline's curve for a signal: for a sensor that is new, the truth."""
    return signal if signal in (before.curves or ()) else truth_of(signal)


def _stored_curves(trace: Trace, before: StoredRun) -> dict[str, StoredCurve]:
    curves = before.curves or {}
    names = {signal: stored_name(before, signal) for signal in (*curves, *trace.columns)}
    return {signal: curves[name] for signal, name in names.items() if name in curves}


def _curves(gate: Gate, job: Job, run: Run, before: StoredRun) -> Iterator[CurveCheck | str]:
    trace = curves_of(run)
    if gate.metrics_only or (trace is None and before.curves is None):
        return
    if trace is None or before.curves is None:
        kept = "the run's trace was not kept" if trace is None else "the baseline has none"
        yield f"curves cannot be compared, because {kept}"
        return
    if before.sample_period not in (None, period := float(job.sample_period)):
        yield f"its rows are {period:g} s apart, and its baseline's {before.sample_period:g} s"
        return
    ends = {stored.points[-1][0] for stored in before.curves.values()} - {trace.time[-1]}
    if ends and not run.stopped:  # Of a stop, the firing is compared.
        yield f"it lasts {trace.time[-1]:.10g} s, and its baseline {ends.pop():.10g} s"
    curves = _stored_curves(trace, before)
    for signal, stored in curves.items():
        if (own := own_signal(signal)) in gate.ignored:
            continue
        curve, column = stored.curve(), column_for(trace, signal)
        levels = curve if own == signal else curves.get(own, stored).curve()
        height = signal_tolerance(gate, job, own, levels.values)
        if before.format == 1 and signal not in gate.tolerances:
            height += curve.resolution  # it was stored for a wider default
        if column is None:
            yield f"the signal {signal} is lost"
        elif not _is_same_unit(stored.unit, unit := trace.units[column]):
            yield f"{signal} was in {stored.unit}, and is now in {unit or 'no unit'}"
        elif height < curve.resolution:
            yield f"the tolerance of {signal} is now finer than its baseline ({curve.resolution:g})"
        else:
            tube = Tube(curve, gate.time_tolerance, height)
            yield CurveCheck(signal, unit, gap_name(unit), tube, _excursion(tube, trace, signal))


def _excursion(tube: Tube, trace: Trace, signal: str) -> Excursion | None:
    excess = tube.excess(trace.time, curve_of(trace, signal))
    if not len(outside := np.flatnonzero(excess)):
        return None
    worst = np.nan_to_num(np.abs(excess), nan=np.finfo(float).tiny).argmax()
    start, worst_time = trace.time[[outside[0], worst]].tolist()
    return Excursion(start, worst_time, float(excess[worst]), len(outside) / len(trace))
