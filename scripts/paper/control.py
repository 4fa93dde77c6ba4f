"""The five test types of Table 3, and the ablation, beside the published figures (Section 5)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from cosim_controllers.networks import KIND, Array
from scipy.stats import sem

import cosim
from scripts.paper.accuracy import beside
from scripts.study.cases import Condition, entries
from scripts.study.pages import markdown
from scripts.study.steady import least_power

ABLATION = ("fnn", "independent_fnn", "bfnn")
REPEATS = [1, 2, 3]
# The paper names no sensors: these are usual for a rig's filtered readings.
SENSORS = {
    "supply_temperature": {"noise": "0.05 K"},
    "discharge_temperature": {"noise": "0.2 K"},
    "discharge_pressure": {"noise": "0.01 MPa"},
    "intermediate_pressure": {"noise": "0.01 MPa"},
    "ambient_temperature": {"noise": "0.05 K"},
    "inlet_temperature": {"noise": "0.05 K"},
    "delivered_airflow": {"noise": "2 m3/h"},
}

# Each metric's label, its factor from the result's unit, and its decimals.
METRICS = {
    "settling_time": ("settling [min]", 1 / 60, 2),
    "mean_abs_error": ("mean error [K]", 1, 2),
    "mean_cop": ("mean COP", 1, 2),
    "energy": ("energy [kWh]", 1, 3),
    "adjustments": ("adjustments", 1, 1),
    "peak_discharge_pressure": ("peak pressure [MPa]", 1, 2),
    "steady_ratio_deviation": ("ratio deviation", 1, 4),
    "largest_drop": ("largest drop [K]", 1, 2),
    "overshoot": ("overshoot [K]", 1, 2),
    "peak_power": ("peak power [kW]", 1e-3, 2),
    "steady_power": ("steady power [kW]", 1e-3, 2),
    "steady_cop": ("steady 120 s COP", 1, 2),
}
Published = tuple[float | None, float | None, float | None]
UNPUBLISHED = (None, None, None)


@dataclass(frozen=True)
class Row:
    """One metric of one scenario, and what the paper gives for the three controllers."""

    label: str
    scenario: str
    metric: str
    published: Published = UNPUBLISHED
    case: int | None = None
    """The case of the scenario's sweep, or else the mean over all."""


def _rows(label: str, scenario: str, **published: Published) -> list[Row]:
    return [Row(label, scenario, metric, figures) for metric, figures in published.items()]


COLD_START = _rows(
    "Cold start",
    "cold_start",
    settling_time=(18.7, 15.0, 8.2),
    mean_abs_error=(9.6, 6.8, 5.0),
    mean_cop=(3.95, 4.15, 4.30),
    energy=(0.84, 0.75, 0.68),
)
SETPOINT = _rows("Setpoint step", "setpoint", settling_time=(3.3, 2.7, 2.2), overshoot=UNPUBLISHED)
AIRFLOW = _rows(
    "Airflow step",
    "airflow",
    largest_drop=(7.09, 4.51, 2.50),
    settling_time=(5.5, 3.0, 1.67),
    peak_power=(2.81, 2.68, 2.59),
    steady_power=(2.74, 2.66, 2.57),
    steady_cop=(3.76, 3.87, 4.00),
)
MEANS: dict[str, Published] = {
    "adjustments": (8.67, 6.5, 5.0),
    "peak_discharge_pressure": (8.89, 8.81, 8.73),
    "steady_ratio_deviation": (0.0170, 0.0132, 0.0103),
}
ADJUSTMENTS: dict[str, Published] = {
    "-10/35 °C": (None, 4, 4),
    "-10/40 °C": (None, 6, 4),
    "-10/45 °C": UNPUBLISHED,
    "-20/35 °C": UNPUBLISHED,
    "-20/40 °C": (None, 8, 5),
    "-20/45 °C": UNPUBLISHED,
}
TABLES = {
    "transients": [*COLD_START, *SETPOINT, *AIRFLOW],
    "conditions": [
        *_rows("From cold, mean", "operating_conditions", **MEANS),
        *_rows("From 30 °C, mean", "operating_conditions_warm", **MEANS),
        *(
            Row(f"From 30 °C, {label}", "operating_conditions_warm", "adjustments", figures, case)
            for case, (label, figures) in enumerate(ADJUSTMENTS.items())
        ),
    ],
    "ambient": [
        Row(f"{ambient} °C", "ambient_temperatures", row.metric, case=case)
        for row in COLD_START
        for case, ambient in enumerate((0, -5, -10, -15))
    ],
}
TABLE_4 = [
    *_rows(
        "Cold start",
        "cold_start",
        settling_time=(15.0, 10.8, 8.2),
        adjustments=(8, 6, 5),
        mean_abs_error=(6.8, 5.7, 5.0),
    ),
    *_rows("Setpoint step", "setpoint", settling_time=UNPUBLISHED),
    *_rows("Airflow step", "airflow", settling_time=UNPUBLISHED, largest_drop=UNPUBLISHED),
]

