"""Actuators that can be off, the time spent clamped, and a protection that sees only a part."""

import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running import controller, refusal, run
from specimens import specimen

import cosim
from cosim.scenario.reading import catalog, yaml

LIMITS = {"min": 2000, "max": 7000, "off": "0 rpm", "start": 2000, "rate": 300}
SPEED = {"compressor_speed": "rpm"}


def commanded(commands, unit="rpm", start=lambda *_: None, period=10, **limits):
    """The run in which a controller gives one command in each period."""
    plant = {"use": specimen("lag", units={"u": "rpm"}), "actuators": {"u": LIMITS | limits}}
    law = controller(
        lambda time: (commands[round(time / period)],), period, writes={"u": unit}, start=start
    )
    duration = period * (len(commands) - 1)
    return run(plant=plant, controllers=[law], duration=duration, sample_period=period)


@pytest.mark.parametrize(
    ("commands", "applied", "clamped"),
    [
        ([7000, 7000, 0, 0, 7000, 7000], [2300, 2600, 0, 0, 2000, 2300], 0),
        ([-50, 1, 1999, 0], [0, 2000, 2000, 0], 20),
        ([9000, 9000, 9000], [2300, 2600, 2900], 20),
    ],
)
def test_an_actuator_stops_at_once_and_restarts_at_its_minimum(commands, applied, clamped):
    only = commanded(commands)
    assert list(only.trace["u"]) == applied
    assert only.metrics["time_clamped"] == clamped
    assert any("u was clamped" in note for note in only.notes) == bool(clamped)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([-1, 0, 1, 2000, 2500, 7000, 8000]), min_size=2, max_size=8))
def test_it_is_off_when_told_so_and_otherwise_within_its_range(commands):
    only = commanded(commands, period=100)
    for command, applied in zip(commands, only.trace["u"], strict=True):
        assert applied == 0 if command <= 0 else 2000 <= applied <= 7000
    assert only.metrics["time_clamped"] == 100 * sum(x in (1, 8000) for x in commands[:-1])


def test_off_may_lie_on_either_side_of_the_range():
    assert list(commanded([0, 5000]).trace["u"]) == [0, 2000]
    assert list(commanded([9000, 8000, 0], off=9000).trace["u"]) == [9000, 7000, 6700]


def test_a_controller_is_told_the_off_position_in_its_own_unit():
    told = {}
    only = commanded([10, 10], "rev/s", lambda _, context: told.update(context.limits), off=600)
    assert (told["u"].off, told["u"].min) == pytest.approx((10, 100 / 3))
    assert list(only.trace["u"]) == [600, 600]


def test_off_within_the_range_is_refused():
    plant = {"use": specimen("lag"), "actuators": {"u": {"min": -1, "max": 1, "off": 0}}}
    assert "off (0) is within the range" in refusal(plant=plant, duration=1, inputs={"u": 0})


def test_clamped_time_counts_once_and_without_the_warm_up():
    plant = {"use": specimen("costless"), "actuators": {"u1": {"max": 1}, "u2": {"min": 0}}}
    law = controller(lambda t: (2 * (t < 4), -(2 <= t < 7)), 1, writes={"u1": "1", "u2": "1"})
    inputs = {f"u{n}": 0 for n in range(3, 8)}
    only = run(plant=plant, controllers=[law], inputs=inputs, duration=9, warm_up=5)
    assert only.metrics["time_clamped"] == 7
    assert [note.split(" for ")[1][:3] for note in only.notes] == ["4 s", "5 s"]


def heat_pump(step, without=(), period=10, **keys):
    """A run of the shipped heat pump, with some of its signals hidden."""
    path = catalog.shipped("plant")["co2_heat_pump"]
    ports = yaml.read(path).data
    plant = copy.deepcopy(ports) | {"fmu": str(path.with_suffix(".fmu"))}
    plant["actuators"] = {"compressor_speed": keys.pop("limits", {})}
    for name in without:
        side = "outputs" if name in ports["outputs"] else "inputs"
        del plant[side][name]
        if side == "inputs":
            plant.setdefault("parameters", {})[name] = 75
    overrides = {"plant": plant, "duration": "10 min", "expect": None} | keys
    law = controller(step, period, writes=SPEED)
    only = cosim.run("cold_start_-20", controllers=law, overrides=overrides, in_process=True)["Law"]
    assert only.error is None, only.error
    return only


def test_a_thermostat_stops_the_shipped_compressor():
    only = heat_pump(lambda time: (4000 * (time < 60),), duration=120)
    assert set(only.trace["compressor_speed"][60:]) == {0}
    assert only.trace["compressor_power"][-1] == pytest.approx(0, abs=1)


@pytest.mark.parametrize(
    ("limits", "speeds"), [({"min": 0, "start": 600}, [0, 0]), ({"off": False}, [2000, 2000])]
)
def test_a_plant_may_do_without_the_off_position(limits, speeds):
    only = heat_pump(lambda _: (0,), duration=10, limits=limits)
    assert list(only.trace["compressor_speed"][::10]) == speeds


def test_a_range_that_reaches_zero_is_left_at_the_rate():
    only = heat_pump(lambda _: (0,), duration=10, limits={"min": 0})
    assert list(only.trace["compressor_speed"][::10]) == [1200, 900]


@pytest.mark.parametrize(("command", "speed"), [(0, 0), (2000, 2000)])
def test_the_protection_neither_restarts_nor_stops_the_compressor(command, speed):
    sensors = {"discharge_pressure": {"bias": 20}, "discharge_temperature": {"bias": 200}}
    only = heat_pump(lambda _: (command,), duration=30, sensors=sensors)
    assert only.metrics["protection_interventions"] == 30
    assert set(only.trace["compressor_speed"]) == {speed}


@pytest.mark.parametrize(
    "without", [["discharge_temperature"], ["discharge_temperature", "eev1_opening"]]
)
def test_the_pressure_is_protected_on_a_plant_that_shows_no_temperature(without):
    only = heat_pump(lambda _: (7000,), without)
    assert only.metrics["protection_interventions"] > 0
    assert np.max(only.trace["discharge_pressure"]) < 10
    assert "the protection does without discharge_temperature, which this run lacks" in only.notes


def test_the_temperature_is_protected_on_a_plant_that_shows_no_pressure():
    sensors = {"discharge_temperature": {"bias": 80}}
    only = heat_pump(lambda _: (7000,), ["discharge_pressure"], sensors=sensors)
    assert only.metrics["protection_interventions"] > 0
    assert np.max(only.trace["discharge_temperature_measured"]) < 136


def test_any_controller_may_do_without_a_signal():
    reads = {"spare": "K", "y": "1"}
    law = controller(
        lambda _, spare, y: (7 if spare is None else spare,), 1, reads, optional="spare"
    )
    scenario = {"plant": specimen("lag"), "controllers": [law], "duration": 1}
    assert run(**scenario).trace["u"][0] == 7
    assert run(**scenario, inputs={"spare": "0 degC"}).trace["u"][0] == 273.15
