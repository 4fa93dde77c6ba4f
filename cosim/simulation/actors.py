"""Controllers, formulas and sensors as the engine's actors, in the order in which they act."""

import copy
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, NoReturn

from cosim.controller import Context, Controller, Limits
from cosim.engine.memory import RUNNING, Memory
from cosim.engine.parts import Actor, Tap
from cosim.errors import SimulationError
from cosim.formula import compile_formula, parse_formula
from cosim.plan import Asset, Control, FmuLaw, Formula, Link, PythonLaw, Sensor
from cosim.plan.caller import CallerLaw
from cosim.simulation.caller import caller_actor
from cosim.simulation.layout import Layout, held_signals
from cosim.simulation.leading import leading
from cosim.simulation.limiter import Limiters
from cosim.simulation.logbook import Logbook
from cosim.simulation.ordering import in_order
from cosim.simulation.plants import fmu_law
from cosim.simulation.records import fetcher, first_record
from cosim.simulation.sensor import LiveSensor
from cosim.units import Affine
from cosim.workers.code import ByName, ByValue

Step = Callable[..., Sequence[float]]


def actors(
    layout: Layout,
    memory: Memory,
    rate: int,
    limiters: Limiters,
    logbook: Logbook,
    note: Callable[[str], None],
    stack: ExitStack,
) -> list[Actor]:
    """Build and start everything that acts. `stack` takes what must be closed after the run."""
    job = layout.job
    formulas = [formula_actor(formula, layout) for formula in job.formulas]
    formulas = [replace(formula, peek=formula) for formula in formulas]
    sensors = [_sensor(sensor, layout) for sensor in job.sensors]
    context = Context({}, job.seed, {one.name: one.fmu.file.hash for one in job.plants}, note)
    taken = {
        layout.slots[link.signal]
        for control in job.controls
        if isinstance(control.law, CallerLaw)
        for link in control.writes
    }
    controllers: list[Actor] = []
    protections: list[Actor] = []
    caller: Actor | None = None
    seen: list[Tap] | None = None
    first = len(layout.blocks) - len(job.controls)
    for block, control in enumerate(job.controls, first):
        memory.header[RUNNING] = block
        period = int(control.period * rate)
        if isinstance(control.law, CallerLaw):
            caller = caller_actor(block, control, period, layout, memory, limiters)
            seen = _taps_of(control.law.reads, layout) if control.law.reads else None
            continue
        actor = replace(
            _controller(block, control, layout, context, limiters, logbook, stack), period=period
        )
        named = control.law.records if isinstance(control.law, PythonLaw) else ()
        for (attribute, _), (slot, fetch) in zip(named, actor.records, strict=True):
            memory.row[slot] = first_record(actor.owner, attribute, fetch)
        if control.protects:
            protections.append(replace(actor, prompted=True))
        else:
            controllers.append(replace(actor, cedes=taken))
    if caller is None or seen is None:
        return _sequence(formulas, sensors, [*filter(None, [caller]), *controllers], protections)
    reader = replace(caller, reads=seen)
    sequence = _sequence(formulas, sensors, [*controllers, reader], protections)
    turn, controls = sequence.index(reader), dict(enumerate(job.controls, first))
    before = [
        leading(one, controls[one.block], limiters) if one.period else one
        for one in sequence[:turn]
    ]
    return [*before, caller, *sequence[turn + 1 :]]


def _taps_of(signals: Sequence[str], layout: Layout) -> list[Tap]:
    """Where a controller would read those of some signals that the running blocks have."""
    measured = {sensor.signal: sensor.measured for sensor in layout.job.sensors}
    return [Tap(layout.slots[measured.get(x, x)]) for x in signals if x in layout.slots]


def _sensor(sensor: Sensor, layout: Layout) -> Actor:
    reading = LiveSensor(sensor, layout.job, held_signals(layout.job))
    reads, writes = layout.reading(Link(sensor.signal)), layout.writing(Link(sensor.measured))
    peek = Actor(layout.writers[sensor.measured], reading.peek, [reads], [(writes, None)])
    return replace(
        peek, act=reading, random=reading.draws_at_every_instant, peek=peek, owner=reading
    )


