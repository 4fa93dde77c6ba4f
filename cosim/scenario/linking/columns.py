"""A run's signals as its metrics and plots see them: with their units, and the derived ones."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from cosim.fmi.model import Variable
from cosim.metrics import measures, ratios
from cosim.metrics.reduction import Moving, Rowwise
from cosim.plan import DerivedSignal
from cosim.plan.view import Alias
from cosim.scenario.linking.kinds import Kinds, unit_in
from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.examiner import Examiner
from cosim.scenario.reading.quantities import period_of
from cosim.scenario.reading.symbols import check_no_string
from cosim.units import SAME, Unit, any_unit, conversion, parse_unit, product


class LackingError(Exception):
    """The run has no such signal."""


class Label(NamedTuple):
    """A signal is taken in a unit. A formula that states none has to bear that out."""

    signal: str
    unit: Unit
    place: Place
    refusal: str = ""
    """For a signal that has neither a unit nor a formula, if it cannot be taken so."""


@dataclass
class Columns:
    """The columns of one run's trace."""

    units: dict[str, str]
    duration: Fraction
    examiner: Examiner
    exact_units: dict[str, Unit | None] = field(default_factory=dict)
    """The units of signals whose spelling does not say all, such as that K is a difference."""
    series: list[DerivedSignal] = field(default_factory=list)
    used: set[str] = field(default_factory=set)
    kinds: Kinds = field(default_factory=Kinds)
    labels: list[Label] = field(default_factory=list)
    symbols: dict[str, Variable] = field(default_factory=dict)
    """As in `Job`."""

    def unit(self, signal: str) -> Unit | None:
        """The unit of a signal, which now counts as used."""
        if signal not in self.units:
            raise LackingError(signal)
        self.used.add(signal)
        spelling = self.units[signal]
        return self.exact_units.get(signal) or (any_unit(spelling) if spelling else None)

    def beside(self, signal: str, place: Place, *others: object) -> Unit | None:
        """The unit of a signal that is held against, or converted to, quantities or units."""
        unit = self.unit(signal)
        for other in filter(None, map(unit_in, others)):
            self.kinds.meet(signal, unit, other, place)
            self.labels.append(Label(signal, other, place))
        return unit

    def like(self, signal: str, other: str, place: Place) -> str:
        """The column that holds `signal` in the unit of `other`."""
        wanted = self.unit(other)
        own = self.beside(signal, place, wanted)
        self.kinds.meet(other, wanted, own, place)
        if own and not wanted:
            self.labels.append(Label(other, own, place))
        return self.in_unit(signal, wanted)

    def in_unit(self, signal: str, unit: Unit | None) -> str:
        """The column that holds `signal` in `unit`. It is derived if need be."""
        own = self.unit(signal)
        if own is None or unit is None or (way := conversion(own, unit)) == SAME:
            return signal
        if (name := f"{signal}_in_{unit}") not in self.units:
            self.units[name], self.exact_units[name] = str(unit), unit
            copy = Rowwise(measures.converted)
            self.series.append(DerivedSignal(name, copy, (signal,), (signal, way), copy_of=signal))
        return name

    def ratio(self, numerator: str, denominator: str) -> tuple[Unit | None, float]:
        """The unit of a ratio, and the factor that brings kW over W to 1."""
        above, below = self.unit(numerator), self.unit(denominator)
        if above is None or below is None:
            return None, 1.0
        for signal, unit in (numerator, above), (denominator, below):
            if unit.offset and not unit.difference:
                raise ValueError(
                    f"{signal} is in {unit}, whose zero is not absolute, so a ratio means nothing; "
                    "convert it under `signals` first"
                )
        ratio = product(above, below, -1)
        return (ratio, 1.0) if ratio.dimension else (parse_unit("1"), ratio.factor)

    def derive(
        self, name: str, entry: schema.Derived, place: Place, aliases: tuple[Alias, ...]
    ) -> None:
        """Add an entry under `derived`."""
        if name in self.units:
            raise ValueError(f"{name!r} is a signal already; choose another name")
        if (entry.use is None) == (entry.moving_ratio is None):
            raise ValueError("a derived signal needs one kind; give `use` or `moving_ratio`")
        if entry.moving_ratio:
            window = float(period_of(entry.window, "the window"))
            check_no_string(entry.moving_ratio, self.symbols)
            unit, scale = self.ratio(*entry.moving_ratio)
            pair, moving = tuple(entry.moving_ratio), Moving(ratios.MovingRatio)
            series = DerivedSignal(name, moving, pair, (*pair, window), scale)
        else:
            for signal in entry.needs:
                self.unit(signal)
            function = self.examiner.function(entry.use, place / "use")
            series = DerivedSignal(name, function, tuple(entry.needs), aliases=aliases)
            unit = self.exact_units[name] = any_unit(entry.unit) if entry.unit else None
        self.units[name] = str(unit or "")
        self.series.append(series)
