"""The words and the tables of a calibration, for the terminal and for the page."""

import math
from collections.abc import Sequence

from cosim.report.grid import Cell, Grid
from cosim.report.text import counted, plain_unit
from cosim.studies.calibration.estimates import Estimate
from cosim.studies.calibration.findings import Findings
from cosim.studies.calibration.scores import Agreement
from cosim.studies.ranges import Variation
from cosim.studies.space import Space
from cosim.units import gap_name

MOST_FAILURES = 10

_VERDICTS = {
    "converged": "Converged after {runs}.",
    "compared": "Compared, with nothing varied.",
    "unconfirmed": "NOT CONFIRMED: the budget ended after {runs}, before another start could show "
    "that no better minimum exists. Raise --runs.",
    "out_of_budget": "NOT CONVERGED: the budget ended after {runs}. Raise --runs, or go on from "
    "best.yaml.",
    "stalled": "NOT CONVERGED: after {runs}, no step helps although the slopes say that one "
    "should. Runs may fail nearby, or jump as the values change: see trials.csv.",
    "poor": "POOR FIT: after {runs}, the model misses much of what {lost} did. Check the "
    "columns, their units, their clock and the ranges, or start from better values.",
}
_DOUBTS = {
    "no_effect": "it has no effect here",
    "confounded": "the data cannot tell it from {partners}",
    "undetermined": "the data do not narrow it down",
    "at_bound": "it ends at its {side} bound",
    "ambiguous": "another value fits as well",
    "no_fit": "the fit is not to be trusted",
}


def headline(found: Findings, runs: int) -> str:
    """The verdict in a sentence."""
    text = _VERDICTS[found.verdict].format(runs=counted(runs, "run"), lost=", ".join(found.lost))
    if doubts := sum(one.doubt not in (None, "no_fit") for one in found.estimates.values()):
        text += f" No interval for {doubts} of {counted(len(found.estimates), 'parameter')}."
    if found.failures:
        text = f"FAILED: {counted(len(found.failures), 'measurement')} without a run. {text}"
    return text


def details(found: Findings) -> list[str]:
    """What was compared with what, and what failed."""
    names = {one.measurement: one.held_out for one in found.comparisons}
    held_out = sum(names.values())
    count = counted(len(names), "steady point" if found.steady else "measurement")
    lines = [count + (f", of which {held_out:,} held out" if held_out else "") + "."]
    for title, columns in (("Matched", found.compared), ("Driven by columns", found.driven)):
        pairs = [name if name == x else f"{name} = {x}" for name, x in columns.items()]
        lines.append(f"{title}: {', '.join(pairs) or 'nothing'}.")
    lines += [f"{name}: {cause}" for name, cause in found.failures.items()][:MOST_FAILURES]
    return lines


def parameter_table(found: Findings, space: Space) -> Grid:
    """A row for each path."""
    rows = [_parameter(one, found.estimates[one.path]) for one in space]
    return Grid(["path", "unit", "before", "after", "95% interval"], rows, labels=2)


def _parameter(variation: Variation, estimate: Estimate) -> list[Cell | str]:
    before = "" if variation.present is None else f"{variation.present:.6g}"
    labels: list[Cell | str] = [variation.path, Cell(variation.unit, "faint"), before]
    if estimate.interval is None:
        side = "lower" if variation.share(estimate.value) < 0.5 else "upper"
        cause = _DOUBTS[estimate.doubt or ""].format(
            side=side, partners=", ".join(estimate.partners)
        )
        return [*labels, f"{estimate.value:.5g}", Cell(f"none: {cause}", "bad")]
    low, high = estimate.interval
    digits = 2 + math.floor(math.log10(max(-low, high))) - math.floor(math.log10(high - low))
    value, start, end = (f"{x:.{min(max(digits, 4), 9)}g}" for x in (estimate.value, low, high))
    return [*labels, value, f"{start} to {end}"]


def score_table(found: Findings) -> Grid:
    """A row for each signal, and another for it in what was held out."""
    fitted = "fitted" if found.estimates else "compared"
    parts = [
        (signal, role, score)
        for role, scores in ((fitted, found.scores), ("held out", found.held_out))
        for signal, score in scores.items()
    ]
    return _scores(found, "data", parts)


def measurement_table(found: Findings) -> Grid:
    """A row for each signal of each measurement."""
    parts = [
        (
            x.signal,
            x.measurement + " (held out)" * x.held_out,
            found.measurements[x.measurement][x.signal],
        )
        for x in found.comparisons
    ]
    return _scores(found, "measurement", parts, sortable=True)


def _scores(
    found: Findings, title: str, parts: Sequence[tuple[str, str, Agreement]], sortable: bool = False
) -> Grid:
    units = {one.signal: gap_name(plain_unit(one.unit)) for one in found.comparisons}
    names = (
        {"RMSE before": "rmse_before", "RMSE after": "rmse"}
        if found.estimates
        else {"RMSE": "rmse"}
    )
    names |= {"bias": "bias", "largest": "largest"}
    rows: list[list[Cell | str]] = [
        [
            *(signal, label, Cell(units[signal], "faint"), f"{one.samples:,}", f"{one.outliers:,}"),
            *(_figure(getattr(one, name)) for name in names.values()),
        ]
        for signal, label, one in parts
    ]
    return Grid(["signal", title, "unit", "samples", "outliers", *names], rows, 3, sortable)


def _figure(value: float | None) -> Cell | str:
    if value is None:
        return Cell("failed", "bad")
    return f"{value:.0f}" if 1e3 <= abs(value) < 1e7 else f"{value:.3g}"


def summary(found: Findings, space: Space, runs: int) -> str:
    """For the terminal."""
    tables = (parameter_table(found, space), score_table(found))
    parts = [
        "\n".join(details(found)),
        *(_aligned(x) for x in tables if x.rows),
        headline(found, runs),
    ]
    return "\n\n".join(parts)


def _aligned(table: Grid) -> str:
    rows = [table.header, *([cell.text for cell in row] for row in table.cells())]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
