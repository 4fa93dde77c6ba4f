"""Notices where a result hangs on what a plant's outputs do between two readings.

Metrics take a straight line there, which is a guess. The run is then repeated with closer readings,
and what stays in doubt gets a note.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from cosim.metrics.doubts import IntegralDoubt, ShapeDoubt, Strides
from cosim.metrics.integrands import TOTALS, Consequences, Integrand, integrands_of
from cosim.metrics.measures import change, ends_of, final
from cosim.metrics.reduction import Reduction
from cosim.metrics.within_steps import gap_at, smooth_outputs
from cosim.plan import Job, Plant
from cosim.plan.job import CloseReading, Measure
from cosim.trace import Array, Trace, joined

ALIKE = 5.0
"""A move is resolved if the step before it or after it has the same slope, within this factor."""
REST = 0.1
"""Beside a step, a signal rests if it has at most this share of its slope."""
FINEST = 2e-3
"""Of a step: no repeat tells what an output does in a shorter time."""


class _Watch:
    """Over the outputs of one plant, and all that follows from them."""

    def __init__(self, job: Job, plant: Plant, measures: Mapping[str, Measure]) -> None:
        smooth = smooth_outputs(plant)
        formulas = Consequences(job, smooth)

        def outputs_of(*signals: str) -> list[str]:
            return sorted(formulas.sources(signals).intersection(smooth))

        self.integrals = {
            one: IntegralDoubt(one, outputs, formulas)
            for measure in measures.values()
            for one in integrands_of(measure)
            if (outputs := outputs_of(*one.signals))
        }
        finest = max(FINEST * float(job.step), 2 * float(plant.grain or 0))
        is_divisible = finest < job.step and not (plant.step or plant.fmu.refuses_nudges)
        self.doubts: list[IntegralDoubt | ShapeDoubt] = [*self.integrals.values()]
        read = formulas.sources(x for one in self.integrals for x in one.signals)
        self._outputs = read.intersection(smooth)
        for reader in _readers_of_shapes(job, measures.values()) if is_divisible else ():
            for output in outputs_of(*reader.needs):
                is_direct = bool(plant.direct.get(output))
                self.doubts.append(ShapeDoubt(output, reader, finest, is_direct=is_direct))
                self._outputs.add(output)
        self._given = _given(job) if is_divisible and self.doubts else None
        self._signals = [*read.union(self._outputs, self._given or ()) - {"time"}]
        self._gap = 4 * gap_at(job, float(job.warm_up + job.duration))
        self._last: Trace | None = None
        self._waiting = np.full((2, 1 + len(self._signals), 1), np.nan)
        """The last steps, as far as they lack a neighbour: by end, by signal and by step."""

    def add(self, block: Trace) -> None:
        """The two sides of a jump, within a gap of each other, make no step."""
        block = replace(block, columns={x: block[x] for x in ("time", *self._signals)})
        block = joined([self._last, block]) if self._last else block
        self._last, time = joined([block.part(slice(-1, None))]), block.time
        ends = np.array([(time[:-1], time[1:]), *(ends_of(block, x) for x in self._signals)])
        self._judge(ends.swapaxes(0, 1).compress(np.diff(time) > self._gap, axis=2))

    def finish(self) -> None:
        self._judge(np.full_like(self._waiting[:, :, :1], np.nan))

    def _judge(self, new: Array) -> None:
        known = np.concatenate([self._waiting, new], axis=2)
        self._waiting = known[:, :, -2:].copy()
        if known.shape[2] < 3:
            return
        start, end = (dict(zip(("time", *self._signals), side, strict=True)) for side in known)
        is_stirred = np.isnan(end["time"][:-2]) & (self._given is not None)
        for signal in self._given or ():
            is_stirred |= start[signal][1:-1] != end[signal][:-2]
        inner = ({x: values[1:-1] for x, values in side.items()} for side in (start, end))
        steps = Strides(next(inner), next(inner), is_stirred, {}, {})
        for output in self._outputs:
            slopes = (end[output] - start[output]) / (end["time"] - start["time"])
            squares = slopes * slopes
            are_alike = ALIKE * slopes[1:] * slopes[:-1] > np.maximum(squares[1:], squares[:-1])
            steps.is_unlike[output] = ~(are_alike[1:] | are_alike[:-1]) & (squares[1:-1] > 0)
            least = np.fmin(squares[2:], squares[:-2])
            steps.is_sudden[output] = steps.is_unlike[output] & ~(least >= REST**2 * squares[1:-1])
        for doubt in self.doubts:
            doubt.add(steps)


class Roughness:
    """Watches all outputs that metrics and requirements read, be it through formulas."""

    def __init__(self, job: Job, measures: Mapping[str, Measure]) -> None:
        watches = {x.name: _Watch(job, x, measures) for x in job.plants} if job.coupling else {}
        self._job = job
        self._watches = {name: watch for name, watch in watches.items() if watch.doubts}
        self._metrics: dict[Integrand, list[str]] = defaultdict(list)
        for name, measure in measures.items():
            for integrand in integrands_of(measure):
                self._metrics[integrand].append(name)

    def add(self, readings: Mapping[str, Trace]) -> None:
        """Take the next instants, with those at which each plant was read besides."""
        for name, watch in self._watches.items():
            watch.add(readings[name])

    def finish(self) -> tuple[CloseReading | None, list[str]]:
        """How to read the plants in a repeat, if that may help, and a remark on each doubt."""
        watches, remarks = self._watches.values(), {}
        for watch in watches:
            watch.finish()
            for integrand, integral in watch.integrals.items():
                if (time := integral.time()) is not None:
                    remarks[integrand] = (
                        f"{', '.join(self._metrics[integrand])} may be far off: "
                        f"{integrand.signals[0]} moves within a single step, as from {time:g} s, "
                        "and counts as a straight line there; shorten `step`"
                    )
        return self._closer(), [*remarks.values()]

    def _closer(self) -> CloseReading | None:
        """To follow slight changes may take 40 times the steps. So only a second repeat does."""
        watches, done = self._watches.values(), self._job.close_reading
        doubts = (x for one in watches for x in (one.integrals.values() if done else one.doubts))
        spans = [span for doubt in doubts if (span := doubt.span_in_doubt())]
        if not spans or (done and done.has_slight_changes):
            return None
        starts, stops = zip(*spans, *([done[:2]] if done else []), strict=True)
        margin = 2 * float(self._job.step)
        return CloseReading(min(starts) - margin, max(stops) + margin, bool(done))


def _readers_of_shapes(job: Job, measures: Iterable[Measure]) -> Iterator[Measure]:
    """Those whose result the two ends of a step do not bound, with the signals that this holds for.

    Users' functions are left out, since they see nothing within a step.
    """
    formulas = {one.signal for one in job.formulas}
    for measure in measures:
        if measure.function in TOTALS:
            yield replace(measure, needs=tuple(formulas.intersection(measure.needs)))
        elif isinstance(measure.function, Reduction) and measure.function not in (final, change):
            yield measure
    yield from (Measure(any, tuple(one.signals)) for one in job.requirements.values())


def _given(job: Job) -> set[str]:
    """What drives the plants from outside, and the formulas through which it does."""
    inputs = {link.signal for plant in job.plants for link in plant.inputs.values()}
    inputs |= Consequences(job, job.units).sources(inputs)
    return inputs - {"time"} - {link.signal for plant in job.plants for _, link in plant.outputs}
