"""The paper's local search for an operating point (Section 3.4)."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from .networks import Array
from .rule import DEADBAND

CHANGE_PENALTY = 0.1  # K, the λ of Eq. 9
_CORNERS = np.array(list(product((0.0, -1.0, 1.0), repeat=3)))
OFFSETS = [_CORNERS * sizes for sizes in ((300, 6, 6), (200, 4, 4), (100, 2, 2))]
"""The 27 offsets of each iteration, in rpm and steps."""


@dataclass(frozen=True)
class Allowed:
    """The set U: the commands that range and rate limits allow after the `previous` one."""

    previous: Array
    low: Array
    high: Array
    span: Array
    """The width of each actuator's whole range."""

    def project(self, commands: Array) -> Array:
        """The nearest allowed commands."""
        return commands.clip(self.low, self.high)


def search(
    predicted_error: Callable[[Array], Array], centre: Array, allowed: Allowed
) -> tuple[Array, bool]:
    """The best candidate around `centre`, and whether it is predicted within the deadband."""
    centre = allowed.project(centre)
    for offsets in OFFSETS:
        candidates = allowed.project(centre + offsets)
        errors = abs(predicted_error(candidates))
        changes = (((candidates - allowed.previous) / allowed.span) ** 2).sum(axis=1)
        best = (errors + CHANGE_PENALTY * changes).argmin()  # Eq. 9
        centre = candidates[best]
        if errors[best] <= DEADBAND:
            return centre, True
    return centre, False
