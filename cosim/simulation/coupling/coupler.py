"""Takes the coupled plants from one instant to the next."""

import math
from collections.abc import Collection, Sequence
from ctypes import c_double
from dataclasses import replace
from typing import Literal

from cosim.engine.kernel import NotFiniteError
from cosim.engine.memory import RUNNING, Memory
from cosim.engine.parts import Call, Stepped, Tap
from cosim.plan.job import Turn
from cosim.simulation.coupling.blocks import Blocks
from cosim.simulation.coupling.course import Course
from cosim.simulation.coupling.edges import Edge, Edges
from cosim.simulation.coupling.estimate import Estimate
from cosim.simulation.coupling.findings import Findings, Guide
from cosim.simulation.coupling.given import RESTED, Given
from cosim.simulation.coupling.kinks import Kinks
from cosim.simulation.coupling.members import load
from cosim.simulation.coupling.network import Network
from cosim.simulation.coupling.pace import FIRST, Pace, TooFineError
from cosim.simulation.coupling.probes import Probes
from cosim.simulation.coupling.rollback import Rollback
from cosim.simulation.coupling.slopes import Slopes, try_slopes
from cosim.simulation.coupling.switches import Switches
from cosim.simulation.coupling.thresholds import Thresholds
from cosim.simulation.decays import Decays
from cosim.simulation.inputs import FedInputs
from cosim.simulation.layout import Layout
from cosim.simulation.plants import NUDGE, PlantModel
from cosim.simulation.sides import SideLogs

START = 12
"""In so many first steps, signals have shown too little of their ranges to judge by."""
PARTS = 64
"""Of a step in which a plant has failed, when the run is tried again."""


