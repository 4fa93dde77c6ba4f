"""A metric that reads a counter gives what was counted in its span."""

import copy

import pytest
from running import controller, run
from specimens import specimen

import cosim
from cosim.scenario.reading import catalog, yaml


def in_span(metric, span, scenario):
    entry = {"max": 1000, **span}
    found = cosim.run(scenario | {"expect": {"*": {metric: entry}}}, in_process=True).runs[0]
    return [value for name, value in found.metrics.items() if name.startswith(metric)][-1]


def clamped(between, period, **keys):
    law = controller(lambda t: (2 * (between[0] <= t < between[1]),), period, writes={"u": "1"})
    plant = {"use": specimen("lag"), "actuators": {"u": {"max": 1}}}
    return {"plant": plant, "controllers": [law], "duration": 300, **keys}


@pytest.mark.parametrize("period", [0.1, 100])
@pytest.mark.parametrize("keys", [{}, {"sample_period": 60, "warm_up": 100}])
@pytest.mark.parametrize(
    ("span", "seconds"),
    [
        ({}, 100),
        ({"from": 200}, 0),
        ({"to": 100}, 0),
        ({"to": 110}, 10),
        ({"from": 150.25, "to": 250}, 49.75),
    ],
)
def test_clamped_time_is_that_of_the_span(span, seconds, keys, period):
    found = in_span("time_clamped", span, clamped((100, 200), period, **keys))
    assert found == pytest.approx(seconds, abs=0)


@pytest.mark.parametrize("sample_period", [1, 20])
def test_the_column_holds_the_time_that_has_passed(sample_period):
    trace = run(**clamped((-100, 100), 100, warm_up=30, sample_period=sample_period)).trace
    assert list(trace["time_clamped"]) == list(trace.time.clip(0, 100))


@pytest.mark.parametrize(
    ("span", "seconds"),
    [({}, 8), ({"to": 1}, 1), ({"from": 3, "to": 10}, 0), ({"from": 10}, 5), ({"from": 15}, 0)],
)
@pytest.mark.parametrize("warm_up", [0, 5])
def test_interventions_are_those_of_the_span(span, seconds, warm_up):
    path = catalog.shipped("plant")["co2_heat_pump"]
    plant = copy.deepcopy(yaml.read(path).data) | {"fmu": str(path.with_suffix(".fmu"))}
    del plant["outputs"]["discharge_temperature"]  # so that a schedule can trip the protection
    scenario = {
        "extends": "cold_start_-20",
        "controllers": ["pi"],
        "duration": 20,
        "warm_up": warm_up,
        "plant": plant,
        "inputs": {"discharge_temperature": {0: 140, 3: 90, 10: 140, 15: 90}},
    }
    assert in_span("protection_interventions", span, scenario) == seconds
