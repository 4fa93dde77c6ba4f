"""A scenario's times."""

from dataclasses import replace
from fractions import Fraction

from cosim.errors import Problems
from cosim.plan import Job
from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.quantities import period_of, time_of

MOST_STEPS = 200_000_000


def read_timing(definition: schema.ScenarioFile, top: Place, problems: Problems) -> Job:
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
    job = replace(job, coupling=definition.coupling.tolerance if definition.coupling else None)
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
