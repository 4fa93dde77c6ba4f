"""What a fit says of each parameter: an interval, or why the data give none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cosim.studies.calibration.correlation import half_widths
from cosim.studies.calibration.fitting import Solution
from cosim.studies.calibration.residuals import HUBER
from cosim.studies.calibration.slopes import Linearisation
from cosim.studies.ranges import Variation
from cosim.trace import Array

Doubt = Literal["no_effect", "confounded", "undetermined", "at_bound", "ambiguous", "no_fit"]

AT_BOUND = 1e-4
"""A share of the range."""
WIDEST_FACTOR = 10
"""Across more, no parameter acts as linearly as an interval assumes."""
PARTNER = 0.3
"""Of a parameter's effect: another that can take over this much is named with it."""


@dataclass(frozen=True)
class Estimate:
    """One parameter, in the unit of its range."""

    value: float
    interval: tuple[float, float] | None = None
    """It holds the truth 95 times in 100. None if there is a `doubt`."""
    doubt: Doubt | None = None
    partners: tuple[str, ...] = ()
    """The paths that the data cannot tell from this one."""


def estimates_of(fit: Solution, variations: Sequence[Variation]) -> dict[str, Estimate]:
    """By path."""
    values = [one.at(share) for one, share in zip(variations, fit.shares, strict=True)]
    at_bound = np.minimum(fit.shares, 1 - fit.shares) < AT_BOUND
    if (near := fit.linearisation) is None:
        return {
            one.path: Estimate(value, doubt="at_bound" if is_held else "no_fit")
            for one, value, is_held in zip(variations, values, at_bound, strict=True)
        }
    jacobian = near.jacobian * near.weighting.weights[:, None]
    lengths = np.linalg.norm(jacobian, axis=0)
    # A parameter is known by the part of its effect that no others can mimic. That part has to
    # stand above the errors of the slopes, which are the rows below the Jacobian here.
    basis, triangle = np.linalg.qr(np.vstack([jacobian, np.diag(near.errors)]))
    influence, by_errors = np.split(basis @ np.linalg.inv(triangle).T, [len(jacobian)])
    is_distinct = np.linalg.norm(influence, axis=0) > 1.5 * np.linalg.norm(by_errors, axis=0)
    mimicry = abs(by_errors * (lengths / near.errors)[:, None])
    lows, highs = _ends(fit.shares, near, influence, basis[: len(jacobian)])
    at_bound |= abs(near.shares + near.step - 0.5) > 0.5 - 1e-9

    found = {}
    for at, (one, value) in enumerate(zip(variations, values, strict=True)):
        interval = _value(one, lows[at]), _value(one, highs[at])
        is_wide = highs[at] - lows[at] > 1 or (
            one.log and interval[1] > WIDEST_FACTOR * interval[0]
        )
        others = np.flatnonzero(mimicry[:, at] > PARTNER * mimicry[at, at]).tolist()
        partners = tuple(variations[other].path for other in others if other != at)
        # Its own effect would do, were it not for the others.
        is_masked = is_wide and np.linalg.norm(influence[:, at]) * lengths[at] > 5
        # Below 1, its whole range moves the signals by less than the noise of one sample.
        if lengths[at] <= max(1.5 * near.errors[at], 1):
            found[one.path] = Estimate(value, doubt="no_effect")
        elif partners and (is_masked or not is_distinct[at]):
            found[one.path] = Estimate(value, doubt="confounded", partners=partners)
        elif at_bound[at]:
            found[one.path] = Estimate(value, doubt="at_bound")
        elif is_wide or not is_distinct[at]:
            found[one.path] = Estimate(value, doubt="undetermined")
        elif any(
            not 2 * lows[at] - highs[at] < x[at] < 2 * highs[at] - lows[at] for x in fit.rivals
        ):
            found[one.path] = Estimate(value, doubt="ambiguous")
        else:
            found[one.path] = Estimate(value, interval)
    return found


def _ends(
    shares: Array, near: Linearisation, influence: Array, basis: Array
) -> tuple[Array, Array]:
    """Of each interval, as shares. It also covers where the fit would go without any bounds."""
    weighting = near.weighting
    residuals = near.residuals * weighting.weights
    pulls = residuals.clip(-HUBER, HUBER)
    # Only the samples within Huber's limit pull harder as a parameter moves away.
    weights = influence**2 + 1e-300
    firmness = np.maximum((pulls == residuals) @ weights / weights.sum(axis=0), 0.2)
    widths = half_widths(weighting.observed, pulls, influence, basis) / firmness
    widths = np.hypot(widths, np.sqrt(weighting.solver_cost * weights.sum(axis=0)))
    free = near.shares - pulls @ influence / firmness
    return np.minimum(shares, free) - widths, np.maximum(shares, free) + widths


def _value(variation: Variation, share: float) -> float:
    """As `Variation.at`, but an interval may reach beyond the range."""
    low, high, share = variation.low, variation.high, min(max(float(share), -2), 3)
    return float(low * (high / low) ** share if variation.log else low + share * (high - low))
