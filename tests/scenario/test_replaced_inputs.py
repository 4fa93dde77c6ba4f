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


def test_it_is_the_first_case_that_states_one():
    table = outcome(loaded(inputs={"u": 0}, sweep={"inputs.u": [0, "1 kW", "1000 W"]})).table
    assert [*table["y"]] == pytest.approx([0, 1, 1])


def test_an_extension_may_change_the_unit_unless_a_plant_has_counted_on_it(tmp_path):
    (base := tmp_path / "base.yaml").write_text("inputs: {sp: 77 degF, u: 0 W}")
    child = heated(extends=str(base), inputs={"sp": "20 degC", "u": None})
    for values, expected in (({}, 20), ({"inputs.sp": 30}, 30), ({"inputs.sp": "50 degF"}, 10)):
        [run] = outcome(child, values).runs
        assert (run.metrics["y"], run.trace.units["sp"]) == (pytest.approx(expected), "degC")
    for values in ({}, {"inputs.u": 3}, {"inputs.u": "3 kW"}):
        with pytest.raises(cosim.InputError, match="in kW and replaces a value in W"):
            outcome(loaded(extends=str(base), inputs={"sp": None, "u": "1 kW"}), values)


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


@pytest.mark.parametrize("section, name", [("inputs", "u"), ("parameters", "gain")])
def test_a_bare_number_is_not_taken_for_kelvin_far_below_the_fmus_own(section, name):
    plant = specimen("gain", units={name: "K"}, starts={name: 293.15})
    scenario = loaded(plant=plant, inputs={"u": 1})
    assert "35 K is not plausible" in refusal(scenario | {section: {name: 35}})
    assert outcome(scenario | {section: {name: "35 K"}}).runs[0].metrics["y"] == 35


@pytest.mark.parametrize("section, name", [("inputs", "u"), ("parameters", "gain")])
@pytest.mark.parametrize(
    "unit, old, doubtful, plain",
    [("W", "1 kW", 2, 500), ("K", "20 degC", 35, 300), ("degC", "77 degF", 68, 30)],
)
def test_a_bare_number_that_looks_like_the_replaced_unit_is_refused_on_every_path(
    tmp_path, section, name, unit, old, doubtful, plain
):
    plant = str(specimen("gain", units={name: unit}, starts={name: plain}))
    path = f"{section}.{name}"
    scenario = loaded(plant=plant, inputs={"u": 1}) | {section: {name: old}}
    (base := tmp_path / "base.yaml").write_text(f"{section}: {{{name}: {old}}}")

    def ways(value):
        yield lambda: outcome(scenario, {path: value})
        yield lambda: outcome(scenario | {"sweep": {path: [plain + 1, value]}})
        yield lambda: outcome(scenario | {"extends": str(base), section: {name: value}})
        yield lambda: outcome(cosim.load(scenario).bind({path: plain + 1}).bind({path: value}))
        if section == "parameters":
            inner = scenario | {"plant": {"use": plant, section: {name: old}}, section: {}}
            yield lambda: outcome(inner, {path: value})
            yield lambda: outcome(inner, {f"plant.{path}": value})

    for way in ways(doubtful):
        with pytest.raises(cosim.InputError, match=f"in {unit} here, but this replaces {old}"):
            way()
    assert {way().runs[-1].metrics["y"] for way in ways(plain)} == {plain}
