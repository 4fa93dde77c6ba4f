"""How far a result would move, if an output did not go in a straight line between two readings."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cosim.metrics.integrands import WHOLE_RUN, Consequences, Integrand, Span
from cosim.metrics.measures import maximum, minimum, time_beyond
from cosim.plan.job import Measure
from cosim.trace import Array

NOTABLE, GRAVE = 0.05, 0.25
"""Of the integral of a signal's absolute value."""
LARGE, NOISE = 0.2, 1e-6
"""Of an output's range, and of its size."""

Mask = NDArray[np.bool_]


class Strides(NamedTuple):
    """The steps between successive readings of one plant."""

    start: dict[str, Array]
    end: dict[str, Array]
    is_stirred: Mask
    """Whether something that the plants are given has jumped at its start, however slightly."""
    is_unlike: dict[str, Mask]
    """By output, whether neither step beside it has a like slope."""
    is_sudden: dict[str, Mask]
    """Whether it also rests in one of those."""

    def lengths(self, span: Span) -> Array:
        """With 0 for those outside a span."""
        start, end = self.start["time"], self.end["time"]
        return np.asarray((end - start) * ((end > span[0]) & (start < span[1])))


class _Sum:
    """Of the shifts of an integral, step by step."""

    def __init__(self) -> None:
        self.total = self.squares = self._largest = self.time = 0.0
        """The last is that of the largest."""

    def add(self, shifts: Array, time: Array) -> None:
        self.total += float(shifts.sum())
        self.squares += float(shifts @ shifts)
        if abs(shifts[worst := np.abs(shifts).argmax()]) > self._largest:
            self._largest, self.time = abs(shifts[worst]), time[worst]


class IntegralDoubt:
    """By how much an integral would shift, if the outputs made their moves at once."""

    def __init__(self, integrand: Integrand, outputs: list[str], formulas: Consequences) -> None:
        self._integrand, self._outputs, self._formulas = integrand, outputs, formulas
        self._area, self._unlike, self._at_rest, self._stirred = 0.0, _Sum(), _Sum(), _Sum()

    def add(self, steps: Strides) -> None:
        """Take the next steps."""
        lengths, time = steps.lengths(self._integrand.span), steps.start["time"]
        start, end = self._values(steps.start), self._values(steps.end)
        self._area += float(np.abs(start + end) @ lengths) / 2
        unmoved = self._values(steps.end | {x: steps.start[x] for x in self._outputs})
        shifts = (end - unmoved) * lengths / 2
        self._stirred.add(shifts * steps.is_stirred, time)
        for output in self._outputs:
            if (is_unlike := steps.is_unlike[output]).any():
                if len(self._outputs) > 1:
                    unmoved = self._values(steps.end | {output: steps.start[output]})
                    shifts = (end - unmoved) * lengths / 2
                self._unlike.add(shifts * is_unlike, time)
                self._at_rest.add(shifts * steps.is_sudden[output], time)

    def _values(self, sources: Mapping[str, Array]) -> Array:
        return self._integrand.of(self._formulas.of(sources, self._integrand.signals))

    def span_in_doubt(self) -> Span | None:
        """Its own, if it calls for closer readings."""
        is_rough = abs(self._stirred.total) > NOTABLE * self._area or self.time() is not None
        return self._integrand.span if is_rough else None

    def time(self) -> float | None:
        """That of the largest shift, if the integral may be far off."""
        is_no_noise = self._unlike.total**2 > 9 * self._unlike.squares
        if max(abs(self._at_rest.total), abs(self._unlike.total) * is_no_noise) > (
            NOTABLE * self._area
        ):
            return self._unlike.time
        return self._stirred.time if abs(self._stirred.total) > GRAVE * self._area else None


class ShapeDoubt:
    """Whether an output has made much of its way within one step, and so may have gone beyond."""

    def __init__(self, output: str, reader: Measure, finest: float, *, is_direct: bool) -> None:
        """One that `is_direct` is known to jump with an input, which explains such a move."""
        self._output, self._span, self._finest = output, reader.span or WHOLE_RUN, finest
        self._function = reader.function if output in reader.needs else None
        self._is_direct = is_direct
        self._limits = dict(reader.arguments)[output] if self._function is time_beyond else None
        self._low, self._high = math.inf, -math.inf
        self._moves = [np.empty((3, 0))]
        """The time, start and end of each sudden one that was large when it came."""

    def add(self, steps: Strides) -> None:
        """Take the next steps."""
        output, counts = self._output, steps.lengths(self._span) > self._finest
        start, end = steps.start[output], steps.end[output]
        self._low = np.minimum(start, end).min(where=counts, initial=self._low)
        self._high = np.maximum(start, end).max(where=counts, initial=self._high)
        counts &= steps.is_sudden[output] & ~(steps.is_stirred & self._is_direct)
        moves = np.array([steps.start["time"][counts], start[counts], end[counts]])
        if (is_large := np.abs(moves[2] - moves[1]) > self._large).any():
            self._moves.append(moves[:, is_large])

    @property
    def _large(self) -> float:
        return max(LARGE * (self._high - self._low), NOISE * abs(self._high))

    def span_in_doubt(self) -> Span | None:
        """That of the moves which would matter if they overshot by as much again."""
        time, start, end = np.hstack(self._moves)
        far = 2 * end - start
        beyond: dict[object, Array] = {maximum: far - self._high, minimum: self._low - far}
        matters = beyond.get(self._function, np.abs(end - start)) > self._large
        if self._limits:
            matters &= np.any([(start < x) != (far < x) for x in self._limits], axis=0)
        return (float(time[matters][0]), float(time[matters][-1])) if matters.any() else None
