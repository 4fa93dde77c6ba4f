"""A scenario's controllers, in Python or in an FMU, before they are wired to anything."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import PurePath
from typing import Any

from cosim.errors import Problems, SimulationError
from cosim.plan import CallerLaw, Code, FmuLaw, PythonLaw
from cosim.scenario.reading import catalog, plant, schema
from cosim.scenario.reading.cache import Cache
from cosim.scenario.reading.declaration import Declaration, declare
from cosim.scenario.reading.document import Place, is_plain
from cosim.scenario.reading.plant_source import PlantSource, load_source
from cosim.scenario.reading.ports import Port
from cosim.scenario.reading.quantities import period_of
from cosim.units import any_unit, parse_unit
from cosim.workers.code import of_object

OPEN_LOOP = "open_loop"

Call = Callable[..., Any]
"""Calls a function of `declaration`, wherever users' code may run, within a `timeout`."""


@dataclass(frozen=True)
class DeclaredController:
    """A controller with its options set and its ports known."""

    name: str
    law: PythonLaw | FmuLaw | CallerLaw
    period: Fraction
    reads: tuple[Port, ...]
    writes: tuple[Port, ...]
    place: Place
    records: tuple[Port, ...] = ()
    source: PlantSource | None = None
    """The plant file of an FMU."""
    protects: bool = False
    failure: str | None = None
    """Why its ports are unknown, if they are. That fails the runs that it is in, and no others."""


def _is_fmu(use: object) -> bool:
    return isinstance(use, str) and use.lower().endswith((*catalog.SUFFIXES, ".fmu"))


def name_of(entry: object) -> str:
    """The name in the results of a controller, as a scenario lists it."""
    if isinstance(entry, dict):
        return str(entry.get("name") or name_of(entry.get("use")))
    if _is_fmu(entry):
        return PurePath(str(entry)).stem
    return str(getattr(entry, "__name__", entry)).rpartition(":")[2]


def load_controller(
    entry: schema.ControllerEntry,
    place: Place,
    find: Callable[[Any, Place], Code],
    call: Call,
    cache: Cache,
) -> DeclaredController:
    """The controller that an entry of `controllers` or `always` means."""
    name = entry.name or name_of(entry.use)
    if _is_fmu(entry.use):
        return _from_fmu(name, entry, place, cache)
    code = find(entry.use, place / "use")
    folders = {key: (place / "options" / key).origin.folder for key in ("", *entry.options)}
    options = {key: x if is_plain(x) else of_object(x) for key, x in entry.options.items()}
    try:
        declared: Declaration = call(declare, code, options, folders)
    except SimulationError as error:
        failure = f"controller {name!r} failed before t = 0 s, as it was imported or built: {error}"
        return DeclaredController(
            name, PythonLaw(code, {}), Fraction(1), (), (), place, failure=failure
        )
    period = period_of(declared.period if entry.period is None else entry.period, "the period")
    reads, writes = (
        tuple(_port(name, signal, unit, place) for signal, unit in side.items())
        for side in (declared.reads, declared.writes)
    )
    reads = tuple(
        replace(
            port,
            optional=port.signal in declared.optional,
            fallback=declared.fallbacks.get(port.signal),
        )
        for port in reads
    )
    records = tuple(
        Port(attribute, any_unit(unit) if unit else None, place)
        for attribute, unit in declared.records.items()
    )
    law = PythonLaw(code, declared.options, defaults=declared.defaults)
    return DeclaredController(name, law, period, reads, writes, place, records)


def _port(controller: str, signal: str, unit: object, place: Place) -> Port:
    try:
        return Port(signal, parse_unit(str(unit)) if unit else None, place, needs_unit=True)
    except ValueError as error:
        raise ValueError(f"{controller} declares {signal!r} with {error}") from None


def _from_fmu(
    name: str, entry: schema.ControllerEntry, place: Place, cache: Cache
) -> DeclaredController:
    problems = Problems()
    source = load_source(name, (place / "use").part.holding(entry.use), cache, problems)
    settings = {
        key: (schema.Parameter(value=value), place / "options" / key)
        for key, value in entry.options.items()
    }
    ecu = plant.configure(source, settings, {}, cache, problems)
    for port in ecu.first_values:
        problems.add(port.place, "a controller's parameter cannot take a signal; give it a value")
    for port in ecu.schedules:
        remedy = "map it under `inputs` in a plant file, and give that signal the schedule"
        problems.add(
            port.place, f"a controller's parameter has one value; if it is tunable, {remedy}"
        )
    problems.raise_any()
    definition = source.definition
    choices = entry.period, definition.period, definition.step, source.description.step
    if (period := next((one for one in choices if one is not None), None)) is None:
        raise ValueError(f"{name} has no period; add one, as in `period: 10 s`")
    inputs, outputs = (
        tuple(port.variable for port in side if port.variable) for side in (ecu.inputs, ecu.outputs)
    )
    law = FmuLaw(ecu.fmu, inputs, outputs)
    return DeclaredController(
        name, law, period_of(period, "the period"), ecu.inputs, ecu.outputs, place, (), source
    )
