"""A copy of all that changes in a live job, for plants that can save their own states."""

import copy
from typing import Any

from cosim.plan import FmuLaw
from cosim.simulation.live import Live
from cosim.simulation.surroundings import generators, has_own_code, set_generators


def can_be_copied(live: Live) -> bool:
    """Whether it is worth trying. A trigger is a generator, of which there can be no copy."""
    job = live.job
    has_fmu_law = any(isinstance(control.law, FmuLaw) for control in job.controls)
    return all(model.saves_states for model in live.models) and not (job.triggers or has_fmu_law)


class Snapshot:
    """It can be loaded as long as the run has only gone forward from it.

    What a controller keeps outside its attributes is not in it, and an FMU's state may be
    incomplete. So whoever loads one has to check that the run then repeats itself.
    """

    def __init__(self, live: Live) -> None:
        """Raises what `copy.deepcopy` does, if a controller cannot be copied."""
        self._live = live
        self.tick = live.scheduler.tick
        actors = live.scheduler.system.actors
        self._owners = list({id(x.owner): x.owner for x in actors if x.owner is not None}.values())
        self._attributes = self._copied([vars(owner) for owner in self._owners])
        self._generators = generators() if has_own_code(live.job) else None
        self._position, self._progress = live.scheduler.position(), live.progress()
        self._plants = [model.instance.save() for model in live.models]

    @property
    def is_whole(self) -> bool:
        """Whether each plant has saved its state."""
        return all(state.is_saved for state in self._plants)

    def load(self) -> None:
        """Put the job back."""
        for state in self._plants:
            state.load()
        for owner, attributes in zip(self._owners, self._copied(self._attributes), strict=True):
            vars(owner).clear()
            vars(owner).update(attributes)
        if self._generators:
            set_generators(self._generators)
        self._live.scheduler.go_back(self._position)
        self._live.go_back(self._progress)

    def free(self) -> None:
        """Release the plants' states."""
        for state in self._plants:
            state.free()

    def _copied(self, attributes: list[dict[str, Any]]) -> list[dict[str, Any]]:
        shared = [*self._owners, *(self._live.caller.shared if self._live.caller else ())]
        return copy.deepcopy(attributes, {id(one): one for one in shared})
