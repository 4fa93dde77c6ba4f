"""Connects the plants, controllers and inputs of one run by signal name, and fills the gaps."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cosim.controller import Limits
from cosim.errors import Problems
from cosim.plan import Job, Steps
from cosim.scenario import controllers, inputs, plant, schema
from cosim.scenario.document import Place
from cosim.scenario.formulas import Computed, Formulas, computed, copy_of
from cosim.scenario.interface import Interface, agreed_signals, limits_of
from cosim.scenario.loose_ends import check_readers, note_what_is_left_out, report_missing
from cosim.scenario.ports import Port
from cosim.scenario.signals import Signals, is_misspelt, known_signal
from cosim.units import COLDEST, Unit, parse_unit


@dataclass(frozen=True)
class Setup:
    """What the runs of one case share."""

    definition: schema.Scenario
    top: Place
    plants: Sequence[plant.Unwired]
    interfaces: Sequence[Interface]
    always: Sequence[controllers.Unwired]
    timing: Job
    """A job that holds only the times and the seed."""


def _spares_apart(
    controller: controllers.Unwired,
    setup: Setup,
    protections: Mapping[Interface, controllers.Unwired],
) -> controllers.Unwired:
    """An FMU's spare output is traced under the controller's name, where its own is taken."""
    if controller.source is None or not controller.source.bare:
        return controller
    taken = {"time", *(port.signal for one in setup.plants for port in one.outputs)}
    taken.update(port.signal for one in protections.values() for port in one.records)
    taken -= {port.signal for one in setup.plants for port in one.inputs}
    writes = tuple(
        replace(port, signal=f"{controller.name}.{port.signal}") if port.signal in taken else port
        for port in controller.writes
    )
    return replace(controller, writes=writes)


class Wiring:
    """One run's blocks, connected. What is wrong goes to `problems`."""

    def __init__(
        self,
        setup: Setup,
        compared: controllers.Unwired | None,
        protections: Mapping[Interface, controllers.Unwired],
        problems: Problems,
    ) -> None:
        acting = [*setup.always, *([compared] if compared else [])]
        self.controllers = [_spares_apart(one, setup, protections) for one in acting]
        self.failure = next((one.failure for one in self.controllers if one.failure), None)
        if self.failure:
            problems = Problems()  # they would only follow from its unknown ports
        self.setup, self.problems = setup, problems
        self.name = compared.name if compared else controllers.OPEN_LOOP
        definition, top = setup.definition, setup.top
        self.signals = signals = Signals(
            agreed_signals(setup.interfaces), self._stated_unit, problems
        )
        self.given: dict[str, tuple[Any, Place]] = {}
        self.formulas = Formulas(signals, self._is_small)
        self.conditions: dict[str, dict[str, str]] = defaultdict(dict)
        """For each plant, the signals that say when it does not hold, each with the reason."""
        self.columns: dict[str, Unit | None] = {}
        """The units of the trace, once the job is assembled."""
        self.notes: list[str] = []
        self.commanded = {port.signal for one in self.controllers for port in one.writes}

        for one in setup.plants:
            signals.add(f"plant {one.source.name!r}", one.inputs + one.first_values, one.outputs)
        for controller in self.controllers:
            signals.add_controller(controller.name, (), controller.writes)
        for name, given in definition.inputs.items():
            self._add_input(name, given, top / "inputs" / name)
        self._add_formulas()
        for one in setup.plants:
            self._add_conditions(one.source)
        self.controllers = [self._with_fallbacks(one) for one in self.controllers]
        for controller in self.controllers:
            signals.add_controller(controller.name, controller.reads, ())
        self.limits = self._limits()
        self._add_protections(protections)
        self._fill_gaps()
        check_readers(self)
        note_what_is_left_out(self)

    def _stated_unit(self, signal: str) -> Unit | None:
        if signal not in self.given:
            return None
        given, place = self.given[signal]
        return inputs.stated_unit(given, signal, place)

    def _add_input(self, name: str, given: Any, place: Place) -> None:
        self.signals.add("the scenario's inputs", writes=[Port(name, None, place)])
        self.given[name] = given, place

    def _is_small(self, signal: str) -> bool:
        """Whether a signal in K can only be a difference, by its values or its plausible range."""
        kind = self.signals.type_of(signal)
        if kind.unit != parse_unit("K") or kind.difference:
            return False
        given, place = self.given.get(signal, (None, self.setup.top))
        if given is None or isinstance(given, schema.Column):
            return kind.plausible[1] < COLDEST
        steps = inputs.read_input(
            signal, given, kind, self.setup.timing.duration, place, Problems()
        )
        assert isinstance(steps, Steps)
        return max([steps.first, *(change.value for change in steps.changes)]) < COLDEST

    def _add_formulas(self) -> None:
        setup = self.setup
        sources = [one.source for one in setup.plants]
        sources += [one.source for one in self.controllers if one.source]
        owners = [(one.definition.signals, one.place, one.definition.rename) for one in sources]
        for entries, top, rename in [*owners, (setup.definition.signals, setup.top, {})]:
            for name, entry in entries.items():
                with self.problems.at(place := top / "signals" / name):
                    self.formulas.add(computed(name, entry, place, rename))
        for interface in setup.interfaces:
            for name, alternatives in interface.definition.signals.items():
                with self.problems.at(place := interface.place / "signals" / name):
                    for entry in alternatives:
                        self._add_if_possible(computed(name, entry, place, {}))

    def _add_if_possible(self, formula: Computed) -> bool:
        """Add a formula, unless its signal has a writer or the run lacks one that it reads."""
        free = formula.result.signal not in self.signals.writers
        possible = free and all(self._obtainable(x.signal) for x in formula.operands.values())
        if possible:
            self.formulas.add(formula)
        return possible

    def _add_conditions(self, source: plant.PlantSource) -> None:
        """Each `never` of a plant becomes a signal, which is 1 while the model does not hold."""
        for name, entry in source.definition.valid.items():
            with self.problems.at(place := source.place / "valid" / name):
                if entry.never is None:
                    continue
                if (entry.min, entry.max) != (None, None):
                    raise ValueError("there is both a range and a `never`; keep one")
                signal, condition = f"{source.name}.{name}", schema.Formula(formula=entry.never)
                formula = computed(signal, condition, place, source.definition.rename)
                formula = replace(formula, text=f"1 if ({entry.never}) else 0")
                if self._add_if_possible(formula):
                    self.conditions[source.name][signal] = entry.description or entry.never
                    continue
                known = {*self.signals.agreed, *self.signals.writers}
                for port in formula.operands.values():  # one that the run lacks may be a slip
                    if is_misspelt(port.signal, known):
                        known_signal(port.signal, known)

    def _obtainable(self, signal: str, *followers: str) -> bool:
        """Whether a signal is written, or can be given a default. `followers` default to it."""
        actuator = any(signal in interface.actuators for interface in self.setup.interfaces)
        if actuator or signal in self.signals.writers:
            return True
        default = self.signals.agreed[signal].default if signal in self.signals.agreed else None
        if isinstance(default, str):
            return default not in followers and self._obtainable(default, signal, *followers)
        return default is not None

    def _with_fallbacks(self, controller: controllers.Unwired) -> controllers.Unwired:
        def connected(port: Port) -> Port:
            if port.signal in self.signals.writers:
                return port
            if port.fallback and not self._obtainable(port.signal):
                port = replace(port, signal=port.fallback, fallback=None)
            return replace(port, stands_in=True)

        return replace(controller, reads=tuple(map(connected, controller.reads)))

    def _limits(self) -> dict[str, Limits]:
        limits = {k: v for one in reversed(self.setup.interfaces) for k, v in one.actuators.items()}
        for source in (one.source for one in self.setup.plants):
            for name, actuator in source.definition.actuators.items():
                with self.problems.at(source.place / "actuators" / name):
                    signal = known_signal(source.signal(name), self.signals.readers)
                    unit = self.signals.type_of(signal).unit
                    limits[signal] = limits_of(actuator, unit, limits.get(signal, Limits()))
        return limits

    def _add_protections(self, protections: Mapping[Interface, controllers.Unwired]) -> None:
        """A protection shares the actuators with the controllers, and leaves alone any other's."""
        commanded = self.commanded
        for interface, declared in protections.items():
            if not commanded & interface.actuators.keys():
                continue
            protection = self._with_fallbacks(declared)
            lacking = [port for port in protection.reads if not self._obtainable(port.signal)]
            watched = [port for port in protection.reads if port.signal not in interface.actuators]
            if lacking and (lacking == watched or not all(port.optional for port in lacking)):
                names = ", ".join(port.signal for port in lacking)
                self.notes.append(f"no protection in this run: it needs {names}")
                continue
            writes = tuple(
                port
                if port.signal in commanded or port.signal not in self.signals.writers
                else replace(port, signal=f"{port.signal}_unapplied")
                for port in protection.writes
            )
            unclaimed = [port for port in writes if port.signal not in commanded]
            self.signals.add_controller(protection.name, protection.reads, unclaimed)
            self.controllers.append(replace(protection, writes=writes, protects=True))

    def _fill_gaps(self) -> None:
        """Give each signal that is read but not written its default, or its start position."""
        signals = self.signals
        wanted = list(signals.readers)
        for owner in (self.setup.definition, *(one.definition for one in self.setup.interfaces)):
            wanted += [name for entry in owner.derived.values() for name in entry.needs]
            wanted += [name for entry in owner.metrics.values() for name in entry.needs]
        wanted += [name for one in self.setup.interfaces for name in one.definition.setpoints]
        for signal in wanted:  # it grows on the way
            agreed = signals.agreed.get(signal)
            default = agreed.default if agreed else None
            readers = signals.readers.get(signal, [])
            spared = readers and all(port.optional for _, port in readers)
            if signal in signals.writers or (spared and not self._obtainable(signal)):
                continue
            place = self.setup.top / "inputs"
            if signal in self.limits:
                self._add_input(signal, self.limits[signal].start, place)
            elif isinstance(default, str) and self._is_input_like(default, signal):
                given, place = self.given[default]
                if isinstance(given, schema.Column):
                    given = given.model_copy(update={"column": given.column or default})
                self._add_input(signal, given, place)
            elif isinstance(default, str):
                self.formulas.add(copy_of(default, signal, signals.type_of(default).unit, place))
                wanted.append(default)
            elif default is not None:
                self._add_input(signal, default, place)
            elif signal in signals.readers:
                report_missing(self, signal)

    def _is_input_like(self, given: str, signal: str) -> bool:
        """Whether `given` is an input whose numbers would mean the same for `signal`."""
        type_of = self.signals.type_of
        return given in self.given and type_of(given).unit == type_of(signal).unit
