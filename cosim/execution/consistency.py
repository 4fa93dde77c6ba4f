"""Finds the runs of one result that have read different versions of a file."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from cosim.identity import Identities
from cosim.plan import Asset, Job
from cosim.workers.code.states import CONTENT, NAMES, PACKAGE, STATUS, UNKNOWN, state_of


class Readings:
    """The state in which each run found each file. It is `UNKNOWN` if it changed during the run."""

    def __init__(self) -> None:
        self._states: dict[str, dict[int, str]] = defaultdict(dict)

    def add(self, position: int, dependencies: Mapping[str, str]) -> None:
        """Those of one run. Where it has read a file, the time of its last change is no matter."""
        for key, state in dependencies.items():
            is_read = key.startswith(STATUS) and CONTENT + key.removeprefix(STATUS) in dependencies
            if key.startswith((CONTENT, STATUS, NAMES, PACKAGE)) and not is_read:
                self._states[key][position] = state

    def take_outdated(self, jobs: Iterable[Job], *, elsewhere: bool) -> dict[int, str]:
        """The runs to repeat, each with a path that has changed. They are forgotten here.

        A file that changed during every run is presumably written by them, so repeating is no use.
        Nor is it if they ran `elsewhere`, on machines whose files are not this one's.
        """
        mixed = {key: x for key, x in self._states.items() if _differ(x)}
        loaded = _assets(jobs) if mixed else set()
        outdated: dict[int, str] = {}
        for key, states in mixed.items():
            path, now = key.partition(":")[2], state_of(key)
            if path in loaded:  # each run began by making sure that it was the one loaded
                outdated |= {run: path for run, state in states.items() if state == UNKNOWN}
            elif not elsewhere or now in states.values():
                outdated |= {run: path for run, state in states.items() if state != now}
        for states in self._states.values() if outdated else ():
            for position in states.keys() & outdated.keys():
                del states[position]
        return outdated

    def unsteady(self) -> dict[int, str]:
        """The runs that may still disagree about a file, each with its path."""
        return {
            position: key.partition(":")[2]
            for key, states in self._states.items()
            if _differ(states) or (key.startswith(CONTENT) and UNKNOWN in states.values())
            for position in states
        }


def _differ(states: Mapping[int, str]) -> bool:
    return len(set(states.values())) > 1


def _assets(jobs: Iterable[Job]) -> set[str]:
    found = Identities().ingredients(list(jobs))
    return {str(one.thing.path) for one in found if isinstance(one.thing, Asset)}