class Coupler:
    """The engine's `Model` for all coupled plants that have no step of their own."""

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
        self._memory, self._guide, self._tolerance = memory, guide, job.coupling
        self._warm_up, self._length = float(job.warm_up), float(job.warm_up + job.duration)
        self._step = float(job.step)
        coupled = [one for one in models if any(one.plant is plant for plant in network.plants)]
        goes_back = bool(guide.times) and guide.trusts_states and all(map(_can_go_back, coupled))
        self._blocks = blocks = Blocks(network, layout, memory, models, fed, guide)
        self._has_events = bool(blocks.events)
        goes_back &= not self._has_events
        signals, blocks.ramps.is_only = blocks.signals.values(), guide.is_only
        tolerance, usual = job.coupling / guide.fineness, self._step / guide.fineness
        times = () if goes_back else guide.times
        self._switches = Switches(signals, tolerance, usual, guide.levels, times)
        if guide.is_only:
            self._switches.guard(blocks.possible_relays())
        self._rollback = Rollback(blocks, self._switches) if goes_back else None
        grains = [one.model.plant.grain for one in blocks.members if one.model.plant.grain]
        finest = job.coupling * self._step
        thresholds = Thresholds(guide.kinks, blocks.signals, finest) if guide.kinks else None
        self._pace = Pace(job.coupling, self._step, grains, guide, self._switches, thresholds)
        self._layout, self._kinks = layout, Kinks([], layout, blocks)
        self._estimate = Estimate(blocks, layout)
        self._probes = Probes(blocks, self._pace, self._estimate)
        self._course = Course(network, layout, memory.row)
        stepped = [one.model for one in blocks.members]
        self._sides = SideLogs(stepped, layout, blocks.values)
        self._decays = Decays(stepped, layout, blocks.values, self._sides, self._pace.grain)
        self._edges, self._last_edge = Edges(network, layout, blocks.values), -math.inf
        self._go_to = self._step_by_edges if self._edges and not grains else self._step_to

        self._offered = [one for one in signals if one.wires]
        for one in blocks.sampled if guide.fineness == 1 else ():
            one.haste = self._pace.aim / job.coupling**1.5  # for a squared stride of a tolerance
        self._discrete = [wire for one in blocks.members for wire in one.inputs.sampled]
        self._slopes: list[Slopes] = []
        self._given = Given(network, layout, memory.row, blocks.values)
        self._now, self._size = 0.0, FIRST * self._step
        """Since the start of the warm-up, and of the last step."""
        self._count, self._surprised = 0, -math.inf
        """The steps so far, and up to the last surprise."""
        self._edge = NUDGE if guide.has_edges else 0.0
        """Once there are jumps, the share of a step before an instant that is taken by itself."""
        self._is_stepping = False
        self.stopped_at: float | None = None

    # For the engine.

    def plants(self, alone: Sequence[Stepped]) -> list[Stepped]:
        """What the engine is to step, from each plant as it would be stepped alone."""
        members = {member.block for member in self._blocks.members}
        others = (one for one in alone if one.block not in members)
        return [
            Stepped(0, self, [Tap(slot) for slot in self._given.slots], range(0)),
            *(replace(one, model=self._blocks.own.get(one.block, one.model)) for one in others),
        ]

    def writer(self, inputs: memoryview) -> Call:
        """The call that takes what is given from now on."""
        due, taken = self._given.due, self._given.taken

        def depart() -> int:
            if due != taken:
                self._take_commands()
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

    @property
    def passes_inputs_through(self) -> bool:
        """Whether `follow` has anything to do."""
        blocks = self._blocks
        return blocks.feedthrough.has_outputs and bool(self._given.inputs or blocks.ramps.signals)

    def follow(self) -> None:
        """Let the outputs in the engine's row follow the inputs that have just changed."""
        blocks, given = self._blocks, self._given
        if has_changed := given.due_inputs != given.taken_inputs:
            before = blocks.values.tobytes()
            self._take_given(given.inputs)
            self._show_jump(self._now, before, self._now)
        if (blocks.ramps.signals and self._bend_ramps()) or has_changed:
            blocks.publish()

    # For the run.

    def notice_input(self, time: float) -> None:
        """Take note that a caller or a trigger has set an input, which may have left its ramp."""
        ramps, clock = self._blocks.ramps, time + self._warm_up
        if ramps.signals:
            ramps.knot = min(ramps.knot, clock)
        if self.passes_inputs_through and abs(clock - self._now) <= ramps.near:
            self.follow()

    @property
    def has_stepped(self) -> bool:
        """Whether it has come past the experiment with slopes."""
        return self._count > 0

    @property
    def is_shaken(self) -> bool:
        """Whether it has just been surprised, so that a failure may be the coupling's doing."""
        return self._count - self._surprised < 10

    def guide_past_failure(self) -> Guide | None:
        """If a plant has failed in a step: one that takes the steps around it in parts."""
        if not (self._is_stepping and any(one.wires for one in self._blocks.sampled)):
            return None
        now, size = self._now, self._size
        steps = [(max(now - size, 0.0), size / PARTS), (now + 4 * size, math.inf)]
        return replace(self._guide, steps=steps)

    def guide(self) -> Guide:
        """For a repeat, which only lacks its ratio."""
        has_jumps = any(self._switches.steps())
        return replace(
            self._guide,
            steps=[
                *self._pace.steps,
                (self._now + 10 * self._size, self._pace.usual),
            ],  # if it failed
            scales={name: one.scale for name, one in self._blocks.signals.items()},
            has_edges=bool(self._edge) and self._needs_edges,
            events=[*self._blocks.events.met],
            samplers=self._blocks.samplers,
            levels=self._switches.levels if has_jumps else {},
            times=self._switches.times if has_jumps else (),
        )

    def findings(self) -> Findings:
        """Of the run so far."""
        if self._blocks.arrivals.plants:
            self._take_arrivals()
        switches = self._blocks.events.switches
        history = self._course.history(self._now, self._blocks.signals, self._decays, switches)
        bracket, total = self._switches.steps()
        inside = self._estimate.result(history, total / (self._now or 1))
        kinks = self._kinks.result() + self._blocks.events.pulses()
        guide = replace(self.guide(), kinks=[kink for kink in kinks if kink.is_sharp])
        return Findings(guide, self._count, bracket, bool(self._rollback), inside, kinks, history)

    # The work.

    def _advance(self, stop: float) -> int:
        blocks = self._blocks
        if not self._count:
            self._try_slopes()
        if blocks.arrivals.plants:
            self._take_arrivals()
        self._course.keep(self._now)
        self._is_stepping, self._sides.instant = True, self._now
        if self._go_to(stop):
            return 1
        self._is_stepping = False
        if stop >= blocks.end:
            blocks.finish(stop)
        blocks.publish()
        return 0

    def _step_by_edges(self, stop: float) -> int:
        """End a step wherever a formula of time switches, so that its jump is exact."""
        blocks, near = self._blocks, self._edges.near(stop)
        while edge := self._edges.first(max(self._now, blocks.since), stop):
            blocks.until = edge.before
            self._pace.extra += 1
            end = stop if edge.after > stop - near else edge.after
            if end > self._now + near and self._step_to(end):
                return 1
            blocks.since, blocks.until = edge.after, math.inf
            edge = Edge(edge.before, end)
            self._pass_edge(blocks.values.tobytes(), edge, has_jumped=True)
        return self._step_to(stop)

    def _step_to(self, stop: float) -> int:
        blocks, pace, probes, now = self._blocks, self._pace, self._probes, self._now
        values, ramps, switches = blocks.values, blocks.ramps, self._switches
        events, has_events, decays = blocks.events, self._has_events, self._decays
        while now < stop:
            end, row = stop, values.tobytes()
            if has_events and events.tick(now, min(self._size, stop - now)):
                self._pass_edge(row, Edge(now, now), has_jumped=True)
                row = values.tobytes()
            if ramps.knot < stop:
                self._bend_ramps()
                row = values.tobytes()
                end = ramps.knot if ramps.knot < stop - ramps.near else stop
            if decays.is_open and (due := decays.due(now)) < now + 0.9 * (end - now):
                end = due
            end = pace.end(now, events.begin(now, end) if has_events else end)
            self._size = size = end - now
            for signal in self._offered:
                if (cut := signal.offer(size)) and cut > pace.aim / 30 and not pace.grain:
                    self._size = size = (end := now + size / 8) - now  # it may really pass there
                    for one in self._offered:
                        one.offer(size)
                    break
            if self._discrete:
                load(self._discrete, values)
            for slopes in self._slopes:
                slopes.offer(now, size)

            self._count = count = self._count + 1
            notable = math.inf if pace.is_fresh else pace.notable
            edge = self._edge * size if end == stop else 0.0
            is_probe = (count >= probes.due or size > probes.longest) and self._may_probe()
            if has_events:
                end, edge, is_probe = self._lead(now, end, edge, is_probe=is_probe)
                size = self._size
            elif is_probe:
                probes.take(now, end, edge)
            if self._rollback and not is_probe:
                if not self._rollback.step(now, end, notable):
                    continue
            elif not is_probe:
                probes.earlier = values.tobytes(), size
                if edge:
                    blocks.step_with_edge(end, edge)
                else:
                    for member in blocks.members:
                        member.step(end)
                if not blocks.are_only_members:
                    blocks.complete(end, size)
            self._now = now = end

            worst, has_jumps = 0.0, False
            for signal in blocks.sampled:
                if not (miss := signal.take(values[signal.slot], size, notable)) <= worst:
                    worst = miss
                    if not miss < math.inf:
                        blocks.publish()
                        raise NotFiniteError
                elif miss < 0.0:
                    has_jumps = True
            if decays.is_open:
                decays.take(now)
            self._kinks.keep(now)
            pace.adapt(now, size, worst)
            if switches.doubtful:
                switches.confirm()
            if has_jumps or worst > notable:
                self._be_surprised(row, size)
            if is_probe:
                error = probes.judge(count, size, size / self._length)
                if self._guide.is_only and count > START:
                    pace.restrain(size, error / self._tolerance)
                if self._edge and not (blocks.samplers or self._needs_edges):
                    self._edge = 0.0
            if has_events and events.has_come:
                self._pass_edge(values.tobytes(), Edge(now, now), has_jumped=events.release())
            if blocks.stopped:
                return self._stop(size)
        return 0

    def _lead(
        self, now: float, end: float, edge: float, *, is_probe: bool
    ) -> tuple[float, float, bool]:
        """Begin a step that an event may cut short. Give its end and edge, and if it is a probe."""
        blocks = self._blocks
        if samplers := blocks.events.samplers(end):
            blocks.samplers, edge = blocks.samplers.union(samplers), NUDGE * self._size
        cut = self._probes.take(now, end, edge) if is_probe else blocks.events.lead(now, end - edge)
        if cut is None or cut == end - edge:
            return end, edge, is_probe
        if all(one.member is not blocks.events.leader for one in self._slopes):
            for signal in blocks.events.leader.inputs.signals:
                signal.cut_short(end - now, cut - now)
        self._size = size = cut - now
        self._pace.extra += 1
        for signal in self._offered:
            signal.offer(size)
        for slopes in self._slopes:
            slopes.offer(now, size)
        return cut, 0.0, False

    def _pass_edge(self, before: bytes, edge: Edge, *, has_jumped: bool) -> None:
        """Go on from an event or a formula's edge, at which a step has ended with a row."""
        if has_jumped:
            self._jump(edge.before, before, edge.after)
        if is_novel := self._now - self._last_edge > RESTED * self._step:
            self._probes.forget()
        if has_jumped or is_novel:
            self._pace.restart(self._now, anew=is_novel)
        self._last_edge = self._now

    def _jump(self, start: float, before: bytes, end: float) -> None:
        """Pass on what has jumped since the row at `start`, and let the metrics see both sides."""
        self._blocks.pass_on(self._now, self._size, everything=True)
        self._show_jump(start, before, end)

    def _show_jump(self, start: float, before: bytes, end: float) -> None:
        self._sides.add(start, before, end, self._size)
        self._decays.begin(self._now, before, end - start)

    @property
    def _needs_edges(self) -> bool:
        """Not if what seemed a jump was only a signal that set out from rest."""
        return self._guide.has_edges or any(self._switches.steps())

    def _may_probe(self) -> bool:
        if self._pace.is_hopeless(self._now, self._length):
            worst = sorted(self._blocks.sampled, key=lambda one: -one.missed / one.scale**2)
            self._memory.header[RUNNING] = 0
            raise TooFineError([one.name for one in worst[:3]], self._size)
        return self._probes.can_take(self._count, self._size)

    def _try_slopes(self) -> None:
        found, self._slopes = try_slopes(self._blocks.members, self._guide.responses, self._step)
        self._guide = replace(self._guide, responses=found)
        if self._slopes:
            self._estimate.lose_sags()
        sloped, blocks = [one.member for one in self._slopes], self._blocks
        if not self._pace.grain:
            held = [one for one in blocks.members if one.inputs.signals and one not in sloped]
            self._kinks = Kinks(held, self._layout, blocks)

    def _be_surprised(self, row: bytes, size: float) -> None:
        """By a step that has begun with a row."""
        self._surprised = self._count
        self._probes.be_wary(self._count)
        if jumped := [signal for signal in self._blocks.sampled if signal.jump]:
            early = [x for x in jumped if not self._blocks.jumped_at_edge(x, self._now)]
            for signal in early:
                self._switches.add(signal, self._now, size)
            self._edge = 0.0 if self._pace.grain else NUDGE
            if early:
                self._jump(self._now - size, row, self._now)
            else:
                self._jump(self._now, self._blocks.at_edge[1].tobytes(), self._now)
            self._pace.restart(self._now, anew=sum(one.needs_trial() for one in jumped) > 0)

    def _stop(self, size: float) -> int:
        """End the run with the step in which a plant has asked for that."""
        member, self.stopped_at = self._blocks.stopped[0], self._now
        if not math.isclose(member.model.stopped_at or 0, self._now, rel_tol=1e-9):
            self._switches.add_stop(self._now, size)
        self._blocks.publish()
        self._memory.header[RUNNING] = member.block
        return 1

    def _take_commands(self) -> None:
        """Unless the change is slight, the metrics see how the outputs follow."""
        before = self._blocks.values.tobytes()
        is_jump = self._given.is_jumping() or self._decays.heeds_slight_change(self._now)
        self._take_given(self._given.slots, is_jump=is_jump)
        if is_jump:
            self._sides.instant = self._now
            self._show_jump(self._now, before, self._now)

    def _take_given(self, slots: Collection[int], *, is_jump: bool = False) -> None:
        is_novel, has_input, has_command = self._given.take(slots, self._now)
        self._blocks.pass_on(self._now, self._size, everything=is_jump or has_input)
        self._pace.restart(self._now, anew=is_novel, commanded=has_command)
        if is_novel:
            self._probes.forget()

    def _bend_ramps(self) -> bool:
        """If a knot is due, go on along the next pieces, and tell whether one has jumped."""
        now, ramps = self._now, self._blocks.ramps
        if ramps.knot > now + ramps.near:
            return False
        before = self._blocks.values.tobytes()
        if jumps := ramps.bend(now, self._blocks.values):
            self._jump(now, before, now)
        self._decays.turn(now, Turn.CORNER)
        self._pace.restart(now, anew=jumps)
        self._pace.along_ramps = ramps.longest
        if ramps.knot - now > self._pace.usual:
            self._probes.forget()
        return jumps

    def _take_arrivals(self) -> None:
        blocks = self._blocks
        if blocks.arrivals.take(self._memory.row, blocks.values, self._pace.notable):
            self._pace.restart(self._now)
        blocks.pass_on(self._now, self._size, everything=False)


def _can_go_back(model: PlantModel) -> bool:
    return not (model.plant.step or model.plant.grain) and model.instance.allow_saving()
