"""The one metric of the paper that the interface lacks."""

from typing import Any

import numpy as np

CYCLE = 10  # s
LARGEST_UPDATES = {"compressor_speed": 300.0, "eev1_opening": 6.0, "eev2_opening": 6.0}


def adjustments(frame: Any) -> float | None:
    """The updates after the start or the setpoint's step, until two in a row are small.

    An update is small if no actuator moves by more than a third of its limit (Section 5.3).
    """
    cycles = frame[frame["time"] % CYCLE == 0]
    moves = (cycles[list(LARGEST_UPDATES)].diff().abs() / list(LARGEST_UPDATES.values())).max(
        axis=1
    )
    small = (moves <= 1 / 3 + 1e-9).to_numpy()  # the first row has no move to compare: not small
    setpoints = cycles["supply_setpoint"].to_numpy()
    small = small[np.argmax(setpoints == setpoints[-1]) :]
    pairs = np.flatnonzero(small[:-1] & small[1:])
    return float(pairs[0]) if len(pairs) else None
