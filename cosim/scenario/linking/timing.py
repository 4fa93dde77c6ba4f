"""Whether the periods of a run fit each other, and the limits on its size."""

from collections.abc import Iterable
from fractions import Fraction

from cosim.engine.memory import DOUBLE
from cosim.errors import Problems
from cosim.plan import Job, Plant, Steps
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.quantities import time_of
from cosim.scenario.reading.timing import MOST_STEPS

LARGEST_TRACE = 8 * 2**30


def unstated_step(timing: Job, periods: Iterable[Fraction], grain: Fraction | None) -> Fraction:
    """The step of a plant that cannot vary its step and names none: the run's, if it can be."""
    step = timing.step
    fits = all(not period % step or not step % period for period in periods)
    times = timing.sample_period, timing.duration, timing.warm_up
    fits &= not any(time % step for time in times) and not (grain and step % grain)
    return step if fits else timing.sample_period


def check_timing(job: Job, top: Place, problems: Problems) -> None:
    """Refuse a run that is absurdly large, or that a plant with a fixed step cannot follow."""
    periods = {"sample_period": job.sample_period}
    periods |= {"step": job.step} if job.step < job.sample_period else {}
    periods |= {f"the period of {control.name}": control.period for control in job.controls}
    periods |= {
        f"the period of the sensor on {x.signal}": x.period for x in job.sensors if x.period
    }
    steps = {f"the step of {plant.name}": plant.step for plant in job.plants if plant.step}
    what, shortest = min((periods | steps).items(), key=lambda item: item[1])
    count = (job.warm_up + job.duration) / shortest
    size = job.duration / job.sample_period * len(job.units) * DOUBLE
    if count > MOST_STEPS:
        problems.add(
            top / ("warm_up" if job.warm_up > job.duration else "duration"),
            f"the run would take over {MOST_STEPS:,} steps of {float(shortest):g} s, which is the "
            f"limit; shorten it, or lengthen {what}",
        )
    elif size > LARGEST_TRACE:
        problems.add(
            top / "duration",
            f"the trace would take {float(size) / 2**30:.3g} GiB, and the limit is "
            f"{LARGEST_TRACE // 2**30} GiB; shorten the run, or lengthen sample_period",
        )
    for plant in job.plants:
        if plant.fixed_step and plant.step:
            _check_grid(job, plant, plant.step, periods, top, problems)
        elif plant.grain:
            _check_grid(job, plant, plant.grain, periods | steps, top, problems)


def _check_grid(
    job: Job,
    plant: Plant,
    step: Fraction,
    periods: dict[str, Fraction],
    top: Place,
    problems: Problems,
) -> None:
    def refuse(place: Place, what: str, time: Fraction) -> None:
        problems.add(
            place,
            f"plant {plant.name!r} has a fixed step of {float(step):g} s, and {what} "
            f"({float(time):g} s) falls between two steps; make it a multiple of the step",
        )

    for key, time in (("warm_up", job.warm_up), ("duration", job.duration)):
        if time % step:
            refuse(top / key, key, time)
    for what, period in periods.items():
        if period % step and (step % period or not plant.fixed_step):
            key = "sensors" if " the sensor on " in what else "controllers"
            refuse(top / (what if what in ("sample_period", "step") else key), what, period)
    for sensor in job.sensors:
        if sensor.delay % step and not sensor.period:
            refuse(top / "sensors" / sensor.signal / "delay", "the delay", sensor.delay)
    read = {link.signal for link in plant.inputs.values()}
    for formula in reversed(job.formulas):
        if formula.signal in read:
            read.update(link.signal for link in formula.operands)
    for source in job.inputs:
        if isinstance(source, Steps) and source.signal in read:
            for change in source.changes:
                if change.begins == change.time < job.duration and time_of(change.time) % step:
                    place = top / "inputs" / source.signal
                    refuse(place, f"the event in {source.signal}", time_of(change.time))
