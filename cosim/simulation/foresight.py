"""How long a plant's inputs are sure to stay as they are, so that its solver may run ahead."""

import bisect
import math
from collections.abc import Callable, Collection

from cosim.plan import CallerLaw, Job, Plant
from cosim.simulation.layout import is_fed


def inputs_hold_until(job: Job, plant: Plant, driven: Collection[str]) -> Callable[[float], float]:
    """For a time on the plant's clock, the next at which an input may change.

    Only schedules of steps and controllers are foreseen. `driven` names the inputs of a caller.
    """
    signals = {link.signal for link in plant.inputs.values()}
    unforeseen, periods, steps = set(signals), set[float](), {math.inf}
    for control in job.controls:
        if written := signals.intersection(link.signal for link in control.writes):
            unforeseen -= written
            periods.add(0 if isinstance(control.law, CallerLaw) else float(control.period))
    scheduled = signals - job.triggered - {*driven}
    for source in job.inputs:
        if source.signal in scheduled and not is_fed(source):
            unforeseen.discard(source.signal)
            steps.update(change.time for change in source.changes)
    if unforeseen or 0 in periods:
        return lambda time: time
    times, warm_up = sorted(steps), float(job.warm_up)

    def next_change(clock: float) -> float:
        time = clock - warm_up
        updates = ((time // period + 1) * period for period in periods)
        return warm_up + min([times[bisect.bisect(times, time)], *updates])

    return next_change
