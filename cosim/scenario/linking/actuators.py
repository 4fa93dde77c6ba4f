"""What stands between a command and a plant: its actuator's limits, and the protection."""

from dataclasses import replace

from cosim.controller import Limits
from cosim.scenario.linking.defaults import is_obtainable, with_fallbacks
from cosim.scenario.linking.instance import InterfaceInstance
from cosim.scenario.linking.signals import known_signal
from cosim.scenario.linking.wiring import Wiring
from cosim.scenario.reading.controllers import DeclaredController
from cosim.scenario.reading.interface import converted_limits, limits_of
from cosim.scenario.reading.ports import Port


def limits(wiring: Wiring) -> dict[str, Limits]:
    """Of each actuator: its interface's, with what its plant says."""
    limits, way = {}, wiring.signals.way
    for instance in reversed(wiring.setup.instances):
        for name, agreed in instance.interface.actuators.items():
            signal, said = instance.signal(name), instance.interface.signals[name]
            limits[signal] = converted_limits(agreed, way(said.unit, signal))
    for source in (one.source for one in wiring.setup.plants):
        for name, actuator in source.definition.actuators.items():
            with wiring.problems.at(place := source.place / "actuators" / name):
                signal = known_signal(source.signal(name), wiring.signals.readers)
                if signal not in wiring.commanded:  # a block in between may pass commands on
                    signal = wiring.setup.renames[source.name].get(name, name)
                actuator = wiring.interface_units.with_units(source, name, actuator, place)
                unit = wiring.signals.type_of(signal).unit
                limits[signal] = limits_of(actuator, unit, limits.get(signal, Limits()))
    return limits


def add_protection(
    wiring: Wiring, instance: InterfaceInstance, declared: DeclaredController
) -> None:
    """A protection shares the actuators with the controllers, and leaves alone any other's."""
    name, actuators = instance.prefix + declared.name, instance.actuators
    wiring.recorded[instance.source.name] = [port.signal for port in declared.records]
    if not wiring.commanded & actuators:
        return

    def renamed(port: Port) -> Port:
        fallback = port.fallback and instance.signal(port.fallback)
        return replace(port, signal=instance.signal(port.signal), fallback=fallback)

    reads = tuple(map(renamed, declared.reads))
    protection = with_fallbacks(wiring, replace(declared, name=name, reads=reads))
    lacking = [port for port in protection.reads if not is_obtainable(wiring, port.signal)]
    watched = [port for port in protection.reads if port.signal not in actuators]
    if lacking and (lacking == watched or not all(port.optional for port in lacking)):
        names = ", ".join(port.signal for port in lacking)
        wiring.notes.append(f"no protection in this run: it needs {names}")
        return
    moved = {port.signal for one in wiring.controllers for port in one.writes}
    writes = tuple(
        port
        if port.signal in moved or port.signal not in wiring.signals.writers
        else replace(port, signal=f"{instance.prefix}{port.signal}_unapplied")
        for port in map(renamed, declared.writes)
    )
    unclaimed = [port for port in writes if port.signal not in moved]
    wiring.signals.add_controller(name, protection.reads, unclaimed)
    wiring.controllers.append(replace(protection, writes=writes, protects=True))
    for port in declared.records:
        wiring.record_columns[name, port.signal] = instance.own(port.signal)
