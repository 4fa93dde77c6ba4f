"""Builds a job's blocks, and runs them."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from cosim.engine import scheduler
from cosim.engine.memory import RUNNING, Memory
from cosim.engine.parts import Actor, Stepped, System, tick_rate
from cosim.simulation import inputs
from cosim.simulation.actors import actors
from cosim.simulation.initialisation import initialise
from cosim.simulation.layout import Layout
from cosim.simulation.plants import PlantModel
from cosim.simulation.sensor import Reading
from cosim.trace import Array, Trace


class Observer(Protocol):
    """Sees every instant after the warm-up, in the order of time, in blocks that it may keep."""

    def __call__(self, block: Trace, rows: NDArray[np.bool_] | slice, /) -> None:
        """`rows` picks the instants that are rows of the run's trace."""


def simulate(
    layout: Layout, memory: Memory, note: Callable[[str], None], observe: Observer
) -> None:
    """Run the job of `layout` into `memory`. If this raises, the memory says where it stopped."""
    job = layout.job
    rate = tick_rate([job.warm_up, job.duration, *job.periods, *inputs.event_times(job)])
    has_instants_between_rows = False

    def pass_on(slots: Array, rows: NDArray[np.bool_]) -> None:
        nonlocal has_instants_between_rows
        has_instants_between_rows = True
        observe(layout.block(slots, rate), rows)

    with ExitStack() as stack:
        models = []
        for block, plant in enumerate(job.plants, 1):
            memory.header[RUNNING] = block
            models.append(PlantModel(plant, layout, stack))
        initialise(layout, memory, models, note)
        system = System(
            rate,
            warm_up=int(job.warm_up * rate),
            duration=int(job.duration * rate),
            sample=int(job.sample_period * rate),
            plants=[_stepped(n, model, layout, rate) for n, model in enumerate(models, 1)],
            actors=[_marked(one) for one in actors(layout, memory, rate, note, stack)],
            events=inputs.events(layout, rate),
            feed=inputs.feed(layout, rate, job.beat),
            step=int(job.step * rate),
        )
        scheduler.run(system, memory, pass_on)
        memory.header[RUNNING] = 1 if len(models) == 1 else 0  # for a failure while closing
    trace = layout.trace(memory)
    if not has_instants_between_rows:
        observe(trace, slice(None))


def _marked(actor: Actor) -> Actor:
    is_noisy = isinstance(actor.act, Reading) and actor.act.sensor.noise
    return replace(actor, random=True) if is_noisy else actor


def _stepped(block: int, model: PlantModel, layout: Layout, rate: int) -> Stepped:
    plant = model.plant
    taps = [layout.reading(plant.inputs[variable]) for variable in model.inputs]
    period = int(plant.step * rate) if plant.step else None
    return Stepped(block, model, taps, layout.outputs[block - 1], period, plant.fixed_step)
