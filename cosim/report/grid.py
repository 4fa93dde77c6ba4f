"""Tables of results, apart from how a terminal, a page or Markdown draws them."""

import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from cosim.metrics.expect import no_value
from cosim.metrics.responses import worst
from cosim.outcome import Outcome, Run
from cosim.plan import Metric
from cosim.report.text import counted, number_format, plain_unit

Tone = Literal["", "best", "good", "bad", "faint"]
Score = Mapping[str, float | None]

MOST_EVENTS = 8
MOST_LISTED = 30
"""A sweep of more runs is shown by the range of each metric."""


@dataclass(frozen=True, slots=True)
class Cell:
    """Plain text, and how it stands out."""

    text: str
    tone: Tone = ""
    hint: str = ""
    """Shown on a page when the pointer rests on it."""


@dataclass(frozen=True)
class Grid:
    """A table whose first `labels` columns hold names, and the others numbers."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    labels: int = 1
    sortable: bool = False
    """Whether a page lets its reader sort and filter the rows, however many there are."""

    def cells(self) -> Iterator[list[Cell]]:
        """The rows, with plain text as cells too."""
        for row in self.rows:
            yield [Cell(cell) if isinstance(cell, str) else cell for cell in row]

    def has(self, tone: Tone) -> bool:
        """Whether any cell has this tone."""
        return any(cell.tone == tone for row in self.cells() for cell in row)


def by_controller(runs: Iterable[Run]) -> dict[str, list[Run]]:
    """The runs of each controller, in the scenario's order."""
    groups: dict[str, list[Run]] = {}
    for run in runs:
        groups.setdefault(run.controller, []).append(run)
    return groups


def tally(controller: str, runs: Sequence[Run]) -> str:
    """How many runs a controller had, and how many of them failed."""
    failed = sum(run.error is not None for run in runs)
    return f"{controller}: {counted(len(runs), 'run')}" + (f", {failed:,} failed" if failed else "")


def comparison(result: Outcome) -> Grid:
    """A row for each metric and a column for each controller, with the best values marked."""
    missed = {(miss.run, miss.metric) for miss in result.misses}
    rows = [] if result.scenario.metrics else list(_final_values(result))
    for name, metric in result.scenario.metrics.items():
        unit = Cell(plain_unit(metric.unit), "faint")
        scores = [{name: run.metrics[name]} if name in run.metrics else {} for run in result.runs]
        for score, events in zip(scores, _by_event(result.runs, name), strict=True):
            score.update(events)
        spec = number_format(value for score in scores for value in score.values())
        for label in dict.fromkeys([name, *(label for score in scores for label in score)]):
            cells = [
                Cell(cell.text, "bad") if (position, label) in missed else cell
                for position, cell in enumerate(_ranked(metric, label, result.runs, scores, spec))
            ]
            rows.append([Cell(label, hint=metric.description), unit, *cells])
    if result.failed:
        rows.insert(0, ["status", "", *map(_status, result.runs)])
    return Grid(["metric", "unit", *(run.controller for run in result.runs)], rows, labels=2)


def listing(result: Outcome, most: int) -> Grid:
    """A row for each of the first runs of a sweep, and a column for each metric that they have."""
    runs, swept = result.runs[:most], result.scenario.swept
    missed = {(miss.run, miss.metric) for miss in result.misses}
    metrics = measured(result)
    rows: list[list[Cell | str]] = [
        [*(str(run.case.get(key, "")) for key in swept), run.controller] for run in runs
    ]
    for name, metric in metrics.items():
        spec = number_format(run.metrics.get(name) for run in runs)
        for position, run in enumerate(runs):
            cell = _status(run) if run.error else _cell(metric, name, run, run.metrics, spec)
            rows[position].append(Cell(cell.text, "bad") if (position, name) in missed else cell)
    if not metrics:
        rows = [[*row, _status(run)] for row, run in zip(rows, runs, strict=True)]
    titles = [f"{name} [{m.unit}]" if plain_unit(m.unit) else name for name, m in metrics.items()]
    labels = [*short_keys(swept).values(), "controller"]
    return Grid([*labels, *(titles or ["status"])], rows, len(labels))


