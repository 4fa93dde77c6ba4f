"""Compare the heat pump with the paper's rig, or calibrate it.

    python scripts/calibrate.py          the residuals of the shipped FMU
    python scripts/calibrate.py --fit    find those marked "calibrated" in Circuits/HeatPump.mo

Only steady points and runs of the rule-based strategy are used. What the other controllers achieve
on the plant is a prediction.
"""

import argparse
import itertools
import math
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import least_squares

import cosim

Parameters = Mapping[str, float]

PLANT = "co2_heat_pump"
ACTUATORS = ("compressor_speed", "eev1_opening", "eev2_opening")
LOWEST, HIGHEST = (2000, 70, 50), (7000, 130, 110)  # Table 1
REFERENCE_PRESSURE, REFERENCE_RATIO = 8.8, 0.88  # MPa and 1, Table 3


@dataclass(frozen=True)
class Case:
    """A steady point with fresh air, in °C and m³/h."""

    ambient: float
    airflow: float
    supply: float


HEAVIEST = Case(-10, 550, 40)
CASES = (  # Table 3 and Section 5.3
    *(Case(ambient, 300, 40) for ambient in (0, -5, -15)),
    *(Case(ambient, 300, supply) for ambient in (-10, -20) for supply in (35, 40, 45)),
    HEAVIEST,
)
# The paper gives no actuator positions. Its heaviest case is put near the top of each range,
# which leaves a reserve for control, and keeps its lightest above the bottom.
HEAVIEST_POSITIONS = (6300.0, 123.0, 103.0)


@dataclass(frozen=True)
class Figure:
    """A result of the paper's rule-based strategy, and the share by which we aim to meet it."""

    label: str
    paper: float
    aim: float | None = None


FIGURES = {
    "power": Figure("Power at -10 °C and 550 m³/h, kW", 2.74, 0.05),
    "cop": Figure("COP there", 3.76, 0.05),
    "step_settling": Figure("Setpoint step: settling, min", 3.3, 0.25),
    "drop": Figure("Airflow step: drop, K", 7.09, 0.25),
    "recovery": Figure("Airflow step: recovery, min", 5.5, 0.25),
    "cold_cop": Figure("Cold start: mean COP", 3.95, 0.15),
    "peak_power": Figure("Airflow step: peak power, kW", 2.81),
    "cold_settling": Figure("Cold start: settling, min", 18.7),
    "cold_error": Figure("Cold start: mean error, K", 9.6),
    "cold_energy": Figure("Cold start: energy, kWh", 0.84),
}
# The rules move in coarse steps, so single runs are knife-edge: each figure is a median over these
# shifts of the ambient temperature, in K.
SHIFTS = (-0.6, -0.4, -0.2, 0.0, 0.2, 0.4, 0.6)

STEADY_GUESS = {
    "displacement": 7e-6,
    "compressor_efficiency": 0.7,
    "eev1_area": 5e-7,
    "eev2_area": 3e-7,
}
# Settling times jump, so the dynamic parameters come from a grid of what a rig could have.
DYNAMIC_GRID = {
    "cooler_volume": (2e-4, 2.5e-4, 3e-4),
    "casing_capacity": (8e3, 10e3, 12e3, 14e3),
    "casing_conductance": (130.0, 160.0, 190.0),
    "blower_lag": (20.0, 40.0, 60.0),
}


def steady(case: Case, positions: Sequence[float], parameters: Parameters) -> dict[str, float]:
    """Every signal, once the plant has come to rest with its actuators held."""
    inputs = {"ambient_temperature": case.ambient, "airflow": case.airflow}
    inputs.update(zip(ACTUATORS, map(float, positions), strict=True))
    return dict(_run(None, inputs, parameters).frame.iloc[-1])


def operating_point(case: Case, parameters: Parameters) -> dict[str, float]:
    """The steady state nearest to a case at the reference pressures, within the actuator ranges."""
    start = np.add(LOWEST, HIGHEST) / 2
    positions = _solve(
        lambda trial: _misfit(case, steady(case, trial, parameters)), start, (LOWEST, HIGHEST)
    )
    return steady(case, positions, parameters)


def rule_figures(shift: float, parameters: Parameters) -> dict[str, float]:
    """The paper's three tests under the rule-based strategy; infinite where it does not settle."""

    def test(scenario: str, ambient: float) -> cosim.Run:
        return _run(scenario, {"ambient_temperature": ambient + shift}, parameters)

    def minutes(run: cosim.Run) -> float:
        seconds = run.metrics["settling_time"]
        return math.inf if seconds is None else seconds / 60

    step, gust = test("setpoint_step", -10), test("airflow_step", -10)
    cold = test("cold_start_-20", -20)
    end = gust.frame.iloc[-120:].mean()
    return {
        "power": end["compressor_power"] / 1000,
        "cop": end["heating_capacity"] / end["compressor_power"],
        "step_settling": minutes(step),
        "drop": _metric(gust, "largest_drop"),
        "recovery": minutes(gust),
        "cold_cop": _metric(cold, "mean_cop"),
        "peak_power": _metric(gust, "peak_power") / 1000,
        "cold_settling": minutes(cold),
        "cold_error": _metric(cold, "mean_abs_error"),
        "cold_energy": _metric(cold, "energy"),
    }


