"""How far a result would move, if an output did not go in a straight line between two readings."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cosim.metrics.integrands import TOTALS, WHOLE_RUN, Consequences, Integrand, Span
from cosim.metrics.measures import maximum, minimum, time_beyond
from cosim.plan.job import Measure, Stride, Tracking
from cosim.trace import Array, Trace

NOTABLE, GRAVE = 0.05, 0.25
"""Of the integral of a signal's absolute value."""
BENT, NOISE = 0.05, 1e-6
"""Of an output's range, and of its size."""
HIDDEN = 0.01
"""Of its range: a peak that is so far beyond both ends of its step has been missed."""
REACH, BULGE = 10, 3
"""A peak within a step, and its area, are taken to be at most so many times what its ends show."""
MOST_STEPS = 100
"""Of those in doubt for one result, so many are read closely. Others are only after a jump."""

Mask = NDArray[np.bool_]


class Strides(NamedTuple):
    """The steps between successive readings of one plant."""

    start: dict[str, Array]
    end: dict[str, Array]
    is_stirred: Mask
    """Whether something that the plants are given has jumped at its start, however slightly."""
    is_unwatched: Mask
    """Whether that was a change so slight that the plant was not read again."""
    surprise: dict[str, Array]
    """By output, how far its move differs from those beside it, unless the next one is alike."""
    is_unlike: dict[str, Mask]
    """Whether neither step beside it has a like slope."""
    is_sudden: dict[str, Mask]
    """Whether it also rests in one of those."""
    stops_short: dict[str, Mask]
    """Whether it is unlike them, and has far less of a slope in the next."""

    def lengths(self, span: Span) -> Array:
        """With 0 for those outside a span."""
        start, end = self.start["time"], self.end["time"]
        return np.asarray((end - start) * ((end > span[0]) & (start < span[1])))


class _Sum:
    """Of the shifts of an integral, step by step."""

    def __init__(self) -> None:
        self.total = self._squares = self._largest = self.time = 0.0
        """The last is that of the largest."""

    def add(self, shifts: Array, time: Array) -> None:
        self.total += float(shifts.sum())
        self._squares += float(shifts @ shifts)
        if abs(shifts[worst := np.abs(shifts).argmax()]) > self._largest:
            self._largest, self.time = abs(shifts[worst]), time[worst]

    def beyond_noise(self) -> float:
        """The total, unless shifts of random signs might add up to that."""
        return self.total if self.total**2 > 9 * self._squares else 0.0


class IntegralDoubt:
    """By how much an integral would shift, if the outputs made their moves at once."""

    def __init__(self, integrand: Integrand, outputs: list[str], formulas: Consequences) -> None:
        self._integrand, self.outputs, self._formulas = integrand, outputs, formulas
        self._area, self._unlike, self._at_rest, self._stirred = 0.0, _Sum(), _Sum(), _Sum()
        self._curved = _Sum()
        """What trapezoids miss even on a straight line, as where an error changes its sign."""

    def add(self, steps: Strides) -> None:
        """Take the next steps."""
        lengths, time = steps.lengths(self._integrand.span), steps.start["time"]
        start, end = self._values(steps.start), self._values(steps.end)
        self._area += float(np.abs(start + end) @ lengths) / 2
        if self._integrand.function is not np.asarray or self.outputs != self._integrand.signals:
            middle = self._values({x: (steps.start[x] + y) / 2 for x, y in steps.end.items()})
            self._curved.add((2 * middle - start - end) * lengths / 3, time)
        unmoved = self._values(steps.end | {x: steps.start[x] for x in self.outputs})
        shifts = (end - unmoved) * lengths / 2
        self._stirred.add(shifts * steps.is_stirred, time)
        for output in self.outputs:
            if (is_unlike := steps.is_unlike[output]).any():
                if len(self.outputs) > 1:
                    unmoved = self._values(steps.end | {output: steps.start[output]})
                    shifts = (end - unmoved) * lengths / 2
                self._unlike.add(shifts * is_unlike, time)
                self._at_rest.add(shifts * steps.is_sudden[output], time)

    def _values(self, sources: Mapping[str, Array]) -> Array:
        return self._integrand.of(self._formulas.of(sources, self._integrand.signals))

    def is_curved(self) -> bool:
        """Whether more readings of any kind would change it."""
        return abs(self._curved.beyond_noise()) > NOTABLE * self._area

    def is_rough(self) -> bool:
        """Whether it calls for closer readings."""
        return abs(self._stirred.total) > NOTABLE * self._area or self.time() is not None

    def time(self) -> float | None:
        """That of the largest shift, if the integral may be far off."""
        if max(abs(self._at_rest.total), abs(self._unlike.beyond_noise())) > NOTABLE * self._area:
            return self._unlike.time
        return self._stirred.time if abs(self._stirred.total) > GRAVE * self._area else None


