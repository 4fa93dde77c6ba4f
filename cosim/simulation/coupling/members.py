"""The calls to the FMUs of coupled plants."""

import itertools
import math
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from ctypes import c_double
from operator import itemgetter
from typing import Any, Literal

from cosim.engine.memory import RUNNING, Memory
from cosim.engine.parts import Call
from cosim.simulation.coupling.network import declared_range
from cosim.simulation.coupling.signals import Signal, Wire
from cosim.simulation.layout import Layout
from cosim.simulation.plants import NUDGE, PlantModel


def doubles(values: Iterable[float]) -> "memoryview[Any]":
    """A copy of some numbers, in a buffer that FMUs can work on."""
    return memoryview(array("d", values))


def views(row: "memoryview[Any]", slots: Iterable[int]) -> "list[memoryview[Any]]":
    """Some slots of a row, in as few pieces as can be, for comparing or copying them at once."""
    runs = itertools.groupby(enumerate(sorted(slots)), lambda pair: pair[1] - pair[0])
    pieces = ([slot for _, slot in run] for _, run in runs)
    return [row[piece[0] : piece[-1] + 1] for piece in pieces]


def picker(slots: Sequence[int]) -> "Callable[[memoryview[Any]], Sequence[float]]":
    """What copies some slots out of a row."""
    return itemgetter(*slots) if len(slots) > 1 else lambda row: [row[slot] for slot in slots]


class Inputs:
    """What a plant is given next, and where it comes from."""

    def __init__(
        self,
        model: PlantModel,
        layout: Layout,
        signals: Mapping[str, Signal],
        row: "memoryview[Any]",
    ) -> None:
        self.row = row
        self.values = doubles([0.0] * len(model.inputs))
        self.wires: list[Wire] = []
        self.predicted: list[Wire] = []
        self.signals: list[Signal] = []
        """One for each of `predicted`."""
        self.given: list[Wire] = []
        self.sampled: list[Wire] = []
        """From a signal that moves to an input that is no real number, and takes no prediction."""
        for position, variable in enumerate(model.inputs):
            link = model.plant.inputs[variable]
            tap = layout.reading(link)
            self.wires.append(wire := Wire(self.values, position, tap.slot, tap.scale, tap.offset))
            is_real = variable.type.startswith("Float") and not variable.clocked
            if (signal := signals.get(link.signal)) and is_real:
                self.signals.append(signal)
                self.predicted.append(wire)
                signal.wires.append(wire)
                ends = ((x - tap.offset) / tap.scale for x in declared_range(variable))
                if tap.scale:
                    signal.bound(*sorted(ends))
            elif signal:
                self.sampled.append(wire)
            else:
                self.given.append(wire)


def load(wires: list[Wire], values: "memoryview[float]") -> None:
    """Fill some inputs from the slots."""
    for wire in wires:
        wire.inputs[wire.position] = values[wire.slot] * wire.scale + wire.offset


