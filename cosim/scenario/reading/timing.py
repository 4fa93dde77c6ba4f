"""A scenario's times, and the limits on a run's size."""

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction

from cosim.engine.memory import DOUBLE
from cosim.errors import Problems
from cosim.plan import Job, Plant, Steps
from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.quantities import period_of, time_of

MOST_STEPS = 200_000_000
LARGEST_TRACE = 8 * 2**30


def read_timing(definition: schema.Scenario, top: Place, problems: Problems) -> Job:
    """A job that holds only the times and the seed. After a problem, a time stands in."""
    duration, sample_period, warm_up, timeout = Fraction(10**6), Fraction(1), Fraction(0), None
    with problems.at(top / "duration"):
        if definition.duration is None:
            raise ValueError("the key 'duration' is missing; add one, as in `duration: 20 min`")
        duration = period_of(definition.duration, "the duration")
    with problems.at(top / "sample_period"):
        sample_period = period_of(definition.sample_period, "the sample period")
    with problems.at(top / "warm_up"):
        if time_of(definition.warm_up):
            warm_up = period_of(definition.warm_up, "the warm-up")
    with problems.at(top / "timeout"):
        if definition.timeout is not None:
            timeout = float(period_of(definition.timeout, "the timeout"))
    job = Job("", {}, duration, warm_up, sample_period, definition.seed, timeout, {})
    with problems.at(top / "step"):
        if definition.step is not None:
            return replace(job, given_step=period_of(definition.step, "the step"))
    if job.step < sample_period and (warm_up + duration) / job.step > MOST_STEPS:
        note = (
            f"the run is too long for steps of {float(job.step):g} s, so its step is the sample "
            f"period, and metrics see nothing between rows; set `step` to choose another"
        )
        return replace(job, given_step=sample_period, notes=(note,))
    return job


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
