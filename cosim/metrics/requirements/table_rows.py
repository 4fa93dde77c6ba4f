"""Adds the rows of linear tables that lie between a run's instants, so that no spike is lost."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from cosim.metrics.jumps import reads_of, value_of
from cosim.metrics.measures import ends_of
from cosim.plan import Job
from cosim.plan.job import Samples
from cosim.trace import Array, Trace

NEAR = 1e-6
"""A row that is within so many seconds of an instant is that instant."""


class TableRows:
    """For some signals: the tables that they are, or that formulas compute them from."""

    def __init__(self, job: Job, signals: Collection[str]) -> None:
        self._signals = set(signals)
        for formula in reversed(job.formulas):
            self._signals.update(reads_of(formula) if formula.signal in self._signals else ())
        self._formulas = [one for one in job.formulas if one.signal in self._signals]
        self._tables = {
            one.signal: np.load(one.table.path, mmap_mode="r")
            for one in job.inputs
            if isinstance(one, Samples) and one.linear and one.signal in self._signals
        }

    def added_to(self, block: Trace) -> Trace:
        """The signals with those rows. Others are there as metrics take them between instants."""
        time = block.time
        within = [x[slice(*x.searchsorted(time[[0, -1]]))] for x, _ in self._tables.values()]
        if not len(rows := np.unique(np.concatenate([[], *within]))):
            return block
        before = time.searchsorted(rows, "right") - 1
        is_apart = np.minimum(rows - time[before], time[before + 1] - rows) > NEAR
        rows, before = rows[is_apart], before[is_apart]
        share, new = (rows - time[before]) / np.diff(time)[before], dict[str, Array]()
        for signal in self._signals.intersection(block.columns):
            first, last = (ends[before] for ends in ends_of(block, signal))
            new[signal] = first + share * (last - first)
        columns = {x: np.insert(block[x], before + 1, y) for x, y in (new | {"time": rows}).items()}
        is_moved, moved = np.zeros(len(columns["time"]), bool), set(self._tables)
        for signal, table in self._tables.items():
            values = np.interp(columns["time"], *table)
            follows = _follows(time, block[signal], np.interp(time, *table))
            follows = np.insert(follows, before + 1, follows[before])
            is_moved |= follows & (values != columns[signal])
            columns[signal] = np.where(follows, values, columns[signal])
        is_moved[before + 1 + np.arange(len(before))] = True
        for formula in self._formulas:
            if moved.intersection(reads := reads_of(formula)):
                values = value_of(formula, {x: columns[x][is_moved] for x in reads})
                columns[formula.signal][is_moved] = values
                moved.add(formula.signal)
        return replace(block, columns=columns)


def _follows(time: Array, values: Array, table: Array) -> NDArray[np.bool_]:
    """Not where a trigger or a program has taken the input over.

    Where a plant was read within a step, the input is only a straight line between two instants.
    """
    if not (is_same := np.isclose(values, table)).any():
        return is_same
    return np.isclose(values, np.interp(time, time[is_same], values[is_same], np.nan, np.nan))
