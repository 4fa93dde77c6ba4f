"""SimPy keeps the agenda; between its entries, the fastest parts run on by themselves.

The shortest period in a system is its *beat*. Every period that is no multiple of it, and every
list of events, is a SimPy process that marks itself due when its time comes. SimPy breaks ties by
the order of creation, so those processes do no work: once all that share a tick have woken, one
kernel does the work in the fixed order. A table may jump a million times, so its feeder keeps
those ticks, and not SimPy.

The scheduler can pause at any tick. If something is due there, the instant is left *open*: plants
have arrived and inputs have changed, but no actor has acted. That is also where conditions are
looked at, and where other processes wake. If nothing is due, a pause leaves no mark on the run.
"""

import copy
import io
import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import simpy
from simpy.events import ProcessGenerator

from cosim.engine.bursts import Bursts
from cosim.engine.feeder import Feeder
from cosim.engine.instants import Instants
from cosim.engine.kernel import OFF_PERIOD, Instant, Kernel, Kernels, Look, NotFiniteError
from cosim.engine.memory import CLOCK, LONGEST_BURST, ROWS, RUNNING, Memory
from cosim.engine.parts import Probe, System, Tick
from cosim.engine.rhythm import Rhythm
from cosim.engine.stopping import StopError, tick_at
from cosim.engine.watch import Watch

MOST_ROUNDS = 1000
"""Of processes that wake each other at one instant."""

_instant = lru_cache(1024)(Instant)
_JUMP = Instant(frozenset(), event=True, observed=True)


class RestlessError(RuntimeError):
    """Processes keep changing each other's conditions, and time does not pass."""


class Position(NamedTuple):
    """The state of a scheduler, and of its memory, at a pause."""

    attributes: dict[str, object]
    reached: list[Tick]
    row: bytes
    rows: int
    between: int


_MOVING = (
    "tick",
    "end",
    "stopped_by",
    "latest",
    "off_ticks",
    "_due",
    "_event",
    "_prompted",
    "_open",
)


