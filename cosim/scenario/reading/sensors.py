"""A scenario's sensor models."""

import math
from dataclasses import replace
from fractions import Fraction

from cosim.plan import Fault, Sensor
from cosim.scenario.reading import schema
from cosim.scenario.reading.quantities import amount_of, period_of, span_of, time_of
from cosim.units import Affine, Unit, parse_quantity, parse_unit


def read_sensor(
    signal: str, entry: schema.SensorEntry, unit: Unit | None, duration: Fraction
) -> Sensor:
    """A sensor, in the unit of its signal."""
    return Sensor(
        signal,
        f"{signal}_measured",
        noise=amount_of(entry.noise or 0, unit),
        lag=amount_of(entry.lag or 0, parse_unit("s")),
        bias=parse_quantity(entry.bias or 0, unit, difference=True),
        quantum=amount_of(entry.quantum or 0, unit),
        faults=tuple(_fault(fault, unit, duration) for fault in entry.faults),
        period=None if entry.period is None else period_of(entry.period, "the period"),
        delay=period_of(entry.delay, "the delay") if time_of(entry.delay or 0) else Fraction(0),
    )


def converted(sensor: Sensor, way: Affine) -> Sensor:
    """The same sensor, for a signal in another unit."""
    faults = (x if x.value is None else replace(x, value=way(x.value)) for x in sensor.faults)
    noise, bias, quantum = (way.scale * x for x in (sensor.noise, sensor.bias, sensor.quantum))
    return replace(sensor, noise=noise, bias=bias, quantum=quantum, faults=tuple(faults))


def _fault(fault: schema.FaultEntry, unit: Unit | None, duration: Fraction) -> Fault:
    start, stop = span_of(fault, duration)
    stop = math.inf if fault.to is None else stop
    if fault.kind == "dropout":
        return Fault(start, stop, parse_quantity(fault.value or 0, unit))
    if fault.value is not None:
        raise ValueError("a stuck sensor keeps its last reading; use `kind: dropout` for a value")
    return Fault(start, stop, None)
