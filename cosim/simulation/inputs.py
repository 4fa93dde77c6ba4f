"""A scenario's inputs, as the engine's events and feed."""

import heapq
import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from cosim.engine.parts import Feed
from cosim.plan import Job, Samples, Steps
from cosim.simulation.layout import Layout, is_fed
from cosim.trace import Array
from cosim.units import parse_time

TABLE_RESOLUTION = Fraction(1, 10**6)
"""A table's row counts as being on a step if it is this close to it, in seconds."""
_NEAR = float(TABLE_RESOLUTION)

Knots = tuple[Sequence[float], Sequence[float]]
"""Times and values."""


def event_times(job: Job) -> Iterator[Fraction]:
    """The times that the ticks have to fit."""
    for source in job.inputs:
        if isinstance(source, Steps):
            yield from (parse_time(t) for one in source.changes for t in (one.begins, one.time))
        elif not source.linear:
            yield TABLE_RESOLUTION
    yield from (sensor.delay for sensor in job.sensors)


def events(layout: Layout, rate: int) -> list[tuple[int, int, float]]:
    """Every step, and both ends of every ramp. The feed overwrites what a ramp's ends write.

    Whether a step changes an input that triggers set shows only in the run, so that is left out.
    """
    triggered = layout.job.triggered
    changes = [
        (int(parse_time(time) * rate), layout.slots[change.signal], change.value)
        for source in layout.job.inputs
        if isinstance(source, Steps)
        for change in source.changes
        if not (change.is_step and source.signal in triggered)
        for time in (change.begins, change.time)
    ]
    return sorted(changes, key=lambda change: change[0])


def first_value(source: Steps | Samples) -> float:
    """What an input holds at the start, and through the warm-up."""
    if isinstance(source, Steps):
        return source.first
    row = np.empty((1, 1))
    _grouped([source])[0].fill(row, np.zeros(1))
    return float(row[0, 0])


def count_changes(table: Samples) -> int:
    """From one row to the next."""
    values = _points(table)[1]
    return int(np.count_nonzero(values[1:] != values[:-1]))


class FedInputs:
    """The inputs that are functions of time."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        sources = sorted(filter(is_fed, layout.job.inputs), key=lambda x: layout.slots[x.signal])
        self._sources = {source.signal: (column, source) for column, source in enumerate(sources)}
        self._groups = _grouped(sources)
        self._diverted: dict[str, _Curves] = {}
        self._knots: dict[str, Knots] = {}

    def __contains__(self, signal: str) -> bool:
        return signal in self._sources

    def feed(self, rate: int) -> Feed | None:
        """As the engine takes them, if there are any."""
        job = self._layout.job
        steps = {plant.step for plant in job.plants if plant.step and not plant.fixed_step}
        held = [one for one in self._groups if not one.linear]

        def jumps() -> Iterator[int]:
            return heapq.merge(*(one.jumps(job.beat, steps, rate) for one in held))

        return Feed(self._layout.fed, self._values, jumps) if self._sources else None

    def divert(self, signal: str, time: float, value: float) -> None:
        """Hold `value` from now on, until the next change of a schedule begins. A table is left."""
        column, source = self._sources[signal]
        later = (x for x in source.changes if x.begins > time) if isinstance(source, Steps) else ()
        times, values = _points(Steps(signal, value, tuple(later)))
        self._diverted[signal] = _Curves(times, True, {column: values})
        self._knots.pop(signal, None)

    def piece(self, signal: str, now: float, near: float) -> tuple[float, float, float]:
        """The value, slope and next knot of a linear input. A knot that is `near` is past."""
        if now + near < 0:
            return first_value(self._sources[signal][1]), 0.0, 0.0
        times, values = self._knots.get(signal) or self._find_knots(signal)
        after = bisect_right(times, now + near)
        if not 0 < after < len(times):
            return values[max(after - 1, 0)], 0.0, math.inf if after else times[0]
        start, end, first, last = times[after - 1], times[after], values[after - 1], values[after]
        slope = (last - first) / (end - start)
        return first + slope * max(now - start, 0), slope, end

    def _find_knots(self, signal: str) -> Knots:
        """Its points, without those within a level stretch."""
        column = self._sources[signal][0]
        curves = self._diverted.get(signal) or next(x for x in self._groups if column in x.values)
        values = curves.values[column]
        changes = np.concatenate([[True], values[1:] != values[:-1], [True]])
        is_knot = changes[:-1] | changes[1:]
        self._knots[signal] = memoryview(curves.times[is_knot]), memoryview(values[is_knot])
        return self._knots[signal]

    def _values(self, times: Array) -> Array:
        rows = np.empty((len(times), len(self._sources)))
        for curves in (*self._groups, *self._diverted.values()):
            curves.fill(rows, np.maximum(times, 0))
        return rows


@dataclass(frozen=True)
class _Curves:
    """Inputs with the same times, as the columns of one table have. They share their look-ups."""

    times: Array
    linear: bool
    values: dict[int, Array]
    """By their column in the feed."""

    def fill(self, rows: Array, at: Array) -> None:
        """Put their values at some ascending times into their columns of `rows`."""
        # Only the rows in question, or a long table would be searched and copied for each call.
        low, high = self.times.searchsorted([at[0], at[-1] + 2 * _NEAR], "right")
        part = slice(max(low - 2, 0), high + 1)
        times = self.times[part]
        if self.linear:
            for column, values in self.values.items():
                rows[:, column] = np.interp(at, times, values[part])
            return
        # Interpolating the row number walks the table once, where a search would start anew.
        latest = np.interp(at + _NEAR, times, np.arange(len(times), dtype=float)).astype(np.intp)
        for column, values in self.values.items():
            rows[:, column] = values[part].take(latest)

    def jumps(self, beat: Fraction, steps: set[Fraction], rate: int) -> Iterator[int]:
        """The ticks at which a held value changes between two beats, or within a plant's step."""
        times = self.times[1:]
        fitting = np.all([_on_grid(times, period) for period in {beat, *steps}], axis=0)
        changed = np.any([values[1:] != values[:-1] for values in self.values.values()], axis=0)
        times = times[changed & ~fitting & (times > 0)]
        on_beat = _on_grid(times, beat)
        counts = np.round(times / np.where(on_beat, float(beat), _NEAR))
        coarse, fine = int(beat * rate), int(TABLE_RESOLUTION * rate)
        return (int(n) * (coarse if on else fine) for n, on in zip(counts, on_beat, strict=True))


def _on_grid(times: Array, period: Fraction) -> Array:
    return np.asarray(np.abs(times - np.round(times / float(period)) * float(period)) <= _NEAR)


def _grouped(sources: Sequence[Steps | Samples]) -> list[_Curves]:
    groups: list[_Curves] = []
    for column, source in enumerate(sources):
        times, values = _points(source)
        linear = isinstance(source, Steps) or source.linear
        if not (groups and groups[-1].linear == linear and np.array_equal(groups[-1].times, times)):
            groups.append(_Curves(times, linear, {}))
        groups[-1].values[column] = values
    return groups


def _points(source: Steps | Samples) -> Array:
    """The times and the values of an input, as two rows."""
    if isinstance(source, Samples):
        return np.asarray(np.load(source.table.path, mmap_mode="r"))
    knots = [(0.0, source.first)]
    for change in source.changes:
        knots += [(change.begins, knots[-1][1]), (change.time, change.value)]
    return np.array(knots).T.copy()
