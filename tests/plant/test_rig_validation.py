"""`python -m scripts.validate rig`, on points that are made up here."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner
from plant.fluid_oracle import props_si

from scripts.validate import rig
from scripts.validate.__main__ import main

POINTS = {
    "ambient_temperature [degC]": [35, 25, 35],
    "inlet_temperature [degC]": [27, 22, 27],
    "inlet_wet_bulb [degC]": [19.5, 22, None],
    "airflow [m3/h]": [450, 400, 450],
    "outdoor_airflow [m3/h]": [4400, 4000, 4400],
    "charge [kg]": [0.65, 0.75, 0.65],
    "compressor_speed [rpm]": [4500, 3500, 4500],
    "suction_pressure [MPa]": [3.5, 3.5, 3.5],
    "discharge_pressure [bar]": [95, 82, 95],
    "suction_temperature [degC]": [30, 2, 30],
    "discharge_temperature [degC]": [120, 80, 120],
    "internal_exchanger_inlet [degC]": [38, 29, 38],
    "internal_exchanger_outlet [degC]": [None, 28.6, 30],
    "compressor_power [W]": [1, 1, 1],
    "cooling_capacity [W]": [1, 1, 1],
    "supply_temperature [degC]": [1, 1, 1],
}


@pytest.fixture
def file(tmp_path):
    pd.DataFrame(POINTS).to_csv(tmp_path / "points.csv", index=False)
    return tmp_path / "points.csv"


def test_each_point_is_run_under_its_own_conditions(file):
    points = rig.read_points(file)
    assert points.inlet_dew_point.tolist() == pytest.approx([15.6, 22], abs=0.15)  # by a chart
    assert points.internal_exchanger_used.tolist() == [1, 0]
    assert rig.predict(points).discharge_pressure.tolist() == pytest.approx([9.5, 8.2], abs=0.01)


def test_known_errors_come_out_as_the_scores(file):
    table = pd.DataFrame(POINTS)
    model = rig.predict(rig.read_points(file)).reindex(table.index).ffill()
    table["compressor_power [W]"] = model.compressor_power / [1.02, 0.96, 1]
    table["cooling_capacity [W]"] = model.cooling_capacity / 1.1
    table["supply_temperature [degC]"] = model.supply_temperature + pd.Series([1, -7, 0])
    table.to_csv(file, index=False)
    done = CliRunner().invoke(main, ["rig", str(file)])
    expected = {"power": 0.03, "capacity": 0.1, "supply": 5, "points": 2}
    assert json.loads(done.stdout) == pytest.approx(expected, rel=1e-3)
    assert "points.csv:4: a value is missing" in done.stderr


def test_the_compressor_is_no_better_than_the_measured_one(file):
    recorded = ["compressor.mass_flow", "internal_exchanger.suction_enthalpy"]
    for _, end in rig.predict(rig.read_points(file), {"record": recorded}).iterrows():
        flow, enthalpy = end[recorded]
        entropy = props_si("S", "P", end.suction_pressure * 1e6, "H", enthalpy, "CO2")
        ideal = props_si("H", "P", end.discharge_pressure * 1e6, "S", entropy, "CO2") - enthalpy
        assert 0.52 < flow * ideal / end.compressor_power < 0.67
