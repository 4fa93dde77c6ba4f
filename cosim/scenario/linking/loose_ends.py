"""What the wiring of a run leaves unconnected, as problems and as notes."""

from typing import TYPE_CHECKING

from cosim.errors import suggestion
from cosim.scenario.reading import plant, schema

if TYPE_CHECKING:
    from cosim.scenario.linking.wiring import Wiring


def report_missing(wiring: "Wiring", signal: str) -> None:
    """Refuse a signal that is read and has no writer, at the place where it can be mended."""
    block, port = next(one for one in wiring.signals.readers[signal] if not one[1].optional)
    setup = wiring.setup
    owners = [
        (one.source, name)
        for one in setup.instances
        for name in one.interface.definition.outputs
        if signal in (name, one.signal(name))
    ]
    place, remedy = port.place, f"add `{signal}` under `inputs`"
    if owners:
        source, name = owners[0]
        place, remedy = source.place / "outputs", _how_to_map(source, "outputs")
        if source.signal(name) != signal:
            place = source.place / "rename" / name
            remedy = f"remove the rename, or add `{signal}: {source.signal(name)}` under `signals`"
        readers = [  # those of all runs, so that it is said once
            repr(one.name)
            for one in (*setup.always, *setup.compared)
            if any(x.signal == signal and not (x.optional or x.fallback) for x in one.reads)
        ]
        if len(readers) > 1:
            block = f"each of the controllers {', '.join(readers)}"
    elif signal in wiring.signals.agreed or port.variable:
        place = wiring.setup.top / "inputs"
        if signal not in wiring.signals.agreed:
            remedy += ", or hold it under `parameters`"
    elif wiring.signals.writers:
        remedy = suggestion(signal, wiring.signals.writers)
    wiring.problems.add(place, f"{block} reads {signal!r}, which nothing writes; {remedy}")


def check_readers(wiring: "Wiring") -> None:
    """A command that reaches no plant is a mistake, and an input that reaches none is news."""
    setup = wiring.setup
    driving = {port.signal for one in setup.plants for port in one.inputs + one.first_values}
    watching = {signal for one in wiring.conditions.values() for signal in one}
    for signal, formula in wiring.formulas.all.items():
        if signal not in watching:
            driving.update(port.signal for port in formula.operands.values())
    for one in setup.plants:
        inputs = one.source.interface.definition.inputs if one.source.interface else ()
        for signal in map(one.source.signal, inputs):
            if signal in wiring.commanded and signal not in driving:
                wiring.problems.add(
                    one.source.place / "inputs",
                    f"a controller writes {signal!r}, which the plant does not take; "
                    + _how_to_map(one.source, "inputs"),
                )
            elif signal in setup.definition.inputs and signal not in driving:
                wiring.notes.append(f"plant {one.source.name!r} does not take the input {signal}")


def note_what_is_left_out(wiring: "Wiring") -> None:
    """Optional reads that find no signal, and what an interface computes in vain."""
    for controller in wiring.controllers:
        lacking = [
            one.signal for one in controller.reads if one.signal not in wiring.signals.writers
        ]
        if lacking:
            who = "the protection" if controller.protects else controller.name
            wiring.notes.append(f"{who} does without {', '.join(lacking)}, which this run lacks")
    if wiring.setup.caller.writes:
        _note_what_the_caller_changes(wiring)
    for one in wiring.setup.plants:
        own, taken = one.source.interface, {port.signal for port in one.inputs}
        others = (other for other in wiring.setup.instances if other.interface is not own)
        offered = {x.signal(name) for x in others for name in x.interface.definition.signals}
        for signal in map(one.source.signal, own.definition.inputs if own else ()):
            if signal in offered & wiring.formulas.all.keys() and signal not in taken:
                wiring.notes.append(f"plant {one.source.name!r} does not take the input {signal}")


def _note_what_the_caller_changes(wiring: "Wiring") -> None:
    definition = wiring.setup.definition
    for signal, (given, _) in wiring.setup.caller.starts.items():
        if isinstance(given, dict | schema.CsvInput):
            wiring.notes.append(f"the caller writes {signal}, so only its first value is used")
    if idle := sorted(wiring.limits.keys() - wiring.commanded - definition.inputs.keys()):
        wiring.notes.append(f"nothing commands {', '.join(idle)}: left at the start position")


def _how_to_map(source: plant.PlantSource, section: str) -> str:
    if source.bare:
        return (
            f"use a plant file: `cosim inspect {source.file.path.name} --out plant.yaml` drafts it"
        )
    return f"map it under the plant's `{section}`"
