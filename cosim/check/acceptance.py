"""Makes a result the baseline."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson

from cosim.check.baseline import FORMAT, Baseline, StoredCurve, StoredEnsemble, StoredRun, packed
from cosim.check.cases import CaseKeys
from cosim.check.changes import provenance_of
from cosim.check.comparison import stored_value
from cosim.check.curve import Tube, simplified
from cosim.check.ensemble import MEMBERS, Ensemble, Runner, run_members
from cosim.check.items import Item, curves_of, metric_of, metric_values, own_signal
from cosim.check.tolerances import metric_tolerance, signal_tolerance
from cosim.outcome import Run
from cosim.plan import Job, Scenario
from cosim.report.summary import json_text
from cosim.report.text import run_label
from cosim.result import Result

FINENESS = 4
"""A stored curve is this many times closer to its signal than the tolerance."""
RUNS_AT_ONCE = 200
"""The ensembles of a large sweep are run and packed in batches, which bounds the memory."""


def baseline_of(
    result: Result, source: str | None, others: Baseline | None, runner: Runner
) -> tuple[Baseline, list[str]]:
    """The baseline, and notes on it. The runs of controllers that only `others` has are kept."""
    scenario, notes = result.scenario, list[str]()
    runs = [
        _stored(scenario, job, run) for job, run in zip(scenario.jobs, result.runs, strict=True)
    ]
    for start in range(0, len(runs) if scenario.gate.ensemble else 0, RUNS_AT_ONCE):
        positions = range(start, min(start + RUNS_AT_ONCE, len(runs)))
        ensembles = [_ensemble(result, at, runs[at]) for at in positions]
        run_members(ensembles, range(MEMBERS), runner)
        for at, ensemble in zip(positions, ensembles, strict=True):
            runs[at] = _with_ensemble(scenario, runs[at], ensemble)
            if ensemble.obstacle:
                label = run_label(ensemble.run.controller, ensemble.run.case)
                notes.append(f"{label}: chance will count as change, because {ensemble.obstacle}")
    if others:
        runs = _merged(others, runs, CaseKeys(scenario.jobs[0]))
    baseline = Baseline(
        format=FORMAT,
        scenario=scenario.own_name,
        source=source,
        provenance=plain(provenance_of(scenario)),
        runs=runs,
    )
    return baseline, notes


def _merged(others: Baseline, runs: list[StoredRun], case_keys: CaseKeys) -> list[StoredRun]:
    ran = {run.controller for run in runs}
    kept = [
        run.model_copy(update={"provenance": run.provenance or others.provenance})
        for run in others.runs
        if run.controller not in ran
    ]
    order = dict.fromkeys(case_keys.of(run.controller, run.case) for run in [*others.runs, *runs])
    places = {identity: place for place, identity in enumerate(order)}
    return sorted(runs + kept, key=lambda run: places[case_keys.of(run.controller, run.case)])


def plain(values: Mapping[str, Any]) -> dict[str, Any]:
    """As it comes back from a file."""
    return dict(orjson.loads(json_text(dict(values))))


def _stored(scenario: Scenario, job: Job, run: Run) -> StoredRun:
    gate, curves = scenario.gate, None
    if (trace := curves_of(run)) is not None and not gate.metrics_only:
        curves = {}
        for signal, values in trace.columns.items():
            if signal == "time" or (own := own_signal(signal)) in gate.ignored:
                continue
            resolution = float(f"{signal_tolerance(gate, job, own, trace[own]) / FINENESS:.2g}")
            curve = simplified(trace.time, values, signal in trace.held, resolution)
            known = [None if math.isnan(value) else value for value in curve.values.tolist()]
            curves[signal] = StoredCurve(
                unit=trace.units[signal],
                held=curve.held,
                resolution=resolution,
                points=list(zip(curve.time.tolist(), known, strict=True)),
            )
    metrics = {
        name: (stored_value(value), metric_of(scenario, name).unit)
        for name, value in metric_values(run).items()
    }
    return StoredRun(
        controller=run.controller,
        case=plain(run.case),
        metrics=metrics,
        met=[name for name, found in run.requirements.items() if found.met],
        sample_period=None if curves is None else float(job.sample_period),
        curves=curves,
    )


def _ensemble(result: Result, at: int, stored: StoredRun) -> Ensemble:
    width = result.scenario.gate.time_tolerance
    centres = {name: Tube(one.curve(), width, 0) for name, one in (stored.curves or {}).items()}
    return Ensemble(result.scenario.jobs[at], result.runs[at], centres)


def _with_ensemble(scenario: Scenario, stored: StoredRun, ensemble: Ensemble) -> StoredRun:
    steps = {name: tube.curve.resolution for name, tube in ensemble.centres.items()}
    tolerances = {Item("curve", name): FINENESS * step for name, step in steps.items()}
    for name, (value, _) in stored.metrics.items():
        tolerances[Item("metric", name)] = metric_tolerance(metric_of(scenario, name), value)
    if ensemble.obstacle:
        return stored
    texts: dict[str, dict[str, str]] = {"metric": {}, "curve": {}}
    for item, tolerance in tolerances.items():
        table = ensemble.table(item)
        if tolerance:  # Multiples of a power of two end in zero bytes.
            step = 2.0 ** math.floor(math.log2(tolerance / 2))
            table = np.round(table / step) * step + 0.0
        texts[item.kind][item.name] = packed(table)
    return stored.model_copy(update={"ensemble": StoredEnsemble(**texts)})
