"""The parts of a page that only a sweep has: its worst cases, maps, runs, and their curves."""

import os
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cosim.outcome import Outcome
from cosim.plan import Scenario
from cosim.report import given, grid, maps, page, ranking, verdict
from cosim.report.charts import Chart
from cosim.report.listing import MOST_LISTED, full_listing, listing, named_cases, spread, tally
from cosim.report.messages import failures
from cosim.report.page import Html
from cosim.report.panels import time_charts
from cosim.report.text import counted, file_names, run_label

MOST_ROWS = 20_000
MOST_CHARTS = 36
MOST_WITH_CURVES = 70
BYTES_FOR_A_RUN = 60_000
"""A page with the curves of very many runs may grow by this for each."""


def sections(result: Outcome, charts: Sequence[Chart]) -> tuple[list[Html], int]:
    """The parts, and the bytes that the page may take."""
    first = _by_interest(result)
    with_output = [row for row in first if result.runs[row].trace or result.runs[row].error]
    misses: dict[int, list[str]] = {}
    for miss in result.misses:
        misses.setdefault(miss.run, []).append(miss.message)
    panes = {row: _pane(result, row, misses.get(row, ())) for row in with_output[:MOST_WITH_CURVES]}
    drawn = sum(any(part.charts for part in pane) for pane in panes.values())
    which = f"This page has the curves of {drawn:,} of {counted(len(first), 'run')}"
    which += ": the failed and the worst come first." if drawn < len(first) else "."
    left_out = f"The other {len(charts) - MOST_CHARTS:,} plots, of later metrics, are left out."
    parts = [
        page.section("Worst cases", *_worst(result)),
        given.what_ran(result.scenario),
        page.section("Cases", page.table(named_cases(result))),
        page.section("Maps", *maps.tables(result)),
        page.section("Runs", *_runs(result, first)),
        page.section(
            "One run",
            page.paragraph(f"Click a run in a table, a map or a plot. {which}", "faint"),
            page.runs(panes, rerun(result.scenario, "\0")),
        ),
        page.section(
            "Metrics against the swept keys",
            page.plots(charts[:MOST_CHARTS]),
            page.paragraph(left_out * (len(charts) > MOST_CHARTS), "faint"),
        ),
    ]
    return parts, max(page.LARGEST, 900_000 + BYTES_FOR_A_RUN * drawn)


def short_tables(result: Outcome) -> list[Html]:
    """For a notebook: a small sweep's runs, or else the range of each metric."""
    if len(result.runs) <= MOST_LISTED:
        return [page.table(listing(result, range(len(result.runs))))]
    return [*_spreads(result)]


def rerun(scenario: Scenario, row: str) -> str:
    """What runs one row of a sweep again, from the same folder, and leaves the sweep's results."""
    if not scenario.arguments:
        return f"cosim.run(cosim.load(...).row({row}))  # `load` takes what the sweep was given"
    name = file_names([scenario.own_name])[scenario.own_name]
    words = ["cosim", "run", *scenario.arguments, "--row", "N", "--out", f"results/{name}-row"]
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return f"{join(words[:-3])} {row} {join(words[-2:])}"


def _by_interest(result: Outcome) -> list[int]:
    """All rows: a few failures of each kind, the worst, the other failures, and the rest."""
    failed = ranking.in_turns(failures(result))
    telling = ranking.most_telling(result)
    rows = (*failed[:5], *telling[:40], *failed, *telling, *range(len(result.runs)))
    return list(dict.fromkeys(rows))


def _worst(result: Outcome) -> list[Html]:
    if not (worst := ranking.worst_cases(result)):
        return []
    table = full_listing(result, worst, leading_only=True)
    text = f"Each controller's worst run that finished, by {ranking.worst_by(result)}."
    return [page.table(replace(table, sortable=False)), page.paragraph(text, "faint")]


def _runs(result: Outcome, by_interest: Sequence[int]) -> list[Html]:
    count = len(result.runs)
    rows = sorted(by_interest[:MOST_ROWS])
    notes = ["A triangle marks the worst value of its column, and a click on a heading sorts."]
    if count > MOST_ROWS:
        notes.append(
            f"Of {count:,} runs, these are the {MOST_ROWS:,} that failed, missed or came first. "
            "sweep.csv has all."
        )
    notes += [f"{error}."] if (error := verdict.coupling(result)) else []
    return [
        page.paragraph(" ".join(notes), "faint"),
        page.table(full_listing(result, rows)),
        page.folded("The range of each metric", *(_spreads(result) if count > MOST_LISTED else ())),
    ]


def _spreads(result: Outcome) -> Iterator[Html]:
    for controller, runs in grid.by_controller(result.runs).items():
        yield from (page.subheading(tally(controller, runs)), page.table(spread(result, runs)))


def _pane(result: Outcome, row: int, misses: Sequence[str]) -> list[Html]:
    run = result.runs[row]
    alone = Outcome(replace(result.scenario, jobs=(result.scenario.jobs[row],)), (run,))
    return [
        page.subheading(f"Run {row}: {run_label(run.controller, run.case)}"),
        page.notice("Failed", [run.error] if run.error else [], "bad"),
        page.notice("Missed", misses, "bad"),
        page.plots(time_charts(alone)),
        page.folded("Log", page.preformatted(run.log if run.error else "")),
    ]
