"""The `inputs` and `outputs` of a plant file, as further connectors of its system."""

from cosim.errors import Problems, suggestion
from cosim.fmi.model import Variable
from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.ports import scaling
from cosim.scenario.reading.ssp.conversions import Transformation
from cosim.scenario.reading.ssp.network import Network, Node, join


def add_mapped(
    network: Network, definition: schema.PlantEntry, top: Place, problems: Problems
) -> None:
    """Add a node for each entry, and join it to the connector that it names."""
    network.sources()  # which gives the connectors of systems their units
    entries = [("inputs", name, x) for name, listed in definition.inputs.items() for x in listed]
    entries += [("outputs", name, entry) for name, entry in definition.outputs.items()]
    for position, (section, signal, entry) in enumerate(entries):
        with problems.at(place := top / section / signal):
            node = _node(network, entry.variable)
            if (section == "inputs") and node.kind != "input":
                raise ValueError(f"{node.signal!r} is no input; move it, or name another connector")
            variable = node.variable
            if variable is None or not variable.unit:
                stated = node.unit.name if node.unit else None
                variable = Variable(node.signal, 0, "Float64", node.kind, "", False, unit=stated)
            fmu = network.fmus.get(node.scope) or next(iter(network.fmus.values()))
            unit, way = scaling(variable, entry, fmu)
            mapped = network.nodes[(), f" {position}"] = Node((), signal, "mapped", unit, place)
            if section == "inputs":
                join(mapped, node, Transformation(False, way.inverse()), place)
            else:
                join(node, mapped, Transformation(False, way), place)


def _node(network: Network, name: str) -> Node:
    for scope in network.fmus:
        if name.startswith(prefix := ".".join([*scope, ""])):
            network.named(scope, name.removeprefix(prefix))
    known = {node.signal: node for node in network.nodes.values() if node.kind != "mapped"}
    if name not in known:
        raise ValueError(f"the system has no connector {name!r}; {suggestion(name, known)}")
    return known[name]
