"""What systems add to the wiring of a run: formulas, and values for inputs that are left open."""

from dataclasses import replace

from cosim.errors import some_of
from cosim.scenario.linking.formulas import Computed, computed
from cosim.scenario.linking.wiring import Wiring
from cosim.scenario.reading.plant_source import System
from cosim.scenario.reading.ports import Port

MOST_LISTED = 50


def _systems(wiring: Wiring) -> list[System]:
    return [*dict.fromkeys(x for one in wiring.setup.plants for x in one.source.systems)]


def _renamed(port: Port, system: System) -> Port:
    return replace(port, signal=system.rename.get(port.signal, port.signal))


def add_formulas(wiring: Wiring) -> None:
    """Those of their files, and one for each connector that follows another."""
    for system in _systems(wiring):
        wiring.notes += system.notes
        for result, text, source in system.signals.followers.values() if system.signals else ():
            operands = {source.signal: _renamed(source, system)}
            wiring.formulas.add(Computed(text, operands, _renamed(result, system), convert=False))
        for name, entry in system.definition.signals.items():
            with wiring.problems.at(place := system.place / "signals" / name):
                wiring.formulas.add(computed(name, entry, place, system.rename))


def open_inputs(wiring: Wiring) -> dict[str, float]:
    """The start value of each input that may stay unconnected, in its signal's unit."""
    signals, starts = wiring.signals, dict[Port, float]()
    for system in _systems(wiring):
        own = system.signals.starts if system.signals else {}
        starts |= {_renamed(port, system): value for port, value in own.items()}
    for one in wiring.setup.plants:
        for port in one.inputs if one.source.definition.hold_inputs else ():
            if port.variable and port.variable.numeric:
                starts.setdefault(port, float(port.variable.start or 0))
    taken = {port.signal for one in wiring.setup.plants for port in one.inputs}
    return {
        port.signal: signals.link(port).to_signal(value)
        for port, value in starts.items()
        if port.signal in taken or not port.variable  # else it is held under `parameters`
    }


def note_held(wiring: Wiring, values: dict[str, float]) -> None:
    """List the inputs that stay at their start values."""
    units = {signal: wiring.signals.type_of(signal).unit for signal in values}
    listed = [f"{x} = {values[x]:g} {units[x] or ''}".removesuffix(" 1").strip() for x in values]
    if listed:
        wiring.notes.append(
            f"unconnected inputs are held at their start values: {some_of(listed, MOST_LISTED)}"
        )
