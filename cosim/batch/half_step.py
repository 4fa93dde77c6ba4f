"""A job at half its step, to show how much of a result is owed to the step."""

import math
from dataclasses import replace
from fractions import Fraction

from cosim.code import installed
from cosim.controller import Controller
from cosim.plan import Control, Job, Plant, PythonLaw
from cosim.result import Run


class Metronome(Controller):
    """Does nothing, at a period to which every plant without a step of its own is then stepped."""

    def step(self, time: float) -> tuple[()]:
        """Write nothing."""
        return ()


def halved(job: Job) -> Job:
    """The sample period and each plant's step are halved, as far as the plants can follow.

    Controllers keep their periods, which are part of their design. The notes say what was kept.
    """
    periods = [job.sample_period, *(control.period for control in job.controls)]
    periods += [plant.step for plant in job.plants if plant.step]
    sample, beat = job.sample_period / 2, min(periods) / 2
    plants = tuple(_halved(plant, periods) for plant in job.plants)
    notes = [
        f"plant {plant.name!r} keeps its step of {float(plant.step):g} s, which it cannot halve"
        for plant in plants
        if plant.step and plant.fixed_step
    ]
    # Rows between a plant's steps would show its outputs held, and so later than they were.
    steps = [plant.step for plant in plants if plant.step]
    if any(sample % step and not job.sample_period % step for step in steps):
        sample = job.sample_period
        notes.append(f"the sample period stays {float(sample):g} s, to fit that step")
    controls = job.controls
    if beat < sample and any(plant.step is None for plant in plants):
        law = PythonLaw(installed(__name__, Metronome.__name__), {})
        controls = (*controls, Control("half step", law, beat, (), (), ()))
    notes = [*job.notes, *notes]
    return replace(job, sample_period=sample, plants=plants, controls=controls, notes=tuple(notes))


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
