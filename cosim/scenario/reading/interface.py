"""Interfaces: the contracts that make plants exchangeable."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cosim.controller import Limits
from cosim.errors import Problems, suggestion
from cosim.scenario.reading import schema, yaml
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.quantities import amount_of, bounds_of, margin_of
from cosim.scenario.reading.validation import validate
from cosim.units import Affine, Unit, parse_quantity, parse_unit

RATE_PERIOD = 10
"""Rate limits are given for this many seconds."""


@dataclass(frozen=True)
class Signal:
    """What an interface says of a signal."""

    unit: Unit
    plausible: tuple[float, float]
    default: float | str | None
    """A value, or the name of the signal that it follows."""
    tolerance: float | None
    description: str


@dataclass(frozen=True, eq=False)
class Interface:
    """An interface. Its formulas, metrics and plots stay in `definition` until there is a run."""

    path: Path
    signals: Mapping[str, Signal]
    actuators: Mapping[str, Limits]
    definition: schema.InterfaceFile
    place: Place

    @property
    def name(self) -> str:
        """That of its file."""
        return self.path.stem

    @property
    def names(self) -> list[str]:
        """Of all the signals that it declares or computes."""
        return [*self.signals, *self.definition.signals, *self.definition.derived]


_loaded: dict[Path, Interface] = {}


def load_interface(path: Path) -> Interface:
    """Read an interface file."""
    document = yaml.read(path)
    if path in _loaded and _loaded[path].place.document is document:
        return _loaded[path]
    problems = Problems()
    definition, top = validate(schema.InterfaceFile, document, problems)
    definition = _migrated(definition)
    signals, actuators = {}, {}
    for section in ("inputs", "outputs", "setpoints"):
        for name, signal in getattr(definition, section).items():
            with problems.at(top / section / name):
                signals[name] = _signal(signal)
    for name, actuator in definition.actuators.items():
        with problems.at(top / "actuators" / name):
            if name not in signals:
                raise ValueError(f"no signal {name!r}; {suggestion(name, definition.inputs)}")
            actuators[name] = limits_of(actuator, signals[name].unit, Limits())
    problems.raise_any()
    _loaded[path] = Interface(path, signals, actuators, definition, top)
    return _loaded[path]


def _migrated(definition: schema.InterfaceFile) -> schema.InterfaceFile:
    """Copies of the cabin's interface of 0.1.0 name a function that listed the consumers."""
    consumers = ["blower_power", "fan_power", "compressor_power", "ptc_power"]
    changes = {"use": None, "total_integral": consumers, "unit": "kWh"}
    metrics = {
        name: metric.model_copy(update=changes)
        for name, metric in definition.metrics.items()
        if metric.use == "cosim.metrics.comfort:electrical_energy"
    }
    return definition.model_copy(update={"metrics": definition.metrics | metrics})


def agreed_signals(interfaces: Sequence[Interface]) -> dict[str, Signal]:
    """Each signal as the first interface that has it says; a later one may add a default."""
    agreed: dict[str, Signal] = {}
    for name, signal in (item for one in reversed(interfaces) for item in one.signals.items()):
        later = agreed.get(name)
        inherits = later and signal.default is None and later.unit == signal.unit
        agreed[name] = replace(signal, default=later.default) if later and inherits else signal
    return agreed


def _signal(signal: schema.SignalEntry) -> Signal:
    unit = parse_unit(signal.unit)
    low, high = bounds_of(signal, unit)
    default = signal.default
    if isinstance(default, dict) and default.keys() == {"signal"}:
        default = str(default["signal"])
    elif default is not None:
        default = parse_quantity(default, unit)
    tolerance = None if signal.tolerance is None else margin_of(signal.tolerance, unit)
    return Signal(unit, (low, high), default, tolerance, signal.description)


def limits_of(actuator: schema.Actuator, unit: Unit | None, base: Limits) -> Limits:
    """`base` with what `actuator` says. An inherited start moves into the new range."""
    low, high = bounds_of(actuator, unit, (base.min, base.max))
    off = _off_of(actuator, unit, low, high, base.off)
    start = off if base.start == base.off and off is not None else min(max(base.start, low), high)
    limits = replace(base, min=low, max=high, start=start, off=off)
    if actuator.start is not None:
        limits = replace(limits, start=parse_quantity(actuator.start, unit))
        if not low <= limits.start <= high and limits.start != off:
            raise ValueError(f"the start is not within {low:g} and {high:g}; move it there")
    if actuator.rate is not None:
        rate = amount_of(actuator.rate, unit)
        inherited = base.first_rate if math.isfinite(base.first_rate) else rate
        limits = replace(limits, rate=rate, first_rate=max(rate, inherited))
    if actuator.first_rate is not None:
        limits = replace(limits, first_rate=max(amount_of(actuator.first_rate, unit), limits.rate))
    return limits


def converted_limits(limits: Limits, way: Affine) -> Limits:
    """`limits` in another unit."""
    rates = limits.rate * way.scale, limits.first_rate * way.scale
    off = None if limits.off is None else way(limits.off)
    return Limits(way(limits.min), way(limits.max), way(limits.start), *rates, off)


def _off_of(
    actuator: schema.Actuator, unit: Unit | None, low: float, high: float, inherited: float | None
) -> float | None:
    """The off position. An inherited one that the new range takes in is a position like any."""
    if actuator.off is None:
        return None if inherited is None or low <= inherited <= high else inherited
    if actuator.off is False:
        return None
    off = parse_quantity(actuator.off, unit)
    if low < off < high:
        raise ValueError(
            f"off ({off:g}) is within the range of {low:g} to {high:g}; "
            "give the `min` at which it runs, or remove `off`"
        )
    return off
