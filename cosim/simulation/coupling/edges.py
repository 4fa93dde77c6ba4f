"""Foresees where the formulas of time that plants read will jump or bend.

Samples would not show a pulse that lies within a step, or a period that divides it.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, NoReturn

from cosim.formula import parse_formula
from cosim.formula.clock import PROBE, pieces_of, trend
from cosim.formula.compiling import compile_formula
from cosim.plan import Formula, Link
from cosim.simulation.coupling.members import doubles
from cosim.simulation.coupling.network import Network
from cosim.simulation.layout import Layout

NEAR = 1e-10
"""As a share of the time: an edge so near an instant is at it. Formulas compare to 1e-11."""


class Edge(NamedTuple):
    """The last clock before a formula switches, and the first after."""

    before: float
    after: float


class _Part(NamedTuple):
    """Some code of a formula, as a function of the time and of a row."""

    value: Callable[[float, Sequence[float]], float]
    slot: int | None
    """Where it goes, if it is the whole formula. Otherwise it numbers the pieces of a part."""
    is_edge: bool
    """Whether the formula may jump or bend where that number changes."""
    turns: bool = False
    """Whether the number is the trend of its value."""


class Edges:
    """Of the parts that only the time and held signals decide."""

    def __init__(self, network: Network, layout: Layout, values: "memoryview[float]") -> None:
        self._values, self._row = values, doubles(values)
        self._warm_up, self._step = float(layout.job.warm_up), float(layout.job.step)
        self._parts = [*_parts(network, layout)]
        self._sharp = [part.is_edge for part in self._parts if part.slot is None]
        self._turning = [part.turns for part in self._parts if part.slot is None]

    def __bool__(self) -> bool:
        return any(self._sharp)

    def near(self, clock: float) -> float:
        """Times that differ by less are one."""
        return NEAR * max(clock, self._warm_up, self._step)

    def first(self, start: float, stop: float) -> Edge | None:
        """Between two clocks, with the held signals as they are now."""
        self._row[:] = self._values
        pieces, last = self._pieces(start), self._pieces(stop)
        while pieces != last:
            # While each part stays in its piece, none can have left it and come back.
            before, start, later, finest = start, stop, last, self.near(stop) / 100
            while start - before > finest:
                if (found := self._pieces(middle := (before + start) / 2)) == pieces:
                    before = middle
                else:
                    start, later = middle, found
            if any(
                x and old != new for x, old, new in zip(self._sharp, pieces, later, strict=True)
            ):
                return Edge(before, start)
            pieces = later
        return None

    def _pieces(self, clock: float) -> list[float]:
        values = self._values_at(clock)
        if True not in self._turning:
            return values
        triples = zip(
            values, self._values_at(clock + PROBE * self._step), self._turning, strict=True
        )
        return [trend(value, later) if turns else value for value, later, turns in triples]

    def _values_at(self, clock: float) -> list[float]:
        time, row, pieces = clock - self._warm_up, self._row, []
        for value, slot, _, _ in self._parts:
            if slot is None:
                pieces.append(value(time, row))
            else:
                row[slot] = value(time, row)
        return pieces


def _parts(network: Network, layout: Layout) -> Iterator[_Part]:
    formulas = {formula.signal for formula in network.formulas}
    timed, unknown = {"time"}, {*network.moving} - formulas
    read = {link.signal for formula in network.formulas for link in formula.operands}
    for formula in network.formulas:
        links, names = iter(formula.operands), parse_formula(formula.text).signals
        reads = [name if name == "time" else next(links).signal for name in names]
        moving, clock = (
            [n for n, x in enumerate(reads) if x in kind] for kind in (timed, ["time"])
        )
        for code, positions, is_edge, turns in pieces_of(formula.code, moving, clock):
            if unknown.isdisjoint(reads[position] for position in positions):
                yield _Part(_function(code, formula, layout, 1.0, 0.0), None, is_edge, turns)
        if unknown.intersection(reads):
            unknown.add(formula.signal)
        elif timed.intersection(reads):
            timed.add(formula.signal)
            if formula.signal in read:
                tap = layout.writing(Link(formula.signal, formula.to_signal))
                value = _function(formula.code, formula, layout, tap.scale, tap.offset)
                yield _Part(value, tap.slot, is_edge=False)


def _function(
    code: str, formula: Formula, layout: Layout, factor: float, shift: float
) -> Callable[[float, Sequence[float]], float]:
    """It gives infinity where the code has no value, as in a branch that is not taken."""
    names, taps = parse_formula(formula.text).signals, [*map(layout.reading, formula.operands)]
    at = names.index("time") if "time" in names else None

    def fail(error: Exception) -> NoReturn:
        raise error

    compute = compile_formula(code, [at, *(n for n in range(len(names)) if n != at)], fail)

    def value(time: float, row: Sequence[float]) -> float:
        try:
            (found,) = compute(time, *[row[x.slot] * x.scale + x.offset for x in taps])
        except (ArithmeticError, ValueError):
            return math.inf
        return math.inf if math.isnan(found) else found * factor + shift

    return value
