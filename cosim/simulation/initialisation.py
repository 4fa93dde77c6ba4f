"""Brings coupled plants to a consistent first instant."""

import math
from collections.abc import Callable, Mapping, Sequence

from cosim.engine.memory import RUNNING, Memory
from cosim.errors import SimulationError
from cosim.fmi.model import Value, Variable
from cosim.fmi.texts import number_of
from cosim.plan import Formula, Link
from cosim.simulation import inputs, plants
from cosim.simulation.actors import formula_actor
from cosim.simulation.coupling.newton import Newton, cut_open
from cosim.simulation.layout import Layout
from cosim.simulation.ordering import in_order
from cosim.simulation.plants import PlantModel

MOST_PASSES = 2000
PRECISION = 1e-10


def initialise(
    layout: Layout, memory: Memory, models: Sequence[PlantModel], note: Callable[[str], None]
) -> None:
    """Fill the row with first values, and take every plant through its initialisation."""
    job = layout.job
    start = _Start(layout, memory, models)
    for block, model in start.models.items():
        tuned = {x: link for x, link in model.plant.inputs.items() if x.causality == "parameter"}
        start.send(block, {**model.plant.first_values, **tuned})
        plants.enter_initialisation(model.instance, model.plant.fmu, job.warm_up + job.duration)
    start.propagate(note)
    for block, model in start.models.items():
        start.send(block, model.plant.inputs)
        plants.exit_initialisation(
            model.instance, {**model.plant.fmu.parameters, **start.sent[block]}
        )
        outputs = layout.outputs[block - 1]
        for slot, value in zip(outputs, model.instance.get(model.outputs), strict=True):
            memory.row[slot] = number_of(value)


class _Start:
    """The signals that are known so far, and what each plant has been told of them."""

    def __init__(self, layout: Layout, memory: Memory, models: Sequence[PlantModel]) -> None:
        self.layout, self.memory, job = layout, memory, layout.job
        self.models = dict(enumerate(models, 1))
        self.sent: dict[int, dict[Variable, Value]] = {block: {} for block in self.models}
        self.formulas = {formula.signal: formula for formula in job.formulas}
        self.ports = {link.signal: one for plant in job.plants for one, link in plant.outputs}
        first = {source.signal: inputs.first_value(source) for source in job.inputs}
        first.update(job.start_values)
        for signal, value in first.items():
            memory.row[layout.slots[signal]] = value
        self.known = set(first)

    def _read(self, link: Link) -> float:
        tap = self.layout.reading(link)
        return tap.scale * self.memory.row[tap.slot] + tap.offset

    def send(self, block: int, ports: Mapping[Variable, Link]) -> None:
        """Give a plant those values for `ports` that are known and new to it."""
        self.memory.header[RUNNING] = block
        sent = self.sent[block]
        values = {
            variable: plants.typed(variable, self._read(link))
            for variable, link in ports.items()
            if link.signal in self.known
        }
        if news := {one: value for one, value in values.items() if sent.get(one) != value}:
            self.models[block].instance.set(news)
            sent.update(news)

    def propagate(self, note: Callable[[str], None]) -> None:
        """Compute the signals that plants read, in order, and again until none of them moves."""
        job = self.layout.job
        order, loops = in_order(self._needs(undeclared=False))
        named = [" -> ".join([*loop, loop[0]]) for loop in loops]
        how = "by Newton's method" if job.coupling else "at the start, it then lags one step"
        for loop in named:
            note(f"loop of direct feedthrough: {loop}; solved {how}")
        if any(None in plant.feedthrough.values() for plant in job.plants):
            order, _ = in_order(dict.fromkeys(order, ()) | self._needs(undeclared=True))
        for count in range(MOST_PASSES):
            moved = [signal for signal in order if self._update(signal)]
            if not moved or (count == 1 and job.coupling and self._solve()):
                for block, model in self.models.items():
                    self.send(block, model.plant.first_values)
                return
            if not all(math.isfinite(self._read(Link(signal))) for signal in moved):
                if not loops:
                    return  # the engine names the origin of the NaN
                break
        self.memory.header[RUNNING] = 0
        for signal in order:
            self.memory.row[self.layout.slots[signal]] = 0.0
        raise SimulationError(
            f"the loop of direct feedthrough {'; '.join(named) or ', '.join(moved)} has no stable "
            "first value; put a state, such as a lag, into it"
        )

    def _solve(self) -> bool:
        """Try Newton's method on the loops, which serves also where substitution runs away."""
        order, cuts, _ = cut_open(self._needs(undeclared=True))
        row, slots = self.memory.row, [self.layout.slots[signal] for signal in cuts]

        def put(values: Sequence[float]) -> None:
            for slot, value in zip(slots, values, strict=True):
                row[slot] = value

        def around(guesses: Sequence[float]) -> list[float]:
            back = {}
            for signal in order:
                put(guesses)
                self._update(signal)
                back[signal] = row[self.layout.slots[signal]]
            put(guesses)
            return [back[signal] for signal in cuts]

        if not (cuts and self.known.issuperset(order)):
            return False
        guess = [row[slot] for slot in slots]
        solver = Newton(len(cuts))
        if solver.solve(around, guess, lambda n, gap: PRECISION * (max(abs(guess[n]), gap) or 1)):
            return True
        put(guess)
        return False

    def _needs(self, *, undeclared: bool) -> dict[str, Sequence[str]]:
        """What each signal that reaches a plant depends on at once."""
        direct: dict[str, Sequence[str]] = {
            signal: [link.signal for link in formula.operands]
            for signal, formula in self.formulas.items()
        }
        wanted = []
        for plant in self.layout.job.plants:
            read = [link.signal for link in (*plant.inputs.values(), *plant.first_values.values())]
            wanted += read
            for signal, needs in plant.feedthrough.items():
                direct[signal] = (read if undeclared else ()) if needs is None else needs
        found: dict[str, Sequence[str]] = {}
        for signal in wanted:  # it grows on the way
            if signal in direct and signal not in found:
                found[signal] = direct[signal]
                wanted += direct[signal]
        return found

    def _update(self, signal: str) -> bool:
        """Compute one signal, and tell whether that changed it."""
        block, slot = self.layout.writers[signal], self.layout.slots[signal]
        if signal in self.formulas:
            if not all(link.signal in self.known for link in self.formulas[signal].operands):
                return False
            value = self._evaluate(self.formulas[signal])
        else:
            model = self.models[block]
            self.send(block, {**model.plant.first_values, **model.plant.inputs})
            value = number_of(model.instance.get([self.ports[signal]])[0])
        same = math.isclose(value, self.memory.row[slot], rel_tol=1e-12, abs_tol=1e-14)
        if signal in self.known and same:
            return False
        self.memory.row[slot] = value
        self.known.add(signal)
        return True

    def _evaluate(self, formula: Formula) -> float:
        actor = formula_actor(formula, self.layout)
        self.memory.header[RUNNING] = actor.block
        time = -float(self.layout.job.warm_up)
        return formula.to_signal(actor.act(time, *map(self._read, formula.operands))[0])
