"""Makes fmus/cabin_learned.yaml and its FMU: python scripts/learn_cabin.py

The physical cabin and its HVAC unit go through random drives, and `identify` learns from their
results as it would from a user's. The coupled scenario is not among them: it is the final test.
"""

import re
import tempfile
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

import cosim
from cosim.identify import identify

PLANT = Path(__file__).parent.parent / "fmus" / "cabin_learned.yaml"
DRIVES = 80
DURATION = 3600  # s
COUPLED = "cabin_cold_start_-20"
COMPARED = (
    "cabin_temperature",
    "front_feet_temperature",
    "windshield_temperature",
    "cabin_dew_point",
)


# The humidity follows from the dew point, and the first dew point from the weather. Both are exact
# by Magnus's formula, so neither is left to the fit.
MAGNUS = "17.625 * {0} / (243.04 + {0})"
FORMULAS = f"""signals:  # Magnus's formula
  cabin_humidity:
    formula: 100 * exp({MAGNUS.format("cabin_dew_point")} - {MAGNUS.format("cabin_temperature")})
    unit: "%"
  ambient_exponent:
    formula: log(max(ambient_humidity, 0.1) / 100) + {MAGNUS.format("ambient_temperature")}
    unit: "1"
  ambient_dew_point:
    formula: 243.04 * ambient_exponent / (17.625 - ambient_exponent)
    unit: degC
"""


def drive(ambient: float, random: np.random.Generator) -> dict[str, Any]:
    """A scenario that starts soaked, in which every input changes on its own schedule."""
    parked = int(random.choice([DURATION, 10 * int(random.integers(120, 270))], p=[0.7, 0.3]))

    def steps(low: float, high: float, hold: int, zero: float = 0.0) -> dict[str, float]:
        """Values that hold for about `hold` seconds. The share `zero` of them is 0."""
        times = np.cumsum([0, *10 * random.integers(3, hold // 5, 60)])
        return {
            f"{time} s": round(random.uniform(low, high), 2) * (random.random() >= zero)
            for time in times[times < parked]
        }

    off = {f"{parked} s": 0} if parked < DURATION else {}
    supply = 30 - 0.8 * ambient  # about what keeps a cabin comfortable
    drift = {"ramp_to": ambient + random.uniform(-4, 4), "over": 600}
    return {
        "plant": {"hvac": "hvac", "cabin": "cabin"},
        "duration": DURATION,
        "sample_period": 5,
        "step": 5,
        "inputs": {
            "ambient_temperature": {"0 s": ambient, f"{DURATION // 2} s": drift},
            "ambient_humidity": round(random.uniform(20, min(95, 130 - 2 * ambient))),
            "solar_irradiance": steps(0, 1000, 1500, zero=0.5),
            "vehicle_speed": steps(0, 130, 600, zero=0.2) | off,
            "occupants": {time: round(n) for time, n in steps(-0.4, 4.4, 1800).items()} | off,
            "added_moisture": steps(0, 200, 1200, zero=0.8) | off,
            "blower_speed": steps(0.25, 1, 700) | off,
            "supply_setpoint": steps(max(supply - 25, 4), min(max(supply + 30, 25), 80), 500),
            "recirculation": steps(0, 1, 1000, zero=0.25),
            "vent_distribution": steps(0, 1, 1500, zero=0.4),
            "drying": steps(1, 1, 1200, zero=0.8),
        },
    }


def learn(folder: Path) -> None:
    """Run the drives, fit, and write the plant."""
    random = np.random.default_rng(0)
    files = [folder / f"drive_{number:02}.csv" for number in range(DRIVES)]
    for file, ambient in zip(files, np.linspace(-28, 44, DRIVES).tolist(), strict=True):
        (run,) = cosim.run(drive(ambient, random), in_process=True).runs
        if run.error or run.trace is None:
            raise click.ClickException(f"{file.stem}: {run.error}")
        header = [f"{name} [{run.trace.units[name]}]".removesuffix(" []") for name in run.frame]
        run.frame.to_csv(file, header=header, index=False)
    states = [name for name in cosim.describe_plant("cabin").outputs if "humid" not in name]
    result = identify(files, states=states, interface="cabin", progress=click.echo)
    result.write_plant(PLANT, platforms=["all"])
    start = "{signal: ambient_dew_point}"
    text = re.sub("(?<=cabin_dew_point_start: ).*", start, PLANT.read_text("utf-8"))
    cosim.OutputFile(PLANT).write(text + FORMULAS)
    free_run, one_step = result.metrics["free_run"], result.metrics["one_step"]
    errors = pd.DataFrame(free_run["states"]).T.assign(unit=pd.Series(result.metrics["units"]))
    click.echo(errors[["unit", "rmse", "largest"]].to_string(float_format="%.3g"))
    click.echo(
        f"NRMSE, held out: free run {free_run['nrmse']:.2%}, one step {one_step['nrmse']:.2%}"
    )


def compare() -> None:
    """The learned cabin against the physical one, each in the closed loop."""
    physical, learned = (
        cosim.run(COUPLED, plant=plant, controllers="rule")["rule"] for plant in ("cabin", PLANT)
    )
    for name in COMPARED:
        errors = learned.frame[name] - physical.frame[name]
        click.echo(
            f"{name}: RMSE {np.sqrt((errors**2).mean()):.2f} K, largest {errors.abs().max():.2f} K"
        )
    for name in ("time_to_comfort", "time_fogged", "energy"):
        click.echo(f"{name}: {learned.metrics[name]} learned, {physical.metrics[name]} physical")
    click.echo("\n".join(learned.notes))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        learn(Path(scratch))
    compare()
