"""Steady states of a heat pump, solved on its FMU with no controller involved."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from operator import itemgetter

import numpy as np
from cosim_controllers.protection import TRIP_PRESSURE, TRIP_TEMPERATURE
from cosim_controllers.signals import ACTUATORS
from scipy.optimize import minimize

import cosim
from scripts.study.cases import Condition

Point = Mapping[str, float]
"""The actuators and the outputs at a steady state, in the interface's units."""
Shares = tuple[float, ...]
"""Each actuator's position, from 0 at one end of its range to 1 at the other."""
Solver = Callable[[Shares], Point]
Ceilings = tuple[float, float]
"""On the discharge pressure and temperature, in MPa and °C."""

TRIPS = (TRIP_PRESSURE, TRIP_TEMPERATURE)  # no closed-loop run can stay above these
SAFETY_LIMITS = (10.0, 135.0)

HOLD = 6000.0  # s, over ten times the slowest time constant
MOST_HOLDS = 1000  # a search takes 25 steps at most, each of a few holds
TOLERANCE = 0.02  # K
STARTS = ((0.5, 0.6, 0.6), (1.0, 0.8, 0.7), (0.0, 0.5, 0.3))


def reachable(plant: str, condition: Condition, ceilings: Ceilings = TRIPS) -> bool:
    """Whether any actuator setting holds the setpoint under the `ceilings`."""
    return any(_optima(plant, condition, ceilings))


def least_power(plant: str, condition: Condition, **parameters: float) -> Point | None:
    """The cheapest steady state that holds the setpoint, or None if it is out of reach."""
    optima = _optima(plant, condition, TRIPS, **parameters)
    return min(optima, key=itemgetter("compressor_power"), default=None)


def _optima(
    plant: str, condition: Condition, ceilings: Ceilings, **parameters: float
) -> Iterator[Point]:
    """The local optima that the `STARTS` lead to, as far as they meet the constraints."""
    for start in STARTS:
        with steady_states(plant, condition, **parameters) as solve:
            point = _minimise_power(solve, start, ceilings)
        if abs(_error(point)) <= TOLERANCE and min(_margins(point, ceilings)) > -1e-3:
            yield point


def _error(point: Point) -> float:
    return point["supply_temperature"] - point["supply_setpoint"]


def _margins(point: Point, ceilings: Ceilings) -> tuple[float, float]:
    pressure, temperature = ceilings
    return pressure - point["discharge_pressure"], (
        temperature - point["discharge_temperature"]
    ) / 10


def _minimise_power(solve: Solver, start: Shares, ceilings: Ceilings) -> Point:
    found = minimize(
        lambda shares: math.log(solve(tuple(shares))["compressor_power"]),
        start,
        method="SLSQP",
        bounds=[(0, 1)] * len(start),
        constraints=[
            {"type": "eq", "fun": lambda shares: _error(solve(tuple(shares))) / 10},
            {"type": "ineq", "fun": lambda shares: _margins(solve(tuple(shares)), ceilings)},
        ],
        options={"eps": 2e-3, "ftol": 2e-5, "maxiter": 25},
    )
    return solve(tuple(found.x))


@contextmanager
def steady_states(plant: str, condition: Condition, **parameters: float) -> Iterator[Solver]:
    """A function from actuator positions to the steady state, on one live simulation."""
    facts = cosim.describe_plant(plant)
    limits, signals = facts.limits, [*ACTUATORS, *facts.outputs, "supply_setpoint"]
    scenario = {
        "plant": plant,
        "parameters": parameters,
        "inputs": asdict(condition),
        "step": HOLD,
        "sample_period": HOLD,
        "duration": MOST_HOLDS * HOLD,
    }

    @cache
    def solve(shares: Shares) -> Point:
        for name, share in zip(ACTUATORS, shares, strict=True):
            simulation[name] = np.interp(share, (0, 1), (limits[name].min, limits[name].max))
        simulation.advance(HOLD)
        return dict(zip(signals, read(), strict=True))

    with cosim.Simulation(
        scenario, writes=list(ACTUATORS), protection=False, in_process=True
    ) as simulation:
        read = simulation.reader(signals)
        yield solve