def spread(result: Outcome, runs: Sequence[Run]) -> Grid:
    """The range of each metric over some runs of a sweep."""
    rows: list[list[Cell | str]] = []
    for name, metric in measured(result).items():
        found = [run.metrics[name] for run in runs if name in run.metrics]
        values = [value for value in found if value is not None]
        figures = [min(values), statistics.median(values), max(values)] if values else []
        spec = number_format(figures)
        cells = [Cell(format(figure, spec)) for figure in figures] or [Cell("-", "faint")] * 3
        rows.append([Cell(name, hint=metric.description), Cell(plain_unit(metric.unit), "faint")])
        rows[-1] += cells
        if lacking := len(found) - len(values):
            rows.append([f"  {no_value(metric)}", Cell("runs", "faint"), "", "", f"{lacking:,}"])
    return Grid(["metric", "unit", "min", "median", "max"], rows, labels=2)


def measured(result: Outcome) -> dict[str, Metric]:
    """The metrics that at least one run of a sweep has. Those that are one number come last."""

    def is_constant(name: str) -> bool:
        values = (run.metrics[name] for run in result.runs if name in run.metrics)
        first = next(values)
        return first is not None and all(value == first for value in values)

    metrics = result.scenario.metrics
    names = (name for name in metrics if any(name in run.metrics for run in result.runs))
    return {name: metrics[name] for name in sorted(names, key=is_constant)}


def short_keys(keys: Sequence[str]) -> dict[str, str]:
    """The last word of each swept key, if that tells them apart."""
    short = {key: key.rpartition(".")[2] for key in keys}
    return short if len(set(short.values())) == len(keys) else {key: key for key in keys}


def _status(run: Run) -> Cell:
    return Cell(run.status, "" if run.error is None else "bad", run.error or "")


def _final_values(result: Outcome) -> Iterator[list[Cell | str]]:
    """In place of metrics, which a bare FMU does not have: where the plotted signals end."""
    traces = [run.trace if run.error is None else None for run in result.runs]
    for signal in dict.fromkeys(name for panel in result.scenario.panels for name in panel.signals):
        ends = [float(trace[signal][-1]) if trace and signal in trace else None for trace in traces]
        if units := [trace.units[signal] for trace in traces if trace and signal in trace]:
            spec = number_format(ends)
            cells = (Cell("-", "faint") if end is None else format(end, spec) for end in ends)
            yield [f"final {signal}", Cell(plain_unit(units[0]), "faint"), *cells]


def _by_event(runs: Sequence[Run], name: str) -> Iterator[Score]:
    """For each run, the rows under a settling time: each event's or, of many, the worst."""
    several = any(len(run.settling.get(name, {})) > 1 for run in runs)
    for run in runs:
        times = run.settling.get(name, {}) if several else {}
        if len(times) > MOST_EVENTS:
            count = "all" if run.firings else f"{len(times):,}"
            yield {f"  worst of {count} events": worst(times)[1]}
        else:
            events = {at: f"{at:.10g} s" for at in times} | _firing_names(run)
            yield {f"  after {events[at]}": time for at, time in times.items()}


def _firing_names(run: Run) -> dict[float, str]:
    """By their times, which differ from run to run."""
    counts, names = Counter[str](), {}
    for firing in run.firings:
        counts[firing.trigger] += 1
        again = f" ({counts[firing.trigger]})" * (counts[firing.trigger] > 1)
        if firing.time > 0:
            names[firing.time] = firing.trigger + again
    return names


def _ranked(
    metric: Metric, key: str, runs: Sequence[Run], scores: Sequence[Score], spec: str
) -> list[Cell]:
    values = [score.get(key) for score in scores]
    cells = [_cell(metric, key, run, score, spec) for run, score in zip(runs, scores, strict=True)]
    numbers = [value for value in values if value is not None]
    # Ranked as shown: digits that nobody sees decide nothing, and a tie of all has no winner.
    # Nor have runs of different lengths.
    rivals = {cell.text for cell in cells if cell.tone != "faint"}
    ends = {run.stopped and run.stopped.time for run in runs if run.error is None}
    if metric.better is None or not numbers or len(rivals) < 2 or len(ends) > 1:
        return cells
    best = format(max(numbers) if metric.better == "higher" else min(numbers), spec)
    return [Cell(best, "best") if cell.text == best else cell for cell in cells]


def _cell(metric: Metric, key: str, run: Run, score: Score, spec: str) -> Cell:
    if key not in score:
        return Cell("n/a" if run.error is None else "-", "faint")
    if (value := score[key]) is None:
        return Cell(word := no_value(metric), "faint" if word == "undefined" else "bad")
    return Cell(format(value, spec))
