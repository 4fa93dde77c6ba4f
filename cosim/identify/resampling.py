"""From records at any rate, with gaps and empty cells, to trips on one even grid."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cosim.identify.dataset import Trip
from cosim.trace import Array

PAPER_STEP = 10.0  # s
ENOUGH_SAMPLES = 500  # a shorter record gets a finer step
GAP = 1.5  # intervals, or steps if those are longer, without a value
ROUNDING = 1e-6  # of a step


@dataclass(frozen=True)
class Channel:
    """The values that one column has, at rising times."""

    times: Array
    values: Array

    @classmethod
    def of(cls, times: Array, values: Array) -> "Channel":
        """Without the empty cells. Of several values at one time, the last counts."""
        known = ~np.isnan(values)
        last = np.diff(times[known], append=np.inf) > 0
        return cls(times[known][last], values[known][last])

    @cached_property
    def interval(self) -> float:
        """The usual time from one value to the next."""
        return float(np.median(np.diff(self.times))) if len(self.times) > 1 else 0.0

    def gaps(self, step: float, longest: float | None) -> list[tuple[float, float]]:
        """The open spans of time that have no value, those before and after the record included."""
        if not len(self.times):
            return [(-math.inf, math.inf)]
        edges = np.concatenate([[-math.inf], self.times, [math.inf]])
        # The upper quartile, so that a logger with an uneven beat has no gaps everywhere.
        usual = np.quantile(np.diff(self.times), 0.75) if self.interval else 0.0
        limit = longest * (1 + ROUNDING) if longest else GAP * max(usual, step)
        at = np.flatnonzero(np.diff(edges) > limit)
        return list(zip(edges[at].tolist(), edges[at + 1].tolist(), strict=True))

    def between(self, start: float, end: float) -> "Channel":
        """The part that covers a span of time."""
        first = np.searchsorted(self.times, start, "right") - 1
        part = slice(first, np.searchsorted(self.times, end) + 1)
        return Channel(self.times[part], self.values[part])

    def smoothed(self, window: float) -> "Channel":
        """The rolling mean over the last `window` seconds, or over what there is so far."""
        if not window:
            return self
        sums = np.cumsum(np.append(0.0, self.values - self.values[0]))
        first = np.searchsorted(self.times, self.times - window * (1 - ROUNDING), "right")
        end = np.arange(1, len(sums))
        return Channel(self.times, self.values[0] + (sums[end] - sums[first]) / (end - first))

    def at(self, grid: Array) -> Array:
        """The values at these times, interpolated."""
        return np.interp(grid, self.times, self.values)

    def means(self, grid: Array, step: float) -> Array:
        """The mean over the step that starts at each time, if every value holds until the next."""
        times = np.append(self.times, max(self.times[-1], grid[-1]) + 2 * step)
        areas = np.cumsum(np.append(0.0, (self.values - self.values[0]) * np.diff(times)))
        means = np.diff(np.interp(np.append(grid, grid[-1] + step), times, areas)) / step
        return np.asarray(self.values[0] + means).clip(self.values.min(), self.values.max())


@dataclass(frozen=True)
class Record:
    """One file, or one group of its rows, for as long as its time rises."""

    name: str
    group: str
    states: Sequence[Channel]
    inputs: Sequence[Channel]
    longest_gap: float | None = None

    def spans(self, step: float) -> list[tuple[float, float]]:
        """The spans of time in which no column has a gap."""
        gaps = sorted(
            {
                gap
                for channel in (*self.states, *self.inputs)
                for gap in channel.gaps(step, self.longest_gap)
            }
        )
        spans, covered = [], -math.inf
        for start, end in gaps:
            if start >= covered > -math.inf:
                spans.append((covered, start))
            covered = max(covered, end)
        return spans

    def trips(self, step: float, smoothing: float) -> Iterator[Trip]:
        """A trip for each span. States are read at each step, and inputs averaged over it."""
        spans = self.spans(step)
        for start, end in spans:
            grid = start + step * np.arange(int((end - start) / step + ROUNDING) + 1)
            states, inputs = (
                [channel.between(start, end).smoothed(smoothing) for channel in channels]
                for channels in (self.states, self.inputs)
            )
            yield Trip(
                self.name if len(spans) == 1 else f"{self.name} from {start:.10g} s",
                self.group,
                start,
                np.column_stack([channel.at(grid) for channel in states]),
                np.column_stack([channel.means(grid, step) for channel in inputs]),
            )


def coarsest_interval(records: Sequence[Record]) -> float:
    """The longest usual interval of any state, among the records with enough values to tell."""
    channels = [channel for record in records for channel in record.states]
    telling = [channel for channel in channels if len(channel.times) > 5] or channels
    return max(channel.interval for channel in telling)


def usual_step(records: Sequence[Record]) -> float:
    """The paper's 10 s; the data's own interval if that is longer; less for a short record."""
    coarsest = coarsest_interval(records)
    duration = sum(len(record.states[0].times) * record.states[0].interval for record in records)
    round_steps = (PAPER_STEP / 10**power / part for power in range(12) for part in (1, 2, 5))
    usable = itertools.takewhile(lambda step: step > 0.98 * coarsest, round_steps)
    own = float(f"{coarsest:.12g}") or PAPER_STEP
    steps: list[float] = list(usable)
    if not steps or steps[-1] > 1.02 * coarsest:  # a logger's jitter does not make a new rate
        steps.append(own)
    return next((step for step in steps if duration / step >= ENOUGH_SAMPLES), steps[-1])
