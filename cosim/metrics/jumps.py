"""Finds the jumps and ramps of formulas, which count like those of a schedule."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cosim.formula import parse_formula
from cosim.formula.clock import switches_of
from cosim.formula.compiling import course_of
from cosim.plan import Formula, Job, Tracking
from cosim.plan.events import slight_change
from cosim.trace import Array, Event, Trace, joined
from cosim.units import Unit, any_unit

MOST_JUMPS = 1000
MOST_SEARCHED = 2**16
"""In a run with more instants, ramps are searched on a coarser grid."""
AT_ONCE = 1e-4
"""As a share of `step`: two instants so near each other are the sides of a jump."""


class Switch(NamedTuple):
    """A comparison or a remainder in a formula."""

    code: str
    signals: tuple[tuple[int, str], ...]
    """What it reads, each with its position in the formula."""
    scheduled: bool
    """Whether the clock and the inputs decide it."""
    timed: bool

    def states(self, columns: Mapping[str, Array]) -> Array:
        """At each row, a number that changes when it switches."""
        return course_of(self.code, {n: columns[one] for n, one in self.signals})


class Jumps:
    """Tells where formulas jump. Those of a *driver*, and its ramps, are events too.

    A driver is a formula that a plant or a controller reads, or that is a setpoint.
    """

    def __init__(self, job: Job, end: float) -> None:
        self._job, self._end = job, end
        self._reads = {one.signal: reads_of(one) for one in job.formulas}
        self.drivers = set(_drivers(job))
        self._sources: dict[str, set[str]] = {}
        """For each formula, all that it depends on, itself included."""
        self._switches: dict[str, set[Switch]] = {}
        """For each formula, those in it or upstream that it is watched for."""
        self.crossings: set[Switch] = set()
        """Those that the plants decide, and that may so come between two instants."""
        self._follow_formulas()
        self._found: list[Event] = []
        self._moved: dict[Event, float] = {}
        """The times of those that have proved to lie between two instants."""
        self._counts = Counter[str]()
        self._previous: Trace | None = None

    def _follow_formulas(self) -> None:
        given = {"time", *(one.signal for one in self._job.inputs), *self._reads}
        found: dict[str, set[Switch]] = {}

        def sources(signals: Iterable[str]) -> set[str]:
            return set().union(*(self._sources.get(one, {one}) for one in signals))

        for formula in self._job.formulas:
            signal, reads = formula.signal, self._reads[formula.signal]
            self._sources[signal] = sources([signal, *reads])
            found[signal] = own = set().union(*(found.get(one, ()) for one in reads))
            for code, positions in switches_of(formula.code):
                read = {position: reads[position] for position in sorted(positions)}
                if deciding := sources(read.values()):
                    own.add(Switch(code, (*read.items(),), deciding <= given, "time" in deciding))
            self._switches[signal] = {x for x in own if x.timed or signal in self.drivers}
        job = self._job
        self.crossings = {x for own in found.values() for x in own if not x.scheduled}
        for plant in job.plants if job.coupling is None else ():  # which gets them at the instants
            self.crossings.difference_update(
                *(found.get(x.signal, ()) for x in plant.inputs.values())
            )

    def marked(self, block: Trace) -> Trace:
        """The next instants, with their jumps, and with all events so far."""
        steps: dict[str, list[float]] = defaultdict(list)
        for change in (*block.events, *(x for one in self._job.inputs for x in one.changes)):
            steps[change.signal] += [change.time] if change.begins == change.time else []
        jumps = {x: np.array(times) for x, times in steps.items() if x not in block.held}
        if not self._reads:
            return replace(block, jumps=jumps)
        if self._previous is None:
            self._found += self._ramps(block)
        recent = joined([self._previous, block]) if self._previous else block
        self._previous = joined([recent.part(slice(-2, None))])
        is_new = recent.time >= block.time[0]
        for signal, switches in self._switches.items():
            jumps[signal] = np.array([t for x in self._sources[signal] for t in steps.get(x, ())])
            planned = {one for one in switches if one.scheduled}
            for kind in filter(None, (planned, switches - planned)):
                rows = np.flatnonzero(_jumping(signal, kind, recent.columns) & is_new)
                jumps[signal] = np.append(jumps[signal], recent.time[rows])
                if kind is planned and signal in self.drivers:
                    self._found += self._steps(signal, rows, recent)
        in_time = [one for one in self._found if one.time < self._end]
        is_last = bool(np.isclose(block.time[-1], self._end, rtol=1e-12))
        late = any(one.is_step and one.time >= self._end for one in self._found)
        return replace(
            block,
            events=tuple(sorted([*block.events, *in_time])),
            ends_on_step=block.ends_on_step or (is_last and late),
            jumps=jumps,
        )

    def resolved(self, block: Trace, wider: Trace) -> Trace:
        """`wider` has more instants than a marked block. Move each jump to where they show it."""
        jumps, time = dict(wider.jumps), wider.time
        for signal, switches in self._switches.items() if wider is not block else ():
            if not len(marks := np.intersect1d(jumps[signal], block.time)):
                continue
            switched = _switched(switches, wider.columns)
            inputs = self._sources[signal] - self._reads.keys()
            steps = [t for one in inputs for t in block.steps_of(one)]
            marks = marks[~switched[time.searchsorted(marks)] & ~np.isin(marks, steps)]
            is_sudden = np.diff(time, prepend=-np.inf) < AT_ONCE * float(self._job.step)
            found = time[switched & is_sudden]
            since = np.append(-np.inf, block.time)[block.time.searchsorted(marks)]
            firsts = np.append(found, np.inf)[found.searchsorted(since, "right")]
            moves = {x: y for x, y in zip(marks.tolist(), firsts.tolist(), strict=True) if y < x}
            jumps[signal] = np.setdiff1d(jumps[signal], [*moves])
            events = (one for one in block.events if one.signal == signal and one.time in moves)
            self._moved |= {one: moves[one.time] for one in events if one.is_step}
        return replace(wider, jumps=jumps, events=retimed(wider.events, self._moved))

    def shown(self, time: float) -> float:
        """An event's time, without the digits that only tell the sides of its jump apart."""
        return tidy_time(time) if time in self._moved.values() else time

    def _unit(self, signal: str) -> Unit | None:
        return any_unit(self._job.units[signal]) if self._job.units[signal] else None

    def _steps(self, signal: str, rows: NDArray[np.intp], block: Trace) -> Iterator[Event]:
        room = max(MOST_JUMPS - self._counts[signal], 0)
        self._counts[signal] += len(rows)
        for row in rows[:room]:
            time, (old, new) = float(block.time[row]), block[signal][row - 1 : row + 1].tolist()
            slight = abs(new - old) <= slight_change(max(abs(old), abs(new)), self._unit(signal))
            yield Event(time, time, signal, new, abs(new - old), bool(slight))

    def _ramps(self, first: Trace) -> Iterator[Event]:
        """Those that the time causes, with all other signals held at their first values."""
        timed = [one for one in self._job.formulas if "time" in self._sources[one.signal]]
        drivers = [one.signal for one in timed if one.signal in self.drivers]
        if not drivers:
            return
        from cosim.plan.logged_steps import steps_in  # few runs get here

        step = self._job.step
        count = round(self._end / step)
        times = np.arange(0, count + 1, 1 + count // MOST_SEARCHED, dtype=float)
        times = times * step.numerator / step.denominator
        columns = {x: np.broadcast_to(first[x][0], len(times)) for x in first.columns}
        columns["time"] = times
        for one in (x for x in timed if any(x.signal in self._sources[y] for y in drivers)):
            operands = dict(enumerate(columns[signal] for signal in self._reads[one.signal]))
            columns[one.signal] = one.to_signal(course_of(one.code, operands))
        for signal in (one for one in drivers if np.isfinite(columns[one]).all()):
            values = columns[signal]
            moves = np.diff(values, prepend=values[0])
            moves[_jumping(signal, self._switches[signal], columns)] = 0
            smooth = values[0] + moves.cumsum()
            for ramp in steps_in(signal, times, smooth, True, self._unit(signal)):
                yield replace(ramp, value=float(np.interp(ramp.time, times, values)))

    def remarks(self) -> Iterator[str]:
        """One for each formula that jumps too often."""
        for signal in (one for one, count in self._counts.items() if count > MOST_JUMPS):
            yield f"only the first {MOST_JUMPS} jumps of {signal} are events"


def tidy_time(seconds: float) -> float:
    """So rounded that both sides of a jump have the same."""
    return float(f"{seconds:.10g}")


def time_between(start: float, end: float) -> float:
    """From one instant to a later one, of which either may be the side of a jump."""
    return round(max(tidy_time(end) - tidy_time(start), 0.0), 9)


def retimed(events: tuple[Event, ...], times: Mapping[Event, float]) -> tuple[Event, ...]:
    """With some steps at other times."""
    moved = (replace(x, time=times[x], begins=times[x]) if x in times else x for x in events)
    return tuple(sorted(moved)) if times else events


def _switched(switches: Collection[Switch], columns: Mapping[str, Array]) -> NDArray[np.bool_]:
    switched = np.zeros(len(columns["time"]), bool)
    for switch in switches:
        states = switch.states(columns)
        switched[1:] |= states[1:] != states[:-1]
    return switched


def _jumping(
    signal: str, switches: Collection[Switch], columns: Mapping[str, Array]
) -> NDArray[np.bool_]:
    """For each row, whether a switch has changed, and the signal has not just kept its pace."""
    switched = _switched(switches, columns)
    moves = np.diff(columns[signal], prepend=columns[signal][0])
    goes_on = np.isclose(moves, np.roll(moves, 1), rtol=0.1, atol=0) & ~np.roll(switched, 1)
    return np.asarray(switched & (moves != 0) & ~goes_on)


def reads_of(formula: Formula) -> list[str]:
    """The signal at each position in its code."""
    links, names = iter(formula.operands), parse_formula(formula.text).signals
    return [name if name == "time" else next(links).signal for name in names]


def value_of(formula: Formula, columns: Mapping[str, Array]) -> Array:
    """At each row of its operands. It is infinite where it has none."""
    operands = dict(enumerate(columns[signal] for signal in reads_of(formula)))
    return np.asarray(formula.to_signal(course_of(formula.code, operands)))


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
