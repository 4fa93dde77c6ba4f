"""The one buffer that holds a run: which block is running, the present row, and the trace.

The buffer can be a file that another process maps too. That process then sees the run's progress,
and keeps the trace if the run dies.
"""

from collections.abc import Callable
from io import BufferedIOBase
from mmap import mmap
from typing import Any

import numpy as np
from numpy.typing import NDArray

DOUBLE = 8
RUNNING, ROWS, FINISHED, HEADER = 0, 1, 2, 3
"""Positions in the header, and its length."""
CLOCK = 0
"""The slot that holds the seconds since the start of the warm-up."""
LONGEST_BURST = 4096
"""The most rows that are recorded before the header counts them."""


def size_of(width: int, rows: int, spare: int = 0) -> int:
    """The bytes for a trace of `rows` rows with `width` slots each, and some `spare` ones."""
    return DOUBLE * (HEADER + width * (rows + 1)) + spare


class Memory:
    """Views of a zeroed buffer. Only the first `checked` slots of a row have to be finite."""

    def __init__(self, buffer: mmap | memoryview, width: int, checked: int, spare: int = 0) -> None:
        self.buffer, self.checked = buffer, checked
        self.header = memoryview(buffer)[: DOUBLE * HEADER].cast("q")
        self.row: memoryview[float] = memoryview(buffer)[DOUBLE * HEADER : size_of(width, 0)].cast(
            "d"
        )
        self._start = size_of(width, 0, spare)
        self.spare = memoryview(buffer)[size_of(width, 0) : self._start]
        """For whatever else has to outlast the run. The engine leaves it alone."""
        numbers = np.frombuffer(memoryview(buffer)[self._start :])
        self.table = numbers[: len(numbers) // width * width].reshape(-1, width)

    def recorder(self) -> Callable[[Any], int]:
        """The function that appends a row to an empty trace."""
        assert isinstance(self.buffer, mmap)
        self.buffer.seek(self._start)
        return self.buffer.write

    def recount(self) -> int:
        """Count the rows that a kernel appended before it was left midway, and give the total."""
        assert isinstance(self.buffer, mmap)
        self.header[ROWS] = max(self.buffer.tell() - self._start, 0) // self.row.nbytes
        return self.header[ROWS]

    def go_back(self, row: bytes, rows: int) -> None:
        """Make `row` the present one, and drop all but so many recorded rows."""
        assert isinstance(self.buffer, mmap)
        self.row.cast("B")[:] = row
        self.table[rows : self.header[ROWS]] = 0
        self.header[ROWS] = rows
        self.buffer.seek(self._start + rows * len(row))

    def clear(self) -> None:
        """Make it as it was before the run."""
        self.recount()
        self.go_back(bytes(self.row.nbytes), 0)
        self.spare[:] = bytes(len(self.spare))
        self.header[RUNNING] = self.header[FINISHED] = 0

    def set_aside(self, file: BufferedIOBase) -> Callable[[], None]:
        """Copy a run that has ended to an empty file, and give the call that brings it back."""
        file.write(memoryview(self.buffer)[: self._start + self.rows().nbytes])

        def bring_back() -> None:
            self.clear()
            file.seek(0)
            file.readinto(self.buffer)

        return bring_back

    def rows(self) -> NDArray[np.float64]:
        """The rows recorded so far, those included that a dying run had no time to count."""
        counted = self.header[ROWS]
        clocks = self.table[counted : counted + LONGEST_BURST, CLOCK]
        return self.table[: counted + np.count_nonzero(clocks)]

    def first_not_finite(self, rows: NDArray[np.float64]) -> tuple[int, int] | None:
        """The row and the slot of the first NaN or infinity in `rows`."""
        finite = np.isfinite(rows[:, : self.checked])
        return None if finite.all() else divmod(int(finite.argmin()), self.checked)
