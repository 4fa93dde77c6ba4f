"""Notices where a result hangs on what a plant's outputs do between two readings.

Metrics take a straight line there, which is a guess. The run is then repeated with closer readings,
and what stays in doubt gets a note.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from cosim.metrics.answers import QuickAnswers
from cosim.metrics.doubts import MOST_STEPS, IntegralDoubt, ShapeDoubt, Strides, strays
from cosim.metrics.integrands import Consequences, Integrand, Span, integrands_of
from cosim.metrics.measures import change, ends_of, final
from cosim.metrics.reduction import Reduction
from cosim.metrics.within_steps import gap_at, smooth_outputs
from cosim.plan import Job, Plant
from cosim.plan.job import CloseReading, Measure, Stride, Turn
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
        self.shapes: list[ShapeDoubt] = []
        read = formulas.sources(x for one in self.integrals for x in one.signals)
        self._outputs = read.intersection(smooth)
        for reader in _readers_of_shapes(job, measures.values()) if is_divisible else ():
            for output in outputs_of(*reader.needs):
                is_direct = bool(plant.direct.get(output))
                self.shapes.append(ShapeDoubt(output, reader, finest, is_direct=is_direct))
                self._outputs.add(output)
        self.doubts: list[IntegralDoubt | ShapeDoubt | QuickAnswers]
        self.doubts = [*self.integrals.values(), *self.shapes]
        self._given = _given(job) if is_divisible and self.doubts else None
        self._answers = QuickAnswers(job, plant, finest)
        if self.shapes and not job.close_reading:
            self.doubts.append(self._answers)
            self._outputs.update(smooth)
            read.update(self._answers.inputs)
        self._signals = [*read.union(self._outputs, self._given or ()) - {"time"}]
        self._gap = 4 * gap_at(job, float(job.warm_up + job.duration))
        ranges, steps = job.close_reading[:2] if job.close_reading else ({}, ())
        by_output = {x: [one for one in steps if one.output == x] for x in self._outputs}
        self._on_trial = [(lines, ranges[x]) for x, lines in by_output.items() if lines]
        self.has_strayed = False
        self._last: Trace | None = None
        self._waiting = np.full((2, 1 + len(self._signals), 1), np.nan)
        """The steps that are yet to be judged, after one that is: by end, by signal and by step."""

    def add(self, block: Trace) -> None:
        """The two sides of a jump, within a gap of each other, make no step."""
        block = replace(block, columns={x: block[x] for x in ("time", *self._signals)})
        block = joined([self._last, block]) if self._last else block
        self.has_strayed |= any(strays(block, *one, self._gap) for one in self._on_trial)
        self._last, time = joined([block.part(slice(-1, None))]), block.time
        ends = np.array([(time[:-1], time[1:]), *(ends_of(block, x) for x in self._signals)])
        new = ends.swapaxes(0, 1).compress(np.diff(time) > self._gap, axis=2)
        self._judge()  # so that a run of one block is judged once
        self._waiting = np.concatenate([self._waiting, new], axis=2)

    def finish(self) -> None:
        beyond = np.full_like(self._waiting[:, :, :1], np.nan)
        self._waiting = np.concatenate([self._waiting, beyond], axis=2)
        self._judge()

    def doubtful_steps(self) -> Iterator[Stride]:
        for shape in self.shapes:
            yield from shape.steps()
            for start, end in self._answers.within(shape.span):
                yield Stride(start, end, shape.output, is_bent=False)

    def _judge(self) -> None:
        known, self._waiting = self._waiting, self._waiting[:, :, -2:].copy()
        if known.shape[2] < 3:
            return
        start, end = (dict(zip(("time", *self._signals), side, strict=True)) for side in known)
        is_stirred = np.isnan(end["time"][:-2]) & (self._given is not None)
        for signal in self._given or ():
            is_stirred |= start[signal][1:-1] != end[signal][:-2]
        inner = ({x: values[1:-1] for x, values in side.items()} for side in (start, end))
        is_unwatched = is_stirred & (start["time"][1:-1] == end["time"][:-2])
        steps = Strides(next(inner), next(inner), is_stirred, is_unwatched, {}, {}, {}, {})
        lengths = end["time"] - start["time"]
        for output in self._outputs:
            slopes = (end[output] - start[output]) / lengths
            squares = slopes * slopes
            are_alike = ALIKE * slopes[1:] * slopes[:-1] > np.maximum(squares[1:], squares[:-1])
            steps.surprise[output] = _surprise(slopes, lengths) * ~are_alike[1:]
            steps.is_unlike[output] = ~(are_alike[1:] | are_alike[:-1]) & (squares[1:-1] > 0)
            least = np.fmin(squares[2:], squares[:-2])
            steps.is_sudden[output] = steps.is_unlike[output] & ~(least >= REST**2 * squares[1:-1])
            is_braked = ALIKE**2 * squares[2:] < squares[1:-1]
            steps.stops_short[output] = steps.is_unlike[output] & is_braked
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

    @property
    def has_strayed(self) -> bool:
        """In a repeat, whether an output has left its straight line in a step that was in doubt."""
        return any(watch.has_strayed for watch in self._watches.values())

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
        integrals = [item for watch in watches for item in watch.integrals.items()]
        rough = [
            (x, one) for x, one in integrals if one.is_rough() or (not done and one.is_curved())
        ]
        shapes = [one for watch in watches for one in watch.shapes]
        bent = set() if done else {step for one in watches for step in one.doubtful_steps()}
        if not (rough or bent) or (done and done.turns is Turn.SLIGHT_CHANGE):
            return None
        outputs = {step.output for step in bent}.union(*(one.outputs for _, one in rough))
        ranges = {x: min((y.range for y in shapes if y.output == x), default=0) for x in outputs}
        spans = [integrand.span for integrand, _ in rough] + [(x.start, x.end) for x in bent]
        if done:
            span = self._around([done.span, *spans])
            return CloseReading({**ranges, **done.ranges}, done.steps, span, Turn.SLIGHT_CHANGE)
        are_all_listed = len({step.start for step in bent}) < MOST_STEPS
        turns = Turn.CORNER if rough else Turn.NONE if are_all_listed else Turn.JUMP
        return CloseReading(ranges, tuple(sorted(bent)), self._around(spans), turns)

    def _around(self, spans: Sequence[Span]) -> Span:
        margin = 2 * float(self._job.step)
        return min(x for x, _ in spans) - margin, max(x for _, x in spans) + margin


def _surprise(slopes: Array, lengths: Array) -> Array:
    """Of each inner step. A move that then stops short is one, even if it goes on from the last."""
    bends = np.abs(np.diff(slopes))
    stops = bends[1:] * (np.abs(slopes[1:-1]) > np.abs(slopes[2:]))
    alone = np.fmin(bends[1:], bends[:-1]) * lengths[1:-1]
    return np.asarray(np.fmax(alone, stops * np.minimum(lengths[1:-1], lengths[2:])))


def _readers_of_shapes(job: Job, measures: Iterable[Measure]) -> Iterator[Measure]:
    """Users' functions are left out, since they see nothing within a step."""
    for measure in measures:
        if isinstance(measure.function, Reduction) and measure.function not in (final, change):
            yield measure
    yield from (Measure(any, tuple(one.signals)) for one in job.requirements.values())


def _given(job: Job) -> set[str]:
    """What drives the plants from outside, and the formulas through which it does."""
    inputs = {link.signal for plant in job.plants for link in plant.inputs.values()}
    inputs |= Consequences(job, job.units).sources(inputs)
    return inputs - {"time"} - {link.signal for plant in job.plants for _, link in plant.outputs}
