"""Curves beside their baselines and tubes."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from cosim.check.items import curve_of, curves_of
from cosim.check.verdict import CurveCheck, RunCheck
from cosim.plan import Panel
from cosim.report.charts import ALARM, FAINT, TIME, Band, Chart, Line, color
from cosim.report.text import counted, typeset
from cosim.trace import Array

MOST_CHARTS, FEW_CHARTS = 24, 8
"""Of curves that left their tubes; and of all, if fewer did."""
MOST_RUNS, FEW_RUNS = 24, 8

Checks = list[tuple[int, CurveCheck]]


def failed_charts(run: RunCheck) -> list[Chart]:
    """One for each curve of a run that left its tube."""
    return [_chart([run], [(0, check)], {}) for check in run.curves if not check.passed]


def page_charts(
    runs: Sequence[RunCheck], panels: Sequence[Panel], labels: Mapping[str, str]
) -> tuple[list[Chart], str]:
    """A chart for each signal, those outside their tubes first, and what is not drawn."""
    compared = [run for run in runs if run.curves]
    outside = [run for run in compared if not all(check.passed for check in run.curves)]
    drawn = compared if len(compared) <= FEW_RUNS else outside[:MOST_RUNS] or compared[:FEW_RUNS]
    by_signal: dict[str, Checks] = {signal: [] for panel in panels for signal in panel.signals}
    for index, run in enumerate(drawn):
        for check in run.curves:
            by_signal.setdefault(check.signal, []).append((index, check))
    by_signal = {signal: checks for signal, checks in by_signal.items() if checks}
    failed = [checks for checks in by_signal.values() if not all(x.passed for _, x in checks)]
    lively = [
        checks
        for checks in by_signal.values()
        if all(x.passed for _, x in checks) and any(np.ptp(x.tube.curve.values) for _, x in checks)
    ]
    chosen = failed[:MOST_CHARTS] + lively[: max(0, FEW_CHARTS - len(failed))]
    said = [
        _left_out("run", len(drawn), len(compared), len(outside)),
        _left_out("signal", len(chosen), len(by_signal), len(failed)),
    ]
    return [_chart(drawn, checks, labels) for checks in chosen], " ".join(filter(None, said))


def _left_out(noun: str, drawn: int, count: int, outside: int) -> str:
    if drawn == count:
        return ""
    rest = "The others stay in their tubes."
    if outside > drawn:
        rest = f"Of the others, {outside - drawn:,} also left their tubes; the table lists them."
    return f"These plots have {drawn:,} of {counted(count, noun)}. {rest}"


def _chart(runs: Sequence[RunCheck], checks: Checks, labels: Mapping[str, str]) -> Chart:
    first = checks[0][1]
    lines, bands = [], []
    for index, check in checks:
        trace, curve = curves_of(runs[index].run), check.tube.curve
        assert trace is not None, "only a run with a trace has curves"
        x, y = trace.time, curve_of(trace, check.signal)
        low, high = check.tube.edges(x)
        group = labels.get(runs[index].label, runs[index].label)
        tint, held = color(index), check.signal in trace.held
        old = FAINT if len(runs) == 1 else tint
        rows = np.union1d(_corners(x, low), _corners(x, high))
        bands.append(Band(x[rows], low[rows], high[rows], old, group, "tube", held))
        lines += [
            Line(x, y, tint, group, "now", held=held),
            Line(curve.time, curve.values, old, group, "baseline", "dashed", curve.held),
        ]
        if check.excursion and not check.passed:
            if len(runs) == 1:
                outside = np.where((y < low) | (y > high), y, np.nan)
                lines.append(Line(x, outside, ALARM, group, "outside", held=held))
            worst = x == check.excursion.worst_time
            lines.append(Line(x[worst], y[worst], ALARM, group, "worst", "marks"))
    return Chart(first.signal, typeset(first.unit), TIME, lines, bands, link="time")


def _corners(x: Array, y: Array) -> NDArray[np.intp]:
    """The rows at which an edge bends. A tube has few, and the others add nothing to it."""
    slopes = np.diff(y) / np.diff(x)
    straight = np.isclose(slopes[1:], slopes[:-1], rtol=1e-6, atol=0, equal_nan=True)
    return np.flatnonzero(np.r_[True, ~straight, True][: len(x)])
