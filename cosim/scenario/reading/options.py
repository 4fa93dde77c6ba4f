"""The options of a controller or of a metric's function, checked and converted by annotations."""

import contextlib
import inspect
import os
import re
import typing
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from cosim.errors import suggestion
from cosim.files import content_hash
from cosim.plan import Asset
from cosim.units import COLDEST, Unit, as_difference, parse_quantity, parse_unit, split_quantity

_VARIADIC = (inspect.Parameter.VAR_KEYWORD, inspect.Parameter.VAR_POSITIONAL)


def options_of(kind: Any, given: Mapping[str, Any], folders: Mapping[str, Path]) -> dict[str, Any]:
    """`given` in the units that `kind` declares, with each path, or default path, as an `Asset`.

    `folders` has the base folder of each option's path, and a default at ''. A function's first
    parameter takes the frame, and is no option.
    """
    parameters = dict([*inspect.signature(kind).parameters.items()][not isinstance(kind, type) :])
    owner = getattr(kind, "__name__", "the function")
    takes_any = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
    for name in () if takes_any else given.keys() - parameters.keys():
        raise ValueError(f"{owner} has no option {name!r}; {suggestion(name, parameters)}")
    options = {name: _checked(kind, name, value) for name, value in given.items()}
    for name, parameter in parameters.items():
        value = options.get(name, parameter.default)
        if value is parameter.empty and parameter.kind not in _VARIADIC:
            raise ValueError(f"{owner} needs the option {name!r}; add it under `options`")
        if "Path" in _spelt(parameter.annotation) and isinstance(value, str | os.PathLike):
            path = Path(os.path.normpath(folders.get(name, folders[""]) / Path(value).expanduser()))
            if not path.is_file():
                raise ValueError(f"the option {name} names no file: {path}; mend the path")
            options[name] = Asset(path, content_hash(path))
    return options


def numeric_options(kind: type, names: Iterable[str]) -> dict[str, tuple[float | None, bool]]:
    """For each option, its default if that is a number, and whether it is annotated as `int`."""
    declared = {name: _declared(kind, name) for name in names}
    return {
        name: (
            default if type(default) in (int, float) else None,
            _spelt(hint).removesuffix(" | None") == "int",
        )
        for name, (hint, default) in declared.items()
    }


def _checked(kind: Any, name: str, value: Any) -> Any:
    """Refuse what a controller would misread: in YAML, `no` is text, and any text is true."""
    hint, default = _declared(kind, name)
    try:
        value = _converted(value, hint, None, default)
    except ValueError as error:
        raise ValueError(f"the option {name} cannot be {value!r}: {error}") from None
    types = set(re.findall(r"\w+", _spelt(hint))) - {"typing", "Optional", "Union", "None"}
    if hint is Any and isinstance(default, bool):
        types = {"bool"}
    if types and types <= {"float", "int"} and isinstance(value, str | bool | list | dict):
        raise ValueError(f"the option {name} cannot be {value!r}; write a bare number")
    if types == {"bool"} and isinstance(value, str):
        raise ValueError(f"the option {name} cannot be {value!r}; write true or false")
    return value


def _declared(kind: Any, name: str) -> tuple[Any, Any]:
    """An option's type and default. One that ``**options`` takes may be a base class's."""
    bases = kind.__mro__ if isinstance(kind, type) else ()
    for constructor in [vars(x)["__init__"] for x in bases if "__init__" in vars(x)] or [kind]:
        if parameter := inspect.signature(constructor).parameters.get(name):
            hint = Any if parameter.annotation is parameter.empty else parameter.annotation
            holder = SimpleNamespace(__annotations__={name: hint})
            names = getattr(inspect.unwrap(constructor), "__globals__", {})
            with contextlib.suppress(Exception):  # it may name what only a type checker imports
                hint = typing.get_type_hints(holder, names, include_extras=True)[name]
            return hint, parameter.default
    return Any, None


def _spelt(hint: Any) -> str:
    """A type as text, without what `Annotated` adds to it."""
    if get_origin(hint) is Annotated:
        return _spelt(get_args(hint)[0])
    if get_origin(hint) in (Union, UnionType):
        return " | ".join(map(_spelt, get_args(hint)))
    return "None" if hint is type(None) else inspect.formatannotation(hint).strip("'")


def _converted(value: Any, hint: Any, unit: Unit | None, default: Any) -> Any:
    """`value` with each quantity in it as a number of the unit that `hint` gives that part."""
    origin, parts = get_origin(hint), [x for x in get_args(hint) if x not in (type(None), ...)]
    if origin is Annotated:
        unit = next(filter(None, map(_unit_in, parts[1:])), unit)
        return _converted(value, parts[0], unit, default)
    if origin in (Union, UnionType):
        hint = next((one for one in parts if get_origin(one) is Annotated), parts[0])
        return value if str in parts and not unit else _converted(value, hint, unit, default)
    if isinstance(value, dict) and (parts or unit):
        inner = parts[-1] if parts else Any
        return {key: _converted(one, inner, unit, None) for key, one in value.items()}
    if type(value) in (list, tuple) and (parts or unit):
        hints = parts if len(parts) == len(value) else [parts[0] if parts else Any] * len(value)
        pairs = zip(value, hints, strict=True)
        return type(value)(_converted(one, its, unit, None) for one, its in pairs)
    if not isinstance(value, str) or hint is str:
        return value
    if unit:
        return _number(value, unit, default, whole=hint is int)
    is_number = hint in (float, int) or (hint is Any and type(default) in (float, int))
    with contextlib.suppress(ValueError):
        unit = _unit_in(split_quantity(value)[1])
    if is_number and unit:
        raise ValueError(
            "its class declares no unit for it; write a bare number, or annotate it as in "
            f'Annotated[float, "{unit}"]'
        )
    return value


def _number(text: str, unit: Unit, default: Any, *, whole: bool) -> float:
    typed = _unit_in(split_quantity(text)[1])
    if unit.in_doubt and typed and typed.offset and not typed.difference:
        if type(default) not in (float, int):
            raise ValueError(
                f"{unit} may be a temperature or a difference; write the value in {unit}, or have "
                f'the class declare "delta_{unit}" or "{unit} abs"'
            )
        is_level = default * unit.factor >= COLDEST
        unit = replace(unit, level=True) if is_level else as_difference(unit)
    number = parse_quantity(text, unit)
    if whole and not number.is_integer():
        raise ValueError(f"that is {number:g} {unit}; give a whole number of {unit}")
    return int(number) if whole else number


def _unit_in(spelling: object) -> Unit | None:
    """The unit that a text spells. Other tools annotate too, so anything else is none."""
    try:
        return parse_unit(spelling) if spelling and isinstance(spelling, str) else None
    except ValueError:
        return None
