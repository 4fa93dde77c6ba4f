"""A calibration's `report.html`: measured against before and after, and the residuals."""

from collections.abc import Iterator, Sequence

import numpy as np

from cosim.report import page
from cosim.report.charts import FAINT, INK, TIME, Chart, Line, Style, color
from cosim.report.grid import Tone
from cosim.report.text import heading, typeset
from cosim.studies.calibration import showing
from cosim.studies.calibration.findings import Findings
from cosim.studies.calibration.residuals import Mask
from cosim.studies.calibration.scores import SignalComparison, by_signal
from cosim.studies.space import Space
from cosim.tables.series import GAP
from cosim.trace import Array
from cosim.units import gap_name

MOST_DRAWN = 24
"""Pairs of charts: one for each signal of each measurement."""
MOST_POINTS = 500
"""A measured signal of more samples is drawn as a line."""


def page_of(
    found: Findings,
    space: Space,
    runs: int,
    name: str,
    notes: Sequence[str],
    ran: Sequence[page.Html],
) -> str:
    """The whole page. It ends with what `ran`."""
    is_bad = bool(found.failures) or found.verdict not in ("converged", "compared")
    is_good = found.verdict == "converged" and all(found.intervals.values()) and not notes
    tone: Tone = "bad" if is_bad else "good" if is_good else ""
    each = page.table(showing.measurement_table(found))
    return page.document(
        f"{'Calibration' if len(space) else 'Comparison'} of {name}",
        "Differences are simulated less measured, and count every sample, outliers too.",
        page.verdict(showing.headline(found, runs), showing.details(found), tone),
        page.notice("Notes", notes),
        page.section("Parameters", page.table(showing.parameter_table(found, space))),
        page.section(
            "Scores",
            page.table(showing.score_table(found)),
            *[page.folded("Each measurement", each)] * (len(found.measurements) > 1),
        ),
        *(_steady_points(found) if found.steady else _courses(found)),
        *ran,
    )


def _courses(found: Findings) -> Iterator[page.Html]:
    """A section for each measurement; of many, for those that agree least."""

    def misfit(name: str) -> float:
        overall = found.held_out | found.scores
        return max(
            np.inf if one.rmse is None else one.rmse / (overall[signal].rmse or 1)
            for signal, one in found.measurements[name].items()
        )

    held_out = {one.measurement: one.held_out for one in found.comparisons}
    room = max(MOST_DRAWN // len(found.compared), 2)
    worst = sorted(held_out, key=misfit, reverse=True)
    tested = [name for name in worst if held_out[name]][: room // 2]
    drawn = [*dict.fromkeys([*tested, *worst])][:room]
    if len(drawn) < len(worst):
        text = f"Of {len(worst):,} measurements, the {len(drawn)} that agree least are drawn"
        yield page.paragraph(text + ", with some held out among them" * bool(tested) + ".", "faint")
    for name in (name for name in held_out if name in drawn):
        parts = (one for one in found.comparisons if one.measurement == name)
        charts = [chart for one in parts for chart in _course(one, bool(found.estimates))]
        yield page.section(name + " (held out)" * held_out[name], page.plots(charts))


def _course(one: SignalComparison, is_fitted: bool) -> Iterator[Chart]:
    steps = np.diff(one.times)
    gaps = 1 + np.flatnonzero(steps > GAP * np.median(steps)) if len(steps) else np.arange(0)

    def curve(values: Array, shade: str, group: str) -> Line:
        times, broken = np.insert(one.times, gaps, one.times[gaps]), np.insert(values, gaps, np.nan)
        return Line(times, broken, shade, group, style="dashed" if group == "before" else "solid")

    def marks(values: Array) -> list[Line]:
        odd = Line(
            one.times[one.outliers], values[one.outliers], color(3), "outlier", style="crosses"
        )
        return [odd] if one.outliers.any() else []

    measured = curve(one.measured, FAINT, "measured")
    if len(one.times) <= MOST_POINTS:
        measured = Line(one.times, one.measured, FAINT, "measured", style="points")
    after, residuals = "after" if is_fitted else "simulated", one.after - one.measured
    before = [curve(one.before, color(1), "before")] * is_fitted
    lines = [measured, *before, curve(one.after, color(0), after), *marks(one.measured)]
    unit = typeset(one.unit)
    yield Chart(one.signal, unit, TIME, lines, link=one.measurement)
    lines = [curve(np.where(one.outliers, np.nan, residuals), color(0), after)]
    title = f"{one.signal}: residuals" + ", without outliers" * bool(one.outliers.any())
    zero = Line(one.times[[0, -1]], np.zeros(2), INK)
    yield Chart(title, typeset(gap_name(one.unit)), TIME, [*lines, zero], link=one.measurement)


def _steady_points(found: Findings) -> Iterator[page.Html]:
    charts = [
        chart
        for parts in by_signal(found.comparisons).values()
        for chart in _parity(parts, bool(found.estimates))
    ]
    yield page.section("Steady points", page.plots(charts))


def _parity(parts: Sequence[SignalComparison], is_fitted: bool) -> Iterator[Chart]:
    """Simulated against measured, and the residuals against measured."""
    measured, before, after = np.array([(x.measured[0], x.before[0], x.after[0]) for x in parts]).T
    held_out, odd = np.array([(one.held_out, one.outliers[0]) for one in parts]).T
    names = np.array([one.measurement for one in parts])
    kinds: tuple[tuple[Mask, str, str, Style], ...] = (
        (~held_out & ~odd, color(0), "after" if is_fitted else "simulated", "points"),
        (held_out & ~odd, color(2), "held out", "triangles"),
        (odd, color(3), "outlier", "crosses"),
    )

    def points(values: Array) -> list[Line]:
        return [
            Line(
                measured[rows], values[rows], shade, group, style=style, names=names[rows].tolist()
            )
            for rows, shade, group, style in kinds
            if rows.any()
        ]

    signal, unit = parts[0].signal, typeset(parts[0].unit)
    ends, across = np.array([measured.min(), measured.max()]), heading("measured", unit)
    earlier = Line(measured, before, color(1), "before", style="points", names=names.tolist())
    lines = [Line(ends, ends, INK, "equal"), *[earlier] * is_fitted, *points(after)]
    yield Chart(f"{signal}: simulated", unit, across, lines)
    lines = [Line(ends, np.zeros(2), INK, "equal"), *points(after - measured)]
    yield Chart(f"{signal}: residuals", typeset(gap_name(parts[0].unit)), across, lines)
