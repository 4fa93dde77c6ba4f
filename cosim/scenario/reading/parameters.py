"""The values of an FMU's parameters, from a plant file and a scenario."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from cosim.errors import Problems
from cosim.fmi.description import describe, structure_of
from cosim.fmi.model import Description, Value, Variable
from cosim.scenario.reading import schema
from cosim.scenario.reading.document import Place
from cosim.scenario.reading.plant_source import PlantSource
from cosim.scenario.reading.ports import (
    Port,
    check_kind,
    elements_of,
    mapped_port,
    scaling,
    variable_named,
)
from cosim.scenario.reading.replaced import check_bare
from cosim.scenario.reading.symbols import item_number, text_in
from cosim.units import COLDEST, SAME, any_unit, parse_quantity, split_quantity

OUT_OF_SCALE = 1e5
SIZED = ("m2", "m3", "K")
"""The units in which `check_size` can tell a slip."""

Setting = tuple[schema.Parameter, Place]


class SharedSchedule(schema.Parameter):
    """That of a system's parameter, for one of the variables that it is connected to."""

    called: str = ""
    """The signal of the system's parameter."""


@dataclass
class Parameters:
    """What a plant's parameters are given."""

    values: dict[Variable, Value] = field(default_factory=dict)
    first_values: list[Port] = field(default_factory=list)
    """Those that take a signal's first value."""
    schedules: dict[Port, Any] = field(default_factory=dict)
    """Those that vary. Each is an input of the plant, with its schedule or table as typed."""


def parameters_of(
    source: PlantSource, settings: Mapping[str, Setting], prefix: str, problems: Problems
) -> Parameters:
    """The plant file's and then the scenario's. A schedule's signal is its name after `prefix`."""
    description, found = source.description, Parameters()
    for name, (parameter, place) in _merged(source, settings).items():
        with problems.at(place):
            if parameter.signal is not None:
                if parameter.value is not None:
                    raise ValueError("there is both a `value` and a `signal`; keep one")
                variable, signal = (
                    variable_named(name, description),
                    source.signal(parameter.signal),
                )
                _check_settable(variable)
                if variable.causality == "structuralParameter":
                    raise ValueError(f"{name!r} is structural, so it needs a value of its own")
                found.first_values.append(
                    mapped_port(variable, signal, parameter, description, place)
                )
            elif isinstance(parameter.value, dict | schema.CsvInput):
                variable = variable_named(name, description)
                _check_schedule(variable, parameter, description)
                signal = (
                    parameter.called if isinstance(parameter, SharedSchedule) else prefix + name
                )
                port = mapped_port(variable, signal, parameter, description, place)
                found.schedules[port] = parameter.value
            else:
                found.values.update(parameter_values(name, parameter, description))
    with problems.at(source.place):
        _check_whole_arrays(found.values)
    return found


def resized(source: PlantSource, settings: Mapping[str, Setting]) -> PlantSource:
    """The plant with arrays of the sizes that its structural parameters are given."""
    description, values = source.description, dict[Variable, Value]()
    for name, (parameter, _) in _merged(source, settings).items():
        variable = description.variables.get(name)
        if variable and variable.causality == "structuralParameter":
            with contextlib.suppress(ValueError):  # which `parameters_of` reports
                values.update(parameter_values(name, parameter, description))
    sizes = structure_of(values)
    return replace(source, description=describe(source.file.path, sizes)) if sizes else source


def _merged(source: PlantSource, settings: Mapping[str, Setting]) -> dict[str, Setting]:
    own = source.definition.parameters
    merged = {name: (one, source.place / "parameters" / name) for name, one in own.items()}
    for name, (parameter, place) in settings.items():
        merged[name] = with_own_unit(source, name, parameter), place
    return merged


def _check_schedule(variable: Variable, given: schema.Parameter, description: Description) -> None:
    if not variable.tunable:
        _check_settable(variable)
        raise ValueError(
            f"{variable.name!r} cannot change in a run, as it is not tunable; "
            "give it one value, or export it as a tunable parameter or as an input"
        )
    for change in given.value.values() if isinstance(given.value, dict) else ():
        ends = (change.ramp_to, change.start) if isinstance(change, schema.Ramp) else (change,)
        for value in (one for one in ends if one is not None):
            _typed(variable, value, given, description)


