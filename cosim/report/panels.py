"""The charts of runs over time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from cosim.outcome import Outcome, Run
from cosim.plan import Metric
from cosim.report.charts import DASHES, INK, MOST_EVENTS, Band, Chart, Line, color
from cosim.report.text import typeset
from cosim.trace import Trace
from cosim.units import convert


def time_axis(duration: float) -> tuple[float, str]:
    """The seconds in one unit of a time axis, and its label."""
    return (3600.0, "time [h]") if duration > 3 * 3600 else (1.0, "time [s]")


def time_charts(result: Outcome) -> list[Chart]:
    """The scenario's panels, with each controller in a colour of its own."""
    runs = [
        (run, run.trace, color(index))
        for index, run in enumerate(result.runs)
        if run.trace is not None and len(run.trace)
    ]
    if not runs:
        return []
    traces = [trace for _, trace, _ in runs]
    seconds, x_label = time_axis(max(trace.time[-1] for trace in traces))
    events = sorted({t for one in result.scenario.jobs[0].events for t in (one.begins, one.time)})
    # An axis in seconds shares the trace's memory.
    times = [trace.time if seconds == 1 else trace.time / seconds for trace in traces]
    charts = []
    for panel in result.scenario.panels:
        signals = [name for name in panel.signals if any(name in trace for trace in traces)]
        if not signals:
            continue
        lines = []
        for index, signal in enumerate(signals):
            found = [
                Line(
                    x, trace[signal], tint, _group(run), held=signal in {*trace.held, *trace.names}
                )
                for (run, trace, tint), x in zip(runs, times, strict=True)
                if signal in trace
            ]
            lines += _styled(found, signal if len(signals) > 1 else "", index, len(runs))
        first = next(trace for trace in traces if signals[0] in trace)
        lines += _firings(signals[0], runs, seconds)
        chart = Chart(
            panel.title,
            typeset(first.units[signals[0]]),
            x_label,
            lines,
            limits=panel.limits,
            events=[time / seconds for time in events] if len(events) <= MOST_EVENTS else (),
            y_names=_names(signals, traces),
            link="time",
        )
        if panel.settling and panel.settling in result.scenario.metrics:
            metric = result.scenario.metrics[panel.settling]
            chart = _with_settling(chart, panel.settling, metric, runs, seconds)
        charts += [chart, *_close_up(chart)]
    return [replace(charts[0], wide=True), *charts[1:]] if len(charts) % 2 else charts


def _names(signals: Sequence[str], traces: Sequence[Trace]) -> Mapping[float, str]:
    """The names of a recorded `Enum`, if every curve of a chart has the same."""
    found = [trace.names.get(one, {}) for trace in traces for one in signals if one in trace]
    return found[0] if all(names == found[0] for names in found) else {}


def _firings(signal: str, runs: Sequence[tuple[Run, Trace, str]], seconds: float) -> Iterator[Line]:
    """A mark on each run's curve where a trigger fired."""
    for run, trace, tint in runs:
        times = np.array([firing.time for firing in run.firings if firing.time <= trace.time[-1]])
        if signal in trace and 0 < len(times) <= MOST_EVENTS:
            heights = np.array([trace.between(time, time)[signal][0] for time in times])
            yield Line(times / seconds, heights, tint, _group(run), "trigger", "triangles")


def _group(run: Run) -> str:
    return run.controller if run.error is None else f"{run.controller} (failed, partial)"


def _styled(lines: list[Line], label: str, index: int, runs: int) -> list[Line]:
    """Colour tells runs apart and dashes signals; with one run, colour is free for the signals."""
    if runs == 1 and label:
        return [replace(lines[0], color=color(index), group="", label=label)]
    style = DASHES[index % len(DASHES)]
    if len(lines) > 1 and all(np.array_equal(line.y, lines[0].y) for line in lines[1:]):
        lines = [replace(lines[0], color=INK, group="")]
        label = label or "all runs"
    return [replace(line, label=label, style=style) for line in lines]


def _with_settling(
    chart: Chart,
    name: str,
    metric: Metric,
    runs: Sequence[tuple[Run, Trace, str]],
    seconds: float,
) -> Chart:
    """With the setpoint, its band, and a mark where each run enters the band for good."""
    if (tracking := metric.tracking) is None:
        return chart
    targets: list[Line] = []
    marks = []
    for run, trace, tint in sorted(runs, key=lambda one: -len(one[1])):
        setpoint = tracking.setpoint
        if tracking.signal not in trace or (isinstance(setpoint, str) and setpoint not in trace):
            continue
        target = trace[setpoint] if isinstance(setpoint, str) else np.full(len(trace), setpoint)
        if not any(np.array_equal(known.y[: len(target)], target) for known in targets):
            x, held = trace.time / seconds, setpoint in trace.held
            targets.append(Line(x, target, tint, _group(run), "setpoint", "dotted", held))
        if len(times := np.array(_settled_at(run.settling.get(name, {}), metric))):
            heights = np.interp(times, trace.time, trace[tracking.signal])
            marks.append(Line(times / seconds, heights, tint, _group(run), "settled", "marks"))
    if len(targets) == 1:  # Otherwise an outer loop gave each run its own.
        targets = [replace(targets[0], color=INK, group="")]
    label = f"±{tracking.band:g} {'K' if chart.unit == '°C' else chart.unit}".strip()
    bands = [
        Band(at.x, at.y - tracking.band, at.y + tracking.band, at.color, at.group, label, at.held)
        for at in targets
    ]
    return replace(chart, lines=[*targets, *chart.lines, *marks], bands=bands)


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


def _settled_at(by_event: Mapping[float, float | None], metric: Metric) -> list[float]:
    return [event + convert(value, metric.unit, "s") for event, value in by_event.items() if value]
