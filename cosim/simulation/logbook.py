"""What a run finds out on its way, beside its rows: when triggers fire, and the names of states.

It is kept in the run's memory as lines of JSON, so that it outlasts a crash as the rows do.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from cosim.errors import SimulationError
from cosim.fmi.texts import text_of
from cosim.plan import Job, PythonLaw
from cosim.trace import Array, Firing, Trace

MOST_FIRINGS = 100_000
FIRING_BYTES = 40
NAME_BYTES = 2**14
"""For the names of all recorded `Enum`s."""
TEXT_BYTES = 2**24
"""For the different texts in the rows of all strings."""
_LENGTH = 8


def logbook_size(job: Job) -> int:
    """The bytes to set aside, as a multiple of 8."""
    repeats = any(trigger.repeats for trigger in job.triggers)
    records = any(isinstance(one.law, PythonLaw) and one.law.records for one in job.controls)
    firings = MOST_FIRINGS if repeats else len(job.triggers)
    texts = any(variable.type == "String" for variable in job.symbols.values())
    return _LENGTH + FIRING_BYTES * (firings + 1) + NAME_BYTES * records + TEXT_BYTES * texts


class Logbook:
    """Reads what a zeroed stretch of memory has been given, and adds to it."""

    def __init__(self, job: Job, memory: memoryview) -> None:
        self._job = job
        self._length, self._text = memory[:_LENGTH].cast("q"), memory[_LENGTH:]
        self.firings: list[Firing] = []
        self._names: dict[str, dict[float, str]] = {}
        self._numbered: set[str] = set()
        for signal, variable in job.symbols.items():
            if variable.items:
                self._take([signal, [(float(x), item) for item, x in variable.items], True])
        for line in bytes(self._text[: sum(self._length)]).splitlines():
            self._take(json.loads(line))

    def add_firing(self, time: float, trigger: int) -> None:
        """Note that a trigger, by its position, has fired."""
        if len(self.firings) == MOST_FIRINGS:
            raise SimulationError(
                f"triggers have fired {MOST_FIRINGS:,} times, which is the limit; give them a "
                "`for`, or leave the switching to a controller"
            )
        self._add([time, trigger])

    def add_stop(self, time: float, block: int) -> None:
        """Note that an FMU has ended the run. Its block counts over plants, then controllers."""
        self._add([time, -1 - block])

    def add_texts(self, column: Callable[[str], Array]) -> Iterator[str]:
        """Name the numbers in the `column` of each string, and give a note if there is no room."""
        for signal in (name for name, one in self._job.symbols.items() if one.type == "String"):
            numbers = set(np.unique(column(signal)).tolist()) - self._names.get(signal, {}).keys()
            try:
                self.add_names(signal, {x: text_of(x) for x in sorted(numbers)}, are_numbers=False)
            except SimulationError:
                yield f"the trace shows numbers for {signal}: its texts pass {TEXT_BYTES >> 20} MiB"

    def add_names(self, column: str, names: Mapping[float, str], *, are_numbers: bool) -> None:
        """Note what the numbers of a column stand for, and whether those are numbers themselves."""
        if not names.items() <= self._names.get(column, {}).items():
            self._add([column, list(names.items()), are_numbers])

    def told(self, trace: Trace) -> Trace:
        """`trace` with all that is noted here."""
        if not (self.firings or self._names):
            return trace
        firings, numbered = tuple(self.firings), frozenset(self._numbered)
        held = trace.held | (self._names.keys() - numbered)  # a number's metrics stay a number's
        return replace(trace, firings=firings, names=self._names, numbered=numbered, held=held)

    def _add(self, entry: list[Any]) -> None:
        line, start = json.dumps(entry).encode() + b"\n", self._length[0]
        if start + len(line) > len(self._text):
            raise SimulationError(
                f"the names of the recorded Enums take over {NAME_BYTES:,} bytes, which is the "
                "limit; record a member's value instead"
            )
        self._text[start : start + len(line)] = line
        self._length[0] += len(line)
        self._take(entry)

    def _take(self, entry: list[Any]) -> None:
        match entry:
            case [time, position] if position < 0:
                blocks = [f"plant {one.name!r}" for one in self._job.plants]
                blocks += [f"controller {one.name!r}" for one in self._job.controls]
                self.firings.append(Firing(time, blocks[-1 - position], stops=True, by_fmu=True))
            case [time, position]:
                trigger = self._job.triggers[position]
                self.firings.append(Firing(time, trigger.name, trigger.values, trigger.stops))
            case [column, names, are_numbers]:
                self._names.setdefault(column, {}).update(names)
                self._numbered.update([column] * are_numbers)
