"""Finds the numbers that a logger writes for "no value", by how they sit among the others."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from cosim.tables.unit_words import is_unit
from cosim.trace import Array

Mask = NDArray[np.bool_]

APART = 3  # times as far from the other values as any two neighbours among those are
HUGE = 1e30  # as the 9.9e37 of an instrument's overload is
JUMP, FURNACE = 15, 300  # degrees in one row: too many for a sensor, and for a schedule
FAULTS = (-40, 0, 85)  # degrees that a thermometer reads when it drops out
BRIEF = 3  # rows: a longer stay at one value is a level

_NINES = [10**digits - less for digits in range(3, 10) for less in (1, 0.1, 0.01, 0.001)]
_ENDS = [top / scale for top in (32767, 32768, 65535) for scale in (1, 10, 100)]
_ANY_SIGN = [*_NINES, *_ENDS, 6999, 7777, 7999, 8888, 9998, 2**31, 2**32, 1e10, 1e20]
USUAL = [*_ANY_SIGN, *(-mark for mark in (*_ANY_SIGN, 99, 99.9, 99.99, 127, 273.15, 777, 888))]


def stand_for(values: Array, marks: Iterable[str]) -> Mask:
    """Which values are one of the `marks` that are numbers, so that -999 also stands for -999.0."""
    plain = (mark.replace(",", ".").replace("−", "-") for mark in marks)
    numbers = [float(one) for one in plain if re.fullmatch(r"[-+]?\d+\.?\d*([eE][-+]?\d+)?", one)]
    return _among(values, numbers) if numbers else np.zeros(len(values), bool)


def _among(values: Array, marks: Sequence[float]) -> Mask:
    """To the single precision that loggers keep."""
    with np.errstate(over="ignore"):
        single, known = values.astype(np.float32), np.sort(np.array([*marks, np.nan], np.float32))
    return np.asarray(known[np.searchsorted(known, single)] == single)


def sentinels(values: Array, unit: str | None, plausible: tuple[float, float]) -> Mask:
    """Which values are no measurements. A usual mark takes less evidence than another number."""
    found = _usual_marks(values)
    if found.any() or len(known := values[~np.isnan(values)]) < 3:
        return found
    extremes = known.min(), known.max()
    for mark, other in (extremes, extremes[::-1]):
        if _is_off_the_curve(mark, other, known, unit, plausible):
            found |= values == mark
    return found


def _usual_marks(values: Array) -> Mask:
    """Those that stand apart in size, in time or by their sign."""
    found = abs(values) >= 99
    found[found] = _among(values[found], USUAL) | (abs(values[found]) >= HUGE)
    if not found.any():
        return found
    rows = np.flatnonzero(~found & ~np.isnan(values))
    others, marks = values[rows] if len(rows) else np.zeros(1), values[found]
    ordered, before = np.sort(others), np.searchsorted(rows, np.flatnonzero(found)) - 1

    def apart(among: Array, at: NDArray[np.intp]) -> Mask:
        nearest = abs(among.take([at, at + 1], mode="clip") - marks).min(axis=0)
        return np.asarray(nearest > APART * abs(np.diff(among)).max(initial=0))

    by_size = apart(ordered, np.searchsorted(ordered, marks) - 1)
    found[found] = by_size | apart(others, before) | ((marks < 0) & (ordered[0] >= 0))
    return found


def _is_off_the_curve(
    mark: float, other: float, values: Array, unit: str | None, plausible: tuple[float, float]
) -> bool:
    """Whether measured values jump to one of their extremes, which the signal cannot have had.

    A fan at its limit and a soak are such jumps too, so a level that may be true is data.
    """
    at, is_temperature = values == mark, is_unit(unit, "K")
    edges = np.flatnonzero(np.diff(at))
    if not len(edges) or (mark in (0, 1, 100) and not is_temperature):  # a switch
        return False
    beside = values[edges + at[edges]]
    jump, level = abs(beside - mark).min(), abs(beside).max()
    only_negative = mark < 0 and np.sum(values < 0) == at.sum()
    if not (jump > JUMP if is_temperature else jump > 2 * level or only_negative):
        return False
    rest = values[~at]
    skipped = at | ((values == other) & (len(rest) > 5))  # the other extreme may be a second mark
    moves = np.diff(values)[~(skipped[1:] | skipped[:-1])]
    noise = 2 * APART * abs(moves if len(moves) else np.diff(rest)).max(initial=0)
    if jump <= noise:
        return False
    brief = at.sum() <= BRIEF * ((len(edges) + 1) // 2)
    dropout = brief or (mark in FAULTS and not at[0] and not at[-1])
    if not plausible[0] <= mark <= plausible[1]:
        odd = True
    elif np.isfinite(plausible).all():
        odd = is_temperature and dropout and len(values) > 20
    elif is_temperature:
        if jump > FURNACE and brief and len(edges) > 1:
            return True
        odd = dropout or jump > FURNACE / 2
    else:  # without a unit it may be a temperature, unless it starts from nothing
        far = not unit and noise < level < jump / 10
        odd = brief or far or (only_negative and mark == -1)
    ways = np.sign(moves[moves != 0])
    noisy = np.sum(ways[1:] != ways[:-1]) >= max(5, len(ways) / 4) and len(values) > 20
    some = np.unique(rest[:: 1 + len(rest) // 1000])
    unround = sum(float(f"{value:.2g}") != value for value in some)
    measured = noisy or (unround >= 2 and 3 * unround >= len(some))  # unlike a schedule
    # A true spike comes once, with decimals of its own.
    exact = at.sum() > 1 or mark % 1 == 0 or jump > (FURNACE / 2 if is_temperature else 10 * level)
    return bool(odd and measured and exact)