def formula_actor(formula: Formula, layout: Layout) -> Actor:
    """A formula. Where it names the time, that is the scenario's."""
    signals = parse_formula(formula.text).signals
    reads = [layout.reading(link) for link in formula.operands]
    writes = [(layout.writing(Link(formula.signal, formula.to_signal)), None)]
    at = signals.index("time") if "time" in signals else None

    def fail(error: Exception) -> NoReturn:
        raise SimulationError(f"{formula.text}: {error}; guard it with min or max") from None

    act = compile_formula(formula.code, [at, *(n for n in range(len(signals)) if n != at)], fail)
    return Actor(layout.writers[formula.signal], act, reads, writes)


def _controller(
    block: int,
    control: Control,
    layout: Layout,
    context: Context,
    limiters: Limiters,
    logbook: Logbook,
    stack: ExitStack,
) -> Actor:
    job, law = layout.job, control.law
    outputs = list(zip(control.writes, control.limits, strict=True))
    records: list[tuple[int, Callable[[], float | None]]] = []
    trial: Step | None = None
    controller: Any = None
    fault: Callable[[], str | None] | None = None
    if isinstance(law, FmuLaw):
        step = fmu_law(control, law, job, stack)
    else:
        assert isinstance(law, PythonLaw)
        controller = law.code.load()(**arguments_of(law.options))
        seen = {
            name: _seen(limits, link.to_signal.inverse())
            for name, (link, limits) in zip(controller.writes, outputs, strict=True)
        }
        stand_ins = frozenset(name for n, name in enumerate(controller.reads) if n in law.stand_ins)
        fault = _period_check(controller)
        controller.start(replace(context, limits=seen, stand_ins=stand_ins))
        step = _with_gaps(controller.step, law.absent)
        records = [
            (layout.slots[column], fetcher(controller, attribute, column, logbook))
            for attribute, column in law.records
        ]
        if is_shipped_protection(control):
            trial = _with_gaps(lambda *given: copy.deepcopy(controller).step(*given), law.absent)
    writes = [
        (layout.writing(link), limiters.of(control, link.signal, limits).bounds)
        for link, limits in outputs
    ]
    reads = [layout.reading(one) for one in control.reads]
    peek = Actor(block, trial, reads, writes) if trial else None
    return Actor(
        block, step, reads, writes, records=records, peek=peek, owner=controller, fault=fault
    )


def _period_check(controller: Controller) -> Callable[[], str | None]:
    declared = controller.period

    def fault() -> str | None:
        if (now := controller.period) == declared:
            return None
        return (
            f"it has changed its period from {declared} to {now}, but is called as it declared; "
            "set `period` only in the class or in __init__"
        )

    return fault


def is_shipped_protection(control: Control) -> bool:
    """Whether it is cosim's own, whose attributes are all its state, so that it can be copied."""
    code = control.law.code if isinstance(control.law, PythonLaw) else None
    is_shipped = isinstance(code, ByName) and code.module == "cosim_controllers.protection"
    return control.protects and is_shipped


def arguments_of(options: Mapping[str, Any]) -> dict[str, Any]:
    """A controller's options as it gets them: copies that it may change, and paths for assets."""

    def argument(value: Any) -> Any:
        if isinstance(value, ByValue | ByName):
            return value.load()
        return value.path if isinstance(value, Asset) else copy.deepcopy(value)

    return {name: argument(value) for name, value in options.items()}


def _seen(limits: Limits, way: Affine) -> Limits:
    """`limits` in a controller's own unit."""
    rates = limits.rate * way.scale, limits.first_rate * way.scale
    off = None if limits.off is None else way(limits.off)
    return Limits(way(limits.min), way(limits.max), way(limits.start), *rates, off)


def _with_gaps(step: Step, absent: Sequence[int]) -> Step:
    """`step`, given None at the positions of the signals that the run lacks."""

    def filled(time: float, *values: float) -> Sequence[float]:
        arguments: list[float | None] = [*values]
        for position in absent:
            arguments.insert(position, None)
        return step(time, *arguments)

    return filled if absent else step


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