class ShapeDoubt:
    """The steps in which an output bends so sharply that it may have left their two ends."""

    def __init__(self, output: str, reader: Measure, finest: float, *, is_direct: bool) -> None:
        """One that `is_direct` jumps with an input, which explains a move where nobody looked."""
        self.output, self.span, self._finest = output, reader.span or WHOLE_RUN, finest
        self._function = reader.function if output in reader.needs else None
        self._is_direct = is_direct
        self._limits = dict(reader.arguments)[output] if self._function == time_beyond else None
        self._band = max((x.band for x in reader.arguments if isinstance(x, Tracking)), default=0.0)
        self._low, self._high, self._area = math.inf, -math.inf, 0.0
        self._bent = [np.empty((5, 0))]
        """Of each that was bent when it came: start, end, the values there, and surprise."""

    def add(self, steps: Strides) -> None:
        """Take the next steps."""
        output, lengths = self.output, steps.lengths(self.span)
        counts = lengths > self._finest
        ends, surprise = (steps.start[output], steps.end[output]), steps.surprise[output]
        low, high = np.minimum(*ends), np.maximum(*ends)
        self._low = low.min(where=counts, initial=self._low)
        self._high = high.max(where=counts, initial=self._high)
        self._area += float(np.abs(low + high) @ lengths) / 2
        counts &= surprise > self._least
        if self._is_direct:
            counts &= ~steps.is_unwatched
        if counts.any():
            columns = steps.start["time"], steps.end["time"], *ends, surprise
            self._bent.append(np.array([column[counts] for column in columns]))

    @property
    def range(self) -> float:
        """That of the output so far, or its band around a setpoint if that is wider."""
        return max(float(self._high - self._low), 2 * self._band * bool(self._function))

    @property
    def _least(self) -> float:
        return max(BENT * self.range, NOISE * abs(self._high))

    def steps(self) -> list[Stride]:
        """Of those in which a peak would matter: the first, the weightiest and the last."""
        bent = np.hstack(self._bent)
        start, end, first, last, surprise = bent = bent[:, bent[-1] > self._least]
        low, high = np.minimum(first, last), np.maximum(first, last)
        if self._function in TOTALS and BULGE * (surprise @ (end - start)) < NOTABLE * self._area:
            return []
        if self._function == maximum:
            weights, matters = high + surprise, high + REACH * surprise > self._high
        elif self._function == minimum:
            weights, matters = surprise - low, low - REACH * surprise < self._low
        else:
            reach, limits = REACH * surprise, self._limits or (low,)
            weights = surprise
            matters = np.any([(low - reach < x) & (x < high + reach) for x in limits], axis=0)
        lines, weightiest = bent[:2, matters].T.tolist(), weights[matters].argsort()[-MOST_STEPS:]
        chosen = (*lines[:1], *(lines[n] for n in weightiest), *lines[-1:])
        return [Stride(start, end, self.output) for start, end in chosen]


def strays(readings: Trace, steps: Sequence[Stride], whole_range: float, gap: float) -> bool:
    """Whether the readings of a repeat refute the straight lines of one output."""
    time, values = readings.time, readings[steps[0].output]
    bounds = np.array([(one.start + gap, one.end - gap, one.is_bent) for one in steps])
    start, end, is_bent = bounds[np.searchsorted(bounds[:, 0], time) - 1].T
    first, last = np.interp(start, time, values), np.interp(end, time, values)
    beyond = np.maximum(values - np.maximum(first, last), np.minimum(first, last) - values)
    beside = np.abs(values - first - (last - first) * (time - start) / (end - start))
    is_off = (beyond > HIDDEN * whole_range) | (beside * is_bent > BENT * whole_range)
    return bool((is_off & (start < time) & (time < end)).any())
