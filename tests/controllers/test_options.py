"""The options of the shipped controllers take units."""

import numpy as np
import pytest

import cosim

PI = {
    "gain": (180, "180 rpm/K"),
    "reset_time": (15, "0.25 min"),
    "pressure": (7.5, "75 bar"),
    "pressure_slope": (0.1, "1 bar/K"),
    "pressure_gain": (2, "0.2 steps/bar"),
    "pressure_reset_time": (30, "0.5 min"),
    "feedforward": (0.01, "0.01 steps/rpm"),
    "airflow_lag": (30, "0.5 min"),
    "airflow_lead": (6, "0.1 min"),
}
THERMOSTAT = {"reset_time": (120, "2 min"), "coldest": (10, "50 degF"), "hottest": (40, "313.15 K")}


@pytest.mark.parametrize(("name", "options"), [("pi", PI), ("cabin_thermostat", THERMOSTAT)])
def test_a_value_in_any_unit_acts_as_the_bare_number(name, options):
    def speeds(values):
        entry = {"use": name, "options": dict(zip(options, values, strict=True))}
        loops = {"controllers": [entry]} if name == "pi" else {"always": [entry]}
        scenario = {"extends": "cabin_cold_start_-20", "duration": 400, "controllers": ["pi"]}
        (run,) = cosim.run(scenario | loops, in_process=True).runs
        return run.trace["compressor_speed"]

    bare, with_units = map(speeds, zip(*options.values(), strict=True))
    assert np.ptp(bare) > 1000
    assert with_units == pytest.approx(bare)
