"""What a run can only do if it is known from the start, and costs too much to do in every run.

The run that finds it out is dropped. Its job is amended, and run again.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from cosim.errors import SimulationError
from cosim.fmi.model import DiscardError
from cosim.plan import Fmu, FmuLaw, Job

MOST_LIMITS = 6
"""Of one FMU's steps. Each is a quarter of the one before."""


class UnforeseenEndError(SimulationError):
    """An FMU has ended the run, and metrics have already taken instants as if it went on."""


class PassedStopError(SimulationError):
    """A plant has stopped at a time that the others had already passed."""

    def __init__(self, name: str, time: float) -> None:
        super().__init__(f"plant {name!r} has stopped at {time:g} s")
        self.name, self.time = name, time


class RefusedNudgeError(SimulationError):
    """A plant has failed in a nudge. Only a run without those shows whether they are the cause."""

    def __init__(self, name: str, cause: SimulationError) -> None:
        super().__init__(
            f"{cause}; that was in a very short step after a new input, so if the FMU cannot take "
            "such steps, give the plant a `step`"
        )
        self.name = name


def amendment(job: Job, error: BaseException) -> dict[str, Any]:
    """The fields with which a job would get past an error, if there are any."""
    if job.real_time:
        return {}
    if isinstance(error, UnforeseenEndError):
        return _with_fmus(job, lambda _name, fmu: replace(fmu, may_stop=True))
    if isinstance(error, PassedStopError):
        known = {error.name: error.time}
        return _with_fmus(job, lambda own, x: replace(x, may_stop=True, stops_at=known.get(own)))
    if isinstance(error, RefusedNudgeError):
        name = error.name
        return _with_fmus(job, lambda own, x: replace(x, refuses_nudges=True) if own == name else x)
    if not isinstance(error, DiscardError):
        return {}
    limit, name = (error.time, error.size / 4), error.name
    is_fixed = any(plant.fixed_step for plant in job.plants if plant.name == name)
    if is_fixed or max(len(fmu.step_limits) for fmu in job.fmus) == MOST_LIMITS:
        return {}
    return _with_fmus(
        job, lambda own, fmu: replace(fmu, step_limits=fmu.step_limits + (limit,) * (own == name))
    )


def _with_fmus(job: Job, amended: Callable[[str, Fmu], Fmu]) -> dict[str, Any]:
    plants = (replace(one, fmu=amended(one.name, one.fmu)) for one in job.plants)
    controls = (
        replace(one, law=replace(one.law, fmu=amended(one.name, one.law.fmu)))
        if isinstance(one.law, FmuLaw)
        else one
        for one in job.controls
    )
    return {"plants": tuple(plants), "controls": tuple(controls)}
