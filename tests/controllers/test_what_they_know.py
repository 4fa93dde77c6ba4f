"""The shipped controllers read the air that is delivered, and know nothing before it comes."""

import json

import numpy as np
import pytest
from cosim_controllers.mpc.blower import Blower, Demand, Trend
from cosim_controllers.signals import ACTUATORS
from ruamel.yaml import YAML

import cosim
from cosim.scenario.reading.catalog import shipped

READERS = ["fnn", "bfnn", "pi", "mpc"]
PLANTS = ["co2_heat_pump", "co2_heat_pump_large"]
STEP = 100  # s
BRIEF = {"warm_up": 200, "duration": 130}
LAGGING = Blower(share=0.5, persistence=0.8)


def runs(controllers=READERS, airflow=None, **keys):
    scenario = {
        "plant": "co2_heat_pump",
        "controllers": controllers,
        "warm_up": 600,
        "duration": 400,
        "inputs": {
            "ambient_temperature": -10,
            "supply_setpoint": 40,
            "airflow": airflow or {0: 300, STEP: 450},
        },
    }
    found = cosim.run(scenario | keys, in_process=True).runs
    assert not any(run.error for run in found)
    return found


def commands(run, until):
    return np.array([run.trace[name][:until] for name in ACTUATORS])


@pytest.mark.parametrize("plant", PLANTS)
def test_the_plants_tell_the_air_that_the_blower_delivers(plant):
    (run,) = runs(["rule"], plant=plant, warm_up=0)
    since = (run.trace.time - STEP).clip(min=0)
    expected = 450 - 150 * np.exp(-since / 40)
    assert run.trace["delivered_airflow"] == pytest.approx(expected, abs=0.05)


def test_no_controller_moves_before_the_air_does():
    keys = BRIEF | {"coupling": "held"}  # so that both runs read the plant at the same times
    rising, falling = (runs(airflow={0: 400, STEP: to}, **keys) for to in (550, 300))
    for up, down in zip(rising, falling, strict=True):
        assert commands(up, STEP + 10) == pytest.approx(commands(down, STEP + 10)), up.controller
        assert up.trace["compressor_speed"][-1] > down.trace["compressor_speed"][-1] + 300


def test_a_sensor_on_the_airflow_acts_on_what_they_read():
    def stuck(signal):
        return runs(sensors={signal: {"faults": [{"kind": "stuck", "from": 10}]}}, **BRIEF)

    both = stuck("airflow"), stuck("delivered_airflow")
    for exact, old, new in zip(runs(**BRIEF), *both, strict=True):
        assert np.array_equal(commands(old, None), commands(new, None))
        assert old.trace["compressor_speed"][-1] < exact.trace["compressor_speed"][-1] - 100


def test_on_a_plant_that_tells_only_the_demand_they_allow_for_the_blower(tmp_path):
    source = shipped("plant")["co2_heat_pump"]
    plant = YAML(typ="safe").load(source)
    del plant["outputs"]["delivered_airflow"]
    path = tmp_path / "plant.yaml"
    path.write_text(json.dumps(plant | {"fmu": str(source.with_name(plant["fmu"]))}))
    for run in runs(plant=str(path), duration=600):
        assert run.trace["delivered_airflow"][STEP] == 450
        assert run.metrics["settling_time"] is not None
        if run.controller in ("pi", "mpc"):
            assert abs(run.trace["supply_temperature"] - 40).max() < 1


def test_mpc_keeps_its_larger_first_move_after_an_airflow_step():
    inputs = {
        "ambient_temperature": -10,
        "airflow": {0: 300, 10: 450},
        "supply_setpoint": {0: 35, 300: 43},
    }
    (run,) = runs(["mpc"], inputs=inputs, duration=310)
    assert np.diff(run.trace["compressor_speed"])[299] == pytest.approx(800, abs=1)


@pytest.mark.parametrize(("share", "persistence"), [(0.0, 0.0), (0.5, 0.8), (0.9, 0.1)])
def test_training_finds_how_the_blower_moves(share, persistence):
    readings = np.r_[[300.0] * 3, 500 - 200 * persistence ** np.arange(20)][None]
    means = readings[:, :-1] + share * np.diff(readings)
    found = Blower.fitted(readings, means)
    assert (found.share, found.persistence) == pytest.approx((share, persistence))


def followed(follower, readings):
    for reading in readings:
        follower.update(reading)
    return follower.ahead(60)


@pytest.mark.parametrize(
    ("readings", "end"),
    [
        ([300, 300, 340], 500),
        ([300, 300, 340, 372], 500),
        ([300, 300, 400, 450], 500),  # a faster blower
        ([300, 300, 500, 500], 500),  # none at all
        ([300, np.nan, 300, 300], 300),
    ],
)
def test_the_trend_tells_where_the_airflow_ends(readings, end):
    assert followed(Trend(LAGGING), readings)[-1] == pytest.approx(end, abs=1)


def test_noise_is_seldom_taken_for_a_trend():
    trend, noise = Trend(LAGGING), np.random.default_rng(0).normal(0, 6, 300)
    ends = [followed(trend, [300 + each])[-1] for each in noise]
    assert np.std(ends[50:]) < 2 * 6  # to follow every change would make it 6.4 times the noise


def test_the_demand_gives_the_forecast_that_the_trend_gives_a_period_later():
    from_demand = followed(Demand(LAGGING), [300, 500, 500])
    assert from_demand == pytest.approx(followed(Trend(LAGGING), [300, 300, 340]), abs=0.2)
