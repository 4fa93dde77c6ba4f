"""Shows the metrics how the outputs of a plant that is not coupled follow a new input.

The next row would show that a step late, and an integral would take the jump for a ramp.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from ctypes import c_double
from operator import ne
from typing import Any, Literal

from cosim.engine.memory import Memory
from cosim.engine.parts import Call
from cosim.errors import SimulationError
from cosim.fmi.instance import RESOLUTION
from cosim.formula.clock import switches_of
from cosim.metrics.within_steps import smooth_outputs
from cosim.plan import Job, Samples, Steps
from cosim.simulation.close_reader import USUAL_STEP
from cosim.simulation.coupling.members import doubles, picker
from cosim.simulation.coupling.network import upstream
from cosim.simulation.decays import Decays
from cosim.simulation.inputs import count_changes
from cosim.simulation.layout import Layout
from cosim.simulation.plants import NUDGE, PlantModel
from cosim.simulation.repeating import RefusedNudgeError
from cosim.simulation.sides import SideLogs
from cosim.simulation.slight_changes import slight_changes_of

MOST_STEPS = 500
"""A table that changes more often counts as a command."""
TRIES = 8
"""Of the changes of a command, an FMU that declares nothing gets a look at so many, then fewer."""
_CONSTANT, _STEPS, _COMMAND = range(3)

Stops = Callable[[float, float], Iterator[float]]


def follower_of(
    model: PlantModel, layout: Layout, memory: Memory, driven: Collection[str]
) -> "Follower | None":
    """None if no output follows an input that can change. `driven` names a caller's inputs."""
    job, plant = layout.job, model.plant
    if job.coupling is None or plant.step or plant.fmu.refuses_nudges:
        return None
    declared = _causes((x for stated in plant.direct.values() for x in stated or ()), job)
    inputs = _causes((link.signal for link in plant.inputs.values()), job)
    followed = sorted(inputs if job.close_reading or None in plant.direct.values() else declared)
    kinds = {signal: _kind_of(signal, job, driven) for signal in followed}
    steps, commands = ([x for x in followed if kinds[x] == kind] for kind in (_STEPS, _COMMAND))
    if not (steps or commands or job.close_reading):
        return None
    is_trusted = bool(job.close_reading) or not model.needs_nudge or declared.issuperset(commands)
    return Follower(model, layout, memory, steps, commands, is_trusted)


def _causes(signals: Iterable[str], job: Job) -> set[str]:
    """With its operands in place of each formula that cannot jump unless they do."""
    smooth = (one for one in job.formulas if not any(switches_of(one.code)))
    operands = {one.signal: [link.signal for link in one.operands] for one in smooth}
    return upstream(signals, operands).keys() - operands.keys()


def _kind_of(signal: str, job: Job, driven: Collection[str]) -> int:
    """That of a formula is the liveliest of its operands'."""
    operands = {one.signal: [link.signal for link in one.operands] for one in job.formulas}
    inputs = {one.signal: one for one in job.inputs}

    def own(name: str) -> int:
        match inputs.get(name):
            case Samples() as table:
                return _STEPS if count_changes(table) <= MOST_STEPS else _COMMAND
            case Steps(changes=changes):
                return _STEPS if changes or name in driven or name in job.triggered else _CONSTANT
        return _CONSTANT if name in operands else _COMMAND

    return max(map(own, upstream([signal], operands)))


