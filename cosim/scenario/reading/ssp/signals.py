"""A system's network as cosim's signals.

An FMU's input reads the signal at the far end of its connections, with all their conversions in
one. Every connector on the way is a signal too, which follows that one by a formula.
"""

import functools
import math
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cosim.errors import Problems
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.ports import Port
from cosim.scenario.reading.ssp.network import PARAMETERS, Feed, Node
from cosim.scenario.reading.ssp.structure import Scope
from cosim.scenario.reading.ssp.values import Bound, Given, as_number, passed_on, ways_from
from cosim.units import SAME, Affine

_TRACED = ("input", "output", "local")
_CONSTANT = ("constant", "fixed")


class Follower(NamedTuple):
    """A signal that follows another by a `formula`, which takes that in the unit of `source`."""

    result: Port
    formula: str
    source: Port


@dataclass
class SystemSignals:
    """What a system's connections come to."""

    inputs: dict[Scope, dict[str, Port]] = field(default_factory=lambda: defaultdict(dict))
    """For each component, by variable; as are the next two."""
    outputs: dict[Scope, dict[str, Port]] = field(default_factory=lambda: defaultdict(dict))
    first_values: dict[Scope, dict[str, Port]] = field(default_factory=lambda: defaultdict(dict))
    followers: dict[str, Follower] = field(default_factory=dict)
    starts: dict[Port, float] = field(default_factory=dict)
    """The inputs that are not connected, each with its start value, or NaN if it has several."""
    stated: list[Port] = field(default_factory=list)
    """Those of them whose start value was given with a unit."""
    parameters: dict[str, Node] = field(default_factory=dict)
    """The parameters of the system and of those in it."""
    values: Bound = field(default_factory=dict)
    """What variables are set to before initialisation."""

    @functools.cached_property
    def names(self) -> set[str]:
        """All of its signals, once it is complete."""
        sides = (*self.inputs.values(), *self.outputs.values())
        ports = [port for side in sides for port in side.values()]
        return {*self.followers, *(one.signal for one in (*ports, *self.starts))}


def signals_of(sources: list[Node], bound: Bound, problems: Problems) -> SystemSignals:
    """Of a network, by its `sources`."""
    found = SystemSignals(values=dict(bound))
    for source in sources:
        with problems.at(source.place):
            nodes = [*source.downstream()]
            variables = [node.variable for node in nodes if node.variable]
            is_text = any(one.type == "String" for one in variables)
            is_open = source.variable is None or source.kind in ("input", *PARAMETERS)
            if is_open and (source.kind in PARAMETERS or is_text):
                found.values |= passed_on(source, bound)
                found.parameters |= {x.signal: x for x in nodes if x.variable is None}
            elif source.takers or (
                source.variable and source.variable.numeric and source.kind in _TRACED
            ):
                _add_flow(found, source, is_text, problems)
                if is_open and source.kind != "mapped":
                    port = Port(source.signal, source.unit, source.place, SAME, source.variable)
                    found.starts[port] = _start(source, bound)
                    if any(one.had_unit for one in passed_on(source, bound).values()):
                        found.stated.append(port)
    return found


def _add_flow(found: SystemSignals, source: Node, is_text: bool, problems: Problems) -> None:
    """The ports and the followers of all that a source feeds."""
    origins: dict[Node, tuple[Node, Affine]] = {source: (source, SAME)}
    if source.variable and source.kind != "input":
        port = Port(source.signal, source.unit, source.place, SAME, source.variable)
        found.outputs[source.scope][source.name] = port
    for node in source.downstream():
        if feed := node.feed:
            origin, way = origins[feed.source]
            origins[node] = origin, way.then(feed.way) if way != SAME else feed.way
            if not is_text and node.signal != origin.signal:  # a plant file may keep a name
                with problems.at(feed.place):
                    formula = _formula(origin, way, node, feed)
                    result, read = (
                        _port(node, node.place),
                        Port(origin.signal, origin.unit, feed.place),
                    )
                    found.followers[node.signal] = Follower(result, formula, read)
            if feed.transformation.table or not feed.way.scale:  # there is no way back
                origins[node] = node, SAME
        if node.variable and (feed or node.kind == "input"):
            origin, way = origins[node]
            place = feed.place if feed else node.place
            port = replace(_port(origin, place), to_unit=way.inverse(), variable=node.variable)
            is_constant = source.variable and source.variable.variability in _CONSTANT
            is_constant = is_constant or source.kind == "calculatedParameter"
            if node.kind in PARAMETERS and not (is_constant or node.variable.tunable):
                cause = f"{source.signal} can vary, but {node.signal} is fixed"
                problems.add(place, f"{cause}; connect it to a parameter")
            side = found.first_values if node.kind in PARAMETERS and is_constant else found.inputs
            side[node.scope][node.name] = port
            found.values.pop((node.scope, node.name), None)


def _port(node: Node, place: Place) -> Port:
    return Port(node.signal, node.unit, place, needs_unit=node.kind == "mapped")


def _formula(origin: Node, way: Affine, node: Node, feed: Feed) -> str:
    """For a `node`, whose `feed` has its source from `origin` by that `way`."""
    if not (table := feed.transformation.table):
        return _linear(origin.signal, way.then(feed.way) if way != SAME else feed.way)
    value, givers = _linear(origin.signal, way), [feed.source.variable, origin.variable]
    if isinstance(next(iter(table)), str):  # an item that is not mapped keeps its name
        items = next((one.items for one in givers if one), ())
        mapped = {as_number(old, givers) for old in table}
        table = {**table, **{name: name for name, number in items if number not in mapped}}
    choices = (
        f"{as_number(new, [x.variable for x in node.downstream()]):.17g} if {value} == "
        f"{as_number(old, givers):.17g} else "
        for old, new in table.items()
    )
    return "".join(choices) + value


def _linear(signal: str, way: Affine) -> str:
    text = f"`{signal}`" if way.scale == 1 else f"{way.scale!r} * `{signal}`"
    return f"{text} {'-+'[way.offset > 0]} {abs(way.offset)!r}" if way.offset else text


def _start(source: Node, bound: Bound) -> float:
    """An open input's: the value that bindings give it or what it feeds, or else an FMU's.

    It is NaN if no one value gives all that it feeds what their bindings ask for.
    """

    def numbers(values: Bound) -> dict[Node, float]:
        return {
            node: as_number(
                values[node.scope, node.name].value, [x.variable for x in node.downstream()]
            )
            for node in source.downstream()
            if (node.scope, node.name) in values
        }

    ways, wanted = ways_from(source), numbers(passed_on(source, bound))
    own = {x: float(x.variable.start) for x in ways if x.variable and x.variable.start is not None}
    starts = (ways[x].inverse()(value) for x, value in (*wanted.items(), *own.items()) if x in ways)
    start = next(starts, 0.0)
    if wanted and source not in wanted:
        bound = {(source.scope, source.name): Given(start, source.place)}
        given = numbers(passed_on(source, bound))
        if not all(math.isclose(given[x], wanted[x], abs_tol=1e-12) for x in wanted):
            return math.nan
    return start
