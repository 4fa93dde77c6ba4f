"""A live job as a `Simulation` drives it: the part that may be in a worker."""

import functools
import zlib
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, TypeVar

from cosim.engine.memory import ROWS
from cosim.engine.parts import Tick
from cosim.errors import InputError, SimulationError
from cosim.plan import Expression, Job
from cosim.simulation.audit import Audit, cautious
from cosim.simulation.coupling.findings import Guide
from cosim.simulation.coupling.refinement import UNCOUPLED
from cosim.simulation.job import Ending, failed, finished, start
from cosim.simulation.layout import Layout
from cosim.simulation.live import Live
from cosim.simulation.probes import probe
from cosim.simulation.snapshot import Snapshot, can_be_copied
from cosim.simulation.surroundings import generators, has_own_code, set_generators
from cosim.trace import Trace
from cosim.workers.worker import shared_memory

MOST_SNAPSHOTS = 100
"""Older marks are restored by replay."""

Given = TypeVar("Given")
Wanted = tuple[str | Expression, ...]
"""Signals and formulas to read."""
Action = tuple[str, tuple[Any, ...]]
"""A method of `Session` that changes the run, and its arguments."""
Answer = tuple[Any, Tick, Tick]
"""What a method gave, and then the present and the end, in ticks."""


class BrokenError(Exception):
    """The run has failed. The one argument is its `Ending`."""


