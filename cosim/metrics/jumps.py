"""Finds the jumps of formulas of time, which are events like the steps of a schedule."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, NoReturn

import numpy as np

from cosim.formula import compile_formula, parse_formula
from cosim.formula.compiling import switches_of
from cosim.plan import Job, Tracking
from cosim.plan.events import slight_change
from cosim.trace import Array, Event, Trace, joined
from cosim.units import any_unit

MOST_JUMPS = 1000


class _Switch(NamedTuple):
    """A comparison or a remainder in a formula, which the scenario's clock decides."""

    code: str
    signals: tuple[tuple[int, str], ...]
    """What it reads, each with its position in the formula."""

    def states(self, block: Trace) -> Array:
        """Its value at each instant. Where it has none, the formula guards against that."""

        def fail(error: Exception) -> NoReturn:
            raise error

        function = compile_formula(self.code, [position for position, _ in self.signals], fail)

        def state(*values: float) -> float:
            try:
                return function(*values)[0]
            except (ArithmeticError, ValueError):
                return math.inf

        columns = (block[signal].tolist() for _, signal in self.signals)
        return np.fromiter(map(state, *columns), float, len(block))


class Jumps:
    """Watches the formulas that plants or controllers read, and those that are setpoints."""

    def __init__(self, job: Job, end: float) -> None:
        self._end = end
        switches = _switches(job)
        self._watched = {x: switches[x] for x in _drivers(job) if switches.get(x)}
        self._found: list[Event] = []
        self._counts = Counter[str]()
        self._previous: Trace | None = None

    def marked(self, block: Trace) -> Trace:
        """The next instants, with all jumps so far among their events."""
        if not self._watched:
            return block
        overlapping = joined([self._previous, block]) if self._previous else block
        self._previous = joined([block.part(slice(-1, None))])
        for signal, switches in self._watched.items():
            if self._counts[signal] <= MOST_JUMPS:
                self._found += self._jumps(signal, switches, overlapping)
        in_time = [one for one in self._found if one.time < self._end]
        return replace(
            block,
            events=tuple(sorted([*block.events, *in_time])),
            ends_on_step=block.ends_on_step or len(in_time) < len(self._found),
        )

    def _jumps(self, signal: str, switches: set[_Switch], block: Trace) -> Iterator[Event]:
        states, values = np.array([one.states(block) for one in switches]), block[signal]
        switched = (states[:, 1:] != states[:, :-1]).any(axis=0)
        rows = 1 + np.flatnonzero(switched & (values[1:] != values[:-1]))
        room = MOST_JUMPS - self._counts[signal]
        self._counts[signal] += len(rows)
        unit = any_unit(block.units[signal]) if block.units[signal] else None
        for row in rows[:room]:
            time, (old, new) = float(block.time[row]), values[row - 1 : row + 1].tolist()
            slight = abs(new - old) <= slight_change(max(abs(old), abs(new)), unit)
            yield Event(time, time, signal, new, abs(new - old), bool(slight))

    def remarks(self) -> Iterator[str]:
        """One for each formula that jumps too often."""
        for signal in (one for one, count in self._counts.items() if count > MOST_JUMPS):
            yield f"only the first {MOST_JUMPS} jumps of {signal} are events"


def _switches(job: Job) -> dict[str, set[_Switch]]:
    """For each formula, those in it or upstream that read the time, and else only inputs."""
    scheduled, timed = {"time", *(one.signal for one in job.inputs)}, {"time"}
    found: dict[str, set[_Switch]] = {}
    for formula in job.formulas:
        links = iter(formula.operands)
        names = parse_formula(formula.text).signals
        reads = [name if name == "time" else next(links).signal for name in names]
        found[formula.signal] = own = set().union(*(found.get(one, ()) for one in reads))
        for code, positions in () if timed.isdisjoint(reads) else switches_of(formula.code):
            read = {position: reads[position] for position in sorted(positions)}
            if scheduled.issuperset(read.values()) and not timed.isdisjoint(read.values()):
                own.add(_Switch(code, tuple(read.items())))
        if scheduled.issuperset(reads):
            scheduled.add(formula.signal)
        if not timed.isdisjoint(reads):
            timed.add(formula.signal)
    return found


def _drivers(job: Job) -> Iterator[str]:
    """The signals that a run responds to, or is held against."""
    yield from (link.signal for plant in job.plants for link in plant.inputs.values())
    yield from (link.signal for control in job.controls for link in control.reads)
    yield from (sensor.signal for sensor in job.sensors)
    copied = {one.signal: one.copy_of for one in job.series}
    for measure in (metric.compute for metric in job.metrics.values() if metric.compute):
        for tracking in (one for one in measure.arguments if isinstance(one, Tracking)):
            if isinstance(tracking.setpoint, str):
                yield copied.get(tracking.setpoint) or tracking.setpoint
