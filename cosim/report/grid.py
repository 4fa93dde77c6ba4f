"""Tables of results, apart from how a terminal, a page or Markdown draws them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from cosim.metrics.expect import no_value
from cosim.metrics.responses import worst
from cosim.outcome import Outcome, Run
from cosim.plan import Metric
from cosim.report.ranking import ordered, standing_out
from cosim.report.text import number_format, plain_unit
from cosim.trace import Assessment

Tone = Literal["", "best", "good", "bad", "doubt", "lead", "faint"]
Score = Mapping[str, float | None]

TONES: Mapping[str, Tone] = {"met": "good", "missed": "bad", "untested": "doubt"}
MOST_EVENTS = 8


@dataclass(frozen=True, slots=True)
class Cell:
    """Plain text, and how it stands out."""

    text: str
    tone: Tone = ""
    hint: str = ""
    """Shown on a page when the pointer rests on it."""
    shade: float | None = None
    """In a map, from 0 for the best value to 1 for the worst."""
    run: int | None = None
    """The run of a sweep that a click on it shows."""
    link: str | None = None
    """Another page that it leads to."""
    worst: bool = False
    """Whether it is the worst of its column."""


@dataclass(frozen=True)
class Grid:
    """A table whose first `labels` columns hold names, and the others numbers."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    labels: int = 1
    sortable: bool = False
    """Whether a page lets its reader sort and filter the rows, however many there are."""
    leading: Collection[str] = ()
    """The titles of the columns, or the names of the rows, that stand out."""
    opens: bool = False
    """Whether each row starts with the number of a run, whose curves a click shows."""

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


def comparison(result: Outcome) -> Grid:
    """A row for each metric and a column for each controller, with the best values marked."""
    missed = {(miss.run, miss.metric) for miss in result.misses}
    rows = [] if result.scenario.metrics else list(_final_values(result))
    for name, metric in ordered(result.scenario).items():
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
    if result.failed or any(run.stopped and run.stopped.by_fmu for run in result.runs):
        rows.insert(0, ["status", "", *map(status, result.runs)])
    header = ["metric", "unit", *(run.controller for run in result.runs)]
    return Grid(header, rows, labels=2, leading=standing_out(result.scenario))


def status(run: Run) -> Cell:
    """Whether it came to its end, or else who ended it."""
    if run.error is None and (stop := run.stopped):
        tone: Tone = "doubt" if stop.by_fmu else ""
        return Cell(f"ended at {stop.time:.10g} s", tone, f"by {stop.trigger}")
    return Cell(run.status, "" if run.error is None else "bad", run.error or "")


def margin_text(found: Assessment) -> str:
    """A requirement's margin with its sign and its unit, if it has one."""
    return "" if found.margin is None else f"{found.margin:+.4g} {plain_unit(found.unit)}".strip()


def assessed(found: Assessment | None) -> Cell:
    """A requirement's margin and status. The margin comes first, so that it sorts."""
    if found is None:
        return Cell("n/a", "faint")
    return Cell(f"{margin_text(found)} {found.status}".strip(), TONES[found.status], str(found))


def _final_values(result: Outcome) -> Iterator[list[Cell | str]]:
    """In place of metrics, which a bare FMU does not have: where the plotted signals end."""
    traces = [run.trace if run.error is None else None for run in result.runs]
    for signal in dict.fromkeys(name for panel in result.scenario.panels for name in panel.signals):
        ends = [float(trace[signal][-1]) if trace and signal in trace else None for trace in traces]
        if units := [trace.units[signal] for trace in traces if trace and signal in trace]:
            spec = number_format(ends)
            names = {k: x for one in traces if one for k, x in one.names.get(signal, {}).items()}
            cells = (
                Cell("-", "faint") if end is None else names.get(end, format(end, spec))
                for end in ends
            )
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
    cells = [
        value_cell(metric, key, run, score, spec) for run, score in zip(runs, scores, strict=True)
    ]
    numbers = [value for value in values if value is not None]
    # Ranked as shown: digits that nobody sees decide nothing, and a tie of all has no winner.
    # Nor have runs of different lengths.
    rivals = {cell.text for cell in cells if cell.tone != "faint"}
    ends = {run.stopped and run.stopped.time for run in runs if run.error is None}
    if metric.better is None or not numbers or len(rivals) < 2 or len(ends) > 1:
        return cells
    best = format(max(numbers) if metric.better == "higher" else min(numbers), spec)
    return [Cell(best, "best") if cell.text == best else cell for cell in cells]


def value_cell(metric: Metric, key: str, run: Run, score: Score, spec: str) -> Cell:
    """One of a run's values, or why it has none."""
    if key not in score:
        return Cell("n/a" if run.error is None else "-", "faint")
    if (value := score[key]) is None:
        return Cell(word := no_value(metric), "faint" if word == "undefined" else "bad")
    return Cell(format(value, spec))
