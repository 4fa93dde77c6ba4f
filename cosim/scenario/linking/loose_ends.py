"""What the wiring of a run leaves unconnected, as problems and as notes."""

from cosim.errors import suggestion
from cosim.scenario.linking.instance import InterfaceInstance
from cosim.scenario.linking.wiring import Wiring
from cosim.scenario.reading import schema
from cosim.scenario.reading.plant_source import PlantSource


def report_missing(wiring: Wiring, signal: str) -> None:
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
    if not owners and setup.definition.controllers and not setup.compared:
        remedy += ". None of the scenario's controllers runs here; if one writes it, name that one"
    wiring.problems.add(place, f"{block} reads {signal!r}, which nothing writes; {remedy}")


def check_readers(wiring: Wiring) -> None:
    """A command that reaches no plant is a mistake, and an input that reaches none is news."""
    setup = wiring.setup
    driving = {port.signal for one in setup.plants for port in one.inputs + one.first_values}
    from_plants = {port.signal for one in setup.plants for port in one.outputs}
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
            elif signal not in driving and (
                signal in setup.definition.inputs or signal in setup.triggered
            ):
                wiring.notes.append(f"plant {one.source.name!r} does not take the input {signal}")
            elif signal in from_plants and signal not in driving:
                wiring.notes.append(
                    f"plant {one.source.name!r} does not take {signal}, so what "
                    f"{wiring.signals.writers[signal][0]} gives there has no effect"
                )


def check_renames(wiring: Wiring, instance: InterfaceInstance) -> None:
    """Refuse a rename that cuts a connection, where a default would take its place unseen."""
    signals, source = wiring.signals, instance.source
    siblings = [x for x in wiring.setup.instances if x.interface is instance.interface]
    for old, new in instance.names.items():
        if old in instance.interface.definition.outputs or old not in instance.interface.signals:
            continue
        if any(one.signal(old) == old or old in one.names.values() for one in siblings):
            continue
        place, cause = source.place / "rename" / old, f"plant {source.name!r} calls {old} {new!r}"
        taking = [block for block, port in signals.readers.get(old, ()) if port.variable]
        if old in signals.writers and new not in signals.writers:
            wiring.problems.add(
                place,
                f"{cause}, which nothing writes, while {signals.writers[old][0]} writes {old!r}; "
                f"write {new!r} too, or remove the rename",
            )
        elif old in wiring.commanded and not taking and old in instance.interface.actuators:
            wiring.problems.add(
                place,
                f"{cause}, but {signals.writers[old][0]} writes {old!r}; "
                f"connect them under `signals`, as in `{new}: {old}`, or remove the rename",
            )
        elif taking and old not in signals.writers and new in wiring.offered:
            wiring.problems.add(
                place,
                f"{cause}, so its interface no longer makes {old!r} for {taking[0]}; "
                f"rename it there too, or add `{old}` under `inputs`",
            )
        elif taking and old not in signals.writers and new in signals.writers:
            wiring.notes.append(f"{cause}, so {taking[0]} gets the default of {old}")
        elif old in wiring.setup.definition.inputs and not taking:
            wiring.notes.append(f"{cause}, so it does not take the input {old}")


def note_what_is_left_out(wiring: Wiring) -> None:
    """Optional reads that find no signal, and what an interface computes in vain."""
    for controller in wiring.controllers:
        lacking = [
            one.signal for one in controller.reads if one.signal not in wiring.signals.writers
        ]
        if lacking:
            who = "the protection" if controller.protects else controller.name
            wiring.notes.append(f"{who} does without {', '.join(lacking)}, which this run lacks")
    if wiring.setup.writes:
        _note_what_the_caller_changes(wiring)
    for one in wiring.setup.plants:
        own, taken = one.source.interface, {port.signal for port in one.inputs}
        others = (other for other in wiring.setup.instances if other.interface is not own)
        offered = {x.signal(name) for x in others for name in x.interface.definition.signals}
        for signal in map(one.source.signal, own.definition.inputs if own else ()):
            if signal in offered & wiring.formulas.all.keys() and signal not in taken:
                wiring.notes.append(f"plant {one.source.name!r} does not take the input {signal}")


def _note_what_the_caller_changes(wiring: Wiring) -> None:
    definition = wiring.setup.definition
    for signal, (given, _) in wiring.setup.caller.starts.items():
        if isinstance(given, dict | schema.CsvInput):
            wiring.notes.append(f"the caller writes {signal}, so only its first value is used")
    if idle := sorted(wiring.limits.keys() - wiring.commanded - definition.inputs.keys()):
        wiring.notes.append(f"nothing commands {', '.join(idle)}: left at the start position")


def _how_to_map(source: PlantSource, section: str) -> str:
    if source.bare:
        return (
            f"use a plant file: `cosim inspect {source.file.path.name} --out plant.yaml` drafts it"
        )
    return f"map it under the plant's `{section}`"
