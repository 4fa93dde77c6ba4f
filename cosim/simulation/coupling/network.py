"""Which plants, formulas and inputs of a job are coupled."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from cosim.fmi.model import Variable
from cosim.formula import parse_formula
from cosim.plan import Formula, Job, Plant, Samples
from cosim.simulation.layout import is_fed
from cosim.simulation.ordering import in_order


def declared_range(variable: Variable) -> tuple[float, float]:
    """Its `min` and `max`, which are infinite where it has none."""
    low, high = variable.min, variable.max
    return -math.inf if low is None else float(low), math.inf if high is None else float(high)


@dataclass(frozen=True)
class Network:
    """A signal *moves* if it can change between two instants."""

    plants: Sequence[Plant]
    """Those that read a moving signal, or whose outputs are read."""
    formulas: Sequence[Formula]
    """Those that lead to these plants, each after its operands."""
    moving: Sequence[str]
    """The moving signals that lead to a plant."""
    ramps: Sequence[str]
    """Those of them that are inputs of the scenario."""
    given: Sequence[str]
    """The other signals that these blocks take from outside: steps, commands and readings."""


def network_of(job: Job) -> Network | None:
    """None if inputs are to be held, or if no plant reads a signal that moves."""
    if job.coupling is None:
        return None
    formulas = {formula.signal: formula for formula in job.formulas}
    operands = {name: [link.signal for link in one.operands] for name, one in formulas.items()}
    ramps = {x.signal for x in job.inputs if (x.linear if isinstance(x, Samples) else is_fed(x))}
    moves = ramps | {link.signal for plant in job.plants for _, link in plant.outputs}
    read = upstream(_inputs(job.plants), operands)
    order, _ = in_order({name: operands[name] for name in read if name in formulas})
    for name in order:
        if (
            moves.intersection(operands[name])
            or "time" in parse_formula(formulas[name].text).signals
        ):
            moves.add(name)
    moving = [name for name in read if name in moves]
    if not moving:
        return None
    plants = [
        plant
        for plant in job.plants
        if moves.intersection(_inputs([plant])) or any(x.signal in read for _, x in plant.outputs)
    ]
    read = upstream(_inputs(plants), operands)
    return Network(
        plants,
        [formulas[name] for name in order if name in read],
        moving,
        [name for name in moving if name in ramps],
        [name for name in read if name not in moves and name not in formulas],
    )


def upstream(signals: Iterable[str], needs: Mapping[str, Iterable[str]]) -> dict[str, None]:
    """Some signals and all that they need, as an ordered set."""
    found: dict[str, None] = {}
    for signal in (wanted := list(signals)):
        if signal not in found:
            found[signal] = None
            wanted += needs.get(signal, ())
    return found


def _inputs(plants: Iterable[Plant]) -> list[str]:
    return [link.signal for plant in plants for link in plant.inputs.values()]
