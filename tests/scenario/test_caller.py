"""The signals that the caller of a simulation writes are linked as a controller's are."""

import pickle

import pytest

import cosim
from cosim.api import load_driven
from cosim.plan import Steps
from cosim.plan.caller import CallerLaw


def driven(*writes, **more):
    return load_driven("airflow_step", writes=writes, in_process=True, **more)


def test_without_writes_it_is_the_open_loop():
    assert (
        driven().jobs == cosim.load("airflow_step", controllers="open_loop", in_process=True).jobs
    )


def test_a_written_actuator_has_the_limits_and_the_protection_of_a_controller():
    [job] = driven("compressor_speed", period="10 s").jobs
    [ruled] = driven(controller="rule").jobs
    caller, protection = job.controls
    assert (job.controller, caller.law, caller.period) == ("caller", CallerLaw(), 10)
    position = [link.signal for link in ruled.controls[0].writes].index("compressor_speed")
    assert caller.limits == (ruled.controls[0].limits[position],)
    assert protection.protects
    assert job.start_values["compressor_speed"] == ruled.start_values["compressor_speed"]
    assert any("nothing commands" in note and "compressor" not in note for note in job.notes)


def test_a_written_input_starts_where_the_scenario_does():
    loaded = driven("airflow", "inlet_temperature", controller="rule")
    [job] = loaded.jobs
    assert {Steps("airflow", 300), Steps("inlet_temperature", -10)} <= set(job.inputs)
    assert not job.events
    assert "the caller writes airflow, so only its first value is used" in job.notes
    [job] = loaded.bind({"inputs.airflow": 400, "inputs.ambient_temperature": -5}).jobs
    assert {Steps("airflow", 400), Steps("inlet_temperature", -5)} <= set(job.inputs)


def test_an_input_that_follows_a_written_one_goes_on_following_it():
    [job] = driven("ambient_temperature").jobs
    assert [one.text for one in job.formulas if one.signal == "inlet_temperature"]


def test_the_caller_takes_an_actuator_over_from_a_controller_or_from_the_inputs():
    [job] = driven("compressor_speed", controller="rule", protection=False).jobs
    assert [one.name for one in job.controls] == ["rule", "caller"]
    assert "the caller takes compressor_speed over from controller 'rule' at 0 s" in job.notes
    [job] = driven("compressor_speed", overrides={"inputs.compressor_speed": "3000 rpm"}).jobs
    assert job.start_values["compressor_speed"] == pytest.approx(3000)


def test_a_written_input_loses_its_schedule_even_if_a_trigger_sets_it():
    trigger = {"when": "time > 9 s", "set": {"airflow": 400}}
    [job] = driven("airflow", overrides={"triggers": [trigger]}).jobs
    assert Steps("airflow", 300) in job.inputs


def test_a_loaded_scenario_keeps_its_controller_and_its_writes():
    loaded = cosim.load("airflow_step", controllers="rule", in_process=True)
    again = load_driven(loaded, writes="compressor_speed", in_process=True)
    assert [one.name for one in again.jobs[0].controls][:2] == ["rule", "caller"]
    assert load_driven(again, in_process=True) is again
    assert pickle.loads(pickle.dumps(again)).bind({"seed": 3}).jobs == again.bind({"seed": 3}).jobs


@pytest.mark.parametrize(
    ("writes", "controller", "message"),
    [
        (["compresor_speed"], None, "no signal 'compresor_speed'; did you mean 'compressor_speed'"),
        (["supply_temperature"], None, "plant 'heat_pump' writes 'supply_temperature'; name only"),
        (["airflow", "airflow"], None, "each of them once"),
        ([], ["rule", "pi"], "name one, not a list"),
    ],
)
def test_bad_writes_are_refused(writes, controller, message):
    with pytest.raises(cosim.InputError, match=message):
        driven(*writes, controller=controller)
