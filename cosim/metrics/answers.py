"""Notices that a plant answers a jump within a step, so that any of its outputs may peak there.

A motor's current is back where it was at the next instant. But its speed shows how quick it is.
"""

import math
from collections import deque

import numpy as np

from cosim.metrics.doubts import MOST_STEPS, NOISE, Strides
from cosim.metrics.integrands import Span
from cosim.metrics.within_steps import smooth_outputs
from cosim.plan import Job, Plant

MARKED, LARGE = 0.02, 0.5
"""Of an input's range: the least jump that counts in the scenario's own, and in any other."""
VISIBLE, STRONG = 0.002, 0.25
"""Of an output's range: the least answer to such jumps, and the least if other inputs have changed
too. Those of a steady controller would otherwise put each run in doubt."""


class QuickAnswers:
    """The steps just after a jump in which an output has moved, and then come to rest."""

    def __init__(self, job: Job, plant: Plant, finest: float) -> None:
        own = {source.signal for source in job.inputs}
        inputs = {link.signal for link in plant.inputs.values()} - {"time"}
        self.inputs = {name: MARKED if name in own else LARGE for name in inputs}
        self._outputs, self._step, self._finest = smooth_outputs(plant), float(job.step), finest
        self._ranges = dict.fromkeys([*inputs, *self._outputs], (math.inf, -math.inf))
        self._before = dict.fromkeys(inputs, math.nan)
        self._jumped = np.full((2, 1), -math.inf)
        """The time of the latest jump, and of the latest with no smaller change beside it."""
        self._first: list[Span] = []
        self._last = deque[Span](maxlen=MOST_STEPS // 2)

    def add(self, steps: Strides) -> None:
        """Take the next steps."""
        start, end = steps.start, steps.end
        has_jump, has_other, is_quick = np.zeros((3, len(start["time"])), bool)
        has_jump[0] = self._jumped[0, 0] == -math.inf  # the start
        for name, least in self.inputs.items():
            change = np.abs(start[name] - np.append(self._before[name], end[name][:-1]))
            is_jump = change > least * self._range(name, steps)
            has_jump, has_other = has_jump | is_jump, has_other | ((change > 0) & ~is_jump)
            self._before[name] = end[name][-1]
        jumps = np.where([has_jump, has_jump & ~has_other], start["time"], self._jumped)
        jumped = np.maximum.accumulate(jumps, axis=1)
        self._jumped, is_after = jumped[:, -1:], start["time"] - jumped < self._step / 2
        shares = np.where(is_after[1], VISIBLE, STRONG)
        for name in self._outputs:
            least_move = np.fmax(shares * self._range(name, steps), NOISE * np.abs(end[name]))
            is_quick |= steps.stops_short[name] & (np.abs(end[name] - start[name]) > least_move)
        is_quick &= is_after[0] & (end["time"] - start["time"] > self._finest)
        for first, last in np.array([start["time"], end["time"]]).T[is_quick].tolist():
            (self._first if len(self._first) < MOST_STEPS // 2 else self._last).append(
                (first, last)
            )

    def within(self, span: Span) -> list[Span]:
        """The first ones and the last ones, as far as they reach into a span."""
        return [x for x in (*self._first, *self._last) if x[1] > span[0] and x[0] < span[1]]

    def _range(self, name: str, steps: Strides) -> float:
        low, high = self._ranges[name]
        sides = steps.start[name], steps.end[name]
        low, high = min(low, *map(np.min, sides)), max(high, *map(np.max, sides))
        self._ranges[name] = low, high
        return high - low
