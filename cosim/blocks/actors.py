"""Controllers, formulas and sensors as the engine's actors, in the order in which they act."""

import bisect
import copy
import functools
import math
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from cosim.blocks.layout import Layout
from cosim.blocks.ordering import in_order
from cosim.blocks.plants import fmu_law
from cosim.blocks.sensor import Reading
from cosim.code import ByValue, Installed
from cosim.controller import Context, Limits
from cosim.engine.memory import RUNNING, Memory
from cosim.engine.parts import Actor, Bounds
from cosim.errors import SimulationError
from cosim.formula import parse_formula
from cosim.plan import Asset, Control, FmuLaw, Formula, Link
from cosim.units import Affine


def actors(
    layout: Layout, memory: Memory, rate: int, note: Callable[[str], None], stack: ExitStack
) -> list[Actor]:
    """Build and start everything that acts. `stack` takes what must be closed after the run."""
    job = layout.job
    formulas = [formula_actor(formula, layout) for formula in job.formulas]
    sensors = [
        Actor(
            layout.writers[sensor.measured],
            Reading(sensor, job.seed),
            [layout.reading(Link(sensor.signal))],
            [(layout.writing(Link(sensor.measured)), None)],
        )
        for sensor in job.sensors
    ]
    context = Context({}, job.seed, {one.name: one.fmu.file.hash for one in job.plants}, note)
    controllers: list[Actor] = []
    protections: list[Actor] = []
    for block, control in enumerate(job.controls, len(layout.blocks) - len(job.controls)):
        memory.header[RUNNING] = block
        actor = _controller(block, control, layout, context, stack)
        actor = replace(actor, period=int(control.period * rate))
        (protections if control.protects else controllers).append(actor)
    return _sequence(formulas, sensors, controllers, protections)


def formula_actor(formula: Formula, layout: Layout) -> Actor:
    """A formula. Where it names the time, that is the scenario's."""
    signals, function = parse_formula(formula.text)
    reads = [layout.reading(link) for link in formula.operands]
    writes = [(layout.writing(Link(formula.signal, formula.to_signal)), None)]
    at = signals.index("time") if "time" in signals else None

    def act(time: float, *values: float) -> tuple[float]:
        try:
            return (function(values if at is None else (*values[:at], time, *values[at:])),)
        except (ArithmeticError, ValueError) as error:
            raise SimulationError(f"{formula.text}: {error}; guard it with min or max") from None

    return Actor(layout.writers[formula.signal], act, reads, writes)


def _controller(
    block: int, control: Control, layout: Layout, context: Context, stack: ExitStack
) -> Actor:
    job, law = layout.job, control.law
    outputs = list(zip(control.writes, control.limits, strict=True))
    records: list[tuple[int, Callable[[], float | None]]] = []
    if isinstance(law, FmuLaw):
        step = fmu_law(control, law, job, stack)
    else:
        controller = law.code.load()(**arguments_of(law.options))
        seen = {link.signal: _seen(limits, link.to_signal.inverse()) for link, limits in outputs}
        controller.start(replace(context, limits=seen))
        step = controller.step
        records = [
            (layout.slots[column], functools.partial(getattr, controller, attribute))
            for attribute, column in law.records
        ]
    steps = [event.time for event in job.events if event.begins == event.time]
    is_first = functools.partial(_is_first, -float(job.warm_up), steps, float(control.period))
    writes = [
        (layout.writing(link), _bounds(link.signal, limits, is_first)) for link, limits in outputs
    ]
    return Actor(block, step, [layout.reading(one) for one in control.reads], writes, None, records)


def arguments_of(options: Mapping[str, Any]) -> dict[str, Any]:
    """A controller's options as it gets them: copies that it may change, and paths for assets."""

    def argument(value: Any) -> Any:
        if isinstance(value, ByValue | Installed):
            return value.load()
        return value.path if isinstance(value, Asset) else copy.deepcopy(value)

    return {name: argument(value) for name, value in options.items()}


def _seen(limits: Limits, way: Affine) -> Limits:
    """`limits` in a controller's own unit."""
    rates = limits.rate * way.scale, limits.first_rate * way.scale
    return Limits(way(limits.min), way(limits.max), way(limits.start), *rates)


def _is_first(start: float, steps: list[float], period: float, time: float) -> bool:
    """Whether an update is the first of the run, or the first at or after a step in the inputs."""
    passed = bisect.bisect_right(steps, time)
    return time == start or (passed > 0 and time - steps[passed - 1] < period * (1 - 1e-9))


def _bounds(signal: str, limits: Limits, is_first: Callable[[float], bool]) -> Bounds | None:
    low, high = limits.min, limits.max
    if (low, high, limits.rate) == (-math.inf, math.inf, math.inf):
        return None

    def enforce(time: float, value: float, last: float) -> float:
        if not math.isfinite(value):
            raise SimulationError(f"it set {signal} to {value}")
        rate = limits.first_rate if is_first(time) else limits.rate
        return min(max(value, last - rate, low), last + rate, high)

    return Bounds(low, high, limits.rate, enforce)


def _sequence(
    formulas: list[Actor], sensors: list[Actor], controllers: list[Actor], protections: list[Actor]
) -> list[Actor]:
    """Writers before readers, and protections last.

    Controllers that read each other act in the scenario's order. A formula is computed before each
    controller that needs it, and again if one of its operands changes after that.
    """
    passive = {actor.writes[0][0].slot: actor for actor in formulas + sensors}
    order, _ = in_order({slot: [tap.slot for tap in one.reads] for slot, one in passive.items()})
    sources: dict[int, set[int]] = {}

    def upstream(actor: Actor) -> set[int]:
        return {slot for tap in actor.reads for slot in (tap.slot, *sources.get(tap.slot, ()))}

    for slot in order:
        sources[slot] = upstream(passive[slot])
    writers = {tap.slot: n for n, actor in enumerate(controllers) for tap, _ in actor.writes}
    turns, _ = in_order(
        {
            n: sorted({writers[slot] for slot in upstream(actor) & writers.keys()} - {n})
            for n, actor in enumerate(controllers)
        }
    )

    sequence: list[Actor] = []
    stale = set(passive)
    recomputed = {actor.writes[0][0].slot for actor in formulas}

    def refresh(slots: set[int]) -> None:
        sequence.extend(passive[slot] for slot in order if slot in slots)
        stale.difference_update(slots)

    for actor in [controllers[turn] for turn in turns] + protections:
        refresh(stale & upstream(actor))
        sequence.append(actor)
        written = {tap.slot for tap, _ in actor.writes}
        stale.update(slot for slot in recomputed if sources[slot] & written)
    refresh(set(stale))
    return sequence