def spread(parameters: Parameters) -> dict[str, list[float]]:
    """Each figure at each of the shifts."""
    runs = [rule_figures(shift, parameters) for shift in SHIFTS]
    return {name: [run[name] for run in runs] for name in FIGURES}


def fit_steady() -> dict[str, float]:
    """Size compressor and valves so that the heaviest case takes the paper's power."""

    def named(factors: Sequence[float]) -> dict[str, float]:
        return {k: float(v * f) for (k, v), f in zip(STEADY_GUESS.items(), factors, strict=True)}

    def residuals(factors: Sequence[float]) -> list[float]:
        signals = steady(HEAVIEST, HEAVIEST_POSITIONS, named(factors))
        power = signals["compressor_power"] / 1000 / FIGURES["power"].paper - 1
        return [*_misfit(HEAVIEST, signals), 100 * power]

    found = named(_solve(residuals, np.ones(len(STEADY_GUESS)), (0.5, 1.4)))
    return {name: float(f"{value:.3g}") for name, value in found.items()}


def fit_dynamic(fixed: Parameters) -> dict[str, float]:
    """The grid point whose worst residual is the least share of its aim; all runs must settle."""

    def worst(candidate: Parameters) -> float:
        found = spread({**fixed, **candidate})
        if not np.isfinite(list(found.values())).all():
            return math.inf
        return max(
            abs(statistics.median(found[name]) / figure.paper - 1) / figure.aim
            for name, figure in FIGURES.items()
            if figure.aim
        )

    points = itertools.product(*DYNAMIC_GRID.values())
    return min((dict(zip(DYNAMIC_GRID, point, strict=True)) for point in points), key=worst)


def report(parameters: Parameters) -> None:
    """Print the residuals and the operating points as Markdown tables."""
    print("| Figure | Paper | Median | Range | Residual | Aim |\n|---|---|---|---|---|---|")
    for name, values in spread(parameters).items():
        figure, median = FIGURES[name], statistics.median(values)
        print(
            f"| {figure.label} | {figure.paper} | {median:.2f} "
            f"| {min(values):.2f} to {max(values):.2f} | {median / figure.paper - 1:+.1%} "
            f"| {f'{figure.aim:.0%}' if figure.aim else 'none'} |"
        )
    print(
        "\n| Ambient, °C | m³/h | Supply, °C | rpm | EEV1 | EEV2 | MPa | Discharge, °C | kW | COP |"
    )
    print("|---" * 10 + "|")
    for case in sorted(CASES, key=lambda case: -case.ambient):
        point = operating_point(case, parameters)
        positions = " | ".join(f"{point[name]:.0f}" for name in ACTUATORS)
        print(
            f"| {case.ambient} | {case.airflow} | {point['supply_temperature']:.1f} | {positions} "
            f"| {point['discharge_pressure']:.2f} | {point['discharge_temperature']:.0f} "
            f"| {point['compressor_power'] / 1000:.2f} "
            f"| {point['heating_capacity'] / point['compressor_power']:.2f} |"
        )


@cache
def _loaded(scenario: str | None) -> cosim.LoadedScenario:
    """A shipped scenario under the rules; for None, the plant alone for one long step."""
    if scenario:
        return cosim.load(scenario, controllers="rule", in_process=True)
    inputs = dict(zip(ACTUATORS, LOWEST, strict=True)) | {"ambient_temperature": 0, "airflow": 300}
    times = dict.fromkeys(("duration", "step", "sample_period"), "3 h")
    return cosim.load({"plant": PLANT, "inputs": inputs, **times}, in_process=True)


def _run(scenario: str | None, inputs: Mapping[str, float], parameters: Parameters) -> cosim.Run:
    values = {f"inputs.{name}": value for name, value in inputs.items()}
    values |= {f"parameters.{name}": value for name, value in parameters.items()}
    (run,) = cosim.run(_loaded(scenario).bind(values), in_process=True).runs
    if run.error is not None:
        raise RuntimeError(run.error)
    return run


def _metric(run: cosim.Run, name: str) -> float:
    value = run.metrics[name]
    return math.nan if value is None else value


def _misfit(case: Case, signals: Mapping[str, float]) -> list[float]:
    """Distances from the case and the reference pressures, in K, MPa and tenths."""
    pressure = signals["discharge_pressure"]
    return [
        signals["supply_temperature"] - case.supply,
        pressure - REFERENCE_PRESSURE,
        10 * (signals["intermediate_pressure"] / pressure - REFERENCE_RATIO),
    ]


def _solve(
    residuals: Callable[[Sequence[float]], list[float]], start: object, bounds: object
) -> list[float]:
    found = least_squares(residuals, start, bounds=bounds, x_scale=start, diff_step=1e-3, xtol=1e-5)
    return list(found.x)


def main() -> None:
    """Report on the shipped FMU, or on the parameters that a new fit finds."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--fit", action="store_true", help="calibrate first; takes minutes")
    parameters: dict[str, float] = {}
    if parser.parse_args().fit:
        parameters = fit_steady()
        parameters |= fit_dynamic(parameters)
        print(*(f"{name} = {value:g}" for name, value in parameters.items()), "", sep="\n")
    report(parameters)


if __name__ == "__main__":
    main()
