"""Keeps the instants of a long run on disk, for a function that takes them as one frame."""

import mmap
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from cosim.files import naming
from cosim.trace import Array, Trace

if TYPE_CHECKING:
    import pandas as pd


class Spool:
    """A file for each signal, so that only the signals that are read come into memory."""

    def __init__(self, signals: Sequence[str]) -> None:
        # The working folder is the run's own, and goes with it however the run ends.
        self._folder = folder = Path(tempfile.mkdtemp(prefix="instants-", dir=Path.cwd()))
        self._files = {signal: folder / str(number) for number, signal in enumerate(signals)}
        self._rows: list[NDArray[np.intp]] = []
        self._count = 0
        self._jumps: dict[str, list[Array]] = {signal: [] for signal in signals}

    def add(self, block: Trace, rows: NDArray[np.bool_] | slice) -> None:
        """Append a block, of which `rows` are rows of the trace."""
        for signal, path in self._files.items():
            with naming(path), path.open("ab") as file:
                file.write(block[signal].tobytes())
            self._jumps[signal].append(np.intersect1d(block.steps_of(signal), block.time))
        self._rows.append(self._count + np.arange(len(block))[rows])
        self._count += len(block)
        self._last = block

    def whole(self) -> tuple[Trace, NDArray[np.intp]]:
        """All blocks as one trace, and the positions of the rows in it."""
        columns = {signal: np.memmap(path, float, "r") for signal, path in self._files.items()}
        units = {signal: self._last.units[signal] for signal in columns}
        jumps = {signal: np.concatenate(parts) for signal, parts in self._jumps.items()}
        whole = replace(self._last, columns=columns, units=units, jumps=jumps)
        return whole, np.concatenate(self._rows)

    def discard(self) -> None:
        """Give the disk back now, and not only when the worker begins its next run."""
        shutil.rmtree(self._folder, ignore_errors=True)


def frame_of(trace: Trace) -> "pd.DataFrame":
    """A frame that its function may change. A spooled column is copied only where it does."""
    columns = {signal: _private(column) for signal, column in trace.columns.items()}
    if any(column is not trace[signal] for signal, column in columns.items()):
        columns = {name: x.copy() if x is trace[name] else x for name, x in columns.items()}
        return replace(trace, columns=columns).to_frame(copy=False)
    return trace.to_frame()


def _private(column: Array) -> Array:
    """A whole spooled column, mapped again with copy on write; any other as it is."""
    if isinstance(column, np.memmap) and isinstance(column.base, mmap.mmap):
        return np.asarray(np.memmap(str(column.filename), np.float64, "c"))
    return column
