"""Finds where the formulas of time that nothing acts on jump or bend between two instants.

The instants would not show a pulse that lies within a step, or a period that divides it.
"""

from collections.abc import Callable, Collection, Iterator, Mapping

import numpy as np

from cosim.formula.clock import pieces_of
from cosim.formula.compiling import course_of
from cosim.metrics.jumps import reads_of
from cosim.plan import Formula, Job
from cosim.trace import Array

OF_STEP, OF_TIME = 1e-8, 1e-10
"""An edge is found to within the larger of these shares. Formulas compare to 1e-11 of the time."""
MOST_EDGES = 100_000
"""That are sought at once, besides four for each instant."""

Operands = Callable[[Array], dict[str, Array]]
"""Gives the signals that are no formulas, at some times between the instants."""


class TimedEdges:
    """Of the parts of formulas that only the time and the scenario's inputs decide."""

    def __init__(self, job: Job, drivers: Collection[str]) -> None:
        """What leads to one of the `drivers` has acted on the run as it was at the instants."""
        acted = set(drivers)
        for formula in reversed(job.formulas):
            acted.update(reads_of(formula) if formula.signal in acted else ())
        timed, known = {"time"}, {"time", *(one.signal for one in job.inputs)}
        self._formulas: list[Formula] = []
        self._parts: list[tuple[str, dict[int, str], bool]] = []
        self._names: dict[str, None] = {}
        for formula in job.formulas:
            reads = reads_of(formula)
            if timed.intersection(reads):
                if formula.signal in acted:
                    continue
                timed.add(formula.signal)
                for code, positions, is_edge in pieces_of(formula.code):
                    read = {position: reads[position] for position in positions}
                    if timed.intersection(read.values()) and known.issuperset(read.values()):
                        self._parts.append((code, read, is_edge))
                        self._names |= {formula.signal: None} if is_edge else {}
            if known.issuperset(reads):
                known.add(formula.signal)
                self._formulas.append(formula)
        needed = {name for _, read, _ in self._parts for name in read.values()}
        for formula in reversed(self._formulas):
            needed.update(reads_of(formula) if formula.signal in needed else ())
        self._formulas = [one for one in self._formulas if one.signal in needed]
        self.inputs = [one.signal for one in job.inputs if one.signal in needed]
        self._are_too_many = False

    def __bool__(self) -> bool:
        return bool(self._names)

    def sides(self, known: Mapping[str, Array], operands: Operands) -> Array:
        """The times just before and just after each edge between the instants that are `known`.

        While each part stays in its piece, none can have left it and come back.
        """
        time, pieces = known["time"], self._pieces(known)
        start, end, first, last = time[:-1], time[1:], pieces[:, :-1], pieces[:, 1:]
        finest, found = np.maximum(OF_STEP * (end - start), OF_TIME * end), []
        middle = end - finest  # most edges are at an instant
        while (differ := first != last).any():
            is_narrow = end - start < 1.5 * finest
            is_edge = is_narrow & differ[[is_edge for *_, is_edge in self._parts]].any(axis=0)
            found += [start[is_edge], end[is_edge]]
            kept = np.flatnonzero(differ.any(axis=0) & ~is_narrow)
            if len(kept) > MOST_EDGES + 4 * len(time):
                self._are_too_many = True
                return time[:0]
            middle = middle[kept]
            there = self._pieces(self._computed(operands(middle) | {"time": middle}))
            start, end = np.append(start[kept], middle), np.append(middle, end[kept])
            first, last = np.hstack([first[:, kept], there]), np.hstack([there, last[:, kept]])
            finest, middle = np.tile(finest[kept], 2), (start + end) / 2
        return np.concatenate([time[:0], *found])

    def remarks(self) -> Iterator[str]:
        """One if it has given up."""
        if self._are_too_many:
            yield (
                f"{' or '.join(self._names)} switches too often between two instants, so metrics "
                "see it only at those; shorten `step`"
            )

    def _computed(self, columns: dict[str, Array]) -> dict[str, Array]:
        for one in self._formulas:
            operands = dict(enumerate(columns[signal] for signal in reads_of(one)))
            values = course_of(one.code, operands or {0: columns["time"]})  # it may be a constant
            columns[one.signal] = one.to_signal(values)
        return columns

    def _pieces(self, columns: Mapping[str, Array]) -> Array:
        parts = ((code, {n: columns[x] for n, x in read.items()}) for code, read, _ in self._parts)
        return np.nan_to_num([course_of(*part) for part in parts])
