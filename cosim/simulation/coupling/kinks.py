"""Finds the kinks that a plant makes by itself, in any output, while its inputs are held.

A threshold inside a plant sees a staircase, and so acts up to half a step early or late. Nothing
need jump, and no prediction need miss. But some output then turns abruptly while no input does.
All outputs are too many to look at in each step, so the steps are searched in bulk.
"""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cosim.simulation.coupling.blocks import Blocks
from cosim.simulation.coupling.findings import Kink
from cosim.simulation.coupling.members import Member
from cosim.simulation.coupling.signals import BLUR, JUMP, LEAST_RANGE
from cosim.simulation.layout import Layout
from cosim.trace import Array

BLOCK = 2**16
"""The values that are searched at once."""
BEFORE, AFTER = 4, 8
"""The steps with which a turn is compared, and those in which it may unfold."""
ABRUPT, SHARP = 1.5, 8
"""A bend is that, if it is so many times each of those before it."""
SHARP_IF_SMOOTH = 1e4
"""The same in a plant without events, whose quick turns are seldom thresholds."""
AT_ONCE = 0.9
"""There it also has to make this share of its turn in the first step."""
OF_SHARP, OF_ABRUPT = 1 / 2, 1 / 12
"""How much of a step a threshold may be late, and a steep curve. The midpoint rule has 1/24."""
TURN, ECHO = 0.05, 3
"""An input that turns abruptly by this share of its slope explains the kinks of so many steps."""
SLIGHT = 0.05
"""In tolerances: a kink that makes less of a whole `step` is left out."""
NOISY = 0.2
"""An output that turns back in more than this share of the steps is noise."""
_PAST = BEFORE + ECHO + 1

Places = NDArray[np.intp]


class _Block(NamedTuple):
    """Some steps: the table has a line for each slot, and the last two one for each output."""

    times: Array
    sizes: Array
    table: Array
    rates: Array
    bends: Array


