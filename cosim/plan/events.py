"""Tells the slight changes of an input from those that disturb a plant."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from cosim.trace import Array, Event
from cosim.units import Unit

SLIGHT_SHARE = 0.01
SLIGHT_KELVIN = 0.2
"""A temperature's zero is arbitrary, so a share of its value would mean nothing."""
_ROUNDING = 1 + 1e-9


def slight_change(level: ArrayLike, unit: Unit | None) -> Array | float:
    """The largest change that is still slight, for an input at this level."""
    if unit and unit.dimension == (("K", 1),):
        return SLIGHT_KELVIN / unit.factor * _ROUNDING
    return np.asarray(SLIGHT_SHARE * _ROUNDING * np.abs(level))


def sized(changes: Sequence[Event], first: float, unit: Unit | None) -> Iterator[Event]:
    """The changes of an input that begins at `first`, each with its size."""
    values = np.array([first, *(change.value for change in changes)])
    sizes = np.abs(np.diff(values))
    levels = np.maximum(np.maximum(np.abs(values[:-1]), np.abs(values[1:])), np.ptp(values))
    slight = sizes <= slight_change(levels, unit)
    for change, size, is_slight in zip(changes, sizes.tolist(), slight.tolist(), strict=True):
        yield replace(change, size=size, slight=is_slight)
