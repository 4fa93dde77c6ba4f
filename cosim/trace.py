"""What a run recorded."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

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
    size: float = field(default=math.inf, compare=False)
    """By how much it changes, up or down."""
    slight: bool = field(default=False, compare=False)
    """Whether that is so little that it hardly disturbs a plant."""
    logged: bool = field(default=False, compare=False)
    """Whether it is a step in a log, which may take some of the log's rows to complete."""

    @property
    def is_step(self) -> bool:
        """Whether it is a step, and no ramp."""
        return self.logged or self.begins == self.time


@dataclass(frozen=True)
class Firing:
    """A trigger acted, or an FMU ended the run."""

    time: float
    trigger: str
    """Its name, or else its condition. For an FMU, its block, as in "plant 'tank'"."""
    values: Mapping[str, float] = field(default_factory=dict)
    """What it set each input to, in the input's unit."""
    stops: bool = False
    by_fmu: bool = False


@dataclass(frozen=True)
class Overruns:
    """How a run in real time kept up with the wall clock."""

    count: int = 0
    """The steps that began late."""
    worst: float = 0.0
    """The longest delay, in seconds of wall time."""

    def __str__(self) -> str:
        if not self.count:
            return "no overruns"
        return f"{self.count:,} overrun{'s' * (self.count > 1)}, the worst by {self.worst:.3g} s"


@dataclass(frozen=True)
class Assessment:
    """How a run stood up to one requirement."""

    met: bool | None
    """None if it is untested: nothing in the run decides it."""
    margin: float | None = None
    """Negative exactly if it is missed. An untested requirement has none."""
    unit: str = ""
    """Of the margin. For a condition that mixes units, that of the comparison which decided."""
    first_violation: float | None = None
    """The time at which it was first broken."""
    violations: tuple[tuple[float, float], ...] = ()
    """When each stretch of violation begins and ends. Of very many, the nearest are joined."""
    guide: float | None = None
    """For a search. It has the margin's sign, and also moves where the margin is flat or absent."""
    remark: str = ""
    """Why it is untested, or what else a reader has to know."""

    @property
    def status(self) -> Literal["met", "missed", "untested"]:
        """`met` in a word."""
        return "untested" if self.met is None else "met" if self.met else "missed"

    def __str__(self) -> str:
        said: str = self.status
        if self.margin is not None:
            amount = f"{round(abs(self.margin), 200):.4g} {self.unit}".strip()
            said += f" with a margin of {amount}" if self.met else f" by {amount}"
        if self.first_violation is not None:
            said += f", first at {self.first_violation:.10g} s"
        return f"{said}: {self.remark}" if self.remark else said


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
    ends_on_step: bool = False
    """Whether an input steps at the last row, which is too late to be among the `events`."""
    names: Mapping[str, Mapping[float, str]] = field(default_factory=dict)
    """For each column that records an `Enum`, the name of each number."""
    numbered: frozenset[str] = frozenset()
    """Those of them whose members are numbers too, as an `IntEnum`'s are."""
    firings: tuple[Firing, ...] = ()
    jumps: Mapping[str, Array] = field(default_factory=dict)
    """For signals that are not `held`, the times at which they step, be that an event or not."""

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

    def steps_of(self, signal: str) -> Array:
        """The times up to which a signal keeps the value of the row before, and then jumps."""
        if signal in self.jumps:
            return self.jumps[signal]
        return np.array([x.time for x in self.events if x.signal == signal and x.begins == x.time])

    def at(self, signal: str, times: Sequence[float]) -> Array:
        """A signal's values at some times, each of which is a row's or lies between two."""
        before = self.time.searchsorted(times, "right") - 1
        after = np.minimum(before + 1, len(self) - 1)
        rows, values = np.union1d(before, after), self[signal]
        is_held = (signal in self.held) | np.isin(self.time[after], self.steps_of(signal))
        return np.where(is_held, values[before], np.interp(times, self.time[rows], values[rows]))

    def between(self, start: float, stop: float) -> "Trace":
        """The rows from `start` to `stop`, both included, and the events before `stop`.

        An end that lies between two rows gets a row of its own, so that the span is whole.
        """
        time = self.time
        rows = slice(time.searchsorted(start), time.searchsorted(stop, "right"))
        columns = {name: column[rows] for name, column in self.columns.items()}
        head = self._row_within(start)
        tail = self._row_within(stop) if stop > start else {}
        if head or tail:
            columns = {
                name: np.concatenate([head.get(name, ()), column, tail.get(name, ())])
                for name, column in columns.items()
            }
        events = tuple(event for event in self.events if start <= event.time < stop)
        steps = (event.time for event in self.events if event.is_step)
        on_step = (stop <= time[-1] and stop in steps) or (stop >= time[-1] and self.ends_on_step)
        return replace(self, columns=columns, events=events, ends_on_step=bool(on_step))

    def part(self, rows: slice) -> "Trace":
        """Some of the rows, in the same memory."""
        return replace(self, columns={name: column[rows] for name, column in self.columns.items()})

    def _row_within(self, time: float) -> dict[str, list[float]]:
        """The values at a time between two rows; none at any other time."""
        after = int(self.time.searchsorted(time))
        if not 0 < after < len(self) or self.time[after] == time:
            return {}
        return {name: [*self.at(name, [time])] for name in self.columns} | {"time": [time]}

    def spelt_out(self) -> "Trace":
        """As a table shows it: a `numbered` column stays numbers, and its names get a column."""
        columns, units, names = dict(self.columns), dict(self.units), dict(self.names)
        for signal in (one for one in self.columns if one in self.numbered):
            title = f"{signal}_name"
            while title in columns:
                title += "_"
            columns[title], units[title], names[title] = self[signal], "", names.pop(signal)
        return replace(self, columns=columns, units=units, names=names, numbered=frozenset())

    def to_frame(self, *, copy: bool = True) -> "pd.DataFrame":
        """A DataFrame with a column for each signal. Time is its index and its first column."""
        import pandas as pd

        shown = self.spelt_out()
        frame = pd.DataFrame(dict(shown.columns), index=self.time, copy=copy)
        for signal in shown.names.keys() & shown.columns.keys():
            numbers = [*shown.names[signal], *np.unique(shown[signal][~np.isnan(shown[signal])])]
            names = {x: f"{x:g}" for x in numbers} | dict(shown.names[signal])
            frame[signal] = pd.Categorical(shown[signal], list(names)).rename_categories(names)
        frame.attrs.update(units=dict(shown.units), partial=self.partial)
        return frame


def joined(blocks: Sequence[Trace]) -> Trace:
    """Successive parts of a run as one trace."""
    names = blocks[-1].columns
    columns = {name: np.concatenate([block[name] for block in blocks]) for name in names}
    jumps = {}
    for signal in {signal for block in blocks for signal in block.jumps}:
        times = np.concatenate([block.jumps.get(signal, ()) for block in blocks])
        jumps[signal] = times[np.isin(times, columns["time"])]
    return replace(blocks[-1], columns=columns, jumps=jumps)