class Session:
    """Everything here is reached through `call` or `step`. Arguments have been checked."""

    def __init__(self, job: Job, writes: Sequence[str], period: Fraction) -> None:
        self._layout = layout = Layout(job)
        inputs = {source.signal for source in job.inputs}.intersection(writes)
        self.buffer = shared_memory(layout.size)
        self._live = Live(layout, layout.memory(self.buffer), keep_trace=True, driven=inputs)
        self._writes, self._inputs, self._period = writes, inputs, period
        self._readers: list[Callable[[], tuple[float, ...]]] = []
        self._wanted: list[Wanted] = []
        self._stepper = functools.cache(self._new_stepper)
        self._summed = 0, 0
        """How many rows are in the checksum, and that."""
        self._snapshots: dict[int, tuple[Snapshot, tuple[int, int]]] = {}
        """By the numbers of the latest marks, in the order of time."""
        self._audit: Audit | None = None
        self._done: list[tuple[Callable[..., Any], tuple[Any, ...]]] = []
        """What a coupled run has to repeat if it is done again."""

    def call(self, method: str, *arguments: Any) -> Answer:
        """Call another method. If the run fails in it, raise `BrokenError`."""
        try:
            value = getattr(self, method)(*arguments)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise BrokenError(failed(self._live, error)) from error
        return value, self._scheduler.tick, self._scheduler.end

    def step(self, values: Sequence[float], reader: int) -> Answer:
        """`call` for `move` and then `read`, with as little as can be in between."""
        scheduler = self._scheduler
        try:
            if self._audit:
                self.move(values)
                return self._readers[reader](), self._scheduler.tick, self._scheduler.end
            if self._sole_caller and not scheduler.tick % self._ticks:
                self._sole_caller.commands = [*values]
            else:
                self._write_all(values)
            return self._stepper(reader)(), scheduler.tick, scheduler.end
        except (Exception, SystemExit) as error:
            raise BrokenError(failed(self._live, error)) from error

    def close(self) -> None:
        """Release the FMUs."""
        self._live.close()

    def start(self, readers: Sequence[Wanted], copying: bool) -> int:
        """Go through the warm-up, and give the ticks in a second."""
        self._begin(cautious(self._layout.job))
        self._audit = Audit(self._layout) if self._live.coupler else None
        self._audited(int)
        live = self._live
        self._ticks = live.ticks(self._period)
        only_commands = live.caller and live.caller.signals == list(self._writes)
        self._sole_caller = live.caller if only_commands else None
        self._is_copying = copying and can_be_copied(live)
        live.on_closing(lambda: self._keep_snapshots(slice(0)))
        for wanted in readers:
            self.prepare(wanted)
        return live.rate

    def _begin(self, guide: Guide) -> None:
        live = self._live
        start(live, guide, foreseen=False)
        self._scheduler = live.scheduler
        self._scheduler.advance(0)
        if live.caller and live.job.warm_up:
            live.caller.take_over()

    def _audited(self, action: Callable[..., Given], *arguments: Any) -> Given:
        """Take an action. If that leaves the coupling off, do the run again with other steps."""
        given = action(*arguments)
        if self._audit:
            while guide := self._audit.look(self._live):
                self._begin_again(guide)
                given = action(*arguments)
            self._done.append((action, arguments))
        return given

    def _begin_again(self, guide: Guide) -> None:
        self._live.close()
        (memory := self._live.memory).clear()
        self._live = Live(self._layout, memory, keep_trace=True, driven=self._inputs)
        callers = None if has_own_code(self._layout.job) else generators()
        self._begin(guide)
        if callers:  # only a run with code of its own is lent other generators than the caller's
            set_generators(callers)
        self._readers, self._summed = [*map(self._live.reader, self._wanted)], (0, 0)
        for action, arguments in self._done:
            action(*arguments)

    def write(self, signal: str, value: float) -> None:
        """Step an input, or command an actuator."""
        self._audited(self._write_and_settle, signal, value)

    def _write_and_settle(self, signal: str, value: float) -> None:
        self._write(signal, value)
        self._scheduler.settle()

    def _write(self, signal: str, value: float) -> None:
        (self._live.set_input if signal in self._inputs else self._live.command)(signal, value)

    def advance(self, tick: Tick, until: Expression | None) -> bool:
        """Go on to `tick`, and tell whether that was reached, or else whether `until` came."""
        came = self._audited(self._advance, tick, until)
        if self._audit:  # with other steps, the condition may come at another instant
            self._done[-1] = self._advance, (self._scheduler.tick, None)
        return came

    def _advance(self, tick: Tick, until: Expression | None) -> bool:
        scheduler = self._scheduler
        if until is None:
            scheduler.advance(tick)
            return scheduler.tick == tick
        began = scheduler.tick
        try:
            holds, watch = self._live.reader([until])()[0], self._live.watch(until)
        except ValueError as error:
            raise InputError(f"until: {error}") from None
        if not holds:
            scheduler.advance(tick, watch)
        watch.cancel()
        return bool(holds) or (watch.holds and scheduler.tick > began)

    def move(self, values: Sequence[float]) -> None:
        """Write a value for each of the caller's signals, and go on by one period."""
        self._audited(self._move, values)

    def _move(self, values: Sequence[float]) -> None:
        self._write_all(values)
        self._scheduler.advance(self._scheduler.tick + self._ticks)

    def _write_all(self, values: Sequence[float]) -> None:
        for signal, value in zip(self._writes, values, strict=True):
            self._write(signal, value)

    def prepare(self, wanted: Wanted) -> None:
        """Add a reader. They are numbered from 0."""
        try:
            self._readers.append(self._live.reader(wanted))
        except ValueError as error:
            raise InputError(str(error)) from None
        self._wanted.append(wanted)

    def _new_stepper(self, reader: int) -> Callable[[], tuple[float, ...]]:
        return self._scheduler.stepper(self._ticks, probe(self._live.layout, self._wanted[reader]))

    def read(self, reader: int) -> tuple[float, ...] | SimulationError:
        """The values of a reader, or why one has none. That is no failure of the run."""
        try:
            return self._readers[reader]()
        except SimulationError as error:
            return error

    def trace(self) -> Trace:
        """A copy of the rows that are complete."""
        layout = self._live.layout.changed(self._live.changes())
        return layout.trace(layout.copied(self.buffer))

    def save(self, number: int) -> int:
        """Take a snapshot for a mark, if that can be done, and give the checksum."""
        checksum = self._checksum()
        if self._is_copying:
            snapshot = Snapshot(self._live)
            self._snapshots[number], self._is_copying = (snapshot, self._summed), snapshot.is_whole
            self._keep_snapshots(slice(-MOST_SNAPSHOTS, None) if self._is_copying else slice(0))
        return checksum

    def rewind(self, number: int, since: Sequence[Action]) -> bool | None:
        """Load the snapshot of a mark, if doing again what was done `since` shows that it works.

        Gives None if there is none, or if a replay from the start is no more work than that proof.
        """
        if number not in self._snapshots:
            return None
        (snapshot, summed), scheduler = self._snapshots[number], self._scheduler
        if scheduler.system.warm_up + snapshot.tick < scheduler.tick - snapshot.tick:
            return None
        self._keep_snapshots(slice(list(self._snapshots).index(number) + 1))
        expected = self._checksum()
        snapshot.load()
        self._summed = summed
        if self.replay([action for action in since if action[0] != "save"]) != expected:
            return False
        snapshot.load()
        self._summed = summed
        return True

    def replay(self, actions: Sequence[Action]) -> int:
        """Do again what was done before, and give the checksum."""
        for method, arguments in actions:
            getattr(self, method)(*arguments)
        return self._checksum()

    def _checksum(self) -> int:
        """Of the rows so far, and of the present instant."""
        memory, (count, checksum) = self._live.memory, self._summed
        rows = memory.header[ROWS]
        self._summed = rows, zlib.crc32(memory.table[count:rows].ravel().data, checksum)
        return zlib.crc32(memory.row, self._summed[1])

    def _keep_snapshots(self, kept: slice) -> None:
        for number in self._snapshots.keys() - list(self._snapshots)[kept]:
            self._snapshots.pop(number)[0].free()

    def finish(self) -> Ending:
        """End the run here, and score it."""
        return finished(self._live, self._audit or UNCOUPLED)