class Scheduler:
    """Takes an initialised system from the start of its warm-up to its end, in any pieces."""

    def __init__(
        self,
        system: System,
        memory: Memory,
        instants: Instants,
        agenda: simpy.Environment | None = None,
    ) -> None:
        """An `agenda` counts ticks from the start of the warm-up, and may take its time."""
        self.system, self.memory, self.instants = system, memory, instants
        self._rhythm, self._bursts = Rhythm(system), Bursts(memory, instants)
        self.beat = self._rhythm.beat
        stream = io.BytesIO()
        self.feeder = Feeder(system.feed, stream, system.rate, self.beat) if system.feed else None
        self._next_jump = self.feeder.next_jump if self.feeder else lambda _: math.inf
        self.kernels = Kernels(system, memory, stream.readinto, instants.between.write)
        self._reached = self.kernels.reached
        self._wholes: dict[tuple[Instant, tuple[Watch, ...]], tuple[Kernel, Sequence[int]]] = {}
        self._arrivals: dict[tuple[bool, tuple[int, ...]], Kernel] = {}
        self._rests: dict[Instant, Kernel] = {}
        self._bars: dict[Instant, Kernel] = {}
        self._strides: dict[int, Callable[[Tick], int]] = {}

        self.tick: Tick = -system.warm_up
        """The present."""
        self.end: Tick = system.duration
        self.stopped_by: int | None = None
        """The block that has asked to stop, if one has."""
        self._overwritten: dict[int, float] = {}
        """What inputs held before the present instant."""
        self.latest: Tick = self.tick
        """The tick of the latest instant, open or not."""
        self.off_ticks: list[Tick] = []
        """The instants that lay between two ticks."""
        self._due = set(self._rhythm.due(self.tick))
        self._event, self._prompted = True, False
        self._open: Instant | None = None
        """As what the present instant was opened, if it was."""
        self._calm: float = -math.inf
        """Up to this tick, there is nothing to do but to go from stride to stride."""
        self._stride = self.beat
        """The ticks from one pause to the next, as far as can be guessed."""
        self._plain = self._rhythm.instant(self.beat)
        self._warming = self._rhythm.instant(self.beat, observed=False)
        self.watches: tuple[Watch, ...] = ()
        self._woken: list[simpy.Event] = []
        self.agenda = agenda or simpy.Environment(initial_time=-system.warm_up)
        self._start_processes(after=self.tick - 1)

    def _start_processes(self, after: Tick) -> None:
        """Put on the agenda all that is due `after` a tick."""
        system = self.system
        clocks = [(period, 0) for period in self._rhythm.others]
        for period, phase in clocks + [clock for clock in system.clocks if clock[1]]:
            first = after + period - (after - phase) % period
            self.agenda.process(self._clock(first, period, OFF_PERIOD if phase else period))
        if events := [event for event in system.events if event[0] > after]:
            self.agenda.process(self._events(events))
        for tick in 0, system.duration:
            if tick > after:
                self._timeout(tick)  # only so that no burst passes it

    def _clock(self, first: Tick, period: int, name: int) -> ProcessGenerator:
        yield self._timeout(first)
        while True:
            self._due.add(name)
            yield self.agenda.timeout(period)

    def _events(self, events: Iterable[tuple[int, int, float]]) -> ProcessGenerator:
        for tick, slot, value in events:
            yield self._timeout(tick)
            self.write(slot, value)

    def _timeout(self, tick: Tick) -> simpy.Timeout:
        return self.agenda.timeout(tick - self.agenda.now)

    # For a caller during a pause, and for processes.

    def write(self, slot: int, value: float) -> None:
        """Change an input now. That makes an instant, and splits every step that can be split."""
        if not (self.tick < self._calm and slot in self.system.driven):  # or all have arrived
            self._overwritten.setdefault(slot, self.memory.row[slot])
            self.make_event()
        self.memory.row[slot] = value

    def make_event(self) -> None:
        """Make the present an instant, which splits every step that can be split."""
        self._event, self._calm = True, -math.inf

    def prompt(self) -> None:
        """Have the actors that can be `prompted` act now, as an event."""
        self.make_event()
        self._prompted = True

    def stop(self) -> None:
        """Make the present the end."""
        self.end, self._calm = self.tick, -math.inf

    def after(self, ticks: Tick) -> simpy.Event:
        """Happens when so many ticks have passed, and conditions have been looked at there."""
        woken = self.agenda.event()
        self._timeout(self.tick + ticks).callbacks.append(lambda _: self._woken.append(woken))
        return woken

    def watch(self, probe: Probe) -> Watch:
        """Begin to watch whether the one result of a probe is other than 0."""
        look = self.kernels.look(probe, Instant(frozenset()))
        watch = Watch(self, look, holds=bool(self.reader(probe, led=False)()[0]))
        self.watches, self._calm = (*self.watches, watch), -math.inf
        return watch

    def cancel(self, watch: Watch) -> None:
        """Stop watching."""
        self.watches = tuple(one for one in self.watches if one is not watch)
        self._wholes = {key: one for key, one in self._wholes.items() if watch not in key[1]}

    def reader(
        self, probe: Probe, *, commands: bool = False, led: bool = True
    ) -> Callable[[], tuple[float, ...]]:
        """Gives a probe's results at the open instant, or else at the latest one."""
        looks: dict[Instant | None, Look] = {}

        def read() -> tuple[float, ...]:
            if (instant := self._open) not in looks:
                looks[instant] = self.kernels.look(probe, instant, commands=commands, led=led)
            return looks[instant](float(self.latest / self.system.rate))

        return read

    def advance(self, tick: Tick, until: Watch | None = None) -> None:
        """Go on to `tick`, or to the end, or until a condition holds, and pause there."""
        try:
            if (ticks := tick - self.tick) == self._stride and tick < self._calm:
                self.tick = self.latest = self._onwards(self._stride)(self.tick)
                return
            if self._is_stride(ticks):
                self._stride = int(ticks)
            self._settle(pausing=False)
            if until:
                until.holds = False  # the present is for the caller to judge
            while self.tick < tick and self.tick < self.end and not (until and until.holds):
                self._complete()
                self._run_beats(tick)
                self._settle(pausing=False)
        except StopError as stop:
            self._end_early(stop)
        self.settle()

    def settle(self) -> None:
        """Open the present instant, if it is one, and let processes answer what has changed."""
        if self.tick < self._calm:
            return
        try:
            self._settle(pausing=True)
        except StopError as stop:
            self._end_early(stop)
            self.settle()
        self._bursts.check()
        memory = self.memory
        is_doubtful = not math.isfinite(sum(memory.row[: memory.checked]))
        if is_doubtful and memory.first_not_finite(np.array([memory.row])):
            raise NotFiniteError
        rhythm, stride = self._rhythm, self._stride
        if rhythm.is_kept and not self.watches and self._open == rhythm.instant(stride):
            due = rhythm.next_due(self.tick, but=stride)
            self._calm = min(self.agenda.peek(), due, self._next_jump(self.tick))
            for size in self.kernels.sizes:
                size.value = self.beat / self.system.rate

    def stepper(self, ticks: Tick, probe: Probe) -> Callable[[], tuple[float, ...]]:
        """A quicker `advance` by so many ticks, up to the end, and then a `reader`."""
        stride = int(ticks) if self._is_stride(ticks) else self.beat
        onwards, look = (
            self._onwards(stride),
            self.kernels.look(probe, self._rhythm.instant(stride)),
        )
        read, rate = self.reader(probe), self.system.rate

        def step() -> tuple[float, ...]:
            if self.tick + ticks < self._calm and ticks == self._stride:
                try:
                    self.tick = self.latest = tick = onwards(self.tick)
                    return look(tick / rate)
                except StopError as stop:
                    self._end_early(stop)
            self.advance(self.tick + ticks)
            return read()

        return step

    def _is_stride(self, ticks: Tick) -> bool:
        """Whether one call of a kernel can go so far."""
        return not ticks % self.beat and 0 < ticks <= LONGEST_BURST * self.beat

    def _onwards(self, stride: int) -> Callable[[Tick], int]:
        """All that has to be done to go on by a stride while it is calm."""
        if stride not in self._strides:
            instants = self._rhythm.instant(stride), self._plain
            load = self.feeder.load if self.feeder else None
            self._strides[stride] = self.kernels.onwards(*instants, self.beat, stride, load)
        return self._strides[stride]

    def finish(self) -> None:
        """End the run at the present, and pass on the last instants."""
        self.stop()
        self._settle(pausing=False)
        self._complete()
        self._open = None
        self._bursts.check()
        self.instants.flush(last=True)

    def position(self) -> Position:
        """Where it has paused."""
        attributes = {name: copy.copy(getattr(self, name)) for name in _MOVING}
        rows, between = self.memory.header[ROWS], self.instants.between.tell()
        return Position(attributes, [*self._reached], bytes(self.memory.row), rows, between)

    def go_back(self, position: Position) -> None:
        """Return to an earlier pause. Others see to the parts, and to their own processes."""
        vars(self).update({name: copy.copy(value) for name, value in position.attributes.items()})
        self._reached[:] = position.reached
        self.memory.go_back(position.row, position.rows)
        self.instants.between.seek(position.between)
        self.instants.between.truncate()
        for start, reached in zip(self.kernels.starts, self._reached, strict=True):
            start.value = float((reached + self.system.warm_up) / self.system.rate)
        self._bursts.go_back(position.rows)
        self._calm = -math.inf
        self.agenda = simpy.Environment(initial_time=self.tick)  # type: ignore[arg-type]
        self._start_processes(after=self.tick)

    # The work.

    def _end_early(self, stop: StopError) -> None:
        """Take stock after a kernel was left midway, and make the block's stop the last instant."""
        system, memory, between = self.system, self.memory, self.instants.between
        known = (self.latest, *self._reached)
        latest = tick_at(memory.row[CLOCK], system, known)
        ahead = [n for n, tick in enumerate(self._reached) if tick == stop.tick]  # as by a stop
        stop = StopError(stop.tick, [*ahead, *stop.arrived])
        end = stop.end(system, latest)
        for number, start in enumerate(self.kernels.starts):
            has_arrived = number in stop.arrived
            self._reached[number] = end if has_arrived else tick_at(start.value, system, known)
        rows, size = memory.recount(), memory.row.nbytes
        if end == latest and stop.tick is not None and end >= 0:  # that instant is done anew
            if rows and memory.table[rows - 1, CLOCK] == memory.row[CLOCK]:
                rows -= 1
            else:
                between.truncate(between.seek(max(between.tell() - size, 0)))
        memory.go_back(bytes(memory.row), rows)
        self._bursts.go_back(rows)
        if end < self.tick:
            self._take_back_writes()
        self._due = set(self._rhythm.due(end) if end > latest else ())
        self.tick, self._open, self.watches, self._woken = end, None, (), []
        self.stopped_by = self.stopped_by or memory.header[RUNNING]
        self.stop()

    def _take_back_writes(self) -> None:
        for slot, value in self._overwritten.items():
            self.memory.row[slot] = value

    def _instant(self) -> Instant | None:
        """What is due now, if anything is."""
        tick, system = self.tick, self.system
        last = tick == self.end
        if not (self._due or self._event or last):
            return None
        recorded = last or (tick >= 0 and system.sample in self._due)
        due, first = frozenset(self._due), tick == -system.warm_up
        return _instant(due, self._event or last, first, last, recorded, tick >= 0, self._prompted)

    def _settle(self, *, pausing: bool) -> None:
        agenda, self._calm = self.agenda, -math.inf
        for _ in range(MOST_ROUNDS):
            while agenda.peek() <= self.tick:
                agenda.step()
            if not (pausing or self.watches or self._woken):
                return
            changed = []
            if instant := self._instant():
                self._arrive(instant)
                self.memory.header[RUNNING] = 0  # what fails from here on is no plant
                if self.watches and not instant.is_only_a_row(self.system):
                    time = float(self.tick / self.system.rate)
                    changed = [watch for watch in self.watches if not watch.is_unchanged(time)]
            if not (changed or self._woken):
                return
            self._timeout(self.tick)
            agenda.step()  # so that the agenda is at the present when they wake
            for watch in changed:
                watch.flip()
            while self._woken:
                self._woken.pop(0).succeed()
        raise RestlessError(f"over {MOST_ROUNDS} changes follow each other, and no time passes")

    def _arrive(self, instant: Instant) -> None:
        """Open the present instant; or, if it has become an event since, step the other plants."""
        if instant == self._open:
            return
        plants = tuple(n for n in self.kernels.arriving(instant) if self._reached[n] != self.tick)
        if (key := (instant.event, plants)) not in self._arrivals:
            self._arrivals[key] = self.kernels.arrival(instant, plants)
        self._run(self._arrivals[key], plants, (self.tick,))
        self._open = instant

    def _complete(self) -> None:
        """Do what is left of the present instant, if it is one."""
        if instant := self._instant():
            if self._open:
                self._arrive(instant)
                if instant not in self._rests:
                    self._rests[instant] = self.kernels.rest(instant)
                self._rests[instant]((self.tick,))
                self._bursts.count(1, instant.recorded)
            else:
                self._whole(instant, (self.tick,), ())
            if type(self.tick) is not int:
                self.off_ticks.append(self.tick)
        self._due.clear()
        self._overwritten.clear()
        self._event = self._prompted = False
        self._open = None

    def _run_beats(self, limit: Tick) -> None:
        """Move the present to what is due next, to `limit`, or to a change in a watch."""
        rhythm, beat = self._rhythm, self.beat
        stop: Tick = min(limit, self.agenda.peek())  # type: ignore[assignment]
        jump = self._next_jump(self.tick)
        before = min(stop, (self.tick // beat + 1) * beat)
        while jump < before and not self.watches:  # as of a table that is faster than the beat
            self.tick = int(jump)
            self._whole(_JUMP, (self.tick,), ())
            jump = self._next_jump(self.tick)
        stop = min(stop, jump)  # type: ignore[assignment]
        if rhythm.bar and not (self.tick % rhythm.bar or self.watches):
            self._run_bars(rhythm.bar, math.ceil(min(stop, rhythm.next_due(self.tick, rhythm.bar))))
        tick = self.tick
        stop = min(stop, rhythm.next_due(tick))  # type: ignore[assignment]
        if beats := range((tick // beat + 1) * beat, math.ceil(stop), beat):
            instant, watches = self._plain if tick >= 0 else self._warming, self.watches
            count = 1 if tick % beat else self._bursts.length  # first, back onto the beat
            while beats:
                if (changed := self._whole(instant, beats[:count], watches)) is not None:
                    stop, self._open = changed, instant
                    break
                beats, count = beats[count:], self._bursts.length
        self.tick = stop.numerator if stop.denominator == 1 else stop
        self._due.update(rhythm.due(stop))
        self._event |= stop == jump

    def _run_bars(self, bar: int, stop: int) -> None:
        """Go through the whole bars that end before `stop`, as long as one fits into a burst."""
        beats, plants = bar // self.beat, range(len(self.system.plants))
        while (bars := min(self._bursts.length // beats, (stop - 1 - self.tick) // bar)) > 0:
            tick, observed = int(self.tick), self.tick >= 0
            last = self._rhythm.instant(bar, observed=observed)
            between = self._plain if observed else self._warming
            ticks = range(tick + self.beat, tick + bars * bar + 1, self.beat)
            if last not in self._bars:
                self._bars[last] = self.kernels.bars(last, between, self.beat, bar)
            self._run(self._bars[last], plants, ticks)
            self.tick = self.latest
            self._bursts.count(len(ticks), len(ticks) if between.recorded else bars * last.recorded)

    def _whole(
        self, instant: Instant, ticks: Sequence[Tick], watches: tuple[Watch, ...]
    ) -> int | None:
        """Do the same work at some evenly spaced ticks. A change in a watch leaves one open."""
        if (key := (instant, watches)) not in self._wholes:
            kernel = self.kernels.whole(instant, [watch.is_unchanged for watch in watches])
            self._wholes[key] = kernel, self.kernels.arriving(instant)
        changed = self._run(*self._wholes[key], ticks)
        count = len(ticks) if changed is None else ticks.index(changed)
        self._bursts.count(count, count * instant.recorded)
        return changed

    def _run(self, kernel: Kernel, plants: Sequence[int], ticks: Sequence[Tick]) -> int | None:
        for number in plants:
            size = (ticks[0] - self._reached[number]) / self.system.rate
            self.kernels.sizes[number].value = float(size)
        if self.feeder:
            self.feeder.load(ticks)
        try:
            changed = kernel(ticks)
        except (StopError, NotFiniteError):
            raise
        except Exception:  # its message is to show the inputs of the step that has failed
            if tick_at(self.memory.row[CLOCK], self.system, [self.tick]) < self.tick:
                self._take_back_writes()
            raise
        self.latest = ticks[-1] if changed is None else changed
        for number in plants:
            self._reached[number] = self.latest
        return changed
