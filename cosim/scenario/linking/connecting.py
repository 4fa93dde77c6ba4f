"""Connects the plants, controllers, inputs and formulas of one run by signal name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from cosim.errors import Problems
from cosim.scenario.linking import actuators, defaults, loose_ends, systems, triggers
from cosim.scenario.linking.caller import CallerPorts
from cosim.scenario.linking.formulas import Computed, computed
from cosim.scenario.linking.instance import followed_renames, instances_of, with_spares_apart
from cosim.scenario.linking.signals import is_misspelt, known_signal
from cosim.scenario.linking.spare_ports import with_used_ports
from cosim.scenario.linking.wiring import Setup, Wiring
from cosim.scenario.reading import controllers, schema
from cosim.scenario.reading.controllers import DeclaredController
from cosim.scenario.reading.interface import Interface
from cosim.scenario.reading.parts import Parts
from cosim.scenario.reading.plant import ConfiguredPlant
from cosim.scenario.reading.plant_source import PlantSource
from cosim.scenario.reading.ports import Port

Protections = Mapping[Interface, DeclaredController]


def setup_of(parts: Parts) -> Setup:
    """What the runs of a case share: its plants, joined to each other and to their interfaces."""
    plants = _with_preferred_inputs(with_spares_apart(with_used_ports(parts.plants, parts)))
    renames = followed_renames(plants, parts.definition)
    instances = instances_of(plants, renames)
    shared = vars(replace(parts, plants=plants))
    return Setup(
        **shared, instances=instances, renames=renames, caller=CallerPorts(parts, instances)
    )


def connect(
    setup: Setup, compared: DeclaredController | None, protections: Protections, problems: Problems
) -> Wiring:
    """The run of one `compared` controller, or of none. What is wrong goes to `problems`."""
    acting = [_spares_apart(x, setup, protections) for x in (*setup.always, compared) if x]
    named = compared or (setup.caller.controller if setup.writes else None)
    wiring = Wiring(setup, named.name if named else controllers.OPEN_LOOP, acting, problems)
    signals = wiring.signals
    for one in setup.plants:
        signals.add(f"plant {one.source.name!r}", one.inputs + one.first_values, one.outputs)
    for controller in acting:
        signals.add_controller(controller.name, (), controller.writes)
    for name, given in setup.definition.inputs.items():
        if name not in setup.writes:
            wiring.add_input(name, given, setup.top / "inputs" / name)
    schedules = {
        x.signal: (its, x.place) for one in setup.plants for x, its in one.schedules.items()
    }
    for name, (given, place) in schedules.items():
        if name not in setup.writes:
            wiring.add_input(name, given, place)
    _add_caller(wiring, setup.caller)
    _add_formulas(wiring)
    held = systems.hold_open_inputs(wiring)
    for one in setup.plants:
        _add_conditions(wiring, one.source)
    wiring.controllers = [defaults.with_fallbacks(wiring, one) for one in wiring.controllers]
    for controller in wiring.controllers:
        signals.add_controller(controller.name, controller.reads, ())
    wiring.interface_units.convert_operands()
    for instance in setup.instances:
        loose_ends.check_renames(wiring, instance)
    wiring.limits = actuators.limits(wiring)
    for instance in setup.instances:
        if instance.interface in protections:
            actuators.add_protection(wiring, instance, protections[instance.interface])
    signals.add("a trigger", triggers.ports_of(setup))
    signals.add("the caller", setup.caller.reads)
    defaults.fill_gaps(wiring)
    systems.settle_held(wiring, held)
    _check_caller_starts(wiring)
    loose_ends.check_readers(wiring)
    loose_ends.note_what_is_left_out(wiring)
    return wiring


def _with_preferred_inputs(plants: Sequence[ConfiguredPlant]) -> list[ConfiguredPlant]:
    """Where a plant turns a signal into the one that another's interface prefers, connect that."""

    def preferred(port: Port, reader: ConfiguredPlant) -> Port:
        interface = reader.source.interface
        inputs = interface.definition.inputs if interface else {}
        wanted = [
            agreed.prefer
            for name, agreed in inputs.items()
            if agreed.prefer and reader.source.signal(name) == port.signal
        ]
        offered = [
            (other, other.source.signal(name))
            for name in wanted
            for other in plants
            if other is not reader and any(x.signal == port.signal for x in other.inputs)
        ]
        found = [name for other, name in offered if any(x.signal == name for x in other.outputs)]
        found.sort(key=lambda name: name not in wanted)
        return replace(port, signal=found[0]) if found else port

    return [replace(one, inputs=tuple(preferred(x, one) for x in one.inputs)) for one in plants]


def _spares_apart(
    controller: DeclaredController, setup: Setup, protections: Protections
) -> DeclaredController:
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


