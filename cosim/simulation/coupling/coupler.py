"""Takes the coupled plants from one instant to the next."""

import math
import operator
from array import array
from collections.abc import Sequence
from ctypes import c_double
from dataclasses import replace
from typing import Literal

from cosim.engine.kernel import NotFiniteError
from cosim.engine.memory import RUNNING, Memory
from cosim.engine.parts import Call, Stepped, Tap
from cosim.simulation.coupling.course import Course
from cosim.simulation.coupling.estimate import Estimate
from cosim.simulation.coupling.feedthrough import Feedthrough
from cosim.simulation.coupling.findings import Findings, Guide
from cosim.simulation.coupling.members import Inputs, Member, OwnStep, load
from cosim.simulation.coupling.network import Network, declared_range, is_continuous
from cosim.simulation.coupling.pace import Pace, TooFineError
from cosim.simulation.coupling.signals import Signal
from cosim.simulation.coupling.sources import Arrivals, Ramps
from cosim.simulation.coupling.switches import Switches
from cosim.simulation.inputs import FedInputs
from cosim.simulation.layout import Layout
from cosim.simulation.plants import PlantModel

NOTABLE = 5
"""A miss of so many times the aim is a surprise: a jump, or the onset of something quick."""
PROBE_GAP = 31
"""The steps from one probe to the next. At first, and after a surprise, there are fewer."""


