"""What `cosim falsify` finds against `climate`, in any weather and with restless occupants."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import cosim

RESULTS = Path("results") / "car"
HEADER = ["Requirement", "In any weather", "With setpoint and door too"]
# The dew point stays below about 30 °C, which few places on Earth ever pass.
HUMIDITY = "dampness * min(1, exp((30 degC - ambient_temperature) / 18 K))"
STEADY_SPEED = {
    "extends": "wltc_23",
    "inputs": {
        "vehicle_speed": 50,
        "ambient_humidity": None,
        "dampness": "50 %",
    },
    "signals": {"ambient_humidity": {"formula": HUMIDITY, "unit": "%"}},
    "parameters": {"battery.start_charge": 1},
    "coupling": "held",
}
WEATHER = {
    "inputs.ambient_temperature": "-20..40",
    "inputs.dampness": "10..100 %",
    "inputs.solar_irradiance": "0..900",
    "inputs.vehicle_speed": "0..120",
    "inputs.occupants": "1..4 integer",
}
# Nobody is comfortable at any setpoint or with the door open, so comfort is not asked for there.
RESTLESS = {
    "inputs.cabin_setpoint": {"0 min": 22, "12 min": 22},
    "inputs.door_opening": {"0 min": 0, "15 min": 0, "17 min": 0},
    "inputs.added_moisture": 0,
    "requirements.comfort_reached": None,
    "requirements.comfort_kept": None,
}
OCCUPANTS = {
    "inputs.cabin_setpoint.0 min": "17..28",
    "inputs.cabin_setpoint.12 min": "17..28",
    "inputs.door_opening.15 min": "0..1",
    "inputs.added_moisture": "0..200",
}


def rows(runs: int, seed: int = 0) -> Iterator[list[str]]:
    """The least margin of each requirement in each search. Their reports go to `results/car`."""
    searches = {"weather": (WEATHER, {}), "occupants": (WEATHER | OCCUPANTS, RESTLESS)}
    found = []
    for name, (vary, overrides) in searches.items():
        folder = RESULTS / name
        cosim.falsify(
            STEADY_SPEED,
            vary=vary,
            overrides=overrides,
            runs=runs,
            seed=seed,
            out=folder,
            in_process=True,
        )
        found.append(json.loads((folder / "study.json").read_text("utf-8"))["constraints"])
    for name in found[0]:
        yield [f"`{name}`", *(_margin(one[name]) if name in one else "" for one in found)]


def _margin(worst: Mapping[str, Any]) -> str:
    unit = "" if worst["unit"] in (None, "1") else worst["unit"].removeprefix("delta_")
    margin = f"{worst['margin']:.2g} {unit}".strip()
    return margin if worst["met"] else f"**{margin}**, missed in {worst['missed_trials']}"
