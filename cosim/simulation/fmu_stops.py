"""When an FMU has ended a run, and what the run then says."""

from collections.abc import Iterator, Sequence

from cosim.engine.scheduler import Scheduler
from cosim.engine.stopping import tick_of_event
from cosim.errors import SimulationError
from cosim.plan import Job
from cosim.simulation.layout import Layout
from cosim.simulation.logbook import Logbook
from cosim.simulation.plants import PlantModel
from cosim.simulation.repeating import PassedStopError


def end_at_known_stop(scheduler: Scheduler, job: Job) -> None:
    """Keep all plants from passing a stop that an earlier attempt has found."""
    for seconds in (fmu.stops_at for fmu in job.fmus if fmu.stops_at is not None):
        scheduler.end = tick_of_event(seconds, scheduler.system)


def record_stop(
    scheduler: Scheduler,
    layout: Layout,
    models: Sequence[PlantModel],
    logbook: Logbook,
    *,
    can_repeat: bool,
) -> Iterator[str]:
    """Put a stop into the logbook, and give its note. One in the warm-up leaves no run to score."""
    job, end = layout.job, float(scheduler.tick / scheduler.system.rate)
    known = [(one.fmu.stops_at, n) for n, one in enumerate(job.plants, 1)]
    found = [(one.stopped_at, n) for n, one in enumerate(models, 1)]
    stops = [(seconds, n) for seconds, n in found + known if seconds is not None]
    if not stops and scheduler.stopped_by is None:
        return
    last = end + float(job.warm_up)
    seconds, block = min(stops, default=(last, scheduler.stopped_by or 0))
    is_passed = seconds < last * (1 - 1e-8)
    who, time = layout.blocks[block], seconds - float(job.warm_up) if is_passed else end
    if time < 0:
        raise SimulationError(f"{who} asked to stop in the warm-up; see its log for the reason")
    if is_passed and can_repeat and all(earlier is None for earlier, _ in known):
        raise PassedStopError(job.plants[block - 1].name, seconds)
    logbook.add_stop(time, block - 1 - (0 if stops else len(job.formulas) + len(job.sensors)))
    later = f"; it stands still until the last row, at {end:g} s" * (f"{end:g}" != f"{time:g}")
    yield f"{who} ended the run at {time:g} s of {float(job.duration):g} s{later}"
