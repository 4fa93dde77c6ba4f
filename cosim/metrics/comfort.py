"""Thermal comfort and fogging: the formulas, and the `cabin` interface's series and metrics.

Temperatures are in °C, air speeds in m/s, relative humidity in per cent, activity in met and
clothing in clo. The formulas take numbers or arrays.
"""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from cosim.metrics.jumps import time_between
from cosim.metrics.measures import average
from cosim.metrics.reduction import Reduction, Rowwise
from cosim.trace import Array

MET = 58.15  # W/m²
CLO = 0.155  # m² K/W
COMFORT_BAND = 0.5  # of PMV: category B of ISO 7730
SHORTEST_COMFORT = 120.0  # s; a swing through the band does not count
LEVELS = ("head", "torso", "feet")


class CabinRun(Protocol):
    """A trace or a frame, with signals in the units of the `cabin` interface."""

    def __getitem__(self, signal: str, /) -> ArrayLike: ...


def _array(values: ArrayLike) -> Array:
    return np.asarray(values, dtype=float)


def saturation_pressure(temperature: ArrayLike) -> Array:
    """The vapour pressure over water in Pa, by the fit in ISO 7730's program."""
    return _array(1000 * np.exp(16.6536 - 4030.183 / (_array(temperature) + 235)))


def predicted_mean_vote(
    air_temperature: ArrayLike,
    radiant_temperature: ArrayLike,
    air_speed: ArrayLike,
    humidity: ArrayLike,
    activity: ArrayLike,
    clothing: ArrayLike,
) -> Array:
    """PMV by ISO 7730, Eq. 1 to 4, without external work. It is not cut off at ±3."""
    air, radiant = _array(air_temperature), _array(radiant_temperature)
    metabolism, insulation = MET * _array(activity), CLO * _array(clothing)
    vapour = _array(humidity) / 100 * saturation_pressure(air)
    area_factor = np.where(insulation <= 0.078, 1 + 1.29 * insulation, 1.05 + 0.645 * insulation)
    forced_convection = 12.1 * np.sqrt(np.maximum(air_speed, 0))
    skin = 35.7 - 0.028 * metabolism

    def dry_loss(surface: Array) -> Array:
        convection = np.maximum(2.38 * np.abs(surface - air) ** 0.25, forced_convection)
        radiation = 3.96e-8 * ((surface + 273) ** 4 - (radiant + 273) ** 4)
        return _array(area_factor * (radiation + convection * (surface - air)))

    # The clothes' surface lies between skin and surroundings. Bisection finds it in any climate.
    low = np.minimum(skin, np.minimum(air, radiant))
    high = np.maximum(skin, np.maximum(air, radiant))
    for _ in range(30):
        surface = (low + high) / 2
        too_warm = surface > skin - insulation * dry_loss(surface)
        low, high = np.where(too_warm, low, surface), np.where(too_warm, surface, high)

    diffusion = 3.05e-3 * (5733 - 6.99 * metabolism - vapour)
    sweat = 0.42 * np.maximum(metabolism - MET, 0)
    breath = metabolism * (1.7e-5 * (5867 - vapour) + 0.0014 * (34 - air))
    load = metabolism - diffusion - sweat - breath - dry_loss(surface)
    return _array((0.303 * np.exp(-0.036 * metabolism) + 0.028) * load)


def predicted_percentage_dissatisfied(vote: ArrayLike) -> Array:
    """PPD in per cent, by ISO 7730, Eq. 5."""
    return _array(100 - 95 * np.exp(-0.03353 * _array(vote) ** 4 - 0.2179 * _array(vote) ** 2))


def equivalent_temperature(
    air_temperature: ArrayLike,
    radiant_temperature: ArrayLike,
    air_speed: ArrayLike,
    clothing: ArrayLike,
) -> Array:
    """The temperature of a still, even room that takes the same dry heat, by Madsen's formula."""
    air, radiant = _array(air_temperature), _array(radiant_temperature)
    speed = np.maximum(air_speed, 0)
    draught = (0.24 - 0.75 * np.sqrt(speed)) / (1 + _array(clothing)) * (36.5 - air)
    return np.where(speed <= 0.1, (air + radiant) / 2, 0.55 * air + 0.45 * radiant + draught)


def _climate(run: CabinRun, zone: str) -> Array:
    """A zone's air temperature, radiant temperature and air speed, as three rows."""
    quantities = ("temperature", "radiant_temperature", "air_speed")
    return np.array([run[f"{zone}_{quantity}"] for quantity in quantities], dtype=float)


