"""Brings formulas, and the outputs that follow an input at once, up to date with the present."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from cosim.engine.memory import RUNNING, Memory
from cosim.engine.parts import Actor
from cosim.simulation.actors import formula_actor
from cosim.simulation.coupling.members import Member, load
from cosim.simulation.coupling.network import Network
from cosim.simulation.coupling.newton import LoopError, Newton, cut_open
from cosim.simulation.coupling.signals import Signal, Wire
from cosim.simulation.layout import Layout
from cosim.simulation.plants import NUDGE

Update = Callable[[float, float], None]
"""Takes the scenario's time and the size of the last step, and computes a signal."""


class Node(NamedTuple):
    """A signal that is computed at once from some others."""

    needs: Sequence[str]
    update: Update
    member: Member | None = None


class Feedthrough:
    """The nodes of a network, and the sweeps through them that are worth making."""

    def __init__(
        self,
        network: Network,
        layout: Layout,
        memory: Memory,
        values: "memoryview[float]",
        members: Sequence[Member],
        signals: Mapping[str, Signal],
    ) -> None:
        self._layout, self._values, self._signals = layout, values, signals
        self._header = memory.header
        self._nodes = {
            formula.signal: Node(
                [link.signal for link in formula.operands],
                _computing(formula_actor(formula, layout), memory, values),
            )
            for formula in network.formulas
        }
        for member in members:
            plant = member.model.plant
            for signal, stated in plant.direct.items() if not plant.grain else ():
                needs = [x.signal for x in plant.inputs.values()] if stated is None else [*stated]
                slots = {layout.slots[one] for one in needs}
                if wires := [wire for wire in member.inputs.wires if wire.slot in slots]:
                    self._nodes[signal] = Node(needs, _following(member, wires, values), member)
        self.needs = {name: node.needs for name, node in self._nodes.items()}
        moving = {*network.moving}
        self._moving = [x for x, node in self._nodes.items() if moving.intersection(node.needs)]
        self._formulas = [formula.signal for formula in network.formulas]
        self.candidates = [
            x for x in members if any(self._nodes[n].member is x for n in self._moving)
        ]
        """The plants that declare an output to follow a moving signal, or do not deny it."""
        self.passing = {self._nodes[name].member for name in self._moving if name in signals}
        """Those of them whose output may go on to a plant."""
        self.has_outputs = any(node.member for node in self._nodes.values())
        self._sweeps: dict[tuple[str, ...], Update] = {}
        self.computing = self._sweep(self._formulas)
        """The sweep through the formulas alone."""
        self.to_all = self._sweep(self._nodes)
        self.to_plants = self._sweep(
            [x for x in self._nodes if x in self._formulas or x in signals]
        )
        """The sweep through all that a plant reads."""

    def after_step(self) -> Update | None:
        """For the end of a step: through moving formulas, and plants that have proved direct."""
        outputs = [x for x in self._moving if (one := self._nodes[x].member) and one.is_direct]
        wanted = [*(x for x in self._formulas if x in self._signals), *outputs]
        return self._sweep(wanted) if wanted else None

    def _sweep(self, wanted: Collection[str]) -> Update:
        if (key := tuple(wanted)) not in self._sweeps:
            order, cuts, loops = cut_open({name: self._nodes[name].needs for name in wanted})
            updates = [self._nodes[name].update for name in order]

            def sweep(time: float, size: float) -> None:
                for update in updates:
                    update(time, size)

            plain = updates[0] if len(updates) == 1 else sweep
            self._sweeps[key] = self._solving(order, cuts, loops) if loops else plain
        return self._sweeps[key]

    def _solving(self, order: list[str], cuts: list[str], loops: list[list[str]]) -> Update:
        """A sweep with guesses for the signals at which loops are cut, until those come back."""
        values, slots = self._values, [self._layout.slots[name] for name in cuts]
        turns = [(self._nodes[x], cuts.index(x) if x in cuts else None) for x in order]
        signals, newton = [self._signals[name] for name in cuts], Newton(len(cuts))
        precision = (self._layout.job.coupling or 0) / 100

        drift = 10 * NUDGE * any(node.member and node.member.needs_nudge for node, _ in turns)

        def put(numbers: Sequence[float]) -> None:
            for slot, number in zip(slots, numbers, strict=True):
                values[slot] = number

        def sweep(time: float, size: float) -> None:
            def around(guesses: Sequence[float]) -> list[float]:
                back = [*guesses]
                for node, cut in turns:
                    put(guesses)
                    node.update(time, size)
                    if cut is not None:
                        if node.member:
                            node.member.fetch()
                        back[cut] = values[slots[cut]]
                put(back)
                return back

            def allowed(cut: int, residual: float) -> float:
                """States move a little in each nudge, and no solution is more exact than that."""
                move = max(abs(guess[cut] - signals[cut].value), residual)
                return precision * signals[cut].scale + drift * move

            guess = [values[slot] for slot in slots]
            if not newton.solve(around, guess, allowed):
                self._header[RUNNING] = 0
                raise LoopError(loops)

        return sweep


def _computing(formula: Actor, memory: Memory, values: "memoryview[float]") -> Update:
    header, act, ((result, _),) = memory.header, formula.act, formula.writes
    reads = [(tap.slot, tap.scale, tap.offset) for tap in formula.reads]
    block, slot, factor, shift = formula.block, result.slot, result.scale, result.offset

    def compute(time: float, _size: float) -> None:
        header[RUNNING] = block
        (value,) = act(time, *[values[read] * scale + offset for read, scale, offset in reads])
        values[slot] = value * factor + shift

    return compute


def _following(member: Member, wires: list[Wire], values: "memoryview[float]") -> Update:
    def follow(_time: float, size: float) -> None:
        for wire in wires:
            if wire.inputs[wire.position] != values[wire.slot] * wire.scale + wire.offset:
                load(member.inputs.wires, values)
                member.refresh(size)
                return

    return follow
