"""Tables of a sweep's runs."""

import statistics
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cosim.metrics.expect import no_value
from cosim.outcome import Outcome, Run
from cosim.report import ranking
from cosim.report.grid import Cell, Grid, assessed, status, value_cell
from cosim.report.sweep import swept_columns
from cosim.report.text import counted, heading, level_texts, number_format, plain_unit, run_label
from cosim.text import CASE_NAME, case_label, spelt
from cosim.trace import Array

MOST_LISTED = 30
"""A terminal shows a sweep of more runs by the range of each metric."""

Cells = list[Cell | str]


def tally(controller: str, runs: Sequence[Run]) -> str:
    """How many runs a controller had, and how many of them failed."""
    failed = sum(run.error is not None for run in runs)
    return f"{controller}: {counted(len(runs), 'run')}" + (f", {failed:,} failed" if failed else "")


def listing(result: Outcome, rows: Sequence[int]) -> Grid:
    """A row for each of some runs, and a column for each requirement and each metric."""
    labels = _labels(result, rows)
    numbers = _numbers(result, rows, [*ranking.measured(result)], marked=False)
    return _grid(labels, numbers or [("status", [status(result.runs[row]) for row in rows])])


def full_listing(result: Outcome, rows: Sequence[int], *, leading_only: bool = False) -> Grid:
    """For a page: also each run's number and status, and marks for the worst."""
    missed, worst = {miss.run for miss in result.misses}, ranking.worst_cases(result)

    def state(row: int) -> Cell | str:
        if (run := result.runs[row]).error is not None:
            return status(run)
        if row in missed:
            return Cell("missed, worst" if row in worst else "missed", "bad")
        return Cell("worst", worst=True) if row in worst else status(run)

    names, leading = [*ranking.measured(result)], ranking.standing_out(result.scenario)
    if leading_only:
        decisive = {one.name for one in ranking.criteria(result)[:2]}
        decisive |= {miss.metric for miss in result.misses}
        names = [x for at, x in enumerate(names) if x in (*leading, *decisive) or at < 3]
    labels: list[tuple[str, Cells]] = [
        ("run", [*map(str, rows)]),
        *_labels(result, rows, one_unit=True),
        ("status", [*map(state, rows)]),
    ]
    table = _grid(labels, _numbers(result, rows, names, marked=not leading_only))
    strong = [heading(x, plain_unit(result.scenario.metrics[x].unit)) for x in leading]
    return Grid(table.header, table.rows, table.labels, sortable=True, leading=strong, opens=True)


def named_cases(result: Outcome) -> Grid:
    """The values that each case's name stands for."""
    others = telling_keys(result)
    cases = {run.case[CASE_NAME]: run.case for run in result.runs if CASE_NAME in run.case}
    rows = [
        [name, case_label({key: x for key, x in case.items() if key not in others})]
        for name, case in cases.items()
    ]
    return Grid(["case", "values"], rows, labels=2, sortable=True)


def spread(result: Outcome, runs: Sequence[Run]) -> Grid:
    """The range of each metric over some runs of a sweep."""
    rows: list[Cells] = []
    for name, metric in ranking.measured(result).items():
        found = [run.metrics[name] for run in runs if name in run.metrics]
        values = [value for value in found if value is not None]
        figures = [min(values), statistics.median(values), max(values)] if values else []
        spec = number_format(figures)
        cells = [Cell(format(figure, spec)) for figure in figures] or [Cell("-", "faint")] * 3
        rows.append([Cell(name, hint=metric.description), Cell(plain_unit(metric.unit), "faint")])
        rows[-1] += cells
        if lacking := len(found) - len(values):
            rows.append([f"  {no_value(metric)}", Cell("runs", "faint"), "", "", f"{lacking:,}"])
    header = ["metric", "unit", "min", "median", "max"]
    return Grid(header, rows, labels=2, leading=ranking.standing_out(result.scenario))


