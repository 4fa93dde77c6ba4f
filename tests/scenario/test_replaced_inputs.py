"""An input that only the scenario gives a unit keeps that unit, whatever replaces its value."""

import pytest
from running import controller, refusal
from specimens import specimen

import cosim

THERMOSTAT = controller(lambda time, sp: (sp,), reads={"sp": "degC"})


def heated(**keys):
    """Its y is the setpoint in degC."""
    plant = {"plant": specimen("gain"), "controllers": [THERMOSTAT], "duration": 2}
    return plant | {"inputs": {"sp": "77 degF"}, "metrics": {"y": {"final": "y"}}, **keys}


def loaded(**keys):
    """Its y is the plain number that a plant without units gets."""
    metrics = {"y": {"final": "y"}}
    plant = {"plant": str(specimen("gain")), "duration": 2}
    return plant | {"inputs": {"u": "0.01 kW"}, "metrics": metrics, **keys}


def outcome(scenario, values=None):
    return cosim.run(scenario, overrides=values, in_process=True)


@pytest.mark.parametrize("value", [68, "68 degF", "20 degC", "293.15 K", {0: 50, 1: 68}])
def test_a_setting_is_read_in_the_scenarios_unit_or_converted_to_it(value):
    [run] = outcome(heated(), {"inputs.sp": value}).runs
    assert run.metrics["y"] == pytest.approx(20)
    assert (run.trace["sp"][-1], run.trace.units["sp"]) == (pytest.approx(68), "degF")


def test_so_is_an_entry_of_a_schedule_and_each_of_several_bindings():
    scenario = cosim.load(heated(inputs={"sp": {"0 s": "77 degF", "1 s": 86}}), in_process=True)
    for values in ({"inputs.sp.0 s": "10 degC"}, {"inputs.sp.0 s": 50}):
        [run] = outcome(scenario := scenario.bind(values)).runs
        assert run.trace["u"][[0, -1]] == pytest.approx([10, 30])


def test_a_sweeps_table_has_the_values_that_the_plant_got():
    table = outcome(loaded(sweep={"inputs.u": [0.02, "30 W", "0.04 kW"]})).table
    assert table.attrs["units"]["inputs.u"] == "kW"
    assert [*table["inputs.u"]] == [*table["y"]] == pytest.approx([0.02, 0.03, 0.04])


def test_an_input_that_only_a_sweep_gives_has_the_unit_of_the_first_case():
    table = outcome(loaded(inputs={}, sweep={"inputs.u": ["30 W", "0.04 kW"]})).table
    assert table.attrs["units"]["inputs.u"] == "W"
    assert [*table["inputs.u"]] == [*table["y"]] == pytest.approx([30, 40])


def test_a_bare_number_keeps_the_unit_of_the_scenario_that_it_extends(tmp_path):
    (base := tmp_path / "base.yaml").write_text("inputs: {sp: 77 degF}")
    [run] = outcome(heated(extends=str(base), inputs={"sp": 68})).runs
    assert run.metrics["y"] == pytest.approx(20)


def test_a_quantity_of_another_kind_starts_afresh():
    [run] = outcome(loaded(), {"inputs.u": "3 bar"}).runs
    assert (run.metrics["y"], run.trace.units["u"]) == (3, "bar")


def test_a_table_in_another_unit_needs_a_plant_that_states_its_own(tmp_path):
    (file := tmp_path / "load.csv").write_text("time,u [W]\n0,20\n2,20\n")
    table = {"inputs.u": {"csv": str(file)}}
    with pytest.raises(cosim.InputError, match="in W and replaces a value in kW"):
        outcome(loaded(), table)
    ports = {"u": {"variable": "u", "unit": "kW"}}
    plant = {"use": specimen("gain"), "inputs": ports, "outputs": {"y": "y"}}
    assert outcome(loaded(plant=plant), table).runs[0].metrics["y"] == pytest.approx(0.02)


def test_a_bare_number_in_place_of_celsius_is_not_taken_for_kelvin():
    scenario = loaded(plant=specimen("gain", units={"u": "K"}), inputs={"u": "10 degC"})
    assert "as in 20 degC" in refusal(scenario | {"sweep": {"inputs.u": [290, 20]}})
    assert outcome(scenario, {"inputs.u": 290}).runs[0].metrics["y"] == 290


def test_a_setting_that_a_sweep_would_replace_is_refused():
    scenario = loaded(sweep={"inputs.u": [{"0 s": 1}, {"0 s": 2}]})
    with pytest.raises(cosim.InputError, match=r"the sweep of inputs\.u would replace this"):
        outcome(scenario, {"inputs.u.0 s": 3})
