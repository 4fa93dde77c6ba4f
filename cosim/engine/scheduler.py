"""SimPy keeps the agenda; between its entries, the fastest parts run on by themselves.

The shortest period in a system is its *beat*. Every other period, and every list of events, is a
SimPy process that marks itself due when its time comes. SimPy breaks ties by the order of creation,
so those processes do no work: once all that share a tick have woken, one kernel does the work in
the fixed order.
"""

import io
from collections.abc import Iterable
from time import perf_counter

import numpy as np
import simpy
from simpy.events import ProcessGenerator

from cosim.engine.instants import Instants, Observer
from cosim.engine.kernel import Instant, Kernel, Kernels, NotFiniteError
from cosim.engine.memory import DOUBLE, ROWS, Memory
from cosim.engine.parts import Feed, System

LONGEST_BURST = 4096
CHECK_INTERVAL = 0.01
"""Seconds of wall time for which a NaN may go unnoticed; it is still traced to its origin."""


def run(system: System, memory: Memory, observe: Observer) -> None:
    """Run an initialised system from the start of its warm-up to its end, both included."""
    _Scheduler(system, memory, observe).run()


class _Scheduler:
    def __init__(self, system: System, memory: Memory, observe: Observer) -> None:
        self.system = system
        self.memory = memory
        self.instants = Instants(memory, observe)
        self.beat, *slower = sorted({system.sample, *system.periods})
        stream = io.BytesIO()
        self.feeder = system.feed and _Feeder(system.feed, stream, system.rate, self.beat)
        self.kernels = Kernels(system, memory, stream.readinto, self.instants.add)
        self.written: dict[Instant, tuple[Kernel, list[int]]] = {}
        self.reached = [-system.warm_up] * len(system.plants)
        self.checked, self.checked_at, self.burst = 0, perf_counter(), 16

        self.due: set[int] = set()
        self.event = False
        self.agenda = simpy.Environment(initial_time=-system.warm_up)
        for period in slower:
            self.agenda.process(self._clock(period))
        self.agenda.process(self._events(system.events))
        self.agenda.process(self._stops(system.feed.jumps if system.feed else (), events=True))
        self.agenda.process(self._stops([0, system.duration], events=False))

    def _clock(self, period: int) -> ProcessGenerator:
        yield self.agenda.timeout(-self.agenda.now % period)
        while True:
            self.due.add(period)
            yield self.agenda.timeout(period)

    def _events(self, events: Iterable[tuple[int, int, float]]) -> ProcessGenerator:
        for tick, slot, value in events:
            yield self.agenda.timeout(tick - self.agenda.now)
            self.memory.row[slot] = value
            self.event = True

    def _stops(self, ticks: Iterable[int], *, events: bool) -> ProcessGenerator:
        for tick in ticks:
            yield self.agenda.timeout(tick - self.agenda.now)
            self.event |= events

    def run(self) -> None:
        agenda, beat, sample = self.agenda, self.beat, self.system.sample
        first, last = -self.system.warm_up, self.system.duration
        only_beat = frozenset([beat])
        tick = first
        while True:
            while agenda.peek() == tick:
                agenda.step()
            if tick % beat == 0:
                self.due.add(beat)
            event = self.event or tick in (first, last)
            recorded = tick == last or (tick >= 0 and sample in self.due)
            due = frozenset(self.due)
            instant = Instant(due, event, tick == first, tick == last, recorded, tick >= 0)
            self._advance(range(tick, tick + 1), instant)
            if tick == last:
                return self._flush()
            self.due.clear()
            self.event = False

            instant = Instant(only_beat, recorded=tick >= 0 and sample == beat, observed=tick >= 0)
            beats = range(tick + beat - tick % beat, int(agenda.peek()), beat)
            count = 1 if tick % beat else self.burst  # a short step first, back onto the beat
            while beats:
                self._advance(beats[:count], instant)
                beats, count = beats[count:], self.burst
            tick = int(agenda.peek())

    def _advance(self, ticks: range, instant: Instant) -> None:
        """Do the same work at each of some evenly spaced ticks."""
        if instant not in self.written:
            plants = [n for n, plant in enumerate(self.system.plants) if instant.reaches(plant)]
            self.written[instant] = self.kernels.write(instant), plants
        kernel, plants = self.written[instant]
        for number in plants:
            self.kernels.sizes[number].value = (ticks[0] - self.reached[number]) / self.system.rate
            self.reached[number] = ticks[-1]
        if self.feeder:
            self.feeder.load(ticks)
        kernel(ticks)
        if instant.recorded:
            self.memory.header[ROWS] += len(ticks)
            if self.memory.header[ROWS] - self.checked >= self.burst:
                self._check()
            return
        if len(ticks) == self.burst < LONGEST_BURST:
            self.burst *= 2
        if self.instants.is_full:
            self._flush()

    def _flush(self) -> None:
        self._check()
        self.instants.flush(self.checked)

    def _check(self) -> None:
        """Look for NaN in the new rows, and choose how many to record before the next look."""
        rows = self.memory.header[ROWS]
        if self.memory.first_not_finite(self.memory.table[self.checked : rows]):
            raise NotFiniteError
        now = perf_counter()
        quick = now - self.checked_at < CHECK_INTERVAL
        self.burst = min(self.burst * 4, LONGEST_BURST) if quick else max(self.burst // 2, 1)
        self.checked, self.checked_at = rows, now


class _Feeder:
    """Computes a feed's rows ahead, many at a time, into a stream that the kernel reads."""

    def __init__(self, feed: Feed, stream: io.BytesIO, rate: int, beat: int) -> None:
        self.feed, self.stream, self.rate, self.beat = feed, stream, rate, beat
        self.row_bytes = DOUBLE * len(feed.slots)
        self.ahead = range(0)

    def load(self, ticks: range) -> None:
        """Position the stream at the row for the first of `ticks`."""
        if ticks[0] % self.beat:  # between two beats: its row goes behind the others
            self._compute(ticks, position=len(self.ahead))
        elif ticks[0] in self.ahead and ticks[-1] in self.ahead:
            self.stream.seek(self.row_bytes * self.ahead.index(ticks[0]))
        else:
            self.ahead = range(ticks[0], ticks[0] + max(len(ticks), 1024) * self.beat, self.beat)
            self._compute(self.ahead, position=0)

    def _compute(self, ticks: range, position: int) -> None:
        times = (ticks.start + ticks.step * np.arange(len(ticks), dtype=float)) / self.rate
        self.stream.seek(self.row_bytes * position)
        self.stream.write(self.feed.values(times).data)
        self.stream.seek(self.row_bytes * position)
