"""The formulas of a run: their ports, the units of their results, and their order."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from cosim.formula import clock, parse_formula
from cosim.formula.syntax import is_switch
from cosim.plan import Formula, Link
from cosim.scenario.linking.kinds import open_kind
from cosim.scenario.linking.signals import Signals
from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.ports import Port, starts_low
from cosim.simulation.ordering import in_order
from cosim.units import SAME, Unit, as_difference, conversion, is_known, parse_unit, unmarked

if TYPE_CHECKING:
    from cosim.formula.resolving import Resolved
    from cosim.formula.terms import Term


@dataclass(frozen=True)
class Computed:
    """A formula with its ports."""

    text: str
    operands: Mapping[str, Port]
    """By the names in the text, without the time."""
    result: Port
    convert: bool | None = None
    in_warm_up: str | None = None

    @property
    def is_plain(self) -> bool:
        """Whether nothing in it speaks of units."""
        return not (self.result.unit or self.convert or parse_formula(self.text).has_units)


def computed(
    name: str, entry: schema.FormulaEntry, place: Place, rename: Mapping[str, str]
) -> Computed:
    """An entry under a `signals` key."""
    parse_formula(entry.formula).check_apart(rename)
    names = (one for one in parse_formula(entry.formula).signals if one != "time")
    operands = {one: Port(rename.get(one, one), None, place) for one in names}
    unit = parse_unit(entry.unit) if entry.unit else None
    result = Port(rename.get(name, name), unit, place, needs_unit=True)
    return Computed(entry.formula, operands, result, entry.convert, entry.in_warm_up)


def copy_of(source: str, signal: str, unit: Unit | None, place: Place) -> Computed:
    """The formula by which `signal` follows `source`, which is in `unit`."""
    return Computed("x", {"x": Port(source, None, place)}, Port(signal, unit, place), convert=False)


class Formulas:
    """Resolves each formula when its unit is first asked for, since others' may depend on it."""

    def __init__(self, signals: Signals, is_small: Callable[[str], bool]) -> None:
        self.signals, self._is_small = signals, is_small
        self.all: dict[str, Computed] = {}
        self.notes: list[str] = []
        self._resolved: dict[str, Resolved] = {}
        self._timed: set[str] = set()
        """The signals that follow from the time."""
        self._changed: dict[str, str] = {}
        """Signals that hang on a conversion that no `convert` asked for, each with its formula."""

    def add(self, formula: Computed) -> None:
        """Make it the writer of its signal."""
        signal = formula.result.signal
        if signal not in self.signals.writers:
            self.all[signal] = formula
            self.signals.inferred[signal] = lambda: self._resolve(signal).unit
        self.signals.add("a formula", formula.operands.values(), [formula.result])

    def planned(self, warm_up: float) -> Iterator[Formula]:
        """All of them, each after those that it reads, so that no long chain recurses."""
        needs = {
            signal: [port.signal for port in formula.operands.values()]
            for signal, formula in self.all.items()
        }
        order, loops = in_order(needs)
        for loop in loops:
            self.signals.problems.add(
                self.all[loop[0]].result.place,
                f"formulas depend on each other: {' -> '.join([*loop, loop[0]])}; break the loop",
            )
        acting = set[str]()
        for signal in reversed(order):
            blocks = {block for block, _ in self.signals.readers.get(signal, ())}
            if signal in acting or blocks - {"a formula", "a trigger"}:
                acting.update([signal, *needs[signal]])
        for signal in order:
            formula, resolved = self.all[signal], self._resolve(signal)
            with self.signals.problems.at(formula.result.place):
                self._check_readers(formula, resolved)
                code = _through_warm_up(formula, resolved.code, warm_up * (signal in acting))
                resolved = replace(resolved, code=self._converting(formula, code))
            link = self.signals.link(replace(formula.result, unit=resolved.unit))
            for port in formula.operands.values():
                self.signals.check_symbols(port)
            operands = tuple(map(Link, needs[signal]))
            yield Formula(signal, formula.text, resolved.code, operands, link.to_signal)

    def _converting(self, formula: Computed, code: str) -> str:
        """The code, with the conversion of each operand whose port asks for a unit."""
        for position, port in enumerate(formula.operands.values()):
            if port.unit and (way := self.signals.link(port).to_signal.inverse()) != SAME:
                code = re.sub(
                    rf"\bv{position}\b", rf"({way.scale!r} * \g<0> + {way.offset!r})", code
                )
        return code

    def _resolve(self, signal: str) -> "Resolved":
        from cosim.formula.resolving import Resolved  # most runs have no formula

        formula = self.all[signal]
        if signal not in self._resolved:
            self._resolved[signal] = Resolved("0", formula.result.unit)  # in a loop, or if refused
            read = {port.signal for port in formula.operands.values()}
            if any(x not in self.signals.writers and x not in self.signals.agreed for x in read):
                return self._resolved[signal]  # the wiring names the signal that is missing
            with self.signals.problems.at(formula.result.place):
                self._resolved[signal] = self._of_one_kind(formula, self._judge(formula))
        return self._resolved[signal]

    def _reading(self, formula: Computed, target: Unit | None) -> "Resolved":
        """The formula in `target`."""
        from cosim.formula.resolving import resolve

        read = {name: port.signal for name, port in formula.operands.items()}
        units = {name: self._operand(one) for name, one in read.items()}
        loose = [name for name, one in read.items() if self._is_loose(one)]
        units["time"] = parse_unit("s")
        timed = ["time", *(name for name, one in read.items() if one in self._timed)]
        if not set(timed).isdisjoint((parsed := parse_formula(formula.text)).signals):
            self._timed.add(formula.result.signal)
        parsed.check_apart(self.signals.writers)
        return resolve(
            formula.text, units, target, convert=formula.convert, loose=loose, timed=timed
        )

    def _judge(self, formula: Computed) -> "Resolved":
        signal, resolved = formula.result.signal, self._reading(formula, formula.result.unit)
        for name, unit in resolved.presumes:
            self.signals.kinds.rely_on(formula.operands[name].signal, unit, formula.result.place)
        read = (port.signal for port in formula.operands.values())
        changed = next((self._changed[one] for one in read if one in self._changed), None)
        if changed and resolved.by_hand:
            raise _twice(changed, "the bare numbers here")
        if (changed or resolved.converted) and signal not in self.signals.agreed:
            self._changed[signal] = changed or signal
        if resolved.converted:
            self.notes.append(
                f"the formula for {signal} is converted, since {resolved.converted}; "
                "`convert: true` confirms this"
            )
        return resolved

    def check_label(self, signal: str, unit: Unit) -> None:
        """Hold a formula that states no `unit` to one in which something takes it.

        If none follows from it, it would have to run in that unit as it does without.
        """
        formula, own = self.all[signal], self._resolve(signal)
        if own.unit and formula.is_plain and not _is_same(own.unit, unit):
            self.notes.append(
                f"{signal} comes out in {own.unit}, and is converted for a metric or a plot; "
                f"`unit: '{own.unit}'` on its formula confirms this"
            )
        if own.term is None or not is_known(unit):
            return
        try:
            fits = self._reading(formula, unit).code == own.code
        except ValueError:
            fits = False
        if not fits or (unit == parse_unit("%") and is_switch(own.term.typed)):
            raise ValueError(
                f"the formula for {signal} has no unit, and its number may not be in {unit}, as it "
                "is taken to be here; state the formula's `unit`"
            )

    def _check_readers(self, formula: Computed, resolved: "Resolved") -> None:
        """No port gets another number than is written, unless the formula states its unit."""
        signal, own = formula.result.signal, resolved.unit
        readers, wanted = self.signals.readers.get(signal, ()), self._wanted(signal)
        only_formulas = readers and all(block == "a formula" for block, _ in readers)
        if resolved.unfinished and (wanted or not only_formulas):
            raise ValueError(resolved.unfinished)
        if signal in self._changed and any(port.to_unit != SAME for _, port in readers):
            raise _twice(self._changed[signal], "the `scale`, `offset` or `gauge` of a reader")
        if formula.result.unit or formula.convert or not wanted:
            return
        kind = self.signals.type_of(signal)
        if own is None and kind.unit:
            self.check_label(signal, kind.unit)
        for unit in wanted if own and own.difference else ():
            self._reading(formula, unit)  # which refuses `T - 2 degC` in K
        for unit in wanted if formula.is_plain else ():
            if own and conversion(own, unit, difference=kind.difference) != SAME:
                raise ValueError(
                    f"{signal} comes out in {own} and is read in {unit}, but a formula without "
                    f"`unit` is not converted; state `unit: '{own}'`, or add `convert: false` to "
                    "pass on its plain number"
                )

    def _wanted(self, signal: str) -> list[Unit]:
        """The units in which ports and interfaces take a signal."""
        signals = self.signals
        wanted = [port.unit for _, port in signals.readers.get(signal, ()) if port.unit]
        return wanted + ([signals.agreed[signal].unit] if signal in signals.agreed else [])

    def _operand(self, signal: str) -> "Unit | Term | None":
        """A signal as a formula sees it. One in K that is far too low for a level is none."""
        signals, kind = self.signals, self.signals.type_of(signal)
        unit = kind.unit or (parse_unit("1") if kind.boolean else None)
        if unit is None:
            return self._resolved[signal].term if signal in self._resolved else None
        if not unit.in_doubt:
            return replace(unit, level=not unit.difference) if signal in signals.agreed else unit
        _, writer = signals.writers.get(signal, (None, None))
        variable = writer.variable if writer and writer.to_unit == SAME else None
        low = variable and signal not in signals.agreed and starts_low(variable, unit)
        is_step = not unit.difference and (low or self._is_small(signal))
        return as_difference(unit, presumed=True) if is_step else unit

    def _of_one_kind(self, formula: Computed, resolved: "Resolved") -> "Resolved":
        """What reads ``a - b`` may say whether it is a difference, or a level less a step."""
        signal, unit = formula.result.signal, resolved.unit
        if unit is None or not (unit.difference or unit.presumed):
            return resolved
        wanted, agreed = self._wanted(signal), self.signals.agreed.get(signal)
        if any(one.difference for one in wanted):
            return replace(resolved, unit=as_difference(unit))
        if agreed and agreed.unit.offset and (unit.presumed or unit.offset):
            return replace(resolved, unit=unmarked(unit))
        if agreed and agreed.unit.offset and agreed.unit.dimension == unit.dimension:
            raise ValueError(
                f"{signal} is a level in {agreed.unit}, but its formula gives a difference; add "
                "that to a level, or subtract a step in K, as in T - 2 K"
            )
        if unit.presumed and any(one.offset != unit.offset for one in wanted):
            raise open_kind(signal, unit)
        return resolved

    def _is_loose(self, signal: str) -> bool:
        """Whether a signal is typed in degC or the like, and so may be meant as a difference."""
        unit = self._operand(signal)
        if not isinstance(unit, Unit) or not unit.offset or unit.difference or unit.level:
            return False
        if signal in self._resolved:
            return self._resolved[signal].loose
        _, writer = self.signals.writers[signal]
        return not (writer.unit or writer.variable)


def _through_warm_up(formula: Computed, code: str, warm_up: float) -> str:
    """The code, once it is clear what the formula does at the negative times of a warm-up."""
    names = parse_formula(formula.text).signals
    if "time" not in names or formula.in_warm_up == "run":
        return code
    if formula.in_warm_up == "hold":
        return clock.held_at_start(code, names.index("time"))
    if warm_up and clock.moves_in_warm_up(code, names.index("time"), warm_up):
        raise ValueError(
            f"in the warm-up `time` runs from {-warm_up:g} s to 0, which moves this formula; add "
            "`in_warm_up: hold` to keep `time` at 0 until the start, as a schedule keeps its first "
            "value, or `in_warm_up: run` to let it run"
        )
    return code


def _is_same(unit: Unit, other: Unit) -> bool:
    """Whether numbers pass from one to the other as they are, if they pass at all."""
    try:
        return conversion(unit, other) == SAME
    except ValueError:
        return True


def _twice(signal: str, what: str) -> ValueError:
    return ValueError(
        f"the formula for {signal} is converted to its `unit`, which {what} may do again; add "
        f"`convert: true` to {signal} if not, or `convert: false` to keep its plain number"
    )
