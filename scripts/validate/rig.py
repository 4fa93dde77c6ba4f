"""The reversible circuit beside the steady points of a CO₂ air conditioner on a bench."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np
import pandas as pd

import cosim
from scripts.validate.columns import read_column

if TYPE_CHECKING:
    from cosim.studies.calibration.result import Calibration

BENCH = Path(__file__).with_name("bench.yaml")
GIVEN = {  # path: column, unit
    "inputs.ambient_temperature": ("ambient_temperature", "degC"),
    "inputs.inlet_temperature": ("inlet_temperature", "degC"),
    "inputs.cabin_dew_point": ("inlet_dew_point", "degC"),
    "inputs.airflow": ("airflow", "m3/h"),
    "inputs.compressor_speed": ("compressor_speed", "rpm"),
    "inputs.pressure_setpoint": ("discharge_pressure", "MPa"),
    "parameters.fan_airflow": ("outdoor_airflow", "m3/h"),
    "parameters.charge": ("charge", "g"),
    "parameters.internal_exchanger_used": ("internal_exchanger_used", "1"),
}
SCORED = {"compressor_power": "W", "cooling_capacity": "W", "supply_temperature": "degC"}
# Without these the fit could reach the right capacity by a wrong cycle.
ALSO_FITTED = {
    "suction_pressure": "MPa",
    "discharge_temperature": "degC",
    "internal_exchanger_inlet": "degC",
}
SIGNALS = {"internal_exchanger_inlet": "outdoor_coil.temperature[1]"}  # where the names differ
UNITS = dict(GIVEN.values()) | SCORED | ALSO_FITTED
RANGES = {  # in SI units
    "compressor_efficiency": (0.5, 0.8),
    "blow_by": (1e-8, 1.5e-7),
    "shell_loss": (0.5, 10.0),
    "suction_quality": (0.88, 1.0),
    "internal_transfer": (2000.0, 15000.0),
    "indoor_air_conductance": (150.0, 600.0),
    "indoor_film_conductance": (400.0, 2000.0),
    "outdoor_air_conductance": (400.0, 2000.0),
    "accumulator_volume": (5e-4, 1.2e-3),
}
STEPS = 12  # the budget of a fit, in sets of slopes
AMBIENT_SPREAD = 2.0  # K; points this near to an ambient temperature belong to it


def read_points(file: Path) -> pd.DataFrame:
    """The file's points in `UNITS`. Those that lack a given or a scored value are left out."""
    table = cosim.read_table(file)

    def column(name: str, unit: str = "degC") -> pd.Series:
        return read_column(file, table, name, unit)

    # A bypassed exchanger cools by under 1 K. Where a sensor is missing, its other side tells.
    warm_end = column("internal_exchanger_inlet")
    cooling = (warm_end - column("internal_exchanger_outlet")).abs()
    used = (cooling > 1).where(cooling.notna(), warm_end - column("suction_temperature") < 15)
    derived = {
        "inlet_dew_point": _dew_point(column("inlet_temperature"), column("inlet_wet_bulb")),
        "internal_exchanger_used": used.astype(float).where(warm_end.notna()),
    }
    points = pd.DataFrame(
        {name: derived[name] if name in derived else column(name, UNITS[name]) for name in UNITS}
    )
    complete = points.drop(columns=list(ALSO_FITTED)).notna().all(axis=1)
    for row in points.index[~complete]:
        click.echo(f"{file}:{table.line(row)}: a value is missing; left out", err=True)
    if not complete.any():
        raise cosim.InputError(f"{file}: no point has all its values; fill in the empty cells")
    return points[complete]


def _dew_point(dry_bulb: pd.Series, wet_bulb: pd.Series) -> pd.Series:
    """By the psychrometer's equation at sea level, and Magnus' formula as the plant has it."""
    vapour = 610.94 * np.exp(17.625 * wet_bulb / (wet_bulb + 243.04)) - 66.7 * (dry_bulb - wet_bulb)
    exponent = np.log(vapour / 610.94)
    return 243.04 * exponent / (17.625 - exponent)


def at_ambient(points: pd.DataFrame, ambient: float | None) -> pd.Series:
    """Which points were measured at this ambient temperature; none for None."""
    if ambient is None:
        return pd.Series(False, points.index)
    near = (points.ambient_temperature - ambient).abs() < AMBIENT_SPREAD
    if near.all() or not near.any():
        raise cosim.InputError(
            f"--hold-out {ambient:g}: all points or none are there; name another"
        )
    return near


def predict(points: pd.DataFrame, values: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """The circuit's steady state at each point, with the shipped parameters or these `values`."""
    cases = [
        {path: f"{point[name]} {unit}" for path, (name, unit) in GIVEN.items()}
        for point in points.to_dict("records")
    ]
    overrides = {**(values or {}), "sweep": {"cases": cases}}
    result = cosim.run(BENCH, overrides=overrides, traces=True)
    for failed in result.failed:
        raise click.ClickException(str(failed.error))
    return pd.DataFrame([run.frame.iloc[-1] for run in result.runs], points.index)


def score(points: pd.DataFrame, values: Mapping[str, Any] | None = None) -> dict[str, float]:
    """The mean relative errors of power and capacity, and the supply air's RMSE in K."""
    error = predict(points, values)[list(SCORED)] - points[list(SCORED)]
    relative = (error / points[list(SCORED)].replace(0, np.nan)).abs()  # a 0 is a missing value
    return {
        "power": float(relative.compressor_power.mean()),
        "capacity": float(relative.cooling_capacity.mean()),
        "supply": float(np.sqrt((error.supply_temperature**2).mean())),
        "points": len(points),
    }


def fit(points: pd.DataFrame, out: Path | None, jobs: int | None) -> "Calibration":
    """Fit the parameters in `RANGES`, from the middle of each, so that no earlier fit leaks in."""
    ranges = {f"parameters.{name}": ends for name, ends in RANGES.items()}
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "points.csv"
        points.rename(columns=lambda name: f"{name} [{UNITS[name]}]").to_csv(table, index=False)
        return cosim.calibrate(
            BENCH,
            to=table,
            steady=True,
            drive={path: name for path, (name, _) in GIVEN.items()},
            match={SIGNALS.get(name, name): name for name in SCORED | ALSO_FITTED},
            vary={path: f"{low}..{high}" for path, (low, high) in ranges.items()},
            overrides={path: (low + high) / 2 for path, (low, high) in ranges.items()},
            runs=STEPS * (len(ranges) + 1) * len(points),
            out=out,
            jobs=jobs,
        )
