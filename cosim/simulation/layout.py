"""Where each signal of a job lives in the engine's row, and the way from rows to a trace."""

import copy
import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from mmap import mmap
from typing import Any

import numpy as np

from cosim.engine.memory import CLOCK, FINISHED, LONGEST_BURST, ROWS, Memory, size_of
from cosim.engine.parts import Tap
from cosim.formula import parse_formula
from cosim.plan import Job, Link, PythonLaw, Samples, Steps
from cosim.simulation.logbook import Logbook, logbook_size
from cosim.trace import Array, Event, Trace
from cosim.units import SAME, Affine


def is_fed(source: Steps | Samples) -> bool:
    """Whether an input is a function of time, rather than a few steps."""
    return isinstance(source, Samples) or any(one.begins < one.time for one in source.changes)


class Layout:
    """The slots of a job: the clock, each plant's outputs, the feed, the rest, then `records`.

    Within each group, the signals that plants read come first and in the order of reading, which
    often lets a plant take its inputs straight from the row.
    """

    def __init__(self, job: Job) -> None:
        self.job = job
        self.slots = {"time": CLOCK}
        self.stored: dict[str, Affine] = {}
        """From what a slot holds to the signal's unit, where the two differ."""
        self.blocks = ["the run"]
        """A name for each block, by the number that the engine announces."""
        self.writers: dict[str, int] = {}
        read = [link.signal for plant in job.plants for link in plant.inputs.values()]
        self._rank = {signal: rank for rank, signal in enumerate(dict.fromkeys(read))}

        self.outputs = []
        for plant in job.plants:
            self.stored.update({link.signal: link.to_signal for _, link in plant.outputs})
            signals = [link.signal for _, link in plant.outputs]
            self._block(f"plant {plant.name!r}", signals)
            self.outputs.append(self._place(signals))
        self.fed = self._place([source.signal for source in job.inputs if is_fed(source)])
        for formula in job.formulas:
            self._block(f"the formula for {formula.signal!r}", [formula.signal])
        for sensor in job.sensors:
            self._block(f"the sensor on {sensor.signal!r}", [sensor.measured])
        for control in job.controls:
            self._block(f"controller {control.name!r}", [link.signal for link in control.writes])
        rest = [*self.writers, *(source.signal for source in job.inputs)]
        self._place([signal for signal in rest if signal not in self.slots])
        self.checked = len(self.slots)
        laws = [control.law for control in job.controls if isinstance(control.law, PythonLaw)]
        self._place([column for law in laws for _, column in law.records])
        clamped = next((control.clamped for control in job.controls if control.clamped), None)
        self.clamping = self._place([clamped, f"the end of {clamped}"] if clamped else [])
        """The clamped time, which is booked a period ahead, and when that booking ends."""

        self._spare = logbook_size(job)
        self.size = self.size_with(self.row_count)

    @cached_property
    def row_count(self) -> int:
        """Of a run that comes to the job's end."""
        return math.ceil(self.job.duration / self.job.sample_period) + 1

    def size_with(self, rows: int) -> int:
        """The bytes that a run's memory takes up to the end of some rows."""
        return size_of(len(self.slots), rows, self._spare)

    def changed(self, changes: Mapping[str, Any]) -> "Layout":
        """The same slots for the job as it turned out, with other inputs or another end."""
        if not changes:
            return self
        layout = copy.copy(self)
        layout.job = replace(self.job, **changes)
        for name in "row_count", "_events":
            vars(layout).pop(name, None)
        return layout

    def _block(self, name: str, writes: list[str]) -> None:
        for signal in writes:
            self.writers.setdefault(signal, len(self.blocks))
        self.blocks.append(name)

    def _place(self, signals: list[str]) -> range:
        start = len(self.slots)
        for signal in sorted(signals, key=lambda signal: self._rank.get(signal, math.inf)):
            self.slots[signal] = len(self.slots)
        return range(start, len(self.slots))

    def reading(self, link: Link) -> Tap:
        """How a block gets a signal in its own unit."""
        stored = self.stored.get(link.signal, SAME)
        way = SAME if stored == link.to_signal else stored.then(link.to_signal.inverse())
        return Tap(self.slots[link.signal], way.scale, way.offset)

    def writing(self, link: Link) -> Tap:
        """How a block stores a signal that it has in its own unit."""
        return Tap(self.slots[link.signal], link.to_signal.scale, link.to_signal.offset)

    def memory(self, buffer: mmap | memoryview) -> Memory:
        """The engine's view of a buffer of `size` bytes, or of its start."""
        return Memory(buffer, len(self.slots), self.checked, self._spare)

    def copied(self, buffer: mmap | None) -> Memory:
        """A copy of as much of a run's memory as it can have filled; without one, a blank."""
        if buffer is None:
            return self.memory(memoryview(bytearray(self.size_with(0))))
        size = min(self.size, self.size_with(self.memory(buffer).header[ROWS] + LONGEST_BURST))
        return self.memory(np.frombuffer(buffer, np.uint8, size).copy().data)

    def trace(self, memory: Memory, count: int | None = None) -> Trace:
        """The first `count` rows, or all, as a trace that shares the memory."""
        job, rows = self.job, memory.rows()[:count]
        if not memory.header[FINISHED]:
            memory.header[FINISHED] = True
            ways = [self.stored.get(signal, SAME) for signal in self.slots]
            if any(way != SAME for way in ways):
                rows *= [way.scale for way in ways]
                rows += [way.offset for way in ways]
            if job.warm_up:
                period = job.sample_period
                times = np.arange(len(rows), dtype=float) * period.numerator / period.denominator
                rows[:, CLOCK] = np.minimum(times, float(job.duration))
            self._take_back_bookings(rows.T)
        trace = Logbook(job, memory.spare).told(self._trace_of(rows.T))
        return replace(trace, partial=True) if len(rows) < self.row_count else trace

    def block(self, slots: Array, rate: int, off_ticks: Iterable[tuple[int, float]] = ()) -> Trace:
        """Some instants as a trace, from an array for each slot, which it converts in place.

        `off_ticks` gives the position and the time of those that lie between two ticks.
        """
        for signal, way in self.stored.items():
            if way != SAME:
                slots[self.slots[signal]] = slots[self.slots[signal]] * way.scale + way.offset
        if self.job.warm_up:
            slots[CLOCK] = (np.rint(slots[CLOCK] * rate) - int(self.job.warm_up * rate)) / rate
        for position, time in off_ticks:
            slots[CLOCK, position] = time
        self._take_back_bookings(slots)
        return self._trace_of(slots)

    def _take_back_bookings(self, slots: Array) -> None:
        """Leave only the clamped time that has passed by each instant."""
        if self.clamping:
            booked, until = self.clamping
            slots[booked] = np.round(slots[booked] - np.maximum(slots[until] - slots[CLOCK], 0), 9)

    def _trace_of(self, slots: Array) -> Trace:
        job = self.job
        columns = {name: slots[self.slots[name]] for name in job.units if name in self.slots}
        units = {name: job.units[name] for name in columns}
        is_end = bool((slots[CLOCK, -1:] == float(job.duration)).any())
        ends_on_step = is_end and _ends_on_step(job)
        return Trace(columns, units, self._events, held_signals(job), ends_on_step=ends_on_step)

    @cached_property
    def _events(self) -> tuple[Event, ...]:
        return self.job.events


def held_signals(job: Job) -> frozenset[str]:
    """The signals that move in steps: commands, inputs without ramps, and formulas of those."""
    held = {link.signal for control in job.controls for link in control.writes}
    held.update(sensor.measured for sensor in job.sensors if sensor.period)
    for source in job.inputs:
        if not (source.linear if isinstance(source, Samples) else is_fed(source)):
            held.add(source.signal)
    for formula in job.formulas:
        timeless = "time" not in parse_formula(formula.text).signals
        if timeless and all(link.signal in held for link in formula.operands):
            held.add(formula.signal)
    return frozenset(held)


def _ends_on_step(job: Job) -> bool:
    changes = (one for source in job.inputs for one in source.changes)
    return any(change.is_step and change.time == float(job.duration) for change in changes)
