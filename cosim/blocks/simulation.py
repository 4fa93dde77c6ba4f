"""Builds a job's blocks, and runs them."""

from collections.abc import Callable
from contextlib import ExitStack

from cosim.blocks import inputs
from cosim.blocks.actors import actors
from cosim.blocks.initialisation import initialise
from cosim.blocks.layout import Layout
from cosim.blocks.plants import PlantModel
from cosim.engine import scheduler
from cosim.engine.memory import RUNNING, Memory
from cosim.engine.parts import Stepped, System, tick_rate


def simulate(layout: Layout, memory: Memory, note: Callable[[str], None]) -> None:
    """Run the job of `layout` into `memory`. If this raises, the memory says where it stopped."""
    job = layout.job
    periods = [job.sample_period, *(control.period for control in job.controls)]
    periods += [plant.step for plant in job.plants if plant.step]
    rate = tick_rate([job.warm_up, job.duration, *periods, *inputs.event_times(job)])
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
            actors=actors(layout, memory, rate, note, stack),
            events=inputs.events(layout, rate),
            feed=inputs.feed(layout, rate, min(periods)),
        )
        scheduler.run(system, memory)
        memory.header[RUNNING] = 1 if len(models) == 1 else 0  # for a failure while closing


def _stepped(block: int, model: PlantModel, layout: Layout, rate: int) -> Stepped:
    plant = model.plant
    taps = [layout.reading(plant.inputs[variable]) for variable in model.inputs]
    period = int(plant.step * rate) if plant.step else None
    return Stepped(block, model, taps, layout.outputs[block - 1], period, plant.fixed_step)
