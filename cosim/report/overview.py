"""A whole result at a glance: `report.html`, and its short form for notebooks."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from cosim.outcome import Outcome
from cosim.report import grid, page
from cosim.report.charts import Chart
from cosim.report.grid import Grid
from cosim.report.messages import messages
from cosim.report.page import Html
from cosim.report.panels import time_charts
from cosim.report.sweep import sweep_charts
from cosim.report.text import counted, run_label, typeset
from cosim.trace import Firing

MOST_ROWS = 200
MOST_MESSAGES = 20
MOST_ON_PAGE, MOST_IN_PICTURE = 72, 12
"""Of a sweep's charts."""


def charts_of(result: Outcome) -> list[Chart]:
    """Signals over time or, for a sweep, metrics against parameters."""
    return sweep_charts(result)[:MOST_ON_PAGE] if result.scenario.swept else time_charts(result)


def as_png(result: Outcome, charts: Sequence[Chart]) -> bytes:
    """The content of `plot.png`."""
    from cosim.report import picture

    scenario = result.scenario
    shown = charts[:MOST_IN_PICTURE] if scenario.swept else charts
    return picture.as_png(scenario.name, scenario.description, shown)


def as_html(result: Outcome, charts: Sequence[Chart], *first: Html) -> str:
    """The text of `report.html`, with other parts above its own if there are any."""
    logs = [run for run in result.runs if run.log and (run.error or not result.scenario.swept)]
    return page.document(
        result.scenario.name,
        result.scenario.description,
        *first,
        *_notices(result),
        page.section("Metrics", *_tables(result)),
        page.section("Sweep" if result.scenario.swept else "Signals", page.plots(charts)),
        page.section("Events", *_events(result), *_firings(result)),
        page.section(
            "Logs",
            *(
                page.folded(run_label(run.controller, run.case), page.preformatted(run.log))
                for run in logs[:MOST_MESSAGES]
            ),
        ),
        page.section("Provenance", page.facts(result.provenance)),
    )


def for_notebook(result: Outcome) -> str:
    """The tables and the picture. It has no scripts, so it shows wherever a notebook does."""
    parts = [f"<style>{page.asset('table.css')}</style>", *_notices(result), *_tables(result)]
    if charts := charts_of(result):
        source = f"data:image/png;base64,{base64.b64encode(as_png(result, charts)).decode()}"
        name = page.escape(result.scenario.name)
        parts.append(f'<img alt="Plots of {name}" style="max-width:100%" src="{source}">')
    return "\n".join(parts)


def _notices(result: Outcome) -> list[Html]:
    found = messages(result, MOST_MESSAGES)
    return [
        page.notice("Failed runs", found["failed"], "bad"),
        page.notice("Missed expectations", found["missed"], "bad"),
        page.notice("Notes", found["note"]),
    ]


def _tables(result: Outcome) -> list[Html]:
    if not result.scenario.swept:
        comparison = grid.comparison(result)
        key = "The best value of each row is green." if comparison.has("best") else ""
        return [page.table(comparison), page.paragraph(key, "faint")]
    listing = page.table(grid.listing(result, MOST_ROWS))
    if len(result.runs) <= grid.MOST_LISTED:
        return [listing]
    parts = []
    for controller, runs in grid.by_controller(result.runs).items():
        parts += [
            page.paragraph(grid.tally(controller, runs)),
            page.table(grid.spread(result, runs)),
        ]
    title = "All runs" if len(result.runs) <= MOST_ROWS else f"The first {MOST_ROWS} runs"
    return [*parts, page.folded(title, listing)]


def _events(result: Outcome) -> list[Html]:
    if result.scenario.swept or not result.scenario.jobs:
        return []
    job = result.scenario.jobs[0]
    rows = [
        [
            f"{event.time:.10g} s",
            event.signal,
            "step" if event.is_step else f"ramp from {event.begins:.10g} s",
            f"{event.value:.6g} {typeset(job.units.get(event.signal, ''))}",
        ]
        for event in job.events
    ]
    return _first_rows(Grid(["time", "input", "change", "to"], rows, labels=3), "more event")


def _firings(result: Outcome) -> list[Html]:
    def effects(firing: Firing, units: Mapping[str, str]) -> Iterator[str]:
        for signal, value in firing.values.items():
            yield f"{signal} = {value:.6g} {typeset(units.get(signal, ''))}".strip()
        yield from ["stop"] * firing.stops

    rows = [
        [
            run_label(run.controller, run.case),
            f"{firing.time:.10g} s",
            firing.trigger,
            ", ".join(effects(firing, job.units)),
        ]
        for run, job in zip(result.runs, result.scenario.jobs, strict=True)
        for firing in run.firings
    ]
    return _first_rows(Grid(["run", "time", "trigger", "effect"], rows, labels=4), "more firing")


def _first_rows(table: Grid, noun: str) -> list[Html]:
    hidden = len(table.rows) - MOST_ROWS
    return [
        page.table(replace(table, rows=table.rows[:MOST_ROWS])),
        page.paragraph(f"... and {counted(hidden, noun)}" if hidden > 0 else "", "faint"),
    ]
