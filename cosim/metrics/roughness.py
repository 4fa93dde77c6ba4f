"""Notices where an integral hangs on what a signal does between two instants.

Metrics take a straight line there. That is a guess, unless the signal has a like slope beside it.
The run is then repeated with a closer look after each jump, and what stays in doubt gets a note.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from cosim.metrics.jumps import reads_of
from cosim.metrics.measures import (
    ends_of,
    integral,
    mean,
    mean_abs_error,
    rms_error,
    total_integral,
)
from cosim.metrics.ratios import integral_ratio
from cosim.metrics.within_steps import gap_at, smooth_outputs
from cosim.plan import Job
from cosim.plan.job import Measure
from cosim.trace import Array, Trace

TOTALS = integral, mean, total_integral, integral_ratio
ERRORS = mean_abs_error, rms_error
ALIKE = 5.0
"""A move is resolved if the step before it or after it has the same slope, within this factor."""
REST = 0.1
"""Beside a step, a signal rests if it has at most this share of its slope."""
NOTABLE = 0.05
"""Of the integral of a signal's absolute value."""


class _Part(NamedTuple):
    """What a metric integrates: a signal, or its distance from a setpoint."""

    signal: str
    setpoint: str | float | None
    span: tuple[float, float]


class _Doubt:
    """By how much one integral would shift, if each unresolved move came at once."""

    def __init__(self, span: tuple[float, float] = (0.0, math.inf)) -> None:
        """Steps outside the `span` count only as neighbours."""
        self._span = span
        self._area = self._at_rest = self._shift = self._squares = 0.0
        """The second sums only the shifts beside a step in which the signal rests."""
        self._largest = 0.0, 0.0
        """Of one step, with its time."""
        self._waiting = np.array([[np.nan], [0.0], [0.0]])
        """The slopes, shifts and times of the last steps, as far as they lack a neighbour."""

    def add(self, time: Array, start: Array, end: Array, gap: float) -> None:
        """The two sides of a jump or a look, within `gap` of each other, make no step."""
        steps, moves = time[1:] - time[:-1], end - start
        inside = steps * ((time[1:] > self._span[0]) & (time[:-1] < self._span[1]))
        self._area += float(np.abs(start + end) @ inside) / 2
        new = np.array([moves / np.maximum(steps, gap), moves * inside / 2, time[:-1]])
        self._judge(new[:, steps > gap])

    def time(self) -> float | None:
        """At the end: that of the largest shift, if the integral is in doubt."""
        self._judge(np.array([[np.nan], [0.0], [0.0]]))
        is_no_noise = self._shift**2 > 9 * self._squares
        shift = max(abs(self._at_rest), abs(self._shift) * is_no_noise)
        return self._largest[1] if shift > NOTABLE * self._area else None

    def _judge(self, new: Array) -> None:
        known = np.hstack([self._waiting, new])
        self._waiting, slopes, (shifts, time) = known[:, -2:], known[0], known[1:, 1:-1]
        squares = slopes * slopes
        are_alike = ALIKE * slopes[1:] * slopes[:-1] > np.maximum(squares[1:], squares[:-1])
        if (shifts := np.where(are_alike[1:] | are_alike[:-1], 0.0, shifts)).any():
            rests = np.fmin(squares[2:], squares[:-2]) < REST**2 * squares[1:-1]
            self._at_rest += float(shifts @ rests)
            self._shift += float(shifts.sum())
            self._squares += float(shifts @ shifts)
            worst = np.abs(shifts).argmax()
            if abs(shifts[worst]) > self._largest[0]:
                self._largest = abs(shifts[worst]), time[worst]


class Roughness:
    """Watches the outputs of plants that metrics integrate, and the formulas of those."""

    def __init__(self, job: Job, measures: Mapping[str, Measure]) -> None:
        moving = {signal for plant in job.plants for signal in smooth_outputs(plant)}
        for formula in job.formulas:
            if not moving.isdisjoint(reads_of(formula)):
                moving.add(formula.signal)
        self._gap = 4 * gap_at(job, float(job.warm_up + job.duration))
        self._metrics: dict[_Part, list[str]] = defaultdict(list)
        for name, measure in measures.items() if job.coupling else ():
            for part in (one for one in _parts(measure) if one.signal in moving):
                self._metrics[part].append(name)
        self._doubts = {part: _Doubt(part.span) for part in self._metrics}

    def add(self, block: Trace) -> None:
        """Take the next instants, after the last of the block before."""
        for part, doubt in self._doubts.items():
            ends = ends_of(block, part.signal)
            if part.setpoint is not None:
                wanted = ends_of(block, part.setpoint)
                ends = abs(ends[0] - wanted[0]), abs(ends[1] - wanted[1])
            doubt.add(block.time, *ends, self._gap)

    def remarks(self) -> Iterator[str]:
        """At the end, one for each signal that leaves metrics in doubt."""
        for part, doubt in self._doubts.items():
            if (time := doubt.time()) is not None:
                yield (
                    f"{', '.join(self._metrics[part])} may be far off: {part.signal} moves within "
                    f"a single step, as from {time:g} s, and counts as a straight line there; "
                    "shorten `step`"
                )


def _parts(measure: Measure) -> list[_Part]:
    span = measure.span or (0.0, math.inf)
    if measure.function in ERRORS and not measure.aliases:
        (tracking,) = measure.arguments
        return [_Part(tracking.signal, tracking.setpoint, span)]
    return [_Part(x, None, span) for x in measure.needs] if measure.function in TOTALS else []
