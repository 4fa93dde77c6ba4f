"""Refuses other plants than a scenario's own, if a number would mean something else with them.

A bare number is in the unit of what it is held against, and that is often whatever an FMU declares.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from cosim.errors import some_of
from cosim.scenario.linking.bare_numbers import BareNumbers, has_bare
from cosim.scenario.linking.wiring import Wiring
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.plant import ConfiguredPlant
from cosim.scenario.reading.ports import Port, unit_of
from cosim.scenario.reading.schema import PlantEntry
from cosim.units import SAME, Affine, Unit, contradicts, parse_unit

Plants = Sequence[ConfiguredPlant]
Fault = tuple[Place, str]

WITH_UNIT = "write its unit, or name the new plant in the scenario's file"
BY_HAND = "give the new FMU a plant file or a system of its own"


def check_swap(wiring: Wiring) -> None:
    """Hold a run against the plants that it has replaced, if any."""
    old, new = wiring.setup.replaced, wiring.setup.plants
    faults = [*_of_signals(wiring)]
    for before, after in _pairs(old, new):
        faults += (*_of_parameters(before, after, wiring), *_of_ports(before, after, wiring))
    for place, message in faults:
        wiring.problems.add(place, message)
    if lost := [*_lost_values(old, new, wiring.setup.replaced_in)]:
        wiring.notes.append(f"the values for {some_of(lost)} went with the old plant")


def _lost_values(old: Plants, new: Plants, own: Collection[str]) -> Iterator[str]:
    """Those from the scenario's `own` files, and those that leave a model at its default."""
    places = [(name, place) for one in new for name, its in one.ranked.items() for place in its]
    kept = {str(place) for _, place in places}
    set_anew = {name for name, place in places if place.origin.is_setting}
    for before in old:
        model = before.source.description.model_name
        alike = [one for one in new if one.source.description.model_name == model]
        for name, (*_, place) in before.ranked.items():
            is_unset = bool(alike) and not any(name in one.ranked for one in alike)
            is_dropped = place.origin.label in own and str(place) not in kept
            if is_unset or (is_dropped and name not in set_anew):
                yield name


def _pairs(old: Plants, new: Plants) -> Iterator[tuple[ConfiguredPlant, ConfiguredPlant]]:
    """Each old plant with the one that stands in its place. A lone plant may change its name."""
    if len(old) == len(new) == 1:
        return zip(old, new, strict=True)
    return ((x, y) for x in old for y in new if x.source.keys == y.source.keys)


def _change(before: Unit | None, after: Unit | None) -> str:
    is_changed = before and after and contradicts(before, after)
    return f"in {after} with the new plant, not in {before}" if is_changed else ""


def _units(plants: Plants) -> dict[str, Unit]:
    """Of the signals: an interface's, or else the writer's, or else the first reader's."""
    units: dict[str, Unit] = {}
    for one in reversed(plants):
        units |= {x.signal: x.unit for x in (*one.first_values, *one.inputs) if x.unit}
    for one in plants:
        units |= {x.signal: x.unit for x in one.outputs if x.unit}
        units |= {one.source.signal(x): y for x, y in _of_formulas(one.source.definition).items()}
    for system in dict.fromkeys(x for one in plants for x in one.source.systems):
        followers = system.signals.followers.values() if system.signals else ()
        ends = {x.result.signal: x.result.unit for x in followers} | _of_formulas(system.definition)
        units |= {system.rename.get(name, name): unit for name, unit in ends.items() if unit}
    for source in (one.source for one in plants):
        agreed = source.interface.signals.items() if source.interface else ()
        units |= {name: one.unit for name, one in agreed if source.signal(name) == name}
    return units


def _of_formulas(definition: PlantEntry) -> dict[str, Unit]:
    units: dict[str, Unit] = {}
    for name, formula in definition.signals.items():
        with suppress(ValueError):
            units |= {name: parse_unit(formula.unit)} if formula.unit else {}
    return units


