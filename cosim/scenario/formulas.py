"""The formulas of a run: their ports, the units of their results, and their order."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from cosim.blocks.ordering import in_order
from cosim.formula import parse_formula
from cosim.plan import Formula, Link
from cosim.scenario import schema
from cosim.scenario.document import Place
from cosim.scenario.ports import Port
from cosim.scenario.signals import Signals
from cosim.units import Unit, parse_unit

if TYPE_CHECKING:
    from cosim.formula.resolving import Resolved


@dataclass(frozen=True)
class Computed:
    """A formula with its ports."""

    text: str
    operands: Mapping[str, Port]
    """By the names in the text, without the time."""
    result: Port
    convert: bool | None = None


def computed(name: str, entry: schema.Formula, place: Place, rename: Mapping[str, str]) -> Computed:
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
            link = self.signals.link(replace(formula.result, unit=resolved.unit))
            operands = tuple(map(Link, needs[signal]))
            yield Formula(signal, formula.text, resolved.code, operands, link.to_signal)

    def _resolve(self, signal: str) -> "Resolved":
        from cosim.formula.resolving import Resolved, resolve  # most runs have no formula

        formula = self.all[signal]
        if signal not in self._resolved:
            self._resolved[signal] = Resolved("0", formula.result.unit)  # in a loop, or if refused
            read = {port.signal for port in formula.operands.values()}
            if any(x not in self.signals.writers and x not in self.signals.agreed for x in read):
                return self._resolved[signal]  # the wiring names the signal that is missing
            with self.signals.problems.at(formula.result.place):
                units = {name: self._unit(port.signal) for name, port in formula.operands.items()}
                small = [name for name, x in formula.operands.items() if self._is_small(x.signal)]
                resolved = resolve(
                    formula.text,
                    units | {"time": parse_unit("s")},
                    formula.result.unit,
                    convert=formula.convert,
                    small=small,
                )
                self._resolved[signal] = self._of_one_kind(formula, resolved)
                if resolved.converted and (steps := self._possible_steps(formula)):
                    self.notes.append(
                        f"the formula for {signal} takes {steps[0]} for a level, and converts it; "
                        "give a difference in K, or confirm this with `convert: true`"
                    )
        return self._resolved[signal]

    def _unit(self, signal: str) -> Unit | None:
        kind = self.signals.type_of(signal)
        return kind.unit or (parse_unit("1") if kind.boolean else None)

    def _of_one_kind(self, formula: Computed, resolved: "Resolved") -> "Resolved":
        """Settle whether ``a - b`` is a difference, or a level that is lower by ``b``."""
        signals, signal, unit = self.signals, formula.result.signal, resolved.unit
        if unit is None or not resolved.may_be_level:
            return resolved
        wanted = [port.unit for _, port in signals.readers.get(signal, ()) if port.unit]
        wanted += [signals.agreed[signal].unit] if signal in signals.agreed else []
        if any(one.difference for one in wanted):
            return resolved
        matters = any(one.offset != unit.offset for one in wanted)
        if unit.offset and (matters or signal in signals.agreed) and self._possible_steps(formula):
            return replace(resolved, unit=replace(unit, difference=False))
        if matters:
            raise ValueError(
                f"{signal} may be a difference or a level, which differ for what reads it; state "
                f"`unit: delta_{unit}` for a difference, or add `convert: false` for a level"
            )
        return resolved

    def _possible_steps(self, formula: Computed) -> list[str]:
        """Its values that are typed in degC or the like, and so may be meant as a difference."""
        signals, literals = self.signals, parse_formula(formula.text).literals
        typed = {spelling: literal.unit for spelling, literal in literals.items()}
        for signal in (port.signal for port in formula.operands.values()):
            _, writer = signals.writers.get(signal, (None, None))
            is_input = writer and not (writer.unit or writer.variable or signal in self.all)
            if is_input and signal not in signals.agreed and (unit := self._unit(signal)):
                typed[signal] = unit
        return [name for name, unit in typed.items() if unit.offset and not unit.difference]
