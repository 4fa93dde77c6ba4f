"""A job that is under way. A run takes it from start to end; a `Simulation`, piece by piece."""

import tempfile
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cosim.engine.instants import Instants
from cosim.engine.memory import CLOCK, RUNNING, Memory
from cosim.engine.parts import Stepped, System, Tick, tick_rate
from cosim.engine.scheduler import Scheduler
from cosim.engine.watch import Watch
from cosim.errors import SimulationError
from cosim.metrics.scoring import Score, scorer_of
from cosim.plan import Expression
from cosim.simulation import inputs
from cosim.simulation.actors import actors
from cosim.simulation.caller import HeldCommands
from cosim.simulation.coupling.coupler import Coupler
from cosim.simulation.coupling.findings import ONLY_RUN, Guide
from cosim.simulation.coupling.network import network_of
from cosim.simulation.coupling.tape import TapedCoupler
from cosim.simulation.fmu_stops import end_at_known_stop, record_stop
from cosim.simulation.following import Follower, follower_of
from cosim.simulation.foresight import inputs_hold_until
from cosim.simulation.initialisation import initialise
from cosim.simulation.layout import Layout
from cosim.simulation.limiter import Limiters
from cosim.simulation.logbook import Logbook
from cosim.simulation.plants import PlantModel
from cosim.simulation.probes import probe
from cosim.simulation.real_time import PacedAgenda
from cosim.simulation.repeating import UnforeseenEndError
from cosim.simulation.steps import Step, StepLog, scheduled
from cosim.simulation.triggers import Triggers
from cosim.trace import Array, Trace

Progress = tuple[int, int, dict[Any, tuple[float, float]], Tick | None, list[Any]]


