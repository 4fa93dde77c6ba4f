"""What is marked on a chart over time: setpoints, times, triggers, and what went wrong."""

import ast
import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cosim.metrics.measures import time_beyond
from cosim.outcome import Run
from cosim.plan import Job, Metric
from cosim.plan.requirement import Condition
from cosim.report.charts import ALARM, INK, MOST_EVENTS, Band, Chart, Line, Shading, Style
from cosim.trace import Trace
from cosim.units import convert

MOST_NAMED = 4
"""More triggers than this share one entry of a legend."""
MOST_STRETCHES = 200


class Drawn(NamedTuple):
    """A run that has a trace."""

    run: Run
    job: Job
    trace: Trace
    color: str

    @property
    def group(self) -> str:
        """Its entry in the legend."""
        return self.run.controller + " (failed, partial)" * (self.run.error is not None)

    def marked(self, signal: str, times: Sequence[float], look: Line) -> Iterator[Line]:
        """Marks on one of its curves, if any of the times is within it."""
        times = [time for time in times if self.trace.time[0] <= time <= self.trace.time[-1]]
        if signal in self.trace and times:
            yield replace(look, x=np.array(times), y=self.trace.at(signal, times), group=self.group)

    def look(self, label: str, style: Style) -> Line:
        """For `marked`."""
        return Line(np.empty(0), np.empty(0), self.color, label=label, style=style)


def with_marks(chart: Chart, signals: Sequence[str], runs: Sequence[Drawn]) -> Chart:
    """With the firings of triggers, requirements, and the time beyond a metric's limits."""
    lines, shadings = [*chart.lines, *_firings(signals[0], runs)], []
    limits = [*chart.limits]
    for one in runs:
        who = f" ({one.run.controller})" * (len(runs) > 1)
        for name, found in one.run.requirements.items():
            required = one.job.requirements[name]
            is_limit = found.met is not None and required.most is None  # A count's may be passed.
            for signal, limit in _limits(required.condition) if is_limit else ():
                if signal in signals and signal in one.trace:
                    low, high = (pick.reduce(one.trace[signal]) for pick in (np.fmin, np.fmax))
                    limits += [limit] * bool(
                        not found.met or 2 * low - high <= limit <= 2 * high - low
                    )
            if found.met is False and (read := [x for x in signals if x in required.signals]):
                shadings.append(
                    Shading(found.violations, f"{name} missed{who}", one.group, one.color)
                )
                first = [] if found.first_violation is None else [found.first_violation]
                look = replace(one.look(f"{name} first missed", "crosses"), color=ALARM)
                lines += one.marked(read[0], first, look)
        for name, metric in one.job.metrics.items():
            if (
                metric.compute
                and metric.compute.function == time_beyond
                and one.run.metrics.get(name)
            ):
                for signal, (low, high) in metric.compute.arguments:
                    if signal in signals and signal in one.trace:
                        found_at = _beyond(one.trace, signal, low, high)
                        shadings += [Shading(found_at, name + who, one.group, one.color)] * bool(
                            found_at
                        )
    if len({shading.group for shading in shadings}) == 1:
        shadings = [replace(shading, color=ALARM) for shading in shadings]
    return replace(chart, lines=lines, shadings=shadings, limits=tuple(dict.fromkeys(limits)))


def _limits(condition: Condition | None) -> Iterator[tuple[str, float]]:
    """Each signal that is itself held above or below a number, with that number in its unit."""
    if condition is None:
        return
    for node in ast.walk(ast.parse(condition.code)):
        match node:
            case ast.Compare(left, [ast.Lt() | ast.LtE() | ast.Gt() | ast.GtE()], [right]):
                for signal, number in ((left, right), (right, left)):
                    with contextlib.suppress(ValueError):  # it is no plain number
                        if isinstance(signal, ast.Name):
                            yield condition.signals[int(signal.id[1:])], ast.literal_eval(number)


def _firings(signal: str, runs: Sequence[Drawn]) -> Iterator[Line]:
    triggers = dict.fromkeys(firing.trigger for one in runs for firing in one.run.firings)
    for one in (one for one in runs if len(one.run.firings) <= MOST_EVENTS):
        for trigger in triggers:
            times = [firing.time for firing in one.run.firings if firing.trigger == trigger]
            look = one.look(trigger if len(triggers) <= MOST_NAMED else "triggers", "triangles")
            names = [f"{one.group}: {trigger}"] * len(times)
            yield from one.marked(signal, times, replace(look, names=names))


def _beyond(trace: Trace, signal: str, low: float, high: float) -> list[tuple[float, float]]:
    """From the first to the last row of each stretch. Of very many, the nearest are joined."""
    rows = np.flatnonzero((trace[signal] < low) | (trace[signal] > high))
    gaps = np.diff(rows)
    breaks = np.sort(np.argsort(-gaps, kind="stable")[: min(MOST_STRETCHES, (gaps > 1).sum())])
    parts = np.split(trace.time[rows], breaks + 1) if len(rows) else ()
    return [(float(part[0]), float(part[-1])) for part in parts]


def with_time(chart: Chart, signal: str, name: str, metric: Metric, runs: Sequence[Drawn]) -> Chart:
    """With a mark at a metric's time. A settling time brings its setpoint and band."""
    if (tracking := metric.tracking) is None:
        start = metric.compute.span[0] if metric.compute and metric.compute.span else 0
        times = ((one, one.run.metrics.get(name)) for one in runs)
        found = (
            one.marked(signal, [start + time], one.look(name, "marks"))
            for one, time in times
            if time is not None and start >= 0
        )
        return replace(chart, lines=[*chart.lines, *(line for own in found for line in own)])
    targets: list[Line] = []
    marks: list[Line] = []
    for one in sorted(runs, key=lambda one: -len(one.trace)):
        trace, setpoint = one.trace, tracking.setpoint
        if tracking.signal not in trace or (isinstance(setpoint, str) and setpoint not in trace):
            continue
        target = trace[setpoint] if isinstance(setpoint, str) else np.full(len(trace), setpoint)
        if not any(np.array_equal(known.y[: len(target)], target) for known in targets):
            look = Line(trace.time, target, one.color, one.group, "setpoint", "dotted")
            jumps = trace.steps_of(str(setpoint)).tolist()
            targets.append(replace(look, held=setpoint in trace.held, jumps=jumps))
        by_event = one.run.settling.get(name, {}).items()
        settled = [event + convert(value, metric.unit, "s") for event, value in by_event if value]
        marks += one.marked(tracking.signal, settled, one.look("settled", "marks"))
    if len(targets) == 1:  # Otherwise an outer loop gave each run its own.
        targets = [replace(targets[0], color=INK, group="")]
    label = f"±{tracking.band:g} {'K' if chart.unit == '°C' else chart.unit}".strip()
    bands = [
        Band(at.x, at.y - tracking.band, at.y + tracking.band, at.color, at.group, label, at.held)
        for at in targets
    ]
    return replace(chart, lines=[*targets, *chart.lines, *marks], bands=bands)
