"""A job with conditions so close to its own that nobody could tell them apart."""

import random
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from cosim.fmi import Variable, describe
from cosim.plan import Job, Link, Plant, Samples, Steps
from cosim.units import Affine, any_unit

LARGEST = 1e-4
"""The share by which a nudge moves a value at most. For a temperature, that is about 0.03 K."""


def nudged(job: Job, member: int) -> Job:
    """The job as one member of an ensemble, which always gets the same nudges.

    Each odd member has those of the one before with the other sign, so that both sides of any
    threshold are tried equally often. Zero stays zero.
    """
    if signals := _nudgeable(job):
        return _misread(job, {x: _lowered(job.units[x], _share(member, x)) for x in signals})
    plants = []
    for plant in job.plants:
        values = {
            one: x * (1 - _share(member, one.name)) for one, x in _real_parameters(plant).items()
        }
        fmu = replace(plant.fmu, parameters={**plant.fmu.parameters, **values})
        plants.append(replace(plant, fmu=fmu))
    return replace(job, plants=tuple(plants))


def halves(job: Job, members: int) -> Iterator[list[int]]:
    """For each value that is nudged, the members that have it higher, and then the others."""
    parameters = (one.name for plant in job.plants for one in _real_parameters(plant))
    for name in _nudgeable(job) or parameters:
        for way in (1, -1):
            yield [member for member in range(members) if way * _share(member, name) > 0]


def _share(member: int, name: str) -> float:
    sign = -1 if member % 2 else 1
    return LARGEST * sign * random.Random(f"{member // 2} {name}").uniform(-1, 1)


def largest_nudge(value: float, unit: str) -> float:
    """How far a member may be from a value."""
    return abs(_lowered(unit, LARGEST)(value) - value)


def _lowered(spelling: str, share: float) -> Affine:
    """Counted from the true zero, so that 0 degC moves as far as 1 degC does."""
    unit = any_unit(spelling)
    return Affine(1 - share, -share * unit.offset / unit.factor)


def _nudgeable(job: Job) -> list[str]:
    """The scenario's inputs, or without any, the plants' outputs that other blocks read."""
    ports = [(one, link.signal) for plant in job.plants for one, link in plant.inputs.items()]
    outputs = [(one, link.signal) for plant in job.plants for one, link in plant.outputs]
    read = {signal for _, signal in ports}
    read.update(link.signal for control in job.controls for link in control.reads)
    read.update(link.signal for formula in job.formulas for link in formula.operands)
    read -= {signal for one, signal in ports + outputs if not _is_real(one)}
    first, second = list[str](), list[str]()
    for source in job.inputs:
        unit, values = job.units[source.signal], _values(source)
        if source.signal not in read or _is_at_an_end(job, source.signal, values):
            continue
        if any(largest_nudge(value, unit) for value in values):
            (second if _may_be_exact(values, unit) else first).append(source.signal)
    return first or second or [signal for _, signal in outputs if signal in read]


def _may_be_exact(values: list[float], unit: str) -> bool:
    """Whole numbers may be modes, and a share that is full may not be exceeded."""
    whole = unit in ("", "1") and all(float(value).is_integer() for value in values)
    return whole or max(values) == {"": 1, "1": 1, "%": 100}.get(unit)


def _values(source: Steps | Samples) -> list[float]:
    """Those of a schedule; of a table, the lowest, the highest and the mean."""
    if isinstance(source, Steps):
        return [source.first, *(change.value for change in source.changes)]
    column = np.load(source.table.path, mmap_mode="r")[1]
    return [float(column.min()), float(column.max()), float(column.mean())]


def _is_at_an_end(job: Job, signal: str, values: list[float]) -> bool:
    """Whether a nudge would take an input out of the range that an FMU declares for it."""
    ways = [_lowered(job.units[signal], share) for share in (-LARGEST, LARGEST)]
    for variable, link in (port for plant in job.plants for port in plant.inputs.items()):
        if link.signal == signal:
            reached = [link.to_signal.inverse()(way(value)) for way in ways for value in values]
            low, high = variable.min, variable.max
            if isinstance(low, float) and min(reached) < low:
                return True
            if isinstance(high, float) and max(reached) > high:
                return True
    return False


def _is_real(variable: Variable) -> bool:
    return variable.type.startswith("Float")


def _real_parameters(plant: Plant) -> dict[Variable, float]:
    """All that are left to nudge in a plant that runs by itself. Whole numbers may be switches."""
    variables = describe(plant.fmu.file.path).variables.values()
    values = {one: one.start for one in variables if one.causality == "parameter" and one.settable}
    return {
        one: value
        for one, value in (values | dict(plant.fmu.parameters)).items()
        if _is_real(one) and isinstance(value, float) and (one.unit or not value.is_integer())
    }


def _misread(job: Job, ways: Mapping[str, Affine]) -> Job:
    """Every block reads these signals nudged, whatever their source. The trace keeps them true."""

    def seen(link: Link) -> Link:
        if link.signal not in ways:
            return link
        return replace(link, to_signal=link.to_signal.then(ways[link.signal].inverse()))

    def ports(links: Mapping[Variable, Link]) -> dict[Variable, Link]:
        return {variable: seen(link) for variable, link in links.items()}

    plants = tuple(
        replace(one, inputs=ports(one.inputs), first_values=ports(one.first_values))
        for one in job.plants
    )
    controls = tuple(replace(one, reads=tuple(map(seen, one.reads))) for one in job.controls)
    formulas = tuple(replace(one, operands=tuple(map(seen, one.operands))) for one in job.formulas)
    return replace(job, plants=plants, controls=controls, formulas=formulas)
