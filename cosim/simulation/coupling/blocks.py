"""The coupled blocks of a run, on a row of their own.

The engine's row would not do, since it takes the next inputs before the plants have arrived.
"""

import math
from array import array
from collections.abc import Iterable, Sequence

from cosim.engine.memory import RUNNING, Memory
from cosim.plan import Link
from cosim.simulation.coupling.events import Events
from cosim.simulation.coupling.feedthrough import Feedthrough
from cosim.simulation.coupling.findings import Guide
from cosim.simulation.coupling.members import Inputs, Member, OwnStep, doubles, load, views
from cosim.simulation.coupling.network import Network, declared_range
from cosim.simulation.coupling.signals import DOUBTS, Signal
from cosim.simulation.coupling.sources import Arrivals, Ramps
from cosim.simulation.inputs import FedInputs
from cosim.simulation.layout import Layout
from cosim.simulation.plants import NUDGE, PlantModel


class Blocks:
    """Plants, formulas and ramps, and the signals between them."""

    def __init__(
        self,
        network: Network,
        layout: Layout,
        memory: Memory,
        models: Sequence[PlantModel],
        fed: FedInputs,
        guide: Guide,
    ) -> None:
        self.values = values = doubles(memory.row)
        self.signals = signals = _signals(network, layout, guide)
        self.members: list[Member] = []
        self.stopped: list[Member] = []
        self.own: dict[int, OwnStep] = {}
        """The plants with a step of their own, by their blocks."""
        self.arrivals = Arrivals()
        for block, model in enumerate(models, 1):
            if not any(model.plant is plant for plant in network.plants):
                continue
            inputs, outputs = Inputs(model, layout, signals, values), layout.outputs[block - 1]
            if model.plant.step:
                own = self.own[block] = OwnStep(model, inputs, outputs, self.arrivals.plants)
                own.signals += (one for one in signals.values() if one.slot in outputs)
            else:
                self.members.append(Member(block, model, layout, memory, inputs, self.stopped))
        self.ramps = Ramps([signals[name] for name in network.ramps], fed, layout.job)
        self._coasting = [*self.ramps.signals, *(x for y in self.own.values() for x in y.signals)]
        self.sampled = [one for one in signals.values() if one not in self._coasting]
        """The signals that have a new sample after each step."""
        has_grain = any(member.model.plant.grain for member in self.members)
        self.events = Events(
            [] if has_grain else self.members, signals, layout.job.coupling or 0, guide.events
        )
        self._has_events = bool(self.events)
        self.at_edge = math.nan, array("d", values)
        self.samplers = guide.samplers
        self._formulas = network.formulas
        self.since, self.until = 0.0, math.inf
        """The clock that formulas see stays between their last edge and their next."""
        self._memory, self._warm_up = memory, float(layout.job.warm_up)
        slots = [slot for member in self.members for slot in member.outputs]
        self._outputs = [*zip(views(memory.row, slots), views(values, slots), strict=True)]
        self.feedthrough = Feedthrough(network, layout, memory, values, self.members, signals)
        self.end = float(layout.job.warm_up + layout.job.duration) * (1 - 1e-13)
        for member in self.feedthrough.candidates:
            member.room = self.end if member.needs_nudge else math.inf
        self._direct: set[Member] | None = None
        self.make_direct(self.feedthrough.candidates)
        self.feedthrough.computing(-self._warm_up, 0.0)
        for signal in signals.values():
            signal.begin(values[signal.slot])
        for member in self.members:
            load(member.inputs.wires, values)

    def possible_relays(self) -> list[tuple[list[Signal], list[Signal]]]:
        """For each plant and formula, the moving signals that it reads, and those that it gives."""
        signals, found = self.signals, list[tuple[Iterable[Link], list[str]]]()
        for plant in (member.model.plant for member in self.members):
            found.append((plant.inputs.values(), [link.signal for _, link in plant.outputs]))
        found += ((one.operands, [one.signal]) for one in self._formulas)
        pairs = (
            (
                [signals[x.signal] for x in links if x.signal in signals],
                [signals[x] for x in names if x in signals],
            )
            for links, names in found
        )
        return [pair for pair in pairs if all(pair)]

    def make_direct(self, members: Sequence[Member]) -> None:
        """Have the outputs of just these plants follow their inputs after each step."""
        if (direct := set(members)) == self._direct:
            return
        self._direct = direct
        for member in self.members:
            member.is_direct = member in direct
        self._sweep = self.feedthrough.after_step()
        self.are_only_members = not (self._sweep or self._coasting or self.own or self.events)
        """Whether `complete` has nothing to do."""

    def step_with_edge(self, end: float, edge: float) -> None:
        """Step the members, and take a look at their outputs a short `edge` before the end.

        A plant that samples at the instant is then given its inputs as they are there.
        """
        for member in self.members:
            member.step(end - edge)
        self.at_edge = end, array("d", self.values.tobytes())
        for member in self.members:
            if member.block in self.samplers:
                self._give_ends(member.inputs, edge / NUDGE)
            member.step(end)

    def _give_ends(self, inputs: Inputs, size: float) -> None:
        values = self.at_edge[1]
        for wire, signal in zip(inputs.predicted, inputs.signals, strict=True):
            value = values[wire.slot]
            if not any(wire.slot in member.outputs for member in self.members):
                value += size * signal.tilt(size)
            inputs.values[wire.position] = value * wire.scale + wire.offset

    def jumped_at_edge(self, signal: Signal, end: float) -> bool:
        """Whether an output's jump came at the very end of the step, as a sampled one does."""
        time, values = self.at_edge
        is_late = abs(signal.value - values[signal.slot] - signal.jump) < abs(signal.jump) / 10
        found = {x.block for x in self.members if signal.slot in x.outputs}
        if has_sampled := time == end and is_late and bool(found):
            self.samplers |= found
        return has_sampled

    def complete(self, end: float, size: float) -> None:
        """Bring all else to the end of the step that the members have taken."""
        if self._has_events:
            self.events.withhold(end - size, end)
        for signal in self._coasting:
            self.values[signal.slot] = signal.coast(size)
        for own in self.own.values():
            own.add(size)
        if self._sweep:
            self._sweep((end if end < self.until else self.until) - self._warm_up, size)

    def pass_on(self, now: float, size: float, *, everything: bool) -> None:
        """Let a jump at the present reach all that plants read, or else `everything`."""
        values = self.values
        sweep = self.feedthrough.to_all if everything else self.feedthrough.to_plants
        sweep((now if now > self.since else self.since) - self._warm_up, size)
        for signal in self.sampled:
            if values[signal.slot] != signal.value:
                signal.shift(values[signal.slot])
        for member in self.members:
            load(member.inputs.given, values)
            member.has_news = True
        self._memory.header[RUNNING] = 0

    def finish(self, end: float) -> None:
        """Take the plants that have left room for nudges to the very end."""
        for member in self.members:
            if member.room < math.inf:
                member.room = math.inf
                member.step(end)

    def publish(self) -> None:
        """Copy the members' outputs into the engine's row."""
        for theirs, ours in self._outputs:
            theirs[:] = ours
        self._memory.header[RUNNING] = 0


def _signals(network: Network, layout: Layout, guide: Guide) -> dict[str, Signal]:
    ports = {link.signal: one for plant in network.plants for one, link in plant.outputs}
    signals = {}
    for name in network.moving:
        signals[name] = signal = Signal(name, layout.slots[name], guide.scales.get(name, 0.0))
        if name in ports:
            signal.is_continuous = ports[name].is_continuous
            if ports[name].type.startswith("Float") and not signal.is_continuous:
                signal.doubts = DOUBTS
            signal.bound(*declared_range(ports[name]))
    return signals