def _add_caller(wiring: Wiring, caller: CallerPorts) -> None:
    """It may take a command over from a controller, which then has it through the warm-up."""
    commands = {port.signal: port for port in caller.controller.writes}
    for signal in wiring.setup.writes:
        block = wiring.signals.writers.get(signal, [None])[0]
        if signal in commands and signal in wiring.commanded:
            wiring.notes.append(f"the caller takes {signal} over from {block} at 0 s")
        elif block:
            remedy = "name only actuators and inputs"
            wiring.problems.add(caller.place, f"{block} writes {signal!r}; {remedy}")
        elif signal in commands:
            wiring.signals.add_controller(caller.controller.name, (), [commands[signal]])
        else:
            wiring.add_input(signal, *caller.starts[signal])
    wiring.controllers += [caller.controller] if commands else []
    wiring.commanded.update(commands)


def _check_caller_starts(wiring: Wiring) -> None:
    """Refuse a command of the caller's that would stay at a value which nobody has chosen."""
    for signal in (port.signal for port in wiring.setup.caller.controller.writes):
        is_open = signal in wiring.signals.readers and signal not in wiring.setup.caller.starts
        if not (is_open and _is_callers_alone(wiring, signal)):
            continue
        default = wiring.defaults[signal].default if signal in wiring.defaults else None
        if isinstance(default, str) and defaults.is_obtainable(wiring, default, signal):
            _ask_for_start(wiring, signal, f"{signal} follows {default} here")
        elif wiring.setup.timing.warm_up and defaults.start_value(wiring, signal) is None:
            _ask_for_start(wiring, signal, f"{signal} would have no value in the warm-up")


def _is_callers_alone(wiring: Wiring, signal: str) -> bool:
    """Whether the caller writes a signal, and no controller does."""
    caller = wiring.setup.caller.controller
    others = (one for one in wiring.controllers if one.law is not caller.law and not one.protects)
    is_shared = any(port.signal == signal for one in others for port in one.writes)
    return signal in wiring.setup.writes and not is_shared


def _ask_for_start(wiring: Wiring, signal: str, cause: str) -> None:
    wiring.problems.add(
        wiring.setup.caller.place,
        f"{cause}; to write it, give the value that it has until you do, "
        f"as in overrides={{'inputs.{signal}': ...}}",
    )


def _add_formulas(wiring: Wiring) -> None:
    setup = wiring.setup
    sources = [one.source for one in setup.plants]
    sources += [one.source for one in wiring.controllers if one.source]
    for source in sources:
        for name, entry in source.definition.signals.items():
            with wiring.problems.at(place := source.place / "signals" / name):
                wiring.formulas.add(computed(name, entry, place, source.definition.rename))
                wiring.interface_units.of_plant_file(source, source.signal(name), place)
    systems.add_formulas(wiring)
    for name, entry in setup.definition.signals.items():
        with wiring.problems.at(place := setup.top / "signals" / name):
            wiring.formulas.add(computed(name, entry, place, {}))
    for instance in setup.instances:
        interface, rename = instance.interface, instance.source.definition.rename
        for name, alternatives in interface.definition.signals.items():
            with wiring.problems.at(place := interface.place / "signals" / name):
                names = rename | {name: instance.signal(name)}
                for entry in alternatives:
                    if _add_if_possible(wiring, computed(name, entry, place, names)):
                        wiring.offered.add(names[name])
                        wiring.interface_units.of_interface(interface, names[name])


def _add_if_possible(wiring: Wiring, formula: Computed) -> bool:
    """Add a formula, unless its signal has a writer or the run lacks one that it reads."""
    signal = formula.result.signal
    displaced = signal not in wiring.setup.definition.inputs and _is_callers_alone(wiring, signal)
    possible = (displaced or signal not in wiring.signals.writers) and all(
        defaults.is_obtainable(wiring, x.signal) for x in formula.operands.values()
    )
    if possible and displaced:
        _ask_for_start(wiring, signal, f"{signal} is computed from other signals here")
        return False
    if possible:
        wiring.formulas.add(formula)
    return possible


def _add_conditions(wiring: Wiring, source: PlantSource) -> None:
    """Each `never` of a plant becomes a signal, which is 1 while the model does not hold."""
    for name, entry in source.definition.valid.items():
        with wiring.problems.at(place := source.place / "valid" / name):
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
            if _add_if_possible(wiring, formula):
                wiring.interface_units.of_plant_file(source, signal, place)
                wiring.conditions[source.name][signal] = entry.description or entry.never
                continue
            known = {*wiring.signals.agreed, *wiring.signals.writers}
            for port in formula.operands.values():  # one that the run lacks may be a slip
                if is_misspelt(port.signal, known):
                    known_signal(port.signal, known)
