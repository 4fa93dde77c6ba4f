"""A job's triggers, each a SimPy process that waits for its condition."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import Protocol

from simpy.events import ProcessGenerator

from cosim.engine.parts import Tick
from cosim.engine.scheduler import Scheduler
from cosim.engine.watch import Watch
from cosim.errors import SimulationError
from cosim.plan import Expression, Job, Steps, Trigger
from cosim.simulation.logbook import Logbook
from cosim.units import parse_time

MOST_AT_ONCE = 10
"""A trigger that fires more often at one instant is caught in a loop with others."""


class Triggered(Protocol):
    """A run under way, as far as its triggers go."""

    job: Job
    scheduler: Scheduler
    logbook: Logbook

    @property
    def time(self) -> float: ...
    def ticks(self, seconds: Fraction) -> Tick: ...
    def watch(self, condition: Expression) -> Watch: ...
    def set_input(self, signal: str, value: float) -> None: ...
    def stop(self) -> None: ...


class Triggers:
    """Starts the processes. Those that are due at one instant fire together, in their order."""

    def __init__(self, live: Triggered) -> None:
        self._live, self._scheduler, self._triggers = live, live.scheduler, live.job.triggers
        self._held: set[int] = set()
        """Those whose condition was true at some time."""
        self._fired: set[int] = set()
        self._due: list[int] = []
        self._at_once = Counter[int]()
        """How often each has fired at the time of the latest firing."""
        self._latest: float | None = None
        for number, trigger in enumerate(self._triggers):
            live.scheduler.agenda.process(self._process(number, trigger))
        for source in live.job.inputs if self._triggers else ():
            if isinstance(source, Steps) and source.signal in live.job.triggered:
                live.scheduler.agenda.process(self._schedule(source))

    def _schedule(self, source: Steps) -> ProcessGenerator:
        """The steps of an input that triggers set. One is an event if it changes something."""
        agenda = self._scheduler.agenda
        for step in (change for change in source.changes if change.is_step):
            yield agenda.timeout(int(self._live.ticks(parse_time(step.time))) - agenda.now)
            self._live.set_input(source.signal, step.value)

    def _process(self, number: int, trigger: Trigger) -> ProcessGenerator:
        scheduler = self._scheduler
        yield scheduler.after(scheduler.system.warm_up)
        watch = self._live.watch(trigger.condition)
        while True:
            yield watch.until(True)
            self._held.add(number)
            if trigger.dwell:
                yield from self._dwell(watch, trigger)
                if not watch.holds:
                    continue
            self._due.append(number)
            yield scheduler.after(0)  # by when all others have seen the same values
            self._fire_all()
            if not trigger.repeats:
                watch.cancel()
                return
            yield watch.until(False)

    def _dwell(self, watch: Watch, trigger: Trigger) -> ProcessGenerator:
        """Wait for the dwell or for the condition to end. At the dwell's end, it is looked at."""
        scheduler = self._scheduler
        ticks = scheduler.tick + self._live.ticks(trigger.dwell) - scheduler.agenda.now
        yield scheduler.agenda.timeout(ticks) | watch.until(False)
        if watch.holds:
            scheduler.make_event()
            yield scheduler.after(0)

    def _fire_all(self) -> None:
        live, due, self._due = self._live, sorted(self._due), []
        if live.time != self._latest:
            self._latest = live.time
            self._at_once.clear()
        self._fired.update(due)
        self._at_once.update(due)
        for number in due:
            if self._at_once[number] > MOST_AT_ONCE:
                raise SimulationError(self._loop())
            live.logbook.add_firing(live.time, number)
            for signal, value in self._triggers[number].values.items():
                live.set_input(signal, value)
            if self._triggers[number].stops:
                live.stop()

    def _loop(self) -> str:
        looping = (self._triggers[n].name for n, count in self._at_once.items() if count > 1)
        return (
            f"the triggers {' and '.join(map(repr, looping))} keep firing each other, and no time "
            "passes; give one a `for`, or conditions that leave a gap between them"
        )

    def notes(self) -> Iterator[str]:
        """One for each trigger that never fired, and for one that ended the run at its start."""
        for number, trigger in enumerate(self._triggers):
            if number not in self._fired:
                cause = f": its condition did not last {float(trigger.dwell):g} s"
                yield f"the trigger {trigger.name!r} never fired{cause * (number in self._held)}"
            elif trigger.stops and self._latest == 0:
                yield f"the trigger {trigger.name!r} ended the run at 0 s, since it held already"
