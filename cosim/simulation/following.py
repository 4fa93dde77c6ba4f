"""Shows the metrics how the outputs of a plant that is not coupled follow a new input.

The next row would show that a step late, and an integral would take the jump for a ramp.
"""

import copy
from collections.abc import Collection
from ctypes import c_double
from typing import Any, Literal

from cosim.engine.memory import Memory
from cosim.engine.parts import Call
from cosim.errors import SimulationError
from cosim.plan import CallerLaw, Job, Plant, Samples, Steps
from cosim.simulation.coupling.members import doubles, picker
from cosim.simulation.coupling.network import upstream
from cosim.simulation.half_steps import HalfSteps, is_uneven
from cosim.simulation.inputs import changes_on_the_beat
from cosim.simulation.layout import Layout
from cosim.simulation.plants import NUDGE, PlantModel
from cosim.simulation.repeating import RefusedNudgeError
from cosim.simulation.sides import SideLogs


def follower_of(
    model: PlantModel, layout: Layout, memory: Memory, driven: Collection[str]
) -> "Follower | None":
    """None if no change that needs a look can come. `driven` names the inputs of a caller."""
    job = layout.job
    if not (signals := _followed(job, model.plant)):
        return None
    stepping = signals & {*driven, *job.triggered}
    stepping.update(x.signal for x in job.inputs if x.signal in signals and _has_steps(x, job))
    constant = {x.signal for x in job.inputs if isinstance(x, Steps) and not x.changes}
    commands = signals - stepping - constant
    has_caller = any(isinstance(one.law, CallerLaw) for one in job.controls)
    if stepping or (commands and (has_caller or is_uneven(job))):
        return Follower(model, layout, memory, stepping, commands)
    return None


def _followed(job: Job, plant: Plant) -> set[str]:
    """The signals that some output of a plant may follow at once, also by way of formulas."""
    if job.coupling is None or plant.step or plant.fmu.refuses_nudges:
        return set()
    inputs = [link.signal for link in plant.inputs.values()]
    needs = (x for stated in plant.direct.values() for x in (inputs if stated is None else stated))
    operands = {one.signal: [link.signal for link in one.operands] for one in job.formulas}
    return upstream(needs, operands).keys() - operands.keys()


def _has_steps(source: Steps | Samples, job: Job) -> bool:
    """A table that changes in so many steps that half of one does not matter is as a command."""
    if isinstance(source, Steps):
        return bool(source.changes)
    count = changes_on_the_beat(source, job.beat)
    return count is None or 0 < 2 * count * (job.coupling or 0) < 1


class Follower:
    """The engine's `Model` for a plant that is read again when an input has changed."""

    def __init__(
        self,
        model: PlantModel,
        layout: Layout,
        memory: Memory,
        stepping: Collection[str],
        commands: Collection[str],
    ) -> None:
        """Each change of the `stepping` signals gets a look."""
        self._model, self._row, self._copy = model, memory.row, doubles(memory.row)
        self.reader, self.stop_requested = model.reader, model.stop_requested
        self._pick = picker([layout.slots[signal] for signal in (*stepping, *commands)])
        self._count = len(stepping)
        self._old = self._new = self._pick(memory.row)
        """Both kinds of signal in the last step, and in the next."""
        self._half_steps = HalfSteps(layout.job, self._new[self._count :])
        slots = [layout.slots[link.signal] for _, link in model.plant.outputs]
        self._outputs = slice(min(slots), max(slots) + 1)
        self._sides = SideLogs([model], layout, self._copy)

    def writer(self, inputs: memoryview) -> Call:
        """The call that sets the inputs."""
        write, pick, row = self._model.writer(inputs), self._pick, self._row

        def note_and_write() -> int:
            self._new = pick(row)
            return write()

        return note_and_write

    def stepper(self, start: c_double, size: c_double) -> Call:
        """The call that steps the plant, and after a change first reads it again."""
        model, count = self._model, self._count
        self._step = step = model.stepper(start, size)
        self._read = model.reader(self._copy[self._outputs])

        def look_and_step() -> int:
            if (old := self._old) == (new := self._new):
                return step()
            self._old, has_one = new, old[:count] != new[:count]
            if self._half_steps.needs_look(old[count:], new[count:], size.value, has_one=has_one):
                if model.needs_nudge:
                    return self._step_in_two(start, size)
                self._look(start.value, size.value)
            return step()

        return look_and_step

    def _step_in_two(self, start: c_double, size: c_double) -> int:
        now, whole = start.value, size.value
        grain = float(self._model.plant.grain or 0)
        if not 0 < (nudge := grain or (now + NUDGE * whole) - now) < 0.75 * whole:
            return self._step()
        size.value = nudge
        try:
            has_stopped = self._has_stopped_in_step()
        except SimulationError as error:
            raise RefusedNudgeError(self._model.plant.name, error) from error
        try:
            if not has_stopped:
                self._look(now, whole, grain)
                start.value, size.value = now + nudge, whole - nudge
            return has_stopped or self._has_stopped_in_step()
        finally:
            start.value, size.value = now, whole

    def _has_stopped_in_step(self) -> bool:
        return bool((status := self._step()) or self.stop_requested) and self.check(status, "step")

    def _look(self, now: float, size: float, delay: float = 0.0) -> None:
        if status := self._read():
            self.check(status, "get")
        if self._copy[self._outputs] != self._row[self._outputs]:
            self._sides.instant = now
            self._sides.add(now, self._row.tobytes(), now + delay, size)

    @property
    def stopped_at(self) -> float | None:
        """When it has asked to stop, if it has."""
        return self._model.stopped_at

    def check(self, status: int, action: Literal["set", "step", "get"]) -> bool:
        """Raise for a failure, and tell whether it has stopped."""
        return self._model.check(status, action)

    def state(self) -> tuple[Any, ...]:
        """For going back to the present."""
        return self._old, self._new, copy.copy(self._half_steps), len(self._model.events)

    def go_back(self, state: tuple[Any, ...]) -> None:
        """Return to an earlier state."""
        self._old, self._new, half_steps, logged = state
        self._half_steps = copy.copy(half_steps)
        del self._model.events[logged:]
