"""Notices where an integral hangs on what a signal does between two instants.

Metrics take a straight line there. That is a guess if the signal rests, or turns, on both sides.
The run is then repeated with a closer look after each jump, and what stays in doubt gets a note.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from cosim.metrics.measures import integral, mean, total_integral
from cosim.metrics.ratios import integral_ratio
from cosim.metrics.within_steps import gap_at, smooth_outputs
from cosim.plan import Job
from cosim.plan.job import Measure
from cosim.trace import Array, Trace

TOTALS = integral, mean, total_integral, integral_ratio
GOING_ON = 0.2
"""A move is resolved if the step before it or after it moves the same way, by this share of it."""
NOTABLE = 0.05
"""Of the integral of a signal's absolute value."""

_Part = tuple[str, tuple[float, float]]
"""A signal and a span."""


class _Doubt(NamedTuple):
    area: float = 0.0
    shift: float = 0.0
    """How far the integral would move if each unresolved move came at once."""
    largest: tuple[float, float] = (0.0, 0.0)
    """The largest part of that, and its time."""


class Roughness:
    """Watches the outputs of plants that metrics integrate."""

    def __init__(self, job: Job, measures: Mapping[str, Measure]) -> None:
        outputs = {signal for plant in job.plants for signal in smooth_outputs(plant)}
        self._gap = 4 * gap_at(job, float(job.warm_up + job.duration))
        self._metrics: dict[_Part, list[str]] = defaultdict(list)
        for name, measure in measures.items() if job.coupling else ():
            for signal in measure.needs if measure.function in TOTALS else ():
                if signal in outputs:
                    self._metrics[signal, measure.span or (0.0, math.inf)].append(name)
        self._doubts = dict.fromkeys(self._metrics, _Doubt())

    def add(self, block: Trace) -> None:
        """Take the next instants."""
        for (signal, span), old in self._doubts.items():
            inside = slice(block.time.searchsorted(span[0]), block.time.searchsorted(span[1]) + 1)
            if len(time := block.time[inside]) > 2:
                new = _doubt(time, block[signal][inside], self._gap)
                self._doubts[signal, span] = _Doubt(
                    old.area + new.area, old.shift + new.shift, max(old.largest, new.largest)
                )

    def remarks(self) -> Iterator[str]:
        """One for each signal that leaves metrics in doubt."""
        for part, doubt in self._doubts.items():
            if abs(doubt.shift) > NOTABLE * doubt.area:
                yield (
                    f"{', '.join(self._metrics[part])} may be far off: {part[0]} moves within a "
                    f"single step, as from {doubt.largest[1]:g} s, and counts as a straight line "
                    "there; shorten `step`"
                )


def _doubt(time: Array, values: Array, gap: float) -> _Doubt:
    """The two sides of a jump or a look, within `gap` of each other, make no step."""
    moves, steps = values[1:] - values[:-1], time[1:] - time[:-1]
    area = float(np.abs(values[1:] + values[:-1]) @ steps) / 2
    if not (is_step := steps > gap).any():
        return _Doubt()
    moves, time = moves[is_step], time[:-1][is_step]
    shifts = moves * steps[is_step] / 2
    alike, least = moves[1:] * moves[:-1], GOING_ON * moves * moves
    shifts[1:][alike > least[1:]] = 0
    shifts[:-1][alike > least[:-1]] = 0
    worst = np.abs(shifts).argmax()
    return _Doubt(area, float(shifts.sum()), (abs(shifts[worst]), time[worst]))
