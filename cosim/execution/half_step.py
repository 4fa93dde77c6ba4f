"""A job at half its step, to show how much of a result is owed to the step."""

import math
from dataclasses import replace
from fractions import Fraction

from cosim.outcome import Run
from cosim.plan import Job, Plant


def halved(job: Job) -> Job:
    """The run's step, its sample period and each plant's step are halved, where plants can follow.

    The coupling's tolerance is quartered, as its error would be at half its steps.
    Controllers keep their periods, which are part of their design. The notes say what was kept.
    """
    phases = [phase for sensor in job.sensors for _, phase in job.clocks_of(sensor)]
    plants = tuple(_halved(plant, job.periods + phases) for plant in job.plants)
    notes = [
        f"plant {plant.name!r} keeps its step of {float(plant.step):g} s, which it cannot halve"
        for plant in plants
        if plant.step and plant.fixed_step
    ]

    def half_of(period: Fraction) -> Fraction:
        """Instants between a plant's steps would tell nothing new of it."""
        steps = (plant.step for plant in plants if plant.step)
        return period if any(period / 2 % x and not period % x for x in steps) else period / 2

    if (sample := half_of(job.sample_period)) == job.sample_period:
        notes.append(f"the sample period stays {float(sample):g} s, to fit that step")
    step = half_of(job.step) if all(plant.step for plant in plants) else job.beat / 2
    notes = [*job.notes, *notes]
    job = replace(job, coupling=job.coupling and job.coupling / 4)
    return replace(job, sample_period=sample, given_step=step, plants=plants, notes=tuple(notes))


def _halved(plant: Plant, periods: list[Fraction]) -> Plant:
    if plant.fixed_step:
        return plant
    step = plant.step
    if plant.grain and not step:  # it may only be stepped to instants on its solver's grid
        step = plant.grain * math.gcd(*(int(period / plant.grain) for period in periods))
    if step and plant.grain and step / 2 % plant.grain:
        return replace(plant, step=step, fixed_step=True)
    return replace(plant, step=step / 2) if step else plant


def paired(run: Run, rerun: Run) -> Run:
    """`run` with its `half_step`, and with what only the second run had to say."""
    news = [note for note in rerun.notes if note not in run.notes]
    if rerun.error is not None and run.error is None:
        news.append(rerun.error)
    notes = (*run.notes, *(f"at half the step, {note}" for note in news))
    return replace(run, half_step=rerun, notes=notes)