class Follower:
    """The engine's `Model` for a plant that is read again when an input has changed."""

    def __init__(
        self,
        model: PlantModel,
        layout: Layout,
        memory: Memory,
        steps: Sequence[str],
        commands: Sequence[str],
        is_trusted: bool,
    ) -> None:
        """Each change of the `steps` gets a look, and each marked one of the `commands`.

        Those may be many, and each costs a step. So unless the FMU `is_trusted` to follow them, as
        it has declared, most of its even steps are left whole until it has been seen to.
        """
        self._model, self._row, self._copy = model, memory.row, doubles(memory.row)
        self.reader, self.stop_requested = model.reader, model.stop_requested
        self._pick = picker([layout.slots[signal] for signal in (*commands, *steps)])
        self._count, self._beat = len(commands), float(layout.job.beat)
        self._usual = USUAL_STEP if layout.job.close_reading else math.inf
        """In a repeat, a nudge must end before the first close reading."""
        self._grain = float(model.plant.grain or 0)
        self._old = self._new = self._pick(memory.row)
        """Both kinds of signal in the last step, and in the next."""
        self._slight, self._is_trusted = slight_changes_of(layout, commands, memory.row), is_trusted
        self._tries = Counter[tuple[bool, ...]]()
        """Until it is trusted: the marked changes so far, by the commands that took part."""
        slots = [layout.slots[link.signal] for _, link in model.plant.outputs]
        self._outputs = slice(min(slots), max(slots) + 1)
        smooth = {layout.slots[signal] for signal in smooth_outputs(model.plant)}
        self._discrete = picker([slot for slot in slots if slot not in smooth])
        self._sides = SideLogs([model], layout, self._copy)
        self._decays = Decays([model], layout, self._copy, self._sides, self._grain)

    def writer(self, inputs: memoryview) -> Call:
        """The call that sets the inputs."""
        write, pick, row = self._model.writer(inputs), self._pick, self._row

        def note_and_write() -> int:
            self._new = pick(row)
            return write()

        return note_and_write

    def stepper(self, start: c_double, size: c_double) -> Call:
        """The call that steps the plant, and after a change first reads it again."""
        model, decays = self._model, self._decays
        self._step = step = model.stepper(start, size)
        self._read = model.reader(self._copy[self._outputs])

        def look_and_step() -> int:
            if self._old != self._new and self._deserves_look(start.value, size.value):
                return self._step_in_parts(start, size, self._stops_after_change)
            if decays.is_open:
                return self._step_in_parts(start, size, self._stops_in_decay)
            return step()

        return look_and_step

    def _deserves_look(self, now: float, size: float) -> bool:
        """Take a change in the inputs."""
        old, new, count = self._old, self._new, self._count
        self._old = new
        if old[count:] != new[count:]:
            return True
        if self._slight.cover(old, new):
            return self._decays.heeds_slight_change(now)
        slight, self._slight = self._slight, self._slight.widened(new[:count])
        if self._is_trusted or self._decays.has_met_jump or not math.isclose(size, self._beat):
            return True
        self._tries[changed := tuple(map(ne, old, new))] += 1
        tries = self._tries[changed]
        return tries <= TRIES or tries.bit_count() == 1 or not slight.spans(new)

    def _step_in_parts(self, start: c_double, size: c_double, stops: Stops) -> int:
        """Gives whether the plant has stopped."""
        now, whole, self._copy[:] = start.value, size.value, self._row

        def step_by(piece: float) -> bool:
            size.value = piece
            status = self._step()
            start.value += piece
            return bool(status or self.stop_requested) and self.check(status, "step")

        try:
            try:
                if any(step_by(time - start.value) for time in stops(now, whole)):
                    return True
            except SimulationError as error:
                raise RefusedNudgeError(self._model.plant.name, error) from error
            if step_by(whole - (start.value - now)):
                return True
            if self._decays.is_open:
                self._fetch()
                self._decays.take(now + whole)
            return False
        finally:
            start.value, size.value = now, whole

    def _stops_after_change(self, now: float, whole: float) -> Iterator[float]:
        """The times within a step to which the plant has to be taken, for a look at each."""
        row, self._sides.instant = self._row.tobytes(), now
        if not self._grain:
            if self._model.needs_nudge or not now:  # at the start, a `delay` passes its input on
                if (
                    nudge := max(NUDGE * min(whole, self._usual), self._resolution(now))
                ) > 0.75 * whole:
                    return
                yield now + nudge
            self._fetch()
        if self._copy[self._outputs] != self._row[self._outputs]:
            self._is_trusted |= self._discrete(self._copy) != self._discrete(self._row)
            self._sides.add(now, row, now, whole)
        self._decays.begin(now, row)
        yield from self._stops_in_decay(now, whole)

    def _stops_in_decay(self, now: float, whole: float) -> Iterator[float]:
        decays, grain, time = self._decays, self._grain, now
        while decays.is_open:
            wait = max(decays.due(time) - time, grain or 100 * self._resolution(now))
            time += round(wait / grain) * grain if grain else wait
            if time > now + 0.9 * whole:
                return
            yield time
            self._fetch()
            decays.take(time)

    def _resolution(self, now: float) -> float:
        return RESOLUTION * (abs(self._model.plant.fmu.start_time) + now)

    def _fetch(self) -> None:
        if status := self._read():
            self.check(status, "get")

    @property
    def stopped_at(self) -> float | None:
        """When it has asked to stop, if it has."""
        return self._model.stopped_at

    def check(self, status: int, action: Literal["set", "step", "get"]) -> bool:
        """Raise for a failure, and tell whether it has stopped."""
        return self._model.check(status, action)

    def state(self) -> tuple[Any, ...]:
        """For going back to the present."""
        own = self._old, self._new, self._slight, self._is_trusted, self._tries.copy()
        return own, self._decays.state(), len(self._model.events)

    def go_back(self, state: tuple[Any, ...]) -> None:
        """Return to an earlier state."""
        own, decays, logged = state
        self._old, self._new, self._slight, self._is_trusted, tries = own
        self._tries = tries.copy()
        self._decays.go_back(decays)
        del self._model.events[logged:]
