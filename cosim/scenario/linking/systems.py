"""What systems add to the wiring of a run: formulas, and values for inputs that are left open."""

import math
from dataclasses import replace

from cosim.errors import InputError, some_of
from cosim.scenario.linking.formulas import Computed, computed
from cosim.scenario.linking.wiring import Wiring
from cosim.scenario.reading.parameters import SIZED
from cosim.scenario.reading.plant_source import System
from cosim.scenario.reading.ports import Port

MOST_LISTED = 50


def _systems(wiring: Wiring) -> list[System]:
    return [*dict.fromkeys(x for one in wiring.setup.plants for x in one.source.systems)]


def _renamed(port: Port, system: System) -> Port:
    return replace(port, signal=system.rename.get(port.signal, port.signal))


def add_formulas(wiring: Wiring) -> None:
    """Those of their files, and one for each connector that follows another."""
    wiring.notes += [note for one in wiring.setup.plants for note in one.notes]
    for system in _systems(wiring):
        wiring.notes += system.notes
        for result, text, source in system.signals.followers.values() if system.signals else ():
            operands = {source.signal: _renamed(source, system)}
            wiring.formulas.add(Computed(text, operands, _renamed(result, system), convert=False))
        for name, entry in system.definition.signals.items():
            with wiring.problems.at(place := system.place / "signals" / name):
                wiring.formulas.add(computed(name, entry, place, system.rename))


def open_inputs(wiring: Wiring) -> dict[str, tuple[Port, float]]:
    """For each signal that may stay unconnected, a port and its start value there."""
    plants, starts = wiring.setup.plants, dict[Port, float]()
    for system in _systems(wiring):
        own = system.signals.starts if system.signals else {}
        starts |= {_renamed(port, system): value for port, value in own.items()}
    for one in (x for x in plants if x.source.definition.hold_inputs and not x.source.scope):
        for port in one.inputs:
            if port.variable and port.variable.numeric:
                starts[port] = float(port.variable.start or 0)
    taken = {port.signal for one in plants for port in one.inputs}
    return {
        port.signal: (port, value)
        for port, value in reversed(starts.items())
        if port.signal in taken or not port.variable  # else it is held under `parameters`
    }


def hold_open_inputs(wiring: Wiring) -> dict[str, tuple[Port, float]]:
    """Make an input of each that has no writer and no default, before any formula is resolved."""
    sources = [one.source for one in wiring.setup.plants]
    settled = {*wiring.signals.writers, *wiring.defaults}
    settled.update(one.signal(name) for one in sources for name in one.definition.actuators)
    settled.update(name for one in wiring.setup.instances for name in one.actuators)
    held = {x: one for x, one in reversed(open_inputs(wiring).items()) if x not in settled}
    for signal, (port, value) in held.items():
        if math.isnan(value):
            raise InputError(
                f"{port.place}: nothing writes {signal}, and the inputs that it feeds are bound to "
                "different values; give it one under `inputs`, or disconnect them"
            )
        wiring.add_input(signal, value, port.place)
    return held


def settle_held(wiring: Wiring, held: dict[str, tuple[Port, float]]) -> None:
    """Once all ports are known, put their values in their signals' units, and list them."""
    stated = {_renamed(x, y) for y in _systems(wiring) if y.signals for x in y.signals.stated}
    listed = []
    for signal, (port, value) in held.items():
        value = wiring.signals.link(port).to_signal(value)
        unit = wiring.signals.type_of(signal).unit
        is_sized = port in stated and str(unit) in SIZED  # a bare number might be taken for a slip
        wiring.given[signal] = f"{value!r} {unit}" if is_sized else value, port.place
        listed.append(f"{signal} = {value:g}" + (f" {unit}" if unit and unit.name != "1" else ""))
    if listed:
        wiring.notes.append(
            f"unconnected inputs are held at their start values: {some_of(listed, MOST_LISTED)}"
        )
