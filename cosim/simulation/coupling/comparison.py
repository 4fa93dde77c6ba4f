"""How far two runs of a job are apart."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cosim.simulation.coupling.findings import History
from cosim.simulation.coupling.signals import LEAST_RANGE, RESOLUTION
from cosim.trace import Array

COARSE_RESOLUTION = 1e-2
"""To tell a gap from the noise of solvers, a range counts as this share of a signal's size."""
UNSEEN = 0.1
"""A range is that at the instants, and at least this share of that over all steps."""
SETTLED = 1e-3
"""A range counts as at least this share of that with the warm-up, or with surges."""
ALIKE = 1e-9
"""Runs that differ by less have had nothing to resolve."""
MARKED = 0.05
"""Commands that are this share of their range apart are other decisions."""
EDGE = 5
"""A change that is so many times those before and after it is a jump."""
STEP = 1e9
"""Likewise, one from a level to a level, which shows nothing of when it came."""
PUNCTUAL, OVER = 0.25, 0.1
"""A switch is alike in two runs within this share of the time between instants. The move that it
sets off counts as a jump, if no more than that share of a gap is left at the second instant."""


class Parting(NamedTuple):
    """Where a controller or a trigger first decided otherwise, and the largest gap before."""

    time: float
    signal: str
    gap: float
    coarse_gap: float


class Comparison(NamedTuple):
    """All as shares of a signal's range."""

    gaps: dict[str, float]
    coarse_gap: float
    timing: dict[str, float]
    """What a signal can move within the step of a jump, which both runs may have late alike."""
    parting: Parting | None
    alike_until: float
    """The last instant before the runs differ at all."""
    other_commands: tuple[float, str] | None
    """When one that the plants were given first differs markedly, and which."""


def judged_share(history: History, name: str) -> float:
    """How much of a signal's range over all steps is left at the instants after the warm-up."""
    column, whole = history.outputs.get(name), history.ranges.get(name)
    seen = max(np.ptp(column) / whole, UNSEEN) if whole and column is not None else 1.0
    return float(min(seen, 1.0)) * _recorded_share(history, name)


def _recorded_share(history: History, name: str) -> float:
    """How much of an output's range is left after the warm-up."""
    if (column := history.outputs.get(name)) is None or not (whole := np.ptp(column)):
        return 1.0
    recorded = column[min(np.searchsorted(history.time, 0), len(column) - 1) :]
    return float(max(np.ptp(recorded) / whole, SETTLED))


def compare(coarse: History, fine: History, bracket: float) -> Comparison:
    """At the instants that both have kept, after the warm-up. Jumps lie within `bracket`."""
    quantum = 1e-12 * (fine.time[-1] - fine.time[0]) or 1.0
    first, second = (np.rint(one.time / quantum + 0.1234) for one in (coarse, fine))  # never a tie
    common, here, there = np.intersect1d(first, second, return_indices=True)
    here, there = here[common >= 0], there[common >= 0]
    time = fine.time[there]
    gaps, timing, (worst, blurred) = {}, {}, np.zeros((2, len(time)))
    switched = _after_switches(time, coarse, fine)
    for name, column in fine.outputs.items():
        ours, theirs, size = column[there], coarse.outputs[name][here], np.abs(column).max()
        whole = max(np.ptp(column), fine.ranges.get(name, 0) * UNSEEN, fine.surges[name] * SETTLED)
        scale = max(whole * _recorded_share(fine, name), RESOLUTION * size, LEAST_RANGE)
        gap, timing[name] = np.abs(ours - theirs) / scale, 0.0
        if step := max(coarse.own_steps.get(name, 0), fine.own_steps.get(name, 0)):
            count = (time - fine.time[0]) / step
            gap[np.abs(count - np.rint(count)) > 1e-6] = 0
        gap[switched[gap[switched + 1] < OVER * gap[switched]]] = 0
        if bracket or gap.max(initial=0) > 0.01:
            levels = np.isin(ours, theirs) & np.isin(theirs, ours)
            gap[levels | _between(_edges(ours) ^ _edges(theirs))] = 0
            changes = np.abs(np.diff(ours))
            changes[_edges(ours, STEP)] = 0
            if np.count_nonzero(changes) < max(len(np.unique(ours)), 3) * 2:  # and else it toggles
                timing[name] = float(bracket * (changes / np.diff(time)).max(initial=0) / scale)
        gaps[name], worst = float(gap.max(initial=0)), np.maximum(worst, gap)
        blurred = np.maximum(blurred, gap * scale / max(scale, COARSE_RESOLUTION * size))
    partings, others = [], []
    for name, column in fine.given.items():
        gap = np.abs(column[there] - coarse.given[name][here])
        if (is_marked := gap > MARKED * np.ptp(column)).any():
            others.append((float(time[is_marked.argmax()]), name))
        so_far = np.maximum.accumulate(gap)
        abrupt = (gap[1:] > 100 * so_far[:-1]) & (gap[1:] > 1e-3 * np.ptp(column))
        if abrupt.any():
            at = int(abrupt.argmax()) + 1
            before = float(worst[:at].max()), float(blurred[:at].max())
            partings.append(Parting(float(time[at]), name, *before))
    alike_until = float(time[max(int((worst > ALIKE).argmax()) - 1, 0)]) if len(time) else 0.0
    coarse_gap = float(blurred.max(initial=0))
    parting, other = min(partings, default=None), min(others, default=None)
    return Comparison(gaps, coarse_gap, timing, parting, alike_until, other)


def _after_switches(time: Array, coarse: History, fine: History) -> NDArray[np.intp]:
    """The first instant after each switch that both runs have alike, but not the last of all."""
    if len(coarse.switches) != len(fine.switches) or len(time) < 2:
        return np.empty(0, np.intp)
    after = np.searchsorted(time, np.minimum(coarse.switches, fine.switches))
    is_alike = np.abs(np.subtract(coarse.switches, fine.switches)) < PUNCTUAL * np.diff(time).max()
    return np.asarray(after[is_alike & (after > 0) & (after < len(time) - 1)])


def _edges(values: Array, ratio: float = EDGE) -> NDArray[np.bool_]:
    """For each pair of neighbours, whether the signal jumps between them."""
    changes = np.pad(np.abs(np.diff(values)), 1, constant_values=0)
    return np.asarray(changes[1:-1] > ratio * np.maximum(changes[:-2], changes[2:]))


def _between(edges: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The instants that lie between two such edges: one run has jumped, and the other not yet."""
    return np.asarray(np.append(edges, False) & np.append(False, edges))
