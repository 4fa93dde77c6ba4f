"""An interface as one plant fulfils it: all that it says, under the scenario's names."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from cosim.formula import parse_formula
from cosim.scenario.reading import schema
from cosim.scenario.reading.interface import Interface, Signal
from cosim.scenario.reading.plant import ConfiguredPlant
from cosim.scenario.reading.plant_source import PlantSource


@dataclass(frozen=True)
class InterfaceInstance:
    """An interface, and the names that its signals have for one plant."""

    interface: Interface
    source: PlantSource
    names: Mapping[str, str]
    """The scenario's name for each signal that has another."""
    prefix: str = ""
    """For a further plant of one interface, what sets its metrics and derived signals apart."""

    def signal(self, name: str) -> str:
        """The scenario's name for a signal of the interface."""
        return self.names.get(name, name)

    def own(self, name: str) -> str:
        """The same, for what no two plants can share, such as a derived signal."""
        return self.names.get(name, self.prefix + name)

    @property
    def actuators(self) -> set[str]:
        """The signals that its controllers move."""
        return set(map(self.signal, self.interface.actuators))

    def signals(self) -> Iterator[tuple[str, Signal]]:
        """What the interface says of each signal, in the interface's unit."""
        for name, signal in self.interface.signals.items():
            if isinstance(signal.default, str):
                followed = self.signal(signal.default)
                signal = replace(
                    signal, default=followed if followed != self.signal(name) else None
                )
            yield self.signal(name), signal


def defaults_of(instances: Sequence[InterfaceInstance]) -> dict[str, Signal]:
    """For each signal that has a default, what says so: first those who have not renamed it.

    A name that a rename has left keeps its default, for whoever still reads it.
    """
    kept: list[tuple[str, Signal]] = []
    renamed: list[tuple[str, Signal]] = []
    for one in instances:
        for name, said in zip(one.interface.signals, one.signals(), strict=True):
            (renamed if name in one.names else kept).append(said)
    left = [item for one in instances for item in one.interface.signals.items()]
    ranked = [*kept, *renamed, *left]
    return {name: said for name, said in reversed(ranked) if said.default is not None}


def followed_renames(
    plants: Sequence[ConfiguredPlant], definition: schema.ScenarioFile
) -> dict[str, dict[str, str]]:
    """For each plant, its renames, less those that only make room for a block in between.

    A formula, or a plant without an interface, that leads from an output's new name to its old one
    wraps the plant, as does one from an input's old name to its new one. The old name is then
    still what controllers and metrics deal with.
    """
    feeds: dict[str, set[str]] = defaultdict(set)
    for one in plants:
        for port in () if one.source.interface else one.outputs:
            feeds[port.signal].update(x.signal for x in one.inputs)
    systems = dict.fromkeys(system for one in plants for system in one.source.systems)
    formulas = [(*x, one.rename) for one in systems for x in one.definition.signals.items()]
    for name, entry, new in [*formulas, *((*x, {}) for x in definition.signals.items())]:
        try:
            operands = parse_formula(entry.formula).signals
            feeds[new.get(name, name)].update(new.get(one, one) for one in operands)
        except ValueError:  # the wiring reports it, with its place
            continue

    read = set[str]().union(*feeds.values())

    def followed(one: ConfiguredPlant) -> Iterator[tuple[str, str]]:
        outputs = written_by(one)
        for old, new in one.source.definition.rename.items():
            start, end = (new, old) if new in outputs else (old, new)
            if start not in read or start not in _upstream(end, feeds):
                yield old, new

    return {one.source.name: dict(followed(one)) for one in plants}


def _upstream(signal: str, feeds: Mapping[str, Iterable[str]]) -> set[str]:
    found, waiting = set[str](), [signal]
    while waiting:
        new = set(feeds.get(waiting.pop(), ())) - found
        found |= new
        waiting += new
    return found


def written_by(one: ConfiguredPlant) -> set[str]:
    """The signals that a plant writes, through its outputs and its formulas."""
    formulas = map(one.source.signal, one.source.definition.signals)
    return {*(port.signal for port in one.outputs), *formulas}


def with_spares_apart(plants: Sequence[ConfiguredPlant]) -> list[ConfiguredPlant]:
    """An output that its interface can do without needs no `rename` on a further plant."""
    taken, apart = set[tuple[Interface | None, str]](), {}
    for one in _first_ones_first(plants):
        source = one.source
        spare = {
            port.signal: f"{source.name}_{port.signal}"
            for port in one.outputs
            if (source.interface, port.signal) in taken and source.can_lack(port.signal)
        }
        taken.update((source.interface, port.signal) for port in one.outputs)
        if spare:
            renamed = source.definition.model_copy(
                update={"rename": spare | source.definition.rename}
            )
            apart[source.name] = replace(
                one,
                source=replace(source, definition=renamed),
                outputs=tuple(
                    replace(x, signal=spare.get(x.signal, x.signal)) for x in one.outputs
                ),
            )
    return [apart.get(one.source.name, one) for one in plants]


def _kept(one: ConfiguredPlant) -> int:
    """How many of its interface's necessary outputs it writes under their own names."""
    source = one.source
    outputs = source.interface.definition.outputs if source.interface else {}
    return sum(name in outputs and not source.can_lack(name) for name in written_by(one))


def _first_ones_first(plants: Sequence[ConfiguredPlant]) -> list[ConfiguredPlant]:
    return sorted(plants, key=_kept, reverse=True)


def instances_of(
    plants: Sequence[ConfiguredPlant], renames: Mapping[str, Mapping[str, str]]
) -> list[InterfaceInstance]:
    """One for each plant with an interface. Plants that agree on all names share theirs.

    Of several with one interface, the one that keeps the names of its outputs keeps those of the
    metrics too. If none does, no metric has a name that would leave in doubt whose it is.
    """
    instances = []
    for interface in filter(None, dict.fromkeys(one.source.interface for one in plants)):
        distinct: dict[frozenset[tuple[str, str]], ConfiguredPlant] = {}
        for one in _first_ones_first([x for x in plants if x.source.interface is interface]):
            distinct.setdefault(frozenset(renames[one.source.name].items()), one)
        for position, (names, one) in enumerate(distinct.items()):
            is_first = position == 0 and (len(distinct) == 1 or not names or _kept(one))
            prefix = "" if is_first else f"{one.source.name}_"
            instances.append(
                InterfaceInstance(interface, one.source, renames[one.source.name], prefix)
            )
    return instances
