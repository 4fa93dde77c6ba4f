"""Which value each variable of a system starts with, by its bindings and its connections."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from cosim.errors import Problems, some_of
from cosim.fmi.model import Variable
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.ports import unit_of
from cosim.scenario.reading.ssp.bindings import Binding
from cosim.scenario.reading.ssp.network import Feed, Network, Node
from cosim.scenario.reading.ssp.structure import Scope
from cosim.scenario.reading.symbols import item_number
from cosim.units import SAME, Affine


class Given(NamedTuple):
    """The value of a variable or a system's connector in its own unit, and where that stands."""

    value: Any
    place: Place
    had_unit: bool = False


Bound = dict[tuple[Scope, str], Given]


def bound_values(network: Network, notes: list[str], problems: Problems) -> Bound:
    """What the bindings give. As the standard asks, a value for no such variable is ignored."""
    owners: dict[str, list[Scope]] = defaultdict(list)
    for scope in {**network.fmus, **{scope: None for scope, _ in network.nodes}}:
        owners["".join(f"{name}." for name in scope)].append(scope)
    chosen: dict[tuple[Scope, str], Binding] = {}
    ignored: dict[str, dict[str, None]] = defaultdict(dict)
    for at, binding in network.structure.bindings:
        full = ".".join([*at, binding.name])
        cuts = [0, *(position + 1 for position, letter in enumerate(full) if letter == ".")]
        found = [
            (scope, full[cut:])
            for cut in cuts
            for scope in owners.get(full[:cut], ())
            if scope[: len(at)] == at and network.elements(scope, full[cut:])
        ]
        settable = [one for one in found if _is_settable(network, *one)]
        for one in settable:
            chosen.pop(one, None)  # so that the order holds between an array and its elements
            chosen[one] = binding
        if not settable:
            ignored["their FMUs compute them" if found else "it has no such variables"][full] = None
    if unmapped := network.structure.unmapped:
        ignored["its mapping leaves them out"] = dict.fromkeys(unmapped)
    for reason, names in ignored.items():
        notes.append(f"the system's values for {some_of(names)} are ignored, since {reason}")
    if unmet := network.structure.unmet:
        notes.append(
            f"the system maps values to {some_of(unmet)}, but its parameter set lacks them"
        )
    bound: Bound = {}
    for (scope, name), binding in chosen.items():
        with problems.at(place := binding.parameter.place):
            for key, value in _spread(network, scope, name, binding):
                bound[key] = Given(value, place, binding.has_unit)
    if unconverted := [
        ".".join([*scope, name])
        for (scope, name), given in bound.items()
        if given.had_unit and not _has_unit(network, scope, name)
    ]:
        notes.append(
            f"the system's values for {some_of(unconverted)} are not converted from their units, "
            "since these variables have none; give their connectors one"
        )
    return bound


def _has_unit(network: Network, scope: Scope, name: str) -> bool:
    if node := network.nodes.get((scope, name)):
        return any(one.unit for one in node.downstream())
    return bool(network.fmus[scope].variables[network.elements(scope, name)[0]].unit)


def _is_settable(network: Network, scope: Scope, name: str) -> bool:
    if scope not in network.fmus:
        return True
    variable = network.fmus[scope].variables[network.elements(scope, name)[0]]
    return variable.settable or variable.causality in ("input", "structuralParameter")


def _spread(
    network: Network, scope: Scope, name: str, binding: Binding
) -> Iterator[tuple[tuple[Scope, str], Any]]:
    """A binding's value for each element. An array that is to be resized stays a list."""
    names = network.elements(scope, name)
    if (scope, name) in network.structure.connectors:  # which may be an alias
        names = [one.name for one in network.named(scope, name)]
    node = network.nodes.get((scope, names[0]))
    variable = node.variable if node else network.fmus[scope].variables[names[0]]
    unit = node.unit if node else unit_of(network.fmus[scope].variables[names[0]])
    values = binding.values(unit, variable)
    if len(values) == len(names):
        yield from (((scope, one), value) for one, value in zip(names, values, strict=True))
    elif names[0].endswith("]") and not name.endswith("]") and scope in network.fmus:
        yield (scope, name), values
    else:
        raise ValueError(f"{binding.name!r} has {len(names)} element(s); give that many values")


def passed_on(source: Node, bound: Bound) -> Bound:
    """The values of all that a source feeds. One from further upstream wins over a node's own."""
    found: Bound = {}
    for node in source.downstream():
        key, feed = (node.scope, node.name), node.feed
        if feed and (given := found.get((feed.source.scope, feed.source.name))):
            found[key] = given._replace(value=_through(feed, given.value))
        elif key in bound:
            found[key] = bound[key]
    return found


def ways_from(source: Node) -> dict[Node, Affine]:
    """From a source's numbers to those of each node that it feeds by a way that leads back too."""
    ways = {source: SAME}
    for node in source.downstream():
        feed = node.feed
        if feed and feed.source in ways and feed.way.scale and not feed.transformation.table:
            ways[node] = ways[feed.source].then(feed.way)
    return ways


def _through(feed: Feed, value: Any) -> Any:
    value = feed.transformation.table.get(value, value)
    return value if feed.way == SAME or isinstance(value, str) else feed.way(value)


def as_number(value: Any, variables: Sequence[Variable | None]) -> float:
    """A value, or the number that an item's name has in the first of these that knows it."""
    if not isinstance(value, str):
        return float(value)
    for variable in filter(None, variables):
        with suppress(ValueError):
            return float(item_number(variable.name, value, variable.items))
    raise ValueError(
        f"{value!r} is no number, nor an item of the enumeration; mend it, or map it to an item"
    )
