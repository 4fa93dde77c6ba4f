"""What a run presumes where a signal meets a unit, and nobody has said all about it.

A superheat of 8 K and an air temperature of 300 K have one unit, but only the second takes an
offset on its way to degC. Where that matters, the run's own numbers have to bear out the reading.
"""

import math
from dataclasses import dataclass, field

from cosim.metrics import measures
from cosim.plan.job import Measure, Presumption
from cosim.units import COLDEST, Unit, any_unit, split_quantity


@dataclass
class Kinds:
    """Collects which signals a run takes for levels, and which for differences."""

    presumed: dict[str, Presumption] = field(default_factory=dict)

    def meet(
        self, name: str, unit: Unit | None, other: object, place: object, *, metric: bool = False
    ) -> None:
        """A signal or a metric is converted to, or held against, a unit or a typed quantity."""
        other = unit_in(other)
        if not (unit and other) or other.dimension != unit.dimension:
            return
        settled = other.difference or other.level or unit.level
        doubt = unit.in_doubt or (other.in_doubt and not unit.difference)
        if doubt and other.offset != unit.offset and not settled:
            self.rely_on(name, unit, place, metric=metric)

    def rely_on(self, name: str, unit: Unit, place: object, *, metric: bool = False) -> None:
        """A number depends on `name` being the level or the difference that `unit` makes it."""
        if unit.is_open or not unit.is_temperature:
            raise open_kind(name, unit)
        boundary = (COLDEST - unit.offset * (not unit.difference)) / unit.factor
        if unit.difference:
            taken, found = "difference", "rises above"
            extreme, plausible = measures.maximum, (-math.inf, boundary)
        else:
            taken, found = "temperature", "is below"
            extreme, plausible = measures.lowest_reading, (boundary, math.inf)
        complaint = (
            f"{place}: {name} is taken for a {taken} here, but it {found} {COLDEST:g} K; where it "
            "comes from, state `unit: delta_K` for a difference, or `unit: K abs` for a temperature"
        )
        key = name if metric else f"the extreme of {name}"
        peak = None if metric else Measure(extreme, (name,), (name,))
        self.presumed.setdefault(key, Presumption(key, peak, plausible, complaint))


def open_kind(name: str, unit: Unit) -> ValueError:
    """The refusal of a value whose kind matters, and is not known."""
    return ValueError(
        f"{name} may be a difference or a level, which differ here; state "
        f"`unit: delta_{unit}` or `unit: {unit} abs` for it"
    )


def unit_in(typed: object) -> Unit | None:
    """The unit of a quantity. What is none is reported where it is read."""
    if typed is None or isinstance(typed, Unit):
        return typed
    try:
        return any_unit(spelling) if (spelling := split_quantity(typed)[1]) else None
    except ValueError:
        return None


def heading_unit(unit: Unit) -> str:
    """The spelling that reads back as the same unit, and as a difference if it is one."""
    difference = unit.difference and (not unit.presumed or unit.is_open)
    needs_mark = difference and (unit.is_temperature or unit.offset)
    marked = not needs_mark or any_unit(unit.name).difference
    return unit.name if marked else f"delta_{unit}"
