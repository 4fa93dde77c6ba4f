"""The connectors of a system and of its FMUs, joined in the direction in which values flow."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from cosim.errors import Problems, suggestion
from cosim.fmi.model import Description, Variable
from cosim.fmi.variables import MOST_VARIABLES
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.ports import check_kind, unit_of
from cosim.scenario.reading.ssp.conversions import Transformation, is_spelt_alike
from cosim.scenario.reading.ssp.structure import Connection, Connector, Scope, Structure
from cosim.units import SAME, Affine, Unit, as_difference, contradicts

PARAMETERS = ("parameter", "structuralParameter")
_INWARDS = ("input", *PARAMETERS)
_OUTWARDS = ("output", "local", "calculatedParameter", "constant", "independent")


@dataclass(eq=False)
class Node:
    """A connector, or one element of an array."""

    scope: Scope
    name: str
    kind: str
    unit: Unit | None
    place: Place
    variable: Variable | None = None
    """Unless it is a system's."""
    feed: "Feed | None" = None
    takers: list["Node"] = field(default_factory=list)

    @property
    def signal(self) -> str:
        """Its name in the whole system."""
        return ".".join([*self.scope, self.name])

    def downstream(self) -> Iterator["Node"]:
        """Itself, and all that it feeds, each before those that it feeds in turn."""
        waiting = [self]
        for node in waiting:
            yield node
            waiting += node.takers


@dataclass
class Feed:
    """Where a connector gets its value."""

    source: Node
    transformation: Transformation
    place: Place
    way: Affine = SAME
    """From the source's numbers, with the conversion of units."""


class Network:
    """All the nodes of a system. What is wrong goes to `problems`."""

    def __init__(
        self, structure: Structure, fmus: Mapping[Scope, Description], problems: Problems
    ) -> None:
        self.structure, self.fmus, self.problems = structure, fmus, problems
        self.nodes: dict[tuple[Scope, str], Node] = {}
        self.lacking: list[str] = []
        """The connectors that their FMUs do not have, and that nothing is connected to."""
        self._arrays: dict[tuple[Scope, str], list[str]] = {}
        for scope, description in fmus.items():
            for name in (one for one in description.variables if one.endswith("]")):
                self._arrays.setdefault((scope, name.rpartition("[")[0]), []).append(name)
        for (scope, name), connector in structure.connectors.items():
            with problems.at(connector.element):
                if scope not in fmus:
                    self._add_to_system(scope, name, connector)
                elif not self.named(scope, name):
                    self.lacking.append(".".join([*scope, name]))
        for scope, description in fmus.items():
            for variable in description.variables.values():
                if variable.causality in ("input", "output"):
                    with problems.at(structure.components[scope].element):
                        self.named(scope, variable.name)
        for connection in structure.connections:
            with problems.at(connection.element):
                self._connect(connection)
        for (scope, name), connector in structure.connectors.items():
            if connector.label and connector.unit and connector.kind in _INWARDS:
                with problems.at(connector.label):
                    for node in self.named(scope, name):
                        _check_label(node, connector.unit)

    def elements(self, scope: Scope, name: str) -> list[str]:
        """The names of an array's elements, or else just that name, if there is one."""
        known = name in self.fmus[scope].variables if scope in self.fmus else False
        if known or (scope, name) in self.nodes:
            return [name]
        return self._arrays.get((scope, name), [])

    def named(self, scope: Scope, name: str) -> list[Node]:
        """The nodes of a connector. Any variable of an FMU can be one."""
        declared, names = self.structure.connectors.get((scope, name)), self.elements(scope, name)
        if declared and declared.kind in _INWARDS and scope in self.fmus:
            names = [_unaliased(one, self.fmus[scope]) for one in names]
        for one in names:
            if (scope, one) not in self.nodes:
                self.nodes[scope, one] = self._of_fmu(scope, one, declared)
        return [self.nodes[scope, one] for one in names]

    def _of_fmu(self, scope: Scope, name: str, declared: Connector | None) -> Node:
        variable = self.fmus[scope].variables[name]
        unit, stated = unit_of(variable), declared and declared.unit
        if unit and stated and contradicts(stated, unit) and not is_spelt_alike(stated, unit):
            raise ValueError(
                f"the connector {name!r} is in {stated}, but the FMU declares it in {unit}; "
                "remove the connector's unit, since cosim converts by itself, or mend the FMU's"
            )
        place = (declared or self.structure.components[scope]).element.place
        is_parameter = variable.variability in ("fixed", "tunable") and variable.settable
        kind = "parameter" if is_parameter and variable.causality == "local" else variable.causality
        own = unit if unit and unit.name != "-" else None
        return Node(scope, name, kind, own or stated or unit, place, variable)

    def _add_to_system(self, scope: Scope, name: str, connector: Connector) -> None:
        names, element = [name], connector.element
        if dimensions := element.all("Dimension"):
            if not all(one.get("size") for one in dimensions):
                raise ValueError("sizeConnector is not supported on a system; give a `size`")
            sizes = [int(one.number("size", 0)) for one in dimensions]
            if math.prod(max(one, 1) for one in sizes) + len(self.nodes) > MOST_VARIABLES:
                raise ValueError(f"there are over {MOST_VARIABLES:,} connectors, the limit")
            subscripts = itertools.product(*(range(1, size + 1) for size in sizes))
            names = [f"{name}[{','.join(map(str, one))}]" for one in subscripts]
            self._arrays[scope, name] = names
        for one in names:
            self.nodes[scope, one] = Node(scope, one, connector.kind, connector.unit, element.place)

    def _connect(self, connection: Connection) -> None:
        first, second = (self._end(*end) for end in connection.ends)
        if len(first) != len(second):
            raise ValueError(f"it joins {len(first)} elements to {len(second)}; mend the sizes")
        for pair in zip(first, second, strict=True):
            flows = [_flow(one, connection.scope) for one in pair]
            if flows[0] == flows[1] != 0:
                role = "give" if flows[0] > 0 else "take"
                raise ValueError(
                    f"{pair[0].signal} and {pair[1].signal} both {role} a value; "
                    "connect an output to an input"
                )
            source, target = pair if flows[0] >= flows[1] else pair[::-1]
            join(source, target, connection.transformation, connection.element.place)

    def _end(self, scope: Scope, name: str) -> list[Node]:
        if found := self.named(scope, name):
            return found
        if scope in self.fmus:
            remedy = suggestion(name, self.fmus[scope].variables)
            raise ValueError(f"the FMU of {'.'.join(scope)} has no variable {name!r}; {remedy}")
        if own := [one for at, one in self.structure.connectors if at == scope]:
            owner = ".".join(scope) or "the system"
            raise ValueError(f"{owner} has no connector {name!r}; {suggestion(name, own)}")
        if not scope:
            raise ValueError(f"the system has no connector {name!r}; add it")
        beside = [
            at[-1]
            for at in (*self.fmus, *(at for at, _ in self.nodes))
            if at and at[:-1] == scope[:-1]
        ]
        raise ValueError(
            f"no element {scope[-1]!r} has connectors; {suggestion(scope[-1], beside)}"
        )

    def sources(self) -> list[Node]:
        """The nodes that nothing feeds. All others have their units and conversions afterwards."""
        sources = [node for node in self.nodes.values() if node.feed is None]
        reached = set[Node]()
        for source in sources:
            _mark_differences(source)
        for source in sources:
            if source.unit is None and source.variable is None:
                with self.problems.at(source.place):
                    source.unit = _unit_downstream(source)
            for node in source.downstream():
                reached.add(node)
                if feed := node.feed:
                    with self.problems.at(feed.place):
                        _convert(node, feed)
        for node in (one for one in self.nodes.values() if one not in reached):
            self.problems.add(node.place, f"{node.signal} is fed only by a loop; break the loop")
        return sources


