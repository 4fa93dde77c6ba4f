"""The formulas of a run: their ports, the units of their results, and their order."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from cosim.formula import parse_formula
from cosim.plan import Formula, Link
from cosim.scenario.linking.kinds import is_open
from cosim.scenario.linking.signals import Signals
from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.ports import Port, starts_low
from cosim.simulation.ordering import in_order
from cosim.units import SAME, Unit, as_difference, conversion, parse_unit, unmarked

if TYPE_CHECKING:
    from cosim.formula.resolving import Resolved
    from cosim.formula.terms import Part


@dataclass(frozen=True)
class Computed:
    """A formula with its ports."""

    text: str
    operands: Mapping[str, Port]
    """By the names in the text, without the time."""
    result: Port
    convert: bool | None = None


def computed(
    name: str, entry: schema.FormulaEntry, place: Place, rename: Mapping[str, str]
) -> Computed:
    """An entry under a `signals` key."""
    names = (one for one in parse_formula(entry.formula).signals if one != "time")
    operands = {one: Port(rename.get(one, one), None, place) for one in names}
    unit = parse_unit(entry.unit) if entry.unit else None
    result = Port(rename.get(name, name), unit, place, needs_unit=True)
    return Computed(entry.formula, operands, result, entry.convert)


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
        self._changed: dict[str, str] = {}
        """Signals that hang on a conversion that no `convert` asked for, each with its formula."""

    def add(self, formula: Computed) -> None:
        """Make it the writer of its signal."""
        signal = formula.result.signal
        if signal not in self.signals.writers:
            self.all[signal] = formula
            self.signals.inferred[signal] = lambda: self._resolve(signal).unit
        self.signals.add("a formula", formula.operands.values(), [formula.result])

    def planned(self) -> Iterator[Formula]:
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
        for signal in order:
            formula, resolved = self.all[signal], self._resolve(signal)
            with self.signals.problems.at(formula.result.place):
                self._check_readers(formula, resolved)
            link = self.signals.link(replace(formula.result, unit=resolved.unit))
            operands = tuple(map(Link, needs[signal]))
            yield Formula(signal, formula.text, resolved.code, operands, link.to_signal)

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

    def _judge(self, formula: Computed) -> "Resolved":
        from cosim.formula.resolving import resolve

        signal, place = formula.result.signal, formula.result.place
        read = {name: port.signal for name, port in formula.operands.items()}
        units = {name: self._operand(one, formula.convert) for name, one in read.items()}
        loose = [name for name, one in read.items() if self._is_loose(one)]

        def resolved_with(changes: Mapping[str, Unit]) -> "Resolved":
            given = units | {"time": parse_unit("s")} | dict(changes)
            target = formula.result.unit
            return resolve(formula.text, given, target, convert=formula.convert, loose=loose)

        resolved = resolved_with({})
        for name, unit in units.items():
            if isinstance(unit, Unit) and unit.in_doubt and self._has_offsets(formula, units):
                other = None
                with contextlib.suppress(ValueError):
                    kind = unmarked(unit) if unit.difference else as_difference(unit)
                    other = resolved_with({name: kind})
                if other and _outcome(other) == _outcome(resolved):
                    continue
                if not (other and other.code == resolved.code and is_open(unit)):
                    self.signals.kinds.rely_on(read[name], unit, place)
                elif resolved.unit and resolved.unit.offset:  # one number, whose kind stays open
                    resolved = replace(resolved, unit=as_difference(resolved.unit, presumed=True))
        changed = next((self._changed[x] for x in read.values() if x in self._changed), None)
        if changed and resolved.by_hand:
            raise _twice(changed, "the bare numbers here")
        if (changed or resolved.converted) and signal not in self.signals.agreed:
            self._changed[signal] = changed or signal
        if resolved.within:
            self.notes.append(
                f"the formula for {signal} is converted, since {resolved.within}; "
                "`convert: true` confirms this"
            )
        return resolved

    def _has_offsets(self, formula: Computed, units: Mapping[str, "Unit | Part | None"]) -> bool:
        """Whether a scale such as Celsius takes part, without which no kind matters."""
        named = [
            formula.result.unit,
            *(x.unit for x in parse_formula(formula.text).literals.values()),
        ]
        for one in units.values():
            named += [one] if one is None or isinstance(one, Unit) else one.operands
        return any(unit and unit.offset for unit in named)

    def _check_readers(self, formula: Computed, resolved: "Resolved") -> None:
        """No port gets another number than is written, unless the formula states its unit."""
        signal, own = formula.result.signal, resolved.unit
        readers = self.signals.readers.get(signal, ())
        only_formulas = readers and all(block == "a formula" for block, _ in readers)
        if resolved.unfinished and (signal in self.signals.agreed or not only_formulas):
            raise ValueError(resolved.unfinished)
        if signal in self._changed and any(port.to_unit != SAME for _, port in readers):
            raise _twice(self._changed[signal], "the `scale`, `offset` or `gauge` of a reader")
        for wanted in self._wanted(signal) if own and resolved.part else ():
            if wanted != own and not wanted.dimension:
                raise ValueError(
                    f"{signal} is read in {wanted}, and its bare numbers may be pure numbers or be "
                    f"in {wanted}; give them their unit, or state `unit: '1'` if they are pure"
                )
        if formula.result.unit or formula.convert or parse_formula(formula.text).literals:
            return
        difference = self.signals.type_of(signal).difference
        for wanted in self._wanted(signal):
            if own and conversion(own, wanted, difference=difference) != SAME:
                raise ValueError(
                    f"{signal} comes out in {own} and is read in {wanted}, but a formula without "
                    f"`unit` is not converted; state `unit: '{own}'`, or add `convert: false` to "
                    "pass on its plain number"
                )

    def _wanted(self, signal: str) -> list[Unit]:
        """The units in which ports and interfaces take a signal."""
        signals = self.signals
        wanted = [port.unit for _, port in signals.readers.get(signal, ()) if port.unit]
        return wanted + ([signals.agreed[signal].unit] if signal in signals.agreed else [])

    def _operand(self, signal: str, convert: bool | None) -> "Unit | Part | None":
        """A signal as a formula sees it. One in K that is far too low for a level is none."""
        unit = self._unit(signal)
        part = self._resolved[signal].part if signal in self._resolved else None
        if unit is None or (part and self._resolved[signal].unit and not convert):
            return part
        if unit.in_doubt and not unit.difference:
            _, writer = self.signals.writers.get(signal, (None, None))
            variable = writer.variable if writer and writer.to_unit == SAME else None
            low = variable and signal not in self.signals.agreed and starts_low(variable, unit)
            if low or self._is_small(signal):
                return as_difference(unit, presumed=True)
        return unit

    def _unit(self, signal: str) -> Unit | None:
        kind = self.signals.type_of(signal)
        return kind.unit or (parse_unit("1") if kind.boolean else None)

    def _of_one_kind(self, formula: Computed, resolved: "Resolved") -> "Resolved":
        """Settle whether ``a - b`` is a difference, or a level that is lower by ``b``."""
        signals, signal, unit = self.signals, formula.result.signal, resolved.unit
        if unit is None or not resolved.may_be_level:
            return resolved
        wanted, read = self._wanted(signal), [port.signal for port in formula.operands.values()]
        # An interface marks its differences of pressure, so its other pressures are levels.
        agreed = not unit.is_temperature and all(one in signals.agreed for one in read)
        if any(one.difference for one in wanted) or agreed:
            resolved = replace(resolved, unit=as_difference(unit))
        if any(one.difference for one in wanted):
            return resolved
        matters = any(one.offset != unit.offset for one in wanted)
        literals = parse_formula(formula.text).literals.values()
        has_step = any(map(self._is_loose, read)) or any(one.unit.offset for one in literals)
        if unit.offset and (matters or signal in signals.agreed) and has_step:
            return replace(resolved, unit=unmarked(unit))
        if matters:
            raise ValueError(
                f"{signal} may be a difference or a level, which differ for what reads it; state "
                f"`unit: delta_{unit}` for a difference, or `unit: {unit} abs` for a level"
            )
        known = not has_step and all(one in signals.agreed for one in read)
        if unit.is_temperature and unit.offset and not known:
            return replace(resolved, unit=as_difference(unit, presumed=True))
        return resolved

    def _is_loose(self, signal: str) -> bool:
        """Whether a signal is typed in degC or the like, and so may be meant as a difference."""
        unit = self._unit(signal)
        if not unit or not unit.offset or unit.difference or unit.level:
            return False
        if signal in self.signals.agreed:
            return False
        if signal in self._resolved:
            return self._resolved[signal].loose
        _, writer = self.signals.writers[signal]
        return not (writer.unit or writer.variable)


def _outcome(resolved: "Resolved") -> tuple[str, bool]:
    return resolved.code, bool(resolved.unit and resolved.unit.difference)


def _twice(signal: str, what: str) -> ValueError:
    return ValueError(
        f"the formula for {signal} is converted to its `unit`, which {what} may do again; add "
        f"`convert: true` to {signal} if not, or `convert: false` to keep its plain number"
    )
