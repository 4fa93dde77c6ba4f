"""A verdict in sentences, tables and charts, for each of its outputs to draw."""

from collections.abc import Sequence

import numpy as np

from cosim.check.items import curve_of, curves_of
from cosim.check.verdict import CurveCheck, MetricCheck, RunCheck, Verdict
from cosim.metrics.expect import no_value
from cosim.report.charts import ALARM, FAINT, Band, Chart, Line, color, telling_rows
from cosim.report.grid import Cell, Grid, Tone
from cosim.report.panels import time_axis
from cosim.report.text import counted, number_format, plain_unit, typeset

MOST_CHARTS = 24
BUCKETS = 2000
"""Long traces are thinned at once, so that the charts hold no copies of them."""


def outcome(verdict: Verdict) -> str:
    """One word."""
    return "failed" if not verdict.passed else "accepted" if verdict.accepted else "passed"


def extent(verdict: Verdict) -> str:
    """What was compared, and how much of it differs."""
    parts = [counted(len(verdict.runs), "run")]
    metrics = [check.passed for run in verdict.runs for check in run.metrics]
    curves = [check.passed for run in verdict.runs for check in run.curves]
    for passes, noun, verb in ((metrics, "metric", "moved"), (curves, "curve", "left the tube")):
        if all(passes):
            parts += [counted(len(passes), noun)] * bool(passes)
        else:
            parts.append(f"{passes.count(False):,} of {counted(len(passes), noun)} {verb}")
    if not curves and metrics and not verdict.result.scenario.gate.metrics_only:
        parts.append("no curves")
    if lucky := sum(run.by_chance for run in verdict.runs):
        return f"{', '.join(parts)}; outside the tolerances by chance: {counted(lucky, 'run')}"
    return ", ".join(parts)


def cause(verdict: Verdict) -> str:
    """What changed since the baseline. That nothing did is only worth saying if results moved."""
    if verdict.changes:
        return f"Changed since the baseline: {', '.join(verdict.changes)}."
    if verdict.changes is not None and any(run.differences for run in verdict.runs):
        return "The FMUs, the weights, the controllers' code and the scenario are unchanged."
    return ""


def remarks(verdict: Verdict) -> list[str]:
    """All that went wrong, other than metrics and curves that moved."""
    lines = [] if verdict.accepted else list(verdict.problems)
    for check in verdict.runs:
        errors = [] if check.run.error is None else [check.run.error]
        problems = () if verdict.accepted else check.problems
        lines += [*(f"{check.label}: {line}" for line in (*errors, *problems)), *check.misses]
    return lines


def moved(verdict: Verdict, most: int) -> list[tuple[Grid, int]]:
    """Tables of the metrics and the curves that moved, each with its count of rows past `most`."""
    tables = (metric_grid(verdict, most), _curve_grid(verdict, most))
    return [(grid, hidden) for grid, hidden in tables if grid.rows]


def metric_grid(verdict: Verdict, most: int, *, moved_only: bool = True) -> tuple[Grid, int]:
    """Metrics beside their baselines, and how many more there are than `most`."""
    found = [
        (run, check)
        for run in verdict.runs
        for check in run.metrics
        if check.outcome != "same" or not moved_only
    ]
    shown = sorted(sorted(range(len(found)), key=lambda at: found[at][1].passed)[:most])
    rows = [[found[at][0].label, *_metric_cells(found[at][1])] for at in shown]
    header = ["run", "metric", "baseline", "now", "change", "allowed", ""]
    return Grid(header, rows, labels=2), len(found) - len(rows)


def _metric_cells(check: MetricCheck) -> list[Cell | str]:
    old, new, unit = check.baseline, check.now, plain_unit(check.metric.unit)
    spec = number_format([old, new])
    tone: Tone = "bad" if not check.passed else "good" if check.outcome == "better" else "faint"
    return [
        f"{check.name} [{unit}]" if unit else check.name,
        *(no_value(check.metric) if value is None else format(value, spec) for value in (old, new)),
        "" if old is None or new is None else _signed(new - old),
        Cell(_short(check.tolerance), "faint"),
        Cell(check.outcome, tone),
    ]


def _curve_grid(verdict: Verdict, most: int) -> tuple[Grid, int]:
    """The curves that left their tubes, and how many more there are than `most`."""
    rows: list[list[Cell | str]] = []
    for run in verdict.runs:
        for check in run.curves:
            if (out := check.excursion) and not check.passed:
                unit = plain_unit(check.difference_unit)
                beyond = "gap" if np.isnan(out.worst) else _signed(out.worst)
                rows.append(
                    [
                        run.label,
                        f"{check.signal} [{unit}]" if unit else check.signal,
                        f"{out.start:.10g} s",
                        Cell(beyond, "bad"),
                        f"{out.worst_time:.10g} s",
                        Cell(f"±{_short(check.tube.half_height)}", "faint"),
                    ]
                )
    header = ["run", "curve", "leaves at", "outside by", "at", "tube"]
    return Grid(header, rows[:most], labels=2), max(0, len(rows) - most)


def _short(value: float) -> str:
    return f"{float(f'{value:.3g}'):zg}"


def _signed(value: float) -> str:
    return "+" * (value > 0) + _short(value)


def curve_charts(runs: Sequence[RunCheck], *, failed_only: bool) -> list[Chart]:
    """For each signal, the runs beside their baselines and tubes. Those outside come first."""
    by_signal: dict[str, list[tuple[int, CurveCheck]]] = {}
    for index, run in enumerate(runs):
        for check in run.curves:
            if not (failed_only and check.passed):
                by_signal.setdefault(check.signal, []).append((index, check))
    ordered = sorted(by_signal.values(), key=lambda checks: all(c.passed for _, c in checks))
    if not failed_only:
        ordered = [checks for checks in ordered if any(_is_lively(c) for _, c in checks)]
        ordered = ordered[:MOST_CHARTS]
    return [_chart(runs, checks) for checks in ordered]


def _is_lively(check: CurveCheck) -> bool:
    """A constant that stayed in its tube needs no chart."""
    return not check.passed or len(np.unique(check.tube.curve.values)) > 1


def _chart(runs: Sequence[RunCheck], checks: Sequence[tuple[int, CurveCheck]]) -> Chart:
    first = checks[0][1]
    seconds, x_label = time_axis(first.tube.curve.time[-1])
    lines, bands = [], []
    for index, check in checks:
        trace, curve = curves_of(runs[index].run), check.tube.curve
        assert trace is not None, "only a run with a trace has curves"
        low, high = check.tube.edges(trace.time)
        values = curve_of(trace, check.signal)
        worst = trace.time == (check.excursion and check.excursion.worst_time)
        rows = telling_rows([values, low, high, 1.0 * worst], BUCKETS)
        x, y, low, high = (
            trace.time[rows] / seconds,
            values[rows],
            low[rows],
            high[rows],
        )
        tint, group, held = color(index), runs[index].label, check.signal in trace.held
        old = FAINT if len(runs) == 1 else tint
        bands.append(Band(x, low, high, old, group, "tube", held))
        lines += [
            Line(x, y, tint, group, "now", held=held),
            Line(curve.time / seconds, curve.values, old, group, "baseline", "dashed", curve.held),
        ]
        if not check.passed:
            outside = np.where((y < low) | (y > high), y, np.nan)
            if len(runs) == 1:
                lines.append(Line(x, outside, ALARM, group, "outside", held=held))
            lines.append(Line(x[worst[rows]], y[worst[rows]], ALARM, group, "worst", "marks"))
    return Chart(first.signal, typeset(first.unit), x_label, lines, bands, link="time")
