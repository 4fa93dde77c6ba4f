"""Takes the outputs of a plant with its own step as linear between those steps.

The run holds them in between, and so does the trace. To a metric, that staircase would be half a
step late.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from cosim.metrics.between_rows import Rows
from cosim.metrics.jumps import reads_of, value_of
from cosim.metrics.within_steps import Sides, smooth_outputs
from cosim.plan import Job, Plant, Steps
from cosim.trace import Array, Trace


def skipping_plants(job: Job) -> list[Plant]:
    """Those that are not stepped to every instant."""
    times = [*job.periods, *(sensor.delay for sensor in job.sensors)]
    return [one for one in job.plants if one.step and any(time % one.step for time in times)]


class _Arrivals:
    """When a plant's recent steps ended, and its continuous outputs then."""

    def __init__(self, plant: Plant, job: Job, sides: Sides) -> None:
        assert plant.step
        self.plant, self._step = plant, plant.step
        self.signals, self._sides = smooth_outputs(plant), sides
        self._kept = ["time", *sides.signals]
        self._inputs = [source.signal for source in job.inputs]
        changes = (x for one in job.inputs if isinstance(one, Steps) for x in one.changes)
        self._ramp_ends = [t for x in changes if x.begins < x.time for t in (x.begins, x.time)]
        self._before: dict[str, float] = {}
        self._knots = np.empty((len(self._kept), 0))
        """The times, and then a row for each signal."""

    @property
    def latest(self) -> float:
        """The end of its latest step."""
        return float(self._knots[0, -1])

    def add(self, block: Trace) -> None:
        """Take the next instants."""
        step, time = self._step, block.time
        grid = np.rint(time / float(step)) * step.numerator / step.denominator
        arrived = np.isclose(time, grid, rtol=1e-14, atol=0)
        if not self.plant.fixed_step:
            arrived |= self._splits(block)
        knots = [block[signal][arrived] for signal in self._kept]
        self._knots = np.hstack([self._knots, knots])

    def _splits(self, block: Trace) -> NDArray[np.bool_]:
        """Where an event ends a step early. If the outputs move there, that alone shows it."""
        steps = [t for signal in self._inputs for t in block.steps_of(signal)]
        found = np.isin(block.time, [*self._ramp_ends, *steps])
        for signal in (*self._kept[1:], *block.held.intersection(self._inputs)):
            values = block[signal]
            found |= np.diff(values, prepend=self._before.get(signal, values[0])) != 0
            self._before[signal] = values[-1]
        return found

    def take(self, time: Array) -> dict[str, Array]:
        """The outputs at some instants. Earlier ones are not asked for after that."""
        known, ends = dict(zip(self._kept, self._knots, strict=True)), self._knots[0]
        self._knots = self._knots[:, ends.searchsorted(time[-1], "right") - 1 :]
        if self._sides:
            return self._sides.outputs(known, time)
        return {signal: np.interp(time, ends, known[signal]) for signal in self.signals}


class BetweenSteps:
    """Keeps each block until all plants have stepped past it, and then fills in their outputs.

    Formulas of those are computed anew, but for any that a plant reads: it got them as they are.
    """

    def __init__(self, job: Job, sides: Mapping[str, Sides]) -> None:
        self._plants = [_Arrivals(one, job, sides[one.name]) for one in skipping_plants(job)]
        self._job = job
        self._applied = {link.signal for plant in job.plants for link in plant.inputs.values()}
        anew = (one for one in job.formulas if one.signal not in self._applied)
        self._formulas = [(one, reads_of(one)) for one in anew]
        self._waiting: deque[tuple[Trace, Rows]] = deque()
        self._end = 0.0

    def add(self, block: Trace, rows: Rows) -> Iterator[tuple[Trace, Rows]]:
        """Take the next instants, and give the blocks that they complete."""
        for plant in self._plants:
            plant.add(block)
        self._waiting.append((block, rows))
        self._end = float(block.time[-1])
        return self._up_to(min(plant.latest for plant in self._plants))

    def rest(self) -> Iterator[tuple[Trace, Rows]]:
        """The blocks that are left at the end."""
        return self._up_to(self._end)

    def remarks(self) -> Iterator[str]:
        """Where metrics still see outputs held."""
        if names := self._metrics_of_held_outputs():
            yield (
                f"{', '.join(names)}: a sensor, or a formula that a plant reads, passes on outputs "
                "that are held between a plant's steps, and so half a step late; shorten its `step`"
            )
        for one in self._plants:
            if one.plant.fixed_step and one.signals and one.latest < self._end:
                yield (
                    f"metrics take the outputs of plant {one.plant.name!r} as held from "
                    f"{one.latest:g} s, since the run ended within its step"
                )

    def _metrics_of_held_outputs(self) -> list[str]:
        job = self._job
        readings = {one.measured: [one.signal] for one in job.sensors}
        formulas = {one.signal: reads_of(one) for one in job.formulas}
        reads = readings | formulas | {one.signal: list(one.needs) for one in job.series}

        def downstream(signals: set[str]) -> set[str]:
            while more := {x for x, its in reads.items() if signals.intersection(its)} - signals:
                signals = signals | more
            return signals

        following = downstream({x for plant in self._plants for x in plant.signals})
        held = downstream(following & (readings.keys() | formulas.keys() & self._applied))
        measures = {name: one.compute for name, one in job.metrics.items() if one.compute}
        return [name for name, one in measures.items() if held.intersection(one.needs)]

    def _up_to(self, time: float) -> Iterator[tuple[Trace, Rows]]:
        while self._waiting and self._waiting[0][0].time[-1] <= time:
            block, rows = self._waiting.popleft()
            yield self._filled(block), rows

    def _filled(self, block: Trace) -> Trace:
        new = {x: row for plant in self._plants for x, row in plant.take(block.time).items()}
        for formula, reads in self._formulas:
            if not new.keys().isdisjoint(reads):
                values = value_of(formula, {**block.columns, **new})
                new[formula.signal] = np.where(np.isfinite(values), values, block[formula.signal])
        return replace(block, columns={**block.columns, **new})
