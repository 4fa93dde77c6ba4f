"""Finds each tool's cheapest setting that is accurate enough, and races them at those."""

import math
import statistics
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.coupling.building import fmus, truth
from benchmarks.coupling.cost import costs
from benchmarks.coupling.systems import ROWS, SYSTEMS
from benchmarks.fixtures import Row
from benchmarks.side_by_side import OURS, Arena, Entry, rows, started

AIM = 1e-3
"""The largest error of any coupled signal in any row, over that signal's range."""
PATIENCE = 10.0
"""Seconds. A way that is still not accurate enough after a run of this length is left out."""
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
    "PyFMI, fixed step": Way("pyfmi", "fixed"),
    "PyFMI, error control": Way("pyfmi", "adaptive", rollback=True),
    "ecos": Way("ecos", "fixed"),
    "libcosim, fixed step": Way("libcosim", "fixed"),
    "libcosim, ECCO": Way("libcosim", "adaptive", most_fmus=2, least_fineness=1e-6),
}
UNTUNED = {
    "cosim, with a `step` of one row": WAYS["cosim"],
    "cosim, as it comes": Way("cosim", "as it comes"),
}
"""At the default tolerance."""


def coupling(arena: Arena, _folder: Path) -> Iterator[Row]:
    """The cost on the shipped plants; then each system, from the FMUs' files to the rows."""
    yield from costs(2 * arena.repeats)
    pythons, leads = {"cosim": OURS} | arena.peers(), {title: list[float]() for title in UNTUNED}
    for name in SYSTEMS:
        trials = {title: _Trials(name, way, OURS).at(1 / AIM) for title, way in UNTUNED.items()}
        for title, way in WAYS.items():
            if way.tool in pythons and len(SYSTEMS[name].parts) <= way.most_fmus:
                trials[title] = _Trials(name, way, pythons[way.tool]).coarsest()
        accurate = {f"{title}, {one}": one.entry for title, one in trials.items() if one.suffices}
        times = arena.race("system", accurate)
        yield from rows(f"Coupling: {name}", times, lambda seconds: f"{seconds * 1e3:.0f} ms")
        yield from (Row("", f"{x}, {one}", "") for x, one in trials.items() if not one.suffices)
        theirs = [seconds for title, seconds in times.items() if not title.startswith("cosim")]
        for title, found in leads.items():
            if theirs and trials[title].suffices:
                found.append(min(theirs) / times[f"{title}, {trials[title]}"])
    for title, found in leads.items():
        if len(found) == len(SYSTEMS):
            mean = statistics.geometric_mean(found)
            yield Row("Coupling: geometric mean", f"the best peer, over {title}", "", mean)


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

    def __init__(self, name: str, way: Way, python: Path) -> None:
        self._name, self._way, self._python = name, way, python
        self._fmus, self._truth = fmus(SYSTEMS[name], rollback=way.rollback), truth(SYSTEMS[name])

    def coarsest(self) -> _Trial:
        """The cheapest trial that is accurate enough, or else the finest that was tried."""
        coarse = fine = self._way.least_fineness
        while not (best := self.at(fine)).suffices:
            if best.seconds > PATIENCE or fine > 1e12:
                return best
            coarse, fine = fine, fine * (3 if self._way.algorithm == "fixed" else 10)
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
        arguments = [self._name, self._way.algorithm, value, *self._fmus]
        entry: Entry = self._way.tool, self._python, arguments
        with started("system", entry) as once:
            seconds, answer = once()
        return _Trial(entry, setting, self._error(answer), seconds)

    def _error(self, answer: Sequence[float]) -> float:
        """An empty answer is that of a run that failed."""
        if not answer:
            return math.inf
        misses = np.reshape(answer, (ROWS, -1)) - self._truth[1:]
        return float(np.max(np.abs(misses) / np.ptp(self._truth, axis=0)))
