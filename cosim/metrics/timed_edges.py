"""Finds where requirements, and formulas that nothing acts on, jump or bend between two instants.

The instants would not show a pulse that lies within a step, or a period that divides it.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

import numpy as np

from cosim.formula.clock import PROBE, Part, pieces_of, trend
from cosim.formula.margins import values_of
from cosim.metrics.jumps import reads_of
from cosim.plan import Formula, Job, Samples
from cosim.trace import Array

FINEST = 1e-10
"""Of the time, or of the step: how near an edge is found. Formulas compare to 1e-11."""
MOST_EDGES = 100_000
"""That are sought at once, besides four for each instant."""

Operands = Callable[[Array], dict[str, Array]]
"""Gives the signals that are no formulas, at some times between the instants."""


class TimedEdges:
    """Of the parts that only the time and the scenario's inputs decide."""

    def __init__(self, job: Job, drivers: Collection[str]) -> None:
        """What leads to one of the `drivers` has acted on the run as it was at the instants."""
        self._step, acted = float(job.step), set(drivers)
        for formula in reversed(job.formulas):
            acted.update(reads_of(formula) if formula.signal in acted else ())
        self._straight = {"time", *_ramps(job)}
        self._timed, self._known = {*self._straight}, {"time", *(x.signal for x in job.inputs)}
        self._formulas: list[Formula] = []
        self._parts: list[tuple[Part, Sequence[str]]] = []
        self._names: dict[str, None] = {}
        for formula in job.formulas:
            if self._timed.intersection(reads := reads_of(formula)):
                if formula.signal in acted:
                    continue
                self._add(formula.signal, formula.code, reads)
                self._timed.add(formula.signal)
            if self._known.issuperset(reads):
                self._known.add(formula.signal)
                self._formulas.append(formula)
        for name, requirement in job.requirements.items():
            for condition in filter(None, (requirement.condition, requirement.when)):
                if self._timed.intersection(reads := [*condition.signals, "time"]):
                    self._add(f"the requirement {name!r}", condition.code, reads)
        needed = {reads[n] for part, reads in self._parts for n in part.positions}
        for formula in reversed(self._formulas):
            needed.update(reads_of(formula) if formula.signal in needed else ())
        self._formulas = [one for one in self._formulas if one.signal in needed]
        self.inputs = [one.signal for one in job.inputs if one.signal in needed]
        self._are_too_many = False

    def _add(self, name: str, code: str, reads: Sequence[str]) -> None:
        timed, straight, known = (
            {position for position, signal in enumerate(reads) if signal in kind}
            for kind in (self._timed, self._straight, self._known)
        )
        for part in pieces_of(code, timed, straight):
            if part.positions <= known:
                self._parts.append((part, reads))
                self._names |= {name: None} if part.is_edge else {}

    def __bool__(self) -> bool:
        return bool(self._names)

    def sides(self, known: Mapping[str, Array], operands: Operands) -> Array:
        """The times just before and just after each edge between the instants that are `known`.

        While each part stays in its piece, none can have left it and come back.
        """
        time = known["time"]

        def columns(times: Array) -> Mapping[str, Array]:
            within = times.clip(time[0], time[-1])
            return self._computed(operands(within) | {"time": within})

        pieces = self._pieces(known, columns)
        start, end, first, last = time[:-1], time[1:], pieces[:, :-1], pieces[:, 1:]
        finest, found = FINEST * np.maximum(end, self._step), []
        middle = end - finest  # most edges are at an instant
        while (differ := first != last).any():
            is_narrow = end - start < 1.5 * finest
            is_edge = is_narrow & differ[[part.is_edge for part, _ in self._parts]].any(axis=0)
            found += [start[is_edge], end[is_edge]]
            kept = np.flatnonzero(differ.any(axis=0) & ~is_narrow)
            if len(kept) > MOST_EDGES + 4 * len(time):
                self._are_too_many = True
                return time[:0]
            there = self._pieces(columns(middle := middle[kept]), columns)
            start, end = np.append(start[kept], middle), np.append(middle, end[kept])
            first, last = np.hstack([first[:, kept], there]), np.hstack([there, last[:, kept]])
            finest, middle = np.tile(finest[kept], 2), (start + end) / 2
        return np.concatenate([time[:0], *found])

    def remarks(self) -> Iterator[str]:
        """One if it has given up."""
        if self._are_too_many:
            yield (
                f"{' or '.join(self._names)} switches too often between two instants, so it is "
                "seen only at those; shorten `step`"
            )

    def _computed(self, columns: dict[str, Array]) -> dict[str, Array]:
        for one in self._formulas:
            columns[one.signal] = one.to_signal(_values(one.code, reads_of(one), columns))
        return columns

    def _pieces(
        self, now: Mapping[str, Array], columns: Callable[[Array], Mapping[str, Array]]
    ) -> Array:
        turns = any(part.turns for part, _ in self._parts)
        later = columns(now["time"] + PROBE * self._step) if turns else now
        pieces = []
        for part, reads in self._parts:
            values = _values(part.code, reads, now)
            pieces.append(trend(values, _values(part.code, reads, later)) if part.turns else values)
        return np.array(pieces, float)


def _values(code: str, reads: Sequence[str], columns: Mapping[str, Array]) -> Array:
    """They are finite, so that two of them can be equal. A signal that is not needed may lack."""
    operands = [columns.get(signal, columns["time"]) for signal in (*reads, "time")]
    return np.nan_to_num(values_of(code, operands), nan=1e300, posinf=1e300, neginf=-1e300)


def _ramps(job: Job) -> Iterator[str]:
    for one in job.inputs:
        if one.linear if isinstance(one, Samples) else any(x.begins < x.time for x in one.changes):
            yield one.signal
