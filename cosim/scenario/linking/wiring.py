"""Connects the plants, controllers and inputs of one run by signal name, and fills the gaps."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cosim.controller import Limits
from cosim.errors import Problems
from cosim.plan import Job, Steps
from cosim.scenario.linking import inputs, triggers
from cosim.scenario.linking.bare_numbers import BareNumbers
from cosim.scenario.linking.caller import Caller
from cosim.scenario.linking.formulas import Computed, Formulas, computed, copy_of
from cosim.scenario.linking.instance import Instance, defaults_of
from cosim.scenario.linking.loose_ends import check_readers, note_what_is_left_out, report_missing
from cosim.scenario.linking.renamed import check_renames, signals_of
from cosim.scenario.linking.signals import is_misspelt, known_signal
from cosim.scenario.reading import controllers, plant, schema
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.interface import Interface, converted_limits, limits_of
from cosim.scenario.reading.ports import Port
from cosim.units import COLDEST, Unit, parse_unit


@dataclass(frozen=True)
class Setup:
    """What the runs of one case share."""

    definition: schema.ScenarioFile
    top: Place
    plants: Sequence[plant.Unwired]
    interfaces: Sequence[Interface]
    instances: Sequence[Instance]
    renames: Mapping[str, Mapping[str, str]]
    """For each plant, the renames that interfaces follow."""
    always: Sequence[controllers.Unwired]
    compared: Sequence[controllers.Unwired]
    timing: Job
    """A job that holds only the times and the seed."""
    caller: Caller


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


def _needs(owner: schema.AnalysisKeys) -> list[str]:
    needs = [one.needs for one in owner.derived.values()]
    needs += [one.needs for one in owner.metrics.values()]
    return [name for names in needs for name in names]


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
        acting += [setup.caller.controller] if setup.caller.controller.writes else []
        self.controllers = [_spares_apart(one, setup, protections) for one in acting]
        self.failure = next((one.failure for one in self.controllers if one.failure), None)
        if self.failure:
            problems = Problems()  # they would only follow from its unknown ports
        self.setup, self.problems = setup, problems
        named = compared or (setup.caller.controller if setup.caller.writes else None)
        self.name = named.name if named else controllers.OPEN_LOOP
        definition, top = setup.definition, setup.top
        self.signals = signals = signals_of(setup, self._stated_unit, problems)
        self.defaults = defaults_of(setup.instances)
        self.given: dict[str, tuple[Any, Place]] = {}
        self.formulas = Formulas(signals, self._is_small)
        self.conditions: dict[str, dict[str, str]] = defaultdict(dict)
        """For each plant, the signals that say when it does not hold, each with the reason."""
        self.columns: dict[str, Unit | None] = {}
        """The units of the trace, once the job is assembled."""
        self.notes: list[str] = []
        self.offered: set[str] = set()
        """The signals that interfaces' formulas write."""
        self.recorded: dict[str, list[str]] = {}
        """For each plant, what its interface's protection records."""
        self.record_columns: dict[tuple[str, str], str] = {}
        """The column for each protection and attribute."""
        self.bare_numbers = BareNumbers(signals, self.formulas, self.notes)
        self.commanded = {port.signal for one in self.controllers for port in one.writes}

        for one in setup.plants:
            signals.add(f"plant {one.source.name!r}", one.inputs + one.first_values, one.outputs)
        for controller in self.controllers:
            if controller is not setup.caller.controller:
                signals.add_controller(controller.name, (), controller.writes)
        for name, given in definition.inputs.items():
            if name not in setup.caller.writes:
                self._add_input(name, given, top / "inputs" / name)
        self._add_caller(setup.caller)
        self._add_formulas()
        for one in setup.plants:
            self._add_conditions(one.source)
        self.controllers = [self._with_fallbacks(one) for one in self.controllers]
        for controller in self.controllers:
            signals.add_controller(controller.name, controller.reads, ())
        self.bare_numbers.convert_operands()
        for instance in setup.instances:
            check_renames(self, instance)
        self.limits = self._limits()
        for instance in setup.instances:
            if instance.interface in protections:
                self._add_protection(instance, protections[instance.interface])
        signals.add("a trigger", triggers.ports_of(setup))
        self._fill_gaps()
        check_readers(self)
        note_what_is_left_out(self)

    def _stated_unit(self, signal: str) -> Unit | None:
        found = self.given.get(signal) or self.setup.caller.starts.get(signal)
        return found and inputs.stated_unit(found[0], signal, found[1])

    def _add_caller(self, caller: Caller) -> None:
        """It may take a command over from a controller, which then has it through the warm-up."""
        commands = {port.signal: port for port in caller.controller.writes}
        theirs = [one for one in self.controllers if one is not caller.controller]
        shared = commands.keys() & {port.signal for one in theirs for port in one.writes}
        for signal in caller.writes:
            block = self.signals.writers.get(signal, [None])[0]
            if signal in shared:
                self.notes.append(f"the caller takes {signal} over from {block} at 0 s")
            elif block:
                remedy = "name only actuators and inputs"
                self.problems.add(caller.place, f"{block} writes {signal!r}; {remedy}")
            elif signal in commands:
                self.signals.add_controller(caller.controller.name, (), [commands[signal]])
            else:
                self._add_input(signal, *caller.starts[signal])

    def _add_input(self, name: str, given: Any, place: Place) -> None:
        self.signals.add("the scenario's inputs", writes=[Port(name, None, place)])
        self.given[name] = given, place

    def _is_small(self, signal: str) -> bool:
        """Whether a signal in K can only be a difference, by its values or its plausible range."""
        kind = self.signals.type_of(signal)
        if kind.unit != parse_unit("K") or kind.difference:
            return False
        given, place = self.given.get(signal, (None, self.setup.top))
        if given is None or isinstance(given, schema.CsvInput):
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
        for source in sources:
            for name, entry in source.definition.signals.items():
                with self.problems.at(place := source.place / "signals" / name):
                    self.formulas.add(computed(name, entry, place, source.definition.rename))
                    self.bare_numbers.of_plant_file(source, source.signal(name), place)
        for name, entry in setup.definition.signals.items():
            with self.problems.at(place := setup.top / "signals" / name):
                self.formulas.add(computed(name, entry, place, {}))
        for instance in setup.instances:
            interface, rename = instance.interface, instance.source.definition.rename
            for name, alternatives in interface.definition.signals.items():
                with self.problems.at(place := interface.place / "signals" / name):
                    names = rename | {name: instance.signal(name)}
                    for entry in alternatives:
                        if self._add_if_possible(computed(name, entry, place, names)):
                            self.offered.add(names[name])
                            self.bare_numbers.of_interface(interface, names[name])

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
                signal, condition = (
                    f"{source.name}.{name}",
                    schema.FormulaEntry(formula=entry.never),
                )
                formula = computed(signal, condition, place, source.definition.rename)
                formula = replace(formula, text=f"1 if ({entry.never}) else 0")
                if self._add_if_possible(formula):
                    self.bare_numbers.of_plant_file(source, signal, place)
                    self.conditions[source.name][signal] = entry.description or entry.never
                    continue
                known = {*self.signals.agreed, *self.signals.writers}
                for port in formula.operands.values():  # one that the run lacks may be a slip
                    if is_misspelt(port.signal, known):
                        known_signal(port.signal, known)

    def _obtainable(self, signal: str, *followers: str) -> bool:
        """Whether a signal is written, or can be given a default. `followers` default to it."""
        actuator = any(signal in one.actuators for one in self.setup.instances)
        if actuator or signal in self.signals.writers:
            return True
        default = self.defaults[signal].default if signal in self.defaults else None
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
        limits, way = {}, self.signals.way
        for instance in reversed(self.setup.instances):
            for name, agreed in instance.interface.actuators.items():
                signal, said = instance.signal(name), instance.interface.signals[name]
                limits[signal] = converted_limits(agreed, way(said.unit, signal))
        for source in (one.source for one in self.setup.plants):
            for name, actuator in source.definition.actuators.items():
                with self.problems.at(place := source.place / "actuators" / name):
                    signal = known_signal(source.signal(name), self.signals.readers)
                    if signal not in self.commanded:  # a block in between may pass commands on
                        signal = self.setup.renames[source.name].get(name, name)
                    actuator = self.bare_numbers.with_units(source, name, actuator, place)
                    unit = self.signals.type_of(signal).unit
                    limits[signal] = limits_of(actuator, unit, limits.get(signal, Limits()))
        return limits

    def _add_protection(self, instance: Instance, declared: controllers.Unwired) -> None:
        """A protection shares the actuators with the controllers, and leaves alone any other's."""
        name, actuators = instance.prefix + declared.name, instance.actuators
        self.recorded[instance.source.name] = [port.signal for port in declared.records]
        if not self.commanded & actuators:
            return

        def renamed(port: Port) -> Port:
            fallback = port.fallback and instance.signal(port.fallback)
            return replace(port, signal=instance.signal(port.signal), fallback=fallback)

        reads = tuple(map(renamed, declared.reads))
        protection = self._with_fallbacks(replace(declared, name=name, reads=reads))
        lacking = [port for port in protection.reads if not self._obtainable(port.signal)]
        watched = [port for port in protection.reads if port.signal not in actuators]
        if lacking and (lacking == watched or not all(port.optional for port in lacking)):
            names = ", ".join(port.signal for port in lacking)
            self.notes.append(f"no protection in this run: it needs {names}")
            return
        moved = {port.signal for one in self.controllers for port in one.writes}
        writes = tuple(
            port
            if port.signal in moved or port.signal not in self.signals.writers
            else replace(port, signal=f"{instance.prefix}{port.signal}_unapplied")
            for port in map(renamed, declared.writes)
        )
        unclaimed = [port for port in writes if port.signal not in moved]
        self.signals.add_controller(name, protection.reads, unclaimed)
        self.controllers.append(replace(protection, writes=writes, protects=True))
        for port in declared.records:
            self.record_columns[name, port.signal] = instance.own(port.signal)

    def _fill_gaps(self) -> None:
        """Give each signal that is read but not written its default, or its start position."""
        signals = self.signals
        wanted = list(signals.readers)
        wanted += _needs(self.setup.definition)
        for one in self.setup.instances:
            wanted += map(one.signal, _needs(one.interface.definition))
        for one in self.setup.instances:
            wanted += map(one.signal, one.interface.definition.setpoints)
        for signal in wanted:  # it grows on the way
            agreed = self.defaults.get(signal)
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
                if isinstance(given, schema.CsvInput):
                    given = given.model_copy(update={"column": given.column or default})
                self._add_input(signal, given, place)
            elif isinstance(default, str):
                self.formulas.add(copy_of(default, signal, signals.type_of(default).unit, place))
                wanted.append(default)
            elif agreed and default is not None:
                self._add_input(signal, signals.way(agreed.unit, signal)(default), place)
            elif signal in signals.readers:
                report_missing(self, signal)

    def _is_input_like(self, given: str, signal: str) -> bool:
        """Whether `given` is an input whose numbers would mean the same for `signal`."""
        if triggers.is_triggered(given, self.setup):
            return False
        type_of = self.signals.type_of
        is_input = given in self.given and given not in self.setup.caller.writes
        return is_input and type_of(given).unit == type_of(signal).unit