def _of_signals(wiring: Wiring) -> Iterator[Fault]:
    old, new = _units(wiring.setup.replaced), _units(wiring.setup.plants)
    changes = {name: x for name in old if (x := _change(old[name], new.get(name)))}
    if changes:
        numbers = BareNumbers(wiring)
        for name, change in changes.items():
            for place in numbers.held_against(name):
                cause = f"{name} is {change}, which changes the meaning of a bare number here"
                yield place, f"{cause}; {WITH_UNIT}"


def _changed_variables(before: ConfiguredPlant, after: ConfiguredPlant) -> dict[str, str]:
    changes, others = {}, after.source.description.variables
    for name, variable in before.source.description.variables.items():
        if (other := others.get(name)) and other.unit != variable.unit:
            with suppress(ValueError):  # the FMU contradicts itself, which a plant file settles
                changes[name] = _change(unit_of(variable), unit_of(other))
    return {name: change for name, change in changes.items() if change}


def _of_parameters(old: ConfiguredPlant, new: ConfiguredPlant, wiring: Wiring) -> Iterator[Fault]:
    """A value that reaches both FMUs as the same number had no unit. Nor has a bare setting."""
    changes = _changed_variables(old, new)
    earlier = {variable.name: value for variable, value in old.fmu.parameters.items()}
    for variable, value in new.fmu.parameters.items():
        place = _place_of(name := variable.name, new)
        if change := changes.get(name):
            is_level = (unit := unit_of(variable)) is not None and unit.is_temperature
            is_same = earlier.get(name) == value and (value != 0 or is_level)
            if is_same or (place.origin.is_setting and has_bare(place.part.data)):
                cause = f"{name} is {change}, which changes the meaning of a bare number here"
                yield place, f"{cause}; {WITH_UNIT}"
        elif earlier.get(name, value) != value and str(place) == str(_place_of(name, old)):
            typed = wiring.setup.top.document.at(place.keys)  # a system passes on another form
            if (
                typed.origin is place.origin
                and not place.origin.is_setting
                and has_bare(typed.data)
            ):
                cause = f"this bare number makes {name} {value} in the new FMU, not {earlier[name]}"
                yield place, f"{cause}; {WITH_UNIT}"


def _place_of(parameter: str, plant: ConfiguredPlant) -> Place:
    places = plant.ranked.get(parameter) or plant.ranked.get(parameter.rpartition("[")[0])
    return places[-1] if places else plant.source.place


def _of_ports(old: ConfiguredPlant, new: ConfiguredPlant, wiring: Wiring) -> Iterator[Fault]:
    """A scale, an offset or a system's transformation is a bare number too."""
    changes, earlier = _changed_variables(old, new), _ports(old)
    in_same_system = _system_of(old) and _system_of(old) == _system_of(new)
    for (signal, name), port in _ports(new).items():
        if (before := earlier.get((signal, name))) is None:
            continue
        is_alike = port.to_unit == before.to_unit
        is_converted = port.to_unit in (SAME, Affine(-1.0, 0.0)) and port.unit != before.unit
        if name in changes and (in_same_system or (is_alike and not is_converted)):
            cause = f"{name} is {changes[name]}, which changes the meaning of this mapping"
            yield port.place, f"{cause}; {BY_HAND}"
        had, has = (x.source.description.variables[name].unit for x in (old, new))
        is_unconverted = not port.unit and _change(before.unit, wiring.signals.type_of(signal).unit)
        if (
            had
            and not has
            and (is_unconverted or (in_same_system and not (port.unit and is_alike)))
        ):
            cause = f"{name} was in {had}, and has no unit in the new plant"
            yield port.place, f"{cause}; state its unit in a plant file, or in the system"


def _system_of(plant: ConfiguredPlant) -> str:
    """Where the SSP system is named of which it is a component, if it is one."""
    return str(plant.source.systems[-1].place / "fmu") if plant.source.scope else ""


def _ports(plant: ConfiguredPlant) -> dict[tuple[str, str], Port]:
    ports = *plant.inputs, *plant.outputs, *plant.first_values
    return {(port.signal, port.variable.name): port for port in ports if port.variable}
