"""Times, sizes and ranges, from what was typed. Each raises `ValueError` with a remedy."""

import functools
import math
from fractions import Fraction

from cosim.scenario.reading import schema
from cosim.units import Unit, parse_quantity, parse_time, parse_unit, split_quantity


def unit_typed(value: object) -> str | None:
    """The spelling of a quantity's unit, empty for a number. What is no quantity has None."""
    if isinstance(value, str):
        return _unit_in_text(value)
    return "" if type(value) in (int, float) else None


@functools.lru_cache(maxsize=1024)
def _unit_in_text(text: str) -> str | None:
    try:
        parse_unit((spelling := split_quantity(text)[1]) or "1")
    except ValueError:
        return None
    return spelling


def time_of(quantity: object) -> Fraction:
    """A time, which may be negative."""
    number, unit = split_quantity(quantity)
    try:
        return parse_time(str(quantity) if unit else number)
    except ValueError:
        raise ValueError(
            f"{quantity!r:.60} is not a time; write one number with ms, s, min, h or d, as in 90 s"
        ) from None


def period_of(quantity: object, what: str) -> Fraction:
    """A time above zero."""
    if (time := time_of(quantity)) <= 0:
        raise ValueError(f"{what} cannot be {quantity}; give a time of 1 ns or more")
    return time


def amount_of(quantity: object, unit: Unit | None) -> float:
    """A tolerance, a band or a rate: a difference that is not negative."""
    amount = parse_quantity(quantity, unit, difference=True)
    if amount < 0:
        raise ValueError(f"{quantity} is negative; give a size of 0 or more")
    return amount


def margin_of(quantity: object, unit: Unit | None) -> float:
    """A tolerance or a band. It is never a share of the value, which is what 5 % may suggest."""
    if parse_unit(unit_typed(quantity) or "1") == parse_unit("%") != unit:
        share = split_quantity(quantity)[0] / 100
        raise ValueError(
            f"{quantity} may be meant as a share of the value, but a tolerance or a band is a "
            f"fixed amount; give that amount, such as {share * 20:g} for {quantity} of 20"
        )
    return amount_of(quantity, unit)


def bounds_of(
    bounds: schema.Range,
    unit: Unit | None,
    otherwise: tuple[float, float] = (-math.inf, math.inf),
    *,
    difference: bool = False,
) -> tuple[float, float]:
    """Both ends of a range, in `unit`."""
    low, high = (
        fallback if end is None else parse_quantity(end, unit, difference=difference)
        for end, fallback in zip((bounds.min, bounds.max), otherwise, strict=True)
    )
    if low > high:
        raise ValueError(f"min ({low:g}) is above max ({high:g}); give both, the lower one as min")
    return low, high


def span_of(span: schema.Span, duration: Fraction) -> tuple[float, float]:
    """The times of `from` and `to`. A negative one counts back from the end."""
    start, stop = time_of(span.start or 0), duration if span.to is None else time_of(span.to)
    start, stop = (time + duration if time < 0 else time for time in (start, stop))
    if start > stop or start > duration:
        raise ValueError(
            f"no part of the run lies between {float(start):g} s and {float(stop):g} s; "
            f"move `from` and `to` into its {float(duration):g} s"
        )
    return max(float(start), 0.0), float(stop)
