"""Finds each tool's cheapest setting that is accurate enough, and races them at those."""

import functools
import math
import os
import statistics
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.coupling.building import fmus, truth
from benchmarks.coupling.cost import costs
from benchmarks.coupling.systems import ROWS, SYSTEMS
from benchmarks.fixtures import Row
from benchmarks.side_by_side import OURS, Arena, Entry, rows, started
from cosim.trace import Array

AIM = 1e-3
"""The largest error of any coupled signal in any row, over that signal's range."""
PATIENCE = 10.0
"""Seconds. A way that is still not accurate enough after a run of this length is left out."""
BEHIND = 2
"""So is one that has by then taken so many times as long as an accurate peer."""
REFINEMENT = 1.05
"""Each setting is within this factor of the coarsest that is accurate enough."""


class Way(NamedTuple):
    """A tool with one of its algorithms."""

    tool: str
    algorithm: str
    """`fixed` takes the steps in each row, and the others one over their tolerance."""
    rollback: bool = False
    most_fmus: float = math.inf
    least_fineness: float = 1


WAYS = {
    "cosim": Way("cosim", "adaptive", least_fineness=100),
    "cosim, with a `step`": Way("cosim", "fixed", least_fineness=2),
    "ecos": Way("ecos", "fixed"),
    "PyFMI, fixed step": Way("pyfmi", "fixed"),
    "PyFMI, error control": Way("pyfmi", "adaptive", rollback=True),
    "libcosim, fixed step": Way("libcosim", "fixed"),
    "libcosim, ECCO": Way("libcosim", "adaptive", most_fmus=2, least_fineness=1e-6),
}
UNTUNED = {
    "cosim, with a `step` of one row": WAYS["cosim"],
    "cosim, as it comes": Way("cosim", "as it comes"),
}
"""At the default tolerance."""
BEST = "cosim at its best setting"


def coupling(arena: Arena, _folder: Path) -> Iterator[Row]:
    """The cost on the shipped plants; then each system, from the FMUs' files to the rows."""
    yield from costs(2 * arena.repeats)
    pythons, leads = (
        {"cosim": OURS} | arena.peers(),
        {x: list[float]() for x in [*UNTUNED, BEST]},
    )
    for name in SYSTEMS:
        trials = _settings(name, pythons)
        accurate = {f"{title}, {one}": one.entry for title, one in trials.items() if one.suffices}
        times = arena.race("system", accurate)
        yield from rows(f"Coupling: {name}", times, lambda seconds: f"{seconds * 1e3:.0f} ms")
        for title, one in trials.items():
            if not one.suffices:
                yield Row("", f"{title}, {one}", f"over {one.seconds * 1e3:.0f} ms")
        theirs = [seconds for title, seconds in times.items() if not title.startswith("cosim")]
        ours = {x: times[f"{x}, {trials[x]}"] for x in UNTUNED if trials[x].suffices}
        ours[BEST] = min((y for x, y in times.items() if x.startswith("cosim")), default=math.inf)
        for title, seconds in ours.items() if theirs else ():
            leads[title].append(lead := min(theirs) / seconds)
            yield Row("", f"the best peer, over {title}", "", lead)
    for title, found in leads.items():
        if len(found) == len(SYSTEMS):
            mean = statistics.geometric_mean(found)
            yield Row("Coupling: geometric mean", f"the best peer, over {title}", "", mean)


def _settings(name: str, pythons: Mapping[str, Path]) -> "dict[str, _Trial]":
    trials, patience = {}, PATIENCE
    for title, way in (UNTUNED | WAYS).items():
        if way.tool in pythons and len(SYSTEMS[name].parts) <= way.most_fmus:
            with ExitStack() as stack:
                tries = _Trials(name, way, pythons[way.tool], stack)
                trials[title] = tries.at(1 / AIM) if title in UNTUNED else tries.coarsest(patience)
            if way.tool != "cosim" and trials[title].suffices:
                patience = min(patience, BEHIND * trials[title].seconds)
    return trials


@functools.cache
def _truth(name: str) -> Array:
    return truth(SYSTEMS[name])


class _Trial(NamedTuple):
    entry: Entry
    setting: str
    error: float
    seconds: float

    @property
    def suffices(self) -> bool:
        return self.error <= AIM

    def __str__(self) -> str:
        return f"{self.setting}, error {self.error:.3%}"


class _Trials:
    """Of one way on one system, by its fineness: the steps in a row, or one over the tolerance."""

    def __init__(self, name: str, way: Way, python: Path, stack: ExitStack) -> None:
        self._way, self._truth = way, _truth(name)
        files = os.pathsep.join(map(str, fmus(SYSTEMS[name], rollback=way.rollback)))
        self._entry: Entry = way.tool, python, [name, way.algorithm, files]
        self._once = stack.enter_context(started("system", self._entry))

    def coarsest(self, patience: float) -> _Trial:
        """The cheapest trial that is accurate enough, or else one that took over `patience`."""
        coarse = fine = self._way.least_fineness
        self.at(fine)  # which pays for imports
        while not (best := self.at(fine)).suffices:
            if fine > 1e12 or (best.seconds > patience and self.at(fine).seconds > patience):
                return best
            coarse, fine = fine, fine * (2 if self._way.algorithm == "fixed" else 4)
        while fine / coarse > REFINEMENT:
            middle = math.sqrt(coarse * fine)
            if (trial := self.at(middle)).suffices:
                fine, best = middle, trial
            else:
                coarse = middle
        return best

    def at(self, fineness: float) -> _Trial:
        """One run."""
        if self._way.algorithm == "fixed":
            value: float = math.ceil(fineness)
            setting = f"{value * ROWS:,} steps"
        else:
            value = float(f"{1 / fineness:.3g}")
            setting = f"tolerance {value:.2g}"
        seconds, answer = self._once(value)
        tool, python, arguments = self._entry
        return _Trial((tool, python, [*arguments, value]), setting, self._error(answer), seconds)

    def _error(self, answer: Sequence[float]) -> float:
        """An empty answer is that of a run that failed."""
        if not answer:
            return math.inf
        misses = np.reshape(answer, (ROWS, -1)) - self._truth[1:]
        return float(np.max(np.abs(misses) / np.ptp(self._truth, axis=0)))