class Live:
    """The blocks of a job, and the scheduler that moves them.

    Call `start`, then anything, then `finish`; and `close` in any case. After an exception, the
    memory says where the run stopped.
    """

    def __init__(
        self,
        layout: Layout,
        memory: Memory,
        keep_trace: bool,
        driven: Collection[str] = (),
        periods: Collection[Fraction] = (),
    ) -> None:
        """`driven` names the inputs that a caller may set. `periods` add instants to the job's."""
        self.layout, self.memory, self.job = layout, memory, layout.job
        job = layout.job
        times = job.warm_up, job.duration, *job.periods, *periods, *inputs.event_times(job)
        self.rate, self.periods = tick_rate(times), periods
        self.notes: list[str] = []
        self.note = self.notes.append
        self.culprit: str | None = None
        """The metric or derived signal that was computed last."""
        self.steps = StepLog(job)
        self.logbook = Logbook(job, memory.spare)
        self._fed = inputs.FedInputs(layout)
        self.caller: HeldCommands | None = None
        self.pacing: PacedAgenda | None = None
        self.coupler: Coupler | None = None
        self.prompts: list[Tick] = []
        """In a coupled run, when the caller has made an event by a command off its period."""
        self._followers: list[Follower] = []
        self._commanded: Tick | None = None
        self._early_end: Fraction | None = None
        self._keep_trace, self._driven = keep_trace, driven
        self._limiters = Limiters(layout, memory, self.steps)
        self._stack = ExitStack()
        self._has_instants_between_rows = False

    def start(self, guide: Guide = ONLY_RUN, *, foreseen: bool = True) -> None:
        """Build and initialise the blocks.

        Unless its end and its events are `foreseen`, a run is scored only when they are known.
        """
        layout, memory, job, rate = self.layout, self.memory, self.job, self.rate
        self.models = []
        for block, plant in enumerate(job.plants, 1):
            memory.header[RUNNING] = block
            self.models.append(model := PlantModel(plant, layout, self._stack, saving=not foreseen))
            model.instance.look_ahead(inputs_hold_until(job, plant, self._driven))
            if name := model.instance.misnamed_binary:
                self.note(f"plant {plant.name!r} lacks a binary of its own name; {name} is loaded")
            if plant.fmu.refuses_nudges:
                self.note(
                    f"plant {plant.name!r} fails in very short steps, so an output that follows an "
                    "input at once is integrated half a step late; give the plant a `step`"
                )
        initialise(layout, memory, self.models, self.note)
        self._logs = [model.event_log() for model in self.models]
        self._scorer = scorer_of(job, self._logs, self._blame, self._keep_trace)
        plants = [_stepped(n, model, layout, rate) for n, model in enumerate(self.models, 1)]
        if network := network_of(job):
            coupler_type = TapedCoupler if guide.is_only or guide.fineness > 1 else Coupler
            self.coupler = coupler_type(network, layout, memory, self.models, self._fed, guide)
        coupler, coupled = self.coupler, network.plants if network else ()
        for number, model in enumerate(self.models):
            is_alone = all(model.plant is not plant for plant in coupled)
            if is_alone and (follower := follower_of(model, layout, memory, self._driven)):
                plants[number] = replace(plants[number], model=follower)
                self._followers.append(follower)
        system = System(
            rate,
            warm_up=int(job.warm_up * rate),
            duration=int(job.duration * rate),
            sample=int(job.sample_period * rate),
            plants=coupler.plants(plants) if coupler else plants,
            actors=actors(
                layout, memory, rate, self._limiters, self.logbook, self.note, self._stack
            ),
            events=inputs.events(layout, rate),
            feed=self._fed.feed(rate),
            step=int(job.step * rate),
            driven=[layout.slots[signal] for signal in self._driven],
            clocks={
                (int(period * rate), int(phase * rate))
                for sensor in job.sensors
                for period, phase in job.clocks_of(sensor)
            }
            | {(int(period * rate), 0) for period in self.periods},
            follow=coupler.follow if coupler and coupler.passes_inputs_through else None,
        )
        owners = (actor.owner for actor in system.actors)
        self.caller = next((one for one in owners if isinstance(one, HeldCommands)), None)
        self._waits = bool(job.triggers or job.real_time or not foreseen)
        self._waits |= any(fmu.may_stop for fmu in job.fmus)
        spool = self._stack.enter_context(tempfile.TemporaryFile()) if self._waits else None  # noqa: SIM115
        self.pacing = PacedAgenda(job, rate, job.real_time) if job.real_time else None
        if self.pacing and system.feed:
            self.pacing.pace(system.feed.jumps())
        instants = Instants(memory, self._pass_on, spool)
        self.scheduler = Scheduler(system, memory, instants, self.pacing)
        end_at_known_stop(self.scheduler, job)
        self._can_repeat = foreseen and not job.real_time
        self._triggers = Triggers(self)

    def ticks(self, seconds: Fraction) -> Tick:
        """A time in ticks."""
        ticks = seconds * self.rate
        return ticks.numerator if ticks.denominator == 1 else ticks

    @property
    def time(self) -> float:
        """The present, in seconds."""
        return float(self.scheduler.tick / self.rate)

    def set_input(self, signal: str, value: float) -> None:
        """Step an input now, as its schedule would."""
        slot = self.layout.slots[signal]
        if feeder := signal in self._fed and self.scheduler.feeder:
            self._fed.divert(signal, self.time, value)
            feeder.forget()
        if value != (old := self.memory.row[slot]) or feeder:
            self.steps.made.append(Step(self.time, signal, old, value))
            self.scheduler.write(slot, value)
            if self.coupler:
                self.coupler.notice_input(self.time)

    def command(self, signal: str, value: float) -> None:
        """Give one of the caller's actuators a command, which applies from now on."""
        assert self.caller
        self.caller.commands[self.caller.signals.index(signal)] = value
        self._commanded = self.scheduler.tick
        if self._commanded % self.caller.ticks:
            self.caller.prompted = self.time
            self.prompts += [self._commanded] if self.coupler else []
            self.scheduler.prompt()

    def stop(self) -> None:
        """Make the present instant the last."""
        self.scheduler.stop()

    def watch(self, condition: Expression) -> Watch:
        """Begin to watch a condition."""
        return self.scheduler.watch(probe(self.layout, [condition]))

    def reader(self, wanted: Sequence[str | Expression]) -> Callable[[], tuple[float, ...]]:
        """Gives some signals and formulas at the latest instant, with the caller's commands."""
        scheduler, looked_at = self.scheduler, probe(self.layout, wanted)
        before, after = scheduler.reader(looked_at), scheduler.reader(looked_at, commands=True)
        return lambda: after() if self._commanded == scheduler.tick else before()

    def progress(self) -> Progress:
        """What it has noted so far."""
        booked, states = dict(self._limiters.booked), [one.state() for one in self._followers]
        return len(self.notes), len(self.steps.made), booked, self._commanded, states

    def go_back(self, progress: Progress) -> None:
        """Forget what it has noted since."""
        notes, steps, booked, self._commanded, states = progress
        for follower, state in zip(self._followers, states, strict=True):
            follower.go_back(state)
        del self.notes[notes:]
        self.steps.go_back(steps)
        self._limiters.booked = dict(booked)

    def changes(self) -> dict[str, Any]:
        """The fields of its job that have turned out otherwise."""
        changes: dict[str, Any] = {}
        if self._early_end is not None:
            changes["duration"] = self._early_end
        if self.steps.made:
            changes["inputs"] = scheduled(self.job, self.steps.made).inputs
        return changes

    def finish(self) -> tuple[Score, Trace]:
        """End the run at the present, close its blocks, and score it."""
        self.scheduler.stop()
        self.scheduler.settle()  # where triggers may still fire
        for actor in self.scheduler.system.actors:
            if actor.fault and (cause := actor.fault()):
                self.memory.header[RUNNING] = actor.block
                raise SimulationError(cause)
        self.notes += record_stop(
            self.scheduler, self.layout, self.models, self.logbook, can_repeat=self._can_repeat
        )
        self.notes += self._triggers.notes()
        self.notes += [self.pacing.note()] if self.pacing else []
        if self.scheduler.tick != self.scheduler.system.duration:
            self._early_end = Fraction(self.scheduler.tick) / self.rate
        if changes := self.changes():
            if self._has_instants_between_rows and not self._waits:
                raise UnforeseenEndError
            self.layout = self.layout.changed(changes)
            job = replace(self.job, inputs=self.layout.job.inputs)
            self._scorer = scorer_of(job, self._logs, self._blame, self._keep_trace, end=self.time)
        self.scheduler.finish()
        self._limiters.take_back(self.time)
        self.memory.header[RUNNING] = 1 if len(self.models) == 1 else 0  # for a failure in closing
        self.close()
        trace = self.layout.trace(self.memory)
        if not self._has_instants_between_rows:
            self._scorer.observe(trace, slice(None))
        return self._scorer.finish(), trace

    def name_texts(self) -> None:
        """Give the trace the texts of the strings in its rows."""
        memory, slots = self.memory, self.layout.slots
        self.notes += self.logbook.add_texts(lambda signal: memory.rows()[:, slots[signal]])

    def on_closing(self, callback: Callable[[], object]) -> None:
        """Have something done before the FMUs are released."""
        self._stack.callback(callback)

    def close(self) -> None:
        """Release the FMUs, if that is still to do."""
        self.notes += self._limiters.notes()
        self._limiters.booked.clear()
        self.name_texts()
        self._stack.close()

    def _blame(self, culprit: str) -> None:
        self.culprit = culprit

    def _pass_on(self, slots: Array, rows: NDArray[np.bool_]) -> None:
        self._has_instants_between_rows = True
        warm_up = self.scheduler.system.warm_up
        ticks = self.scheduler.off_ticks if warm_up else ()
        times = {float((tick + warm_up) / self.rate): float(tick / self.rate) for tick in ticks}
        exact = [(n, times[x]) for n, x in enumerate(slots[CLOCK]) if x in times] if times else []
        self._scorer.observe(self.logbook.told(self.layout.block(slots, self.rate, exact)), rows)


def _stepped(block: int, model: PlantModel, layout: Layout, rate: int) -> Stepped:
    plant = model.plant
    taps = [layout.reading(plant.inputs[variable]) for variable in model.inputs]
    period = int(plant.step * rate) if plant.step else None
    return Stepped(block, model, taps, layout.outputs[block - 1], period, plant.fixed_step)