def _vote_in(row: str) -> Rowwise:
    def series(run: CabinRun) -> Array:
        """PMV in one row of seats, from the mean climate at head, torso and feet."""
        air, radiant, speed = np.mean([_climate(run, f"{row}_{level}") for level in LEVELS], axis=0)
        humidity = 100 * saturation_pressure(run["cabin_dew_point"]) / saturation_pressure(air)
        return predicted_mean_vote(air, radiant, speed, humidity, run["activity"], run["clothing"])

    return Rowwise(series)


def _equivalent_temperature_in(zone: str) -> Rowwise:
    def series(run: CabinRun) -> Array:
        """The equivalent temperature of one zone."""
        air, radiant, speed = _climate(run, zone)
        return equivalent_temperature(air, radiant, speed, run["clothing"])

    return Rowwise(series)


pmv = _vote_in("front")
rear_pmv = _vote_in("rear")
front_head = _equivalent_temperature_in("front_head")
front_torso = _equivalent_temperature_in("front_torso")
front_feet = _equivalent_temperature_in("front_feet")
rear_head = _equivalent_temperature_in("rear_head")
rear_torso = _equivalent_temperature_in("rear_torso")
rear_feet = _equivalent_temperature_in("rear_feet")


@Rowwise
def ppd(run: CabinRun) -> Array:
    """PPD in the front seats."""
    return predicted_percentage_dissatisfied(run["pmv"])


@Rowwise
def windshield_margin(run: CabinRun) -> Array:
    """How far the windshield is above the dew point, in K. Below zero, water condenses on it."""
    return _array(run["windshield_temperature"]) - _array(run["cabin_dew_point"])


class _Stays(NamedTuple):
    """Of the stays in the comfort band, those that can still turn out to be the first long one."""

    start: float
    stop: float
    stays: list[tuple[float, float]]


def _worth_keeping(start: float, stop: float, stays: list[tuple[float, float]]) -> _Stays:
    long = [stay for stay in stays if stay[1] - stay[0] >= SHORTEST_COMFORT]
    return _Stays(start, stop, sorted({*stays[:1], *long[:1], *stays[-1:]}))


def _stays(run: CabinRun) -> _Stays:
    time = _array(run["time"])
    comfortable = np.abs(_array(run["pmv"])) <= COMFORT_BAND
    edges = np.flatnonzero(np.diff(comfortable, prepend=False, append=False))
    stays = zip(time[edges[::2]], time[edges[1::2] - 1], strict=True)
    return _worth_keeping(time[0], time[-1], list(stays))


def _joined(one: _Stays, later: _Stays) -> _Stays:
    before, after = one.stays, later.stays
    if before and after and before[-1][1] == after[0][0]:
        before, after = before[:-1], [(before[-1][0], after[0][1]), *after[1:]]
    return _worth_keeping(one.start, later.stop, before + after)


def _first_long_stay(found: _Stays) -> float | None:
    """A run that is shorter than a long stay must be comfortable throughout."""
    enough = min(SHORTEST_COMFORT, found.stop - found.start)
    long = (enter for enter, leave in found.stays if leave - enter >= enough)
    return next((time_between(found.start, enter) for enter in long), None)


time_to_comfort = Reduction(_stays, _joined, _first_long_stay, SHORTEST_COMFORT)
"""Seconds until PMV enters the comfort band and stays for two minutes; None if it never does."""


def _mean_while_occupied(signal: str) -> Reduction:
    """The time average over the steps with somebody in the car; None if there are none."""

    def total(run: CabinRun) -> Array:
        weights = np.diff(_array(run["time"])) * (_array(run["occupants"])[:-1] > 0)
        values = _array(run[signal])
        return np.array([((values[:-1] + values[1:]) / 2 * weights).sum(), weights.sum()])

    return Reduction(total, np.add, average)


mean_pmv = _mean_while_occupied("pmv")
mean_ppd = _mean_while_occupied("ppd")
mean_front_head = _mean_while_occupied("front_head_equivalent_temperature")
mean_front_torso = _mean_while_occupied("front_torso_equivalent_temperature")
mean_front_feet = _mean_while_occupied("front_feet_equivalent_temperature")
mean_rear_head = _mean_while_occupied("rear_head_equivalent_temperature")
mean_rear_torso = _mean_while_occupied("rear_torso_equivalent_temperature")
mean_rear_feet = _mean_while_occupied("rear_feet_equivalent_temperature")
