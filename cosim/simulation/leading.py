"""A controller whose turn comes before the caller's, so that the caller reads its new commands."""

import math
from collections.abc import Sequence
from dataclasses import replace

from cosim.engine.parts import Actor, Bounds, Tap
from cosim.errors import SimulationError
from cosim.plan import Control
from cosim.simulation.limiter import Limiter, Limiters


def leading(actor: Actor, control: Control, limiters: Limiters) -> Actor:
    """It is updated once at each of its instants: when the caller looks, or else in its turn.

    That is sound since the caller looks only when triggers have fired, and changes nothing that
    the controller reads before its own turn.
    """
    updated: float | None = None
    commands: Sequence[float] = ()

    def act(time: float, *values: float) -> Sequence[float]:
        nonlocal updated, commands
        if time != updated:
            commands, updated = actor.act(time, *values), time
        return commands

    ports = zip(actor.writes, control.writes, control.limits, strict=True)
    writes = {
        position: (tap, _uncounted(limiters.of(control, link.signal, limits), control))
        for position, ((tap, _), link, limits) in enumerate(ports)
        if tap.slot not in actor.cedes
    }

    def peek(time: float, *values: float) -> Sequence[float]:
        nonlocal commands
        given = act(time, *values)
        commands = tuple(given) if actor.writes else ()  # it may be an iterator
        if len(commands) != len(actor.writes):
            raise ValueError(f"it gave {len(commands)} values for {len(actor.writes)} `writes`")
        for link, value in zip(control.writes, commands, strict=True):
            if not math.isfinite(value):
                raise SimulationError(f"it set {link.signal} to {value}")
        records = (fetch() for _, fetch in actor.records)
        return [*(commands[n] for n in writes), *(math.nan if x is None else x for x in records)]

    shown = [*writes.values(), *((Tap(slot), None) for slot, _ in actor.records)]
    return replace(actor, act=act, leads=True, peek=Actor(actor.block, peek, actor.reads, shown))


def _uncounted(limiter: Limiter, control: Control) -> Bounds | None:
    """Bounds that book no time out of range, since the controller's turn will."""

    def enforce(time: float, value: float, last: float) -> float:
        return limiter.applied(time, value, last, float(control.period))

    return limiter.bounds and replace(limiter.bounds, enforce=enforce)
