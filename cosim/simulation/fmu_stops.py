"""What a run says when an FMU has ended it."""

from collections.abc import Iterator, Sequence

from cosim.engine.scheduler import Scheduler
from cosim.errors import SimulationError
from cosim.simulation.layout import Layout
from cosim.simulation.logbook import Logbook
from cosim.simulation.plants import PlantModel


def record_stop(
    scheduler: Scheduler, layout: Layout, models: Sequence[PlantModel], logbook: Logbook
) -> Iterator[str]:
    """Put a stop into the logbook, and give its note. One in the warm-up leaves no run to score."""
    if (block := scheduler.stopped_by) is None:
        return
    job, end = layout.job, float(scheduler.tick / scheduler.system.rate)
    stops = [(x.stopped_at, n) for n, x in enumerate(models, 1) if x.stopped_at is not None]
    seconds, block = min(stops, default=(end + float(job.warm_up), block))
    who, time = layout.blocks[block], seconds - float(job.warm_up)
    if min(time, end) < 0:
        raise SimulationError(f"{who} asked to stop in the warm-up; see its log for the reason")
    logbook.add_stop(end, block - 1 - (0 if stops else len(job.formulas) + len(job.sensors)))
    later = f"; it stands still until the last row, at {end:g} s" * (f"{end:g}" != f"{time:g}")
    yield f"{who} ended the run at {time:g} s of {float(job.duration):g} s{later}"