Results = Mapping[str, cosim.Result]


def run_all(
    rows: Sequence[Row], controllers: Sequence[str], folders: Sequence[Path], jobs: int
) -> list[Results]:
    """The results on each folder's weights. The rules have none, and run only with the first."""
    learned = [name for name in controllers if name != "rule"]
    return [_run(rows, learned if n else controllers, one, jobs) for n, one in enumerate(folders)]


def _run(rows: Sequence[Row], controllers: Sequence[str], folder: Path, jobs: int) -> Results:
    chosen = entries(controllers, folder / f"{KIND}.safetensors")
    overrides = {"controllers": chosen, "sensors": SENSORS, "sweep.seed": REPEATS, "expect": None}
    results = {}
    for name in dict.fromkeys(row.scenario for row in rows):
        scenario = Path(__file__).with_name(f"{name}.yaml")
        results[name] = cosim.run(scenario, overrides=overrides, jobs=jobs, traces=True)
        for failed in results[name].failed:
            raise cosim.SimulationError(f"{name}: {failed.error}")
    return results


def repeats(results: Results, row: Row, controller: str) -> Array:
    """A row's value in each repeat; NaN where it did not settle."""
    runs = [run for run in results[row.scenario].runs if run.controller == controller]
    if not runs:
        return np.empty(0)
    values = np.array(
        [[run.metrics[row.metric] for run in runs if run.case["seed"] == seed] for seed in REPEATS],
        dtype=float,
    )
    chosen: Array = values.mean(axis=1) if row.case is None else values[:, row.case]
    return chosen * METRICS[row.metric][1]


def table(rows: Sequence[Row], controllers: Sequence[str], trainings: Sequence[Results]) -> str:
    """`rows`, over all repeats of all `trainings`."""
    lines = []
    for row in rows:
        name, _, decimals = METRICS[row.metric]
        values = {
            controller: np.concatenate([repeats(results, row, controller) for results in trainings])
            for controller in controllers
        }
        cells = [
            beside(*pair, decimals) for pair in zip(values.values(), row.published, strict=True)
        ]
        sign = -1 if row.metric.endswith("cop") else 1
        order = ranking({controller: sign * each for controller, each in values.items()})
        lines.append([f"{row.label}: {name}", *cells, order])
    return markdown(["", *controllers, "Best first"], lines)


def ranking(costs: Mapping[str, Array]) -> str:
    """The names by rising cost, with ≈ between those that are within 1% or two standard errors.

    One that did not always settle comes after those that did.
    """
    names = sorted(costs, key=lambda name: (np.isnan(costs[name]).mean(), np.nanmean(costs[name])))
    text = names[0]
    for better, worse in pairwise(names):
        error = math.hypot(*(sem(costs[name], nan_policy="omit") for name in (better, worse)))
        least, next_least = np.nanmean(costs[better]), np.nanmean(costs[worse])
        close = abs(next_least - least) <= max(2 * error, 0.01 * abs(least))
        text += f" ≈ {worse}" if close else f", {worse}"
    return text


def headroom_table(results: Results) -> str:
    """Where the rules come to rest, against the least power that any controller could use."""
    lines = []
    for scenario, condition in (
        ("cold_start", Condition(-20, 300, 40)),
        ("setpoint", Condition(-10, 300, 40)),
        ("airflow", Condition(-10, 550, 40)),
    ):
        best = least_power("co2_heat_pump", condition)
        if best is None:
            raise cosim.SimulationError(f"{condition} is out of reach")
        ends = [run.frame.tail(300) for run in results[scenario].runs if run.controller == "rule"]
        ruled = pd.concat(ends).mean()
        cells = (
            f"{point['compressor_power']:.0f} W at {point['discharge_pressure']:.1f} MPa"
            for point in (ruled, best)
        )
        saving = 1 - best["compressor_power"] / ruled["compressor_power"]
        label = f"{condition.ambient_temperature} °C, {condition.airflow} m³/h, 40 °C"
        lines.append([label, *cells, f"{saving:.1%}"])
    return markdown(["", "rule, last 5 min", "Least steady power", "Saving"], lines)
