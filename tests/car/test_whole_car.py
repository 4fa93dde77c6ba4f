"""The whole car: its balances, its robustness, and its parts."""

import shutil
from pathlib import Path

import pytest
import yaml

import cosim
from scripts.car_study import balances, random_runs


def test_refrigerant_water_and_energy_balance_across_all_plants_and_through_every_mode():
    for name, error in balances.errors().items():
        print(f"{name}: {error:.3%}")
        assert error < 0.005


@pytest.mark.parametrize("seed", range(4))
def test_it_runs_in_any_weather_at_any_commands(seed):
    assert random_runs.attempt(seed, coupling="held") is None


@pytest.mark.parametrize(
    "shipped, parameter, value, signal",
    [
        ("battery", "usable_charge", "30 Ah", "usable_energy"),
        ("co2_circuit", "displacement", "3 cm3", "compressor_power"),
    ],
)
def test_a_suppliers_part_takes_the_place_of_the_shipped_one(
    tmp_path, shipped, parameter, value, signal
):
    source = Path(__file__).parents[2] / "fmus" / shipped
    shutil.copy(source.with_suffix(".fmu"), tmp_path / "theirs.fmu")
    entry = yaml.safe_load(source.with_suffix(".yaml").read_text("utf-8")) | {"fmu": "theirs.fmu"}
    entry["parameters"][parameter] = value
    (tmp_path / "theirs.yaml").write_text(yaml.safe_dump(entry), "utf-8")
    brief = {"duration": 30, "requirements": None, "expect": None}
    ours, theirs = (
        cosim.run("wltc_-7", plant=plant, overrides=brief, in_process=True).runs[0].trace[signal]
        for plant in (None, tmp_path / "theirs.yaml")
    )
    assert 0 < theirs[-1] < 0.8 * ours[-1]