def _check_whole_arrays(values: Mapping[Variable, Value]) -> None:
    """An array travels whole, so the elements that are left out need start values."""
    given = defaultdict(list)
    for variable in (one for one in values if one.array):
        given[variable.reference].append(variable)
    for elements in given.values():
        first = elements[0]
        if len(elements) < len(first.array) and None in first.array:
            raise ValueError(
                f"the other elements of the array of {first.name!r} have no start values; "
                f"give all {len(first.array)}, as a list"
            )


def with_own_unit(source: PlantSource, name: str, parameter: schema.Parameter) -> schema.Parameter:
    """A scenario's parameter, with what the plant file knows of the variable's unit."""
    own = source.definition.parameters.get(name)
    if own is None or parameter.model_fields_set - {"value", "signal"}:
        return parameter
    return own.model_copy(update={"value": parameter.value, "signal": parameter.signal})


def check_replacing(source: PlantSource, name: str, value: Any, places: Sequence[Place]) -> None:
    """Hold `value`, which stands at the last of a parameter's `places`, against those before."""
    replaced = [one for place in places for one in (*place.part.earlier, place.part)][:-1]
    variables = source.description.variables
    if replaced and (variable := variables.get(name) or variables.get(f"{name}[1]")):
        parameter = with_own_unit(source, name, schema.Parameter.model_validate(value))
        if unit := scaling(variable, parameter, source.description)[0]:
            check_bare(value, replaced, unit, difference=unit.difference or variable.relative)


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
        if variables:
            _check_rows(name, parameter.value, variables[-1])
    else:
        variables, values = [variable_named(name, description)], [parameter.value]
    for variable, value in zip(variables, values, strict=True):
        _check_settable(variable)
        yield variable, _typed(variable, value, parameter, description)


def _check_rows(name: str, values: list[Any], last: Variable) -> None:
    """A flat list runs row by row. Nested lists have to have the array's own shape."""
    sizes, level = last.name[:-1].rpartition("[")[2].split(","), [values]
    for size in sizes if any(isinstance(one, list) for one in values) and len(sizes) > 1 else ():
        if any(not isinstance(one, list) or str(len(one)) != size.strip() for one in level):
            raise ValueError(f"{name!r} is {' by '.join(sizes)}; give the lists that shape")
        level = [inner for one in level for inner in one]


def _flat(values: list[Any]) -> Iterator[Any]:
    for value in values:
        yield from _flat(value) if isinstance(value, list) else [value]


def _typed(
    variable: Variable, value: Any, scaled: schema.Scaled, description: Description
) -> Value:
    if value is None:
        raise ValueError(f"{variable.name!r} has no value; give it a `value` or a `signal`")
    if variable.type == "String":
        return text_in(repr(variable.name), value)
    if variable.type == "Boolean":
        if value not in (True, False):
            raise ValueError(f"{variable.name!r} cannot be {value!r}; write true or false")
        return bool(value)
    if not variable.numeric:
        raise ValueError(f"{variable.name!r} is a {variable.type}, not a number; leave it out")
    if variable.items:
        return item_number(repr(variable.name), value, variable.items)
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
            if not split_quantity(value)[1] and unit == any_unit(variable.unit or ""):
                check_size(variable, number)
    else:
        number = parse_quantity(value, None)
        check_size(variable, number)
    _check_range(variable, number)
    if variable.type.startswith("Float"):
        return number
    if not number.is_integer():
        raise ValueError(f"{variable.name!r} cannot be {value!r}; write a whole number")
    if number < 0 and variable.type.startswith("UInt"):
        raise ValueError(f"{variable.name!r} cannot be {value!r}; it is never negative")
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


def check_size(variable: Variable, number: float) -> None:
    """A bare number that is this far from the FMU's own was meant in mm2, cm3 or degC."""
    start = float(variable.start or 0)
    is_large = variable.unit in ("m2", "m3") and 0 < start * OUT_OF_SCALE < number
    is_cold = variable.unit == "K" and not variable.relative and number < COLDEST <= start
    if is_large or is_cold:
        raise ValueError(
            f"{number:g} {variable.unit} is not plausible for {variable.name!r}, which the FMU has "
            f"at {start:g} {variable.unit}; write the value with its unit"
        )
