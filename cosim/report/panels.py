"""The charts of runs over time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from cosim.outcome import Outcome
from cosim.plan import Panel
from cosim.report.charts import DASHES, INK, MOST_EVENTS, TIME, Chart, Line, color
from cosim.report.marks import Drawn, with_marks, with_time
from cosim.report.text import typeset
from cosim.trace import Event, Trace

MOST_INPUTS = 16


def time_charts(result: Outcome) -> list[Chart]:
    """The scenario's panels and its inputs, with each controller in a colour of its own."""
    runs = _drawn(result)
    times = sorted({time for one in events_of(result) for time in (one.begins, one.time)})
    charts, metrics = list[Chart](), result.scenario.metrics
    for panel, is_constant in _panels(result, runs):
        signals = [name for name in panel.signals if any(name in one.trace for one in runs)]
        if not signals:
            continue
        lines = []
        for index, signal in enumerate(signals):
            found = [_line(one, signal) for one in runs if signal in one.trace]
            lines += _styled(found, signal if len(signals) > 1 else "", index, len(runs))
        names = _names(signals, [one.trace for one in runs])
        chart = Chart(
            panel.title,
            typeset(next(one.trace.units[signals[0]] for one in runs if signals[0] in one.trace)),
            TIME,
            lines,
            limits=panel.limits,
            events=times if len(times) <= MOST_EVENTS else (),
            y_names=names,
            y_range=_with_headroom([*names, *panel.limits], lines) if names else None,
            link="time",
            low=is_constant,
        )
        if panel.settling and panel.settling in metrics:
            chart = with_time(chart, signals[0], panel.settling, metrics[panel.settling], runs)
        chart = chart if is_constant else with_marks(chart, signals, runs)
        charts += [chart, *_close_up(chart)]
    is_odd = sum(not chart.low for chart in charts) % 2
    return [replace(charts[0], wide=True), *charts[1:]] if is_odd else charts


def events_of(result: Outcome) -> list[Event]:
    """The steps and ramps of its inputs and, as far as traces were kept, of its formulas."""
    found = [run.trace.events for run in result.runs if run.trace is not None]
    fired = {(x.time, name) for run in result.runs for x in run.firings for name in x.values}
    own = {x for events in found for x in events if (x.time, x.signal) not in fired}
    return sorted(own.union(*(job.events for job in result.scenario.jobs[:1])))


def unplotted(result: Outcome) -> set[str]:
    """The signals that traces have, and that no chart shows."""
    runs = _drawn(result)
    shown = {signal for panel, _ in _panels(result, runs) for signal in panel.signals}
    return {signal for one in runs for signal in one.trace.columns} - shown - {"time"}


def _drawn(result: Outcome) -> list[Drawn]:
    jobs = result.scenario.jobs
    return [
        Drawn(run, jobs[min(index, len(jobs) - 1)], run.trace, color(index))
        for index, run in enumerate(result.runs)
        if run.trace is not None and len(run.trace)
    ]


def _panels(result: Outcome, runs: Sequence[Drawn]) -> Iterator[tuple[Panel, bool]]:
    """The scenario's, those for requirements, and the inputs'; each with whether it is flat."""
    yield from ((panel, False) for panel in result.scenario.panels)
    shown = {signal for panel in result.scenario.panels for signal in panel.signals}
    for required in (x for one in runs for x in one.job.requirements.values()):
        if required.signals and shown.isdisjoint(required.signals):
            shown.add(signal := required.signals[0])
            yield Panel(signal, (signal,)), False
    given = [source.signal for one in runs for source in one.job.inputs]
    given += [event.signal for one in runs for event in one.trace.events]
    constant: dict[str, list[str]] = {}
    varying = []
    for signal in (one for one in dict.fromkeys(given) if one not in shown):
        traces = [one.trace for one in runs if signal in one.trace]
        if any(np.ptp(trace[signal]) for trace in traces):
            varying.append(signal)
        elif traces:
            constant.setdefault(traces[0].units[signal] or signal, []).append(signal)
    yield from ((Panel(f"Input {signal}", (signal,)), False) for signal in varying[:MOST_INPUTS])
    for signals in [*constant.values()][:MOST_INPUTS]:
        title = f"Input {signals[0]}" if len(signals) == 1 else "Inputs"
        yield Panel(title, tuple(signals[:MOST_INPUTS])), True


def _line(one: Drawn, signal: str) -> Line:
    trace = one.trace
    held = signal in trace.held or signal in trace.names
    jumps = () if held else trace.steps_of(signal).tolist()
    return Line(trace.time, trace[signal], one.color, one.group, held=held, jumps=jumps)


def _names(signals: Sequence[str], traces: Sequence[Trace]) -> Mapping[float, str]:
    """The names of a recorded `Enum`, if every curve of a chart has the same."""
    found = [trace.names.get(one, {}) for trace in traces for one in signals if one in trace]
    return found[0] if all(names == found[0] for names in found) else {}


def _with_headroom(levels: Sequence[float], lines: Sequence[Line]) -> tuple[float, float]:
    """Each name stands above its level, so the highest needs room below the title."""
    shown = np.concatenate([levels, *(line.y for line in lines)])
    low, high = float(np.nanmin(shown)), float(np.nanmax(shown))
    span = high - low or 1.0
    return low - 0.05 * span, high + 0.2 * span


def _styled(lines: list[Line], label: str, index: int, runs: int) -> list[Line]:
    """Colour tells runs apart and dashes signals; with one run, colour is free for the signals."""
    style = DASHES[index % len(DASHES)]
    if runs == 1 and label:
        return [replace(lines[0], color=color(index), group="", label=label, style=style)]
    if len(lines) == runs > 1 and all(np.array_equal(line.y, lines[0].y) for line in lines[1:]):
        lines = [replace(lines[0], color=INK, group="")]
        label = label or "all runs"
    return [replace(line, label=label, style=style) for line in lines]


def _close_up(chart: Chart) -> Iterator[Chart]:
    """The chart again around its band, if that is too thin to be seen, as in a cold start."""
    if not chart.bands:
        return
    margin = 3 * (chart.bands[0].high[0] - chart.bands[0].low[0])
    low = min(band.low.min() for band in chart.bands) - margin
    high = max(band.high.max() for band in chart.bands) + margin
    extremes = [pick.reduce(line.y) for line in chart.lines for pick in (np.fmin, np.fmax)]
    if margin and max(extremes) - min(extremes) > 3 * (high - low):
        yield replace(chart, title=f"{chart.title}, close up", y_range=(float(low), float(high)))
