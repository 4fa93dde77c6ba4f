"""What a run recorded."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from cosim.errors import suggestion

if TYPE_CHECKING:
    import pandas as pd

Array = NDArray[np.float64]


@dataclass(frozen=True, order=True)
class Event:
    """A step or a ramp in a scenario's inputs."""

    time: float
    """When the change is complete."""
    begins: float
    """When it starts: earlier than `time` for a ramp."""
    signal: str
    value: float
    """What the signal changes to."""


@dataclass(frozen=True)
class Trace:
    """One array for each signal, all of one length. The first is `time`, in seconds."""

    columns: Mapping[str, Array]
    units: Mapping[str, str]
    """For every column; empty where the unit is unknown."""
    events: tuple[Event, ...] = ()
    held: frozenset[str] = frozenset()
    """The signals that keep their value from one row to the next, such as commands."""
    partial: bool = False
    """Whether the run failed, so that the trace stops early."""

    def __getitem__(self, signal: str) -> Array:
        if signal not in self.columns:
            raise KeyError(f"no signal {signal!r}; {suggestion(signal, self.columns)}")
        return self.columns[signal]

    def __contains__(self, signal: str) -> bool:
        return signal in self.columns

    def __len__(self) -> int:
        return len(self.time)

    @property
    def time(self) -> Array:
        """The time of each row."""
        return self.columns["time"]

    def between(self, start: float, stop: float) -> "Trace":
        """The rows from `start` to `stop`, both included, and the events before `stop`."""
        rows = slice(self.time.searchsorted(start), self.time.searchsorted(stop, "right"))
        return replace(
            self,
            columns={name: column[rows] for name, column in self.columns.items()},
            events=tuple(event for event in self.events if start <= event.time < stop),
        )

    def to_frame(self) -> "pd.DataFrame":
        """A DataFrame with a column for each signal. Time is its index and its first column."""
        import pandas as pd

        frame = pd.DataFrame(dict(self.columns), index=self.time)
        frame.attrs.update(units=dict(self.units), partial=self.partial)
        return frame
