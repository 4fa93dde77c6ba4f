"""Fetches the attributes that a controller records. A member of an `Enum` becomes a number."""

import functools
import inspect
import math
from collections.abc import Callable
from enum import Enum
from numbers import Real
from typing import Any

from cosim.errors import SimulationError
from cosim.simulation.logbook import Logbook


def fetcher(owner: object, attribute: str, column: str, logbook: Logbook) -> Callable[[], Any]:
    """What gives an attribute after each step. One that starts as a number takes the quick way."""
    first = inspect.getattr_static(owner, attribute, None)
    if isinstance(first, Real) and not isinstance(first, Enum):
        return functools.partial(getattr, owner, attribute)
    numbers: dict[Enum, float] = {}

    def fetch() -> Any:
        value = getattr(owner, attribute)
        if not isinstance(value, Enum):
            return value
        if value not in numbers:
            if any(type(known) is not type(value) for known in numbers):
                raise SimulationError(f"{attribute} holds members of two Enums; keep to one")
            numbers.update(_numbers(value))
            names = {number: _name(member) for member, number in numbers.items()}
            logbook.add_names(column, names, are_numbers=isinstance(value, Real))
        return numbers[value]

    return fetch


def first_record(owner: object, attribute: str, fetch: Callable[[], Any]) -> float:
    """What a condition sees of an attribute before the first step. No property is computed."""
    is_set = isinstance(inspect.getattr_static(owner, attribute, None), Real | Enum)
    return float(fetch()) if is_set else math.nan


def _numbers(member: Enum) -> dict[Enum, float]:
    """For a member and its fellows: their values if those are numbers, and else their positions."""
    members = list(dict.fromkeys([*type(member), member]))  # a Flag does not list combinations
    if all(isinstance(one.value, Real) for one in members):
        return {one: float(one.value) for one in members}
    return {one: float(position) for position, one in enumerate(members)}


def _name(member: Enum) -> str:
    return member.name or str(member.value)  # a Flag with nothing set has none
