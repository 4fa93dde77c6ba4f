"""A whole result at a glance: `report.html`, `plot.png`, and a short form for notebooks."""

import base64
from collections.abc import Callable, Sequence

from cosim.outcome import Outcome
from cosim.report import given, grid, moves, page, painter, sweep_page, verdict
from cosim.report.charts import Chart
from cosim.report.messages import messages
from cosim.report.page import Html
from cosim.report.panels import time_charts, unplotted
from cosim.report.ranking import required, standing_out
from cosim.report.sweep_charts import sweep_charts
from cosim.report.text import counted

MOST_MESSAGES = 20
MOST_IN_SWEEP = 6
"""Of its failures and of its misses. Its table marks them all."""
MOST_IN_PICTURE = 12
"""Of a sweep's charts."""


def charts_of(result: Outcome) -> list[Chart]:
    """Signals over time or, for a sweep, metrics against parameters."""
    return sweep_charts(result) if result.scenario.swept else time_charts(result)


def order_png(result: Outcome, charts: Sequence[Chart]) -> Callable[[], bytes]:
    """Begin `plot.png`, as `painter.order` does. Inputs that are constant are left to the page."""
    scenario, table = result.scenario, verdict.requirements(result)
    shown = charts[:MOST_IN_PICTURE] if scenario.swept else [x for x in charts if not x.low]
    lines = [verdict.subtitle(scenario)]
    lines += [verdict.headline(result)[0]] * bool(result.failed or result.misses)
    said: dict[str, list[str]] = {}
    for name, who, word, margin, _ in table.cells():
        said.setdefault(name.text, []).append(f"{who.text} {word.text} {margin.text}".strip())
    lines += (f"Requirement {name}: {'; '.join(parts)}" for name, parts in said.items())
    if scenario.swept and len(shown) < len(charts):
        lines.append(f"The first {len(shown)} of {len(charts):,} plots")
    return painter.order(scenario.name, "\n".join(filter(None, lines)), shown or charts)


def as_html(result: Outcome, charts: Sequence[Chart], *first: Html) -> str:
    """The text of `report.html`. The `first` parts, if any, take the place of its verdict."""
    scenario = result.scenario
    if scenario.swept:
        own, largest = sweep_page.sections(result, charts)
    else:
        own, largest = _sections(result, charts), page.LARGEST
    return page.document(
        scenario.name,
        verdict.subtitle(scenario),
        *(first or [_verdict(result)]),
        page.notice("Notes", messages(result, MOST_MESSAGES)["note"]),
        page.section("Requirements", *_requirements(result)),
        *own,
        page.section("At half the step", *_half_step(result)),
        given.events(result),
        given.provenance(scenario),
        largest=largest,
    )


def for_notebook(result: Outcome) -> str:
    """The tables and the picture. It has no scripts, so it shows wherever a notebook does."""
    tables = sweep_page.short_tables(result) if result.scenario.swept else _metrics(result)
    notes = page.notice("Notes", messages(result, MOST_MESSAGES)["note"])
    found = [_verdict(result), notes, *_requirements(result), *tables]
    parts = [f"<style>{page.asset('table.css')}</style>", *(one.text for one in found)]
    if charts := charts_of(result):
        source = f"data:image/png;base64,{base64.b64encode(order_png(result, charts)()).decode()}"
        name = page.escape(result.scenario.name)
        parts.append(f'<img alt="Plots of {name}" style="max-width:100%" src="{source}">')
    return "\n".join(parts)


def _verdict(result: Outcome) -> Html:
    most = MOST_IN_SWEEP if result.scenario.swept else MOST_MESSAGES
    found, (headline, tone) = messages(result, most), verdict.headline(result)
    lines = [*found["failed"], *found["missed"]]
    return page.verdict(headline, lines, tone)


def _sections(result: Outcome, charts: Sequence[Chart]) -> list[Html]:
    others = unplotted(result)
    rest = f"Only in the CSV files: {counted(len(others), 'more signal')}. Add one with `plots`."
    logs = (page.folded(run.controller, page.preformatted(run.log)) for run in result.runs)
    tables = [page.section("Metrics", *_metrics(result)), given.what_ran(result.scenario)]
    plots = page.section(
        "Signals", page.plots(charts), page.paragraph(rest * bool(others), "faint")
    )
    # With nothing to compare and no metric that stands out, as for a bare FMU, curves say most.
    plots_first = len(result.runs) == 1 and not standing_out(result.scenario)
    return [*([plots, *tables] if plots_first else [*tables, plots]), page.section("Logs", *logs)]


def _metrics(result: Outcome) -> list[Html]:
    comparison = grid.comparison(result)
    key = ["A star marks the best value of its row"] * comparison.has("best")
    sentences = (f"{one}." for one in (*key, verdict.coupling(result)) if one)
    return [page.table(comparison), page.paragraph(" ".join(sentences), "faint")]


def _requirements(result: Outcome) -> list[Html]:
    wordings = {name: verdict.wording(result, name) for name in required(result)}
    return [page.table(verdict.requirements(result)), page.facts(wordings)]


def _half_step(result: Outcome) -> list[Html]:
    if not any(run.half_step for run in result.runs):
        return []
    return [page.paragraph(moves.caption(result), "faint"), page.table(moves.moves(result))]
