"""The signals of one run: who writes and reads each, and in which unit."""

import difflib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from cosim.errors import Problems, suggestion
from cosim.plan import Link
from cosim.scenario.linking.kinds import Kinds
from cosim.scenario.reading.interface import Signal
from cosim.scenario.reading.ports import Port, check_kind
from cosim.scenario.reading.ports import SignalType as SignalType
from cosim.scenario.reading.symbols import check_same_items
from cosim.units import SAME, Affine, Unit, as_difference, conversion


class Signals:
    """Collects ports, and then links each to its signal.

    A signal has its interface's unit, or else a plant's or a formula's, or else the one in which an
    input was written. A controller's comes last, since all compared runs must agree on it.
    It is a difference if any of them says so. An input that replaces others does not change the
    unit: `stated` gives those of all, the oldest first.

    A signal that a plant has renamed is not `agreed`. It has the unit of its ports, as any other
    with a name of the scenario's own: the scenario's formulas, bare numbers and baselines are in
    that. So all that its interface says of it is converted. Only if no port has a unit does it
    get the interface's.
    """

    def __init__(
        self,
        agreed: Mapping[str, Signal],
        renamed: Mapping[str, Signal],
        stated: Callable[[str], Sequence[Unit | None]],
        problems: Problems,
    ) -> None:
        self.agreed, self.problems = agreed, problems
        self.renamed = {name: one for name, one in renamed.items() if name not in agreed}
        self.writers: dict[str, tuple[str, Port]] = {}
        self.readers: dict[str, list[tuple[str, Port]]] = defaultdict(list)
        self.inferred: dict[str, Callable[[], Unit | None]] = {}
        """For each signal that a formula writes, what finds the unit of its result."""
        self.kinds = Kinds()
        self.kept: dict[str, Unit] = {}
        """The inputs that have another unit than they would without those that they replace."""
        self._stated, self._controllers = stated, set[str]()
        self._types: dict[str, SignalType] = {}

    def add(self, block: str, reads: Iterable[Port] = (), writes: Iterable[Port] = ()) -> None:
        """Note the ports of a block."""
        for port in reads:
            self.readers[port.signal].append((block, port))
        for port in writes:
            if port.signal == "time":
                self.problems.add(port.place, "'time' is the clock; give this signal another name")
            elif port.signal in self.writers:
                other, first = self.writers[port.signal]
                self.problems.add(
                    port.place,
                    f"{port.signal!r} has two writers, {block} and {other} ({first.place}); "
                    "remove one (null removes what is inherited), or rename its signal",
                )
            else:
                self.writers[port.signal] = block, port

    def add_controller(self, name: str, reads: Iterable[Port], writes: Iterable[Port]) -> None:
        """Note the ports of a controller."""
        self._controllers.add(block := f"controller {name!r}")
        self.add(block, reads, writes)

    def type_of(self, signal: str) -> SignalType:
        """The type of a signal, once all ports have been added."""
        kind = self._own_type(signal)
        if (said := self.renamed.get(signal)) is None:
            return kind
        low, high = map(self.way(said.unit, signal), said.plausible)
        return replace(kind, unit=kind.unit or said.unit, plausible=(low, high))

    def way(self, unit: Unit, signal: str) -> Affine:
        """From an interface's `unit` for a signal to the one that it has in the run."""
        kind = self._own_type(signal)
        try:
            return conversion(unit, kind.unit or unit, difference=kind.difference)
        except ValueError:  # linking its ports reports that, with the place
            return SAME

    def _own_type(self, signal: str) -> SignalType:
        if signal not in self._types:
            writer = [self.writers[signal]] if signal in self.writers else []
            if writer and signal in self.inferred:
                writer = [(writer[0][0], replace(writer[0][1], unit=self.inferred[signal]()))]
            ports = writer + self.readers.get(signal, [])
            variables = [port.variable for _, port in ports if port.variable]
            boolean = any(variable.type == "Boolean" for variable in variables)
            plausible, unit = SignalType.plausible, None
            if agreed := self.agreed.get(signal):
                unit, plausible = agreed.unit, agreed.plausible
            else:
                units = [(block, port.unit) for block, port in ports if port.unit]
                unit = next((x for block, x in units if block not in self._controllers), None)
                if unit is None:
                    stated, others = self._stated(signal), [x for _, x in units]
                    unit = next(filter(None, [*stated[:1], *others, *stated]), None)
                    if unit and stated and unit.name != getattr(stated[-1], "name", None):
                        self.kept[signal] = unit
            said = [unit, *(port.unit for _, port in ports)]
            said += self._stated(signal) if unit and unit.is_temperature and not agreed else []
            differences = [one for one in said if one and one.difference]
            difference = bool(differences) or any(variable.relative for variable in variables)
            if unit and difference:
                presumed = bool(differences) and all(one.presumed for one in differences)
                unit = as_difference(unit, presumed=presumed)
            elif unit and any(one and one.level for one in said):
                unit = replace(unit, level=True)
            text = any(variable.type == "String" for variable in variables)
            items = next(filter(None, (_items(port) for _, port in ports)), ())
            self._types[signal] = SignalType(unit, plausible, difference, boolean, items, text)
        return self._types[signal]

    def link(self, port: Port) -> Link:
        """How a port's numbers become its signal's. An FMU's must fit its interface."""
        if port.variable and (said := self.renamed.get(port.signal)):
            Signals({port.signal: said}, {}, lambda _: (), self.problems).link(port)
        kind = self.type_of(port.signal)
        name = repr(port.variable.name) if port.variable else "it"
        way = SAME
        self.check_symbols(port)
        if port.unit and kind.unit:
            try:
                way = conversion(port.unit, kind.unit, difference=kind.difference)
            except ValueError:
                self.problems.add(
                    port.place,
                    f"{port.signal} is in {kind.unit}, but here {name} is in {port.unit}, another "
                    f"dimension; connect another signal, or convert with `unit` and `scale`",
                )
            if way.offset:
                with self.problems.at(port.place):
                    self.kinds.meet(port.signal, kind.unit, port.unit, port.place)
                    is_written = self.writers.get(port.signal, ("", port))[1].place == port.place
                    self.check_given(port.signal, port.unit if is_written else kind.unit)
        elif port.needs_unit and port.signal in self.agreed and kind.unit and kind.unit.dimension:
            self.problems.add(
                port.place,
                f"{port.signal} is in {kind.unit}, but {name} has no unit; "
                f"state the one that it is in, as in `unit: {kind.unit}`",
            )
        return Link(port.signal, port.to_unit if way == SAME else port.to_unit.then(way))

    def check_symbols(self, port: Port) -> None:
        """Refuse a port that would misread a string or an enumeration."""
        kind = self.type_of(port.signal)
        with self.problems.at(port.place):
            check_same_items(port.signal, kind.items, _items(port))
            if kind.text and not (port.variable and port.variable.type == "String"):
                raise ValueError(f"{port.signal} is a string; connect it only to strings of FMUs")

    def check_given(self, signal: str, unit: Unit) -> None:
        """Refuse values in `unit` that would take an offset into an FMU's difference."""
        settled = signal in self.agreed or self.type_of(signal).difference
        for _, port in () if settled else self.readers.get(signal, ()):
            if port.variable and port.to_unit == SAME:
                check_kind(port.variable, port.unit, unit)


def _items(port: Port) -> tuple[tuple[str, int], ...]:
    """Those of an enumeration whose numbers are the signal's."""
    return port.variable.items if port.variable and port.to_unit == SAME else ()


def is_misspelt(signal: str, among: Collection[str]) -> bool:
    """Whether a name is none of those, but so like one that this must have been meant."""
    lowered = [name.lower() for name in among]
    return signal not in among and bool(difflib.get_close_matches(signal.lower(), lowered, 1, 0.85))


def known_signal(signal: str, among: Collection[str]) -> str:
    """`signal`, if it is one of those; `ValueError` if not."""
    if signal not in among:
        raise ValueError(f"no signal {signal!r}; {suggestion(signal, among)}")
    return signal
