"""What stands in for a signal that nothing writes: a default, a start position or a fallback."""

from dataclasses import replace

from cosim.scenario.linking.caller import held
from cosim.scenario.linking.formulas import copy_of
from cosim.scenario.linking.loose_ends import report_missing
from cosim.scenario.linking.systems import open_inputs
from cosim.scenario.linking.wiring import Wiring
from cosim.scenario.reading import schema
from cosim.scenario.reading.controllers import DeclaredController
from cosim.scenario.reading.ports import Port


def is_obtainable(wiring: Wiring, signal: str, *followers: str) -> bool:
    """Whether a signal is written, or can be given a default. `followers` default to it."""
    actuator = any(signal in one.actuators for one in wiring.setup.instances)
    if actuator or signal in wiring.signals.writers:
        return True
    default = wiring.defaults[signal].default if signal in wiring.defaults else None
    if isinstance(default, str):
        return default not in followers and is_obtainable(wiring, default, signal, *followers)
    return default is not None


def with_fallbacks(wiring: Wiring, controller: DeclaredController) -> DeclaredController:
    """`controller`, reading a fallback where it has one and the run lacks the signal."""

    def connected(port: Port) -> Port:
        if port.signal in wiring.signals.writers:
            return port
        if port.fallback and not is_obtainable(wiring, port.signal):
            port = replace(port, signal=port.fallback, fallback=None)
        return replace(port, stands_in=True)

    return replace(controller, reads=tuple(map(connected, controller.reads)))


def fill_gaps(wiring: Wiring) -> None:
    """Give each signal that is read but not written its default, or its start position."""
    signals = wiring.signals
    wanted = list(signals.readers)
    wanted += _needs(wiring.setup.definition)
    for one in wiring.setup.instances:
        wanted += map(one.signal, _needs(one.interface.definition))
    for one in wiring.setup.instances:
        wanted += map(one.signal, one.interface.definition.setpoints)
    for signal in wanted:  # it grows on the way
        agreed = wiring.defaults.get(signal)
        default = agreed.default if agreed else None
        readers = signals.readers.get(signal, [])
        spared = readers and all(port.optional for _, port in readers)
        if signal in signals.writers or (spared and not is_obtainable(wiring, signal)):
            continue
        place = wiring.setup.top / "inputs"
        if signal in wiring.limits:
            wiring.add_input(signal, wiring.limits[signal].start, place)
        elif isinstance(default, str) and _is_input_like(wiring, default, signal):
            given, place = wiring.given[default]
            if isinstance(given, schema.CsvInput):
                given = given.model_copy(update={"column": given.column or default})
            wiring.add_input(signal, given, place)
        elif isinstance(default, str):
            wiring.formulas.add(copy_of(default, signal, signals.type_of(default).unit, place))
            wanted.append(default)
        elif agreed and default is not None:
            wiring.add_input(signal, signals.way(agreed.unit, signal)(default), place)
        elif signal in signals.readers:
            report_missing(wiring, signal)


def start_value(wiring: Wiring, signal: str) -> float | None:
    """A command's: its input, or an actuator's start, or a default, or its reader's start value."""
    signals, caller = wiring.signals, wiring.setup.caller
    if signal in caller.starts:
        return held(wiring.input(signal, *caller.starts[signal], wiring.problems)).first
    if signal in wiring.limits:
        return wiring.limits[signal].start
    agreed = wiring.defaults.get(signal)
    if agreed and isinstance(agreed.default, float):
        return signals.way(agreed.unit, signal)(agreed.default)
    if start := open_inputs(wiring).get(signal):
        return signals.link(start[0]).to_signal(start[1])
    for _, port in signals.readers.get(signal, ()):
        if port.variable and isinstance(port.variable.start, int | float):
            return signals.link(port).to_signal(float(port.variable.start))
    return None


def _is_input_like(wiring: Wiring, given: str, signal: str) -> bool:
    """Whether `given` is an input whose numbers would mean the same for `signal`."""
    if given in wiring.setup.triggered:
        return False
    type_of = wiring.signals.type_of
    is_input = given in wiring.given and given not in wiring.setup.writes
    return is_input and type_of(given).unit == type_of(signal).unit


def _needs(owner: schema.AnalysisKeys) -> list[str]:
    needs = [one.needs for one in owner.derived.values()]
    needs += [one.needs for one in owner.metrics.values()]
    return [name for names in needs for name in names]
