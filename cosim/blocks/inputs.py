"""A scenario's inputs, as the engine's events and feed."""

import heapq
from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np

from cosim.blocks.layout import Layout, is_fed
from cosim.engine.parts import Feed
from cosim.plan import Job, Samples, Steps
from cosim.trace import Array
from cosim.units import parse_time

TABLE_RESOLUTION = Fraction(1, 10**6)
"""A table's row counts as being on a step if it is this close to it, in seconds."""


def event_times(job: Job) -> Iterator[Fraction]:
    """The times that the ticks have to fit."""
    for source in job.inputs:
        if isinstance(source, Steps):
            yield from (parse_time(t) for one in source.changes for t in (one.begins, one.time))
        elif not source.linear:
            yield TABLE_RESOLUTION


def events(layout: Layout, rate: int) -> list[tuple[int, int, float]]:
    """Every step, and both ends of every ramp. The feed overwrites what a ramp's ends write."""
    changes = [
        (int(parse_time(time) * rate), layout.slots[change.signal], change.value)
        for source in layout.job.inputs
        if isinstance(source, Steps)
        for change in source.changes
        for time in (change.begins, change.time)
    ]
    return sorted(changes, key=lambda change: change[0])


def first_value(source: Steps | Samples) -> float:
    """What an input holds at the start, and through the warm-up."""
    return source.first if isinstance(source, Steps) else float(_curve(source)(np.zeros(1))[0])


def feed(layout: Layout, rate: int, beat: Fraction) -> Feed | None:
    """The inputs that are functions of time."""
    sources = sorted(filter(is_fed, layout.job.inputs), key=lambda one: layout.slots[one.signal])
    if not sources:
        return None
    curves = [_curve(source) for source in sources]

    def values(times: Array) -> Array:
        times = np.maximum(times, 0)
        return np.stack([curve(times) for curve in curves], axis=1)

    held = [source for source in sources if isinstance(source, Samples) and not source.linear]
    steps = {plant.step for plant in layout.job.plants if plant.step and not plant.fixed_step}
    jumps = heapq.merge(*(_jumps(source, beat, steps, rate) for source in held))
    return Feed(layout.fed, values, jumps)


def _table(source: Samples) -> tuple[Array, Array]:
    times, values = np.asarray(np.load(source.table.path, mmap_mode="r"))
    return times, values


def _jumps(source: Samples, beat: Fraction, steps: set[Fraction], rate: int) -> Iterator[int]:
    """The ticks at which a held table changes between two beats, or within a plant's own step."""

    def on_grid(times: Array, period: Fraction) -> Array:
        nearest = np.round(times / float(period)) * float(period)
        return np.asarray(np.abs(times - nearest) <= float(TABLE_RESOLUTION))

    times, values = _table(source)
    fitting = np.all([on_grid(times[1:], period) for period in {beat, *steps}], axis=0)
    times = times[1:][~fitting & (values[1:] != values[:-1]) & (times[1:] > 0)]
    on_beat = on_grid(times, beat)
    counts = np.round(times / np.where(on_beat, float(beat), float(TABLE_RESOLUTION)))
    coarse, fine = int(beat * rate), int(TABLE_RESOLUTION * rate)
    return (int(n) * (coarse if on else fine) for n, on in zip(counts, on_beat, strict=True))


def _curve(source: Steps | Samples) -> Callable[[Array], Array]:
    if isinstance(source, Steps):
        knots = [(0.0, source.first)]
        for change in source.changes:
            knots += [(change.begins, knots[-1][1]), (change.time, change.value)]
        times, values = np.array(knots).T.copy()
    else:
        times, values = _table(source)
    linear = isinstance(source, Steps) or source.linear

    def curve(at: Array) -> Array:
        # Only the rows in question, or a long table would be searched and copied for each call.
        low, high = times.searchsorted([at[0], at[-1] + 2 * float(TABLE_RESOLUTION)], "right")
        rows = slice(max(low - 2, 0), high + 1)
        if linear:
            return np.asarray(np.interp(at, times[rows], values[rows]))
        # Interpolating the row number walks the table once, where a search would start anew.
        known = times[rows]
        latest = np.interp(at + float(TABLE_RESOLUTION), known, np.arange(len(known), dtype=float))
        return np.asarray(values[rows].take(latest.astype(np.intp)))

    return curve
