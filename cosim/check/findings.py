"""A verdict in sentences, tables and charts, for each of its outputs to draw."""

from collections import Counter

import numpy as np

from cosim.check.items import own_name
from cosim.check.verdict import MetricCheck, Verdict
from cosim.metrics.expect import no_value
from cosim.report.grid import Cell, Grid, Tone
from cosim.report.messages import errors, once_each
from cosim.report.ranking import ordered, worst_misses
from cosim.report.text import counted, number_format, plain_unit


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
    states = Counter(x.status for run in verdict.result.runs for x in run.requirements.values())
    parts += (f"{counted(count, 'requirement')} {word}" for word, count in states.items())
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
    if verdict.accepted and not verdict.passed:
        lines.append("These results were accepted all the same, and are now the baseline.")
    result, problems = verdict.result, (check.problems for check in verdict.runs)
    lines += [*errors(result), *([] if verdict.accepted else once_each(result, problems))]
    return [*lines, *(miss.message for miss in worst_misses(result))]


def moved(verdict: Verdict, most: int) -> list[tuple[Grid, int]]:
    """Tables of the metrics and the curves that moved, each with its count of rows past `most`."""
    tables = (metric_grid(verdict, most), _curve_grid(verdict, most))
    return [(grid, hidden) for grid, hidden in tables if grid.rows]


def metric_grid(verdict: Verdict, most: int, *, moved_only: bool = True) -> tuple[Grid, int]:
    """Metrics beside their baselines, and how many more there are than `most`."""
    scenario = verdict.result.scenario
    places = {name: place for place, name in enumerate(ordered(scenario))}

    def place(check: MetricCheck) -> int:
        return places.get(own_name(scenario, check.name), len(places))

    found = [
        (run, check)
        for run in verdict.runs
        for check in sorted(run.metrics, key=place)
        if check.outcome != "same" or not moved_only
    ]
    shown = sorted(sorted(range(len(found)), key=lambda at: found[at][1].passed)[:most])
    rows = [[found[at][0].label, *_metric_cells(found[at][1])] for at in shown]
    header = ["run", "metric", "baseline", "now", "change", "allowed", ""]
    return Grid(header, rows, labels=2), len(found) - len(rows)


def _metric_cells(check: MetricCheck) -> list[Cell | str]:
    old, new, unit = check.baseline, check.now, plain_unit(check.metric.unit)
    spec = number_format([old, new])
    tone: Tone = "good" if check.outcome == "better" else "faint" if check.passed else "bad"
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