def short_keys(keys: Sequence[str]) -> dict[str, str]:
    """The last word of each swept key, if that tells them apart."""
    short = {key: key.rpartition(".")[2] for key in keys}
    return short if len(set(short.values())) == len(keys) else {key: key for key in keys}


def telling_keys(result: Outcome) -> dict[str, str]:
    """The swept keys with their short names, but for those that a case's name stands for."""
    keys = short_keys(result.scenario.swept)
    if CASE_NAME not in keys:
        return keys

    def is_named(key: str) -> bool:
        pairs = {(run.case[CASE_NAME], spelt(run.case.get(key))) for run in result.runs}
        return len(pairs) == len(dict(pairs))

    return {CASE_NAME: "case"} | {key: short for key, short in keys.items() if not is_named(key)}


def short_labels(result: Outcome) -> dict[str, str]:
    """For each run's label in a sweep, one that fits a legend: its row, controller and values."""
    keys, labels = telling_keys(result), {}
    for row, run in enumerate(result.runs if keys else ()):
        values = (spelt(run.case[key]) for key in keys if key in run.case)
        labels[run_label(run.controller, run.case)] = ", ".join(
            [f"{row}: {run.controller}", *values]
        )
    return labels


def _grid(labels: list[tuple[str, Cells]], numbers: list[tuple[str, Cells]]) -> Grid:
    titles, columns = zip(*labels, *numbers, strict=True)
    return Grid(titles, list(zip(*columns, strict=True)), len(labels))


def _labels(
    result: Outcome, rows: Sequence[int], *, one_unit: bool = False
) -> list[tuple[str, Cells]]:
    runs = [result.runs[row] for row in rows]
    columns: list[tuple[str, Cells]] = []
    for key, short in telling_keys(result).items():
        column = swept_columns(result)[key] if one_unit else None
        if column is None or isinstance(column.values, list):
            columns.append((short, [spelt(run.case.get(key, "")) for run in runs]))
        else:
            texts = level_texts(values := column.values.tolist(), column.unit)
            columns.append((short, [texts.get(values[row], "") for row in rows]))
    return [*columns, ("controller", [run.controller for run in runs])]


def _numbers(
    result: Outcome, rows: Sequence[int], names: Sequence[str], *, marked: bool
) -> list[tuple[str, Cells]]:
    runs = [result.runs[row] for row in rows]
    missed = {(miss.run, miss.metric) for miss in result.misses}
    columns: list[tuple[str, Cells]] = []
    for name in names:
        metric = result.scenario.metrics[name]
        values = [run.metrics.get(name) for run in runs]
        spec, cells = number_format(values), Cells()
        for row, run, value in zip(rows, runs, values, strict=True):
            if value is None:
                cell = (
                    status(run) if run.error else value_cell(metric, name, run, run.metrics, spec)
                )
                cells.append(Cell("-", "faint") if run.error and marked else cell)
            else:
                text = format(value, spec)
                cells.append(Cell(text, "bad") if (row, name) in missed else text)
        if marked and metric.better:
            _mark_worst(cells, ranking.badness(result, name)[np.array(rows)])
        columns.append((heading(name, plain_unit(metric.unit)), cells))
    margins: list[tuple[str, Cells]] = []
    for name in ranking.required(result):
        cells = [assessed(run.requirements.get(name)) for run in runs]
        margins.append((name, cells))
        if marked:
            _mark_worst(cells, -ranking.margins(result, name)[np.array(rows)])
    return [*margins, *columns]


def _mark_worst(cells: Cells, badness: Array) -> None:
    """As it is shown, and unless all runs with a value share it."""
    ranked = np.flatnonzero(~np.isnan(badness)).tolist()
    texts = {row: x if isinstance(x := cells[row], str) else x.text for row in ranked}
    if len({*texts.values()}) < 2:
        return
    worst = texts[int(np.nanargmax(badness))]
    for row in (row for row in ranked if texts[row] == worst):
        cell = cells[row]
        cells[row] = replace(Cell(cell) if isinstance(cell, str) else cell, worst=True)