def join(source: Node, target: Node, transformation: Transformation, place: Place) -> None:
    """Let one node feed another."""
    if (feed := target.feed) and (feed.source, feed.transformation) != (source, transformation):
        raise ValueError(
            f"{target.signal} gets its value from {feed.source.signal} already ({feed.place}); "
            "remove one of the two"
        )
    for node in (one for one in (source, target) if one.variable and one.variable.type == "Binary"):
        raise ValueError(f"{node.signal} is a Binary, which is not supported; leave it unconnected")
    if feed is None:
        target.feed = Feed(source, transformation, place)
        source.takers.append(target)


def _unaliased(name: str, description: Description) -> str:
    """The input or the parameter for which a local variable is only another name, if it is."""
    alias = description.variables[name]
    for one in description.variables.values() if alias.causality == "local" else ():
        is_same = (one.type, one.reference, one.index) == (alias.type, alias.reference, alias.index)
        if is_same and one.causality in _INWARDS and one.negated == alias.negated:
            return one.name
    return name


def _flow(node: Node, system: Scope) -> int:
    """1 if it gives a value to a connection in that `system`, -1 if it takes one, 0 if either."""
    outwards = (node.kind in _OUTWARDS) - (node.kind in _INWARDS)
    return -outwards if node.scope == system else outwards


def _unit_downstream(source: Node) -> Unit | None:
    """A system's input without a unit has that of the connectors that take it as it is."""
    waiting = [source]
    for node in (one for one in waiting if one is source or not one.unit):
        waiting += [x for x in node.takers if x.feed and x.feed.transformation == Transformation()]
    units = [(node.unit, node.signal) for node in waiting[1:] if node.unit]
    for unit, signal in units[1:]:
        if contradicts(unit, units[0][0]) and contradicts(units[0][0], unit):
            raise ValueError(
                f"{source.signal} has no unit, and feeds {units[0][1]} in {units[0][0]} as well as "
                f"{signal} in {unit}; give the connector its unit"
            )
    return units[0][0] if units else None


def _mark_differences(source: Node) -> None:
    """A system's connector cannot say that it is a difference. It is, if it feeds only such."""
    marked = set[Node]()
    for node in reversed([*source.downstream()]):
        if node.variable.relative if node.variable else node.takers and marked >= {*node.takers}:
            marked.add(node)
            node.unit = node.unit and as_difference(node.unit)


def _check_label(node: Node, label: Unit) -> None:
    """In its own file, a connector without a unit has that of what it feeds."""
    if (own := _unit_downstream(node)) and contradicts(label, own):
        raise ValueError(
            f"{node.signal} is in {label} here, but in its own file it takes {own} from what it "
            "feeds; remove this unit, or state one in that file"
        )


def _convert(node: Node, feed: Feed) -> None:
    if node.unit is None and node.variable is None and feed.transformation.converts_units:
        node.unit = feed.source.unit
    given = feed.transformation.converts_units and feed.source.unit
    if given and node.variable and node.variable.start and node.kind in PARAMETERS:
        check_kind(node.variable, node.unit, given, f"give {feed.source.signal} the unit K")
    try:
        feed.way = feed.transformation.way(feed.source.unit, node.unit)
    except ValueError as error:
        raise ValueError(f"from {feed.source.signal} to {node.signal}, {error}") from None
