"""An FMU's variables as signals and parameters: their units, and what may be done with each."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cosim.errors import suggestion
from cosim.fmi.model import Description, Value, Variable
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
    parse_quantity,
    parse_unit,
    split_quantity,
)

OUT_OF_SCALE = 1e5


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
    if elements := _elements(name, description):
        raise ValueError(f"{name!r} is an array; name one element, such as {elements[0].name!r}")
    raise ValueError(f"the FMU has no variable {name!r}; {suggestion(name, description.variables)}")


def _elements(name: str, description: Description) -> list[Variable]:
    return [
        variable
        for variable in description.variables.values()
        if variable.name.endswith("]") and variable.name.rpartition("[")[0] == name
    ]


def _check_number(variable: Variable) -> None:
    if not variable.numeric:
        raise ValueError(f"{variable.name!r} is a {variable.type}, not a number; leave it out")


def own_port(variable: Variable, signal: str, place: Place) -> Port:
    """A variable as it is, in the unit that the FMU declares."""
    _check_number(variable)
    return Port(signal, unit_of(variable), place, SAME, variable)


def mapped_port(
    variable: Variable, signal: str, scaled: schema.Scaled, description: Description, place: Place
) -> Port:
    """A variable as a plant file maps it."""
    _check_number(variable)
    unit, to_unit = _scaling(variable, scaled, description)
    return Port(signal, unit, place, to_unit, variable, needs_unit=True)


def _scaling(
    variable: Variable, scaled: schema.Scaled, description: Description
) -> tuple[Unit | None, Affine]:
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
    if scaled.gauge and not (unit and pressure):
        raise ValueError("`gauge` needs a unit of pressure; add one, as in `unit: bar`")
    if unit and unit.difference:
        return unit, to_unit  # the atmosphere cancels
    if unit and scaled.gauge and not unit.offset:
        return unit, to_unit.then(Affine(1.0, ATMOSPHERE / unit.factor))
    amesim = "amesim" in description.tool.lower()
    if amesim and unit and unit.name in ("Pa", "bar") and scaled.gauge is None:
        raise ValueError(
            f"in Amesim, {unit} is gauge pressure and {unit}A is absolute; "
            f"say which {variable.name!r} is, with `gauge: true` or `gauge: false`"
        )
    return unit, to_unit


def check_settable(variable: Variable) -> None:
    """Refuse a variable that would ignore a value given before initialisation."""
    if not variable.settable and variable.causality != "input":
        raise ValueError(
            f"{variable.name!r} cannot be set (causality {variable.causality}, variability "
            f"{variable.variability}); `cosim inspect` lists the parameters that can"
        )


def parameter_values(
    name: str, parameter: schema.Parameter, description: Description
) -> Iterator[tuple[Variable, Value]]:
    """The variable that a parameter sets, or each element of an array, with its value."""
    if isinstance(parameter.value, list):
        variables, values = _elements(name, description), list(_flat(parameter.value))
        if len(variables) != len(values):
            raise ValueError(f"{name!r} has {len(variables)} elements; give that many values")
    else:
        variables, values = [variable_named(name, description)], [parameter.value]
    for variable, value in zip(variables, values, strict=True):
        check_settable(variable)
        yield variable, _typed(variable, value, parameter, description)


def _flat(values: list[Any]) -> Iterator[Any]:
    for value in values:
        yield from _flat(value) if isinstance(value, list) else [value]


def _typed(
    variable: Variable, value: Any, scaled: schema.Scaled, description: Description
) -> Value:
    if value is None:
        raise ValueError(f"{variable.name!r} has no value; give it a `value` or a `signal`")
    if variable.type == "String":
        return str(value)
    if variable.type == "Boolean":
        if value not in (True, False):
            raise ValueError(f"{variable.name!r} cannot be {value!r}; write true or false")
        return bool(value)
    _check_number(variable)
    if isinstance(value, str) or scaled.model_fields_set != {"value"}:
        unit, to_unit = _scaling(variable, scaled, description)
        if unit is None and split_quantity(value)[1]:
            raise ValueError(
                f"the FMU gives {variable.name!r} no unit; write a bare number, or state the "
                f"variable's unit as in {{value: {value}, unit: ...}}"
            )
        number = to_unit.inverse()(parse_quantity(value, unit))
        if to_unit == SAME:
            check_kind(variable, unit, any_unit(split_quantity(value)[1]))
    else:
        number = parse_quantity(value, None)
        _check_size(variable, number)
    _check_range(variable, number)
    if variable.type.startswith("Float"):
        return number
    if not number.is_integer():
        raise ValueError(f"{variable.name!r} cannot be {value!r}; write a whole number")
    return value if type(value) is int and float(value) == number else int(number)  # all 64 bits


def _check_range(variable: Variable, number: float) -> None:
    """Hold a parameter to the FMU's own range, unless the FMU itself starts outside it."""
    low = -math.inf if variable.min is None else float(variable.min)
    high = math.inf if variable.max is None else float(variable.max)
    if not low <= number <= high and low <= float(variable.start or 0) <= high:
        unit = f" {variable.unit}" if variable.unit else ""
        raise ValueError(
            f"{variable.name!r} cannot be {number:g}{unit}; "
            f"the FMU allows {low:g} to {high:g}{unit}"
        )


def check_kind(variable: Variable, own: Unit | None, given: Unit) -> None:
    """Few exporters mark a difference, so a superheat of 5 degC must not become 278 K."""
    if own and own.in_doubt and given.offset and not given.difference and starts_low(variable, own):
        raise ValueError(
            f"{variable.name!r} is {variable.start:g} {own} in the FMU, so it seems to be a "
            f"difference, to which {given} would add its offset; write the value in K, or state "
            f"`unit: delta_{own}` or `unit: {own} abs` for the variable"
        )


def starts_low(variable: Variable, unit: Unit) -> bool:
    """Whether the start value is far too low for a level. A port's 0 is only a placeholder."""
    start = variable.start
    if not isinstance(start, int | float) or (start == 0 and variable.causality != "parameter"):
        return False
    return start * unit.factor < COLDEST


def _check_size(variable: Variable, number: float) -> None:
    """A bare area or volume that is this far above the FMU's own was meant in mm2 or cm3."""
    start = float(variable.start or 0)
    if variable.unit in ("m2", "m3") and 0 < start * OUT_OF_SCALE < number:
        raise ValueError(
            f"{number:g} {variable.unit} is not plausible for {variable.name!r}, which the FMU has "
            f"at {start:g} {variable.unit}; write the value with its unit"
        )