class Kinks:
    """Keeps the row after each step, until a block of them is due to be searched."""

    def __init__(self, members: Sequence[Member], layout: Layout, blocks: Blocks) -> None:
        """The `members` are those that get a staircase."""
        job, row, self._blocks = layout.job, blocks.values, blocks
        self._step, self._slight = float(job.step), SLIGHT * (job.coupling or 0.0)
        self._members = members
        outputs = [
            (link.signal, n)
            for n, member in enumerate(members)
            for variable, link in member.model.plant.outputs
            if variable.type.startswith("Float")
        ]
        self._names, self._owners = [x for x, _ in outputs], np.array([n for _, n in outputs])
        self._is_read = np.array([name in blocks.signals for name in self._names])
        self._slots = [layout.slots[name] for name in self._names]
        self._row, self._width = row.cast("B"), len(row)
        self._times = array("d", [n * self._step for n in range(-_PAST, 1)])  # at rest before
        self._rows = array("d", row) * len(self._times)
        self._most = BLOCK // len(row) + 8 * (_PAST + AFTER)
        self._low = self._high = np.array(row)[self._slots]
        self._reversals, self._count = np.zeros(len(outputs)), 0
        self._is_lively = np.zeros(len(members), bool)
        """Whether a plant has no events but gets commands, which give it many quick turns."""
        self._found: list[tuple[int, Kink]] = []

    def keep(self, now: float) -> None:
        """Take the end of a step."""
        self._times.append(now)
        self._rows.frombytes(self._row)
        if len(self._times) > self._most:
            found, self._reversals, self._count = self._search(AFTER)
            self._found += found
            del self._times[: -_PAST - AFTER - 1], self._rows[: (-_PAST - AFTER - 1) * self._width]

    def result(self) -> list[Kink]:
        """So far, with their effects as shares of ranges. A plant that samples is never late."""
        found, reversals, count = self._search(0)
        scales = self._scales().tolist()
        return [
            self._weighed(kink, scales[column], self._owners[column])
            for column, kink in self._found + found
            if abs(kink.effect) > self._slight * scales[column]
            and reversals[column] <= NOISY * count
            and self._members[self._owners[column]].block not in self._blocks.samplers
        ]

    def _weighed(self, kink: Kink, scale: float, owner: int) -> Kink:
        """As with sags, a lively plant is taken to be no further off than its held inputs."""
        effect, late = kink.effect / scale, kink.late
        if self._is_lively[owner] and not kink.is_sharp:
            ways = ((kink.levels[x.name], x.scale) for x in self._members[owner].inputs.signals)
            stride = max(abs(last - first) / 2 / whole for (first, last), whole in ways)
            late = min(late, stride / 2 / abs(effect))
        return kink._replace(effect=effect, late=late)

    def _scales(self) -> Array:
        size = np.maximum(self._high, -self._low)
        return np.asarray(np.maximum(self._high - self._low, BLUR * size + LEAST_RANGE))

    def _search(self, spared: int) -> tuple[list[tuple[int, Kink]], Array, int]:
        """All but the last steps. Also gives the reversals and the steps up to there."""
        if (last := len(self._times) - 1 - spared) <= _PAST or not self._slots:
            return [], self._reversals, self._count
        times, table = np.array(self._times), np.array(self._rows).reshape(-1, self._width).T
        sizes, values = times[1:] - times[:-1], table[self._slots]
        self._low = np.minimum(self._low, values.min(axis=1))
        self._high = np.maximum(self._high, values.max(axis=1))
        for n, member in enumerate(self._members):
            given = [wire.slot for wire in member.inputs.given]
            self._is_lively[n] |= member.is_smooth and np.ptp(table[given], axis=1).any()
        rates, turns, bends = _differences(values, sizes)
        new, old = np.s_[:, _PAST:last], np.s_[:, _PAST - 1 : last - 1]
        counts = self._reversals + (rates[new] * rates[old] < 0).sum(1), self._count + last - _PAST
        least = self._slight * self._scales()
        is_felt = turns[new] > least[:, None] / (AFTER * self._step)
        columns, steps = np.nonzero(is_felt & (bends[new] > ABRUPT * bends[old]))
        if not len(steps):
            return [], *counts
        return self._kinks(
            columns, steps + _PAST, _Block(times, sizes, table, rates, bends)
        ), *counts

    def _kinks(self, columns: Places, steps: Places, block: _Block) -> list[tuple[int, Kink]]:
        """Those of some turns that are abrupt, that matter, and that no input explains."""
        (times, sizes, table, rates, bends), least = block, self._slight * self._scales()
        earlier = bends[columns[:, None], steps[:, None] - np.arange(1, BEFORE + 1)].max(axis=1)
        is_smooth = np.array([member.is_smooth for member in self._members])[self._owners[columns]]
        is_sharp = bends[columns, steps] > np.where(is_smooth, SHARP_IF_SMOOTH, SHARP) * earlier
        are_kinks = bends[columns, steps] > ABRUPT * earlier
        later = np.minimum(steps[:, None] + np.arange(AFTER + 1), len(sizes) - 1)
        changes = rates[columns[:, None], later] - rates[columns, steps - 1][:, None]
        signs, changes = np.sign(changes[:, 0]), np.abs(changes)
        # A held input changes as a step begins. What sets in later is due to the plant's states.
        is_sharp &= ~is_smooth | (changes[:, 0] > AT_ONCE * changes[:, 1])
        is_jump = changes[:, 0] > JUMP * changes[:, 1]
        are_kinks &= ~(is_jump & self._is_read[columns])  # `switches` has those
        former, last = rates[columns, steps - 2], rates[columns, steps - 1]
        ends_jump = np.abs(last - former) > JUMP * np.abs(rates[columns, steps] - former)
        are_kinks &= ~ends_jump
        lasting = np.minimum(changes[:, 1:], changes[:, :-1]).max(axis=1) * self._step
        sharp = np.maximum(changes[:, 0] * sizes[steps], lasting)
        effects = np.where(is_sharp, sharp, changes[:, :3].min(axis=1) * self._step)
        spans = np.maximum(sizes[steps - 1], sizes[steps]) / self._step
        lates = spans * np.where(is_sharp, OF_SHARP, OF_ABRUPT)
        are_kinks &= effects * np.where(is_sharp, 1, lates) > least[columns]
        for owner in set(self._owners[columns[are_kinks]].tolist()):
            is_free = _are_free(self._members[owner], table, sizes)[steps]
            are_kinks &= is_free | (self._owners[columns] != owner)
        found = []
        for n in np.flatnonzero(are_kinks).tolist():
            column, around = int(columns[n]), [steps[n] - 1, steps[n] + 1]
            signals = self._members[self._owners[column]].inputs.signals
            levels = {x.name: tuple(table[x.slot, around].tolist()) for x in signals}
            start, end = times[around].tolist()
            effect, late = float(signs[n] * effects[n]), float(lates[n])
            kink = Kink(self._names[column], effect, late, bool(is_sharp[n]), start, end, levels)
            found.append((column, kink))
        return found


def _differences(values: Array, sizes: Array) -> tuple[Array, Array, Array]:
    """For each step: the rate, how far that is from the one before, and the same per second."""
    rates = (values[:, 1:] - values[:, :-1]) / sizes
    turns = np.zeros_like(rates)
    np.abs(rates[:, 1:] - rates[:, :-1], out=turns[:, 1:])
    return rates, turns, turns / np.append(sizes[0], sizes[1:] + sizes[:-1])


def _are_free(member: Member, table: Array, sizes: Array) -> NDArray[np.bool_]:
    """For each step: whether a plant's inputs move, and none has just turned abruptly."""
    rates, turns, bends = _differences(table[[wire.slot for wire in member.inputs.wires]], sizes)
    earlier = np.zeros_like(bends)
    for n in range(1, BEFORE + 1):
        np.maximum(earlier[:, n:], bends[:, :-n], out=earlier[:, n:])
    has_turned = ((bends > ABRUPT * earlier) & (turns > TURN * np.abs(rates))).any(axis=0)
    has_moved = rates[[wire.position for wire in member.inputs.predicted]].any(axis=0)
    return np.asarray(np.roll(has_moved, 1) & ~np.convolve(has_turned, [True] * ECHO)[: len(sizes)])
