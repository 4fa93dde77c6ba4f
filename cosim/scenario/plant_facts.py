"""`cosim.describe_plant`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from cosim.controller import Limits
from cosim.errors import Problems
from cosim.fmi import Value
from cosim.scenario.reading import plant
from cosim.scenario.reading.cache import Cache
from cosim.scenario.reading.document import named
from cosim.scenario.reading.interface import limits_of
from cosim.scenario.reading.plant_source import PlantSource
from cosim.scenario.reading.systems import named_sources
from cosim.scenario.reading.wired import wired
from cosim.workers.code.states import combined


@dataclass(frozen=True)
class PlantFacts:
    """What a tool that works on a plant, such as a trainer, may know of it."""

    name: str
    hash: str
    """The SHA-256 of its FMU, or one for all the FMUs of a system."""
    interface: str | None
    """For a system, the first that one of its plants has."""
    limits: Mapping[str, Limits]
    """Of each actuator, in the interface's units, with rates for 10 s."""
    inputs: Mapping[str, str]
    """The unit of each signal that it takes, which is its interface's if that has the signal."""
    outputs: Mapping[str, str]
    """The same for those that it gives, less its formulas."""
    parameters: Mapping[str, Value]
    """In the FMU's units: the plant file's value, or else the FMU's own."""


def describe_plant(use: str | os.PathLike[str]) -> PlantFacts:
    """The facts of a shipped plant, a plant file or an FMU."""
    cache = Cache()
    sources = named_sources(os.fspath(use), named(os.fspath(use)), cache)
    parts = {one.name: _facts(one, cache) for one in sources}
    if not sources[0].systems:
        return parts[sources[0].name]
    outputs = {name: unit for one in parts.values() for name, unit in one.outputs.items()}
    return PlantFacts(
        Path(use).stem,
        combined(one.hash for one in parts.values()),
        next(filter(None, (one.interface for one in parts.values())), None),
        {name: limits for one in parts.values() for name, limits in one.limits.items()},
        {x: unit for one in parts.values() for x, unit in one.inputs.items() if x not in outputs},
        outputs,
        {f"{part}.{x}": value for part in parts for x, value in parts[part].parameters.items()},
    )


def _facts(source: PlantSource, cache: Cache) -> PlantFacts:
    problems = Problems()
    interface = source.interface
    agreed = {name: one.unit for name, one in interface.signals.items()} if interface else {}
    limits = dict(interface.actuators) if interface else {}
    for name, actuator in source.definition.actuators.items():
        with problems.at(source.place / "actuators" / name):
            limits[name] = limits_of(actuator, agreed.get(name), limits.get(name, Limits()))
    configured = wired(plant.configure(source, {}, {}, cache, problems), problems)
    problems.raise_any()
    inputs, outputs = (
        {port.signal: str(agreed.get(port.signal) or port.unit or "") for port in side}
        for side in (configured.inputs, configured.outputs)
    )
    following = {port.variable for port in configured.first_values}
    parameters = {
        variable.name: configured.fmu.parameters.get(variable, variable.start)
        for variable in source.description.variables.values()
        if variable.causality == "parameter" and variable.start is not None
        if variable.settable and variable not in following
    }
    contract, file = interface.name if interface else None, source.file
    return PlantFacts(file.path.stem, file.hash, contract, limits, inputs, outputs, parameters)
