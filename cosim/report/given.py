"""The parts of a page that say what was simulated, and what happened when."""

from collections.abc import Iterable, Iterator, Mapping

from cosim.outcome import Outcome
from cosim.plan import Scenario, Setting
from cosim.report import page
from cosim.report.charts import LONG_TIME
from cosim.report.grid import Cell, Grid
from cosim.report.page import Html
from cosim.report.panels import events_of
from cosim.report.text import clock, counted, run_label, typeset
from cosim.text import spelt
from cosim.trace import Firing

MOST_EVENTS = 2000
LONGEST_VALUE = 2000


def what_ran(scenario: Scenario) -> Html:
    """Overrides, the scenario's keys and the inputs' defaults; and folded, the rest."""
    settings = sorted(scenario.settings, key=lambda one: not one.source.startswith("--"))
    own = [one for one in settings if not one.file]
    first = [one for one in own if _comes_first(one)]
    ran = dict.fromkeys(job.controller for job in scenario.jobs)
    listed = next((one.value for one in own if one.key == "controllers"), spelt([*ran]))
    only = f"Of its controllers, only these were run: {', '.join(ran)}."
    return page.section(
        "What ran",
        page.paragraph(only * (listed != spelt([*ran])), "faint"),
        _table(first),
        page.folded("Other defaults, and metrics", _table(x for x in own if not _comes_first(x))),
    )


def provenance(scenario: Scenario) -> Html:
    """Versions and hashes, and the keys of its plant files and interfaces."""
    files = page.folded(
        "Plant files and interfaces", _table(x for x in scenario.settings if x.file)
    )
    return page.section("Provenance", page.facts(scenario.provenance), files)


def _comes_first(setting: Setting) -> bool:
    if setting.key.startswith("metrics."):
        return setting.source.startswith("--")
    return bool(setting.source) or setting.key.startswith("inputs.")


def _table(settings: Iterable[Setting]) -> Html:
    rows: list[list[Cell | str]] = [
        [
            one.key.removeprefix(f"{one.file}: "),
            _shortened(one.value) + f" (otherwise {one.otherwise})" * bool(one.otherwise),
            Cell(one.source or "default", "doubt" if one.source.startswith("--") else "faint"),
        ]
        for one in settings
    ]
    return page.table(Grid(["key", "value", "from"], rows, labels=3))


def _shortened(text: str) -> str:
    rest = len(text) - LONGEST_VALUE
    return (
        text if rest <= 0 else f"{text[:LONGEST_VALUE]} ... and {counted(rest, 'more character')}"
    )


def events(result: Outcome) -> Html:
    """The steps and ramps of inputs and formulas, and the firings of triggers."""
    jobs = result.scenario.jobs
    is_long = any(job.duration > LONG_TIME for job in jobs)

    def when(time: float) -> str:
        return f"{time:.10g} s" + f" ({clock(time)})" * is_long

    changes = [
        [
            when(event.time),
            event.signal,
            "step" if event.is_step else f"ramp from {when(event.begins)}",
            f"{event.value:.6g} {typeset(jobs[0].units.get(event.signal, ''))}",
        ]
        for event in (() if result.scenario.swept else events_of(result))
    ]
    firings = [
        [
            run_label(run.controller, run.case),
            when(x.time),
            x.trigger,
            ", ".join(_effects(x, job.units)),
        ]
        for run, job in zip(result.runs, jobs, strict=True)
        for x in run.firings
    ]
    return page.section(
        "Events",
        *_first(["time", "signal", "change", "to"], changes, "more event"),
        *_first(["run", "time", "trigger", "effect"], firings, "more firing"),
    )


def _effects(firing: Firing, units: Mapping[str, str]) -> Iterator[str]:
    for signal, value in firing.values.items():
        yield f"{signal} = {value:.6g} {typeset(units.get(signal, ''))}".strip()
    yield from ["stop"] * firing.stops


def _first(header: list[str], rows: list[list[str]], noun: str) -> list[Html]:
    hidden = len(rows) - MOST_EVENTS
    return [
        page.table(Grid(header, rows[:MOST_EVENTS], labels=4, sortable=len(rows) > 20)),
        page.paragraph(f"... and {counted(hidden, noun)}" if hidden > 0 else "", "faint"),
    ]