class Coupler:
    """The engine's `Model` for all coupled plants that have no step of their own.

    It works on a row of its own, since the engine's takes the next inputs before plants arrive.
    """

    stop_requested = None

    def __init__(
        self,
        network: Network,
        layout: Layout,
        memory: Memory,
        models: Sequence[PlantModel],
        fed: FedInputs,
        guide: Guide,
    ) -> None:
        job = layout.job
        assert job.coupling
        self._network, self._layout, self._guide = network, layout, guide
        self._row, self._header, self._tolerance = memory.row, memory.header, job.coupling
        self._values = values = memoryview(array("d", memory.row))
        self._warm_up, self._length = float(job.warm_up), float(job.warm_up + job.duration)
        self._now, self._size = 0.0, float(job.step) / 1000
        self._signals = signals = _signals(network, layout, values, guide)
        self.stopped_at: float | None = None
        self._stopped: list[Member] = []
        self._members: list[Member] = []
        self._own: dict[int, OwnStep] = {}
        self._arrivals = Arrivals()
        for block, model in enumerate(models, 1):
            if any(model.plant is plant for plant in network.plants):
                inputs, outputs = Inputs(model, layout, signals), layout.outputs[block - 1]
                if model.plant.step:
                    own = OwnStep(model, inputs, outputs, self._arrivals.plants.append)
                    own.signals += (one for one in signals.values() if one.slot in outputs)
                    self._own[block] = own
                else:
                    self._members.append(
                        Member(block, model, layout, memory, values, inputs, self._stopped.append)
                    )
        self._ramps = Ramps([signals[name] for name in network.ramps], fed, job)
        self._coasting = [*self._ramps.signals, *(x for y in self._own.values() for x in y.signals)]
        self._sampled = [one for one in signals.values() if one not in self._coasting]
        self._offered = [one for one in signals.values() if one.wires]
        self._discrete = [wire for one in self._members for wire in one.inputs.sampled]
        self._outputs = [slice(x.outputs.start, x.outputs.stop) for x in self._members]

        self._given = [layout.slots[name] for name in network.given]
        self._scheduled = {layout.slots[x.signal] for x in job.inputs}.intersection(self._given)
        self._look = operator.itemgetter(*self._given) if self._given else len
        self._feedthrough = Feedthrough(network, layout, memory, values, self._members, signals)
        self._proved = {one for one in self._feedthrough.candidates if not one.needs_nudge}
        self._distrust()
        self._switches = Switches(
            signals.values(), job.coupling / guide.fineness, guide.levels, guide.times
        )
        grains = [one.model.plant.grain for one in self._members if one.model.plant.grain]
        self._pace = Pace(job.coupling, float(job.step), grains, guide, self._switches)
        self._can_split = bool(self._members) and not grains
        ports = (port for one in self._members for port in one.model.plant.outputs)
        names = {layout.slots[x.signal]: x.signal for one, x in ports if is_continuous(one)}
        self._estimate = Estimate(self._members, [*signals.values()], names, values)
        self._course = Course(job, values)
        self._unprobed = self._pace.usual / 5
        """A longer step is a probe."""
        self._count, self._probed, self._next_probe, self._surprised = 0, 0, 3, -math.inf
        self._feedthrough.computing(-self._warm_up, self._size)
        for signal in signals.values():
            signal.begin(values[signal.slot])
        for member in self._members:
            load(member.inputs.wires, values)

    def plants(self, alone: Sequence[Stepped]) -> list[Stepped]:
        """What the engine is to step, from each plant as it would be stepped alone."""
        members = {member.block for member in self._members}
        others = (one for one in alone if one.block not in members)
        return [
            Stepped(0, self, [Tap(slot) for slot in self._given], range(0)),
            *(replace(one, model=self._own.get(one.block, one.model)) for one in others),
        ]

    @property
    def passes_inputs_through(self) -> bool:
        """Whether `follow` has anything to do."""
        return self._feedthrough.has_outputs and bool(self._scheduled or self._ramps.signals)

    @property
    def is_shaken(self) -> bool:
        """Whether it has just been surprised, so that a failure may be the coupling's doing."""
        return self._count - self._surprised < 10

    def writer(self, inputs: memoryview) -> Call:
        """The call that takes what is given from now on."""

        def depart() -> int:
            if self._look(self._row) != self._look(self._values):
                self._take_given(self._given)
            return 0

        return depart

    def stepper(self, start: c_double, size: c_double) -> Call:
        """The call that goes on to the next instant."""
        return lambda: self._advance(start.value + size.value)

    def reader(self, outputs: memoryview) -> Call:
        """There is nothing to fetch: each step leaves the outputs in the engine's row."""
        return int

    def check(self, status: int, action: Literal["set", "step", "get"]) -> bool:
        """Each member has checked its own calls, so a status means that one has stopped."""
        return True

    def follow(self) -> None:
        """Let the outputs in the engine's row follow the inputs that have just changed."""
        row, values = self._row, self._values
        has_changed = any(row[slot] != values[slot] for slot in self._scheduled)
        if has_changed:
            self._take_given([*self._scheduled])
        if self._bend_ramps() or has_changed:
            self._publish()

    def notice_input(self, time: float) -> None:
        """Take note that a caller or a trigger has set an input, which may have left its ramp."""
        if self._ramps.signals:
            self._ramps.knot = min(self._ramps.knot, time + self._warm_up)
        if self.passes_inputs_through and math.isclose(
            time + self._warm_up, self._now, rel_tol=1e-13
        ):
            self.follow()

    def guide(self) -> Guide:
        """For a repeat, which only lacks its ratio."""
        scales = {name: one.scale for name, one in self._signals.items()}
        levels, times = self._switches.levels, self._switches.times
        return replace(
            self._guide, steps=self._pace.steps, scales=scales, levels=levels, times=times
        )

    def findings(self) -> Findings:
        """Of the run so far."""
        self._take_arrivals()
        signals, switches, slots = self._signals, self._switches, self._layout.slots
        time, table = self._course.table(self._now)
        read = (link.signal for plant in self._network.plants for _, link in plant.outputs)
        outputs = {name: table[:, slots[name]] for name in read}
        for name, column in outputs.items():
            self._estimate.widen(slots[name], column.min(), column.max())
        errors = self._estimate.errors()
        for name, one in signals.items():
            errors[name] += switches.total * one.travel / one.scale / (self._now or 1)
        is_plain = self._estimate.is_calm and not switches.widest
        given = {name: table[:, slots[name]] for name in self._network.given}
        ranges = {name: one.high - one.low for name, one in signals.items()}
        own = (one for one in self._network.plants if one.step)
        own_steps = {x.signal: float(one.step or 0) for one in own for _, x in one.outputs}
        return Findings(
            self.guide(),
            self._count,
            self._now / (self._count or 1),
            errors,
            is_plain,
            switches.widest,
            time,
            outputs,
            given,
            own_steps,
            ranges,
        )

    def _advance(self, stop: float) -> int:
        values, pace, members, ramps = self._values, self._pace, self._members, self._ramps
        notable, now = NOTABLE * pace.aim, self._now
        if self._arrivals.plants:
            self._take_arrivals()
        self._course.keep(now)
        while now < stop:
            if ramps.knot <= now + ramps.near:
                self._bend_ramps()
            end = pace.end(now, ramps.knot if ramps.knot < stop - ramps.near / 2 else stop)
            self._size = size = end - now
            for signal in self._offered:
                signal.offer(size)
            if self._discrete:
                load(self._discrete, values)
            self._count += 1
            samples = None
            if (
                self._count >= self._next_probe or size > self._unprobed
            ) and self._is_time_to_probe():
                samples = self._probe(now, end)
            else:
                for member in members:
                    member.step(end)
                self._complete(end, size)
            self._now = now = end
            worst, jumps = 0.0, False
            limit = math.inf if pace.is_fresh else notable
            for signal in self._sampled:
                if not (miss := signal.take(values[signal.slot], size, limit)) <= worst:
                    worst = miss
                    if not miss < math.inf:
                        self._publish()
                        raise NotFiniteError
                elif miss < 0:
                    jumps = True
            pace.adapt(now, size, worst)
            if jumps or worst > limit:
                self._be_surprised(size)
            if samples:
                self._judge(samples, size)
            if self._stopped:
                return self._stop(size)
        self._publish()
        return 0

    def _stop(self, size: float) -> int:
        """End the run with the step in which a plant has asked for that."""
        member, self.stopped_at = self._stopped[0], self._now
        if not math.isclose(member.model.stopped_at or 0, self._now, rel_tol=1e-9):
            self._switches.add_time(self._now, size, 0.0)
        self._publish()
        self._header[RUNNING] = member.block
        return 1

    def _complete(self, end: float, size: float) -> None:
        """Bring all else to the end of the step that the members have taken."""
        for signal in self._coasting:
            self._values[signal.slot] = signal.coast(size)
        for own in self._own.values():
            own.add(size)
        if self._sweep:
            self._sweep(end - self._warm_up, size)

    def _publish(self) -> None:
        for outputs in self._outputs:
            self._row[outputs] = self._values[outputs]
        self._header[RUNNING] = 0

    def _take_given(self, slots: Sequence[int]) -> None:
        changed = [slot for slot in slots if self._values[slot] != self._row[slot]]
        for slot in changed:
            self._values[slot] = self._row[slot]
        is_scheduled = not self._scheduled.isdisjoint(changed)
        self._pass_on(everything=is_scheduled)
        self._pace.restart(self._now, anew=is_scheduled)
        if is_scheduled:
            self._unprobed = self._pace.usual / 5

    def _bend_ramps(self) -> bool:
        """If a knot is due, go on along the next pieces, and tell whether one has jumped."""
        if self._ramps.knot > self._now + self._ramps.near:
            return False
        if jumps := self._ramps.bend(self._now, self._values):
            self._pass_on(everything=True)
        self._pace.restart(self._now, anew=jumps)
        if self._ramps.knot - self._now > self._pace.usual:
            self._unprobed = self._pace.usual / 5
        return jumps

    def _take_arrivals(self) -> None:
        if self._arrivals.take(self._row, self._values, NOTABLE * self._pace.aim):
            self._pace.restart(self._now)
        self._pass_on(everything=False)

    def _pass_on(self, *, everything: bool) -> None:
        """Let a jump at the present reach the formulas, the outputs that follow, and the inputs."""
        values = self._values
        sweep = self._feedthrough.to_all if everything else self._feedthrough.to_plants
        sweep(self._now - self._warm_up, self._size)
        for signal in self._sampled:
            if values[signal.slot] != signal.value:
                signal.shift(values[signal.slot])
        self._load()
        self._header[RUNNING] = 0

    def _load(self) -> None:
        for member in self._members:
            load(member.inputs.given, self._values)
            member.has_news = True

    def _be_surprised(self, size: float) -> None:
        self._surprised = self._count
        self._next_probe = min(self._next_probe, self._count + 5)
        self._distrust()
        if jumped := [signal for signal in self._sampled if signal.jump]:
            for signal in jumped:
                self._switches.add(signal, self._now, size, self._pace.usual)
            self._pass_on(everything=True)
            self._pace.restart(self._now)

    def _distrust(self) -> None:
        """Until the next probe, nudge each plant that may have direct feedthrough."""
        for member in self._feedthrough.candidates:
            member.is_direct = True
        self._sweep = self._feedthrough.after_step()

    def _is_time_to_probe(self) -> bool:
        """A kink would pass for a sag, so a probe waits a little for a step without one."""
        if self._pace.is_hopeless(self._now, self._length):
            worst = sorted(self._sampled, key=lambda one: -one.missed / one.scale**2)[:3]
            raise TooFineError([one.name for one in worst], self._size)
        return self._can_split and (not self._pace.is_fresh or self._count > self._next_probe + 3)

    def _probe(self, now: float, end: float) -> list[list[float]]:
        """Take a step in two halves, and find out which plants need their nudges."""
        values, size, members = self._values, end - now, self._members
        for member in members:
            if member.is_direct:
                member.refresh(size)
        samples = [values.tolist()]
        for time in now + size / 2, end:
            for member in members:
                member.step(time)
            samples.append(values.tolist())
        doubtful = {
            x: x.inputs.values.tolist()
            for x in self._feedthrough.candidates
            if x not in self._proved
        }
        before = {member: member.is_direct for member in doubtful}
        self._distrust()
        self._complete(end, size)
        for member, inputs in doubtful.items():
            need = self._estimate.is_direct(
                member, [*samples[::2], values.tolist()], self._pace.aim
            )
            member.is_direct = bool(need) or (
                before[member] and inputs == member.inputs.values.tolist()
            )
            if need == math.inf:
                self._proved.add(member)
        self._sweep = self._feedthrough.after_step()
        return samples

    def _judge(self, samples: list[list[float]], size: float) -> None:
        weight, self._probed = self._count - self._probed, self._count
        self._next_probe = self._count + min(2 * weight + 3, PROBE_GAP)
        self._unprobed = max(self._unprobed, 1.4 * size)
        error = self._estimate.add(samples, size, weight, size / self._length)
        if self._guide.is_only:
            self._pace.restrain(size, error / self._tolerance)


def _signals(
    network: Network, layout: Layout, values: "memoryview[float]", guide: Guide
) -> dict[str, Signal]:
    ports = {link.signal: one for plant in network.plants for one, link in plant.outputs}
    signals = {}
    for name in network.moving:
        signals[name] = signal = Signal(name, layout.slots[name], guide.scales.get(name, 0.0))
        if name in ports:
            signal.is_continuous = is_continuous(ports[name])
            signal.bound(*declared_range(ports[name]))
    return signals
