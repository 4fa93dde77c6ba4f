"""What interfaces connect by themselves, and the spare outputs of a controller that is an FMU."""

import copy
import json

import pytest
from running import controller, refusal, run
from specimens import specimen

import cosim
from cosim.scenario.reading import catalog, yaml

MIXING = "ambient_temperature + recirculation * (front_feet_temperature - ambient_temperature)"


def cabin(**overrides):
    overrides = {"duration": "5 min", "inputs.recirculation": 0.8, "expect": None} | overrides
    result = cosim.run(
        "cabin_cold_start_-20", controllers="pi", overrides=overrides, in_process=True
    )
    return result["pi"]


def test_recirculated_air_reaches_the_heat_pump_without_a_formula():
    plain = cabin()
    by_hand = cabin(signals={"inlet_temperature": {"formula": MIXING, "unit": "degC"}})
    assert plain.metrics == by_hand.metrics
    assert plain.trace["inlet_temperature"][-1] > -15
    assert set(cabin(**{"inputs.inlet_temperature": -5}).trace["inlet_temperature"]) == {-5}


def test_a_cabin_without_zones_recirculates_its_mean_air():
    path = catalog.shipped("plant")["cabin"]
    zoneless = yaml.read(path).data | {"fmu": str(path.with_suffix(".fmu"))}
    zoneless["outputs"] = {"cabin_temperature": "cabin_temperature"}
    trace = cabin(**{"plant.cabin": zoneless}).trace
    assert trace["inlet_temperature"] == pytest.approx(-4 + 0.8 * trace["cabin_temperature"])


def test_a_heat_pump_that_cannot_take_recirculated_air_says_so():
    path = catalog.shipped("plant")["co2_heat_pump"]
    pump = copy.deepcopy(yaml.read(path).data) | {"fmu": str(path.with_suffix(".fmu"))}
    del pump["inputs"]["inlet_temperature"]
    pump["parameters"]["inlet_temperature"] = -20
    notes = cabin(**{"plant.heat_pump": pump, "duration": 10}).notes
    assert "plant 'heat_pump' does not take the input inlet_temperature" in notes


@pytest.fixture
def blower(tmp_path):
    """Makes plants whose interface has an output that falls back on an input."""

    def plant(outputs, unit="m3/h"):
        (tmp_path / "blower.yaml").write_text(
            "inputs: {asked: {unit: m3/h}}\n"
            f"outputs: {{delivered: {{unit: {unit}, default: {{signal: asked}}}}}}\n"
        )
        fmu, interface = specimen("lag", units={"u": "m3/h", "y": "m3/h"}), tmp_path / "blower.yaml"
        return {
            "fmu": fmu,
            "interface": str(interface),
            "inputs": {"asked": "u"},
            "outputs": outputs,
        }

    return plant


def seen(plant, unit="m3/h", **scenario):
    values = []
    law = controller(lambda _, x: values.append(x) or (), 1, {"delivered": unit})
    law.writes, law.fallbacks = {}, {"delivered": "asked"}
    run(
        plant=plant,
        controllers=[law],
        duration=2,
        **{"inputs": {"asked": {0: 0, 1: 36}}} | scenario,
    )
    return values


def test_an_output_falls_back_on_the_signal_that_is_its_default(blower):
    assert seen(blower({"delivered": "y"}))[:2] == [0, 0]
    assert seen(blower({})) == [0, 36, 36]
    assert (
        seen(blower({}), inputs={}, signals={"asked": {"formula": "36", "unit": "m3/h"}})
        == [36] * 3
    )
    assert seen(blower({}, "L/s"), "L/s") == pytest.approx([0, 10, 10])


def test_a_controller_falls_back_by_itself_where_no_interface_does():
    assert seen(specimen("lag", names={"u": "asked"}, units={"u": "m3/h"})) == [0, 36, 36]


def test_a_controller_is_told_what_stands_in(blower):
    told = []
    reads = {"asked": "m3/h", "delivered": "m3/h"}
    law = controller(
        lambda *_: (), 1, reads, start=lambda _, context: told.append(context.stand_ins)
    )
    law.writes, law.fallbacks = {}, {"delivered": "asked"}
    for plant in blower({"delivered": "y"}), blower({}), specimen("lag", names={"u": "asked"}):
        run(plant=plant, controllers=[law], duration=1, inputs={"asked": 1})
    assert told == [set(), {"delivered"}, {"delivered"}]


def test_a_sensor_on_a_fallback_also_measures_the_signal_itself(blower):
    in_litres = seen(blower({}, "L/s"), sensors={"asked": {"bias": 1}})
    assert in_litres == pytest.approx([1, 37, 37])
    assert seen(blower({}), sensors={"asked": {"bias": 1}}) == [1, 37, 37]
    assert seen(blower({"delivered": "y"}), sensors={"asked": {"bias": 1}})[:2] == [1, 1]
    assert seen(blower({}), sensors={"asked": {"bias": 1}, "delivered": {"bias": 2}}) == [2, 38, 38]


def test_an_input_takes_the_signal_that_it_prefers_where_a_plant_delivers_it(blower, tmp_path):
    (tmp_path / "room.yaml").write_text("inputs: {asked: {unit: m3/h, prefer: delivered}}")
    room = {"fmu": specimen("gain", units={"u": "m3/h"}), "interface": str(tmp_path / "room.yaml")}
    room |= {"inputs": {"asked": "u"}, "outputs": {"taken": "y"}}
    for outputs, first in [({"delivered": "y"}, 0), ({}, 36)]:
        plants = {"blower": blower(outputs), "room": room}
        assert run(plant=plants, duration=1, inputs={"asked": 36}).trace["taken"][0] == first


def with_ecu(**names):
    units = {"real_in": "rpm", "real_out": "rpm"}
    names = {"real_in": "wanted", "real_out": "compressor_speed"} | names
    ecu = {"use": str(specimen("types", names=names, units=units)), "name": "ecu", "period": 1}
    inputs = {"wanted": 2050, "integer_in": 3, "boolean_in": True, "flag_in": False, "gear_in": 2}
    return {"extends": "cold_start_-20", "controllers": [ecu], "duration": 3, "inputs": inputs}


def test_an_fmus_spare_outputs_are_traced():
    only = run(**with_ecu(integer_out="interventions", flag_out="heating_capacity"))
    last = {name: only.trace[name][-1] for name in only.trace.columns}
    assert (last["compressor_speed"], last["boolean_out"], last["gear_out"]) == (2050, 1, 2)
    assert (last["ecu.interventions"], last["ecu.heating_capacity"]) == (3, 0)
    assert only.metrics["protection_interventions"] == 0


@pytest.mark.parametrize("names", [{"real_out": "n"}, {"integer_out": "EEV1_openng"}])
def test_an_output_that_was_meant_for_an_actuator_is_not_spare(names):
    assert "`outputs` in a plant file maps it" in refusal(with_ecu(**names))


def test_another_export_may_lack_an_output_that_has_a_default(blower, tmp_path):
    plant = blower({"delivered": "y"})
    (tmp_path / "rig.yaml").write_text(json.dumps(plant | {"fmu": str(plant["fmu"])}))
    older = specimen("lag", names={"y": "other"}, units={"u": "m3/h"})
    assert seen({"use": str(tmp_path / "rig.yaml"), "fmu": older}) == [0, 36, 36]
    assert "no variable 'y'" in refusal(plant=plant | {"fmu": older}, duration=1)
    scenario = {"plant": str(tmp_path / "rig.yaml"), "duration": 1, "inputs": {"asked": 1}}
    assert cosim.run(scenario, plant=older, in_process=True).runs[0].error is None
