"""A copy of all that changes in a live job, for plants that can save their own states."""

import copy
from typing import Any

from cosim.plan.caller import CallerLaw
from cosim.simulation.actors import is_shipped_protection
from cosim.simulation.live import Live


def can_be_copied(live: Live) -> bool:
    """Whether all the state outside the plants is in attributes of cosim's own objects.

    A controller may keep its state anywhere, such as in a closure. A trigger is a generator,
    and a coupler has the past of its signals.
    """
    job = live.job
    are_own = all(isinstance(x.law, CallerLaw) or is_shipped_protection(x) for x in job.controls)
    is_plain = not (job.triggers or live.coupler)
    return are_own and is_plain and all(model.saves_states for model in live.models)


class Snapshot:
    """It can be loaded as long as the run has only gone forward from it.

    An FMU's state may be incomplete, so whoever loads one checks that the run then repeats itself.
    """

    def __init__(self, live: Live) -> None:
        self._live = live
        self.tick = live.scheduler.tick
        actors = live.scheduler.system.actors
        self._owners = list({id(x.owner): x.owner for x in actors if x.owner is not None}.values())
        self._attributes = self._copied([vars(owner) for owner in self._owners])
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
        self._live.scheduler.go_back(self._position)
        self._live.go_back(self._progress)

    def free(self) -> None:
        """Release the plants' states."""
        for state in self._plants:
            state.free()

    def _copied(self, attributes: list[dict[str, Any]]) -> list[dict[str, Any]]:
        shared = [*self._owners, *(self._live.caller.shared if self._live.caller else ())]
        return copy.deepcopy(attributes, {id(one): one for one in shared})
