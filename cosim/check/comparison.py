"""Holds a result against its baseline."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from cosim.check import baseline as baselines
from cosim.check.baseline import Baseline, StoredRun, identity, scores, stored_value
from cosim.check.changes import changes
from cosim.check.curve import Tube
from cosim.check.tolerances import metric_tolerance, signal_tolerance, time_tolerance
from cosim.check.verdict import CurveCheck, Excursion, MetricCheck, RunCheck, Verdict
from cosim.metrics.expect import is_worse
from cosim.plan import Gate, Metric, Scenario
from cosim.report.messages import shortened
from cosim.report.text import run_label
from cosim.result import Result, Run
from cosim.trace import Trace
from cosim.units import any_unit, difference_unit

ACCEPT = "if that is intended, run `cosim check --accept`"
MOST_NAMED = 5


def compare(
    result: Result,
    folder: str | Path = baselines.FOLDER,
    *,
    accept: bool = False,
    some_controllers: bool = False,
) -> Verdict:
    """Compare a result with its baseline in `folder`, and with its scenario's `expect`.

    With `accept` the result then becomes the baseline, unless a run failed. `some_controllers`
    says that only some were run, so that the others' baselines are neither missed nor dropped.
    """
    path = baselines.path_of(result.scenario, Path(folder))
    baseline = baselines.read(path)
    verdict = _verdict(result, path, baseline, some_controllers)
    if not accept:
        return verdict
    if result.failed:
        return replace(verdict, notes=("the baseline was not written, because a run failed",))
    baselines.write(result, path, baseline if some_controllers else None)
    return replace(verdict, accepted=True, notes=())


def _verdict(result: Result, path: Path, baseline: Baseline | None, some: bool) -> Verdict:
    misses: dict[int, list[str]] = {}
    for miss in result.misses:
        misses.setdefault(miss.run, []).append(miss.message)
    checks = [RunCheck(run, tuple(misses.get(at, ()))) for at, run in enumerate(result.runs)]
    if baseline is None:
        missing = (
            f"{path}: there is no baseline; look at the results, and run `cosim check --accept`"
        )
        return Verdict(result, path, tuple(checks), (missing,))
    stored = {identity(run): run for run in baseline.runs}
    scenario = result.scenario
    new: dict[str, None] = {}
    changed: dict[str, None] = {}
    compared: set[int] = set()
    for at, (job, run) in enumerate(zip(scenario.jobs, result.runs, strict=True)):
        if (before := stored.get(identity(run))) is None:
            checks[at] = replace(checks[at], problems=(f"has no baseline; {ACCEPT}",))
            continue
        if id(provenance := before.provenance or baseline.provenance) not in compared:
            compared.add(id(provenance))
            changed.update(dict.fromkeys(changes(provenance, result.provenance, some)))
        if run.error is None:
            checks[at] = _run(checks[at], scenario, before, time_tolerance(scenario.gate, job))
            new.update(dict.fromkeys(_new_names(scenario, run, before)))
    ran, names = {identity(run) for run in result.runs}, {run.controller for run in result.runs}
    lost = [
        f"{run_label(run.controller, run.case)}: is in the baseline, but was not run; {ACCEPT}"
        for key, run in stored.items()
        if key not in ran and (run.controller in names or not some)
    ]
    unchecked = ", ".join(shortened(list(new), MOST_NAMED))
    notes = (f"not in the baseline, and so not compared: {unchecked}",) if new else ()
    return Verdict(result, path, tuple(checks), tuple(lost), tuple(changed), notes)


def _new_names(scenario: Scenario, run: Run, before: StoredRun) -> Iterator[str]:
    yield from (name for name, _, _ in scores(scenario, run) if name not in before.metrics)
    if run.trace is not None and before.curves is not None and not scenario.gate.metrics_only:
        known = {"time", *before.curves, *scenario.gate.ignored}
        yield from (signal for signal in run.trace.columns if signal not in known)


def _run(check: RunCheck, scenario: Scenario, before: StoredRun, seconds: float) -> RunCheck:
    found = [
        *_metrics(scenario, check.run, before, seconds),
        *_curves(scenario.gate, check.run.trace, before, seconds),
    ]
    return replace(
        check,
        problems=tuple(f"{one}; {ACCEPT}" for one in found if isinstance(one, str)),
        metrics=tuple(one for one in found if isinstance(one, MetricCheck)),
        curves=tuple(one for one in found if isinstance(one, CurveCheck)),
    )


def _metrics(
    scenario: Scenario, run: Run, before: StoredRun, seconds: float
) -> Iterator[MetricCheck | str]:
    now = {name: (value, metric) for name, value, metric in scores(scenario, run)}
    for name, (old, unit) in before.metrics.items():
        if name.partition(" after ")[0] in scenario.gate.ignored:
            continue
        if name not in now:
            yield f"the metric {name} is lost"
            continue
        value, metric = now[name]
        if any_unit(unit) != any_unit(metric.unit):
            yield f"{name} was in {unit or 'no unit'}, and is now in {metric.unit or 'no unit'}"
        else:
            tolerance = metric_tolerance(metric, old, seconds)
            yield _metric(name, metric, old, stored_value(value), tolerance, scenario.gate)


def _metric(
    name: str, metric: Metric, old: float | None, new: float | None, tolerance: float, gate: Gate
) -> MetricCheck:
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


def _curves(
    gate: Gate, trace: Trace | None, before: StoredRun, seconds: float
) -> Iterator[CurveCheck | str]:
    if gate.metrics_only or (trace is None and before.curves is None):
        return
    if trace is None or before.curves is None:
        kept = "the run's trace was not kept" if trace is None else "the baseline has none"
        yield f"curves cannot be compared, because {kept}"
        return
    ends = {stored.points[-1][0] for stored in before.curves.values()} - {trace.time[-1]}
    if ends:
        yield f"it lasts {trace.time[-1]:.10g} s, and its baseline {ends.pop():.10g} s"
    for signal, stored in before.curves.items():
        if signal in gate.ignored:
            continue
        curve = stored.curve()
        tube = Tube(curve, seconds, signal_tolerance(gate, signal, curve.values))
        if signal not in trace:
            yield f"the signal {signal} is lost"
        elif any_unit(unit := trace.units[signal]) != any_unit(stored.unit):
            yield f"{signal} was in {stored.unit or 'no unit'}, and is now in {unit or 'no unit'}"
        elif tube.half_height < curve.resolution:
            yield f"the tolerance of {signal} is now finer than its baseline ({curve.resolution:g})"
        else:
            difference = difference_unit(any_unit(unit)).name
            yield CurveCheck(signal, unit, difference, tube, _excursion(tube, trace, signal))


def _excursion(tube: Tube, trace: Trace, signal: str) -> Excursion | None:
    excess = tube.excess(trace.time, trace[signal])
    if not len(outside := np.flatnonzero(excess)):
        return None
    worst = np.nan_to_num(np.abs(excess), nan=np.finfo(float).tiny).argmax()
    start, worst_time = trace.time[[outside[0], worst]].tolist()
    return Excursion(start, worst_time, float(excess[worst]), len(outside) / len(trace))
