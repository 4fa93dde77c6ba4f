"""What a system adds to the parameters that a plant file or a scenario sets."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from cosim.fmi.model import BaseUnit, Description
from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.parameters import SharedSchedule
from cosim.scenario.reading.ssp.network import Node
from cosim.scenario.reading.ssp.values import Given, passed_on, ways_from
from cosim.units import BASE, SAME, Unit, parse_quantity


def upstream_first(
    given: Iterable[tuple[str, Place]], nodes: Mapping[str, Node]
) -> list[tuple[str, Node, Place]]:
    """Those of a section's keys that are `nodes`. Each wins over any that feeds it."""
    found = [(key, nodes[key], place) for key, place in given if key in nodes]
    return sorted(found, key=lambda one: -len([*one[1].downstream()]))


def of_fmus(node: Node, prefix: str, place: Place) -> Iterator[tuple[str, Place]]:
    """The variables that a system's parameter feeds, each with its form of the value at `place`."""
    parameter = schema.Parameter.model_validate(place.part.data)
    value, takers = parameter.value, [one for one in node.downstream() if one.variable]
    if parameter.model_fields_set != {"value"} or isinstance(value, list | None):
        raise ValueError(
            f"{node.signal} is a parameter of the system; give it a value or a schedule"
        )
    if not takers:
        raise ValueError(f"{node.signal} is connected to no FMU, so it has no effect; remove it")
    is_float = any(one.variable and one.variable.type.startswith("Float") for one in takers)
    if isinstance(value, dict | schema.CsvInput):
        values = [_schedule(node, one, prefix, parameter, is_float) for one in takers]
    else:
        value = parse_quantity(value, node.unit) if is_float else value
        found = passed_on(node, {(node.scope, node.name): Given(value, place)})
        values = [found[one.scope, one.name].value for one in takers]
    for one, its in zip(takers, values, strict=True):
        yield one.signal, Place(place.document.with_value(place.keys, its, place), place.keys)


def _schedule(
    node: Node, taker: Node, prefix: str, given: schema.Parameter, is_float: bool
) -> SharedSchedule:
    if (way := ways_from(node).get(taker)) is None:
        raise ValueError(
            f"a mapping or a factor of 0 lies between {node.signal} and {taker.signal}; "
            f"give the schedule to {taker.signal}"
        )
    keys: dict[str, object] = {"value": given.value, "called": prefix + node.signal}
    if is_float or way != SAME:
        back = way.inverse()
        keys |= {"unit": node.unit and node.unit.name, "scale": back.scale, "offset": back.offset}
    return SharedSchedule().model_copy(update=keys)


def with_units(description: Description, units: dict[str, Unit]) -> Description:
    """With the `units` of its connectors, for the settable variables that declare none."""
    variables = dict(description.variables)
    for name, unit in units.items():
        if (
            (one := variables.get(name))
            and (one.settable or one.causality == "input")
            and one.unit in (None, "", "-")
        ):
            exponents = tuple(int(dict(unit.dimension).get(base, 0)) for base in BASE[:8])
            base_unit = BaseUnit(exponents, unit.factor, unit.offset)
            variables[name] = replace(one, unit=unit.name, base_unit=base_unit)
    return replace(description, variables=variables)
