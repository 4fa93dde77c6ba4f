"""The values of an FMU's parameters, from a plant file and a scenario."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cosim.errors import Problems
from cosim.fmi.model import Description, Value, Variable
from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.plant_source import PlantSource
from cosim.scenario.reading.ports import (
    Port,
    check_kind,
    check_number,
    elements_of,
    mapped_port,
    scaling,
    variable_named,
)
from cosim.units import (
    SAME,
    any_unit,
    parse_quantity,
    split_quantity,
)

OUT_OF_SCALE = 1e5

Setting = tuple[schema.Parameter, Place]


def owner_of(key: str, sources: Sequence[PlantSource]) -> tuple[PlantSource, str]:
    """The plant and the variable that ``plant.variable`` names. One plant needs no prefix."""
    if len(sources) == 1 and key in sources[0].description.variables:
        return sources[0], key
    for source in sources:
        if key.startswith(f"{source.name}."):
            return source, key.removeprefix(f"{source.name}.")
    if len(sources) == 1:
        return sources[0], key
    names = ", ".join(source.name for source in sources)
    raise ValueError(f"{key!r} names no plant; start it with one of {names}, and a dot")


def parameters_of(
    source: PlantSource, settings: Mapping[str, Setting], problems: Problems
) -> tuple[dict[Variable, Value], list[Port]]:
    """The plant file's and then the scenario's: values, and those that take a signal's first."""
    description = source.description
    own = source.definition.parameters
    merged = {name: (one, source.place / "parameters" / name) for name, one in own.items()}
    for name, (parameter, place) in settings.items():
        merged[name] = with_own_unit(source, name, parameter), place
    values: dict[Variable, Value] = {}
    first_values = []
    for name, (parameter, place) in merged.items():
        with problems.at(place):
            if parameter.signal is None:
                values.update(parameter_values(name, parameter, description))
                continue
            if parameter.value is not None:
                raise ValueError("there is both a `value` and a `signal`; keep one")
            variable = variable_named(name, description)
            _check_settable(variable)
            signal = source.signal(parameter.signal)
            first_values.append(mapped_port(variable, signal, parameter, description, place))
    return values, first_values


def with_own_unit(source: PlantSource, name: str, parameter: schema.Parameter) -> schema.Parameter:
    """A scenario's parameter, with what the plant file knows of the variable's unit."""
    own = source.definition.parameters.get(name)
    if own is None or parameter.model_fields_set - {"value", "signal"}:
        return parameter
    return own.model_copy(update={"value": parameter.value, "signal": parameter.signal})


def _check_settable(variable: Variable) -> None:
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
        variables, values = elements_of(name, description), list(_flat(parameter.value))
        if len(variables) != len(values):
            raise ValueError(f"{name!r} has {len(variables)} elements; give that many values")
    else:
        variables, values = [variable_named(name, description)], [parameter.value]
    for variable, value in zip(variables, values, strict=True):
        _check_settable(variable)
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
    check_number(variable)
    if isinstance(value, str) or scaled.model_fields_set != {"value"}:
        unit, to_unit = scaling(variable, scaled, description)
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


def _check_size(variable: Variable, number: float) -> None:
    """A bare area or volume that is this far above the FMU's own was meant in mm2 or cm3."""
    start = float(variable.start or 0)
    if variable.unit in ("m2", "m3") and 0 < start * OUT_OF_SCALE < number:
        raise ValueError(
            f"{number:g} {variable.unit} is not plausible for {variable.name!r}, which the FMU has "
            f"at {start:g} {variable.unit}; write the value with its unit"
        )
