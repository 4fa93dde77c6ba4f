"""An FMU's variables as signals, and their units."""

import contextlib
import math
from dataclasses import dataclass

from cosim.errors import suggestion
from cosim.fmi.model import Description, Variable
from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Place
from cosim.units import (
    ATMOSPHERE,
    COLDEST,
    SAME,
    Affine,
    Unit,
    any_unit,
    as_difference,
    contradicts,
    defined_unit,
    parse_unit,
)


@dataclass(frozen=True)
class SignalType:
    """What values a signal can take."""

    unit: Unit | None = None
    plausible: tuple[float, float] = (-math.inf, math.inf)
    difference: bool = False
    boolean: bool = False
    items: tuple[tuple[str, int], ...] = ()
    """Of an enumeration."""
    text: bool = False
    """Whether it carries a string."""


@dataclass(frozen=True)
class Port:
    """Where a block touches a signal."""

    signal: str
    unit: Unit | None
    place: Place
    to_unit: Affine = SAME
    """From the block's own numbers to `unit`."""
    variable: Variable | None = None
    needs_unit: bool = False
    """Whether it may not do without a unit where an interface has one."""
    optional: bool = False
    """Whether its block can do without the signal."""
    fallback: str | None = None
    """The signal to read instead, in a run that lacks this one."""
    stands_in: bool = False
    """Whether `signal` is a default's or a fallback's, since nothing writes the one asked for."""


def unit_of(variable: Variable) -> Unit | None:
    """The unit that an FMU declares for a variable; `ValueError` if it contradicts itself."""
    if not (name := (variable.unit or "").strip()):
        return None
    base = variable.base_unit
    try:
        unit = (
            defined_unit(name, base.exponents, base.factor, base.offset) if base else any_unit(name)
        )
    except ValueError as clash:
        raise ValueError(
            f"for {variable.name!r}, {clash}; state the right one in the plant file, with `unit`"
        ) from None
    return as_difference(unit) if variable.relative else unit


def variable_named(name: str, description: Description) -> Variable:
    """The variable of that name; `ValueError` if the FMU has none."""
    if name in description.variables:
        return description.variables[name]
    if elements := elements_of(name, description):
        raise ValueError(f"{name!r} is an array; name one element, such as {elements[0].name!r}")
    raise ValueError(f"the FMU has no variable {name!r}; {suggestion(name, description.variables)}")


def elements_of(name: str, description: Description) -> list[Variable]:
    """Those of the array of that name, if there is one."""
    return [
        variable
        for variable in description.variables.values()
        if variable.name.endswith("]") and variable.name.rpartition("[")[0] == name
    ]


def check_signal(variable: Variable) -> None:
    """Refuse a binary."""
    if not variable.is_signal:
        raise ValueError(f"{variable.name!r} is a {variable.type}, not a number; leave it out")


def is_timed_clock(variable: Variable, description: Description) -> bool:
    """Whether it is a clock that ticks at times of its own, and so takes no signal."""
    clocks = description.clocks if variable.type == "Clock" else ()
    return any(one.reference == variable.reference and one.timing != "triggered" for one in clocks)


def own_port(variable: Variable, signal: str, place: Place) -> Port:
    """A variable as it is, in the unit that the FMU declares."""
    check_signal(variable)
    return Port(signal, unit_of(variable), place, SAME, variable)


def mapped_port(
    variable: Variable, signal: str, scaled: schema.Scaled, description: Description, place: Place
) -> Port:
    """A variable as a plant file maps it."""
    check_signal(variable)
    if is_timed_clock(variable, description):
        raise ValueError(f"the clock {variable.name!r} ticks by itself; leave it out")
    if variable.type == "String" and (scaled.unit or scaled.scale or scaled.offset):
        raise ValueError(f"{variable.name!r} is a string; remove its unit, scale and offset")
    unit, to_unit = scaling(variable, scaled, description)
    return Port(signal, unit, place, to_unit, variable, needs_unit=True)


def scaling(
    variable: Variable, scaled: schema.Scaled, description: Description
) -> tuple[Unit | None, Affine]:
    """The unit that a plant file gives a variable, and the way there from its own numbers."""
    if scaled.unit is None:
        unit = declared = unit_of(variable)
    else:
        unit, declared = parse_unit(scaled.unit), None
        unit = as_difference(unit) if variable.relative else unit
        with contextlib.suppress(ValueError):  # a clash in the FMU, which `unit` settles
            declared = unit_of(variable)
    if scaled.scale == 0:
        raise ValueError("a scale of 0 loses the signal; give the factor from variable to signal")
    to_unit = Affine(scaled.scale or 1.0, scaled.offset or 0.0)
    pressure = unit is not None and unit.dimension == parse_unit("Pa").dimension
    rescaled = scaled.scale is not None or scaled.offset is not None
    if unit and declared and not rescaled and contradicts(unit, declared):
        raise ValueError(
            f"the FMU declares {variable.name!r} in {declared}, not in {unit}; remove `unit`, "
            "since cosim converts by itself, or add `scale: 1` if the FMU is wrong"
        )
    if unit and declared and scaled.scale == -1 and contradicts(unit, declared):
        raise ValueError(
            f"the FMU declares {variable.name!r} in {declared}, and a scale of -1 does not lead "
            f"to {unit}; remove `unit`, since cosim converts by itself"
        )
    if scaled.gauge and not (unit and pressure):
        raise ValueError("`gauge` needs a unit of pressure; add one, as in `unit: bar`")
    if unit and unit.difference:
        return unit, to_unit  # the atmosphere cancels
    if unit and scaled.gauge and not unit.offset:
        return unit, to_unit.then(Affine(1.0, ATMOSPHERE / unit.factor))
    if unit and may_be_gauge(unit.name, description) and scaled.gauge is None:
        raise ValueError(
            f"in Amesim, {unit} is gauge pressure and {unit}A is absolute; "
            f"say which {variable.name!r} is, with `gauge: true` or `gauge: false`"
        )
    return unit, to_unit


def may_be_gauge(unit: str | None, description: Description) -> bool:
    """Whether the FMU's exporter writes gauge pressures in a unit that is absolute elsewhere."""
    return unit in ("Pa", "bar") and "amesim" in description.tool.lower()


def check_kind(variable: Variable, own: Unit | None, given: Unit, remedy: str = "") -> None:
    """Few exporters mark a difference, so a superheat of 5 degC must not become 278 K."""
    if own and own.in_doubt and given.offset and not given.difference and starts_low(variable, own):
        remedy = remedy or (
            f"write the value in K, or state `unit: delta_{own}` or `unit: {own} abs` for the "
            "variable"
        )
        raise ValueError(
            f"{variable.name!r} is {variable.start:g} {own} in the FMU, so it seems to be a "
            f"difference, to which {given} would add its offset; {remedy}"
        )


def starts_low(variable: Variable, unit: Unit) -> bool:
    """Whether the start value is far too low for a level. A port's 0 is only a placeholder."""
    start = variable.start
    if not isinstance(start, int | float) or (start == 0 and variable.causality != "parameter"):
        return False
    return start * unit.factor < COLDEST
