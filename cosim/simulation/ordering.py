"""Puts things that depend on each other in order."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

Node = TypeVar("Node")


def in_order(needs: Mapping[Node, Iterable[Node]]) -> tuple[list[Node], list[list[Node]]]:
    """The keys of `needs`, each after those that it needs, and the loops that had to be cut.

    A loop is cut in front of its member that comes first in `needs`, and is listed from there.
    """
    rank = {node: position for position, node in enumerate(needs)}
    graph = {node: [one for one in dict.fromkeys(needs[node]) if one in rank] for node in needs}
    loops: list[list[Node]] = []
    while True:
        try:
            return list(TopologicalSorter(graph).static_order()), loops
        except CycleError as error:
            loop = error.args[1][:-1]
            first = loop.index(min(loop, key=rank.__getitem__))
            graph[loop[first]].remove(loop[first - 1])
            loops.append(loop[first:] + loop[:first])
