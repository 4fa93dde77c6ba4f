"""Without an interface, a signal's unit does not depend on the controller that is being run."""

import pytest
from running import controller, refusal
from specimens import specimen

import cosim


def test_a_plants_limits_and_metrics_are_the_same_for_controllers_in_any_unit():
    plant = {"use": specimen("lag", units={"u": "kW"}), "actuators": {"u": {"max": 2}}}
    laws = [
        controller(lambda time: (5000,), writes={"u": "W"}, name="Watts"),
        controller(lambda time: (5,), writes={"u": "kW"}, name="Kilowatts"),
    ]
    scenario = {"plant": plant, "controllers": laws, "duration": 2, "metrics": {"u": {"max": "u"}}}
    assert [run.metrics["u"] for run in cosim.run(scenario, in_process=True).runs] == [2, 2]


def test_an_input_that_controllers_read_in_two_units_needs_one_of_its_own():
    laws = [
        controller(lambda time, wanted: (wanted,), reads={"wanted": unit}, name=unit)
        for unit in ("degC", "K")
    ]
    scenario = {"plant": specimen("lag"), "controllers": laws, "duration": 2}
    assert "wanted would be in degC for degC and in K" in refusal(**scenario, inputs={"wanted": 40})
    runs = cosim.run(scenario | {"inputs": {"wanted": "40 degC"}}, in_process=True).runs
    assert [run.trace["u"][0] for run in runs] == pytest.approx([40, 313.15])
    assert [run.trace["wanted"][0] for run in runs] == [40, 40]


def test_a_metric_has_one_unit_across_a_sweep():
    plants = [specimen("lag", units={"y": unit}) for unit in ("W", "kW")]
    scenario = {"plant": plants[0], "duration": 2, "inputs": {"u": 1}, "sweep": {"plant": plants}}
    assert "peak would be in W in one run" in refusal(**scenario, metrics={"peak": {"max": "y"}})
    assert cosim.load(scenario | {"metrics": {"peak": {"max": "y", "unit": "W"}}}, in_process=True)