class Member:
    """A plant that takes the coupler's steps, and writes its outputs into the row of its inputs."""

    def __init__(
        self,
        block: int,
        model: PlantModel,
        layout: Layout,
        memory: Memory,
        inputs: Inputs,
        stopped: list["Member"],
    ) -> None:
        """It joins `stopped` when it asks to stop."""
        self.block, self.model, self.inputs, self._stopped = block, model, inputs, stopped
        self.outputs = outputs = layout.outputs[block - 1]
        self._header, self._fetched = memory.header, inputs.row[outputs.start : outputs.stop]
        self._start, self._size = c_double(), c_double()
        self.send = model.writer(inputs.values) if inputs.wires else int
        self._step = model.stepper(self._start, self._size)
        self.get = model.reader(self._fetched) if outputs else int
        self._check, self._stop_requested = model.check, model.stop_requested
        self.clock = 0.0
        """Its own time, which nudges take a little past the coupler's."""
        self._end = float(layout.job.warm_up + layout.job.duration)
        self.has_solver = model.plant.fmu.kind == "co_simulation"
        self.is_smooth, self.needs_nudge = model.is_smooth, model.needs_nudge
        stated = model.plant.fmu.tolerance or model.instance.description.experiment.tolerance
        self.tolerance = stated or 0.0
        """Of its solver, if that is known."""
        self.room = math.inf
        """A step that reaches this time stops a little short, since no nudge may pass the end."""
        self.is_direct = False
        """Whether its outputs are brought up to date with its inputs after each step."""
        self.has_news = True
        """Whether its inputs have to be set."""
        self._moves = bool(inputs.predicted or inputs.sampled)

    def step(self, end: float) -> None:
        """Set its inputs, step it to a time, and fetch its outputs."""
        self._header[RUNNING] = self.block
        clock, send, step, get = self.clock, self.send, self._step, self.get
        if end >= self.room:
            end -= NUDGE * (end - clock)
        if end <= clock:
            return
        if self.has_news:
            self.has_news = self._moves
            if status := send():
                self._check(status, "set")
        self._start.value, self._size.value, self.clock = clock, end - clock, end
        if ((status := step()) or self._stop_requested) and self._check(status, "step"):
            self.clock = math.inf
            self._stopped.append(self)
        if status := get():
            self._check(status, "get")

    def refresh(self, size: float) -> None:
        """Let its outputs follow its inputs at the present, where steps are of this size."""
        self.has_news = True
        if self.needs_nudge:
            clock, nudge = self.clock, NUDGE * size
            if nudge < (least := 1e-13 * clock):
                nudge = least
            if nudge > (most := (self._end - clock) / 16.0):
                nudge = most
            if nudge > 4e-16 * clock:
                self.step(clock + nudge)
            return
        self._header[RUNNING] = self.block
        if status := self.send():
            self._check(status, "set")
        self.fetch()

    def fetched(self) -> bytes:
        """Its outputs."""
        return self._fetched.tobytes()

    def fetch(self) -> None:
        """Get its outputs again."""
        if status := self.get():
            self._check(status, "get")


class OwnStep:
    """A plant with a step of its own, as the engine steps it.

    It takes a step once the others have passed its end, with the mean of what they offered.
    """

    def __init__(
        self,
        model: PlantModel,
        inputs: Inputs,
        outputs: range,
        arrived: list["OwnStep"],
    ) -> None:
        self.model, self.inputs, self.outputs, self._arrived = model, inputs, outputs, arrived
        self.reader, self.stop_requested = model.reader, model.stop_requested
        self.signals: list[Signal] = []
        """Its outputs that lead to a plant."""
        self.size = 0.0
        """Of its last step."""
        self._values = doubles(inputs.values)
        self._sums = {wire.position: 0.0 for wire in inputs.predicted}
        self._elapsed = 0.0

    def add(self, size: float) -> None:
        """Take note of what is offered for one of the coupler's steps."""
        self._elapsed += size
        for position in self._sums:
            self._sums[position] += size * self.inputs.values[position]

    def writer(self, inputs: memoryview) -> Call:
        """The call that keeps the inputs at the start of a step."""

        def keep() -> int:
            self._values[:] = inputs
            return 0

        return keep

    def stepper(self, start: c_double, size: c_double) -> Call:
        """The call that sets the inputs and takes a step."""
        write = self.model.writer(self._values) if self.inputs.wires else int
        step = self.model.stepper(start, size)

        def write_and_step() -> int:
            for position, total in self._sums.items():
                offered = self.inputs.values[position]
                mean = total / self._elapsed
                is_level = math.isclose(mean, offered, rel_tol=1e-13)
                self._values[position], self._sums[position] = offered if is_level else mean, 0.0
            self.size, self._elapsed = size.value, 0.0
            self._arrived.append(self)
            if status := write():
                self.check(status, "set")
            return step()

        return write_and_step

    @property
    def stopped_at(self) -> float | None:
        """When it has asked to stop, if it has."""
        return self.model.stopped_at

    def check(self, status: int, action: Literal["set", "step", "get"]) -> bool:
        """Raise for a failure, and tell whether it has stopped."""
        return self.model.check(status, action)
